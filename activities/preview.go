package activities

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/payload"
	"github.com/slipway/slipway/internal/step"
	"github.com/slipway/slipway/plan"
	"github.com/slipway/slipway/record"
)

// preview plans a batch of goals side by side, so that they share their list
// calls. It returns as many previews, from the first, as one payload holds.
func (a *Activities) preview(ctx context.Context, goals []record.Goal) ([]record.Preview, error) {
	ctx, heartbeat := a.beat(ctx, step.Progress{})
	defer heartbeat.stop()
	names := make([]string, len(goals))
	for i, goal := range goals {
		names[i] = goal.Name
	}
	lookups, err := a.engine().Lookups(ctx, names)
	if err != nil {
		return nil, err
	}

	// No read may be older than the record that it is compared with.
	ctx = cloud.Since(ctx, time.Now())
	previews := make([]record.Preview, len(goals))
	var plans sync.WaitGroup
	for i, goal := range goals {
		if err := lookups[i].Error; err != nil {
			previews[i] = record.Preview{Name: goal.Name, Error: err}
			continue
		}
		plans.Go(func() { previews[i] = a.previewOf(ctx, goal, lookups[i].Record) })
	}
	plans.Wait()
	return payload.Fitting(previews), ctx.Err()
}

func (a *Activities) previewOf(ctx context.Context, goal record.Goal, rec record.Record) record.Preview {
	cluster := step.SpecOf(goal, rec)
	preview := record.Preview{
		Name: goal.Name, Account: cluster.Spec.Account, Running: rec.Running,
		Approval: record.Approval{Stamp: rec.Stamp(), Digest: cluster.Digest()},
	}
	preview.Joins = rec.Running != nil && rec.Running.Joins(goal, preview.Approval.Digest)
	if rec.Pause.Freezes(time.Now()) {
		preview.Freeze = rec.Pause
	}

	rec.Owner = cmp.Or(rec.Owner, "(not yet chosen)")
	planned := step.Plan(ctx, a.Connector, goal, rec)
	preview.Approval.Location, preview.Approval.Steps = planned.Location, plan.Public(planned.Steps)
	preview.Unknown, preview.Warnings, preview.Error = planned.Unknown, planned.Warnings, planned.Error
	if staged := rec.Staged; staged != nil && staged.Request != nil && staged.Stamp == rec.Stamp() {
		preview.Warnings = append(preview.Warnings, fmt.Sprintf(
			"the rollout %s has yet to change this cluster, and will leave it out if another job does", staged.Rollout))
	}
	if planned.Error == nil {
		preview.RecordChanges = recordChanges(goal, rec)
	}
	preview.Current = goal.Kind == record.Apply && planned.Error == nil &&
		len(planned.Steps)+len(planned.Unknown) == 0 &&
		rec.Exists() && rec.Spec.Digest() == preview.Approval.Digest && atRest(rec) &&
		sameItems(rec.Ledger, planned.Ledger)
	return preview
}

// atRest reports whether the record holds nothing that a successful job would clear.
func atRest(rec record.Record) bool {
	return rec.Summary().State == record.StateReady && rec.Hold == "" && rec.FailedRepairs == 0 &&
		len(rec.Ledger.Intents) == 0 && rec.Scheduled == rec.Interval()
}

func sameItems(a, b record.Ledger) bool {
	return maps.EqualFunc(a.Items, b.Items, func(a, b record.Item) bool {
		return a.ID == b.ID && a.Name == b.Name && maps.Equal(a.Applied, b.Applied)
	})
}
