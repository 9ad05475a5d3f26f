//go:build linux

package chaos

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/slipway/slipway/test/internal/cli"
	"github.com/slipway/slipway/test/internal/lifecycle"
)

const (
	unlogged    lifecycle.Offence = "job that the log has wrong"
	undelivered lifecycle.Offence = "event not delivered as promised"

	eventsDelivered = "events that the sink took"
	// catchingUp is more than the minute for which a dead worker holds a sink, and the longest gap between tries.
	catchingUp = 4 * time.Minute
)

// reportedJob is one that a command has shown.
type reportedJob struct {
	cluster string
	cli.Job
}

// judgeEvents holds the log to what the commands reported, and the sink to the log.
func (r *round) judgeEvents() {
	log := r.readLog()
	lacking := func() bool { return len(lacks(r.sink.deliveries(), log, r.upgraded)) > 0 }
	if !r.served && lacking() {
		r.startServe() // a command waits only seconds for its sinks
		log = r.readLog()
	}
	for deadline := time.Now().Add(catchingUp); lacking() && time.Now().Before(deadline); {
		time.Sleep(200 * time.Millisecond)
	}

	deliveries := r.sink.deliveries()
	r.jobs = slices.DeleteFunc(r.jobs, func(job reportedJob) bool { return r.wentBeforeUpgrade(job.cluster, log) })
	r.violations = slices.Concat(r.violations,
		judgeLog(log, r.jobs), lacks(deliveries, log, r.upgraded), judgeDeliveries(deliveries, log))
	taken := map[string]bool{}
	for _, d := range deliveries {
		if d.taken && taken[d.ID] {
			r.tally.Add(lifecycle.Work, eventsDelivered+" again", 1)
		} else if d.taken {
			taken[d.ID] = true
			r.tally.Add(lifecycle.Work, eventsDelivered, 1)
		}
	}
	r.countUpgradedJobs(log)
}

func (r *round) readLog() []cli.Event {
	return r.await(r.start(r.env, "events", "-o", "json")).Expect(0).Events()
}

func endsJob(e cli.Event) bool {
	return slices.Contains([]string{"job.succeeded", "job.failed", "job.cancelled", "job.refused"}, e.Type)
}

// judgeLog wants one start and one end for each job, the end that a command reported, and one job for a rollout's turn.
func judgeLog(log []cli.Event, reported []reportedJob) (violations []lifecycle.Violation) {
	report := func(offence lifecycle.Offence, cluster, format string, args ...any) {
		violations = append(violations, violation(offence, cluster, format, args...))
	}
	// A cluster's numbers begin anew with its record.
	type key struct {
		cluster, run string
		number       int
	}
	starts, ends, turns := map[key]int{}, map[key][]string{}, map[string]int{}
	for _, e := range log {
		switch job := (key{e.Cluster, e.Job.RunID, e.Job.Number}); {
		case e.Type == "job.started":
			starts[job]++
		case endsJob(e):
			ends[job] = append(ends[job], e.Job.Outcome)
			starts[job] += 0
		}
		if e.Type == "job.succeeded" && e.Rollout != "" {
			if turns[e.Cluster]++; turns[e.Cluster] > 1 {
				report(outOfTurn, e.Cluster, "job %d follows one that had succeeded", e.Job.Number)
			}
		}
	}
	for job, count := range starts {
		if count != 1 || len(ends[job]) != 1 {
			report(unlogged, job.cluster, "job %d has %d starts and the ends %q", job.number, count, ends[job])
		}
	}
	for _, job := range reported {
		if logged := ends[key{job.cluster, job.RunID, job.Number}]; !slices.Contains(logged, job.Outcome) {
			report(unlogged, job.cluster, "job %d was shown as %s, and has the ends %q", job.Number, job.Outcome, logged)
		}
	}
	return violations
}

