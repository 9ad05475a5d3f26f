package step

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/plan"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

func TestACreateIsSentAgainOnlyAfterALookThatFollowsTheSettleTime(t *testing.T) {
	s := &Session{conn: &cloud.Conn{Account: cloud.Account{Timing: cloud.Timing{Settle: spec.Duration(time.Minute)}}}}
	create, sent := plan.Write{Op: plan.CreateCluster, Once: true}, time.Now().Add(-time.Hour)
	move := plan.Move{Write: &create}

	died := Progress{Next: &create}
	assert.Empty(t, s.held(died, move, sent))
	died.Doubt(sent)
	assert.NotEmpty(t, s.held(died, move, sent.Add(59*time.Second)))
	assert.Empty(t, s.held(died, move, sent.Add(time.Minute)))

	var answered Progress
	answered.note(create, sent, false)
	assert.NotEmpty(t, s.held(answered, move, time.Now()), "what was accepted is never sent again")
}

func TestADeadWorkersUpdateMayStillBeOnItsWay(t *testing.T) {
	s := &Session{conn: &cloud.Conn{Account: cloud.Account{Timing: cloud.Timing{Settle: spec.Duration(time.Minute)}}}}
	update, died := plan.Write{Op: plan.UpdatePool}, time.Now().Add(-time.Hour)
	progress := Progress{Next: &update, Sending: true}
	progress.Resume(died)
	assert.NotEmpty(t, s.held(progress, plan.Move{Write: &update}, died.Add(59*time.Second)))
	assert.Empty(t, s.held(progress, plan.Move{Write: &update}, died.Add(time.Minute)))
	assert.Zero(t, progress.Settled(s.Timing()), "it leaves no claim on a namesake")
}

func TestAnAddonIsNotReadyTheMomentAfterAnUpdateThatNoReadShows(t *testing.T) {
	s := &Session{conn: &cloud.Conn{Account: cloud.Account{Timing: cloud.Timing{Poll: spec.Duration(time.Minute)}}}}
	isDone := func(write plan.Write, age time.Duration) bool {
		progress := Progress{Past: plan.Past{}.After(write)}
		progress.note(write, time.Now().Add(-age), false)
		_, err := s.follow(&progress, plan.Move{Done: true}, time.Now())
		return err == nil && progress.Done
	}
	blind := plan.Write{Op: plan.UpdateAddon, Blind: true, Fields: []string{cloud.FieldValues}}
	assert.False(t, isDone(blind, time.Minute))
	assert.True(t, isDone(blind, 12*time.Minute))
	assert.True(t, isDone(plan.Write{Op: plan.UpdateAddon}, time.Minute))

	sent := Progress{Past: plan.Past{}.After(blind)}
	sent.note(blind, time.Now(), false)
	rest := plan.Move{Write: &plan.Write{Op: plan.UpdateAddon}}
	assert.NotEmpty(t, s.held(sent, rest, time.Now()), "that update carried the other values too")
}

func TestTokensOutliveAJobButNotACreate(t *testing.T) {
	task := Task{Owner: "us"}
	first := task.token("pool/a")
	assert.Regexp(t, `^[0-9a-f]{32}$`, first)
	assert.Equal(t, first, Task{Owner: "us", Progress: Progress{Streak: 3}}.token("pool/a"))
	assert.NotEqual(t, first, task.token("pool/b"))
	assert.NotEqual(t, first, Task{Owner: "them"}.token("pool/a"))
	task.Ledger = task.Ledger.With(record.Entry{Items: map[string]*record.Item{"pool/a": {ID: "made"}}})
	assert.NotEqual(t, first, task.token("pool/a"))
}

func TestAClusterCannotMove(t *testing.T) {
	pinned := record.Location{Cloud: "c", Region: "r", Name: "n", Place: cloud.Place{Generation: "g", Tenant: "t", Scope: "s"}}
	assert.Nil(t, Moved(pinned, pinned))
	assert.Nil(t, Moved(record.Location{}, pinned))
	for part, move := range map[string]func(*record.Location){
		"cloud":          func(l *record.Location) { l.Cloud = "x" },
		"region":         func(l *record.Location) { l.Region = "x" },
		"name":           func(l *record.Location) { l.Name = "x" },
		"API generation": func(l *record.Location) { l.Generation = "x" },
		"tenant":         func(l *record.Location) { l.Tenant = "x" },
		"scope":          func(l *record.Location) { l.Scope = "" },
	} {
		here := pinned
		move(&here)
		assert.ErrorContains(t, Moved(pinned, here), "moved: the cluster's "+part)
	}
}

