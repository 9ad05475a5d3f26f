package starter

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

func (a *app) destroyCommand() *cobra.Command {
	var from files
	goal := record.Goal{Kind: record.Destroy}
	how := change{mayDisrupt: true, question: "This cannot be undone. Type yes to destroy:", wholeWord: true}
	command := &cobra.Command{
		Use:   "destroy {NAME... | -f PATH | -l SELECTOR}",
		Short: "Delete clusters, and wait until they are gone",
		Long: `Delete clusters with their pools and addons. Volumes are kept.

Only what this engine created or adopted is deleted, and a cluster with
protect: true is refused. With -f, so is one that its file protects or places
elsewhere, and one that the engine does not have is passed over, so the same
command finishes a destroy that was cut short.`,
		Example: `  slipway destroy shop
  slipway destroy -f clusters/ -l env=preview --yes`,
		Args: namesOr("file", "selector"), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, names []string) error {
			return a.destroy(command.Context(), names, &from, goal, &how)
		},
	}
	from.register(command)
	how.register(command)
	a.registerJob(command)
	registerIgnoreWindow(command, &goal.IgnoreWindow)
	how.registerYes(command)
	return command
}

func (a *app) destroy(ctx context.Context, names []string, from *files, goal record.Goal, how *change) (err error) {
	var declared []spec.Cluster
	if len(from.paths) > 0 {
		declared, err = a.load(ctx, from)
		if err != nil {
			return err
		}
	}
	if err := a.checkApprovable(how, from.paths); err != nil {
		return err
	}
	s, err := a.open(ctx, how.role())
	if err != nil {
		return err
	}
	for _, cluster := range declared {
		names = append(names, cluster.Metadata.Name)
	}
	if len(from.paths) == 0 {
		names, err = a.namesOf(ctx, s, names, &from.selector)
		if err != nil {
			return err
		}
	}
	entries, err := a.preview(ctx, s, goalsOf(names, goal))
	if err != nil {
		return err
	}
	if len(declared) > 0 {
		how.mayBeAbsent = true
		if err := matchFiles(ctx, s, entries, declared); err != nil {
			return err
		}
	}
	return a.carryOut(ctx, s, entries, how)
}

func goalsOf(names []string, goal record.Goal) []record.Goal {
	goals := make([]record.Goal, len(names))
	for i, name := range names {
		goals[i] = goal
		goals[i].Name = name
	}
	return goals
}
