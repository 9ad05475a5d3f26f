package workflows

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/workflow"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/failure"
	"github.com/slipway/slipway/internal/step"
	"github.com/slipway/slipway/internal/strict"
	"github.com/slipway/slipway/plan"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

type encodedValues = converter.EncodedValues

var epoch = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// bench runs one run of a Cluster workflow in Temporal's test environment.
type bench struct {
	t         *testing.T
	env       *testsuite.TestWorkflowEnvironment
	options   Options
	updates   int
	answered  int
	schedules []record.Schedule
	open      bool
	logged    []record.Event
}

func newBench(t *testing.T) *bench {
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(log.NewStructuredLogger(slog.New(slog.DiscardHandler)))
	b := &bench{t: t, env: suite.NewTestWorkflowEnvironment()}
	b.options.AppendEvents = func(_ context.Context, events ...record.Event) error {
		b.logged = append(b.logged, events...)
		return nil
	}
	b.env.SetStartTime(epoch)
	b.env.SetTestTimeout(time.Minute)
	b.env.SetStartWorkflowOptions(client.StartWorkflowOptions{ID: record.ClusterID("shop")})
	b.env.RegisterWorkflowWithOptions(func(ctx workflow.Context, rec strict.Known[record.Record]) (record.Record, error) {
		return b.options.clusterOfAnyRelease(ctx, rec)
	}, workflow.RegisterOptions{Name: record.ClusterWorkflow})
	b.env.RegisterActivityWithOptions(func(want record.Schedule) error {
		b.schedules = append(b.schedules, want)
		return nil
	}, activity.RegisterOptions{Name: record.ScheduleActivity})
	return b
}

// withJobs has each job accepted at once, run for an hour, and end so.
func (b *bench) withJobs(outcome record.Outcome) *bench {
	b.env.RegisterActivityWithOptions(func(order record.Order) (step.Planned, error) {
		return step.Planned{Plan: plan.Plan{Ledger: order.Record.Ledger}}, nil
	}, activity.RegisterOptions{Name: record.PrepareActivity})
	job := func(ctx workflow.Context, _ record.Order, _ step.Planned) (record.Result, error) {
		result := record.Result{Report: record.Report{Outcome: outcome}}
		if workflow.Sleep(ctx, time.Hour) != nil {
			result.Report.Outcome = record.Cancelled
			return result, temporal.NewCanceledError(result)
		}
		if outcome == record.Failed {
			result.Report.Error = cloud.Errorf(cloud.Invalid, "no")
			return result, failure.Final(result.Report.Error, result)
		}
		return result, nil
	}
	b.env.RegisterWorkflowWithOptions(job, workflow.RegisterOptions{Name: record.ApplyWorkflow})
	b.env.RegisterWorkflowWithOptions(job, workflow.RegisterOptions{Name: record.DestroyWorkflow})
	return b
}

func (b *bench) at(after time.Duration, do func()) { b.env.RegisterDelayedCallback(do, after) }

func ask[T any](b *bench, update string, request any, check func(T)) {
	b.updates++
	b.env.UpdateWorkflow(update, fmt.Sprint(b.updates), &testsuite.TestUpdateCallback{
		OnReject: func(err error) { b.t.Errorf("%s was rejected: %v", update, err) },
		OnAccept: func() {},
		OnComplete: func(answer any, err error) {
			b.answered++
			require.NoError(b.t, err)
			if typed, _ := answer.(T); check != nil { // a nil pointer comes as a plain nil
				check(typed)
			}
		},
	}, request)
}

func (b *bench) submit(request record.Request, check func(record.Admission)) {
	ask(b, record.SubmitUpdate, request, check)
}

func (b *bench) record() (rec record.Record) {
	answer, err := b.env.QueryWorkflow(record.RecordQuery)
	require.NoError(b.t, err)
	require.NoError(b.t, answer.Get(&rec))
	return rec
}

// fill ends a run that has no job, by giving it all the requests that a run takes.
func (b *bench) fill(after time.Duration) {
	b.at(after, func() {
		for range requestsPerRun - b.updates {
			ask[*record.Job](b, record.CancelUpdate, record.Cancellation{}, nil)
		}
	})
}

// run returns the record that the run ended with.
func (b *bench) run(rec record.Record) (after record.Record) {
	b.env.ExecuteWorkflow(record.ClusterWorkflow, rec)
	require.Equal(b.t, b.updates, b.answered)
	next, open := errors.AsType[*workflow.ContinueAsNewError](b.env.GetWorkflowError())
	if b.open = open; open {
		require.NoError(b.t, converter.GetDefaultDataConverter().FromPayloads(next.Input, &after))
	} else {
		require.NoError(b.t, b.env.GetWorkflowResult(&after))
	}
	return after
}

