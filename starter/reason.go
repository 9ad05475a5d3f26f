package starter

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/record"
)

// registerReason adds --reason, which goes with each request that the command makes.
func (a *app) registerReason(command *cobra.Command) {
	command.Flags().Func("reason", "`text` that says why; it is kept with your name", func(text string) error {
		if len(text) > record.MaxReason {
			return fmt.Errorf("it is longer than %d bytes", record.MaxReason)
		}
		a.reason = text
		return nil
	})
}

// registerJob adds the flags of every command that asks for a job.
func (a *app) registerJob(command *cobra.Command) {
	a.registerReason(command)
	command.Flags().BoolVar(&a.ignoreFreeze, "ignore-freeze", false, "go ahead on a cluster that is frozen")
}
