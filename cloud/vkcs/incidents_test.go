package vkcs

import (
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/conformance"
	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/spec"
)

// These tests replay reports from github.com/vk-cs/terraform-provider-vkcs, all about generation 1.

// small is an example cut down to its first pool.
func small(t *testing.T, example string, faults ...string) *conformance.Harness {
	h := conformance.New(t, Driver(), example, faults...)
	h.Spec.Spec.Pools, h.Spec.Spec.Addons = h.Spec.Spec.Pools[:1], nil
	return h
}

func events(h *conformance.Harness, kind, action string) []simclient.Event {
	return slices.DeleteFunc(h.Sim.Events(), func(e simclient.Event) bool { return e.Kind != kind || e.Action != action })
}

// changes returns each planned change as "field: from -> to".
func changes(t *testing.T, h *conformance.Harness) (lines []string) {
	planned := h.Plan()
	require.Nil(t, planned.Error)
	require.Empty(t, planned.Unknown)
	for _, step := range planned.Steps {
		for _, change := range step.Changes {
			lines = append(lines, change.Field+": "+string(change.From)+" -> "+string(change.To))
		}
	}
	return lines
}

func clusterID(h *conformance.Harness) string { return h.Sim.Resources("cluster")[0].ID }

func TestReportRewrittenAddonValues(t *testing.T) {
	t.Parallel()
	h := conformance.New(t, Driver(), incidentExample, "vkcs-addon-rewrite")
	h.Converge()
	installed, err := h.Provider().Addon(t.Context(), clusterID(h), "ingress-nginx")
	require.NoError(t, err)
	controller := h.Spec.Spec.Addons[0].Values["controller"].(map[string]any)
	require.NotEqual(t, controller["podAnnotations"], installed.Values["controller"].(map[string]any)["podAnnotations"], "the cloud's rewrite")

	config := controller["config"].(map[string]any)
	config["use-proxy-protocol"] = true
	assert.Equal(t, []string{`values.controller.config.use-proxy-protocol: "True" -> true`}, changes(t, h))
	config["use-proxy-protocol"] = "True"
	h.Spec.Spec.Addons[0].Values["defaultBackend"].(map[string]any)["podAnnotations"] = map[string]any{}
	assert.Empty(t, changes(t, h), "annotations that hold only the cloud's timestamp")

	controller["replicaCount"] = json.Number("3")
	assert.Equal(t, []string{"values.controller.replicaCount: 2 -> 3"}, changes(t, h))
	assert.Equal(t, []string{"replace addon/ingress-nginx !"}, h.Steps())
	assert.Empty(t, events(h, "addon", "delete"))
	h.Converge()
	assert.Len(t, events(h, "addon", "create"), 2)
}

func TestReportNewGroupIsNotFound(t *testing.T) {
	t.Parallel()
	for _, faults := range [][]string{{"vkcs-group-404"}, {"vkcs-group-404", "lost-replies"}} {
		h := small(t, gen1Example, faults...)
		// The reporter's group started below its minimum, and never appeared.
		h.Spec.Spec.Pools[0].SizePerZone, h.Spec.Spec.Pools[0].Autoscale = nil, &spec.Autoscale{Min: 2, Max: 4}
		h.Converge()
		assert.Len(t, events(h, "pool", "create"), 1)
		assert.Equal(t, 2, h.Sim.Resources("pool")[0].Nodes)
	}
}

func TestGroupThatNeverShowsIsNotPostedAgain(t *testing.T) {
	t.Parallel()
	h := small(t, gen1Example)
	h.Sim.Inject(simclient.Fault{Kind: "false-404", Method: "GET", Route: "/nodegroups/"})
	h.Patience = 3 * time.Duration(h.Account.Timing.Settle)
	require.NotNil(t, h.Apply().Err)
	assert.Len(t, events(h, "pool", "create"), 1)
}

