package record

import (
	"time"

	"github.com/slipway/slipway/spec"
)

// Schedule asks for a cluster's checks at an interval or, with none, for their end.
type Schedule struct {
	Name  string        `json:"name"`
	Every spec.Duration `json:"every,omitempty"`
}

// Tick is the input of the Reconcile workflow.
type Tick struct {
	Name string `json:"name"`
	// By is empty for the schedule's own ticks.
	By     string `json:"by,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// Finding is a check's message to the record.
type Finding struct {
	Check Check `json:"check"`
	// Repair holds the steps that a repair may take, and the stamp that the check was made against.
	Repair Approval `json:"repair"`
	// AfterJob is the number of the last job that had ended when the check began.
	AfterJob int `json:"afterJob"`
	// WindowOpen says whether a repair may start, and WindowEnds, unless zero, until when.
	WindowOpen bool      `json:"windowOpen"`
	WindowEnds time.Time `json:"windowEnds,omitzero"`
	By         string    `json:"by,omitempty"`
	Reason     string    `json:"reason,omitempty"`
}

// Verdict is the output of the Reconcile workflow.
type Verdict struct {
	// Skipped says why nothing was checked or recorded.
	Skipped string `json:"skipped,omitempty"`
	Check   *Check `json:"check,omitempty"`
	// Repair is the job that the check started.
	Repair *Job `json:"repair,omitempty"`
}
