package simulate

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/step"
	"github.com/slipway/slipway/test/internal/lifecycle"
)

var errUnwanted = cloud.Errorf(cloud.Waiting, "nothing: this attempt is no longer wanted")

// attempt runs the real step loop on a worker, and heartbeats when activities/steps.go does.
type attempt struct {
	job    *job
	worker *worker
	stepID string
	timing cloud.Timing
	ctx    context.Context
	cancel context.CancelFunc
	// hasWritten is set from a write's announcement until its report. The look after that is never skipped.
	hasWritten bool
	booked     time.Time
	// ended hears nothing from a worker that has crashed.
	ended chan ending

	mu sync.Mutex
	// kept is what the heartbeat at due will carry, and saved what the one at beaten did.
	kept, saved step.Progress
	due, beaten time.Time
	// justRecorded is set from the heartbeat that follows a write until the next report.
	justRecorded bool
	givenUp      bool
}

// ending is how an attempt ended. With no pause, it is the activity's last.
type ending struct {
	progress step.Progress
	failure  *cloud.Error
	pause    time.Duration
}

func startAttempt(j *job, task step.Task) *attempt {
	now := time.Now()
	t := &attempt{
		job: j, worker: j.engine.worker(), stepID: task.Step.ID, timing: j.planned.Timing,
		booked: now, beaten: now, saved: task.Progress, ended: make(chan ending, 1),
	}
	task = stored(j.engine.judge, "a task", task)
	task.Progress = shifted(task.Progress, -t.worker.skew)
	intent := task.Ledger.Intents[t.stepID]
	intent.At = intent.At.Add(-t.worker.skew)
	task.Ledger.Intents[t.stepID] = intent
	task.Progress.Resume(now)
	t.kept, t.due = task.Progress, now.Add(t.interval())

	t.ctx, t.cancel = context.WithCancel(t.worker.ctx)
	go t.run(t.ctx, task)
	return t
}

// shifted moves the times of writes between clocks. All run at the one virtual clock, so a worker's skew shows
// in what it stores and loads.
func shifted(progress step.Progress, by time.Duration) step.Progress {
	progress.Sent = slices.Clone(progress.Sent)
	for i := range progress.Sent {
		progress.Sent[i].At = progress.Sent[i].At.Add(by)
	}
	return progress
}

func (t *attempt) run(ctx context.Context, task step.Task) {
	defer t.cancel()
	session, err := step.Open(t.worker.connector, task.Spec, task.Owner, task.Ledger)
	if err != nil {
		t.ended <- ending{progress: task.Progress, failure: cloud.AsError(err)}
		return
	}
	var end ending
	if err := t.surviving(ctx, session, &task); err != nil {
		if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
			err = errUnwanted
		}
		end.failure, end.pause = task.Progress.Retry(err, t.timing, t.Ran())
		if end.pause == 0 || ctx.Err() != nil || errors.Is(err, errUnwanted) {
			session.Uncordon(ctx, &task.Progress)
		}
		end.failure = stored(t.job.engine.judge, "an error", end.failure)
		if *verbose {
			t.job.engine.world.note("attempt at %s: %s: %v", t.stepID, end.failure.Class, end.failure)
		}
	}

	if t.worker.pass(beforeCompleting, t.stepID) != nil {
		return
	}
	t.heartbeat(task.Progress)
	end.progress = t.lastSaved()
	t.ended <- end
}

// surviving takes a panic for a failure whose outcome is unknown. Vendors' SDKs panic on some replies.
func (t *attempt) surviving(ctx context.Context, session *step.Session, task *step.Task) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			t.job.engine.world.note("attempt at %s panicked: %v", t.stepID, cause)
			t.job.engine.world.tally.Add(lifecycle.Work, "attempts that panicked", 1)
			task.Progress.Doubt(time.Now())
			err = cloud.Errorf(cloud.Transient, "the adapter panicked")
		}
	}()
	return session.Run(ctx, task, t)
}

