package starter

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/record"
)

func (a *app) rollCommand() *cobra.Command {
	var (
		selector selector
		goal     = record.Goal{Kind: record.Apply, Roll: &record.RollRequest{}}
	)
	how := change{question: "Replace these nodes? [y/N]", answers: []string{"y", "yes"}}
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
			return a.roll(command.Context(), names, &selector, goal, &how)
		},
	}
	selector.register(command)
	how.register(command)
	a.registerJob(command)
	how.registerMaxFailures(command)
	a.registerFull(command)
	how.registerConsent(command)
	registerIgnoreWindow(command, &goal.IgnoreWindow)
	command.Flags().StringVar(&goal.Roll.Pool, "pool", "", "only the nodes of the pool of this `name`")
	command.Flags().BoolVar(&goal.Roll.All, "all", false, "also the nodes that are up to date")
	return command
}

func (a *app) roll(ctx context.Context, names []string, selector *selector, goal record.Goal, how *change) error {
	if err := a.checkApprovable(how, nil); err != nil {
		return err
	}
	s, err := a.open(ctx, how.role())
	if err != nil {
		return err
	}
	names, err = a.namesOf(ctx, s, names, selector)
	if err != nil {
		return err
	}
	found, err := s.Lookups(ctx, names)
	if err != nil {
		return err
	}
	goals := goalsOf(names, goal)
	for i := range goals {
		if found[i].Exists() {
			goals[i].Spec = &found[i].Spec
		}
	}
	entries, err := a.preview(ctx, s, goals)
	if err != nil {
		return err
	}
	return a.carryOut(ctx, s, entries, how)
}
