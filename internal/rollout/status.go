package rollout

import (
	"fmt"
	"slices"
	"time"
)

// Status returns how the rollout stands and, unless it is over, what it waits for.
func (r *Rollout) Status() (State, string) {
	wave, applying := r.Current(), r.Count(Applying)
	switch {
	case r.Abort != nil:
		return Aborted, ""
	case !r.Begun:
		return Waiting, "its command to stage the specs; if that has ended, run it again"
	case r.Halts() && applying > 0:
		return Running, fmt.Sprintf("the jobs in flight, before it halts: %d", applying)
	case r.Halts():
		return Halted, fmt.Sprintf("`slipway rollout resume %s`, or abort: %d failed, and maxFailures is %d",
			r.Name, r.Count(Failed), r.MaxFailures)
	case wave == nil:
		return Succeeded, ""
	case r.Pause != nil:
		return Paused, fmt.Sprintf("`slipway rollout resume %s`", r.Name)
	case wave.Gated():
		return Waiting, fmt.Sprintf("approval of wave %s: `slipway rollout approve %s`", wave.Name, r.Name)
	}
	return wave.status()
}

func (w *Wave) status() (State, string) {
	number, clusters := w.Batch()
	batch := fmt.Sprintf("batch %d of wave %s", number, w.Name)
	var (
		next   *Cluster
		soaked = w.Soak
	)
	for _, c := range clusters {
		switch {
		case c.Phase == Watched:
			soaked = min(soaked, c.Soaked)
		case c.Opens.IsZero():
			return Running, "the jobs of " + batch
		case next == nil || c.Opens.Before(next.Opens):
			next = c
		}
	}
	switch {
	case len(clusters) == 0:
		return Running, "the jobs of " + batch
	case next != nil:
		return Waiting, fmt.Sprintf("the maintenance window of %s, which opens at %s",
			next.Name, next.Opens.UTC().Format(time.RFC3339))
	}
	return Soaking, fmt.Sprintf("%s to stay healthy for %s more", batch, time.Duration(w.Soak-soaked))
}

// StateOf returns how one of the rollout's waves stands.
func (r *Rollout) StateOf(wave *Wave) State {
	state, _ := r.Status()
	unfinished := slices.ContainsFunc(wave.Clusters, Cluster.Unfinished)
	begun := slices.ContainsFunc(wave.Clusters, func(c Cluster) bool { return c.Batch > 0 })
	switch {
	case r.Halts() && wave.Count(Failed) > 0:
		return state
	case !unfinished:
		return Succeeded
	case begun || wave == r.Current() && !r.Halts() && r.Abort == nil:
		return state
	}
	return Pending
}

// Tally counts the wave's clusters by phase, in words.
func (w *Wave) Tally() string {
	tally := fmt.Sprintf("%d/%d passed", w.Count(Passed), len(w.Clusters))
	for _, phase := range []Phase{Applying, Watched, Failed, Stale} {
		if count := w.Count(phase); count > 0 {
			tally += fmt.Sprintf(", %d %s", count, phase)
		}
	}
	return tally
}

// String gives who, when and why.
func (d Decision) String() string {
	text := fmt.Sprintf("by %s at %s", d.By, d.At.UTC().Format(time.RFC3339))
	if d.Reason != "" {
		text += ": " + d.Reason
	}
	return text
}
