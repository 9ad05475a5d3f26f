package activities

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/failure"
	"github.com/slipway/slipway/internal/payload"
	"github.com/slipway/slipway/internal/step"
	"github.com/slipway/slipway/plan"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// prepare plans a job afresh, and holds that plan to the job's approval. It
// retries while something that the job was approved to change cannot be read.
func (a *Activities) prepare(ctx context.Context, order record.Order) (step.Planned, error) {
	ctx, t := a.resume(ctx, &step.Progress{})
	defer t.stop()
	goal, approval, rec := order.Request.Goal, order.Request.Approval, order.Record
	if step.SpecOf(goal, rec).Digest() != approval.Digest {
		return step.Planned{}, failure.Final(
			record.Refusal(record.CodeStale, "the spec is not the one that was approved").WithHint("plan again"))
	}

	planned := step.Plan(cloud.Since(ctx, time.Now()), a.Connector, goal, rec)
	if ctx.Err() != nil {
		return step.Planned{}, t.failed(ctx, ctx.Err(), planned.Timing)
	}
	if planned.Error != nil {
		if planned.Error.Class == cloud.Auth && planned.Timing != (cloud.Timing{}) {
			return step.Planned{}, t.failed(ctx, planned.Error, planned.Timing)
		}
		return step.Planned{}, failure.Final(planned.Error)
	}
	if unread := needed(planned.Unknown, approval.Steps); unread != nil && goal.Kind != record.Repair {
		// Once the deadline has passed, the job does what it can without.
		t.progress.Spent += t.Ran()
		if t.progress.Spent < time.Duration(planned.Timing.Step) || unread.ID == record.ClusterStep {
			return step.Planned{}, t.failed(ctx, unread.Error, planned.Timing)
		}
	}
	if len(planned.Unknown) > 0 && planned.Unknown[0].ID == record.ClusterStep {
		return planned, nil // nothing is known, so there is nothing to check or to accept
	}

	if moved := step.Moved(approval.Location, planned.Location); moved != nil {
		return step.Planned{}, failure.Final(moved)
	}
	if goal.Kind == record.Repair {
		planned.Plan = asRepair(planned.Plan, approval.Steps, rec.Ledger)
	} else if refusal := plan.Exceeds(planned.Steps, approval.Steps); refusal != nil {
		return step.Planned{}, failure.Final(refusal)
	}
	planned.Width = width(step.SpecOf(goal, rec))
	planned.RecordChanges = recordChanges(goal, rec)
	return planned, nil
}

func recordChanges(goal record.Goal, rec record.Record) []record.Change {
	switch {
	case goal.Spec == nil:
		return nil
	case rec.Exists():
		return plan.RecordChanges(&rec.Spec, *goal.Spec)
	}
	return plan.RecordChanges(nil, *goal.Spec)
}

// width bounds the steps that begin together, each with the spec as its input, to what one message to Temporal holds.
func width(cluster spec.Cluster) int {
	const most = 64
	return min(most, max(1, payload.MaxInputs/max(1, payload.Size(cluster))))
}

// needed returns the first thing that could not be read and that an approved step works on.
func needed(unknown []record.Unread, approved []record.Step) *record.Unread {
	for _, unread := range unknown {
		if slices.ContainsFunc(approved, func(s record.Step) bool {
			return unread.ID == record.ClusterStep || s.ID == unread.ID || strings.HasPrefix(s.ID, unread.ID+"/") ||
				strings.HasPrefix(unread.ID, s.ID+"/")
		}) {
			return &unread
		}
	}
	return nil
}

// asRepair keeps the steps that are approved and still fit for a repair. What
// it leaves undone stays in the ledger as it was: a repair forgets nothing.
func asRepair(p plan.Plan, approved []record.Step, before record.Ledger) plan.Plan {
	repairs, _ := plan.Repairs(p.Steps, &record.Check{Drift: approved})
	p.Steps, p.Unknown = plan.Only(repairs, approved), nil
	entry := record.Entry{Items: map[string]*record.Item{}, Intents: map[string]*record.Intent{}}
	for _, s := range p.Steps {
		for _, key := range s.Keys {
			if item, kept := p.Ledger.Items[key]; kept {
				entry.Items[key] = &item
			}
		}
	}
	for id := range before.Intents {
		_, open := p.Ledger.Intents[id]
		if !open && slices.ContainsFunc(p.Steps, func(s plan.Step) bool { return s.ID == id }) {
			entry.Intents[id] = nil
		}
	}
	p.Ledger = before.With(entry)
	return p
}
