package view

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/starter/internal/result"
)

// The bounds of a summary: on the lines under one change, and on the names or values that one of them lists.
const (
	mostDetails = 10
	mostListed  = 3
)

const recordID = "the engine's record"

// Review shows a plan for approval: step by step for a few clusters or if full, and else by the change.
func (s *Stream) Review(engine string, clusters []result.Cluster, full bool) {
	if len(clusters) > few && !full {
		s.print(summary(engine, clusters)...)
	} else {
		s.print(stepByStep(engine, clusters, len(clusters))...)
	}
}

// Undeclared names the engine's clusters that the files do not declare.
func (s *Stream) Undeclared(names []string) { s.print(undeclared(names)...) }

func undeclared(names []string) []line {
	if len(names) == 0 {
		return nil
	}
	return []line{
		{caution.f("Not declared in these files: %s.", Count(len(names), "cluster")),
			plain.of(" An apply leaves them; destroy or forget removes them.")},
		{spaces(2), plain.of(listed(names, len(names)))},
	}
}

// stepOn is a step, and the cluster whose plan has it.
type stepOn struct {
	record.Step
	cluster string
}

// summary shows what is in the way, then each change once, the commonest first, and then the warnings.
func summary(engine string, clusters []result.Cluster) []line {
	var (
		steps                    []stepOn
		unknown, joins, warnings []remark
	)
	for _, c := range those(clusters, hasPlan) {
		for _, unread := range c.Unknown {
			unknown = append(unknown, remark{c.Name, unread.ID + ": " + cause(unread.Error)})
		}
		for _, text := range c.Warnings {
			warnings = append(warnings, remark{c.Name, text})
		}
		if c.Working() {
			joins = append(joins, remark{c.Name, jobName(*c.Job) + " is already running, and is joined"})
			continue
		}
		for _, step := range c.Steps {
			steps = append(steps, stepOn{step.Step, c.Name})
		}
		if len(c.RecordChanges) > 0 {
			steps = append(steps, stepOn{recordStep(c), c.Name})
		}
	}
	changes := groups(steps, kindOf)
	slices.SortStableFunc(changes, func(a, b []stepOn) int { return len(clustersOf(b)) - len(clustersOf(a)) })

	blocks := [][]line{append(refusals(clusters), remarks(caution.of("? unknown "), unknown, 0)...)}
	for _, change := range changes {
		blocks = append(blocks, changeOf(change))
	}
	return paragraphs(append(blocks,
		remarks(active.of(""), joins, 0),
		atMost(mostDetails, remarks(caution.of("warning: "), warnings, 0)),
		[]line{totals(clusters), {faint.of("Engine: " + engine + ". --full shows every step.")}})...)
}

func refusals(clusters []result.Cluster) []line {
	return byCause(those(clusters, func(c result.Cluster) bool { return c.Standing >= result.Refused }))
}

// kind is what makes steps one change, whatever their clouds, pools and sizes.
type kind struct {
	action              record.Action
	subject             string
	disruptive, missing bool
}

func kindOf(step stepOn) kind {
	k := kind{action: step.Action, subject: nounOf(step), disruptive: step.Disruptive, missing: step.Missing}
	if i := slices.IndexFunc(step.Changes, isVersion); i >= 0 && step.Action == record.Upgrade {
		version := "version " + transition(step.Action, step.Changes[i])
		if record.SubjectOf(step.ID).Addon == "" {
			return kind{action: step.Action, subject: version} // control planes and their pools move as one
		}
		k.subject += " " + version
	}
	return k
}

func isVersion(change record.Change) bool { return change.Field == cloud.FieldVersion }

func nounOf(step stepOn) string {
	switch subject := record.SubjectOf(step.ID); {
	case subject.Zone != "":
		return "zone"
	case subject.Pool != "":
		return "pool"
	}
	return step.ID
}

func clustersOf(steps []stepOn) []string {
	return distinct(steps, func(step stepOn) string { return step.cluster })
}

func changeOf(steps []stepOn) []line {
	k, verb, clusters := kindOf(steps[0]), verbOf(steps[0].Action), clustersOf(steps)
	var (
		added, removed, rebuilt, disruptive int
		losses, notes                       []remark
		pools                               []stepOn
	)
	for _, step := range steps {
		added, removed, rebuilt = added+step.NodesAdded, removed+step.NodesRemoved, rebuilt+step.NodesRebuilt
		if step.Disruptive {
			disruptive++
		}
		if record.SubjectOf(step.ID).Pool != "" {
			pools = append(pools, step)
		}
		for _, loss := range step.Loses {
			losses = append(losses, remark{step.cluster, loss})
		}
		if step.Note != "" {
			notes = append(notes, remark{step.cluster, step.Note})
		}
	}
	title := line{
		verb.tone.f("%s %-7s ", verb.sign, k.action), bold.f("%s on %s", k.subject, Count(len(clusters), "cluster")),
	}
	if nodes := nodeCounts(added, removed, rebuilt); nodes != "" {
		title = title.with(plain.of("  (" + nodes + ")"))
	}
	if disruptive > 0 {
		title = title.with(bad.of("  (disruptive)"))
	}

	most := mostNamed
	if k.disruptive || k.missing || len(losses) > 0 {
		most = len(clusters) // nobody should approve a loss to a cluster that was not named
	}
	body := []line{{plain.of(listed(clusters, most))}}
	if len(pools) > 0 {
		ids := distinct(pools, func(step stepOn) string { return step.ID })
		body = append(body, line{plain.f("%s: %s", Count(len(pools), nounOf(pools[0])), listed(ids, mostListed))})
	}
	body = slices.Concat(body,
		atMost(mostDetails, fieldsOf(steps, len(clusters))),
		remarks(bad.of("loses "), losses, len(clusters)),
		atMost(mostDetails, remarks(faint.of("# "), notes, len(clusters))))
	return append([]line{title}, indented(4, body...)...)
}

