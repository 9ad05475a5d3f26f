package spec_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/spec"
)

func loadExamples(t *testing.T, paths ...string) []spec.Cluster {
	t.Helper()
	clusters, err := spec.Load(paths, false, nil)
	require.NoError(t, err)
	return clusters
}

func fromStdin(text string) ([]spec.Cluster, error) {
	return spec.Load([]string{"-"}, false, strings.NewReader(text))
}

func TestOtherToolsFilesMayLieBesideClusterFiles(t *testing.T) {
	want, dir := loadExamples(t, "../examples/ibm.yaml"), t.TempDir()
	cluster, err := json.Marshal(want[0])
	require.NoError(t, err)
	for name, content := range map[string]string{
		"shop.json":          string(cluster),
		"schema.json":        `{"$schema": "https://json-schema.org/draft/2020-12/schema", "type": "object"}`,
		"kustomization.yaml": "resources: [shop.json]\n",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	assert.Equal(t, want, loadExamples(t, dir))

	_, err = spec.Load([]string{filepath.Join(dir, "kustomization.yaml")}, false, nil)
	assert.ErrorContains(t, err, "not a Slipway cluster", "a file that is named is never passed over")
}

func TestAJSONListOfClusters(t *testing.T) {
	want := loadExamples(t, "../examples/ibm.yaml", "../examples/oci.yaml")
	for _, indent := range []string{"", "\t"} {
		list, err := json.MarshalIndent(want, "", indent)
		require.NoError(t, err)
		got, err := fromStdin(string(list))
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}

	first, err := json.Marshal(want[0])
	require.NoError(t, err)
	_, err = fromStdin("[\n" + string(first) + ",\n\n  {\"apiVersion\": \"v1\"}]")
	assert.ErrorContains(t, err, "<stdin>:4:18")
	_, err = fromStdin("[]")
	assert.ErrorContains(t, err, "holds no cluster")
}

func TestInvisibleCharactersAreWrittenAsEscapes(t *testing.T) {
	cluster := loadExamples(t, "../examples/oci.yaml")[0]
	cluster.Spec.Addons[0].Values = spec.Values{"a\u200b": "é\u202eb\U000e0041\nc"}
	text, err := spec.Marshal(cluster)
	require.NoError(t, err)
	assert.Contains(t, string(text), `"a\u200b": "é\u202eb\U000E0041\nc"`)
	loaded, err := fromStdin(string(text))
	require.NoError(t, err)
	assert.Equal(t, cluster, loaded[0])
}

func TestAClusterIsMeasuredWithItsEscapes(t *testing.T) {
	cluster := loadExamples(t, "../examples/oci.yaml")[0]
	cluster.Spec.Addons[0].Values = spec.Values{"script": strings.Repeat("a", 200_000)}
	require.NoError(t, cluster.Validate())
	cluster.Spec.Addons[0].Values = spec.Values{"script": strings.Repeat(">", 200_000)}
	assert.ErrorContains(t, cluster.Validate(), "as Temporal stores it")
}
