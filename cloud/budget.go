package cloud

import (
	"cmp"
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// Budget is how many requests one account may send to one cloud. Zero sets no limit.
type Budget struct {
	RequestsPerSecond float64 `json:"requestsPerSecond,omitempty"`
	WritesPerMinute   float64 `json:"writesPerMinute,omitempty"`
}

// codeHeldBack marks a request that was not sent, because the cloud had throttled an earlier one.
const codeHeldBack = "held-back"

// limiter spends one worker's share of a budget.
type limiter struct {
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

func newLimiter(budget Budget, workers int, defaultPause time.Duration) *limiter {
	share := func(perSecond float64) *rate.Limiter {
		if perSecond == 0 {
			return rate.NewLimiter(rate.Inf, 0)
		}
		perSecond /= float64(workers)
		// A burst comes on top of the rate, and a cloud may count each second alone.
		return rate.NewLimiter(rate.Limit(perSecond), max(1, int(perSecond/4)))
	}
	return &limiter{
		requests: share(budget.RequestsPerSecond), writes: share(budget.WritesPerMinute / 60),
		turn: make(chan struct{}, 1), defaultPause: defaultPause,
	}
}

// slow holds back the whole account after the cloud throttled one call.
func (l *limiter) slow(retryAfter time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if until := time.Now().Add(cmp.Or(retryAfter, l.defaultPause)); until.After(l.resume) {
		l.resume = until
	}
}

// wait returns when a request may leave. A write whose turn would come after
// its send-by time gives the turn up at once.
func (l *limiter) wait(ctx context.Context, write *Sending) error {
	if ctx.Value(sendingKey{}) == nil && write == nil {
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
	pause := time.Until(resume)
	if l.patience > 0 && pause > l.patience {
		held := Errorf(Throttled, "the cloud has throttled this account, and asked for no request before %s",
			resume.UTC().Format(time.RFC3339))
		held.Code, held.RetryAfter = codeHeldBack, pause
		return held.WithHint("jobs go on by themselves after that; if it recurs, lower the account's budget")
	}
	if write != nil {
		if err := write.late(); err != nil {
			return err
		}
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, write.by)
		defer cancel()
	}

	err := Sleep(ctx, pause)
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
		queued := Errorf(Waiting, "a turn in the account's request budget")
		queued.RetryAfter = time.Until(write.by)
		return queued
	}
	return write.late()
}

// Sleep waits for d, or until ctx ends.
func Sleep(ctx context.Context, d time.Duration) error {
	if d > 0 {
		select {
		case <-ctx.Done():
		case <-time.After(d):
		}
	}
	return ctx.Err()
}
