package cloud

import (
	"cmp"
	"errors"
	"time"

	"github.com/slipway/slipway/spec"
)

// Timing is the pace of everything that the engine does in one account.
type Timing struct {
	// Poll is the first gap between looks at a change under way. Gaps grow with the wait, to six times this.
	Poll spec.Duration `json:"poll,omitempty"`
	// Retry is the first backoff after an error. It doubles up to SlowRetry.
	Retry spec.Duration `json:"retry,omitempty"`
	// SlowRetry is also the pace while capacity or quota is lacking.
	SlowRetry spec.Duration `json:"slowRetry,omitempty"`
	// Request is the HTTP timeout.
	Request spec.Duration `json:"request,omitempty"`
	// Send is how long an attempt may still send a write, from when Temporal last counted it alive.
	Send spec.Duration `json:"send,omitempty"`
	// Settle is how long an unanswered write may take to show. It exceeds Send plus Request.
	Settle spec.Duration `json:"settle,omitempty"`
	// Step is how long a step may go without progress.
	Step spec.Duration `json:"step,omitempty"`
	// Read is how long a plan retries a read before it reports unknown.
	Read spec.Duration `json:"read,omitempty"`
	// Absence is the gap between the not-found answers that prove a resource gone.
	Absence spec.Duration `json:"absence,omitempty"`
	// Heartbeat is how long a worker may be silent before its work moves on.
	Heartbeat spec.Duration `json:"heartbeat,omitempty"`
	// Park is how long a step may sit out an outage of the whole account.
	Park spec.Duration `json:"park,omitempty"`
	// Stuck is how long a step may go without progress before people are told. Zero means half of Step.
	Stuck spec.Duration `json:"stuck,omitempty"`
}

// StuckAfter is Stuck, or its default.
func (t Timing) StuckAfter() time.Duration { return time.Duration(cmp.Or(t.Stuck, t.Step/2)) }

var realTiming = Timing{
	Poll:      spec.Duration(5 * time.Second),
	Retry:     spec.Duration(time.Second),
	SlowRetry: spec.Duration(time.Minute),
	Request:   spec.Duration(2 * time.Minute),
	Send:      spec.Duration(30 * time.Second),
	Settle:    spec.Duration(8 * time.Minute), // Send, Request, and five minutes for a list that lags
	Step:      spec.Duration(2 * time.Hour),
	Read:      spec.Duration(15 * time.Second),
	Absence:   spec.Duration(3 * time.Second),
	Heartbeat: spec.Duration(2 * time.Minute),
	Park:      spec.Duration(6 * time.Hour),
}

// orDefaults fills what is not set. A deadline too short for the default settle time has the first release's.
func (t Timing) orDefaults() Timing {
	defaults := realTiming
	if t.Step != 0 && t.Step <= defaults.Settle {
		defaults.Settle = spec.Duration(3 * time.Minute)
	}
	return t.or(defaults)
}

// or fills what is not set from base.
func (t Timing) or(base Timing) Timing {
	return Timing{
		Poll:      cmp.Or(t.Poll, base.Poll),
		Retry:     cmp.Or(t.Retry, base.Retry),
		SlowRetry: cmp.Or(t.SlowRetry, base.SlowRetry),
		Request:   cmp.Or(t.Request, base.Request),
		Send:      cmp.Or(t.Send, base.Send),
		Settle:    cmp.Or(t.Settle, base.Settle),
		Step:      cmp.Or(t.Step, base.Step),
		Read:      cmp.Or(t.Read, base.Read),
		Absence:   cmp.Or(t.Absence, base.Absence),
		Heartbeat: cmp.Or(t.Heartbeat, base.Heartbeat),
		Park:      cmp.Or(t.Park, base.Park),
		Stuck:     cmp.Or(t.Stuck, base.Stuck),
	}
}

func (t Timing) check() error {
	shortest := min(t.Poll, t.Retry, t.SlowRetry, t.Request, t.Send, t.Settle, t.Step, t.Read, t.Absence,
		t.Heartbeat, t.Park, t.Stuck)
	if shortest < 0 {
		return errors.New("a duration is negative")
	}
	if t.Settle <= t.Send+t.Request {
		return errors.New("settle must exceed send plus request, or a write could land after it was given up for lost")
	}
	if t.Step <= t.Settle {
		return errors.New("step must exceed settle, or a step could not wait out a lost reply")
	}
	if t.Stuck >= t.Step {
		return errors.New("step must exceed stuck, or a step would fail before anybody heard that it is stuck")
	}
	return nil
}
