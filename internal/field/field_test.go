package field

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func member(key, goType, markers string) Member {
	return Member{Key: key, Type: goType, Markers: strings.Split(" "+markers, " +")[1:]}
}

func sample(more ...Member) Source {
	return Source{"cce": {
		Mappings: []Mapping{{Field: "cluster.tags", Markers: []string{"api=spec.tags", "as=pairs(key,value)", "terraform=tags"}}},
		Types: map[string]Type{
			"Spec": {Members: []Member{
				member("tags", "map[string]string", "+optIn +managed +change=in-place"),
				member("key", "string", "+optIn"),
				member("cce", "*Block", "+api=spec"),
			}},
			"Block": {Members: append(more,
				member("script", "string", `+api=params["cce/script"] +as=base64 +sensitive +change=new-nodes +change:otc=fixed`),
				member("public", "*bool", "+api=disablePublic +as=not +call=endpoint"),
				member("tier", "string", "+api=type +values={basic: BASIC, plus: 2} +default=basic +only=huawei"),
				member("groups", "*[]string", "+api=groups +as=objects(id)"),
				member("labels", "map[string]string", "+api=labels"),
				member("token", "*Secret", "+create=token"),
				member("drain", "*Drain", "+api=eviction +whole +change=in-place"),
				member("disks", "[]Disk", "+api=disks +update=disksUpdate +terraform=disks"),
				member("storage", "string", "+create=storage +read=storage.name"),
			)},
			"Drain": {Members: []Member{
				member("grace", "*Duration", "+api=grace +as=iso8601"),
				member("force", "*bool", "+api=force +as=string"),
			}},
			"Disk": {Members: []Member{
				member("size", "int", "+api=size +terraform=size"),
				member("key", "string", `+api=meta.key +with={meta.encrypted: "1"}`),
			}},
		},
	}}
}

func variant(name string) Variant {
	return Variants[slices.IndexFunc(Variants, func(v Variant) bool { return v.Name == name })]
}

func sampleTable(t *testing.T, name string) *Table {
	table, err := sample().Table(variant(name))
	require.NoError(t, err)
	return table
}

func tree(t *testing.T, text string) Tree {
	parsed, err := TreeOf(json.RawMessage(text))
	require.NoError(t, err)
	return parsed
}

func TestCreateAndReadBack(t *testing.T) {
	fields := sampleTable(t, "huawei").Scopes[Cluster]
	declared := tree(t, `{"tags": {"a": "1"}, "cce": {"script": "ls", "public": false, "tier": "plus", "groups": ["g"],
		"drain": {"grace": "1h0m0s", "force": true}, "disks": [{"size": 5, "key": "k"}]}}`)
	request := tree(t, `{"spec": {"tags": [{"key": "marker", "value": "us"}], "disks": [{"size": 1, "type": "SSD"}]}}`)
	fields.Create(request, declared)
	assert.Equal(t, tree(t, `{"spec": {"tags": [{"key": "a", "value": "1"}, {"key": "marker", "value": "us"}],
		"params": {"cce/script": "bHM="}, "disablePublic": true, "type": 2, "groups": [{"id": "g"}],
		"eviction": {"grace": "PT60M", "force": "true"},
		"disks": [{"size": 5, "type": "SSD", "meta": {"key": "k", "encrypted": "1"}}]}}`), request)

	Path{"tags", "marker"}.Set(declared, "us")
	assert.Equal(t, declared, fields.Read(request, declared))
	assert.Equal(t, []string{"spec.disks.type"}, fields.Unread(request, declared))
	assert.Equal(t, []string{"spec.disks.type", `spec.params["cce/script"]`}, fields.Unread(request, nil))
	assert.Equal(t, []string{"cce.token"}, fields.Hidden())
}

func TestRead(t *testing.T) {
	for name, test := range map[string]struct{ reply, declared, want string }{
		"undeclared defaults and secrets": {`{"type": "BASIC", "groups": [], "params": {"cce/script": "bHM="}}`, `{}`, `null`},
		"declared, and left out of the reply": {`{}`, `{"tier": "plus", "groups": [], "public": false, "drain": {"force": true}}`,
			`{"tier": "basic", "groups": [], "public": true, "drain": {"force": false}}`},
		"text for a number":  {`{"disks": [{"size": "5"}]}`, `{}`, `{"disks": [{"size": 5}]}`},
		"an unknown value":   {`{"type": "NEW"}`, `{}`, `{"tier": "NEW"}`},
		"unexpected shapes":  {`{"type": {}, "groups": 1, "labels": ["a"], "disks": "x", "eviction": [1]}`, `{}`, `null`},
		"bytes for a script": {`{"params": {"cce/script": "/w=="}}`, `{"script": "ls"}`, `null`},
	} {
		observed := sampleTable(t, "huawei").Scopes[Cluster].Read(
			tree(t, `{"spec": `+test.reply+`}`), tree(t, `{"cce": `+test.declared+`}`))
		assert.JSONEq(t, test.want, text(observed["cce"]), name)
	}
}

