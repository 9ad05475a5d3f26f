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
