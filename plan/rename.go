package plan

import (
	"maps"
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
)

// renames says which of the pools that a spec has dropped live on under a new name.
type renames struct {
	// of is keyed by the new unit.
	of map[string]rename
	// unclear holds the keys of dropped units that may have been renamed, but to what cannot be told.
	unclear []string
}

// rename is the dropped unit that a new one is modelled on, and the nodes that it has to stand in for.
type rename struct {
	from  string
	nodes int
}

// candidate is a dropped or a new pool, or one cloud pool of it.
type candidate struct {
	keys []string
	// marks are its declared labels and taints.
	flavor, marks string
}

func newCandidate(key string, applied map[string]string) candidate {
	marks := maps.Clone(applied)
	maps.DeleteFunc(marks, func(path, _ string) bool { return !withinAny(path, fieldLabels, fieldTaints) })
	c := candidate{keys: []string{key}, flavor: applied[fieldFlavor]}
	if len(marks) > 0 {
		c.marks = encode(marks)
	}
	return c
}

type similarity func(x, y candidate) bool

// similarities tell that two pools are the same one, from the surest sign to none but that no others are left.
var similarities = []similarity{
	func(x, y candidate) bool { return x.flavor == y.flavor && x.marks == y.marks },
	func(x, y candidate) bool { return x.marks == y.marks && x.marks != "" },
	func(x, y candidate) bool { return x.flavor == y.flavor },
	func(candidate, candidate) bool { return true },
}

// findRenames pairs whole pools first, and then what is left zone by zone.
func (b *builder) findRenames() renames {
	found := renames{of: map[string]rename{}}
	b.findMovedZones(found.of)
	dropped := b.droppedCandidates()
	added := slices.DeleteFunc(b.addedCandidates(), func(c candidate) bool { return found.of[c.keys[0]].from != "" })
	match := func(from, to candidate) { b.shareOut(found.of, from.keys, to.keys) }
	for _, alike := range similarities {
		dropped, added = pair(dropped, added, alike, match)
	}
	dropped, added = byZone(dropped), byZone(added)
	for _, alike := range similarities {
		inOneZone := func(x, y candidate) bool { return sameZone(x.keys[0], y.keys[0]) && alike(x, y) }
		dropped, added = pair(dropped, added, inOneZone, match)
	}
	if len(added) > 0 {
		for _, c := range dropped {
			found.unclear = append(found.unclear, c.keys...)
		}
	}
	return found
}

// findMovedZones has the zones that a pool gains take the place of those that it drops, where each is a cloud pool.
func (b *builder) findMovedZones(renamed map[string]rename) {
	for _, pool := range b.Spec.Spec.Pools {
		from := slices.DeleteFunc(b.undeclared(func(s record.Subject) bool { return s.Pool == pool.Name }), b.notOurs)
		var to []string
		for _, unit := range b.zoning().units(b.Spec, pool) {
			if b.neverMade(unit) {
				to = append(to, unit.Key)
			}
		}
		if len(from) > 0 && len(to) > 0 {
			b.shareOut(renamed, from, to)
		}
	}
}

func (b *builder) neverMade(unit Unit) bool {
	return b.Ledger.Items[unit.Key].ID == "" && b.livePool(unit.Key) == nil
}

// notOurs reports whether the cloud pool of a ledger item never came to be, or is another's now.
func (b *builder) notOurs(key string) bool {
	if have := b.Pools[key].Found; have != nil {
		return !b.OwnsPool(key, have)
	}
	return b.Ledger.Items[key].ID == ""
}

// pair matches those that are alike to each other and to no third, and returns the rest.
func pair(dropped, added []candidate, alike similarity, match func(from, to candidate)) (_, _ []candidate) {
	only := func(c candidate, among []candidate) (candidate, bool) {
		others := slices.DeleteFunc(slices.Clone(among), func(other candidate) bool { return !alike(c, other) })
		if len(others) != 1 {
			return candidate{}, false
		}
		return others[0], true
	}
	matched := map[string]bool{}
	for _, from := range dropped {
		to, ok := only(from, added)
		if !ok {
			continue
		}
		if _, mutual := only(to, dropped); mutual {
			match(from, to)
			matched[from.keys[0]], matched[to.keys[0]] = true, true
		}
	}
	isMatched := func(c candidate) bool { return matched[c.keys[0]] }
	return slices.DeleteFunc(dropped, isMatched), slices.DeleteFunc(added, isMatched)
}

