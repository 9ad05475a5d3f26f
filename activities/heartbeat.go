package activities

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/step"
)

// heartbeat heartbeats for one attempt. The SDK's own heartbeats would not do: they
// never say whether one arrived, and one slow reply cancels the attempt.
//
// Each costs a write to Temporal's database, so one is sent only to stay alive, or on news.
type heartbeat[P any] struct {
	temporal client.Client
	info     activity.Info
	end      context.CancelCauseFunc
	// hurry carries a time by which the next heartbeat should leave.
	hurry   chan time.Time
	stopped chan struct{}

	// sending keeps heartbeats in order, and guards unanswered.
	sending sync.Mutex
	// unanswered means that a heartbeat got no reply, and may yet overwrite a later one.
	unanswered bool

	mu       sync.Mutex
	progress P
}

var (
	errWorkerStopping = cloud.Errorf(cloud.Waiting, "another worker: this one is stopping")
	errUnwanted       = cloud.Errorf(cloud.Waiting, "nothing: this attempt is no longer wanted")
)

// beat is startHeartbeat for the work on a cloud.
func (a *Activities) beat(ctx context.Context, progress step.Progress) (context.Context, *heartbeat[step.Progress]) {
	return startHeartbeat(ctx, a.Temporal, progress)
}

// startHeartbeat heartbeats until stop. Its context ends when the attempt should.
func startHeartbeat[P any](ctx context.Context, temporal client.Client, progress P) (context.Context, *heartbeat[P]) {
	h := &heartbeat[P]{
		temporal: temporal, info: activity.GetInfo(ctx), progress: progress,
		hurry: make(chan time.Time), stopped: make(chan struct{}),
	}
	ctx, h.end = context.WithCancelCause(ctx)
	go h.run(ctx)
	return ctx, h
}

func (h *heartbeat[P]) run(ctx context.Context) {
	// The slack is what a slow server, or a few more tries, may take before the attempt is given up for dead.
	slack := min(h.info.HeartbeatTimeout*2/3, 30*time.Second)
	every := h.info.HeartbeatTimeout - slack
	due := time.Now().Add(every)
	// A write in flight outlives ctx, and is not to be given up for dead.
	workerStopping, ctx := activity.GetWorkerStopChannel(ctx), context.WithoutCancel(ctx)
	for {
		select {
		case <-h.stopped:
			return
		case <-workerStopping:
			workerStopping = nil
			h.end(errWorkerStopping)
		case sooner := <-h.hurry:
			if sooner.Before(due) {
				due = sooner
			}
		case <-time.After(time.Until(due)):
			due = time.Now().Add(every)
			if _, err := h.send(ctx); err != nil {
				due = time.Now().Add(min(every, slack/6))
			}
		}
	}
}

// send returns a time at which the server counted this attempt alive, or zero if it may not keep this heartbeat.
func (h *heartbeat[P]) send(ctx context.Context) (time.Time, error) {
	h.sending.Lock()
	defer h.sending.Unlock()
	h.mu.Lock()
	progress := h.progress
	h.mu.Unlock()

	ctx, cancel := context.WithTimeout(ctx, min(h.info.HeartbeatTimeout, 15*time.Second))
	defer cancel()
	sent := time.Now()
	err := h.temporal.RecordActivityHeartbeat(ctx, h.info.TaskToken, progress)
	if _, gone := errors.AsType[*serviceerror.NotFound](err); gone || temporal.IsCanceledError(err) {
		h.end(errUnwanted)
	}
	h.unanswered = h.unanswered || err != nil
	if h.unanswered {
		return time.Time{}, err
	}
	return sent, nil
}

// keep sets what the next heartbeat carries, and returns what it would have.
func (h *heartbeat[P]) keep(progress P) (was P) {
	h.mu.Lock()
	defer h.mu.Unlock()
	was, h.progress = h.progress, progress
	return was
}

// sendWithin hastens the next heartbeat.
func (h *heartbeat[P]) sendWithin(d time.Duration) {
	by := time.Now().Add(d)
	go func() { // the last one may still be on its way
		select {
		case h.hurry <- by:
		case <-h.stopped:
		}
	}()
}

func (h *heartbeat[P]) stop() {
	close(h.stopped)
	h.end(nil)
}
