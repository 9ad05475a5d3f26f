// Package rollout is the state of a rollout, the pure rules by which it moves, and its workflow's messages.
//
// The JSON form of every type here is in histories, and the rules decide what the workflow schedules.
package rollout

import (
	"slices"
	"time"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/spec"
)

// State is how a rollout or one of its waves stands.
type State string

// The states of a rollout. A wave can also be Pending.
const (
	Pending   State = "pending"
	Running   State = "running"
	Soaking   State = "soaking"
	Waiting   State = "waiting"
	Paused    State = "paused"
	Halted    State = "halted"
	Aborted   State = "aborted"
	Succeeded State = "succeeded"
)

// Rollout is all that the workflow remembers. The specs are not in it, but staged with their records.
type Rollout struct {
	Name string `json:"name"`
	// ID tells it from earlier rollouts of its name.
	ID string `json:"id"`
	// Digest is that of the rollout's file and all the specs, by which the same command is known.
	Digest      string    `json:"digest"`
	By          string    `json:"by"`
	Started     time.Time `json:"started"`
	Ended       time.Time `json:"ended,omitzero"`
	MaxFailures int       `json:"maxFailures,omitempty"`
	// Parallel is the most jobs in flight for each cloud and account.
	Parallel int    `json:"parallel"`
	Waves    []Wave `json:"waves"`
	// Begun is set once every spec is staged.
	Begun bool `json:"begun,omitempty"`
	// Pause, Resume and Abort are the last of each. A resume clears the pause.
	Pause  *Decision `json:"pause,omitempty"`
	Resume *Decision `json:"resume,omitempty"`
	Abort  *Decision `json:"abort,omitempty"`
	// Logged is the id of the last event about its state.
	Logged string `json:"logged,omitempty"`
}

// Decision is who steered a rollout, when and why.
type Decision struct {
	By     string    `json:"by"`
	Reason string    `json:"reason,omitempty"`
	At     time.Time `json:"at"`
}

// Wave is a wave of the file, with the clusters that it changes.
type Wave struct {
	spec.Wave
	Clusters []Cluster `json:"clusters,omitempty"`
	Approval *Decision `json:"approval,omitempty"`
}

// Phase is how far a cluster has come.
type Phase string

// The phases of a cluster. It begins as Queued.
const (
	Queued   Phase = ""
	Applying Phase = "applying"
	// Watched clusters have had their job, and are in their soak or await it.
	Watched Phase = "soaking"
	Passed  Phase = "passed"
	Failed  Phase = "failed"
	// Stale clusters were changed by somebody else, which wins.
	Stale Phase = "stale"
)

// Cluster is one cluster's part in a rollout.
type Cluster struct {
	Name string `json:"name"`
	// Digest is the start of that of the staged spec.
	Digest string `json:"digest"`
	// Account is the same for the clusters of one cloud and account.
	Account int   `json:"account,omitempty"`
	Phase   Phase `json:"phase,omitempty"`
	// Batch counts from 1, and is zero until the cluster is in one.
	Batch int `json:"batch,omitempty"`
	// Attempt counts the resumes that retried it.
	Attempt int `json:"attempt,omitempty"`
	// Opens is when its maintenance window does, if that was closed in its turn.
	Opens time.Time `json:"opens,omitzero"`
	// Soaked is for how long it has been seen healthy.
	Soaked spec.Duration `json:"soaked,omitempty"`
	Error  *cloud.Error  `json:"error,omitempty"`
}

// ShortDigest is what a rollout keeps of a spec's digest.
func ShortDigest(digest string) string { return digest[:min(len(digest), 12)] }

// Unfinished reports whether there is more to do about the cluster.
func (c Cluster) Unfinished() bool {
	return c.Phase == Queued || c.Phase == Applying || c.Phase == Watched
}

// Count returns how many of the wave's clusters are in a phase.
func (w *Wave) Count(phase Phase) (count int) {
	for i := range w.Clusters {
		if w.Clusters[i].Phase == phase {
			count++
		}
	}
	return count
}

