package workflows

import (
	"cmp"
	"slices"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/failure"
	"github.com/slipway/slipway/internal/payload"
	"github.com/slipway/slipway/internal/step"
	"github.com/slipway/slipway/record"
)

// job is an Apply or a Destroy. They differ in their plans alone.
type job struct {
	order   record.Order
	planned step.Planned
	report  record.Report

	// steps are in the plan's order.
	steps []*jobStep
	byID  map[string]*jobStep
	// running counts the steps that have begun and not ended, and lanes holds the lanes that are taken.
	running int
	lanes   map[string]bool

	// ledger is the record's, with the entries that the job's result will bring it.
	ledger  record.Ledger
	entries []record.Entry
}

// runJob runs a plan. A job that does not succeed fails, or is cancelled, with its result as the details.
func runJob(ctx workflow.Context, order record.Order, planned step.Planned) (record.Result, error) {
	parent := workflow.GetInfo(ctx).ParentWorkflowExecution
	if parent == nil || parent.ID != record.ClusterID(order.Record.Name) {
		refusal := cloud.Errorf(cloud.Invalid, "a job is started by its cluster's workflow, which holds the lock")
		return record.Result{}, failure.Final(refusal)
	}
	j := newJob(order, planned)
	err := workflow.SetQueryHandler(ctx, record.ReportQuery, func() (record.Report, error) { return j.report, nil })
	if err != nil {
		return record.Result{}, err
	}
	workflow.Go(ctx, j.takeNews)
	workflow.Go(ctx, j.stopWhenCancelled)

	j.run(ctx)
	j.show(ctx)
	abridge(j.report.Steps)
	result := record.Result{Report: j.report, Note: record.Note{Entries: j.entries}}
	switch j.report.Outcome {
	case record.Succeeded:
		return result, nil
	case record.Cancelled:
		return record.Result{}, temporal.NewCanceledError(result)
	}
	return record.Result{}, failure.Final(j.report.Error, result)
}

func newJob(order record.Order, planned step.Planned) *job {
	j := &job{
		order: order, planned: planned, ledger: planned.Ledger, byID: map[string]*jobStep{}, lanes: map[string]bool{},
	}
	j.report = record.Report{
		Outcome: record.Running, Unknown: planned.Unknown, Warnings: planned.Warnings,
		Steps: make([]record.StepReport, len(planned.Steps)),
	}
	for i, s := range planned.Steps {
		j.report.Steps[i] = record.StepReport{Step: s.Step, Outcome: record.Pending}
		j.report.Steps[i].Binding = nil
		j.steps = append(j.steps, &jobStep{job: j, plan: s, report: &j.report.Steps[i]})
		j.byID[s.ID] = j.steps[i]
	}
	return j
}

func (j *job) enter(entry record.Entry) {
	j.ledger, j.entries = j.ledger.With(entry), append(j.entries, entry)
}

// takeNews shows what the steps that take long are waiting for.
func (j *job) takeNews(ctx workflow.Context) {
	signals := workflow.GetSignalChannel(ctx, step.NewsSignal)
	for {
		var news step.News
		signals.Receive(ctx, &news)
		if s := j.byID[news.Step]; s != nil && s.report.Outcome == record.Running {
			s.report.Activity, s.failing = news.Activity, news.Failing
			j.show(ctx)
		}
	}
}

// stopWhenCancelled has each running activity end with its progress, so that the record knows what was sent.
func (j *job) stopWhenCancelled(ctx workflow.Context) {
	ctx.Done().Receive(ctx, nil)
	if j.running == 0 {
		return
	}
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue: record.Queue, ActivityID: step.StopSteps, Summary: "Stop each step, once it has no write in flight",
		StartToCloseTimeout: unbounded, HeartbeatTimeout: readHeartbeat, RetryPolicy: afterDeath(),
	}), step.StopSteps)
}

// conclude gives the job the outcome of its worst step. One that never began has sent nothing.
func (j *job) conclude() {
	unused := record.Entry{Intents: map[string]*record.Intent{}}
	for _, s := range j.report.Steps {
		if s.Started.IsZero() {
			unused.Intents[s.ID] = nil
		}
		// The step succeeds all the same, and nobody reads the findings of such a one.
		if slices.Contains(s.Findings, step.ValuesLost) {
			j.report.Warnings = append(slices.Clip(j.report.Warnings), record.SubjectOf(s.ID).String()+
				" has lost its undeclared values: the worker that removed it was not the one to install it again")
		}
	}
	j.enter(unused)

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
	room := payload.MaxCauses
	for i := range steps {
		s := &steps[i]
		room -= payload.Size(s.Activity) + payload.Size(s.Error)
		if room >= 0 {
			continue
		}
		s.Findings, s.LastRetry = nil, nil
		if s.Error != nil {
			s.Error = cloud.Errorf(s.Error.Class,
				"too many steps failed to keep each cause; the job's history in the web UI has this one")
		}
	}
}

const goOn = "nothing was rolled back; the same command goes on from here"

func cancelled() *cloud.Error {
	return cloud.Errorf(cloud.Cancelled, "the job was cancelled through Temporal").WithHint(goOn)
}

func causeOf(err error) *cloud.Error { return cmp.Or(failure.Cause(err), cloud.AsError(err)) }
