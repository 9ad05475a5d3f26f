package worker

import (
	"context"
	"fmt"

	"github.com/slipway/slipway/activities"
	"github.com/slipway/slipway/internal/engine"
	"github.com/slipway/slipway/record"
)

// reviewJobs logs each job that a lasting worker is about to go on with, since its state may have come
// from a backup, and holds the destroys that have lain still for long. It precedes all work.
func (e *Engine) reviewJobs(ctx context.Context) error {
	clusters, err := engine.Client{Temporal: e.Client}.List(ctx)
	if err != nil {
		return fmt.Errorf("cannot list the unfinished jobs: %w", err)
	}
	for _, cluster := range clusters {
		job := cluster.Job
		if job == nil || job.Outcome != record.Running {
			continue
		}
		held := false
		if job.Kind == record.Destroy || job.Kind == record.Forget {
			held, err = activities.HoldIfSuspended(ctx, e.Client, cluster.Name, *job)
			if err != nil {
				return fmt.Errorf("cannot tell how long the %s of %s was suspended: %w", job.Kind, cluster.Name, err)
			}
		}
		log := e.config.logger().Sugar().With(
			"cluster", cluster.Name, "kind", job.Kind, "job", job.Number, "by", job.By, "started", job.Started)
		if held {
			log.Warn("A job was suspended for over an hour, " +
				"and waits until its command is run again or it is cancelled")
		} else {
			log.Info("Resuming a job")
		}
	}
	return nil
}
