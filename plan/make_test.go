package plan

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

func TestFirstApplyLooksAlikeOnEveryCloud(t *testing.T) {
	for _, traits := range []cloud.Traits{attached, placed, separate} {
		made := Make(Input{Spec: declared(), Owner: us, Traits: traits}, nil)
		assert.Equal(t, []string{
			"create cluster", "create pool/system", "create pool/system/zone/a",
			"create pool/web", "create pool/web/zone/a", "create pool/web/zone/b", "create addon/certs", "create addon/metrics",
		}, lines(made.Steps))
		assert.Equal(t, &Write{Op: CreateCluster, Key: "cluster", Once: true}, made.Steps[0].First)
		assert.Equal(t, traits.FirstPoolBundled, made.Ledger.Items["pool/system"].Bundled)
		assert.Subset(t, made.Steps[7].After, []string{"addon/certs", "pool/system/zone/a"})
		assert.Empty(t, Make(settled(traits), nil).Steps)
	}
}

func TestMake(t *testing.T) {
	for _, test := range []struct {
		name   string
		traits cloud.Traits
		edit   func(*Input)
		want   []string
	}{
		{"grow", attached, func(in *Input) { in.web().SizePerZone = new(3) }, []string{"update pool/web"}},
		{"shrink to zero", separate, func(in *Input) { in.web().SizePerZone = new(0) }, []string{"update pool/web !"}},
		{"the same total", placed, func(in *Input) { in.web().SizePerZone, in.web().Size = nil, new(4) }, nil},
		{"a size that an autoscaler owns", attached, func(in *Input) { in.web().SizePerZone, in.liveWeb().Autoscaled = new(9), true }, nil},
		{"bounds below the size", placed, func(in *Input) {
			in.web().SizePerZone, in.web().Autoscale = nil, &spec.Autoscale{Max: 1}
		}, []string{"update pool/web !"}},
		{"a label of ours dropped", attached, func(in *Input) { in.web().Labels = nil }, []string{"update pool/web"}},
		{"a label of theirs", attached, func(in *Input) { in.liveWeb().Config.Labels["team"] = "a" }, nil},
		{"zones in another order", placed, func(in *Input) { slices.Reverse(in.web().Zones) }, nil},
		{"a zone attached", attached, addZone, []string{"create pool/web/zone/c"}},
		{"a zone placed", placed, addZone, []string{"create pool/web/zone/c !"}},
		{"a separate zone", separate, addZone, []string{"create pool/web/zone/c"}},
		{"a zone dropped", separate, func(in *Input) { in.web().Zones = in.web().Zones[:1] }, []string{"delete pool/web/zone/b !"}},
		{"a subnet", attached, func(in *Input) { in.web().Zones[1].Subnet = "new" }, []string{"replace pool/web/zone/b !"}},
		{"a pool dropped", separate, func(in *Input) { in.Spec.Spec.Pools = in.Spec.Spec.Pools[:1] }, []string{"delete pool/web !"}},
		{"a marker removed", attached, func(in *Input) { in.liveWeb().Owner = "" }, []string{"update pool/web"}},
		{"a failed node", attached, func(in *Input) { in.liveWeb().Nodes[3].State = cloud.Failed }, []string{"mend pool/web/zone/b"}},
		{"a node on its way", placed, func(in *Input) { in.liveWeb().Nodes[0].State = cloud.Creating }, []string{"wait pool/web"}},
		{"an empty list of nodes", attached, func(in *Input) { in.liveWeb().Nodes = nil }, []string{"wait pool/web/zone/a", "wait pool/web/zone/b"}},
		{"an upgrade", attached, func(in *Input) { in.Spec.Spec.Version = "1.36" }, []string{"upgrade cluster", "upgrade pool/system !", "upgrade pool/web !"}},
		{"an upgrade that the cloud rolls", separate, func(in *Input) {
			in.Spec.Spec.Version, in.Traits.UpgradeRollsNodes = "1.35", true
		}, []string{"upgrade cluster !"}},
		{"an upgrade cut short in the last zone", separate, func(in *Input) {
			in.Pools["pool/web/zone/b"].Found.Nodes[0].Version = "1.33.1"
		}, []string{"upgrade pool/web !"}},
		{"an addon's version", placed, func(in *Input) { in.Spec.Spec.Addons[1].Version = "2.0" }, []string{"upgrade addon/certs"}},
		{"an addon's value dropped", placed, func(in *Input) { in.Spec.Spec.Addons[1].Values = nil }, []string{"update addon/certs"}},
		{"a value that takes a reinstall", placed, func(in *Input) {
			in.liveCerts().Values, in.liveCerts().Reinstall = nil, []string{cloud.FieldValues}
		}, []string{"replace addon/certs !"}},
		{"addons dropped", placed, func(in *Input) { in.Spec.Spec.Addons = nil }, []string{"delete addon/metrics !", "delete addon/certs !"}},
		{"an essential addon dropped", placed, func(in *Input) {
			in.Spec.Spec.Addons, in.liveCerts().Essential = nil, true
		}, []string{"delete addon/metrics !", "release addon/certs"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			in := settled(test.traits)
			test.edit(&in)
			made := Make(in, declared().Spec.Addons)
			require.Nil(t, made.Error)
			assert.Equal(t, test.want, lines(made.Steps))
			for i, step := range made.Steps {
				for _, id := range slices.Concat(step.After, step.Behind) {
					assert.True(t, slices.ContainsFunc(made.Steps[:i], func(s Step) bool { return s.ID == id }), "%s comes before %s", id, step.ID)
				}
			}
		})
	}
}

func addZone(in *Input) { in.web().Zones = append(in.web().Zones, spec.Zone{Name: "c"}) }

