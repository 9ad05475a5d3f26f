package view

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/starter/internal/result"
)

// mostNamed bounds the list of the clusters that share a harmless plan.
const mostNamed = 12

// stepByStep shows each distinct plan once, and names at most so many of the clusters that share a harmless one.
// Those that have no plan are left to Failures.
func stepByStep(engine string, clusters []result.Cluster, most int) []line {
	planned := those(clusters, hasPlan)
	if len(planned) == 0 {
		return nil
	}
	var blocks [][]line
	for _, group := range groups(planned, planKey) {
		blocks = append(blocks, planOf(group, most))
	}
	return paragraphs(append(blocks, []line{totals(clusters), {faint.of("Engine: " + engine)}})...)
}

func hasPlan(c result.Cluster) bool { return c.Standing < result.Refused }

// planKey is the same for plans that read alike.
func planKey(c result.Cluster) string {
	var key bytes.Buffer
	fmt.Fprintln(&key, whereabouts(c))
	for _, l := range planBody(c) {
		for _, span := range l {
			key.WriteString(span.text)
		}
		key.WriteByte('\n')
	}
	return key.String()
}

func whereabouts(c result.Cluster) string {
	return joined(", ", place(c), labelled("account", c.Account), labelled("tenant", c.Tenant))
}

func planOf(group []result.Cluster, most int) []line {
	first := group[0]
	lines := []line{{bold.of(first.Name), faint.of("  " + whereabouts(first))}}
	if len(group) > 1 {
		if len(first.Disruptive()) > 0 {
			most = len(group) // nobody should approve harm to a cluster that was not named
		}
		lines[0][0].text = Count(len(group), "cluster")
		lines = append(lines, line{spaces(2), plain.of(names(group, most))})
	}
	return append(lines, indented(2, planBody(first)...)...)
}

func planBody(c result.Cluster) (lines []line) {
	if c.Working() {
		return []line{{active.f("%s is already running, and is joined", jobName(*c.Job))}}
	}
	for _, step := range c.Steps {
		lines = append(lines, diffOf(step.Step)...)
	}
	switch {
	case len(c.RecordChanges) > 0:
		lines = append(lines, diffOf(recordStep(c))...)
	case c.RecordOnly:
		lines = append(lines, line{good.of("no changes"), plain.of(" in the cloud, only to the engine's record")})
	case len(c.Steps) == 0 && len(c.Unknown) == 0:
		lines = append(lines, line{good.of("no changes")})
	}
	return append(lines, caveats(c)...)
}

// recordStep is what changes in the engine alone, in the form of a step.
func recordStep(c result.Cluster) record.Step {
	step := record.Step{ID: recordID, Action: record.Update, Changes: c.RecordChanges}
	if c.Revision == 0 {
		step.Action = record.Create
	}
	return step
}

// caveats are what could not be read, and the warnings.
func caveats(c result.Cluster) (lines []line) {
	for _, unread := range c.Unknown {
		lines = append(lines, line{caution.of("? unknown "), plain.of(unread.ID), plain.of(": " + cause(unread.Error))})
	}
	for _, text := range c.Warnings {
		lines = append(lines, warning(text))
	}
	return lines
}

func diffOf(step record.Step) []line {
	verb := verbOf(step.Action)
	title := line{verb.tone.f("%s %-7s ", verb.sign, step.Action), plain.of(step.ID)}
	if nodes := nodeCounts(step.NodesAdded, step.NodesRemoved, step.NodesRebuilt); nodes != "" {
		if step.NodesDrained > 0 {
			nodes += fmt.Sprintf(", %d drained first", step.NodesDrained)
		}
		if step.NodesSurge > 0 {
			nodes += fmt.Sprintf(", at most %d above today's size", step.NodesSurge)
		}
		title = title.with(plain.of("  (" + nodes + ")"))
	}
	if step.Disruptive {
		title = title.with(bad.of("  (disruptive)"))
	}
	var details []line
	for _, change := range step.Changes {
		detail := line{faint.of(change.Field + ": ")}
		if step.Action != record.Create || change.From != nil {
			detail = detail.with(bad.of(valueOf(change.From)), faint.of(" -> "))
		}
		detail = detail.with(good.of(valueOf(change.To)))
		if change.Note != "" {
			detail = detail.with(faint.of("  # " + change.Note))
		}
		details = append(details, detail)
	}
	for _, loss := range step.Loses {
		details = append(details, line{bad.of("loses " + loss)})
	}
	if step.Missing {
		details = append(details, line{bad.of("# " + step.Note)})
	} else if step.Note != "" {
		details = append(details, line{faint.of("# " + step.Note)})
	}
	return append([]line{title}, indented(12, details...)...)
}

// nodeCounts tells the nodes that are rebuilt in place apart from those that come and go.
func nodeCounts(added, removed, rebuilt int) string {
	var counts []string
	add := func(nodes int, what string) {
		switch {
		case nodes > 0 && len(counts) == 0:
			counts = append(counts, Count(nodes, "node")+" "+what)
		case nodes > 0:
			counts = append(counts, fmt.Sprintf("%d %s", nodes, what))
		}
	}
	add(added-rebuilt, "added")
	add(removed-rebuilt, "removed")
	add(rebuilt, "rebuilt in place")
	return joined(", ", counts...)
}

func valueOf(value json.RawMessage) string {
	var compact bytes.Buffer
	if json.Compact(&compact, value) != nil {
		return "(not set)"
	}
	return compact.String()
}

func totals(clusters []result.Cluster) line {
	var steps result.Steps
	var disruptive, unknown, added, removed, rebuilt, records int
	for _, c := range clusters {
		if hasPlan(c) {
			steps = append(steps, c.Steps...)
			disruptive, unknown = disruptive+len(c.Disruptive()), unknown+len(c.Unknown)
			added, removed, rebuilt = added+c.NodesAdded, removed+c.NodesRemoved, rebuilt+c.NodesRebuilt
			if len(c.RecordChanges) > 0 && (c.Revision > 0 || len(c.Steps) == 0) {
				records++
			}
		}
	}
	var counts []string
	for _, group := range groups(steps, func(step result.Step) record.Action { return step.Action }) {
		counts = append(counts, fmt.Sprintf("%d to %s", len(group), group[0].Action))
	}
	if records > 0 {
		counts = append(counts, Count(records, "record")+" to change")
	}
	switch {
	case len(counts) > 0:
	case slices.ContainsFunc(clusters, result.Cluster.Working):
		counts = []string{"nothing new"}
	case unknown > 0:
		counts = []string{"no changes in what could be read"}
	default:
		counts = []string{"no changes"}
	}
	total := line{bold.of("Plan: "), plain.of(joined(", ", counts...))}
	if nodes := nodeCounts(added, removed, rebuilt); nodes != "" {
		total = total.with(plain.of("; " + nodes))
	}
	if disruptive > 0 {
		total = total.with(plain.of("; "), bad.f("%d disruptive", disruptive))
	}
	if unknown > 0 {
		total = total.with(plain.of("; "), caution.f("%d unknown", unknown))
	}
	if len(clusters) > 1 {
		total = total.with(plain.f(". %s: ", Count(len(clusters), "cluster"))).with(tally(clusters)...)
	}
	return total.with(plain.of("."))
}
