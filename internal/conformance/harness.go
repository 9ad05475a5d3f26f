// Package conformance is the one suite that every adapter passes. It drives the
// real planner and step logic through an adapter, over HTTP, against that
// cloud's simulator, with a plain loop in Temporal's place.
//
//	conformance.Run(t, Driver(), "../../examples/ibm.yaml")               // the whole suite
//	conformance.LifeCycle(t, Driver(), "../../examples/ibm.yaml", "variant") // its first part, under faults
//
// A Harness serves for a cloud's own tests:
//
//	h := conformance.New(t, Driver(), "../../examples/ibm.yaml", "some-fault")
//	h.Spec.Spec.Pools[0].Flavor = "other"
//	result := h.Apply()
package conformance

import (
	"crypto/rand"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/sim"
	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/internal/step"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// Harness is one cluster, its record and a simulator of its own.
type Harness struct {
	// Spec is what the next plan or apply asks for.
	Spec spec.Cluster
	Sim  simclient.Client
	// Account is the spec's account, and Env its variables. Call Reconnect after changing the account.
	Account cloud.Account
	Env     map[string]string
	Record  record.Record
	// Patience is how long a step may take. Shorten it where one is meant to fail.
	Patience time.Duration
	// StopAt is a class of error that ends a job, although it would be retried.
	StopAt    cloud.Class
	Connector *cloud.Connector

	t      *testing.T
	driver cloud.Driver
	trace  io.Writer
	// mortal jobs are cut off after their first write.
	mortal bool
}

// Result is how a job went.
type Result struct {
	Plan step.Planned
	// Err is the plan's error, or that of the step at which the job stopped.
	Err *cloud.Error
	// Retries are the errors after which an attempt was made again.
	Retries  []*cloud.Error
	Findings []string
}

const millisecond = spec.Duration(time.Millisecond)

// New loads an example, and starts a simulator with the named faults on.
func New(t *testing.T, driver cloud.Driver, example string, faults ...string) *Harness {
	t.Helper()
	clusters, err := spec.Load([]string{example}, false, nil)
	require.NoError(t, err)
	h := &Harness{t: t, driver: driver, Spec: clusters[0], Patience: 30 * time.Second}
	h.Sim = simclient.Start(t, sim.Options{Speed: 30000, Faults: faults})
	h.Env = sim.Env(string(h.Spec.Spec.Cloud))
	h.Record = record.Record{Name: h.Spec.Metadata.Name, Owner: "conformance0conformance001"}
	h.Account = cloud.Account{
		Simulator: h.Sim.URL,
		Budget:    &cloud.Budget{},
		Variables: func(_ spec.Cloud, name string) string { return h.Env[name] },
		// No attempt overlaps another here, so Settle need only cover the simulator's lag.
		Timing: cloud.Timing{
			Poll: 4 * millisecond, Retry: 4 * millisecond, SlowRetry: 40 * millisecond,
			Absence: 2 * millisecond, Read: 300 * millisecond,
			Send: 20000 * millisecond, Request: 20000 * millisecond, Settle: 400 * millisecond,
		},
	}
	h.Reconnect()
	return h
}

// Reconnect starts over as a new worker would, with nothing cached.
func (h *Harness) Reconnect() {
	h.Connector = &cloud.Connector{
		Drivers: map[spec.Cloud]cloud.Driver{h.Spec.Spec.Cloud: h.driver},
		Builtin: map[string]cloud.Account{h.Spec.Spec.Account: h.Account},
		Trace:   h.trace,
	}
}

// Sibling returns a harness for another cluster like this one, on the same worker and simulator.
func (h *Harness) Sibling(name string) *Harness {
	sibling := *h
	sibling.Spec.Metadata.Name, sibling.Record = name, record.Record{Name: name, Owner: strings.ToLower(rand.Text())}
	return &sibling
}

// Provider opens the adapter on the spec.
func (h *Harness) Provider() cloud.Provider {
	h.t.Helper()
	provider, _, err := h.Connector.Open(h.Spec)
	require.NoError(h.t, err)
	return provider
}

// Drift changes this cluster behind the engine's back.
func (h *Harness) Drift(drift simclient.Drift) {
	h.t.Helper()
	drift.Cloud, drift.Cluster = string(h.Spec.Spec.Cloud), h.Spec.NameInCloud()
	h.Sim.Drift(drift)
}

func (h *Harness) goal(kind record.Kind) record.Goal {
	goal := record.Goal{Name: h.Spec.Metadata.Name, Kind: kind}
	if kind == record.Apply {
		goal.Spec = &h.Spec
	}
	return goal
}

// Plan plans an apply.
func (h *Harness) Plan() step.Planned {
	return step.Plan(h.t.Context(), h.Connector, h.goal(record.Apply), h.Record)
}

// Steps plans an apply that must be whole, and returns each step as "action id", with " !" if it is disruptive.
func (h *Harness) Steps() (steps []string) {
	h.t.Helper()
	planned := h.Plan()
	require.Nil(h.t, planned.Error)
	require.Empty(h.t, planned.Unknown)
	for _, s := range planned.Steps {
		line := fmt.Sprintf("%s %s", s.Action, s.ID)
		if s.Disruptive {
			line += " !"
		}
		h.t.Logf("plan: %s %s %s", line, s.Changes, s.Note)
		steps = append(steps, line)
	}
	return steps
}

// Apply plans and runs an apply.
func (h *Harness) Apply() Result { return h.run(h.goal(record.Apply)) }

// Destroy plans and runs a destroy.
func (h *Harness) Destroy() Result { return h.run(h.goal(record.Destroy)) }

// Forget plans and runs a forget.
func (h *Harness) Forget() Result { return h.run(h.goal(record.Forget)) }

// Adopt plans and runs an apply that adopts.
func (h *Harness) Adopt() Result {
	goal := h.goal(record.Apply)
	goal.Adopt = true
	return h.run(goal)
}

// Retried reports whether an attempt was made again after an error of the class,
// and with the code unless that is empty.
func (r Result) Retried(class cloud.Class, code string) bool {
	return slices.ContainsFunc(r.Retries, func(e *cloud.Error) bool {
		return e.Class == class && (code == "" || e.Code == code)
	})
}

// Converge applies, and requires success and an empty plan afterwards.
func (h *Harness) Converge() Result {
	h.t.Helper()
	result := h.Apply()
	require.Nil(h.t, result.Err)
	require.Empty(h.t, h.Steps(), "the plan after an apply")
	return result
}

// run takes the steps one after another, and stops at the first that fails.
func (h *Harness) run(goal record.Goal) (result Result) {
	time.Sleep(time.Until(h.Record.Ledger.Settled()))
	result.Plan = step.Plan(h.t.Context(), h.Connector, goal, h.Record)
	if result.Err = result.Plan.Error; result.Err != nil {
		return result
	}
	h.Record.Spec = step.SpecOf(goal, h.Record)
	h.Record.Location, h.Record.Ledger = result.Plan.Location, result.Plan.Ledger
	h.Record.Revision++
	for _, s := range result.Plan.Steps {
		if result.Err = h.runStep(s, &result); result.Err != nil {
			return result
		}
	}
	if len(result.Plan.Unknown) > 0 {
		result.Err = result.Plan.Unknown[0].Error
	} else if goal.Kind != record.Apply {
		h.Record = record.Record{Name: h.Record.Name, Owner: h.Record.Owner[1:] + h.Record.Owner[:1]}
	}
	return result
}
