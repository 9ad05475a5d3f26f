package step

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
)

// finder looks up one kind of resource, and is the one place that may call something absent.
type finder[T any] struct {
	kind string
	get  func(ctx context.Context, id string) (T, error)
	list func(ctx context.Context) ([]T, error)
	// parent fails unless what holds the list can be read.
	parent func(ctx context.Context) error
	brief  func(T) listed
	ours   func(*T) bool
	// gap is the time between the answers that prove absence.
	gap time.Duration
	// bundledName is the other name that a bundled item may turn up under.
	bundledName string
	// meant is the id to prefer among namesakes that are not ours.
	meant string
	// anyOfOurs settles for the first of several namesakes that are all ours.
	anyOfOurs bool
}

type listed struct {
	id, name, owner string
	state           cloud.State
}

// checked takes a reply for unknown unless it is about what was asked for: an empty one decodes without an error.
func (f finder[T]) checked() finder[T] {
	get, list := f.get, f.list
	f.get = func(ctx context.Context, id string) (T, error) {
		found, err := get(ctx, id)
		if err == nil && f.brief(found).id != id {
			err = cloud.Errorf(cloud.Transient, "the cloud's reply is not about the %s %s, which was asked for", f.kind, id)
		}
		return found, err
	}
	f.list = func(ctx context.Context) ([]T, error) {
		all, err := list(ctx)
		if err == nil && slices.ContainsFunc(all, func(entry T) bool { return f.brief(entry).id == "" }) {
			return nil, cloud.Errorf(cloud.Transient, "the cloud's list of %ss has an entry that it does not identify", f.kind)
		}
		return all, err
	}
	return f
}

// find returns the resource that an item stands for, or its namesake, or nil
// if there is neither. Unless prove is set, not finding a known id is an error.
func (f finder[T]) find(ctx context.Context, item record.Item, prove bool) (*T, error) {
	return surviving(func() (*T, error) { return f.search(ctx, item, prove) })
}

func (f finder[T]) search(ctx context.Context, item record.Item, prove bool) (*T, error) {
	if item.ID != "" {
		found, err := f.get(ctx, item.ID)
		if err == nil {
			return &found, nil
		}
		if !prove || !cloud.Is(err, cloud.NotFound) {
			return nil, err
		}
		return f.prove(ctx, item, err)
	}
	found, err := f.namesake(ctx, item.Name)
	if found == nil && err == nil && item.Bundled && f.bundledName != "" {
		found, err = f.namesake(ctx, f.bundledName)
	}
	if found != nil || err != nil || !prove {
		return found, err
	}
	return f.prove(ctx, item, nil)
}

// prove believes that something is gone after spaced answers that say so, and a
// whole list without it, between two good reads of its parent.
func (f finder[T]) prove(ctx context.Context, item record.Item, notFound error) (*T, error) {
	const further = 2
	fresh := func() context.Context { return cloud.Since(ctx, time.Now()) }
	if err := f.parent(fresh()); err != nil {
		return nil, err
	}
	for range further {
		if err := cloud.Sleep(ctx, f.gap); err != nil {
			return nil, err
		}
		if item.ID == "" {
			if found, err := f.namesake(fresh(), item.Name); found != nil || err != nil {
				return found, err
			}
		} else if found, err := f.get(fresh(), item.ID); err == nil {
			return &found, nil
		} else if !cloud.Is(err, cloud.NotFound) {
			return nil, err
		}
	}

	all, err := f.list(fresh())
	if err != nil {
		return nil, err
	}
	if item.ID != "" && slices.ContainsFunc(all, func(entry T) bool { return f.brief(entry).id == item.ID }) {
		return nil, notFound
	}
	if err := f.parent(fresh()); err != nil {
		return nil, err
	}
	return f.among(ctx, all, item.Name)
}

func (f finder[T]) namesake(ctx context.Context, name string) (*T, error) {
	all, err := f.list(ctx)
	if err != nil {
		return nil, err
	}
	return f.among(ctx, all, name)
}

