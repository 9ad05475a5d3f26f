package e2e

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud/sim"
	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/spec"
)

func TestClustersOfOtherToolsAreAdoptedMovedAndForgotten(t *testing.T) {
	s := newSite(t, sim.Options{Speed: fast})
	serve, _ := s.Serve()
	for _, variant := range variants {
		c := example(t, variant)
		c.Metadata.Name = "legacy-" + variant
		_, generation, _ := strings.Cut(variant, "-")
		oddName := "Old_Pool"
		if c.Spec.Cloud != spec.IBM && c.Spec.Cloud != spec.OCI { // the others take no such name
			oddName = "old-pool-7"
		}
		s.drift(c, simclient.Drift{
			Action: "create-cluster", Region: c.Spec.Region, Variant: generation, Addons: []string{c.Spec.Addons[0].Name},
			Pools: []simclient.DriftPool{{Name: "default", Size: 1}, {Name: oddName, Size: 2}},
		})
	}

	adopt := []string{"apply", "-f", "found", "--yes"}
	s.noWrites(func() {
		for _, cloud := range clouds {
			found := s.Run("discover", "--cloud", cloud, "--account", "sim", "--region", example(t, cloud).Spec.Region).Expect(0)
			s.Write("found/"+cloud+".yaml", found.Stdout)
		}
		s.Run(adopt...).Expect(3)
	})
	clusters := load(t, s.Dir+"/found")
	require.Len(t, clusters, len(variants))
	for _, c := range clusters {
		assert.Len(t, c.Spec.Pools, 2, c.Metadata.Name)
		adopt = append(adopt, "--adopt", c.Metadata.Name)
	}

	unmapped := load(t, s.Dir+"/found/oci.yaml")[0]
	unmapped.Spec.Pools[0].Name, unmapped.Spec.Pools[0].CloudName = "elsewhere", ""
	s.refused("unmapped", append(s.applying(unmapped), "--adopt", unmapped.Metadata.Name)...)

	s.Run(adopt...).Expect(0)
	s.plan(clusters...).Expect(0)
	clusters[0].Spec.Reconcile = &spec.Reconcile{Every: spec.Duration(time.Hour), Mode: spec.Repair}
	s.apply(clusters[0])
	export := s.Write("export.json", s.Run("state", "export").Expect(0).Stdout)
	owner := func(c *spec.Cluster) string { return s.live(c, "cluster")[0].Owner }
	loseState := func() {
		serve.Kill()
		require.NoError(t, os.RemoveAll(s.StateDir))
		serve, _ = s.Serve()
		s.plan(clusters...).Expect(3)
	}

	loseState()
	s.noWrites(func() {
		s.Run("state", "import", export).Expect(0)
		s.plan(clusters...).Expect(0)
	})
	imported := s.status(clusters[0])
	assert.NotNil(t, imported.Pause, "repair starts paused")
	assert.Equal(t, owner(clusters[0]), imported.Owner)
	engine := s.temporal()
	await(s, "the imported schedule", func() (time.Duration, bool) { every := engine.interval(clusters[0]); return every, every == time.Hour })

	loseState()
	assert.Contains(t, s.Run(adopt...).Expect(0).Output(), imported.Owner, "the previous owner is shown")
	assert.NotEqual(t, imported.Owner, owner(clusters[0]))
	s.plan(clusters...).Expect(2) // what was adopted has no reconcile
	s.plan(load(t, s.Dir+"/found")...).Expect(0)

	for _, c := range clusters {
		assert.Equal(t, "forgotten", s.JSON("forget", c.Metadata.Name, "--yes").Expect(0).Cluster(c.Metadata.Name).State)
		assert.Len(t, s.live(c, "pool"), 2, c.Metadata.Name)
	}
	assert.Empty(t, s.JSON("status").Expect(0).Report().Clusters)
	for _, live := range s.sim.Resources("cluster", "pool") {
		assert.Empty(t, live.Owner, "%s of %s", live.Name, live.Cluster)
	}
	for _, write := range s.sim.Events() {
		assert.True(t, !write.Disruptive && (write.Action == "mark" || write.Action == "update"), "more than a marker changed: %+v", write)
	}
}
