//go:build linux

package main

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/slipway/slipway/internal/simclient"
)

// applyOne builds one cluster whose steps need about five minutes.
func applyOne(ctx context.Context, b *bench, l *line) error {
	random := rand.New(rand.NewPCG(b.seed, 0))
	var needed time.Duration
	about := func(d time.Duration) time.Duration {
		d = time.Duration(float64(d) * b.fraction * (1 + spread*(2*random.Float64()-1)))
		needed += d
		return d
	}
	c := course{clusters: 1, durations: map[string]time.Duration{
		"cluster-create": about(190 * time.Second), "pool-create": about(75 * time.Second), "addon-install": about(35 * time.Second),
	}}
	ours, theirs, err := sideBySide(ctx, b, c, func(ctx context.Context, r racer) (cost, error) { return c.complete(r, r.applyAtOnce(ctx)) })
	if err != nil {
		return err
	}
	l.want(l.race(ours, theirs) < 1, "ratio under 1")
	over := ours.wall.Seconds()/needed.Seconds() - 1
	l.add("cloud=%s over=%.1f%%", seconds(needed), 100*over)
	l.want(over <= 0.03, "within 3% of the cloud's own time")
	l.want(ours.calls <= 105, "at most 105 calls")
	return nil
}

// builtFleet is 200 clusters, as each tool built them.
type builtFleet struct {
	we           *slipway
	they         *openTofu
	ours, theirs cost
	parallelism  int
}

// buildFleet runs one tool at a time, and keeps OpenTofu's fastest run of those with the given divisors of full parallelism.
func (b *bench) buildFleet(ctx context.Context, divisors ...int) (err error) {
	c, built := course{clusters: b.size(200)}, &builtFleet{}
	if built.we, err = c.slipway(b); err != nil {
		return err
	}
	if built.ours, err = c.complete(built.we, built.we.applyAtOnce(ctx)); err != nil {
		return err
	}
	for _, divisor := range divisors {
		they, err := c.openTofu(ctx, b)
		if err != nil {
			return err
		}
		parallelism := max(1, c.clusters/divisor)
		took, err := c.complete(they, they.start(ctx, parallelism, "apply", "-auto-approve"))
		if err != nil {
			return err
		}
		if built.they == nil || took.wall < built.theirs.wall {
			built.they, built.theirs, built.parallelism = they, took, parallelism
		}
	}
	b.built = built
	return nil
}

// applyFleet builds 200 clusters whose steps need about 40 s.
func applyFleet(ctx context.Context, b *bench, l *line) error {
	if err := b.buildFleet(ctx, 1, 2); err != nil {
		return err
	}
	ours, theirs := b.built.ours, b.built.theirs
	floor, err := b.built.we.cloud.slowest(time.Time{})
	if err != nil {
		return err
	}
	l.want(l.race(ours, theirs) <= 0.45, "ratio at most 0.45")
	overFloor := ours.wall.Seconds() / floor.Seconds()
	l.add("parallelism=%d floor=%s over-floor=%.2f", b.built.parallelism, seconds(floor), overFloor)
	l.want(overFloor <= 1.25, "within 1.25 times the slowest cluster's own cloud time")
	l.want(ours.cpu <= theirs.cpu, "no more CPU than OpenTofu")
	l.want(ours.calls <= theirs.calls, "no more calls than OpenTofu")
	l.want(ours.memory < 400*mebibyte, "under 400 MiB")
	return nil
}

// planFleet plans those clusters, with nothing to change.
func planFleet(ctx context.Context, b *bench, l *line) error {
	if b.built == nil {
		if err := b.buildFleet(ctx, 1); err != nil {
			return err
		}
	}
	ours, err := median(func() (cost, error) { return b.built.we.replan(ctx) })
	if err != nil {
		return err
	}

	replan := func(parallelism int) (cost, error) {
		return b.built.they.start(ctx, parallelism, "plan", "-detailed-exitcode").wait()
	}
	best, fastest := 0, patience
	for _, parallelism := range []int{25, 50, 100, 200} {
		took, err := replan(parallelism)
		if err != nil {
			return err
		}
		if took.wall < fastest {
			best, fastest = parallelism, took.wall
		}
	}
	theirs, err := median(func() (cost, error) { return replan(best) })
	if err != nil {
		return err
	}
	l.want(l.race(ours, theirs) <= 0.15, "ratio at most 0.15")
	l.add("parallelism=%d", best)
	l.want(ours.calls <= theirs.calls, "no more calls than OpenTofu")
	return nil
}

