package step

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/plan"
	"github.com/slipway/slipway/record"
)

// depth is how much of a cluster an observation reads.
type depth struct {
	pools, addons, namesakes bool
	// destroy need not know which of several namesakes is meant, if all are ours.
	destroy bool
}

// observe reads the cluster and, if it is ours, its parts. What fails to read is unknown.
func (s *Session) observe(ctx context.Context, d depth) {
	item := s.in.Ledger.Items[record.ClusterStep]
	item.Name = s.in.Spec.NameInCloud()
	s.in.Observed = plan.Observed{}
	finder := s.clusters()
	finder.list, finder.anyOfOurs = once(ctx, finder.list), d.destroy
	s.in.Cluster = seen[cloud.Cluster](s)(finder.find(ctx, item, s.known(record.ClusterStep)))
	have := s.in.Cluster.Found
	if s.in.Cluster.Err == nil {
		duplicates, err := s.duplicateClusters(ctx, finder)
		s.in.Duplicates, s.in.DuplicatesErr = duplicates, cloud.AsError(s.outward(err))
	}
	if have == nil || have.State == cloud.Deleting || !d.namesakes && !s.in.OwnsCluster(have) {
		return
	}

	var (
		reads       sync.WaitGroup
		pools       observedPools
		addons      map[string]plan.Seen[cloud.Addon]
		otherAddons []string
	)
	if d.pools {
		reads.Go(func() { pools = s.observePools(ctx, d) })
	}
	if d.addons {
		reads.Go(func() { addons, otherAddons = s.observeAddons(ctx) })
	}
	reads.Wait()
	s.in.Pools, s.in.Addons, s.in.Undeclared = pools.declared, addons, append(pools.others, otherAddons...)
	s.in.Duplicates, s.in.PoolNames = append(s.in.Duplicates, pools.duplicates...), pools.names
	// A destroy takes every pool, and a cluster that is not ready may list none.
	if pools.othersErr != nil && !d.destroy && have.State == cloud.Ready {
		s.in.DuplicatesErr = cloud.AsError(s.outward(pools.othersErr))
	}
}

// observedPools are the pools that the spec or the ledger has, and those that are only reported.
type observedPools struct {
	declared map[string]plan.Seen[cloud.Pool]
	others   []string
	// names are those of all the pools that there are.
	names      []string
	duplicates []plan.Duplicate
	othersErr  error
}

// known reports whether an item's absence needs proof: we had it, or may have.
func (s *Session) known(key string) bool {
	_, open := s.in.Ledger.Intents[key]
	item := s.in.Ledger.Items[key]
	return item.ID != "" || item.Bundled || open
}

func seen[T any](s *Session) func(*T, error) plan.Seen[T] {
	return func(found *T, err error) plan.Seen[T] {
		return plan.Seen[T]{Found: found, Err: cloud.AsError(s.outward(err))}
	}
}

// each finds items side by side, since a proof of absence takes its time.
func each[T any](
	s *Session, items map[string]record.Item, find func(key string, item record.Item) (*T, error),
) map[string]plan.Seen[T] {
	keys := slices.Collect(maps.Keys(items))
	results := make([]plan.Seen[T], len(keys))
	var reads sync.WaitGroup
	for i, key := range keys {
		reads.Go(func() {
			results[i] = seen[T](s)(find(key, items[key]))
			// A cluster that is still being made cannot hold what we have not asked for yet.
			if s.in.Cluster.Found.State == cloud.Creating && s.in.Ledger.Items[key].ID == "" && results[i].Err != nil {
				results[i] = plan.Seen[T]{}
			}
		})
	}
	reads.Wait()
	all := make(map[string]plan.Seen[T], len(keys))
	for i, key := range keys {
		all[key] = results[i]
	}
	return all
}

func (s *Session) items(of func(record.Subject) bool) map[string]record.Item {
	items := maps.Clone(s.in.Ledger.Items)
	if items == nil || s.in.Cluster.Found.ID != items[record.ClusterStep].ID && items[record.ClusterStep].ID != "" {
		return map[string]record.Item{} // they were another cluster's
	}
	maps.DeleteFunc(items, func(key string, _ record.Item) bool { return !of(record.SubjectOf(key)) })
	return items
}

