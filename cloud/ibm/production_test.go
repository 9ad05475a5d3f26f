package ibm

import (
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/conformance"
	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/spec"
)

// These tests are about clusters that already run: what is checked before a write, and what a write leaves alone.

func onePool(t *testing.T, example string, faults ...string) *conformance.Harness {
	h := harness(t, example, faults...)
	h.Spec.Spec.Pools, h.Spec.Spec.Addons = h.Spec.Spec.Pools[:1], nil
	return h
}

func clusterID(h *conformance.Harness) string { return h.Sim.Resources("cluster")[0].ID }

func resource(h *conformance.Harness, kind, name string) simclient.Resource {
	all := h.Sim.Resources(kind)
	return all[slices.IndexFunc(all, func(r simclient.Resource) bool { return r.Name == name })]
}

func livePool(t *testing.T, h *conformance.Harness, name string) cloud.Pool {
	pool, err := h.Provider().Pool(t.Context(), clusterID(h), resource(h, "pool", name).ID)
	require.NoError(t, err)
	return pool
}

// byHand sends a request as somebody with IBM's CLI would.
func byHand(t *testing.T, h *conformance.Harness, r request) {
	require.NoError(t, h.Provider().(*provider).call(t.Context(), r, nil))
}

func requireStops(t *testing.T, h *conformance.Harness, message, hint string) {
	t.Helper()
	h.Sim.ResetCalls()
	failure := h.Apply().Err
	require.ErrorContains(t, failure, message)
	assert.Contains(t, failure.Hint, hint)
	assert.Zero(t, h.Sim.Totals().Writes)
}

func TestCriticalStorageDriverIsNeverUninstalled(t *testing.T) {
	h := onePool(t, vpcExample)
	h.Spec.Spec.Addons = []spec.Addon{{Name: "vpc-block-csi-driver"}}
	h.Converge()
	h.Sim.Inject(simclient.Fault{Name: "ibm-addons-critical"})
	require.Equal(t, []string{"mend addon/vpc-block-csi-driver"}, h.Steps())
	h.Converge()
	assert.Empty(t, h.Events("addon", "delete"))
}

func TestUpgradeChecksTheAddonsRanges(t *testing.T) {
	h := onePool(t, vpcExample)
	h.Spec.Spec.Addons = []spec.Addon{{Name: "istio", Version: "1.23"}}
	h.Converge()
	h.Spec.Spec.Version = "1.35"
	requireStops(t, h, "addon istio 1.23 does not run on 1.35", "1.24, 1.25")

	// Upgraded by hand all the same, the cluster keeps the addon that could not be installed again.
	byHand(t, h, put(at("/v1/clusters/{}", clusterID(h)), clusterAction{Action: "update", Version: "1.35"}))
	critical := func() bool { return resource(h, "addon", "istio").State == "critical" }
	require.Eventually(t, critical, time.Minute, time.Millisecond)
	requireStops(t, h, "no version 1.23 of addon istio for 1.35", "1.24")

	h.Spec.Spec.Addons[0].Version = "1.24"
	h.Converge()
	assert.Empty(t, h.Events("addon", "delete"))
}

func TestUpgradeChecksUndeclaredAddonsToo(t *testing.T) {
	h := onePool(t, classicExample)
	h.Converge()
	byHand(t, h, patch(addonsRoute(clusterID(h)),
		addonChange{Addons: []addonRequest{{Name: "istio", Version: "1.23"}}, Enable: true}))
	h.Spec.Spec.Version = "1.35"
	requireStops(t, h, "addon istio 1.23 does not run on 1.35", "declare the addon")
}

func TestOpenShiftWorkersTrailByOneVersion(t *testing.T) {
	h := onePool(t, classicExample)
	h.Spec.Spec.Version, h.Spec.Spec.Pools[0].SizePerZone = "4.19_openshift", new(2)
	h.Converge()
	h.Spec.Spec.Version = "4.21_openshift"
	requireStops(t, h, "trail the control plane", "at most 1")

	workers := livePool(t, h, "default").Nodes
	h.Spec.Spec.Version = "4.20_openshift"
	h.Converge()
	for i, worker := range livePool(t, h, "default").Nodes {
		assert.Equal(t, workers[i].ID, worker.ID, "a classic worker is updated in place")
		assert.Equal(t, release{4, 20}, releaseOf(worker.Version))
	}

	h.Spec.Spec.Addons = []spec.Addon{{Name: "istio"}}
	requireStops(t, h, "no version of addon istio for 4.20_openshift", "leave")
}

