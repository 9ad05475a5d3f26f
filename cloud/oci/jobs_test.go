package oci

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/conformance"
	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/internal/step"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

func TestBrokenNetworkIsNamedBeforeAnyCreate(t *testing.T) {
	for fault, named := range map[string]string{
		"oci-port-6443-closed": "6443", "oci-port-12250-closed": "12250", "oci-routes-missing": "no route",
	} {
		t.Run(fault, func(t *testing.T) {
			h := harness(t, fault)
			require.ErrorContains(t, h.Apply().Err, named)
			require.Zero(t, h.Sim.Totals().Writes)
			h.Sim.Heal(fault)
			h.Converge()
		})
	}
}

func TestPortThatClosesLaterIsNamedByTheDiagnosis(t *testing.T) {
	h := harness(t)
	h.Converge()
	h.Sim.Inject(simclient.Fault{Name: "oci-port-6443-closed"})
	h.Spec.Spec.Pools[0].SizePerZone = new(2)
	requireStopsBeforeAnyWrite(t, h, "6443")

	// The pool grows all the same, as if the port had closed after the plan.
	putPool(t, h, spec.Values{"nodeConfigDetails": spec.Values{"size": 6}})
	var pool cloud.Pool
	require.Eventually(t, func() bool {
		pool, _ = h.Provider().Pool(t.Context(), clusterID(h), poolID(h))
		return pool.Problem != nil
	}, h.Patience, 10*time.Millisecond)
	_, err := h.Provider().Diagnose(t.Context(), clusterID(h), pool)
	require.ErrorContains(t, err, "6443")
	require.Equal(t, "NetworkCheck", cloud.AsError(err).Code)
	requireStopsBeforeAnyWrite(t, h, "6443")
	require.Empty(t, h.Events("node", "replace"), "new nodes would fail alike")
	requireOnePool(t, h, 3)

	h.Sim.Heal("")
	h.Converge()
	requireOnePool(t, h, 6)
}

func TestUnreadableRulesBlockNothing(t *testing.T) {
	h := harness(t, "oci-rules-hidden")
	h.Spec.Spec.Pools[0].Zones = h.Spec.Spec.Pools[0].Zones[:1]
	result := h.Apply()
	require.Contains(t, fmt.Sprint(result.Plan.Warnings), "not fully checked")
	require.ErrorContains(t, result.Err, "after 3 rounds of repair")
	require.Contains(t, result.Err.Hint, "6443")
	requireOnePool(t, h, 0)
}

func TestLackOfQuotaIsWaitedOut(t *testing.T) {
	for name, variants := range map[string][]string{"asked again": nil, "healing by itself": {"oci-self-healing"}} {
		t.Run(name, func(t *testing.T) {
			h := harness(t, variants...)
			h.Sim.Inject(simclient.Fault{Name: "oci-cluster-limit", Times: 1})
			h.Sim.Inject(simclient.Fault{Name: "no-quota", Times: 4})
			result := h.Converge()
			require.True(t, result.Retried(cloud.Quota, "LimitExceeded"), result.Retries)
			require.Len(t, h.Events("cluster", "create"), 1)
			requireOnePool(t, h, 3)
		})
	}
}

func TestBlockedDrainIsNamedAndTriedAgain(t *testing.T) {
	for name, edit := range map[string]func(*spec.Spec){
		"shrink":  func(s *spec.Spec) { s.Pools[0].SizePerZone, s.Pools[0].Size = nil, new(2) },
		"upgrade": func(s *spec.Spec) { s.Version = "1.35" },
	} {
		t.Run(name, func(t *testing.T) {
			h := harness(t)
			h.Converge()
			edit(&h.Spec.Spec)
			h.Sim.Inject(simclient.Fault{Name: "oci-drain-blocked", Times: 2})
			require.Contains(t, fmt.Sprint(h.Converge().Retries), "default/ledger-0")
		})
	}
}

