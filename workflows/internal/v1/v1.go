// Package v1 is the first release's Cluster, Apply and Destroy, frozen: open histories replay through it,
// and workers of that release may replay them in turn. Change nothing that adds an event to a run that goes on.
package v1

import (
	"errors"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/slipway/slipway/record"
)

const (
	readHeartbeat = 10 * time.Second
	unbounded     = 365 * 24 * time.Hour
)

func now(ctx workflow.Context) time.Time { return workflow.Now(ctx).UTC() }

// Move ends a run on the first release's task queue, and continues its record on today's.
func Move(ctx workflow.Context, rec record.Record) error {
	if rec.Scheduled != 0 {
		rec.Scheduled = record.ScheduleInDoubt // its ticks must move too
	}
	return workflow.NewContinueAsNewError(workflow.WithWorkflowTaskQueue(ctx, record.Queue), record.ClusterWorkflow, rec)
}

// listenForMove answers the updates that only today's code may take. Accepting one ends the run in the
// same workflow task, and a rejection writes nothing, so no worker of the first release ever replays one.
func (c *cluster) listenForMove(ctx workflow.Context) {
	closing := temporal.NewApplicationError("this run is ending", record.Closing)
	handler := func(workflow.Context) error {
		c.requests, c.closing = requestsPerRun, true
		return closing
	}
	options := workflow.UpdateHandlerOptions{Validator: func(workflow.Context) error {
		switch {
		case c.closing:
			return closing
		case c.Running != nil:
			return temporal.NewApplicationError("a job of the first release is running", record.Occupied, c.Running)
		}
		return nil
	}}
	err := errors.Join(
		workflow.SetUpdateHandlerWithOptions(ctx, record.SubmitUpdate+record.OnQueue, handler, options),
		workflow.SetUpdateHandlerWithOptions(ctx, record.ImportUpdate+record.OnQueue, handler, options),
	)
	if err != nil {
		panic(err)
	}
}
