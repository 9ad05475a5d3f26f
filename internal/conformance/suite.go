package conformance

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/internal/step"
	"github.com/slipway/slipway/plan"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// Run is the whole suite. The example has two pools, the last in several zones, and an addon.
func Run(t *testing.T, driver cloud.Driver, example string) {
	Preservation(t, driver, example)
	for _, faults := range [][]string{nil, {"lost-replies"}, {"lost-replies", "lagging-lists"}, {"flaky"}} {
		t.Run(fmt.Sprint("life cycle ", faults), func(t *testing.T) {
			t.Parallel()
			LifeCycle(t, driver, example, faults...)
		})
	}
	for name, check := range map[string]func(*testing.T, *Harness){
		"writes that fail before acting are sent again": failingWrites,
		"each job goes on where the last was cut off":   cutOff,
		"another tenant is refused":                     otherPlace,
		"a namesake is foreign":                         namesakeIsForeign,
		"another owner's marker wins":                   markerWins,
		"an outage is not absence":                      outageIsNotAbsence,
		"drift is found and mended":                     driftIsMended,
		"a failed node is replaced or reported":         failedNode,
		"failing nodes end in a bounded failure":        nodesAlwaysFail,
		"a failed addon is mended":                      failedAddon,
		"lack of capacity keeps the pool":               noCapacity,
		"expired tokens are renewed":                    expiredTokens,
		"upgrade":                                       upgrade,
		"a renamed pool is ready before the old goes":   renamedPool,
		"forget, discover and adopt":                    forgetAndAdopt,
		"another tool's cluster is adopted":             adoptStranger,

		"an approval binds fields":                     approvalBindsFields,
		"an upgrade leaves a pool that has grown":      upgradeLeavesGrowth,
		"a failed upgrade shows the version that runs": failedUpgradeShowsTheVersionThatRuns,
		"others' values are never copied":              othersValuesAreNeverCopied,
		"a plan shows all of a create":                 planShowsAllOfACreate,
		"the plan is the whole truth":                  planIsTheWholeTruth,
		"an unbound plan is caught":                    unboundPlanIsCaught,
		"our duplicate is destroyed":                   ourDuplicateIsDestroyed,
		"another's duplicate is left":                  anothersDuplicateIsLeft,
		"a duplicate pool is reported":                 duplicatePoolIsReported,
		"a trace holds no secret":                      traceHoldsNoSecret,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			check(t, New(t, driver, example))
		})
	}
	for name, check := range nodeChecks {
		t.Run("nodes/"+name, func(t *testing.T) {
			t.Parallel()
			check(t, New(t, driver, example))
		})
	}
}

// LifeCycle applies the example, edits it in every way, and destroys it, under the named faults.
func LifeCycle(t *testing.T, driver cloud.Driver, example string, faults ...string) {
	h := New(t, driver, example, faults...)
	h.Account.Timing.Read = 10000 * millisecond
	h.Reconnect()
	h.Converge()
	h.RequireOneOfEach()
	kubeconfig, err := h.kubeconfig()
	require.NoError(t, err)
	require.Contains(t, string(kubeconfig), "clusters")

	pool := &h.Spec.Spec.Pools[1]
	id, zones, addons := record.PoolStep(pool.Name), pool.Zones, h.Spec.Spec.Addons
	lastZone := record.ZoneStep(pool.Name, zones[len(zones)-1].Name)

	pool.SizePerZone = new(*pool.SizePerZone + 1)
	pool.Labels = map[string]string{"edited": "yes"}
	require.Equal(t, []string{"update " + id}, h.Steps())
	h.Converge()
	for _, live := range h.poolsOf(*pool) {
		require.Equal(t, "yes", live.Labels["edited"])
		require.NotContains(t, live.Labels, "tier", "a label that the spec dropped")
	}
	require.Equal(t, *pool.SizePerZone*len(zones), h.nodesOf(*pool))

	pool.Zones = zones[:len(zones)-1]
	require.Equal(t, []string{"delete " + lastZone + " !"}, h.Steps())
	h.Converge()
	require.Equal(t, *pool.SizePerZone*len(pool.Zones), h.nodesOf(*pool))

	pool.Zones, pool.SizePerZone = zones, new(1)
	steps := h.Steps()
	require.Len(t, steps, 2)
	require.Equal(t, "update "+id+" !", steps[0])
	require.True(t, strings.HasPrefix(steps[1], "create "+lastZone), steps[1])
	h.Converge()
	require.Equal(t, len(zones), h.nodesOf(*pool))

	h.Spec.Spec.Addons = addons[:len(addons)-1]
	lastAddon := record.AddonStep(addons[len(addons)-1].Name)
	require.Equal(t, []string{"delete " + lastAddon + " !"}, h.Steps())
	h.Converge()
	h.Spec.Spec.Addons = addons
	require.Equal(t, []string{"create " + lastAddon}, h.Steps())
	h.Converge()
	h.RequireOneOfEach()

	require.Nil(t, h.Destroy().Err)
	require.Empty(t, h.Sim.Resources())
}

