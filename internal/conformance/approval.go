package conformance

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/plan"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// Approve plans an apply, and returns its steps as they come back from a saved plan.
func (h *Harness) Approve() (approved []record.Step) {
	h.t.Helper()
	planned := h.Plan()
	require.Nil(h.t, planned.Error)
	require.Empty(h.t, planned.Unknown)
	saved, err := json.MarshalIndent(plan.Public(planned.Steps), "", "  ")
	require.NoError(h.t, err)
	require.NoError(h.t, json.Unmarshal(saved, &approved))
	return approved
}

// ApplyApproved holds a fresh plan to an approval, as a job does, and then applies.
// Unless it is nil, meanwhile runs between the job's plan and its first step.
func (h *Harness) ApplyApproved(approved []record.Step, meanwhile func()) *cloud.Error {
	if refusal := plan.Exceeds(h.Plan().Steps, approved); refusal != nil {
		return refusal
	}
	if meanwhile != nil {
		// The job opens the adapter once to plan, and then for its steps.
		driver, opened := h.driver, 0
		h.driver.Open = func(conn *cloud.Conn, cluster spec.Cluster) (cloud.Provider, error) {
			opened++
			if opened == 2 {
				meanwhile()
			}
			return driver.Open(conn, cluster)
		}
		h.Reconnect()
		defer func() {
			h.driver = driver
			h.Reconnect()
		}()
	}
	return h.Apply().Err
}

// withBinding gives each step another binding. The first release's have none.
func withBinding(steps []record.Step, binding *record.Binding) []record.Step {
	steps = slices.Clone(steps)
	for i := range steps {
		steps[i].Binding = binding
	}
	return steps
}

func (h *Harness) requireStale(err *cloud.Error) {
	h.t.Helper()
	require.NotNil(h.t, err)
	require.Equal(h.t, record.CodeStale, err.Code, err)
}

func setLabel(pool, key, value string) simclient.Drift {
	return simclient.Drift{Action: "set-label", Pool: pool, Key: key, Value: fmt.Appendf(nil, "%q", value)}
}

func approvalBindsFields(t *testing.T, h *Harness) {
	h.Converge()
	pool := &h.Spec.Spec.Pools[1]
	live := h.poolsOf(*pool)[0]
	resize := func(size int) simclient.Drift { return simclient.Drift{Action: "resize", Pool: live.Name, Size: &size} }
	pool.Labels = map[string]string{"tier": "web", "team": "a"}
	approved := h.Approve()
	firstRelease := withBinding(approved, nil)

	for _, change := range [][2]simclient.Drift{
		{resize(1), resize(live.Size)},
		{setLabel(live.Name, "tier", "by-hand"), setLabel(live.Name, "tier", "web")},
		{setLabel(live.Name, "team", "b"), setLabel(live.Name, "team", "")},
	} {
		drift, undo := change[0], change[1]
		h.Sim.ResetCalls()
		h.Drift(drift)
		h.requireStale(h.ApplyApproved(approved, nil))
		h.requireStale(h.ApplyApproved(firstRelease, nil))
		h.Drift(undo)
		h.requireStale(h.ApplyApproved(approved, func() { h.Drift(drift) }))
		h.Drift(undo)
		// A zone that did not drift may get its label before the job comes to the one that did.
		if h.Provider().Traits().Zoning != cloud.Separate {
			require.Zero(t, h.Sim.Totals().Writes, drift)
		}
	}

	h.Drift(setLabel(live.Name, "team", "a"))
	require.Nil(t, h.ApplyApproved(approved, nil), "a field at its target")
	pool.Labels["team"] = "c"
	require.Nil(t, h.ApplyApproved(withBinding(h.Approve(), nil), nil), "an approval of the first release")
	require.Empty(t, h.Steps())
}

func upgradeLeavesGrowth(t *testing.T, h *Harness) {
	if h.Provider().Traits().NoUpgrade != "" {
		t.Skip("the cloud cannot upgrade")
	}
	h.Spec.Spec.Pools, h.Spec.Spec.Addons = h.Spec.Spec.Pools[:1], nil
	h.Converge()
	before := h.Spec.Spec.Version
	major, minor, _ := spec.Minor(before)
	h.Spec.Spec.Version = fmt.Sprintf("%d.%d", major, minor+1)
	approved := h.Approve()
	require.JSONEq(t, fmt.Sprintf("%q", before), string(approved[0].Changes[0].From), "spelt as the spec does")

	name := h.Sim.Resources("pool")[0].Name
	err := h.ApplyApproved(approved, func() { h.Drift(simclient.Drift{Action: "resize", Pool: name, Size: new(5)}) })
	if err != nil {
		h.requireStale(err)
	}
	require.Equal(t, 5, h.Sim.Resources("pool")[0].Size)
}

func failedUpgradeShowsTheVersionThatRuns(t *testing.T, h *Harness) {
	if h.Provider().Traits().NoUpgrade != "" {
		t.Skip("the cloud cannot upgrade")
	}
	h.Spec.Spec.Pools, h.Spec.Spec.Addons = h.Spec.Spec.Pools[:1], nil
	h.Converge()
	before := h.Spec.Spec.Version
	major, minor, _ := spec.Minor(before)
	h.Spec.Spec.Version = fmt.Sprintf("%d.%d", major, minor+1)
	h.Sim.Inject(simclient.Fault{Kind: "fail-before", Writes: true})
	h.StopAt = cloud.Transient
	require.NotNil(t, h.Apply().Err)
	summary := h.Record.Summary()
	require.Equal(t, []string{before, h.Spec.Spec.Version}, []string{summary.Version, summary.WantedVersion})

	h.Sim.Heal("")
	h.StopAt = ""
	h.Converge()
	summary = h.Record.Summary()
	require.Equal(t, []string{h.Spec.Spec.Version, ""}, []string{summary.Version, summary.WantedVersion})
}

