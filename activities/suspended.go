package activities

import (
	"context"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/workflow/v1"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/engine"
	"github.com/slipway/slipway/record"
)

// longestSuspension is how long a destroy may lie still and yet go on unasked. One that lay
// longer may come from a backup, and have been cancelled since.
const longestSuspension = time.Hour

// HoldIfSuspended makes a cluster's destroy or forget wait for its command, if nothing has worked on it for
// over an hour. It reports whether the job waits. A worker calls it before it takes any work.
func HoldIfSuspended(ctx context.Context, temporal client.Client, name string) (bool, error) {
	events, err := historyOfJob(ctx, temporal, name)
	if err != nil || held(events) {
		return err == nil, err
	}
	described, err := temporal.DescribeWorkflowExecution(ctx, record.JobID(name), "")
	if err != nil || time.Since(lastWorked(name, events, described.GetPendingActivities())) <= longestSuspension {
		return false, err
	}
	runID := described.GetWorkflowExecutionInfo().GetExecution().GetRunId()
	return true, temporal.SignalWorkflow(ctx, record.JobID(name), runID, engine.HoldSignal, nil)
}

// awaitsCommand keeps an activity of a job that is held from writing.
func (a *Activities) awaitsCommand(ctx context.Context, name string) error {
	if kind := activity.GetInfo(ctx).WorkflowType; kind == nil || kind.Name != record.DestroyWorkflow {
		return nil
	}
	events, err := historyOfJob(ctx, a.Temporal, name)
	if err != nil {
		return cloud.Errorf(cloud.Waiting, "Temporal to give the job's history: %v", err)
	}
	if !held(events) {
		return nil
	}
	waiting := cloud.Errorf(cloud.Waiting,
		"its command, since it was suspended for over an hour: run that again, or `slipway cancel %s`", name)
	waiting.RetryAfter = 4 * time.Second
	return waiting
}

func historyOfJob(ctx context.Context, temporal client.Client, name string) (events []*history.HistoryEvent, _ error) {
	all := temporal.GetWorkflowHistory(ctx, record.JobID(name), "", false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
	for all.HasNext() {
		event, err := all.Next()
		if err != nil {
			return nil, err
		}
		events = append(events, event)
	}
	return events, nil
}

func held(events []*history.HistoryEvent) (held bool) {
	for _, event := range events {
		switch event.GetWorkflowExecutionSignaledEventAttributes().GetSignalName() {
		case engine.HoldSignal:
			held = true
		case engine.ConfirmSignal:
			held = false
		}
	}
	return held
}

// lastWorked is when a job was last asked for or worked on. What the engine of any
// other command does for it does not count: it plans, and it turns the job's steps away.
func lastWorked(name string, events []*history.HistoryEvent, pending []*workflow.PendingActivityInfo) (last time.Time) {
	note := func(at time.Time) {
		if at.After(last) {
			last = at
		}
	}
	planning := map[int64]bool{}
	for _, event := range events {
		scheduled := event.GetActivityTaskScheduledEventAttributes()
		completed := event.GetActivityTaskCompletedEventAttributes()
		switch {
		case scheduled.GetActivityType().GetName() == record.PrepareActivity:
			planning[event.GetEventId()] = true
		case completed != nil && !planning[completed.GetScheduledEventId()],
			event.GetWorkflowExecutionStartedEventAttributes() != nil,
			event.GetWorkflowExecutionSignaledEventAttributes().GetSignalName() == engine.ConfirmSignal:
			note(event.GetEventTime().AsTime())
		}
	}
	for _, attempt := range pending {
		turnedAway := attempt.GetLastFailure().GetMessage() == outOfScope(name).Error()
		if !turnedAway && attempt.GetActivityType().GetName() != record.PrepareActivity {
			note(attempt.GetLastHeartbeatTime().AsTime())
		}
	}
	return last
}
