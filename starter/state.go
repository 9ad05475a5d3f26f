package starter

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/eventlog"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
	"github.com/slipway/slipway/starter/internal/result"
	"github.com/slipway/slipway/starter/internal/stored"
	"github.com/slipway/slipway/starter/internal/view"
	"github.com/slipway/slipway/worker"
)

func (a *app) stateCommand() *cobra.Command {
	command := &cobra.Command{Use: "state", Short: "Back up the records, or move them to another engine"}
	command.AddCommand(a.exportCommand(), a.importCommand())
	return command
}

func (a *app) exportCommand() *cobra.Command {
	var (
		selector selector
		out      string
	)
	command := &cobra.Command{
		Use:     "export [NAME... | -l SELECTOR]",
		Short:   "Print the records and the event log as JSON",
		Long:    "Print the records and the events of all clusters, or of some, as JSON. They hold no secret.",
		Example: "  slipway state export --out backup.json",
		Args: func(_ *cobra.Command, names []string) error {
			if len(names) > 0 && selector.given() {
				return errors.New("export takes clusters' names, or --selector, or neither")
			}
			return checkNames(names)
		},
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, names []string) error {
			return a.export(command.Context(), names, &selector, out)
		},
	}
	selector.register(command)
	command.Flags().Var((*outFile)(&out), "out", "write them to this `file`, whole or not at all")
	return command
}

func (a *app) export(ctx context.Context, named []string, selector *selector, out string) error {
	s, names, err := a.openFor(ctx, worker.Reader, named, selector)
	if err != nil {
		return err
	}
	records, err := s.Records(ctx, names)
	if err != nil {
		return err
	}
	export := record.Export{FormatVersion: record.FormatVersion, Records: []record.Record{}}
	var clusters []result.Cluster
	for _, rec := range records {
		if !rec.Exists() {
			if slices.Contains(named, rec.Name) {
				return record.Unrecorded(rec.Name)
			}
			continue
		}
		if rec.Running != nil {
			a.log.Warn("%s: its job has not ended, and an import will not resume it", rec.Name)
		}
		rec.Staged = nil // its rollout stays behind
		export.Records = append(export.Records, rec)
		clusters = append(clusters, result.OfSpec(rec.Spec, result.StateExported))
	}
	if len(clusters) == 0 && !selector.given() {
		a.log.Warn("this engine (%s) has no clusters", s.name)
	}
	if export.Events, err = exportEvents(ctx, s, names, len(named) == 0 && !selector.given()); err != nil {
		return err
	}

	if out == "" {
		a.warnIfTooLarge(a.printJSON(export))
		return nil
	}
	data, err := json.MarshalIndent(export, "", "  ")
	if err != nil {
		return err
	}
	data = append(data, '\n')
	a.warnIfTooLarge(len(data))
	if err := stored.Write(out, data); err != nil {
		return err
	}
	a.report(s, clusters, func() {
		a.out.Say("Wrote %s to %s.", view.Count(len(clusters), "record"), out)
		if len(export.Events) > 0 {
			a.out.Say("It has %s of the log.", view.Count(len(export.Events), "event"))
		}
	})
	return nil
}

func (a *app) warnIfTooLarge(size int) {
	if size > stored.MaxSize {
		a.log.Warn("`state import` takes 512 MiB at most, and this is more; export the clusters in parts, with -l")
	}
}

// exportEvents returns the whole log, or else the events of these clusters.
func exportEvents(ctx context.Context, s *session, names []string, whole bool) ([]record.Event, error) {
	exported := sets.New(names...)
	events, _, err := s.Events(ctx, eventlog.Filter{Match: func(event record.Event) bool {
		return whole || exported.Has(event.Cluster)
	}})
	return events, err
}

func (a *app) importEvents(ctx context.Context, s *session, events []record.Event) error {
	if len(events) == 0 {
		return nil
	}
	added, err := s.ImportEvents(ctx, events)
	if refusal, ok := errors.AsType[*cloud.Error](err); ok && refusal.Code == record.CodeOutdated {
		a.log.Warn("the worker is older than this command, and keeps no event log; import again once it is upgraded")
		return nil
	}
	if err != nil {
		return err
	}
	a.log.Say("The log took %d of %s.", added, view.Count(len(events), "event"))
	if added < len(events) {
		a.log.Say("It had the others already, or they have expired.")
	}
	return nil
}

func (a *app) importCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "import FILE",
		Short: "Give exported records to this engine",
		Long: `Give exported records to this engine, from a file or from - for stdin. It calls
no cloud, and replaces no record. Scheduled repair starts paused, so that two
engines never repair one cluster: run resume once the old engine is off.`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error { return a.importRecords(command.Context(), args[0]) },
	}
	a.registerReason(command)
	return command
}

const notPausedAgain = "this engine had the record already, and its scheduled repair is not paused"

func (a *app) importRecords(ctx context.Context, path string) error {
	data, err := a.readFile(ctx, path)
	if err != nil {
		return err
	}
	export, err := stored.ParseExport(path, data)
	if err != nil {
		return err
	}
	records := export.Records
	s, err := a.open(ctx, worker.Writer)
	if err != nil {
		return err
	}
	names, specs := make([]string, len(records)), make([]spec.Cluster, len(records))
	for i, rec := range records {
		names[i], specs[i] = rec.Name, rec.Spec
	}
	outdated, err := s.CheckSpecs(ctx, specs)
	if err != nil {
		return err
	}
	had, err := s.Records(ctx, names)
	if err != nil {
		return err
	}
	// The log goes first, since a record would fill it with what little it remembers of the same jobs.
	if err := a.importEvents(ctx, s, export.Events); err != nil {
		return err
	}
	clusters, err := each(ctx, names, func(ctx context.Context, i int) (result.Cluster, error) {
		if outdated[i] != nil {
			return result.Cluster{}, outdated[i]
		}
		cluster := result.OfSpec(records[i].Spec, result.StateImported)
		err := s.Import(ctx, records[i])
		switch pause := records[i].Pause; {
		case err != nil:
		case had[i].Exists() && !had[i].Pause.Holds(time.Now()):
			cluster.Warnings = []string{notPausedAgain}
		case pause.Freezes(time.Now()):
			cluster.Warnings = []string{
				"`slipway resume` will also end its freeze, so set that again; it was " + pause.Frozen(names[i]).Message,
			}
		}
		return cluster, err
	})
	a.report(s, clusters, func() {
		a.out.Outcome(clusters)
		a.log.Warnings(clusters)
		imported := slices.ContainsFunc(clusters, func(c result.Cluster) bool { return c.State == result.StateImported })
		unpaused := slices.ContainsFunc(clusters, func(c result.Cluster) bool {
			return slices.Contains(c.Warnings, notPausedAgain)
		})
		switch {
		case unpaused:
			a.log.Say("Only what is new here has its scheduled repair paused. `slipway pause` holds the rest.")
		case imported:
			a.log.Say("Scheduled repair is paused. Once the old engine is off, `slipway resume` releases it.")
		}
	})
	return err
}
