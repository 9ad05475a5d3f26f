//go:build linux

package main

import (
	"context"
	"database/sql"
	"errors"
	"path/filepath"
	"time"

	"github.com/prometheus/procfs"
	"go.temporal.io/sdk/client"
	"golang.org/x/sync/errgroup"
	_ "modernc.org/sqlite"

	"github.com/slipway/slipway/cloud/sim"
	"github.com/slipway/slipway/record"
)

// steady measures what Temporal pays at a real cloud's pace: for one create, and for a fleet's scheduled checks.
func steady(ctx context.Context, b *bench, l *line) error {
	var (
		updates int64
		checks  checkCost
	)
	both, ctx := errgroup.WithContext(ctx)
	both.Go(func() (err error) { updates, err = updatesOfACreate(ctx, b); return err })
	both.Go(func() (err error) { checks, err = costOfChecks(ctx, b); return err })
	if err := both.Wait(); err != nil {
		return err
	}
	l.add("updates=%d checks=%d per-check=%.1fKB", updates, checks.count, checks.bytesEach/1000)
	l.add("memory=%d,%d,%dMiB", checks.memory[0]/mebibyte, checks.memory[1]/mebibyte, checks.memory[2]/mebibyte)
	l.want(updates < 80, "under 80 state updates for a create")
	l.want(checks.bytesEach < 3000, "under 3 KB of database for a check")
	l.want(float64(checks.memory[2]) <= 1.03*float64(max(checks.memory[0], checks.memory[1])), "memory is level")
	return nil
}

// served is Slipway under `serve`.
type served struct {
	*slipway
	server   *process
	temporal client.Client
}

// serve builds a fleet under `serve`, which ends with ctx.
func (b *bench) serve(ctx context.Context, options sim.Options, clusters []string) (served, error) {
	cloud, err := newSimulator(options)
	if err != nil {
		return served{}, err
	}
	s, err := b.slipway(cloud, clusters)
	if err != nil {
		return served{}, err
	}
	server := s.start(ctx, "serve")
	temporal, err := dial(ctx, filepath.Join(s.dir, stateDir, "temporal.toml"), server)
	if err != nil {
		return served{}, err
	}
	context.AfterFunc(ctx, temporal.Close)
	_, err = s.applyAtOnce(ctx).wait()
	return served{s, server, temporal}, errors.Join(err, s.checkFleet())
}

// updatesOfACreate counts the transactions, heartbeats included, of all the workflows of one apply.
func updatesOfACreate(ctx context.Context, b *bench) (updates int64, _ error) {
	ctx, kill := context.WithCancel(ctx)
	defer kill()
	clusters, _ := raceFleet(1)
	s, err := b.serve(ctx, sim.Options{Cloud: "oci", Speed: 1 / b.fraction, Latency: latency, Seed: b.seed}, clusters)
	if err != nil {
		return 0, err
	}
	runs, err := allRuns(ctx, s.temporal)
	for _, run := range runs {
		updates += run.GetStateTransitionCount()
	}
	return updates, err
}

// checkCost is what scheduled checks cost. memory is the mean of what `serve` holds in each third of the time.
type checkCost struct {
	count     int
	bytesEach float64
	memory    [3]uint64
}

func costOfChecks(ctx context.Context, b *bench) (cost checkCost, _ error) {
	const (
		length          = 15 * time.Minute
		samplesPerThird = 30
	)
	ctx, kill := context.WithCancel(ctx)
	defer kill()
	clusters, _ := raceFleet(b.size(50))
	for i := range clusters {
		clusters[i] += "  reconcile: {every: 20s}\n"
	}
	s, err := b.serve(ctx, sim.Options{Cloud: "oci", Seed: b.seed}, clusters)
	if err != nil {
		return cost, err
	}
	server, err := procfs.NewProc(s.server.pid)
	if err != nil {
		return cost, err
	}

	// The first third warms up, and the database is measured over the other two.
	var sizes, ticks [3]int
	for third := range cost.memory {
		for range samplesPerThird {
			time.Sleep(time.Duration(float64(length) * b.fraction / 3 / samplesPerThird))
			status, err := server.NewStatus()
			if err != nil {
				return cost, err
			}
			cost.memory[third] += status.VmRSS / samplesPerThird
		}
		if sizes[third], err = s.databaseSize(ctx); err != nil {
			return cost, err
		}
		if ticks[third], err = s.ticks(ctx); err != nil {
			return cost, err
		}
	}
	cost.count = ticks[2] - ticks[0]
	cost.bytesEach = float64(sizes[2]-sizes[0]) / float64(cost.count)
	return cost, nil
}

// databaseSize counts the pages in use, those in the log included.
func (s served) databaseSize(ctx context.Context) (size int, _ error) {
	db, err := sql.Open("sqlite", "file:"+filepath.Join(s.dir, stateDir, "temporal.db")+"?mode=ro&_pragma=busy_timeout(5000)")
	if err != nil {
		return 0, err
	}
	const query = "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
	err = db.QueryRowContext(ctx, query).Scan(&size)
	return size, errors.Join(err, db.Close())
}

// ticks is how many checks the schedules have started.
func (s served) ticks(ctx context.Context) (ticks int, _ error) {
	for i := range s.size {
		described, err := s.temporal.ScheduleClient().GetHandle(ctx, record.ScheduleID(raceName(i))).Describe(ctx)
		if err != nil {
			return 0, err
		}
		ticks += described.Info.NumActions
	}
	return ticks, nil
}
