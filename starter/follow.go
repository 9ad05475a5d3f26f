package starter

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/starter/internal/fleet"
	"github.com/slipway/slipway/starter/internal/result"
	"github.com/slipway/slipway/starter/internal/view"
	"github.com/slipway/slipway/worker"
)

// following is how a command waits for jobs.
type following struct {
	timeout  span
	parallel limit
	detach   bool
	// maxFailures is nil unless it was given.
	maxFailures *int
}

func (f *following) registerTimeout(command *cobra.Command) {
	command.Flags().Var(&f.timeout, "timeout", "stop waiting after this long, and exit 4; the job is not cancelled")
}

func (f *following) register(command *cobra.Command) {
	f.registerTimeout(command)
	command.Flags().Var(&f.parallel, "parallel",
		"most jobs in flight for each cloud and account (default: an even share of 300)")
	command.Flags().BoolVar(&f.detach, "detach", false,
		"start every job and return; needs slipway serve or an existing Temporal")
	command.MarkFlagsMutuallyExclusive("detach", "parallel")
}

func (f *following) registerMaxFailures(command *cobra.Command) {
	const help = "start no further job once more than this `number` have failed; see --parallel"
	command.Flags().Func("max-failures", help, func(text string) error {
		number, err := strconv.Atoi(text)
		if err != nil || number < 0 {
			return errors.New("write a whole number, zero or more")
		}
		f.maxFailures = &number
		return nil
	})
	command.MarkFlagsMutuallyExclusive("detach", "max-failures")
}

func (f *following) withTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	if f.timeout == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, time.Duration(f.timeout))
}

func (f *following) role() worker.Role {
	if f.detach {
		return worker.Detacher
	}
	return worker.Writer
}

// follow runs tasks, shows their progress, and returns the clusters as it leaves them.
func (a *app) follow(ctx context.Context, s *session, tasks []fleet.Task, how following) ([]result.Cluster, error) {
	ctx, cancel := how.withTimeout(ctx)
	defer cancel()
	// The view counts only the clusters that have work to do.
	var (
		busy []result.Cluster
		slot = map[int]int{}
	)
	for i, task := range tasks {
		if task.Job != nil || task.Start != nil {
			slot[i], busy = len(busy), append(busy, task.Cluster)
		}
	}
	runner := fleet.Runner{Jobs: s, Parallel: int(how.parallel), MaxFailures: how.maxFailures, Detach: how.detach}
	if len(busy) > 0 {
		update, stop := a.log.Progress(busy, s.ui)
		defer stop()
		runner.Watch = func(i int, cluster result.Cluster) { update(slot[i], cluster) }
	}

	clusters, err := runner.Run(ctx, tasks)
	if err != nil && ctx.Err() != nil {
		err = unfinished(s, clusters)
	}
	for i, cluster := range clusters {
		clusters[i].Suspended = s.hosted && cluster.Working()
	}
	return clusters, err
}

// unfinished says what becomes of the jobs that a command stops waiting for.
func unfinished(s *session, clusters []result.Cluster) *stopped {
	var running, queued int
	var name string
	for _, c := range clusters {
		if c.Working() {
			running, name = running+1, c.Name
		}
		if c.State == result.StateQueued {
			queued++
		}
	}
	if running > 1 {
		name = "NAME"
	}

	halt := &stopped{what: "no job was seen to begin", hint: "run the same command again to go on"}
	switch {
	case running == 0:
		return halt
	case s.hosted:
		halt.what = view.Count(running, "job") + " suspended"
		halt.hint = fmt.Sprintf(
			"run the same command again to resume, or `slipway cancel %s` to give up; nothing needs unlocking", name)
	default:
		halt.what = view.Count(running, "job") + " still running"
		halt.hint = fmt.Sprintf(
			"run the same command again or `slipway watch %[1]s` to follow, or `slipway cancel %[1]s` to stop", name)
	}
	if queued > 0 {
		halt.what += fmt.Sprintf(", and %d not begun", queued)
	}
	return halt
}

// each makes a short request for each name. One cluster's refusal does not stop the others.
func each(
	ctx context.Context, names []string, request func(ctx context.Context, i int) (result.Cluster, error),
) ([]result.Cluster, error) {
	tasks := make([]fleet.Task, len(names))
	for i, name := range names {
		tasks[i].Cluster = result.Cluster{Name: name, State: result.StateQueued}
		tasks[i].Start = func(ctx context.Context, _ result.Cluster) (result.Cluster, *record.Job, error) {
			cluster, err := request(ctx, i)
			return cluster, nil, err
		}
	}
	return fleet.Runner{Parallel: submitsInFlight}.Run(ctx, tasks)
}
