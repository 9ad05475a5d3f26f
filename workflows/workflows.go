// Package workflows is Slipway's deterministic orchestration. Cluster holds a
// cluster's record and admits one job at a time, Apply and Destroy run a job's
// steps, Rollout orders the jobs of a fleet, and the others only read. Begin with apply.go.
//
// All that looks at a cloud or decides what to do about it happens in
// activities, so a better planner breaks no replay. A change to the order or
// kind of what a workflow schedules needs workflow.GetVersion: the histories
// in testdata fail any that lacks it.
package workflows

import (
	"context"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/slipway/slipway/internal/eventlog/pages"
	"github.com/slipway/slipway/internal/notify"
	"github.com/slipway/slipway/record"
)

// Options says what a worker knows of its namespace.
type Options struct {
	// Searchable reports whether the namespace has record's search attributes. Nil means that it has not.
	// It is called from workflow code, and must not block.
	Searchable func() bool
	// AppendEvents writes to the event log. It is called from a local activity. Nil keeps no log.
	AppendEvents func(context.Context, ...record.Event) error
}

// Register registers every workflow, for a namespace without search attributes.
func Register(registry worker.WorkflowRegistry) { Options{}.Register(registry) }

// Register registers every workflow. They run on record.Queue, record.JobQueue and record.WorkflowQueue.
func (o Options) Register(registry worker.WorkflowRegistry) {
	register := func(name string, function any) {
		registry.RegisterWorkflowWithOptions(function, workflow.RegisterOptions{Name: name})
	}
	register(record.ClusterWorkflow, o.clusterOfAnyRelease)
	register(record.ApplyWorkflow, jobOfAnyRelease)
	register(record.DestroyWorkflow, jobOfAnyRelease)
	register(record.RolloutWorkflow, o.runRollout)
	register(pages.HeadWorkflow, runEventLog)
	register(pages.PageWorkflow, runEventPage)
	register(appendWorkflow, o.runAppend)
	register(record.PlanWorkflow, runPlan)
	register(record.ReconcileWorkflow, runReconcile)
	register(record.DiscoverWorkflow, runDiscover)
	register(record.DoctorWorkflow, runDoctor)
	register(notify.ProbeWorkflow, runDoctorSinks)
	register(notify.Workflow, runNotify)
	register(notify.OutageWorkflow, o.runOutage)
}

const (
	// readHeartbeat is the heartbeat timeout of what runs before an account's own timing is known.
	readHeartbeat = 10 * time.Second
	// unbounded stands where Temporal requires a timeout but the activity keeps its own
	// deadline: Temporal's would also run while no engine does, and end it without a last look.
	unbounded = 365 * 24 * time.Hour
)

// afterDeath is the retry policy of an attempt that died. Any other names its own pause.
func afterDeath() *temporal.RetryPolicy {
	return &temporal.RetryPolicy{InitialInterval: 100 * time.Millisecond, BackoffCoefficient: 1}
}

func now(ctx workflow.Context) time.Time { return workflow.Now(ctx).UTC() }
