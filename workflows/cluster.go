package workflows

import (
	"cmp"
	"fmt"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/slipway/slipway/internal/markdown"
	"github.com/slipway/slipway/record"
)

// requestsPerRun keeps a history short, so that any worker replays it quickly.
const requestsPerRun = 25

// cluster is one run of the Cluster workflow. It admits at most one job, and
// ends once that is in the record, which is how a client awaits a job.
type cluster struct {
	record.Record
	options Options
	events  outbox
	// requests counts this run's updates, and checks those of them that were checks.
	requests, checks int
	closing          bool

	// These belong to the running job.
	request  record.Request
	accepted bool
	yielding bool
	jobCtx   workflow.Context
	stopJob  workflow.CancelFunc
	// aboutJob begins the job's events, once its start is logged.
	aboutJob      *record.Event
	recordChanges []record.Change
}

// runCluster holds a record for as long as there is one. It never fails.
func (o Options) runCluster(ctx workflow.Context, rec record.Record) (record.Record, error) {
	// Cancelling it would drop the record and the lock together.
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	c := &cluster{Record: rec, options: o, events: outbox{options: o}}
	c.jobCtx, c.stopJob = workflow.WithCancel(ctx)
	c.backfill(ctx)
	c.listen(ctx)

	if !c.kept() && c.requests == 0 {
		// The request that started this run may have died with its worker.
		_, _ = workflow.AwaitWithTimeout(ctx, 10*time.Second, func() bool { return c.requests > 0 })
	}
	if c.kept() && c.Running == nil {
		c.rest(ctx)
	}
	if c.Running != nil {
		c.finish(ctx, c.supervise(ctx))
	} else if c.Exists() && c.checks == c.requests {
		c.IdleRun = workflow.GetInfo(ctx).WorkflowExecution.RunID
	}

	c.closing = true
	c.events.flush(ctx)
	if !c.kept() {
		return c.Record, nil
	}
	return record.Record{}, workflow.NewContinueAsNewError(ctx, record.ClusterWorkflow, c.Record)
}

// rest returns when a job has been admitted, or the run has taken its share of requests.
func (c *cluster) rest(ctx workflow.Context) {
	if c.Exists() {
		summary := c.Summary()
		c.setRecordState(ctx, summary)
		c.describe(ctx, summary)
	}
	if c.Scheduled != c.Interval() { // it was imported or moved, or the last try failed
		_ = c.setSchedule(ctx) // the record then says that it is in doubt
	}
	_ = workflow.Await(ctx, func() bool { return c.Running != nil || c.requests >= requestsPerRun || !c.kept() })
}

// setSchedule makes, changes or removes the cluster's schedule, as the spec asks.
func (c *cluster) setSchedule(ctx workflow.Context) error {
	want := record.Schedule{Name: c.Name, Every: c.Interval()}
	summary := "Stop checking"
	if want.Every > 0 {
		summary = "Check every " + time.Duration(want.Every).String()
	}
	err := workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		Summary: summary, StartToCloseTimeout: readHeartbeat,
		RetryPolicy: &temporal.RetryPolicy{InitialInterval: 250 * time.Millisecond, MaximumAttempts: 8},
	}), record.ScheduleActivity, want).Get(ctx, nil)
	c.Scheduled = want.Every
	if err != nil {
		c.Scheduled = record.ScheduleInDoubt
	}
	return err
}

// shown sums the record up with the spec of its first job, until it has one of its own.
func (c *cluster) shown() record.Summary {
	shown := c.Record
	if !c.Exists() {
		shown.Spec = *cmp.Or(c.request.Spec, &c.Spec)
	}
	return shown.Summary()
}

// publish puts the record's summary where a list of workflows shows it.
func (c *cluster) publish(ctx workflow.Context) {
	summary := c.shown()
	if !c.Exists() && c.Running == nil && c.Staged != nil {
		summary.Name = "" // a cluster that is only staged is in no list
	}
	if err := workflow.UpsertMemo(ctx, map[string]any{record.SummaryMemo: summary}); err != nil {
		workflow.GetLogger(ctx).Error("The summary was not published", "error", err)
	}
	c.setRecordState(ctx, summary)
	c.describe(ctx, summary)
}

// describe sets the details that the web UI shows.
func (c *cluster) describe(ctx workflow.Context, summary record.Summary) {
	details := fmt.Sprintf("%s is %s, at revision %d.", c.Name, summary.State, c.Revision)
	switch {
	case c.Running != nil && c.Running.Waiting != "":
		details += " Its job waits for " + c.Running.Waiting + "."
	case summary.Error != nil:
		details += " The cause is " + wordsOf(summary.Error)
	}
	workflow.SetCurrentDetails(ctx, markdown.Escape(details))
}
