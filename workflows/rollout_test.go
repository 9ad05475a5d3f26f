package workflows

import (
	"errors"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/mock"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/workflow"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/rollout"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

const turnLength = 10 * time.Minute

// rolloutBench runs one run of a Rollout workflow whose every turn takes ten minutes.
type rolloutBench struct {
	*bench
	// turn and look say what becomes of a cluster. By default all is well.
	turn func(rollout.Turn) rollout.Outcome
	look func(name string) rollout.Outcome

	mu       sync.Mutex
	ended    map[string]time.Duration
	released []string
}

var (
	healthy   = rollout.Outcome{Phase: rollout.Watched}
	unhealthy = rollout.Outcome{Phase: rollout.Failed, Error: cloud.Errorf(cloud.Unhealthy, "no")}
)

func newRolloutBench(t *testing.T) *rolloutBench {
	b := &rolloutBench{
		bench: newBench(t), ended: map[string]time.Duration{},
		turn: func(rollout.Turn) rollout.Outcome { return healthy },
		look: func(string) rollout.Outcome { return healthy },
	}
	b.env.RegisterWorkflowWithOptions(b.options.runRollout, workflow.RegisterOptions{Name: record.RolloutWorkflow})
	apply := func(turn rollout.Turn) (rollout.Outcome, error) {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.ended[turn.Cluster] = b.env.Now().Sub(epoch)
		return b.turn(turn), nil
	}
	b.env.RegisterActivityWithOptions(apply, activity.RegisterOptions{Name: rollout.ApplyActivity})
	b.env.RegisterActivityWithOptions(func(look rollout.Look) (outcomes []rollout.Outcome, _ error) {
		for _, name := range look.Clusters {
			outcomes = append(outcomes, b.look(name))
		}
		return outcomes, nil
	}, activity.RegisterOptions{Name: rollout.HealthActivity})
	b.env.RegisterActivityWithOptions(func(look rollout.Look) ([]string, error) {
		b.released = look.Clusters
		return look.Clusters[1:], nil
	}, activity.RegisterOptions{Name: rollout.ReleaseActivity})
	b.env.OnActivity(rollout.ApplyActivity, mock.Anything).After(turnLength).Return(apply)
	return b
}

func waveOf(wave spec.Wave, names ...string) rollout.Wave {
	w := rollout.Wave{Wave: wave}
	for _, name := range names {
		w.Clusters = append(w.Clusters, rollout.Cluster{Name: name})
	}
	return w
}

func rolloutOf(waves ...rollout.Wave) rollout.Rollout {
	return rollout.Rollout{Name: "upgrade", ID: "ID", Parallel: 10, Begun: true, Waves: waves}
}

func (b *rolloutBench) seen() *rollout.Rollout {
	var r rollout.Rollout
	answer, err := b.env.QueryWorkflow(rollout.Query)
	require.NoError(b.t, err)
	require.NoError(b.t, answer.Get(&r))
	return &r
}

func (b *rolloutBench) expect(after time.Duration, state rollout.State, waiting string) {
	b.at(after, func() {
		is, what := b.seen().Status()
		assert.Equal(b.t, state, is, "after %s", after)
		assert.Contains(b.t, what, waiting)
		b.answered++
	})
	b.updates++
}

func (b *rolloutBench) steer(after time.Duration, verb rollout.Verb) {
	command := rollout.Command{Verb: verb, By: "operator", Reason: "it is time"}
	b.at(after, func() { ask[any](b.bench, rollout.SteerUpdate, command, nil) })
}

func (b *rolloutBench) finish(r rollout.Rollout, want rollout.State) *rollout.Rollout {
	b.env.ExecuteWorkflow(record.RolloutWorkflow, r)
	var state rollout.State
	require.NoError(b.t, b.env.GetWorkflowResult(&state))
	require.Equal(b.t, want, state)
	require.Equal(b.t, b.updates, b.answered, "it ended too soon")
	return b.seen()
}

func minutes(ended map[string]time.Duration) map[string]int {
	whole := map[string]int{}
	for name, after := range ended {
		whole[name] = int(after.Minutes())
	}
	return whole
}

func TestARolloutKeepsToItsBatchesSoaksAndGates(t *testing.T) {
	b := newRolloutBench(t)
	b.expect(5*time.Minute, rollout.Running, "batch 1 of wave dev")
	b.expect(42*time.Minute, rollout.Soaking, "30m0s more")
	b.at(43*time.Minute, func() {
		b.env.UpdateWorkflow(rollout.SteerUpdate, "early", &testsuite.TestUpdateCallback{
			OnReject: func(err error) { assert.ErrorContains(t, err, "no wave") },
			OnAccept: func() { t.Error("a wave was approved ahead of its turn") }, OnComplete: func(any, error) {},
		}, rollout.Command{Verb: rollout.Approve})
	})
	b.expect(199*time.Minute, rollout.Waiting, "approval of wave prod")
	b.steer(200*time.Minute, rollout.Approve)
	r := rolloutOf(
		waveOf(spec.Wave{Name: "dev", Batches: []string{"1", "100%"}, Soak: spec.Duration(time.Hour)}, "a", "b", "c"),
		waveOf(spec.Wave{Name: "empty", Approve: true}),
		waveOf(spec.Wave{Name: "prod", Approve: true}, "d", "e", "f"))
	r.Parallel = 2
	ended := b.finish(r, rollout.Succeeded)

	assert.Equal(t, map[string]int{"a": 10, "b": 80, "c": 80, "d": 210, "e": 210, "f": 220}, minutes(b.ended))
	assert.Equal(t, "by operator at 2030-01-01T03:20:00Z: it is time", ended.Waves[2].Approval.String())
	assert.Empty(t, b.released)
}

func TestARolloutHaltsPastMaxFailuresAndResumeRetries(t *testing.T) {
	b := newRolloutBench(t)
	b.turn = func(turn rollout.Turn) rollout.Outcome {
		if turn.Attempt == 0 && turn.Cluster < "c" {
			return unhealthy
		}
		return healthy
	}
	b.expect(59*time.Minute, rollout.Halted, "2 failed, and maxFailures is 1")
	b.steer(time.Hour, rollout.Resume)
	r := rolloutOf(waveOf(spec.Wave{Name: "dev"}, "a"), waveOf(spec.Wave{Name: "prod"}, "b", "c"))
	r.MaxFailures, r.Parallel = 1, 1
	assert.Equal(t, 3, b.finish(r, rollout.Succeeded).Count(rollout.Passed))
	assert.Equal(t, map[string]int{"a": 70, "b": 80, "c": 90}, minutes(b.ended))
	assert.Equal(t, "rollout.halted rollout.resumed rollout.succeeded", b.loggedTypes())
	assert.Contains(t, b.logged[0].Message, "a failed in wave dev")
}

func TestACanaryThatSickensInItsSoakLeavesTheRestUntouched(t *testing.T) {
	b := newRolloutBench(t)
	b.look = func(string) rollout.Outcome {
		if b.env.Now().Sub(epoch) > time.Hour {
			return unhealthy
		}
		return healthy
	}
	b.expect(24*time.Hour, rollout.Halted, "resume")
	b.steer(25*time.Hour, rollout.Abort)
	wave := spec.Wave{Name: "all", Batches: []string{"1"}, Soak: spec.Duration(time.Hour)}
	b.finish(rolloutOf(waveOf(wave, "a", "b")), rollout.Aborted)
	assert.Equal(t, map[string]int{"a": 10}, minutes(b.ended))
	assert.Equal(t, []string{"a", "b"}, b.released)
}

func TestAStaleCanaryIsReplacedAndIsNoFailure(t *testing.T) {
	b := newRolloutBench(t)
	b.turn = func(turn rollout.Turn) rollout.Outcome {
		if turn.Cluster == "a" {
			return rollout.Outcome{Phase: rollout.Stale}
		}
		return healthy
	}
	ended := b.finish(rolloutOf(waveOf(spec.Wave{Name: "all", Batches: []string{"1", "100%"}}, "a", "b", "c")), rollout.Succeeded)
	assert.Equal(t, map[string]int{"a": 10, "b": 20, "c": 30}, minutes(b.ended))
	assert.Equal(t, "2/3 passed, 1 stale", ended.Waves[0].Tally())
}

func TestARolloutWaitsForItsSpecsAWindowAndAResume(t *testing.T) {
	b := newRolloutBench(t)
	opens := epoch.Add(5 * time.Hour)
	b.turn = func(turn rollout.Turn) rollout.Outcome {
		if turn.Cluster == "a" && b.env.Now().Before(opens) {
			return rollout.Outcome{Opens: opens}
		}
		return healthy
	}
	b.expect(59*time.Minute, rollout.Waiting, "to stage the specs")
	b.steer(time.Hour, rollout.Begin)
	b.expect(2*time.Hour, rollout.Waiting, "the maintenance window of a")
	b.steer(305*time.Minute, rollout.Pause)
	b.expect(399*time.Minute, rollout.Paused, "resume")
	b.steer(400*time.Minute, rollout.Resume)
	r := rolloutOf(waveOf(spec.Wave{Name: "dev"}, "a", "b"), waveOf(spec.Wave{Name: "prod"}, "c"))
	r.Begun = false
	b.finish(r, rollout.Succeeded)
	assert.Equal(t, map[string]int{"a": 310, "b": 70, "c": 410}, minutes(b.ended))
}

func TestAnAbortNamesOnlyTheJobsThatHadBegun(t *testing.T) {
	b := newRolloutBench(t) // whose release finds that only the first cluster has a job
	b.steer(time.Minute, rollout.Abort)
	ended := b.finish(rolloutOf(waveOf(spec.Wave{Name: "all"}, "a", "b")), rollout.Aborted)
	assert.Equal(t, "0/2 passed, 1 applying", ended.Waves[0].Tally())
}

func TestCancellingARolloutAbortsIt(t *testing.T) {
	b := newRolloutBench(t)
	b.at(time.Hour, b.env.CancelWorkflow)
	b.finish(rolloutOf(waveOf(spec.Wave{Name: "prod", Approve: true}, "a")), rollout.Aborted)
	assert.Equal(t, []string{"a"}, b.released)
}

func TestARolloutContinuesAsNewWithJobsInFlight(t *testing.T) {
	b := newRolloutBench(t)
	b.at(time.Minute, func() { b.env.SetCurrentHistoryLength(rolloutEvents + 1) })
	b.steer(2*time.Minute, rollout.Resume)
	b.env.ExecuteWorkflow(record.RolloutWorkflow, rolloutOf(waveOf(spec.Wave{Name: "all", Batches: []string{"1"}}, "a", "b")))
	continued, ok := errors.AsType[*workflow.ContinueAsNewError](b.env.GetWorkflowError())
	require.True(t, ok)
	var next rollout.Rollout
	require.NoError(t, converter.GetDefaultDataConverter().FromPayloads(continued.Input, &next))
	require.Equal(t, 1, next.Count(rollout.Applying))

	b = newRolloutBench(t)
	b.finish(next, rollout.Succeeded)
	assert.Equal(t, map[string]int{"a": 10, "b": 20}, minutes(b.ended))
}

func TestARecordKeepsOneRolloutAndRunsEachTryOnce(t *testing.T) {
	b := newBench(t).withJobs(record.Failed)
	declared := &spec.Cluster{Metadata: spec.Metadata{Name: "shop"}}
	request := record.Request{Goal: record.Goal{Name: "shop", Kind: record.Apply, Spec: declared}}
	stage := func(id string, over []string, check func(rollout.Staged)) {
		staging := rollout.Staging{Rollout: id, ID: id, Request: request, Over: over}
		ask(b, rollout.StageUpdate+record.OnQueue, staging, check)
	}
	turn := func(id string, check func(record.Admission)) {
		ask(b, rollout.TurnUpdate, rollout.Start{ID: id}, check)
	}
	taken := func(s rollout.Staged) { assert.Zero(t, s) }
	firstJob := func(a record.Admission) { assert.Equal(t, 1, a.Job.Number) }
	for i, step := range []func(){
		func() { stage("one", nil, taken) },
		func() { stage("two", nil, func(s rollout.Staged) { assert.Equal(t, "one", s.Holder.Rollout) }) },
		func() { stage("two", []string{"one"}, taken) },
		func() { turn("one", func(a record.Admission) { assert.Equal(t, record.CodeStale, a.Refusal.Code) }) },
		func() { turn("two", firstJob) },
		func() { turn("two", firstJob) },
	} {
		b.at(time.Duration(i+1)*time.Second, step)
	}
	rec := b.run(record.Record{Name: "shop"})
	require.Nil(t, rollout.Overtaken(rec, "two"), "its own job does not make it stale")

	// The same try gets the job that failed, and a person's apply wins over the next.
	b = newBench(t).withJobs(record.Succeeded)
	b.at(time.Second, func() { turn("two", func(a record.Admission) { assert.Equal(t, record.Failed, a.Job.Outcome) }) })
	request.Approval.Stamp = rec.Stamp()
	b.at(2*time.Second, func() { b.submit(request, nil) })
	rec = b.run(rec)
	assert.True(t, slices.ContainsFunc(rec.Jobs, func(j record.Job) bool { return j.Outcome == record.Succeeded }))
	assert.Equal(t, record.CodeStale, rollout.Overtaken(rec, "two").Code)
}