func TestClassicEndpointsChangeInIBMsOrder(t *testing.T) {
	h := onePool(t, classicExample)
	h.Spec.Spec.Pools[0].SizePerZone = new(3)
	h.Converge()
	h.Spec.Spec.IBM.PrivateEndpoint, h.Spec.Spec.IBM.PublicEndpoint = new(true), new(false)

	// Each job is cut off at its first wait, so that only the cloud remembers how far the change has come.
	h.StopAt = cloud.Busy
	for jobs := 0; len(h.Events("node", "replace")) < 2; jobs++ {
		require.Less(t, jobs, 1000)
		require.Equal(t, "update cluster !", h.Steps()[0])
		require.NotNil(t, h.Apply().Err)
	}
	h.StopAt = ""
	h.Converge()

	var reloaded []string
	for _, event := range h.Events("node", "replace") {
		require.True(t, event.Disruptive, "the worker was working until its reload")
		reloaded = append(reloaded, event.ID)
	}
	require.Len(t, reloaded, 6)
	assert.Equal(t, reloaded[:3], reloaded[3:], "each worker once for each endpoint")
	assert.Equal(t, 3, resource(h, "pool", "default").Nodes)
	_, tags, err := h.Provider().(*provider).freshTags(t.Context(), clusterID(h))
	require.NoError(t, err)
	assert.Empty(t, tags.under(endpointTag))

	h.Spec.Spec.IBM.PrivateEndpoint, h.Spec.Spec.IBM.PublicEndpoint = new(false), new(true)
	require.ErrorContains(t, h.Plan().Error, "cannot be turned off again")
}

func TestNullAddonListIsUnknown(t *testing.T) {
	h := onePool(t, classicExample)
	h.Spec.Spec.Addons = []spec.Addon{{Name: "debug-tool"}}
	h.Converge()
	h.Sim.Inject(simclient.Fault{Name: "ibm-null-addons"})
	for _, addons := range [][]spec.Addon{h.Spec.Spec.Addons, nil} {
		h.Spec.Spec.Addons = addons
		planned := h.Plan()
		assert.Empty(t, planned.Steps)
		assert.NotEmpty(t, planned.Unknown)
		assert.Contains(t, planned.Ledger.Items, "addon/debug-tool")
	}
}

func TestUnreadableRepliesAreNoAnswers(t *testing.T) {
	for _, example := range []string{vpcExample, classicExample} {
		h := conformance.New(t, Driver(), example)
		h.Converge()
		id, poolID := clusterID(h), resource(h, "pool", "web").ID
		for _, body := range []string{"null", "{}", "[{}]", "[null]", `{"id":"another"}`, ""} {
			b := newBench(t)
			b.intercept = func(w http.ResponseWriter, r *http.Request) bool {
				if strings.HasPrefix(r.URL.Path, "/global/") {
					_, _ = w.Write([]byte(body))
					return true
				}
				return false
			}
			p, _ := b.open(h.Spec)
			for read, err := range map[string]error{
				"clusters": second(p.Clusters(t.Context())), "cluster": second(p.Cluster(t.Context(), id)),
				"pools": second(p.Pools(t.Context(), id)), "pool": second(p.Pool(t.Context(), id, poolID)),
				"addons": second(p.Addons(t.Context(), id)), "workers": second(p.listWorkers(t.Context(), id)),
			} {
				assert.True(t, cloud.Is(err, cloud.Transient), "%s from %q: %v", read, body, err)
			}
		}
	}
}

func second[T any](_ T, err error) error { return err }

func TestLastingWarningsHoldNothingUp(t *testing.T) {
	h := onePool(t, vpcExample, "ibm-master-warning", "ibm-addons-warning")
	h.Spec.Spec.Addons = []spec.Addon{{Name: "debug-tool"}}
	h.Converge()
	h.Spec.Spec.Version = "1.35"
	assert.Contains(t, strings.Join(h.Converge().Plan.Warnings, "\n"), "memory")
}

