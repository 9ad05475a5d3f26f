//go:build linux

package chaos

import (
	"fmt"
	"math/rand/v2"
	"slices"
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
	orders    []lifecycle.Order
	weather   []weather
	blows     []blow
}

// writeScript returns a seed's round of that number, with so many clusters of each variant.
func writeScript(t testing.TB, seed uint64, round, each int) script {
	random := rand.New(rand.NewPCG(seed, uint64(round)))
	s := script{seed: random.Uint64(), served: round%2 == 1, timing: crowded}
	for _, quirk := range lifecycle.Quirks {
		if random.IntN(3) > 0 {
			s.quirks = append(s.quirks, quirk)
		}
	}

	var create phase
	examples := map[string]spec.Cluster{}
	for _, variant := range lifecycle.Variants {
		for i := range each {
			cluster := lifecycle.Example(t, variant, fmt.Sprintf("%s-%d", variant, i))
			// The first is the whole example. The others begin with one pool in one zone, and may grow towards it.
			if examples[cluster.Metadata.Name] = lifecycle.Clone(cluster); i > 0 {
				cluster.Spec.Pools, cluster.Spec.Addons = cluster.Spec.Pools[1:], nil
				cluster.Spec.Pools[0].Zones = cluster.Spec.Pools[0].Zones[:1]
			}
			if s.served && random.IntN(14) == 0 {
				cluster.Spec.Reconcile = &spec.Reconcile{Every: spec.Duration(20 * time.Second), Mode: spec.Repair}
			}
			create.orders = append(create.orders, lifecycle.Order{
				Change: "create", Spec: cluster, Standing: &cluster, Missing: lifecycle.PartsOf(&cluster),
			})
		}
		// Half of the strangers have a name that we ask for, and half carry another's marker.
		stranger := lifecycle.Example(t, variant, variant+"-theirs")
		s.strangers = append(s.strangers, lifecycle.Plant(stranger, lifecycle.Pick(random, "", lifecycle.AnotherOwner)))
		if random.IntN(2) == 0 {
			create.orders = append(create.orders,
				lifecycle.Order{Change: "namesake", Spec: stranger, Refusal: "foreign"})
		}
	}
	clusters := each * len(lifecycle.Variants)
	create.weather, create.blows = forecast(random), blows(random, s.served, 4, 3*clusters)
	s.phases = append(s.phases, create)

	for left := lifecycle.Pick(random, 1, 1, 2); left > 0; left-- {
		next := phase{approves: random.IntN(3) > 0, weather: forecast(random), blows: blows(random, s.served, 3, 2*clusters/3)}
		if next.abandoned = left == 1 && random.IntN(4) == 0; next.abandoned {
			next.blows = []blow{{kind: terminate, write: 1 + random.IntN(clusters/2), early: true, victims: ^uint64(0)}}
		}
		for _, last := range s.phases[len(s.phases)-1].orders {
			if last.Standing != nil {
				last = lifecycle.NextOrder(random, lifecycle.Changes,
					*last.Standing, examples[last.Name()], len(s.phases), next.approves)
			}
			next.orders = append(next.orders, last)
		}
		s.phases = append(s.phases, next)
	}

	destroy := phase{destroys: true, weather: forecast(random), blows: blows(random, s.served, 3, clusters)}
	for _, last := range s.phases[len(s.phases)-1].orders {
		destroy.orders = append(destroy.orders, lifecycle.Order{
			Change: "destroy", Spec: last.Spec,
			Expendable: slices.Concat(lifecycle.PartsOf(last.Standing), last.Expendable),
		})
	}
	s.phases = append(s.phases, destroy)
	return s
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
	for round := range 10 {
		for _, phase := range writeScript(t, 1, round, 2).phases {
			for _, order := range phase.orders {
				require.NoError(t, order.Spec.Validate(), order.Change)
			}
		}
	}
}
