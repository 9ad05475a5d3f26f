package workflows

import (
	"fmt"

	"go.temporal.io/sdk/workflow"

	"github.com/slipway/slipway/internal/step"
	"github.com/slipway/slipway/internal/strict"
	"github.com/slipway/slipway/record"
	v1 "github.com/slipway/slipway/workflows/internal/v1"
)

// clusterOfAnyRelease replays a run that the first release began through its frozen code.
// Any other run on that release's task queue moves to today's at once.
func (o Options) clusterOfAnyRelease(ctx workflow.Context, input strict.Known[record.Record]) (record.Record, error) {
	rec := mustKnow(input)
	if !onFirstQueue(ctx) {
		return o.runCluster(ctx, rec)
	}
	if workflow.GetVersion(ctx, "v2", workflow.DefaultVersion, 2) == workflow.DefaultVersion {
		return v1.Cluster(ctx, rec)
	}
	closing := &cluster{Record: rec, closing: true}
	closing.listen(ctx)
	return record.Record{}, v1.Move(ctx, rec)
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
