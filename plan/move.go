package plan

import (
	"fmt"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
)

// maxRounds bounds diagnose, repair and await within one step.
const maxRounds = 3

// maxNodesPerRound bounds the nodes of one round, since each of its activities carries all their ids.
const maxNodesPerRound = 200

// Move is the one thing to do about a step now.
type Move struct {
	// Done means that the step's goal shows, ready.
	Done bool
	// Unproven qualifies Done: a dropped value still reads as it did, which may be lag.
	Unproven bool
	// Write is the request to send next.
	Write *Write
	// Stall is what the cloud lacks or objects to. Any Write is to be sent slowly.
	Stall *cloud.Error
	// Broken asks for a diagnosis.
	Broken *Broken
	// Recovering means that the last repair has taken hold: a further failure is a new one.
	Recovering bool
	Fail       *cloud.Error
	// Wait says what is awaited when there is nothing else to do.
	Wait  string
	Nodes *record.Count
	// Share is a zone's own part of Nodes, where its step has to await the whole pool's.
	Share *record.Count
	// Items is what the ledger should learn.
	Items map[string]*record.Item
	// Drain is set in a step that drains, and comes before any Write.
	Drain *Drain
	// OutsideWindow qualifies Wait: nothing is to be done until the maintenance window opens.
	OutsideWindow bool

	disruptive bool
	// takes are the nodes that are to go, and spares those that were cordoned and now stay.
	takes, spares []cloud.Node
}

// Broken is a failure that a repair may mend.
type Broken struct {
	Key string `json:"key"`
	// IDs are the nodes that failed, or the addon's key.
	IDs   []string     `json:"ids"`
	Cause *cloud.Error `json:"cause"`
}

func waitFor(format string, args ...any) Move { return Move{Wait: fmt.Sprintf(format, args...)} }

func send(write Write) Move { return Move{Write: &write} }

func disrupt(write Write) Move { return Move{Write: &write, disruptive: true} }

// postponed is a wait in place of a move. The nodes that it takes go on draining.
func (m Move) postponed(wait string) Move {
	return Move{Wait: wait, Nodes: m.Nodes, takes: m.takes, spares: m.spares}
}

// Next decides from what is observed now, so it is as right after a crash or a
// lost reply as after a write that was answered. What it is given is present or absent, never unknown.
func Next(in Input, step Step, past Past) Move {
	d := decider{Input: in, step: step, past: past, items: map[string]*record.Item{}}
	var move Move
	subject := record.SubjectOf(step.ID)
	switch {
	case subject.Addon != "":
		move = d.nextAddon(subject.Addon)
	case step.replacesPool():
		move = d.nextReplacement()
	case subject.Zone != "":
		move = in.zoning().nextZone(d, subject.Zone)
	case subject.Pool != "":
		move = d.nextPool()
	default:
		move = d.nextCluster()
	}
	if subject != (record.Subject{}) && in.Traits.Pacing == cloud.OneOperation && in.Cluster.Found != nil {
		move = onIdleCluster(move, in.Cluster.Found)
	}
	if move.disruptive && !step.Disruptive {
		move = Move{Fail: record.Refusal(record.CodeDisruptive,
			"the cloud changed during the job, and the next write (%s) would be disruptive", move.Write).
			WithHint("apply again to see and approve the new plan")}
	}
	if move.Write != nil {
		if refusal := d.unshown(*move.Write); refusal != nil {
			move = Move{Fail: refusal}
		}
	}
	move = d.afterDrain(d.inWindow(d.withLeavingNodes(move)))
	move.Items = d.items
	if move.Done {
		d.finish()
	}
	return move
}

func onIdleCluster(move Move, cluster *cloud.Cluster) Move {
	if failure := haltedError(cluster); failure != nil {
		return Move{Fail: failure}
	}
	if cluster.State != cloud.Ready && (move.Done || move.Write != nil) {
		return move.postponed("the cluster to finish its operation" + inParens(cluster.Detail))
	}
	return move
}
