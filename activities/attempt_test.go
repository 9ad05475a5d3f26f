package activities

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/testsuite"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/failure"
	"github.com/slipway/slipway/internal/step"
	"github.com/slipway/slipway/internal/strict"
	"github.com/slipway/slipway/plan"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// heartbeats is a Temporal that takes heartbeats, or answers each with an error.
type heartbeats struct {
	client.Client
	pending []string

	// mu guards against the heartbeats that an attempt sends by itself.
	mu   sync.Mutex
	err  error
	last step.Progress
}

func (h *heartbeats) latest() step.Progress {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.last
}

func (h *heartbeats) heal() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.err = nil
}

func (h *heartbeats) RecordActivityHeartbeat(_ context.Context, _ []byte, details ...any) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.last = details[0].(step.Progress)
	return h.err
}

// DescribeWorkflowExecution shows the activities in pending.
func (h *heartbeats) DescribeWorkflowExecution(context.Context, string, string) (*workflowservice.DescribeWorkflowExecutionResponse, error) {
	described := &workflowservice.DescribeWorkflowExecutionResponse{}
	for _, id := range h.pending {
		described.PendingActivities = append(described.PendingActivities, &workflow.PendingActivityInfo{ActivityId: id})
	}
	return described, nil
}

var timing = cloud.Timing{
	Retry: spec.Duration(time.Second), SlowRetry: spec.Duration(time.Minute), Step: spec.Duration(time.Hour),
	Send: spec.Duration(30 * time.Second), Request: spec.Duration(2 * time.Minute), Settle: spec.Duration(8 * time.Minute),
}

func announce(ctx context.Context, t *attempt) time.Time {
	alive, _ := (&stepAttempt{attempt: t, timing: timing}).Announce(ctx, *t.progress)
	return alive
}

// inActivity runs a function as the first attempt of an activity, with the heartbeat that an earlier one left, if any.
func inActivity(left *step.Progress, function func(context.Context) error) error {
	env := new(testsuite.WorkflowTestSuite).NewTestActivityEnvironment()
	if left != nil {
		env.SetHeartbeatDetails(*left)
	}
	env.RegisterActivity(function)
	_, err := env.ExecuteActivity(function)
	return err
}

var create = &plan.Write{Op: plan.CreateCluster, Key: record.ClusterStep, Once: true}

func TestOnlyAnAttemptThatDiedAfterItsAnnouncementMayHaveSentItsWrite(t *testing.T) {
	for _, announced := range []bool{false, true} {
		server := &heartbeats{}
		require.NoError(t, inActivity(nil, func(ctx context.Context) error {
			ctx, attempt := (&Activities{Temporal: server}).resume(ctx, &step.Progress{Next: create})
			defer attempt.stop()
			if announced {
				announce(ctx, attempt)
			}
			_, err := attempt.send(ctx)
			return err
		}))
		var progress step.Progress
		require.NoError(t, inActivity(new(server.latest()), func(ctx context.Context) error {
			_, attempt := (&Activities{Temporal: &heartbeats{}}).resume(ctx, &progress)
			attempt.stop()
			return nil
		}))
		require.Equal(t, announced, !progress.Settled(timing).IsZero())
	}
}

func TestAPanicIsAnUnansweredWrite(t *testing.T) {
	server, progress := &heartbeats{}, step.Progress{Next: create}
	err := inActivity(nil, func(ctx context.Context) error {
		ctx, attempt := (&Activities{Temporal: server}).resume(ctx, &progress)
		defer attempt.stop()
		announce(ctx, attempt)
		return attempt.failed(ctx, attempt.try(ctx, func() error { panic("a secret") }), timing)
	})
	require.Equal(t, cloud.Transient, failure.Cause(err).Class)
	require.NotContains(t, err.Error(), "a secret")
	require.True(t, server.latest().Sent[0].Unanswered)
	require.False(t, server.latest().Sending)
}

func TestOnlyTheServerRenewsAnAttemptsLease(t *testing.T) {
	for _, test := range []struct {
		answer         error
		renewed, ended bool
	}{
		{nil, true, false},
		{serviceerror.NewUnavailable("restarting"), false, false},
		{serviceerror.NewNotFound("timed out"), false, true},
		{temporal.NewCanceledError(), false, true},
	} {
		require.NoError(t, inActivity(nil, func(ctx context.Context) error {
			server := &heartbeats{err: test.answer}
			ctx, attempt := (&Activities{Temporal: server}).resume(ctx, &step.Progress{Next: create})
			defer attempt.stop()
			asked := time.Now()
			require.Equal(t, test.renewed, !announce(ctx, attempt).Before(asked), test.answer)
			require.Equal(t, test.ended, ctx.Err() != nil, test.answer)
			server.heal()
			require.Equal(t, test.renewed, !announce(ctx, attempt).IsZero(), "the unanswered heartbeat could still land")
			return nil
		}))
	}
}

