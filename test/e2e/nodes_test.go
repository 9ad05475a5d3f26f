package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/slipway/slipway/cloud/sim"
	"github.com/slipway/slipway/spec"
)

func TestAWorkloadOutlivesAKilledReplacementAndARoll(t *testing.T) {
	s := newSite(t, sim.Options{Speed: fast})
	s.accounts(brisk)
	c := small(t, "ibm", "shop")
	pool := &c.Spec.Pools[0]
	pool.SizePerZone, c.Spec.Upgrade = new(2), &spec.Upgrade{MaxSurge: "1"}
	s.apply(c)
	s.sim.Deploy("shop", pool.Name, 6, 5)

	pool.Flavor = "bx2.8x32"
	s.Run("apply", "-f", s.file(c), "--yes", "--allow-disruption-of", "pool/other").Expect(3)
	apply := []string{"apply", "-f", s.file(c), "--yes", "--allow-disruption-of", "pool/" + pool.Name}
	s.killAt(s.afterWrites(3), apply...)
	s.Run(apply...).Expect(0)

	s.sim.NewPatch("shop")
	s.Run("reconcile", "shop").Expect(0)
	assert.Contains(t, s.Run("status").Expect(0).Stdout, "nodes out of date")
	s.Run("roll", "shop", "--yes", "--allow-disruption").Expect(0)

	if pools := s.live(c, "pool"); assert.Len(t, pools, 1) {
		assert.Equal(t, pool.Flavor, pools[0].Flavor)
		assert.Zero(t, pools[0].Outdated)
	}
	workload := s.sim.Workloads("shop")[0]
	assert.GreaterOrEqual(t, workload.LowestReady, 5)
	assert.Zero(t, workload.Killed)
}
