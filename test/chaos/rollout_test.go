//go:build linux

package chaos

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/test/internal/lifecycle"
)

const (
	outOfTurn lifecycle.Offence = "rollout out of turn"

	rolloutsJudged = "rollouts judged"
	rolloutName    = "change"
	checkPath      = "/check"
	// firstWave is the variant whose clusters go first.
	firstWave = "oci"
	soak      = 2 * time.Second
)

// waves has a canary, the rest of its variant and then, once that is approved, all the others.
var waves = fmt.Sprintf(`{apiVersion: slipway/v1, kind: Rollout, metadata: {name: %s}, spec: {waves: [
  {name: first, selector: slipway-cloud=%s, batches: [1, 100%%], soak: %s, checks: [health]},
  {name: rest, approve: true, checks: [health]}]}}`, rolloutName, firstWave, soak)

// batchesOf returns the names in each batch that the waves must make of the orders.
func batchesOf(orders []lifecycle.Order) [][]string {
	var first, rest []string
	for _, o := range orders {
		if o.Spec.Spec.Cloud == firstWave {
			first = append(first, o.Name())
		} else {
			rest = append(rest, o.Name())
		}
	}
	return [][]string{first[:1], first[1:], rest}
}

// health is a rollout's named check. It fails until the rollout has halted for that.
type health struct {
	mu              sync.Mutex
	refused, mended bool
	// passes has the times at which each cluster was answered with 200.
	passes map[string][]time.Time
}

func (h *health) ServeHTTP(reply http.ResponseWriter, request *http.Request) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.mended {
		h.refused = true
		reply.WriteHeader(http.StatusInternalServerError)
		return
	}
	cluster := request.URL.Query().Get("cluster")
	h.passes[cluster] = append(h.passes[cluster], time.Now())
}

// mend ends the failure once it has been met, and reports whether it did so now.
func (h *health) mend() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	mends := h.refused && !h.mended
	h.mended = h.refused
	return mends
}

// rollOut is runUntilDone beside an operator who approves, and judges the order of the writes.
func (r *round) rollOut(p phase) {
	heard := len(r.world.Events())
	ctx, stop := context.WithCancel(r.t.Context())
	defer stop()
	approved := make(chan time.Time, 1)
	go func() { approved <- r.approve(ctx) }()
	r.runUntilDone(p)
	stop()
	if approved := <-approved; len(r.violations) == 0 {
		r.world.health.mu.Lock()
		defer r.world.health.mu.Unlock()
		r.violations = judgeWaves(batchesOf(p.orders), r.world.Events()[heard:], r.world.health.passes, approved)
		r.tally.Add(lifecycle.Work, rolloutsJudged, 1)
	}
}

// approve answers the sink's news that the rollout waits. It returns when it first did so.
func (r *round) approve(ctx context.Context) (first time.Time) {
	// The pause leaves time for a wave to begin that should not.
	for cloud.Sleep(ctx, 2*time.Second) == nil && !r.sink.hasTaken("rollout.approved") {
		if !r.sink.hasTaken("rollout.waiting") {
			continue
		}
		if first.IsZero() {
			first = time.Now()
		}
		command := r.start(r.env, "rollout", "approve", rolloutName)
		select {
		case <-command.Done():
		case <-ctx.Done():
		}
		if command.Kill().Code == 0 {
			break
		}
	}
	return first
}

// resume answers a halt. It reports whether the check's failure was to blame.
func (r *round) resume() bool {
	mended := r.world.health.mend()
	r.tally.Add(lifecycle.Work, "halts of a rollout", 1)
	r.await(r.start(r.env, "rollout", "resume", rolloutName))
	return mended
}

// judgeWaves wants no write to a batch until each cluster before it has had its last write, and has passed the check a
// soak later. The last batch has no soak, and needs an approval.
func judgeWaves(
	batches [][]string, writes []simclient.Event, passes map[string][]time.Time, approved time.Time,
) (violations []lifecycle.Violation) {
	for number, batch := range batches {
		isLast := number == len(batches)-1
		later := slices.Concat(batches[number+1:]...)
		next := slices.IndexFunc(writes, func(e simclient.Event) bool { return slices.Contains(later, e.Cluster) })
		for _, cluster := range batch {
			var soaked time.Time
			for _, e := range writes {
				if e.Cluster != cluster {
					continue
				}
				if soaked = e.Time; !isLast {
					soaked = soaked.Add(soak)
				} else if approved.IsZero() || e.Time.Before(approved) {
					violations = append(violations, violation(outOfTurn, cluster, "write %d had no approval", e.Seq))
				}
			}
			inTime := func(at time.Time) bool { return at.After(soaked) && (next < 0 || at.Before(writes[next].Time)) }
			if !slices.ContainsFunc(passes[cluster], inTime) {
				violations = append(violations, violation(outOfTurn, cluster, "the rollout went on before it had passed"))
			}
		}
	}
	return violations
}

func TestTheJudgeOfWaves(t *testing.T) {
	at := func(second int) time.Time { return time.Unix(int64(second), 0) }
	// The canary is written to at 10, and the other cluster at 20.
	judge := func(canaryPasses, approved, otherPasses int) []lifecycle.Violation {
		return judgeWaves([][]string{{"canary"}, {"other"}},
			[]simclient.Event{{Cluster: "canary", Time: at(10)}, {Cluster: "other", Time: at(20)}},
			map[string][]time.Time{"canary": {at(canaryPasses)}, "other": {at(otherPasses)}}, at(approved))
	}
	assert.Empty(t, judge(13, 15, 21))
	assert.Len(t, judge(11, 15, 21), 1, "a soak cut short")
	assert.Len(t, judge(22, 15, 21), 1, "a batch before its turn")
	assert.Len(t, judge(13, 25, 21), 1, "a wave before its approval")
	assert.Len(t, judge(13, 15, 19), 1, "no look after the job")
}
