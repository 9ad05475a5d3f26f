package record

import (
	"cmp"
	"fmt"
	"time"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/spec"
)

// Refusal makes an error of class refused.
func Refusal(code, format string, args ...any) *cloud.Error {
	return &cloud.Error{Class: cloud.Refused, Code: code, Message: fmt.Sprintf(format, args...)}
}

// Unrecorded is the error for a name that the engine does not know.
func Unrecorded(name string) *cloud.Error {
	return cloud.Errorf(cloud.NotFound, "this engine has no cluster named %q", name).
		WithHint("`slipway status` lists those that it has")
}

// Goal is what a plan or a job is for.
type Goal struct {
	Name string `json:"name"`
	Kind Kind   `json:"kind"`
	// Spec is set for an apply. Other kinds use the record's.
	Spec *spec.Cluster `json:"spec,omitempty"`
	// Adopt lets an apply take over a namesake, changing nothing but markers.
	Adopt bool `json:"adopt,omitempty"`
	// AdoptUnowned is Adopt for a namesake that no other owner has marked. Without one, the apply is as any other.
	AdoptUnowned bool `json:"adoptUnowned,omitempty"`
	// KeepMarkers lets a forget leave the cloud alone, for when it cannot be reached.
	KeepMarkers bool `json:"keepMarkers,omitempty"`
	// Roll has an apply of the recorded spec replace nodes too.
	Roll *RollRequest `json:"roll,omitempty"`
	// IgnoreWindow lets disruptive steps run outside the maintenance window.
	IgnoreWindow bool `json:"ignoreWindow,omitempty"`
}

// RollRequest says which nodes to replace.
type RollRequest struct {
	// Pool is empty for every pool.
	Pool string `json:"pool,omitempty"`
	// All takes the nodes that are up to date too.
	All bool `json:"all,omitempty"`
}

// Preview is a plan as a person sees it. The Plan workflow takes Goals, and
// returns one for each of as many, from the first, as a payload holds.
type Preview struct {
	Name string `json:"name"`
	// Approval holds the steps, in order.
	Approval Approval `json:"approval"`
	Unknown  []Unread `json:"unknown,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	// RecordChanges are to the fields of the spec that only the engine keeps, such as protect.
	RecordChanges []Change `json:"recordChanges,omitempty"`
	// Error is why there is no plan.
	Error *cloud.Error `json:"error,omitempty"`
	// Current means that a job would change nothing, not even the record.
	Current bool `json:"current,omitempty"`
	// Running is the job that the cluster has now.
	Running *Job `json:"running,omitempty"`
	// Joins means that Running is the very job that the goal asks for, which a request would join.
	Joins bool `json:"joins,omitempty"`
	// Freeze is the one in force, which refuses a request without IgnoreFreeze.
	Freeze *Pause `json:"freeze,omitempty"`
	// Account is the spec's or, for a goal without one, the record's.
	Account string `json:"account,omitempty"`
}

// Request asks for a job.
type Request struct {
	Goal
	Approval Approval `json:"approval,omitzero"`
	By       string   `json:"by"`
	// Reason and IgnoreFreeze are no part of the Goal, so a request that differs only in them joins its job.
	Reason       string `json:"reason,omitempty"`
	IgnoreFreeze bool   `json:"ignoreFreeze,omitempty"`
}

// MaxReason is the most bytes in the reason that a person gives.
const MaxReason = 500

// Admission answers a Request, with one of Job, Refusal and Yielding.
type Admission struct {
	Job *Job `json:"job,omitempty"`
	// Joined means that the same job was already running.
	Joined  bool         `json:"joined,omitempty"`
	Refusal *cloud.Error `json:"refusal,omitempty"`
	// Yielding is a repair that is being stopped to make way. Send the request again once it has ended.
	Yielding *Job `json:"yielding,omitempty"`
}

// Asked tells goals apart that differ in more than their specs, as in "apply --adopt".
func (g Goal) Asked() string {
	asked := string(g.Kind)
	switch {
	case g.Adopt:
		asked += " --adopt"
	case g.AdoptUnowned:
		asked += " --adopt-all"
	case g.KeepMarkers:
		asked += " --keep-markers"
	case g.Roll != nil:
		asked = "roll"
		if g.Roll.Pool != "" {
			asked += " --pool " + g.Roll.Pool
		}
		if g.Roll.All {
			asked += " --all"
		}
	}
	if g.IgnoreWindow {
		asked += " --ignore-window"
	}
	return asked
}

// Joins reports whether a request for a goal, whose spec has this digest, asks for this very job.
func (j Job) Joins(goal Goal, digest string) bool {
	return j.Same(goal.Kind, digest) && (j.Asked == "" || j.Asked == goal.Asked())
}

// Same reports whether the job is of this kind and spec digest.
func (j Job) Same(kind Kind, digest string) bool { return j.Kind == kind && j.Digest == digest }

// Busy is the refusal of any other request while the job runs.
func (j Job) Busy(name string) *cloud.Error {
	return Refusal(CodeBusy, "another job is running: %s #%d, started by %s at %s",
		cmp.Or(j.Asked, string(j.Kind)), j.Number, j.By, j.Started.UTC().Format(time.RFC3339)).WithHint(
		"run the same command again to finish it, follow it with `slipway watch %[1]s`, "+
			"or stop it with `slipway cancel %[1]s`", name)
}

// Cancellation asks that a cluster's job stop.
type Cancellation struct {
	By     string `json:"by"`
	Reason string `json:"reason,omitempty"`
}

// Resumption asks that scheduled repair be released.
type Resumption struct {
	By     string `json:"by"`
	Reason string `json:"reason,omitempty"`
	// Unfreeze ends a freeze too. The first release, which shows a freeze as a pause, never sets it.
	Unfreeze bool `json:"unfreeze,omitempty"`
}

// Import gives an engine an exported record. The first release sends the Record alone.
type Import struct {
	Record
	By     string `json:"by,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// Order is the first input of a job.
type Order struct {
	Request Request `json:"request"`
	Record  Record  `json:"record"`
}

// Note is what a job has to add to the record.
type Note struct {
	Accepted *Acceptance `json:"accepted,omitempty"`
	Entries  []Entry     `json:"entries,omitempty"`
}

// Acceptance says that a job has passed its approval check.
type Acceptance struct {
	Location Location `json:"location"`
	Ledger   Ledger   `json:"ledger"`
}

// Result is a job's output. If the job failed it is the details of its error.
type Result struct {
	Report Report `json:"report"`
	// Note holds what had not been sent yet.
	Note Note `json:"note,omitzero"`
}
