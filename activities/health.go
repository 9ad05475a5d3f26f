package activities

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/rollout"
	"github.com/slipway/slipway/internal/step"
	"github.com/slipway/slipway/record"
)

// checkHealth is one look at clusters that are soaking. They are read side by side, to share their list calls.
func (a *Activities) checkHealth(ctx context.Context, look rollout.Look) ([]rollout.Outcome, error) {
	ctx, t := a.resume(ctx, &step.Progress{})
	defer t.stop()
	if err := a.awaitScope(ctx, t, record.RolloutID(look.Rollout)); err != nil {
		return nil, t.failed(ctx, err, cloud.Timing{})
	}
	began := time.Now()
	outcomes := make([]rollout.Outcome, len(look.Clusters))
	var looks errgroup.Group
	for i, name := range look.Clusters {
		looks.Go(func() (err error) {
			outcomes[i], err = a.healthOf(ctx, look, name, began, true)
			return err
		})
	}
	return outcomes, looks.Wait()
}

// healthOf looks at a cluster with no read older than since. It lets any job end first, since that may make it stale.
func (a *Activities) healthOf(
	ctx context.Context, look rollout.Look, name string, since time.Time, forDrift bool,
) (rollout.Outcome, error) {
	var verdict error
	for {
		rec, err := a.engine().Record(ctx, name)
		if err != nil {
			return outcomeOf(ctx, err)
		}
		if stale := rollout.Overtaken(rec, look.ID); stale != nil {
			return rollout.Outcome{Phase: rollout.Stale, Error: stale}, nil
		}
		switch {
		case rec.Running != nil && rec.Running.Kind != record.Repair:
			if _, err := a.engine().Await(ctx, name, *rec.Running); err != nil {
				return outcomeOf(ctx, err)
			}
			since = time.Now()
			continue
		case verdict != nil:
			return outcomeOf(ctx, verdict) // what was wrong was no other job's doing
		}

		if forDrift {
			verdict = step.Undrifted(cloud.Since(ctx, since), a.Connector, rec)
		}
		if verdict == nil && rec.Staged.Before != nil {
			verdict = step.AsReadyAs(ctx, a.Connector, rec, *rec.Staged.Before)
		}
		if verdict == nil {
			verdict = a.askChecks(ctx, name, look.Checks)
		}
		if verdict == nil {
			return outcomeOf(ctx, nil)
		}
	}
}

func (a *Activities) askChecks(ctx context.Context, cluster string, checks []string) error {
	for _, name := range checks {
		ask, err := a.Connector.HealthCheck(name)
		if err != nil {
			return err
		}
		if err := ask(ctx, cluster); err != nil {
			return err
		}
	}
	return nil
}
