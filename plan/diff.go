package plan

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// difference is a field that is not as declared.
type difference struct {
	path, from, to string
	// observed is the old value, where from only stands for it. It never leaves the worker.
	observed string
	// field is what the adapter is asked to write: the path, or the group that it belongs to.
	field string
	rule  cloud.Rule
	// disruptive changes remove or restart working nodes.
	disruptive bool
	// unverifiable changes cannot be seen to have happened, so sending them must do.
	unverifiable bool
	// stillShown is set for a dropped value that still reads as we applied it.
	stillShown bool
}

const (
	fieldLabels    = "labels"
	fieldTaints    = "taints"
	fieldAutoscale = "autoscale"
	fieldExternal  = "autoscale.external"
	fieldExtra     = cloud.FieldExtra
)

// managed groups lose what the spec drops. Any other field that is no longer declared is left as it is.
var managed = []string{fieldLabels, fieldTaints, cloud.FieldTags, cloud.FieldValues}

// compare finds the declared fields that differ, and the managed ones that we applied and the spec has dropped.
// It leaves extra to diffExtra.
func compare(want, have leaves, applied map[string]string, hidden []string, rules cloud.Rules) []difference {
	var found []difference
	add := func(d difference) {
		d.field = d.path
		for _, group := range append(managed, fieldAutoscale) {
			if within(d.path, group) {
				d.field, d.rule = group, cloud.Rule{Mutability: cloud.InPlace}
			}
		}
		if rule, listed := rules.For(d.path); listed {
			d.rule = rule
		}
		if descends(d.rule.Ladder, d.from, d.to) || d.rule.Grows && losesItems(d.from, d.to) {
			d.rule.Mutability = cloud.Fixed
		}
		for path, rule := range rules {
			// An item of a list may hold the secret.
			d.rule.Sensitive = d.rule.Sensitive || rule.Sensitive && within(path, d.path)
		}
		d.disruptive = disrupts(d.rule)
		if !d.unverifiable || d.to == "" {
			d = d.concealed(applied[d.path])
		}
		found = append(found, d)
	}

	for path, to := range want {
		same, unseen := have[path] == to, false
		if (to == "[]" || strings.HasPrefix(to, "[{")) && !withinAny(path, cloud.FieldValues, fieldExtra) {
			same, unseen = compareItems(path, to, have[path], hidden, rules)
		}
		switch rule, _ := rules.For(path); {
		case rule.Uncompared || within(path, fieldExtra) || path == fieldExternal:
		case withinAny(path, hidden...) || same && unseen:
			if was := appliedAt(path, applied, rules); was != brief(to) {
				add(difference{path: path, from: was, to: to, unverifiable: true})
			}
		case to == emptyMap && (have.hasBelow(path) || !within(path, cloud.FieldValues)):
			// An empty map declares nothing about what is in it.
		case !same:
			add(difference{path: path, from: have[path], to: to})
		}
	}
	for path, was := range applied {
		if _, declared := want[path]; declared || !withinAny(path, managed...) {
			continue
		}
		from, present := have[path]
		switch {
		case withinAny(path, hidden...):
			add(difference{path: path, from: was, unverifiable: true})
		case present && within(path, cloud.FieldValues):
			// It goes back to the cloud's default, which may be the very same.
			add(difference{path: path, from: from, unverifiable: true, stillShown: brief(from) == was})
		case present:
			add(difference{path: path, from: from})
		}
	}
	slices.SortFunc(found, func(a, b difference) int { return strings.Compare(a.path, b.path) })
	return found
}

func disrupts(rule cloud.Rule) bool {
	return rule.Mutability == cloud.Restarts || rule.Mutability == cloud.Reattach
}

func descends(ladder []string, from, to string) bool {
	rung := func(value string) int {
		return slices.IndexFunc(ladder, func(name string) bool { return encode(name) == value || name == value })
	}
	return rung(to) < rung(from)
}

var sensitive = regexp.MustCompile(`(?i)passw|secret|token|credential|private|api.?key|access.?key`)

// script matches the paths of settings that hold users' own text, in which a secret may stand anywhere.
var script = regexp.MustCompile(`(?i)user.?data|script($|[^i])|(pre|post).?install|cloud.?init|metadata`)

// What a plan shows in the place of an observed value.
const (
	shownAsSecret  = `"(secret)"`
	shownAsChanged = `"(not shown)"`
)

// concealed hides an observed value that may be a secret: one that looks so, and any free-form one that we
// did not apply.
func (d difference) concealed(applied string) difference {
	composite := strings.HasPrefix(d.from, "[") || strings.HasPrefix(d.from, "{")
	isValue := within(d.path, cloud.FieldValues)
	suspect := isValue && (sensitive.MatchString(d.path) || composite && sensitive.MatchString(d.from))
	freeForm := isValue || d.rule.Sensitive || within(d.path, fieldExtra) ||
		!withinAny(d.path, managed...) && script.MatchString(d.path)
	switch {
	case d.from == "":
	case suspect || strings.Contains(d.to+applied, secretMark):
		d.observed, d.from = d.from, shownAsSecret
	case freeForm && brief(d.from) != applied:
		d.observed, d.from = d.from, shownAsChanged
	}
	return d
}

