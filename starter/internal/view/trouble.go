package view

import (
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/starter/internal/result"
)

// Failing shows for how long each cluster has been in trouble, and why, and under that each piece of advice once.
func (s *Stream) Failing(clusters []result.Cluster) {
	rows := [][]line{heading("NAME", "STATE", "FOR", "CAUSE")}
	for _, c := range clusters {
		t := troubleOf(c)
		rows = append(rows, []line{
			{bold.of(c.Name)}, {stateOf(c)}, {plain.of(s.since(t.since))}, {plain.of(shortIDs(t.cause))},
		})
	}
	var hints []line
	advised := those(clusters, func(c result.Cluster) bool { return troubleOf(c).hint != "" })
	hintKey := func(c result.Cluster) string { return withoutName(troubleOf(c).hint, c.Name) }
	for _, group := range groups(advised, hintKey) {
		hint := troubleOf(group[0]).hint
		if len(group) > 1 {
			hint = withoutName(hint, group[0].Name)
		}
		hints = append(hints, line{bold.of(names(group, 3) + ": "), plain.of(hint)})
	}
	more := []line{{faint.of("`slipway why NAME` says more, and `slipway retry NAME` applies the recorded spec again.")}}
	s.print(paragraphs(table(rows), hints, more)...)
}

func (s *Stream) since(t time.Time) string {
	if t.IsZero() {
		return "-"
	}
	return length(s.Now().Sub(t))
}

// trouble is what is wrong with a failing cluster. Since is zero where the record does not say when it began.
type trouble struct {
	since       time.Time
	cause, hint string
}

func troubleOf(c result.Cluster) trouble {
	of := func(since time.Time, err *cloud.Error) trouble { return trouble{since, cause(err), hintOf(err)} }
	switch {
	case c.Suspended:
		return trouble{cause: "nothing works on " + jobName(*c.Job), hint: c.HowToResume()}
	case c.Stuck != nil:
		return trouble{c.Stuck.Since, stuckOn(*c.Stuck), hintOf(c.Stuck.Error)}
	case c.Parked != nil:
		return of(time.Time{}, c.Parked)
	case c.Missing:
		return trouble{c.FirstFound, "the cluster is gone from its cloud", "an apply or a retry makes a new, empty one"}
	case c.Job != nil && c.Job.Outcome != record.Succeeded && (c.State == record.StateFailed || c.FirstFound.IsZero()):
		return of(c.Job.Ended, c.Error)
	}
	return of(c.FirstFound, c.Error)
}

func hintOf(err *cloud.Error) string {
	if err == nil {
		return ""
	}
	return err.Hint
}

// stuckOn says which step gets nowhere, and why.
func stuckOn(stuck result.Stuck) string {
	if stuck.Error != nil {
		return stuck.Step + ": " + cause(stuck.Error)
	}
	return stuck.Step + ": " + labelled("waiting for", strings.TrimPrefix(stuck.Waiting, "waiting for "))
}

// stuckJobs has a line for each job that is stuck for a cause of its own.
func (s *Stream) stuckJobs(clusters []result.Cluster) (lines []line) {
	const most = 10
	stuck := those(clusters, func(c result.Cluster) bool { return c.Stuck != nil && c.Parked == nil && !c.Suspended })
	for _, c := range stuck[:min(len(stuck), most)] {
		lines = append(lines, line{
			bold.of(c.Name + ": "), caution.f("stuck for %s: ", s.since(c.Stuck.Since)), plain.of(shortIDs(stuckOn(*c.Stuck))),
		})
	}
	if len(stuck) > most {
		lines = append(lines, line{faint.f("and %d more, which `slipway status --failing` lists", len(stuck)-most)})
	}
	return lines
}

// Drifted shows what the last check of each cluster found, and why that was not repaired.
func (s *Stream) Drifted(clusters []result.Cluster) {
	rows := [][]line{heading("NAME", "STATE", "CHECKED", "RECONCILE", "DRIFT")}
	var unrepaired []line
	for _, c := range clusters {
		rows = append(rows, []line{
			{bold.of(c.Name)}, {stateOf(c)}, {plain.of(s.ago(c.Checked))}, {s.reconciling(c)}, {plain.of(briefDrift(c))},
		})
	}
	left := those(clusters, func(c result.Cluster) bool { return c.Unrepaired != "" })
	for _, group := range groups(left, func(c result.Cluster) string { return c.Unrepaired }) {
		unrepaired = append(unrepaired, line{
			bold.of(names(group, 3) + ": "), plain.of("not repaired: " + group[0].Unrepaired),
		})
	}
	more := []line{{faint.of("`slipway why NAME` shows each field, and `slipway retry NAME` puts it back.")}}
	s.print(paragraphs(table(rows), unrepaired, more)...)
}

func briefDrift(c result.Cluster) string {
	switch {
	case c.Missing:
		return "the cluster is gone from its cloud"
	case len(c.Drift) == 0:
		return shortIDs(cause(c.Error))
	}
	var parts []string
	for _, step := range c.Drift {
		var fields []string
		for _, change := range step.Changes {
			fields = append(fields, change.Field)
		}
		switch {
		case step.Missing:
			parts = append(parts, step.ID+" is gone")
		case step.Action == record.Create || len(fields) == 0:
			parts = append(parts, step.ID+" to "+string(step.Action))
		default:
			parts = append(parts, step.ID+" ("+listed(slices.Compact(fields), 2)+")")
		}
	}
	return listed(parts, 3)
}

// shortIDs keeps the two ends of each long id, for a line that has to show a cause at a glance.
func shortIDs(text string) string {
	const longest, head, tail = 30, 12, 8
	return identifier.ReplaceAllStringFunc(text, func(word string) string {
		id := strings.TrimRight(word, ".:")
		if len(id) <= longest || !strings.ContainsAny(id, "0123456789") {
			return word
		}
		return id[:head] + "…" + word[len(id)-tail:]
	})
}
