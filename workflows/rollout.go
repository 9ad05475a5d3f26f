package workflows

import (
	"errors"
	"slices"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/event"
	"github.com/slipway/slipway/internal/failure"
	"github.com/slipway/slipway/internal/rollout"
	"github.com/slipway/slipway/internal/strict"
	"github.com/slipway/slipway/record"
)

const (
	// A run of a rollout continues as new at either of these. Its next has to find each job in flight
	// again, so they are above Temporal's own suggestion.
	rolloutEvents, rolloutBytes = 6_000, 8 << 20
	// turnsInFlight keeps a run under Temporal's limit on pending activities, whatever --parallel says.
	turnsInFlight = 1_000
	// clustersPerLook share their list calls.
	clustersPerLook  = 200
	rolloutHeartbeat = 2 * time.Minute
)

// rolloutRun is one run of the Rollout workflow.
type rolloutRun struct {
	rollout.Rollout
	// changes counts what has happened, so that the run can await the next thing.
	changes int
	// inFlight counts the turns under way for each account.
	inFlight map[int]int
	closing  bool
	events   outbox
}

// runRollout takes each batch through its jobs and its soak, until all have passed or somebody aborts.
func (o Options) runRollout(cancellable workflow.Context, input strict.Known[rollout.Rollout]) (rollout.State, error) {
	if onFirstQueue(cancellable) {
		return "", failure.Final(cloud.Errorf(cloud.Invalid, "a rollout runs on the task queue %s", record.Queue))
	}
	r := &rolloutRun{Rollout: mustKnow(input), inFlight: map[int]int{}, events: outbox{options: o}}
	ctx := r.listen(cancellable)
	r.rejoin(ctx)

	for r.Abort == nil && (!r.Begun || r.Halts() || r.Current() != nil) {
		info := workflow.GetInfo(ctx)
		full := info.GetCurrentHistoryLength() > rolloutEvents || info.GetCurrentHistorySize() > rolloutBytes
		if full && cancellable.Err() == nil { // the next run would not hear of a cancellation
			r.closing = true
			r.events.flush(ctx)
			return "", workflow.NewContinueAsNewError(ctx, record.RolloutWorkflow, r.Rollout)
		}
		r.advance(ctx)
	}
	r.closing = true
	r.release(ctx)
	r.publish(ctx)
	r.events.flush(ctx)
	r.Ended = now(ctx)
	state, _ := r.Status()
	return state, nil
}

// listen registers what a rollout can be asked. It takes a cancellation for an abort, and so returns
// a context that has none.
func (r *rolloutRun) listen(cancellable workflow.Context) workflow.Context {
	ctx, _ := workflow.NewDisconnectedContext(cancellable)
	workflow.Go(ctx, func(ctx workflow.Context) {
		cancellable.Done().Receive(ctx, nil)
		r.steer(ctx, rollout.Command{Verb: rollout.Abort, By: "a cancellation through Temporal"})
	})
	validator := func(command strict.Known[rollout.Command]) error {
		if r.closing {
			return temporal.NewApplicationError("this run is ending", record.Closing)
		}
		if command.Unknown != nil {
			return laterRequest(command.Unknown)
		}
		if objection := r.Objection(command.Value); objection != nil {
			return failure.Final(objection)
		}
		return nil
	}
	handler := func(ctx workflow.Context, command strict.Known[rollout.Command]) error {
		r.steer(ctx, command.Value)
		return nil
	}
	err := errors.Join(
		workflow.SetQueryHandler(ctx, rollout.Query, func() (rollout.Rollout, error) { return r.Rollout, nil }),
		workflow.SetQueryHandler(ctx, rollout.MayStartQuery, func(id string) (bool, error) {
			return id == r.ID && r.MayStart(), nil
		}),
		workflow.SetUpdateHandlerWithOptions(ctx, rollout.SteerUpdate, handler,
			workflow.UpdateHandlerOptions{Validator: validator}),
	)
	if err != nil {
		panic(err) // a handler has the wrong shape
	}
	return ctx
}

func (r *rolloutRun) steer(ctx workflow.Context, command rollout.Command) {
	if steered, changes := event.Steered(&r.Rollout, command); changes {
		r.events.add(ctx, steered)
	}
	r.Obey(command.Verb, rollout.Decision{By: command.By, Reason: command.Reason, At: now(ctx)})
	r.changes++
}

// rejoin follows the jobs that the last run left in flight.
func (r *rolloutRun) rejoin(ctx workflow.Context) {
	for w := range r.Waves {
		wave := &r.Waves[w]
		for i := range wave.Clusters {
			if wave.Clusters[i].Phase == rollout.Applying {
				r.takeTurn(ctx, wave, &wave.Clusters[i])
			}
		}
	}
}

// advance starts what may start, and returns once something has changed.
func (r *rolloutRun) advance(ctx workflow.Context) {
	seen := r.changes
	changed := func() bool { return r.changes != seen }
	wave := r.Current()
	if !r.Begun || r.Halts() || wave.Gated() {
		r.publish(ctx)
		_ = workflow.Await(ctx, changed)
		return
	}
	batch := wave.Fill()
	if !slices.ContainsFunc(batch, func(c *rollout.Cluster) bool { return c.Phase != rollout.Watched }) {
		r.publish(ctx)
		r.soak(ctx, wave, batch)
		return
	}

	opens := r.startTurns(ctx, wave, batch)
	r.publish(ctx)
	if opens.IsZero() {
		_ = workflow.Await(ctx, changed)
		return
	}
	wait := workflow.AwaitOptions{
		Timeout: opens.Sub(now(ctx)), TimerOptions: workflow.TimerOptions{Summary: "Wait for a maintenance window"},
	}
	timed, stopTimer := workflow.WithCancel(ctx)
	defer stopTimer()
	_, _ = workflow.AwaitWithOptions(timed, wait, changed)
}

