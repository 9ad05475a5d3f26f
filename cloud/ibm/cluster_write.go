package ibm

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/spec"
)

type vpcClusterRequest struct {
	Name          string         `json:"name"`
	Provider      string         `json:"provider"`
	KubeVersion   string         `json:"kubeVersion"`
	DisablePublic bool           `json:"disablePublicServiceEndpoint"`
	PodSubnet     string         `json:"podSubnet,omitempty"`
	ServiceSubnet string         `json:"serviceSubnet,omitempty"`
	WorkerPool    vpcPoolRequest `json:"workerPool"`
}

type classicClusterRequest struct {
	Name          string `json:"name"`
	MasterVersion string `json:"masterVersion"`
	DataCenter    string `json:"dataCenter"`
	PoolName      string `json:"defaultWorkerPoolName"`
	WorkerNum     int    `json:"workerNum"`
	Public        bool   `json:"publicServiceEndpoint"`
	Private       bool   `json:"privateSeviceEndpoint"` // IBM's spelling
	PodSubnet     string `json:"podSubnet,omitempty"`
	ServiceSubnet string `json:"serviceSubnet,omitempty"`
	classicMachine
	vlans
}

// clusterRef names a cluster in the body of a v2 call.
type clusterRef struct {
	Cluster string `json:"cluster"`
}

type clusterAction struct {
	Action  string `json:"action"`
	Force   bool   `json:"force,omitempty"`
	Version string `json:"version,omitempty"`
}

// CreateCluster cannot mark the cluster: no create call takes tags.
func (p *provider) CreateCluster(ctx context.Context, claim cloud.Claim) (string, error) {
	first := p.spec.Pools[0]
	version, public := releaseOf(p.spec.Version).String(), onByDefault(p.ibm.PublicEndpoint)
	if p.ibm.Classic {
		return p.create(ctx, at("/v1/clusters"), adapt.Overlay(p.spec.Extra, first.Extra), classicClusterRequest{
			Name: p.name, MasterVersion: version, PodSubnet: p.ibm.PodSubnet, ServiceSubnet: p.ibm.ServiceSubnet,
			Public: public, Private: adapt.Deref(p.ibm.PrivateEndpoint),
			PoolName: poolName(first), WorkerNum: sizeOf(first), classicMachine: machineOf(first),
			DataCenter: first.Zones[0].Name, vlans: vlansOf(first.Zones[0]),
		})
	}

	pool := p.vpcPool(first, claim)
	for _, zone := range first.Zones {
		pool.Zones = append(pool.Zones, vpcZone{ID: zone.Name, SubnetID: zone.Subnet})
	}
	extra := p.spec.Extra
	if len(first.Extra) > 0 {
		extra = adapt.Overlay(extra, spec.Values{"workerPool": map[string]any(first.Extra)})
	}
	return p.create(ctx, at("/v2/vpc/createCluster"), extra, vpcClusterRequest{
		Name: p.name, Provider: vpcProvider, KubeVersion: version, PodSubnet: p.ibm.PodSubnet, ServiceSubnet: p.ibm.ServiceSubnet,
		DisablePublic: !public, WorkerPool: pool,
	})
}

// create returns the id, which each create call names differently. The
// "non_critical_errors" that may come with it are no failure.
func (p *provider) create(ctx context.Context, r route, extra spec.Values, typed any) (string, error) {
	body, err := adapt.WithExtra(p.conn, typed, extra)
	if err != nil {
		return "", err
	}
	var created struct{ ID, WorkerPoolID, ClusterID string }
	err = p.call(ctx, post(r, json.RawMessage(body)), &created)
	return cmp.Or(created.ID, created.WorkerPoolID, created.ClusterID), err
}

func (p *provider) UpdateCluster(ctx context.Context, have cloud.Cluster, fields []string) error {
	switch {
	// The private endpoint goes first, so that the cluster is never left with none.
	case adapt.Changed(fields, fieldPrivateEndpoint) && adapt.Deref(p.ibm.PrivateEndpoint):
		return p.changeEndpoint(ctx, have.ID, enablePrivate)
	case adapt.Changed(fields, fieldPublicEndpoint) && onByDefault(p.ibm.PublicEndpoint):
		return p.changeEndpoint(ctx, have.ID, enablePublic)
	case adapt.Changed(fields, fieldPublicEndpoint):
		return p.changeEndpoint(ctx, have.ID, disablePublic)
	case adapt.Changed(fields, fieldWebhooks):
		return p.addWebhooks(ctx, have.ID)
	}
	return cloud.Errorf(cloud.Invalid, "IBM cannot change %v of a cluster", fields)
}

func (p *provider) DeleteCluster(ctx context.Context, have cloud.Cluster) error {
	return p.call(ctx, remove(at("/v1/clusters/{}", have.ID), "deleteResources", "false"), nil)
}

func onByDefault(flag *bool) bool { return flag == nil || *flag }
