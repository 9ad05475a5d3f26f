package step

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/slipway/slipway/cloud"
)

// policy is what is done about one class of error.
type policy int

const (
	// giveUp fails at once. It is the policy of every class that is not listed.
	giveUp policy = iota
	// backOff retries, ever more slowly, until the step's deadline.
	backOff
	// slowly retries at the slow pace until the deadline.
	slowly
	// briefly retries a few times.
	briefly
	// lookAgain backs off, but believes in the end that a name is another's.
	lookAgain
	// sitOut waits for the whole account to recover. It has a deadline of its own.
	sitOut
	// giveWay is no failure, and costs the step none of its time.
	giveWay
)

var policies = map[cloud.Class]policy{
	cloud.NotFound:     backOff,
	cloud.Busy:         backOff,
	cloud.Transient:    backOff,
	cloud.RouteMissing: backOff,
	cloud.Throttled:    backOff,
	cloud.Capacity:     slowly,
	cloud.Quota:        slowly,
	cloud.Conflict:     lookAgain,
	cloud.Auth:         briefly,
	cloud.Parked:       sitOut,
	cloud.Waiting:      giveWay,
}

// Passing reports whether errors of a class tend to pass within moments.
func Passing(class cloud.Class) bool { return policies[class] == backOff }

// fewTries is how many failures in a row an error gets that should not last.
const fewTries = 5

// Retry books a failed attempt, which ran for so long, and returns the pause
// before the next one. A pause of zero ends the step with the returned error.
func (p *Progress) Retry(err error, timing cloud.Timing, ran time.Duration) (*cloud.Error, time.Duration) {
	failure := cloud.AsError(err)
	rule := policies[failure.Class]
	if _, isStall := errors.AsType[stalled](err); isStall {
		rule = slowly
	}
	switch rule {
	case giveUp:
		return failure, 0
	case giveWay:
		p.WaitFor(failure.Message)
		return failure, jittered(cmp.Or(failure.RetryAfter, time.Duration(timing.Retry)))
	}

	if p.LastRetry == nil || p.LastRetry.Class != failure.Class {
		p.Streak = 0
	}
	p.Streak++
	pause := Backoff(timing, p.Streak)
	switch rule {
	case slowly:
		pause = jittered(time.Duration(timing.SlowRetry))
	case sitOut:
		pause = jittered(time.Duration(timing.Poll)) // the next attempt does the waiting
	}
	pause += failure.RetryAfter

	clock, deadline := &p.Spent, time.Duration(timing.Step)
	if rule == sitOut {
		clock, deadline = &p.Parked, time.Duration(timing.Park)
		p.Parked += ran
	} else {
		p.spend(ran)
	}
	switch {
	case rule == briefly && p.Streak > fewTries:
		return failure, 0
	case rule == lookAgain && p.Streak > fewTries && p.Spent > time.Duration(timing.Settle) && p.creating():
		failure.Class = cloud.Foreign
		return failure.WithHint("something that this account cannot see holds the name: " +
			"choose another or, if it was just deleted, apply again later"), 0
	case *clock >= deadline && rule == sitOut:
		return p.gaveUp(failure, deadline), 0
	case *clock >= deadline:
		return p.gaveUp(cmp.Or(p.Stall, p.FailedWrite, failure), deadline), 0
	}
	// The planned pause counts, not the real one, so time in which no engine ran is free.
	*clock += pause
	p.Retries++
	p.LastRetry = failure
	return failure, pause
}

const (
	goesOn       = "nothing was rolled back, and the same command goes on from here"
	goesOnIfSlow = goesOn + "; if the cloud is only slow, raise the account's timing.step"
)

// TimedOut is the end of a step that was waiting when its deadline passed. It blames slowness only for lack of a cause.
func (p *Progress) TimedOut(deadline time.Duration) error {
	if cause := cmp.Or(p.Stall, p.FailedWrite); cause != nil {
		return stalled{cause}
	}
	return cloud.Errorf(cloud.Timeout, "still waiting for %s, after %s without progress", p.Waiting, deadline).
		WithHint(goesOnIfSlow)
}

func (p *Progress) gaveUp(cause *cloud.Error, deadline time.Duration) *cloud.Error {
	failure := *cause
	failure.Message = fmt.Sprintf("%s (gave up after %s and %d retries)", cause.Message, deadline, p.Retries)
	failure.Hint = cmp.Or(cause.Hint, goesOn)
	return &failure
}

// Backoff is the jittered pause after so many failures in a row.
func Backoff(timing cloud.Timing, failures int) time.Duration {
	return jittered(min(time.Duration(timing.Retry)<<min(max(failures-1, 0), 20), time.Duration(timing.SlowRetry)))
}

// jittered is never zero. It draws from the clock's nanoseconds, so that a run on a virtual clock can be repeated.
func jittered(pause time.Duration) time.Duration {
	random := rand.New(rand.NewPCG(uint64(time.Now().UnixNano()), 0))
	return max(pause/2+time.Duration(random.Int64N(int64(pause/2+1))), time.Millisecond)
}
