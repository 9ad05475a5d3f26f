package record

import (
	"time"

	"github.com/slipway/slipway/cloud"
)

// Kind is what a job is for.
type Kind string

// The kinds of job.
const (
	Apply Kind = "apply"
	// Repair is an apply that a check asked for, of steps that disturb nothing.
	Repair  Kind = "repair"
	Destroy Kind = "destroy"
	// Forget removes our markers and the record, and leaves the cluster running.
	Forget Kind = "forget"
)

// Outcome is how a job or one of its steps stands.
type Outcome string

// The outcomes of a job or a step.
const (
	// Pending steps have not begun.
	Pending   Outcome = "pending"
	Running   Outcome = "running"
	Succeeded Outcome = "succeeded"
	Failed    Outcome = "failed"
	// Skipped steps depended on one that did not succeed.
	Skipped   Outcome = "skipped"
	Cancelled Outcome = "cancelled"
	Refused   Outcome = "refused"
	// Incomplete jobs did all that they could, but part of the cluster could not be read.
	Incomplete Outcome = "incomplete"
)

// Job is one run of steps on a cluster.
type Job struct {
	// Number counts a record's jobs from 1.
	Number int    `json:"number"`
	Kind   Kind   `json:"kind"`
	By     string `json:"by"`
	// Reason is why, in the words of whoever asked.
	Reason string `json:"reason,omitempty"`
	// IgnoredFreeze means that the job began although the cluster was frozen.
	IgnoredFreeze bool `json:"ignoredFreeze,omitempty"`
	// Digest is that of the spec.
	Digest string `json:"digest"`
	// Asked is the Goal's kind with its flags. The first release left it out.
	Asked string `json:"asked,omitempty"`
	// RunID is the run of JobID that does the work, if the job got as far as its steps, and
	// ClusterRunID the run of ClusterID that admitted it, which closes once the job is in the record.
	RunID        string    `json:"runId,omitempty"`
	ClusterRunID string    `json:"clusterRunId,omitempty"`
	Started      time.Time `json:"started"`
	Ended        time.Time `json:"ended,omitzero"`
	CancelledBy  string    `json:"cancelledBy,omitempty"`
	CancelReason string    `json:"cancelReason,omitempty"`
	// Summary counts the steps by action.
	Summary string `json:"summary,omitempty"`
	// What names the steps and their fields, on one short line. The first release left it out.
	What string `json:"what,omitempty"`
	Report
}

// Report is how a job's work stands.
type Report struct {
	Outcome Outcome `json:"outcome"`
	// Waiting says what the job waits for before it has steps.
	Waiting  string       `json:"waiting,omitempty"`
	Error    *cloud.Error `json:"error,omitempty"`
	Steps    []StepReport `json:"steps,omitempty"`
	Unknown  []Unread     `json:"unknown,omitempty"`
	Warnings []string     `json:"warnings,omitempty"`
}

// StepReport is how one step stands.
type StepReport struct {
	Step
	Outcome Outcome   `json:"outcome"`
	Started time.Time `json:"started,omitzero"`
	Ended   time.Time `json:"ended,omitzero"`
	Activity
	// Error is why the step failed.
	Error *cloud.Error `json:"error,omitempty"`
}

// Activity is what a step is doing. A running step's is in its activity's heartbeat.
type Activity struct {
	// Waiting says what for, and Since since when.
	Waiting string    `json:"waiting,omitempty"`
	Since   time.Time `json:"since,omitzero"`
	Nodes   *Count    `json:"nodes,omitempty"`
	// Retries counts attempts that failed, and LastRetry is why the last one did.
	Retries   int          `json:"retries,omitempty"`
	LastRetry *cloud.Error `json:"lastRetry,omitempty"`
	// Findings are what the last diagnosis found.
	Findings []string `json:"findings,omitempty"`
}

// Count is how many nodes are ready, of those wanted.
type Count struct {
	Ready  int `json:"ready"`
	Wanted int `json:"wanted"`
}
