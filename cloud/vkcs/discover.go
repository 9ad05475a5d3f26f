package vkcs

import (
	"context"
	"fmt"
	"strings"

	"github.com/slipway/slipway/cloud"
)

// discovering reports whether the provider was opened for a search, and not for a cluster's spec.
func (p *provider) discovering() bool { return len(p.cluster.Spec.Pools) == 0 }

// searchesInVain reports whether discovery is trying a generation that the region lacks, while it has the other.
func (p *provider) searchesInVain(ctx context.Context, own, other service) bool {
	if !p.discovering() {
		return false
	}
	login, err := p.login(ctx)
	return err == nil && login.endpoints[own] == "" && login.endpoints[other] != ""
}

// discover adds to a cluster what only a search needs to know.
func (p *provider) discover(ctx context.Context, cluster *cloud.Cluster) error {
	at := managedK8s.at("/clusters/%s/security_policy", cluster.ID)
	if p.vkcs.Generation == 1 {
		at = containerInfra.at("/clusters/%s/cluster_security_policies", cluster.ID)
	}
	policies, err := read[struct {
		Gen1 []struct{} `json:"cluster_security_policy"`
		Gen2 []struct{} `json:"cluster_security_policies"`
	}](ctx, p, at)
	if err != nil {
		cluster.Unexpressed = append(cluster.Unexpressed,
			fmt.Sprintf("its security policies could not be listed: %v", err))
	} else if len(policies.Gen1)+len(policies.Gen2) > 0 {
		cluster.Unexpressed = append(cluster.Unexpressed, "it has security policies, which Slipway leaves as they are")
	}
	return p.describeAddons(ctx, cluster)
}

// describeAddons says where a discovered cluster's addons are, unless that is where an install would put them.
func (p *provider) describeAddons(ctx context.Context, cluster *cloud.Cluster) error {
	addons, err := p.api.installed(ctx, cluster.ID)
	releases, namespaces := map[string]string{}, map[string]string{}
	for _, addon := range addons {
		place, usual, all := addon.Placement, strings.ToLower(addon.Name), p.releasesOf(addons, addon.Name)
		switch {
		case addon.State == cloud.Deleting:
			continue
		case addon.ID != all[0].ID:
			cluster.Unexpressed = append(cluster.Unexpressed,
				fmt.Sprintf("a further release of %s, %s, is left out: a spec manages one", addon.Name, place.Release))
			continue
		}
		if place.Release != "" && (place.Release != usual || len(all) > 1) {
			releases[addon.Name] = place.Release
		}
		if place.Namespace != "" && place.Namespace != usual {
			namespaces[addon.Name] = place.Namespace
		}
	}
	cluster.Settings.VKCS.AddonReleases, cluster.Settings.VKCS.AddonNamespaces = releases, namespaces
	return err
}
