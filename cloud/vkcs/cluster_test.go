package vkcs

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/conformance"
	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/internal/step"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

func discovered(t *testing.T, h *conformance.Harness) record.Discovered {
	t.Helper()
	found, err := step.Discover(t.Context(), h.Connector, record.Search{Cloud: spec.VKCS, Account: "sim", Region: "RegionOne"})
	require.NoError(t, err)
	require.Len(t, found, 1)
	require.Nil(t, found[0].Error)
	return found[0]
}

func TestGen2LeavesNoLabelForTerraformToTripOver(t *testing.T) {
	t.Parallel()
	h := small(t, gen2Example)
	h.Drift(simclient.Drift{Action: "create-cluster"})
	h.Spec = discovered(t, h).Spec
	adoption := h.Adopt()
	require.Nil(t, adoption.Err)
	assert.Contains(t, warnings(adoption), "ignore_changes = [labels]")
	require.Nil(t, h.Forget().Err)
	for _, resource := range h.Sim.Resources() {
		assert.Empty(t, resource.Labels, resource.Kind)
	}
}

func TestDestroySaysWhatBecomesOfVolumes(t *testing.T) {
	t.Parallel()
	h, _ := withAddon(t, gen2Example, monitoring, "")
	result := h.Destroy()
	require.Nil(t, result.Err)
	assert.Contains(t, result.Plan.Steps[0].Note, "may not survive")
	assert.Contains(t, warnings(result), "kube-prometheus-stack/kube-prometheus-stack-prometheus-db (10 GB)")

	h = small(t, gen1Example)
	assert.Empty(t, h.Provider().Traits().VolumesNote)
	h.Spec.Spec.VKCS.Labels = map[string]string{cleanVolumes: "True"}
	assert.Contains(t, h.Provider().Traits().VolumesNote, "deleted")
}

func TestGen2TagsAndLabelsShareOneMap(t *testing.T) {
	t.Parallel()
	h := small(t, gen2Example)
	s := &h.Spec.Spec
	s.Tags, s.VKCS.Labels = map[string]string{"team": "a", "old": "x"}, map[string]string{"moved": "1", "stays": "1"}
	h.Converge()
	s.Tags, s.VKCS.Labels = map[string]string{"team": "b", "moved": "1"}, map[string]string{"stays": "2"}
	h.Converge()
	want := map[string]string{"team": "b", "moved": "1", "stays": "2", cloud.OwnerKey: h.Record.Owner}
	assert.Equal(t, want, h.Sim.Resources("cluster")[0].Labels)
}

func TestExtraChangesWhereAnUpdateTakesIt(t *testing.T) {
	inBothGenerations(t, func(t *testing.T, example string) {
		h := small(t, example)
		declare := func(value string) {
			h.Spec.Spec.Extra = spec.Values{"labels": map[string]any{"kube_log_level": value}}
			if example == gen2Example {
				h.Spec.Spec.Pools[0].Extra = spec.Values{groupSpec: map[string]any{"node_tuning": map[string]any{"a": value}}}
			}
			h.Converge()
		}
		declare("1")
		declare("2")
		assert.Subset(t, h.Sim.Resources("cluster")[0].Labels, map[string]string{"kube_log_level": "2", cloud.OwnerKey: h.Record.Owner})
		if example == gen2Example {
			assert.Equal(t, map[string]any{"node_tuning": map[string]any{"a": "2"}}, h.Sim.Resources("pool")[0].Settings)
		}
	})
}

func TestGen2WithoutWorkersIsNotUpgraded(t *testing.T) {
	t.Parallel()
	h := small(t, gen2Example)
	h.Spec.Spec.Pools[0].SizePerZone = new(0)
	h.Converge()
	h.Spec.Spec.Version = "1.35"
	assert.Contains(t, requireStopped(t, h), "no workers")
}

