package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// A declared pool keeps its name through a change that no cloud pool can make. The ledger's item for it then
// stands for the next generation, a new cloud pool, and the one before moves to a key of its own until it is gone.

// retiringKey is that key, such as pool/web@1/zone/a. No declared pool can have such a name.
func retiringKey(key string, generation int) string {
	subject := record.SubjectOf(key)
	pool := fmt.Sprintf("%s@%d", subject.Pool, max(generation, 1))
	return strings.Replace(key, record.PoolStep(subject.Pool), record.PoolStep(pool), 1)
}

// IsRetiring reports whether a ledger item is a cloud pool that a later generation takes over from.
func IsRetiring(key string) bool { return strings.Contains(record.SubjectOf(key).Pool, "@") }

// declaredKey is the key that a retiring cloud pool had, and any other key itself.
func declaredKey(key string) string {
	pool := record.SubjectOf(key).Pool
	name, _, _ := strings.Cut(pool, "@")
	return strings.Replace(key, record.PoolStep(pool), record.PoolStep(name), 1)
}

// Units returns the cloud pools that the spec asks for, each under the name of its generation.
func (in Input) Units() (units []Unit) {
	for _, pool := range in.Spec.Spec.Pools {
		units = append(units, in.unitsOf(pool)...)
	}
	return units
}

func (in Input) unitsOf(pool spec.Pool) []Unit {
	units := in.zoning().units(in.Spec, pool)
	for i, unit := range units {
		// A spec may have come to declare the very name that a generation has.
		if item := in.Ledger.Items[unit.Key]; item.Name != unit.Pool.CloudName {
			units[i].Pool.CloudName = in.generationName(unit.Pool.CloudName, item.Generation)
		}
	}
	return units
}

func (in Input) generationName(name string, generation int) string {
	if generation < 2 {
		return name
	}
	suffix := fmt.Sprintf("-r%d", generation)
	if most := in.Traits.MaxPoolName; most > 0 && len(name+suffix) > most {
		name = strings.TrimRight(name[:most-len(suffix)], "-")
	}
	return name + suffix
}

// needsNewPool reports whether a change takes another cloud pool. A flavor for which the
// cloud would restart the nodes does too if they can be drained, so that no pod is killed.
func (in Input) needsNewPool(unit Unit, have *cloud.Pool) bool {
	if have.Autoscaled && unit.Pool.Autoscale == nil {
		return false // a new pool would have neither that autoscaler, nor the size that it has reached
	}
	drains := in.Kube.answers() && !in.Kube.listsNoneOf(have) && in.drainOf(unit.Key).Mode != spec.DrainByCloud
	return slices.ContainsFunc(in.diffPool(unit, have), func(d difference) bool {
		switch {
		case d.field != d.path, within(d.path, fieldExtra), d.unverifiable && d.from == "":
			return false // nothing says that a new pool would be any different
		case d.rule.Mutability == cloud.Restarts && d.path == fieldFlavor:
			return drains && len(readyNodes(have)) > 0 || len(in.retiring(unit.Key)) > 0
		}
		return d.rule.Mutability == cloud.Fixed
	})
}

// retiring returns the keys of the cloud pools that the one of a key takes over from.
func (in Input) retiring(key string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(in.Ledger.Items)), func(other string) bool {
		return other == key || declaredKey(other) != key || !in.isTakenOver(other)
	})
}

// isTakenOver reports whether a retiring cloud pool is there and ours, and has a successor in the spec.
func (in Input) isTakenOver(key string) bool {
	if !IsRetiring(key) {
		return false
	}
	_, declared := in.unit(declaredKey(key))
	have := in.livePool(key)
	return declared && have != nil && in.OwnsPool(key, have)
}

// chooseGenerations decides for each declared cloud pool which generation is to have its nodes, and retires the others.
func (b *builder) chooseGenerations(renamed renames) {
	b.Pools = maps.Clone(b.Pools)
	for key, seen := range b.Pools {
		if _, declared := b.unit(declaredKey(key)); seen.Err != nil && declared {
			b.Pools[declaredKey(key)] = Seen[cloud.Pool]{Err: seen.Err}
		}
	}
	for _, unit := range b.Units() {
		item, have := b.Ledger.Items[unit.Key], b.livePool(unit.Key)
		switch {
		case b.creatingCluster() && item.Generation > 0:
			item.Generation = 0
			b.setItem(unit.Key, &item, nil)
		case b.creatingCluster(), b.Pools[unit.Key].Err != nil:
		case have == nil && len(b.retiring(unit.Key)) > 0:
			b.goBackIfReverted(unit, item)
		case have != nil && b.OwnsPool(unit.Key, have) && b.needsNewPool(unit, have):
			b.retire(unit)
			b.goBackIfReverted(unit, item)
		}
		if retiring := b.retiring(unit.Key); len(retiring) > 0 {
			renamed.of[unit.Key] = rename{from: b.mostReady(retiring)}
		}
	}
}

// retire moves a cloud pool to its retiring key, and enters the next generation in its place.
func (b *builder) retire(unit Unit) {
	item, have := b.Ledger.Items[unit.Key], b.livePool(unit.Key)
	next := record.Item{Generation: max(item.Generation, 1), Roll: item.Roll}
	item.ID, item.Name, item.Bundled, item.Like, item.Roll = have.ID, have.Name, false, nil, nil
	b.setItem(retiringKey(unit.Key, item.Generation), &item, have)
	b.setItem(unit.Key, &next, nil)

	for _, key := range b.retiring(unit.Key) {
		next.Generation = max(next.Generation, b.Ledger.Items[key].Generation)
	}
	taken := slices.Clone(b.PoolNames)
	for _, other := range b.Units() {
		taken = append(taken, other.Pool.CloudName)
	}
	for next.Name = have.Name; next.Name == have.Name || slices.Contains(taken, next.Name); {
		next.Generation++
		b.setItem(unit.Key, &record.Item{Generation: next.Generation}, nil)
		named, _ := b.unit(unit.Key)
		next.Name = named.Pool.CloudName
	}
	b.setItem(unit.Key, &next, nil)
	b.entry.Spent = append(b.entry.Spent, unit.Key)
}

// goBackIfReverted makes a retiring cloud pool the declared one again, if it is what the spec now asks for.
func (b *builder) goBackIfReverted(unit Unit, was record.Item) {
	for _, key := range b.retiring(unit.Key) {
		item, have := b.Ledger.Items[key], b.livePool(key)
		if have.ID != was.ID && b.suits(key, unit) {
			item.Roll = was.Roll
			b.setItem(key, nil, nil)
			b.setItem(unit.Key, &item, have)
			return
		}
	}
}

// suits reports whether a cloud pool can be brought to the spec with the nodes that it has.
func (in Input) suits(key string, unit Unit) bool {
	return !slices.ContainsFunc(in.diffPool(Unit{key, unit.Pool}, in.livePool(key)), func(d difference) bool {
		return d.rule.Mutability != cloud.InPlace || needsNewNodes(d)
	})
}

// setItem changes what the rest of the plan takes for the ledger's item of a key, and for its cloud pool.
func (b *builder) setItem(key string, item *record.Item, have *cloud.Pool) {
	b.Ledger = b.Ledger.With(record.Entry{Items: map[string]*record.Item{key: item}})
	if b.Pools != nil {
		b.Pools[key] = Seen[cloud.Pool]{Found: have}
	}
}

func (in Input) mostReady(keys []string) string {
	return slices.MaxFunc(keys, func(x, y string) int {
		return cmp.Compare(len(readyNodes(in.livePool(x))), len(readyNodes(in.livePool(y))))
	})
}
