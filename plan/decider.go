package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
)

// decider finds the next move of one step, and gathers in items what the ledger should learn.
type decider struct {
	Input
	step  Step
	past  Past
	items map[string]*record.Item
}

// found notes the id of something that is ours.
func (d decider) found(key, id string) {
	if item := d.Ledger.Items[key]; item.ID != id {
		item.ID, item.Bundled = id, false
		d.items[key] = &item
	}
}

// item is the ledger's, with what this move has learnt.
func (d decider) item(key string) record.Item {
	return *cmp.Or(d.items[key], new(d.Ledger.Items[key]))
}

// finish enters in the ledger what the finished step has made true.
func (d decider) finish() {
	for _, key := range d.step.Keys {
		if key != d.step.ID && record.SubjectOf(d.step.ID).Zone != "" {
			continue // the item is the pool's
		}
		if key != d.step.ID && d.step.replacesPool() {
			continue // it has retired
		}
		if d.step.Action == record.Delete || d.step.Action == record.Release {
			d.items[key] = nil
			continue
		}
		item := d.item(key)
		if d.step.Action == record.Adopt {
			item.Unmarked = false
		} else {
			item.Applied, item.Roll = d.applied(key, item.ID), nil
		}
		d.items[key] = new(d.withUndeclared(key, item))
	}
}

// declared is what the spec says of a ledger item.
func (in Input) declared(key string) leaves {
	if unit, ok := in.unit(key); ok {
		return poolLeaves(unit.Pool)
	}
	if addon, ok := in.addon(record.SubjectOf(key).Addon); ok {
		return in.valueLeaves(addon.Values)
	}
	return clusterLeaves(in.Spec.Spec.Settings)
}

// appliedByCreate is what an item's create applies. What has to follow it is in doubt.
func (in Input) appliedByCreate(key string) map[string]string {
	applied := in.declared(key).applied()
	for path := range applied {
		if rule, _ := in.rules(key).For(path); rule.AfterCreate && !within(path, fieldExtra) {
			applied[path] = ""
		}
	}
	return applied
}

// update picks the next request from what differs: first all that is safe and
// can be seen, then one field at a time, and last all of extra.
func (d decider) update(op Op, key string, differences []difference) (Move, bool) {
	differences = slices.DeleteFunc(slices.Clone(differences), func(diff difference) bool {
		return diff.unverifiable && d.past.sent(key, diff.field)
	})
	if len(differences) == 0 {
		return Move{}, false
	}
	if refusal := immutable(record.SubjectOf(key), differences); refusal != nil {
		return Move{Fail: refusal}, true
	}
	batch := slices.DeleteFunc(slices.Clone(differences), func(diff difference) bool {
		return diff.unverifiable || diff.rule.Once
	})
	write := Write{Op: op, Key: key}
	if len(batch) == 0 {
		batch, write.Once, write.Blind = differences[:1], differences[0].rule.Once, differences[0].unverifiable
	}
	if within(batch[0].path, fieldExtra) {
		batch = slices.DeleteFunc(differences, func(diff difference) bool { return !within(diff.path, fieldExtra) })
	}
	for _, diff := range batch {
		if !slices.Contains(write.Fields, diff.field) {
			write.Fields = append(write.Fields, diff.field)
		}
	}
	return Move{Write: &write, disruptive: disruptive(batch)}, true
}

// marker returns the write that brings a marker to what the step wants, if one is needed.
func (d decider) marker(key, marker string, hidden []string, mark, unmark Op) (Move, bool) {
	write, wanted := Write{Op: mark, Key: key}, d.Owner
	if d.step.Action == record.Release {
		write.Op, wanted = unmark, ""
	}
	if slices.Contains(hidden, cloud.FieldOwner) {
		write.Blind, write.Fields = true, []string{cloud.FieldOwner}
		return send(write), d.markersOnly() && !d.past.sent(key, cloud.FieldOwner)
	}
	return send(write), marker != wanted
}

func (d decider) markersOnly() bool {
	return d.step.Action == record.Adopt || d.step.Action == record.Release
}

// mayWrite is owns, but for the very resource that an approved adoption takes over.
func (d decider) mayWrite(key string, it identity) bool {
	return d.owns(key, it) || d.step.Action == record.Adopt && d.Ledger.Items[key].ID == it.id
}

// broken asks for another round of repair, or gives up.
func (d decider) broken(key string, ids []string, cause *cloud.Error) Move {
	if d.past.Rounds >= maxRounds {
		cause.Message = fmt.Sprintf("%s (after %d rounds of repair)", cause.Message, maxRounds)
		return Move{Fail: cause}
	}
	return Move{Broken: &Broken{Key: key, IDs: ids, Cause: cause}}
}
