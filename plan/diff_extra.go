package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/field"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// echo is what a read says of a key of extra.
type echo int

const (
	// unknowable keys hold a secret, or belong to a cloud that hands over no description.
	unknowable echo = iota
	notEchoed
	echoed
	contradicted
)

// diffExtra compares a ledger item's extra with the cloud's own description of it. What an update can take is a
// difference, and an unverifiable one, since the cloud may ignore a key that we do not know.
// The rest is only a warning.
func (in Input) diffExtra(key string, extra, raw spec.Values) (found []difference, warnings []string) {
	declared, applied := settings.flatten(fieldExtra, extra), in.Ledger.Items[key].Applied
	for _, path := range slices.Sorted(maps.Keys(declared)) {
		last, ignored := lastSent(applied[path])
		d := difference{path: path, field: path, from: last, to: declared[path], unverifiable: true}
		d.rule = in.extraRule(key, path, d.to)
		d.disruptive = disrupts(d.rule)
		what := fmt.Sprintf("%s of %s", path, record.SubjectOf(key))

		answer, observed := echoOf(d, extra, raw)
		if answer == contradicted {
			d.from = observed
			d = d.concealed(last)
		}
		switch sent := last == brief(d.to); {
		case answer == echoed, answer == unknowable && sent:
		case answer == notEchoed && sent:
			if !slices.Contains([]string{"false", "0", `""`, "[]", "null"}, d.to) { // clouds leave these out
				warnings = append(warnings,
					what+" is not in what the cloud returns, so it may have no effect; check its spelling")
			}
		case answer == contradicted && sent && ignored:
			warnings = append(warnings,
				what+" was sent, but the cloud keeps another value; it is sent again only if you change it")
		case d.rule.Mutability == cloud.Fixed:
			reason := cmp.Or(d.rule.Note, "only a create request takes it")
			warnings = append(warnings, what+" is not as declared, and is left as it is: "+reason)
		default:
			found = append(found, d)
		}
	}
	return found, warnings
}

func (in Input) extraRule(key, path, value string) cloud.Rule {
	if strings.Contains(path+value, cloud.OwnerKey) {
		return cloud.Rule{Note: "extra cannot set the owner marker"}
	}
	rule, _ := in.rules(key).For(path)
	return rule
}

func echoOf(d difference, extra, raw spec.Values) (answer echo, observed string) {
	path, err := field.ParsePath(d.path)
	switch {
	case d.to == emptyMap:
		return echoed, ""
	case err != nil || raw == nil || strings.Contains(d.to, secretMark):
		return unknowable, ""
	}
	live := shape{}.canonical(nil, path[1:].Get(field.Tree(raw)))
	merged := field.Reach(live, shape{}.canonical(nil, path[1:].Get(generic(extra))))
	switch {
	case live == nil:
		return notEchoed, ""
	case field.Covers(settings.canonical(nil, live), settings.canonical(nil, merged)):
		return echoed, ""
	case field.Covers(merged, live):
		return notEchoed, "" // it only adds keys to the items of a list
	}
	return contradicted, encode(settings.canonical(nil, live))
}

func (b *builder) warnOfExtra(key string, extra, raw spec.Values, state cloud.State) {
	if state != cloud.Creating {
		_, warnings := b.diffExtra(key, extra, raw)
		b.plan.Warnings = append(b.plan.Warnings, warnings...)
	}
}

// ignoredMark wraps, in the ledger, a value of extra that the cloud accepted and did not take. That tells it
// from drift, which sending it again would cure.
const ignoredMark = `{"$ignored":`

func markIgnored(value string) string { return ignoredMark + value + "}" }

func lastSent(applied string) (value string, ignored bool) {
	if value, ignored = strings.CutPrefix(applied, ignoredMark); ignored {
		value = strings.TrimSuffix(value, "}")
	}
	return value, ignored
}

// contradicts reports whether the cloud returns another value for a key of a ledger item's extra.
func (in Input) contradicts(key, path, value string) bool {
	var extra, raw spec.Values
	if unit, isPool := in.unit(key); isPool && in.Pools[key].Found != nil {
		extra, raw = unit.Pool.Extra, in.Pools[key].Found.Raw
	} else if key == record.ClusterStep && in.Cluster.Found != nil {
		extra, raw = in.Spec.Spec.Extra, in.Cluster.Found.Raw
	}
	answer, _ := echoOf(difference{path: path, to: value}, extra, raw)
	return answer == contradicted
}

// applied also marks each key of extra that the step has sent in vain.
func (d decider) applied(key, id string) map[string]string {
	applied := d.Input.applied(key, id)
	for path, value := range d.declared(key) {
		if within(path, fieldExtra) && d.past.sent(key, path) && d.contradicts(key, path, value) {
			applied[path] = markIgnored(brief(value))
		}
	}
	return applied
}

// applied is what the ledger holds of the resource with an id, once nothing is left to do for it. A key of
// extra that no update takes stays as it was created or, by whoever adopted the resource, first declared.
func (in Input) applied(key, id string) map[string]string {
	declared := in.declared(key)
	applied := declared.applied()
	was, known := in.Ledger.Items[key]
	if !known || was.ID != "" && was.ID != id {
		return applied
	}
	for path, value := range declared {
		if !within(path, fieldExtra) {
			continue
		}
		stillIgnored := was.Applied[path] == markIgnored(brief(value)) && in.contradicts(key, path, value)
		if stillIgnored || in.extraRule(key, path, value).Mutability == cloud.Fixed {
			applied[path] = was.Applied[path]
		}
	}
	return applied
}

// outliveClusterExtra lets the other steps go on if the cloud rejects an update of nothing but the cluster's extra.
func (b *builder) outliveClusterExtra() {
	steps := b.plan.Steps
	if len(steps) == 0 || steps[0].ID != record.ClusterStep || steps[0].Action != record.Update {
		return
	}
	if slices.ContainsFunc(steps[0].Changes, func(c record.Change) bool { return !within(c.Field, fieldExtra) }) {
		return
	}
	for i, step := range steps {
		if slices.Contains(step.After, record.ClusterStep) {
			steps[i].After = slices.DeleteFunc(slices.Clone(step.After), isClusterStep)
			steps[i].Behind = append(slices.Clip(step.Behind), record.ClusterStep)
		}
	}
}

func isClusterStep(id string) bool { return id == record.ClusterStep }

// appliedAt is what was applied at a path or, before the spec had a typed field for it, through extra.
func appliedAt(path string, applied map[string]string, rules cloud.Rules) string {
	if value, known := applied[path]; known {
		return value
	}
	for typed, rule := range rules {
		if rule.FormerExtra != "" && within(path, typed) {
			return applied[rule.FormerExtra+path[len(typed):]]
		}
	}
	return ""
}
