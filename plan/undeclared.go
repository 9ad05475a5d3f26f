package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

const fieldFlavor = "flavor"

// remember completes the item of a pool or an addon that is there and ours.
func (b *builder) remember(key string) {
	if key == record.ClusterStep {
		return
	}
	was, known := b.Ledger.Items[key]
	item := b.entry.Items[key]
	item.Adopted = was.Adopted || !known || was.ID != "" && was.ID != item.ID
	item.Like = was.Like
	*item = b.withUndeclared(key, *item)
}

// withUndeclared adds to an item what a plan will need to know once the resource is gone.
func (in Input) withUndeclared(key string, item record.Item) record.Item {
	item.Undeclared = nil
	if have := in.Addons[key].Found; have != nil {
		item.Install = record.Install{Version: have.Version, Placement: have.Placement}
		if item.Adopted {
			item.Undeclared = abridged(append(in.undeclaredValues(key, have), in.hiddenValues(key, have)...))
		}
	}
	if have := in.Pools[key].Found; have != nil && item.Adopted {
		item.Undeclared = abridged(
			append(in.undeclaredSettings(key, have, true), foreignLabelAndTaintPaths(have, item.Applied)...))
		if have.Autoscaled {
			item.Undeclared = append(item.Undeclared, foreignAutoscaler)
		}
	}
	return item
}

const foreignAutoscaler = "an autoscaler that Slipway cannot configure"

// undeclaredValues returns the paths of the installed values that are neither ours nor the version's own.
func (in Input) undeclaredValues(key string, have *cloud.Addon) []string {
	declared, applied := in.declared(key), in.Ledger.Items[key].Applied
	var paths []string
	for path, value := range in.valueLeaves(have.Values) {
		_, isDeclared := declared[path]
		_, wasApplied := applied[path]
		ours := isDeclared || wasApplied
		if !ours && value != emptyMap && !withinAny(path, have.VersionBound...) && !withinAny(path, have.Hidden...) {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

// hiddenValues returns the paths that any write of an addon's values loses, since no read shows them.
func (in Input) hiddenValues(key string, have *cloud.Addon) []string {
	declared, applied := in.declared(key), in.Ledger.Items[key].Applied
	return slices.DeleteFunc(slices.Sorted(slices.Values(have.Hidden)), func(path string) bool {
		_, isDeclared := declared[path]
		_, wasApplied := applied[path]
		return isDeclared || wasApplied
	})
}

// undeclaredSettings names what a cloud pool has beyond what the spec says of the unit with a key. Fields
// count only if another tool made the pool: on one of ours, those that are not declared are the cloud's defaults.
func (in Input) undeclaredSettings(key string, have *cloud.Pool, adopted bool) []string {
	names := slices.Clone(have.Unexpressed)
	if !adopted {
		return names
	}
	unit, _ := in.unit(key)
	return append(names, unsetFields(unit.Pool, poolLeaves(have.Config))...)
}

// unsetFields returns the paths among some of a pool's fields that want leaves unset.
func unsetFields(want spec.Pool, fields map[string]string) []string {
	declared := poolLeaves(want)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(fields)), func(path string) bool {
		_, isDeclared := declared[path]
		handledApart := withinAny(path, fieldLabels, fieldTaints, fieldAutoscale, fieldExtra)
		return isDeclared || handledApart || fields[path] == emptyMap
	})
}

// foreignLabelAndTaintPaths returns the paths of a pool's labels and taints that we did not apply.
func foreignLabelAndTaintPaths(have *cloud.Pool, applied map[string]string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(poolLeaves(have.Config))), func(path string) bool {
		_, ours := applied[path]
		return ours || !withinAny(path, fieldLabels, fieldTaints)
	})
}

// abridged bounds a list of names, for the ledger and for display.
func abridged(names []string) []string {
	const most = 50
	if len(names) <= most {
		return names
	}
	return append(slices.Clip(names[:most-1]), fmt.Sprintf("%d more", len(names)-most+1))
}

// lose names what a step will not keep, which makes it disruptive.
func (s *Step) lose(names ...string) {
	for _, name := range names {
		if !slices.Contains(s.Loses, name) {
			s.Loses, s.Disruptive = append(s.Loses, name), true
		}
	}
}

// remark adds to a step's note.
func (s *Step) remark(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !strings.Contains(s.Note, text) {
		s.Note = strings.TrimPrefix(s.Note+"; "+text, "; ")
	}
}
