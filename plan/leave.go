package plan

import (
	"cmp"
	"maps"
	"slices"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
)

// Destroy plans the deletion of a cluster.
func Destroy(in Input) Plan {
	b := newBuilder(in)
	b.destroying = true
	have := b.leaving()
	b.destroyDuplicates()
	if have == nil {
		return b.done()
	}
	step := Step{Step: record.Step{
		ID: record.ClusterStep, Action: record.Delete, Disruptive: true, Target: have.ID, Note: b.deletionNote(),
	}}
	for _, what := range b.Undeclared {
		b.warn("%s is not declared, and goes with the cluster", what)
	}
	if b.Traits.PoolsFirst && have.State != cloud.Deleting {
		for _, pool := range b.poolSteps(record.Delete, b.poolKeys()) {
			b.add(pool)
			step.After = append(step.After, pool.ID)
		}
	} else {
		for _, pool := range b.Pools {
			if pool.Found != nil {
				step.NodesRemoved += len(pool.Found.Nodes)
			}
		}
	}
	if len(b.plan.Unknown) == 0 {
		b.add(step)
	}
	return b.done()
}

func (b *builder) deletionNote() string {
	return "its pools and addons go with it; " + cmp.Or(b.Traits.VolumesNote, "volumes are kept")
}

// Forget plans the removal of our markers.
func Forget(in Input) Plan {
	b := newBuilder(in)
	for _, duplicate := range b.Duplicates {
		b.warn("%s; it is left alone", duplicate.describe(b.Owner))
	}
	if have := b.Cluster.Found; have != nil && !b.OwnsCluster(have) {
		b.warn("the cluster is left as it is: %s", clusterIdentity(have).whose())
		return b.done()
	}
	have := b.leaving()
	if have == nil {
		return b.done()
	}
	step := Step{
		Step: record.Step{ID: record.ClusterStep, Action: record.Release, Target: have.ID, Note: "it keeps running"},
	}
	for _, pool := range b.poolSteps(record.Release, b.poolKeys()) {
		b.add(pool)
		step.After = append(step.After, pool.ID)
	}
	if len(b.plan.Unknown) == 0 {
		b.add(step)
	}
	return b.done()
}

// leaving returns the cluster if it is there and ours.
func (b *builder) leaving() *cloud.Cluster {
	const key = record.ClusterStep
	have, item := b.Cluster.Found, b.Ledger.Items[key]
	switch {
	case b.Cluster.Err != nil:
		b.unknown(key, b.Cluster.Err)
		return nil
	case have == nil:
		return nil
	case b.OwnsCluster(have):
		item.ID = have.ID
		b.entry.Items[key] = &item
		b.settle(key)
		return have
	case have.ID == item.ID:
		b.refuse(b.foreign("cluster", clusterIdentity(have)).WithHint(
			"another engine has taken it over; `slipway forget %s` drops our record of it", b.Spec.Metadata.Name))
	default:
		b.warn("a cluster named %q is left alone: %s", have.Name, clusterIdentity(have).whose())
	}
	return nil
}

func (b *builder) poolKeys() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(b.Ledger.Items)), func(key string) bool {
		return record.SubjectOf(key).Pool == ""
	})
}
