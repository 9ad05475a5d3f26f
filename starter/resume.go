package starter

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/record"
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
			return a.setHold(command.Context(), names, &selector, func(ctx context.Context, s *session, name string) (record.Summary, error) {
				return s.Resume(ctx, name)
			})
		},
	}
	selector.register(command)
	a.registerReason(command)
	return command
}
