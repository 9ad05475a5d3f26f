package result

import (
	"slices"
	"time"

	"github.com/slipway/slipway/internal/rollout"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// The states that only a rollout's clusters have.
const (
	StateSoaking record.State = "soaking"
	StateStale   record.State = "stale"
)

// Rollout is all that a command has to say of a rollout, other than of each cluster.
type Rollout struct {
	Name  string        `json:"name"`
	State rollout.State `json:"state"`
	// Waiting says what for.
	Waiting string `json:"waiting,omitempty"`
	// Suspended means that it could go on, and that no process works on it.
	Suspended   bool              `json:"suspended,omitempty"`
	MaxFailures int               `json:"maxFailures"`
	By          string            `json:"by,omitempty"`
	Started     time.Time         `json:"started,omitzero"`
	Ended       time.Time         `json:"ended,omitzero"`
	Pause       *rollout.Decision `json:"pause,omitempty"`
	Resume      *rollout.Decision `json:"resume,omitempty"`
	Abort       *rollout.Decision `json:"abort,omitempty"`
	Link        string            `json:"link,omitempty"`
	Waves       []Wave            `json:"waves"`
}

// Wave is one of a rollout's waves.
type Wave struct {
	Name  string        `json:"name"`
	State rollout.State `json:"state"`
	// Clusters names those that it changes, in order.
	Clusters []string `json:"clusters"`
	Passed   int      `json:"passed"`
	// Batches are the sizes that the file gives for so many clusters.
	Batches  []int             `json:"batches,omitempty"`
	Soak     spec.Duration     `json:"soak,omitempty"`
	Checks   []string          `json:"checks,omitempty"`
	Approve  bool              `json:"approve,omitempty"`
	Approval *rollout.Decision `json:"approval,omitempty"`

	Tally string `json:"-"`
}

// RolloutList is the document of rollout list.
type RolloutList struct {
	Header
	Engine   string     `json:"engine"`
	Rollouts []*Rollout `json:"rollouts"`
}

// RolloutOf describes a rollout. Hosted says that its engine ends with this command.
func RolloutOf(r *rollout.Rollout, hosted bool) *Rollout {
	shown := &Rollout{
		Name: r.Name, MaxFailures: r.MaxFailures, By: r.By, Started: r.Started, Ended: r.Ended,
		Pause: r.Pause, Resume: r.Resume, Abort: r.Abort,
	}
	shown.State, shown.Waiting = r.Status()
	atRest := []rollout.State{rollout.Succeeded, rollout.Halted, rollout.Aborted}
	shown.Suspended = hosted && !slices.Contains(atRest, shown.State)
	for i := range r.Waves {
		shown.Waves = append(shown.Waves, waveOf(&r.Waves[i], r.StateOf(&r.Waves[i])))
	}
	return shown
}

// PlannedRollout describes a rollout that nobody has begun.
func PlannedRollout(r *rollout.Rollout) *Rollout {
	shown := &Rollout{Name: r.Name, State: rollout.Pending, MaxFailures: r.MaxFailures}
	for i := range r.Waves {
		shown.Waves = append(shown.Waves, waveOf(&r.Waves[i], rollout.Pending))
	}
	return shown
}

func waveOf(w *rollout.Wave, state rollout.State) Wave {
	wave := Wave{
		Name: w.Name, State: state, Clusters: []string{}, Passed: w.Count(rollout.Passed), Tally: w.Tally(),
		Soak: w.Soak, Checks: w.Checks, Approve: w.Approve, Approval: w.Approval,
	}
	for _, c := range w.Clusters {
		wave.Clusters = append(wave.Clusters, c.Name)
	}
	for left := len(w.Clusters); left > 0; {
		size := min(left, w.BatchSize(len(wave.Batches)+1, len(w.Clusters)))
		wave.Batches, left = append(wave.Batches, size), left-size
	}
	return wave
}

var phaseStates = map[rollout.Phase]record.State{
	rollout.Queued: StateQueued, rollout.Applying: record.StateApplying, rollout.Watched: StateSoaking,
	rollout.Passed: record.StateReady, rollout.Failed: record.StateFailed, rollout.Stale: StateStale,
}

// ClustersOf describes a rollout's clusters, followed by those of its plan that it does not change.
// None has a standing, since the rollout's own decides how a command exits.
func ClustersOf(r *rollout.Rollout, planned []Cluster) (clusters []Cluster) {
	known := map[string]Cluster{}
	for _, c := range planned {
		known[c.Name] = Cluster{
			Name: c.Name, State: c.State, Cloud: c.Cloud, Account: c.Account, Region: c.Region, Labels: c.Labels,
		}
	}
	for _, wave := range r.Waves {
		for _, member := range wave.Clusters {
			c := known[member.Name]
			delete(known, member.Name)
			c.Name, c.State, c.Error = member.Name, phaseStates[member.Phase], member.Error
			clusters = append(clusters, c)
		}
	}
	for _, c := range planned {
		if unchanged, left := known[c.Name]; left {
			clusters = append(clusters, unchanged)
		}
	}
	return clusters
}
