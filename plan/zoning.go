package plan

import (
	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// zoning is all that depends on what a pool in a zone is: attached, placed or separate.
type zoning interface {
	// units returns the cloud pools that a declared pool is made of.
	units(spec.Cluster, spec.Pool) []Unit
	// zoneIsPool reports whether each zone comes and goes as a cloud pool.
	zoneIsPool() bool
	// sizesEachZone reports whether a cloud pool has its target once in each of its zones.
	sizesEachZone() bool
	// target is the size that gives a cloud pool so many nodes in each of so many zones.
	target(perZone, zones int) int
	// withTarget returns a pool with that size in the field that the adapter reads.
	withTarget(pool spec.Pool, size int) spec.Pool
	// sentWithZone lists the pool's fields that a write to one of its zones carries.
	sentWithZone() []string

	// planPoolNodes enters in a pool's step the nodes that no zone's step answers for.
	planPoolNodes(b *builder, step *Step, m member)
	// planZone returns a step with no Action if the zone needs nothing, or nothing but its pool's step.
	planZone(b *builder, m member, zone spec.Zone, poolAction record.Action) Step

	// awaitedZones returns those whose nodes a step awaits in the cloud pool of a key. "" stands for all at once.
	awaitedZones(step Step, key string) []string
	// nextZone is Next for the step of a zone.
	nextZone(d decider, zone string) Move
}

func zoningOf(traits cloud.Traits) zoning {
	switch traits.Zoning {
	case cloud.Placed:
		return placedZones{}
	case cloud.Separate:
		return separateZones{}
	}
	return attachedZones{}
}

func (in Input) zoning() zoning { return zoningOf(in.Traits) }

// singleUnit is a pool that is one cloud pool, whatever its zones.
func singleUnit(cluster spec.Cluster, pool spec.Pool) []Unit {
	pool.CloudName = cluster.PoolNameInCloud(pool, "")
	return []Unit{{record.PoolStep(pool.Name), pool}}
}
