package starter

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/starter/internal/result"
	"github.com/slipway/slipway/starter/internal/view"
	"github.com/slipway/slipway/worker"
)

func (a *app) statusCommand() *cobra.Command {
	var (
		selector selector
		only     troubles
	)
	command := &cobra.Command{
		Use:   "status [NAME]",
		Short: "Show the fleet as a table, or one cluster as a tree",
		Long: `Show what the engine knows, and when each cluster was last checked. It calls no
cloud: reconcile checks a cluster now.`,
		Example: `  slipway status -l env=prod
  slipway status --failing
  slipway status shop`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 1 || len(args) == 1 && selector.given() {
				return errors.New("status takes one cluster's name, or --selector, or neither")
			}
			if len(args) == 1 && only.given() {
				return errors.New("--failing and --drifted choose among the fleet; for one cluster, see slipway why")
			}
			return checkNames(args)
		},
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) == 1 {
				return a.statusOfOne(command.Context(), args[0])
			}
			return a.statusOfFleet(command.Context(), &selector, only)
		},
	}
	selector.register(command)
	command.Flags().BoolVar(&only.failing, "failing", false,
		"only those that failed, are stuck, gone or unreadable, with the cause")
	command.Flags().BoolVar(&only.drifted, "drifted", false, "only those that differ from their specs, with the drift")
	return command
}

// troubles is --failing and --drifted. Together they choose the clusters of either.
type troubles struct{ failing, drifted bool }

func (t troubles) given() bool { return t.failing || t.drifted }

func (t troubles) lacks(c result.Cluster) bool {
	chosen := t.failing && c.InTrouble() || t.drifted && c.State == record.StateDrifted
	return !chosen
}

func (t troubles) String() string {
	switch {
	case t.failing && t.drifted:
		return "failing or drifted"
	case t.failing:
		return "failing"
	}
	return "drifted"
}

func (a *app) statusOfFleet(ctx context.Context, selector *selector, only troubles) error {
	role := worker.Lister
	if only.drifted {
		role = worker.Reader // the drift is in the records
	}
	s, err := a.open(ctx, role)
	if err != nil {
		return err
	}
	clusters, err := a.listed(ctx, s, selector)
	if err != nil {
		return err
	}
	if only.given() {
		return a.statusOfTroubled(ctx, s, clusters, only)
	}
	a.report(s, clusters, func() {
		if len(clusters) > 0 {
			a.out.Fleet(clusters)
		} else if !selector.given() {
			a.log.Say("No clusters yet in this engine (%s). `slipway init` writes a file to start from.", s.name)
		}
	})
	return nil
}

func (a *app) statusOfTroubled(ctx context.Context, s *session, all []result.Cluster, only troubles) error {
	clusters := slices.DeleteFunc(slices.Clone(all), only.lacks)
	if only.drifted {
		if err := addDrift(ctx, s, clusters); err != nil {
			return err
		}
	}
	var failing, drifted []result.Cluster
	for _, c := range clusters {
		if only.failing && c.InTrouble() {
			failing = append(failing, c)
		} else {
			drifted = append(drifted, c)
		}
	}
	a.report(s, clusters, func() {
		if len(failing) > 0 {
			a.out.Failing(failing)
		}
		if len(failing) > 0 && len(drifted) > 0 {
			a.out.Say("")
		}
		if len(drifted) > 0 {
			a.out.Drifted(drifted)
		}
		if len(clusters) == 0 {
			a.log.Say("None of %s is %s (%s).", view.Count(len(all), "cluster"), only, s.name)
		}
	})
	return nil
}

// addDrift gives the drifted clusters what their last checks found, which a list leaves out.
func addDrift(ctx context.Context, s *session, clusters []result.Cluster) error {
	var (
		drifted []*result.Cluster
		names   []string
	)
	for i, c := range clusters {
		if c.State == record.StateDrifted {
			drifted, names = append(drifted, &clusters[i]), append(names, c.Name)
		}
	}
	found, err := s.Lookups(ctx, names)
	if err != nil {
		return err
	}
	for i, c := range drifted {
		whole := result.OfRecord(found[i].Record)
		c.Drift, c.Unrepaired, c.Error = whole.Drift, whole.Unrepaired, cmp.Or(c.Error, found[i].Error)
	}
	return nil
}

func (a *app) statusOfOne(ctx context.Context, name string) error {
	return a.withRecord(ctx, name, func(s *session, rec record.Record) error {
		cluster, err := s.describe(ctx, rec)
		if err != nil {
			return err
		}
		if rec.Exists() {
			cluster.Spec = &rec.Spec
		}
		clusters := []result.Cluster{cluster}
		a.report(s, clusters, func() { a.out.Status(clusters[0]) })
		return nil
	})
}
