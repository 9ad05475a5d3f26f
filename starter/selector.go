package starter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/slipway/slipway/internal/selectors"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
	"github.com/slipway/slipway/starter/internal/result"
	"github.com/slipway/slipway/worker"
)

// selector is the value of -l. Until it is set it matches every cluster.
type selector struct {
	requirements []labels.Requirement
}

func (s *selector) register(command *cobra.Command) {
	command.Flags().VarP(s, "selector", "l", "only the clusters whose labels match, such as env=prod,slipway-cloud!=oci")
}

func (s *selector) given() bool  { return len(s.requirements) > 0 }
func (s *selector) Type() string { return "labels" }

func (s *selector) String() string { return labels.NewSelector().Add(s.requirements...).String() }

// Set adds to what is required, so a repeated flag narrows the choice and never widens it.
func (s *selector) Set(text string) error {
	requirements, err := labels.ParseToRequirements(text)
	if err == nil && len(requirements) == 0 {
		return errors.New("it is empty, and would match every cluster") // likely a shell variable that is not set
	}
	for _, r := range requirements {
		// With != or notin, a misspelling would choose the very clusters that were meant to be left out.
		if mistake, hint := selectors.Mistake(r); mistake != "" && r.Matches(labels.Set{}) {
			return fmt.Errorf("%s; %s", mistake, hint)
		}
	}
	s.requirements = append(s.requirements, requirements...)
	return err
}

func (s *selector) matches(set map[string]string) bool {
	return !slices.ContainsFunc(s.requirements, func(r labels.Requirement) bool { return !r.Matches(labels.Set(set)) })
}

func (s *selector) uses(key string) bool {
	return slices.ContainsFunc(s.requirements, func(r labels.Requirement) bool { return r.Key() == key })
}

func (a *app) noMatch(s *selector) {
	a.log.Warn("no cluster matches %s", s)
	a.suggestSelector(s)
}

// warnOfUnusedKeys points out what may be a misspelt label in the selector of -l, a wave or a sink.
func (a *app) warnOfUnusedKeys(whose string, terms []labels.Requirement, clusters []labels.Set) {
	for _, key := range selectors.UnusedKeys(terms, clusters) {
		a.log.Warn("%s selects by the label %s, which no cluster has", whose, key)
	}
}

// suggestSelector points out what a selector that matches nothing may have meant.
func (a *app) suggestSelector(s *selector) {
	for _, key := range selectors.Keys {
		if short := strings.TrimPrefix(key, selectors.Prefix); s.uses(short) {
			a.log.Say("  for a cluster's own %s, write %s", short, key)
			a.log.Say("  the built-in keys are %s", strings.Join(selectors.Keys, ", "))
			return
		}
	}
	for _, r := range s.requirements {
		switch {
		case strings.HasPrefix(r.Key(), selectors.Prefix) && !slices.Contains(selectors.Keys, r.Key()):
			a.log.Say("  the built-in keys are %s", strings.Join(selectors.Keys, ", "))
		case r.Key() == record.KeyState && !sets.New(selectors.States...).HasAll(r.ValuesUnsorted()...):
			a.log.Say("  the states are %s", strings.Join(selectors.States, ", "))
			a.log.Say("  `slipway status --failing` lists the clusters that are missing, stuck or parked")
		}
	}
}

// labelsOf returns what a selector is matched against for a cluster in a file.
func labelsOf(declared spec.Cluster, state record.State) map[string]string {
	return record.Summary{
		Name: declared.Metadata.Name, Labels: declared.Metadata.Labels, State: state,
		Cloud: declared.Spec.Cloud, Region: declared.Spec.Region, Account: declared.Spec.Account,
	}.SelectorLabels()
}

// matcher returns the selector as a test of clusters in files. Only one with slipway-state asks the engine.
func (a *app) matcher(ctx context.Context, s *selector) (func(spec.Cluster) bool, error) {
	var states map[string]record.State
	if s.uses(record.KeyState) {
		var err error
		states, err = a.states(ctx)
		if err != nil {
			return nil, err
		}
	}
	return func(declared spec.Cluster) bool {
		return s.matches(labelsOf(declared, cmp.Or(states[declared.Metadata.Name], result.StateAbsent)))
	}, nil
}

// states lists the engine's clusters, and lets go of the engine, which the command may yet need in another role.
func (a *app) states(ctx context.Context) (map[string]record.State, error) {
	defer a.cleanUp(ctx, len(a.cleanups))
	s, err := a.open(ctx, worker.Lister)
	if err != nil {
		return nil, err
	}
	all, err := s.List(ctx)
	states := map[string]record.State{}
	for _, status := range all {
		states[status.Name] = status.State
	}
	return states, err
}
