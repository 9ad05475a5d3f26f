package view

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/starter/internal/result"
)

// progressLog is progress for a pipe or a CI log: a line for each thing that has
// changed since the last look. For a fleet it keeps to retries, failures and ends.
type progressLog struct {
	*Stream
	ui       result.UI
	fleet    bool
	clusters []printedCluster
	ended    int
}

// printedCluster is what has been said of a cluster.
type printedCluster struct {
	begun, ended bool
	waiting      string
	planning     int
	steps        map[string]printedStep
}

type printedStep struct {
	outcome          record.Outcome
	status, heldBack string
	retries          int
	findings         []string
}

func newProgressLog(s *Stream, clusters []result.Cluster, ui result.UI) *progressLog {
	p := &progressLog{Stream: s, ui: ui, fleet: len(clusters) > few, clusters: make([]printedCluster, len(clusters))}
	if p.fleet {
		s.Say("%s", joined("; ", "following "+Count(len(clusters), "cluster"), ui.Jobs()))
	}
	return p
}

func (p *progressLog) update(i int, c result.Cluster) {
	e := &p.clusters[i]
	c = p.ui.Linked(c)
	if c.Job != nil && !e.begun {
		e.begun, e.steps = true, map[string]printedStep{}
		if !p.fleet {
			started := jobName(*c.Job) + ", started by " + c.Job.By
			p.Say("%s: %s", c.Name, joined("; ", started, c.Job.Link))
		}
	}
	if c.Waiting != "" && c.Waiting != e.waiting {
		e.waiting = c.Waiting
		p.Say("%s: waiting for %s", c.Name, c.Waiting)
	}
	if err := setback(c.Planning); err != nil && c.Planning.Number > e.planning {
		e.planning = c.Planning.Number
		p.Say("%s: plan: retry %d: %s", c.Name, max(e.planning-1, 1), cause(err))
	}
	if e.begun && !e.ended {
		for _, step := range c.Steps {
			e.steps[step.ID] = p.step(c.Name, step, e.steps[step.ID])
		}
	}
	if !c.Unfinished() && !e.ended {
		e.ended, e.steps = true, nil
		p.ended++
		if p.fleet {
			p.Say("%s: %s (%d/%d)", c.Name, c.State, p.ended, len(p.clusters))
		}
	}
}

func (p *progressLog) step(name string, step result.Step, before printedStep) printedStep {
	say := func(text string) { p.Say("%s: %s: %s", name, step.ID, text) }
	now := before
	now.outcome, now.status = step.Outcome, cmp.Or(nodesOf(step), waitingOf(step), before.status)
	changed := now.outcome != before.outcome

	if changed && step.Outcome == record.Running && !p.fleet {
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
		now.heldBack = cause(err)
		if now.heldBack != before.heldBack {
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
	case p.fleet:
	case step.Outcome == record.Running && now.status != before.status:
		say(now.status)
	case changed && !slices.Contains([]record.Outcome{record.Pending, record.Running}, step.Outcome):
		took := labelled("in", p.elapsed(step.Started, step.Ended))
		say(joined(", ", joined(" ", progressOf(step), took), nodesOf(step)))
	}
	return now
}