func TestAClusterOutOfScopeIsSuspended(t *testing.T) {
	// Without a connector, any step that went on would panic.
	a := &Activities{Temporal: &heartbeats{}, Scope: func(string) bool { return false }}
	err := inActivity(nil, func(ctx context.Context) error {
		ctx, stop := context.WithTimeout(ctx, 300*time.Millisecond)
		defer stop()
		_, err := a.inPart(step.Whole)(ctx, step.Task{Progress: step.Progress{Next: create}})
		return err
	})
	failed, _ := errors.AsType[*temporal.ApplicationError](err)
	require.False(t, failed.NonRetryable())
	require.Equal(t, string(cloud.Waiting), failed.Type())

	verdict, err := a.check(t.Context(), record.Tick{Name: "shop"})
	require.NoError(t, err)
	require.NotEmpty(t, verdict.Skipped)
}

func TestARepairForgetsNothing(t *testing.T) {
	before := record.Ledger{Items: map[string]record.Item{"cluster": {ID: "c"}, "pool/a": {ID: "a"}, "pool/b": {ID: "b"}}}
	creates := func(id string) plan.Step {
		return plan.Step{Step: record.Step{ID: id, Action: record.Create}, Keys: []string{id}}
	}
	fresh := plan.Plan{
		Steps:  []plan.Step{creates("pool/a"), creates("pool/b")},
		Ledger: record.Ledger{Items: map[string]record.Item{"cluster": {ID: "c"}, "pool/a": {}, "pool/b": {}}},
	}
	approved := plan.Public(fresh.Steps[:1])
	repair := asRepair(fresh, approved, before)
	require.Equal(t, approved, plan.Public(repair.Steps))
	require.Equal(t, map[string]record.Item{"cluster": {ID: "c"}, "pool/a": {}, "pool/b": {ID: "b"}}, repair.Ledger.Items)

	fresh.Steps = append([]plan.Step{creates("cluster")}, fresh.Steps...)
	repair = asRepair(fresh, approved, before)
	require.Empty(t, repair.Steps, "nothing is made in a cluster that is gone")
	require.Equal(t, before.Items, repair.Ledger.Items)
}

func TestTicksAreSpreadOverTheInterval(t *testing.T) {
	minutes := map[time.Duration]bool{}
	for i := range 200 {
		interval := scheduleOptions(record.Schedule{Name: string(rune('a'+i%26)) + string(rune('a'+i/26)), Every: spec.Duration(10 * time.Minute)}, nil).Spec.Intervals[0]
		require.Less(t, interval.Offset, interval.Every)
		minutes[interval.Offset.Truncate(time.Minute)] = true
	}
	require.Len(t, minutes, 10)
}

func TestNothingIsSentOnceAJobIsStopping(t *testing.T) {
	require.NoError(t, inActivity(nil, func(ctx context.Context) error {
		own := activity.GetInfo(ctx).ActivityID
		for _, test := range []struct {
			pending []string
			want    error
		}{{[]string{own}, nil}, {[]string{own, step.StopSteps}, errUnwanted}, {nil, errUnwanted}} {
			ctx, attempt := (&Activities{Temporal: &heartbeats{pending: test.pending}}).resume(ctx, &step.Progress{Next: create})
			_, err := (&stepAttempt{attempt: attempt, timing: timing}).Announce(ctx, *attempt.progress)
			attempt.stop()
			require.Equal(t, test.want, err, test.pending)
		}
		return nil
	}))
}

func TestAWorkerWhoseClockIsOffSendsNothingUnsafe(t *testing.T) {
	patient := timing
	patient.Heartbeat = spec.Duration(time.Hour)
	for _, second := range []time.Duration{-time.Second, time.Second} {
		require.NoError(t, checkClock(15*second, patient))
		require.ErrorContains(t, checkClock(16*second, patient), "clock differs from Temporal's by 16s")
	}
}

func TestATaskThatWasSlowToArriveIsNoSignOfABadClock(t *testing.T) {
	var c clock
	require.Less(t, c.offset(time.Now()), time.Minute)
	require.Less(t, c.offset(time.Now().Add(-time.Hour)), time.Minute)
	require.Less(t, c.offset(time.Now().Add(time.Hour)), -59*time.Minute)
}

func TestATaskOfALaterReleaseIsLeftToAnotherWorker(t *testing.T) {
	var task strict.Known[step.Task]
	require.NoError(t, json.Unmarshal([]byte(`{"spec": {"spec": {"unheardOf": true}}}`), &task))
	err := inActivity(nil, func(ctx context.Context) error {
		_, err := (&Activities{Temporal: &heartbeats{}}).runStep(ctx, task)
		return err
	})
	require.Equal(t, cloud.Waiting, failure.Cause(err).Class)
	require.ErrorContains(t, err, "unheardOf")
}