func TestForceEndsABlockedDrain(t *testing.T) {
	h := harness(t, "oci-drain-blocked")
	h.Converge()
	pool := &h.Spec.Spec.Pools[0]
	pool.SizePerZone, pool.Size, h.StopAt = nil, new(2), cloud.Unhealthy
	require.ErrorContains(t, h.Apply().Err, "eviction")
	require.Equal(t, []string{"mend pool/workers !"}, h.Steps())

	pool.OCI.Drain, h.StopAt = &spec.OCIDrain{Force: new(true)}, ""
	require.Equal(t, []string{"update pool/workers !"}, h.Steps())
	h.Converge()
	requireOnePool(t, h, 2)
}

func TestFailedClusterIsReportedAndKept(t *testing.T) {
	h := harness(t, "oci-cluster-failure")
	for range 2 {
		failure := h.Apply().Err
		require.NotNil(t, failure)
		require.Equal(t, cloud.Unhealthy, failure.Class)
	}
	require.Len(t, h.Events("cluster", "create"), 1)
	require.Nil(t, h.Destroy().Err)
	h.Converge()
}

func TestAutoscalerOwnsTheSize(t *testing.T) {
	h := harness(t, "oci-addon-keeps-pin")
	pool := &h.Spec.Spec.Pools[0]
	pool.SizePerZone, pool.Autoscale = nil, &spec.Autoscale{Min: 1, Max: 3}
	h.Spec.Spec.Addons = []spec.Addon{{Name: autoscalerAddon}}
	h.Converge()
	h.Drift(simclient.Drift{Action: "autoscale", Pool: pool.Name, Size: new(8)})
	require.Empty(t, h.Steps())

	pool.Autoscale.Max = 2
	require.Equal(t, []string{"update pool/workers !"}, h.Steps())
	h.Converge()
	requireOnePool(t, h, 6)
}

// The limits are what Oracle's Terraform provider spends on a cluster, a pool and an addon.
func TestClustersOfOneCompartmentShareTheirLists(t *testing.T) {
	const clusters, faster = 40, 20
	first := conformance.New(t, Driver(), incidentExample)
	first.Spec.Spec.Addons = []spec.Addon{{Name: "CertManager"}}
	first.Account.Timing.Poll = spec.Duration(5 * time.Second / faster)
	first.Reconnect()
	for operation, takes := range map[string]time.Duration{"cluster-create": 20 * time.Second, "pool-create": 15 * time.Second, "addon-install": 5 * time.Second} {
		first.Sim.Takes("oci", operation, takes/faster)
	}
	first.Sim.Inject(simclient.Fault{Kind: "delay", DelayMillis: 100 / faster})

	var fleet []*conformance.Harness
	for i := range clusters {
		fleet = append(fleet, first.Sibling(fmt.Sprint("cluster-", i)))
	}
	callsEach := func(work func(*conformance.Harness)) float64 {
		first.Sim.ResetCalls()
		var jobs sync.WaitGroup
		for _, h := range fleet {
			jobs.Go(func() { work(h) })
		}
		jobs.Wait()
		calls := float64(first.Sim.Totals().Count) / clusters
		t.Logf("%.2f calls for each cluster: %v", calls, first.Sim.Calls())
		return calls
	}

	assert.Less(t, callsEach(func(h *conformance.Harness) { assert.Nil(t, h.Apply().Err) }), 24.0)

	first.Reconnect()
	batch := cloud.Together(t.Context())
	assert.Less(t, callsEach(func(h *conformance.Harness) {
		planned := step.Plan(batch, first.Connector, record.Goal{Name: h.Record.Name, Kind: record.Apply, Spec: &h.Spec}, h.Record)
		assert.Nil(t, planned.Error)
		assert.Empty(t, planned.Unknown)
		assert.Empty(t, planned.Steps)
	}), 3.0)
}

func TestEnhancedClusterIsNotPlannedBackToBasic(t *testing.T) {
	t.Parallel()
	h := conformance.New(t, Driver(), "../../examples/oci.yaml")
	h.Spec.Spec.Addons = nil
	h.Converge()
	h.Spec.Spec.OCI.Type = basic
	require.Equal(t, record.CodeImmutable, h.Plan().Error.Code)
}
