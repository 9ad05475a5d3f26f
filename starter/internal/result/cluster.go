package result

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/engine"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// The states that commands report beyond those of a record.
const (
	StateValid      record.State = "valid"
	StateUnchanged  record.State = "unchanged"
	StatePlanned    record.State = "planned"
	StateQueued     record.State = "queued"
	StateRefused    record.State = "refused"
	StateDestroyed  record.State = "destroyed"
	StateForgotten  record.State = "forgotten"
	StateAbsent     record.State = "absent"
	StateDiscovered record.State = "discovered"
	StateImported   record.State = "imported"
	StateExported   record.State = "exported"
)

// Cluster is all that a command has to say of one cluster.
type Cluster struct {
	Name     string          `json:"name"`
	State    record.State    `json:"state"`
	Steps    Steps           `json:"steps"`
	Error    *cloud.Error    `json:"error"`
	Unknown  []record.Unread `json:"unknown,omitempty"`
	Warnings []string        `json:"warnings,omitempty"`
	// RecordOnly means that a plan has no steps, and that its job would still change the record.
	RecordOnly bool `json:"recordOnly,omitempty"`
	// RecordChanges are to the fields that only the engine keeps, such as protect.
	RecordChanges []record.Change `json:"recordChanges,omitempty"`
	// NodesAdded and NodesRemoved are a plan's totals.
	NodesAdded   int `json:"nodesAdded,omitempty"`
	NodesRemoved int `json:"nodesRemoved,omitempty"`
	// NodesRebuilt are those that count in both, and are rebuilt in place.
	NodesRebuilt int `json:"nodesRebuilt,omitempty"`
	// NodesDrained is the plan's total too, and NodesSurge the most that any one pool has above today's size.
	NodesDrained int `json:"nodesDrained,omitempty"`
	NodesSurge   int `json:"nodesSurge,omitempty"`
	// Outdated counts the nodes that the last check found out of date.
	Outdated int `json:"outdated,omitempty"`
	// Missing means that the cluster is gone from its cloud.
	Missing bool `json:"missing,omitempty"`
	// FirstFound is when checks first found it as it is, unless that is ready.
	FirstFound time.Time `json:"firstFound,omitzero"`
	// WantedVersion is the spec's, while the control plane still runs Version.
	WantedVersion string `json:"wantedVersion,omitempty"`

	Cloud    spec.Cloud        `json:"cloud,omitempty"`
	Account  string            `json:"account,omitempty"`
	Region   string            `json:"region,omitempty"`
	Tenant   string            `json:"tenant,omitempty"`
	Version  string            `json:"version,omitempty"`
	Labels   map[string]string `json:"labels,omitempty"`
	Revision int               `json:"revision,omitempty"`
	Owner    string            `json:"owner,omitempty"`

	Job  *Job  `json:"job,omitempty"`
	Jobs []Job `json:"jobs,omitzero"`
	// Planning is how the job's own plan stands, while it has no steps yet.
	Planning Attempt `json:"planning,omitzero"`
	// Waiting is what the job waits for before it can make that plan.
	Waiting string `json:"waiting,omitempty"`
	// Suspended means that the job is unfinished and that no process works on it.
	Suspended bool `json:"suspended,omitempty"`
	// Parked is the failure of the whole account that the job is sitting out.
	Parked *cloud.Error `json:"parked,omitempty"`
	// Stuck is the step that keeps the job from getting anywhere.
	Stuck *Stuck `json:"stuck,omitempty"`

	Mode       spec.Mode     `json:"mode,omitempty"`
	Checked    time.Time     `json:"checked,omitzero"`
	Drift      []record.Step `json:"drift,omitempty"`
	Unrepaired string        `json:"unrepaired,omitempty"`
	Pause      *record.Pause `json:"pause,omitempty"`
	Hold       string        `json:"hold,omitempty"`

	Spec       *spec.Cluster `json:"spec,omitempty"`
	Kubeconfig string        `json:"kubeconfig,omitempty"`

	Standing Standing `json:"-"`
}

