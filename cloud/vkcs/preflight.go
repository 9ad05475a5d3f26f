package vkcs

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/spec"
)

// check is one part of a preflight.
type check func(context.Context, cloud.Pending) (warnings []string, err error)

func runChecks(ctx context.Context, pending cloud.Pending, checks ...check) (warnings []string, err error) {
	for _, check := range checks {
		more, err := check(ctx, pending)
		if err != nil {
			return nil, err
		}
		warnings = append(warnings, more...)
	}
	return slices.Compact(warnings), nil
}

func (g gen1) Preflight(ctx context.Context, pending cloud.Pending) ([]string, error) {
	if pending.Adopt || pending.Destroy {
		return nil, nil
	}
	return runChecks(ctx, pending, g.checkNewCluster, g.checkUpgrade, g.checkPools, g.checkAddons)
}

func (p *provider) checkNewCluster(ctx context.Context, pending cloud.Pending) ([]string, error) {
	if pending.ClusterID != "" {
		return nil, nil
	}
	if err := p.checkName(p.cluster.NameInCloud()); err != nil {
		return nil, err
	}
	release, err := p.release(ctx, p.cluster.Spec.Version)
	if err != nil {
		return nil, err
	}
	warnings, err := p.checkMachines(ctx, "the masters", p.vkcs.MasterFlavor, p.masterZones())
	if err != nil {
		return nil, err
	}
	return append(warnings, release.warnings()...), p.checkSubnets(ctx)
}

// checkName is for what is yet to be made. A name that exists may have any length.
func (p *provider) checkName(name string) error {
	longest := 25
	if p.vkcs.Generation == 1 {
		longest = 24
	}
	if len(name) > longest {
		return cloud.Errorf(cloud.Invalid, "the name %q has %d characters, and VK Cloud allows %d",
			name, len(name), longest).WithHint("set a shorter cloudName")
	}
	return nil
}

// checkSubnets passes if subnets cannot be listed, which takes a role that nothing else needs.
func (p *provider) checkSubnets(ctx context.Context) error {
	subnets, _ := p.subnets(ctx)
	if len(subnets) == 0 {
		return nil
	}
	const hint = "openstack subnet list shows each subnet with its network"
	for _, id := range []string{p.vkcs.Subnet, p.vkcs.LoadBalancerSubnet} {
		switch found := adapt.Find(subnets, func(s subnet) bool { return s.ID == id }); {
		case id != "" && found.ID == "":
			return cloud.Errorf(cloud.Invalid, "the project has no subnet %q in this region", id).WithHint(hint)
		case id == p.vkcs.Subnet && found.Network != p.vkcs.Network:
			return cloud.Errorf(cloud.Invalid, "the subnet %s is in the network %s, not in %q",
				id, found.Network, p.vkcs.Network).WithHint(hint)
		}
	}
	return nil
}

// checkUpgrade finds every version on the way, so that the cluster is not left between two.
func (p *provider) checkUpgrade(ctx context.Context, pending cloud.Pending) (warnings []string, err error) {
	if !pending.Upgrade || pending.ClusterID == "" {
		return nil, nil
	}
	cluster, err := p.api.Cluster(ctx, pending.ClusterID)
	if err != nil {
		return nil, adapt.Aside(err)
	}
	major, from, _ := spec.Minor(cluster.Version)
	_, to, _ := spec.Minor(p.cluster.Spec.Version)
	if from >= to {
		return nil, nil
	}
	for minor := from; minor < to; minor++ {
		next, err := p.nextRelease(ctx, fmt.Sprintf("%d.%d", major, minor))
		if err != nil {
			return nil, err
		}
		warnings = append(warnings, next.warnings()...)
	}
	// A flavor that the masters run on may have been withdrawn, so this is no proof of a mistake.
	if _, err := p.flavorID(ctx, p.vkcs.MasterFlavor); cloud.Is(err, cloud.Invalid) {
		warnings = append(warnings, fmt.Sprintf("the masters: %v", err))
	}
	more, err := p.api.checkUpgradeFrom(ctx, pending, cluster.Version)
	return append(warnings, more...), err
}

