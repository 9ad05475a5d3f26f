package plan

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// withKubernetes gives each node of pool web a ready Node of its own name, of which some are cordoned by us.
func withKubernetes(in *Input, cordoned ...string) {
	var nodes []KubeNode
	for i, node := range in.liveWeb().Nodes {
		in.liveWeb().Nodes[i].Kube.Name = node.ID
		found := KubeNode{KubeIdentity: cloud.KubeIdentity{Name: node.ID}, Ready: true}
		if slices.Contains(cordoned, node.ID) {
			found.DrainedFor = "pool/web"
		}
		nodes = append(nodes, found)
	}
	in.Kube = KubernetesWith(nodes)
}

func grow(in *Input, state cloud.State, nodes int) {
	web := in.liveWeb()
	web.Config.Size = new(target(web) + nodes)
	for i := range nodes {
		web.Nodes = append(web.Nodes, cloud.Node{ID: fmt.Sprint("new", i), Zone: "a", Health: cloud.Health{State: state}})
	}
}

func TestRollMoves(t *testing.T) {
	for name, c := range map[string]struct {
		cloud           func(*Input)
		cordoned, empty []string
		closed          bool
		write           string
		evict           []string
	}{
		"it grows first":                        {cloud: func(*Input) {}, write: "update pool web: size (to 6)"},
		"nothing goes until the surge is ready": {cloud: func(in *Input) { grow(in, cloud.Creating, 2) }},
		"a batch drains side by side":           {cloud: func(in *Input) { grow(in, cloud.Ready, 2) }, evict: []string{"a1", "b1"}},
		"the first that is empty goes": {
			cloud: func(in *Input) { grow(in, cloud.Ready, 2) }, cordoned: []string{"a1", "b1"}, empty: []string{"b1"},
			write: "upgrade node b1 of pool web", evict: []string{"a1", "b1"},
		},
		"a closed window takes no node": {cloud: func(in *Input) { grow(in, cloud.Ready, 2) }, closed: true},
		"but sees a drain through": {
			cloud: func(in *Input) { grow(in, cloud.Ready, 2) }, closed: true, cordoned: []string{"b1"}, evict: []string{"b1"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			in := settled(placed)
			in.Traits.RemovesNodes, in.Roll = true, &record.RollRequest{Pool: "web", All: true}
			in.web().Upgrade = &spec.Upgrade{MaxSurge: "50%"}
			withKubernetes(&in)
			made := Make(in, nil)
			require.Equal(t, []string{"roll pool/web !"}, lines(made.Steps))
			step := made.Steps[0]
			assert.Equal(t, []int{4, 4, 4, 2}, []int{step.NodesAdded, step.NodesRemoved, step.NodesDrained, step.NodesSurge})

			in.Ledger, in.WindowClosed = made.Ledger, c.closed
			c.cloud(&in)
			withKubernetes(&in, c.cordoned...)
			in.Kube.Empty = map[string]bool{}
			for _, node := range c.empty {
				in.Kube.Empty[node] = true
			}
			move := Next(in, step, Past{Began: true})
			require.Nil(t, move.Fail)
			assert.Equal(t, c.evict, move.Drain.Evict)
			if c.write == "" {
				assert.Nil(t, move.Write)
			} else {
				assert.Equal(t, c.write, move.Write.String())
			}
		})
	}
}

func TestRollHoldsAndRestoresAnAutoscaler(t *testing.T) {
	in := settled(placed)
	bounds := &spec.Autoscale{Min: 1, Max: 9}
	in.web().SizePerZone, in.web().Autoscale, in.liveWeb().Config.Autoscale = nil, bounds, bounds
	in.Traits.RemovesNodes, in.Roll = true, &record.RollRequest{Pool: "web", All: true}
	in.web().Upgrade = &spec.Upgrade{MaxSurge: "1"}
	made := Make(in, nil)
	in.Ledger, in.Roll = made.Ledger, nil
	held := in.Wanted(*made.Steps[0].First)
	assert.Nil(t, held.Autoscale)
	assert.Equal(t, 4, *held.Size)

	// The roll is cancelled, and a plain apply clears up.
	in.liveWeb().Config.Autoscale = nil
	made = Make(in, nil)
	require.Equal(t, []string{"update pool/web"}, lines(made.Steps))
	in.Ledger = made.Ledger
	restored := in.Wanted(*made.Steps[0].First)
	assert.Equal(t, bounds, restored.Autoscale)
	assert.Equal(t, 4, *restored.Size)
}

