package plan

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// accept plans, keeps the plan's ledger, and returns its last step.
func accept(t *testing.T, in *Input) Step {
	made := Make(*in, nil)
	require.NotEmpty(t, made.Steps, made.Error)
	in.Ledger = made.Ledger
	return made.Steps[len(made.Steps)-1]
}

func TestGrowthDoesNotTurnIntoAShrink(t *testing.T) {
	in := settled(attached)
	in.web().SizePerZone = new(3)
	step := accept(t, &in)
	in.liveWeb().Config.SizePerZone = new(5)
	move := Next(in, step, Past{})
	assert.Nil(t, move.Write)
	assert.Equal(t, record.CodeDisruptive, move.Fail.Code)
}

func TestWakingAStarvedPoolDoesNotShrinkIt(t *testing.T) {
	in := settled(placed)
	pool := in.liveWeb()
	pool.Nodes, pool.Health = pool.Nodes[:3], cloud.Health{State: cloud.Failed, Problem: cloud.Errorf(cloud.Capacity, "sold out")}
	step := accept(t, &in)
	move := Next(in, step, Past{})
	assert.Equal(t, pool.Problem, move.Stall)
	assert.Equal(t, UpdatePool, move.Write.Op)

	pool.Config.Size = new(8)
	assert.Equal(t, record.CodeDisruptive, Next(in, step, Past{}).Fail.Code)
}

func TestFailedNodesAreDiagnosedThenReplacedWithinABound(t *testing.T) {
	in := settled(placed)
	in.liveWeb().Nodes[0].State = cloud.Failed
	step := accept(t, &in)
	assert.Equal(t, []string{"a0"}, Next(in, step, Past{}).Broken.IDs)
	assert.Equal(t, &Write{Op: ReplaceNode, Key: "pool/web", Node: "a0", Once: true}, Next(in, step, Past{Rounds: 1, Mending: []string{"a0"}}).Write)
	assert.ErrorContains(t, Next(in, step, Past{Rounds: maxRounds}).Fail, "rounds of repair")

	in.liveWeb().Nodes[0].State = cloud.Stopped
	assert.ErrorContains(t, Next(in, step, Past{}).Fail, "a node has stopped (node a0)")
	assert.Contains(t, Next(in, step, Past{}).Fail.Hint, "start or delete its machine")
}

func TestUpgradeKeepsItsBoundAndStopsAtAFailure(t *testing.T) {
	in := settled(placed)
	in.Spec.Spec.Version, in.Cluster.Found.Version = "1.35", "1.35.0"
	step, nodes := accept(t, &in), in.liveWeb().Nodes
	assert.Equal(t, "a0", step.First.Node)

	nodes[0].State = cloud.Deleting
	assert.Contains(t, Next(in, step, Past{Upgraded: true}).Wait, "3 still to replace")
	in.Spec.Spec.Upgrade = &spec.Upgrade{MaxUnavailable: 2}
	assert.Equal(t, "a1", Next(in, step, Past{Upgraded: true}).Write.Node)

	nodes[0].State = cloud.Failed
	assert.ErrorContains(t, Next(in, step, Past{Upgraded: true}).Fail, "the upgrade stopped")
}

func TestUpgradeTakesSeparateZonesInTurn(t *testing.T) {
	in := settled(separate)
	in.Spec.Spec.Version, in.Cluster.Found.Version = "1.35", "1.35.0"
	step := accept(t, &in)
	in.Pools["pool/web/zone/a"].Found.Nodes[0].State = cloud.Deleting
	assert.Nil(t, Next(in, step, Past{Upgraded: true}).Write)
}

func TestWritesWaitForAnIdleCluster(t *testing.T) {
	in := settled(separate)
	in.web().Labels = nil
	step := accept(t, &in)
	in.Cluster.Found.Health = cloud.Health{State: cloud.Updating, Detail: "RECONCILING"}
	move := Next(in, step, Past{})
	assert.Nil(t, move.Write)
	assert.Contains(t, move.Wait, "RECONCILING")
}

func TestAWriteKeepsWhatOthersPutOnAPool(t *testing.T) {
	in := settled(placed)
	theirs := spec.Taint{Key: "theirs", Effect: "NoSchedule"}
	in.liveWeb().Config.Labels["team"], in.liveWeb().Config.Taints = "a", []spec.Taint{theirs}
	in.web().Labels = map[string]string{"new": "yes"}
	want := in.Wanted(*accept(t, &in).First)
	assert.Equal(t, map[string]string{"team": "a", "new": "yes"}, want.Labels)
	assert.Equal(t, []spec.Taint{theirs}, want.Taints)
	assert.Equal(t, 6, *in.Wanted(Write{Op: AttachZone, Key: "pool/web", Zone: "c"}).Size)
}

func TestAPlacedZoneCountsItsOwnNodes(t *testing.T) {
	in := settled(placed)
	zone := Step{Step: record.Step{ID: "pool/web/zone/b", Action: record.Create}, Keys: []string{"pool/web"}}
	move := Next(in, zone, Past{})
	assert.True(t, move.Done)
	assert.Equal(t, &record.Count{Ready: 2, Wanted: 2}, move.Share)

	in.liveWeb().Nodes = in.liveWeb().Nodes[:3]
	move = Next(in, zone, Past{})
	assert.Equal(t, &record.Count{Ready: 1, Wanted: 2}, move.Share)
	assert.Equal(t, &record.Count{Ready: 3, Wanted: 4}, move.Nodes, "the whole pool's nodes are still what counts as progress")
}

func TestARoundOfRepairTakesABoundedNumberOfNodes(t *testing.T) {
	in := settled(placed)
	for i := range 5000 {
		in.liveWeb().Nodes = append(in.liveWeb().Nodes, cloud.Node{ID: fmt.Sprint("failed-", i), Zone: "a", Health: cloud.Health{State: cloud.Failed}})
	}
	step := accept(t, &in)
	assert.Len(t, Next(in, step, Past{}).Broken.IDs, maxNodesPerRound)
}

func TestASecretThatAFailedJobMayHaveWrittenStaysHidden(t *testing.T) {
	for _, key := range []string{"replicas", "dsn"} {
		in := settled(placed)
		in.Spec.Spec.Addons[1].Values[key] = map[string]any{"$secret": "db"}
		accept(t, &in)
		in.liveCerts().Values[key] = "hunter2"

		in.Spec = declared()
		step := accept(t, &in)
		require.Len(t, step.Changes, 1, key)
		assert.JSONEq(t, `"(secret)"`, string(step.Changes[0].From), key)
	}
}

func TestANodeThatOnlyAPersonCanHelpIsNamed(t *testing.T) {
	in := settled(placed)
	in.liveWeb().Nodes[0].Health = cloud.Health{State: cloud.Updating, Detail: "Abnormal"}
	assert.Contains(t, Next(in, accept(t, &in), Past{}).Wait, "node a0: Abnormal")

	in.liveWeb().Nodes[0].State = cloud.Stopped
	assert.Contains(t, Make(in, nil).Steps[0].Note, "this step fails until it is started")
}

func TestAGrowthThatHasBecomeAShrinkIsRefusedByItsField(t *testing.T) {
	in := settled(attached)
	in.web().SizePerZone = new(3)
	approved := Public(Make(in, nil).Steps)
	in.liveWeb().Config.SizePerZone = new(5)
	assert.ErrorContains(t, Exceeds(Make(in, nil).Steps, approved), "sizePerZone")
}
