package activities

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/slipway/slipway/internal/engine"
	"github.com/slipway/slipway/record"
)

// oldJob is a Temporal with one history, for both a record and its job.
type oldJob struct {
	client.Client
	events  []*history.HistoryEvent
	pending []*workflow.PendingActivityInfo
}

type eventList []*history.HistoryEvent

func (l *eventList) HasNext() bool { return len(*l) > 0 }

func (l *eventList) Next() (*history.HistoryEvent, error) {
	next := (*l)[0]
	*l = (*l)[1:]
	return next, nil
}

func ago(d time.Duration) *timestamppb.Timestamp { return timestamppb.New(time.Now().Add(-d)) }

func (j *oldJob) completed(activity string, since time.Duration) *oldJob {
	j.events = append(j.events, &history.HistoryEvent{
		EventId: 5, EventTime: ago(since),
		Attributes: &history.HistoryEvent_ActivityTaskScheduledEventAttributes{
			ActivityTaskScheduledEventAttributes: &history.ActivityTaskScheduledEventAttributes{
				ActivityType: &common.ActivityType{Name: activity},
			},
		},
	}, &history.HistoryEvent{
		EventTime: ago(since),
		Attributes: &history.HistoryEvent_ActivityTaskCompletedEventAttributes{
			ActivityTaskCompletedEventAttributes: &history.ActivityTaskCompletedEventAttributes{ScheduledEventId: 5},
		},
	})
	return j
}

func (j *oldJob) beat(since time.Duration, waiting string) *oldJob {
	details, _ := converter.GetDefaultDataConverter().ToPayloads(record.Activity{Waiting: waiting})
	j.pending = append(j.pending, &workflow.PendingActivityInfo{
		LastHeartbeatTime: ago(since), HeartbeatDetails: details,
	})
	return j
}

func (j *oldJob) GetWorkflowHistory(
	context.Context, string, string, bool, enums.HistoryEventFilterType,
) client.HistoryEventIterator {
	return new(eventList(j.events))
}

func (j *oldJob) DescribeWorkflowExecution(
	context.Context, string, string,
) (*workflowservice.DescribeWorkflowExecutionResponse, error) {
	return &workflowservice.DescribeWorkflowExecutionResponse{PendingActivities: j.pending}, nil
}

func (j *oldJob) SignalWorkflow(_ context.Context, _, _, signal string, _ any) error {
	j.events = append(j.events, &history.HistoryEvent{
		EventTime: ago(0),
		Attributes: &history.HistoryEvent_WorkflowExecutionSignaledEventAttributes{
			WorkflowExecutionSignaledEventAttributes: &history.WorkflowExecutionSignaledEventAttributes{
				SignalName: signal,
			},
		},
	})
	return nil
}

func TestADestroyThatLayStillForAnHourWaitsForItsCommand(t *testing.T) {
	const recently, longAgo = 59 * time.Minute, 61 * time.Minute
	job := record.Job{Started: time.Now().Add(-24 * time.Hour)}
	for name, test := range map[string]struct {
		job  *oldJob
		held bool
	}{
		"never worked on":              {new(oldJob), true},
		"a step ended recently":        {new(oldJob).completed(record.AwaitActivity, recently), false},
		"a step ended long ago":        {new(oldJob).completed(record.AwaitActivity, longAgo), true},
		"a long wait":                  {new(oldJob).beat(recently, "busy"), false},
		"a wait that stopped":          {new(oldJob).beat(longAgo, ""), true},
		"planned by a status command":  {new(oldJob).completed(record.PrepareActivity, 0), true},
		"turned away by another apply": {new(oldJob).beat(0, outOfScope("shop").Error()), true},
	} {
		waits, err := HoldIfSuspended(t.Context(), test.job, "shop", job)
		require.NoError(t, err)
		assert.Equal(t, test.held, waits, name)
		held, _ := signalsIn(test.job.events)
		assert.Equal(t, test.held, held, name)

		require.NoError(t, engine.Client{Temporal: test.job}.Confirm(t.Context(), "shop", job))
		waits, err = HoldIfSuspended(t.Context(), test.job, "shop", job)
		require.NoError(t, err)
		assert.False(t, waits, "%s, and then confirmed", name)
	}
}
