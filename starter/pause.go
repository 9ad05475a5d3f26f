package starter

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/starter/internal/result"
	"github.com/slipway/slipway/worker"
)

func (a *app) pauseCommand() *cobra.Command {
	var (
		selector selector
		length   span
		freeze   bool
	)
	pause := func(ctx context.Context, s *session, name string) (result.Cluster, error) {
		set := s.Pause
		if freeze {
			set = s.Freeze
		}
		summary, err := set(ctx, name, a.reason, time.Duration(length))
		return result.OfSummary(summary), err
	}
	command := &cobra.Command{
		Use:   "pause {NAME... | -l SELECTOR}",
		Short: "Hold scheduled repair or, with --freeze, every change",
		Long: `Keep scheduled repairs from starting. Checks go on and report drift, and apply
works as ever.

With --freeze, every new job is refused unless it has --ignore-freeze. A job that
is already running goes on; cancel stops it.`,
		Example: `  slipway pause shop --for 2h --reason "scaled up by hand for the sale"
  slipway pause -l env=prod --freeze --for 72h --reason "year end"`,
		Args: namesOr("selector"), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, names []string) error {
			return a.setHold(command.Context(), names, &selector, pause)
		},
	}
	selector.register(command)
	command.Flags().Var(&length, "for", "end the pause after this long (default: at slipway resume)")
	command.Flags().BoolVar(&freeze, "freeze", false, "also refuse apply, retry, roll, destroy and forget")
	a.registerReason(command)
	return command
}

// setHold is what pause and resume share.
func (a *app) setHold(
	ctx context.Context, names []string, selector *selector,
	set func(context.Context, *session, string) (result.Cluster, error),
) error {
	s, names, err := a.openFor(ctx, worker.Reader, names, selector)
	if err != nil {
		return err
	}
	clusters, err := each(ctx, names, func(ctx context.Context, i int) (result.Cluster, error) {
		return set(ctx, s, names[i])
	})
	a.report(s, clusters, func() {
		a.out.Holds(clusters)
		a.log.Warnings(clusters)
	})
	return err
}
