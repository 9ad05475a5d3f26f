package conformance

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/plan"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// Preservation is the part of the suite that holds jobs to keeping what a spec does not declare.
func Preservation(t *testing.T, driver cloud.Driver, example string) {
	for name, check := range map[string]func(*testing.T, *Harness){
		"undeclared addon values are preserved":      addonValuesArePreserved,
		"a new pool takes over what the old one had": poolIsTakenOver,
		"our own pools have nothing unexpressed":     ourPoolsHideNothing,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			check(t, New(t, driver, example))
		})
	}
}

// adoptTuned has another tool make a cluster that a spec describes only in part, and adopts it after some more drift.
func (h *Harness) adoptTuned(drifts ...simclient.Drift) simclient.TunedAddon {
	h.t.Helper()
	tuned := simclient.Tuned(h.Spec.Spec.Cloud)
	h.Drift(tuned.Stranger(h.Spec.Spec.Region, h.stranger().Variant))
	for _, drift := range drifts {
		h.Drift(drift)
	}
	h.discover()
	if !slices.ContainsFunc(h.Spec.Spec.Addons, func(a spec.Addon) bool { return a.Name == tuned.Name }) {
		h.Spec.Spec.Addons = append(h.Spec.Spec.Addons, spec.Addon{Name: tuned.Name})
	}
	h.requireAdoption()
	return tuned
}

func (h *Harness) liveOne(kind, name string) simclient.Resource {
	h.t.Helper()
	all := slices.DeleteFunc(h.Sim.Resources(kind), func(r simclient.Resource) bool { return r.Name != name })
	require.Len(h.t, all, 1, "%s %s", kind, name)
	return all[0]
}

func (h *Harness) poolNamed(name string) *spec.Pool {
	h.t.Helper()
	i := slices.IndexFunc(h.Spec.Spec.Pools, func(pool spec.Pool) bool { return pool.Name == name })
	require.GreaterOrEqual(h.t, i, 0, name)
	return &h.Spec.Spec.Pools[i]
}

// requireOnlyReported requires the plan to name what it loses, and a repair to leave it to a person.
func (h *Harness) requireOnlyReported(lost string) {
	h.t.Helper()
	planned := h.Plan()
	require.Nil(h.t, planned.Error)
	i := slices.IndexFunc(planned.Steps, func(step plan.Step) bool { return len(step.Loses) > 0 })
	require.GreaterOrEqual(h.t, i, 0, "no step loses anything: %+v", planned.Steps)
	require.Contains(h.t, planned.Steps[i].Loses, lost)
	repairs, _ := plan.Repairs(planned.Steps[i:], &record.Check{Drift: plan.Public(planned.Steps)})
	require.Empty(h.t, repairs)
}

func addonValuesArePreserved(t *testing.T, h *Harness) {
	var drifts []simclient.Drift
	if h.Spec.Spec.Cloud == spec.VKCS {
		name := simclient.Tuned(spec.VKCS).Name
		drifts = append(drifts, simclient.Drift{Action: "move-addon", Addon: name, Release: "edge", Namespace: "front"})
	}
	tuned := h.adoptTuned(drifts...)
	before := h.liveOne("addon", tuned.Name)
	converge := func() simclient.Resource {
		t.Helper()
		stored, err := json.Marshal([]any{h.Converge().Plan, h.Record})
		require.NoError(t, err)
		theirs, err := json.Marshal(tuned.Theirs.Text)
		require.NoError(t, err)
		require.NotContains(t, string(stored), string(theirs), "an installed value may be a secret")

		live := h.liveOne("addon", tuned.Name)
		require.Equal(t, tuned.Theirs.Text, live.FlatValues()[tuned.Theirs.Path])
		require.Equal(t, [2]string{before.Release, before.Namespace}, [2]string{live.Release, live.Namespace})
		return live
	}

	addon, want := tuned.Declare(&h.Spec), before.FlatValues()
	want[tuned.Ours.Path] = tuned.Ours.Text
	live := converge()
	require.Subset(t, live.FlatValues(), want)
	require.Equal(t, before.Version, live.Version)

	addon.Values = nil
	require.NotEqual(t, tuned.Ours.Text, converge().FlatValues()[tuned.Ours.Path], "a value that the spec dropped")

	// One way or the other takes a reinstall, on every cloud that has such a thing.
	h.Sim.Inject(simclient.Fault{Name: "lost-replies"})
	for _, version := range []string{tuned.Versions[0], tuned.Versions[1], tuned.Versions[0]} {
		addon.Version = version
		require.Equal(t, version, converge().Version)
	}
	h.Sim.Heal("lost-replies")

	addon.Version = ""
	h.Drift(simclient.Drift{Action: "remove-addon", Addon: tuned.Name})
	h.requireOnlyReported("values." + tuned.Theirs.Path)
	h.Converge()
	live = h.liveOne("addon", tuned.Name)
	require.Equal(t, tuned.Versions[0], live.Version)
	require.Equal(t, [2]string{before.Release, before.Namespace}, [2]string{live.Release, live.Namespace})
}