// checkUpgradeFrom can only warn: generation 1 does not say which versions an addon supports.
func (g gen1) checkUpgradeFrom(ctx context.Context, pending cloud.Pending, _ string) ([]string, error) {
	addons, err := g.installed(ctx, pending.ClusterID)
	if len(addons) == 0 {
		return nil, err
	}
	var names []string
	for _, addon := range addons {
		names = append(names, addon.Name+" "+addon.Version)
	}
	return []string{fmt.Sprintf("an upgrade leaves addons as they are, and generation 1 does not say "+
		"whether these support Kubernetes %s: %s", g.cluster.Spec.Version, some(names))}, nil
}

func (p *provider) checkPools(ctx context.Context, pending cloud.Pending) (warnings []string, err error) {
	for _, pool := range pending.Pools {
		more, err := p.checkNewGroups(ctx, pool)
		if cloud.Is(err, cloud.Invalid) && pending.ClusterID != "" {
			// What the cloud no longer offers may still run.
			exists, unread := p.runsAsDeclared(ctx, pending.ClusterID, pool)
			if unread != nil {
				return nil, unread
			}
			if exists {
				more, err = []string{fmt.Sprintf("pool %s may get no new nodes: %v", pool.Name, err)}, nil
			}
		}
		if err != nil {
			return nil, err
		}
		warnings = append(warnings, more...)
	}
	return warnings, nil
}

func (p *provider) checkNewGroups(ctx context.Context, pool spec.Pool) ([]string, error) {
	for _, zone := range pool.Zones {
		if err := p.checkName(p.cluster.PoolNameInCloud(pool, zone.Name)); err != nil {
			return nil, err
		}
	}
	return p.checkMachines(ctx, "pool "+pool.Name, pool.Flavor, zoneNames(pool))
}

// runsAsDeclared reports whether each zone of a pool has its group, on a flavor that may be the declared one.
func (p *provider) runsAsDeclared(ctx context.Context, clusterID string, pool spec.Pool) (bool, error) {
	groups, err := p.api.Pools(ctx, clusterID)
	if err != nil {
		return false, adapt.Aside(err)
	}
	for _, zone := range pool.Zones {
		name := p.cluster.PoolNameInCloud(pool, zone.Name)
		id := adapt.Find(groups, func(group cloud.Pool) bool { return group.Name == name }).ID
		if id == "" {
			return false, nil
		}
		group, err := p.api.Pool(ctx, clusterID, id)
		if err != nil || group.Config.Flavor != pool.Flavor && !slices.Contains(group.Hidden, adapt.FieldFlavor) {
			return false, adapt.Aside(err)
		}
	}
	return true, nil
}

func (p *provider) checkMachines(
	ctx context.Context, whose, flavor string, wanted []string,
) (warnings []string, err error) {
	flavors, err := p.flavors(ctx)
	if err != nil {
		return nil, err
	}
	zones, err := p.zones(ctx)
	if err != nil {
		return nil, err
	}
	if flavor != "" {
		found, err := flavors.find(flavor)
		if err != nil {
			return nil, err
		}
		flavor = found.Name
	}
	for _, zone := range wanted {
		switch {
		case !slices.Contains(zones, zone):
			return nil, notOffered("zone", zone, zones)
		case zone == "PA2" && flavor != "" && !strings.HasPrefix(flavor, "STD3-"):
			warnings = append(warnings, whose+": the zone PA2 is known to take only STD3 flavors, and may refuse "+flavor)
		case zone == "GZ1":
			warnings = append(warnings, whose+": VK Cloud is retiring the zone GZ1")
		}
	}
	return warnings, nil
}

func zoneNames(pool spec.Pool) (names []string) {
	for _, zone := range pool.Zones {
		names = append(names, zone.Name)
	}
	return names
}

// some lists a few names, and counts the rest.
func some(names []string) string {
	const most = 8
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
