package simulate

import (
	"math/rand/v2"
	"time"
)

// Most of a life's CPU would go to looks that find the cloud still at work. So most lives leave most of those out,
// as if the worker were slow to come back to a wait. No timeout, deadline or duration changes.
const (
	// thoroughLives is how many lives there are for each that takes every look.
	thoroughLives = 50
	// longestSkip is less than the settle time, so that a wait for that is looked at more than once.
	longestSkip = 7 * time.Minute
	// eagerRetries is how many failures in a row are retried on time.
	eagerRetries = 2
)

// skip returns how long to leave a wait alone. It is random, so that each state of a resource is seen in some life.
func skip(random *rand.Rand) time.Duration { return between(random, 0, longestSkip) }
