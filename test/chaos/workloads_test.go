//go:build linux

package chaos

import (
	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/test/internal/lifecycle"
)

const (
	replicas, minAvailable = 4, 3

	evictionPath  = "/eviction"
	replacement   = "edit: another flavor"
	poolsReplaced = "pools replaced under a workload"
)

// deploy runs a workload, with a disruption budget, on the web pool of each new cluster that requires drains.
func (r *round) deploy(orders []lifecycle.Order) {
	for _, o := range orders {
		if o.Spec.Spec.Upgrade == nil {
			continue
		}
		web := lifecycle.PoolParts(o.Spec, *lifecycle.WebPool(o.Spec))[0]
		r.drift(simclient.Drift{
			Action: "deploy", Cloud: string(o.Spec.Spec.Cloud), Cluster: o.Name(),
			Pool: web.Name, Replicas: replicas, MinAvailable: minAvailable,
		})
		r.watched[o.Name()] = true
	}
}

// judgeWorkloads holds each to its budget, until it has lost nodes that Slipway cannot drain.
func (r *round) judgeWorkloads(p phase) {
	for _, o := range p.orders {
		if p.destroys || o.Undrained {
			delete(r.watched, o.Name())
		}
		if !r.watched[o.Name()] {
			continue
		}
		w := r.world.Workloads(o.Name())[0]
		if w.LowestReady < minAvailable || w.Killed > 0 {
			r.violations = append(r.violations, violation(lifecycle.BrokenBudget, o.Name(),
				"%s: as few as %d of %d pods were ready, and %d were killed",
				o.Change, w.LowestReady, w.Replicas, w.Killed))
		}
		if o.Change != replacement || p.abandoned {
			continue
		}
		r.tally.Add(lifecycle.Work, poolsReplaced, 1)
		if w.LowestReady == replicas {
			r.violations = append(r.violations, unfinished(o.Name(), "its pool has another flavor, yet no pod has moved"))
		}
	}
}
