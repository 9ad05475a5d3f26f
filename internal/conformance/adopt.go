package conformance

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/internal/step"
	"github.com/slipway/slipway/record"
)

// discover makes the one cluster that exists the harness's spec.
func (h *Harness) discover() {
	h.t.Helper()
	found, err := step.Discover(h.t.Context(), h.Connector,
		record.Search{Cloud: h.Spec.Spec.Cloud, Account: h.Spec.Spec.Account, Region: h.Spec.Spec.Region})
	require.NoError(h.t, err)
	require.Len(h.t, found, 1)
	require.Nil(h.t, found[0].Error)
	require.NoError(h.t, found[0].Spec.Validate())
	h.Spec, h.Record.Name = found[0].Spec, found[0].Spec.Metadata.Name
}

func (h *Harness) requireAdoption() {
	h.t.Helper()
	before := len(h.Sim.Events())
	result := h.Adopt()
	require.Nil(h.t, result.Err)
	for _, s := range result.Plan.Steps {
		require.Equal(h.t, record.Adopt, s.Action)
	}
	for _, event := range h.Sim.Events()[before:] {
		require.Contains(h.t, []string{"mark", "update"}, event.Action, event)
		require.False(h.t, event.Disruptive, event)
	}
	require.Empty(h.t, h.Steps())
	require.Equal(h.t, h.Record.Owner, h.Sim.Resources("cluster")[0].Owner)
}

func forgetAndAdopt(t *testing.T, h *Harness) {
	h.Converge()
	h.Record = record.Record{Name: h.Record.Name, Owner: "second0second0second000001"}
	h.requireAdoption()

	require.Nil(t, h.Forget().Err)
	for _, live := range h.Sim.Resources("cluster", "pool") {
		require.Empty(t, live.Owner, live.Name)
	}
	h.discover()
	h.requireAdoption()
	require.Nil(t, h.Destroy().Err)
	require.Empty(t, h.Sim.Resources())
}

func adoptStranger(_ *testing.T, h *Harness) {
	h.Drift(h.stranger())
	h.discover()
	h.requireAdoption()
}