func TestUpdate(t *testing.T) {
	const live = `{"spec": {"tags": [{"key": "a", "value": "1"}], "labels": {"theirs": "x"},
		"eviction": {"grace": "PT1M", "unknown": 1}, "disks": [{"size": 1, "iops": 1}, {"size": 2, "iops": 2}]}}`
	for _, test := range []struct{ changed, call, declared, want string }{
		{"tags", "", `{}`, `{"tags": []}`},
		{"cce.labels.a", "", `{"labels": {"a": "b"}, "tier": "plus"}`, `{"labels": {"a": "b", "theirs": "x"}}`},
		{"cce.groups", "", `{"groups": []}`, `{"groups": []}`},
		{"cce.drain.force", "", `{"drain": {"force": true}}`, `{"eviction": {"grace": "PT1M", "force": "true", "unknown": 1}}`},
		{"cce.disks", "", `{"disks": [{"size": 2}]}`, `{"disksUpdate": [{"size": 2, "iops": 2}]}`},
		{"cce.disks", "", `{"disks": [{"size": 3}, {"size": 2}]}`, `{"disksUpdate": [{"size": 3, "iops": 1}, {"size": 2, "iops": 2}]}`},
		{"cce.public", "", `{"public": true}`, `null`},
		{"cce.public", "endpoint", `{"public": true}`, `{"disablePublic": false}`},
	} {
		request, edit := Tree{}, Edit{test.call, []string{test.changed}, tree(t, `{"cce": `+test.declared+`}`), tree(t, live)}
		carried := sampleTable(t, "huawei").Scopes[Cluster].Update(request, edit)
		assert.JSONEq(t, test.want, text(request["spec"]), test.changed)
		assert.Equal(t, test.want != "null", carried)
		assert.Equal(t, tree(t, live), edit.Live)
	}
}

func TestAsCreate(t *testing.T) {
	request := sampleTable(t, "huawei").Scopes[Cluster].AsCreate(tree(t, `{"spec": {"storage": {"name": "a", "gb": 1}, "new": 1}}`))
	assert.Equal(t, tree(t, `{"spec": {"storage": "a", "new": 1}}`), request)
}

func TestVariantsDiffer(t *testing.T) {
	huawei, otc := sampleTable(t, "huawei"), sampleTable(t, "otc")
	assert.Equal(t, NewNodes, huawei.Named("cluster.cce.script").Change)
	assert.Equal(t, Fixed, otc.Named("cluster.cce.script").Change)
	assert.Equal(t, InPlace, otc.Named("cluster.cce.drain.force").Change)
	assert.Equal(t, "it is for Huawei Cloud only", otc.Named("cluster.cce.tier").Refusal)
	assert.Empty(t, otc.Named("cluster.tags").Refusal)
	assert.NotEmpty(t, otc.Named("cluster.key").Refusal)
}

func TestBadMarkersAreNamed(t *testing.T) {
	for _, marker := range []string{
		"+apy=a", "+api=a..b", "+change=soon", "+only=gen1", "+api:gen1=a", "+as=pairs(a)", "+range=a..b", "+example=[a", "+pattern=(",
	} {
		_, err := sample(member("bad", "string", marker)).Table(variant("otc"))
		assert.ErrorContains(t, err, "cluster.cce.bad: "+strings.Split(marker, "=")[0])
	}
}

func TestReach(t *testing.T) {
	for _, test := range []struct{ under, extra, want string }{
		{`[{"a": 1}, {"a": 2}]`, `[{}, {"b": 3}]`, `[{"a": 1}, {"a": 2, "b": 3}]`},
		{`[{"key": "x"}, {"key": "y"}]`, `[{"key": "y", "v": 1}, {"key": "z"}]`, `[{"key": "x"}, {"key": "y", "v": 1}, {"key": "z"}]`},
		{`[1, 2]`, `[3]`, `[3]`},
		{`[{"a": 1}]`, `[]`, `[]`},
	} {
		merged := Reach(tree(t, `{"v": `+test.under+`}`), tree(t, `{"v": `+test.extra+`}`))
		assert.JSONEq(t, `{"v": `+test.want+`}`, text(merged))
	}
}
