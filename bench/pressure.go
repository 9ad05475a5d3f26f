//go:build linux

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/slipway/slipway/cloud/sim"
	"github.com/slipway/slipway/internal/simclient"
)

// throttle applies 200 clusters, with the default budgets, to clouds that enforce their known rates.
func throttle(ctx context.Context, b *bench, l *line) error {
	s, err := b.mixed(lightOnCCE, b.size(200), budgeted, sim.Options{Speed: 60, Latency: latency, Spread: spread, Faults: []string{"rate-limit"}})
	if err != nil {
		return err
	}
	took, err := s.applyAtOnce(ctx).wait()
	if err != nil {
		return err
	}
	counts, err := list[simclient.Call](s.cloud, "calls")
	if err != nil {
		return err
	}
	calls, throttled := map[string]int{}, map[string]int{}
	for _, count := range counts {
		calls[count.Cloud] += count.Count
		throttled[count.Cloud] += count.Throttled
	}

	l.add("slipway=%s calls=%d memory=%dMiB cpu=%s", seconds(took.wall), took.calls, took.memory/mebibyte, seconds(took.cpu))
	// Each cloud is judged alone, so that a large fleet on one cannot hide another's refusals.
	for _, cloud := range clouds {
		l.add("%s-throttled=%d/%d", cloud, throttled[cloud], calls[cloud])
		l.want(float64(throttled[cloud]) < 0.02*float64(calls[cloud]), "under 2% of calls throttled on "+cloud)
	}
	return s.checkFleet()
}

// outage fails every cloud for two minutes, in the middle of an apply.
func outage(ctx context.Context, b *bench, l *line) error {
	const (
		calm = 30 * time.Second
		// onset is the part of the outage in which the breakers have yet to open.
		onset, rest = 45 * time.Second, 75 * time.Second
	)
	s, err := b.mixed(lightOnCCE, b.size(100), budgeted, sim.Options{Speed: 15, Latency: latency, Spread: spread})
	if err != nil {
		return err
	}
	ctx, kill := context.WithCancel(ctx)
	apply := s.applyAtOnce(ctx)
	defer func() { kill(); <-apply.done }()
	if err := awaitCreate(s.cloud, apply); err != nil {
		return err
	}
	rate := func(over time.Duration) float64 {
		before := s.cloud.served.Load()
		select {
		case <-time.After(over):
		case <-apply.done:
		}
		return float64(s.cloud.served.Load()-before) / over.Seconds()
	}

	before := rate(calm)
	if err := s.cloud.inject(simclient.Fault{Name: "outage"}); err != nil {
		return err
	}
	early, during := rate(onset), rate(rest)
	shown, err := parkedJobs(ctx, s)
	if err != nil {
		return err
	}
	if err := s.cloud.heal(); err != nil {
		return err
	}
	healed := time.Now()
	l.add("before=%.1f/s onset=%.1f/s during=%.1f/s parked=%d/%d causes=%d", before, early, during, shown.parked, shown.running, shown.causes)
	l.want(during < before/2, "the request rate falls by half or more")
	l.want(shown.parked > 0 && shown.causes == 1, "status names one cause for each cloud")

	for shown.parked > 0 {
		time.Sleep(time.Second)
		if shown, err = parkedJobs(ctx, s); err != nil {
			return err
		}
	}
	l.add("resumed=%s", seconds(time.Since(healed)))

	if _, err := apply.wait(); err != nil {
		return err
	}
	finished := time.Since(healed)
	needed, err := s.cloud.slowest(healed)
	if err != nil {
		return err
	}
	l.add("finished=%s cloud=%s ours=%s", seconds(finished), seconds(needed), seconds(finished-needed))
	return s.checkFleet()
}

// parking is what status shows. causes is the most that it gives for one cloud.
type parking struct{ running, parked, causes int }

func parkedJobs(ctx context.Context, s *slipway) (shown parking, err error) {
	status := s.start(ctx, "status", "-o", "json")
	_, failed := status.wait()
	type cause struct{ Code, Message string }
	var report struct {
		Clusters []struct {
			Cloud  string
			Job    struct{ Outcome string }
			Parked *cause
		}
	}
	if err := json.Unmarshal(status.stdout.Bytes(), &report); err != nil || failed != nil {
		return shown, fmt.Errorf("status during the outage: %w", errors.Join(failed, err))
	}
	causes := map[string]map[cause]bool{}
	for _, cluster := range report.Clusters {
		if cluster.Job.Outcome == "running" {
			shown.running++
		}
		if cluster.Parked != nil {
			if causes[cluster.Cloud] == nil {
				causes[cluster.Cloud] = map[cause]bool{}
			}
			causes[cluster.Cloud][*cluster.Parked] = true
			shown.parked, shown.causes = shown.parked+1, max(shown.causes, len(causes[cluster.Cloud]))
		}
	}
	return shown, nil
}
