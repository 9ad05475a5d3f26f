package plan

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// stepsByID plans, and keeps the plan's ledger.
func stepsByID(t *testing.T, in *Input) map[string]Step {
	t.Helper()
	made := Make(*in, nil)
	require.Nil(t, made.Error)
	in.Ledger = made.Ledger
	steps := map[string]Step{}
	for _, step := range made.Steps {
		steps[step.ID] = step
	}
	return steps
}

func nodeCounts(steps map[string]Step) (addedAndRemoved [2]int) {
	for _, step := range steps {
		addedAndRemoved[0] += step.NodesAdded
		addedAndRemoved[1] += step.NodesRemoved
	}
	return addedAndRemoved
}

// eachWeb calls edit for each cloud pool of the pool web.
func eachWeb(in Input, edit func(*cloud.Pool)) {
	for key, seen := range in.Pools {
		if record.SubjectOf(key).Pool == "web" {
			edit(seen.Found)
		}
	}
}

func fill(pool *cloud.Pool, perZone int) {
	pool.Nodes = nil
	for _, zone := range pool.Config.Zones {
		for i := range perZone {
			node := cloud.Node{ID: fmt.Sprint(zone.Name, i), Zone: zone.Name, Version: "1.34.2"}
			node.State = cloud.Ready
			pool.Nodes = append(pool.Nodes, node)
		}
	}
}

// autoscaled has the pool web at 4 nodes in each of its two zones, within bounds of 1 and 5.
func autoscaled(traits cloud.Traits) Input {
	in := settled(traits)
	in.web().SizePerZone, in.web().Autoscale = nil, &spec.Autoscale{Min: 1, Max: 5}
	eachWeb(in, func(pool *cloud.Pool) {
		fill(pool, 4)
		pool.Config.Autoscale, pool.Config.SizePerZone = &spec.Autoscale{Min: 1, Max: 5}, new(4)
		if traits.Zoning == cloud.Placed {
			pool.Config.SizePerZone, pool.Config.Size = nil, new(8)
		}
	})
	return in
}

func valuesOf(t *testing.T, text string) (values spec.Values) {
	require.NoError(t, json.Unmarshal([]byte(text), &values))
	return values
}

func TestDeclaredValuesGoOverInstalledOnes(t *testing.T) {
	const installed = `{"replicas": 2, "dns": {"stubs": ["corp"], "ttl": 30}, "image": {"tag": "1.0"}, "token": "***"}`
	for _, test := range []struct{ name, version, declared, want string }{
		{"one changed", "", `{"replicas": 2, "dns": {"ttl": 5}}`,
			`{"replicas": 2, "dns": {"stubs": ["corp"], "ttl": 5}, "image": {"tag": "1.0"}}`},
		{"ours dropped", "1.0", `{"dns": {}}`, `{"dns": {"stubs": ["corp"], "ttl": 30}, "image": {"tag": "1.0"}}`},
		{"another version", "2.0", `{"replicas": 2}`, `{"replicas": 2, "dns": {"stubs": ["corp"], "ttl": 30}}`},
		{"a list is replaced whole", "2.0", `{"dns": {"stubs": []}}`, `{"dns": {"stubs": [], "ttl": 30}}`},
	} {
		t.Run(test.name, func(t *testing.T) {
			in := settled(placed)
			have, want := in.liveCerts(), &in.Spec.Spec.Addons[1]
			have.Values, have.Hidden, have.VersionBound = valuesOf(t, installed), []string{"values.token"}, []string{"values.image.tag"}
			want.Version, want.Values = test.version, valuesOf(t, test.declared)

			sent := AddonOver(*want, in.Preserved(*have))
			assert.Equal(t, valuesOf(t, test.want), sent.Values)
			assert.Equal(t, valuesOf(t, installed), have.Values, "the read is left as it was")
			if test.version == "" {
				assert.Equal(t, have.Version, sent.Version)
			}
		})
	}
}

