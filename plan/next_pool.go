package plan

import (
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
)

// nextPool takes each cloud pool of the step in turn: one, or one per zone.
func (d decider) nextPool() Move {
	var moves []Move
	for _, key := range d.step.Keys {
		move := d.nextUnit(key)
		moves = append(moves, move)
		if d.rolls(key) && !move.Done {
			break // the bound on nodes out of service is the whole pool's
		}
	}
	return mostUrgent(moves)
}

// mostUrgent picks a failure over something to do, and that over a wait.
func mostUrgent(moves []Move) Move {
	urgency := func(move Move) int {
		return slices.Index([]bool{move.Fail != nil, move.Write != nil && move.Stall == nil, move.Broken != nil,
			move.Stall != nil, !move.Done, true}, true)
	}
	chosen, total := Move{Done: true}, record.Count{}
	counted := false
	for _, move := range moves {
		if urgency(move) < urgency(chosen) {
			chosen = move
		}
		if move.Nodes != nil {
			total.Ready, total.Wanted, counted = total.Ready+move.Nodes.Ready, total.Wanted+move.Nodes.Wanted, true
		}
	}
	if counted {
		chosen.Nodes = &total
	}
	return chosen
}

// claim returns the cloud pool for the step to work on or, failing that, the move to make instead.
func (d decider) claim(key string, creates bool) (*cloud.Pool, Move) {
	have, item := d.Pools[key].Found, d.Ledger.Items[key]
	leaving := d.step.Action == record.Delete || d.step.Action == record.Release
	switch {
	case have == nil && leaving:
		return nil, Move{Done: true}
	case have == nil && creates && !item.Bundled:
		item.ID, item.Applied = "", d.appliedByCreate(key)
		item.Adopted = item.Adopted && item.Like != nil && item.Like.ID != ""
		d.items[key] = &item
		return nil, send(Write{Op: CreatePool, Key: key, Once: true})
	case have == nil:
		return nil, waitFor("the pool to be listed")
	case have.State == cloud.Deleting && d.step.Action != record.Release:
		return nil, waitFor("the pool %s to be gone%s", have.ID, inParens(have.Detail))
	case !d.mayWrite(key, poolIdentity(have)):
		if d.step.Action == record.Release {
			return nil, Move{Done: true}
		}
		return nil, Move{Fail: d.foreign("pool", poolIdentity(have))}
	}
	d.found(key, have.ID)
	return have, Move{}
}

func (d decider) nextUnit(key string) Move {
	have, instead := d.claim(key, d.step.Action == record.Create || d.step.Action == record.Replace)
	if have == nil {
		return instead
	}
	unit, _ := d.unit(key)
	if d.step.Action == record.Delete || d.step.Action == record.Replace && len(d.zoneDifferences(unit, have)) > 0 {
		move := disrupt(Write{Op: DeletePool, Key: key})
		move.Stall = have.Problem
		return move
	}

	if move, needed := d.refill(unit, have); needed {
		return move
	}
	move, needed := d.marker(key, have.Owner, have.Hidden, MarkPool, UnmarkPool)
	if !needed && d.markersOnly() {
		return Move{Done: true}
	}
	if !needed && d.step.Action != record.Wait && d.step.Action != record.Mend {
		move, needed = d.update(UpdatePool, key, d.diffPool(unit, have))
	}
	if !needed && d.step.Action == record.Upgrade && minorsBehind(have.Version, d.versionOf(unit.Pool)) > 0 {
		move, needed = send(Write{Op: UpdatePool, Key: key, Fields: []string{cloud.FieldVersion}}), true
	}
	if needed && len(d.diffPool(unit, have)) < len(d.diffWholePool(unit, have)) {
		move = atSize(move, target(have)) // a roll has the pool above its size, or holds its autoscaler
	}
	if needed {
		return onIdlePool(move, have)
	}

	if d.rolls(key) {
		return d.nextRoll(unit, have)
	}

	var moves []Move
	for _, zone := range d.zoning().awaitedZones(d.step, key) {
		moves = append(moves, d.nextNodes(unit, have, zone))
	}
	return mostUrgent(moves)
}

func (in Input) zoneDifferences(unit Unit, have *cloud.Pool) []difference {
	attached, ok := zoneIn(have.Config.Zones, unit.Pool.Zones[0].Name)
	if !ok {
		return nil
	}
	return in.diffZone(unit.Pool.Zones[0], attached)
}

// onIdlePool holds a write back while the pool is at work, unless it is stuck: the write may be the cure.
func onIdlePool(move Move, have *cloud.Pool) Move {
	if move.Write != nil && have.Problem == nil && (have.State == cloud.Creating || have.State == cloud.Updating) {
		return move.postponed("the pool to finish its operation" + inParens(have.Detail))
	}
	return move
}

// nextAttachment returns the pool once the step's zone is attached as declared, or is gone if that
// is the goal. Until then it returns the move to make. sendAttach is send or disrupt.
func (d decider) nextAttachment(zone string, sendAttach func(Write) Move) (*cloud.Pool, Move) {
	key := d.step.Keys[0]
	have, instead := d.claim(key, false)
	if have == nil {
		return nil, instead
	}
	unit, _ := d.unit(key)
	want, _ := zoneIn(unit.Pool.Zones, zone)
	attached, isAttached := zoneIn(have.Config.Zones, zone)
	attach := sendAttach(Write{Op: AttachZone, Key: key, Zone: zone})
	detach := disrupt(Write{Op: DetachZone, Key: key, Zone: zone})

	switch {
	case isAttached && d.step.Action == record.Delete:
		return nil, onIdlePool(detach, have)
	case isAttached:
		differences := d.diffZone(want, attached)
		if refusal := immutable(record.SubjectOf(d.step.ID), differences); refusal != nil {
			return nil, Move{Fail: refusal}
		}
		if reattaches(differences) {
			return nil, onIdlePool(detach, have)
		}
		if len(differences) > 0 {
			attach.disruptive = attach.disruptive || disruptive(differences)
			return nil, onIdlePool(attach, have)
		}
	case slices.ContainsFunc(have.Nodes, func(node cloud.Node) bool { return strings.EqualFold(node.Zone, zone) }):
		return nil, waitFor("the nodes in %s to be gone", zone)
	case d.step.Action == record.Wait || d.step.Action == record.Mend:
		return nil, waitFor("the zone to be listed")
	case d.step.Action != record.Delete:
		return nil, onIdlePool(attach, have)
	}
	return have, Move{}
}

func reattaches(differences []difference) bool {
	return slices.ContainsFunc(differences, func(d difference) bool { return d.rule.Mutability == cloud.Reattach })
}
