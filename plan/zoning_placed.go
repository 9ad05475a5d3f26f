package plan

import (
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// placedZones are entries in a pool. Only its total is sized, the cloud spreads
// that as it likes, and any change to the entries replaces nodes.
type placedZones struct{}

func (placedZones) units(cluster spec.Cluster, pool spec.Pool) []Unit {
	return singleUnit(cluster, pool)
}

func (placedZones) zoneIsPool() bool              { return false }
func (placedZones) sizesEachZone() bool           { return false }
func (placedZones) target(perZone, zones int) int { return perZone * zones }
func (placedZones) sentWithZone() []string        { return []string{cloud.FieldSize} }

func (placedZones) withTarget(pool spec.Pool, size int) spec.Pool {
	pool.Size = &size
	return pool
}

// All the nodes are the pool's own.
func (placedZones) planPoolNodes(b *builder, step *Step, m member) {
	if m.have == nil {
		step.NodesAdded = b.firstSize(m)
		return
	}
	nodes := b.tallyNodes(m.Unit, m.have, "")
	if step.Action == "" {
		step.Action, step.Note = unready(m.have, nodes)
	}
	b.showFailedNodes(step, m.have, nodes)
}

func (placedZones) planZone(b *builder, m member, zone spec.Zone, poolAction record.Action) Step {
	step := newZoneStep(m, zone, poolAction)
	if m.have == nil {
		return step
	}
	step.Disruptive = true
	if hasZone(m.have, zone.Name) {
		b.changeZone(&step, m, zone)
		return step
	}
	before := b.wantedSize(Write{Op: UpdatePool, Key: m.Key})
	after := b.wantedSize(Write{Op: AttachZone, Key: m.Key, Zone: zone.Name})
	step.NodesAdded, step.Note = max(0, after-before), "changing a pool's zones replaces its nodes"
	return step
}

func (placedZones) awaitedZones(Step, string) []string { return []string{""} }

func (placedZones) nextZone(d decider, zone string) Move {
	have, instead := d.nextAttachment(zone, disrupt)
	if have == nil {
		return instead
	}
	unit, _ := d.unit(d.step.Keys[0])
	move := d.nextNodes(unit, have, zone)
	move.Share = share(have, zone, *move.Nodes)
	return move
}

// share is a zone's part of a total that the cloud spreads as it likes.
// Until all are ready, an even part is expected.
func share(have *cloud.Pool, zone string, total record.Count) *record.Count {
	var part record.Count
	for _, node := range have.Nodes {
		if strings.EqualFold(node.Zone, zone) && node.State != cloud.Deleting {
			part.Wanted++
			if node.State == cloud.Ready {
				part.Ready++
			}
		}
	}
	if hasZone(have, zone) && total.Ready < total.Wanted {
		part.Wanted = max(part.Wanted, total.Wanted/len(have.Config.Zones))
	}
	return &part
}