func TestReportDeletedClusterHoldsItsName(t *testing.T) {
	t.Parallel()
	h := small(t, gen1Example, "vkcs-deleted-lingers")
	h.Converge()
	id := clusterID(h)
	require.Nil(t, h.Destroy().Err)
	_, err := h.Provider().Cluster(t.Context(), id)
	require.True(t, cloud.Is(err, cloud.NotFound), "destroy ends only at the 404: %v", err)

	// Somebody else's namesake is dying: it is waited out, and never adopted.
	h.Drift(simclient.Drift{Action: "create-cluster", Variant: "gen1"})
	dying := cloud.Cluster{ID: clusterID(h)}
	h.Sim.Takes("vkcs", "cluster-delete", time.Second)
	require.NoError(t, h.Provider().DeleteCluster(t.Context(), dying))
	require.Eventually(t, func() bool {
		seen, err := h.Provider().Cluster(t.Context(), dying.ID)
		return err != nil || seen.State == cloud.Deleting
	}, time.Minute, time.Millisecond)
	h.Converge()
	assert.NotEqual(t, dying.ID, clusterID(h))
}

func TestReportClusterReconcilesAfterAddon(t *testing.T) {
	t.Parallel()
	h := conformance.New(t, Driver(), incidentExample, "vkcs-addon-reconciling")
	h.Spec.Spec.Addons = append(h.Spec.Spec.Addons, spec.Addon{Name: "cert-manager"})
	assert.False(t, h.Converge().Retried(cloud.Busy, ""))
	h.Spec.Spec.Addons = nil
	result := h.Apply()
	require.Nil(t, result.Err)
	assert.False(t, result.Retried(cloud.Busy, ""))
	assert.Equal(t, "RUNNING", h.Sim.Resources("cluster")[0].State)
}

func TestReportSeveralGroupsInOneRun(t *testing.T) {
	t.Parallel()
	h := conformance.New(t, Driver(), gen1Example, "vkcs-busy")
	h.Spec.Spec.Addons = nil
	h.Converge()
	system, web := &h.Spec.Spec.Pools[0], &h.Spec.Spec.Pools[1]
	h.Spec.Spec.Upgrade = &spec.Upgrade{Drain: &spec.Drain{Mode: spec.DrainByCloud}} // so the flavor changes in place
	system.Flavor, system.SizePerZone = "STD3-4-8", new(2)
	web.SizePerZone, web.Zones = new(3), web.Zones[:1]
	assert.False(t, h.Converge().Retried(cloud.Busy, ""))
	assert.Len(t, events(h, "pool", "resize"), 2)
	assert.Len(t, events(h, "pool", "delete"), 1)
}

func TestSecondWriteIsBusy(t *testing.T) {
	inBothGenerations(t, func(t *testing.T, example string) {
		for _, fault := range []string{"vkcs-busy-400", "vkcs-busy-409"} {
			h := small(t, example, fault)
			h.Converge()
			h.Sim.Takes("vkcs", "pool-delete", time.Hour)
			pool := cloud.Pool{ID: h.Sim.Resources("pool")[0].ID}
			require.NoError(t, h.Provider().DeletePool(t.Context(), clusterID(h), pool))
			err := h.Provider().DeletePool(t.Context(), clusterID(h), pool)
			assert.True(t, cloud.Is(err, cloud.Busy), "%s: %v", fault, err)
		}
	})
}

func TestRelativeResizeIsNeverAppliedTwice(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"drop-reply", "fail-after"} {
		h := small(t, gen1Example, "vkcs-count-on-completion")
		h.Converge()
		// The count stays stale for longer than an unanswered write is given to settle.
		h.Sim.Takes("vkcs", "pool-resize", 2*time.Duration(h.Account.Timing.Settle))
		h.Sim.Inject(simclient.Fault{Kind: kind, Route: "scale", Times: 1})
		h.Spec.Spec.Pools[0].SizePerZone = new(3)
		assert.True(t, h.Converge().Retried(cloud.Transient, ""))
		assert.Len(t, events(h, "pool", "resize"), 1)
		assert.Equal(t, 3, h.Sim.Resources("pool")[0].Nodes)
	}
}

func TestResizeIgnoresAStaleCount(t *testing.T) {
	t.Parallel()
	h := small(t, gen1Example)
	h.Converge()
	stale := cloud.Pool{ID: h.Sim.Resources("pool")[0].ID, Config: spec.Pool{SizePerZone: new(1)}}
	h.Drift(simclient.Drift{Action: "resize", Pool: stale.ID, Size: new(3)})
	require.NoError(t, h.Provider().UpdatePool(t.Context(), clusterID(h), stale, spec.Pool{SizePerZone: new(3)}, []string{cloud.FieldSize}))
	assert.Empty(t, events(h, "pool", "resize"))
}