// Gated reports whether the wave still needs an approval.
func (w *Wave) Gated() bool { return w.Approve && w.Approval == nil }

// Count returns how many clusters are in a phase.
func (r *Rollout) Count(phase Phase) (count int) {
	for i := range r.Waves {
		count += r.Waves[i].Count(phase)
	}
	return count
}

// Current returns the first wave with an unfinished cluster, or nil.
func (r *Rollout) Current() *Wave {
	for i := range r.Waves {
		if slices.ContainsFunc(r.Waves[i].Clusters, Cluster.Unfinished) {
			return &r.Waves[i]
		}
	}
	return nil
}

// Halts reports whether more clusters have failed than may.
func (r *Rollout) Halts() bool { return r.Count(Failed) > r.MaxFailures }

// MayStart reports whether a job may begin now.
func (r *Rollout) MayStart() bool { return r.Begun && r.Pause == nil && r.Abort == nil && !r.Halts() }

// Over reports whether the rollout has ended, and so holds no cluster.
func (r *Rollout) Over() bool { return !r.Ended.IsZero() }

// Checks names every check that any wave has.
func (r *Rollout) Checks() (names []string) {
	for _, wave := range r.Waves {
		names = append(names, wave.Checks...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Batch returns the number of the wave's first unfinished batch, which may be yet to fill, and its unfinished clusters.
func (w *Wave) Batch() (number int, clusters []*Cluster) {
	last := 0
	for _, c := range w.Clusters {
		last = max(last, c.Batch)
		if c.Unfinished() && c.Batch > 0 && (number == 0 || c.Batch < number) {
			number = c.Batch
		}
	}
	if number == 0 {
		// A batch that lost a cluster as stale takes another, or a canary could prove nothing.
		number = last + 1
		if last > 0 && w.room(last) > 0 {
			number = last
		}
	}
	for i := range w.Clusters {
		if c := &w.Clusters[i]; c.Batch == number && c.Unfinished() {
			clusters = append(clusters, c)
		}
	}
	return number, clusters
}

func (w *Wave) room(batch int) int {
	room := w.BatchSize(batch, len(w.Clusters))
	for _, c := range w.Clusters {
		if c.Batch == batch && c.Phase != Stale {
			room--
		}
	}
	return room
}

// Fill brings the first unfinished batch up to its size, and returns its unfinished clusters.
func (w *Wave) Fill() []*Cluster {
	number, clusters := w.Batch()
	for i, room := 0, w.room(number); i < len(w.Clusters) && room > 0; i++ {
		if c := &w.Clusters[i]; c.Batch == 0 {
			c.Batch, clusters = number, append(clusters, c)
			room--
		}
	}
	return clusters
}

// Interval is the time between two looks at a soaking batch.
func (w *Wave) Interval() time.Duration {
	soak := time.Duration(w.Soak)
	return min(max(soak/10, time.Second), 5*time.Minute, soak)
}

// Record enters what became of a cluster in its turn, or at a look after so much more of its soak.
func (r *Rollout) Record(w *Wave, c *Cluster, outcome Outcome, soaked time.Duration) {
	c.Phase, c.Opens, c.Error = outcome.Phase, outcome.Opens, r.abridged(outcome.Error)
	if c.Phase != Watched {
		return
	}
	c.Soaked += spec.Duration(soaked)
	if c.Soaked >= w.Soak {
		c.Phase, c.Soaked = Passed, 0
	}
}

// abridged keeps a rollout within a payload, however many of its clusters fail.
func (r *Rollout) abridged(err *cloud.Error) *cloud.Error {
	const mostErrors, longest = 200, 500
	if err == nil || r.Count(Failed)+r.Count(Stale) > mostErrors {
		return nil
	}
	cut := func(text string) string {
		runes := []rune(text)
		return string(runes[:min(len(runes), longest)])
	}
	short := *err
	short.Message, short.Hint = cut(err.Message), cut(err.Hint)
	return &short
}
