package v1

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/failure"
	"github.com/slipway/slipway/internal/step"
	"github.com/slipway/slipway/record"
)

// job is an Apply or a Destroy. They differ in their plans alone.
type job struct {
	order   record.Order
	planned step.Planned
	report  record.Report
	journal *journal
	graph
}

// Job plans afresh, holds that to the approval, and runs the steps. A job
// that does not succeed fails, or is cancelled, with its result as the details.
func Job(ctx workflow.Context, order record.Order) (record.Result, error) {
	parent := workflow.GetInfo(ctx).ParentWorkflowExecution
	if parent == nil || parent.ID != record.ClusterID(order.Record.Name) {
		return record.Result{}, failure.Final(cloud.Errorf(cloud.Invalid, "a job is started by its cluster's workflow, which holds the lock"))
	}
	j := &job{order: order, report: record.Report{Outcome: record.Running}, journal: openJournal(ctx, *parent)}
	if err := workflow.SetQueryHandler(ctx, record.ReportQuery, func() (record.Report, error) { return j.report, nil }); err != nil {
		return record.Result{}, err
	}

	j.run(ctx)
	j.report.Waiting = ""
	j.show(ctx)
	abridge(j.report.Steps)
	result := record.Result{Report: j.report, Note: j.journal.close(ctx)}
	switch j.report.Outcome {
	case record.Succeeded:
		return result, nil
	case record.Cancelled:
		return record.Result{}, temporal.NewCanceledError(result)
	}
	return record.Result{}, failure.Final(j.report.Error, result)
}

func (j *job) run(ctx workflow.Context) {
	if err := j.prepare(ctx); err != nil {
		j.report.Outcome, j.report.Error = record.Failed, causeOf(err)
		if ctx.Err() != nil {
			j.report.Outcome, j.report.Error = record.Cancelled, cancelled()
		} else if class := j.report.Error.Class; class == cloud.Refused || class == cloud.Foreign {
			j.report.Outcome = record.Refused
		}
		return
	}
	j.report.Unknown, j.report.Warnings = j.planned.Unknown, j.planned.Warnings
	// Of a cluster that could not be read at all, not even the location is known.
	if len(j.planned.Unknown) == 0 || j.planned.Unknown[0].ID != record.ClusterStep {
		j.journal.accept(record.Acceptance{Location: j.planned.Location, Ledger: j.planned.Ledger})
		j.runSteps(ctx)
	}
	j.conclude()
}

func (j *job) prepare(ctx workflow.Context) error {
	// A plan made any sooner could miss what an earlier job's last write is making.
	if wait := j.order.Record.Ledger.Settled().Sub(now(ctx)); wait > 0 {
		j.report.Waiting = "an earlier job's last write to show or settle, until " + now(ctx).Add(wait).Format(time.RFC3339)
		j.show(ctx)
		timer := workflow.NewTimerWithOptions(ctx, wait, workflow.TimerOptions{Summary: "Let an earlier job's last write settle"})
		if err := timer.Get(ctx, nil); err != nil {
			return err
		}
	}
	j.report.Waiting = "a fresh plan"
	j.show(ctx)
	err := workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue: record.ReadQueue, ActivityID: step.Planning, Summary: "Plan afresh, and check that against the approval",
		StartToCloseTimeout: unbounded, HeartbeatTimeout: readHeartbeat, RetryPolicy: afterDeath(),
	}), record.PrepareActivity, j.order).Get(ctx, &j.planned)
	j.report.Waiting = ""
	return err
}

// afterDeath is the retry policy of an attempt that died. Any other names its own pause.
func afterDeath() *temporal.RetryPolicy {
	return &temporal.RetryPolicy{InitialInterval: 100 * time.Millisecond, BackoffCoefficient: 1}
}

// conclude gives the job the outcome of its worst step.
func (j *job) conclude() {
	first := func(outcome record.Outcome) int {
		return slices.IndexFunc(j.report.Steps, func(s record.StepReport) bool { return s.Outcome == outcome })
	}
	switch failed := first(record.Failed); {
	case first(record.Cancelled) >= 0:
		j.report.Outcome, j.report.Error = record.Cancelled, cancelled()
	case failed >= 0:
		j.report.Outcome, j.report.Error = record.Failed, j.report.Steps[failed].Error
	case len(j.report.Unknown) > 0:
		j.report.Outcome, j.report.Error = record.Incomplete, j.report.Unknown[0].Error
	default:
		j.report.Outcome = record.Succeeded
	}
}

// abridge bounds the clouds' words in a report. The record keeps it, and has to fit in one payload.
func abridge(steps []record.StepReport) {
	room := 128 << 10
	for i := range steps {
		s := &steps[i]
		for _, err := range []*cloud.Error{s.Error, s.LastRetry} {
			if err != nil {
				room -= len(err.Code) + len(err.Message) + len(err.RequestID) + len(err.Hint)
			}
		}
		if room -= len(strings.Join(s.Findings, "")); room >= 0 {
			continue
		}
		if s.Findings, s.LastRetry = nil, nil; s.Error != nil {
			s.Error = cloud.Errorf(s.Error.Class, "too many steps failed to keep each cause; the job's history in the web UI has this one")
		}
	}
}

func cancelled() *cloud.Error {
	return cloud.Errorf(cloud.Cancelled, "the job was cancelled through Temporal").WithHint(goOn)
}

func causeOf(err error) *cloud.Error { return cmp.Or(failure.Cause(err), cloud.AsError(err)) }

func (j *job) show(ctx workflow.Context) { workflow.SetCurrentDetails(ctx, progressDetails(j.report)) }
