package simulate

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/step"
	"github.com/slipway/slipway/plan"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/test/internal/lifecycle"
)

var (
	errCancelled  = cloud.Errorf(cloud.Cancelled, "the job was cancelled")
	errTerminated = cloud.Errorf(cloud.Cancelled, "the job was terminated")
	errEndless    = cloud.Errorf(cloud.Cancelled, "the job did not end")
)

// longestJob is far more than any job here needs, with its outages and deadlines.
const longestJob = 48 * time.Hour

// job stands in for the Apply and Destroy workflows. It orders steps and lanes as workflows/order.go and
// workflows/step.go do, in one goroutine.
type job struct {
	engine  *engine
	planned step.Planned
	ledger  record.Ledger
	steps   []*jobStep
	lanes   map[string]bool
	// stop ends when the job is cancelled or terminated.
	stop context.Context
	end  context.CancelCauseFunc
	// results brings each activity as it ends.
	results chan *activity
}

type jobStep struct {
	plan.Step
	outcome record.Outcome
	task    step.Task
	failure *cloud.Error
	// activity is the one that runs now, if any does.
	activity *activity
	// hasRun is set from the end of the first activity on.
	hasRun, hasLane bool
}

func newJob(e *engine, planned step.Planned) *job {
	j := &job{
		engine: e, planned: planned, ledger: e.record.Ledger, lanes: map[string]bool{},
		results: make(chan *activity, len(planned.Steps)),
	}
	for _, s := range planned.Steps {
		j.steps = append(j.steps, &jobStep{Step: s, outcome: record.Pending})
	}
	return j
}

func (j *job) run() *cloud.Error {
	defer j.end(nil)
	overdue := time.AfterFunc(longestJob, func() {
		j.engine.judge.report(lifecycle.Silent, "a job still runs after %s", longestJob)
		j.end(errEndless)
	})
	defer overdue.Stop()
	for {
		for slices.ContainsFunc(j.steps, j.advance) {
			continue // one step's move may free another
		}
		if !slices.ContainsFunc(j.steps, func(s *jobStep) bool { return s.activity != nil }) {
			return j.conclude()
		}
		ended := <-j.results
		s := j.steps[slices.IndexFunc(j.steps, func(s *jobStep) bool { return s.activity == ended })]
		s.task.Progress, s.failure, s.activity, s.hasRun = ended.result, ended.failure, nil, true
		s.task.Progress.Resume(time.Now())
		j.freeLane(s)
	}
}

// advance takes a step one move on, and reports whether it could.
func (j *job) advance(s *jobStep) bool {
	stopped := j.stop.Err() != nil
	switch {
	case s.outcome == record.Running && s.activity == nil:
		if s.failure == nil && !s.task.Progress.Done && !stopped {
			return j.startActivity(s)
		}
		j.endStep(s)
	case s.outcome != record.Pending:
		return false
	case stopped || j.anyIs(s.After, record.Failed, record.Skipped):
		s.outcome = record.Skipped
		j.ledger = j.ledger.With(record.Entry{Intents: map[string]*record.Intent{s.ID: nil}})
	case j.mayBegin(s):
		rec := j.engine.record
		s.outcome, s.task = record.Running, step.NewTask(rec.Spec, rec.Owner, rec.Location, j.ledger, s.Step)
		intent := s.task.Ledger.Intents[s.ID]
		intent.At = time.Now()
		s.task.Ledger.Intents = map[string]record.Intent{s.ID: intent}
		j.startActivity(s)
	default:
		return false
	}
	return true
}

// startActivity reports false if the step has to wait for its lane.
func (j *job) startActivity(s *jobStep) bool {
	progress, alone := s.task.Progress, j.isAloneInLane(s)
	s.task.Part = step.Whole
	switch {
	case s.HoldLane:
		// One that has returned for lack of quota or capacity goes to the back.
		makesWay := s.hasRun && slices.ContainsFunc(j.steps, func(other *jobStep) bool {
			return other.Lane == s.Lane && other.outcome == record.Pending && j.mayBegin(other)
		})
		if makesWay || !j.takeLane(s) {
			return false
		}
	case alone, progress.Stall != nil:
	case progress.Next == nil:
		s.task.Part = step.UntilWrite
	case j.takeLane(s):
		s.task.Part = step.OneWrite
	default:
		return false
	}
	s.task.HoldsLane = s.hasLane && progress.Stall == nil && !alone
	s.activity = &activity{job: j, task: s.task}
	go s.activity.run()
	return true
}

func (j *job) endStep(s *jobStep) {
	j.ledger = j.ledger.With(s.task.Outcome(j.planned.Timing))
	s.outcome = record.Failed
	if s.task.Progress.Done {
		s.outcome = record.Succeeded
	}
	j.engine.world.note("step %s %s: %s", s.Action, s.ID, s.outcome)
	if s.failure != nil {
		j.engine.world.note("step %s: %s: %v", s.ID, s.failure.Class, s.failure)
		j.engine.judge.hearFailure(s.ID, s.failure)
	}
}

func (j *job) conclude() (failure *cloud.Error) {
	if j.stop.Err() != nil {
		return cloud.AsError(context.Cause(j.stop))
	}
	for _, s := range j.steps {
		failure = cmp.Or(failure, s.failure)
		if s.outcome == record.Pending || s.outcome == record.Running {
			j.engine.judge.report(lifecycle.Silent, "the step %s waits for another for ever", s.ID)
			return errEndless
		}
	}
	for _, unread := range j.planned.Unknown {
		failure = cmp.Or(failure, unread.Error)
	}
	return failure
}

func (j *job) mayBegin(s *jobStep) bool {
	return !j.anyIs(slices.Concat(s.After, s.Behind), record.Pending, record.Running) &&
		(!s.HoldLane || !j.lanes[s.Lane])
}

func (j *job) anyIs(ids []string, outcomes ...record.Outcome) bool {
	return slices.ContainsFunc(j.steps, func(s *jobStep) bool {
		return slices.Contains(ids, s.ID) && slices.Contains(outcomes, s.outcome)
	})
}

// isAloneInLane reports whether every other step of the lane has ended, or waits for this one.
func (j *job) isAloneInLane(s *jobStep) bool {
	waiting := []string{s.ID}
	waits := func(id string) bool { return slices.Contains(waiting, id) }
	for _, other := range j.steps {
		switch {
		case other == s, other.outcome != record.Pending && other.outcome != record.Running:
		case slices.ContainsFunc(slices.Concat(other.After, other.Behind), waits):
			waiting = append(waiting, other.ID)
		case other.Lane == s.Lane:
			return false
		}
	}
	return true
}

func (j *job) takeLane(s *jobStep) bool {
	if !j.lanes[s.Lane] {
		j.lanes[s.Lane], s.hasLane = true, true
	}
	return s.hasLane
}

func (j *job) freeLane(s *jobStep) {
	if s.hasLane {
		j.lanes[s.Lane], s.hasLane = false, false
	}
}