func TestFailedWorkerIsMended(t *testing.T) {
	for _, example := range []string{vpcExample, classicExample} {
		t.Run(filepath.Base(example), func(t *testing.T) {
			h := harness(t, example)
			h.Converge()
			h.Drift(simclient.Drift{Action: "fail-node", Pool: "web"})
			require.Regexp(t, "^mend pool/web", h.Steps()[0])
			h.Converge()
			assert.Len(t, h.Events("node", "replace"), 1)
		})
	}
}

func TestWorkerRemovedByHandComesBack(t *testing.T) {
	for name, version := range map[string]string{"alone": "1.34", "in an upgrade": "1.35"} {
		t.Run(name, func(t *testing.T) {
			h := harness(t, vpcExample)
			h.Converge()
			removal := map[string]string{"cluster": clusterID(h), "workerID": livePool(t, h, "web").Nodes[0].ID}
			byHand(t, h, post(at("/v2/removeWorker"), removal))
			h.Spec.Spec.Version = version
			h.Converge()
			assert.Equal(t, 4, resource(h, "pool", "web").Nodes)
		})
	}
}

func TestUnevenAutoscaledZones(t *testing.T) {
	h := harness(t, vpcExample)
	h.Converge()
	h.Drift(simclient.Drift{Action: "autoscale", Pool: "web", Zone: "us-south-1", Size: new(3)})
	h.Drift(simclient.Drift{Action: "autoscale", Pool: "web", Zone: "us-south-2", Size: new(0)})
	require.Empty(t, h.Steps())
	h.Spec.Spec.Version = "1.35"
	h.Converge()
	assert.Len(t, h.Events("node", "replace"), 1+3)
	assert.Equal(t, 3, resource(h, "pool", "web").Nodes)

	// Without its autoscaler the pool is to be even, but a mend removes no worker.
	h.Drift(simclient.ReleaseFromAutoscaler("web"))
	failure := h.Apply().Err
	require.NotNil(t, failure)
	assert.Contains(t, failure.Hint, "rebalance")
	assert.Equal(t, 3, resource(h, "pool", "web").Nodes)
}

func TestPoolIsMadeLikeAnother(t *testing.T) {
	for _, example := range []string{vpcExample, classicExample} {
		t.Run(filepath.Base(example), func(t *testing.T) {
			h := onePool(t, example)
			old := &h.Spec.Spec.Pools[0]
			old.IBM = &spec.IBMPool{OperatingSystem: "UBUNTU_20_64"}
			h.Converge()
			require.Empty(t, livePool(t, h, old.Name).Unexpressed)
			h.Drift(simclient.Drift{Action: "customize-pool", Pool: old.Name})
			require.Contains(t, livePool(t, h, old.Name).Unexpressed, "the setting bootVolumeProfile")

			want := spec.Pool{Name: "next", Flavor: old.Flavor, SizePerZone: new(1)}
			claim := cloud.Claim{Owner: h.Record.Owner, Like: resource(h, "pool", old.Name).ID}
			_, err := h.Provider().CreatePool(t.Context(), clusterID(h), want, claim)
			require.NoError(t, err)
			assert.Equal(t, resource(h, "pool", old.Name).Settings, resource(h, "pool", "next").Settings)
			assert.Equal(t, "UBUNTU_20_64", livePool(t, h, "next").Config.IBM.OperatingSystem)
		})
	}
}

func TestClassicFlavorAsIBMShowsIt(t *testing.T) {
	h := onePool(t, classicExample)
	h.Spec.Spec.Pools[0].Flavor = "b3c.4x16.encrypted"
	h.Converge()
	h.Spec.Spec.Pools[0].Flavor = "b3c.4x16"
	assert.Empty(t, h.Steps())
}

func TestReplacedPoolIsReadAsTheOneThatItStandsFor(t *testing.T) {
	h := onePool(t, classicExample)
	pool := &h.Spec.Spec.Pools[0]
	pool.Flavor = "b3c.4x16.encrypted"
	h.Converge()
	pool.Flavor = "b3c.16x64.encrypted"
	h.Converge()
	assert.Equal(t, pool.Flavor, livePool(t, h, pool.Name+"-r2").Config.Flavor)
	assert.Empty(t, h.Steps())
}
