package starter

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/starter/internal/result"
	"github.com/slipway/slipway/worker"
)

type serving struct {
	result.Header
	Engine string `json:"engine"`
	UI     string `json:"ui"`
}

func (a *app) serveCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "serve",
		Short: "Keep the embedded engine and its web UI running",
		Long: `Keep the embedded engine running, so that schedules fire, jobs outlive the
commands that began them, and several commands may write at once. Commands with
the same state directory find it by themselves.

It prints the web UI's address when it is ready, and logs JSON to stderr.`,
		Example: "  slipway serve --ui-listen 127.0.0.1:8233 --metrics-listen 127.0.0.1:9464",
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return a.serve(command.Context()) },
	}
	command.Flags().StringVar(&a.config.Listen, "listen", "",
		"loopback `address` for Temporal's gRPC (default: a free port)")
	command.Flags().StringVar(&a.config.UIListen, "ui-listen", "",
		"loopback `address` for the web UI (default: a free port)")
	a.registerMetrics(command)
	return command
}

func (a *app) registerMetrics(command *cobra.Command) {
	command.Flags().StringVar(&a.config.MetricsListen, "metrics-listen", "",
		"serve /metrics and /healthz at this `address`")
	command.Flags().StringVar(&a.config.MetricsLabels, "metrics-labels", "env",
		"`keys` of the labels that each cluster's series carry, such as env,team")
}

func (a *app) serve(ctx context.Context) error {
	a.logToStderr()
	s, err := a.connect(ctx, a.config, worker.Server)
	if err != nil {
		return err
	}
	a.announce(&serving{Engine: s.name, UI: s.ui.URL}, func() {
		a.out.Say("Engine: %s", s.name)
		a.out.Say("Web UI: %s", s.ui.URL)
		a.out.Say("  clusters: %s", s.ui.Clusters(""))
		a.out.Say("  failed:   %s", s.ui.Clusters(record.StateFailed))
		a.out.Say("  jobs:     %s", s.ui.Jobs())
	})
	<-ctx.Done()
	a.config.Logger.Info("Stopping; unfinished jobs resume when the engine next runs")
	return s.Close(ctx)
}
