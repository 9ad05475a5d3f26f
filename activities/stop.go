package activities

import (
	"context"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/converter"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/step"
)

// stopSteps ends each activity of a cancelled job with the progress in its heartbeat, once it has no write in flight.
// Temporal's own cancellation would reach an activity only with its next heartbeat, and lose that of one
// between retries.
func (a *Activities) stopSteps(ctx context.Context) error {
	ctx, heartbeat := a.beat(ctx, step.Progress{})
	defer heartbeat.stop()
	for {
		writing, err := a.stopIdleSteps(ctx)
		if err != nil || !writing {
			return err
		}
		if err := cloud.Sleep(ctx, 200*time.Millisecond); err != nil {
			return err
		}
	}
}

func (a *Activities) stopIdleSteps(ctx context.Context) (writing bool, err error) {
	info := activity.GetInfo(ctx)
	job := info.WorkflowExecution
	described, err := a.Temporal.DescribeWorkflowExecution(ctx, job.ID, job.RunID)
	if err != nil {
		return false, err
	}
	for _, pending := range described.GetPendingActivities() {
		if pending.GetActivityId() == info.ActivityID {
			continue
		}
		var progress *step.Progress // stays nil if the activity has yet to heartbeat
		if err := converter.GetDefaultDataConverter().FromPayloads(pending.GetHeartbeatDetails(), &progress); err != nil {
			return false, err
		}
		if progress != nil && progress.Sending && pending.GetState() == enums.PENDING_ACTIVITY_STATE_STARTED {
			writing = true
			continue
		}
		result, err := converter.GetDefaultDataConverter().ToPayloads(progress)
		if err != nil {
			return false, err
		}
		request := &workflowservice.RespondActivityTaskCompletedByIdRequest{
			Namespace: info.Namespace, WorkflowId: job.ID, RunId: job.RunID,
			ActivityId: pending.GetActivityId(), Result: result,
		}
		if _, err := a.Temporal.WorkflowService().RespondActivityTaskCompletedById(ctx, request); unlessGone(err) != nil {
			return false, err
		}
	}
	return writing, nil
}
