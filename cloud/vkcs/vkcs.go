// Package vkcs is the adapter for VK Cloud's managed Kubernetes. Its two API
// generations share a login, the flavors and the zones, and nothing else.
package vkcs

import (
	"cmp"
	"context"
	"fmt"
	"maps"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/spec"
)

// Driver returns the adapter for the cloud vkcs.
func Driver() cloud.Driver {
	return cloud.Driver{
		Open:     open,
		Region:   "RegionOne",
		Variants: []spec.Settings{{VKCS: &spec.VKCSCluster{}}, {VKCS: &spec.VKCSCluster{Generation: 1}}},
		// VK Cloud publishes no limit, so this one is only a courtesy.
		Budget: cloud.Budget{RequestsPerSecond: 10},
	}
}

// provider is what both generations do alike. Each embeds it, and supplies the rest.
type provider struct {
	conn    *cloud.Conn
	account cloud.VKCSAccount
	api     generation

	cluster spec.Cluster
	vkcs    spec.VKCSCluster

	fields     adapt.Fields[spec.Settings]
	poolFields adapt.Fields[spec.Pool]
}

// generation is what the shared code needs from either API.
type generation interface {
	cloud.Provider
	// glance reads a cluster's identity and health by id or name, past any shared list.
	glance(ctx context.Context, idOrName string) (cloud.Cluster, error)
	// readReleases lists the Kubernetes versions, uncached.
	// It may leave out deprecated ones, unless they are asked for.
	readReleases(ctx context.Context, deprecated bool) ([]release, error)
	// checkUpgradeFrom makes the checks of an upgrade that only this generation needs.
	checkUpgradeFrom(ctx context.Context, pending cloud.Pending, version string) (warnings []string, err error)

	// installed lists every release of every addon, without its values.
	installed(ctx context.Context, clusterID string) ([]installedAddon, error)
	// addon reads one release whole, and unlistedAddon looks for one that the list lacks.
	addon(ctx context.Context, clusterID, id string) (installedAddon, error)
	unlistedAddon(ctx context.Context, clusterID, name string) (installedAddon, error)
	// offer returns the chart that an install would take. Generation 1 can tell only for a cluster that exists.
	offer(ctx context.Context, clusterID string, want spec.Addon) (chart, error)
	// template returns a chart's encoded default values.
	template(ctx context.Context, clusterID, chartID string) (string, error)
}

type (
	gen1 struct{ *provider }
	gen2 struct{ *provider }
)

func open(conn *cloud.Conn, cluster spec.Cluster) (cloud.Provider, error) {
	p := &provider{
		conn:    conn,
		account: adapt.Deref(conn.Account.VKCS),
		cluster: cluster,
		vkcs:    adapt.Deref(cluster.Spec.VKCS),

		fields:     adapt.ClusterFields(conn, cluster),
		poolFields: adapt.PoolFields(conn, cluster),
	}
	p.api = gen2{p}
	if p.vkcs.Generation == 1 {
		p.api = gen1{p}
	}
	return p.api, nil
}

const fieldMasterFlavor = "vkcs.masterFlavor"

func (p *provider) Traits() cloud.Traits {
	return cloud.Traits{
		Zoning:            cloud.Separate,
		Pacing:            cloud.OneOperation,
		UpgradeRollsNodes: true,
		RemovesNodes:      true,
		OwnDrain: cloud.OwnDrain{
			Restart: "VK Cloud restarts the nodes in batches, adds no spare ones, and may not wait for a disruption budget",
		},
		MaxPoolName:   25,
		IgnoredValues: [][]string{{"podAnnotations", "timestamp"}},
		Cluster:       p.fields.Rules(cloud.Rules{"extra.labels": {Mutability: cloud.InPlace}}),
		Pool: p.poolFields.Rules(cloud.Rules{
			adapt.FieldFlavor: {Mutability: cloud.Restarts, Note: "the cloud restarts the pool's nodes"},
		}),
	}
}

func (g gen2) Traits() cloud.Traits {
	traits := g.provider.Traits()
	traits.ClusterBornMarked, traits.PoolBornMarked = true, true
	traits.NoNodeReplacement = true
	maps.Copy(traits.Pool, g.poolFields.ExtraRules(gen2GroupOwn...))
	traits.VolumesNote = "its volumes are in VK Cloud's own project, and may not survive"
	traits.Defaults = map[string]string{
		fieldMasterFlavor:      "the one that VK Cloud recommends",
		"pool.vkcs.volumeType": defaultVolumeType,
		"pool.vkcs.volumeGB":   fmt.Sprint(defaultVolumeGB),
	}
	if adapt.Deref(g.vkcs.PublicEndpoint) {
		traits.Defaults["vkcs.allowedCIDRs"] = "any address on the internet may reach the Kubernetes API"
	}
	return traits
}

func (g gen1) Traits() cloud.Traits {
	traits := g.provider.Traits()
	// A patch takes only a few paths, so no other key of extra can change.
	traits.Cluster["extra.security_policy_sync_enabled"] = cloud.Rule{Mutability: cloud.InPlace}
	traits.Pool["extra.max_node_unavailable"] = cloud.Rule{Mutability: cloud.InPlace}
	traits.ReinstallsNodes, traits.MaxPoolName = true, 24
	traits.Defaults = map[string]string{fieldMasterFlavor: "that of the version's template"}
	if cleansVolumes(g.vkcs.Labels) {
		traits.VolumesNote = "its volumes are deleted too, as vkcs.labels." + cleanVolumes + " asks"
	}
	// Scaling is relative, and new bounds may call for it too.
	traits.Pool[cloud.FieldSize] = cloud.Rule{Mutability: cloud.InPlace, Once: true}
	traits.Pool[adapt.FieldAutoscale] = cloud.Rule{Mutability: cloud.InPlace, Once: true}
	return traits
}

func (p *provider) Locate(ctx context.Context) (cloud.Place, error) {
	login, err := p.login(ctx)
	if err != nil {
		return cloud.Place{}, err
	}
	return cloud.Place{Generation: fmt.Sprint("gen", cmp.Or(p.vkcs.Generation, 2)), Tenant: login.project}, nil
}

func (p *provider) Ping(ctx context.Context) error {
	_, err := offered(ctx, "Kubernetes versions", p.currentReleases)
	return err
}
