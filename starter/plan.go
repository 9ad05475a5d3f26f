package starter

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
	"github.com/slipway/slipway/starter/internal/result"
	"github.com/slipway/slipway/starter/internal/stored"
	"github.com/slipway/slipway/worker"
)

// wanted is the flags that say what plan and apply are for.
type wanted struct {
	files
	adopt        []string
	adoptAll     bool
	ignoreWindow bool
	rollout      string
}

func (w *wanted) register(command *cobra.Command) {
	w.files.register(command)
	registerIgnoreWindow(command, &w.ignoreWindow)
	command.Flags().StringSliceVar(&w.adopt, "adopt", nil,
		"take over the existing cluster of this `name`, changing only its markers; may repeat")
	command.Flags().BoolVar(&w.adoptAll, "adopt-all", false, "take over each declared cluster that has no other owner")
	registerRollout(command, &w.rollout)
}

func (a *app) goals(ctx context.Context, w *wanted) ([]record.Goal, error) {
	clusters, err := a.load(ctx, &w.files)
	if err != nil {
		return nil, err
	}
	for _, name := range w.adopt {
		if !slices.ContainsFunc(clusters, func(c spec.Cluster) bool { return c.Metadata.Name == name }) {
			return nil, usage("--adopt names %q, which is not among the clusters given", name).
				WithHint("give the metadata.name of its spec")
		}
	}
	goals := make([]record.Goal, len(clusters))
	for i, cluster := range clusters {
		name := cluster.Metadata.Name
		goals[i] = record.Goal{Name: name, Kind: record.Apply, Spec: &clusters[i], Adopt: slices.Contains(w.adopt, name)}
		goals[i].AdoptUnowned = w.adoptAll && !goals[i].Adopt
		goals[i].IgnoreWindow = w.ignoreWindow
	}
	return goals, nil
}

func (a *app) planCommand() *cobra.Command {
	var (
		want wanted
		out  string
	)
	command := &cobra.Command{
		Use:   "plan -f PATH",
		Short: "Show what apply would do",
		Long: `Read the clouds and show the steps that apply would take, in order, with a diff
for each field. It changes nothing. A fleet's plan is grouped by the change.`,
		Example: `  slipway plan -f cluster.yaml
  slipway plan -f clusters/ -l env=prod --out prod.plan
  slipway plan -f clusters/ --detailed-exitcode`,
		Args: onlyFiles,
		RunE: func(command *cobra.Command, _ []string) error { return a.plan(command.Context(), &want, out) },
	}
	want.register(command)
	command.Flags().Var((*outFile)(&out), "out", "save the plan, with its specs, to this `file` for slipway apply")
	command.Flags().BoolVar(&a.detailed, "detailed-exitcode", false, "exit 2 if there are changes")
	command.Flags().BoolVar(&a.undeclared, "undeclared", false, "also name the engine's clusters that the files lack")
	a.registerFull(command)
	must(command.MarkFlagRequired("file"))
	return command
}

func (a *app) plan(ctx context.Context, want *wanted, out string) error {
	goals, err := a.goals(ctx, want)
	if err != nil {
		return err
	}
	waves, err := a.wavesOf(ctx, want.rollout, nil, goals)
	if err != nil {
		return err
	}
	s, err := a.open(ctx, worker.Reader)
	if err != nil {
		return err
	}
	entries, err := a.preview(ctx, s, goals)
	if err != nil {
		return err
	}

	clusters := plannedIn(entries)
	report := result.NewReport(s.name, clusters...)
	if a.undeclared {
		report.Undeclared, err = undeclared(ctx, s, &want.files)
		if err != nil {
			return err
		}
	}
	report.Rollout = waves.planned(entries)
	a.show(report, func() { a.review(report) })
	a.log.Failures(clusters)
	if out == "" {
		return nil
	}
	if len(entries) > 0 && !slices.ContainsFunc(entries, func(e stored.Entry) bool { return e.Preview.Error == nil }) {
		a.log.Warn("nothing could be planned, so %s was not written", out)
		return nil
	}
	saved := stored.Plan{
		Engine: s.name, Made: a.out.Now().UTC(), By: s.by, Plans: entries,
		Undeclared: report.Undeclared, Rollout: waves.saved(),
	}
	if err := saved.Save(out); err != nil {
		return err
	}
	a.log.Say("Saved. To take these steps and no others: %s", applyCommandFor(out, clusters))
	return nil
}

// applyCommandFor is the command that takes a saved plan's steps, with a terminal or without.
func applyCommandFor(path string, clusters []result.Cluster) string {
	if !plainPath.MatchString(path) {
		path = "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
	}
	if slices.ContainsFunc(clusters, func(c result.Cluster) bool { return len(c.Disruptive()) > 0 }) {
		return "slipway apply " + path + " --allow-disruption"
	}
	return "slipway apply " + path
}

// plainPath matches what a shell takes as it is.
var plainPath = regexp.MustCompile(`^[\w./@%+=:,-]+$`)

// noteOn says what an apply would do that the steps do not show.
func noteOn(preview record.Preview) string {
	switch job := preview.Running; {
	case job == nil:
		return ""
	case preview.Joins:
		return fmt.Sprintf("%s #%d has not ended, and an apply would join it", job.Kind, job.Number)
	case job.Kind == record.Repair:
		return fmt.Sprintf("repair #%d has not ended, and an apply would take its place", job.Number)
	default:
		return fmt.Sprintf("%s #%d by %s has not ended, and an apply would be refused until it does",
			job.Kind, job.Number, job.By)
	}
}
