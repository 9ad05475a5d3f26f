package step

import (
	"context"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/plan"
)

// duplicates returns those of a list that have our marker or one of our names, less those that we work on.
func (f finder[T]) duplicates(
	ctx context.Context, all []T, owner string, ids, names map[string]bool,
) ([]listed, error) {
	var found []listed
	for _, entry := range all {
		it := f.brief(entry)
		if ids[it.id] || it.state == cloud.Deleting || !names[it.name] && (it.owner == "" || it.owner != owner) {
			continue
		}
		// A list may lag, and need not show the marker.
		whole, err := surviving(func() (T, error) { return f.get(ctx, it.id) })
		if cloud.Is(err, cloud.NotFound) {
			continue
		}
		if err != nil {
			return nil, err
		}
		it = f.brief(whole)
		if it.state != cloud.Deleting {
			found = append(found, it)
		}
	}
	return found, nil
}

// duplicateClusters looks for what a lost reply, or a second engine, may have made beside the cluster.
func (s *Session) duplicateClusters(ctx context.Context, f finder[cloud.Cluster]) ([]plan.Duplicate, error) {
	all, err := f.list(ctx)
	if err != nil {
		return nil, err
	}
	ids := map[string]bool{}
	if have := s.in.Cluster.Found; have != nil {
		ids[have.ID] = true
	}
	found, err := f.duplicates(ctx, all, s.in.Owner, ids, map[string]bool{s.in.Spec.NameInCloud(): true})
	return asDuplicates(found, false), err
}

func asDuplicates(found []listed, pools bool) (duplicates []plan.Duplicate) {
	for _, it := range found {
		duplicates = append(duplicates, plan.Duplicate{Pool: pools, ID: it.id, Name: it.name, Owner: it.owner})
	}
	return duplicates
}
