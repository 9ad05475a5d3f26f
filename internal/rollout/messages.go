package rollout

import (
	"time"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
)

// What a rollout's workflow can be asked.
const (
	// Query returns the Rollout.
	Query = "rollout"
	// MayStartQuery takes a rollout's ID, and returns whether it may start a job now.
	MayStartQuery = "mayStart"
	// SteerUpdate takes a Command.
	SteerUpdate = "steer"
)

// What a rollout asks of a record.
const (
	// StageUpdate takes a Staging and returns a Staged.
	StageUpdate = "stage"
	// TurnUpdate takes a Start and returns a record.Admission.
	TurnUpdate = "turn"
	// ReleaseUpdate takes a rollout's ID, and returns whether that rollout had begun no job there.
	ReleaseUpdate = "release"
)

// Activity types.
const (
	// ApplyActivity takes a Turn and returns an Outcome.
	ApplyActivity = "ApplyCluster"
	// HealthActivity takes a Look and returns an Outcome for each cluster.
	HealthActivity = "CheckHealth"
	// ReleaseActivity takes a Look, drops the clusters' staged specs, and names those that had no job.
	ReleaseActivity = "ReleaseClusters"
)

// Staging asks a record to keep a request until its cluster's turn.
type Staging struct {
	Rollout string         `json:"rollout"`
	ID      string         `json:"id"`
	Request record.Request `json:"request"`
	// Over has the IDs of rollouts that are known to have ended. That spares each of them a write to every record.
	Over []string `json:"over,omitempty"`
}

// Staged answers a Staging. It is empty if that was done.
type Staged struct {
	// Holder is the claim of another rollout, without its request.
	Holder  *record.Staged `json:"holder,omitempty"`
	Refusal *cloud.Error   `json:"refusal,omitempty"`
}

// Start asks a record for the job that is staged with it.
type Start struct {
	ID      string            `json:"id"`
	Attempt int               `json:"attempt"`
	Before  *record.Workloads `json:"before,omitempty"`
}

// Turn is one try at one cluster.
type Turn struct {
	Rollout string `json:"rollout"`
	ID      string `json:"id"`
	Cluster string `json:"cluster"`
	Digest  string `json:"digest"`
	Attempt int    `json:"attempt,omitempty"`
	// Checks are those of the wave, and Needed those of all waves, which must exist before anything changes.
	Checks []string `json:"checks,omitempty"`
	Needed []string `json:"needed,omitempty"`
}

// Look is one look at some clusters.
type Look struct {
	Rollout  string   `json:"rollout"`
	ID       string   `json:"id"`
	Clusters []string `json:"clusters"`
	Checks   []string `json:"checks,omitempty"`
}

// Outcome is the phase that a cluster is now in: Watched if all is well, and Queued if its job may not start yet.
type Outcome struct {
	Phase Phase        `json:"phase,omitempty"`
	Opens time.Time    `json:"opens,omitzero"`
	Error *cloud.Error `json:"error,omitempty"`
}

// Overtaken says why a record is no longer a rollout's to change, or is nil.
func Overtaken(rec record.Record, id string) *cloud.Error {
	const hint = "the rollout leaves it as it is; plan again to see what it lacks"
	switch {
	case rec.Staged == nil || rec.Staged.ID != id:
		return record.Refusal(record.CodeStale, "its record has been removed or replaced since the rollout began").
			WithHint(hint)
	case rec.Staged.Stamp != rec.Stamp():
		return record.Refusal(record.CodeStale, "another job has changed it since the rollout began").WithHint(hint)
	}
	return nil
}
