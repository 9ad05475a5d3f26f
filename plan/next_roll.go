package plan

import (
	"slices"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
)

// rolls reports whether the step replaces the nodes of a cloud pool, or clears up after one that did.
func (d decider) rolls(key string) bool {
	ofPool := record.SubjectOf(d.step.ID).Zone == "" && !d.markersOnly()
	return d.step.Action == record.Upgrade || ofPool && d.Ledger.Items[key].Roll != nil
}

// nextRoll takes over once the pool's settings are as declared, so that each new node gets them.
func (d decider) nextRoll(unit Unit, have *cloud.Pool) Move {
	d.forgetRebuiltNodes(unit.Key, have)
	r := d.rollOf(unit, have, d.item(unit.Key).Roll, d.step.Action == record.Upgrade)
	if r.isHeld() {
		d.noteSize(unit.Key, r.size)
		unit = withFixedSize(unit)
	}
	nodes := d.tallyNodes(unit, have, "")
	move := d.nextOfRoll(r, unit, nodes)
	move.Nodes = new(nodes.shown())

	// A node that is rebuilt in place may come back with its cordon.
	if len(move.takes) == 0 || move.Write != nil && move.Write.Op == UpgradeNode {
		rebuilt := withoutNodes(nodesWhere(have.Nodes, d.Kube.cordonedByUs), r.old)
		move.spares = d.staying(withoutNodes(rebuilt, d.lastNodes(r)))
	}
	return move
}

func (d decider) nextOfRoll(r roll, unit Unit, nodes nodeTally) Move {
	have := r.have
	trouble, inTrouble := d.nodeTrouble(unit, have, nodes)
	last := d.lastNodes(r)
	others := withoutNodes(have.Nodes, slices.Concat(r.old, last))
	idle := len(nodesWhere(others, func(node cloud.Node) bool {
		return isReady(node) && (!d.Kube.serves(node) || d.past.isRebuilding(node))
	}))
	settled := nodes.settled() && idle == 0
	replaceable := withoutNodes(r.old, last)
	if d.Traits.NoNodeReplacement {
		replaceable = nil
	}

	switch {
	case len(r.old) > 0 && r.state.Patches() && len(have.Patch) > 0:
		patch := send(Write{Op: UpdatePool, Key: r.Key, Fields: []string{cloud.FieldPatch}})
		return onIdlePool(r.keepingSize(patch), have)
	case len(r.old) > 0 && r.surge > 0 && have.Config.Autoscale != nil:
		d.noteSize(r.Key, r.size)
		return d.holdAutoscaler(r.Key, have)
	case inTrouble && len(r.old) == 0 && r.extra() > 0:
		return d.shrink(r.Key, have, r.size, nil)
	case inTrouble && r.extra() > r.surge:
		// Somebody has lowered maxSurge, perhaps to fit a quota.
		return d.shrink(r.Key, have, r.size+r.surge, r.old)
	case inTrouble && (len(r.old) > 0 || !nodes.done(have)):
		return r.keepingSize(trouble)
	case r.extra() < d.neededSurge(r) && !d.hasSurplus(have):
		return onIdlePool(disrupt(d.resize(r.Key, r.size+d.neededSurge(r))), have)
	case len(replaceable) > 0:
		return d.replaceNodes(r, replaceable, nodes, idle)
	case r.extra() > 0 && settled:
		return d.shrink(r.Key, have, r.size, r.old)
	case len(r.old) > 0 || r.extra() > 0 || r.isHeld() && !settled:
		return awaitNewNodes(r, nodes, idle)
	case r.isHeld():
		rule, _ := d.Traits.Pool.For(fieldAutoscale)
		restore := Write{Op: UpdatePool, Key: r.Key, Fields: []string{fieldAutoscale}, Once: rule.Once}
		return onIdlePool(send(restore), have)
	case idle > 0 && d.past.Upgraded:
		return awaitNewNodes(r, nodes, idle)
	}
	return d.nextNodes(unit, have, "")
}

// replaceNodes drains as many old nodes side by side as the pool can do without, and replaces each once it is empty.
func (d decider) replaceNodes(r roll, old []cloud.Node, nodes nodeTally, idle int) Move {
	out := nodes.absent
	if r.extra() == 0 {
		out = max(out, nodes.moving)
	}
	room := r.extra()*d.zonesCounted(len(r.have.Config.Zones)) + r.maxUnavailable - out - idle

	// Those that are out of service already come first, so that the same ones are chosen at each look.
	old = zoneByZone(old)
	batch := nodesWhere(old, d.Kube.cordonedByUs)
	if !d.WindowClosed || len(batch) == 0 {
		rest := withoutNodes(old, batch)
		serving := nodesWhere(rest, d.Kube.serves)
		batch = slices.Concat(batch, withoutNodes(rest, serving), serving)
	}
	batch = batch[:min(max(room, 0), len(batch))]
	if len(batch) == 0 {
		return awaitNewNodes(r, nodes, idle)
	}

	node := batch[max(0, slices.IndexFunc(batch, d.Kube.isDrained))]
	looksTheSame := r.state.For != record.RollOutdated && slices.Contains(r.state.Nodes, digestOf(node.ID))
	blind := d.rebuildsNodes() && looksTheSame
	move := disrupt(Write{Op: UpgradeNode, Key: r.Key, Node: node.ID, Once: true, Blind: blind})
	move.takes = batch
	return onIdlePool(move, r.have)
}

func awaitNewNodes(r roll, nodes nodeTally, idle int) Move {
	if idle > 0 && nodes.settled() {
		return waitFor("Kubernetes to show %s ready, %d still to replace", countNodes(idle), len(r.old))
	}
	return waitFor("upgraded nodes: %s, %d still to replace", nodes, len(r.old))
}

// forgetRebuiltNodes takes off a roll's list the nodes that are being rebuilt under the same id.
func (d decider) forgetRebuiltNodes(key string, have *cloud.Pool) {
	item := d.item(key)
	if item.Roll == nil || item.Roll.For == record.RollOutdated {
		return
	}
	var rebuilt []string
	for _, node := range have.Nodes {
		if d.past.isRebuilding(node) || node.State == cloud.Updating && d.Kube.cordonedByUs(node) {
			rebuilt = append(rebuilt, digestOf(node.ID))
		}
	}
	if state := *item.Roll; len(without(state.Nodes, rebuilt)) < len(state.Nodes) {
		state.Nodes = without(state.Nodes, rebuilt)
		item.Roll = &state
		d.items[key] = &item
	}
}

// noteSize has the ledger keep the size that an autoscaler had reached.
func (d decider) noteSize(key string, size int) {
	if item := d.item(key); item.Roll != nil && item.Roll.Size != size {
		state := *item.Roll
		state.Size = size
		item.Roll = &state
		d.items[key] = &item
	}
}
