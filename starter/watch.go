package starter

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/starter/internal/fleet"
	"github.com/slipway/slipway/starter/internal/result"
)

func (a *app) watchCommand() *cobra.Command {
	var how following
	command := &cobra.Command{
		Use:   "watch NAME",
		Short: "Follow a cluster's job",
		Long: `Follow a cluster's job to its end, and exit as the command that began it would.
If none is running, show the last one. If it is suspended, say so and exit 4.`,
		Args: oneName, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			return a.withRecord(ctx, args[0], func(s *session, rec record.Record) error {
				return a.watch(ctx, s, rec, how)
			})
		},
	}
	how.registerTimeout(command)
	return command
}

func (a *app) watch(ctx context.Context, s *session, rec record.Record, how following) error {
	cluster, err := s.describe(ctx, rec)
	if err != nil {
		return err
	}
	if cluster.Suspended {
		cluster.Standing = result.Incomplete
		cluster.Error = &cloud.Error{Class: cloud.Waiting, Code: codeSuspended, Message: "the command that ran the job has ended, and nothing works on it now", Hint: cluster.HowToResume()}
		a.report(s, []result.Cluster{cluster}, func() { a.out.Tree(cluster) })
		return nil
	}

	task := fleet.Task{Cluster: cluster, Job: rec.Running}
	if last := rec.LastJob(); rec.Running == nil && last != nil {
		a.log.Say("%s: no job is running; this was the last", rec.Name)
		task.Cluster = cluster.WithJob(*last)
	}
	clusters, err := a.follow(ctx, s, []fleet.Task{task}, how)
	a.report(s, clusters, func() { a.out.Outcome(clusters) })
	return err
}
