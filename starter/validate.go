package starter

import (
	"github.com/spf13/cobra"

	"github.com/slipway/slipway/starter/internal/result"
	"github.com/slipway/slipway/starter/internal/view"
)

func (a *app) validateCommand() *cobra.Command {
	var want wanted
	command := &cobra.Command{
		Use:   "validate -f PATH",
		Short: "Check cluster files, offline",
		Long: `Check cluster files and report every problem with its file, line and column.
With --rollout, check that file too, and that its waves take every cluster.
It starts no engine, needs no credentials and calls no cloud.`,
		Example: `  slipway validate -f clusters/ -R
  slipway validate -f clusters/ --rollout rollout.yaml`,
		Args: onlyFiles,
		RunE: func(command *cobra.Command, _ []string) error {
			goals, err := a.goals(command.Context(), &want)
			if err != nil {
				return err
			}
			waves, err := a.wavesOf(command.Context(), want.rollout, nil, goals)
			if err != nil {
				return err
			}
			report := result.NewReport("")
			for _, goal := range goals {
				report.Clusters = append(report.Clusters, result.OfSpec(*goal.Spec, result.StateValid))
			}
			a.show(report, func() {
				if len(goals) == 1 {
					a.out.Say("%s is valid.", goals[0].Name)
				} else {
					a.out.Say("%s are valid.", view.Count(len(goals), "cluster"))
				}
				if waves != nil {
					a.out.Say("The rollout %s is valid.", waves.file.Metadata.Name)
				}
			})
			return nil
		},
	}
	want.files.register(command)
	registerRollout(command, &want.rollout)
	must(command.MarkFlagRequired("file"))
	return command
}
