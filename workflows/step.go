package workflows

import (
	"errors"
	"fmt"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/step"
	"github.com/slipway/slipway/plan"
	"github.com/slipway/slipway/record"
)

// Temporal terminates a run at 51,200 events or 50 MiB. A job stops itself before that.
const (
	mostEvents = 40_000
	mostBytes  = 40 << 20
)

// jobStep is one step of a running job.
type jobStep struct {
	job  *job
	plan plan.Step
	// report points into the job's.
	report *record.StepReport
	// failing is set while its attempts keep failing.
	failing bool

	task       step.Task
	activities int
	hasLane    bool
}

// run takes the step to its end, and enters that in the job's ledger and report.
func (s *jobStep) run(ctx workflow.Context, activity string) {
	j := s.job
	j.running++
	s.report.Outcome, s.report.Started = record.Running, now(ctx)
	j.show(ctx)

	cluster := step.SpecOf(j.order.Request.Goal, j.order.Record)
	s.task = step.NewTask(cluster, j.order.Record.Owner, j.planned.Location, j.ledger, s.plan)
	// The intent is as old as the job, but nothing that is older than the step can be its work.
	intent := s.task.Ledger.Intents[s.plan.ID]
	intent.At = s.report.Started
	s.task.Ledger.Intents = map[string]record.Intent{s.plan.ID: intent}

	var err error
	for err == nil && !s.task.Progress.Done {
		err = s.next(ctx, activity)
	}
	s.freeLane()
	j.running--
	j.enter(s.task.Outcome(j.planned.Timing))
	s.end(ctx, err)
}

// next runs one activity. That is all of the step, unless it has to take turns with others in its lane.
func (s *jobStep) next(ctx workflow.Context, activity string) error {
	progress := s.task.Progress
	switch {
	case s.plan.HoldLane && s.activities > 0:
		// It has returned for lack of quota or capacity, which the steps behind it may free.
		if err := s.goToBackOfLane(ctx); err != nil {
			return err
		}
	case s.plan.HoldLane, s.isAloneInLane():
	case progress.Stall != nil:
		// Its writes are now far apart, and a cloud that is busy with another's says so.
	case progress.Next == nil:
		return s.call(ctx, activityOf(s.plan.ID, record.Wait), step.UntilWrite)
	default:
		if err := s.takeLane(ctx); err != nil {
			return err
		}
		defer s.freeLane()
		return s.call(ctx, activity, step.OneWrite)
	}
	return s.call(ctx, activity, step.Whole)
}

// call runs an activity through all its retries, and keeps the progress that it made, even if it failed.
func (s *jobStep) call(ctx workflow.Context, activity string, part step.Part) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	info := workflow.GetInfo(ctx)
	if info.GetCurrentHistoryLength() > mostEvents || info.GetCurrentHistorySize() > mostBytes {
		return cloud.Errorf(cloud.Timeout, "the job has done as much as one workflow history holds").WithHint(goOn)
	}
	s.activities++
	s.task.Part = part
	s.task.HoldsLane = s.hasLane && s.task.Progress.Stall == nil && !s.isAloneInLane()

	// StopSteps ends the activity of a job that is cancelled.
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		ActivityID: fmt.Sprintf("%s#%d", s.plan.ID, s.activities), Summary: activitySummary(s.task),
		StartToCloseTimeout: unbounded, HeartbeatTimeout: time.Duration(s.job.planned.Timing.Heartbeat),
		RetryPolicy: afterDeath(),
	})
	var progress *step.Progress
	err := workflow.ExecuteActivity(ctx, activity, s.task).Get(ctx, &progress)
	var failed *temporal.ApplicationError
	if err != nil && (!errors.As(err, &failed) ||
		failed.Details(new(cloud.Error), &progress) != nil || progress == nil) {
		s.task.Progress.Sending = true // nothing says that it was not
	} else if progress != nil {
		s.task.Progress = *progress
	}
	s.task.Progress.Resume(now(ctx))
	s.report.Activity, s.failing = s.task.Progress.Activity, false
	return err
}

func (s *jobStep) end(ctx workflow.Context, err error) {
	report := s.report
	report.Ended, report.Waiting, report.Since = now(ctx), "", time.Time{}
	switch {
	case err == nil:
		report.Outcome = record.Succeeded
	case ctx.Err() != nil:
		report.Outcome = record.Cancelled
	default:
		report.Outcome, report.Error = record.Failed, causeOf(err)
	}
	s.job.show(ctx)
	tags := map[string]string{"action": string(report.Action), "outcome": string(report.Outcome)}
	took := report.Ended.Sub(report.Started)
	workflow.GetMetricsHandler(ctx).WithTags(tags).Timer("slipway_step_duration").Record(took)
}
