package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflow/v1"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/failure"
	"github.com/slipway/slipway/internal/step"
	"github.com/slipway/slipway/record"
)

// Await returns a job as it ended, with its steps, once the record has it. It polls nothing.
func (c Client) Await(ctx context.Context, name string, job record.Job) (record.Job, error) {
	var closing *history.HistoryEvent
	err := persist(ctx, func() (err error) {
		events := c.Temporal.GetWorkflowHistory(ctx, record.ClusterID(name), job.ClusterRunID, true,
			enums.HISTORY_EVENT_FILTER_TYPE_CLOSE_EVENT)
		if !events.HasNext() {
			return errAgain
		}
		closing, err = events.Next()
		return err
	})
	if err != nil {
		return job, err
	}

	var rec record.Record
	payloads := cmp.Or(closing.GetWorkflowExecutionContinuedAsNewEventAttributes().GetInput(),
		closing.GetWorkflowExecutionCompletedEventAttributes().GetResult())
	if err := converter.GetDefaultDataConverter().FromPayloads(payloads, &rec); err != nil {
		return job, err
	}
	if ended := rec.LastJob(); ended != nil {
		return *ended, nil
	}
	job.Outcome, job.Ended = record.Failed, closing.GetEventTime().AsTime()
	job.Error = cloud.Errorf(cloud.Cancelled, "the workflow %s, which held the record, was terminated",
		record.ClusterID(name)).WithHint(
		"bring the record back with `slipway state import`, or apply with --adopt %s", name)
	return job, nil
}

// Live is a job as it stands now.
type Live struct {
	record.Job
	// Attempts has what is being tried, by step id, or under Planning while the job has no steps yet.
	Attempts map[string]Attempt
	// Stuck is set while the job gets nowhere.
	Stuck *Stuck
}

// Delay says what keeps a job from making its plan, if anything.
func (l Live) Delay() string {
	if l.Waiting == step.FreshPlan {
		return ""
	}
	return l.Waiting
}

// Planning is the key of a job's own plan in Live.Attempts.
const Planning = step.Planning

// Attempt is how one of a job's activities stands.
type Attempt struct {
	// Number counts from 1.
	Number int
	// Next is when the next try is due, and zero unless the activity is between two.
	Next time.Time
	// Error is how the last try ended. Class waiting is no failure.
	Error *cloud.Error
}

// Live looks at a running job once. Its steps carry what they wait for, their
// nodes and their retries. Its Outcome is not final until Await says so.
func (c Client) Live(ctx context.Context, name string, job record.Job) (Live, error) {
	live := Live{Job: job, Attempts: map[string]Attempt{}}
	described, err := c.describe(ctx, record.JobID(name), job.RunID)
	info := described.GetWorkflowExecutionInfo()
	if err != nil {
		return live, err
	}
	if info.GetParentExecution().GetRunId() != job.ClusterRunID {
		return c.planning(ctx, name, live)
	}
	live.RunID = info.GetExecution().GetRunId()
	answer, err := c.report(ctx, name, info)
	if is[*serviceerror.WorkflowNotReady](err) {
		return live, nil
	}
	if err == nil {
		err = answer.Get(&live.Report)
	}
	if err != nil {
		return live, err
	}

	live.Stuck = stuckIn(described.GetPendingActivities(), job.Started, time.Now())
	for _, pending := range described.GetPendingActivities() {
		id, _, _ := strings.Cut(pending.GetActivityId(), "#")
		i := slices.IndexFunc(live.Steps, func(s record.StepReport) bool { return s.ID == id })
		if i >= 0 && live.Steps[i].Outcome != record.Running {
			continue
		}
		live.Attempts[id] = attemptOf(pending)
		var activity record.Activity
		if i >= 0 && readHeartbeat(pending, &activity) {
			live.Steps[i].Activity = activity
		}
	}
	return live, nil
}

// Reports keeps each job's last report, by cluster. Its zero value is ready for use.
type Reports struct{ byName sync.Map }

type keptReport struct {
	runID  string
	events int64
	answer converter.EncodedValue
}

// report asks a job only if its history has grown, as nothing else changes the answer. Temporal Cloud bills each query.
func (c Client) report(
	ctx context.Context, name string, job *workflow.WorkflowExecutionInfo,
) (converter.EncodedValue, error) {
	reports := cmp.Or(c.Reports, &Reports{})
	latest := keptReport{runID: job.GetExecution().GetRunId(), events: job.GetHistoryLength()}
	stored, _ := reports.byName.Load(name)
	if kept, _ := stored.(keptReport); kept.runID == latest.runID && kept.events == latest.events {
		return kept.answer, nil
	}
	answer, err := c.Temporal.QueryWorkflow(ctx, record.JobID(name), latest.runID, record.ReportQuery)
	if err == nil {
		latest.answer = answer
		reports.byName.Store(name, latest)
	}
	return answer, err
}

// planning looks at a job that has no steps yet, and so no workflow of its own.
func (c Client) planning(ctx context.Context, name string, live Live) (Live, error) {
	described, err := c.describe(ctx, record.ClusterID(name), live.ClusterRunID)
	if err != nil {
		return live, err
	}
	for _, pending := range described.GetPendingActivities() {
		if pending.GetActivityId() == Planning {
			live.Waiting, live.Attempts[Planning] = step.FreshPlan, attemptOf(pending)
			live.Stuck = stuckOn(pending, live.Started, time.Now())
			return live, nil
		}
	}
	rec, err := c.Record(ctx, name)
	if rec.Running != nil && rec.Running.Number == live.Number {
		live.Waiting = rec.Running.Waiting
	}
	return live, err
}

func attemptOf(pending *workflow.PendingActivityInfo) Attempt {
	attempt := Attempt{Number: int(pending.GetAttempt())}
	if next := pending.GetNextAttemptScheduleTime(); next != nil {
		attempt.Next = next.AsTime()
	}
	if last := pending.GetLastFailure(); last.GetTimeoutFailureInfo() != nil {
		attempt.Error = cloud.Errorf(cloud.Waiting, "the worker that had this step went silent")
	} else if last != nil {
		cause := failure.Cause(temporal.GetDefaultFailureConverter().FailureToError(last))
		attempt.Error = cmp.Or(cause, cloud.Errorf(cloud.Transient, "%s", last.GetMessage()))
	}
	// A failure outlives the attempt that got past it.
	var beat struct{ Streak int }
	if pending.GetState() == enums.PENDING_ACTIVITY_STATE_STARTED && readHeartbeat(pending, &beat) && beat.Streak == 0 {
		attempt.Error = nil
	}
	return attempt
}

// readHeartbeat decodes an activity's last heartbeat, and reports whether it has one.
func readHeartbeat(pending *workflow.PendingActivityInfo, into any) bool {
	details := pending.GetHeartbeatDetails()
	return details != nil && converter.GetDefaultDataConverter().FromPayloads(details, into) == nil
}