// addonValue is one value of one of the example's addons, which a test can declare and let drift.
type addonValue struct {
	addon int
	path  []string
	// nth gives a value that the cloud accepts there.
	nth func(int) any
}

func (h *Harness) addonValue() addonValue {
	for i, addon := range h.Spec.Spec.Addons {
		var path []string
		var leaf any = map[string]any(addon.Values)
		for inner, _ := leaf.(map[string]any); len(inner) > 0; inner, _ = leaf.(map[string]any) {
			key := slices.Min(slices.Collect(maps.Keys(inner)))
			path, leaf = append(path, key), inner[key]
		}
		switch leaf.(type) {
		case bool:
			return addonValue{i, path, func(n int) any { return n%2 == 0 }}
		case json.Number:
			return addonValue{i, path, func(n int) any { return json.Number(fmt.Sprint(n + 1)) }}
		}
	}
	require.Equal(h.t, "cluster-autoscaler", h.Spec.Spec.Addons[0].Name, "the example declares no addon value")
	return addonValue{0, []string{"scanInterval"}, func(n int) any { return fmt.Sprintf("%dm", n+1) }}
}

func (v addonValue) declare(h *Harness, n int) {
	value := v.nth(n)
	for _, key := range slices.Backward(v.path) {
		value = map[string]any{key: value}
	}
	// The record keeps the spec that it was given.
	h.Spec.Spec.Addons = slices.Clone(h.Spec.Spec.Addons)
	h.Spec.Spec.Addons[v.addon].Values = value.(map[string]any)
}

func (v addonValue) drift(h *Harness, value any) simclient.Drift {
	encoded, err := json.Marshal(value)
	require.NoError(h.t, err)
	addon := h.Spec.Spec.Addons[v.addon].Name
	return simclient.Drift{Action: "set-addon-value", Addon: addon, Key: strings.Join(v.path, "."), Value: encoded}
}

func othersValuesAreNeverCopied(t *testing.T, h *Harness) {
	value := h.addonValue()
	value.declare(h, 1)
	h.Converge()
	h.Drift(value.drift(h, "hunter-two"))
	approved := h.Approve()
	require.Len(t, approved, 1)
	require.JSONEq(t, `"(not shown)"`, string(approved[0].Changes[0].From))

	h.Drift(value.drift(h, "hunter-three"))
	refusal := h.ApplyApproved(approved, nil)
	h.requireStale(refusal)
	stored, err := json.Marshal([]any{approved, refusal, h.Converge(), h.Record})
	require.NoError(t, err)
	require.NotContains(t, string(stored), "hunter")
}

func planShowsAllOfACreate(t *testing.T, h *Harness) {
	fields, nodes := map[string][]string{}, 0
	for _, step := range h.Approve() {
		require.False(t, step.Missing, step.ID)
		nodes += step.NodesAdded
		for _, change := range step.Changes {
			fields[step.ID] = append(fields[step.ID], change.Field)
		}
	}
	requireShown := func(id string, declared any, except ...string) {
		for path := range flattened("", declared) {
			if !slices.Contains(except, path) {
				require.Contains(t, fields[id], path, id)
			}
		}
	}
	requireShown(record.ClusterStep, h.Spec.Spec.Settings)
	for _, pool := range h.Spec.Spec.Pools {
		requireShown(record.PoolStep(pool.Name), pool, "name", "zones", "taints")
		for _, taint := range pool.Taints {
			require.Contains(t, fields[record.PoolStep(pool.Name)], "taints."+taint.Key)
		}
		for _, zone := range pool.Zones {
			requireShown(record.ZoneStep(pool.Name, zone.Name), zone, "name")
		}
	}
	for _, addon := range h.Spec.Spec.Addons {
		requireShown(record.AddonStep(addon.Name), addon, "name", "dependsOn")
	}
	h.Converge()
	require.Equal(t, h.nodesOf(h.Spec.Spec.Pools[0])+h.nodesOf(h.Spec.Spec.Pools[1]), nodes)

	h.Drift(simclient.Drift{Action: "delete-cluster"})
	h.Record.Pause = &record.Pause{By: "ada", Reason: "incident 7", Since: time.Now()}
	planned := h.Plan()
	require.True(t, record.ClusterMissing(plan.Public(planned.Steps)))
	require.Contains(t, planned.Steps[0].Note, "starts empty")
	require.Regexp(t, `ada paused .*incident 7`, strings.Join(planned.Warnings, "\n"))
}

// flattened lays out the maps of a value's JSON by dotted path.
func flattened(path string, value any) map[string]string {
	encoded, _ := json.Marshal(value)
	var object map[string]json.RawMessage
	if json.Unmarshal(encoded, &object) != nil {
		return map[string]string{path: string(encoded)}
	}
	flat := map[string]string{}
	for key, child := range object {
		maps.Copy(flat, flattened(strings.TrimPrefix(path+"."+key, "."), child))
	}
	return flat
}
