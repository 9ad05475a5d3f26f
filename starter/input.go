package starter

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/slipway/slipway/spec"
	"github.com/slipway/slipway/starter/internal/result"
	"github.com/slipway/slipway/starter/internal/stored"
	"github.com/slipway/slipway/worker"
)

// files is -f, -R and -l.
type files struct {
	paths     []string
	recursive bool
	selector  selector
	// declared holds the names of all that were loaded, selected or not.
	declared map[string]bool
}

func (f *files) register(command *cobra.Command) {
	command.Flags().StringArrayVarP(&f.paths, "file", "f", nil,
		"`path` of a cluster file or a directory, or - for stdin; may repeat")
	command.Flags().BoolVarP(&f.recursive, "recursive", "R", false, "read subdirectories too")
	must(command.MarkFlagFilename("file", "yaml", "yml", "json"))
	f.selector.register(command)
}

// load returns the declared clusters that the selector matches.
func (a *app) load(ctx context.Context, f *files) ([]spec.Cluster, error) {
	clusters, err := interruptibly(ctx, func() ([]spec.Cluster, error) { return spec.Load(f.paths, f.recursive, a.in) })
	if err != nil {
		return nil, err
	}
	f.declared = map[string]bool{}
	var labelled []labels.Set
	for _, cluster := range clusters {
		f.declared[cluster.Metadata.Name] = true
		labelled = append(labelled, cluster.Metadata.Labels)
	}
	a.warnOfUnusedKeys("-l", f.selector.requirements, labelled)
	matches, err := a.matcher(ctx, &f.selector)
	if err != nil {
		return nil, err
	}
	clusters = slices.DeleteFunc(clusters, func(c spec.Cluster) bool { return !matches(c) })
	if len(clusters) == 0 {
		a.noMatch(&f.selector)
	}
	return clusters, nil
}

// readFile returns a file's bytes or, for the path -, those of stdin.
func (a *app) readFile(ctx context.Context, path string) ([]byte, error) {
	return interruptibly(ctx, func() ([]byte, error) { return stored.Read(path, a.in) })
}

// interruptibly abandons a call that may be reading stdin, which nothing else can end.
func interruptibly[T any](ctx context.Context, call func() (T, error)) (T, error) {
	type answer struct {
		value T
		err   error
	}
	answered := make(chan answer, 1)
	go func() {
		var a answer
		defer func() { answered <- a }()
		defer recoverInto(&a.err)
		a.value, a.err = call()
	}()
	select {
	case a := <-answered:
		return a.value, a.err
	case <-ctx.Done():
		return *new(T), ctx.Err()
	}
}

// listed returns the engine's clusters that the selector matches.
func (a *app) listed(ctx context.Context, s *session, selector *selector) ([]result.Cluster, error) {
	all, err := s.List(ctx)
	var clusters []result.Cluster
	var labelled []labels.Set
	for _, status := range all {
		labelled = append(labelled, status.Labels)
		if selector.matches(status.SelectorLabels()) {
			cluster := result.OfSummary(status.Summary)
			cluster.Parked, cluster.Suspended = status.Parked, s.hosted && cluster.Working()
			cluster.Stuck = status.Stuck
			clusters = append(clusters, cluster)
		}
	}
	a.warnOfUnusedKeys("-l", selector.requirements, labelled)
	if err == nil && len(clusters) == 0 && selector.given() {
		a.noMatch(selector)
	}
	return clusters, err
}

// openFor opens the engine, and returns with it the clusters that a command is for.
func (a *app) openFor(
	ctx context.Context, role worker.Role, named []string, selector *selector,
) (*session, []string, error) {
	s, err := a.open(ctx, role)
	if err != nil {
		return nil, nil, err
	}
	names, err := a.namesOf(ctx, s, named, selector)
	return s, names, err
}

// namesOf returns the names that were given, or else those that the selector matches.
func (a *app) namesOf(ctx context.Context, s *session, names []string, selector *selector) ([]string, error) {
	if len(names) > 0 {
		return distinct(names), nil
	}
	clusters, err := a.listed(ctx, s, selector)
	for _, cluster := range clusters {
		names = append(names, cluster.Name)
	}
	return names, err
}

func distinct(names []string) (unique []string) {
	seen := map[string]bool{}
	for _, name := range names {
		if !seen[name] {
			seen[name], unique = true, append(unique, name)
		}
	}
	return unique
}

func checkNames(names []string) error {
	for _, name := range names {
		if len(validation.IsDNS1123Label(name)) > 0 {
			return fmt.Errorf("%.80q is not a cluster's name, which is lower-case letters, digits and hyphens", name)
		}
	}
	return nil
}

// oneName takes exactly one cluster's name.
func oneName(command *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("%s takes the name of one cluster", command.Name())
	}
	return checkNames(args)
}

// namesOr takes clusters' names, or else at least one of some flags.
func namesOr(flags ...string) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if slices.ContainsFunc(flags, command.Flags().Changed) == (len(args) > 0) {
			return fmt.Errorf("%s takes either clusters' names or --%s", command.Name(), strings.Join(flags, " or --"))
		}
		return checkNames(args)
	}
}

// onlyFiles takes no argument, and guesses what was meant by one.
func onlyFiles(command *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("%s takes no argument; a cluster file goes after -f, as in -f %s", command.Name(), args[0])
	}
	return nil
}
