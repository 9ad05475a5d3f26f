package starter

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/internal/event"
	"github.com/slipway/slipway/internal/eventlog"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/starter/internal/result"
	"github.com/slipway/slipway/worker"
)

// eventLog is what commands ask of engine.Client about events.
type eventLog interface {
	Events(ctx context.Context, filter eventlog.Filter) ([]record.Event, eventlog.Position, error)
	NextEvents(ctx context.Context, after eventlog.Position, f eventlog.Filter) ([]record.Event, eventlog.Position, error)
	ImportEvents(ctx context.Context, events []record.Event) (int, error)
	SetRetention(ctx context.Context, days int) (record.Event, error)
}

func (a *app) eventsCommand() *cobra.Command {
	var (
		selector  selector
		since     since
		types     eventTypes
		follow    bool
		retention days
	)
	command := &cobra.Command{
		Use:   "events [NAME]",
		Short: "Show who did what, and what happened",
		Long: `Show the event log, oldest first: jobs, drift, pauses, approvals and imports, also
of clusters that are gone. Events are kept for 400 days unless that is set otherwise.

Who did something is what their command claimed. Nothing verifies it.`,
		Example: `  slipway events shop --full
  slipway events -l env=prod --since 30d --type job.failed,cluster.missing
  slipway events --since 1h --follow`,
		Args: func(command *cobra.Command, names []string) error {
			switch {
			case len(names) > 1:
				return errors.New("events takes one cluster's name at most; for several, use -l 'slipway-name in (a,b)'")
			case retention > 0 && len(names) > 0:
				return errors.New("--set-retention holds for the whole log, and takes no name")
			case retention == 0 && command.Flags().Changed("reason"):
				return errors.New("--reason goes with --set-retention")
			}
			return checkNames(names)
		},
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, names []string) error {
			if retention > 0 {
				return a.setRetention(command.Context(), int(retention))
			}
			filter := eventlog.Filter{Since: time.Time(since), Match: func(e record.Event) bool {
				return types.match(e.Type) && selector.matches(e.SelectorLabels())
			}}
			if len(names) > 0 {
				filter.Cluster = names[0]
			}
			return a.events(command.Context(), filter, &selector, follow)
		},
	}
	selector.register(command)
	flags := command.Flags()
	flags.Var(&since, "since", "only from this long ago, such as 12h or 30d, or from a date such as 2026-01-31")
	flags.Var(&types, "type", "only these types, such as job.failed, or all those of job; may repeat")
	flags.BoolVar(&follow, "follow", false, "go on to show new events; JSON is then one event on each line")
	flags.BoolVar(&a.full, "full", false, "show each changed field, and each error's hint")
	flags.Var(&retention, "set-retention", "keep events for this long from now on, such as 800d")
	a.registerReason(command)
	for _, other := range []string{"selector", "since", "type", "follow"} {
		command.MarkFlagsMutuallyExclusive("set-retention", other)
	}
	offer(command, "type", event.TypeNames(record.EventTypes())...)
	return command
}

func (a *app) events(ctx context.Context, filter eventlog.Filter, selector *selector, follow bool) error {
	s, err := a.open(ctx, worker.Reader)
	if err != nil {
		return err
	}
	if follow && !s.lasting { // it would keep the commands that it is waiting for from the engine
		return record.Refusal(record.CodeBusy, "--follow needs an engine that outlives this command").
			WithHint("start `slipway serve`, or give --address")
	}
	events, next, err := s.Events(ctx, filter)
	if err != nil {
		return err
	}
	if follow {
		return a.followEvents(ctx, s, events, next, filter)
	}
	a.showEvents(s, events)
	if len(events) == 0 {
		a.suggestSelector(selector)
	}
	return nil
}

func (a *app) showEvents(s *session, events []record.Event) {
	a.show(&result.Events{Engine: s.name, Events: events}, func() {
		if len(events) == 0 {
			a.log.Say("No event matches (%s).", s.name)
		}
		a.out.Events(events, a.full)
	})
}

// followEvents shows events and then each new one, until an interrupt, which is no error.
func (a *app) followEvents(
	ctx context.Context, s *session, events []record.Event, next eventlog.Position, filter eventlog.Filter,
) (err error) {
	for err == nil && a.out.Err() == nil {
		if a.output == jsonOutput {
			for _, e := range events {
				a.out.JSONLine(e)
			}
		} else {
			a.out.Events(events, a.full)
		}
		events, next, err = s.NextEvents(ctx, next, filter)
	}
	if ctx.Err() != nil {
		return nil
	}
	return err
}

func (a *app) setRetention(ctx context.Context, days int) error {
	s, err := a.open(ctx, worker.Writer) // a reader would leave no state directory behind
	if err != nil {
		return err
	}
	changed, err := s.SetRetention(ctx, days)
	if err == nil {
		a.showEvents(s, []record.Event{changed})
	}
	return err
}

// eventTypes is the value of --type. Without any, it matches all.
type eventTypes []record.EventType

func (t *eventTypes) Type() string   { return "types" }
func (t *eventTypes) String() string { return strings.Join(event.TypeNames(*t), ",") }

func (t *eventTypes) Set(text string) error {
	for name := range strings.SplitSeq(text, ",") {
		name = strings.TrimPrefix(strings.TrimSpace(name), "slipway.") // as a CloudEvent has it
		meant := slices.DeleteFunc(record.EventTypes(), func(kind record.EventType) bool {
			return string(kind) != name && !strings.HasPrefix(string(kind), name+".")
		})
		if len(meant) == 0 {
			all := event.TypeNames(record.EventTypes())
			return fmt.Errorf("%.40q is not one of: %s", name, strings.Join(all, ", "))
		}
		*t = append(*t, meant...)
	}
	return nil
}

func (t *eventTypes) match(kind record.EventType) bool {
	return len(*t) == 0 || slices.Contains(*t, kind)
}
