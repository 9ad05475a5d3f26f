package workflows

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/mock"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/workflow"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/eventlog/pages"
	"github.com/slipway/slipway/internal/rollout"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

func (b *bench) loggedTypes() string {
	types, ids := make([]string, len(b.logged)), map[string]bool{}
	for i, event := range b.logged {
		assert.False(b.t, ids[event.ID], "%s has the id of an earlier event", event.Type)
		types[i], ids[event.ID] = string(event.Type), true
	}
	return strings.Join(types, " ")
}

func TestAJobIsLoggedWithWhoAndWhy(t *testing.T) {
	for outcome, want := range map[record.Outcome]string{
		record.Succeeded: "job.started job.succeeded", record.Failed: "job.started job.failed",
	} {
		b := newBench(t).withJobs(outcome)
		request := applying(shop(), "a")
		request.Reason, request.IgnoreWindow = "the sale", true
		b.at(time.Second, func() { b.submit(request, nil) })
		b.at(time.Minute, func() { assert.Equal(t, "job.started", b.loggedTypes()) })
		assert.Equal(t, 1, b.run(shop()).JobsLogged)
		require.Equal(t, want, b.loggedTypes())
		for _, event := range b.logged {
			assert.Equal(t, []string{"shop", "someone", "the sale"}, []string{event.Cluster, event.By, event.Reason})
			assert.Equal(t, []string{"ignore-window"}, event.Overrides)
			assert.False(t, event.Backfilled)
		}
	}
}

func TestACancelledJobNamesWhoCancelledIt(t *testing.T) {
	b := newBench(t).withJobs(record.Succeeded)
	b.at(time.Second, func() { b.submit(applying(shop(), "a"), nil) })
	b.at(time.Minute, func() {
		ask[*record.Job](b, record.CancelUpdate, record.Cancellation{By: "another", Reason: "wrong file"}, nil)
	})
	b.run(shop())
	require.Equal(t, "job.started job.cancelled", b.loggedTypes())
	assert.Equal(t, []string{"another", "wrong file"}, []string{b.logged[1].By, b.logged[1].Reason})
}

func TestChecksLogChangesAndNotThemselves(t *testing.T) {
	resized := record.Step{ID: "pool/a", Action: record.Update, Changes: []record.Change{{Field: "size"}}}
	checks := map[rune]record.Check{
		'.': {},
		'd': {Drift: []record.Step{resized}},
		'D': {Drift: []record.Step{resized, {ID: "addon/b", Action: record.Create}}},
		'm': {Drift: []record.Step{{ID: record.ClusterStep, Action: record.Create, Missing: true}}},
		'?': {Error: cloud.Errorf(cloud.Auth, "no")},
	}
	for course, want := range map[string]string{
		"...":     "",
		".ddd..":  "cluster.drifted cluster.recovered",
		"dDD":     "cluster.drifted cluster.drifted",
		"d.d":     "cluster.drifted cluster.recovered cluster.drifted",
		"dmm.":    "cluster.drifted cluster.missing cluster.recovered",
		"d??d":    "cluster.drifted cluster.unreadable cluster.readable",
		".??.":    "cluster.unreadable cluster.readable",
		"m?m?m?.": "cluster.missing" + strings.Repeat(" cluster.unreadable cluster.readable", 3) + " cluster.recovered",
	} {
		b, rec := newBench(t), checked()
		for i, letter := range course {
			finding := drift(rec)
			finding.Check, finding.Repair.Steps = checks[letter], nil
			b.at(time.Duration(i+1)*time.Minute, func() { ask[record.Verdict](b, record.CheckUpdate, finding, nil) })
		}
		b.fill(time.Hour)
		b.run(rec)
		assert.Equal(t, want, b.loggedTypes(), course)
	}
}