func shop() record.Record {
	return record.Record{
		Name: "shop", Owner: "owner", Revision: 4, Spec: spec.Cluster{Metadata: spec.Metadata{Name: "shop"}},
		Ledger: record.Ledger{Items: map[string]record.Item{"cluster": {ID: "c1", Name: "shop"}}},
	}
}

func checked() record.Record {
	rec := shop()
	rec.Spec.Spec.Reconcile = &spec.Reconcile{Every: spec.Duration(time.Minute), Mode: spec.Repair}
	rec.Scheduled = rec.Interval()
	return rec
}

func applying(rec record.Record, digest string) record.Request {
	cluster := rec.Spec
	cluster.Metadata = spec.Metadata{Name: "shop", Labels: map[string]string{"digest": digest}}
	return record.Request{
		Goal: record.Goal{Name: "shop", Kind: record.Apply, Spec: &cluster}, By: "someone",
		Approval: record.Approval{Stamp: rec.Stamp(), Digest: digest},
	}
}

func drift(rec record.Record) record.Finding {
	steps := []record.Step{{ID: "pool/a", Action: record.Update}}
	return record.Finding{
		Check: record.Check{Drift: steps}, Repair: record.Approval{Stamp: rec.Stamp(), Digest: rec.Spec.Digest(), Steps: steps}, AfterJob: rec.JobsEnded(), WindowOpen: true,
	}
}

func refusedAs(t *testing.T, code string) func(record.Admission) {
	return func(admission record.Admission) {
		require.NotNil(t, admission.Refusal)
		require.Equal(t, code, admission.Refusal.Code)
	}
}

func TestOneJobAtATime(t *testing.T) {
	b := newBench(t).withJobs(record.Succeeded)
	stale := applying(shop(), "a")
	stale.Approval.Revision--
	b.at(time.Second, func() { b.submit(stale, refusedAs(t, record.CodeStale)) })
	b.at(time.Minute, func() { b.submit(applying(shop(), "a"), func(a record.Admission) { require.False(t, a.Joined) }) })
	b.at(2*time.Minute, func() {
		b.submit(applying(shop(), "a"), func(a record.Admission) { require.True(t, a.Joined) })
		b.submit(applying(shop(), "b"), refusedAs(t, record.CodeBusy))
	})
	rec := b.run(shop())
	require.Len(t, rec.Jobs, 1)
	require.Equal(t, 5, rec.Revision)
	require.Equal(t, "a", rec.Spec.Metadata.Labels["digest"])
}

func TestCancellingTheRecordIsIgnored(t *testing.T) {
	b := newBench(t).withJobs(record.Succeeded)
	b.at(time.Second, func() { b.submit(applying(shop(), "a"), nil) })
	b.at(time.Minute, b.env.CancelWorkflow)
	require.Equal(t, record.Succeeded, b.run(shop()).LastJob().Outcome)
	require.True(t, b.open)
}

func TestACancelledJobKeepsItsSpecAndHoldsRepair(t *testing.T) {
	b := newBench(t).withJobs(record.Succeeded)
	b.at(time.Second, func() { b.submit(applying(shop(), "a"), nil) })
	b.at(time.Minute, func() { ask[*record.Job](b, record.CancelUpdate, record.Cancellation{By: "ops"}, nil) })
	rec := b.run(shop())
	require.Equal(t, "cancelled by ops", rec.LastJob().Error.Message)
	require.Equal(t, "a", rec.Spec.Metadata.Labels["digest"])
	require.Equal(t, "apply #1 was cancelled", rec.Hold)
}

func TestADestroyEndsTheRecordAndItsSchedule(t *testing.T) {
	destroy := record.Request{Goal: record.Goal{Name: "shop", Kind: record.Destroy}, Approval: record.Approval{Stamp: shop().Stamp()}}
	b := newBench(t).withJobs(record.Succeeded)
	b.at(time.Second, func() { b.submit(destroy, nil) })
	require.False(t, b.run(checked()).Exists())
	require.False(t, b.open)
	require.Equal(t, []record.Schedule{{Name: "shop"}}, b.schedules)

	b = newBench(t).withJobs(record.Failed)
	b.at(time.Second, func() { b.submit(destroy, nil) })
	require.True(t, b.run(checked()).Destroying)
	require.Empty(t, b.schedules)
}

func TestARunThatNobodyAsksAnythingEnds(t *testing.T) {
	b := newBench(t)
	require.False(t, b.run(record.Record{Name: "shop"}).Exists())
	require.False(t, b.open)
}