func TestReplacementIsPlanned(t *testing.T) {
	in := settled(placed)
	in.Traits.RemovesNodes, in.PoolNames = true, []string{"web", "web-r2"}
	in.web().Flavor, in.web().SizePerZone, in.web().Autoscale = "huge", nil, &spec.Autoscale{Min: 1, Max: 9}
	in.liveWeb().Config.Autoscale = in.web().Autoscale
	made := Make(in, nil)
	require.Equal(t, []string{"replace pool/web !"}, lines(made.Steps))
	step := made.Steps[0]
	assert.Equal(t, []int{4, 4, 1}, []int{step.NodesAdded, step.NodesRemoved, step.NodesSurge}, "from the live size")
	assert.Equal(t, "web-r3", made.Ledger.Items["pool/web"].Name, "web-r2 is somebody else's")
	assert.Equal(t, "id-web", made.Ledger.Items["pool/web@1"].ID)

	// The file is reverted before the new pool was made.
	in.Ledger, in.web().Flavor = made.Ledger, "large"
	in.Pools["pool/web@1"], in.Pools["pool/web"] = in.Pools["pool/web"], Seen[cloud.Pool]{}
	made = Make(in, nil)
	assert.Empty(t, made.Steps)
	assert.Equal(t, "id-web", made.Ledger.Items["pool/web"].ID)
	assert.NotContains(t, made.Ledger.Items, "pool/web@1")
}

func TestCordonOfAnEarlierJobIsTakenOff(t *testing.T) {
	in := settled(attached)
	in.Ledger.Intents = map[string]record.Intent{"pool/web/zone/a": {}}
	require.True(t, Make(in, nil).NeedsKubernetes(in))
	withKubernetes(&in, "a0")
	made := Make(in, nil)
	require.Equal(t, []string{"update pool/web"}, lines(made.Steps))
	move := Next(in, made.Steps[0], Past{})
	assert.False(t, move.Done)
	assert.Equal(t, []string{"a0"}, move.Drain.Uncordon)
}

// withNewFlavor accepts a plan that changes the flavor of pool web in place, and has the cloud make that change.
func withNewFlavor(t *testing.T, in *Input) Step {
	in.Traits.RemovesNodes = true
	in.Traits.Pool = cloud.Rules{fieldFlavor: {Mutability: cloud.InPlace, NewNodes: true}}
	in.web().Flavor = "huge"
	step := accept(t, in)
	in.liveWeb().Config.Flavor = "huge"
	return step
}

func TestRollForAChangedFieldSurges(t *testing.T) {
	in := settled(placed)
	step := withNewFlavor(t, &in)
	assert.Equal(t, 1, step.NodesSurge)
	assert.Equal(t, "update pool web: size (to 5)", Next(in, step, Past{Began: true}).Write.String())
	grow(&in, cloud.Creating, 1)
	assert.Nil(t, Next(in, step, Past{Began: true}).Write)

	in = settled(placed)
	in.Traits.RemovesNodes, in.Roll = true, &record.RollRequest{Pool: "web", All: true}
	assert.Zero(t, accept(t, &in).NodesSurge, "a roll that is asked for keeps the default")
}

