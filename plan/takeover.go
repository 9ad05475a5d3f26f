package plan

import (
	"maps"
	"slices"
	"strings"

	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// takeover is what a new cloud pool gets from another, and what it cannot get.
type takeover struct {
	like *record.Like
	// settings names what the adapter copies.
	settings, loses []string
}

// withoutPastTakeovers forgets what a pool took over, once it is there and the one before it is not.
func (b *builder) withoutPastTakeovers() record.Ledger {
	past := record.Entry{Items: map[string]*record.Item{}}
	for key, item := range b.Ledger.Items {
		if item.Like != nil && b.livePool(key) != nil && !b.isDropped(item.Like.Key) {
			item.Like = nil
			past.Items[key] = &item
		}
	}
	return b.Ledger.With(past)
}

func (b *builder) isDropped(key string) bool {
	_, declared := b.unit(key)
	return !declared && b.livePool(key) != nil
}

// takeOver finds the model for a cloud pool that is to be made, or made anew, and enters it in the ledger.
func (b *builder) takeOver(unit Unit, renamed renames, siblings []member) (t takeover) {
	if b.creatingCluster() {
		return t
	}
	was, own := b.Ledger.Items[unit.Key], b.livePool(unit.Key)
	r, isRename := renamed.of[unit.Key]
	if own == nil && !isRename && was.Like != nil && b.isDropped(was.Like.Key) {
		// An earlier job made only some of the zones.
		r, isRename = rename{from: was.Like.Key, nodes: was.Like.Size}, true
	}

	// before is the pool whose place is taken, and model the one that is copied.
	before, model := unit.Key, ""
	if isRename {
		before = r.from
	}
	staying := func(m member) bool { return m.have != nil && !b.isReplaced(m) }
	if isRename && b.livePool(before) != nil {
		model = before
	} else if i := slices.IndexFunc(siblings, staying); i >= 0 {
		model = siblings[i].Key
	}

	had := b.Ledger.Items[before].Undeclared
	switch previous := b.livePool(before); {
	case previous != nil:
		t.like = b.foreignLabelsAndTaints(before, unit.Pool)
		if own != nil {
			r.nodes = b.liveNodes(own)
			had = append(b.undeclaredSettings(unit.Key, own, b.entry.Items[unit.Key].Adopted), own.NotCopied...)
		} else {
			had = nil
		}
		if previous.Autoscaled && unit.Pool.Autoscale == nil {
			had = append(had, foreignAutoscaler)
		}
	case was.Like != nil && was.Like.Key == unit.Key:
		// An earlier job removed it, to make it anew.
		t.like = new(*was.Like)
		t.like.ID = ""
	case model != "":
		t.like = b.foreignLabelsAndTaints(model, unit.Pool)
	}
	if r.nodes > 0 && t.like != nil && unit.Pool.Autoscale != nil {
		t.like.Size = b.startSize(unit.Pool, r.nodes)
	}

	item := b.entry.Items[unit.Key]
	if own == nil {
		item.Undeclared = was.Undeclared
	}
	if source := b.livePool(model); source != nil {
		from := b.Ledger.Items[model]
		t.like.ID, t.loses, item.Adopted = source.ID, slices.Clone(source.NotCopied), from.Adopted
		t.settings = without(b.undeclaredSettings(unit.Key, source, from.Adopted), source.NotCopied)
		// What the spec has dropped is copied too, and nobody should be surprised by that.
		t.settings = append(t.settings, without(unsetFields(unit.Pool, from.Applied), t.settings)...)
	}
	item.Like = t.like
	gets := poolLeaves(inheriting(unit.Pool, t.like))
	t.loses = append(t.loses, without(without(had, t.settings), slices.Collect(maps.Keys(gets)))...)
	return t
}

// isReplaced reports whether a cloud pool that is one zone is to be deleted and made anew.
func (b *builder) isReplaced(m member) bool {
	if m.have == nil || !b.zoning().zoneIsPool() {
		return false
	}
	return reattaches(b.zoneDifferences(m.Unit, m.have))
}

// foreignLabelsAndTaints returns the labels and taints that others have put on a cloud pool, and that want
// does not declare.
func (b *builder) foreignLabelsAndTaints(key string, want spec.Pool) *record.Like {
	have, like := b.livePool(key), &record.Like{Key: key}
	theirs := without(foreignLabelAndTaintPaths(have, b.Ledger.Items[key].Applied),
		slices.Collect(maps.Keys(poolLeaves(want))))
	for name, value := range have.Config.Labels {
		if slices.Contains(theirs, join(fieldLabels, name)) {
			if like.Labels == nil {
				like.Labels = map[string]string{}
			}
			like.Labels[name] = value
		}
	}
	for _, taint := range have.Config.Taints {
		if slices.Contains(theirs, join(fieldTaints, taint.Key)) {
			like.Taints = append(like.Taints, taint)
		}
	}
	return like
}

// startSize is the size, as target counts, at which an autoscaled pool has so many nodes, within its bounds.
func (in Input) startSize(want spec.Pool, nodes int) int {
	zones := len(want.Zones)
	nodes = ceilDiv(nodes, in.zonesCounted(zones))
	return min(max(nodes, in.size(want, zones)), in.zoning().target(want.Autoscale.Max, zones))
}

// inheriting returns a pool with the labels and taints that it takes over.
func inheriting(pool spec.Pool, like *record.Like) spec.Pool {
	if like == nil {
		return pool
	}
	if len(like.Labels) > 0 {
		labels := maps.Clone(like.Labels)
		maps.Copy(labels, pool.Labels)
		pool.Labels = labels
	}
	for _, taint := range like.Taints {
		if !slices.ContainsFunc(pool.Taints, func(t spec.Taint) bool { return t.Key == taint.Key }) {
			pool.Taints = append(slices.Clip(pool.Taints), taint)
		}
	}
	return pool
}

// show says in a step what its cloud pool takes over, and what it loses.
func (t takeover) show(step *Step) {
	step.lose(t.loses...)
	if t.like == nil {
		return
	}
	from := record.SubjectOf(declaredKey(t.like.Key))
	marks := poolLeaves(inheriting(spec.Pool{}, t.like))
	delete(marks, fieldFlavor)
	for _, path := range slices.Sorted(maps.Keys(marks)) {
		change := difference{path: path, to: marks[path]}.change()
		change.Note = "taken over from " + from.String()
		if !slices.ContainsFunc(step.Changes, func(c record.Change) bool { return c.Field == path }) {
			step.Changes = append(step.Changes, change)
		}
	}
	if t.like.ID != "" {
		named := inParens(strings.Join(abridged(t.settings), ", "))
		step.remark("what the spec leaves unset is copied from pool %s%s", from.Pool, named)
	}
	if t.like.Size > 0 {
		step.remark("it starts with as many nodes as pool %s has, within its bounds", from.Pool)
	}
}

// showUnclear says in the step that deletes a pool what no new pool takes over from it.
func (b *builder) showUnclear(step *Step, renamed renames) {
	for _, key := range step.Keys {
		have, item := b.livePool(key), b.Ledger.Items[key]
		if have == nil || !slices.Contains(renamed.unclear, key) {
			continue
		}
		fields := without(b.undeclaredSettings(key, have, item.Adopted), slices.Collect(maps.Keys(item.Applied)))
		step.lose(abridged(append(fields, foreignLabelAndTaintPaths(have, item.Applied)...))...)
		if have.Autoscaled || have.Config.Autoscale != nil {
			step.lose("the size that its autoscaler has reached")
		}
	}
	if len(step.Loses) > 0 {
		step.remark("which new pool takes its place is not clear; rename one pool at a time to lose nothing")
	}
}

// without returns the names that are not among some others.
func without(names, others []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(others, name) })
}