// fieldsOf gives each field's commonest change, and then the exceptions.
func fieldsOf(steps []stepOn, clusters int) (lines []line) {
	type fieldChange struct {
		remark
		field string
		noted bool
	}
	var all []fieldChange
	for _, step := range steps {
		for _, change := range step.Changes {
			if !isVersion(change) || step.Action != record.Upgrade {
				text := joined("  # ", transition(step.Action, change), change.Note)
				all = append(all, fieldChange{remark{step.cluster, text}, change.Field, change.Note != ""})
			}
		}
	}
	// A note may tell of a cost or an exposure, so its field is the last to be cut.
	noted := slices.DeleteFunc(slices.Clone(all), func(c fieldChange) bool { return !c.noted })
	all = append(noted, slices.DeleteFunc(all, func(c fieldChange) bool { return c.noted })...)
	on := func(changes ...fieldChange) span {
		return onWhich(distinct(changes, func(c fieldChange) string { return c.cluster }), clusters)
	}
	for _, field := range groups(all, func(c fieldChange) string { return c.field }) {
		label := faint.of(field[0].field + ": ")
		values := groups(field, func(c fieldChange) string { return c.text })
		slices.SortStableFunc(values, func(a, b []fieldChange) int { return len(b) - len(a) })
		for i, value := range values {
			if rest := values[i:]; i == mostListed-1 && len(rest) > 1 {
				lines = append(lines, line{label, plain.f("%d other values", len(rest)), on(slices.Concat(rest...)...)})
				break
			}
			lines = append(lines, line{label, plain.of(value[0].text), on(value...)})
		}
	}
	return lines
}

func transition(action record.Action, change record.Change) string {
	if action == record.Create && change.From == nil {
		return valueOf(change.To)
	}
	return valueOf(change.From) + " -> " + valueOf(change.To)
}

// remark is a note, a loss or a warning about a cluster.
type remark struct{ cluster, text string }

var amount = regexp.MustCompile(`\b\d+ (node)s?\b`)

// remarks shows once those that differ only in a cluster's name or a count of nodes.
func remarks(label span, all []remark, clusters int) (lines []line) {
	alike := func(r remark) string { return amount.ReplaceAllString(withoutName(r.text, r.cluster), "$1") }
	for _, group := range groups(all, alike) {
		text := group[0].text
		if slices.ContainsFunc(group, func(r remark) bool { return r.text != text }) {
			text = fmt.Sprintf("%s, for one: %s", group[0].cluster, text)
		}
		about := distinct(group, func(r remark) string { return r.cluster })
		lines = append(lines, line{label, plain.of(text), onWhich(about, clusters)})
	}
	return lines
}

// onWhich names the clusters that a line is about, unless it is about all.
func onWhich(names []string, all int) span {
	if len(names) == all {
		return plain.of("")
	}
	return faint.of("  (on " + listed(names, mostListed) + ")")
}

func atMost(most int, lines []line) []line {
	if more := len(lines) - most; more > 1 {
		return append(lines[:most], line{caution.f("and %d more, which --full shows", more)})
	}
	return lines
}

func distinct[T any](items []T, key func(T) string) (keys []string) {
	for _, group := range groups(items, key) {
		keys = append(keys, key(group[0]))
	}
	return keys
}

// Disruption is a sentence on what approving these plans disturbs, or empty.
func Disruption(clusters []result.Cluster) string {
	var disturbed, nodes, uncounted int
	for _, c := range clusters {
		steps := c.Disruptive()
		disturbed += min(len(steps), 1)
		for _, step := range steps {
			nodes += step.NodesRemoved
			if step.NodesRemoved == 0 {
				uncounted++
			}
		}
	}
	where := Count(disturbed, "cluster")
	switch {
	case disturbed == 0:
		return ""
	case nodes == 0:
		return fmt.Sprintf("This takes %s in %s.", Count(uncounted, "disruptive step"), where)
	case uncounted > 0:
		return fmt.Sprintf("This disrupts %s in %s, and takes %s.",
			Count(nodes, "node"), where, Count(uncounted, "more disruptive step"))
	}
	return fmt.Sprintf("This disrupts %s in %s.", Count(nodes, "node"), where)
}
