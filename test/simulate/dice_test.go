package simulate

import (
	"hash/fnv"
	"io"
	"math/rand/v2"
	"time"
)

// dice returns the chance of one thing that happens now. It follows from the seed, the virtual time and what
// the thing is, and so not from the order in which goroutines ask.
func dice(seed uint64, identity ...string) *rand.Rand {
	hash := fnv.New64a()
	for _, part := range identity {
		_, _ = io.WriteString(hash, part) // never fails
	}
	return rand.New(rand.NewPCG(seed^hash.Sum64(), uint64(time.Now().UnixNano())))
}

// between is exact to the nanosecond, so two things that each take such a time do not end together.
func between(random *rand.Rand, least, most time.Duration) time.Duration {
	return least + time.Duration(random.Int64N(int64(most-least)))
}