func TestRevertKeepsTheNodesThatNeverChanged(t *testing.T) {
	for name, c := range map[string]struct {
		surge          cloud.State
		meanwhile      func(*Input)
		added, removed int
	}{
		"the surge goes":           {surge: cloud.Ready, removed: 1},
		"a surge that failed goes": {surge: cloud.Failed, removed: 1},
		"after a second try":       {surge: cloud.Ready, removed: 1, meanwhile: func(in *Input) { in.Ledger = Make(*in, nil).Ledger }},
		"a node that was replaced goes too": {surge: cloud.Ready, added: 1, removed: 2, meanwhile: func(in *Input) {
			in.liveWeb().Nodes[0].ID = "successor"
		}},
		"all go if ids prove nothing": {surge: cloud.Ready, added: 4, removed: 5, meanwhile: func(in *Input) {
			in.Traits.ReinstallsNodes = true
		}},
		"all go after a third flavor": {surge: cloud.Ready, added: 4, removed: 5, meanwhile: func(in *Input) {
			in.web().Flavor = "vast"
			in.Ledger = Make(*in, nil).Ledger
			in.liveWeb().Config.Flavor = "vast"
		}},
	} {
		t.Run(name, func(t *testing.T) {
			in := settled(placed)
			withNewFlavor(t, &in)
			grow(&in, c.surge, 1)
			if c.meanwhile != nil {
				c.meanwhile(&in)
			}
			in.web().Flavor = "large"
			step := accept(t, &in)
			assert.Equal(t, []int{c.added, c.removed}, []int{step.NodesAdded, step.NodesRemoved})
			if c.added == 0 {
				in.liveWeb().Config.Flavor = "large"
				write := Next(in, step, Past{Began: true}).Write
				assert.Equal(t, []any{RemoveNodes, "new0"}, []any{write.Op, write.Node})
			}
		})
	}
}

func TestAcceptingDriftIsNoRevert(t *testing.T) {
	in := settled(placed)
	in.liveWeb().Config.Flavor = "theirs"
	withNewFlavor(t, &in)
	in.web().Flavor = "theirs"
	assert.Equal(t, 4, accept(t, &in).NodesRemoved, "no node has that flavor")
}

func TestRollWarnsIfPodsHaveNowhereToGo(t *testing.T) {
	in := settled(placed)
	in.Traits.RemovesNodes, in.Roll = true, &record.RollRequest{Pool: "system", All: true}
	assert.Empty(t, Make(in, nil).Warnings)

	in.Spec.Spec.Pools = in.Spec.Spec.Pools[:1]
	delete(in.Pools, "pool/web")
	delete(in.Ledger.Items, "pool/web")
	assert.Regexp(t, "no other node to go to.*upgrade.maxSurge", Make(in, nil).Warnings)
	in.Spec.Spec.Upgrade = &spec.Upgrade{MaxSurge: "1"}
	assert.Empty(t, Make(in, nil).Warnings)
}

func TestIdleRollMentionsAll(t *testing.T) {
	in := settled(placed)
	in.Roll = &record.RollRequest{}
	assert.Regexp(t, "--all", Make(in, nil).Warnings)
	in.liveWeb().Nodes[0].Outdated = "a patch"
	assert.Empty(t, Make(in, nil).Warnings)
}

func TestARollKeepsToItsNodesWhenTheCloudStopsSayingWhatTheyLack(t *testing.T) {
	in := settled(placed)
	in.Traits.RemovesNodes, in.Roll = true, &record.RollRequest{Pool: "web"}
	in.web().Upgrade = &spec.Upgrade{MaxSurge: "1"}
	setOutdated := func(lacks string) {
		for i := range in.liveWeb().Nodes {
			in.liveWeb().Nodes[i].Outdated = lacks
		}
	}
	setOutdated("a patch")
	made := Make(in, nil)
	in.Ledger = made.Ledger
	grow(&in, cloud.Ready, 1)
	setOutdated("")

	move := Next(in, made.Steps[0], Past{Began: true})
	require.NotNil(t, move.Write)
	assert.Equal(t, UpgradeNode, move.Write.Op)
}

func TestRollCountsNodesThatAreRebuiltInPlace(t *testing.T) {
	for surge, rebuilt := range map[string]int{"0": 4, "1": 2} {
		in := settled(attached)
		in.Traits.RemovesNodes, in.Traits.UpdatesNodesInPlace = true, true
		in.Roll, in.web().Upgrade = &record.RollRequest{Pool: "web", All: true}, &spec.Upgrade{MaxSurge: surge}
		assert.Equal(t, rebuilt, accept(t, &in).NodesRebuilt)
	}
}

func TestTakeoverSaysNothingOfARestart(t *testing.T) {
	in := settled(placed)
	in.Traits.RemovesNodes = true
	in.Traits.Pool = cloud.Rules{fieldFlavor: {Mutability: cloud.Restarts, Note: "the cloud restarts the nodes"}}
	in.web().Flavor = "huge"
	withKubernetes(&in)
	step := accept(t, &in)
	require.Equal(t, record.Replace, step.Action)
	assert.Equal(t, []string{`flavor: "large" -> "huge"`}, spelt(step.Changes))
}