func TestWhatHoldsARepairBack(t *testing.T) {
	failedAt := func(ago time.Duration) func(*record.Record, *record.Finding) {
		return func(rec *record.Record, finding *record.Finding) {
			rec.FailedRepairs, rec.Jobs, finding.AfterJob = 2, []record.Job{{Number: 1, Ended: epoch.Add(-ago)}}, 1
		}
	}
	for name, test := range map[string]struct {
		arrange             func(*record.Record, *record.Finding)
		unrepaired, skipped string
	}{
		"nothing":            {arrange: func(*record.Record, *record.Finding) {}},
		"an expired pause":   {arrange: func(r *record.Record, _ *record.Finding) { r.Pause = &record.Pause{Until: epoch} }},
		"a spent backoff":    {arrange: failedAt(4 * time.Minute)},
		"a backoff":          {arrange: failedAt(3 * time.Minute), unrepaired: "the last repair failed"},
		"a pause":            {arrange: func(r *record.Record, _ *record.Finding) { r.Pause = &record.Pause{By: "ops"} }, unrepaired: "paused by ops"},
		"a freeze":           {arrange: func(r *record.Record, _ *record.Finding) { r.Pause = &record.Pause{By: "ops", Freeze: true} }, unrepaired: "frozen by ops"},
		"a hold":             {arrange: func(r *record.Record, _ *record.Finding) { r.Hold = "apply #1 failed" }, unrepaired: "held"},
		"a destroy":          {arrange: func(r *record.Record, _ *record.Finding) { r.Destroying = true }, unrepaired: "destroy"},
		"a closed window":    {arrange: func(_ *record.Record, f *record.Finding) { f.WindowOpen = false }, unrepaired: "window"},
		"a window now over":  {arrange: func(_ *record.Record, f *record.Finding) { f.WindowEnds = epoch }, unrepaired: "window"},
		"an apply since":     {arrange: func(r *record.Record, _ *record.Finding) { r.Revision++ }, skipped: "a job ran"},
		"a repair since":     {arrange: func(r *record.Record, _ *record.Finding) { r.Jobs = []record.Job{{Number: 1}} }, skipped: "a job ran"},
		"an earlier release": {arrange: func(_ *record.Record, f *record.Finding) { f.Repair.Digest = "of part" }, skipped: "earlier release"},
		"a new owner since":  {arrange: func(r *record.Record, _ *record.Finding) { r.Owner = "next" }, skipped: "a job ran"},
	} {
		t.Run(name, func(t *testing.T) {
			rec, finding := checked(), drift(checked())
			test.arrange(&rec, &finding)
			repairs := test.unrepaired+test.skipped == ""
			b := newBench(t).withJobs(record.Succeeded)
			b.at(time.Second, func() {
				ask(b, record.CheckUpdate, finding, func(verdict record.Verdict) {
					require.Equal(t, repairs, verdict.Repair != nil)
					require.Contains(t, verdict.Skipped, test.skipped)
				})
			})
			if !repairs {
				b.fill(time.Minute)
			}
			after := b.run(rec)
			require.Equal(t, rec.Revision, after.Revision)
			if test.skipped != "" {
				require.Nil(t, after.Check)
			} else {
				require.Contains(t, after.Check.Unrepaired, test.unrepaired)
			}
		})
	}
}

func TestRepairsThatKeepFailingStop(t *testing.T) {
	rec := checked()
	for failed := 1; failed <= mostFailedRepairs; failed++ {
		require.Empty(t, rec.Hold)
		b := newBench(t).withJobs(record.Failed)
		b.at(time.Duration(failed)*24*time.Hour, func() { ask[record.Verdict](b, record.CheckUpdate, drift(rec), nil) })
		rec = b.run(rec)
	}
	require.Equal(t, "3 repairs failed in a row", rec.Hold)

	b := newBench(t)
	b.at(time.Second, func() { ask[record.Summary](b, record.ResumeUpdate, record.Resumption{}, nil) })
	b.fill(time.Minute)
	rec = b.run(rec)
	require.Empty(t, rec.Hold)
	require.Zero(t, rec.FailedRepairs)
}

func TestAPersonsJobPreemptsARepair(t *testing.T) {
	b := newBench(t).withJobs(record.Succeeded)
	b.at(time.Second, func() { ask[record.Verdict](b, record.CheckUpdate, drift(checked()), nil) })
	b.at(time.Minute, func() {
		b.submit(applying(checked(), "a"), func(a record.Admission) { require.Equal(t, record.Repair, a.Yielding.Kind) })
	})
	rec := b.run(checked())
	require.Equal(t, record.Cancelled, rec.LastJob().Outcome)
	require.Empty(t, rec.Hold)
	require.Equal(t, checked().Stamp(), rec.Stamp(), "the person's approval still holds")
}

