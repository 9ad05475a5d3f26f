package activities

import (
	"context"
	"slices"
	"sync"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/markdown"
	"github.com/slipway/slipway/internal/notify"
	"github.com/slipway/slipway/internal/step"
	"github.com/slipway/slipway/record"
)

const (
	// flushTimeout and flushTries bound the chance that a one-command engine gives each sink.
	flushTimeout = 5 * time.Second
	flushTries   = 4
)

// StartSink makes sure that a sink has its workflow. A new one hears of all that has happened since the given time.
func (a *Activities) StartSink(ctx context.Context, name string, since time.Time) error {
	if _, running, err := a.deliveryOf(ctx, name); running || err != nil {
		return err
	}
	_, err := a.Temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: notify.WorkflowID(name), TaskQueue: record.Queue, StaticSummary: markdown.Escape("Notify " + name),
		WorkflowIDConflictPolicy: enums.WORKFLOW_ID_CONFLICT_POLICY_USE_EXISTING,
	}, notify.Workflow, notify.Delivery{Sink: name, Since: since.UTC()})
	return err
}

// deliveryOf reads how far a sink has got from its last heartbeat.
func (a *Activities) deliveryOf(ctx context.Context, name string) (got notify.Delivery, running bool, err error) {
	described, err := a.Temporal.DescribeWorkflowExecution(ctx, notify.WorkflowID(name), "")
	info := described.GetWorkflowExecutionInfo()
	if info.GetStatus() != enums.WORKFLOW_EXECUTION_STATUS_RUNNING {
		return got, false, unlessGone(err)
	}
	got.Since = info.GetStartTime().AsTime()
	for _, pending := range described.GetPendingActivities() {
		err = converter.GetDefaultDataConverter().FromPayloads(pending.GetHeartbeatDetails(), &got)
	}
	return got, true, err
}

// SinkStatuses says how each sink of this worker's accounts file stands.
func (a *Activities) SinkStatuses(ctx context.Context) ([]notify.Status, error) {
	return a.statusesOf(ctx, a.Connector.Sinks())
}

func (a *Activities) statusesOf(ctx context.Context, sinks []cloud.Sink) (statuses []notify.Status, _ error) {
	for _, sink := range sinks {
		got, more, err := a.deliveryOf(ctx, sink.Name)
		if err != nil {
			return nil, err
		}
		status := notify.Status{Name: sink.Name, Selector: sink.Selector, Failure: got.Failure}
		filter := wantedBy(sink, got.Since)
		for more && status.Undelivered < notify.MostCounted {
			batch, err := a.Events.Read(ctx, got.After, filter)
			if err != nil {
				return nil, err
			}
			status.Undelivered = min(status.Undelivered+len(batch.Entries), notify.MostCounted)
			got.After, more = batch.Next, batch.Next < batch.End
		}
		statuses = append(statuses, status)
	}
	return statuses, nil
}

// FlushSinks waits briefly for this process to deliver what is due, and returns the sinks that still lack events.
func (a *Activities) FlushSinks(ctx context.Context) (behind []notify.Status) {
	ctx, cancel := context.WithTimeout(ctx, flushTimeout)
	defer cancel()
	triesBefore := map[string]int{}
	for pause := 25 * time.Millisecond; ; pause = min(pause*3/2, 250*time.Millisecond) {
		statuses, err := a.SinkStatuses(ctx)
		if err != nil {
			return behind
		}
		behind = slices.DeleteFunc(statuses, func(s notify.Status) bool { return s.Undelivered == 0 })
		hopeful := false
		for _, sink := range behind {
			if _, seen := triesBefore[sink.Name]; !seen {
				triesBefore[sink.Name] = sink.Failure.Tries
			}
			hopeful = hopeful || sink.Failure.Tries < triesBefore[sink.Name]+flushTries
		}
		if !hopeful {
			return behind
		}
		a.deliveries.wake()
		if cloud.Sleep(ctx, pause) != nil {
			return behind
		}
	}
}

// probeSinks is doctor's look at the sinks.
func (a *Activities) probeSinks(ctx context.Context, probe notify.Probe) ([]notify.Status, error) {
	ctx, heartbeat := a.beat(ctx, step.Progress{})
	defer heartbeat.stop()
	if a.Scope != nil {
		a.FlushSinks(ctx) // or a failure that an earlier command met would pass for today's
	}
	sinks := a.Connector.Sinks()
	statuses, err := a.statusesOf(ctx, sinks)
	if err != nil {
		return nil, err
	}
	var tests sync.WaitGroup
	for i, sink := range sinks {
		if probe.Test {
			tests.Go(func() { statuses[i].Error = a.Origin.Send(ctx, sink, notify.TestEvent(probe.By)) })
		} else {
			statuses[i].Error = notify.Check(sink)
		}
	}
	tests.Wait()
	return statuses, ctx.Err()
}

// deliveries wakes those of this process that are waiting. Its zero value is ready for use.
type deliveries struct {
	mu     sync.Mutex
	asleep context.Context
	rouse  context.CancelFunc
}

// untilWoken returns a context that also ends at the next wake.
func (d *deliveries) untilWoken(ctx context.Context) (context.Context, context.CancelFunc) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.asleep == nil {
		d.asleep, d.rouse = context.WithCancel(context.Background())
	}
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(d.asleep, cancel)
	return ctx, func() { stop(); cancel() }
}

func (d *deliveries) wake() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.asleep != nil {
		d.rouse()
		d.asleep = nil
	}
}
