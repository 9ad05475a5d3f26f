package starter

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/starter/internal/result"
)

func (a *app) resumeCommand() *cobra.Command {
	var selector selector
	command := &cobra.Command{
		Use:   "resume {NAME... | -l SELECTOR}",
		Short: "Release scheduled repair, and end a freeze",
		Long: `End a pause or a freeze, and release scheduled repair from the hold that a failed
or cancelled job leaves. To resume a suspended job, run its command again instead.`,
		Args: namesOr("selector"), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, names []string) error {
			return a.setHold(command.Context(), names, &selector, resume)
		},
	}
	selector.register(command)
	a.registerReason(command)
	return command
}

// resume warns of a freeze that it ends, since whoever only meant to release repair may not know of one.
func resume(ctx context.Context, s *session, name string) (result.Cluster, error) {
	before, err := s.Lookups(ctx, []string{name})
	if err != nil {
		return result.Cluster{}, err
	}
	summary, err := s.Resume(ctx, name)
	cluster := result.OfSummary(summary)
	if pause := before[0].Pause; err == nil && pause.Freezes(time.Now()) {
		cluster.Warnings = []string{"this ended a freeze; it was " + pause.Frozen(name).Message}
	}
	return cluster, err
}
