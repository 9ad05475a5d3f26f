package transport

import (
	"cmp"
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/slipway/slipway/cloud/internal/pause"
)

// HeldBack is a request that was not sent, because the cloud had throttled an earlier one.
type HeldBack struct{ Until time.Time }

func (h HeldBack) Error() string {
	return "the cloud has throttled this account, and asked for no request before " + h.Until.UTC().Format(time.RFC3339)
}

// Queued is a write whose turn in the budget would have come after its send-by time.
type Queued struct{ Until time.Time }

func (Queued) Error() string { return "a turn in the account's request budget" }

// Limiter spends one worker's share of a budget.
type Limiter struct {
	requests, writes *rate.Limiter
	// turn lets one read at a time into the line for requests, so a write never queues behind the polls of a fleet.
	turn chan struct{}
	// defaultPause is the pause after a throttled call that named none.
	defaultPause time.Duration
	// patience, if set, is the longest pause that a request sits out. During a longer one, it fails and says why.
	patience time.Duration

	mu     sync.Mutex
	resume time.Time
}

// NewLimiter sets no limit where a rate is zero.
func NewLimiter(requestsPerSecond, writesPerSecond float64, defaultPause, patience time.Duration) *Limiter {
	share := func(perSecond float64) *rate.Limiter {
		if perSecond == 0 {
			return rate.NewLimiter(rate.Inf, 0)
		}
		// A burst comes on top of the rate, and a cloud may count each second alone.
		return rate.NewLimiter(rate.Limit(perSecond), max(1, int(perSecond/4)))
	}
	return &Limiter{
		requests: share(requestsPerSecond), writes: share(writesPerSecond),
		turn: make(chan struct{}, 1), defaultPause: defaultPause, patience: patience,
	}
}

// Slow holds back the whole account after the cloud throttled one call.
func (l *Limiter) Slow(retryAfter time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if until := time.Now().Add(cmp.Or(retryAfter, l.defaultPause)); until.After(l.resume) {
		l.resume = until
	}
}

// wait returns when a request may leave. A write whose turn would come after
// its send-by time gives the turn up at once.
func (l *Limiter) wait(ctx context.Context, write *Writes) error {
	if ctx.Value(writesKey{}) == nil && write == nil {
		select {
		case l.turn <- struct{}{}:
			defer func() { <-l.turn }()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	l.mu.Lock()
	resume := l.resume
	l.mu.Unlock()
	left := time.Until(resume)
	if l.patience > 0 && left > l.patience {
		return HeldBack{resume}
	}
	if write != nil {
		if err := write.late(); err != nil {
			return err
		}
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, write.by)
		defer cancel()
	}

	err := pause.For(ctx, left)
	if err == nil && write != nil {
		err = l.writes.Wait(ctx)
	}
	if err == nil {
		err = l.requests.Wait(ctx)
	}
	switch {
	case write == nil:
		return err
	case err != nil:
		return Queued{write.by}
	}
	return write.late()
}
