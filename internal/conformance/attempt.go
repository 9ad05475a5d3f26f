package conformance

import (
	"context"
	"time"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/step"
	"github.com/slipway/slipway/plan"
	"github.com/slipway/slipway/spec"
)

// runStep does what Temporal does with a step's activity: it runs it, and again after each pause.
func (h *Harness) runStep(s plan.Step, result *Result) *cloud.Error {
	timing := result.Plan.Timing
	timing.Step, timing.Park = spec.Duration(h.Patience), spec.Duration(h.Patience)
	alone := step.Planned{Plan: plan.Plan{Steps: []plan.Step{s}}, Timing: timing}
	h.Record.Ledger = h.Record.Ledger.With(alone.Intents(time.Now()))
	task := step.NewTask(h.Record.Spec, h.Record.Owner, h.Record.Location, h.Record.Ledger, s)

	try := &attempt{h: h, deadline: time.Now().Add(h.Patience), booked: time.Now()}
	failure := try.untilEnd(&task, timing, result)
	result.Findings = append(result.Findings, task.Progress.Findings...)
	if try.killed {
		// Nothing that the attempt learnt reaches the record.
		h.Record.Ledger = h.Record.Ledger.Abandoned(time.Now())
	} else {
		h.Record.Ledger = h.Record.Ledger.With(task.Outcome(timing))
	}
	return failure
}

// attempt is a step.Attempt with nobody to heartbeat to.
type attempt struct {
	h                *Harness
	deadline, booked time.Time
	// writes is how many the simulator had got when the last was announced.
	writes    int
	announced bool
	killed    bool
}

func (a *attempt) untilEnd(task *step.Task, timing cloud.Timing, result *Result) *cloud.Error {
	for {
		session, err := step.Open(a.h.Connector, task.Spec, task.Owner, task.Ledger)
		if err != nil {
			return cloud.AsError(err)
		}
		err = session.Run(a.h.t.Context(), task, a)
		if a.isKilled() {
			return cloud.Errorf(cloud.Cancelled, "the job was cut off")
		}
		if err == nil {
			return nil
		}
		failure, pause := task.Progress.Retry(err, timing, a.Ran())
		a.h.t.Logf("%s: %s: %v", task.Step.ID, failure.Class, failure)
		if pause == 0 || failure.Class == a.h.StopAt || time.Now().After(a.deadline.Add(a.h.Patience)) {
			session.Uncordon(a.h.t.Context(), &task.Progress)
			return failure
		}
		result.Retries = append(result.Retries, failure)
		time.Sleep(min(pause, time.Second))
		a.Ran()
	}
}

func (a *attempt) isKilled() bool {
	a.killed = a.killed || a.announced && a.h.Sim.Totals().Writes > a.writes
	return a.killed
}

func (a *attempt) Announce(_ context.Context, progress step.Progress) (time.Time, error) {
	a.h.t.Logf("%s", progress.Next)
	if a.h.mortal {
		a.announced, a.writes = true, a.h.Sim.Totals().Writes
	}
	return time.Now(), nil
}

func (a *attempt) Report(progress step.Progress) error {
	if a.isKilled() || time.Now().After(a.deadline) {
		return progress.TimedOut(a.h.Patience)
	}
	return nil
}

func (a *attempt) Ran() time.Duration {
	since := a.booked
	a.booked = time.Now()
	return a.booked.Sub(since)
}
