// Package record is what the engine remembers of a cluster, and the names and
// messages by which its workflows are reached. The cloud is the truth about
// what exists; the record is the truth about what is wanted and whose it is.
//
// The JSON form of every type here is a stored format: fields may be added,
// and none may change its meaning.
package record

import (
	"time"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/spec"
)

// FormatVersion is the version of records, saved plans, exports and JSON output.
const FormatVersion = 1

// Record is everything that is remembered of one cluster.
type Record struct {
	Name string `json:"name"`
	// Owner marks the cluster's resources in the cloud.
	Owner string `json:"owner,omitempty"`
	// Revision counts the accepted jobs of people. Zero means that the record holds nothing yet.
	Revision int          `json:"revision,omitempty"`
	Spec     spec.Cluster `json:"spec,omitzero"`
	Location Location     `json:"location,omitzero"`
	Ledger   Ledger       `json:"ledger,omitzero"`
	// Destroying is set once a destroy has begun.
	Destroying bool `json:"destroying,omitempty"`

	// Hold says why scheduled repair is held until the next apply or resume.
	Hold  string `json:"hold,omitempty"`
	Pause *Pause `json:"pause,omitempty"`
	// FailedRepairs counts the repairs that failed in a row.
	FailedRepairs int    `json:"failedRepairs,omitempty"`
	Check         *Check `json:"check,omitempty"`
	// Scheduled is the interval of the cluster's schedule, or zero while it has none.
	Scheduled spec.Duration `json:"scheduled,omitempty"`

	// IdleRun is an ended run of the Cluster workflow that took nothing but checks. The next check deletes it.
	IdleRun string `json:"idleRun,omitempty"`

	// Staged is the claim of the last rollout that had the cluster.
	Staged *Staged `json:"staged,omitempty"`

	Running *Job `json:"running,omitempty"`
	// Jobs are the last that ended, oldest first. Only the newest keeps its steps.
	Jobs []Job `json:"jobs,omitempty"`
	// JobsLogged is the number of the last job whose end is in the event log.
	JobsLogged int `json:"jobsLogged,omitempty"`
	// Reported is the last event about what is wrong with the cluster, until that is put right.
	Reported *Reported `json:"reported,omitempty"`
}

// Reported lets a check tell a change from what the event log already has.
type Reported struct {
	Type EventType `json:"type"`
	// Digest is that of the steps and fields that had drifted.
	Digest string `json:"digest,omitempty"`
}

// ScheduleInDoubt is Record.Scheduled after a change to the schedule has failed.
const ScheduleInDoubt = spec.Duration(-1)

// Exists reports whether a spec has been accepted.
func (r Record) Exists() bool { return r.Revision > 0 }

// Stamp identifies the record as it is now.
func (r Record) Stamp() Stamp {
	if !r.Exists() {
		return Stamp{}
	}
	return Stamp{Owner: r.Owner, Revision: r.Revision}
}

// Interval is the one that the cluster's schedule should have, or zero if it should have none.
func (r Record) Interval() spec.Duration {
	if r.Spec.Spec.Reconcile == nil {
		return 0
	}
	return r.Spec.Spec.Reconcile.Every
}

// JobsEnded is the number of the job that ended last.
func (r Record) JobsEnded() int {
	if job := r.LastJob(); job != nil {
		return job.Number
	}
	return 0
}

// LastJob returns the job that ended last, or nil.
func (r Record) LastJob() *Job {
	if len(r.Jobs) == 0 {
		return nil
	}
	return &r.Jobs[len(r.Jobs)-1]
}

// Stamp names the state of a record that a request was made against.
type Stamp struct {
	Owner    string `json:"owner,omitempty"`
	Revision int    `json:"revision"`
}

// Location is where a cluster lives. The first apply pins it.
type Location struct {
	Cloud  spec.Cloud `json:"cloud"`
	Region string     `json:"region"`
	Name   string     `json:"name"`
	cloud.Place
}

// Pause is a person's hold on scheduled repair.
type Pause struct {
	By     string    `json:"by"`
	Reason string    `json:"reason,omitempty"`
	Since  time.Time `json:"since"`
	// Until is zero for a pause that does not expire.
	Until time.Time `json:"until,omitzero"`
	// Freeze also refuses people's jobs, unless their requests have IgnoreFreeze.
	Freeze bool `json:"freeze,omitempty"`
}

// Holds reports whether there is a pause in force.
func (p *Pause) Holds(now time.Time) bool {
	return p != nil && (p.Until.IsZero() || now.Before(p.Until))
}

// Check is what the last reconciliation found.
type Check struct {
	At time.Time `json:"at"`
	// Since is the time of the first of the checks in a row that found the same thing wrong, or else At.
	Since time.Time `json:"since,omitzero"`
	// Drift is the steps that an apply would take.
	Drift   []Step   `json:"drift,omitempty"`
	Unknown []Unread `json:"unknown,omitempty"`
	// Error is why nothing could be planned.
	Error *cloud.Error `json:"error,omitempty"`
	// Workflow is the id of the Reconcile workflow that made a scheduled check.
	Workflow string `json:"workflow,omitempty"`
	// Outdated counts the nodes that a roll would replace.
	Outdated int `json:"outdated,omitempty"`
	// Unrepaired says why the drift was only reported.
	Unrepaired string `json:"unrepaired,omitempty"`
	// Warnings are those of the plan, such as of undeclared pools and duplicates.
	Warnings []string `json:"warnings,omitempty"`
}

// Unread is a resource that is neither known to be there nor known to be gone.
type Unread struct {
	ID    string       `json:"id"`
	Error *cloud.Error `json:"error"`
}

// Export is the file that `slipway state export` writes.
type Export struct {
	FormatVersion int      `json:"formatVersion"`
	Records       []Record `json:"records"`
	Events        []Event  `json:"events,omitempty"`
}
