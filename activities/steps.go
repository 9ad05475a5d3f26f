package activities

import (
	"context"
	"errors"
	"slices"
	"time"

	"go.temporal.io/api/workflow/v1"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/failure"
	"github.com/slipway/slipway/internal/step"
	"github.com/slipway/slipway/internal/strict"
)

// runStep is CreateCluster, CreatePool, AttachZone, InstallAddon and all their kin: the task says what to do.
func (a *Activities) runStep(ctx context.Context, input strict.Known[step.Task]) (step.Progress, error) {
	task := input.Value
	ctx, t := a.resume(ctx, &task.Progress)
	defer t.stop()
	run := &stepAttempt{
		attempt: t, activities: a, ctx: ctx, cluster: task.Spec.Metadata.Name, stepID: task.Step.ID,
		clockOffset: a.clock.offset(t.info.StartedTime),
	}
	if input.Unknown != nil {
		return step.Progress{}, t.failed(ctx, fromLaterRelease(input.Unknown), cloud.Timing{})
	}
	err := a.awaitScope(ctx, t, task.Spec.Metadata.Name)
	if err == nil {
		err = a.awaitsCommand(ctx, task.Spec.Metadata.Name)
	}
	if err != nil {
		return step.Progress{}, t.failed(ctx, err, cloud.Timing{})
	}
	session, err := step.Open(a.Connector, task.Spec, task.Owner, task.Ledger)
	if err != nil {
		return step.Progress{}, failure.Final(cloud.AsError(err), task.Progress)
	}

	run.timing = session.Timing()
	if err := t.try(ctx, func() error { return session.Run(ctx, &task, run) }); err != nil {
		cause, pause := t.judge(ctx, err, run.timing)
		if pause > 0 {
			run.tellJob(&task.Progress)
			run.tellIfStuck(&task.Progress)
		}
		if pause == 0 || ctx.Err() != nil || errors.Is(err, errUnwanted) {
			session.Uncordon(ctx, &task.Progress)
		}
		return step.Progress{}, t.finish(ctx, cause, pause)
	}
	return task.Progress, nil
}

// inPart is runStep for a job of the first release, which asks for each write and each wait by itself.
func (a *Activities) inPart(part step.Part) func(context.Context, step.Task) (step.Progress, error) {
	return func(ctx context.Context, task step.Task) (step.Progress, error) {
		task.Part = part
		return a.runStep(ctx, strict.Known[step.Task]{Value: task})
	}
}

func fromLaterRelease(unknown error) error {
	suspended := cloud.Errorf(cloud.Waiting,
		"a worker of a later release, as this one would lose part of the task: %v", unknown)
	suspended.RetryAfter = 10 * time.Second
	return suspended
}

// awaitScope suspends the work on a cluster that this engine has not been asked to change.
func (a *Activities) awaitScope(ctx context.Context, t *attempt, name string) error {
	if a.Scope == nil || a.Scope(name) {
		return nil
	}
	suspended := *t.progress
	suspended.WaitFor(outOfScope(name).Message)
	t.keep(suspended)
	t.sendWithin(time.Second)
	for !a.Scope(name) {
		if cloud.Sleep(ctx, 100*time.Millisecond) != nil {
			return outOfScope(name)
		}
	}
	t.Ran() // the time does not count
	return nil
}

func outOfScope(name string) *cloud.Error {
	return cloud.Errorf(cloud.Waiting,
		"an engine that may change %s: run the command that began the job again, or `slipway serve`", name)
}

// stepAttempt is a step.Attempt on Temporal.
type stepAttempt struct {
	*attempt
	activities  *Activities
	ctx         context.Context
	cluster     string
	stepID      string
	timing      cloud.Timing
	clockOffset time.Duration
}

// Announce puts the write in a heartbeat, so that only an attempt which got this far leaves a doubt if it dies.
func (t *stepAttempt) Announce(ctx context.Context, progress step.Progress) (time.Time, error) {
	if progress.Next.Once {
		if err := checkClock(t.clockOffset, t.timing); err != nil {
			return time.Time{}, err
		}
	}
	progress.Sending = true
	t.keep(progress)
	alive, _ := t.send(ctx)
	if alive.IsZero() {
		return alive, cloud.Errorf(cloud.Waiting, "Temporal to store that a write is about to leave")
	}
	return alive, t.checkWanted(ctx)
}

// checkWanted follows an announcement. StopSteps is scheduled before it reads the heartbeats, so
// either it sees the announcement and awaits the write, or this sees it and nothing is sent.
func (t *stepAttempt) checkWanted(ctx context.Context) error {
	job := t.info.WorkflowExecution
	described, err := t.temporal.DescribeWorkflowExecution(ctx, job.ID, job.RunID)
	if err != nil {
		return cloud.Errorf(cloud.Waiting, "Temporal to say that the job still runs: %v", err)
	}
	isPending := func(id string) bool {
		return slices.ContainsFunc(described.GetPendingActivities(), func(pending *workflow.PendingActivityInfo) bool {
			return pending.GetActivityId() == id
		})
	}
	if isPending(step.StopSteps) || !isPending(t.info.ActivityID) {
		return errUnwanted
	}
	return nil
}

// Report keeps the progress for the next heartbeat, and hastens that if people would see a difference.
func (t *stepAttempt) Report(progress step.Progress) error {
	t.tellJob(t.progress)
	t.tellIfStuck(t.progress)
	progress.Shown, progress.Stuck = t.progress.Shown, t.progress.Stuck
	was := t.keep(progress)
	// The first look after a write comes one poll later, and the same heartbeat can carry what it finds.
	soon := max(time.Duration(t.timing.Poll)*6/5, 300*time.Millisecond)
	switch {
	case was.Sending:
		t.sendWithin(soon)
	case was.Waiting != progress.Waiting || was.Streak != progress.Streak || !sameCount(was.Nodes, progress.Nodes):
		t.sendWithin(max(soon, time.Since(t.began)/20))
	}
	return nil
}

func sameCount[T comparable](a, b *T) bool { return a == b || a != nil && b != nil && *a == *b }
