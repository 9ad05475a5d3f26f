package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
)

// nextNodes brings the nodes of a zone, or of all, to the pool's target.
func (d decider) nextNodes(unit Unit, have *cloud.Pool, zone string) (move Move) {
	nodes := d.tallyNodes(unit, have, zone)
	defer func() { move.Nodes = new(nodes.shown()) }()
	// An autoscaled pool may be settled without the successor of the last node that was replaced.
	replacing := d.past.Upgraded && nodes.moving+len(nodes.failed) > 0
	if nodes.done(have) && !replacing {
		return Move{Done: true}
	}
	if trouble, found := d.nodeTrouble(unit, have, nodes); found {
		return trouble
	}
	if nodes.settled() && !replacing {
		return waitFor("the pool to finish its operation%s", inParens(have.Detail))
	}
	return waitFor("nodes: %s", nodes)
}

// nodeTrouble returns the move for nodes that will not become ready by waiting alone.
func (d decider) nodeTrouble(unit Unit, have *cloud.Pool, nodes nodeTally) (Move, bool) {
	switch {
	case len(nodes.noCapacity) > 0 || lacksCapacity(have.Problem):
		return d.awaitCapacity(unit, have, nodes), true
	case nodes.stuck != nil && have.State == cloud.Ready:
		move := disrupt(tryAgain(unit))
		move.Stall = cmp.Or(have.Problem, nodes.stuck)
		return move, true
	case nodes.missing > 0:
		return d.resendSize(unit, have), true
	case len(nodes.failed) > 0:
		return d.mend(unit, have, nodes), true
	case have.State == cloud.Failed && !nodes.short || have.State == cloud.Stopped:
		const hint = "the pool is kept; mend it in the cloud, or rename it to get a new one"
		return Move{Fail: unhealthy("the pool", have.Health, hint)}, true
	}
	return Move{}, false
}

// tryAgain wakes a pool that has given up on reaching its size.
func tryAgain(unit Unit) Write {
	return Write{Op: UpdatePool, Key: unit.Key, Fields: []string{cloud.FieldSize}, From: "to try again"}
}

// awaitCapacity keeps the pool, and asks again where the cloud has stopped trying.
func (d decider) awaitCapacity(unit Unit, have *cloud.Pool, nodes nodeTally) Move {
	var node cloud.Node
	if len(nodes.noCapacity) > 0 {
		node = nodes.noCapacity[0]
	}
	move := Move{Stall: cmp.Or(node.Problem, have.Problem)}
	switch {
	case node.ID != "" && node.State == cloud.Failed && !d.Traits.NoNodeReplacement:
		move.Write = &Write{Op: ReplaceNode, Key: unit.Key, Node: node.ID, Once: true}
	case have.State == cloud.Failed:
		resendSize := d.resendSize(unit, have)
		move.Write, move.disruptive = resendSize.Write, resendSize.disruptive
	}
	return move
}

// resendSize sends the declared size again, which shrinks a pool that somebody has grown since.
func (d decider) resendSize(unit Unit, have *cloud.Pool) Move {
	write := tryAgain(unit)
	return Move{Write: &write, disruptive: d.wantedSize(write) < target(have)}
}

func (d decider) mend(unit Unit, have *cloud.Pool, nodes nodeTally) Move {
	if reason := tooManyFailed(have); reason != "" && d.step.Unattended && d.step.Action != record.Create {
		refusal := record.Refusal(record.CodeDisruptive, "%s", reason)
		return Move{Fail: refusal.WithHint("find out why they failed, then apply")}
	}
	var ids []string
	for _, node := range nodes.failed {
		if slices.Contains(d.past.Mending, node.ID) {
			write := Write{Op: ReplaceNode, Key: unit.Key, Node: node.ID, Once: true}
			if d.Traits.ReinstallsNodes {
				write.From = fmt.Sprintf("repair %d", d.past.Rounds)
			}
			if d.mendsByRemoval(unit, have) {
				write.Op, write.Size = RemoveNodes, new(target(have))
			}
			return onIdlePool(send(write), have)
		}
		// A stopped node is somebody's decision, and not ours to replace.
		if node.ID != "" && node.State == cloud.Failed {
			ids = append(ids, node.ID)
		}
	}
	first := nodes.failed[0]
	first.Problem = cmp.Or(first.Problem, have.Problem)
	hint := "the pool is kept; once the cause is gone, the same apply goes on"
	if first.State == cloud.Stopped {
		hint = "a stopped node is never replaced: start or delete its machine, and the same apply goes on"
	}
	cause := unhealthy("a node", first.Health, hint)
	if first.ID != "" {
		cause.Message += " (node " + first.ID + ")" // an id can fill a line, so it follows the cause
	}
	switch {
	case d.past.Upgraded:
		cause.Message = "the upgrade stopped: " + cause.Message
		return Move{Fail: cause}
	case nodes.moving > 0:
		// Those still on their way may fail alike, and one round should take them all.
		return waitFor("nodes: %s", nodes)
	case len(ids) == 0 || d.Traits.NoNodeReplacement && !d.mendsByRemoval(unit, have):
		return Move{Fail: cause}
	}
	return d.broken(unit.Key, ids[:min(len(ids), maxNodesPerRound)], cause)
}