func (d difference) change() record.Change {
	change := record.Change{Field: d.path, Note: d.rule.Note}
	if d.from != "" {
		change.From = json.RawMessage(brief(d.from))
	}
	if d.to != "" {
		change.To = json.RawMessage(brief(d.to))
	}
	return change
}

// secretInDoubt is what the ledger holds of a path to which a secret may have been written.
const secretInDoubt = `"` + secretMark + ` in doubt"`

// withPendingPaths returns what was applied, with the managed paths that a step may be about to write.
func withPendingPaths(applied map[string]string, want leaves) map[string]string {
	result := make(map[string]string, len(applied))
	maps.Copy(result, applied)
	for path, to := range want {
		switch was, known := result[path]; {
		case !withinAny(path, managed...):
		case strings.Contains(to, secretMark) && !strings.Contains(was, secretMark):
			// If the job fails and the spec is put back, nothing else says to hide what the cloud shows there.
			result[path] = secretInDoubt
		case !known:
			result[path] = ""
		}
	}
	return result
}

var settings = shape{sets: true}

func clusterLeaves(s spec.Settings) leaves { return settings.flatten("", s) }

func (in Input) diffCluster(have *cloud.Cluster) []difference {
	found := compare(clusterLeaves(in.Spec.Spec.Settings), clusterLeaves(have.Settings),
		in.Ledger.Items[record.ClusterStep].Applied, have.Hidden, in.Traits.Cluster)
	extra, _ := in.diffExtra(record.ClusterStep, in.Spec.Spec.Extra, have.Raw)
	return append(found, extra...)
}

// WantedTags is the whole set that a write should leave on the cluster.
func (in Input) WantedTags() map[string]string {
	return in.withOthers(record.ClusterStep, cloud.FieldTags, in.Spec.Spec.Tags, in.Cluster.Found.Settings.Tags)
}

// withOthers returns the declared labels or tags of a ledger item, with the live ones that we did not apply.
func (in Input) withOthers(key, group string, declared, live map[string]string) map[string]string {
	all := map[string]string{}
	for name, value := range live {
		if _, ours := in.Ledger.Items[key].Applied[join(group, name)]; !ours {
			all[name] = value
		}
	}
	maps.Copy(all, declared)
	return all
}

// rules are those of the cluster's ledger item, or of a pool's.
func (in Input) rules(key string) cloud.Rules {
	if key == record.ClusterStep {
		return in.Traits.Cluster
	}
	return in.Traits.Pool
}

func (in Input) valueLeaves(values spec.Values) leaves {
	return shape{text: in.Traits.TextValues, ignored: in.Traits.IgnoredValues}.flatten(cloud.FieldValues, values)
}

func (in Input) diffAddon(want spec.Addon, have *cloud.Addon) []difference {
	var found []difference
	if changesVersion(want, have) {
		found = append(found, difference{
			path: cloud.FieldVersion, field: cloud.FieldVersion,
			from: encode(spelledLike(want.Version, have.Version)), to: encode(want.Version),
			rule: cloud.Rule{Mutability: cloud.InPlace},
		})
	}
	found = append(found, compare(in.valueLeaves(want.Values), in.valueLeaves(have.Values),
		in.Ledger.Items[record.AddonStep(want.Name)].Applied, have.Hidden, nil)...)
	for i := range found {
		found[i].disruptive = slices.Contains(have.Reinstall, found[i].field)
	}
	return found
}

func disruptive(differences []difference) bool {
	return slices.ContainsFunc(differences, func(d difference) bool { return d.disruptive })
}

// immutable refuses the first difference that the cloud cannot make in place.
func immutable(subject record.Subject, differences []difference) *cloud.Error {
	for _, d := range differences {
		if d.rule.Mutability != cloud.Fixed {
			continue
		}
		reason := ""
		if d.rule.Note != "" {
			reason = ": " + d.rule.Note
		}
		refusal := record.Refusal(record.CodeImmutable, "%s of %s cannot change from %s to %s%s",
			d.path, subject, orUnset(d.from), orUnset(d.to), reason)
		if d.unverifiable && d.from == "" {
			return refusal.WithHint("no read shows it, and no update sets it: leave it out or, if it is already so, " +
				"forget the cluster and adopt it with the field declared")
		}
		if subject.Pool != "" {
			return refusal.WithHint("rename the pool as well: the new one is ready before the old one goes")
		}
		return refusal.WithHint(
			"put the old value back, or declare a new cluster beside this one and destroy this one when it is empty")
	}
	return nil
}

func orUnset(value string) string {
	if value == "" {
		return "unset"
	}
	return brief(value)
}

// minorsBehind returns by how many minor versions have is behind want. An unreadable version trails by nothing.
func minorsBehind(have, want string) int {
	haveMajor, haveMinor, known := spec.Minor(have)
	wantMajor, wantMinor, _ := spec.Minor(want)
	if !known {
		return 0
	}
	return (wantMajor-haveMajor)*1000 + wantMinor - haveMinor
}
