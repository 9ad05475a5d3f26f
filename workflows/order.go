package workflows

import (
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/slipway/slipway/record"
)

// awaitTurn returns once the step may begin. It returns false, with the outcome set, if it never will.
func (s *jobStep) awaitTurn(ctx workflow.Context) bool {
	doomed := func() bool { return s.job.anyIs(s.plan.After, record.Failed, record.Skipped) }
	_ = workflow.Await(ctx, func() bool { return doomed() || s.mayBegin() })
	switch {
	case doomed():
		s.report.Outcome = record.Skipped
	case ctx.Err() != nil:
		s.report.Outcome = record.Cancelled
	case s.plan.HoldLane:
		return s.takeLane(ctx) == nil // it is free
	default:
		return true
	}
	return false
}

func (s *jobStep) mayBegin() bool {
	j := s.job
	return !j.anyIs(s.plan.After, record.Pending, record.Running) &&
		!j.anyIs(s.plan.Behind, record.Pending, record.Running) &&
		j.running < j.planned.Width && (!s.plan.HoldLane || !j.lanes[s.plan.Lane])
}

// anyIs reports whether one of the steps has one of the outcomes.
func (j *job) anyIs(ids []string, outcomes ...record.Outcome) bool {
	return slices.ContainsFunc(ids, func(id string) bool {
		return j.byID[id] != nil && slices.Contains(outcomes, j.byID[id].report.Outcome)
	})
}

// isAloneInLane reports whether every other step of the lane has ended, or waits for this one.
func (s *jobStep) isAloneInLane() bool {
	waits := map[string]bool{s.plan.ID: true}
	isWaiting := func(id string) bool { return waits[id] }
	for _, other := range s.job.steps {
		if other == s || other.report.Outcome != record.Pending && other.report.Outcome != record.Running {
			continue
		}
		waits[other.plan.ID] = slices.ContainsFunc(other.plan.After, isWaiting) ||
			slices.ContainsFunc(other.plan.Behind, isWaiting)
		if other.plan.Lane == s.plan.Lane && !waits[other.plan.ID] {
			return false
		}
	}
	return true
}

func (s *jobStep) takeLane(ctx workflow.Context) error {
	if s.job.lanes[s.plan.Lane] {
		s.report.Waiting, s.report.Since = "another step's write: this cloud takes one at a time", now(ctx)
		s.job.show(ctx)
		if err := workflow.Await(ctx, func() bool { return !s.job.lanes[s.plan.Lane] }); err != nil {
			return err
		}
		s.report.Waiting = ""
	}
	s.job.lanes[s.plan.Lane], s.hasLane = true, true
	return nil
}

func (s *jobStep) freeLane() {
	if s.hasLane {
		s.job.lanes[s.plan.Lane], s.hasLane = false, false
	}
}

// goToBackOfLane lets every step of the lane that can begin run first.
func (s *jobStep) goToBackOfLane(ctx workflow.Context) error {
	s.freeLane()
	err := workflow.Await(ctx, func() bool {
		return !s.job.lanes[s.plan.Lane] && !slices.ContainsFunc(s.job.steps, func(other *jobStep) bool {
			return other.plan.Lane == s.plan.Lane && other.report.Outcome == record.Pending && other.mayBegin()
		})
	})
	if err != nil {
		return err
	}
	return s.takeLane(ctx)
}
