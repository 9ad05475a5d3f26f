//go:build linux

package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/prometheus/procfs"
)

// usage is what one phase cost each part of a deployment. A server's memory is the most since its start.
type usage struct {
	command, temporal cost
	workers           [2]cost
	// postgres is its CPU time, and database its size at the end.
	postgres time.Duration
	database uint64
	calls    int64
}

func (u usage) largestWorker() uint64 { return max(u.workers[0].memory, u.workers[1].memory) }

func (u usage) String() string {
	part := func(c cost) string { return fmt.Sprintf("%dMiB,%s", c.memory/mebibyte, seconds(c.cpu)) }
	return fmt.Sprintf("time=%s command=%s worker-1=%s worker-2=%s temporal=%s database=%dMiB,%s calls=%d",
		seconds(u.command.wall), part(u.command), part(u.workers[0]), part(u.workers[1]), part(u.temporal),
		u.database/mebibyte, seconds(u.postgres), u.calls)
}

func (d *deployment) measure(run func() (cost, error)) (usage, error) {
	before, err := d.usedSoFar()
	if err != nil {
		return usage{}, err
	}
	command, failure := run()
	used, err := d.usedSoFar()
	used.command = command
	used.temporal.cpu -= before.temporal.cpu
	used.postgres -= before.postgres
	used.calls -= before.calls
	for i := range used.workers {
		used.workers[i].cpu -= before.workers[i].cpu
	}
	return used, errors.Join(failure, err)
}

func (d *deployment) usedSoFar() (used usage, _ error) {
	var failures []error
	of := func(pid int) cost {
		spent, err := costSoFar(pid)
		failures = append(failures, err)
		return spent
	}
	used.temporal, used.postgres = of(d.servers.Temporal.PID()), of(d.servers.Postgres.PID()).cpu
	for i, worker := range d.workers {
		used.workers[i] = of(worker.pid)
	}
	for _, cloud := range d.clouds {
		used.calls += cloud.served.Load()
	}
	size, err := d.servers.DatabaseSize()
	used.database = size
	return used, errors.Join(append(failures, err)...)
}

// costSoFar is a running process's peak memory, and the CPU time of it and its children.
func costSoFar(pid int) (cost, error) {
	const tick = 10 * time.Millisecond
	process, err := procfs.NewProc(pid)
	if err != nil {
		return cost{}, err
	}
	status, err := process.NewStatus()
	if err != nil {
		return cost{}, err
	}
	all, err := procfs.AllProcs()
	spent := cost{memory: status.VmHWM}
	for _, p := range all {
		// One that has ended meanwhile has passed its time on to its parent.
		if stat, err := p.Stat(); err == nil && (p.PID == pid || stat.PPID == pid) {
			spent.cpu += time.Duration(int(stat.UTime+stat.STime)+stat.CUTime+stat.CSTime) * tick
		}
	}
	return spent, err
}
