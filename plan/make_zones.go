package plan

import (
	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// newZoneStep begins the step of a zone, as one that creates it.
func newZoneStep(m member, zone spec.Zone, poolAction record.Action) Step {
	step := Step{Keys: []string{m.Key}, Zones: []string{zone.Name}}
	step.ID, step.Action = record.ZoneStep(m.Pool.Name, zone.Name), record.Create
	if m.have == nil && poolAction != record.Create {
		if m.recreates {
			step.Note = goneNote
		}
		m.takeover.show(&step)
	}
	return step
}

// changeZone turns the step of a zone that is there into an update, a replacement, or nothing.
func (b *builder) changeZone(step *Step, m member, zone spec.Zone) {
	have, _ := zoneIn(m.have.Config.Zones, zone.Name)
	differences := b.diffZone(zone, have)
	b.refuse(immutable(record.SubjectOf(step.ID), differences))
	step.Target, step.Changes = m.have.ID, changes(differences)
	step.Disruptive = step.Disruptive || disruptive(differences)
	switch {
	case reattaches(differences):
		step.Action, step.Note = record.Replace, "the zone's nodes are removed before the new ones are made"
		b.refuse(b.belowMinimum(*step, m))
		step.NodesAdded, step.NodesRemoved = b.firstSize(m), nodesIn(m.have, zone.Name)
		step.takes = nodesOfZone(m.have, zone.Name)
		m.takeover.show(step)
	case len(differences) > 0:
		step.Action = record.Update
		if step.Disruptive {
			step.NodesAdded, step.NodesRemoved = nodesIn(m.have, zone.Name), nodesIn(m.have, zone.Name)
			b.remarkOnRestart(step)
		}
	default:
		step.Action = ""
	}
}

// awaitZone has a step that changes nothing await or mend the zone's nodes, unless the pool's upgrade or roll does.
func (b *builder) awaitZone(step *Step, m member, zone spec.Zone, poolAction record.Action) {
	if step.Action != "" || poolAction == record.Upgrade || b.entry.Items[m.Key].Roll != nil {
		return
	}
	nodes := b.tallyNodes(m.Unit, m.have, zone.Name)
	step.Action, step.Note = unready(m.have, nodes)
	step.Disruptive = nodes.stuck != nil
	b.showFailedNodes(step, m.have, nodes)
}

func (b *builder) belowMinimum(step Step, m member) *cloud.Error {
	left := -b.size(m.Pool, 1)
	for _, pool := range b.Spec.Spec.Pools {
		left += b.total(pool)
	}
	if left >= b.Traits.MinNodes {
		return nil
	}
	return record.Refusal(record.CodeImmutable,
		"replacing %s would leave the cluster %d nodes, and the cloud demands %d",
		record.SubjectOf(step.ID), left, b.Traits.MinNodes).
		WithHint("rename the pool as well: the new one is ready before the old one goes")
}

// droppedZones detaches what a pool has beyond its declared zones. Separate zones are dropped as cloud pools.
func (b *builder) droppedZones(m member) (removals []Step) {
	if m.have == nil || b.zoning().zoneIsPool() {
		return nil
	}
	for _, zone := range m.have.Config.Zones {
		if _, declared := zoneIn(m.Pool.Zones, zone.Name); !declared {
			removals = append(removals, Step{Keys: []string{m.Key}, takes: nodesOfZone(m.have, zone.Name), Step: record.Step{
				ID: record.ZoneStep(m.Pool.Name, zone.Name), Action: record.Delete, Disruptive: true, Target: m.have.ID,
				NodesRemoved: nodesIn(m.have, zone.Name),
			}})
		}
	}
	return removals
}
