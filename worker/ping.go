package worker

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/workflow"

	"github.com/slipway/slipway/record"
)

// Temporal lists a dead worker for minutes, so a command asks for an answer
// instead. Only a worker can answer a query, and a query of a closed run stores nothing.
const (
	pingWorkflow = "Ping"
	pingQuery    = "ping"

	pingTimeout = 5 * time.Second
	// pingGap spaces further pings, since a frozen worker swallows one for each poll that it had open.
	pingGap = 400 * time.Millisecond
)

func answerPings(ctx workflow.Context) error {
	return workflow.SetQueryHandler(ctx, pingQuery, func() (bool, error) { return true, nil })
}

// expectWorker fails if no worker is alive, and notes if only those of the first release are.
func (e *Engine) expectWorker(ctx context.Context) error {
	polled := map[string]time.Time{}
	for _, queue := range []string{record.Queue, record.WorkflowQueue} {
		var err error
		polled[queue], err = e.lastPoll(ctx, queue)
		if err != nil {
			return err
		}
	}
	// record.Queue is not worth a wait if workers have polled the first release's alone.
	if !polled[record.Queue].IsZero() || polled[record.WorkflowQueue].IsZero() {
		if alive, err := e.isServed(ctx, record.Queue, polled[record.Queue]); alive || err != nil {
			return err
		}
	}
	if !polled[record.WorkflowQueue].IsZero() {
		alive, err := e.isServed(ctx, record.WorkflowQueue, polled[record.WorkflowQueue])
		if err != nil {
			return err
		}
		if alive {
			// A worker of this release may have been starting just now.
			since, err := e.lastPoll(ctx, record.Queue)
			e.FirstRelease = since.Equal(polled[record.Queue])
			return err
		}
	}
	return fmt.Errorf("no live worker serves %s; start one with `slipway worker` and the same address and namespace",
		e.Name)
}

func (e *Engine) isServed(ctx context.Context, queue string, polled time.Time) (bool, error) {
	if e.pinged(ctx, queue) {
		return true, nil
	}
	// A worker that has taken other tasks meanwhile is only busy.
	since, err := e.lastPoll(ctx, queue)
	return since.After(polled), err
}

func (e *Engine) pinged(ctx context.Context, queue string) bool {
	var pings sync.WaitGroup
	defer pings.Wait()
	ctx, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	answered := make(chan struct{})
	answer := sync.OnceFunc(func() { close(answered) })
	for {
		pings.Go(func() {
			if e.ping(ctx, queue) == nil {
				answer()
			}
		})
		select {
		case <-answered:
			return true
		case <-ctx.Done():
			return false
		case <-time.After(pingGap):
		}
	}
}

func (e *Engine) ping(ctx context.Context, queue string) error {
	pingID := "ping/" + queue
	_, err := e.Client.QueryWorkflow(ctx, pingID, "", pingQuery)
	_, expired := errors.AsType[*serviceerror.NotFound](err)
	if _, neverRan := errors.AsType[*serviceerror.WorkflowNotReady](err); !expired && !neverRan {
		return err
	}
	run, err := e.Client.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: pingID, TaskQueue: queue, WorkflowExecutionTimeout: time.Minute,
		StaticSummary: "Check that a worker is alive",
	}, pingWorkflow)
	if err != nil {
		return err
	}
	return run.Get(ctx, nil)
}

// lastPoll is when, by the server's clock, a worker last asked for a workflow task.
func (e *Engine) lastPoll(ctx context.Context, queue string) (last time.Time, err error) {
	described, err := e.Client.DescribeTaskQueue(ctx, queue, enums.TASK_QUEUE_TYPE_WORKFLOW)
	if err != nil {
		return last, fmt.Errorf("cannot ask %s for its workers: %w", e.Name, err)
	}
	for _, poller := range described.GetPollers() {
		if at := poller.GetLastAccessTime().AsTime(); at.After(last) {
			last = at
		}
	}
	return last, nil
}
