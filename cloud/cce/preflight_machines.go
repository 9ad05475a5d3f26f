package cce

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/internal/strict"
	"github.com/slipway/slipway/spec"
)

// anyZone lets CCE choose.
const anyZone = "random"

// doubtIfMade turns a refusal into a warning for a pool that CCE already has, since lists drop what is retired.
func (p *provider) doubtIfMade(ctx context.Context, clusterID, cloudName string, refusal error) ([]string, error) {
	if clusterID == "" {
		return nil, refusal
	}
	pools, err := p.listPools(ctx, clusterID)
	if slices.ContainsFunc(pools, func(pool wirePool) bool { return pool.Metadata.Name == cloudName }) {
		return warn("the pool %s may get no new nodes: %v", cloudName, refusal), nil
	}
	return nil, cmp.Or(err, refusal)
}

func (p *provider) checkZones(ctx context.Context, pending cloud.Pending) (warnings []string, err error) {
	wanted := map[string]string{} // a pool's name, by zone
	for _, pool := range pending.Pools {
		for _, zone := range pool.Zones {
			wanted[zone.Name] = p.cluster.PoolNameInCloud(pool, zone.Name)
		}
	}
	if pending.ClusterID == "" {
		for _, zone := range p.block.MasterZones {
			wanted[zone] = ""
		}
	}
	delete(wanted, anyZone)
	for _, zone := range slices.Sorted(maps.Keys(wanted)) {
		zones, err := p.zones(ctx)
		if err != nil {
			return warnings, err
		}
		if slices.Contains(zones, zone) {
			continue
		}
		refusal := cloud.Errorf(cloud.Invalid, "the region %s has no zone %q", p.cluster.Spec.Region, zone).WithHint(
			"its zones are %s", strings.Join(zones, ", "))
		doubts, err := p.doubtIfMade(ctx, pending.ClusterID, wanted[zone], refusal)
		warnings = append(warnings, doubts...)
		if err != nil {
			return warnings, err
		}
	}
	return warnings, nil
}

func (p *provider) checkFlavors(ctx context.Context, pending cloud.Pending) (warnings []string, err error) {
	for _, pool := range pending.Pools {
		for _, zone := range pool.Zones {
			doubts, err := p.checkFlavor(ctx, pending.ClusterID, pool, zone.Name)
			warnings = append(warnings, doubts...)
			if err != nil {
				return warnings, err
			}
		}
	}
	return warnings, nil
}

func (p *provider) checkFlavor(ctx context.Context, clusterID string, pool spec.Pool, zone string) ([]string, error) {
	if adapt.Deref(pool.CCE).Type == "pm" || strings.HasPrefix(pool.Flavor, "physical.") {
		return nil, nil // bare metal is another service's
	}
	flavors, err := p.flavors(ctx, zone)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, flavor := range flavors {
		if flavor.ID != pool.Flavor {
			names = append(names, flavor.ID)
			continue
		}
		if status := flavor.statusIn(zone); status == "sellout" || status == "abandon" {
			return warn("the flavor %s is sold out or retired in %s, so the pool %s may wait for nodes",
				flavor.ID, zone, pool.Name), nil
		}
		return nil, nil
	}
	refusal := cloud.Errorf(cloud.Invalid, "pool %s: the zone %s has no flavor %q", pool.Name, zone, pool.Flavor).WithHint(
		"%s", strict.Suggest(pool.Flavor, names))
	return p.doubtIfMade(ctx, clusterID, p.cluster.PoolNameInCloud(pool, zone), refusal)
}

func (p *provider) checkPublicIP(ctx context.Context, pending cloud.Pending) ([]string, error) {
	if pending.ClusterID != "" || p.block.PublicIP == "" {
		return nil, nil
	}
	_, err := p.elasticIPID(ctx, p.block.PublicIP)
	return nil, err
}

func (p *provider) checkSubnets(ctx context.Context, pending cloud.Pending) ([]string, error) {
	var networks, podSubnets []string
	if pending.ClusterID == "" {
		networks, podSubnets = []string{p.block.Subnet}, p.block.PodSubnets
	}
	for _, pool := range pending.Pools {
		networks = append(networks, adapt.Deref(pool.CCE).Subnets...)
		for _, zone := range pool.Zones {
			if zone.Subnet != "" {
				networks = append(networks, zone.Subnet)
			}
		}
	}
	if len(networks) == 0 {
		return nil, nil
	}
	all, err := p.subnets(ctx)
	if err != nil {
		return nil, err
	}
	for _, id := range networks {
		if err := p.checkNetworkID(ctx, all, id); err != nil {
			return nil, err
		}
	}
	for _, id := range podSubnets {
		if network := adapt.Find(all, func(s subnet) bool { return s.ID == id }); network.ID != "" && network.IPv4ID != id {
			return nil, cloud.Errorf(cloud.Invalid, "cce.podSubnets: %s is a network id", id).WithHint(
				"use the id of its IPv4 subnet, %s", network.IPv4ID)
		}
		if !slices.ContainsFunc(all, func(s subnet) bool { return s.IPv4ID == id && s.VPC == p.block.VPC }) {
			return nil, cloud.Errorf(cloud.Invalid, "cce.podSubnets: the VPC %s has no IPv4 subnet %s",
				p.block.VPC, id).
				WithHint("copy the IPv4 subnet id from the subnet's page in the console")
		}
	}
	return nil, nil
}

// checkNetworkID believes a subnet missing only if a read of it agrees with the list, which permissions may thin.
func (p *provider) checkNetworkID(ctx context.Context, all []subnet, id string) (err error) {
	found := adapt.Find(all, func(s subnet) bool { return s.ID == id })
	if found.ID == "" {
		found, err = p.subnet(ctx, id)
	}
	switch {
	case cloud.Is(err, cloud.NotFound):
		hint := "copy the network id from the subnet's page in the console, and check the account's project"
		if meant := adapt.Find(all, func(s subnet) bool { return s.IPv4ID == id }); meant.ID != "" {
			hint = "that is an IPv4 subnet's id; use its network id, " + meant.ID
		}
		return cloud.Errorf(cloud.Invalid, "the project has no subnet %s", id).WithHint("%s", hint)
	case err == nil && found.VPC != "" && found.VPC != p.block.VPC:
		return cloud.Errorf(cloud.Invalid, "the subnet %s is not in the VPC %s", id, p.block.VPC).WithHint(
			"it is in %s; correct cce.vpc or the subnet", found.VPC)
	}
	return err
}