func TestAnAddonsStepSaysWhatIsAtStake(t *testing.T) {
	in := settled(placed)
	have := in.liveCerts()
	have.Values, have.Hidden = valuesOf(t, `{"replicas": 1, "retention": "30d"}`), []string{"values.token"}
	step := stepsByID(t, &in)["addon/certs"]
	assert.Equal(t, []string{"update addon/certs !"}, lines([]Step{step}))
	assert.Equal(t, []string{"values.token"}, step.Loses)

	in = settled(attached)
	have = in.liveCerts()
	have.Values = valuesOf(t, `{"replicas": 2, "retention": "30d"}`)
	have.State, have.Reinstall = cloud.Failed, []string{cloud.FieldHealth}
	step = stepsByID(t, &in)["addon/certs"]
	assert.Equal(t, []string{"mend addon/certs !"}, lines([]Step{step}))
	assert.True(t, step.HoldLane)
	assert.Empty(t, step.Loses)
	assert.Contains(t, step.Note, "uninstalled and installed again")
	assert.Contains(t, step.Note, "unless the job is cancelled or changes worker before the install: values.retention")
}

func TestARemovedAddonComesBackWhereItWas(t *testing.T) {
	in := settled(placed)
	place := cloud.AddonPlacement{Release: "prom", Namespace: "monitoring"}
	have := in.Addons["addon/metrics"].Found
	have.Placement, have.Values = place, spec.Values{"password": "hunter2"}
	require.Empty(t, stepsByID(t, &in))
	assert.NotContains(t, encode(in.Ledger), "hunter2")

	delete(in.Addons, "addon/metrics")
	for range 2 { // a job that fails forgets nothing
		made := Make(in, nil)
		step := stepsByID(t, &in)["addon/metrics"]
		assert.Equal(t, record.Install{Version: "v1.0", Placement: place}, in.Ledger.Items["addon/metrics"].Install)
		assert.Equal(t, []string{"values.password"}, step.Loses)
		pending, _ := made.Pending(in)
		assert.Equal(t, "v1.0", pending.Addons[0].Version)
		repairs, _ := Repairs(made.Steps, &record.Check{Drift: Public(made.Steps)})
		assert.Empty(t, repairs)
	}
}

func TestANewClusterMayReinstallWhatCameWithIt(t *testing.T) {
	made := Make(Input{Spec: declared(), Owner: us, Traits: placed}, nil)
	in := settled(placed)
	in.Ledger, in.liveCerts().Version, in.liveCerts().Reinstall = made.Ledger, "2.0", []string{cloud.FieldVersion}
	move := Next(in, made.Steps[6], Past{})
	require.Nil(t, move.Fail)
	assert.Equal(t, RemoveAddon, move.Write.Op)
}

func TestARenamedPoolTakesOver(t *testing.T) {
	for _, test := range []struct {
		traits cloud.Traits
		key    string
		like   string
		size   int
	}{{placed, "pool/next", "id-web", 8}, {separate, "pool/next/zone/b", "id-web-b", 4}} {
		in := autoscaled(test.traits)
		theirs := spec.Taint{Key: "theirs", Effect: "NoSchedule"}
		eachWeb(in, func(pool *cloud.Pool) {
			pool.Config.Labels, pool.Config.Taints = map[string]string{"tier": "web", "team": "a"}, []spec.Taint{theirs}
			pool.Unexpressed, pool.NotCopied = []string{"a disk key", "a password"}, []string{"a password"}
		})
		in.web().Name, in.web().Labels = "next", nil

		steps := stepsByID(t, &in)
		assert.Equal(t, [2]int{8, 8}, nodeCounts(steps))
		assert.Equal(t, []string{"a password"}, steps["pool/next"].Loses)
		assert.Contains(t, steps["pool/next"].Note, "copied from pool web (a disk key)")
		assert.Equal(t, test.like, in.Ledger.Items[test.key].Like.ID)
		want := in.Wanted(Write{Op: CreatePool, Key: test.key})
		assert.Equal(t, test.size, target(&cloud.Pool{Config: want}))
		assert.Equal(t, map[string]string{"team": "a"}, want.Labels)
		assert.Equal(t, []spec.Taint{theirs}, want.Taints)
	}
}

