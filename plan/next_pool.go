package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
)

// nextPool takes each cloud pool of the step in turn: one, or one per zone.
func (m mover) nextPool() Move {
	var moves []Move
	for _, key := range m.step.Keys {
		move := m.nextUnit(key)
		moves = append(moves, move)
		if m.step.Action == record.Upgrade && !move.Done {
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
func (m mover) claim(key string, creates bool) (*cloud.Pool, Move) {
	have, item := m.Pools[key].Found, m.Ledger.Items[key]
	leaving := m.step.Action == record.Delete || m.step.Action == record.Release
	switch {
	case have == nil && leaving:
		return nil, Move{Done: true}
	case have == nil && creates && !item.Bundled:
		item.ID, item.Applied = "", m.born(key)
		item.Adopted = item.Adopted && item.Like != nil && item.Like.ID != ""
		m.items[key] = &item
		return nil, send(Write{Op: CreatePool, Key: key, Once: true})
	case have == nil:
		return nil, waitFor("the pool to be listed")
	case have.State == cloud.Deleting && m.step.Action != record.Release:
		return nil, waitFor("the pool %s to be gone%s", have.ID, aside(have.Detail))
	case !m.mayWrite(key, poolIdentity(have)):
		if m.step.Action == record.Release {
			return nil, Move{Done: true}
		}
		return nil, Move{Fail: m.foreign("pool", poolIdentity(have))}
	}
	m.found(key, have.ID)
	return have, Move{}
}

func (m mover) nextUnit(key string) Move {
	have, instead := m.claim(key, m.step.Action == record.Create || m.step.Action == record.Replace)
	if have == nil {
		return instead
	}
	unit, _ := m.unit(key)
	if m.step.Action == record.Delete || m.step.Action == record.Replace && len(m.zoneDifferences(unit, have)) > 0 {
		move := disrupt(Write{Op: DeletePool, Key: key})
		move.Stall = have.Problem
		return move
	}

	move, needed := m.marker(key, have.Owner, have.Hidden, MarkPool, UnmarkPool)
	if !needed && m.markersOnly() {
		return Move{Done: true}
	}
	if !needed && m.step.Action != record.Wait && m.step.Action != record.Mend {
		move, needed = m.update(UpdatePool, key, m.diffPool(unit, have))
	}
	if !needed && m.step.Action == record.Upgrade && trails(have.Version, m.versionOf(unit.Pool)) > 0 {
		move, needed = send(Write{Op: UpdatePool, Key: key, Fields: []string{cloud.FieldVersion}}), true
	}
	if needed {
		return onIdlePool(move, have)
	}

	zones := m.step.Zones
	switch {
	case m.step.Action == record.Upgrade || m.Traits.Zoning == cloud.Placed:
		zones = []string{""}
	case m.Traits.Zoning == cloud.Separate:
		zones = slices.DeleteFunc(slices.Clone(zones), func(zone string) bool { return zone != record.SubjectOf(key).Zone })
	}
	var moves []Move
	for _, zone := range zones {
		moves = append(moves, m.nextNodes(unit, have, zone))
	}
	return mostUrgent(moves)
}

func (m mover) zoneDifferences(unit Unit, have *cloud.Pool) []difference {
	attached, ok := zoneIn(have.Config.Zones, unit.Pool.Zones[0].Name)
	if !ok {
		return nil
	}
	return m.diffZone(unit.Pool.Zones[0], attached)
}

// onIdlePool holds a write back while the pool is at work, unless it is stuck: the write may be the cure.
func onIdlePool(move Move, have *cloud.Pool) Move {
	if move.Write != nil && have.Problem == nil && (have.State == cloud.Creating || have.State == cloud.Updating) {
		return Move{Wait: "the pool to finish its operation" + aside(have.Detail), Nodes: move.Nodes}
	}
	return move
}

func (m mover) nextZone(subject record.Subject) Move {
	key := m.step.Keys[0]
	if m.Traits.Zoning == cloud.Separate {
		return m.nextUnit(key)
	}
	have, instead := m.claim(key, false)
	if have == nil {
		return instead
	}
	unit, _ := m.unit(key)
	want, _ := zoneIn(unit.Pool.Zones, subject.Zone)
	attached, isAttached := zoneIn(have.Config.Zones, subject.Zone)
	attach := send(Write{Op: AttachZone, Key: key, Zone: subject.Zone})
	attach.disruptive = m.Traits.Zoning == cloud.Placed
	detach := disrupt(Write{Op: DetachZone, Key: key, Zone: subject.Zone})

	switch {
	case isAttached && m.step.Action == record.Delete:
		return onIdlePool(detach, have)
	case isAttached:
		differences := m.diffZone(want, attached)
		if refusal := immutable(subject, differences); refusal != nil {
			return Move{Fail: refusal}
		}
		if reattaches(differences) {
			return onIdlePool(detach, have)
		}
		if len(differences) > 0 {
			attach.disruptive = attach.disruptive || disruptive(differences)
			return onIdlePool(attach, have)
		}
	case slices.ContainsFunc(have.Nodes, func(node cloud.Node) bool { return strings.EqualFold(node.Zone, subject.Zone) }):
		return waitFor("the nodes in %s to be gone", subject.Zone)
	case m.step.Action == record.Wait || m.step.Action == record.Mend:
		return waitFor("the zone to be listed")
	case m.step.Action != record.Delete:
		return onIdlePool(attach, have)
	case m.Traits.Zoning == cloud.Attached:
		return Move{Done: true}
	}
	move := m.nextNodes(unit, have, subject.Zone)
	if m.Traits.Zoning == cloud.Placed {
		move.Share = share(have, subject.Zone, *move.Nodes)
	}
	return move
}

func reattaches(differences []difference) bool {
	return slices.ContainsFunc(differences, func(d difference) bool { return d.rule.Mutability == cloud.Reattach })
}

// nextNodes brings the nodes of a zone, or of all, to the pool's target.
func (m mover) nextNodes(unit Unit, have *cloud.Pool, zone string) (move Move) {
	nodes := m.census(unit, have, zone)
	defer func() { move.Nodes = new(nodes.shown()) }()
	rolling := m.step.Action == record.Upgrade && len(nodes.outdated) > 0
	// An autoscaled pool may be settled without the successor of the last node that was replaced.
	landing := m.past.Upgraded && nodes.moving+len(nodes.failed) > 0

	switch {
	case nodes.done(have) && !rolling && !landing:
		return Move{Done: true}
	case len(nodes.starved) > 0 || lacking(have.Problem):
		return m.starved(unit, have, nodes)
	case nodes.stuck != nil && have.State == cloud.Ready:
		move = disrupt(tryAgain(unit))
		move.Stall = cmp.Or(have.Problem, nodes.stuck)
		return move
	case nodes.missing > 0:
		return m.wake(unit, have)
	case len(nodes.failed) > 0:
		return m.mend(unit, have, nodes)
	case have.State == cloud.Failed && !nodes.short || have.State == cloud.Stopped:
		return Move{Fail: unhealthy("the pool", have.Health, "the pool is kept; mend it in the cloud, or rename it to get a new one")}
	case rolling && max(nodes.moving, nodes.absent) < m.maxUnavailable():
		return onIdlePool(disrupt(Write{Op: UpgradeNode, Key: unit.Key, Node: nodes.outdated[0].ID, Once: true}), have)
	case rolling:
		return waitFor("upgraded nodes: %s, %d still to replace", nodes, len(nodes.outdated))
	case nodes.settled() && !landing:
		return waitFor("the pool to finish its operation%s", aside(have.Detail))
	}
	return waitFor("nodes: %s", nodes)
}

func (m mover) maxUnavailable() int {
	if upgrade := m.Spec.Spec.Upgrade; upgrade != nil {
		return max(upgrade.MaxUnavailable, 1)
	}
	return 1
}

// tryAgain wakes a pool that has given up on reaching its size.
func tryAgain(unit Unit) Write {
	return Write{Op: UpdatePool, Key: unit.Key, Fields: []string{cloud.FieldSize}, From: "to try again"}
}

// starved keeps the pool, and asks again where the cloud has stopped trying.
func (m mover) starved(unit Unit, have *cloud.Pool, nodes census) Move {
	var node cloud.Node
	if len(nodes.starved) > 0 {
		node = nodes.starved[0]
	}
	move := Move{Stall: cmp.Or(node.Problem, have.Problem)}
	switch {
	case node.ID != "" && node.State == cloud.Failed && !m.Traits.NoNodeReplacement:
		move.Write = &Write{Op: ReplaceNode, Key: unit.Key, Node: node.ID, Once: true}
	case have.State == cloud.Failed:
		wake := m.wake(unit, have)
		move.Write, move.disruptive = wake.Write, wake.disruptive
	}
	return move
}

// wake sends the declared size again, which shrinks a pool that somebody has grown since.
func (m mover) wake(unit Unit, have *cloud.Pool) Move {
	write := tryAgain(unit)
	return Move{Write: &write, disruptive: m.wantedSize(write) < target(have)}
}

func (m mover) mend(unit Unit, have *cloud.Pool, nodes census) Move {
	if reason := tooManyFailed(have); reason != "" && m.step.Unattended && m.step.Action != record.Create {
		refusal := record.Refusal(record.CodeDisruptive, "%s", reason)
		return Move{Fail: refusal.WithHint("find out why they failed, then apply")}
	}
	var ids []string
	for _, node := range nodes.failed {
		if slices.Contains(m.past.Mending, node.ID) {
			write := Write{Op: ReplaceNode, Key: unit.Key, Node: node.ID, Once: true}
			if m.Traits.ReinstallsNodes {
				write.From = fmt.Sprintf("repair %d", m.past.Rounds)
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
	cause := unhealthy(strings.TrimSpace("node "+first.ID), first.Health, "the pool is kept; once the cause is gone, the same apply goes on")
	switch {
	case m.past.Upgraded:
		cause.Message = "the upgrade stopped: " + cause.Message
		return Move{Fail: cause}
	case nodes.moving > 0:
		// Those still on their way may fail alike, and one round should take them all.
		return waitFor("nodes: %s", nodes)
	case len(ids) == 0 || m.Traits.NoNodeReplacement:
		return Move{Fail: cause}
	}
	return m.broken(unit.Key, ids[:min(len(ids), mostMended)], cause)
}
