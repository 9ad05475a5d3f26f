package frame

import (
	"math/rand/v2"
	"sync"
	"time"
)

// World is one cloud's view of the frame.
type World struct {
	cloud  string
	server *Server

	mu sync.Mutex // the cloud's lock
	// Of the call in hand: its last failed save, its writes, and the longest operation that it began.
	saveErr error
	events  []Event
	longest time.Duration
}

// Scale turns a duration of the real cloud into wall-clock time.
func (w *World) Scale(inCloud time.Duration) time.Duration {
	return time.Duration(float64(inCloud) / w.server.config.Speed)
}

// The operations whose durations every cloud lets /_sim/durations override.
const (
	ClusterCreate = "cluster-create"
	PoolCreate    = "pool-create"
	AddonInstall  = "addon-install"
)

// Takes returns how long one run of an operation takes: what /_sim/durations
// says or else the real duration, scaled, and in both cases spread.
func (w *World) Takes(operation string, inCloud time.Duration) time.Duration {
	p := &w.server.pace
	p.mu.Lock()
	defer p.mu.Unlock()
	d, ok := p.overrides[[2]string{w.cloud, operation}]
	if !ok {
		d = w.Scale(inCloud)
	}
	d = time.Duration(float64(d) * (1 + w.server.config.Spread*(2*p.random.Float64()-1)))
	w.longest = max(w.longest, d)
	return d
}

// Visible reports whether something made at created shows in lists and reads
// yet. It always does, unless the lagging-lists fault is on.
func (w *World) Visible(created, now time.Time) bool {
	return now.Sub(created) >= w.Scale(5*time.Minute) || !w.Fire(LaggingLists, "")
}

// On reports whether a named fault is on for this cloud. Use it for variants.
func (w *World) On(name string) bool { return w.server.faults.on(name, w.cloud) }

// Fire reports whether a named fault strikes now, in the named cluster, and
// counts the strike: a fault with Times wears out.
func (w *World) Fire(name, cluster string) bool {
	return w.server.faults.fire(name, w.cloud, cluster)
}

type pace struct {
	mu        sync.Mutex
	random    *rand.Rand
	overrides map[[2]string]time.Duration // by cloud and operation
}

func (p *pace) override(cloud, operation string, d time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.overrides[[2]string{cloud, operation}] = d
}