func TestTheOldPoolWaitsForAllOfTheNewOne(t *testing.T) {
	in := autoscaled(placed)
	in.web().Name, in.web().Autoscale = "next", &spec.Autoscale{Min: 1, Max: 3}
	steps := stepsByID(t, &in)
	assert.Equal(t, [2]int{6, 8}, nodeCounts(steps), "within its bounds")

	next := &cloud.Pool{ID: "id-next", Name: "next", Owner: us, Config: in.Wanted(*steps["pool/next"].First)}
	next.State = cloud.Ready
	fill(next, 1)
	in.Pools["pool/next"] = Seen[cloud.Pool]{Found: next}
	assert.Contains(t, Next(in, steps["pool/next"], Past{}).Wait, "2 of 6")
	assert.Contains(t, stepsByID(t, &in)["pool/web"].After, "pool/next", "in the next job too")

	delete(in.Pools, "pool/web")
	assert.Empty(t, stepsByID(t, &in), "from then on the autoscaler's minimum is enough")
	assert.Nil(t, in.Ledger.Items["pool/next"].Like)
}

func TestWhichPoolsWereRenamed(t *testing.T) {
	likes := func(in Input) map[string]string {
		from := map[string]string{}
		for key, item := range in.Ledger.Items {
			if item.Like != nil {
				from[key] = item.Like.ID
			}
		}
		return from
	}

	in := settled(placed)
	in.Spec.Spec.Pools[0].Name, in.web().Name, in.web().Flavor = "y", "x", "huge"
	stepsByID(t, &in)
	assert.Equal(t, map[string]string{"pool/y": "id-system", "pool/x": "id-web"}, likes(in))

	split := func(in *Input) {
		twin := *in.web()
		in.web().Name, twin.Name, in.web().Zones, twin.Zones = "x", "y", twin.Zones[:1], twin.Zones[1:]
		in.Spec.Spec.Pools = append(in.Spec.Spec.Pools, twin)
		eachWeb(*in, func(pool *cloud.Pool) { pool.Unexpressed = []string{"a disk key"} })
	}
	in = settled(separate)
	split(&in)
	stepsByID(t, &in)
	assert.Equal(t, map[string]string{"pool/x/zone/a": "id-web-a", "pool/y/zone/b": "id-web-b"}, likes(in))

	in = settled(placed)
	split(&in)
	old := stepsByID(t, &in)["pool/web"]
	assert.Empty(t, likes(in))
	assert.Equal(t, []string{"a disk key"}, old.Loses)
	assert.Contains(t, old.Note, "is not clear")

	in = settled(placed)
	in.web().Name, in.Pools["pool/web"] = "next", Seen[cloud.Pool]{Err: unreadable}
	assert.Empty(t, stepsByID(t, &in), "nothing is made like a pool that cannot be read")
}

