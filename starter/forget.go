package starter

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/record"
)

func (a *app) forgetCommand() *cobra.Command {
	var selector selector
	goal := record.Goal{Kind: record.Forget}
	how := change{question: "The engine will drop its record and leave the cluster running. Go on? [y/N]"}
	command := &cobra.Command{
		Use:   "forget {NAME... | -l SELECTOR}",
		Short: "Stop managing clusters, and leave them running",
		Long: `Remove Slipway's owner marker from clusters, and drop their records and
schedules. They keep running, and apply --adopt takes them back.`,
		Example: `  slipway forget shop
  slipway forget shop --keep-markers   # its cloud is out of reach, or another engine has its record`,
		Args: namesOr("selector"), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, names []string) error {
			return a.forget(command.Context(), names, &selector, goal, &how)
		},
	}
	selector.register(command)
	how.register(command)
	a.registerJob(command)
	how.registerYes(command)
	command.Flags().BoolVar(&goal.KeepMarkers, "keep-markers", false, "drop the record without calling the cloud")
	return command
}

func (a *app) forget(ctx context.Context, names []string, selector *selector, goal record.Goal, how *change) error {
	if err := a.checkApprovable(how, nil); err != nil {
		return err
	}
	s, names, err := a.openFor(ctx, how.role(), names, selector)
	if err != nil {
		return err
	}
	entries, err := a.preview(ctx, s, goalsOf(names, goal))
	if err != nil {
		return err
	}
	return a.carryOut(ctx, s, entries, how)
}
