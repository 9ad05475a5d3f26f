package plan

import (
	"slices"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
)

// Drain is what a move asks of Kubernetes. It holds the names of Nodes.
type Drain struct {
	// Evict are to be cordoned and emptied. Next is then asked again, with those that are Empty.
	Evict []string
	// Taken are those of them that the move's write takes away.
	Taken    []string
	Uncordon []string
	// Cordoned are all that the step answers for, and that are cordoned now.
	Cordoned []string
}

// withLeavingNodes adds to a move the nodes that its write takes away. A shrink becomes the removal of just those.
func (d decider) withLeavingNodes(move Move) Move {
	if move.Write == nil || move.takes != nil || !d.step.Drains || d.Pools[move.Write.Key].Found == nil {
		return move
	}
	write, have := *move.Write, d.Pools[move.Write.Key].Found
	switch write.Op {
	case DeletePool:
		move.takes = have.Nodes
		if d.step.Action == record.Delete {
			// A pod should not move to a zone that is next.
			move.takes = d.nodesOf(d.step.Keys)
		}
	case DetachZone:
		move.takes = nodesOfZone(have, write.Zone)
	case ReplaceNode:
		move.takes = nodesWhere(have.Nodes, func(node cloud.Node) bool { return node.ID == write.Node })
	case UpdatePool:
		size := d.wantedSize(write)
		resizes := slices.Contains(write.Fields, cloud.FieldSize) || slices.Contains(write.Fields, fieldAutoscale)
		if !resizes || !move.disruptive || len(d.leavers(have, size, nil)) == 0 {
			break
		}
		if have.Config.Autoscale != nil && d.Wanted(write).Autoscale == nil {
			return d.holdAutoscaler(write.Key, have)
		}
		others := without(write.Fields, []string{cloud.FieldSize})
		if d.Traits.RemovesNodes && len(others) > 0 && !slices.Contains(others, fieldAutoscale) {
			// They may say how the cloud is to remove a node.
			write.Fields = others
			return atSize(send(write), target(have))
		}
		if d.Traits.RemovesNodes {
			return d.shrink(write.Key, have, size, nil)
		}
		move.takes = d.leavers(have, size, nil)
	}
	return move
}

func (in Input) nodesOf(keys []string) (nodes []cloud.Node) {
	for _, key := range keys {
		if have := in.Pools[key].Found; have != nil {
			nodes = append(nodes, have.Nodes...)
		}
	}
	return nodes
}

// inWindow holds a move while the maintenance window is closed. What a step has begun is seen through,
// so that no node stays cordoned and nothing stays half made until the window opens again.
func (d decider) inWindow(move Move) Move {
	if !d.WindowClosed || move.Write == nil && len(move.takes) == 0 {
		return move
	}
	draining := len(move.takes) > 0 && len(nodesWhere(move.takes, d.Kube.cordonedByUs)) == len(move.takes)
	if draining || d.past.Began && !move.disruptive && len(move.takes) == 0 {
		return move
	}
	return Move{Wait: "the maintenance window", OutsideWindow: true, Nodes: move.Nodes}
}

// afterDrain holds a write back until the nodes that it takes are empty, and a step's end until it has no cordon left.
func (d decider) afterDrain(move Move) Move {
	if !d.step.Drains || !d.Kube.answers() || move.Fail != nil {
		return move
	}
	cordoned := nodesWhere(d.nodesOf(d.step.Keys), d.isCordonedForStep)
	if move.Done || lacksCapacity(move.Stall) {
		move.spares = d.staying(cordoned)
	}
	takes := nodesWhere(move.takes, func(node cloud.Node) bool { return isThere(node) && d.Kube.mustDrain(node) })
	move.Drain = &Drain{Evict: d.names(takes), Uncordon: d.names(move.spares), Cordoned: d.names(cordoned)}
	if move.Done && len(move.spares) > 0 {
		move.Done, move.Wait = false, countNodes(len(move.spares))+" to be uncordoned"
	}
	if move.Write == nil || len(move.takes) == 0 {
		return move
	}

	if move.Write.Op == UpgradeNode {
		takes = nodesWhere(takes, func(node cloud.Node) bool { return node.ID == move.Write.Node })
	}
	switch have := d.Pools[move.Write.Key].Found; {
	case d.Kube.listsNoneOf(have) && slices.ContainsFunc(move.takes, isReady):
		move.Write, move.Wait = nil, "Kubernetes to list the nodes of pool "+have.Name
	case len(nodesWhere(takes, d.Kube.isDrained)) < len(takes):
		move.Write, move.Stall, move.Wait = nil, nil, countNodes(len(move.Drain.Evict))+" to drain"
	default:
		move.Drain.Taken = d.names(takes)
	}
	return move
}

// isCordonedForStep gives a pool's step every cordon of ours, since it never runs beside the steps of its zones.
func (d decider) isCordonedForStep(node cloud.Node) bool {
	step := d.Kube.node(node).DrainedFor
	return step == d.step.ID || step != "" && record.SubjectOf(d.step.ID).Zone == ""
}

// staying returns the nodes that work, unless the cloud may be about to take one of them.
func (d decider) staying(nodes []cloud.Node) []cloud.Node {
	for _, key := range d.step.Keys {
		if have := d.Pools[key].Found; have != nil && d.hasSurplus(have) {
			nodes = withoutNodes(nodes, have.Nodes)
		}
	}
	return nodesWhere(nodes, func(node cloud.Node) bool { return isReady(node) && !d.past.isRebuilding(node) })
}

func (in Input) names(nodes []cloud.Node) (names []string) {
	for _, node := range nodes {
		names = append(names, in.Kube.node(node).Name)
	}
	return names
}

func isReady(node cloud.Node) bool { return node.State == cloud.Ready }
