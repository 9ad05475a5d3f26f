package starter

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/starter/internal/result"
	"github.com/slipway/slipway/starter/internal/stored"
)

func (a *app) showCommand() *cobra.Command {
	var only selector
	command := &cobra.Command{
		Use:   "show PLANFILE",
		Short: "Show a saved plan, offline",
		Long: `Show a plan that slipway plan --out saved, as it was when it was made.
It starts no engine, and exits 0 whatever the plan holds.`,
		Example: `  slipway show prod.plan --full
  slipway show prod.plan -o markdown > comment.md`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return a.showSaved(command.Context(), args[0], &only)
		},
	}
	only.register(command)
	a.registerFull(command)
	return command
}

func (a *app) registerFull(command *cobra.Command) {
	command.Flags().BoolVar(&a.full, "full", false, "show every step of a fleet's plan, in place of its summary")
}

func (a *app) showSaved(ctx context.Context, path string, only *selector) error {
	plan, err := a.readPlan(ctx, path, only)
	if err != nil {
		return err
	}
	report := result.NewReport(plan.Engine, plannedIn(plan.Plans)...)
	waves, err := a.wavesOf(ctx, "", plan.Rollout, goalsIn(plan.Plans))
	if err != nil {
		return err
	}
	report.Undeclared, report.Rollout = plan.Undeclared, waves.planned(plan.Plans)
	a.show(report, func() {
		a.review(report)
		a.log.Failures(report.Clusters)
	})
	for i := range report.Clusters {
		report.Clusters[i].Standing = result.Done // to have shown it is success
	}
	return nil
}

// readPlan returns a saved plan with the entries that the selector matches.
func (a *app) readPlan(ctx context.Context, path string, only *selector) (stored.Plan, error) {
	data, err := a.readFile(ctx, path)
	if err != nil {
		return stored.Plan{}, err
	}
	plan, err := stored.ParsePlan(path, data)
	if err != nil {
		return stored.Plan{}, err
	}
	matches, err := a.matcher(ctx, only)
	if err != nil {
		return stored.Plan{}, err
	}
	a.warnOfUnusedKeys("-l", only.requirements, labelsIn(goalsIn(plan.Plans)))
	plan.Plans = slices.DeleteFunc(plan.Plans, func(e stored.Entry) bool { return !matches(*e.Goal.Spec) })
	if len(plan.Plans) == 0 && only.given() {
		a.noMatch(only)
	}
	return plan, nil
}

func plannedIn(entries []stored.Entry) []result.Cluster {
	clusters := make([]result.Cluster, len(entries))
	for i, entry := range entries {
		clusters[i] = result.OfPreview(entry.Goal, entry.Preview)
		if note := noteOn(entry.Preview); note != "" {
			clusters[i].Warnings = append(slices.Clip(clusters[i].Warnings), note)
		}
		if freeze := entry.Preview.Freeze; freeze != nil && !entry.Preview.Current {
			note := freeze.Frozen(entry.Goal.Name).Message + "; an apply needs --ignore-freeze"
			clusters[i].Warnings = append(slices.Clip(clusters[i].Warnings), note)
		}
	}
	return clusters
}

// review prints a plan as text or Markdown.
func (a *app) review(report *result.Report) {
	if a.output == markdownOutput {
		a.out.Markdown(report.Engine, report.Clusters, report.Undeclared)
		a.out.MarkdownWaves(report.Rollout)
		return
	}
	a.out.Review(report.Engine, report.Clusters, a.full)
	a.out.Undeclared(report.Undeclared)
	a.out.Waves(report.Rollout)
}

// undeclared returns the engine's clusters that the selector matches and the files lack.
func undeclared(ctx context.Context, s *session, f *files) (names []string, err error) {
	all, err := s.List(ctx)
	for _, status := range all {
		if !f.declared[status.Name] && f.selector.matches(status.SelectorLabels()) {
			names = append(names, status.Name)
		}
	}
	slices.Sort(names)
	return names, err
}

func (a *app) checkOutput(command *cobra.Command) error {
	if name := command.Name(); a.output == markdownOutput && name != "plan" && name != "show" {
		return fmt.Errorf("-o markdown is for plan and show; %s prints text or json", name)
	}
	return nil
}
