package plan

import (
	"slices"

	"github.com/slipway/slipway/record"
)

// droppedPools deletes the ledger's cloud pools that the spec no longer has.
func (b *builder) droppedPools() []Step {
	if b.creatingCluster() {
		return nil
	}
	return b.poolSteps(record.Delete, b.undeclared(func(s record.Subject) bool { return s.Pool != "" }))
}

// poolSteps deletes or releases cloud pools: in one step for a pool that goes whole, and else zone by zone.
func (b *builder) poolSteps(action record.Action, keys []string) (steps []Step) {
	staying := map[string]bool{}
	for _, unit := range Units(b.Spec, b.Traits) {
		staying[unit.Pool.Name] = staying[unit.Pool.Name] ||
			!slices.Contains(keys, unit.Key) && b.Ledger.With(b.entry).Items[unit.Key].Name != ""
	}
	for _, key := range keys {
		seen, id := b.Pools[key], key
		if pool := record.SubjectOf(key).Pool; !staying[pool] {
			id = record.PoolStep(pool)
		}
		switch {
		case seen.Err != nil:
			b.unknown(key, seen.Err)
			continue
		case seen.Found == nil:
			b.drop(key)
			continue
		case !b.OwnsPool(key, seen.Found):
			b.drop(key)
			b.warn("the pool %q is left alone: %s", seen.Found.Name, poolIdentity(seen.Found).whose())
			continue
		}
		item := b.Ledger.Items[key]
		item.ID = seen.Found.ID
		b.entry.Items[key] = &item
		b.settle(key)
		if last := len(steps) - 1; last >= 0 && steps[last].ID == id {
			steps[last].Keys, steps[last].Target = append(steps[last].Keys, key), steps[last].Target+","+item.ID
		} else {
			steps = append(steps, Step{Keys: []string{key}, Step: record.Step{
				ID: id, Action: action, Disruptive: action == record.Delete, Target: item.ID,
			}})
		}
		if action == record.Delete {
			step := &steps[len(steps)-1]
			step.NodesRemoved += nodesIn(seen.Found, "")
			step.takes = append(step.takes, nodesWhere(seen.Found.Nodes, isThere)...)
		}
	}
	return steps
}
