package v1

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/markdown"
	"github.com/slipway/slipway/record"
)

const (
	jobsKept = 100
	// requestsPerRun keeps a history short, so that any worker replays it quickly.
	requestsPerRun = 25
	// mostFailedRepairs in a row hold repair.
	mostFailedRepairs = 3
)

// cluster is one run of the Cluster workflow. It admits at most one job, and
// ends once that is in the record, which is how a client awaits a job.
type cluster struct {
	record.Record
	requests int
	closing  bool

	// These belong to the running job.
	request  record.Request
	accepted bool
	yielding bool
	jobCtx   workflow.Context
	stopJob  workflow.CancelFunc
}

// Cluster holds a record until its run ends, and then hands it to today's code. It never fails.
func Cluster(ctx workflow.Context, rec record.Record) (record.Record, error) {
	// Cancelling it would drop the record and the lock together.
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	c := &cluster{Record: rec}
	c.jobCtx, c.stopJob = workflow.WithCancel(ctx)
	c.listen(ctx)
	c.listenForMove(ctx)

	if !c.Exists() && c.requests == 0 {
		// The request that started this run may have died with its worker.
		_, _ = workflow.AwaitWithTimeout(ctx, 10*time.Second, func() bool { return c.requests > 0 })
	}
	if c.Exists() && c.Running == nil {
		if !rec.Exists() { // it was imported
			_ = c.keepSchedule(ctx) // the record then says that it is in doubt, and the next apply tries again
		}
		_ = workflow.Await(ctx, func() bool { return c.Running != nil || c.requests >= requestsPerRun })
	}
	if c.Running != nil {
		c.supervise(ctx)
	}

	c.closing = true
	if !c.Exists() {
		return c.Record, nil
	}
	return record.Record{}, Move(ctx, c.Record)
}

// supervise runs the admitted job as a child, and enters what it reports in the record.
func (c *cluster) supervise(ctx workflow.Context) {
	kind, order := record.ApplyWorkflow, record.Order{Request: c.request, Record: c.Record}
	if c.request.Kind == record.Destroy || c.request.Kind == record.Forget {
		kind = record.DestroyWorkflow
	}
	order.Record.Jobs, order.Record.Check = nil, nil
	child := workflow.ExecuteChildWorkflow(workflow.WithChildOptions(c.jobCtx, workflow.ChildWorkflowOptions{
		WorkflowID: record.JobID(c.Name), WaitForCancellation: true, ParentClosePolicy: enums.PARENT_CLOSE_POLICY_TERMINATE,
		StaticSummary: jobSummary(c.Name, *c.Running), StaticDetails: jobDetails(order),
	}), kind, order)
	var execution workflow.Execution
	if child.GetChildWorkflowExecution().Get(ctx, &execution) == nil {
		c.Running.RunID = execution.RunID
	}

	// The job learns that a note is safe when the server has it, so all of them are here by its end.
	notes := workflow.GetSignalChannel(ctx, record.NoteSignal)
	for !child.IsReady() || notes.Len() > 0 {
		_ = workflow.Await(ctx, func() bool { return child.IsReady() || notes.Len() > 0 })
		if note := (record.Note{}); notes.ReceiveAsync(&note) {
			c.enter(ctx, note)
		}
	}
	var result record.Result
	if err := child.Get(ctx, &result); err != nil {
		result = resultIn(err)
	}
	c.enter(ctx, result.Note)
	c.finish(ctx, result.Report)
}

func (c *cluster) enter(ctx workflow.Context, note record.Note) {
	if note.Accepted != nil && !c.accepted {
		c.accepted, c.Location, c.Ledger = true, note.Accepted.Location, note.Accepted.Ledger
		if c.request.Kind != record.Repair {
			c.Revision++
			c.Hold, c.FailedRepairs = "", 0
			c.Destroying = c.request.Kind == record.Destroy || c.Destroying && c.request.Kind != record.Apply
		}
		if c.request.Spec != nil {
			c.Spec = *c.request.Spec
			c.publish(ctx)
		}
	}
	for _, entry := range note.Entries {
		c.Ledger = c.Ledger.With(entry)
	}
}