// recovery is a tool's second run, after a kill.
type recovery struct {
	cost
	// resumed is when it asked for the pool, having polled the cluster and found it ready.
	resumed time.Duration
	leaks   int
}

// recoverFromKill kills each tool while its cluster is being made, and runs it again at once.
func recoverFromKill(ctx context.Context, b *bench, l *line) error {
	const killAfter = 5 * time.Second
	c := course{clusters: 1, durations: map[string]time.Duration{
		"cluster-create": 8 * time.Second, "pool-create": 10 * time.Second, "addon-install": 5 * time.Second,
	}}
	ours, theirs, err := sideBySide(ctx, b, c, func(ctx context.Context, r racer) (second recovery, err error) {
		doomed, kill := context.WithCancel(ctx)
		defer kill()
		first := r.applyAtOnce(doomed)
		if err := awaitCreate(r.simulator(), first); err != nil {
			return second, err
		}
		time.AfterFunc(killAfter, kill)
		if _, err := first.wait(); doomed.Err() == nil {
			return second, errors.Join(errors.New("the first run ended before it was killed"), err)
		}

		again := r.applyAtOnce(ctx)
		if second.cost, err = again.wait(); err != nil {
			return second, err
		}
		pool, err := r.simulator().created("pool")
		if err != nil {
			return second, err
		}
		second.resumed = pool.Sub(again.began)
		second.leaks, err = c.finish(r)
		return second, err
	})
	if err != nil {
		return err
	}
	l.race(ours.cost, theirs.cost)
	l.add("resumed=%s leaks=%d/%d", seconds(ours.resumed), ours.leaks, theirs.leaks)
	l.want(ours.resumed <= 15*time.Second, "polling again within 15 s")
	l.want(ours.leaks == 0, "no leak")
	return nil
}

// awaitCreate returns once an apply has asked for its first cluster.
func awaitCreate(s *simulator, apply *process) error {
	for {
		if at, err := s.created("cluster"); err != nil || !at.IsZero() {
			return err
		}
		select {
		case <-apply.done:
			return errors.Join(errors.New("the apply ended without creating a cluster"), apply.err)
		case <-time.After(50 * time.Millisecond):
		}
	}
}

// struggle is all the runs that a tool needed.
type struggle struct {
	cost
	runs, leaks int
	converged   bool
}

// faults builds 50 clusters on a cloud that fails 5% of calls, and times out some nodes.
func faults(ctx context.Context, b *bench, l *line) error {
	const mostRuns = 5
	c := course{clusters: b.size(50), faults: []simclient.Fault{
		{Name: "flaky"},
		{Name: "oci-register-timeout", Probability: 0.1, Times: b.size(5)},
	}}
	ours, theirs, err := sideBySide(ctx, b, c, func(ctx context.Context, r racer) (all struggle, _ error) {
		for !all.converged && all.runs < mostRuns && ctx.Err() == nil {
			took, failed := r.applyAtOnce(ctx).wait()
			leaks, unfinished := c.finish(r)
			all = struggle{cost: all.then(took), runs: all.runs + 1, leaks: leaks, converged: failed == nil && unfinished == nil}
		}
		return all, ctx.Err()
	})
	if err != nil {
		return err
	}
	l.want(l.race(ours.cost, theirs.cost) <= 0.5, "ratio at most 0.5")
	l.add("runs=%d/%d converged=%t/%t leaks=%d/%d", ours.runs, theirs.runs, ours.converged, theirs.converged, ours.leaks, theirs.leaks)
	l.want(ours.converged && ours.runs == 1, "all converge in one run")
	l.want(ours.leaks == 0, "no leak")
	return nil
}
