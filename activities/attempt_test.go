package activities

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/testsuite"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/engine"
	"github.com/slipway/slipway/internal/step"
	"github.com/slipway/slipway/plan"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// heartbeats is a Temporal that takes heartbeats, or answers each with an error.
type heartbeats struct {
	client.Client
	err  error
	last step.Progress
}

func (h *heartbeats) RecordActivityHeartbeat(_ context.Context, _ []byte, details ...any) error {
	h.last = details[0].(step.Progress)
	return h.err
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
				attempt.announce(ctx)
			}
			attempt.send(ctx)
			return nil
		}))
		var progress step.Progress
		require.NoError(t, inActivity(&server.last, func(ctx context.Context) error {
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
		attempt.announce(ctx)
		return attempt.failed(ctx, attempt.try(ctx, func() error { panic("a secret") }), timing)
	})
	require.Equal(t, cloud.Transient, engine.Cause(err).Class)
	require.NotContains(t, err.Error(), "a secret")
	require.True(t, server.last.Sent[0].Unanswered)
	require.False(t, server.last.Sending)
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
			ctx, pulse := (&Activities{Temporal: server}).beat(ctx, step.Progress{})
			defer pulse.stop()
			asked := time.Now()
			require.Equal(t, test.renewed, !pulse.announce(ctx).Before(asked), test.answer)
			require.Equal(t, test.ended, ctx.Err() != nil, test.answer)
			server.err = nil
			require.Equal(t, test.renewed, !pulse.announce(ctx).IsZero(), "the unanswered heartbeat could still land")
			return nil
		}))
	}
}

func TestAClusterOutOfScopeIsSuspended(t *testing.T) {
	// Without a connector, any step that went on would panic.
	a := &Activities{Temporal: &heartbeats{}, Scope: func(string) bool { return false }}
	err := inActivity(nil, func(ctx context.Context) error {
		_, err := a.start(ctx, step.Task{Progress: step.Progress{Next: create}})
		return err
	})
	failure, _ := errors.AsType[*temporal.ApplicationError](err)
	require.False(t, failure.NonRetryable())
	require.Equal(t, string(cloud.Waiting), failure.Type())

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
