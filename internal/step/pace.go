package step

import (
	"sync"
	"time"

	"github.com/slipway/slipway/cloud"
)

// sharers counts, for each connection, the waits whose looks are answered by shared lists alone.
var sharers = struct {
	sync.Mutex
	on map[*cloud.Conn]int
}{on: map[*cloud.Conn]int{}}

// pace spaces the looks of one wait.
type pace struct {
	conn  *cloud.Conn
	began time.Time
	// shares means that the last look made no call of its own.
	shares bool
}

// share says whether the wait's looks are now answered by shared lists alone. Its end is share(false).
func (p *pace) share(shares bool) {
	if shares == p.shares {
		return
	}
	p.shares = shares
	sharers.Lock()
	defer sharers.Unlock()
	if shares {
		sharers.on[p.conn]++
		return
	}
	sharers.on[p.conn]--
	if sharers.on[p.conn] == 0 {
		delete(sharers.on, p.conn)
	}
}

// gap is the time until the next look.
func (p *pace) gap(now time.Time) time.Duration {
	poll, waited := time.Duration(p.conn.Account.Timing.Poll), now.Sub(p.began)
	if !p.shares {
		// Gaps grow with the wait, so that a long one costs few calls and still ends within about 3% of its length.
		return min(max(waited/30, poll), 6*poll)
	}
	// One list serves every such wait, so the more there are, the more often it is worth reading.
	const mostOften = 4
	sharers.Lock()
	defer sharers.Unlock()
	gap := min(max(waited/50, poll*9/10), 6*poll) / time.Duration(min(sharers.on[p.conn], mostOften))
	return max(gap, min(poll, time.Second))
}
