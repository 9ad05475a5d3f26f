package vkcs

import (
	"context"
	"net/http"
	"strconv"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/spec"
)

// autoscaling is a patch that takes its boolean as text.
func autoscaling(on bool) patch { return replace("/autoscaling_enabled", strconv.FormatBool(on)) }

// resize brings a group to its size or, once its count lies within them, to its autoscaler's bounds.
//
// Scaling is by a difference, and the count may lag until the cluster is idle.
// So the count is read after the cluster, and the engine, which knows the write
// as Once, lets an unanswered one settle before it asks again.
func (g gen1) resize(ctx context.Context, clusterID, id string, want spec.Pool) error {
	cluster, err := g.glance(ctx, clusterID)
	if err != nil {
		return err
	}
	if cluster.State != cloud.Ready {
		return cloud.Errorf(cloud.Busy, "the cluster is %s, so its node counts cannot be trusted yet", cluster.Detail)
	}
	group, _, err := g.group(ctx, id)
	if err != nil {
		return err
	}
	bounds := want.Autoscale
	if bounds == nil {
		return g.scale(ctx, clusterID, group, *want.SizePerZone)
	}
	if size := min(max(group.Count, bounds.Min), bounds.Max); size != group.Count {
		if err := g.scale(ctx, clusterID, group, size); err != nil {
			return err
		}
		return adapt.Begun("the group is being scaled to %d first, to lie within its new bounds", size)
	}
	return g.patchGroup(ctx, clusterID, id, replace("/min_nodes", bounds.Min),
		replace("/max_nodes", bounds.Max), autoscaling(true))
}

// scale first clears what would refuse it: the autoscaler, and bounds, which hold even while that is off.
func (g gen1) scale(ctx context.Context, clusterID string, group gen1Group, size int) error {
	if size == group.Count {
		return nil
	}
	var patches []patch
	if group.Autoscaling {
		patches = append(patches, autoscaling(false))
	}
	if size < group.Min {
		patches = append(patches, replace("/min_nodes", size))
	}
	if group.Max > 0 && size > group.Max {
		patches = append(patches, replace("/max_nodes", size))
	}
	if len(patches) > 0 {
		if err := g.patchGroup(ctx, clusterID, group.UUID, patches...); err != nil {
			return err
		}
	}
	return g.write(ctx, clusterID, http.MethodPatch, containerInfra.at("/nodegroups/%s/actions/scale", group.UUID),
		map[string]int{"delta": size - group.Count})
}
