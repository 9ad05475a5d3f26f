package worker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/temporal"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/notify"
	"github.com/slipway/slipway/record"
)

// takeOver fails the attempts that began before this host did. The state directory's lock
// proves their worker dead, so they need not wait out their heartbeat timeouts.
func (e *Engine) takeOver(ctx context.Context, hostedSince time.Time) error {
	request := &workflowservice.ListWorkflowExecutionsRequest{Query: fmt.Sprintf(
		"WorkflowType IN ('%s', '%s', '%s', '%s') AND ExecutionStatus = 'Running'",
		record.ApplyWorkflow, record.DestroyWorkflow, record.RolloutWorkflow, notify.Workflow)}
	for {
		page, err := e.Client.ListWorkflow(ctx, request)
		if err != nil {
			return err
		}
		for _, job := range page.GetExecutions() {
			err := e.failAttempts(ctx, job.GetExecution(), hostedSince)
			if _, ended := errors.AsType[*serviceerror.NotFound](err); err != nil && !ended {
				return err
			}
		}
		request.NextPageToken = page.GetNextPageToken()
		if len(request.NextPageToken) == 0 {
			return nil
		}
	}
}

func (e *Engine) failAttempts(ctx context.Context, job *common.WorkflowExecution, before time.Time) error {
	described, err := e.Client.DescribeWorkflowExecution(ctx, job.GetWorkflowId(), job.GetRunId())
	if err != nil {
		return err
	}
	cause := cloud.Errorf(cloud.Waiting, "another worker: the one that had this step has ended")
	died := temporal.NewApplicationError(cause.Message, string(cause.Class), cause)
	for _, pending := range described.GetPendingActivities() {
		if pending.GetState() != enums.PENDING_ACTIVITY_STATE_STARTED ||
			pending.GetLastStartedTime().AsTime().After(before) {
			continue
		}
		err := e.Client.CompleteActivityByID(ctx, e.Namespace, job.GetWorkflowId(), job.GetRunId(),
			pending.GetActivityId(), nil, died)
		if _, timedOut := errors.AsType[*serviceerror.NotFound](err); err != nil && !timedOut {
			return err
		}
	}
	return nil
}