// lacks lists the events that a sink, which was added at a time, has not taken.
func lacks(deliveries []delivery, log []cli.Event, added time.Time) (violations []lifecycle.Violation) {
	for _, e := range log {
		// A URL gets cluster.readable and cluster.unreadable only if it asks.
		due := !e.Backfilled && e.Time.After(added) && !strings.HasSuffix(e.Type, "readable")
		if due && !slices.ContainsFunc(deliveries, func(d delivery) bool { return d.taken && d.ID == e.ID }) {
			violations = append(violations, violation(undelivered, e.Cluster, "%s never came: %s", e.Type, e.Message))
		}
	}
	return violations
}

// judgeDeliveries wants each request signed and of an event to announce, and none to pass one that the sink has refused.
func judgeDeliveries(deliveries []delivery, log []cli.Event) (violations []lifecycle.Violation) {
	taken, waiting := map[string]bool{}, ""
	for _, d := range deliveries {
		flaw := ""
		switch i := slices.IndexFunc(log, func(e cli.Event) bool { return e.ID == d.ID }); {
		case !d.genuine:
			flaw = "is not signed as it should be"
		case i < 0 || log[i].Type != d.Type || log[i].Cluster != d.Cluster:
			flaw = "is not in the log"
		case d.Backfilled:
			flaw = "is older than the upgrade"
		case !taken[d.ID] && waiting != "" && waiting != d.ID:
			flaw = fmt.Sprintf("has passed %s, which the sink had not taken", waiting)
		}
		if flaw != "" {
			violations = append(violations, violation(undelivered, d.Cluster, "%s %s %s", d.Type, d.ID, flaw))
		}
		if !taken[d.ID] {
			if taken[d.ID], waiting = d.taken, d.ID; d.taken {
				waiting = ""
			}
		}
	}
	return violations
}

func TestTheJudgeOfTheLog(t *testing.T) {
	job := cli.Job{Number: 1, Outcome: "succeeded"}
	start := cli.Event{Type: "job.started", Cluster: "shop", Job: job}
	end := cli.Event{Type: "job.succeeded", Cluster: "shop", Job: job, Rollout: rolloutName}
	nextStart, nextEnd := start, end
	nextStart.Job.Number, nextEnd.Job.Number = 2, 2
	reported := []reportedJob{{"shop", job}}

	assert.Empty(t, judgeLog([]cli.Event{start, end}, reported))
	assert.Len(t, judgeLog([]cli.Event{start}, nil), 1, "no end")
	assert.Len(t, judgeLog([]cli.Event{end}, nil), 1, "no start")
	assert.Len(t, judgeLog([]cli.Event{start, end}, []reportedJob{{"shop", cli.Job{Number: 1, Outcome: "failed"}}}), 1)
	assert.Len(t, judgeLog(nil, reported), 1, "no event")
	assert.Len(t, judgeLog([]cli.Event{start, end, nextStart, nextEnd}, nil), 1, "two jobs in one turn")
}

func TestTheJudgeOfDeliveries(t *testing.T) {
	now := time.Now()
	a, b := cli.Event{ID: "a", Time: now}, cli.Event{ID: "b", Time: now}
	log := []cli.Event{a, b}
	took := func(e cli.Event) delivery { return delivery{Event: e, genuine: true, taken: true} }
	refused := func(e cli.Event) delivery { return delivery{Event: e, genuine: true} }
	judge := func(deliveries ...delivery) []lifecycle.Violation {
		return append(lacks(deliveries, log, time.Time{}), judgeDeliveries(deliveries, log)...)
	}

	assert.Empty(t, judge(refused(a), took(a), refused(b), took(a), took(b)))
	assert.Len(t, judge(took(a), refused(b)), 1, "never taken")
	assert.Len(t, judge(refused(a), took(b), took(a)), 1, "out of order")
	assert.Len(t, judge(took(a), delivery{Event: b, taken: true}), 1, "unsigned")
	assert.Len(t, judge(took(a), took(b), took(cli.Event{ID: "c"})), 1, "lost by the log")
}
