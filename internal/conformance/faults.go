package conformance

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/spec"
)

func failingWrites(t *testing.T, h *Harness) {
	h.Sim.Inject(simclient.Fault{Kind: "fail-before", Writes: true, Times: 2})
	require.NotEmpty(t, h.Converge().Retries)
	h.RequireOneOfEach()
}

func cutOff(t *testing.T, h *Harness) {
	h.mortal = true
	h.Sim.Inject(simclient.Fault{Name: "lagging-lists"})
	finish := func(job func() Result) {
		result := job()
		for jobs := 1; result.Err != nil && result.Err.Class == cloud.Cancelled && jobs < 50; jobs++ {
			result = job()
		}
		require.Nil(t, result.Err)
	}
	finish(h.Apply)
	require.Empty(t, h.Steps())
	h.RequireOneOfEach()
	require.Len(t, h.Events("cluster", "create"), 1)

	if traits := h.Provider().Traits(); traits.NoUpgrade == "" {
		major, minor, _ := spec.Minor(h.Spec.Spec.Version)
		h.Spec.Spec.Version = fmt.Sprintf("%d.%d", major, minor+1)
		finish(h.Apply)
		require.Empty(t, h.Steps())
		h.requireNodesUpgradedOnce(traits)
	}
	finish(h.Destroy)
	require.Empty(t, h.Sim.Resources())
}

func outageIsNotAbsence(t *testing.T, h *Harness) {
	h.Converge()
	ledger := h.Record.Ledger
	for _, faults := range [][]simclient.Fault{
		{{Name: "outage"}}, {{Kind: "false-404"}}, {{Kind: "html"}}, {{Kind: "empty-list"}, {Kind: "false-404"}},
	} {
		for _, fault := range faults {
			h.Sim.Inject(fault)
		}
		planned := h.Plan()
		require.Nil(t, planned.Error, faults)
		require.Empty(t, planned.Steps, faults)
		require.NotEmpty(t, planned.Unknown, faults)
		require.NotNil(t, h.Destroy().Err, faults)
		require.Equal(t, ledger, h.Record.Ledger, "what could not be read is not forgotten")
		h.Sim.Heal("")
	}
	require.Empty(t, h.Steps())

	h.Drift(simclient.Drift{Action: "delete-cluster"})
	require.Contains(t, h.Steps(), "create cluster")
	h.Converge()
	h.RequireOneOfEach()
}

func driftIsMended(t *testing.T, h *Harness) {
	pool := &h.Spec.Spec.Pools[1]
	pool.Labels = map[string]string{"tier": "web"}
	h.Converge()
	name, addon := h.poolsOf(*pool)[0].Name, h.Spec.Spec.Addons[len(h.Spec.Spec.Addons)-1].Name
	for _, drift := range []simclient.Drift{
		{Action: "resize", Pool: name, Size: new(1)},
		{Action: "set-label", Pool: name, Key: "tier", Value: json.RawMessage(`"other"`)},
		{Action: "remove-addon", Addon: addon},
		{Action: "delete-pool", Pool: name},
	} {
		h.Drift(drift)
		steps := h.Steps()
		require.NotEmpty(t, steps, drift.Action)
		require.NotContains(t, strings.Join(steps, " "), "!", drift.Action)
		h.Converge()
	}
	h.RequireOneOfEach()

	h.Drift(simclient.Drift{Action: "set-label", Pool: name, Key: "theirs", Value: json.RawMessage(`"kept"`)})
	h.Drift(simclient.Drift{Action: "add-pool", Pool: "stranger", Size: new(1)})
	require.Empty(t, h.Steps())
	require.Contains(t, strings.Join(h.Plan().Warnings, "\n"), "stranger")
	pool.Labels = nil
	h.Converge()
	live := h.poolsOf(*pool)[slices.IndexFunc(h.poolsOf(*pool), func(r simclient.Resource) bool { return r.Name == name })]
	require.Equal(t, "kept", live.Labels["theirs"])
	require.NotContains(t, live.Labels, "tier")
}

func failedNode(t *testing.T, h *Harness) {
	h.Sim.Inject(simclient.Fault{Name: "node-failure"})
	if traits := h.Provider().Traits(); traits.NoNodeReplacement && !traits.RemovesNodes {
		result := h.Apply()
		require.NotNil(t, result.Err)
		require.Equal(t, cloud.Unhealthy, result.Err.Class, result.Err)
		return
	}
	require.NotEmpty(t, h.Converge().Findings)
	h.RequireOneOfEach()
	require.Len(t, h.Events("pool", "create"), len(h.units()))
	for _, pool := range h.Spec.Spec.Pools {
		require.Equal(t, *pool.SizePerZone*len(pool.Zones), h.nodesOf(pool))
	}
}

func nodesAlwaysFail(t *testing.T, h *Harness) {
	h.Sim.Inject(simclient.Fault{Name: "nodes-always-fail"})
	result := h.Apply()
	require.NotNil(t, result.Err)
	require.Equal(t, cloud.Unhealthy, result.Err.Class, result.Err)
	require.Len(t, h.Sim.Resources("pool"), 1, "the pool is kept")
	h.Sim.Heal("")
	require.Nil(t, h.Destroy().Err)
	require.Empty(t, h.Sim.Resources())
}

func failedAddon(t *testing.T, h *Harness) {
	addons := h.Spec.Spec.Addons
	h.Spec.Spec.Addons = nil
	h.Converge()
	h.Spec.Spec.Addons = addons
	h.Sim.Inject(simclient.Fault{Name: "addon-failure"})
	h.Sim.Inject(simclient.Fault{Name: "lost-replies"})
	require.NotEmpty(t, h.Converge().Findings)
	h.RequireOneOfEach()
}

func noCapacity(t *testing.T, h *Harness) {
	pools, addons := h.Spec.Spec.Pools, h.Spec.Spec.Addons
	h.Spec.Spec.Pools, h.Spec.Spec.Addons = pools[:1], nil
	h.Converge()
	h.Spec.Spec.Pools, h.Spec.Spec.Addons = pools, addons
	h.Sim.Inject(simclient.Fault{Name: "no-capacity"})
	h.StopAt = cloud.Capacity
	result := h.Apply()
	require.NotNil(t, result.Err)
	if h.Provider().Traits().NoNodeReplacement && result.Err.Class == cloud.Unhealthy {
		return // this cloud says no more than that the nodes failed
	}
	require.Equal(t, cloud.Capacity, result.Err.Class, result.Err)
	h.Sim.Heal("")
	h.StopAt = ""
	h.Converge()
	require.Len(t, h.Events("pool", "create"), len(h.units()))
}

func expiredTokens(t *testing.T, h *Harness) {
	h.Converge()
	h.Sim.Inject(simclient.Fault{Kind: "expire-tokens"})
	h.Spec.Spec.Pools[0].SizePerZone = new(*h.Spec.Spec.Pools[0].SizePerZone + 1)
	h.Converge()

	h.Sim.Inject(simclient.Fault{Kind: "deny"})
	planned := h.Plan()
	require.NotNil(t, planned.Error)
	require.Equal(t, cloud.Auth, planned.Error.Class, planned.Error)
}