// among prefers, of those with the name, ours to another's, and the living to the dying.
func (f finder[T]) among(ctx context.Context, all []T, name string) (*T, error) {
	var best, rival *T
	bestRank := 0
	for _, entry := range all {
		if name == "" || f.brief(entry).name != name {
			continue
		}
		found, err := f.get(ctx, f.brief(entry).id)
		if err != nil {
			return nil, err
		}
		const dying, living, meant, ours = 1, 2, 3, 4
		rank := living
		if f.brief(found).state == cloud.Deleting {
			rank = dying
		} else if f.ours(&found) {
			rank = ours
		} else if f.brief(found).id == f.meant {
			rank = meant
		}
		if rank > bestRank {
			best, bestRank, rival = &found, rank, nil
		} else if rank == bestRank && rank != dying && (rank != ours || !f.anyOfOurs) {
			rival = &found
		}
	}
	if rival != nil {
		return nil, cloud.Errorf(cloud.Foreign, "several %ss are named %q: %s and %s",
			f.kind, name, f.brief(*best).id, f.brief(*rival).id).
			WithHint("Slipway does not guess which is meant: delete or rename one in the cloud")
	}
	return best, nil
}

func (s *Session) clusters() finder[cloud.Cluster] {
	return finder[cloud.Cluster]{
		kind: "cluster", get: s.provider.Cluster, list: s.provider.Clusters, parent: s.provider.Ping,
		brief: func(c cloud.Cluster) listed { return listed{c.ID, c.Name, c.Owner, c.State} },
		ours:  s.in.OwnsCluster,
		meant: s.in.Spec.Spec.CloudID,
		gap:   time.Duration(s.Timing().Absence),
	}.checked()
}

func (s *Session) readParent(ctx context.Context) error {
	if _, err := s.clusters().get(ctx, s.clusterID()); err != nil {
		return err
	}
	return s.provider.Ping(ctx)
}

func (s *Session) pools(key string) finder[cloud.Pool] {
	return finder[cloud.Pool]{
		kind: "pool", bundledName: s.in.Traits.BundledName,
		get: func(ctx context.Context, id string) (cloud.Pool, error) {
			return s.provider.Pool(ctx, s.clusterID(), id)
		},
		list:   func(ctx context.Context) ([]cloud.Pool, error) { return s.provider.Pools(ctx, s.clusterID()) },
		parent: s.readParent,
		brief:  func(p cloud.Pool) listed { return listed{p.ID, p.Name, p.Owner, p.State} },
		ours:   func(p *cloud.Pool) bool { return s.in.OwnsPool(key, p) },
		gap:    time.Duration(s.Timing().Absence),
	}.checked()
}

// addons are found by name: a cluster has at most one of each, and they carry no marker.
func (s *Session) addons() finder[cloud.Addon] {
	return finder[cloud.Addon]{
		kind: "addon",
		get: func(ctx context.Context, name string) (cloud.Addon, error) {
			addon, err := s.provider.Addon(ctx, s.clusterID(), name)
			if err != nil {
				return addon, err
			}
			return s.withoutSecrets(addon)
		},
		list:   func(ctx context.Context) ([]cloud.Addon, error) { return s.provider.Addons(ctx, s.clusterID()) },
		parent: s.readParent,
		brief:  func(a cloud.Addon) listed { return listed{id: a.Name, name: a.Name, state: a.State} },
		ours:   func(*cloud.Addon) bool { return true },
		gap:    time.Duration(s.Timing().Absence),
	}.checked()
}

func byName(item record.Item) record.Item {
	if item.ID != "" {
		item.ID = item.Name
	}
	return item
}

// once makes a list serve all the look-ups of one observation. A read that is
// asked for afresh, as a proof's are, goes to the cloud.
func once[T any](shared context.Context, list func(context.Context) ([]T, error)) func(context.Context) ([]T, error) {
	var (
		begun atomic.Bool
		all   []T
		err   error
	)
	done := make(chan struct{}) // with a sync.Once, a virtual clock would stand still for as long as others wait
	return func(ctx context.Context) ([]T, error) {
		if ctx != shared {
			return list(ctx)
		}
		if !begun.Swap(true) {
			all, err = surviving(func() ([]T, error) { return list(shared) })
			close(done)
		}
		<-done
		return all, err
	}
}