func TestWhatANewZoneGetsAndLoses(t *testing.T) {
	keyed := func() Input {
		in := autoscaled(separate)
		in.Traits.Zone = attached.Zone
		eachWeb(in, func(pool *cloud.Pool) {
			pool.Unexpressed, pool.Config.Zones = []string{"a disk key"}, []spec.Zone{pool.Config.Zones[0]}
		})
		return in
	}

	in := keyed()
	addZone(&in)
	steps := stepsByID(t, &in)
	assert.Equal(t, "id-web-a", in.Ledger.Items["pool/web/zone/c"].Like.ID)
	assert.Equal(t, [2]int{1, 0}, nodeCounts(steps))
	assert.False(t, steps["pool/web/zone/c"].Disruptive)

	in = keyed()
	in.web().Zones = []spec.Zone{{Name: "c"}, {Name: "d"}}
	steps = stepsByID(t, &in)
	assert.Equal(t, "id-web-a", in.Ledger.Items["pool/web/zone/d"].Like.ID, "a pool that moves to other zones")
	assert.Equal(t, [2]int{8, 8}, nodeCounts(steps))

	in = keyed()
	in.web().Zones[1].Subnet = "new"
	steps = stepsByID(t, &in)
	assert.Equal(t, "id-web-a", in.Ledger.Items["pool/web/zone/b"].Like.ID)
	assert.Equal(t, [2]int{4, 4}, nodeCounts(steps))
	assert.Empty(t, steps["pool/web/zone/b"].Loses)

	in = keyed()
	in.web().Zones[0].Subnet, in.web().Zones[1].Subnet = "new", "new"
	assert.Equal(t, []string{"a disk key"}, stepsByID(t, &in)["pool/web/zone/b"].Loses, "its only model goes first")
}

func TestADeletedPoolOfAnotherToolIsOnlyReported(t *testing.T) {
	for _, name := range []string{"web", "next"} {
		in := settled(placed)
		in.liveWeb().Unexpressed, in.liveWeb().Config.Labels = []string{"a disk key"}, map[string]string{"tier": "web", "team": "a"}
		require.Empty(t, stepsByID(t, &in))

		delete(in.Pools, "pool/web")
		in.web().Name = name
		made := Make(in, nil)
		assert.Equal(t, []string{"a disk key", "labels.team"}, made.Steps[0].Loses)
		repairs, reason := Repairs(made.Steps, &record.Check{Drift: Public(made.Steps)})
		assert.Empty(t, repairs)
		assert.NotEmpty(t, reason)
	}
}

func TestNodesAreCountedAndChecked(t *testing.T) {
	fail := func(in *Input) { in.liveWeb().Nodes[0].State = cloud.Failed }
	for _, test := range []struct {
		name    string
		traits  cloud.Traits
		edit    func(*Input)
		counts  [2]int
		checked int
	}{
		{"growth", attached, func(in *Input) { in.web().SizePerZone = new(5) }, [2]int{6, 0}, 1},
		{"growth in separate zones", separate, func(in *Input) { in.web().SizePerZone = new(5) }, [2]int{6, 0}, 1},
		{"a shrink", placed, func(in *Input) { in.web().SizePerZone = new(1) }, [2]int{0, 2}, 0},
		{"a label", placed, func(in *Input) { in.web().Labels = nil }, [2]int{}, 0},
		{"a zone attached", attached, addZone, [2]int{2, 0}, 1},
		{"a zone placed", placed, addZone, [2]int{2, 0}, 1},
		{"a zone dropped", attached, func(in *Input) { in.web().Zones = in.web().Zones[:1] }, [2]int{0, 2}, 0},
		{"a mend", attached, fail, [2]int{1, 1}, 1},
		{"a mend beside a label", placed, func(in *Input) { fail(in); in.web().Labels = nil }, [2]int{1, 1}, 1},
		{"an upgrade", placed, func(in *Input) { in.Spec.Spec.Version = "1.35" }, [2]int{5, 5}, 2},
	} {
		t.Run(test.name, func(t *testing.T) {
			in := settled(test.traits)
			test.edit(&in)
			pending, _ := Make(in, nil).Pending(in)
			assert.Len(t, pending.Pools, test.checked)
			assert.Equal(t, test.counts, nodeCounts(stepsByID(t, &in)))
		})
	}

	in := settled(separate)
	in.Spec.Spec.Pools, in.Spec.Spec.Addons = in.Spec.Spec.Pools[:1], in.Spec.Spec.Addons[1:]
	in.Spec.Spec.Addons[0].Version = "2.0"
	pending, needed := Make(in, nil).Pending(in)
	assert.True(t, needed)
	assert.Equal(t, cloud.Pending{
		ClusterID: "id", Addons: in.Spec.Spec.Addons, RemovedAddons: []string{"metrics"}, RemovedPools: []string{"id-web-a", "id-web-b"},
	}, pending)
}

