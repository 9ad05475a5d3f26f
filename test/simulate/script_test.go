package simulate

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud/sim"
	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/internal/simkey"
	"github.com/slipway/slipway/internal/step"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
	"github.com/slipway/slipway/test/internal/lifecycle"
)

var examples = map[string]spec.Cluster{}

func exampleOf(t *testing.T, variant string) spec.Cluster {
	if _, loaded := examples[variant]; !loaded {
		examples[variant] = lifecycle.Example(t, variant, clusterName)
	}
	return lifecycle.Clone(examples[variant])
}

func envOf(place spec.Cloud) map[string]string {
	env := sim.Env(string(place))
	if place == spec.OCI {
		maps.Copy(env, simkey.Short().Env())
	}
	return env
}

// begin creates or adopts the cluster.
func (l *life) begin() {
	cluster := lifecycle.Clone(l.example)
	switch percent := l.random.IntN(100); {
	case percent < 20:
		l.adopt()
	case percent < 25:
		require.NoError(l.t, lifecycle.Furnish(&cluster))
		l.furnished, l.declaresMore = true, true
		l.create("create with every field", cluster)
	case percent < 50:
		l.create("create the example", cluster)
	default:
		cluster.Spec.Pools, cluster.Spec.Addons = cluster.Spec.Pools[1:], nil
		cluster.Spec.Pools[0].Zones = cluster.Spec.Pools[0].Zones[:1]
		l.create("create one pool in one zone", cluster)
	}
}

func (l *life) create(change string, cluster spec.Cluster) {
	cluster.Spec.Upgrade = l.upgradeSettings()
	l.carryOut(phase{Order: lifecycle.Order{
		Change: change, Spec: cluster, Standing: &cluster, Missing: lifecycle.PartsOf(&cluster),
	}})
}

// upgradeSettings require a drain, or else a plan that missed the cluster's API would rightly do without.
func (l *life) upgradeSettings() *spec.Upgrade {
	return lifecycle.Pick(l.random,
		&spec.Upgrade{Drain: &spec.Drain{Mode: spec.DrainRequired}},
		&spec.Upgrade{Drain: &spec.Drain{Mode: spec.DrainRequired}, MaxSurge: "1"},
		&spec.Upgrade{Drain: &spec.Drain{Mode: spec.DrainRequired}, MaxSurge: "50%", MaxUnavailable: 1},
	)
}

func (l *life) adopt() {
	l.carryOut(l.findAnothers())
	// It names the cluster that was found, and not one that may be made after that has been deleted.
	l.standing.Spec.CloudID = ""
}

// findAnothers has another tool make the cluster, and returns its adoption as discovery describes it.
func (l *life) findAnothers() phase {
	made := lifecycle.Plant(l.example, "")
	zone := []string{lifecycle.WebPool(l.example).Zones[0].Name}
	made.Version = l.example.Spec.Version
	made.Pools = []simclient.DriftPool{{Name: "default", Zones: zone, Size: 1}, {Name: "web", Zones: zone, Size: 2}}
	l.drift(made)
	l.drift(simclient.Drift{Action: "set-label", Pool: "web", Key: "tier", Value: json.RawMessage(`"web"`)})

	w, s := l.engine.worker(), l.example.Spec
	found, err := step.Discover(w.ctx, w.connector,
		record.Search{Cloud: s.Cloud, Account: s.Account, Region: s.Region, Name: clusterName})
	require.NoError(l.t, err)
	require.Len(l.t, found, 1)
	require.Nil(l.t, found[0].Error)
	cluster := found[0].Spec
	cluster.Spec.Addons, cluster.Spec.Upgrade = nil, l.upgradeSettings()
	for i := range cluster.Spec.Pools {
		// Oracle's have a total, which in one zone is the same.
		pool := &cluster.Spec.Pools[i]
		pool.SizePerZone, pool.Size = cmp.Or(pool.SizePerZone, pool.Size), nil
	}
	l.standing = cluster
	return phase{adopts: true, Order: lifecycle.Order{Change: "adopt", Spec: cluster, Standing: &cluster}}
}

// nextOrder lets others leave their marks on the cluster, and then draws a change to it.
func (l *life) nextOrder(number int, approves bool) lifecycle.Order {
	if l.random.IntN(2) == 0 {
		l.tune()
	}
	// With a second pool, its pods have somewhere to go.
	if len(l.standing.Spec.Pools) > 1 && !l.judge.watchesWorkload {
		web := lifecycle.PoolParts(l.standing, *lifecycle.WebPool(l.standing))[0].Name
		l.drift(simclient.Drift{Action: "deploy", Pool: web, Replicas: replicas, MinAvailable: minAvailable})
		l.judge.watchesWorkload = true
	}
	changes := slices.Concat(lifecycle.Changes, lifecycle.RenewingChanges, lifecycle.RenewingChanges,
		slices.Repeat([]lifecycle.Change{lifecycle.FieldChange}, 8))
	if l.furnished {
		changes = append(changes, slices.Repeat(lifecycle.FurnishedChanges, 12)...)
	}
	order := lifecycle.NextOrder(l.random, changes, l.standing, l.example, number, approves)
	l.declaresMore = l.declaresMore || order.Change == lifecycle.FieldChange.Name
	return order
}

// theirLabel is one that no spec declares.
const theirLabel = "theirs"

// tune sets what the spec does not declare: a label and the settings of the web pool, and a value of an addon.
func (l *life) tune() {
	for _, pool := range lifecycle.PoolParts(l.standing, *lifecycle.WebPool(l.standing)) {
		l.drift(simclient.Drift{Action: "set-label", Pool: pool.Name, Key: theirLabel, Value: json.RawMessage(`"kept"`)})
		if !l.declaresMore {
			l.drift(simclient.Drift{Action: "customize-pool", Pool: pool.Name})
		}
	}
	tuned := simclient.Tuned(l.world.cloud)
	if slices.ContainsFunc(l.standing.Spec.Addons, func(a spec.Addon) bool { return a.Name == tuned.Name }) {
		value, err := json.Marshal(tuned.Theirs.Text)
		require.NoError(l.t, err)
		l.drift(simclient.Drift{Action: "set-addon-value", Addon: tuned.Name, Key: tuned.Theirs.Path, Value: value})
	}
}
