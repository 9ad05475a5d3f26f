package record

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/spec"
)

// State is a cluster's condition in one word.
type State string

// The states of a cluster.
const (
	StateReady      State = "ready"
	StateApplying   State = "applying"
	StateRepairing  State = "repairing"
	StateDestroying State = "destroying"
	StateForgetting State = "forgetting"
	StateDrifted    State = "drifted"
	// StateUnknown means that part of the cluster could not be read.
	StateUnknown   State = "unknown"
	StateFailed    State = "failed"
	StateCancelled State = "cancelled"
)

// Summary is a record in brief, which a list of workflows returns without a worker.
type Summary struct {
	Name     string            `json:"name"`
	Labels   map[string]string `json:"labels,omitempty"`
	Cloud    spec.Cloud        `json:"cloud"`
	Account  string            `json:"account"`
	Region   string            `json:"region"`
	Version  string            `json:"version"`
	Revision int               `json:"revision"`
	State    State             `json:"state"`
	// Error is the cause of a state of failed or unknown.
	Error *cloud.Error `json:"error,omitempty"`
	// WantedVersion is the spec's, while the control plane still runs Version.
	WantedVersion string `json:"wantedVersion,omitempty"`
	// Missing means that the last check found the cluster gone from its cloud.
	Missing bool `json:"missing,omitempty"`
	// FirstFound is when checks first found the cluster as it is, unless that is ready.
	FirstFound time.Time `json:"firstFound,omitzero"`
	// Outdated counts the nodes that the last check found out of date.
	Outdated int `json:"outdated,omitempty"`
	// Job is the one that runs or, failing that, ended last; without its steps.
	Job     *Job      `json:"job,omitempty"`
	Mode    spec.Mode `json:"mode,omitempty"`
	Checked time.Time `json:"checked,omitzero"`
	Pause   *Pause    `json:"pause,omitempty"`
	Hold    string    `json:"hold,omitempty"`
	// Every is the interval of the cluster's checks, if it has a schedule.
	Every spec.Duration `json:"every,omitempty"`
}

// Summary sums the record up.
func (r Record) Summary() Summary {
	summary := Summary{
		Name: r.Name, Labels: r.Spec.Metadata.Labels, Cloud: r.Spec.Spec.Cloud, Account: r.Spec.Spec.Account,
		Region: r.Spec.Spec.Region, Version: r.Spec.Spec.Version, Revision: r.Revision, Pause: r.Pause, Hold: r.Hold,
	}
	summary.State, summary.Error = r.state()
	if check := r.Findings(); check != nil && r.Running == nil {
		summary.Missing, summary.Outdated = ClusterMissing(check.Drift), check.Outdated
		if summary.State != StateReady {
			summary.FirstFound = check.Since
		}
	} else if summary.State == StateCancelled && r.stillMissing() {
		summary.Missing, summary.FirstFound = true, r.Check.Since
	}
	if runs := r.trailingVersion(); runs != "" {
		summary.Version, summary.WantedVersion = runs, summary.Version
	}
	job := r.Running
	if job == nil {
		job = r.LastJob()
	}
	if job != nil {
		brief := job.Brief()
		summary.Job = &brief
	}
	if reconcile := r.Spec.Spec.Reconcile; reconcile != nil {
		summary.Mode, summary.Every = spec.Report, reconcile.Every
		if reconcile.Mode != "" {
			summary.Mode = reconcile.Mode
		}
	}
	if r.Check != nil {
		summary.Checked = r.Check.At
	}
	return summary
}

// trailingVersion is the version that the control plane was last seen to run, if that trails the spec's.
func (r Record) trailingVersion() string {
	check := r.Findings()
	if check == nil || r.Running != nil || check.Error != nil || len(check.Unknown) > 0 {
		return r.Ledger.Items[ClusterStep].Version
	}
	for _, step := range check.Drift {
		for _, change := range step.Changes {
			var version string
			if step.ID == ClusterStep && change.Field == cloud.FieldVersion &&
				json.Unmarshal(change.From, &version) == nil {
				return version
			}
		}
	}
	return ""
}

// ClusterMissing reports whether a plan found that a cluster which we had is gone.
func ClusterMissing(steps []Step) bool {
	return slices.ContainsFunc(steps, func(step Step) bool { return step.ID == ClusterStep && step.Missing })
}

// stillMissing reports whether the last check found the cluster gone, and no job since can have made it again.
func (r Record) stillMissing() bool {
	if r.Check == nil || !ClusterMissing(r.Check.Drift) {
		return false
	}
	// Only a job that got as far as its steps has a summary. The ledger then has the new cluster, or its intent.
	began := slices.ContainsFunc(r.Jobs, func(job Job) bool { return job.Ended.After(r.Check.At) && job.Summary != "" })
	_, inDoubt := r.Ledger.Intents[ClusterStep]
	return !began || r.Ledger.Items[ClusterStep].ID == "" && !inDoubt
}

// Brief returns the job without what grows with its size.
func (j Job) Brief() Job {
	j.Steps, j.Unknown, j.Warnings = nil, nil, nil
	return j
}

// Findings returns the last check if no job has changed the cluster since, and nil otherwise.
func (r Record) Findings() *Check {
	if job := r.lastEffective(); r.Check == nil || job != nil && job.Ended.After(r.Check.At) {
		return nil
	}
	return r.Check
}

// lastEffective passes over jobs that were refused before they began.
func (r Record) lastEffective() *Job {
	for i := len(r.Jobs) - 1; i >= 0; i-- {
		if job := &r.Jobs[i]; job.Outcome != Refused || job.Summary != "" {
			return job
		}
	}
	return nil
}

func (r Record) state() (State, *cloud.Error) {
	if r.Running != nil {
		return map[Kind]State{
			Apply: StateApplying, Repair: StateRepairing, Destroy: StateDestroying, Forget: StateForgetting,
		}[r.Running.Kind], nil
	}
	job, check := r.lastEffective(), r.Findings()
	// A check that finds drift does not hide the failure of the job that left it.
	unfinished := job != nil && job.Outcome != Succeeded &&
		(check == nil || r.Destroying || r.Hold != "" && len(check.Drift) > 0)
	switch {
	case unfinished && job.Outcome == Cancelled:
		return StateCancelled, nil
	case unfinished && job.Outcome == Incomplete:
		return StateUnknown, job.Error
	case unfinished:
		return StateFailed, job.Error
	case check == nil:
		return StateReady, nil
	case check.Error != nil && check.Error.Class == cloud.Auth:
		return StateUnknown, check.Error
	case check.Error != nil:
		return StateDrifted, check.Error
	case len(check.Drift) > 0:
		return StateDrifted, nil
	case len(check.Unknown) > 0:
		return StateUnknown, check.Unknown[0].Error
	}
	return StateReady, nil
}