func (h *Harness) kubeconfig() (kubeconfig []byte, err error) {
	session, err := step.Open(h.Connector, h.Spec, h.Record.Owner, h.Record.Ledger)
	require.NoError(h.t, err)
	for range 10 { // the command leaves retrying to its user
		if kubeconfig, err = session.Kubeconfig(h.t.Context(), h.Record.Location); err == nil {
			break
		}
	}
	return kubeconfig, err
}

func (h *Harness) units() []plan.Unit {
	return plan.Input{Spec: h.Spec, Traits: h.Provider().Traits(), Ledger: h.Record.Ledger}.Units()
}

func (h *Harness) poolsOf(pool spec.Pool) []simclient.Resource {
	units := h.units()
	return slices.DeleteFunc(h.Sim.Resources("pool"), func(live simclient.Resource) bool {
		return !slices.ContainsFunc(units, func(u plan.Unit) bool {
			return u.Pool.Name == pool.Name && u.Pool.CloudName == live.Name
		})
	})
}

func (h *Harness) nodesOf(pool spec.Pool) (nodes int) {
	for _, live := range h.poolsOf(pool) {
		nodes += live.Nodes
	}
	return nodes
}

// RequireOneOfEach requires the simulator to hold just what the spec declares.
func (h *Harness) RequireOneOfEach() {
	h.t.Helper()
	want := []string{"cluster " + h.Spec.NameInCloud()}
	for _, unit := range h.units() {
		want = append(want, "pool "+unit.Pool.CloudName)
	}
	for _, addon := range h.Spec.Spec.Addons {
		want = append(want, "addon "+addon.Name)
	}
	var have []string
	for _, live := range h.Sim.Resources() {
		if line := live.Kind + " " + live.Name; !live.Preinstalled || slices.Contains(want, line) {
			have = append(have, line)
		}
	}
	require.ElementsMatch(h.t, want, have)
}

// Events returns the accepted writes of one kind and action.
func (h *Harness) Events(kind, action string) []simclient.Event {
	return slices.DeleteFunc(h.Sim.Events(), func(e simclient.Event) bool { return e.Kind != kind || e.Action != action })
}

func (h *Harness) stranger() simclient.Drift {
	drift := simclient.Drift{Action: "create-cluster", Region: h.Spec.Spec.Region, Version: h.Spec.Spec.Version}
	place, err := h.Provider().Locate(h.t.Context())
	require.NoError(h.t, err)
	if place.Generation == "classic" || place.Generation == "gen1" {
		drift.Variant = place.Generation
	}
	return drift
}

func otherPlace(t *testing.T, h *Harness) {
	h.Converge()
	h.Record.Location.Tenant = "another"
	h.Sim.ResetCalls()
	for _, result := range []Result{h.Apply(), h.Destroy()} {
		require.NotNil(t, result.Err)
		require.Equal(t, record.CodeMoved, result.Err.Code, result.Err)
	}
	require.Zero(t, h.Sim.Totals().Writes)
}

func namesakeIsForeign(t *testing.T, h *Harness) {
	h.Drift(h.stranger())
	result := h.Apply()
	require.NotNil(t, result.Err)
	require.Equal(t, cloud.Foreign, result.Err.Class, result.Err)
	require.Zero(t, h.Sim.Totals().Writes)
}

func markerWins(t *testing.T, h *Harness) {
	h.Converge()
	h.Drift(simclient.Drift{Action: "set-owner", Owner: "another0another0another001"})
	h.Sim.ResetCalls()
	for _, result := range []Result{h.Apply(), h.Destroy()} {
		require.NotNil(t, result.Err)
		require.Equal(t, cloud.Foreign, result.Err.Class, result.Err)
	}
	require.Zero(t, h.Sim.Totals().Writes)
}

func upgrade(t *testing.T, h *Harness) {
	h.Converge()
	traits := h.Provider().Traits()
	major, minor, _ := spec.Minor(h.Spec.Spec.Version)
	for _, refused := range []int{minor - 1, minor + 2} {
		if h.Spec.Spec.Version = fmt.Sprintf("%d.%d", major, refused); refused < minor || traits.NoUpgrade != "" {
			require.NotNil(t, h.Plan().Error)
			require.Equal(t, record.CodeImmutable, h.Plan().Error.Code)
		}
	}
	if traits.NoUpgrade != "" {
		return
	}
	h.Sim.Inject(simclient.Fault{Name: "lost-replies"})
	h.Converge()
	require.Contains(t, h.Sim.Resources("cluster")[0].Version, h.Spec.Spec.Version)
	h.requireNodesUpgradedOnce(traits)
}

func (h *Harness) requireNodesUpgradedOnce(traits cloud.Traits) {
	if !traits.UpgradeRollsNodes {
		nodes := h.nodesOf(h.Spec.Spec.Pools[0]) + h.nodesOf(h.Spec.Spec.Pools[1])
		require.Len(h.t, append(h.Events("node", "replace"), h.Events("node", "upgrade")...), nodes, "each node once")
	}
}

func renamedPool(t *testing.T, h *Harness) {
	h.Converge()
	old := h.Spec.Spec.Pools[1].Name
	h.Spec.Spec.Pools[1].Name = "next"
	steps := h.Steps()
	require.Equal(t, "create pool/next", steps[0])
	require.Equal(t, "delete pool/"+old+" !", steps[len(steps)-1])
	h.Converge()
	h.RequireOneOfEach()
}
