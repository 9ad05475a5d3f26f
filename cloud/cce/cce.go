// Package cce is the adapter for the Cloud Container Engine, in the dialects of
// Huawei Cloud and Open Telekom Cloud.
//
// The vendor's SDK builds and signs each request. Its generated client is not
// used: that takes no context, drops the status and the documented code of an
// error, and cannot decode Open Telekom Cloud's clusters.
package cce

import (
	"context"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/spec"
)

// Huawei returns the adapter for the cloud huawei.
func Huawei() cloud.Driver { return huawei.driver() }

// OTC returns the adapter for the cloud otc.
func OTC() cloud.Driver { return otc.driver() }

func (d *dialect) driver() cloud.Driver {
	return cloud.Driver{
		Region: d.region,
		Open: func(conn *cloud.Conn, cluster spec.Cluster) (cloud.Provider, error) {
			return &provider{
				dialect: d, conn: conn, cluster: cluster,
				block: adapt.Deref(cluster.Spec.CCE), account: adapt.Deref(conn.Account.CCE),
				clusterFields: adapt.ClusterFields(conn, cluster), poolFields: adapt.PoolFields(conn, cluster),
			}, nil
		},
		// Neither cloud publishes a rate. Huawei has been seen to refuse the eleventh
		// write of a minute, and reads beyond 70 a second; a burst counts too.
		Budget: cloud.Budget{RequestsPerSecond: 40, WritesPerMinute: 9},
	}
}

type provider struct {
	*dialect
	conn    *cloud.Conn
	account cloud.CCEAccount
	cluster spec.Cluster
	block   spec.CCECluster

	clusterFields adapt.Fields[spec.Settings]
	poolFields    adapt.Fields[spec.Pool]
}

var (
	_ cloud.NodeRemover = (*provider)(nil)
	_ cloud.KubeReacher = (*provider)(nil)
)

// Paths into the spec, of the fields that take code.
const (
	fieldSize         = "cce.size"
	fieldDescription  = "cce.description"
	fieldMasterZones  = "cce.masterZones"
	fieldPublicIP     = "cce.publicIP"
	fieldComponents   = "cce.components"
	fieldMorePodCIDRs = "cce.morePodCIDRs"

	fieldKeyPair     = "cce.keyPair"
	fieldPassword    = "cce.password"
	fieldOS          = "cce.os"
	fieldRuntime     = "cce.runtime"
	fieldRootVolume  = "cce.rootVolume"
	fieldDataVolumes = "cce.dataVolumes"
	fieldDiskKey     = "encryption.diskKey"
	fieldSubnets     = "cce.subnets"
)

func (p *provider) Traits() cloud.Traits {
	return cloud.Traits{
		Zoning:            cloud.Separate,
		Pacing:            cloud.OneRequest,
		ClusterBornMarked: true,
		PoolBornMarked:    true,
		ReinstallsNodes:   !p.keepsCounts,
		RemovesNodes:      true,
		OwnDrain: cloud.OwnDrain{
			Replace: "CCE evicts each node's pods, and in the end overrides a disruption budget",
			Restart: "CCE upgrades nodes in place and drains nothing: their pods keep running",
		},
		MaxPoolName:       50,
		NoUpgrade:         p.noUpgrade,
		UpgradeRollsNodes: p.noUpgrade == "",
		VolumesNote:       p.volumesNote(),
		Defaults:          p.defaults(),
		Cluster: p.clusterFields.Rules(
			p.clusterFields.ExtraRules("metadata", "spec.version", "spec.flavor",
				"spec.description", "spec.hostNetwork",
				"spec.containerNetwork", "spec.eniNetwork", "spec.extendParam", "spec.clusterTags",
				"spec.configurationsOverride"),
			cloud.Rules{"controlPlane": {Note: "CCE cannot add masters to a cluster, or take them away"}},
		),
		Pool: p.poolRules(),
		Zone: cloud.Rules{"subnet": {Mutability: cloud.Reattach, Note: "CCE cannot move nodes to another subnet"}},
	}
}

func (p *provider) poolRules() cloud.Rules {
	fixed := []string{"metadata", pathCount, pathTemplate + ".flavor", pathTemplate + ".az", pathParameters}
	if !p.updatesTemplates {
		fixed = append(fixed, pathTemplate)
	}
	rules := p.poolFields.Rules(p.poolFields.ExtraRules(fixed...))
	rules[adapt.FieldFlavor] = cloud.Rule{Note: "CCE does not rebuild a pool's running nodes"}
	if p.leavesScaleDownOpen() {
		rules[adapt.FieldAutoscale] = cloud.Rule{
			Mutability: cloud.InPlace, Note: "it shrinks only if the autoscaler has custom." + keyScaleDown + ": true",
		}
	}
	return rules
}

func (p *provider) defaults() map[string]string {
	defaults := map[string]string{
		"controlPlane.highAvailability": "one master: the API is down whenever it is",
		fieldSize:                       "small, for up to 50 nodes",
		"pool." + fieldRootVolume:       "50 GB of SSD for each node",
		"pool." + fieldDataVolumes:      "100 GB of SSD for each node",
	}
	if p.block.PublicIP != "" {
		defaults["cce.apiAccessCIDRs"] = "the Kubernetes API is open to every address"
	}
	if project := p.huaweiEnv(enterpriseProjectVariable); project != "" {
		defaults["cce.enterpriseProject"] = project + ", from " + enterpriseProjectVariable
	}
	return defaults
}

func (p *provider) Locate(ctx context.Context) (cloud.Place, error) {
	login, err := p.login(ctx)
	if err != nil {
		return cloud.Place{}, err
	}
	return cloud.Place{Tenant: login.project}, nil
}

// Ping prefers the quotas, so that a broken addon route cannot hold up a destroy.
func (p *provider) Ping(ctx context.Context) error {
	_, err := p.quotas(ctx)
	if cloud.Is(err, cloud.RouteMissing) {
		_, err = p.readTemplates(ctx, "")
	}
	return err
}
