package plan

import (
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// attachedZones are added to a pool one by one, and each then gets the pool's size.
type attachedZones struct{}

func (attachedZones) units(cluster spec.Cluster, pool spec.Pool) []Unit {
	return singleUnit(cluster, pool)
}

func (attachedZones) zoneIsPool() bool          { return false }
func (attachedZones) sizesEachZone() bool       { return true }
func (attachedZones) target(perZone, _ int) int { return perZone }
func (attachedZones) sentWithZone() []string    { return nil }

func (attachedZones) withTarget(pool spec.Pool, size int) spec.Pool {
	pool.SizePerZone = &size
	return pool
}

// A pool has no nodes but those of its zones.
func (attachedZones) planPoolNodes(*builder, *Step, member) {}

func (attachedZones) planZone(b *builder, m member, zone spec.Zone, poolAction record.Action) Step {
	step := newZoneStep(m, zone, poolAction)
	switch {
	case m.have == nil:
		step.NodesAdded = b.firstSize(m)
	case !hasZone(m.have, zone.Name):
		step.NodesAdded = b.wantedSize(Write{Op: AttachZone, Key: m.Key, Zone: zone.Name})
	default:
		b.changeZone(&step, m, zone)
		b.awaitZone(&step, m, zone, poolAction)
	}
	return step
}

func (attachedZones) awaitedZones(step Step, _ string) []string { return step.Zones }

func (attachedZones) nextZone(d decider, zone string) Move {
	have, instead := d.nextAttachment(zone, send)
	switch {
	case have == nil:
		return instead
	case d.step.Action == record.Delete:
		return Move{Done: true}
	}
	unit, _ := d.unit(d.step.Keys[0])
	return d.nextNodes(unit, have, zone)
}
