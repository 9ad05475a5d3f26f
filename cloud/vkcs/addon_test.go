package vkcs

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/conformance"
	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/spec"
)

// withAddon is a small cluster that has one addon installed.
func withAddon(t *testing.T, example, name, version string) (*conformance.Harness, *spec.Addon) {
	h := small(t, example)
	h.Spec.Spec.Addons = []spec.Addon{{Name: name, Version: version}}
	h.Converge()
	return h, &h.Spec.Spec.Addons[0]
}

// requireStopped requires an apply to stop at its plan, and returns the error with its hint.
func requireStopped(t *testing.T, h *conformance.Harness) string {
	t.Helper()
	before := h.Sim.Totals().Writes
	failure := h.Apply().Plan.Error
	require.NotNil(t, failure)
	require.Equal(t, before, h.Sim.Totals().Writes)
	return failure.Message + ": " + failure.Hint
}

func warnings(result conformance.Result) string { return strings.Join(result.Plan.Warnings, "\n") }

func TestMonitoringKeepsItsValuesPlaceAndVersion(t *testing.T) {
	inBothGenerations(t, func(t *testing.T, example string) {
		h, addon := withAddon(t, example, monitoring, "54.2.2")
		theirs := map[string]any{"prometheus.prometheusSpec.retention": "90d", "grafana.adminPassword": "their-password"}
		for key, value := range theirs {
			text, err := json.Marshal(value)
			require.NoError(t, err)
			h.Drift(simclient.Drift{Action: "set-addon-value", Addon: monitoring, Key: key, Value: text})
		}
		h.Drift(simclient.Drift{Action: "move-addon", Addon: monitoring, Release: "prom", Namespace: "monitoring"})

		addon.Values = spec.Values{"alertmanager": map[string]any{"enabled": false}}
		result := h.Converge()
		live := h.Sim.Resources("addon")[0]
		assert.Subset(t, live.FlatValues(), theirs)
		assert.Equal(t, "monitoring/prom", live.Namespace+"/"+live.Release)
		assert.Equal(t, example == gen1Example, strings.Contains(warnings(result), "may lose its metrics"))

		addon.Version = "68.3.0"
		assert.Contains(t, requireStopped(t, h), "drop the addon in one apply")
	})
}

func TestReinstallSaysThatItMovesAnAddon(t *testing.T) {
	t.Parallel()
	h, addon := withAddon(t, gen1Example, "cert-manager", "")
	h.Spec.Spec.VKCS.AddonNamespaces = map[string]string{addon.Name: "certs"}
	addon.Values = spec.Values{"replicaCount": json.Number("3")}
	assert.Contains(t, warnings(h.Converge()), "moves it from the namespace cert-manager to certs")
}

func TestWithdrawnAddonIsNotUninstalled(t *testing.T) {
	inBothGenerations(t, func(t *testing.T, example string) {
		h, addon := withAddon(t, example, "cert-manager", "1.12.3")
		h.Sim.Inject(simclient.Fault{Name: "vkcs-addon-withdrawn"})
		h.Reconnect()
		addon.Version, addon.Values = "", spec.Values{"replicaCount": json.Number("3")}
		if example == gen2Example {
			h.Converge()
			assert.Equal(t, "1.12.3", h.Sim.Resources("addon")[0].Version)
			return
		}
		assert.Contains(t, requireStopped(t, h), "could not be installed again")
		have, err := h.Provider().Addon(t.Context(), clusterID(h), addon.Name)
		require.NoError(t, err)
		assert.True(t, cloud.Is(h.Provider().RemoveAddon(t.Context(), clusterID(h), have), cloud.Invalid))

		addon.Version = "1.16.3"
		h.Converge()
	})
}

func TestUpgradeChecksAddonRanges(t *testing.T) {
	t.Parallel()
	h, addon := withAddon(t, gen2Example, "cert-manager", "1.12.3")
	h.Sim.Inject(simclient.Fault{Name: "vkcs-addon-range"})
	h.Spec.Spec.Version = "1.35"
	assert.Contains(t, requireStopped(t, h), "cert-manager does not support Kubernetes 1.35")
	addon.Version = "1.16.3"
	h.Converge()
}

func TestTwoReleasesOfOneAddon(t *testing.T) {
	inBothGenerations(t, func(t *testing.T, example string) {
		h, addon := withAddon(t, example, "ingress-nginx", "4.12.1")
		h.Spec.Spec.VKCS.AddonReleases = map[string]string{addon.Name: "internal"}
		h.Converge()
		first := h.Sim.Resources("addon")[0]

		addon.Version = "4.7.1"
		h.Converge()
		live := h.Sim.Resources("addon")
		require.Len(t, live, 2)
		assert.Equal(t, first, live[0])
		assert.Equal(t, "internal 4.7.1", live[1].Release+" "+live[1].Version)

		found := discovered(t, h)
		assert.Len(t, found.Spec.Spec.Addons, 1)
		assert.Equal(t, map[string]string{addon.Name: addon.Name}, found.Spec.Spec.VKCS.AddonReleases)
		assert.Contains(t, strings.Join(found.Warnings, "\n"), "a further release of ingress-nginx, internal")

		h.Spec.Spec.VKCS.AddonReleases, h.Spec.Spec.Addons = nil, nil
		assert.ErrorContains(t, h.Apply().Err, "installed as both")
		assert.Len(t, h.Sim.Resources("addon"), 2)
	})
}
