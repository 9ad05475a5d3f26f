package record

// RolloutWorkflow is the type of the workflow that takes one change through many clusters.
const RolloutWorkflow = "Rollout"

// RolloutID is the id of a rollout's workflow.
func RolloutID(name string) string { return "rollout/" + name }

// Staged is a rollout's claim on a cluster. It keeps other rollouts out while its own is open, and no apply.
// Checks and repairs never read it, so they cannot move a cluster ahead of its wave.
type Staged struct {
	Rollout string `json:"rollout"`
	// ID tells the rollout from earlier ones of its name.
	ID string `json:"id"`
	// Request is the job to run in the cluster's turn, until that has succeeded.
	Request *Request `json:"request,omitempty"`
	// Stamp follows the rollout's own jobs, so any other that is accepted leaves it behind.
	Stamp Stamp `json:"stamp"`
	// Job is the number of the job that the rollout began last, and Attempt the try that it was.
	Job     int `json:"job,omitempty"`
	Attempt int `json:"attempt,omitempty"`
	// Before is how the workloads stood before the first try, if the cluster's API could be reached.
	Before *Workloads `json:"before,omitempty"`
}

// Workloads is how ready a cluster's Deployments, StatefulSets and DaemonSets are.
type Workloads struct {
	// Lacking counts the ready pods that each one lacks, if any, under its kind, namespace and name.
	Lacking map[string]int `json:"lacking,omitempty"`
}
