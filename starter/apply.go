package starter

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/record"
)

func (a *app) applyCommand() *cobra.Command {
	var want wanted
	how := change{summarized: true, question: "Apply this plan? [y/N]"}
	command := &cobra.Command{
		Use:   "apply {-f PATH | PLANFILE}",
		Short: "Make clusters what their files say",
		Long: `Show the plan, ask, run it, and follow each step until the cloud shows it done.

After Ctrl-C or a crash, the same command goes on where it stopped. Apply never
deletes or replaces a cluster. Without a terminal, -f needs --yes, while a saved
plan counts as approved. Whenever nobody is asked, a disruptive step needs
--allow-disruption too.`,
		Example: `  slipway apply -f cluster.yaml
  slipway apply -f clusters/ -R -l env=staging --yes
  slipway apply -f shop.yaml --adopt shop
  slipway apply -f clusters/ --rollout rollout.yaml
  slipway apply prod.plan`,
		Args: func(command *cobra.Command, args []string) error {
			switch flags := command.Flags(); {
			case len(args) == 0 && flags.Changed("file"):
			case len(args) != 1 || flags.Changed("file"):
				return errors.New("apply takes either cluster files, each after -f, or one saved plan")
			case flags.Changed("ignore-window"):
				return errors.New("a saved plan cannot be changed; give --ignore-window to `slipway plan`")
			case flags.Changed("adopt"):
				return errors.New("a saved plan cannot be changed; give --adopt to `slipway plan`")
			case flags.Changed("adopt-all"):
				return errors.New("a saved plan cannot be changed; give --adopt-all to `slipway plan`")
			}
			return nil
		},
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) == 1 {
				return a.applySaved(command.Context(), args[0], &want, &how)
			}
			return a.applyFiles(command.Context(), &want, &how)
		},
	}
	want.register(command)
	how.register(command)
	a.registerJob(command)
	how.registerMaxFailures(command)
	a.registerFull(command)
	how.registerConsent(command)
	return command
}

func (a *app) applyFiles(ctx context.Context, want *wanted, how *change) error {
	goals, err := a.goals(ctx, want)
	if err != nil {
		return err
	}
	how.waves, err = a.wavesOf(ctx, want.rollout, nil, goals)
	if err != nil {
		return err
	}
	if err := a.checkApprovable(how, want.paths); err != nil {
		return err
	}
	s, err := a.open(ctx, how.role())
	if err != nil {
		return err
	}
	if joined, err := a.joinRollout(ctx, s, how); joined || err != nil {
		return err
	}
	entries, err := a.preview(ctx, s, goals)
	if err != nil {
		return err
	}
	return a.carryOut(ctx, s, entries, how)
}

func (a *app) applySaved(ctx context.Context, path string, want *wanted, how *change) error {
	plan, err := a.readPlan(ctx, path, &want.selector)
	if err != nil {
		return err
	}
	entries := plan.Plans
	how.waves, err = a.wavesOf(ctx, want.rollout, plan.Rollout, goalsIn(entries))
	if err != nil {
		return err
	}
	how.yes = how.yes || !a.interactive || path == "-"

	s, err := a.open(ctx, how.role())
	if err != nil {
		return err
	}
	if plan.Engine != s.name {
		return record.Refusal(record.CodeMoved, "%s was made for another engine: %s. This one is %s",
			path, plan.Engine, s.name).WithHint("name that engine with --state-dir, --address or --profile, or plan again")
	}
	if joined, err := a.joinRollout(ctx, s, how); joined || err != nil {
		return err
	}
	if err := refresh(ctx, s, entries); err != nil {
		return err
	}
	return a.carryOut(ctx, s, entries, how)
}
