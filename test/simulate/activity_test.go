package simulate

import (
	"context"
	"time"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/step"
)

// activity stands in for what Temporal does with one: it keeps the last heartbeat, retries after each
// pause, and gives an attempt up for dead once that has been silent for the heartbeat timeout.
type activity struct {
	job *job
	// task has the progress of the last heartbeat that was stored.
	task step.Task

	result  step.Progress
	failure *cloud.Error
}

func (a *activity) run() {
	for ended := false; !ended; {
		a.hop()
		if a.job.stop.Err() != nil {
			a.result = a.task.Progress
			break
		}
		ended = a.try()
	}
	a.hop()
	a.job.results <- a
}

// hop is the way through Temporal.
func (a *activity) hop() {
	time.Sleep(between(dice(a.job.engine.world.seed, a.task.Step.ID), 5*time.Millisecond, 50*time.Millisecond))
}

// try runs one attempt and the pause after it, and reports whether the activity has its result.
func (a *activity) try() bool {
	t := startAttempt(a.job, a.task)
	w, pause := t.worker, time.Duration(0)
	halted, stop := w.halted, a.job.stop.Done()
	var timedOut, recheck <-chan time.Time
	for waits := true; waits; {
		select {
		case end := <-t.ended:
			if end.pause == 0 {
				a.result, a.failure = end.progress, end.failure
				return true
			}
			waits, pause = false, end.pause
			if world := a.job.engine.world; world.skipsLooks && end.progress.Streak > eagerRetries {
				pause += skip(dice(world.seed, a.task.Step.ID))
			}
		case <-halted:
			halted = nil
			deadline := t.lastHeartbeat().Add(time.Duration(t.timing.Heartbeat))
			if w.restarts {
				deadline = time.Now().Add(3 * time.Second)
			}
			if w.thaws.IsZero() || w.thaws.After(deadline) {
				timedOut = time.After(time.Until(deadline))
			}
		case <-timedOut:
			waits = false
		case <-stop:
			stop, recheck = nil, time.After(10*time.Millisecond)
		case <-recheck:
			// A cancelled job lets a write in flight end first.
			waits = context.Cause(a.job.stop) == errCancelled && t.isSending() //nolint:errorlint // never wrapped
			recheck = time.After(200 * time.Millisecond)
		}
	}
	a.task.Progress = t.giveUp()
	_ = cloud.Sleep(a.job.stop, pause) // the caller looks for a stop
	return false
}
