package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Result is how a command ended.
type Result struct {
	Args []string
	// Code is -1 if a signal ended the process.
	Code           int
	Stdout, Stderr string
	State          *os.ProcessState

	t testing.TB
}

func (r Result) String() string {
	return fmt.Sprintf("slipway %s\nexit code %d\nstdout:\n%s\nstderr:\n%s", strings.Join(r.Args, " "), r.Code, r.Stdout, r.Stderr)
}

// Output is stdout and then stderr.
func (r Result) Output() string { return r.Stdout + r.Stderr }

// Expect stops the test, showing all the output, unless the command exited so.
func (r Result) Expect(code int) Result {
	r.t.Helper()
	if r.Code != code {
		r.t.Fatalf("want exit code %d from %s", code, r)
	}
	return r
}

// Decode reads stdout, which must be exactly one JSON value.
func (r Result) Decode(into any) {
	r.t.Helper()
	require.NoError(r.t, json.Unmarshal([]byte(r.Stdout), into), "%s", r)
}

// Report reads the output of -o json, and checks what every such report promises.
func (r Result) Report() Report {
	r.t.Helper()
	var report Report
	r.Decode(&report)
	require.Equal(r.t, 1, report.FormatVersion, "%s", r)
	require.NotNil(r.t, report.Clusters, "clusters is not an array: %s", r)
	for _, cluster := range report.Clusters {
		require.NotNil(r.t, cluster.Steps, "steps is not an array: %s", r)
	}
	return report
}

// Cluster returns the report's entry for a name.
func (r Result) Cluster(name string) Cluster {
	r.t.Helper()
	for _, cluster := range r.Report().Clusters {
		if cluster.Name == name {
			return cluster
		}
	}
	r.t.Fatalf("no cluster %q in %s", name, r)
	return Cluster{}
}

// Report is the JSON of a command about clusters. It shares no type with the
// product, so that renaming a field there breaks the tests as it would a script.
type Report struct {
	FormatVersion int
	Engine        string
	Clusters      []Cluster
	Error         Error
	Problems      []Problem
}

// Cluster is one entry of a Report.
type Cluster struct {
	Name, State                             string
	Cloud, Account, Region, Tenant, Version string
	Owner                                   string
	Revision                                int
	Labels                                  map[string]string
	Steps, Drift                            []Step
	Error, Parked                           Error
	Unknown                                 []Unread
	Stuck                                   *Stuck
	Warnings                                []string
	Job                                     Job
	Jobs                                    []Job
	Suspended                               bool
	Mode, Unrepaired, Hold                  string
	Checked                                 time.Time
	Pause                                   *Pause
	Spec                                    json.RawMessage
	Kubeconfig                              string
}

// Stuck is a step that gets nowhere.
type Stuck struct {
	Step, Waiting string
	Since         time.Time
	Error         Error
}

// Actions lists the steps in order, each as "ACTION ID".
func (c Cluster) Actions() []string {
	actions := []string{}
	for _, step := range c.Steps {
		actions = append(actions, step.Action+" "+step.ID)
	}
	return actions
}

// Step is a step of a plan or a job.
type Step struct {
	ID, Action, Outcome, Note, Waiting string
	Disruptive                         bool
	Changes                            []Change
	Retries                            int
	LastRetry, Error                   Error
	Findings                           []string
}

// Change is one field of a diff.
type Change struct {
	Field    string
	From, To json.RawMessage
}

// Error is zero where the output has none.
type Error struct{ Class, Code, Message, RequestID, Hint string }

// Unread is a part that could not be read.
type Unread struct {
	ID    string
	Error Error
}

// Job is a job without its steps.
type Job struct {
	Number                                               int
	Kind, Outcome, By, CancelledBy, Summary, RunID, Link string
	What, Reason                                         string
	IgnoredFreeze                                        bool
	Started, Ended                                       time.Time
	Error                                                Error
}

// Pause is a hold on scheduled repair.
type Pause struct {
	By, Reason   string
	Since, Until time.Time
}

// Problem is one fault in a cluster file.
type Problem struct {
	File, Path, Message, Hint string
	Line, Column              int
}
