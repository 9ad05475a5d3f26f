package oci

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/conformance"
	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/spec"
)

// These tests replay failures that users reported against Oracle's Terraform
// provider, its OKE module and quickstart, and the Kubernetes autoscaler.

// harness has one pool of three nodes, one in each zone.
func harness(t *testing.T, faults ...string) *conformance.Harness {
	t.Parallel()
	return conformance.New(t, Driver(), incidentExample, faults...)
}

func requireOnePool(t *testing.T, h *conformance.Harness, ready int) {
	t.Helper()
	require.Len(t, h.Events("pool", "create"), 1)
	pools := h.Sim.Resources("pool")
	require.Len(t, pools, 1)
	require.Equal(t, ready, pools[0].Nodes)
}

func TestRegisterTimeoutIsRepairedInTheSamePool(t *testing.T) {
	for _, variants := range [][]string{
		nil,
		{"oci-timeout-pool-active", "lost-replies"},
		{"oci-timeout-pool-updating", "oci-reconcile-request"},
		{"oci-timeout-pool-creating", "oci-work-requests-expire"},
		{"oci-timeout-pool-failed", "oci-timeout-node-error"},
	} {
		t.Run(strings.Join(variants, ","), func(t *testing.T) {
			h := harness(t, append(variants, "oci-register-timeout")...)
			findings := strings.Join(h.Converge().Findings, "\n")
			require.Contains(t, findings, soundNetworkFinding)
			if variants == nil {
				require.Contains(t, findings, "register timeout")
			}
			requireOnePool(t, h, 3)
			require.Len(t, h.Events("node", "replace"), 1)
		})
	}
}

func TestCyclingIsNeverSentWithPlacements(t *testing.T) {
	h := harness(t, "oci-sticky-cycling")
	h.Converge()
	leaveCyclingOn := func() {
		putPool(t, h, spec.Values{"nodePoolCyclingDetails": spec.Values{"isNodeCyclingEnabled": true}})
		h.Converge()
	}
	pool := &h.Spec.Spec.Pools[0]

	leaveCyclingOn()
	pool.Zones = pool.Zones[:2]
	h.Converge()
	requireOnePool(t, h, 2)

	leaveCyclingOn()
	before := len(h.Sim.Events())
	pool.Labels = map[string]string{"tier": "web"}
	require.Empty(t, h.Converge().Retries)
	for _, event := range h.Sim.Events()[before:] {
		require.False(t, event.Disruptive, event)
	}
}

func TestPreinstalledAddonIsConfiguredAndKept(t *testing.T) {
	h := harness(t)
	h.Spec.Spec.Addons = []spec.Addon{{Name: "CoreDNS", Values: spec.Values{"minReplica": "3"}}}
	require.Empty(t, h.Converge().Retries)
	require.Empty(t, h.Events("addon", "create"))
	require.Len(t, h.Events("addon", "update"), 1)

	h.Spec.Spec.Addons = nil
	require.Equal(t, []string{"release addon/CoreDNS"}, h.Steps())
	h.Converge()
	require.Empty(t, h.Events("addon", "delete"))
}

func TestNodeThatNeverExistedIsNotDeleted(t *testing.T) {
	h := harness(t)
	h.Sim.Inject(simclient.Fault{Name: "no-capacity", Times: 5})
	result := h.Converge()
	require.True(t, result.Retried(cloud.Capacity, ""), result.Retries)
	require.Contains(t, result.Retries[0].Message, "Out of host capacity")
	requireOnePool(t, h, 3)
	for _, call := range h.Sim.Calls() {
		require.NotEqual(t, "DELETE", call.Method, call.Route)
	}
}

func TestPodsThatWillNotLeave(t *testing.T) {
	h := harness(t)
	h.Spec.Spec.Pools[0].OCI.Drain = &spec.OCIDrain{GracePeriod: new(spec.Duration(time.Minute))}
	h.Converge()
	h.Sim.Inject(simclient.Fault{Name: "oci-drain-blocked", Times: 6})
	result := h.Destroy()
	require.Nil(t, result.Err)
	require.NotEmpty(t, result.Retries)
	require.Contains(t, result.Retries[0].Message, "default/ledger-0")
	require.Contains(t, result.Retries[0].Hint, "oci.drain.force")
	require.Len(t, h.Events("pool", "delete"), 3, "the pool is asked to go until it has gone")
	require.Empty(t, h.Sim.Resources())
}

func TestBootScriptThatDisplacesOracles(t *testing.T) {
	h := harness(t)
	settings := h.Spec.Spec.Pools[0].OCI
	settings.UserData = "#!/bin/sh\necho hello\n"
	result := h.Apply()
	require.Contains(t, strings.Join(result.Plan.Warnings, "\n"), bootStep)
	require.ErrorContains(t, result.Err, bootStep)
	require.Empty(t, h.Events("node", "replace"))
	requireOnePool(t, h, 0)

	settings.UserData += "bash /var/run/oke_init_script\n"
	h.Converge()
	requireOnePool(t, h, 3)
}

func TestLaunchFailureThatGivesNoReason(t *testing.T) {
	h := harness(t)
	h.Sim.Inject(simclient.Fault{Name: "oci-launch-failure", Times: 3})
	result := h.Converge()
	require.True(t, result.Retried(cloud.Quota, ""), result.Retries)
	require.Contains(t, result.Retries[0].Message, "standard-e4-core-count")
	requireOnePool(t, h, 3)
}
