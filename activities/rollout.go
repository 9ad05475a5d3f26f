package activities

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/rollout"
	"github.com/slipway/slipway/internal/step"
	"github.com/slipway/slipway/record"
)

// applyCluster is a cluster's turn in a rollout: it has the record run the staged job, awaits that, and takes
// a first look at the cluster's health. The record knows the job of each try, so a second attempt joins it.
func (a *Activities) applyCluster(ctx context.Context, turn rollout.Turn) (rollout.Outcome, error) {
	ctx, t := a.resume(ctx, &step.Progress{})
	defer t.stop()
	if err := a.awaitScope(ctx, t, record.RolloutID(turn.Rollout)); err != nil {
		return rollout.Outcome{}, t.failed(ctx, err, cloud.Timing{})
	}
	for {
		rec, err := a.engine().Record(ctx, turn.Cluster)
		if err != nil {
			return outcomeOf(ctx, err)
		}
		start, instead, err := a.beforeTurn(ctx, turn, rec)
		if err != nil {
			return outcomeOf(ctx, err)
		}
		if instead != nil {
			return *instead, nil
		}
		admission, err := a.engine().TakeTurn(ctx, turn.Cluster, start)
		switch {
		case err != nil:
			return outcomeOf(ctx, err)
		case admission.Job != nil:
			return a.followTurn(ctx, turn, *admission.Job, start.Before != nil)
		case admission.Refusal != nil && admission.Refusal.Code == record.CodeStale:
			return rollout.Outcome{Phase: rollout.Stale, Error: admission.Refusal}, nil
		case admission.Refusal != nil:
			return outcomeOf(ctx, admission.Refusal)
		}
		if _, err := a.engine().Await(ctx, turn.Cluster, *admission.Yielding); err != nil {
			return outcomeOf(ctx, err)
		}
	}
}

// beforeTurn reads what a job's start depends on. It returns an outcome instead if no job is to start.
func (a *Activities) beforeTurn(
	ctx context.Context, turn rollout.Turn, rec record.Record,
) (start rollout.Start, instead *rollout.Outcome, err error) {
	if stale := rollout.Overtaken(rec, turn.ID); stale != nil {
		return start, &rollout.Outcome{Phase: rollout.Stale, Error: stale}, nil
	}
	staged := rec.Staged
	start = rollout.Start{ID: turn.ID, Attempt: turn.Attempt, Before: staged.Before}
	if staged.Request == nil || staged.Job > 0 && staged.Attempt == turn.Attempt {
		return start, nil, nil // the job has begun
	}
	if rollout.ShortDigest(staged.Request.Spec.Digest()) != turn.Digest {
		return start, nil, record.Refusal(record.CodeStale, "the staged spec is not the one that was approved")
	}
	for _, name := range turn.Needed {
		if _, err := a.Connector.HealthCheck(name); err != nil {
			return start, nil, err
		}
	}
	if opens := rollout.Opens(*staged.Request, time.Now()); !opens.IsZero() {
		return start, &rollout.Outcome{Opens: opens}, nil
	}
	if staged.Job == 0 && rec.Exists() {
		start.Before, _ = step.Workloads(ctx, a.Connector, rec) // an API that cannot be reached is not asked later
	}
	// The rollout may have been paused, or have halted, since it scheduled this turn.
	may, err := a.engine().MayStart(ctx, turn.Rollout, turn.ID)
	if err == nil && !may {
		instead = &rollout.Outcome{}
	}
	return start, instead, cmp.Or(ctx.Err(), err)
}

func (a *Activities) followTurn(
	ctx context.Context, turn rollout.Turn, job record.Job, hasWorkloads bool,
) (_ rollout.Outcome, err error) {
	// A job's success is itself a fresh read that showed no drift.
	justVerified := job.Outcome == record.Running
	if justVerified {
		job, err = a.engine().Await(ctx, turn.Cluster, job)
	}
	switch {
	case err != nil:
		return outcomeOf(ctx, err)
	case job.Outcome != record.Succeeded:
		return outcomeOf(ctx, cmp.Or(job.Error, cloud.Errorf(cloud.Unhealthy, "its job ended as %s", job.Outcome)))
	case justVerified && !hasWorkloads:
		return outcomeOf(ctx, a.askChecks(ctx, turn.Cluster, turn.Checks))
	}
	look := rollout.Look{ID: turn.ID, Checks: turn.Checks}
	return a.healthOf(ctx, look, turn.Cluster, time.Now(), !justVerified)
}

// outcomeOf fails a cluster for an error that concerns it, and leaves any other to a later attempt.
func outcomeOf(ctx context.Context, err error) (rollout.Outcome, error) {
	cause, concernsCluster := errors.AsType[*cloud.Error](err)
	switch {
	case ctx.Err() != nil:
		return rollout.Outcome{}, ctx.Err()
	case concernsCluster:
		return rollout.Outcome{Phase: rollout.Failed, Error: cause}, nil
	}
	return rollout.Outcome{Phase: rollout.Watched}, err
}

func (a *Activities) releaseClusters(ctx context.Context, look rollout.Look) ([]string, error) {
	ctx, heartbeat := a.beat(ctx, step.Progress{})
	defer heartbeat.stop()
	return a.engine().Release(ctx, look.ID, look.Clusters)
}