func poolIsTakenOver(t *testing.T, h *Harness) {
	otherZone := h.Spec.Spec.Pools[1].Zones[1]
	h.adoptTuned(simclient.Drift{Action: "customize-pool", Pool: "web"})
	h.Drift(simclient.Drift{Action: "set-label", Pool: "web", Key: "theirs", Value: json.RawMessage(`"kept"`)})
	before := h.liveOne("pool", "web")
	old, err := h.Provider().Pool(t.Context(), h.Record.Ledger.Items[record.ClusterStep].ID, before.ID)
	require.NoError(t, err)
	require.NotEmpty(t, old.Unexpressed)

	pool := h.poolNamed("web")
	pool.Name, pool.CloudName, pool.Zones[0].CloudName = "next", "", ""
	var added, removed int
	var loses []string
	for _, step := range h.Converge().Plan.Steps {
		added, removed, loses = added+step.NodesAdded, removed+step.NodesRemoved, append(loses, step.Loses...)
	}
	require.Equal(t, [2]int{before.Nodes, before.Nodes}, [2]int{added, removed})
	require.Equal(t, before.Nodes, h.nodesOf(*pool))
	if old.Autoscaled {
		require.ElementsMatch(t, append(old.NotCopied, "an autoscaler that Slipway cannot configure"), loses)
	} else {
		require.ElementsMatch(t, old.NotCopied, loses)
		require.Equal(t, before.Autoscale, h.poolsOf(*pool)[0].Autoscale)
	}

	if h.Provider().Traits().Zoning == cloud.Separate && !strings.EqualFold(otherZone.Name, pool.Zones[0].Name) {
		pool.Zones = append(pool.Zones, otherZone)
		h.Converge()
		// The record still says what the new zone was made like.
		pool.Name = "last"
		h.Converge()
	}
	for _, live := range h.poolsOf(*pool) {
		require.Equal(t, "kept", live.Labels["theirs"])
		require.Subset(t, before.Settings, live.Settings)
		lost := len(before.Settings) - len(live.Settings)
		require.LessOrEqual(t, lost, len(old.NotCopied), "%v became %v", before.Settings, live.Settings)
	}
	for _, live := range h.poolsOf(*pool) {
		h.Drift(simclient.Drift{Action: "delete-pool", Pool: live.Name})
	}
	h.requireOnlyReported("labels.theirs")
}

func ourPoolsHideNothing(t *testing.T, h *Harness) {
	h.Converge()
	for _, live := range h.Sim.Resources("pool") {
		pool, err := h.Provider().Pool(t.Context(), h.Record.Ledger.Items[record.ClusterStep].ID, live.ID)
		require.NoError(t, err)
		require.Empty(t, pool.Unexpressed, live.Name)
	}
}
