package tfstate

import (
	"bytes"
	"encoding/binary"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

const storedState = `{"version": 4, "outputs": {"key": {"value": "hunter2"}}, "resources": [
 {"mode": "data", "type": "oci_containerengine_cluster", "name": "read", "instances": [{"attributes": {"id": "x"}}]},
 {"mode": "managed", "type": "oci_core_vcn", "name": "net", "instances": [{"attributes": {"id": "y"}}]},
 {"module": "module.oke[\"a.b\"].module.inner[0]", "mode": "managed", "type": "oci_containerengine_cluster",
  "name": "this", "instances": [
   {"index_key": 0, "attributes": {"id": "ocid1.cluster.oc1.iad.a", "name": "shop"}},
   {"index_key": 1, "attributes": {"id": "ocid1.cluster.oc1.eu-zurich-1.b", "name": "shop"}}]},
 {"mode": "managed", "type": "oci_containerengine_addon", "name": "each", "instances": [
  {"index_key": "dns", "attributes": {"cluster_id": "ocid1.cluster.oc1.iad.a", "addon_name": "CoreDNS",
    "configurations": [{"key": "a", "value": "hunter2"}, {"key": "b", "value": "2"}]},
   "sensitive_attributes": [[{"type": "get_attr", "value": "configurations"},
    {"type": "index", "value": {"value": 0, "type": "number"}}, {"type": "get_attr", "value": "value"}]]}]}]}`

const shownState = `{"format_version": "1.0", "values": {"root_module": {
 "child_modules": [{"address": "module.oke[\"a.b\"]", "child_modules": [{
  "address": "module.oke[\"a.b\"].module.inner[0]", "resources": [
   {"mode": "managed", "type": "oci_containerengine_cluster", "name": "this", "index": 0,
    "values": {"id": "ocid1.cluster.oc1.iad.a", "name": "shop"}},
   {"mode": "managed", "type": "oci_containerengine_cluster", "name": "this", "index": 1,
    "values": {"id": "ocid1.cluster.oc1.eu-zurich-1.b", "name": "shop"}}]}]}],
 "resources": [{"mode": "managed", "type": "oci_containerengine_addon", "name": "each", "index": "dns",
  "values": {"cluster_id": "ocid1.cluster.oc1.iad.a", "addon_name": "CoreDNS",
   "configurations": [{"key": "a", "value": "hunter2"}, {"key": "b", "value": "2"}]},
  "sensitive_values": {"configurations": [{"value": true}, {}]}}]}}}`

func inUTF16(text string) string {
	data, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+text)))
	return string(data)
}

func TestEveryFormOfAStateReadsTheSame(t *testing.T) {
	for name, text := range map[string]string{
		"stored": storedState, "shown": shownState, "UTF-16": inUTF16(storedState),
		"BOM and CRLF": "\ufeff" + strings.ReplaceAll(storedState, "\n", "\r\n") + "\r\n",
	} {
		t.Run(name, func(t *testing.T) {
			resources, err := Read("state", strings.NewReader(text))
			require.NoError(t, err)
			clusters, warnings := Clusters(resources)
			assert.Empty(t, warnings)
			require.Len(t, clusters, 2)
			assert.Equal(t, `module.oke["a.b"].module.inner[0].oci_containerengine_cluster.this[1]`, clusters[1].Address)
			assert.Equal(t, []string{"us-ashburn-1", "eu-zurich-1"}, []string{clusters[0].Region, clusters[1].Region})
			require.Len(t, clusters[0].parts, 1)
			assert.Equal(t, `oci_containerengine_addon.each["dns"]`, clusters[0].parts[0].Address)
			// The mark is on the first, but may have been meant for the other.
			assert.Equal(t, map[string]any{"a": hidden{}, "b": hidden{}}, addonsOf(clusters[0].parts[0])[0].values)
		})
	}
}

