// Package plan decides what to do, and does nothing: Make turns a spec, a
// record, an observation and a cloud's traits into steps, and Next turns a step
// and a fresh observation into the one thing to do about it now.
package plan

import (
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// Input is all that a decision depends on.
type Input struct {
	Spec   spec.Cluster
	Owner  string
	Ledger record.Ledger
	Traits cloud.Traits
	// Skew is how far the cloud's clock may differ from ours.
	Skew time.Duration
	// Roll and IgnoreWindow are the goal's.
	Roll         *record.RollRequest
	IgnoreWindow bool
	// WindowClosed means that the maintenance window of the step at hand is closed now.
	WindowClosed bool
	Observed
}

// Observed is what was read. Pools and Addons are keyed like the ledger's items.
type Observed struct {
	Cluster Seen[cloud.Cluster]
	Pools   map[string]Seen[cloud.Pool]
	Addons  map[string]Seen[cloud.Addon]
	// Undeclared names pools that are neither in the spec nor in the ledger, and such addons.
	Undeclared []string
	// PoolNames are those of all the cluster's cloud pools.
	PoolNames []string
	// Kube is nil unless the cluster's own API was asked.
	Kube       *Kubernetes
	Duplicates []Duplicate
	// DuplicatesErr is why there may be more of them.
	DuplicatesErr *cloud.Error
}

// Seen is a resource that is present (Found), unknown (Err) or else absent.
type Seen[T any] struct {
	Found *T
	Err   *cloud.Error
}

// Unit is one pool as the cloud counts them.
type Unit struct {
	// Key is the id of the step that creates it.
	Key string
	// Pool has its CloudName set and, where zones are Separate, just one zone.
	Pool spec.Pool
}

// Units returns the cloud pools that a spec asks for.
func Units(cluster spec.Cluster, traits cloud.Traits) []Unit {
	var units []Unit
	for _, pool := range cluster.Spec.Pools {
		units = append(units, zoningOf(traits).units(cluster, pool)...)
	}
	return units
}

// Rekeyed moves the item of a cloud pool that the spec now calls by another
// name, so that it is kept rather than deleted as the old and made as the new.
func Rekeyed(ledger record.Ledger, units []Unit) record.Ledger {
	moves := record.Entry{Items: map[string]*record.Item{}}
	for key, item := range ledger.Items {
		if record.SubjectOf(key).Pool == "" || slices.ContainsFunc(units, func(u Unit) bool { return u.Key == key }) {
			continue
		}
		for _, unit := range units {
			if _, taken := ledger.Items[unit.Key]; !taken && unit.Pool.CloudName == item.Name {
				moves.Items[key], moves.Items[unit.Key] = nil, &item
			}
		}
	}
	return ledger.With(moves)
}

func (in Input) unit(key string) (Unit, bool) {
	for _, unit := range in.Units() {
		if unit.Key == key {
			return unit, true
		}
	}
	return Unit{}, false
}

func (in Input) addon(name string) (spec.Addon, bool) {
	i := slices.IndexFunc(in.Spec.Spec.Addons, func(a spec.Addon) bool { return a.Name == name })
	if i < 0 {
		return spec.Addon{}, false
	}
	return in.Spec.Spec.Addons[i], true
}

func hasZone(pool *cloud.Pool, name string) bool {
	_, found := zoneIn(pool.Config.Zones, name)
	return found
}

func zoneIn(zones []spec.Zone, name string) (spec.Zone, bool) {
	i := slices.IndexFunc(zones, func(z spec.Zone) bool { return strings.EqualFold(z.Name, name) })
	if i < 0 {
		return spec.Zone{}, false
	}
	return zones[i], true
}
