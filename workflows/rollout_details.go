package workflows

import (
	"fmt"
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/slipway/slipway/internal/event"
	"github.com/slipway/slipway/internal/markdown"
	"github.com/slipway/slipway/internal/rollout"
)

// publish shows how the rollout stands, and logs that if it is news.
func (r *rolloutRun) publish(ctx workflow.Context) {
	if standing := event.Standing(&r.Rollout); standing.ID != "" && standing.ID != r.Logged {
		r.Logged = standing.ID
		r.events.add(ctx, standing)
	}
	r.describe(ctx)
}

// describe sets the details that the web UI shows.
func (r *rolloutRun) describe(ctx workflow.Context) {
	state, waiting := r.Status()
	details := fmt.Sprintf("The rollout is **%s**.", state)
	if waiting != "" {
		details += fmt.Sprintf(" It waits for %s.", waiting)
	}
	for i := range r.Waves {
		wave := &r.Waves[i]
		details += fmt.Sprintf("\n- **%s**: %s", wave.Name, wave.Tally())
		if wave.Approval != nil {
			details += "; approved " + markdown.Escape(wave.Approval.String())
		}
		failed := slices.IndexFunc(wave.Clusters, func(c rollout.Cluster) bool {
			return c.Phase == rollout.Failed && c.Error != nil
		})
		if failed >= 0 {
			c := wave.Clusters[failed]
			details += fmt.Sprintf("\n  - %s failed: %s", c.Name, markdown.Escape(c.Error.Error()))
		}
	}
	if r.Pause != nil {
		details += "\n\nIt was paused " + markdown.Escape(r.Pause.String())
	}
	if r.Abort != nil {
		details += "\n\nIt was aborted " + markdown.Escape(r.Abort.String())
	}
	workflow.SetCurrentDetails(ctx, details)
}
