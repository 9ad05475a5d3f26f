package workflows

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/step"
	"github.com/slipway/slipway/internal/strict"
	"github.com/slipway/slipway/record"
)

const (
	jobsKept = 100
	// mostFailedRepairs in a row hold repair.
	mostFailedRepairs = 3
)

// supervise takes the admitted job from a fresh plan to its report.
func (c *cluster) supervise(ctx workflow.Context) record.Report {
	planned, err := c.plan(c.jobCtx)
	switch {
	case c.jobCtx.Err() != nil:
		return record.Report{Outcome: record.Cancelled, Error: cancelled()}
	case err != nil:
		return unplanned(causeOf(err))
	case len(planned.Unknown) > 0 && planned.Unknown[0].ID == record.ClusterStep:
		// Of a cluster that could not be read at all, not even the location is known.
		return record.Report{
			Outcome: record.Incomplete, Error: planned.Unknown[0].Error, Unknown: planned.Unknown,
			Warnings: planned.Warnings,
		}
	}

	// The record has the spec and the intents in the same transaction that starts the job.
	planned.Ledger = planned.Ledger.With(planned.Intents(now(ctx)))
	c.accept(ctx, planned)
	result := c.runJob(ctx, planned)
	for _, entry := range result.Note.Entries {
		c.Ledger = c.Ledger.With(entry)
	}
	return result.Report
}

// plan plans afresh, and holds that plan to the approval.
func (c *cluster) plan(ctx workflow.Context) (step.Planned, error) {
	waitFor := func(what string) {
		c.Running.Waiting = what
		c.describe(ctx, c.Summary())
	}
	defer waitFor("")

	// A plan made any sooner could miss what an earlier job's last write is making.
	if settled := c.Ledger.Settled(); settled.After(now(ctx)) {
		waitFor("an earlier job's last write to show or settle, until " + settled.UTC().Format(time.RFC3339))
		options := workflow.TimerOptions{Summary: "Let an earlier job's last write settle"}
		if err := workflow.NewTimerWithOptions(ctx, settled.Sub(now(ctx)), options).Get(ctx, nil); err != nil {
			return step.Planned{}, err
		}
	}
	waitFor(step.FreshPlan)
	order := record.Order{Request: c.request, Record: c.Record}
	order.Record.Jobs, order.Record.Check, order.Record.Staged = nil, nil, nil
	var planned strict.Known[step.Planned]
	err := workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		ActivityID: step.Planning, Summary: "Plan afresh, and check that against the approval",
		StartToCloseTimeout: unbounded, HeartbeatTimeout: readHeartbeat, RetryPolicy: afterDeath(),
	}), record.PrepareActivity, order).Get(ctx, &planned)
	return mustKnow(planned), err
}

func unplanned(cause *cloud.Error) record.Report {
	if cause.Class == cloud.Refused || cause.Class == cloud.Foreign {
		return record.Report{Outcome: record.Refused, Error: cause}
	}
	return record.Report{Outcome: record.Failed, Error: cause}
}

// accept enters a job that has passed its approval check.
func (c *cluster) accept(ctx workflow.Context, planned step.Planned) {
	existed, kind := c.Exists(), c.request.Kind
	c.accepted, c.Location, c.Ledger = true, planned.Location, planned.Ledger
	if kind != record.Repair {
		c.Revision++
		c.Hold, c.FailedRepairs = "", 0
		c.Destroying = kind == record.Destroy || c.Destroying && kind != record.Apply
	}
	if c.runsStaged() {
		c.Staged.Stamp = c.Stamp()
	}
	if c.request.Spec != nil {
		c.Spec = *c.request.Spec
		if existed { // else the summary shows this spec already
			c.publish(ctx)
		}
	}
}

// runJob runs the plan as a child, which the web UI lists and a person may cancel or terminate.
func (c *cluster) runJob(ctx workflow.Context, planned step.Planned) (result record.Result) {
	kind := record.ApplyWorkflow
	if c.request.Kind == record.Destroy || c.request.Kind == record.Forget {
		kind = record.DestroyWorkflow
	}
	// The plan stands for the approval and the ledger.
	order := record.Order{
		Request: record.Request{Goal: record.Goal{Name: c.Name, Kind: c.request.Kind}, By: c.request.By},
		Record:  record.Record{Name: c.Name, Owner: c.Owner, Spec: c.Spec},
	}
	child := workflow.ExecuteChildWorkflow(workflow.WithChildOptions(c.jobCtx, workflow.ChildWorkflowOptions{
		WorkflowID: record.JobID(c.Name), TaskQueue: record.JobQueue,
		WaitForCancellation: true, ParentClosePolicy: enums.PARENT_CLOSE_POLICY_TERMINATE,
		StaticSummary: jobSummary(c.Name, *c.Running), StaticDetails: c.jobDetails(),
		TypedSearchAttributes: temporal.NewSearchAttributes(c.attributes(ctx, c.Summary(), string(record.Running))...),
	}), kind, order, planned)
	var execution workflow.Execution
	if child.GetChildWorkflowExecution().Get(ctx, &execution) == nil {
		c.Running.RunID = execution.RunID
	}
	c.logStart(ctx, planned)
	if err := child.Get(ctx, &result); err != nil {
		return resultIn(err)
	}
	return result
}

