package v1

import (
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/plan"
	"github.com/slipway/slipway/record"
)

// graph is how a job's steps stand towards each other.
type graph struct {
	// steps points into the job's report.
	steps   map[string]*record.StepReport
	running int
	taken   map[string]bool
}

// runSteps runs each step as soon as it may. One that fails holds back only what depends on it.
func (j *job) runSteps(ctx workflow.Context) {
	j.graph = graph{steps: map[string]*record.StepReport{}, taken: map[string]bool{}}
	j.report.Steps = make([]record.StepReport, len(j.planned.Steps))
	all := workflow.NewWaitGroup(ctx)
	for i, s := range j.planned.Steps {
		report := &j.report.Steps[i]
		*report, j.steps[s.ID] = record.StepReport{Step: s.Step, Outcome: record.Pending}, report
		all.Add(1)
		workflow.Go(ctx, func(ctx workflow.Context) {
			defer all.Done()
			report.Outcome, report.Error = j.runInTurn(ctx, s, report)
			j.show(ctx)
		})
	}
	all.Wait(ctx)
}

func (j *job) runInTurn(ctx workflow.Context, s plan.Step, report *record.StepReport) (record.Outcome, *cloud.Error) {
	doomed := func() bool { return j.any(s.After, record.Failed, record.Skipped) }
	ready := func() bool {
		return !j.any(s.After, record.Pending, record.Running) && !j.any(s.Behind, record.Pending, record.Running) &&
			j.running < j.planned.Width && (!s.HoldLane || !j.taken[s.Lane])
	}
	if _ = workflow.Await(ctx, func() bool { return doomed() || ready() }); doomed() {
		return record.Skipped, nil
	}
	if ctx.Err() != nil {
		return record.Cancelled, nil
	}
	if s.HoldLane {
		defer j.take(s.Lane)()
	}
	j.running++
	defer func() { j.running-- }()

	report.Outcome, report.Started = record.Running, now(ctx)
	j.show(ctx)
	err := j.runStep(ctx, s, report)
	report.Ended, report.Waiting = now(ctx), ""
	outcome, cause := record.Succeeded, (*cloud.Error)(nil)
	if err != nil && ctx.Err() != nil {
		outcome = record.Cancelled
	} else if err != nil {
		outcome, cause = record.Failed, causeOf(err)
	}
	tags := map[string]string{"action": string(s.Action), "outcome": string(outcome)}
	workflow.GetMetricsHandler(ctx).WithTags(tags).Timer("slipway_step_duration").Record(report.Ended.Sub(report.Started))
	return outcome, cause
}

// any reports whether one of the steps has one of the outcomes.
func (g *graph) any(ids []string, outcomes ...record.Outcome) bool {
	return slices.ContainsFunc(ids, func(id string) bool { return g.steps[id] != nil && slices.Contains(outcomes, g.steps[id].Outcome) })
}

// take takes a lane that is free, and returns what frees it.
func (g *graph) take(lane string) (free func()) {
	g.taken[lane] = true
	return func() { delete(g.taken, lane) }
}
