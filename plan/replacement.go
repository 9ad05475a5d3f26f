package plan

import (
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
)

// replacement is how a cloud pool's taking over from its retiring ones stands now.
//
// The new pool grows by a batch. Once that is ready, as many old nodes are
// drained and removed, and so on until the last of them go with their pool.
type replacement struct {
	Unit
	// have is nil until the new pool is made.
	have *cloud.Pool
	// retiring are the keys of the old pools, in the order in which they go.
	retiring []string
	// size is the new pool's at the end, as target counts, and zones how many times it has that.
	size, zones int
	// oldNodes is how many the old pools have, and surge how many more than at the end there may be in all.
	oldNodes, surge int
}

func (in Input) replacementOf(unit Unit, state *record.Roll) replacement {
	r := replacement{Unit: unit, have: in.livePool(unit.Key), retiring: in.retiring(unit.Key)}
	r.zones, r.size = in.zonesCounted(len(unit.Pool.Zones)), in.size(unit.Pool, len(unit.Pool.Zones))
	// A pool that does not work, such as one whose replacement was reverted, goes first.
	slices.SortStableFunc(r.retiring, func(x, y string) int {
		return len(readyNodes(in.livePool(x))) - len(readyNodes(in.livePool(y)))
	})
	scaling, inBatches, oldZones := false, true, 1
	for _, key := range r.retiring {
		old := in.livePool(key)
		r.oldNodes += in.liveNodes(old)
		scaling = scaling || old.Config.Autoscale != nil
		inBatches = inBatches && !hasForeignAutoscaler(unit, old) && (in.knowsWhoLeaves(old) || nodesIn(old, "") == 0)
		oldZones = max(oldZones, in.zonesCounted(len(old.Config.Zones)))
	}

	switch {
	case unit.Pool.Autoscale == nil:
	case r.have != nil && r.have.Config.Autoscale != nil:
		r.size = 0 // it is a pool that never gave up a node, and its autoscaler owns its size
	case scaling || state == nil:
		r.size = in.startSize(unit.Pool, r.oldNodes)
	default:
		r.size = in.startSize(unit.Pool, state.Size*r.zones)
	}
	r.surge = r.size * r.zones
	if inBatches {
		// An old pool shrinks in all its zones at once.
		surge := max(in.Spec.Spec.UpgradeOf(unit.Pool.Name).Surge(r.size*r.zones), 1)
		r.surge = ceilDiv(surge, oldZones) * oldZones
	} else {
		r.surge += r.oldNodes
	}
	return r
}

// nextSize is the size to which the new pool may grow now.
func (r replacement) nextSize() int {
	return min(r.size, max(1, ceilDiv(r.size*r.zones+r.surge-r.oldNodes, r.zones)))
}

func isSizing(d difference) bool { return d.field == cloud.FieldSize || d.field == fieldAutoscale }

// replacePool returns the step in which a cloud pool takes over from its retiring ones.
func (b *builder) replacePool(m member) Step {
	r := b.replacementOf(m.Unit, b.Ledger.Items[m.Key].Roll)
	b.entry.Items[m.Key].Roll = &record.Roll{Size: r.size}
	step := Step{Keys: append([]string{m.Key}, r.retiring...), rolls: true}
	step.ID, step.Action, step.Disruptive = m.Key, record.Replace, true

	var targets []string
	for _, key := range r.retiring {
		targets = append(targets, b.livePool(key).ID)
		step.takes = append(step.takes, nodesWhere(b.livePool(key).Nodes, isThere)...)
	}
	step.Target = strings.Join(targets, ",")
	model := b.mostReady(r.retiring)
	differences := b.diffPool(Unit{model, m.Pool}, b.livePool(model))
	for i, d := range differences {
		if d.rule.Mutability == cloud.Restarts {
			differences[i].rule.Note = "" // it tells of a change in place
		}
	}
	if m.have != nil {
		own := b.diffPool(m.Unit, m.have)
		b.refuse(immutable(record.SubjectOf(m.Key), own))
		differences = slices.DeleteFunc(differences, func(d difference) bool {
			return isSizing(d) || slices.ContainsFunc(own, func(other difference) bool { return other.path == d.path })
		})
		differences = append(differences, own...)
	}
	step.Changes = changes(differences)

	has, goal := b.liveNodes(m.have), r.size*r.zones
	step.NodesAdded, step.NodesRemoved = max(goal-has, 0), len(step.takes)
	if r.size > 0 {
		step.NodesRemoved += max(has-goal, 0)
	}
	peak := max(r.oldNodes+r.nextSize()*r.zones, min(goal+r.oldNodes, goal+ceilDiv(r.surge, r.zones)*r.zones))
	step.NodesSurge = max(peak-r.oldNodes-has, 0)
	step.remark("the cloud pool %q takes over from %q, %s at a time",
		m.Pool.CloudName, b.livePool(model).Name, countNodes(max(min(r.surge, goal), 1)))
	if m.Pool.Autoscale != nil && !m.Pool.Autoscale.External {
		step.remark("its autoscaler is held meanwhile")
	}
	m.takeover.show(&step)
	return step
}

