package view

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/starter/internal/result"
)

// journal is progress for a pipe or a CI log: a line for each thing that has
// changed since the last look. For a fleet it keeps to retries, failures and ends.
type journal struct {
	*Stream
	ui      result.UI
	fleet   bool
	entries []entry
	ended   int
}

// entry is what has been said of a cluster.
type entry struct {
	begun, ended bool
	planning     int
	steps        map[string]said
}

type said struct {
	outcome          record.Outcome
	status, heldBack string
	retries          int
	findings         []string
}

func newJournal(s *Stream, clusters []result.Cluster, ui result.UI) *journal {
	j := &journal{Stream: s, ui: ui, fleet: len(clusters) > few, entries: make([]entry, len(clusters))}
	if j.fleet {
		s.Say("%s", joined("; ", "following "+Count(len(clusters), "cluster"), ui.Jobs()))
	}
	return j
}

func (j *journal) update(i int, c result.Cluster) {
	e := &j.entries[i]
	if c = j.ui.Linked(c); c.Job != nil && !e.begun {
		e.begun, e.steps = true, map[string]said{}
		if !j.fleet {
			j.Say("%s: %s", c.Name, joined("; ", fmt.Sprintf("%s, started by %s", jobName(*c.Job), c.Job.By), c.Job.Link))
		}
	}
	if err := setback(c.Planning); err != nil && c.Planning.Number > e.planning {
		e.planning = c.Planning.Number
		j.Say("%s: plan: retry %d: %s", c.Name, max(e.planning-1, 1), cause(err))
	}
	if e.begun && !e.ended {
		for _, step := range c.Steps {
			e.steps[step.ID] = j.step(c.Name, step, e.steps[step.ID])
		}
	}
	if !c.Unfinished() && !e.ended {
		e.ended, e.steps = true, nil
		if j.ended++; j.fleet {
			j.Say("%s: %s (%d/%d)", c.Name, c.State, j.ended, len(j.entries))
		}
	}
}

func (j *journal) step(name string, step result.Step, before said) said {
	say := func(text string) { j.Say("%s: %s: %s", name, step.ID, text) }
	now := before
	now.outcome, now.status = step.Outcome, cmp.Or(nodesOf(step), waitingOf(step), before.status)
	changed := now.outcome != before.outcome

	if changed && step.Outcome == record.Running && !j.fleet {
		say(progressOf(step))
	}
	if step.Retries > before.retries {
		now.retries = step.Retries
		if step.Retries == before.retries+1 {
			say(fmt.Sprintf("retry %d: %s", step.Retries, cause(step.LastRetry)))
		} else {
			say(fmt.Sprintf("retry %d to %d, the last: %s", before.retries+1, step.Retries, cause(step.LastRetry)))
		}
	}
	// An attempt that was held back is not counted, and still explains the silence.
	if err := setback(step.Attempt); err != nil && (step.LastRetry == nil || err.Class != step.LastRetry.Class) {
		if now.heldBack = cause(err); now.heldBack != before.heldBack {
			say(now.heldBack)
		}
	}
	for _, finding := range step.Findings {
		if !slices.Contains(now.findings, finding) {
			now.findings = append(now.findings, finding)
			say(finding)
		}
	}

	switch {
	case step.Outcome == record.Failed && changed:
		say("failed: " + cause(step.Error))
	case j.fleet:
	case step.Outcome == record.Running && now.status != before.status:
		say(now.status)
	case changed && !slices.Contains([]record.Outcome{record.Pending, record.Running}, step.Outcome):
		say(joined(", ", joined(" ", progressOf(step), labelled("in", j.elapsed(step.Started, step.Ended))), nodesOf(step)))
	}
	return now
}
