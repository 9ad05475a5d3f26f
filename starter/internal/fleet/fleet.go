// Package fleet starts and follows the jobs of many clusters at once.
package fleet

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/engine"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
	"github.com/slipway/slipway/starter/internal/result"
)

// Jobs is the part of engine.Client that follows a job.
type Jobs interface {
	Await(ctx context.Context, name string, job record.Job) (record.Job, error)
	Live(ctx context.Context, name string, job record.Job) (engine.Live, error)
}

// Task is the work on one cluster. With neither Job nor Start, there is none.
type Task struct {
	Cluster result.Cluster
	// Job is one that runs already.
	Job *record.Job
	// Start returns the cluster as it left it, and the job to follow if it began one.
	// A *cloud.Error fails this task alone; any other error ends the run.
	Start func(context.Context, result.Cluster) (result.Cluster, *record.Job, error)
}

// Runner runs tasks.
type Runner struct {
	Jobs Jobs
	// Parallel is the most tasks in flight for one cloud and account. Zero gives each its share.
	Parallel int
	// MaxFailures, if set, is how many tasks may fail before no more are started. A refusal is no failure.
	MaxFailures *int
	// Detach leaves the jobs running once they have begun.
	Detach bool
	// Watch, if set, hears of each change to a task's cluster, one at a time.
	Watch func(index int, cluster result.Cluster)
}

// Run returns each task's cluster as it stands when all are done, when ctx ends,
// or when the engine can no longer be asked.
func (r Runner) Run(ctx context.Context, tasks []Task) ([]result.Cluster, error) {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	run := &run{Runner: r, abort: abort, running: map[int]record.Job{}, failed: map[int]bool{}}
	for _, task := range tasks {
		run.clusters = append(run.clusters, task.Cluster)
	}

	var workers, sampler sync.WaitGroup
	byAccount := queues(tasks)
	for _, queue := range byAccount {
		for range min(cmp.Or(r.Parallel, Share(len(byAccount))), len(queue)) {
			workers.Go(func() {
				defer run.survive()
				for i := range queue {
					if ctx.Err() == nil && (tasks[i].Job != nil || !run.halted()) {
						run.do(ctx, i, tasks[i])
					}
				}
			})
		}
	}
	if r.Watch != nil && !r.Detach {
		sampler.Go(func() {
			defer run.survive()
			run.sample(ctx)
		})
	}
	workers.Wait()
	err := context.Cause(ctx)
	abort(nil)
	sampler.Wait()
	if !run.crashed && !slices.ContainsFunc(run.clusters, result.Cluster.Unfinished) {
		err = nil // it was all done in time
	}
	return run.clusters, err
}

// Share keeps a fleet within what a small engine holds, at about 1 MiB and a heartbeat a second for each job in flight.
func Share(accounts int) int {
	const inAll, least = 300, 10
	return max(inAll/accounts, least)
}

type account struct {
	cloud spec.Cloud
	name  string
}

// queues gives each account its own, so that an outage holds back no other.
// Jobs that run already come first, since they are in flight whatever the limit.
func queues(tasks []Task) map[account]chan int {
	indexes := map[account][]int{}
	for _, begun := range []bool{true, false} {
		for i, task := range tasks {
			if begun && task.Job != nil || !begun && task.Job == nil && task.Start != nil {
				key := account{task.Cluster.Cloud, task.Cluster.Account}
				indexes[key] = append(indexes[key], i)
			}
		}
	}
	queues := map[account]chan int{}
	for key, all := range indexes {
		queues[key] = make(chan int, len(all))
		for _, i := range all {
			queues[key] <- i
		}
		close(queues[key])
	}
	return queues
}

type run struct {
	Runner
	abort context.CancelCauseFunc

	mu       sync.Mutex
	clusters []result.Cluster
	running  map[int]record.Job
	failed   map[int]bool
	crashed  bool
}

func (r *run) halted() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.MaxFailures != nil && len(r.failed) > *r.MaxFailures
}

func (r *run) do(ctx context.Context, i int, task Task) {
	cluster, job := task.Cluster, task.Job
	if job == nil {
		var err error
		cluster, job, err = task.Start(ctx, cluster)
		if failure, ok := errors.AsType[*cloud.Error](err); ok {
			cluster, job = task.Cluster.Failing(failure), nil
		} else if err != nil {
			r.abort(err)
			return
		}
	}
	if job == nil {
		r.change(i, func(result.Cluster) result.Cluster { return cluster })
		return
	}
	r.change(i, func(result.Cluster) result.Cluster {
		r.running[i] = *job
		return cluster.WithLive(engine.Live{Job: *job})
	})
	if r.Detach {
		return
	}
	ended, err := r.Jobs.Await(ctx, cluster.Name, *job)
	if err != nil {
		r.abort(err)
		return
	}
	r.change(i, func(c result.Cluster) result.Cluster {
		delete(r.running, i)
		c.Parked = nil
		return c.WithJob(ended)
	})
}

func (r *run) change(i int, change func(result.Cluster) result.Cluster) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.clusters[i] = change(r.clusters[i])
	if r.clusters[i].Standing == result.Failed {
		r.failed[i] = true
	}
	if r.Watch != nil {
		r.Watch(i, r.clusters[i])
	}
}

// sample looks at the running jobs in turn. A look costs the engine a query, so the pace is one for all.
func (r *run) sample(ctx context.Context) {
	const patience = 5 * time.Second
	for last, count := -1, 1; cloud.Sleep(ctx, pauseAmong(count)) == nil; {
		var (
			name string
			job  record.Job
		)
		last, name, job, count = r.runningAfter(last)
		if count == 0 {
			continue
		}
		look, cancel := context.WithTimeout(ctx, patience)
		live, err := r.Jobs.Live(look, name, job)
		cancel()
		if err != nil {
			continue // Await decides whether the engine is gone
		}
		r.change(last, func(c result.Cluster) result.Cluster {
			if !c.Working() {
				return c
			}
			return c.WithLive(live)
		})
	}
}

// pauseAmong gives a few jobs about two looks a second each, and many jobs three a second in all.
func pauseAmong(jobs int) time.Duration {
	const few = 8
	if jobs > few {
		return time.Second / 3
	}
	return max(300*time.Millisecond/time.Duration(max(jobs, 1)), 100*time.Millisecond)
}

func (r *run) runningAfter(last int) (next int, name string, job record.Job, count int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for offset := range r.clusters {
		next = (last + 1 + offset) % len(r.clusters)
		if job, ok := r.running[next]; ok {
			return next, r.clusters[next].Name, job, len(r.running)
		}
	}
	return last, "", job, 0
}

// survive turns a panic into the run's error, which the runtime would turn into exit code 2.
func (r *run) survive() {
	if cause := recover(); cause != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.crashed = true
		r.abort(result.Crash(cause))
	}
}