func (s *Session) observePools(ctx context.Context, d depth) observedPools {
	items := s.items(func(subject record.Subject) bool { return subject.Pool != "" })
	for _, unit := range s.in.Units() {
		if item := items[unit.Key]; item.ID == "" {
			item.Name = unit.Pool.CloudName
			items[unit.Key] = item
		}
	}
	list := once(ctx, s.pools("").list)
	pools := each(s, items, func(key string, item record.Item) (*cloud.Pool, error) {
		finder := s.pools(key)
		finder.list, finder.anyOfOurs = list, d.destroy
		return finder.find(ctx, item, s.known(key))
	})

	ids, names := map[string]bool{}, map[string]bool{}
	for key, item := range items {
		ids[item.ID] = true
		if found := pools[key].Found; found != nil {
			ids[found.ID], names[item.Name] = true, true
		}
	}
	all, err := list(ctx)
	if err != nil {
		return observedPools{declared: pools, othersErr: err}
	}
	duplicates, err := s.pools("").duplicates(ctx, all, s.in.Owner, ids, names)
	for _, duplicate := range duplicates {
		ids[duplicate.id] = true
	}
	var others, allNames []string
	for _, pool := range all {
		allNames = append(allNames, pool.Name)
		claimed := ids[pool.ID]
		for key, item := range items {
			claimed = claimed || item.Name == pool.Name && pools[key].Err != nil
		}
		if !claimed && pool.State != cloud.Deleting {
			others = append(others, fmt.Sprintf("the pool %q", pool.Name))
		}
	}
	return observedPools{declared: pools, others: others, names: allNames,
		duplicates: asDuplicates(duplicates, true), othersErr: err}
}

func (s *Session) observeAddons(ctx context.Context) (map[string]plan.Seen[cloud.Addon], []string) {
	items := s.items(func(subject record.Subject) bool { return subject.Addon != "" })
	for _, addon := range s.in.Spec.Spec.Addons {
		key := record.AddonStep(addon.Name)
		items[key] = record.Item{ID: items[key].ID, Name: addon.Name, Applied: items[key].Applied}
	}
	finder := s.addons()
	finder.list = once(ctx, finder.list)
	all, _ := finder.list(ctx) // each look-up meets the error again
	addons := each(s, items, func(key string, item record.Item) (*cloud.Addon, error) {
		i := slices.IndexFunc(all, func(a cloud.Addon) bool { return a.Name == item.Name })
		if i >= 0 && !s.in.NeedsValues(all[i]) {
			addon := all[i]
			addon.Values = nil
			return &addon, nil
		}
		return finder.find(ctx, byName(item), s.known(key))
	})

	var others []string
	for _, addon := range all {
		_, claimed := items[record.AddonStep(addon.Name)]
		if !claimed && !addon.Essential && addon.State != cloud.Deleting {
			others = append(others, fmt.Sprintf("the addon %q", addon.Name))
		}
	}
	return addons, others
}

// look reads what one step works on. Unlike an observation it fails as a whole, to be tried again.
func (s *Session) look(ctx context.Context, task Task) error {
	s.in.Observed = plan.Observed{
		Pools: map[string]plan.Seen[cloud.Pool]{}, Addons: map[string]plan.Seen[cloud.Addon]{},
	}
	if _, err := s.locate(ctx, task.Location); err != nil {
		return err
	}
	for _, key := range task.Step.Keys {
		item, prove := s.in.Ledger.Items[key], task.mustProve(s.Timing())
		subject := record.SubjectOf(key)
		if task.Step.Action == record.Delete && item.ID != "" && subject.Addon == "" {
			item.Name = "" // once it is gone, a namesake is not what the plan showed
		}
		if plan.IsRetiring(key) {
			if item.ID == "" {
				continue // it is gone
			}
			item.Name, prove = "", true
		}
		var err error
		switch {
		case subject.Addon != "":
			var found *cloud.Addon
			found, err = s.addons().find(ctx, byName(item), prove)
			s.in.Addons[key] = plan.Seen[cloud.Addon]{Found: found}
		case subject.Pool != "":
			var found *cloud.Pool
			found, err = s.pools(key).find(ctx, item, prove)
			s.in.Pools[key] = plan.Seen[cloud.Pool]{Found: found}
		default:
			s.in.Cluster.Found, err = s.clusters().find(ctx, item, prove)
		}
		if err != nil {
			return err
		}
	}
	// Read last, the cluster shows any operation that the reads above did.
	if record.SubjectOf(task.Step.ID) != (record.Subject{}) && s.in.Traits.Pacing == cloud.OneOperation {
		cluster, err := s.clusters().get(ctx, s.clusterID())
		s.in.Cluster.Found = &cluster
		return err
	}
	return nil
}
