package step

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/payload"
	"github.com/slipway/slipway/plan"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// Planned is a plan, and what running it needs.
type Planned struct {
	plan.Plan
	Location record.Location `json:"location"`
	Timing   cloud.Timing    `json:"timing"`
	// Width is how many steps may run at once.
	Width int `json:"width,omitempty"`
	// RecordChanges are to the fields of the spec that only the engine keeps, such as protect.
	RecordChanges []record.Change `json:"recordChanges,omitempty"`
}

// SpecOf is the spec that a goal works from.
func SpecOf(goal record.Goal, rec record.Record) spec.Cluster {
	if goal.Spec != nil {
		return *goal.Spec
	}
	return rec.Spec
}

// Plan observes and plans. It reads again, for as long as the account's timing
// allows, while anything is unknown. Every failure is in the plan.
func Plan(ctx context.Context, connector *cloud.Connector, goal record.Goal, rec record.Record) Planned {
	planned, err := surviving(func() (Planned, error) { return planAnew(cloud.Together(ctx), connector, goal, rec), nil })
	if err != nil {
		planned.Error = cloud.AsError(err)
	}
	plan.Abridge(planned.Steps, payload.MaxChanges)
	if goal.Kind == record.Apply && rec.Pause.Holds(time.Now()) && !rec.Pause.Freeze {
		planned.Warnings = append(planned.Warnings, pauseWarning(*rec.Pause))
	}
	planned.Warnings = append(planned.Warnings, windowWarnings(planned.Steps)...)
	if err := oversized(planned.Plan); err != nil && goal.Kind == record.Apply {
		planned.Plan = plan.Plan{Error: err}
	}
	// A plan that could not see the cluster has learnt nothing, and must not make the record forget.
	if planned.Ledger.Items == nil {
		planned.Ledger = rec.Ledger
	}
	planned.Location = cmp.Or(rec.Location, planned.Location)
	return planned
}

// pauseWarning is for whoever is about to undo what the pause was meant to keep.
func pauseWarning(pause record.Pause) string {
	warning := fmt.Sprintf("%s paused scheduled repair at %s", pause.By, pause.Since.UTC().Format(time.RFC3339))
	if pause.Reason != "" {
		warning += " (" + pause.Reason + ")"
	}
	return warning + "; an apply is not held back by that, and undoes changes made by hand to what is declared"
}

func planAnew(ctx context.Context, connector *cloud.Connector, goal record.Goal, rec record.Record) Planned {
	if refusal := unfit(goal, rec); refusal != nil {
		return Planned{Plan: plan.Plan{Error: refusal}}
	}
	if goal.Kind == record.Forget && goal.KeepMarkers {
		return Planned{}
	}
	s, err := Open(connector, SpecOf(goal, rec), rec.Owner, rec.Ledger)
	if err != nil {
		return Planned{Plan: plan.Plan{Error: cloud.AsError(err)}}
	}
	s.in.Ledger = plan.Rekeyed(rec.Ledger, plan.Units(s.in.Spec, s.in.Traits))

	s.in.Roll, s.in.IgnoreWindow = goal.Roll, goal.IgnoreWindow

	timing := s.Timing()
	deadline := time.Now().Add(time.Duration(timing.Read))
	renewed := false
	for tries := 1; ; tries++ {
		planned := s.plan(ctx, goal, rec)
		planned.Timing = timing
		failure := planned.Error
		if len(planned.Unknown) > 0 {
			failure = planned.Unknown[0].Error
		}
		// Refused credentials are read anew once, however late it is: a token may just have expired.
		renew := failure != nil && failure.Class == cloud.Auth && !renewed
		renewed = renewed || renew
		if !renew && len(planned.Unknown) == 0 {
			return s.fitToLeave(planned)
		}
		pause := max(Backoff(timing, tries), failure.RetryAfter)
		if !renew && time.Now().Add(pause).After(deadline) || cloud.Sleep(ctx, pause) != nil {
			return s.fitToLeave(planned)
		}
		ctx = cloud.Since(ctx, time.Now())
	}
}

// unfit refuses what the record alone rules out.
func unfit(goal record.Goal, rec record.Record) *cloud.Error {
	switch {
	case goal.Roll != nil && !rec.Exists():
		return record.Unrecorded(goal.Name)
	case goal.Kind == record.Apply && (goal.Spec == nil || goal.Spec.Metadata.Name != goal.Name):
		return cloud.Errorf(cloud.Invalid, "an apply needs the spec of the cluster %q", goal.Name)
	case goal.Kind == record.Apply && goal.Roll != nil && goal.Spec.Digest() != rec.Spec.Digest():
		return record.Refusal(record.CodeStale, "a roll works from the spec that was last applied, and that has changed").
			WithHint("run the same command again")
	case goal.Kind == record.Apply:
		if err := goal.Spec.Validate(); err != nil {
			return cloud.Errorf(cloud.Invalid, "%v", err)
		}
	case goal.Spec != nil || !slices.Contains([]record.Kind{record.Repair, record.Destroy, record.Forget}, goal.Kind):
		return cloud.Errorf(cloud.Invalid, "a job is an apply with a spec, or a repair, destroy or forget without one")
	case !rec.Exists():
		return record.Unrecorded(goal.Name)
	case goal.Kind == record.Destroy && rec.Spec.Spec.Protect:
		return record.Refusal(record.CodeProtected, "the cluster is protected").
			WithHint("apply its spec with protect: false first")
	}
	return nil
}

