package starter

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/tfstate"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
	"github.com/slipway/slipway/starter/internal/result"
	"github.com/slipway/slipway/starter/internal/stored"
	"github.com/slipway/slipway/starter/internal/view"
	"github.com/slipway/slipway/worker"
)

const removedFile = "removed.tf"

// importing is the flags of import terraform.
type importing struct {
	account, region string
	out             outDir
}

func (a *app) importFromCommand() *cobra.Command {
	var flags importing
	terraform := &cobra.Command{
		Use:   "terraform STATE... --account A --out DIR",
		Short: "Write cluster files from Terraform's state",
		Long: `Write a cluster file for each cluster in the states, and removed.tf, with which
Terraform lets go of them and destroys nothing. A STATE is a state file of
Terraform or OpenTofu, what "terraform show -json" prints, or - for stdin.

The state says which resources and fields were meant, and the cloud gives their
values. It only reads. No secret of the state is written anywhere.`,
		Example: `  terraform state pull | slipway import terraform - --account prod --out clusters
  slipway apply -f clusters --adopt-all`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, states []string) error {
			return a.importTerraform(command.Context(), distinct(states), flags)
		},
	}
	terraform.Flags().StringVar(&flags.account, "account", "", "`name` of the account that holds the clusters")
	terraform.Flags().StringVar(&flags.region, "region", "", "the region's `id`, for a cluster whose state has none")
	flags.out.register(terraform)
	must(terraform.MarkFlagRequired("account"))
	must(terraform.MarkFlagRequired("out"))

	command := &cobra.Command{Use: "import", Short: "Write cluster files from another tool's state"}
	command.AddCommand(terraform)
	return command
}

func (a *app) importTerraform(ctx context.Context, states []string, flags importing) error {
	if err := flags.out.check(); err != nil {
		return err
	}
	resources, err := interruptibly(ctx, func() ([]*tfstate.Resource, error) { return a.readStates(states) })
	if err != nil {
		return err
	}
	declared, warnings := tfstate.Clusters(resources)
	if len(declared) == 0 {
		a.warnAll(warnings)
		return &cloud.Error{
			Class: cloud.NotFound, Code: stored.CodeFile, Message: "the states hold no cluster of a kind that Slipway manages",
			Hint: "check the directory and the workspace; a cluster that Terraform only reads is for `slipway discover`",
		}
	}
	s, err := a.open(ctx, worker.Reader)
	if err != nil {
		return err
	}
	stop := a.log.Busy(func() string { return "Reading " + view.Count(len(declared), "cluster") })
	found := readByID(ctx, s, declared, flags)
	if stop(); ctx.Err() != nil {
		return ctx.Err()
	}

	clusters, names := make([]result.Cluster, len(declared)), tfstate.NewNames()
	for i, cluster := range declared {
		clusters[i] = converted(cluster, found[cluster], names)
	}
	files, err := clusterFiles(clusters)
	if err != nil {
		return err
	}
	written := len(files)
	removed, forgotten := tfstate.Removed(declared, resources)
	if removed != nil {
		files = append(files, newFile{removedFile, removed})
	}
	if err := a.writeAll(flags.out, files); err != nil {
		return err
	}

	report := result.NewReport(s.name, clusters...)
	report.Warnings = append(warnings, forgotten...)
	a.show(report, func() {
		a.log.Warnings(clusters)
		a.warnAll(report.Warnings)
		if written > 0 {
			a.out.Say("Wrote %s and %s to %s.", view.Count(written, "cluster file"), removedFile, flags.out.path)
			a.log.Say("Have Terraform let go with %s, then apply the files with --adopt-all.", removedFile)
		}
	})
	a.log.Failures(clusters)
	return nil
}

func (a *app) readStates(paths []string) (all []*tfstate.Resource, err error) {
	for _, path := range paths {
		resources, err := a.readState(path)
		if err != nil {
			unusable := cloud.AsError(err)
			unusable.Code = stored.CodeFile
			return nil, unusable
		}
		all = append(all, resources...)
	}
	return all, nil
}

func (a *app) readState(path string) ([]*tfstate.Resource, error) {
	if path == "-" {
		return tfstate.Read("standard input", a.in)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, stored.Failure("read", path, err)
	}
	defer func() { _ = file.Close() }()
	return tfstate.Read(path, file)
}

// readByID asks the cloud about each cluster, with one search for those of a region and an API.
func readByID(
	ctx context.Context, s *session, declared []*tfstate.Cluster, flags importing,
) map[*tfstate.Cluster]record.Discovered {
	type place struct {
		record.Search
		variant string
	}
	groups := map[place][]*tfstate.Cluster{}
	for _, c := range declared {
		search := record.Search{Cloud: c.Cloud, Account: flags.account, Region: cmp.Or(c.Region, flags.region)}
		at := place{search, c.Variant}
		groups[at] = append(groups[at], c)
	}

	found := map[*tfstate.Cluster]record.Discovered{}
	for at, group := range groups {
		search := at.Search
		search.ByID = &record.Selection{Variant: at.variant}
		for _, c := range group {
			search.ByID.IDs = append(search.ByID.IDs, c.ID)
		}
		described, err := searchByID(ctx, s, search)
		for _, c := range group {
			if i := slices.IndexFunc(described, func(one record.Discovered) bool { return one.ID == c.ID }); i >= 0 {
				found[c] = described[i]
				continue
			}
			unread := spec.Cluster{Spec: spec.Spec{Cloud: at.Cloud, Account: at.Account, Region: at.Region}}
			found[c] = record.Discovered{Spec: unread, Error: cmp.Or(cloud.AsError(err), outdatedWorker())}
		}
	}
	return found
}

func searchByID(ctx context.Context, s *session, search record.Search) ([]record.Discovered, error) {
	if search.Region == "" {
		return nil, usage("the state does not tell its region").WithHint("give it with --region")
	}
	if err := checkSearch(search); err != nil {
		return nil, err
	}
	return s.Discover(ctx, search)
}

func converted(declared *tfstate.Cluster, found record.Discovered, names *tfstate.Names) result.Cluster {
	failure := found.Error
	if failure == nil {
		file, warnings, err := declared.Convert(found, names)
		if err == nil {
			cluster := result.OfSpec(file, result.StateImported)
			cluster.Spec, cluster.Owner, cluster.Warnings = &file, found.Owner, warnings
			return cluster
		}
		failure = cloud.Errorf(cloud.Invalid, "%v", err)
	}
	explained := *failure
	explained.Message = fmt.Sprintf("%s is not imported: %s", declared, failure.Message)
	if failure.Class == cloud.NotFound {
		explained.Hint = "check that --account reaches it; if it is gone, refresh the state"
	}
	cluster := result.OfSpec(found.Spec, record.StateUnknown)
	cluster.Name, cluster.Error, cluster.Standing = cmp.Or(declared.Name, declared.ID), &explained, result.Incomplete
	return cluster
}
