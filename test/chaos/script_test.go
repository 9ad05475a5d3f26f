//go:build linux

package chaos

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/spec"
	"github.com/slipway/slipway/test/internal/lifecycle"
)

// crowded suits hundreds of clusters on a few cores, where an engine may take seconds to answer a heartbeat.
const crowded = "{poll: 700ms, retry: 300ms, send: 5s, settle: 9s, heartbeat: 10s, read: 10s, step: 90s}"

// script is all that one round does to one engine and one simulator. It is data, and fixed before the round begins.
type script struct {
	seed uint64
	// served rounds keep `slipway serve` running. The others host the engine in each command.
	served bool
	// upgrades begins with the first release's binary.
	upgrades bool
	// notifies has a sink, and judges it and the event log.
	notifies bool
	// ownDisk keeps the state directory on a file system that can be filled.
	ownDisk bool
	// timing is laid over the sim account's.
	timing string
	// quirks are the simulator's variants that stay on throughout.
	quirks []string
	// strangers are the clusters that others made.
	strangers []simclient.Drift
	// phases create the clusters, change them, and destroy them.
	phases []phase
}

// phase is one command, run again until it has succeeded.
type phase struct {
	destroys bool
	// approves passes --allow-disruption.
	approves bool
	// abandoned phases are not run again: the destroy that follows finds their work half done.
	abandoned bool
	// rollsOut passes --rollout.
	rollsOut bool
	orders   []lifecycle.Order
	weather  []weather
	blows    []blow
}

// writeScript returns a seed's round of that number, with so many clusters of each variant.
//
// Of every twelve rounds, 2, 3, 8 and 9 have a rollout, and 4 and 5 an upgrade from the first release.
func writeScript(t testing.TB, seed uint64, round, each int) script {
	random := rand.New(rand.NewPCG(seed, uint64(round)))
	s := script{seed: random.Uint64(), served: round%2 == 1, upgrades: round/2%6 == 2, notifies: true, timing: crowded}
	for _, quirk := range lifecycle.Quirks {
		if random.IntN(3) > 0 {
			s.quirks = append(s.quirks, quirk)
		}
	}
	w := author{script: &s, random: random, clusters: each * len(lifecycle.Variants), examples: map[string]spec.Cluster{}}
	w.create(t, each)

	changes, upgraded := lifecycle.Pick(random, 1, 1, 2), round/12%3
	if s.upgrades {
		changes = []int{1, 1, 0}[upgraded] // so that it comes in a create, a change or a destroy
	}
	for number := 1; number <= changes; number++ {
		w.change(number == 1 && round/2%3 == 1, number == changes && !s.upgrades)
	}
	w.destroy()
	if s.upgrades {
		w.upgradeIn(min(upgraded, 1))
	}
	return s
}

// author adds phases to a script.
type author struct {
	*script
	random   *rand.Rand
	clusters int
	// examples has, for each cluster, the whole of the example that it may grow towards.
	examples map[string]spec.Cluster
}

func (w author) create(t testing.TB, each int) {
	create := phase{weather: forecast(w.random), blows: blows(w.random, w.served, 4, 3*w.clusters)}
	for _, variant := range lifecycle.Variants {
		for i := range each {
			cluster := lifecycle.Example(t, variant, fmt.Sprintf("%s-%d", variant, i))
			if w.upgrades && variant == "vkcs" {
				cluster.Spec.Addons = nil // the first release asks for them in a way that the simulator now refuses
			}
			// The first is the whole example. The others begin with one pool in one zone, and may grow towards it.
			if w.examples[cluster.Metadata.Name] = lifecycle.Clone(cluster); i > 0 {
				cluster.Spec.Pools, cluster.Spec.Addons = cluster.Spec.Pools[1:], nil
				cluster.Spec.Pools[0].Zones = cluster.Spec.Pools[0].Zones[:1]
			} else if !w.upgrades {
				// It gets a workload. Unless the drain is required, a plan that missed the API would rightly do without.
				cluster.Spec.Upgrade = &spec.Upgrade{Drain: &spec.Drain{Mode: spec.DrainRequired}, MaxSurge: "50%"}
			}
			if w.served && w.random.IntN(14) == 0 {
				cluster.Spec.Reconcile = &spec.Reconcile{Every: spec.Duration(20 * time.Second), Mode: spec.Repair}
			}
			create.orders = append(create.orders, lifecycle.Order{
				Change: "create", Spec: cluster, Standing: &cluster, Missing: lifecycle.PartsOf(&cluster),
			})
		}
		// Half of the strangers have a name that we ask for, and half carry another's marker.
		stranger := lifecycle.Example(t, variant, variant+"-theirs")
		w.strangers = append(w.strangers, lifecycle.Plant(stranger, lifecycle.Pick(w.random, "", lifecycle.AnotherOwner)))
		if w.random.IntN(2) == 0 {
			create.orders = append(create.orders,
				lifecycle.Order{Change: "namesake", Spec: stranger, Refusal: "foreign"})
		}
	}
	w.phases = append(w.phases, create)
}

