//go:build linux

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"

	"github.com/slipway/slipway/record"
)

// phase is one thing that is done to a whole fleet.
type phase struct {
	name string
	run  func(*deployment, context.Context) (cost, error)
}

var phases = []phase{
	{"apply", (*deployment).build},
	{"plan", (*deployment).replan},
	{"checks", (*deployment).checkAll},
	{"status", (*deployment).status},
}

// distributed takes 1,000 and 10,000 clusters through the phases, each fleet on a fresh PostgreSQL with two workers.
func distributed(ctx context.Context, b *bench, l *line) error {
	small, err := b.runPhases(ctx, b.size(1000))
	if err != nil {
		return err
	}
	large, err := b.runPhases(ctx, b.size(10_000))
	if err != nil {
		return err
	}

	for _, p := range phases {
		few, many := small[p.name].command.wall, large[p.name].command.wall
		growth := many.Seconds() / few.Seconds()
		l.add("%s=%s/%s growth=%.1f", p.name, seconds(few), seconds(many), growth)
		l.want(growth <= 12, p.name+" at most 12 times as long")
	}
	few, many := small["status"], large["status"]
	l.add("worker=%d/%dMiB temporal=%d/%dMiB database=%d/%dMiB",
		few.largestWorker()/mebibyte, many.largestWorker()/mebibyte,
		few.temporal.memory/mebibyte, many.temporal.memory/mebibyte, few.database/mebibyte, many.database/mebibyte)
	l.want(many.database <= 12*few.database, "at most 12 times the database")
	l.want(many.largestWorker() < 1024*mebibyte, "a worker under 1 GiB")
	l.want(many.command.wall < 5*time.Second, "status under 5 s")
	return nil
}

// runPhases prints each phase's figures as it ends, and goes on after one that fails, since the whole takes long.
func (b *bench) runPhases(ctx context.Context, size int) (_ map[string]usage, err error) {
	d, err := b.deploy(ctx, size)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, d.close()) }()

	used := map[string]usage{}
	for _, p := range phases {
		figures, failure := d.measure(func() (cost, error) { return p.run(d, ctx) })
		fmt.Fprintf(os.Stderr, "%s-%d %s failed=%t\n", p.name, size, figures, failure != nil)
		if used[p.name] = figures; failure != nil {
			err = errors.Join(err, fmt.Errorf("%s of %d: %w", p.name, size, failure))
		}
	}
	return used, err
}

func (d *deployment) build(ctx context.Context) (cost, error) {
	applied, err := d.apply(ctx).wait()
	if err != nil {
		return applied, err
	}
	var clusters, leaks int
	for _, cloud := range d.clouds {
		found, err := cloud.census()
		if err != nil {
			return applied, err
		}
		clusters, leaks = clusters+found.clusters, leaks+found.leaks
	}
	if clusters != d.size || leaks > 0 {
		err = fmt.Errorf("the clouds hold %d clusters and %d leaks", clusters, leaks)
	}
	return applied, err
}

// checkAll has every schedule start its check now. It keeps enough of them in flight to fill the machine.
func (d *deployment) checkAll(ctx context.Context) (cost, error) {
	const inFlight = 50
	d.checksBegan = time.Now()
	ended := &workflowservice.CountWorkflowExecutionsRequest{Query: fmt.Sprintf(
		"WorkflowType = '%s' AND CloseTime > '%s'", record.ReconcileWorkflow, d.checksBegan.Format(time.RFC3339Nano))}
	now := client.ScheduleTriggerOptions{Overlap: enums.SCHEDULE_OVERLAP_POLICY_ALLOW_ALL}
	for started, done := 0, 0; done < d.size; {
		for ; started < min(d.size, done+inFlight); started++ {
			schedule := d.temporal.ScheduleClient().GetHandle(ctx, record.ScheduleID(even.name(started)))
			if err := schedule.Trigger(ctx, now); err != nil {
				return cost{}, err
			}
		}
		time.Sleep(time.Second)
		counted, err := d.temporal.CountWorkflow(ctx, ended)
		if err != nil {
			return cost{}, err
		}
		done = int(counted.GetCount())
	}
	return cost{wall: time.Since(d.checksBegan)}, nil
}

// status times the table, and then fails unless the round of checks has found every cluster ready.
func (d *deployment) status(ctx context.Context) (cost, error) {
	table, err := median(func() (cost, error) { return d.start(ctx, "status").wait() })
	if err != nil {
		return table, err
	}
	listing := d.start(ctx, "status", "--output", "json")
	if _, err := listing.wait(); err != nil {
		return table, err
	}
	var listed struct {
		Clusters []struct {
			State   record.State
			Checked time.Time
		}
	}
	if err := json.Unmarshal(listing.stdout.Bytes(), &listed); err != nil {
		return table, err
	}
	good := 0
	for _, cluster := range listed.Clusters {
		if cluster.State == record.StateReady && cluster.Checked.After(d.checksBegan) {
			good++
		}
	}
	if good != d.size {
		err = fmt.Errorf("only %d of the %d that it lists were checked and found ready", good, len(listed.Clusters))
	}
	return table, err
}
