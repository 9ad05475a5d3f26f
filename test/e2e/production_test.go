package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud/sim"
	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/spec"
	"github.com/slipway/slipway/test/internal/cli"
)

func TestProductionExamplesAreEditedAndComeBackFromDiscover(t *testing.T) {
	s := newSite(t, sim.Options{Speed: fast})
	s.Serve()
	clusters := load(t, cli.Path("examples", "production"))
	s.apply(clusters...)
	forget := []string{"forget", "--yes"}
	for _, c := range clusters {
		c.Spec.Tags["cost-center"], c.Spec.Pools[1].Labels["tier"] = "4712", "front"
		forget = append(forget, c.Metadata.Name)
	}
	s.apply(clusters...)
	s.Run(forget...).Expect(0)

	for _, cloud := range clouds {
		s.Run("discover", "--cloud", cloud, "--account", "sim", "--all-regions", "--out", "found").Expect(0)
	}
	found := load(t, filepath.Join(s.Dir, "found"))
	require.Len(t, found, len(clusters))
	for _, c := range found {
		assert.Equal(t, "4712", c.Spec.Tags["cost-center"], c.Metadata.Name)
		require.Len(t, c.Spec.Pools, 2, c.Metadata.Name)
		assert.Contains(t, []string{c.Spec.Pools[0].Labels["tier"], c.Spec.Pools[1].Labels["tier"]}, "front")
	}
	s.Run("apply", "-f", "found", "--adopt-all", "--yes").Expect(0)
	s.plan(found...).Expect(0)
}

func TestImportAndAdoptAllTakeOnlyWhatIsMeant(t *testing.T) {
	s := newSite(t, sim.Options{Speed: fast})
	s.Serve()
	twin := small(t, "oci", "twin")
	for range 2 {
		s.drift(twin, simclient.Drift{
			Action: "create-cluster", Region: twin.Spec.Region, Pools: []simclient.DriftPool{{Name: "web", Size: 1}},
		})
	}
	meant, pool := s.live(twin, "cluster")[1].ID, s.live(twin, "pool")[1].ID
	state := s.Write("state", fmt.Sprintf(`{"version": 4, "resources": [
		{"mode": "managed", "type": "oci_containerengine_cluster", "name": "a", "instances": [
			{"index_key": 0, "attributes": {"id": "ocid1.cluster.oc1.iad.gone", "name": "gone"}},
			{"index_key": 1, "attributes": {"id": %[1]q, "endpoint_config": [{"subnet_id": "set"}]}}]},
		{"mode": "managed", "type": "oci_containerengine_node_pool", "name": "a", "instances": [
			{"attributes": {"id": %q, "cluster_id": %[1]q, "node_shape_config": [{"ocpus": 2, "memory_in_gbs": 16}]}}]}]}`,
		meant, pool))
	importing := []string{"import", "terraform", state, "--account", "sim", "--out", "out"}

	s.Write("out/twin.yaml", "mine")
	assert.Contains(t, s.Run(importing...).Expect(1).Stderr, "--force")
	assert.NoFileExists(t, filepath.Join(s.Dir, "out", "removed.tf"))
	imported := s.JSON(append(importing, "--force")...).Expect(4)
	assert.EqualValues(t, "not-found", imported.Cluster("gone").Error.Class)
	removed, err := os.ReadFile(filepath.Join(s.Dir, "out", "removed.tf"))
	require.NoError(t, err)
	assert.Contains(t, string(removed), "a[0] was not imported")

	file := load(t, filepath.Join(s.Dir, "out"))[0]
	adoptAll := func(clusters ...*spec.Cluster) []string { return append(s.applying(clusters...), "--adopt-all") }
	elsewhere := *file
	elsewhere.Spec.Region = "eu-frankfurt-1"
	s.refused("unmapped", adoptAll(&elsewhere)...)
	s.Run(adoptAll(file, small(t, "oci", "fresh"))...).Expect(0)
	for _, live := range s.live(twin, "cluster") {
		assert.Equal(t, live.ID == meant, live.Owner != "")
	}

	// Under another name it has another owner.
	file.Metadata.Name, file.Spec.CloudName = "rival", "twin"
	s.noWrites(func() { s.Run(adoptAll(file)...).Expect(3) })
}
