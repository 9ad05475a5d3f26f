package workflows

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/testsuite"

	"github.com/slipway/slipway/internal/rollout"
	"github.com/slipway/slipway/record"
)

func frozen(until time.Time) record.Record {
	rec := shop()
	rec.Pause = &record.Pause{By: "ops", Since: epoch, Until: until, Freeze: true}
	return rec
}

func TestAFreezeRefusesJobsUnlessTheyIgnoreIt(t *testing.T) {
	b := newBench(t).withJobs(record.Succeeded)
	b.at(time.Second, func() {
		for _, kind := range []record.Kind{record.Apply, record.Destroy, record.Forget} {
			request := applying(shop(), "a")
			request.Kind = kind
			b.submit(request, refusedAs(t, record.CodeFrozen))
		}
		staging := rollout.Staging{Rollout: "up", ID: "1", Request: applying(shop(), "a")}
		ask(b, rollout.StageUpdate+record.OnQueue, staging, func(staged rollout.Staged) {
			require.Equal(t, record.CodeFrozen, staged.Refusal.Code)
		})
	})
	b.at(time.Minute, func() {
		request := applying(shop(), "a")
		request.IgnoreFreeze, request.Reason = true, "a fix"
		b.submit(request, nil)
	})
	rec := b.run(frozen(time.Time{}))
	assert.True(t, rec.LastJob().IgnoredFreeze)
	assert.Equal(t, "a fix", rec.LastJob().Reason)
	assert.True(t, rec.Pause.Freeze, "it outlasts the job")
}

func TestAFreezeExpires(t *testing.T) {
	b := newBench(t).withJobs(record.Succeeded)
	b.at(59*time.Minute, func() { b.submit(applying(shop(), "a"), refusedAs(t, record.CodeFrozen)) })
	b.at(61*time.Minute, func() { b.submit(applying(shop(), "a"), nil) })
	assert.False(t, b.run(frozen(epoch.Add(time.Hour))).LastJob().IgnoredFreeze)
}

func TestALaterFreezeHoldsARolloutThatIgnoredAnEarlierOne(t *testing.T) {
	b := newBench(t)
	staging := rollout.Staging{Rollout: "up", ID: "1", Request: applying(shop(), "a")}
	staging.Request.IgnoreFreeze = true
	b.at(time.Second, func() { ask[rollout.Staged](b, rollout.StageUpdate+record.OnQueue, staging, nil) })
	b.at(2*time.Second, func() { ask[record.Summary](b, record.PauseUpdate, record.Pause{Freeze: true}, nil) })
	b.at(3*time.Second, func() {
		ask(b, rollout.TurnUpdate, rollout.Start{ID: "1"}, func(admission record.Admission) {
			refusedAs(t, record.CodeFrozen)(admission)
			assert.Regexp(t, "^wait for the freeze to end", admission.Refusal.Hint)
		})
	})
	b.fill(time.Minute)
	assert.Empty(t, b.run(frozen(time.Time{})).Jobs)
}

func TestNoRequestEndsAFreezeUnawares(t *testing.T) {
	b, rejected := newBench(t), 0
	b.at(time.Second, func() {
		callback := &testsuite.TestUpdateCallback{
			OnReject: func(error) { rejected++ }, OnAccept: func() {}, OnComplete: func(any, error) {},
		}
		b.env.UpdateWorkflow(record.PauseUpdate, "pause", callback, record.Pause{By: "someone"})
		b.env.UpdateWorkflow(record.ResumeUpdate, "resume", callback, record.Resumption{By: "the first release"})
	})
	b.fill(time.Minute)
	assert.True(t, b.run(frozen(time.Time{})).Pause.Freeze)
	assert.Equal(t, 2, rejected)
}