// replacesPool reports whether a step is one that replacePool planned.
func (s Step) replacesPool() bool {
	return s.Action == record.Replace && slices.ContainsFunc(s.Keys, IsRetiring)
}

func (d decider) nextReplacement() Move {
	key := d.step.ID
	unit, _ := d.unit(key)
	var going *cloud.Pool
	for _, old := range d.step.Keys[1:] {
		switch have := d.Pools[old].Found; {
		case have == nil:
			d.items[old] = nil
		case have.State == cloud.Deleting:
			going = have
		case !d.OwnsPool(old, have):
			return Move{Fail: d.foreign("pool", poolIdentity(have))}
		}
	}
	r := d.replacementOf(unit, d.Ledger.Items[key].Roll)
	have, instead := d.claim(key, true)
	if r.size > 0 {
		d.noteSize(key, r.size)
	}
	if have == nil {
		return atSize(instead, r.nextSize())
	}

	move := d.nextOfReplacement(r)
	if move.Done && going != nil {
		move = waitFor("the pool %s to be gone%s", going.Name, inParens(going.Detail))
	}
	move.Nodes = &record.Count{Ready: len(readyNodes(have)), Wanted: max(r.size*r.zones, d.liveNodes(have))}
	return move
}

func (d decider) nextOfReplacement(r replacement) Move {
	if move, needed := d.prepareSuccessor(r); needed {
		return move
	}
	has := d.liveNodes(r.have)
	if len(r.retiring) > 0 {
		key, old := r.retiring[0], d.livePool(r.retiring[0])
		spare := has + r.oldNodes - r.size*r.zones
		zones := max(d.zonesCounted(len(old.Config.Zones)), 1)
		inBatches := r.surge < r.size*r.zones+r.oldNodes
		switch {
		case old.Config.Autoscale != nil && !old.Config.Autoscale.External:
			return d.holdAutoscaler(key, old)
		case spare >= d.liveNodes(old):
			move := disrupt(Write{Op: DeletePool, Key: key})
			move.Stall = old.Problem
			if lacksCapacity(old.Problem) {
				move.Stall = nil // that is no objection to its deletion
			}
			return move
		case d.hasSurplus(old):
			return waitFor("the pool %s to shrink%s", old.Name, inParens(old.Detail))
		case spare >= zones && inBatches:
			return d.shrink(key, old, target(old)-spare/zones, nil)
		}
	}
	if size := r.nextSize(); target(r.have) < size {
		return onIdlePool(disrupt(d.resize(r.Key, size)), r.have)
	}
	if move, needed := d.update(UpdatePool, r.Key, d.diffPool(r.Unit, r.have)); needed {
		return onIdlePool(move, r.have)
	}
	return Move{Done: true}
}

// prepareSuccessor brings the new pool to its spec, but for its size, and awaits all the nodes that it has so far.
func (d decider) prepareSuccessor(r replacement) (Move, bool) {
	have, unit := r.have, r.Unit
	asItIs := func(move Move) (Move, bool) {
		if have.Config.Autoscale == nil {
			move = atSize(move, target(have))
		}
		return move, true
	}
	if move, needed := d.marker(r.Key, have.Owner, have.Hidden, MarkPool, UnmarkPool); needed {
		return onIdlePool(move, have), true
	}
	if move, needed := d.update(UpdatePool, r.Key, slices.DeleteFunc(d.diffPool(unit, have), isSizing)); needed {
		return asItIs(onIdlePool(move, have))
	}
	for _, zone := range unit.Pool.Zones {
		if d.zoning().sizesEachZone() && !hasZone(have, zone.Name) {
			return asItIs(onIdlePool(send(Write{Op: AttachZone, Key: r.Key, Zone: zone.Name}), have))
		}
	}

	if have.Config.Autoscale == nil {
		unit = withFixedSize(unit)
	}
	if move := d.nextNodes(unit, have, ""); !move.Done {
		return asItIs(move)
	}
	// A pool that is the declared one again may have nodes that were being drained.
	if spares := d.staying(nodesWhere(have.Nodes, d.Kube.cordonedByUs)); len(spares) > 0 {
		return Move{Wait: countNodes(len(spares)) + " to be uncordoned", spares: spares}, true
	}
	working := readyNodes(have)
	if idle := len(working) - len(nodesWhere(working, d.Kube.serves)); idle > 0 && len(r.retiring) > 0 {
		return waitFor("Kubernetes to show %s ready", countNodes(idle)), true
	}
	return Move{}, false
}
