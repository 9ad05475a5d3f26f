package conformance

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/kube"
	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// nodeChecks are the part of the suite in which nodes change under a workload.
var nodeChecks = map[string]func(*testing.T, *Harness){
	"a workload outlives a flavor change, an upgrade and a roll": workloadOutlivesItsNodes,
	"a shrink and a dropped pool are drained":                    removalsAreDrained,
	"a blocked drain fails and uncordons, unless forced":         blockedDrain,
	"old nodes serve if new ones fail, and a revert goes back":   replacementIsReverted,
	"an apply uncordons a node that a stopped roll rebuilt":      rebuiltNodeIsUncordoned,
	"drain.mode decides if the API cannot be reached":            unreachableAPI,
	"a closed window holds a disruptive step":                    closedWindow,
}

// Roll plans and runs a roll.
func (h *Harness) Roll(request record.RollRequest) Result {
	goal := h.goal(record.Apply)
	goal.Roll = &request
	return h.run(goal)
}

// withWorkload makes the cluster, and runs six replicas on its second pool, which it returns.
func (h *Harness) withWorkload(minAvailable int) *spec.Pool {
	h.Spec.Spec.Addons = nil
	pool := &h.Spec.Spec.Pools[1]
	pool.Zones, pool.SizePerZone = pool.Zones[:2], new(2)
	h.Converge()
	h.Sim.Deploy(h.Spec.NameInCloud(), h.poolsOf(*pool)[0].Name, 6, minAvailable)
	require.Eventually(h.t, func() bool { return h.workload().Ready == 6 }, h.Patience, time.Millisecond)
	return pool
}

func (h *Harness) workload() simclient.Workload { return h.Sim.Workloads(h.Spec.NameInCloud())[0] }

func (h *Harness) requireUndisturbed() {
	h.t.Helper()
	require.GreaterOrEqual(h.t, h.workload().LowestReady, 5)
	require.Zero(h.t, h.workload().Killed)
	h.requireNoCordon()
}

func (h *Harness) requireNoCordon() {
	h.t.Helper()
	provider, conn, err := h.Connector.Open(h.Spec)
	require.NoError(h.t, err)
	access, err := provider.(cloud.KubeReacher).KubeAccess(h.t.Context(), h.Record.Ledger.Items[record.ClusterStep].ID)
	require.NoError(h.t, err)
	client, err := kube.New(conn, access)
	require.NoError(h.t, err)
	nodes, err := client.Nodes(h.t.Context())
	require.NoError(h.t, err)
	for _, node := range nodes {
		require.False(h.t, node.Cordoned, node.Name)
	}
}

// otherFlavor has, for that of each example's second pool, another that its cloud offers.
var otherFlavor = map[string]string{
	"bx2.4x16": "bx2.8x32", "b3c.4x16": "b3c.16x64", "VM.Standard.E4.Flex": "VM.Standard.E5.Flex",
	"c7.xlarge.2": "c7.large.2", "s3.xlarge.2": "s3.large.2", "STD3-2-8": "STD3-2-4",
}

// cutOffAfterEachWrite runs a job again and again, each time until its first write, and then requires it done.
func (h *Harness) cutOffAfterEachWrite(job func() Result) {
	h.t.Helper()
	h.mortal = true
	result := job()
	for jobs := 1; result.Err != nil && result.Err.Class == cloud.Cancelled && jobs < 100; jobs++ {
		result = job()
	}
	h.mortal = false
	require.Nil(h.t, result.Err)
	require.Empty(h.t, h.Steps())
	h.RequireOneOfEach()
}

func workloadOutlivesItsNodes(t *testing.T, h *Harness) {
	// No reply is lost here, so that each job need not wait long for the last one's write.
	h.Account.Timing.Settle = 50 * millisecond
	h.Reconnect()
	h.Spec.Spec.Upgrade = &spec.Upgrade{MaxSurge: "1"}
	h.Spec.Spec.Pools[0].Zones, h.Spec.Spec.Pools[0].SizePerZone = h.Spec.Spec.Pools[0].Zones[:1], new(1)
	pool := h.withWorkload(5)

	pool.Flavor = otherFlavor[pool.Flavor]
	h.cutOffAfterEachWrite(h.Apply)
	h.requireUndisturbed()
	require.Equal(t, 4, h.nodesOf(*pool))

	h.Sim.NewPatch(h.Spec.NameInCloud())
	h.Reconnect()
	h.cutOffAfterEachWrite(func() Result { return h.Roll(record.RollRequest{}) })
	require.Zero(t, h.Plan().Outdated)
	rolled := h.Roll(record.RollRequest{Pool: pool.Name, All: true})
	require.Nil(t, rolled.Err)
	require.Equal(t, 4, rolled.Plan.Steps[0].NodesDrained)
	h.requireUndisturbed()

	if traits := h.Provider().Traits(); traits.NoUpgrade == "" && !traits.UpgradeRollsNodes {
		major, minor, _ := spec.Minor(h.Spec.Spec.Version)
		h.Spec.Spec.Version = fmt.Sprintf("%d.%d", major, minor+1)
		h.cutOffAfterEachWrite(h.Apply)
		h.requireUndisturbed()
	}
	require.Equal(t, 4, h.nodesOf(*pool))
}