func (t *attempt) Announce(_ context.Context, progress step.Progress) (time.Time, error) {
	if err := t.worker.pass(beforeAnnouncing, t.stepID); err != nil {
		return time.Time{}, err
	}
	progress.Sending, t.hasWritten = true, true
	if !t.heartbeat(progress) || t.job.stop.Err() != nil {
		return time.Time{}, errUnwanted
	}
	t.job.engine.world.note("step %s announces: %s", t.stepID, progress.Next)
	return time.Now(), nil
}

func (t *attempt) Report(progress step.Progress) error {
	skips := t.job.engine.world.skipsLooks && !t.hasWritten
	t.hasWritten = false
	if err := t.record(progress); err != nil || !skips {
		return err
	}
	return cloud.Sleep(t.ctx, skip(dice(t.job.engine.world.seed, t.stepID)))
}

func (t *attempt) record(progress step.Progress) error {
	t.job.engine.judge.hearWait(t.stepID, progress.Waiting)
	// Steps that have shared a read would else set their timers for one instant, and those fire in any order.
	time.Sleep(between(dice(t.job.engine.world.seed, t.stepID), 0, time.Millisecond))
	t.mu.Lock()
	t.catchUp()
	at := reading
	if t.kept.Sending {
		at = beforeRecording
	} else if t.justRecorded {
		at, t.justRecorded = afterRecording, false
	}
	t.mu.Unlock()
	if err := t.worker.pass(at, t.stepID); err != nil {
		return err
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	soon := time.Now().Add(time.Duration(t.timing.Poll) * 6 / 5)
	if (t.kept.Sending || t.kept.Waiting != progress.Waiting) && soon.Before(t.due) {
		t.due = soon
	}
	t.kept = progress
	return nil
}

func (t *attempt) Ran() time.Duration {
	since := t.booked
	t.booked = time.Now()
	return t.booked.Sub(since)
}

// interval is the longest time between two heartbeats.
func (t *attempt) interval() time.Duration { return time.Duration(t.timing.Heartbeat) - 30*time.Second }

// heartbeat stores progress now, unless the attempt has been given up.
func (t *attempt) heartbeat(progress step.Progress) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kept = progress
	t.save(time.Now())
	return !t.givenUp
}

// catchUp stores the heartbeats that have fallen due while the worker ran. They need no goroutine, since
// what they carry changes only with a call that catches up first.
func (t *attempt) catchUp() {
	until := time.Now()
	if w := t.worker; w.hasHalted() && (w.thaws.IsZero() || until.Before(w.thaws)) {
		until = w.haltedAt
	}
	for ; !t.due.After(until); t.due = t.due.Add(t.interval()) {
		t.save(t.due)
	}
}

func (t *attempt) save(at time.Time) {
	if !t.givenUp {
		t.justRecorded = t.saved.Sending && !t.kept.Sending
		t.saved, t.beaten = shifted(t.kept, t.worker.skew), at
		t.job.engine.judge.scan("a heartbeat", t.saved)
	}
}

func (t *attempt) lastHeartbeat() time.Time {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.catchUp()
	return t.beaten
}

func (t *attempt) lastSaved() step.Progress {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.catchUp()
	return t.saved
}

func (t *attempt) isSending() bool { return t.lastSaved().Sending }

// giveUp returns the progress of the last heartbeat. The attempt runs on until its next one is refused.
func (t *attempt) giveUp() step.Progress {
	progress := lifecycle.Clone(t.lastSaved())
	t.mu.Lock()
	defer t.mu.Unlock()
	t.givenUp = true
	refused := t.due
	if w := t.worker; w.hasHalted() {
		refused = slices.MaxFunc([]time.Time{refused, cmp.Or(w.thaws, refused)}, time.Time.Compare)
	}
	time.AfterFunc(time.Until(refused)+20*time.Millisecond, t.cancel)
	return progress
}
