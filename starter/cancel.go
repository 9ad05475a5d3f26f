package starter

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/starter/internal/fleet"
	"github.com/slipway/slipway/starter/internal/result"
)

func (a *app) cancelCommand() *cobra.Command {
	var how following
	command := &cobra.Command{
		Use:   "cancel NAME",
		Short: "Stop a cluster's job",
		Long: `Stop a cluster's job once the writes in flight have their answers, and wait for
its end. Nothing is rolled back, and scheduled repair is held until the next
apply or resume.`,
		Args: oneName, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			return a.withRecord(ctx, args[0], func(s *session, rec record.Record) error {
				return a.cancel(ctx, s, rec, how)
			})
		},
	}
	how.registerTimeout(command)
	a.registerReason(command)
	return command
}

func (a *app) cancel(ctx context.Context, s *session, rec record.Record, how following) error {
	job, err := s.Cancel(ctx, rec.Name)
	if err != nil {
		return err
	}
	cluster := result.OfRecord(rec)
	if job == nil {
		a.report(s, []result.Cluster{cluster}, func() { a.out.Say("%s: no job is running", rec.Name) })
		return nil
	}
	clusters, err := a.follow(ctx, s, []fleet.Task{{Cluster: cluster.WithJob(*job), Job: job}}, how)
	clusters[0].Standing = result.Done // however the job ended, it has stopped
	a.report(s, clusters, func() {
		if a.out.Outcome(clusters); clusters[0].State == record.StateCancelled {
			a.out.Say("Nothing was rolled back; `slipway why %s` shows how far it got.", rec.Name)
		}
	})
	return err
}
