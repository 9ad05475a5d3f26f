package plan

import (
	"maps"
	"slices"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// withUnmanaged adds to the record's changes each field that the spec no longer declares, and that a job
// therefore leaves as it is. No step shows those.
func withUnmanaged(changes []record.Change, recorded, wanted spec.Spec) []record.Change {
	dropped := leaves{}
	dropped.addDropped("", clusterLeaves(recorded.Settings), clusterLeaves(wanted.Settings))
	for _, was := range recorded.Pools {
		i := slices.IndexFunc(wanted.Pools, func(pool spec.Pool) bool { return pool.Name == was.Name })
		if i < 0 {
			continue
		}
		at := join("pools", was.Name)
		dropped.addDropped(at+".", poolLeaves(was), poolLeaves(wanted.Pools[i]))
		for _, zone := range was.Zones {
			if now, kept := zoneIn(wanted.Pools[i].Zones, zone.Name); kept {
				dropped.addDropped(join(at+".zones", zone.Name)+".", zoneLeaves(zone), zoneLeaves(now))
			}
		}
	}
	for _, was := range recorded.Addons {
		unpinned := func(addon spec.Addon) bool { return addon.Name == was.Name && addon.Version == "" }
		if was.Version != "" && slices.ContainsFunc(wanted.Addons, unpinned) {
			dropped[join(join("addons", was.Name), cloud.FieldVersion)] = encode(was.Version)
		}
	}
	for _, change := range changes {
		delete(dropped, change.Field)
	}
	for i, path := range slices.Sorted(maps.Keys(dropped)) {
		if i == mostChanges {
			changes[len(changes)-1].Note += "; " + someNotShown
			break
		}
		change := difference{path: path, from: dropped[path]}.change()
		change.Note = "no longer managed: the cloud keeps its value"
		changes = append(changes, change)
	}
	return changes
}

func (l leaves) addDropped(prefix string, was, now leaves) {
	gained := map[string]bool{}
	for path, value := range now {
		if was[path] == "" && !within(path, fieldExtra) {
			gained[value] = true
		}
	}
	for path, value := range was {
		switch {
		case now[path] != "", value == emptyMap, withinAny(path, managed...), within(path, fieldAutoscale):
		case within(path, fieldExtra) && gained[value]: // it has moved to a typed field
		default:
			l[prefix+path] = value
		}
	}
}
