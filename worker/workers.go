package worker

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime/debug"
	"sync"
	"time"

	"go.temporal.io/sdk/client"
	sdkworker "go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
	"golang.org/x/sync/errgroup"

	"github.com/slipway/slipway/activities"
	"github.com/slipway/slipway/internal/eventlog"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/workflows"
)

const (
	// cachedWorkflows bounds memory whatever the size of the fleet. A miss replays one short history.
	cachedWorkflows = 2048
	// hostedGCPercent trades a little CPU for an eighth of the heap, unless GOGC is set.
	hostedGCPercent = 75
	workflowSlots   = 32

	// Pollers hide the way to a distant server. The embedded one has a single line for its
	// database, which more of them would only lengthen.
	distantPollers, hostedPollers = 8, 2

	// A stopping worker has this long to finish its writes in flight and hand back its waits:
	// a command briefly, and a service within the 30 s that Kubernetes gives it.
	commandGrace = 1500 * time.Millisecond
	serviceGrace = 20 * time.Second
)

// slots is how many activities of each queue one process runs at once. Each running step holds one.
var slots = map[string]int{
	record.Queue: 1_000, record.JobQueue: 50_000,
	record.ReadQueue: 1_000, record.WriteQueue: 2_000, record.WaitQueue: 50_000,
}

// tuneSDK sets what the SDK keeps for the whole process.
var tuneSDK sync.Once

// workers are the SDK workers of one process, one for each task queue.
type workers struct {
	temporal   client.Client
	workflows  workflows.Options
	activities *activities.Activities
	events     *eventlog.Log
	pollers    int
	grace      time.Duration
	// failed ends, with the cause, when a worker has given up.
	failed context.Context
	fail   context.CancelCauseFunc

	scope sync.Map // of the names that a one-command engine may write to

	mu    sync.Mutex
	stops []func()
}

// duty says which kinds of task a worker takes from its task queue.
type duty struct {
	queue                 string
	workflows, activities bool
}

func (e *Engine) newWorkers() *workers {
	tuneSDK.Do(func() {
		sdkworker.SetBinaryChecksum(cmp.Or(e.config.Version, "unknown")) // or the SDK hashes the whole executable
		sdkworker.SetStickyWorkflowCacheSize(cachedWorkflows)
	})
	w := &workers{
		temporal: e.Client, activities: &activities.Activities{Connector: e.clouds.connector, Temporal: e.Client},
		pollers: distantPollers, grace: serviceGrace, events: eventlog.New(e.Client, e.config.logger()),
	}
	w.workflows.AppendEvents = w.events.Append
	w.activities.Events, w.activities.Origin = w.events, e.origin()
	w.failed, w.fail = context.WithCancelCause(context.Background())
	if e.Hosted {
		w.pollers = hostedPollers
		if os.Getenv("GOGC") == "" {
			debug.SetGCPercent(hostedGCPercent)
		}
	}
	if !e.Lasting {
		w.grace = commandGrace
		w.activities.Scope = func(name string) bool { _, ok := w.scope.Load(name); return ok }
	}
	return w
}

// start serves every task queue. Unless it may write, it leaves the steps of jobs where they are.
func (w *workers) start(writes bool) error {
	var starting errgroup.Group
	for _, d := range []duty{
		// An activity on its workflow's own queue comes with the reply to the workflow task, at no further cost.
		{record.Queue, true, true},
		{record.JobQueue, true, writes},
		{record.WorkflowQueue, true, false},
		{record.ReadQueue, false, true},
		{record.WriteQueue, false, writes},
		{record.WaitQueue, false, writes},
	} {
		if d.workflows || d.activities {
			starting.Go(func() error { return w.serve(d) })
		}
	}
	return starting.Wait()
}

func (w *workers) serve(d duty) error {
	worker := sdkworker.New(w.temporal, d.queue, sdkworker.Options{
		DisableWorkflowWorker:                  !d.workflows,
		LocalActivityWorkerOnly:                !d.activities,
		MaxConcurrentWorkflowTaskPollers:       2 * w.pollers, // half of them poll the sticky queue
		MaxConcurrentWorkflowTaskExecutionSize: workflowSlots,
		MaxConcurrentActivityTaskPollers:       w.pollers,
		MaxConcurrentActivityExecutionSize:     slots[d.queue],
		DeadlockDetectionTimeout:               5 * time.Second, // a busy machine can stall a task for the default second
		WorkerStopTimeout:                      w.grace,
		OnFatalError:                           w.fail,
	})
	if d.workflows {
		w.workflows.Register(worker)
		worker.RegisterWorkflowWithOptions(answerPings, workflow.RegisterOptions{Name: pingWorkflow})
	}
	if d.activities {
		w.activities.Register(d.queue, worker)
	}
	if err := worker.Start(); err != nil {
		return fmt.Errorf("cannot start the worker of %s: %w", d.queue, err)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stops = append(w.stops, worker.Stop)
	return nil
}

func (w *workers) admit(names []string) {
	for _, name := range names {
		w.scope.Store(name, nil)
	}
}

func (w *workers) stop() error {
	var stopping sync.WaitGroup
	for _, stop := range w.stops {
		stopping.Go(stop)
	}
	stopping.Wait()
	return nil
}
