package starter

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/engine"
	"github.com/slipway/slipway/starter/internal/fleet"
	"github.com/slipway/slipway/starter/internal/result"
	"github.com/slipway/slipway/worker"
)

func (a *app) watchCommand() *cobra.Command {
	var (
		selector selector
		how      following
	)
	command := &cobra.Command{
		Use:   "watch {NAME... | -l SELECTOR}",
		Short: "Follow clusters' jobs",
		Long: `Follow each cluster's job to its end, and exit as the command that began it would.
Where none is running, show the last one. If one is suspended, say so and exit 4.`,
		Example: `  slipway watch shop
  slipway watch -l env=prod,slipway-state=applying`,
		Args: namesOr("selector"), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, names []string) error {
			return a.watch(command.Context(), names, &selector, how)
		},
	}
	selector.register(command)
	how.registerTimeout(command)
	return command
}

func (a *app) watch(ctx context.Context, names []string, selector *selector, how following) error {
	s, names, err := a.openFor(ctx, worker.Reader, names, selector)
	if err != nil {
		return err
	}
	found, err := s.Lookups(ctx, names)
	if err != nil {
		return err
	}
	tasks := make([]fleet.Task, len(found))
	for i, lookup := range found {
		tasks[i] = watchTask(s, lookup)
	}
	if len(found) == 1 && known(found[0].Record) {
		rec, task := found[0].Record, &tasks[0]
		switch {
		case task.Cluster.Suspended:
			return a.showSuspended(ctx, s, found[0])
		case rec.Running == nil && rec.LastJob() != nil:
			a.log.Say("%s: no job is running; this was the last", rec.Name)
		}
	}
	isIdle := func(f engine.Lookup) bool { return f.Running == nil && f.LastJob() != nil }
	if len(found) > 1 && slices.ContainsFunc(found, isIdle) {
		a.log.Say("A cluster with no job running shows as its last job left it; `slipway status` has it as it is now.")
	}
	how.parallel = limit(len(tasks)) // none is to wait for another's end before it is looked at
	clusters, err := a.follow(ctx, s, tasks, how)
	a.report(s, clusters, func() { a.out.Outcome(clusters) })
	return err
}

func watchTask(s *session, found engine.Lookup) fleet.Task {
	switch {
	case found.Error != nil:
		return fleet.Task{Cluster: result.Cluster{Name: found.Name}.Failing(found.Error)}
	case !known(found.Record):
		return fleet.Task{Cluster: absent(found.Name)}
	}
	cluster := result.OfRecord(found.Record)
	switch last := found.LastJob(); {
	case found.Running != nil && s.hosted:
		return fleet.Task{Cluster: suspended(cluster)}
	case found.Running == nil && last != nil:
		cluster = cluster.WithJob(*last)
	}
	return fleet.Task{Cluster: cluster, Job: found.Running}
}

func suspended(cluster result.Cluster) result.Cluster {
	cluster.Suspended, cluster.Standing = true, result.Incomplete
	cluster.Error = &cloud.Error{
		Class: cloud.Waiting, Code: codeSuspended, Hint: cluster.HowToResume(),
		Message: "the command that ran the job has ended, and nothing works on it now",
	}
	return cluster
}

// showSuspended shows how far one cluster's job has come.
func (a *app) showSuspended(ctx context.Context, s *session, found engine.Lookup) error {
	cluster, err := s.describe(ctx, found.Record)
	if err != nil {
		return err
	}
	cluster = suspended(cluster)
	a.report(s, []result.Cluster{cluster}, func() { a.out.Tree(cluster) })
	return nil
}
