package plan

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// poolLeaves leaves out the size, the version and the zones, which have rules of their own.
func poolLeaves(pool spec.Pool) leaves {
	taints := pool.Taints
	pool.SizePerZone, pool.Size, pool.Taints, pool.Zones = nil, nil, nil, nil
	pool.CloudName, pool.Version, pool.Upgrade = "", "", nil
	flat := settings.flatten("", pool)
	delete(flat, "name")
	delete(flat, "zones")
	for _, taint := range taints {
		flat[join(fieldTaints, taint.Key)] = encode(taint.Value + ":" + taint.Effect)
	}
	return flat
}

func zoneLeaves(zone spec.Zone) leaves {
	zone.CloudName = ""
	flat := settings.flatten("", zone)
	delete(flat, "name")
	return flat
}

func (in Input) diffZone(want, have spec.Zone) []difference {
	return compare(zoneLeaves(want), zoneLeaves(have), nil, nil, in.Traits.Zone)
}

func (in Input) diffPool(unit Unit, have *cloud.Pool) []difference {
	return in.withoutRoll(unit, have, in.diffWholePool(unit, have))
}

func (in Input) diffWholePool(unit Unit, have *cloud.Pool) []difference {
	item := in.Ledger.Items[unit.Key]
	want := in.forCloud(inheriting(unit.Pool, item.Like))
	found := compare(poolLeaves(want), poolLeaves(have.Config), item.Applied, have.Hidden, in.Traits.Pool)
	extra, _ := in.diffExtra(unit.Key, want.Extra, have.Raw)
	found = append(found, extra...)
	if want.Autoscale != nil {
		ceiling := in.zoning().target(want.Autoscale.Max, len(have.Config.Zones))
		for i := range found {
			found[i].disruptive = found[i].disruptive || found[i].field == fieldAutoscale && target(have) > ceiling
		}
		return found
	}
	if have.Config.Autoscale != nil {
		found = append(found, difference{
			path: fieldAutoscale, field: fieldAutoscale, from: encode(have.Config.Autoscale),
			rule: cloud.Rule{Mutability: cloud.InPlace},
		})
	}
	if size, differs := in.diffSize(want, have); differs && !in.sizedElsewhere(unit.Pool) {
		found = append(found, size)
	}
	return found
}

// sizedElsewhere reports whether a pool has an autoscaler of which the cloud is told nothing.
func (in Input) sizedElsewhere(pool spec.Pool) bool {
	return pool.Autoscale != nil && pool.Autoscale.External && in.Traits.Pool[fieldExternal].Uncompared
}

// forCloud returns a pool as the cloud is to know it: at its least size, if it is sized elsewhere.
func (in Input) forCloud(pool spec.Pool) spec.Pool {
	if in.sizedElsewhere(pool) {
		pool.SizePerZone, pool.Autoscale = new(pool.Autoscale.Min), nil
	}
	return pool
}

func (in Input) diffSize(want spec.Pool, have *cloud.Pool) (difference, bool) {
	zones := len(have.Config.Zones)
	from, to := target(have), in.size(want, zones)
	// A total that already suits the declared zones is for the zone steps to spread.
	if have.Autoscaled || from == to || from == in.size(want, len(want.Zones)) {
		return difference{}, false
	}
	size := difference{
		path: "sizePerZone", field: cloud.FieldSize, disruptive: to < from, rule: cloud.Rule{Mutability: cloud.InPlace},
	}
	if rule, listed := in.Traits.Pool.For(cloud.FieldSize); listed {
		size.rule = rule
	}
	// The change is shown per zone where the spec says it so and the live size divides evenly.
	if onePerZone := in.zoning().target(1, zones); want.Size != nil || onePerZone == 0 || from%onePerZone != 0 {
		size.path = "size"
	} else {
		from, to = from/onePerZone, to/onePerZone
	}
	size.from, size.to = strconv.Itoa(from), strconv.Itoa(to)
	return size, true
}

// target is the count that the cloud is working towards: per zone or, where zones are Placed, in all.
func target(have *cloud.Pool) int {
	for _, size := range []*int{have.Config.Size, have.Config.SizePerZone} {
		if size != nil {
			return *size
		}
	}
	return 0
}

// size is the declared count, as target counts, for a pool in so many zones.
func (in Input) size(want spec.Pool, zones int) int {
	switch {
	case want.Size != nil:
		return *want.Size
	case want.Autoscale != nil:
		return in.zoning().target(want.Autoscale.Min, zones)
	}
	return in.zoning().target(*want.SizePerZone, zones)
}

// total is how many nodes a pool has at the least.
func (in Input) total(want spec.Pool) (nodes int) {
	for _, unit := range in.zoning().units(in.Spec, want) {
		zones := len(unit.Pool.Zones)
		nodes += in.size(unit.Pool, zones) * in.zonesCounted(zones)
	}
	return nodes
}

// Wanted is a pool as a write should leave it: with the labels, taints and tags that
// others put there, and where zones are Placed with its total in Size.
func (in Input) Wanted(write Write) spec.Pool {
	if IsRetiring(write.Key) {
		have := in.Pools[write.Key].Found
		want := have.Config
		want.Name, want.CloudName = record.SubjectOf(declaredKey(write.Key)).Pool, have.Name
		return in.withFixedTarget(want, *cmp.Or(write.Size, new(target(have))))
	}
	unit, _ := in.unit(write.Key)
	like := in.Ledger.Items[write.Key].Like
	unit.Pool = inheriting(unit.Pool, like)
	want, zones := in.forCloud(unit.Pool), len(unit.Pool.Zones)
	have := in.Pools[write.Key].Found
	if have != nil && write.Op != CreatePool {
		applied := in.Ledger.Items[write.Key].Applied
		ours := func(group, key string) bool { _, ok := applied[join(group, key)]; return ok }

		want.Labels = in.withOthers(write.Key, fieldLabels, want.Labels, have.Config.Labels)
		want.Tags = in.withOthers(write.Key, cloud.FieldTags, want.Tags, have.Config.Tags)

		want.Taints = append([]spec.Taint{}, unit.Pool.Taints...)
		for _, taint := range have.Config.Taints {
			declared := slices.ContainsFunc(unit.Pool.Taints, func(t spec.Taint) bool { return t.Key == taint.Key })
			if !declared && !ours(fieldTaints, taint.Key) {
				want.Taints = append(want.Taints, taint)
			}
		}

		zones = len(have.Config.Zones)
		if _, attached := zoneIn(have.Config.Zones, write.Zone); write.Op == DetachZone {
			zones--
		} else if write.Op == AttachZone && !attached {
			zones++
		}
	}

	if write.Size != nil {
		return in.withFixedTarget(want, *write.Size)
	}
	size := in.size(want, zones)
	if write.Op == CreatePool && like != nil {
		size = max(size, like.Size)
	} else if have != nil && in.sizedElsewhere(unit.Pool) {
		size = target(have)
	} else if have != nil && (want.Autoscale != nil || have.Autoscaled) {
		size = max(size, target(have))
		if want.Autoscale != nil {
			size = min(size, in.zoning().target(want.Autoscale.Max, zones))
		}
	}
	return in.zoning().withTarget(want, size)
}

func (in Input) withFixedTarget(pool spec.Pool, size int) spec.Pool {
	pool.Autoscale, pool.Size, pool.SizePerZone = nil, nil, nil
	return in.zoning().withTarget(pool, size)
}