func TestMakeRefuses(t *testing.T) {
	for want, edit := range map[string]func(*Input){
		"it belongs to owner them":      func(in *Input) { in.Cluster.Found.Owner = them },
		`the pool "web" (id-web)`:       func(in *Input) { in.liveWeb().Owner = them },
		"it carries no owner marker":    func(in *Input) { in.Cluster.Found.Owner, in.Cluster.Found.ID = "", "namesake" },
		"flavor of pool web":            func(in *Input) { in.web().Flavor, in.liveWeb().Autoscaled = "huge", true },
		"cloudName of pool web":         func(in *Input) { in.web().CloudName = "other" },
		"cannot be downgraded":          func(in *Input) { in.Spec.Spec.Version = "1.33" },
		"would trail the control plane": func(in *Input) { in.Spec.Spec.Version = "1.37" },
		"there is no such call":         func(in *Input) { in.Spec.Spec.Version, in.Traits.NoUpgrade = "1.35", "there is no such call" },
		"the cloud demands 9":           func(in *Input) { in.Traits.MinNodes = 9 },
		"the cluster has stopped":       func(in *Input) { in.Cluster.Found.State = cloud.Stopped },
		"is being deleted":              func(in *Input) { in.Cluster.Found.State = cloud.Deleting },
	} {
		t.Run(want, func(t *testing.T) {
			in := settled(attached)
			edit(&in)
			made := Make(in, nil)
			require.NotNil(t, made.Error)
			assert.Contains(t, made.Error.Message, want)
			assert.NotEmpty(t, made.Error.Hint)
			assert.Empty(t, made.Steps)
		})
	}
}

func TestNothingIsPlannedFromUnknown(t *testing.T) {
	in := settled(attached)
	in.Pools["pool/system"] = Seen[cloud.Pool]{Err: unreadable}
	in.Addons["addon/certs"], in.Addons["addon/metrics"] = Seen[cloud.Addon]{Err: unreadable}, Seen[cloud.Addon]{}
	in.web().Labels, in.web().Zones = nil, in.web().Zones[:1]

	made := Make(in, nil)
	assert.Equal(t, []string{"update pool/web"}, lines(made.Steps), "the rest goes on, but nothing is removed")
	assert.Equal(t, []record.Unread{
		{ID: "pool/system", Error: unreadable}, {ID: "addon/certs", Error: unreadable}, {ID: "addon/metrics", Error: unreadable},
	}, made.Unknown)
	assert.Equal(t, in.Ledger.Items["pool/system"], made.Ledger.Items["pool/system"])

	in.Cluster = Seen[cloud.Cluster]{Err: unreadable}
	for _, made := range []Plan{Make(in, nil), Destroy(in), Forget(in)} {
		assert.Empty(t, made.Steps)
		assert.Len(t, made.Unknown, 1)
		assert.Equal(t, in.Ledger, made.Ledger)
	}
}

func TestRenamedPool(t *testing.T) {
	in := settled(placed)
	in.web().Name = "next"
	steps := Make(in, nil).Steps
	require.Equal(t, []string{"create pool/next", "create pool/next/zone/a", "create pool/next/zone/b", "delete pool/web !"}, lines(steps))
	assert.Equal(t, []string{"pool/next", "pool/next/zone/a", "pool/next/zone/b"}, steps[3].After)

	in.web().CloudName = "web"
	items := Rekeyed(in.Ledger, Units(in.Spec, in.Traits)).Items
	assert.Equal(t, "id-web", items["pool/next"].ID, "the same cloud pool is kept")
	assert.NotContains(t, items, "pool/web")
}

func TestLeaving(t *testing.T) {
	assert.Equal(t, []string{"delete cluster !"}, lines(Destroy(settled(attached)).Steps))
	assert.Equal(t, []string{"delete pool/system !", "delete pool/web !", "delete cluster !"}, lines(Destroy(settled(placed)).Steps))
	assert.Equal(t, []string{"release pool/system", "release pool/web", "release cluster"}, lines(Forget(settled(separate)).Steps))

	in := settled(placed)
	in.Cluster.Found.Owner = them
	assert.Equal(t, cloud.Foreign, Destroy(in).Error.Class)
	assert.Empty(t, Forget(in).Steps)
	in.Cluster.Found.ID = "namesake"
	assert.Nil(t, Destroy(in).Error)
	assert.Empty(t, Destroy(in).Steps)
}

func TestAdoptionChangesOnlyMarkers(t *testing.T) {
	in := settled(attached)
	in.Owner, in.Ledger, in.web().SizePerZone = "heir", record.Ledger{}, new(1)
	require.True(t, in.NeedsAdoption())
	made := Adopt(in)
	assert.Equal(t, []string{"adopt cluster", "adopt pool/system", "adopt pool/web"}, lines(made.Steps))
	assert.Contains(t, made.Steps[0].Note, "owner us")
	assert.Equal(t, MarkPool, made.Steps[2].First.Op)
	assert.Equal(t, []string{"left for the next apply: update pool web (sizePerZone)"}, made.Warnings)

	delete(in.Pools, "pool/web")
	assert.Equal(t, record.CodeUnmapped, Adopt(in).Error.Code)
}

func TestAPoolGoesOnlyAfterTheGrowthThatAnUpgradeCarries(t *testing.T) {
	in := settled(placed)
	in.Spec.Spec.Version, in.web().SizePerZone = "1.35", new(3)
	in.Spec.Spec.Pools = in.Spec.Spec.Pools[1:]
	steps := Make(in, nil).Steps
	require.Equal(t, []string{"upgrade cluster", "upgrade pool/web !", "delete pool/system !"}, lines(steps))
	assert.Contains(t, steps[2].After, "pool/web")
}
