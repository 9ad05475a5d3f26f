package vkcs

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
)

const terraformWarning = "adopting adds the label " + cloud.OwnerKey + " to the cluster, " +
	"and Terraform plans to DESTROY a vkcs_kubernetes_cluster_v2 whose labels have changed. " +
	"If Terraform still holds it, first remove it from the state, or add: lifecycle { ignore_changes = [labels] }"

func (g gen2) Preflight(ctx context.Context, pending cloud.Pending) ([]string, error) {
	switch {
	case pending.Adopt:
		return []string{terraformWarning}, nil
	case pending.Destroy:
		return g.volumeWarnings(ctx, pending.ClusterID), nil
	}
	return runChecks(ctx, pending,
		g.checkNewCluster, g.checkUpgrade, g.checkPools, g.checkAddons, g.checkDiskTypes, g.checkQuota)
}

// volumeWarnings lists the volumes that a cluster's deletion puts at risk.
func (g gen2) volumeWarnings(ctx context.Context, clusterID string) []string {
	type volume struct {
		Cluster   string `json:"cluster_id"`
		Claim     string `json:"pvc_name"`
		Namespace string
		Size      int
	}
	volumes, err := cloud.Shared(ctx, g.conn, "volumes", func(ctx context.Context) ([]volume, error) {
		login, err := g.login(ctx)
		if err != nil {
			return nil, err
		}
		reply, err := read[struct {
			Volumes []volume `json:"pvc_volumes"`
		}](ctx, g.provider, managedK8s.at("/pvc-volumes/%s", login.project))
		return reply.Volumes, err
	})
	if err != nil {
		return []string{fmt.Sprintf("the cluster's volumes could not be listed: %v", err)}
	}
	var claims []string
	for _, v := range volumes {
		if v.Cluster == clusterID {
			claims = append(claims, fmt.Sprintf("%s/%s (%d GB)", v.Namespace, v.Claim, v.Size))
		}
	}
	if len(claims) == 0 {
		return nil
	}
	return []string{"these volumes may be lost with the cluster, unless you first move them to your project " +
		"in VK Cloud's console: " + some(claims)}
}

func (g gen2) checkUpgradeFrom(ctx context.Context, pending cloud.Pending, from string) ([]string, error) {
	groups, err := g.groups(ctx, pending.ClusterID)
	if err != nil {
		return nil, adapt.Aside(err)
	}
	if !slices.ContainsFunc(groups, func(group gen2Group) bool { return group.Scale.size() > 0 }) {
		return nil, cloud.Errorf(cloud.Invalid, "VK Cloud does not upgrade a cluster that has no workers").
			WithHint("give a pool a node in one apply, and raise the version in the next")
	}
	return g.checkAddonRanges(ctx, pending, from)
}

// checkDiskTypes says nothing of what it cannot read: the create itself will tell.
func (g gen2) checkDiskTypes(ctx context.Context, pending cloud.Pending) (warnings []string, _ error) {
	type diskType struct {
		Name  string
		Zones []string
	}
	diskTypes, _ := catalogue(ctx, g.provider, "disk types", func(ctx context.Context) ([]diskType, error) {
		reply, err := read[struct {
			Types []diskType `json:"storage_classes"`
		}](ctx, g.provider, managedK8s.at("/available-resources/storage-classes"))
		return reply.Types, err
	})
	for _, pool := range pending.Pools {
		name := cmp.Or(adapt.Deref(pool.VKCS).VolumeType, defaultVolumeType)
		for _, zone := range zoneNames(pool) {
			listed := func(d diskType) bool {
				return d.Name == name && (len(d.Zones) == 0 || slices.Contains(d.Zones, zone))
			}
			if len(diskTypes) > 0 && !slices.ContainsFunc(diskTypes, listed) {
				warnings = append(warnings,
					fmt.Sprintf("pool %s: VK Cloud lists no disk type %q in %s", pool.Name, name, zone))
			}
		}
	}
	return warnings, nil
}

func (g gen2) checkQuota(ctx context.Context, pending cloud.Pending) ([]string, error) {
	type usage struct {
		Limit json.Number `json:"limit"`
		InUse json.Number `json:"in_use"`
	}
	login, err := g.login(ctx)
	if err != nil || pending.ClusterID != "" {
		return nil, err
	}
	clusters, _ := cloud.Shared(ctx, g.conn, "quota", func(ctx context.Context) (usage, error) {
		at := managedK8s.at("/quota-sets/%s", login.project)
		reply, err := read[struct{ Quota struct{ Clusters usage } }](ctx, g.provider, at)
		return reply.Quota.Clusters, err
	})
	limit, err := clusters.Limit.Int64()
	if used, _ := clusters.InUse.Int64(); err == nil && limit >= 0 && used >= limit {
		return []string{"the project has used up its quota of clusters: " + quotaHint}, nil
	}
	return nil, nil
}
