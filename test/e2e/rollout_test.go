package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud/sim"
	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/spec"
	"github.com/slipway/slipway/test/internal/cli"
)

type shownRollout struct {
	State, Waiting string
	Suspended      bool
	Waves          []struct {
		Name, State string
		Clusters    []string
		Approval    struct{ By, Reason string }
	}
}

func rolloutIn(result cli.Result) shownRollout {
	var document struct{ Rollout shownRollout }
	result.Decode(&document)
	return document.Rollout
}

func TestTheExampleRolloutUpgradesTheExampleFleet(t *testing.T) {
	s := newSite(t, sim.Options{Speed: fast})
	s.accounts(brisk)
	fleet := load(t, cli.Path("examples", "fleet"))
	s.apply(fleet...)
	upgraded := slices.DeleteFunc(slices.Clone(fleet), func(c *spec.Cluster) bool { return c.Spec.Cloud == spec.OTC })
	for _, c := range upgraded {
		c.Spec.Version = "1.35"
	}
	command := append(s.applying(fleet...), "--rollout", cli.Path("examples", "rollout.yaml"))
	canary, built := upgraded[0], len(s.sim.Events())

	s.sim.Inject(simclient.Fault{Name: "nodes-always-fail"})
	halted := s.Run(command...).Expect(1)
	require.Equal(t, "halted", rolloutIn(halted).State)
	assert.Equal(t, "failed", halted.Cluster(canary.Metadata.Name).State)
	for _, event := range s.sim.Events()[built:] {
		require.Equal(t, canary.NameInCloud(), event.Cluster, "only the canary is touched")
	}

	s.sim.Heal("nodes-always-fail")
	assert.True(t, rolloutIn(s.JSON("rollout", "resume", "upgrade").Expect(0)).Suspended)
	s.killAt(func(r *http.Request) bool {
		return r.Method != http.MethodGet && slices.ContainsFunc(s.sim.Events()[built:], func(e simclient.Event) bool {
			return strings.HasPrefix(e.Cluster, "staging-")
		})
	}, command...)
	s.Run("rollout", "watch", "upgrade").Expect(4)
	require.Equal(t, "succeeded", rolloutIn(s.Run(command...).Expect(0)).State)

	s.plan(fleet...).Expect(0)
	var stages []int
	for _, event := range s.sim.Events()[built:] {
		if i := slices.IndexFunc(upgraded, func(c *spec.Cluster) bool { return c.NameInCloud() == event.Cluster }); i >= 0 {
			stages = append(stages, slices.Index([]string{"dev", "staging", "prod"}, upgraded[i].Metadata.Labels["env"]))
		}
	}
	assert.True(t, slices.IsSorted(stages), "no wave writes before the one ahead of it is done: %v", stages)
	for _, c := range upgraded {
		assert.Len(t, s.writes(c, "cluster upgrade"), 1, c.Metadata.Name)
	}
}

func TestARolloutHoldsItsClustersUntilAnApplyWins(t *testing.T) {
	s := newSite(t, sim.Options{Speed: fast})
	var failing atomic.Bool
	check := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if failing.Load() {
			w.WriteHeader(http.StatusInternalServerError)
		}
	}))
	defer check.Close()
	s.accounts(patient + fmt.Sprintf("checks: {errors: {url: {value: %q}}}\n", check.URL))
	s.Setenv("SLIPWAY_USER", "operator")
	s.Serve()
	waves := func(name string) string {
		return s.Write(name+".yaml", "apiVersion: slipway/v1\nkind: Rollout\nmetadata: {name: "+name+"}\n"+
			"spec: {waves: [{name: all, approve: true, checks: [errors]}]}\n")
	}
	shop, blog, fresh := reconciled(small(t, "oci", "shop"), spec.Repair), small(t, "oci", "blog"), small(t, "oci", "fresh")
	s.apply(shop, blog)
	for _, c := range []*spec.Cluster{shop, blog} {
		c.Spec.Pools[0].Labels["tier"] = "next"
	}
	saved := s.Write("saved.plan", "")
	s.Run("plan", "-f", s.file(shop, blog, fresh), "--rollout", waves("one"), "--out", saved).Expect(0)

	assert.Regexp(t, `all +3 +shop +3 +needed +errors`, s.Run("show", saved, "-o", "markdown").Expect(0).Stdout)

	s.noWrites(func() {
		assert.Equal(t, "waiting", rolloutIn(s.JSON("apply", saved, "--allow-disruption", "--detach").Expect(0)).State)
		second := s.Run(append(s.applying(shop), "--rollout", waves("two"))...).Expect(3)
		assert.Contains(t, second.Cluster("shop").Error.Message, "the rollout one holds the cluster")
		s.Run(append(s.applying(shop), "--rollout", waves("one"))...).Expect(3)
		s.Run("reconcile", "shop", "--detailed-exitcode").Expect(0)
	})
	assert.Len(t, s.JSON("status").Expect(0).Report().Clusters, 2, "a cluster that is only staged is not listed")
	blog.Spec.Pools[0].Labels["tier"] = "urgent"
	s.apply(blog)

	failing.Store(true)
	s.Run("rollout", "approve", "one", "--reason", "ticket 7").Expect(0)
	assert.Contains(t, s.JSON("rollout", "watch", "one").Expect(1).Cluster("shop").Error.Message, "errors answers 500")
	failing.Store(false)
	s.Run("rollout", "resume", "one").Expect(0)
	done := s.JSON("rollout", "watch", "one").Expect(0)
	assert.Equal(t, "stale", done.Cluster("blog").State)
	assert.Equal(t, struct{ By, Reason string }{"operator", "ticket 7"}, rolloutIn(done).Waves[0].Approval)
	s.requireBuilt(shop, blog, fresh)
	assert.Len(t, s.jobs(shop), 2, "a check that recovers costs no second job")

	// The claims of a rollout that has ended keep no other out.
	shop.Spec.Pools[0].Labels["tier"] = "last"
	s.noWrites(func() {
		s.Run(append(s.applying(shop), "--rollout", waves("two"), "--detach")...).Expect(0)
		assert.Equal(t, "aborted", rolloutIn(s.JSON("rollout", "abort", "two").Expect(0)).State)
	})
	s.Run("rollout", "watch", "two").Expect(1)
	assert.Regexp(t, `one +succeeded +2/3`, s.Run("rollout", "list").Expect(0).Stdout)
}

func TestARolloutHaltsWhenAWorkloadLosesItsPods(t *testing.T) {
	s := newSite(t, sim.Options{Speed: fast})
	s.accounts(quickToDoubt)
	shop := small(t, "oci", "shop")
	s.apply(shop)
	s.sim.Deploy("shop", cloudPools(shop, shop.Spec.Pools[0])[0], 2, 0)
	await(s, "its pods", func() ([]simclient.Workload, bool) {
		workloads := s.sim.Workloads("shop")
		return workloads, workloads[0].Ready == 2
	})

	shop.Spec.Pools[0].SizePerZone = new(0)
	waves := s.Write("rollout.yaml", "apiVersion: slipway/v1\nkind: Rollout\nmetadata: {name: shrink}\n"+
		"spec: {waves: [{name: all}]}\n")
	halted := s.Run(append(s.applying(shop), "--rollout", waves)...).Expect(1)
	assert.Contains(t, halted.Cluster("shop").Error.Message, "it lacks 2 of its pods, and lacked 0")
}
