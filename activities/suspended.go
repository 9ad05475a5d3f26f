package activities

import (
	"context"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/engine"
	"github.com/slipway/slipway/record"
)

// longestSuspension is how long a destroy may lie still and yet go on unasked. One that lay
// longer may come from a backup, and have been cancelled since.
const longestSuspension = time.Hour

// HoldIfSuspended makes a cluster's destroy or forget wait for its command, if nothing has worked on it for
// over an hour. It reports whether the job waits. A worker calls it before it takes any work.
func HoldIfSuspended(ctx context.Context, temporal client.Client, name string, job record.Job) (bool, error) {
	events, err := historyOf(ctx, temporal, record.ClusterID(name))
	if err != nil {
		return false, err
	}
	held, confirmed := signalsIn(events)
	if held || time.Since(job.Started) <= longestSuspension || time.Since(confirmed) <= longestSuspension {
		return held, nil
	}
	worked, err := lastWorked(ctx, temporal, name)
	if err != nil || time.Since(worked) <= longestSuspension {
		return false, err
	}
	err = temporal.SignalWorkflow(ctx, record.ClusterID(name), job.ClusterRunID, engine.HoldSignal, nil)
	return err == nil, unlessGone(err)
}

// awaitsCommand keeps an activity of a job that is held from writing.
func (a *Activities) awaitsCommand(ctx context.Context, name string) error {
	if kind := activity.GetInfo(ctx).WorkflowType; kind == nil || kind.Name != record.DestroyWorkflow {
		return nil
	}
	events, err := historyOf(ctx, a.Temporal, record.ClusterID(name))
	if err != nil {
		return cloud.Errorf(cloud.Waiting, "Temporal to give the record's history: %v", err)
	}
	if held, _ := signalsIn(events); !held {
		return nil
	}
	waiting := cloud.Errorf(cloud.Waiting,
		"its command, since it was suspended for over an hour: run that again, or `slipway cancel %s`", name)
	waiting.RetryAfter = 4 * time.Second
	return waiting
}

func historyOf(ctx context.Context, temporal client.Client, id string) (events []*history.HistoryEvent, _ error) {
	all := temporal.GetWorkflowHistory(ctx, id, "", false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
	for all.HasNext() {
		event, err := all.Next()
		if err != nil {
			return nil, unlessGone(err)
		}
		events = append(events, event)
	}
	return events, nil
}

func signalsIn(events []*history.HistoryEvent) (held bool, confirmed time.Time) {
	for _, event := range events {
		switch event.GetWorkflowExecutionSignaledEventAttributes().GetSignalName() {
		case engine.HoldSignal:
			held = true
		case engine.ConfirmSignal:
			held, confirmed = false, event.GetEventTime().AsTime()
		}
	}
	return held, confirmed
}

// lastWorked is when a job's steps were last worked on. What the engine of any
// other command does for it does not count: it plans, and it turns the job's steps away.
func lastWorked(ctx context.Context, temporal client.Client, name string) (last time.Time, _ error) {
	described, err := temporal.DescribeWorkflowExecution(ctx, record.JobID(name), "")
	if err != nil {
		return last, unlessGone(err)
	}
	events, err := historyOf(ctx, temporal, record.JobID(name))
	if err != nil {
		return last, err
	}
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
		case completed != nil && !planning[completed.GetScheduledEventId()]:
			note(event.GetEventTime().AsTime())
		}
	}
	for _, attempt := range described.GetPendingActivities() {
		var progress record.Activity
		_ = converter.GetDefaultDataConverter().FromPayloads(attempt.GetHeartbeatDetails(), &progress) // else it has none
		turnedAway := progress.Waiting == outOfScope(name).Message
		if !turnedAway && attempt.GetActivityType().GetName() != record.PrepareActivity {
			note(attempt.GetLastHeartbeatTime().AsTime())
		}
	}
	return last, nil
}
