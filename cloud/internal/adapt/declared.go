package adapt

import (
	"slices"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/spec"
)

// Paths of the fields that a pool has on every cloud.
const (
	FieldFlavor    = "flavor"
	FieldAutoscale = "autoscale"
	FieldLabels    = "labels"
	FieldTaints    = "taints"
)

// Changed reports whether an update's fields hold a path, or anything below it.
func Changed(fields []string, path string) bool {
	rules := cloud.Rules{path: {}}
	return slices.ContainsFunc(fields, func(field string) bool {
		_, covered := rules.For(field)
		return covered
	})
}

// DeclaredPool returns the spec's pool that a cloud pool stands for, or the zero pool.
func DeclaredPool(cluster spec.Cluster, cloudName string) spec.Pool {
	return Find(cluster.Spec.Pools, func(pool spec.Pool) bool {
		return slices.ContainsFunc(pool.Zones, func(zone spec.Zone) bool {
			return cluster.PoolNameInCloud(pool, zone.Name) == cloudName
		})
	})
}

// DeclaredAddon returns the spec's addon of a name, or the zero addon.
func DeclaredAddon(s spec.Spec, name string) spec.Addon {
	return Find(s.Addons, func(addon spec.Addon) bool { return addon.Name == name })
}
