package starter

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/rollout"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/starter/internal/result"
	"github.com/slipway/slipway/worker"
)

// rollouts is the part of engine.Client that is about rollouts.
type rollouts interface {
	Rollout(ctx context.Context, name string) (*rollout.Rollout, error)
	Rollouts(ctx context.Context) ([]*rollout.Rollout, error)
	StartRollout(ctx context.Context, r rollout.Rollout, requests []record.Request) (map[string]*cloud.Error, error)
	Steer(ctx context.Context, name string, command rollout.Command) error
}

func (a *app) rolloutCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "rollout",
		Short: "Follow and steer a change that goes out in waves",
		Long:  "Follow and steer the rollouts that `slipway apply --rollout FILE` begins.",
		Example: `  slipway rollout watch upgrade
  slipway rollout approve upgrade --reason "staging has been quiet for a day"`,
	}
	command.AddCommand(
		a.rolloutListCommand(), a.rolloutStatusCommand(), a.rolloutWatchCommand(),
		a.steerCommand(rollout.Approve, "Let the wave that waits for approval begin"),
		a.steerCommand(rollout.Pause, "Start no further job until resume"),
		a.steerCommand(rollout.Resume, "Go on after a pause, or retry what failed after a halt"),
		a.steerCommand(rollout.Abort, "End a rollout, and leave the remaining clusters untouched"),
	)
	return command
}

func oneRollout(command *cobra.Command, args []string) error {
	if len(args) != 1 || len(validation.IsDNS1123Label(args[0])) > 0 {
		return fmt.Errorf("%s takes the name of one rollout, which is the metadata.name of its file", command.Name())
	}
	return nil
}

func (a *app) rolloutListCommand() *cobra.Command {
	return &cobra.Command{
		Use: "list", Short: "List the open rollouts, and those that ended lately", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			s, err := a.open(command.Context(), worker.Reader)
			if err != nil {
				return err
			}
			all, err := s.Rollouts(command.Context())
			if err != nil {
				return err
			}
			list := &result.RolloutList{Engine: s.name, Rollouts: []*result.Rollout{}}
			for _, r := range all {
				list.Rollouts = append(list.Rollouts, result.RolloutOf(r, s.hosted))
			}
			a.show(list, func() { a.out.Rollouts(list.Rollouts) })
			return nil
		},
	}
}

func (a *app) rolloutStatusCommand() *cobra.Command {
	return &cobra.Command{
		Use: "status NAME", Short: "Show a rollout's waves, and what it waits for",
		Args: oneRollout, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, args []string) error {
			s, err := a.open(command.Context(), worker.Reader)
			if err != nil {
				return err
			}
			return a.showRollout(command.Context(), s, args[0])
		},
	}
}

func (a *app) rolloutWatchCommand() *cobra.Command {
	var how following
	command := &cobra.Command{
		Use: "watch NAME", Short: "Follow a rollout until it succeeds, halts or is aborted",
		Args: oneRollout, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			s, err := a.open(ctx, worker.Reader)
			if err != nil {
				return err
			}
			r, err := s.rollout(ctx, args[0])
			if err != nil {
				return err
			}
			if result.RolloutOf(r, s.hosted).Suspended {
				a.reportRollout(s, r, nil).Least = result.Incomplete
				return nil
			}
			onlooker := *s
			onlooker.hosted = false // it works on no job, so it has none to see to its end
			return a.followRollout(ctx, &onlooker, r, nil, how)
		},
	}
	how.registerTimeout(command)
	return command
}

func (a *app) steerCommand(verb rollout.Verb, short string) *cobra.Command {
	command := &cobra.Command{
		Use: string(verb) + " NAME", Short: short, Args: oneRollout, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			s, err := a.open(ctx, worker.Reader)
			if err != nil {
				return err
			}
			if err := s.Steer(ctx, args[0], rollout.Command{Verb: verb, Reason: a.reason}); err != nil {
				return err
			}
			return a.showRollout(ctx, s, args[0])
		},
	}
	a.registerReason(command)
	return command
}

func (a *app) showRollout(ctx context.Context, s *session, name string) error {
	r, err := s.rollout(ctx, name)
	if err == nil {
		a.reportRollout(s, r, nil)
	}
	return err
}

// rollout returns the last rollout of a name, which must exist.
func (s *session) rollout(ctx context.Context, name string) (*rollout.Rollout, error) {
	r, err := s.Rollout(ctx, name)
	if err == nil && r == nil {
		return nil, cloud.Errorf(cloud.NotFound, "this engine has no rollout named %q", name).
			WithHint("`slipway rollout list` lists those that it has")
	}
	return r, err
}