func TestBackoffDoublesUpToSlowRetry(t *testing.T) {
	timing := cloud.Timing{Retry: spec.Duration(time.Second), SlowRetry: spec.Duration(time.Minute)}
	for failures, most := range map[int]time.Duration{0: time.Second, 1: time.Second, 3: 4 * time.Second, 1000: time.Minute} {
		assert.InDelta(t, most*3/4, Backoff(timing, failures), float64(most/4), failures)
	}
}

// unwell is a cloud that fails every ping.
type unwell struct{ cloud.Provider }

func (unwell) Ping(context.Context) error { return down }

func TestOnlyALookThatFindsSomethingEndsAnOutage(t *testing.T) {
	s := &Session{provider: unwell{}, conn: &cloud.Conn{Breaker: &cloud.Breaker{}}}
	look := func(found *cloud.Cluster, err error) error {
		return s.guarded(t.Context(), func() error { s.in.Cluster.Found = found; return err })
	}
	assert.NoError(t, look(nil, nil), "while all is well, an empty list is believed")
	assert.Error(t, look(nil, down))
	assert.Error(t, look(nil, nil))
	assert.NoError(t, look(&cloud.Cluster{}, nil))
	assert.NoError(t, look(nil, nil))
}

func TestAnUnansweredCreateNeedsProofOnlyOnceItHasSettled(t *testing.T) {
	timing := cloud.Timing{Settle: spec.Duration(time.Minute)}
	for age, needed := range map[time.Duration]bool{0: false, time.Minute: true} {
		var task Task
		task.Progress.note(plan.Write{Op: plan.CreateCluster, Once: true}, time.Now().Add(-age), true)
		assert.Equal(t, needed, task.mustProve(timing), age)
	}
}

func TestALostReplyCostsNoWaitWhereATokenMakesASecondSendSafe(t *testing.T) {
	s := &Session{conn: &cloud.Conn{Account: cloud.Account{Timing: cloud.Timing{Settle: spec.Duration(time.Minute)}}}}
	s.in.Traits.RetryTokens = true
	for op, waits := range map[plan.Op]bool{plan.CreateCluster: false, plan.InstallAddon: false, plan.UpdateCluster: true} {
		write := plan.Write{Op: op, Once: true}
		died := Progress{Next: &write}
		died.Doubt(time.Now())
		assert.Equal(t, waits, s.held(died, plan.Move{Write: &write}, time.Now()) != "", op)
	}
}

func TestAWriteIsKnownAgainHoweverItIsWorded(t *testing.T) {
	write := plan.Write{Op: plan.ReplaceNode, Key: "pool/a", Node: "n1", From: "repair 1"}
	for name, sent := range map[string]Sent{
		"by its id":                     {ID: "replace node|pool/a||n1||repair 1", Write: "in other words"},
		"as the first release wrote it": {Write: "replace node n1 of pool a (repair 1)"},
	} {
		_, again := Progress{Sent: []Sent{sent}}.last(write)
		assert.True(t, again, name)
	}
}

func TestATaskLeavesOutTheBulkOfOtherPools(t *testing.T) {
	labels := map[string]string{"tier": "web"}
	declared := spec.Cluster{Spec: spec.Spec{Pools: []spec.Pool{{Name: "a", Labels: labels}, {Name: "b", Labels: labels}}}}
	for id, want := range map[string][]string{"cluster": {"a"}, "pool/b": {"b"}, "pool/b/zone/z": {"b"}, "addon/x": nil} {
		var whole []string
		for _, pool := range specFor(plan.Step{Step: record.Step{ID: id}}, declared).Spec.Pools {
			if pool.Labels != nil {
				whole = append(whole, pool.Name)
			}
		}
		assert.Equal(t, want, whole, id)
	}
}