func byZone(pools []candidate) (units []candidate) {
	for _, pool := range pools {
		for _, key := range pool.keys {
			units = append(units, candidate{keys: []string{key}, flavor: pool.flavor, marks: pool.marks})
		}
	}
	return units
}

func sameZone(x, y string) bool {
	return strings.EqualFold(record.SubjectOf(x).Zone, record.SubjectOf(y).Zone)
}

// droppedCandidates leaves out the pools whose successor an earlier job has begun to make.
func (b *builder) droppedCandidates() (pools []candidate) {
	passedOver := map[string]bool{}
	for _, pool := range b.Spec.Spec.Pools {
		passedOver[pool.Name] = true
	}
	for key, item := range b.Ledger.Items {
		if item.Like == nil || b.Pools[key].Found == nil {
			continue
		}
		// A zone that was made like another of its own pool succeeds nothing.
		if model := record.SubjectOf(item.Like.Key).Pool; model != record.SubjectOf(key).Pool {
			passedOver[model] = true
		}
	}
	for _, key := range b.undeclared(func(s record.Subject) bool {
		return s.Pool != "" && !passedOver[s.Pool] && !strings.Contains(s.Pool, "@")
	}) {
		item, last := b.Ledger.Items[key], len(pools)-1
		switch {
		case b.notOurs(key):
		case last >= 0 && record.SubjectOf(pools[last].keys[0]).Pool == record.SubjectOf(key).Pool:
			pools[last].keys = append(pools[last].keys, key)
		default:
			pools = append(pools, newCandidate(key, item.Applied))
		}
	}
	return pools
}

// addedCandidates are the declared pools of which no part has ever been there.
func (b *builder) addedCandidates() (pools []candidate) {
	for _, pool := range b.Spec.Spec.Pools {
		units := b.zoning().units(b.Spec, pool)
		if slices.ContainsFunc(units, func(u Unit) bool { return !b.neverMade(u) }) {
			continue
		}
		c := newCandidate(units[0].Key, poolLeaves(pool).applied())
		for _, unit := range units[1:] {
			c.keys = append(c.keys, unit.Key)
		}
		pools = append(pools, c)
	}
	return pools
}

// shareOut gives each new unit the old one of its zone. The nodes of zones that
// do not go on are shared among the zones that are new or, if none is, among all.
func (b *builder) shareOut(renamed map[string]rename, from, to []string) {
	inZoneOf := func(key string) func(string) bool {
		return func(other string) bool { return sameZone(key, other) }
	}
	displaced := 0
	for _, key := range from {
		if !slices.ContainsFunc(to, inZoneOf(key)) {
			displaced += b.liveNodes(b.livePool(key))
		}
	}
	model := from[max(0, slices.IndexFunc(from, func(key string) bool { return b.livePool(key) != nil }))]
	var takers []string
	for _, key := range to {
		if i := slices.IndexFunc(from, inZoneOf(key)); i >= 0 {
			renamed[key] = rename{from: from[i], nodes: b.liveNodes(b.livePool(from[i]))}
		} else {
			renamed[key], takers = rename{from: model}, append(takers, key)
		}
	}
	if len(takers) == 0 {
		takers = to
	}
	for i, key := range takers {
		share := ceilDiv(displaced, len(takers)-i)
		renamed[key] = rename{from: renamed[key].from, nodes: renamed[key].nodes + share}
		displaced -= share
	}
}

func ceilDiv(total, parts int) int { return (total + parts - 1) / parts }

// livePool returns the cloud pool of a key, unless it is gone, going or unknown.
func (in Input) livePool(key string) *cloud.Pool {
	if have := in.Pools[key].Found; have != nil && have.State != cloud.Deleting {
		return have
	}
	return nil
}
