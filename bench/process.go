//go:build linux

package main

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
)

// cost is what one command took, with all the processes that it started.
type cost struct {
	wall, cpu time.Duration
	memory    uint64
	calls     int
}

// then is the cost of this command followed by another.
func (c cost) then(next cost) cost {
	return cost{wall: c.wall + next.wall, cpu: c.cpu + next.cpu, memory: max(c.memory, next.memory), calls: c.calls + next.calls}
}

// median runs a short command several times, and returns the run of middling wall time.
func median(run func() (cost, error)) (cost, error) {
	costs := make([]cost, 5)
	for i := range costs {
		var err error
		if costs[i], err = run(); err != nil {
			return cost{}, err
		}
	}
	slices.SortFunc(costs, func(a, b cost) int { return cmp.Compare(a.wall, b.wall) })
	return costs[len(costs)/2], nil
}

// process is a command under measurement. Its other fields are final once done is closed.
type process struct {
	pid   int
	began time.Time
	done  chan struct{}

	cost
	stdout bytes.Buffer
	err    error
}

// launch starts a command that was made with a context. The end of that is a kill -9 of all its processes.
func launch(cmd *exec.Cmd, cloud *simulator) *process {
	p := &process{began: time.Now(), done: make(chan struct{})}
	var stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &p.stdout, &stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	before := cloud.served.Load()
	if p.err = cmd.Start(); p.err != nil {
		close(p.done)
		return p
	}

	p.pid = cmd.Process.Pid
	exited, peak := make(chan struct{}), make(chan uint64)
	go func() { peak <- peakMemory(cmd.Process.Pid, exited) }()
	go func() {
		defer close(p.done)
		err := cmd.Wait()
		p.wall, p.calls = time.Since(p.began), int(cloud.served.Load()-before)
		close(exited)
		p.memory, p.cpu = <-peak, cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()

		output := p.stdout.String() + stderr.String()
		log := filepath.Join(cmd.Dir, fmt.Sprintf("%d.log", cmd.Process.Pid))
		if p.err = os.WriteFile(log, []byte(output), 0o600); err != nil {
			const tail = 2000
			p.err = fmt.Errorf("%s %s: %w\n%s", filepath.Base(cmd.Path), strings.Join(cmd.Args[1:], " "), err, output[max(0, len(output)-tail):])
		}
	}()
	return p
}

func (p *process) wait() (cost, error) {
	<-p.done
	return p.cost, p.err
}

// peakMemory returns the most that a process group held resident at once. The
// kernel's own figure will not do: it covers only the largest process, and starts at the parent's size.
func peakMemory(group int, exited <-chan struct{}) (peak uint64) {
	const every, samplesPerCensus = 25 * time.Millisecond, 20
	var members procfs.Procs
	for sample := 0; ; sample++ {
		if sample%samplesPerCensus == 0 {
			members, _ = procfs.AllProcs() // the next census makes up for one that fails
			members = slices.DeleteFunc(members, func(p procfs.Proc) bool {
				stat, err := p.Stat()
				return err != nil || stat.PGRP != group
			})
		}
		var resident uint64
		for _, member := range members {
			status, _ := member.NewStatus() // one that has ended holds nothing
			resident += status.VmRSS
			peak = max(peak, resident, status.VmHWM)
		}
		select {
		case <-exited:
			return peak
		case <-time.After(every):
		}
	}
}
