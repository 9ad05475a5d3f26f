package conformance

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// The seed of the property test, and how many plans it applies on each cloud.
const (
	truthSeed   = 1
	truthRounds = 20
)

// planIsTheWholeTruth edits the spec at random, plans, lets the cloud drift at random before or during the job,
// and requires that whatever the job then changed in the simulator was shown, with the old value that it had.
func planIsTheWholeTruth(t *testing.T, h *Harness) {
	w := newRandomWalk(h)
	for round := range truthRounds {
		require.Empty(t, w.round(h.Approve), "round %d of seed %d", round, truthSeed)
	}
	require.NotZero(t, w.applied, "no job got past its approval")
	require.NotZero(t, w.refused, "no drift ever mattered")
}

// unboundPlanIsCaught shows that the property can fail: it does once approvals bind steps, and not their fields.
func unboundPlanIsCaught(t *testing.T, h *Harness) {
	w := newRandomWalk(h)
	unbound := func() []record.Step { return withBinding(h.Approve(), &record.Binding{New: true}) }
	for range 3 * truthRounds {
		if len(w.round(unbound)) > 0 {
			return
		}
	}
	t.Fatal("jobs that were bound to no field changed nothing unseen")
}

type randomWalk struct {
	*Harness
	rand             *rand.Rand
	value            addonValue
	zones            []spec.Zone
	applied, refused int
}

func newRandomWalk(h *Harness) *randomWalk {
	w := &randomWalk{Harness: h, rand: rand.New(rand.NewPCG(truthSeed, 0)), value: h.addonValue()}
	w.zones = h.Spec.Spec.Pools[1].Zones
	w.value.declare(h, 0)
	h.Spec.Spec.Pools[0].Labels = map[string]string{"tier": "system"}
	for range 4 {
		w.edit()
	}
	h.Converge()
	return w
}

// round returns what a job changed that its plan had not shown.
func (w *randomWalk) round(approve func() []record.Step) (unseen []string) {
	for range 1 + w.rand.IntN(3) {
		w.edit()
	}
	if w.rand.IntN(3) == 0 {
		w.Drift(w.drift(nil)) // the plan does show this one
	}
	approved, planned := approve(), w.snapshot()

	before := planned
	drifts := []simclient.Drift{w.drift(approved), w.drift(nil)}[:(2+w.rand.IntN(7))/4]
	meanwhile := func() {
		for _, drift := range drifts {
			w.t.Logf("drift: %s %s%s %s %s", drift.Action, drift.Pool, drift.Addon, drift.Key, drift.Value)
			w.Drift(drift)
		}
		before = w.snapshot()
	}
	if w.rand.IntN(5) < 3 {
		meanwhile()
		meanwhile = nil
	}
	if err := w.ApplyApproved(approved, meanwhile); err == nil {
		w.applied++
	} else {
		require.Equal(w.t, cloud.Refused, err.Class, err)
		require.NotEmpty(w.t, drifts, "nothing drifted, yet: %v", err)
		w.refused++
	}
	unseen = unseenChanges(approved, planned, before, w.snapshot())
	w.Converge()
	return unseen
}

func (w *randomWalk) pick(choices ...string) string { return choices[w.rand.IntN(len(choices))] }

// edit changes the spec in one place.
func (w *randomWalk) edit() {
	for digest := w.Spec.Digest(); digest == w.Spec.Digest(); {
		w.tryEdit()
	}
}

func (w *randomWalk) tryEdit() {
	// The record keeps the spec that it was given.
	pools := slices.Clone(w.Spec.Spec.Pools)
	pool := &pools[w.rand.IntN(len(pools))]
	labels := map[string]string{}
	maps.Copy(labels, pool.Labels)
	pool.Labels = labels

	switch w.rand.IntN(8) {
	case 0, 1:
		labels[w.pick("tier", "team")] = w.pick("a", "b", "c")
	case 2:
		delete(labels, w.pick("tier", "team"))
	case 3, 4:
		pool.SizePerZone = new(1 + w.rand.IntN(3))
	case 5:
		w.value.declare(w.Harness, w.rand.IntN(4))
	case 6:
		pools[1].Zones = w.zones[:1+w.rand.IntN(len(w.zones))]
	case 7:
		if len(pools) > 2 {
			pools = pools[:2]
		} else {
			pools = append(pools, pools[0])
			pools[2].Name = "batch"
		}
	}
	w.Spec.Spec.Pools = pools
}

