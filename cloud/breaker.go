package cloud

import (
	"sync"
	"time"
)

const (
	// tripFailures in a row open the breaker, if they come from several clusters
	// and outlast tripPolls: one bad cluster, or one bad reply that many share, is no outage.
	tripFailures = 8
	tripPolls    = 3
)

// Breaker parks the jobs of one account and region while nothing works there,
// and lets one through now and then to see whether that is over.
type Breaker struct {
	timing Timing
	// onHealth, if set, is called under mu, so that it hears of changes in their order.
	// A pointer keeps Breaker comparable, as it was released.
	onHealth *func(outage *Error)

	mu        sync.Mutex
	failures  int
	since     time.Time
	first     string
	several   bool
	cause     *Error
	nextProbe time.Time
}

// Admit returns a Parked error, with the cause, unless the caller may use the cloud.
func (b *Breaker) Admit() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.cause == nil {
		return nil
	}
	if now := time.Now(); now.After(b.nextProbe) {
		b.nextProbe = now.Add(time.Duration(b.timing.Poll))
		return nil
	}
	return b.parked()
}

// Failing reports whether the last look failed.
func (b *Breaker) Failing() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.failures > 0
}

// Report takes the outcome of one look at a cluster. It returns err, or a
// Parked error in its place if that failure is part of an outage.
func (b *Breaker) Report(cluster string, err error) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if err == nil {
		b.failures, b.several, b.cause = 0, false, nil
		b.tell(nil)
		return nil
	}
	failure := AsError(err)
	switch failure.Class {
	case Transient, NotFound, RouteMissing, Auth:
	default:
		return err
	}
	b.failures++
	if b.failures == 1 {
		b.since, b.first = time.Now(), cluster
	}
	b.several = b.several || cluster != b.first
	// Refused credentials need not last to be believed: they are read anew for each try.
	lasting := failure.Class == Auth || time.Since(b.since) >= tripPolls*time.Duration(b.timing.Poll)
	if b.cause == nil && b.failures >= tripFailures && b.several && lasting {
		b.cause, b.nextProbe = failure, time.Now().Add(time.Duration(b.timing.Poll))
	}
	if b.cause != nil {
		b.tell(b.parked())
		return b.parked()
	}
	return err
}

func (b *Breaker) tell(outage *Error) {
	if b.onHealth != nil {
		(*b.onHealth)(outage)
	}
}

func (b *Breaker) parked() *Error {
	parked := *b.cause
	parked.Class, parked.RetryAfter = Parked, 0
	parked.Hint = "the cloud is failing for this whole account and region; jobs go on by themselves when it answers"
	if b.cause.Class == Auth {
		parked.Hint = "the account's credentials are refused; " +
			"jobs go on by themselves once whoever runs the worker replaces them"
	}
	return &parked
}
