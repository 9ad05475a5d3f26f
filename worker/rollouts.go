package worker

import (
	"cmp"
	"context"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"github.com/slipway/slipway/internal/rollout"
)

var (
	rolloutStateDesc = prometheus.NewDesc("slipway_rollout_state",
		"Always 1, for the state that an open rollout is in.", []string{"rollout", "state"}, nil)
	rolloutClustersDesc = prometheus.NewDesc("slipway_rollout_clusters",
		"An open rollout's clusters, by how far they have come.", []string{"rollout", "phase"}, nil)
)

// rollouts collects the state of the open rollouts.
type rollouts struct{ open snapshot[[]*rollout.Rollout] }

func newRollouts(list func(context.Context) ([]*rollout.Rollout, error), logger *zap.Logger) *rollouts {
	return &rollouts{snapshot[[]*rollout.Rollout]{what: "rollouts", read: list, logger: logger}}
}

func (*rollouts) Describe(out chan<- *prometheus.Desc) {
	out <- rolloutStateDesc
	out <- rolloutClustersDesc
}

func (c *rollouts) Collect(metrics chan<- prometheus.Metric) {
	out := gauges(metrics)
	open, _ := c.open.get()
	for _, r := range open {
		state, _ := r.Status()
		out.set(rolloutStateDesc, 1, r.Name, string(state))
		for _, phase := range []rollout.Phase{
			rollout.Queued, rollout.Applying, rollout.Watched, rollout.Passed, rollout.Failed, rollout.Stale,
		} {
			out.set(rolloutClustersDesc, float64(r.Count(phase)), r.Name, cmp.Or(string(phase), "queued"))
		}
	}
}
