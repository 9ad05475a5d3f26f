package starter

import (
	"github.com/spf13/cobra"

	"github.com/slipway/slipway/record"
)

func (a *app) rollCommand() *cobra.Command {
	var (
		selector selector
		goal     = record.Goal{Kind: record.Apply, Roll: &record.RollRequest{}}
	)
	how := change{question: "Replace these nodes? [y/N]"}
	command := &cobra.Command{
		Use:   "roll {NAME... | -l SELECTOR}",
		Short: "Replace nodes whose patch, image or settings are out of date",
		Long: `Drain and replace nodes a few at a time, as the spec's upgrade block allows.

A roll applies the spec that was last applied, so its plan also shows any drift.
After Ctrl-C or a crash, the same command goes on where it stopped. Whenever
nobody is asked, it needs --allow-disruption too.`,
		Example: `  slipway roll shop
  slipway roll -l env=prod --yes --allow-disruption
  slipway roll shop --pool web --all`,
		Args: namesOr("selector"), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, names []string) error {
			return a.applyRecorded(command.Context(), names, &selector, goal, &how)
		},
	}
	a.registerRecorded(command, &selector, &goal, &how)
	command.Flags().StringVar(&goal.Roll.Pool, "pool", "", "only the nodes of the pool of this `name`")
	command.Flags().BoolVar(&goal.Roll.All, "all", false, "also the nodes that are up to date")
	return command
}