func TestAnUpgradeShowsItsSideEffects(t *testing.T) {
	in := settled(placed)
	in.Spec.Spec.Version = "1.35"
	in.Pools["pool/system"].Found.Upgrade = []cloud.SideEffect{{Field: "image", From: "old", To: "new"}}
	step := stepsByID(t, &in)["pool/system"]
	assert.Equal(t, "replaces 1 node, 1 at a time", step.Note)
	assert.Contains(t, encode(step.Changes), `{"field":"image","from":"old","to":"new"`)
}

func TestUnattendedMendingStopsAboveAThird(t *testing.T) {
	for _, test := range []struct {
		perZone, failed int
		mended          bool
	}{{1, 1, true}, {2, 2, false}, {3, 2, true}, {3, 3, false}} {
		in := settled(placed)
		in.web().SizePerZone, in.liveWeb().Config.Size = &test.perZone, new(2*test.perZone)
		fill(in.liveWeb(), test.perZone)
		in.liveWeb().Nodes[0].State = cloud.Failed
		checked := Make(in, nil).Steps
		running := Only(checked, Public(checked))[0]

		for i := range test.failed {
			in.liveWeb().Nodes[i].State = cloud.Failed
		}
		steps := Make(in, nil).Steps
		repairs, reason := Repairs(steps, nil)
		assert.Equal(t, test.mended, len(repairs) == 1, "%+v: %s", test, reason)
		assert.Equal(t, test.mended, Next(in, running, Past{}).Fail == nil, "%+v, failed since the check", test)
		assert.NotNil(t, Next(in, steps[0], Past{}).Broken, "an apply mends them all")
	}
}

func TestAWorkingNodeIsRemovedOnlyWithConsent(t *testing.T) {
	for _, traits := range []cloud.Traits{attached, placed} {
		in := settled(traits)
		pool := in.liveWeb()
		pool.Nodes = append(pool.Nodes, pool.Nodes[0])
		pool.Nodes[4].ID, pool.Nodes[4].Problem = "stuck", cloud.Errorf(cloud.Conflict, "it could not be drained")
		step := accept(t, &in)
		assert.Equal(t, record.Mend, step.Action)
		assert.True(t, step.Disruptive)
	}
}

func TestAPoolWithUnevenZonesUpgrades(t *testing.T) {
	in := settled(attached)
	pool := in.liveWeb()
	pool.Autoscaled, pool.Nodes = true, pool.Nodes[:2]
	require.Empty(t, stepsByID(t, &in), "a zone may be empty")

	in.Spec.Spec.Version, in.Cluster.Found.Version = "1.35", "1.35.0"
	step := accept(t, &in)
	assert.Equal(t, UpgradeNode, step.First.Op)
	pool.Nodes[0].Version, pool.Nodes[1].Version, pool.Nodes[1].State = "1.35.0", "1.35.0", cloud.Creating
	assert.Equal(t, "nodes: 1 of 2 nodes are ready", Next(in, step, Past{Upgraded: true}).Wait)
	pool.Nodes[1].State = cloud.Ready
	assert.True(t, Next(in, step, Past{Upgraded: true}).Done)
}

func TestANodeThatTheCloudWillNotBringBackIsAskedFor(t *testing.T) {
	in := settled(attached)
	in.liveWeb().Nodes, in.liveWeb().State = in.liveWeb().Nodes[:3], cloud.Failed
	steps := Make(in, nil).Steps
	require.Equal(t, []string{"mend pool/web/zone/b"}, lines(steps))
	assert.Equal(t, []string{cloud.FieldSize}, steps[0].First.Fields)
	assert.Equal(t, 1, steps[0].NodesAdded)

	in.Spec.Spec.Version, in.Cluster.Found.Version = "1.35", "1.35.0"
	assert.Equal(t, UpdatePool, accept(t, &in).First.Op, "before an upgrade takes another")
}
