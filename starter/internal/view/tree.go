package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
	"github.com/slipway/slipway/starter/internal/result"
)

// detail is how much of a tree there is room for.
type detail int

const (
	everything detail = iota
	// onlyActive leaves out the steps that are neither running nor failed.
	onlyActive
	onlyHeadline
)

// node is the cluster, a pool, a zone or an addon.
type node struct {
	id, label string
	// about is what the spec says of it.
	about    string
	step     *result.Step
	unread   *record.Unread
	children []*node
}

// at returns the node of a step id, which it adds under its parent if need be.
func (n *node) at(id string) *node {
	subject, parent := record.SubjectOf(id), n
	label := subject.String()
	switch {
	case id == record.ClusterStep:
		return n
	case subject == record.Subject{}:
		label = "duplicate " + strings.TrimPrefix(id, record.ClusterStep+"/")
	case subject.Zone != "":
		parent, label = n.at(record.PoolStep(subject.Pool)), "zone "+subject.Zone
	}
	i := slices.IndexFunc(parent.children, func(child *node) bool { return child.id == id })
	if i < 0 {
		i, parent.children = len(parent.children), append(parent.children, &node{id: id, label: label})
	}
	return parent.children[i]
}

func (n *node) active() bool {
	return n.step != nil && (n.step.Outcome == record.Running || n.step.Outcome == record.Failed) ||
		slices.ContainsFunc(n.children, (*node).active)
}

func nodesIn(c result.Cluster) *node {
	root := &node{id: record.ClusterStep, label: "cluster"}
	if c.Spec != nil {
		root.about = "Kubernetes " + cmp.Or(versionOf(c).text, c.Spec.Spec.Version)
		for _, pool := range c.Spec.Spec.Pools {
			root.at(record.PoolStep(pool.Name)).about = joined(", ", pool.Flavor, sizeOf(pool))
			for _, zone := range pool.Zones {
				root.at(record.ZoneStep(pool.Name, zone.Name))
			}
		}
		for _, addon := range c.Spec.Spec.Addons {
			root.at(record.AddonStep(addon.Name)).about = addon.Version
		}
	}
	for i, step := range c.Steps {
		root.at(step.ID).step = &c.Steps[i]
	}
	for i, unread := range c.Unknown {
		root.at(unread.ID).unread = &c.Unknown[i]
	}
	return root
}

func sizeOf(pool spec.Pool) string {
	switch {
	case pool.Autoscale != nil:
		return fmt.Sprintf("%d to %d nodes a zone", pool.Autoscale.Min, pool.Autoscale.Max)
	case pool.SizePerZone != nil:
		return Count(*pool.SizePerZone, "node") + " a zone"
	case pool.Size != nil:
		return Count(*pool.Size, "node")
	}
	return ""
}

// tree draws one cluster.
type tree struct {
	*Stream
	cluster result.Cluster
	detail  detail
	// spinner is the frame for whatever is running.
	spinner string

	rows [][]line
	// notes go under the row of the same index, outside its columns.
	notes [][]line
}

func (s *Stream) tree(c result.Cluster, detail detail, spinner string) []line {
	t := tree{Stream: s, cluster: c, detail: detail, spinner: spinner}
	lines := []line{t.headline()}
	if detail == onlyHeadline {
		if err := retryOf(c); err != nil {
			lines[0] = lines[0].with(caution.of("  retrying: " + cause(err)))
		}
		return lines
	}
	if c.Waiting != "" {
		lines = append(lines, line{spaces(2), faint.of("waiting for " + c.Waiting)})
	}
	if err := setback(c.Planning); err != nil {
		lines = append(lines, line{
			spaces(2), caution.of(joined(", ", "reading the cloud: "+cause(err), s.nextTry(c.Planning))),
		})
	}
	if root := nodesIn(c); root.step != nil || root.unread != nil || len(root.children) > 0 {
		t.add(root, "  ", "  ")
	}
	for i, row := range table(t.rows) {
		lines = append(append(lines, row), t.notes[i]...)
	}
	return lines
}

func (t *tree) headline() line {
	c := t.cluster
	name, facts := bold.of(c.Name), []string{place(c)}
	if c.Job != nil {
		name.link, facts = c.Job.Link, []string{t.elapsed(c.Job.Started, c.Job.Ended), jobName(*c.Job), place(c)}
	}
	if c.Spec != nil && !c.Working() {
		facts = []string{whereabouts(c)}
	}
	if t.detail > everything && len(c.Steps) > 0 {
		done := 0
		for _, step := range c.Steps {
			if step.Outcome == record.Succeeded {
				done++
			}
		}
		facts = []string{fmt.Sprintf("%d/%d steps", done, len(c.Steps)), facts[0]}
	}
	if !t.Terminal {
		return line{name, plain.of(": "), stateOf(c), plain.of(labelled(",", joined(", ", facts...)))}
	}
	state := stateOf(c)
	return line{t.symbol(state.tone), name, spaces(2), state, spaces(2), faint.of(joined(" · ", facts...))}
}

