package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud/sim"
	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/spec"
)

func TestAnAdoptedClusterKeepsAllThatItsSpecLeavesOut(t *testing.T) {
	s := newSite(t, sim.Options{Speed: fast})
	s.Serve()
	for _, variant := range variants {
		c := example(t, variant)
		c.Metadata.Name = "legacy-" + variant
		_, generation, _ := strings.Cut(variant, "-")
		s.drift(c, simclient.Tuned(c.Spec.Cloud).Stranger(c.Spec.Region, generation))
		s.drift(c, simclient.Drift{Action: "customize-pool", Pool: "web"})
	}
	for _, cloud := range clouds {
		region := example(t, cloud).Spec.Region
		found := s.Run("discover", "--cloud", cloud, "--account", "sim", "--region", region).Expect(0)
		assert.NotContains(t, found.Output(), simclient.Tuned(spec.Cloud(cloud)).Theirs.Text)
		s.Write("found/"+cloud+".yaml", found.Stdout)
	}
	clusters := load(t, s.Dir+"/found")
	require.Len(t, clusters, len(variants))

	tunedAddon := func(c *spec.Cluster) simclient.Resource {
		addons := s.live(c, "addon")
		name := simclient.Tuned(c.Spec.Cloud).Name
		return addons[slices.IndexFunc(addons, func(r simclient.Resource) bool { return r.Name == name })]
	}
	addonBefore, poolBefore := map[*spec.Cluster]simclient.Resource{}, map[*spec.Cluster]simclient.Resource{}
	var adopt []string
	for _, c := range clusters {
		addonBefore[c], poolBefore[c] = tunedAddon(c), s.pool(c, "web")
		adopt = append(adopt, "--adopt", c.Metadata.Name)
	}
	applySaved := func(edit func(*spec.Cluster), flags ...string) {
		t.Helper()
		for _, c := range clusters {
			edit(c)
		}
		plan := append([]string{"plan", "-f", s.file(clusters...), "--out", "next.plan", "--detailed-exitcode"}, flags...)
		s.noWrites(func() { s.Run(plan...).Expect(2) })
		s.Run("apply", "next.plan", "--allow-disruption").Expect(0)
	}
	webOf := func(c *spec.Cluster, name string) *spec.Pool {
		return &c.Spec.Pools[slices.IndexFunc(c.Spec.Pools, func(pool spec.Pool) bool { return pool.Name == name })]
	}

	applySaved(func(*spec.Cluster) {}, adopt...)
	applySaved(func(c *spec.Cluster) { simclient.Tuned(c.Spec.Cloud).Declare(c) })
	applySaved(func(c *spec.Cluster) {
		web := webOf(c, "web")
		web.Name, web.CloudName, web.Zones[0].CloudName = "next", "", ""
	})
	applySaved(func(c *spec.Cluster) {
		if c.Spec.Cloud != spec.OTC { // its API has no upgrade
			c.Spec.Version = "1.35"
		}
	})

	s.plan(clusters...).Expect(0)
	for _, c := range clusters {
		name, ours := c.Metadata.Name, simclient.Tuned(c.Spec.Cloud).Ours
		assert.Contains(t, s.live(c, "cluster")[0].Version, c.Spec.Version, name)

		values := addonBefore[c].FlatValues()
		values[ours.Path] = ours.Text
		assert.Subset(t, tunedAddon(c).FlatValues(), values, name)

		was, pool := poolBefore[c], s.pool(c, cloudPools(c, *webOf(c, "next"))[0])
		assert.Len(t, s.live(c, "pool"), 2, name)
		assert.Equal(t, 3, pool.Nodes, name)
		if webOf(c, "next").Autoscale != nil { // otherwise the plan has named the autoscaler as a loss
			assert.Equal(t, was.Autoscale, pool.Autoscale, name)
		}
		assert.Equal(t, was.Settings, pool.Settings, name)
	}
}