// startTurns starts as many of a batch as may be in flight, and returns when the next closed window opens.
func (r *rolloutRun) startTurns(ctx workflow.Context, wave *rollout.Wave, batch []*rollout.Cluster) (opens time.Time) {
	if !r.MayStart() {
		return opens
	}
	room := turnsInFlight - r.Count(rollout.Applying)
	for _, c := range batch {
		switch {
		case c.Phase != rollout.Queued:
		case c.Opens.After(now(ctx)):
			if opens.IsZero() || c.Opens.Before(opens) {
				opens = c.Opens
			}
		case room > 0 && r.inFlight[c.Account] < r.Parallel:
			room--
			r.takeTurn(ctx, wave, c)
		}
	}
	return opens
}

// takeTurn has a cluster's record run its staged job. That is safe to ask twice.
func (r *rolloutRun) takeTurn(ctx workflow.Context, wave *rollout.Wave, c *rollout.Cluster) {
	c.Phase, c.Opens = rollout.Applying, time.Time{}
	r.inFlight[c.Account]++
	turn := workflow.ExecuteActivity(asWork(ctx, "Apply "+c.Name), rollout.ApplyActivity, rollout.Turn{
		Rollout: r.Name, ID: r.ID, Cluster: c.Name, Digest: c.Digest, Attempt: c.Attempt,
		Checks: wave.Checks, Needed: r.Checks(),
	})
	workflow.Go(ctx, func(ctx workflow.Context) {
		var outcome rollout.Outcome
		if err := turn.Get(ctx, &outcome); err != nil {
			outcome = rollout.Outcome{Phase: rollout.Failed, Error: causeOf(err)}
		}
		if r.Abort != nil && outcome.Phase == rollout.Stale {
			return // it has met the abort's own release
		}
		r.Record(wave, c, outcome, 0)
		r.inFlight[c.Account]--
		r.changes++
	})
}

// soak lets one interval pass, and looks at a batch. Only time that ends in a look counts, so a soak
// cannot pass while no engine runs.
func (r *rolloutRun) soak(ctx workflow.Context, wave *rollout.Wave, batch []*rollout.Cluster) {
	aborted := func() bool { return r.Abort != nil }
	timer := workflow.TimerOptions{Summary: "Soak wave " + wave.Name}
	_, _ = workflow.AwaitWithOptions(ctx, workflow.AwaitOptions{Timeout: wave.Interval(), TimerOptions: timer}, aborted)

	for part := range slices.Chunk(batch, clustersPerLook) {
		if aborted() || r.Halts() {
			return
		}
		look := rollout.Look{Rollout: r.Name, ID: r.ID, Checks: wave.Checks}
		for _, c := range part {
			look.Clusters = append(look.Clusters, c.Name)
		}
		looked := workflow.ExecuteActivity(asWork(ctx, "Check the health of wave "+wave.Name), rollout.HealthActivity, look)
		_ = workflow.Await(ctx, func() bool { return looked.IsReady() || aborted() })
		if aborted() {
			return
		}
		var outcomes []rollout.Outcome
		if err := looked.Get(ctx, &outcomes); err != nil {
			outcomes = slices.Repeat([]rollout.Outcome{{Phase: rollout.Failed, Error: causeOf(err)}}, len(part))
		}
		for i, outcome := range outcomes {
			r.Record(wave, part[i], outcome, wave.Interval())
		}
	}
}

// release drops the specs that are still staged. The claim on a cluster that passed lapses by itself.
func (r *rolloutRun) release(ctx workflow.Context) {
	var names []string
	for _, wave := range r.Waves {
		for _, c := range wave.Clusters {
			if c.Phase != rollout.Passed && c.Phase != rollout.Watched {
				names = append(names, c.Name)
			}
		}
	}
	if len(names) == 0 {
		return
	}
	// Unlike the rollout's work, this runs on the engine of any command, such as that of an abort.
	ctx = workflow.WithTaskQueue(asWork(ctx, "Drop the specs that are still staged"), record.Queue)
	look := rollout.Look{Rollout: r.Name, ID: r.ID, Clusters: names}
	var untouched []string
	if err := workflow.ExecuteActivity(ctx, rollout.ReleaseActivity, look).Get(ctx, &untouched); err != nil {
		workflow.GetLogger(ctx).Error("Some specs stay staged, to no effect", "error", err)
	}
	// An abort may have come between a cluster's turn and its job.
	for _, wave := range r.Waves {
		for i, c := range wave.Clusters {
			if c.Phase == rollout.Applying && slices.Contains(untouched, c.Name) {
				wave.Clusters[i].Phase = rollout.Queued
			}
		}
	}
}

// asWork puts an activity on the jobs' task queue, which an engine that only reads leaves alone.
func asWork(ctx workflow.Context, summary string) workflow.Context {
	return workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue: record.JobQueue, Summary: summary, StartToCloseTimeout: unbounded, HeartbeatTimeout: rolloutHeartbeat,
		RetryPolicy: &temporal.RetryPolicy{InitialInterval: 100 * time.Millisecond, MaximumInterval: 10 * time.Second},
	})
}
