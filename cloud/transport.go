package cloud

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/slipway/slipway/cloud/internal/pause"
	"github.com/slipway/slipway/cloud/internal/transport"
)

// Budget is how many requests one account may send to one cloud. Zero sets no limit.
type Budget struct {
	RequestsPerSecond float64 `json:"requestsPerSecond,omitempty"`
	WritesPerMinute   float64 `json:"writesPerMinute,omitempty"`
}

// limiter spends one worker's share of the budget.
func (b Budget) limiter(workers int, timing Timing) *transport.Limiter {
	share := 1 / float64(max(workers, 1))
	return transport.NewLimiter(b.RequestsPerSecond*share, b.WritesPerMinute/60*share,
		time.Duration(timing.Poll), time.Duration(max(timing.Read, timing.Poll)))
}

// Sending watches the writes of one attempt.
type Sending struct{ writes transport.Writes }

// SendBy returns a context under which no write leaves after the wall-clock
// time by. A worker that was frozen past its turn thus sends nothing.
func SendBy(ctx context.Context, by time.Time) (context.Context, *Sending) {
	sending := &Sending{}
	return sending.writes.Watch(ctx, by), sending
}

// MayHaveActed reports whether a write left that the cloud did not plainly refuse.
func (s *Sending) MayHaveActed() bool { return s.writes.MayHaveActed() }

// TimedOut reports whether a write may still be on its way.
func (s *Sending) TimedOut() bool { return s.writes.TimedOut() }

// codeHeldBack marks a request that was not sent, because the cloud had throttled an earlier one.
const codeHeldBack = "held-back"

// classified gives the transport's own errors their classes.
type classified struct{ transport.Transport }

func (c *classified) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := c.Transport.RoundTrip(req)
	if held, ok := errors.AsType[transport.HeldBack](err); ok {
		return nil, &Error{
			Class: Throttled, Code: codeHeldBack, Message: held.Error(), RetryAfter: time.Until(held.Until),
			Hint: "jobs go on by themselves after that; if it recurs, lower the account's budget",
		}
	}
	if queued, ok := errors.AsType[transport.Queued](err); ok {
		return nil, &Error{Class: Waiting, Message: queued.Error(), RetryAfter: time.Until(queued.Until)}
	}
	switch {
	case errors.Is(err, transport.ErrLate):
		return nil, Errorf(Transient, "%v", transport.ErrLate).WithHint(
			"if this lasts, the worker or the cloud is slow: raise the account's timing.send, and settle with it")
	case errors.Is(err, transport.ErrTooMany):
		return nil, Errorf(Transient, "%v", err)
	}
	return resp, err
}

// RetryAfter reads a Retry-After header that gives seconds, and is zero otherwise.
func RetryAfter(header http.Header) time.Duration {
	const longest = 15 * 60
	seconds, err := strconv.ParseFloat(header.Get("Retry-After"), 64)
	if err != nil || !(seconds > 0) {
		return 0
	}
	return time.Duration(min(seconds, longest) * float64(time.Second))
}

// Sleep waits for d, or until ctx ends.
func Sleep(ctx context.Context, d time.Duration) error { return pause.For(ctx, d) }
