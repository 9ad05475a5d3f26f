// Package oci is the adapter for Oracle's container engine, OKE.
package oci

import (
	"context"
	"sync"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/spec"
)

// Driver returns the adapter for the cloud oci.
func Driver() cloud.Driver { return driver(principal) }

func driver(principal principalFunc) cloud.Driver {
	return cloud.Driver{
		Region: "us-ashburn-1",
		Open: func(conn *cloud.Conn, cluster spec.Cluster) (cloud.Provider, error) {
			return &provider{
				conn: conn, principal: principal, cluster: cluster,
				settings: adapt.Deref(cluster.Spec.OCI), account: adapt.Deref(conn.Account.OCI),
				clusterFields: adapt.ClusterFields(conn, cluster),
				poolFields:    adapt.PoolFields(conn, cluster),
				zoneFields:    adapt.ZoneFields(conn, cluster),
			}, nil
		},
		// Oracle publishes no rate for OKE, so this one is a cautious guess.
		Budget: cloud.Budget{RequestsPerSecond: 15},
	}
}

type provider struct {
	conn      *cloud.Conn
	principal principalFunc
	account   cloud.OCIAccount
	cluster   spec.Cluster
	settings  spec.OCICluster

	clusterFields adapt.Fields[spec.Settings]
	poolFields    adapt.Fields[spec.Pool]
	zoneFields    adapt.Fields[spec.Zone]
}

var (
	_ cloud.ZoneWriter  = (*provider)(nil)
	_ cloud.TagWriter   = (*provider)(nil)
	_ cloud.NodeRemover = (*provider)(nil)
	_ cloud.KubeReacher = (*provider)(nil)
)

func (*provider) Traits() cloud.Traits { return traits() }

const ownDrain = "Oracle drains each node, for at most oci.drain.gracePeriod"

var traits = sync.OnceValue(func() cloud.Traits {
	anyCluster := spec.Cluster{Spec: spec.Spec{Cloud: spec.OCI}}
	cluster, pool := adapt.ClusterFields(nil, anyCluster), adapt.PoolFields(nil, anyCluster)
	return cloud.Traits{
		Zoning:            cloud.Placed,
		Pacing:            cloud.OnePerResource,
		PoolsFirst:        true,
		ClusterBornMarked: true,
		PoolBornMarked:    true,
		// Creates and installs take a retry token. A node's deletion takes none, and needs none:
		// it names an instance, whose successor has another id, so a repeat meets a 409 or a 404.
		RetryTokens:  true,
		RemovesNodes: true,
		OwnDrain:     cloud.OwnDrain{Remove: ownDrain, Replace: ownDrain, Restart: ownDrain},
		MaxPoolName:  255,
		MaxSkew:      3,
		TextValues:   true,
		Defaults: map[string]string{
			"oci.type": "enhanced, whose control plane Oracle bills by the hour",
		},
		Cluster: cluster.Rules(cluster.ExtraRules("name", "kubernetesVersion", "endpointConfig", "options.addOns")),
		Pool: pool.Rules(
			pool.ExtraRules(
				"name", "clusterId", "kubernetesVersion", "nodeShape", "nodeSourceDetails.imageId",
				"nodeConfigDetails.size", placementsAt.String(), "subnetIds", "quantityPerSubnet",
			),
			cloud.Rules{adapt.FieldFlavor: {Mutability: cloud.InPlace, NewNodes: true}},
		),
		Zone: adapt.ZoneFields(nil, anyCluster).Rules(),
	}
})

func (p *provider) Locate(ctx context.Context) (cloud.Place, error) {
	api, err := p.api(ctx)
	if err != nil {
		return cloud.Place{}, err
	}
	return cloud.Place{Tenant: api.tenancy, Scope: p.settings.Compartment}, nil
}

func (p *provider) Ping(ctx context.Context) error {
	_, err := p.readVersions(ctx)
	return err
}

// discovering reports whether the provider was opened with no spec, to describe what exists.
func (p *provider) discovering() bool { return p.settings.Compartment == "" }

// optional leaves an empty string out of a request.
func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
