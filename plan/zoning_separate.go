package plan

import (
	"slices"

	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// separateZones are each a cloud pool of their own.
type separateZones struct{}

func (separateZones) units(cluster spec.Cluster, pool spec.Pool) []Unit {
	var units []Unit
	for _, zone := range pool.Zones {
		single := pool
		single.CloudName, single.Zones = cluster.PoolNameInCloud(pool, zone.Name), []spec.Zone{zone}
		units = append(units, Unit{record.ZoneStep(pool.Name, zone.Name), single})
	}
	return units
}

func (separateZones) zoneIsPool() bool          { return true }
func (separateZones) sizesEachZone() bool       { return false }
func (separateZones) target(perZone, _ int) int { return perZone }
func (separateZones) sentWithZone() []string    { return nil }

func (separateZones) withTarget(pool spec.Pool, size int) spec.Pool {
	pool.SizePerZone = &size
	return pool
}

// A pool has no nodes but those of its zones.
func (separateZones) planPoolNodes(*builder, *Step, member) {}

func (separateZones) planZone(b *builder, m member, zone spec.Zone, poolAction record.Action) Step {
	step := newZoneStep(m, zone, poolAction)
	if m.have == nil {
		step.NodesAdded = b.firstSize(m)
		return step
	}
	b.changeZone(&step, m, zone)
	b.awaitZone(&step, m, zone, poolAction)
	return step
}

func (separateZones) awaitedZones(step Step, key string) []string {
	if zone := record.SubjectOf(key).Zone; slices.Contains(step.Zones, zone) {
		return []string{zone}
	}
	return nil
}

func (separateZones) nextZone(d decider, _ string) Move { return d.nextUnit(d.step.Keys[0]) }
