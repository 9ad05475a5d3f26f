package adapt

import (
	"regexp"
	"slices"
	"strings"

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
// A pool that took over from NAME is called NAME-r2, NAME-r3 and so on, with NAME cut short if need be.
func DeclaredPool(cluster spec.Cluster, cloudName string) spec.Pool {
	named := func(matches func(name string) bool) spec.Pool {
		return Find(cluster.Spec.Pools, func(pool spec.Pool) bool {
			return slices.ContainsFunc(pool.Zones, func(zone spec.Zone) bool {
				return matches(cluster.PoolNameInCloud(pool, zone.Name))
			})
		})
	}
	stem := generation.ReplaceAllString(cloudName, "")
	for _, matches := range []func(string) bool{
		func(name string) bool { return name == cloudName },
		func(name string) bool { return name == stem },
		func(name string) bool {
			return stem != cloudName && len(cloudName) >= shortestCutName && strings.HasPrefix(name, stem)
		},
	} {
		if pool := named(matches); pool.Name != "" {
			return pool
		}
	}
	return spec.Pool{}
}

var generation = regexp.MustCompile(`-r([2-9]|[1-9]\d+)$`)

// shortestCutName is the lowest limit that a cloud sets on a pool's name, less a dash that the cut may drop.
const shortestCutName = 23

// DeclaredAddon returns the spec's addon of a name, or the zero addon.
func DeclaredAddon(s spec.Spec, name string) spec.Addon {
	return Find(s.Addons, func(addon spec.Addon) bool { return addon.Name == name })
}
