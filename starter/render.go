package starter

import (
	"github.com/spf13/cobra"

	"github.com/slipway/slipway/spec"
	"github.com/slipway/slipway/starter/internal/result"
)

func (a *app) renderCommand() *cobra.Command {
	var from files
	command := &cobra.Command{
		Use:   "render -f PATH",
		Short: "Print clusters with their templates resolved, offline",
		Long: `Print each cluster as the engine would get it, in a file that needs no templates.
It starts no engine, needs no credentials and calls no cloud.`,
		Example: "  slipway render -f fleet/ -l env=prod",
		Args:    onlyFiles,
		RunE: func(command *cobra.Command, _ []string) error {
			clusters, err := a.load(command.Context(), &from)
			if err != nil {
				return err
			}
			report := result.NewReport("")
			var text []byte
			for _, cluster := range clusters {
				document, err := spec.Marshal(cluster)
				if err != nil {
					return err
				}
				text = append(append(text, "---\n"...), document...)
				rendered := result.OfSpec(cluster, result.StateValid)
				rendered.Spec = &cluster
				report.Clusters = append(report.Clusters, rendered)
			}
			a.show(report, func() { a.out.Raw(text) })
			return nil
		},
	}
	from.register(command)
	must(command.MarkFlagRequired("file"))
	return command
}
