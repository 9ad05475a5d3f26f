package starter

import (
	"context"
	"fmt"
	"time"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/rollout"
	"github.com/slipway/slipway/starter/internal/result"
)

// reportRollout makes a rollout the command's result. Planned has what the command knows of its clusters, if anything.
func (a *app) reportRollout(s *session, r *rollout.Rollout, planned []result.Cluster) *result.Report {
	report := result.NewReport(s.name, result.ClustersOf(r, planned)...)
	report.Rollout = result.RolloutOf(r, s.hosted)
	if s.keepsUI() {
		report.Rollout.Link = s.ui.Rollout(r.Name)
	}
	a.show(report, func() { a.out.Rollout(report.Rollout, report.Clusters) })
	return report
}

// followRollout shows a rollout's progress until it has succeeded, halted or been aborted.
func (a *app) followRollout(
	ctx context.Context, s *session, r *rollout.Rollout, planned []result.Cluster, how following,
) error {
	ctx, cancel := how.withTimeout(ctx)
	defer cancel()
	if link := s.ui.Rollout(r.Name); link != "" {
		a.log.Say("Web UI: %s", link)
	}
	r, err := a.awaitRollout(ctx, s, r)
	if err == nil && s.hosted {
		err = a.awaitJobs(ctx, s, r)
	}
	a.reportRollout(s, r, planned)

	state, _ := r.Status()
	switch {
	case err != nil && ctx.Err() != nil && s.hosted:
		return &stopped{
			what: "the rollout is suspended",
			hint: fmt.Sprintf("run the same command again to go on, or `slipway rollout abort %s` to give up", r.Name),
		}
	case err != nil && ctx.Err() != nil:
		return &stopped{
			what: "the rollout goes on",
			hint: fmt.Sprintf("run the same command again or `slipway rollout watch %s` to follow it", r.Name),
		}
	case err != nil:
		return err
	case state == rollout.Aborted:
		return cloud.Errorf(cloud.Cancelled, "the rollout was aborted %s", r.Abort)
	case state == rollout.Halted:
		return cloud.Errorf(cloud.Unhealthy, "the rollout has halted: %d failed, and maxFailures is %d",
			r.Count(rollout.Failed), r.MaxFailures).WithHint(
			"`slipway rollout resume %[1]s` retries what failed, and `slipway rollout abort %[1]s` leaves the rest untouched",
			r.Name)
	}
	return nil
}

// awaitRollout returns the rollout as it was last seen.
func (a *app) awaitRollout(ctx context.Context, s *session, r *rollout.Rollout) (*rollout.Rollout, error) {
	update, stop := a.log.RolloutProgress()
	defer stop()
	for {
		clusters := result.ClustersOf(r, nil)
		update(result.RolloutOf(r, false), clusters)
		if state, _ := r.Status(); r.Over() || state == rollout.Halted {
			return r, nil
		}
		// Each look carries every cluster, so a large rollout is asked less often.
		pause := 250*time.Millisecond + time.Duration(len(clusters))*time.Millisecond/2
		if err := cloud.Sleep(ctx, pause); err != nil {
			return r, err
		}
		seen, err := s.Rollout(ctx, r.Name)
		if err != nil {
			return r, err
		}
		if seen == nil || seen.ID != r.ID {
			return r, cloud.Errorf(cloud.NotFound, "the rollout %s has ended, and is gone or has been replaced", r.Name)
		}
		r = seen
	}
}

// awaitJobs sees the jobs that an abort left in flight to their ends, which would else be suspended with this command.
func (a *app) awaitJobs(ctx context.Context, s *session, r *rollout.Rollout) error {
	for _, wave := range r.Waves {
		for _, cluster := range wave.Clusters {
			if cluster.Phase != rollout.Applying {
				continue
			}
			rec, _, err := s.record(ctx, cluster.Name)
			if err == nil && rec.Running != nil {
				a.log.Say("%s: waiting for its job to end; `slipway cancel %[1]s` stops it", cluster.Name)
				_, err = s.Await(ctx, cluster.Name, *rec.Running)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}
