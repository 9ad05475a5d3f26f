package ibm

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/conformance"
	"github.com/slipway/slipway/record"
)

// These tests replay failures that users reported against github.com/IBM-Cloud/terraform-provider-ibm.

func harness(t *testing.T, example string, faults ...string) *conformance.Harness {
	t.Parallel()
	return conformance.New(t, Driver(), example, faults...)
}

func TestFalse404IsOnlyARetry(t *testing.T) {
	for name, faults := range map[string][]string{"alone": nil, "with lost replies": {"lost-replies", "lagging-lists"}} {
		t.Run(name, func(t *testing.T) {
			h := harness(t, incidentExample, append(faults, "ibm-false-404")...)
			result := h.Converge()
			require.True(t, result.Retried(cloud.NotFound, "G0004"), result.Retries)
			h.RequireOneOfEach()
			require.Len(t, h.Events("cluster", "create"), 1)
			require.Len(t, h.Events("pool", "create"), 4)
			require.Len(t, h.Events("webhook", "create"), 1)

			stored, err := json.Marshal([]any{result, h.Record})
			require.NoError(t, err)
			require.NotContains(t, string(stored), h.Env["SLIPWAY_SECRET_SLACK_WEBHOOK"])
		})
	}
}

func TestCreateFailsYetTheClusterIsBuilt(t *testing.T) {
	h := harness(t, vpcExample, "ibm-create-500", "lagging-lists")
	require.True(t, h.Converge().Retried(cloud.Transient, "G0002"))
	h.RequireOneOfEach()
	require.Equal(t, h.Record.Owner, h.Sim.Resources("cluster")[0].Owner)
	for _, call := range h.Sim.Calls() {
		if call.Route == "/global/v2/vpc/createCluster" {
			require.Equal(t, 1, call.Count)
			return
		}
	}
	t.Fatal("no create was counted")
}

func TestPoolsClashWithTheirOwnNames(t *testing.T) {
	h := harness(t, incidentExample, "ibm-pool-clash", "ibm-pool-create-busy")
	result := h.Converge()
	require.True(t, result.Retried(cloud.Conflict, "E0d39"), result.Retries)
	h.RequireOneOfEach()
	for _, step := range result.Plan.Steps {
		require.Equal(t, record.ClusterStep, step.Lane, "one lane sends its writes one at a time")
	}
}

func TestAddonIsRefusedOnAFinishedCluster(t *testing.T) {
	h := harness(t, vpcExample, "ibm-addon-not-ready")
	require.True(t, h.Converge().Retried(cloud.Busy, "E7b85"))
	require.Len(t, h.Events("addon", "create"), 1)
	for _, addon := range h.Sim.Resources("addon") {
		require.Equal(t, "normal", addon.State, addon.Name)
	}
}

func TestDestroyDoesNotStopAtTheLastPool(t *testing.T) {
	h := harness(t, vpcExample)
	h.Spec.Spec.Pools = h.Spec.Spec.Pools[:1]
	h.Converge()

	h.Spec.Spec.Pools[0].Name = "next"
	require.Empty(t, h.Converge().Retries, "the only pool goes once its successor is ready")
	h.RequireOneOfEach()

	h.Spec.Spec.Pools[0].SizePerZone = new(0)
	require.ErrorContains(t, h.Plan().Error, "at least one worker")
	h.Spec.Spec.Pools[0].SizePerZone = new(1)

	h.Sim.ResetCalls()
	require.Nil(t, h.Destroy().Err)
	require.Empty(t, h.Sim.Resources())
	require.Equal(t, 1, h.Sim.Totals().Writes)
}

func TestZoneMovesToAnotherSubnet(t *testing.T) {
	h := harness(t, vpcExample, "lost-replies")
	h.Converge()
	before := len(h.Sim.Events())
	zones := h.Spec.Spec.Pools[1].Zones
	zones[0].Subnet, zones[1].Subnet = "0717-second", "0727-second"
	require.Equal(t, []string{"replace pool/web/zone/us-south-1 !", "replace pool/web/zone/us-south-2 !"}, h.Steps())

	result := h.Converge()
	require.Contains(t, result.Plan.Steps[1].After, result.Plan.Steps[0].ID)
	require.False(t, result.Retried(cloud.Conflict, "Ede7d"))
	var actions []string
	for _, event := range h.Sim.Events()[before:] {
		actions = append(actions, event.Action+" "+event.Kind)
	}
	require.Equal(t, slices.Repeat([]string{"delete zone", "create zone"}, 2), actions)

	h.Spec.Spec.Pools = h.Spec.Spec.Pools[:1]
	h.Spec.Spec.Pools[0].Zones[0].Subnet = "0717-second"
	require.ErrorContains(t, h.Plan().Error, "would leave the cluster 0 nodes")
}

func TestGatewayPageCostsARetry(t *testing.T) {
	h := harness(t, classicExample, "ibm-html-502")
	retries := h.Converge().Retries
	require.NotEmpty(t, retries)
	require.Equal(t, cloud.Transient, retries[0].Class)
	require.Contains(t, retries[0].Message, "Bad Gateway")
	require.NotContains(t, retries[0].Message, "<")
	require.Len(t, h.Events("cluster", "create"), 1)
}

func TestNameIsTakenByOurOwnCreate(t *testing.T) {
	for name, faults := range map[string][]string{"alone": nil, "with lagging lists": {"lagging-lists"}} {
		t.Run(name, func(t *testing.T) {
			h := harness(t, vpcExample, append(faults, "ibm-create-409")...)
			require.True(t, h.Converge().Retried(cloud.Conflict, "E0007"))
			require.Len(t, h.Events("cluster", "create"), 1)
			require.Nil(t, h.Destroy().Err)
			require.Empty(t, h.Sim.Resources())
		})
	}
}
