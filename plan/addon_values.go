package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// Preserved returns what a write keeps of an installed addon. Its values leave out those that we applied and
// the spec has dropped, those that the read could not show, and for another version those bound to this one.
func (in Input) Preserved(have cloud.Addon) cloud.Addon {
	key := record.AddonStep(have.Name)
	want, _ := in.addon(have.Name)
	declared, applied := in.declared(key), in.Ledger.Items[key].Applied
	leftOut := slices.Clone(have.Hidden)
	if changesVersion(want, &have) {
		leftOut = append(leftOut, have.VersionBound...)
	}

	var kept func(path string, values map[string]any) map[string]any
	kept = func(path string, values map[string]any) map[string]any {
		result := map[string]any{}
		for name, value := range values {
			at := join(path, name)
			_, isDeclared := declared[at]
			_, wasApplied := applied[at]
			inner, _ := value.(map[string]any)
			switch {
			case withinAny(at, leftOut...):
			case len(inner) > 0:
				if rest := kept(at, inner); len(rest) > 0 {
					result[name] = rest
				}
			case isDeclared || !wasApplied:
				result[name] = value
			}
		}
		return result
	}
	have.Values = kept(cloud.FieldValues, have.Values)
	return have
}

// AddonOver lays a declared addon over what is preserved of the installed one.
func AddonOver(declared spec.Addon, preserved cloud.Addon) spec.Addon {
	declared.Version = cmp.Or(declared.Version, preserved.Version)
	declared.Values = overlay(preserved.Values, declared.Values)
	return declared
}

// overlay merges maps, and replaces everything else whole. It changes neither.
func overlay(under, over map[string]any) map[string]any {
	merged := make(map[string]any, len(under)+len(over))
	maps.Copy(merged, under)
	for name, value := range over {
		if inner, isMap := value.(map[string]any); isMap {
			below, _ := under[name].(map[string]any)
			value = overlay(below, inner)
		}
		merged[name] = value
	}
	return merged
}

// NeedsValues reports whether planning an addon takes more than its entry in the list, which has no values.
func (in Input) NeedsValues(listed cloud.Addon) bool {
	want, _ := in.addon(listed.Name)
	item := in.Ledger.Items[record.AddonStep(listed.Name)]
	compared := len(item.Applied)+len(want.Values) > 0
	adopted := item.Adopted || item.ID != cmp.Or(listed.ID, listed.Name)
	return compared || adopted || listed.State == cloud.Failed || changesVersion(want, &listed)
}

func changesVersion(want spec.Addon, have *cloud.Addon) bool {
	return want.Version != "" && strings.TrimPrefix(want.Version, "v") != strings.TrimPrefix(have.Version, "v")
}

func mendsByReinstall(have *cloud.Addon) bool {
	return have.State == cloud.Failed && slices.Contains(have.Reinstall, cloud.FieldHealth)
}
