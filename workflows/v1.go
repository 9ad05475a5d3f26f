package workflows

import (
	"fmt"
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/slipway/slipway/internal/event"
	"github.com/slipway/slipway/internal/step"
	"github.com/slipway/slipway/internal/strict"
	"github.com/slipway/slipway/record"
	v1 "github.com/slipway/slipway/workflows/internal/v1"
)

// clusterOfAnyRelease replays a run that the first release began through its frozen code.
// Any other run on that release's task queue moves to record.Queue at once.
func (o Options) clusterOfAnyRelease(ctx workflow.Context, input strict.Known[record.Record]) (record.Record, error) {
	rec := mustKnow(input)
	if !onFirstQueue(ctx) {
		return o.runCluster(ctx, rec)
	}
	if workflow.GetVersion(ctx, "v2", workflow.DefaultVersion, 2) == workflow.DefaultVersion {
		last, err := v1.Cluster(ctx, rec)
		if err == nil {
			o.logLastJobs(ctx, rec, last)
		}
		return last, err
	}
	closing := &cluster{Record: rec, closing: true}
	closing.listen(ctx)
	return record.Record{}, v1.Move(ctx, rec)
}

// logLastJobs logs the jobs of a record that ends in the first release's code, and so never moves.
func (o Options) logLastJobs(ctx workflow.Context, rec, last record.Record) {
	if len(last.Jobs) == 0 || workflow.GetVersion(ctx, "events", workflow.DefaultVersion, 1) == workflow.DefaultVersion {
		return
	}
	rec.Jobs = append(slices.Clip(rec.Jobs), *last.LastJob())
	events := outbox{options: o}
	events.add(ctx, event.Backfill(rec)...)
	events.flush(ctx)
}

// jobOfAnyRelease tells a job of the first release, which plans for itself, by its task queue.
func jobOfAnyRelease(
	ctx workflow.Context, order strict.Known[record.Order], planned strict.Known[step.Planned],
) (record.Result, error) {
	if onFirstQueue(ctx) {
		return v1.Job(ctx, order.Value)
	}
	return runJob(ctx, mustKnow(order), mustKnow(planned))
}

func onFirstQueue(ctx workflow.Context) bool {
	return workflow.GetInfo(ctx).TaskQueueName == record.WorkflowQueue
}

// mustKnow fails the workflow task, not the workflow, so that a worker of the later release can take it.
func mustKnow[T any](input strict.Known[T]) T {
	if input.Unknown != nil {
		panic(fmt.Sprintf("a later release wrote this, and this worker would lose part of it: %v", input.Unknown))
	}
	return input.Value
}