func (s *Session) plan(ctx context.Context, goal record.Goal, rec record.Record) (planned Planned) {
	err := s.guarded(ctx, func() (err error) {
		if planned.Location, err = s.locate(ctx, rec.Location); err != nil {
			return err
		}
		applies := goal.Kind == record.Apply || goal.Kind == record.Repair
		adopts := goal.Adopt || goal.AdoptUnowned
		s.observe(ctx, depth{pools: true, addons: applies, namesakes: adopts, destroy: goal.Kind == record.Destroy})
		if s.in.Cluster.Err != nil {
			return s.in.Cluster.Err
		}
		return nil
	})
	if err != nil {
		return unplanned(planned, err)
	}

	switch {
	case goal.Kind == record.Destroy:
		planned.Plan = plan.Destroy(s.in)
		s.forewarn(ctx, &planned.Plan, cloud.Pending{Destroy: true})
	case goal.Kind == record.Forget:
		planned.Plan = plan.Forget(s.in)
	case !s.meantCluster(rec):
		planned.Error = record.Refusal(record.CodeUnmapped, "no cluster named %q has the id %s",
			planned.Location.Name, s.in.Spec.Spec.CloudID).
			WithHint(
				"check the account, the region and cloudName; or remove cloudID, to create the cluster or adopt its namesake")
	case (goal.Adopt || goal.AdoptUnowned && !s.markedByAnother()) && s.in.NeedsAdoption():
		planned.Plan = plan.Adopt(s.in)
		s.forewarn(ctx, &planned.Plan, cloud.Pending{Adopt: true})
	case goal.Adopt && s.in.Cluster.Found == nil:
		planned.Error = record.Refusal(record.CodeUnmapped, "there is no cluster named %q to adopt",
			planned.Location.Name).
			WithHint("check the region and cloudName, or apply without --adopt to create it")
	default:
		planned.Plan = s.makePlan(ctx, rec.Spec.Spec.Addons)
		if err := s.preflight(ctx, &planned.Plan); err != nil {
			return unplanned(planned, err)
		}
	}
	for _, unread := range planned.Unknown {
		if final(unread.Error) && unread.Error.Class != cloud.Auth {
			return unplanned(planned, unread.Error)
		}
	}
	return planned
}

// unplanned turns a failed read into an error if waiting will not help, and else into an unknown cluster.
func unplanned(planned Planned, err error) Planned {
	failure := cloud.AsError(err)
	planned.Plan = plan.Plan{Unknown: []record.Unread{{ID: record.ClusterStep, Error: failure}}}
	if final(failure) {
		planned.Plan = plan.Plan{Error: failure}
	}
	return planned
}

func final(err *cloud.Error) bool {
	return slices.Contains([]cloud.Class{cloud.Invalid, cloud.Auth, cloud.Foreign, cloud.Refused}, err.Class)
}

func (s *Session) preflight(ctx context.Context, p *plan.Plan) error {
	pending, needed := p.Pending(s.in)
	if !needed {
		return nil
	}
	// A secret that is missing should not cost the hour that the cluster takes.
	for _, addon := range pending.Addons {
		if _, err := s.conn.Reveal(addon.Values); err != nil {
			return err
		}
	}
	warnings, err := s.provider.Preflight(ctx, pending)
	p.Warnings = append(p.Warnings, warnings...)
	return s.outward(err)
}

// forewarn adds what the cloud has to say of an adoption or a destroy. Neither is held up if it cannot say.
func (s *Session) forewarn(ctx context.Context, p *plan.Plan, pending cloud.Pending) {
	if len(p.Steps) == 0 || s.in.Cluster.Found == nil {
		return
	}
	pending.ClusterID = s.in.Cluster.Found.ID
	warnings, err := surviving(func() ([]string, error) { return s.provider.Preflight(ctx, pending) })
	p.Warnings = append(p.Warnings, warnings...)
	if err != nil {
		p.Warnings = append(p.Warnings, fmt.Sprintf("the cloud's own checks could not be made: %v", s.outward(err)))
	}
}

// fitToLeave redacts all that the cloud had a say in.
func (s *Session) fitToLeave(planned Planned) Planned {
	planned.Error, planned.Warnings = s.conn.Scrub(planned.Error), s.redactAll(planned.Warnings)
	for i := range planned.Steps {
		step := &planned.Steps[i]
		step.Note = s.conn.Redact(step.Note)
		for j, change := range step.Changes {
			if s.conn.Mask(string(change.From)) != string(change.From) {
				step.Changes[j].From = json.RawMessage(`"(secret)"`)
			}
		}
	}
	return planned
}