func TestGen2MastersGetAFlavorOfTheirZones(t *testing.T) {
	t.Parallel()
	h := small(t, gen2Example, "vkcs-old-master-flavor")
	h.Spec.Spec.VKCS.MasterFlavor, h.Spec.Spec.VKCS.MasterZones = "", []string{"MS1", "ME1", "PA2"}
	h.Converge()
	assert.Equal(t, "STD3-2-6", discovered(t, h).Spec.Spec.VKCS.MasterFlavor)
}

func TestDiscoveryOfUnusualClusters(t *testing.T) {
	t.Parallel()
	for variant, name := range map[string]string{"gen1": "old", "gen2": strings.Repeat("a", 25)} {
		h := small(t, gen2Example, "vkcs-other-resources", "vkcs-group-without-zone")
		h.Sim.Drift(simclient.Drift{Cloud: "vkcs", Cluster: name, Action: "create-cluster", Variant: variant})
		found := discovered(t, h)
		said := strings.Join(found.Warnings, "\n")
		assert.Contains(t, said, "security policies")
		assert.Equal(t, variant == "gen2", strings.Contains(said, `bare metal group "metal"`))
		require.NoError(t, found.Spec.Validate())
		h.Spec, h.Record.Name = found.Spec, name
		require.Nil(t, h.Adopt().Err)
		assert.Empty(t, h.Steps())
	}
}

func TestGen1GroupThatIsListedLateIsReportedAsATwin(t *testing.T) {
	t.Parallel()
	h := small(t, gen1Example, "vkcs-group-listed-late")
	h.Apply()
	groups := h.Sim.Resources("pool")
	require.Len(t, groups, 2)
	planned := h.Plan()
	said := strings.Join(planned.Warnings, "\n")
	if planned.Error != nil {
		said += planned.Error.Message
	}
	assert.True(t, strings.Contains(said, groups[0].ID) || strings.Contains(said, groups[1].ID), said)
	require.Nil(t, h.Destroy().Err)
	assert.Empty(t, h.Sim.Resources())
}

func TestGen1ReportsANodeThatItMayNotRecreate(t *testing.T) {
	t.Parallel()
	failure := small(t, gen1Example, "node-failure", "vkcs-no-node-calls").Apply().Err
	require.NotNil(t, failure)
	assert.Equal(t, cloud.Invalid, failure.Class)
	assert.Contains(t, failure.Message, "does not let this project remove or replace a single node")
	assert.Contains(t, failure.Hint, failedNodeHint)
}

func TestGen2MendsANodeByRemovingIt(t *testing.T) {
	t.Parallel()
	h := small(t, gen2Example)
	h.Converge()
	before := h.Sim.Resources("pool")[0]
	h.Drift(simclient.Drift{Action: "fail-node", Pool: before.Name})
	h.Sim.Inject(simclient.Fault{Name: "vkcs-no-node-calls"})
	require.ErrorContains(t, h.Apply().Err, "does not let this project remove or replace a single node")

	h.Sim.Heal("")
	h.Converge()
	after := h.Sim.Resources("pool")[0]
	assert.Equal(t, [2]int{before.Size, before.Nodes}, [2]int{after.Size, after.Nodes})
	assert.Len(t, h.Events("node", "delete"), 1)
}

func TestProductionExample(t *testing.T) {
	t.Parallel()
	h := conformance.New(t, Driver(), "../../examples/production/vkcs.yaml")
	h.Converge()
	h.Spec.Spec.Tags["cost-center"], h.Spec.Spec.VKCS.AllowedCIDRs = "4712", []string{"10.0.0.0/16"}
	assert.Equal(t, []string{"update cluster"}, h.Steps())
	h.Converge()

	found := discovered(t, h).Spec
	assert.Equal(t, h.Spec.Spec.Tags, found.Spec.Tags)
	require.Nil(t, h.Forget().Err)
	h.Spec = found
	require.Nil(t, h.Adopt().Err)
	assert.Empty(t, h.Steps())
}
