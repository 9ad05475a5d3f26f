package plan

import (
	"fmt"
	"time"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
)

// identity is what decides whose a resource is.
type identity struct {
	id, name, marker string
	created          time.Time
}

func clusterIdentity(c *cloud.Cluster) identity { return identity{c.ID, c.Name, c.Owner, c.Created} }
func poolIdentity(p *cloud.Pool) identity       { return identity{id: p.ID, name: p.Name, marker: p.Owner} }

// owns lets a marker decide. Without one, a resource is ours if the ledger has
// its id, or if it appeared while a create that could not mark it was unanswered.
func (in Input) owns(key string, it identity) bool {
	if it.marker != "" {
		return it.marker == in.Owner
	}
	item := in.Ledger.Items[key]
	if item.ID != "" {
		return item.ID == it.id
	}
	if item.Bundled {
		return true
	}
	if key == record.ClusterStep && in.Traits.ClusterBornMarked ||
		key != record.ClusterStep && in.Traits.PoolBornMarked {
		return false
	}
	intent, open := in.Ledger.Intents[key]
	if !open || it.created.IsZero() {
		return open
	}
	// Clouds tell the time in whole seconds.
	return !it.created.Before(intent.At.Add(-in.Skew).Truncate(time.Second)) &&
		(intent.Settled.IsZero() || !it.created.After(intent.Settled.Add(in.Skew)))
}

// OwnsCluster reports whether a cluster is ours.
func (in Input) OwnsCluster(c *cloud.Cluster) bool {
	return in.owns(record.ClusterStep, clusterIdentity(c))
}

// OwnsPool reports whether a cloud pool is ours, as the item with that key.
func (in Input) OwnsPool(key string, p *cloud.Pool) bool { return in.owns(key, poolIdentity(p)) }

func (in Input) foreign(kind string, it identity) *cloud.Error {
	return &cloud.Error{
		Class:   cloud.Foreign,
		Message: fmt.Sprintf("the %s %q (%s) is not ours: %s", kind, it.name, it.id, it.whose()),
		Hint: fmt.Sprintf("to take it over, apply with --adopt %s; to leave it alone, choose another name",
			in.Spec.Metadata.Name),
	}
}

func (it identity) whose() string {
	if it.marker == "" {
		return "it carries no owner marker"
	}
	return "it belongs to owner " + it.marker
}
