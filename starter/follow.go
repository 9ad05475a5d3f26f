package starter

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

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

func (f *following) role() worker.Role {
	if f.detach {
		return worker.Detacher
	}
	return worker.Writer
}

// limit is the value of a flag that takes a number above zero.
type limit int

func (l *limit) Type() string   { return "number" }
func (l *limit) String() string { return strconv.Itoa(int(*l)) }

func (l *limit) Set(text string) error {
	number, err := strconv.Atoi(text)
	if err != nil || number < 1 {
		return errors.New("write a whole number above zero")
	}
	*l = limit(number)
	return nil
}

// follow runs tasks, shows their progress, and returns the clusters as it leaves them.
func (a *app) follow(ctx context.Context, s *session, tasks []fleet.Task, how following) ([]result.Cluster, error) {
	if how.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Duration(how.timeout))
		defer cancel()
	}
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
	running := slices.DeleteFunc(slices.Clone(clusters), func(c result.Cluster) bool { return !c.Working() })
	queued := len(slices.DeleteFunc(slices.Clone(clusters), func(c result.Cluster) bool {
		return c.State != result.StateQueued
	}))
	name := "NAME"
	if len(running) == 1 {
		name = running[0].Name
	}

	halt := &stopped{what: "no job was seen to begin", hint: "run the same command again to go on"}
	switch {
	case len(running) == 0:
		return halt
	case s.hosted:
		halt.what = view.Count(len(running), "job") + " suspended"
		halt.hint = fmt.Sprintf(
			"run the same command again to resume, or `slipway cancel %s` to give up; nothing needs unlocking", name)
	default:
		halt.what = view.Count(len(running), "job") + " still running"
		halt.hint = fmt.Sprintf(
			"run the same command again or `slipway watch %[1]s` to follow, or `slipway cancel %[1]s` to stop", name)
	}
	if queued > 0 {
		halt.what += fmt.Sprintf(", and %d not begun", queued)
	}
	return halt
}