func (w author) change(rollsOut, mayAbandon bool) {
	random := w.random
	next := phase{rollsOut: rollsOut, approves: rollsOut || random.IntN(3) > 0, weather: forecast(random)}
	for _, last := range w.phases[0].orders {
		if last = w.lastOrder(last.Name()); last.Standing != nil {
			changes := changesFor(*last.Standing, rollsOut)
			last = lifecycle.NextOrder(random, changes, *last.Standing, w.examples[last.Name()], len(w.phases), next.approves)
		} else if rollsOut {
			continue // a cluster that is refused would stop it
		}
		next.orders = append(next.orders, last)
	}

	aimed := func(path string, among int) blow {
		return blow{kind: killOf(w.served), path: path, write: 1 + random.IntN(among), early: random.IntN(2) == 0}
	}
	if rollsOut {
		next.blows = append(next.blows, aimed(checkPath, 4)) // around the canary's halt, or in its soak
	}
	next.blows = append(next.blows, blows(random, w.served, 3, 2*w.clusters/3)...)
	if slices.ContainsFunc(next.orders, func(o lifecycle.Order) bool { return o.Change == replacement }) {
		next.blows = append(next.blows, aimed(evictionPath, replicas))
	}
	if next.abandoned = mayAbandon && !rollsOut && random.IntN(4) == 0; next.abandoned {
		next.blows = []blow{{kind: terminate, write: 1 + random.IntN(w.clusters/2), early: true, victims: ^uint64(0)}}
	}
	w.phases = append(w.phases, next)
}

// changesFor gives a cluster with a workload another flavor about half of the time.
// A rollout gets only edits that can be made.
func changesFor(cluster spec.Cluster, rollsOut bool) []lifecycle.Change {
	changes := slices.DeleteFunc(slices.Clone(lifecycle.Changes), func(c lifecycle.Change) bool {
		return rollsOut && (strings.HasPrefix(c.Name, "drift") || strings.Contains(c.Name, "stranger"))
	})
	if cluster.Spec.Upgrade == nil {
		return changes
	}
	i := slices.IndexFunc(lifecycle.RenewingChanges, func(c lifecycle.Change) bool { return c.Name == replacement })
	return append(changes, slices.Repeat(lifecycle.RenewingChanges[i:i+1], len(changes))...)
}

func (w author) destroy() {
	destroy := phase{destroys: true, weather: forecast(w.random), blows: blows(w.random, w.served, 3, w.clusters)}
	for _, first := range w.phases[0].orders {
		last := w.lastOrder(first.Name())
		destroy.orders = append(destroy.orders, lifecycle.Order{
			Change: "destroy", Spec: last.Spec,
			Expendable: slices.Concat(lifecycle.PartsOf(last.Standing), last.Expendable),
		})
	}
	w.phases = append(w.phases, destroy)
}

func (w author) lastOrder(name string) (last lifecycle.Order) {
	for _, p := range w.phases {
		if i := slices.IndexFunc(p.orders, func(o lifecycle.Order) bool { return o.Name() == name }); i >= 0 {
			last = p.orders[i]
		}
	}
	return last
}

// upgradeIn makes the upgrade a phase's first blow. The first release suffers only the weather.
func (w author) upgradeIn(number int) {
	for i := range number {
		w.phases[i].blows = nil
	}
	writes := w.clusters / 3
	if number == 0 {
		writes = 2 * w.clusters
	}
	first := blow{kind: upgrade, write: 1 + w.random.IntN(writes)}
	first.early, first.gentle = w.random.IntN(2) == 0, w.random.IntN(3) == 0
	w.phases[number].blows = slices.Insert(w.phases[number].blows, 0, first)
}

// cutDown keeps a script's create and its destroy, and none of its faults.
func (s script) cutDown() script {
	create, destroy := phase{orders: s.phases[0].orders}, phase{destroys: true}
	for _, o := range create.orders {
		destroy.orders = append(destroy.orders, lifecycle.Order{Change: "destroy", Spec: o.Spec, Expendable: o.Missing})
	}
	s.phases = []phase{create, destroy}
	return s
}

func TestASeedFixesItsScript(t *testing.T) {
	require.Equal(t, writeScript(t, 7, 3, 2), writeScript(t, 7, 3, 2))
	require.NotEqual(t, writeScript(t, 7, 3, 2), writeScript(t, 8, 3, 2))
}

func TestScriptsDeclareValidClusters(t *testing.T) {
	for round := range 12 {
		for _, phase := range writeScript(t, 1, round, 2).phases {
			for _, order := range phase.orders {
				require.NoError(t, order.Spec.Validate(), order.Change)
			}
		}
	}
}
