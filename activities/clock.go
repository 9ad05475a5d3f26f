package activities

import (
	"sync"
	"time"

	"github.com/slipway/slipway/cloud"
)

// clock estimates how far this worker's clock is ahead of Temporal's.
type clock struct {
	mu       sync.Mutex
	least    time.Duration
	measured time.Time
}

// offset takes the time at which the server began an attempt that has just arrived.
// The way here only ever adds to the difference, so the least of the last minute is the best.
func (c *clock) offset(began time.Time) time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	if age := time.Since(began); age < c.least || time.Since(c.measured) > time.Minute {
		c.least, c.measured = age, time.Now()
	}
	return c.least
}

// checkClock keeps a worker whose clock is off from sending what is unsafe to repeat:
// settle times pass between workers and the server as times of day.
func checkClock(offset time.Duration, timing cloud.Timing) error {
	// What a longer margin has beyond that is for lists that lag.
	if offset.Abs() <= min(time.Duration(timing.Settle-timing.Send-timing.Request)/2, 15*time.Second) {
		return nil
	}
	return cloud.Errorf(cloud.Transient,
		"this worker's clock differs from Temporal's by %s, so a write could be sent twice",
		offset.Abs().Round(100*time.Millisecond)).
		WithHint("whoever runs the worker or the server can synchronise its clock")
}