func TestARecordKnowsWhenChecksFirstFoundWhatIsWrong(t *testing.T) {
	checks := map[rune]record.Check{
		'.': {},
		'd': {Drift: []record.Step{{ID: "pool/a", Action: record.Update}}},
		'm': {Drift: []record.Step{{ID: record.ClusterStep, Action: record.Create, Missing: true}}},
		'?': {Error: cloud.Errorf(cloud.Auth, "no")},
	}
	for course, minute := range map[string]int{".mmm": 2, "ddmm": 3, "m.mm": 3, "d???": 2, "mm.": 0} {
		b, rec := newBench(t), checked()
		for i, letter := range course {
			finding := drift(rec)
			finding.Check, finding.Repair.Steps = checks[letter], nil
			b.at(time.Duration(i+1)*time.Minute, func() { ask[record.Verdict](b, record.CheckUpdate, finding, nil) })
		}
		b.fill(time.Hour)
		var want time.Time
		if minute > 0 {
			want = epoch.Add(time.Duration(minute) * time.Minute)
		}
		assert.WithinDuration(t, want, b.run(rec).Summary().FirstFound, 0, course)
	}
}

func TestAFreezeThatRanOutIsLoggedAsSuch(t *testing.T) {
	for update, request := range map[string]any{
		record.ResumeUpdate: record.Resumption{}, record.CheckUpdate: drift(checked()),
	} {
		b, rec := newBench(t), checked()
		rec.Pause = &record.Pause{By: "ops", Until: epoch.Add(time.Minute), Freeze: true}
		if finding, ok := request.(record.Finding); ok {
			finding.Check, finding.Repair.Steps = record.Check{}, nil
			b.at(2*time.Minute, func() { ask[record.Verdict](b, update, finding, nil) })
		} else {
			b.at(2*time.Minute, func() { ask[record.Summary](b, update, request, nil) })
		}
		b.fill(time.Hour)
		b.run(rec)
		require.Equal(t, "cluster.resumed", b.loggedTypes())
		assert.Equal(t, "the freeze by ops expired at "+rec.Pause.Until.Format(time.RFC3339), b.logged[0].Message)
	}
}

func TestAnApplyEndsWhatWasReported(t *testing.T) {
	b, rec := newBench(t).withJobs(record.Succeeded), shop()
	rec.Reported = &record.Reported{Type: record.ClusterWentAway}
	b.at(time.Second, func() { b.submit(applying(rec, "a"), nil) })
	assert.Nil(t, b.run(rec).Reported)
	assert.Equal(t, "job.started job.succeeded cluster.recovered", b.loggedTypes())
}

func TestPausesAreLoggedOnlyWhenTheyChangeSomething(t *testing.T) {
	b := newBench(t)
	for i, request := range []any{
		record.Resumption{}, record.Pause{By: "a"}, record.Pause{By: "a"}, record.Resumption{}, record.Resumption{},
	} {
		update := record.ResumeUpdate
		if _, pauses := request.(record.Pause); pauses {
			update = record.PauseUpdate
		}
		b.at(time.Duration(i+1)*time.Minute, func() { ask[record.Summary](b, update, request, nil) })
	}
	b.fill(time.Hour)
	b.run(shop())
	assert.Equal(t, "cluster.paused cluster.resumed", b.loggedTypes())
}

func TestOlderJobsAreBackfilledOnce(t *testing.T) {
	rec := shop()
	rec.Jobs = []record.Job{{Number: 1, Started: epoch, Ended: epoch, Report: record.Report{Outcome: record.Failed}}}
	for _, want := range []string{"job.started job.failed", ""} {
		b := newBench(t)
		b.fill(time.Hour)
		rec = b.run(rec)
		assert.Equal(t, want, b.loggedTypes())
		for _, event := range b.logged {
			assert.True(t, event.Backfilled)
		}
	}
}