var badStates = map[string]string{
	"":                   "is empty",
	"hunter2":            "is not Terraform's state",
	`{"kind":"hunter2"}`: "is not Terraform's state",
	`{"version":"1.0"}`:  "is not Terraform's state",
	`{"version":3,"modules":[{"hunter2":1}]}`:                  "of version 3",
	`{"serial":1,"meta":{"k":"x"},"encrypted_data":"hunter2"}`: "is encrypted",
	`{"format_version":"1.2","planned_values":{}}`:             "is a plan",
	`{"format_version":"2.0"}`:                                 "format_version",
	`{"version":4,"resources":[{"name":hunter2}]}`:             "is damaged",
	`{"version":4,"resources":[{"instances":"hunter2"}]}`:      "is damaged",
	storedState + storedState:                                  "goes on after the end",
	strings.Replace(storedState, `"this"`, `"a\n}hunter2"`, 1): "no valid address",
}

func TestABadStateIsRefusedWithItsCauseAndNoneOfItsText(t *testing.T) {
	for text, cause := range badStates {
		_, err := Read("state", strings.NewReader(text))
		require.ErrorContains(t, err, cause, text)
		assert.NotContains(t, err.Error(), "hunter2")
	}
	for _, whole := range []string{storedState, shownState} {
		for length := 1; length < len(whole); length++ {
			_, err := Read("state", strings.NewReader(whole[:length]))
			require.ErrorContains(t, err, "is cut off", whole[:length])
		}
	}
}

func TestAStateOverTheLimitIsRefusedUnread(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "state"))
	require.NoError(t, err)
	defer func() { assert.NoError(t, file.Close()) }()
	require.NoError(t, file.Truncate(MaxSize+1))
	_, err = Read("state", file)
	assert.ErrorContains(t, err, "larger than 512 MiB")
	read, err := file.Seek(0, io.SeekCurrent)
	require.NoError(t, err)
	assert.Zero(t, read)
}

func TestRemovedNamesEachBlockOnceAndWarnsOfWhatGoesAlong(t *testing.T) {
	resources, err := Read("state", strings.NewReader(storedState))
	require.NoError(t, err)
	clusters, _ := Clusters(resources)
	clusters[1].imported = []*Resource{clusters[1].Resource}

	text, warnings := Removed(clusters, resources)
	assert.True(t, bytes.HasSuffix(text, []byte(`removed {
  from = module.oke.module.inner.oci_containerengine_cluster.this
  lifecycle {
    destroy = false
  }
}
`)), "%s", text)
	assert.Equal(t, 1, bytes.Count(text, []byte("removed {")))
	require.Len(t, warnings, 1)
	assert.Contains(t, warnings[0], "this[0] was not imported")
}

func TestACommentIsOneLineOfPrintableText(t *testing.T) {
	assert.Equal(t, "# a b c d e\n", Comment("a\nb\u2028c\u202ed\x1be"))
}

func TestSecretsAreKnownByKeyOrForm(t *testing.T) {
	for key, value := range map[string]string{
		"adminPassword": "a", "apiKey": "a", "sk": "a", "basic_auth": "a", "url": "postgres://u:p@db/x",
		"to": "https://hooks.example.com/a/b", "ca": "-----BEGIN X", "args": "--token=a", "id": "AKIA1234567890ABCDEF",
	} {
		assert.True(t, isSecret(key, value), key)
	}
	for key, value := range map[string]string{
		"authType": "workload", "retention": "30d", "tolerations": `[{"key":"a","operator":"Exists"}]`, "key": "dedicated",
		"nodes": "1:5:ocid1.nodepool.oc1.iad.aaaaaaaa1234567890abcdef", "createSecret": "true", "password": "",
	} {
		assert.False(t, isSecret(key, value), key)
	}
}

// FuzzRead takes any state as far as its files.
func FuzzRead(f *testing.F) {
	f.Add([]byte(storedState))
	f.Add([]byte(shownState))
	f.Add([]byte(inUTF16(storedState)))
	for text := range badStates {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		resources, err := Read("state", bytes.NewReader(data))
		if err != nil {
			return
		}
		clusters, _ := Clusters(resources)
		for _, c := range clusters {
			found := record.Discovered{Spec: spec.Cluster{Spec: spec.Spec{Cloud: c.Cloud}}}
			found.Addons = []record.Part{{Name: "CoreDNS"}}
			_, _, _ = c.Convert(found, NewNames())
		}
		text, _ := Removed(clusters, resources)
		_, problems := hclsyntax.ParseConfig(text, "removed.tf", hcl.InitialPos)
		require.Empty(t, problems)
	})
}
