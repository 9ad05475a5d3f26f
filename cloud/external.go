package cloud

import (
	"slices"

	"github.com/slipway/slipway/internal/field"
	"github.com/slipway/slipway/spec"
)

// withoutExternalBounds gives each pool that has an external autoscaler its least
// size instead, unless the cloud holds the bounds for such an autoscaler to read.
func withoutExternalBounds(cluster spec.Cluster) spec.Cluster {
	for i, pool := range cluster.Spec.Pools {
		external := pool.Autoscale != nil && pool.Autoscale.External
		if external && field.For(cluster.Spec.Variant()).Named("pool.autoscale.external").Steers {
			pool.SizePerZone, pool.Autoscale = new(pool.Autoscale.Min), nil
			cluster.Spec.Pools = slices.Clone(cluster.Spec.Pools)
			cluster.Spec.Pools[i] = pool
		}
	}
	return cluster
}
