package starter

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/starter/internal/fleet"
	"github.com/slipway/slipway/starter/internal/result"
)

func (a *app) reconcileCommand() *cobra.Command {
	var (
		selector selector
		how      following
	)
	command := &cobra.Command{
		Use:   "reconcile {NAME... | -l SELECTOR}",
		Short: "Check clusters for drift now, and repair those that are set to",
		Long: `Run the scheduled check now. It compares each cluster with the spec that was
last applied, and records what differs. With mode: repair it also mends what is
not disruptive, unless repair is paused, held or outside its window.`,
		Example: `  slipway reconcile shop
  slipway reconcile -l env=prod --detailed-exitcode`,
		Args: namesOr("selector"), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, names []string) error {
			return a.reconcile(command.Context(), names, &selector, how)
		},
	}
	selector.register(command)
	how.register(command)
	a.registerReason(command)
	command.Flags().BoolVar(&a.detailed, "detailed-exitcode", false, "exit 2 if drift is left")
	return command
}

func (a *app) reconcile(ctx context.Context, names []string, selector *selector, how following) error {
	s, names, err := a.openFor(ctx, how.role(), names, selector)
	if err != nil {
		return err
	}
	records, err := s.Lookups(ctx, names)
	if err != nil {
		return err
	}

	tasks, work := make([]fleet.Task, len(records)), []string{}
	for i, rec := range records {
		task := &tasks[i]
		task.Cluster = result.OfSummary(rec.Summary())
		switch {
		case rec.Error != nil:
			task.Cluster = result.Cluster{Name: rec.Name}.Failing(rec.Error)
		case !known(rec.Record):
			task.Cluster = absent(rec.Name)
		case rec.Running == nil:
			task.Cluster.State, task.Cluster.Job, task.Cluster.Error = result.StateQueued, nil, nil
			task.Start, work = s.check, append(work, rec.Name)
		case rec.Running.Kind == record.Repair:
			task.Job, work = rec.Running, append(work, rec.Name)
		default:
			task.Cluster.Job = nil
			task.Cluster = task.Cluster.Failing(rec.Running.Busy(rec.Name).
				WithHint("check again once it has ended; `slipway watch %s` follows it", rec.Name))
		}
	}
	if err := s.Work(work...); err != nil {
		return err
	}
	clusters, err := a.follow(ctx, s, tasks, how)
	a.report(s, clusters, func() {
		a.out.Drift(clusters)
		a.out.Outcome(clusters)
	})
	return err
}

func (s *session) check(ctx context.Context, cluster result.Cluster) (result.Cluster, *record.Job, error) {
	verdict, err := s.Reconcile(ctx, cluster.Name)
	switch {
	case err != nil:
		return cluster, nil, err
	case verdict.Check == nil:
		cluster.State, cluster.Standing = record.StateUnknown, result.Incomplete
		cluster.Error = cloud.Errorf(cloud.Waiting, "nothing was checked: %s", verdict.Skipped).
			WithHint("run the same command again")
		return cluster, nil, nil
	}
	return cluster.WithCheck(*verdict.Check), verdict.Repair, nil
}