func TestTheLastHundredJobsAreKept(t *testing.T) {
	rec := shop()
	for number := 1; number <= jobsKept; number++ {
		rec.Jobs = append(rec.Jobs, record.Job{Number: number})
	}
	rec.LastJob().Steps = []record.StepReport{{}}
	b := newBench(t).withJobs(record.Succeeded)
	b.at(time.Second, func() { b.submit(applying(rec, "a"), nil) })
	after := b.run(rec)
	require.Len(t, after.Jobs, jobsKept)
	require.Equal(t, []int{2, 101}, []int{after.Jobs[0].Number, after.JobsEnded()})
	require.Empty(t, after.Jobs[jobsKept-2].Steps)
}

func TestAnImportedRecordGetsItsScheduleAndSettlesItsIntents(t *testing.T) {
	exported := checked()
	exported.Running = &record.Job{Number: 1, Kind: record.Apply}
	exported.Ledger.Intents = map[string]record.Intent{"pool/a": {Settle: spec.Duration(settle)}}
	other := checked()
	other.Owner = "another"

	b := newBench(t)
	b.at(time.Second, func() { ask(b, record.ImportUpdate, exported, func(e *cloud.Error) { require.Nil(t, e) }) })
	b.at(time.Minute, func() {
		ask(b, record.ImportUpdate, exported, func(e *cloud.Error) { require.Nil(t, e) })
		ask(b, record.ImportUpdate, other, func(e *cloud.Error) { require.Equal(t, record.CodeExists, e.Code) })
	})
	b.fill(time.Hour)
	rec := b.run(record.Record{Name: "shop"})
	require.Equal(t, exported.Stamp(), rec.Stamp())
	require.Equal(t, record.Cancelled, rec.LastJob().Outcome)
	require.Equal(t, epoch.Add(time.Second+settle), rec.Ledger.Settled())
	require.Equal(t, []record.Schedule{{Name: "shop", Every: spec.Duration(time.Minute)}}, b.schedules)
}

func TestARequestJoinsOnlyTheSameRequest(t *testing.T) {
	forget := record.Request{Goal: record.Goal{Name: "shop", Kind: record.Forget}, Approval: record.Approval{Stamp: shop().Stamp()}}
	keepMarkers, adopt := forget, applying(shop(), "a")
	keepMarkers.KeepMarkers, adopt.Adopt = true, true
	for _, pair := range [][2]record.Request{{forget, keepMarkers}, {keepMarkers, forget}, {adopt, applying(shop(), "a")}} {
		b := newBench(t).withJobs(record.Failed)
		b.at(time.Second, func() { b.submit(pair[0], nil) })
		b.at(time.Minute, func() {
			b.submit(pair[1], refusedAs(t, record.CodeBusy))
			b.submit(pair[0], func(a record.Admission) { require.True(t, a.Joined) })
		})
		b.run(shop())
	}
}

func TestEveryApplySetsTheSchedule(t *testing.T) {
	b := newBench(t).withJobs(record.Succeeded)
	b.at(time.Second, func() { b.submit(applying(checked(), "a"), nil) })
	b.run(checked())
	require.Equal(t, []record.Schedule{{Name: "shop", Every: checked().Interval()}}, b.schedules)
}

func TestARequestOfALaterReleaseIsRefused(t *testing.T) {
	b := newBench(t)
	var refusal error
	b.at(time.Second, func() {
		b.env.UpdateWorkflow(record.SubmitUpdate, "later", &testsuite.TestUpdateCallback{
			OnReject: func(err error) { refusal = err }, OnAccept: func() {}, OnComplete: func(any, error) {},
		}, json.RawMessage(`{"name": "shop", "kind": "apply", "spec": {"spec": {"unheardOf": true}}}`))
	})
	b.fill(time.Minute)
	require.Empty(t, b.run(shop()).Jobs)
	require.ErrorContains(t, refusal, "unheardOf")
}

func TestARecordLeavesTheFirstReleasesTaskQueue(t *testing.T) {
	b := newBench(t)
	b.env.SetStartWorkflowOptions(client.StartWorkflowOptions{ID: record.ClusterID("shop"), TaskQueue: record.WorkflowQueue})
	moved := b.run(checked())
	next, _ := errors.AsType[*workflow.ContinueAsNewError](b.env.GetWorkflowError())
	require.Equal(t, record.Queue, next.TaskQueueName)
	require.Equal(t, checked().Spec, moved.Spec)

	b = newBench(t)
	b.fill(time.Minute)
	require.Equal(t, checked(), b.run(moved))
	require.Len(t, b.schedules, 1, "its ticks move too")
}