func TestALogThatFailsHoldsUpNoJobAndLosesNoEvent(t *testing.T) {
	b := newBench(t).withJobs(record.Succeeded)
	working := b.options.AppendEvents
	b.options.AppendEvents = func(context.Context, ...record.Event) error { return errors.New("it is down") }
	b.env.RegisterWorkflowWithOptions(Options{AppendEvents: working}.runAppend,
		workflow.RegisterOptions{Name: appendWorkflow})
	var handedOver []record.Event
	b.env.SetOnChildWorkflowStartedListener(func(info *workflow.Info, _ workflow.Context, input encodedValues) {
		if info.WorkflowType.Name == appendWorkflow {
			var events []record.Event
			assert.NoError(t, input.Get(&events))
			handedOver = append(handedOver, events...)
		}
	})
	request := applying(shop(), "a")
	request.Kind, request.Spec, request.By = record.Destroy, nil, strings.Repeat("x", 2000)
	b.at(time.Second, func() { b.submit(request, nil) })
	assert.Equal(t, record.Succeeded, b.run(shop()).LastJob().Outcome)
	assert.False(t, b.open)
	require.Len(t, handedOver, 2)
	assert.Equal(t, record.State("destroyed"), handedOver[1].State)
	assert.Len(t, handedOver[1].By, 1<<10, "it is cut to size before it enters a payload")
}

func TestARolloutLogsEachWaitOnce(t *testing.T) {
	b := newRolloutBench(t)
	b.steer(time.Hour, rollout.Pause)
	b.steer(2*time.Hour, rollout.Resume)
	b.steer(3*time.Hour, rollout.Approve)
	b.finish(rolloutOf(waveOf(spec.Wave{Name: "prod", Approve: true}, "a")), rollout.Succeeded)
	assert.Equal(t, "rollout.waiting rollout.paused rollout.resumed rollout.approved rollout.succeeded", b.loggedTypes())
}

func TestTheLogSealsAQuietWeekAndEndsExpiredPages(t *testing.T) {
	b := newBench(t)
	b.env.RegisterWorkflowWithOptions(runEventLog, workflow.RegisterOptions{Name: pages.HeadWorkflow})
	var stored []pages.Store
	store := func(_ context.Context, page pages.Store) error { stored = append(stored, page); return nil }
	b.env.RegisterActivityWithOptions(store, activity.RegisterOptions{Name: pages.StoreActivity})
	b.env.OnSignalExternalWorkflow(mock.Anything, "old", "", pages.ExpireSignal, nil).Return(nil).Once()
	head := pages.Head{Pages: []pages.Ref{
		{ID: "old", Latest: epoch.AddDate(0, 0, -401)}, {ID: "kept", Latest: epoch.AddDate(0, 0, -399)},
	}}
	head.Append(pages.Append{Events: []json.RawMessage{[]byte(`{"id":"a"}`)}}, epoch.AddDate(0, 0, -7))

	b.env.ExecuteWorkflow(pages.HeadWorkflow, head)
	next, continued := errors.AsType[*workflow.ContinueAsNewError](b.env.GetWorkflowError())
	require.True(t, continued, b.env.GetWorkflowError())
	var after pages.Head
	require.NoError(t, converter.GetDefaultDataConverter().FromPayloads(next.Input, &after))
	assert.Empty(t, after.Recent)
	require.Len(t, after.Pages, 2)
	assert.Equal(t, "kept", after.Pages[0].ID)
	require.Len(t, stored, 1, "the start of a child would wait for a lull in the signals")
	assert.Equal(t, after.Pages[1], stored[0].Ref)
	b.env.AssertExpectations(t)
}

func TestTheLogKeepsWhatComesInTheTaskThatEndsItsRun(t *testing.T) {
	b := newBench(t)
	b.env.RegisterWorkflowWithOptions(runEventLog, workflow.RegisterOptions{Name: pages.HeadWorkflow})
	last := pages.Append{Events: []json.RawMessage{[]byte(`{"id":"last"}`)}}
	b.at(time.Minute, func() { b.env.SignalWorkflowSkippingWorkflowTask(pages.AppendSignal, last) })
	b.at(time.Hour, func() { b.env.SetCurrentHistoryLength(logHistoryEvents + 1) })
	b.env.ExecuteWorkflow(pages.HeadWorkflow, pages.Head{})
	next, continued := errors.AsType[*workflow.ContinueAsNewError](b.env.GetWorkflowError())
	require.True(t, continued, b.env.GetWorkflowError())
	var after pages.Head
	require.NoError(t, converter.GetDefaultDataConverter().FromPayloads(next.Input, &after))
	assert.Len(t, after.Recent, 1)
}
