package plan

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/field"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// mostChanges is how many changes a step displays. Its binding holds them all.
const mostChanges = 50

// The notes on a step that displays less than it changes. An approval of the first release has no other sign of it.
const (
	someNotShown = "more changes are not shown"
	noneShown    = "the plan is too long to show this step's changes"
)

func (s *Step) showAtMost(most int) {
	if extra := len(s.Changes) - most; extra > 0 {
		s.Changes = s.Changes[:most]
		s.Note = strings.TrimPrefix(fmt.Sprintf("%s; %d %s", s.Note, extra, someNotShown), "; ")
	}
}

// Abridge leaves out the changes of the steps for which so many bytes have no more room. They stay bound.
func Abridge(steps []Step, room int) {
	for i := range steps {
		step := &steps[i]
		encoded, _ := json.Marshal(step.Changes) // they hold only what JSON can
		room -= len(encoded)
		if room < 0 && len(step.Changes) > 0 {
			step.Changes = nil
			step.Note = strings.TrimPrefix(step.Note+"; "+noneShown, "; ")
		}
	}
}

func showsLess(step record.Step) bool {
	return strings.Contains(step.Note, someNotShown) || strings.Contains(step.Note, noneShown)
}

// withDeclared adds to a create's changes every field that the spec declares, and the defaults that matter.
func (b *builder) withDeclared(step Step) []record.Change {
	declared, defaults := b.declaredBy(record.SubjectOf(step.ID))
	if b.copiesSettings(record.SubjectOf(step.ID).Pool) {
		defaults = nil
	}
	shown := leaves{}
	for _, change := range step.Changes {
		shown[change.Field] = ""
	}
	shownPaths := slices.Collect(maps.Keys(shown))
	var fields, groups []record.Change
	for _, path := range slices.Sorted(maps.Keys(declared)) {
		if withinAny(path, shownPaths...) {
			continue
		}
		change := difference{path: path, to: declared[path]}.change()
		if withinAny(path, managed...) || within(path, fieldExtra) {
			groups = append(groups, change) // there may be any number of them, so they are the first to be cut
		} else {
			fields = append(fields, change)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(defaults)) {
		if !declared.hasBelow(path) && !shown.hasBelow(path) {
			fields = append(fields, record.Change{Field: path, Note: defaults[path]})
		}
	}
	return slices.Concat(step.Changes, fields, groups)
}

// copiesSettings reports whether a new pool gets what it leaves unset from another pool, rather than from the cloud.
func (b *builder) copiesSettings(pool string) bool {
	for key, item := range b.entry.Items {
		if record.SubjectOf(key).Pool == pool && item != nil && item.Like != nil && item.Like.ID != "" {
			return true
		}
	}
	return false
}

// declaredBy returns what the spec says of a step's subject, and what the cloud does with fields that are left unset.
func (in Input) declaredBy(subject record.Subject) (declared leaves, defaults map[string]string) {
	if addon, ok := in.addon(subject.Addon); ok {
		return in.valueLeaves(addon.Values), nil
	}
	ofCluster, ofPool := map[string]string{}, map[string]string{}
	for path, effect := range in.Traits.Defaults {
		if field, isPools := strings.CutPrefix(path, "pool."); isPools {
			ofPool[field] = effect
		} else {
			ofCluster[path] = effect
		}
	}
	i := slices.IndexFunc(in.Spec.Spec.Pools, func(pool spec.Pool) bool { return pool.Name == subject.Pool })
	if i < 0 {
		return named(clusterLeaves(in.Spec.Spec.Settings), in.Spec.Spec.CloudName), ofCluster
	}
	pool := in.Spec.Spec.Pools[i]
	if zone, ok := zoneIn(pool.Zones, subject.Zone); ok {
		return named(zoneLeaves(zone), zone.CloudName), nil
	}
	declared = named(poolLeaves(pool), pool.CloudName)
	maps.Copy(declared, settings.flatten("", struct {
		Size        *int   `json:"size,omitempty"`
		SizePerZone *int   `json:"sizePerZone,omitempty"`
		Version     string `json:"version,omitempty"`
	}{pool.Size, pool.SizePerZone, pool.Version}))
	return declared, ofPool
}

func named(declared leaves, cloudName string) leaves {
	if cloudName != "" {
		declared["cloudName"] = encode(cloudName)
	}
	return declared
}

// RecordChanges compares the fields of two specs that only the engine keeps, and that no step shows.
// Without a recorded spec, it lists those that are declared.
func RecordChanges(recorded *spec.Cluster, wanted spec.Cluster) []record.Change {
	from, to := leaves{}, recordLeaves(wanted)
	if recorded != nil {
		from = recordLeaves(*recorded)
	} else {
		// A plan's heading has the account, and to be unprotected is nothing to declare.
		maps.DeleteFunc(to, func(path, value string) bool { return path == "account" || value == "false" })
	}
	paths := maps.Clone(from)
	maps.Copy(paths, to)
	var all []record.Change
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		if from[path] != to[path] {
			all = append(all, difference{path: path, from: from[path], to: to[path]}.change())
		}
	}
	if recorded != nil {
		all = withUnmanaged(all, recorded.Spec, wanted.Spec)
	}
	return all
}

// recordLeaves takes out what steps show, so that a field which the spec gains is never silent.
func recordLeaves(cluster spec.Cluster) leaves {
	rest := cluster.Spec
	rest.Settings, rest.Pools, rest.Addons = spec.Settings{}, nil, nil
	flat := settings.flatten("", rest)
	for _, path := range []string{"cloud", "region", "cloudName", cloud.FieldVersion, "pools"} {
		delete(flat, path)
	}
	if rest.Upgrade != nil && rest.Upgrade.MaxUnavailable == 0 {
		delete(flat, "upgrade.maxUnavailable") // it is not set, but is encoded all the same, as digests need
	}
	flat["protect"] = encode(rest.Protect)
	maps.Copy(flat, settings.flatten("metadata.labels", cluster.Metadata.Labels))

	table := field.For(cluster.Spec.Variant())
	if table == nil {
		return flat
	}
	maps.Copy(flat, uncomparedLeaves("", clusterLeaves(cluster.Spec.Settings), table.Scopes[field.Cluster]))
	for _, pool := range cluster.Spec.Pools {
		at := join("pools", pool.Name) + "."
		maps.Copy(flat, uncomparedLeaves(at, poolLeaves(pool), table.Scopes[field.Pool]))
		if pool.Version != "" {
			flat[at+cloud.FieldVersion] = encode(pool.Version)
		}
	}
	return flat
}

// uncomparedLeaves returns, under a prefix, the leaves that are never compared with the cloud.
func uncomparedLeaves(prefix string, declared leaves, fields field.Fields) leaves {
	found := leaves{}
	for f := range fields.All() {
		if !f.Steers && f.Path != fieldExternal {
			continue
		}
		for path, value := range declared {
			if within(path, f.Path) {
				found[prefix+path] = value
			}
		}
	}
	return found
}

// spelledLike spells an observed version as the declared one is: with a v, or without.
func spelledLike(declared, observed string) string {
	if observed == "" {
		return ""
	}
	bare := strings.TrimPrefix(observed, "v")
	if strings.HasPrefix(declared, "v") {
		return "v" + bare
	}
	return bare
}

// minorOf leaves out what a cloud adds to a Kubernetes version, and changes by itself.
func minorOf(version string) string {
	major, minor, known := spec.Minor(version)
	if !known {
		return version
	}
	return fmt.Sprintf("%d.%d", major, minor)
}
