package workflows

import (
	"context"
	"strconv"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/slipway/slipway/internal/event"
	"github.com/slipway/slipway/internal/strict"
	"github.com/slipway/slipway/record"
)

const (
	// appendWorkflow takes the events that the log did not take at once.
	appendWorkflow = "AppendEvents"
	// appendTimeout is well within the 10 s of a workflow task.
	appendTimeout = 5 * time.Second
)

// outbox takes a run's events to the log. It uses a local activity, which costs no workflow task and ends
// before the answer to the request that it came of. What that fails to append, a workflow of its own takes over.
type outbox struct {
	options Options
	waiting []record.Event
	sending bool
	// named counts the events that got their ids here.
	named int
}

// add does not block. An event without a time happens now, and one without an id is known by its place in the run.
func (o *outbox) add(ctx workflow.Context, events ...record.Event) {
	for _, e := range events {
		if e.Time.IsZero() {
			e.Time = now(ctx)
		}
		if e.ID == "" {
			o.named++
			runID := workflow.GetInfo(ctx).WorkflowExecution.RunID
			e.ID = record.EventID(e.Type, runID, strconv.Itoa(o.named), e.By, e.Reason)
		}
		o.waiting = append(o.waiting, e)
	}
	if len(o.waiting) > 0 && !o.sending {
		o.sending = true
		ctx, _ = workflow.NewDisconnectedContext(ctx)
		workflow.Go(ctx, o.send)
	}
}

// flush returns once the run may end.
func (o *outbox) flush(ctx workflow.Context) {
	_ = workflow.Await(ctx, func() bool { return !o.sending })
}

func (o *outbox) send(ctx workflow.Context) {
	for len(o.waiting) > 0 {
		events := o.waiting
		o.waiting = nil
		if o.options.append(ctx, events, &temporal.RetryPolicy{MaximumAttempts: 1}) == nil {
			continue
		}
		for i := range events {
			events[i] = event.Abridged(events[i]) // a workflow's input must fit a payload
		}
		err := startDetached(ctx, "append/"+events[0].ID, "Append events to the log", appendWorkflow, events)
		if err != nil && !temporal.IsWorkflowExecutionAlreadyStartedError(err) {
			workflow.GetLogger(ctx).Error("Some events are lost to the log", "count", len(events), "error", err)
		}
	}
	o.sending = false
}

// startDetached starts a workflow that outlives this run.
func startDetached(ctx workflow.Context, id, summary, kind string, input any) error {
	ctx = workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{
		WorkflowID: id, TaskQueue: record.Queue, StaticSummary: summary,
		ParentClosePolicy: enums.PARENT_CLOSE_POLICY_ABANDON,
	})
	return workflow.ExecuteChildWorkflow(ctx, kind, input).GetChildWorkflowExecution().Get(ctx, nil)
}

// runAppend tries until the log has the events.
func (o Options) runAppend(ctx workflow.Context, events strict.Known[[]record.Event]) error {
	retries := &temporal.RetryPolicy{InitialInterval: time.Second, MaximumInterval: 10 * time.Minute}
	return o.append(ctx, mustKnow(events), retries)
}

func (o Options) append(ctx workflow.Context, events []record.Event, retries *temporal.RetryPolicy) error {
	options := workflow.LocalActivityOptions{
		Summary: "Append to the event log", StartToCloseTimeout: appendTimeout, ScheduleToCloseTimeout: unbounded,
		RetryPolicy: retries,
	}
	ctx = workflow.WithLocalActivityOptions(ctx, options)
	return workflow.ExecuteLocalActivity(ctx, o.appendEvents, events).Get(ctx, nil)
}

func (o Options) appendEvents(ctx context.Context, events []record.Event) error {
	if o.AppendEvents == nil {
		return nil
	}
	return o.AppendEvents(ctx, events...)
}
