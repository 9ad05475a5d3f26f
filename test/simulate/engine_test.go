package simulate

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/step"
	"github.com/slipway/slipway/plan"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/test/internal/lifecycle"
)

// engine stands in for Temporal and the Cluster workflow: it holds one record, and runs one job at a time.
type engine struct {
	world  *world
	judge  *judge
	env    map[string]string
	record record.Record
	// timing is the account's. It is empty in a life cycle, which thus runs at the defaults.
	timing cloud.Timing

	mu      sync.Mutex
	current *worker
	// job is nil between jobs.
	job *job
	// faultsLeft is how many more of its own faults the engine may suffer in this phase.
	faultsLeft int
}

// worker returns the one that takes new work.
func (e *engine) worker() *worker {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.current == nil || e.current.hasHalted() {
		e.current = e.newWorker()
	}
	return e.current
}

func (e *engine) allowFaults() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.faultsLeft = engineFaults
}

func (e *engine) hasSuffered() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.faultsLeft < engineFaults
}

func (e *engine) setJob(j *job) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.job = j
}

// tempt draws whether the engine fails at this moment of a worker's work.
func (e *engine) tempt(w *worker, at moment, identity string) {
	random := dice(e.world.seed, string(at), identity)
	struck := e.world.now().draw(random, engineRates, at != reading)
	if struck == "" {
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.faultsLeft == 0 || w.hasHalted() || e.job == nil || e.job.stop.Err() != nil {
		return
	}
	e.faultsLeft--
	name := fmt.Sprintf("%s %s", struck, at)
	switch struck {
	case crash:
		w.haltedAt, w.restarts = time.Now(), random.IntN(2) == 0
		close(w.halted)
		w.kill()
	case freeze:
		w.haltedAt, w.thaws = time.Now(), time.Now().Add(between(random, 10*time.Second, 8*time.Minute))
		close(w.halted)
		identity += ", until " + w.thaws.UTC().Format(clock)
	case cancel:
		name = string(struck)
		e.job.end(errCancelled)
	case terminate:
		name = string(struck)
		e.job.end(errTerminated)
	}
	e.world.tally.Add(lifecycle.EngineFaults, name, 1)
	e.world.note("ENGINE: %s %s: %s", struck, at, identity)
}

// plan is the Plan workflow.
func (e *engine) plan(goal record.Goal) step.Planned {
	w := e.worker()
	planned := step.Plan(cloud.Since(w.ctx, time.Now()), w.connector, goal, e.record)
	return stored(e.judge, "a plan", planned)
}

// prepare plans afresh, until the cluster can be read, and holds that plan to the approval.
func (e *engine) prepare(goal record.Goal, approved []record.Step) (step.Planned, *cloud.Error) {
	time.Sleep(time.Until(e.record.Ledger.Settled()))
	var progress step.Progress
	for {
		began := time.Now()
		planned := e.plan(goal)
		failure := planned.Error
		switch {
		case failure != nil && failure.Class != cloud.Auth:
			return planned, failure
		case len(planned.Unknown) > 0 && planned.Unknown[0].ID == record.ClusterStep:
			failure = planned.Unknown[0].Error
		case failure == nil:
			return planned, plan.Exceeds(planned.Steps, approved)
		}
		failure, pause := progress.Retry(failure, planned.Timing, time.Since(began))
		if pause == 0 {
			return planned, failure
		}
		time.Sleep(pause)
	}
}

// run takes an approved job from a fresh plan to its end. It returns nil if the job has succeeded.
func (e *engine) run(goal record.Goal, approved []record.Step) *cloud.Error {
	planned, failure := e.prepare(goal, approved)
	if failure != nil {
		return failure
	}
	rec := &e.record
	rec.Spec, rec.Location = step.SpecOf(goal, *rec), planned.Location
	rec.Ledger = planned.Ledger.With(planned.Intents(time.Now()))
	rec.Revision++

	j := newJob(e, planned)
	j.stop, j.end = context.WithCancelCause(context.Background())
	e.setJob(j)
	failure = j.run()
	e.setJob(nil)
	e.world.tally.Add(lifecycle.Work, "jobs", 1)

	if failure != errTerminated { // which leaves no result
		rec.Ledger = j.ledger
	}
	rec.Ledger = rec.Ledger.Abandoned(time.Now())
	*rec = stored(e.judge, "the record", *rec)
	return failure
}
