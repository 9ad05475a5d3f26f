package starter

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
	"github.com/slipway/slipway/starter/internal/result"
	"github.com/slipway/slipway/starter/internal/view"
	"github.com/slipway/slipway/worker"
)

func registerSearch(command *cobra.Command, search *record.Search) {
	registerCloud(command, &search.Cloud, "the `cloud` to look in")
	command.Flags().StringVar(&search.Account, "account", "",
		"`name` of the account: default, sim, or one of the accounts file")
	command.Flags().StringVar(&search.Region, "region", "", "the cloud's `id` for the region")
}

func checkSearch(search record.Search) error {
	if err := spec.CheckPlace(search.Cloud, search.Account, search.Region); err != nil {
		return usage("%v", err)
	}
	return nil
}

func (a *app) discoverCommand() *cobra.Command {
	var (
		search record.Search
		out    outDir
	)
	command := &cobra.Command{
		Use:   "discover --cloud C --account A {--region R | --all-regions} [NAME]",
		Short: "Print specs for clusters that exist",
		Long: `Print a spec for each cluster in a region, or for the one that the cloud calls
NAME, with a warning for whatever a spec cannot express. It only reads.`,
		Example: `  slipway discover --cloud oci --account default --region eu-frankfurt-1 shop > shop.yaml
  slipway apply -f shop.yaml --adopt shop
  slipway discover --cloud oci --account default --all-regions --out clusters`,
		Args: cobra.MaximumNArgs(1), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) == 1 {
				search.Name = args[0]
			}
			return a.discover(command.Context(), search, out)
		},
	}
	registerSearch(command, &search)
	out.register(command)
	command.Flags().BoolVar(&search.AllRegions, "all-regions", false,
		"search every region of the account; --region is then where to ask for them")
	must(command.MarkFlagRequired("cloud"))
	must(command.MarkFlagRequired("account"))
	command.MarkFlagsOneRequired("region", "all-regions")
	return command
}

func (a *app) discover(ctx context.Context, search record.Search, out outDir) error {
	checked, where := search, search.Region
	if search.AllRegions {
		checked.Region, where = cmp.Or(search.Region, "any"), "in any region"
	}
	if err := cmp.Or(checkSearch(checked), out.check()); err != nil {
		return err
	}
	s, err := a.open(ctx, worker.Reader)
	if err != nil {
		return err
	}
	stop := a.log.Busy(func() string { return "Reading clusters on " + string(search.Cloud) + " " + where })
	found, err := s.Discover(ctx, search)
	if stop(); err != nil {
		return err
	}
	// A worker of the first release searches one region, and tells no id.
	if search.AllRegions && len(found) > 0 && found[0].ID == "" && found[0].Error == nil {
		return outdatedWorker()
	}
	if len(found) == 0 && search.Name != "" {
		return cloud.Errorf(cloud.NotFound, "account %s has no cluster named %q on %s %s",
			search.Account, search.Name, search.Cloud, where).WithHint("leave the name out to see those that it has")
	}

	clusters := make([]result.Cluster, len(found))
	for i, one := range found {
		cluster := result.OfSpec(one.Spec, result.StateDiscovered)
		cluster.Owner, cluster.Warnings = one.Owner, one.Warnings
		if one.Error != nil {
			cluster.State, cluster.Error, cluster.Standing = record.StateUnknown, one.Error, result.Incomplete
		} else {
			cluster.Spec = &found[i].Spec
		}
		clusters[i] = cluster
	}
	if out.path != "" {
		return a.saveDiscovered(s, clusters, out)
	}
	return a.printDiscovered(s, clusters)
}

func (a *app) printDiscovered(s *session, clusters []result.Cluster) error {
	files, err := clusterFiles(clusters)
	if err != nil {
		return err
	}
	a.report(s, clusters, func() {
		for _, file := range files {
			a.out.Say("---")
			a.out.Raw(file.data)
		}
		if !a.out.Terminal { // else the comments are in plain sight
			a.log.Warnings(clusters)
		}
		a.log.Say("Found %s.", view.Count(len(clusters), "cluster"))
	})
	return nil
}

func (a *app) saveDiscovered(s *session, clusters []result.Cluster, out outDir) error {
	files, err := clusterFiles(clusters)
	if err != nil {
		return err
	}
	if err := a.writeAll(out, files); err != nil {
		return err
	}
	a.report(s, clusters, func() {
		a.log.Warnings(clusters)
		a.out.Say("Wrote %s to %s.", view.Count(len(files), "cluster file"), out.path)
	})
	return nil
}

func outdatedWorker() *cloud.Error {
	return record.Refusal(record.CodeOutdated, "the worker is older than this command, and cannot search this way").
		WithHint("whoever runs the workers can upgrade them")
}
