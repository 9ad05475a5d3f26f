package conformance

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/plan"
	"github.com/slipway/slipway/record"
)

const anotherToken = "0123456789abcdef0123456789abcdef"

// awaitReport waits, since lists lag, for a plan to warn of the namesake of a resource. It returns the namesake's id.
func (h *Harness) awaitReport(kind string, first simclient.Resource) string {
	h.t.Helper()
	for deadline := time.Now().Add(h.Patience); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		warnings := strings.Join(h.Plan().Warnings, "\n")
		for _, live := range h.Sim.Resources(kind) {
			if live.Name == first.Name && live.ID != first.ID && strings.Contains(warnings, live.ID) {
				return live.ID
			}
		}
	}
	h.t.Fatalf("no plan warned of a second %s named %s", kind, first.Name)
	return ""
}

// duplicateCluster sends the cluster's create again, as a second engine would. It skips the test if the cloud refuses.
func (h *Harness) duplicateCluster(owner string) string {
	h.t.Helper()
	h.Spec.Spec.Pools, h.Spec.Spec.Addons = h.Spec.Spec.Pools[:1], nil
	h.Converge()
	first := h.Sim.Resources("cluster")[0]
	id, err := h.Provider().CreateCluster(h.t.Context(), cloud.Claim{Owner: owner, Token: anotherToken})
	if err != nil || id == first.ID {
		h.t.Skipf("the cloud or its adapter allows no second cluster of a name: %v", err)
	}
	id = h.awaitReport("cluster", first)
	require.Empty(h.t, h.Steps())
	return id
}

func ourDuplicateIsDestroyed(t *testing.T, h *Harness) {
	id := h.duplicateCluster(h.Record.Owner)
	result := h.Destroy()
	require.Nil(t, result.Err)
	require.True(t, slices.ContainsFunc(result.Plan.Steps, func(step plan.Step) bool {
		return step.Action == record.Delete && step.Target == id
	}), "the plan shows it")
	require.Empty(t, h.Sim.Resources())
}

func anothersDuplicateIsLeft(t *testing.T, h *Harness) {
	id := h.duplicateCluster("another0another0another001")
	result := h.Destroy()
	require.Nil(t, result.Err)
	require.Contains(t, strings.Join(result.Plan.Warnings, "\n"), id)
	left := h.Sim.Resources("cluster")
	require.Len(t, left, 1)
	require.Equal(t, id, left[0].ID)
}

func duplicatePoolIsReported(t *testing.T, h *Harness) {
	h.Spec.Spec.Pools, h.Spec.Spec.Addons = h.Spec.Spec.Pools[:1], nil
	h.Converge()
	first, want := h.Sim.Resources("pool")[0], h.units()[0].Pool
	want.Size = want.SizePerZone
	claim := cloud.Claim{Owner: h.Record.Owner, Token: anotherToken}
	id, err := h.Provider().CreatePool(t.Context(), h.Sim.Resources("cluster")[0].ID, want, claim)
	if err != nil || id == first.ID {
		t.Skipf("the cloud or its adapter allows no second pool of a name: %v", err)
	}
	id = h.awaitReport("pool", first)
	require.Regexp(t, id+".*our marker", strings.Join(h.Plan().Warnings, "\n"))

	result := h.Destroy()
	require.Nil(t, result.Err)
	require.Contains(t, strings.Join(result.Plan.Warnings, "\n"), id)
	require.Empty(t, h.Sim.Resources())
}
