package starter

import (
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
	"github.com/slipway/slipway/starter/internal/result"
)

func (a *app) whyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "why NAME",
		Short: "Explain what a cluster waits for, why it failed, or how it drifted",
		Long: `Explain a cluster's state: what each running step waits for, its attempts and
its next try; the cloud's own words and request id for a failure, and what to do;
drift, field by field; and whatever keeps scheduled repair from running.`,
		Args: oneName, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, args []string) error {
			return a.withRecord(command.Context(), args[0], func(s *session, rec record.Record) error {
				cluster, err := s.describe(command.Context(), rec)
				if err != nil {
					return err
				}
				if rec.Running == nil && rec.Scheduled != 0 {
					faults, err := s.ScheduleFaults(command.Context(), []spec.Cluster{rec.Spec})
					if err != nil {
						return err
					}
					cluster.Warnings = slices.AppendSeq(slices.Clip(cluster.Warnings), maps.Values(faults))
				}
				clusters := []result.Cluster{cluster}
				a.report(s, clusters, func() {
					if a.out.Why(clusters[0]); s.hosted && cluster.State != record.StateReady {
						a.log.Say("While `slipway serve` runs, this links to the job in the web UI.")
					}
				})
				return nil
			})
		},
	}
}