// resultIn finds a job's result in its error. A job that was ended from outside left none.
func resultIn(err error) (result record.Result) {
	var (
		failed    *temporal.ApplicationError
		cancelled *temporal.CanceledError
		stopped   *temporal.TerminatedError
	)
	switch {
	case errors.As(err, &failed) && failed.Details(new(cloud.Error), &result) == nil && result.Report.Outcome != "":
	case errors.As(err, &cancelled):
		if cancelled.Details(&result) != nil {
			result.Report.Outcome = record.Cancelled
		}
	case errors.As(err, &stopped):
		result.Report = record.Report{Outcome: record.Cancelled, Error: cloud.Errorf(cloud.Cancelled, "the job was terminated through Temporal").WithHint(goOn)}
	default:
		result.Report = record.Report{Outcome: record.Failed, Error: cloud.Errorf(cloud.Transient, "the job could not run: %v", err).WithHint(goOn)}
	}
	return result
}

const goOn = "nothing was rolled back; the same command goes on from here"

// finish moves the job from running to ended.
func (c *cluster) finish(ctx workflow.Context, report record.Report) {
	c.Ledger = c.Ledger.Abandoned(now(ctx))
	kind := c.Running.Kind
	if report.Outcome == record.Succeeded && (kind == record.Destroy || kind == record.Forget) {
		c.Record = record.Record{Name: c.Name, Scheduled: c.Scheduled, Running: c.Running}
	}
	if err := c.keepSchedule(ctx); err != nil {
		report.Warnings = append(report.Warnings, fmt.Sprintf("the schedule could not be brought in line with the spec, and the next apply tries again: %v", err))
	}

	job := *c.Running
	job.Report, job.Ended = report, now(ctx)
	if !c.accepted {
		job.Summary = ""
	} else if len(report.Steps) > 0 || report.Outcome == record.Succeeded {
		job.Summary = tally(stepsOf(report))
	}
	if job.Outcome == record.Cancelled && job.CancelledBy != "" {
		job.Error = cloud.Errorf(cloud.Cancelled, "cancelled by %s", job.CancelledBy).WithHint(goOn)
	}
	c.hold(job)

	if last := c.LastJob(); last != nil {
		*last = last.Brief()
	}
	c.Running, c.Jobs = nil, append(slices.Clip(c.Jobs[max(0, len(c.Jobs)-jobsKept+1):]), job)
	c.publish(ctx)
	workflow.GetMetricsHandler(ctx).WithTags(map[string]string{"kind": string(job.Kind), "outcome": string(job.Outcome)}).Counter("slipway_jobs_total").Inc(1)
}

// hold decides what a job's end means for scheduled repair.
func (c *cluster) hold(job record.Job) {
	switch {
	case job.Outcome == record.Succeeded:
		c.FailedRepairs = 0
	case c.yielding, job.Outcome == record.Incomplete && job.Kind == record.Apply, job.Outcome != record.Cancelled && !c.accepted && job.Kind != record.Repair:
		// Nothing went wrong that a repair could make worse.
	case job.Outcome == record.Cancelled:
		c.Hold = fmt.Sprintf("%s #%d was cancelled", job.Kind, job.Number)
	case job.Kind != record.Repair:
		c.Hold = fmt.Sprintf("%s #%d failed", job.Kind, job.Number)
	default:
		if c.FailedRepairs++; c.FailedRepairs >= mostFailedRepairs {
			c.Hold = fmt.Sprintf("%d repairs failed in a row", c.FailedRepairs)
		}
	}
}

// keepSchedule makes, changes or removes the cluster's schedule, if the spec asks for another than it has.
func (c *cluster) keepSchedule(ctx workflow.Context) error {
	want := record.Schedule{Name: c.Name, Every: c.Interval()}
	if want.Every == c.Scheduled {
		return nil
	}
	summary := "Stop checking"
	if want.Every > 0 {
		summary = "Check every " + time.Duration(want.Every).String()
	}
	err := workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue: record.ReadQueue, Summary: summary, StartToCloseTimeout: readHeartbeat,
		RetryPolicy: &temporal.RetryPolicy{InitialInterval: 250 * time.Millisecond, MaximumAttempts: 8},
	}), record.ScheduleActivity, want).Get(ctx, nil)
	if c.Scheduled = want.Every; err != nil {
		c.Scheduled = record.ScheduleInDoubt
	}
	return err
}

// publish puts the record's summary where a list of workflows shows it.
func (c *cluster) publish(ctx workflow.Context) {
	shown := c.Record
	if !c.Exists() {
		shown.Spec = *cmp.Or(c.request.Spec, &c.Spec)
	}
	if err := workflow.UpsertMemo(ctx, map[string]any{record.SummaryMemo: shown.Summary()}); err != nil {
		workflow.GetLogger(ctx).Error("The summary was not published", "error", err)
	}
	workflow.SetCurrentDetails(ctx, markdown.Escape(fmt.Sprintf("%s is %s, at revision %d.", c.Name, shown.Summary().State, c.Revision)))
}
