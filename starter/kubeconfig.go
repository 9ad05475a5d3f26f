package starter

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/starter/internal/result"
	"github.com/slipway/slipway/starter/internal/stored"
)

func (a *app) kubeconfigCommand() *cobra.Command {
	var out string
	command := &cobra.Command{
		Use:   "kubeconfig NAME",
		Short: "Fetch a cluster's kubeconfig",
		Long: `Fetch a cluster's kubeconfig straight from its cloud, with your own accounts.
It never passes through Temporal.`,
		Example: `  slipway kubeconfig shop --out shop.kubeconfig
  kubectl --kubeconfig shop.kubeconfig get nodes`,
		Args: oneName, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			return a.withRecord(ctx, args[0], func(s *session, rec record.Record) error {
				return a.kubeconfig(ctx, s, rec, out)
			})
		},
	}
	command.Flags().Var((*outFile)(&out), "out", "write it to this `file`, which only you can read")
	return command
}

func (a *app) kubeconfig(ctx context.Context, s *session, rec record.Record, out string) error {
	cluster := result.OfSummary(rec.Summary())
	if !rec.Exists() {
		early := cloud.Errorf(cloud.NotFound, "the cluster does not exist yet").
			WithHint("`slipway watch %s` follows its first job", rec.Name)
		a.report(s, []result.Cluster{cluster.Failing(early)}, func() {})
		return nil
	}
	kubeconfig, err := s.Kubeconfig(ctx, rec)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		a.report(s, []result.Cluster{cluster.Failing(cloud.AsError(err))}, func() {})
	case out != "":
		if err := stored.Write(out, kubeconfig); err != nil {
			return err
		}
		a.report(s, []result.Cluster{cluster}, func() { a.log.Say("Wrote %s.", out) })
	default:
		cluster.Kubeconfig = string(kubeconfig)
		a.report(s, []result.Cluster{cluster}, func() { a.out.Raw(kubeconfig) })
	}
	return nil
}