func removalsAreDrained(t *testing.T, h *Harness) {
	pool := h.withWorkload(5)
	pool.SizePerZone = new(1)
	require.Equal(t, 2, h.Converge().Plan.Steps[0].NodesDrained)
	pool.Zones = pool.Zones[1:]
	require.Equal(t, 1, h.Converge().Plan.Steps[0].NodesDrained)
	h.Spec.Spec.Pools = h.Spec.Spec.Pools[:1]
	require.Equal(t, 1, h.Converge().Plan.Steps[0].NodesDrained)
	h.requireUndisturbed()
}

func blockedDrain(t *testing.T, h *Harness) {
	h.withWorkload(6)
	drain := &spec.Drain{Timeout: 50 * millisecond}
	h.Spec.Spec.Upgrade, h.Spec.Spec.Pools = &spec.Upgrade{Drain: drain}, h.Spec.Spec.Pools[:1]
	result := h.Apply()
	require.Contains(t, strings.Join(result.Plan.Warnings, "\n"), "budget")
	require.NotNil(t, result.Err)
	require.Equal(t, cloud.Timeout, result.Err.Class)
	require.Regexp(t, `disruption budget \S+ holds pod \S+`, result.Err.Message)
	require.Equal(t, 6, h.workload().LowestReady)
	h.requireNoCordon()

	drain.Force = true
	warnings := strings.Join(h.Converge().Plan.Warnings, "\n")
	require.Contains(t, warnings, "drain.force will delete pods after drain.timeout, despite a disruption budget")
	require.NotContains(t, warnings, "hold up")
	h.RequireOneOfEach()
}

func replacementIsReverted(t *testing.T, h *Harness) {
	pool := h.withWorkload(5)
	flavor, before := pool.Flavor, h.poolsOf(*pool)
	pool.Flavor = otherFlavor[pool.Flavor]
	h.Sim.Inject(simclient.Fault{Name: "nodes-always-fail"})
	require.NotNil(t, h.Apply().Err)
	require.Equal(t, 6, h.workload().LowestReady)

	// New nodes still fail, and going back needs none.
	pool.Flavor = flavor
	h.Converge()
	h.RequireOneOfEach()
	h.requireUndisturbed()
	require.Equal(t, 4, h.nodesOf(*pool))
	require.Equal(t, before[0].ID, h.poolsOf(*pool)[0].ID)
}

func rebuiltNodeIsUncordoned(t *testing.T, h *Harness) {
	if !h.Provider().Traits().ReinstallsNodes {
		t.Skip("the cloud rebuilds no node in place")
	}
	pool := h.withWorkload(5)
	h.mortal = true
	stopped := h.Roll(record.RollRequest{Pool: pool.Name, All: true})
	h.mortal = false
	require.NotNil(t, stopped.Err)
	require.Equal(t, 4, stopped.Plan.Steps[0].NodesRebuilt)
	h.Converge()
	h.requireUndisturbed()
}

func unreachableAPI(t *testing.T, h *Harness) {
	pool := h.withWorkload(5)
	h.Sim.Inject(simclient.Fault{Name: "kube-unreachable"})
	pool.SizePerZone, pool.Upgrade = new(1), &spec.Upgrade{Drain: &spec.Drain{Mode: spec.DrainRequired}}
	require.ErrorContains(t, h.Apply().Err, "cannot be drained")

	pool.Upgrade = nil
	planned := h.Converge().Plan
	require.Contains(t, strings.Join(planned.Warnings, "\n"), "are not drained")
	require.Contains(t, planned.Steps[0].Note, "Slipway does not drain")
	require.Equal(t, 2, h.nodesOf(*pool))
}

func closedWindow(t *testing.T, h *Harness) {
	pool := h.withWorkload(5)
	later := strings.ToLower(time.Now().UTC().AddDate(0, 0, 3).Format("Mon"))
	window := spec.Window{Days: []string{later}, Start: "02:00", End: "03:00", TimeZone: "UTC"}
	h.Spec.Spec.Maintenance, pool.SizePerZone = &spec.Maintenance{Window: &window}, new(1)
	patience := h.Patience
	h.Patience = 200 * time.Millisecond
	h.Sim.ResetCalls()
	result := h.Apply()
	require.Contains(t, strings.Join(result.Plan.Warnings, "\n"), "maintenance window")
	require.NotNil(t, result.Err)
	require.Zero(t, h.Sim.Totals().Writes)

	h.Patience = patience
	goal := h.goal(record.Apply)
	goal.IgnoreWindow = true
	require.Nil(t, h.run(goal).Err)
	require.Equal(t, 2, h.nodesOf(*pool))
}
