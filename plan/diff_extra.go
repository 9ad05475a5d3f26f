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
		d := difference{path: path, field: path, from: applied[path], to: declared[path], unverifiable: true}
		d.rule = in.extraRule(key, path, d.to)
		d.disruptive = d.rule.Mutability == cloud.Restarts || d.rule.Mutability == cloud.Reattach
		what := fmt.Sprintf("%s of %s", path, record.SubjectOf(key))

		answer, observed := echoOf(d, extra, raw)
		if answer == contradicted {
			d.from = observed
			d = d.concealed(applied[path])
		}
		switch sent := applied[path] == brief(d.to); {
		case answer == echoed, answer == unknowable && sent:
		case answer == notEchoed && sent:
			if !slices.Contains([]string{"false", "0", `""`, "[]", "null"}, d.to) { // clouds leave these out
				warnings = append(warnings,
					what+" is not in what the cloud returns, so it may have no effect; check its spelling")
			}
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
		if within(path, fieldExtra) && in.extraRule(key, path, value).Mutability == cloud.Fixed {
			applied[path] = was.Applied[path]
		}
	}
	return applied
}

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