// drift changes something that one of the steps works on or, if there is no such thing, anything.
func (w *randomWalk) drift(steps []record.Step) simclient.Drift {
	var all, touched []simclient.Resource
	for _, live := range w.Sim.Resources("pool", "addon") {
		if live.Kind == "addon" && live.Name != w.Spec.Spec.Addons[w.value.addon].Name {
			continue
		}
		all = append(all, live)
		if slices.ContainsFunc(steps, func(step record.Step) bool { return step.ID == stepOf(live) }) {
			touched = append(touched, live)
		}
	}
	if len(touched) > 0 {
		all = touched
	}
	slices.SortFunc(all, func(a, b simclient.Resource) int { return strings.Compare(a.Name, b.Name) })
	switch live := all[w.rand.IntN(len(all))]; {
	case live.Kind == "addon":
		return w.value.drift(w.Harness, w.value.nth(w.rand.IntN(6)))
	case w.rand.IntN(2) == 0:
		size := live.Size - 1
		if size < 1 || w.rand.IntN(3) == 0 {
			size += 3
		}
		return simclient.Drift{Action: "resize", Pool: live.Name, Size: &size}
	default:
		return setLabel(live.Name, w.pick("tier", "tier", "team", "theirs"), w.pick("a", "by-hand", "by-script"))
	}
}

// stepOf relies on the name of a pool in the cloud, which is its own and perhaps a hyphen and its zone.
func stepOf(live simclient.Resource) string {
	switch live.Kind {
	case "pool":
		pool, _, _ := strings.Cut(live.Name, "-")
		return record.PoolStep(pool)
	case "addon":
		return record.AddonStep(live.Name)
	}
	return record.ClusterStep
}

// simField is one thing that the simulator holds: the field of a resource, or for "" that the resource is there.
type simField struct {
	// step is that of the cluster, the pool or the addon.
	step, resource, field string
}

// snapshot reads the simulator, and not the adapter, whose mistakes would hide themselves.
func (w *randomWalk) snapshot() map[simField]string {
	all := map[simField]string{}
	for _, live := range w.Sim.Resources() {
		fields := map[string]string{"": "there", "version": live.Version, "size": fmt.Sprint(live.Size)}
		for key, value := range live.Labels {
			fields["labels."+key] = value
		}
		if live.Kind == "pool" {
			for _, zone := range live.Zones {
				fields["zone "+zone] = "there"
			}
		} else {
			delete(fields, "size")
		}
		maps.Copy(fields, flattened("settings", live.Settings))
		maps.Copy(fields, flattened(cloud.FieldValues, live.Values))
		// The cloud rewrites these by itself, whatever it is sent.
		for _, end := range w.Provider().Traits().IgnoredValues {
			maps.DeleteFunc(fields, func(field, _ string) bool { return strings.HasSuffix(field, "."+strings.Join(end, ".")) })
		}
		for field, value := range fields {
			all[simField{stepOf(live), live.Name, field}] = value
		}
	}
	return all
}

// unseenChanges compares the simulator before and after a job with the plan, and with the simulator when that was made.
func unseenChanges(approved []record.Step, planned, before, after map[simField]string) (unseen []string) {
	all := maps.Clone(before)
	maps.Copy(all, after)
	for it := range all {
		whole := simField{it.step, it.resource, ""}
		cameOrWent := before[whole] != after[whole]
		// The size of a pool that goes counts, since that many nodes do.
		matters := !cameOrWent || it.field == "" || it.field == "size" && after[whole] == ""
		if before[it] == after[it] || !matters {
			continue
		}
		shown := slices.ContainsFunc(approved, func(step record.Step) bool { return shows(step, it, cameOrWent) })
		if !shown || planned[it] != before[it] {
			unseen = append(unseen, fmt.Sprintf("%s %s: %q when planned, %q before the job, %q after it",
				it.resource, it.field, planned[it], before[it], after[it]))
		}
	}
	return unseen
}

func shows(step record.Step, it simField, cameOrWent bool) bool {
	inZone := strings.HasPrefix(step.ID, it.step+"/")
	makesOrRemoves := step.Action == record.Create || step.Action == record.Delete
	switch {
	case step.ID != it.step && !inZone:
		return false
	case cameOrWent:
		return makesOrRemoves
	case inZone:
		// Where only a pool's total is sized, a zone's nodes are part of it.
		return makesOrRemoves && (strings.HasPrefix(it.field, "zone ") || it.field == "size")
	}
	return slices.ContainsFunc(step.Changes, func(change record.Change) bool {
		return change.Field == it.field || change.Field == "sizePerZone" && it.field == "size"
	})
}