// Working reports whether the cluster's job has begun and not ended.
func (c Cluster) Working() bool { return c.Job != nil && c.Job.Outcome == record.Running }

// Stuck is a step that gets nowhere.
type Stuck = engine.Stuck

// InTrouble reports whether the cluster needs somebody. Drift alone does not count, nor a job that was cancelled.
func (c Cluster) InTrouble() bool {
	return c.State == record.StateFailed || c.State == record.StateUnknown || c.Error != nil ||
		c.Missing || c.Suspended || c.Stuck != nil || c.Parked != nil
}

// Unfinished reports whether there is a job to wait for, begun or not.
func (c Cluster) Unfinished() bool { return c.State == StateQueued || c.Working() }

// HowToResume is the advice for a job that is Suspended.
func (c Cluster) HowToResume() string {
	command := fmt.Sprintf("the same `slipway %s` again", c.Job.Kind)
	if c.Job.Kind == record.Repair {
		command = fmt.Sprintf("`slipway reconcile %s`", c.Name)
	}
	return fmt.Sprintf("to resume it, run %s, or `slipway serve`; to give up, run `slipway cancel %s`", command, c.Name)
}

// Disruptive returns the steps that disturb running workloads.
func (c Cluster) Disruptive() (steps Steps) {
	for _, step := range c.Steps {
		if step.Disruptive {
			steps = append(steps, step)
		}
	}
	return steps
}

// Step is a step of a plan or a job.
type Step struct {
	record.StepReport
	Attempt Attempt `json:"attempt,omitzero"`
}

// Attempt is the try that is under way, or due.
type Attempt struct {
	Number int       `json:"number"`
	Next   time.Time `json:"next,omitzero"`
	// Error is how the try before it ended.
	Error *cloud.Error `json:"error,omitempty"`
}

// Steps is a list that is never null in JSON.
type Steps []Step

// MarshalJSON implements json.Marshaler.
func (s Steps) MarshalJSON() ([]byte, error) { return json.Marshal(append([]Step{}, s...)) }

// Pending returns steps that have not begun.
func Pending(planned []record.Step) Steps {
	steps := make(Steps, len(planned))
	for i, step := range unbound(planned) {
		steps[i].StepReport = record.StepReport{Step: step, Outcome: record.Pending}
	}
	return steps
}

// unbound leaves out the bindings, which tell a reader nothing.
func unbound(steps []record.Step) []record.Step {
	steps = slices.Clone(steps)
	for i := range steps {
		steps[i].Binding = nil
	}
	return steps
}

// Job is a job without its steps.
type Job struct {
	Number      int            `json:"number"`
	Kind        record.Kind    `json:"kind"`
	Outcome     record.Outcome `json:"outcome"`
	By          string         `json:"by"`
	Started     time.Time      `json:"started"`
	Ended       time.Time      `json:"ended,omitzero"`
	CancelledBy string         `json:"cancelledBy,omitempty"`
	Summary     string         `json:"summary,omitempty"`
	Error       *cloud.Error   `json:"error,omitempty"`
	RunID       string         `json:"runId,omitempty"`
	// Link is the job's page in the web UI.
	Link string `json:"link,omitempty"`

	// What names the steps and their fields, where Summary counts them.
	What          string `json:"what,omitempty"`
	Reason        string `json:"reason,omitempty"`
	CancelReason  string `json:"cancelReason,omitempty"`
	IgnoredFreeze bool   `json:"ignoredFreeze,omitempty"`

	clusterRunID string
}

// JobOf leaves a job's steps out.
func JobOf(job record.Job) Job {
	return Job{
		Number: job.Number, Kind: job.Kind, Outcome: job.Outcome, By: job.By, Started: job.Started, Ended: job.Ended,
		CancelledBy: job.CancelledBy, Summary: job.Summary, Error: job.Error, RunID: job.RunID,
		What: job.What, Reason: job.Reason, CancelReason: job.CancelReason, IgnoredFreeze: job.IgnoredFreeze,
		clusterRunID: job.ClusterRunID,
	}
}