func (t *tree) symbol(of tone) span {
	if !t.Terminal {
		return span{}
	}
	return of.of(cmp.Or(map[tone]string{good: "✓", bad: "✗", caution: "!", active: t.spinner}[of], "·") + " ")
}

// add draws a node after its branch, and what hangs under it after stem.
func (t *tree) add(n *node, branch, stem string) {
	children := n.children
	if t.detail == onlyActive {
		children = slices.DeleteFunc(slices.Clone(children), func(child *node) bool { return !child.active() })
	}
	fork, last, trunk, gap := "├─ ", "└─ ", "│  ", "   "
	if !t.Terminal {
		fork, last, trunk, gap = "  ", "  ", "  ", "  "
	}

	t.rows = append(t.rows, t.row(n, branch))
	beside := stem + gap
	if len(children) > 0 {
		beside = stem + trunk
	}
	var notes []line
	for _, note := range t.notesOf(n) {
		notes = append(notes, line{faint.of(beside)}.with(note...))
	}
	t.notes = append(t.notes, notes)
	for i, child := range children {
		if i < len(children)-1 {
			t.add(child, stem+fork, stem+trunk)
		} else {
			t.add(child, stem+last, stem+gap)
		}
	}
}

func (t *tree) row(n *node, branch string) []line {
	title := func(of tone) line { return line{faint.of(branch), t.symbol(of), plain.of(n.label)} }
	about := line{faint.of(n.about)}
	step, settled := n.step, t.cluster.State == record.StateReady ||
		t.cluster.State == record.StateDrifted && t.cluster.Error == nil
	switch {
	case step == nil && n.unread != nil:
		return []line{title(caution), about, {caution.of("unknown")}}
	case t.cluster.Spec != nil && settled && (step == nil || step.Outcome == record.Succeeded):
		return []line{title(good), about} // what a past job did is history
	case step == nil:
		return []line{title(faint), about}
	case step.Outcome == record.Pending && t.cluster.State == record.StateDrifted:
		return []line{title(caution), about, {caution.of("drifted: " + progressOf(*step))}}
	}

	outcome := toneOfOutcome(step.Outcome)
	var remarks line
	if step.Outcome == record.Running && step.Nodes != nil && t.Terminal {
		remarks = bar(step.Nodes.Ready, step.Nodes.Wanted, min(step.Nodes.Wanted, 8), "●", "○").with(spaces(1))
	}
	remark := nodesOf(*step)
	if remark == "" {
		remark = waitingOf(*step)
	}
	if step.Retries > 0 && step.Outcome != record.Running {
		remark = joined(", ", remark, Count(step.Retries, "retry"))
	}
	return []line{
		title(outcome), about, {outcome.of(progressOf(*step))},
		{faint.of(t.elapsed(step.Started, step.Ended))}, remarks.with(faint.of(remark)),
	}
}

func (t *tree) notesOf(n *node) (notes []line) {
	if n.unread != nil {
		notes = append(notes, line{caution.of(cause(n.unread.Error))})
	}
	if n.step == nil {
		return notes
	}
	step := *n.step
	if last := len(step.Findings) - 1; last >= 0 && step.Outcome == record.Running {
		notes = append(notes, line{caution.of(step.Findings[last])})
	} else if last >= 0 && t.cluster.Spec == nil {
		notes = append(notes, line{faint.of(step.Findings[last])})
	}
	retry := fmt.Sprintf("retry %d", max(step.Retries, 1))
	switch current := setback(step.Attempt); {
	case step.Outcome == record.Failed && step.Error != nil:
		notes = append(notes, line{bad.of(cause(step.Error))})
	case step.Outcome != record.Running:
	case current != nil:
		notes = append(notes, line{caution.of(joined(", ", retry, t.nextTry(step.Attempt)) + ": " + cause(current))})
	case step.LastRetry != nil:
		notes = append(notes, line{faint.of("past " + retry + ": " + cause(step.LastRetry))})
	}
	return notes
}

func bar(done, total, width int, full, empty string) line {
	filled := 0
	width = max(width, 0)
	if total > 0 {
		filled = min(max(done, 0), total) * width / total
	}
	return line{good.of(strings.Repeat(full, filled)), faint.of(strings.Repeat(empty, width-filled))}
}
