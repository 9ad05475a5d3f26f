// Package result is what commands have to say. One model feeds the human views,
// the JSON output and the exit code, so the three cannot disagree.
//
// Scripts read the JSON form of these types: fields may be added, and none may
// change its meaning.
package result

import (
	"fmt"
	"runtime/debug"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/spec"
)

// Standing is how well something went. Of several, the greatest counts.
type Standing int

// The standings, from best to worst.
const (
	Done Standing = iota
	Changes
	Incomplete
	Refused
	Failed
)

// StandingOf tells a refusal from a failure.
func StandingOf(err *cloud.Error) Standing {
	if err != nil && (err.Class == cloud.Refused || err.Class == cloud.Foreign) {
		return Refused
	}
	return Failed
}

// CodeCrash is the code of a Crash.
const CodeCrash = "crash"

// Crash is the error for a panic. Call it where the panic is recovered, so that it has the stack.
func Crash(cause any) *cloud.Error {
	return &cloud.Error{
		Class: cloud.Transient, Code: CodeCrash, Message: fmt.Sprintf("panic: %v\n%s", cause, debug.Stack()),
		Hint: "this is a fault in Slipway; please report it. Running the command again is safe",
	}
}

// Document is the one object that a command prints with -o json.
type Document interface {
	Head() *Header
	Standing() Standing
}

// Header is what every document has.
type Header struct {
	FormatVersion int `json:"formatVersion"`
	// Error concerns the whole command, not one of its clusters.
	Error    *cloud.Error  `json:"error,omitempty"`
	Problems spec.Problems `json:"problems,omitempty"`
}

// Head implements Document.
func (h *Header) Head() *Header { return h }

// Standing implements Document.
func (h *Header) Standing() Standing { return Done }

// Report is the document of a command about clusters.
type Report struct {
	Header
	Engine   string    `json:"engine,omitempty"`
	Clusters []Cluster `json:"clusters"`
	Rollout  *Rollout  `json:"rollout,omitempty"`
	// Least is the standing of the report, unless a cluster fared worse.
	Least Standing `json:"-"`
	// Undeclared names the engine's clusters that a plan's files lack.
	Undeclared []string `json:"undeclared,omitempty"`
	// Warnings concern no one cluster.
	Warnings []string `json:"warnings,omitempty"`
}

// NewReport returns a report whose list is never null.
func NewReport(engine string, clusters ...Cluster) *Report {
	return &Report{Engine: engine, Clusters: append([]Cluster{}, clusters...)}
}

// Standing is that of the cluster that fared worst.
func (r *Report) Standing() Standing {
	worst := r.Least
	for _, cluster := range r.Clusters {
		worst = max(worst, cluster.Standing)
	}
	return worst
}

// Diagnosis is the document of doctor.
type Diagnosis struct {
	Header
	Checks []Check `json:"checks"`
}

// Check is one thing that doctor tried.
type Check struct {
	Name   string       `json:"name"`
	OK     bool         `json:"ok"`
	Detail string       `json:"detail,omitempty"`
	Error  *cloud.Error `json:"error,omitempty"`
}

// Standing implements Document.
func (d *Diagnosis) Standing() Standing {
	for _, check := range d.Checks {
		if !check.OK {
			return Failed
		}
	}
	return Done
}