// resultIn finds a job's result in its error. A job that was ended from outside left none, so all its
// intents stay open.
func resultIn(err error) (result record.Result) {
	var (
		failed     *temporal.ApplicationError
		cancelled  *temporal.CanceledError
		terminated *temporal.TerminatedError
	)
	switch {
	case errors.As(err, &failed) && failed.Details(new(cloud.Error), &result) == nil && result.Report.Outcome != "":
	case errors.As(err, &cancelled):
		if cancelled.Details(&result) != nil {
			result.Report.Outcome = record.Cancelled
		}
	case errors.As(err, &terminated):
		cause := cloud.Errorf(cloud.Cancelled, "the job was terminated through Temporal")
		result.Report = record.Report{Outcome: record.Cancelled, Error: cause.WithHint(goOn)}
	default:
		cause := cloud.Errorf(cloud.Transient, "the job could not run: %v", err)
		result.Report = record.Report{Outcome: record.Failed, Error: cause.WithHint(goOn)}
	}
	return result
}

// finish moves the job from running to ended.
func (c *cluster) finish(ctx workflow.Context, report record.Report) {
	if c.aboutJob == nil { // it never got as far as its steps
		c.logStart(ctx, step.Planned{})
	}
	c.Ledger = c.Ledger.Abandoned(now(ctx))
	kind := c.Running.Kind
	if c.runsStaged() && report.Outcome == record.Succeeded {
		c.Staged.Request = nil
	}
	if report.Outcome == record.Succeeded && (kind == record.Destroy || kind == record.Forget) {
		c.Record = record.Record{Name: c.Name, Scheduled: c.Scheduled, Running: c.Running}
	}
	// Every apply sets the schedule, since its window may have changed, or somebody may have deleted it.
	if c.Scheduled != c.Interval() || c.Scheduled > 0 && c.accepted && kind == record.Apply {
		if err := c.setSchedule(ctx); err != nil {
			report.Warnings = append(report.Warnings, fmt.Sprintf(
				"the schedule could not be brought in line with the spec, and the next apply tries again: %v", err))
		}
	}

	job := c.ended(report, now(ctx))
	c.hold(job)
	if last := c.LastJob(); last != nil {
		*last = last.Brief()
	}
	c.Running, c.Jobs = nil, append(slices.Clip(c.Jobs[max(0, len(c.Jobs)-jobsKept+1):]), job)
	c.logEnd(ctx, job)
	c.publish(ctx)
	tags := map[string]string{"kind": string(job.Kind), "outcome": string(job.Outcome)}
	workflow.GetMetricsHandler(ctx).WithTags(tags).Counter("slipway_jobs_total").Inc(1)
}

func (c *cluster) ended(report record.Report, at time.Time) record.Job {
	job := *c.Running
	job.Report, job.Ended = report, at
	if !c.accepted {
		job.Summary, job.What = "", ""
	} else if len(report.Steps) > 0 || report.Outcome == record.Succeeded {
		steps := make([]record.Step, len(report.Steps))
		for i, s := range report.Steps {
			steps[i] = s.Step
		}
		job.Summary, job.What = tally(steps), describeSteps(c.withRecordChanges(steps))
	}
	if job.Outcome == record.Cancelled && job.CancelledBy != "" {
		job.Error = cloud.Errorf(cloud.Cancelled, "cancelled by %s", job.CancelledBy).WithHint(goOn)
	}
	return job
}

// hold decides what a job's end means for scheduled repair.
func (c *cluster) hold(job record.Job) {
	neverBegan := !c.accepted && job.Outcome != record.Cancelled && job.Kind != record.Repair
	switch {
	case job.Outcome == record.Succeeded:
		c.FailedRepairs = 0
	case c.yielding, neverBegan, job.Outcome == record.Incomplete && job.Kind == record.Apply:
		// Nothing went wrong that a repair could make worse.
	case job.Outcome == record.Cancelled:
		c.Hold = fmt.Sprintf("%s #%d was cancelled", job.Kind, job.Number)
	case job.Kind != record.Repair:
		c.Hold = fmt.Sprintf("%s #%d failed", job.Kind, job.Number)
	default:
		c.FailedRepairs++
		if c.FailedRepairs >= mostFailedRepairs {
			c.Hold = fmt.Sprintf("%d repairs failed in a row", c.FailedRepairs)
		}
	}
}
