package workflows

import (
	"fmt"
	"slices"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/slipway/slipway/internal/event"
	"github.com/slipway/slipway/internal/step"
	"github.com/slipway/slipway/plan"
	"github.com/slipway/slipway/record"
)

// statesAfter are those of a cluster whose record a job has ended.
var statesAfter = map[record.Kind]record.State{record.Destroy: "destroyed", record.Forget: "forgotten"}

// backfill logs the jobs that the first release recorded, or another engine without handing over its log.
func (c *cluster) backfill(ctx workflow.Context) {
	if c.JobsLogged < c.JobsEnded() {
		c.events.add(ctx, event.Backfill(c.Record)...)
		c.JobsLogged = c.JobsEnded()
	}
}

// logStart logs the running job. Its admission is in the history by now, so the event cannot prove untrue.
func (c *cluster) logStart(ctx workflow.Context, planned step.Planned) {
	about := event.About(c.shown())
	about.Overrides = c.overrides(planned.Steps)
	if c.runsStaged() {
		about.Rollout = c.Staged.Rollout
	}
	c.aboutJob, c.recordChanges = &about, planned.RecordChanges
	c.events.add(ctx, event.Started(about, *c.Running, plan.Public(planned.Steps), c.recordChanges))
}

// overrides names the safeguards that the running job sets aside.
func (c *cluster) overrides(steps []plan.Step) (names []string) {
	note := func(name string, applies bool) {
		if applies {
			names = append(names, name)
		}
	}
	note("ignore-window", c.request.IgnoreWindow)
	note("ignore-freeze", c.Running.IgnoredFreeze)
	note("keep-markers", c.request.KeepMarkers)
	note("adopt", slices.ContainsFunc(steps, func(s plan.Step) bool { return s.Action == record.Adopt }))
	note("allow-disruption",
		c.request.Kind == record.Apply && slices.ContainsFunc(steps, func(s plan.Step) bool { return s.Disruptive }))
	note("force-drain", slices.ContainsFunc(steps, func(s plan.Step) bool {
		return s.Drains && c.Spec.Spec.UpgradeOf(record.SubjectOf(s.ID).Pool).Drain.Force
	}))
	return names
}

// logEnd logs the job that has just entered the record, and a recovery if that has put right what was reported.
func (c *cluster) logEnd(ctx workflow.Context, job record.Job) {
	about := *c.aboutJob
	about.State = c.Summary().State
	if after, ends := statesAfter[job.Kind]; ends && job.Outcome == record.Succeeded {
		about.State = after
	}
	ended := event.Ended(about, job, c.recordChanges)
	c.events.add(ctx, ended)
	c.JobsLogged = job.Number

	partial := job.Kind == record.Repair && c.Check != nil && len(job.Steps) < len(c.Check.Drift)
	switch {
	case about.State == record.StateFailed && c.Reported == nil:
		c.Reported = &record.Reported{Type: record.JobFailed}
	case job.Outcome == record.Succeeded && c.Reported != nil && !partial:
		c.Reported = nil
		recovered := c.eventBy(record.ClusterRecovered, job.By, job.Reason)
		recovered.ID, recovered.Time, recovered.Job = record.EventID(recovered.Type, ended.ID), job.Ended, ended.Job
		recovered.Message = fmt.Sprintf("%s #%d made it as declared", job.Kind, job.Number)
		c.events.add(ctx, recovered)
	}
}

// logCheck logs what the record's check has found that the one before had not.
func (c *cluster) logCheck(ctx workflow.Context, before *record.Check, finding record.Finding) {
	events, reported := event.Checked(c.Record, before)
	c.Reported = reported
	for _, e := range events {
		e.By, e.Reason = checker(finding), finding.Reason
		c.events.add(ctx, e)
	}
}

// logPause logs a pause that is about to be set, unless it says what the record's does.
func (c *cluster) logPause(ctx workflow.Context, pause record.Pause) {
	if old := c.Pause; old != nil && old.By == pause.By && old.Reason == pause.Reason &&
		old.Freeze == pause.Freeze && old.Until.Equal(pause.Until) {
		return
	}
	e := c.eventBy(record.ClusterPaused, pause.By, pause.Reason)
	e.Message = "scheduled repair is paused"
	if pause.Freeze {
		e.Message = "it is frozen"
	}
	if !pause.Until.IsZero() {
		e.Message += " until " + pause.Until.UTC().Format(time.RFC3339)
	}
	c.events.add(ctx, e)
}

// logResume logs what is about to be released, if anything is.
func (c *cluster) logResume(ctx workflow.Context, resumption record.Resumption) {
	e := c.eventBy(record.ClusterResumed, resumption.By, resumption.Reason)
	switch {
	case c.Pause.Holds(now(ctx)):
		e.Message = nameOfPause(*c.Pause) + " has ended"
	case c.Pause != nil:
		e.Message = expiryOf(*c.Pause)
	case c.Hold != "":
		e.Message = "scheduled repair is no longer held: " + c.Hold
	default:
		return
	}
	c.events.add(ctx, e)
}

// logExpiry logs the end of a pause that has run out, which the record learns of at its next check.
func (c *cluster) logExpiry(ctx workflow.Context) {
	e := c.eventBy(record.ClusterResumed, "", "")
	e.Message = expiryOf(*c.Pause)
	c.events.add(ctx, e)
}

func expiryOf(pause record.Pause) string {
	return nameOfPause(pause) + " expired at " + pause.Until.UTC().Format(time.RFC3339)
}

func nameOfPause(pause record.Pause) string {
	if pause.Freeze {
		return "the freeze by " + pause.By
	}
	return "the pause by " + pause.By
}

func (c *cluster) logImport(ctx workflow.Context, imported record.Import) {
	c.backfill(ctx)
	e := c.eventBy(record.ClusterImported, imported.By, imported.Reason)
	e.Message = fmt.Sprintf("its record came from an export, at revision %d", c.Revision)
	c.events.add(ctx, e)
}

func (c *cluster) eventBy(kind record.EventType, by, reason string) record.Event {
	e := event.About(c.shown())
	e.Type, e.By, e.Reason = kind, by, reason
	return e
}
