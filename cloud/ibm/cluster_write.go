package ibm

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/spec"
)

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
// It makes the first pool too, under other keys than any later one.
func (p *provider) CreateCluster(ctx context.Context, claim cloud.Claim) (string, error) {
	pool, err := p.poolRequest(ctx, nil, p.spec.Pools[0], claim.Owner)
	if err != nil {
		return "", err
	}
	path, shape := "/v2/vpc/createCluster", p.vpcClusterRequest
	if p.ibm.Classic {
		path, shape = "/v1/clusters", p.classicClusterRequest
	}
	request, extra := shape(pool)
	request["name"] = p.name
	move(pool, "entitlement", request, "defaultWorkerPoolEntitlement")
	request, err = p.clusterFields.Create(request, p.spec.Settings)
	if err != nil {
		return "", err
	}
	return p.create(ctx, at(path), request, extra)
}

func (p *provider) vpcClusterRequest(pool spec.Values) (request, extra spec.Values) {
	first := p.spec.Pools[0]
	var zones []vpcZone
	for _, zone := range first.Zones {
		zones = append(zones, vpcZone{ID: zone.Name, SubnetID: zone.Subnet})
	}
	pool["zones"] = zones
	move(pool, "hostPool", pool, "hostPoolID")
	extra = p.spec.Extra
	if len(first.Extra) > 0 {
		extra = adapt.Overlay(extra, spec.Values{"workerPool": map[string]any(first.Extra)})
	}
	return spec.Values{
		"provider": vpcProvider, "kubeVersion": releaseOf(p.spec.Version).String(),
		"disablePublicServiceEndpoint": false, "workerPool": pool,
	}, extra
}

// classicClusterRequest has the first pool's keys beside the cluster's, and takes one zone and no labels.
func (p *provider) classicClusterRequest(pool spec.Values) (request, extra spec.Values) {
	first := p.spec.Pools[0]
	move(pool, "name", pool, "defaultWorkerPoolName")
	move(pool, "sizePerZone", pool, "workerNum")
	delete(pool, "labels")
	delete(pool, "zones")
	network := vlansOf(first.Zones[0])
	pool["dataCenter"], pool["privateVlan"] = first.Zones[0].Name, network.Private
	if network.Public != "" {
		pool["publicVlan"] = network.Public
	}
	pool["masterVersion"] = releaseOf(p.spec.Version).String()
	pool["publicServiceEndpoint"], pool["privateSeviceEndpoint"] = true, false // IBM's spelling
	return pool, adapt.Overlay(p.spec.Extra, first.Extra)
}

func move(from spec.Values, key string, to spec.Values, newKey string) {
	if value, set := from[key]; set {
		delete(from, key)
		to[newKey] = value
	}
}

// create returns the id, which each create call names differently. The
// "non_critical_errors" that may come with it are no failure.
func (p *provider) create(ctx context.Context, r route, request, extra spec.Values) (string, error) {
	body, err := adapt.WithExtra(p.conn, request, extra)
	if err != nil {
		return "", err
	}
	var created struct{ ID, WorkerPoolID, ClusterID string }
	err = p.call(ctx, post(r, json.RawMessage(body)), &created)
	return cmp.Or(created.ID, created.WorkerPoolID, created.ClusterID), err
}

// UpdateCluster sends one field: IBM has a call for each.
func (p *provider) UpdateCluster(ctx context.Context, have cloud.Cluster, fields []string) error {
	changed := func(field string) bool { return adapt.Changed(fields, field) }
	ref := clusterRef{have.ID}
	switch {
	// The private endpoint goes first, so that the cluster is never left with none.
	case changed(fieldPrivateEndpoint) && adapt.Deref(p.ibm.PrivateEndpoint):
		return p.changeEndpoint(ctx, have.ID, enablePrivate)
	case changed(fieldPublicEndpoint) && onByDefault(p.ibm.PublicEndpoint):
		return p.changeEndpoint(ctx, have.ID, enablePublic)
	case changed(fieldPublicEndpoint):
		return p.changeEndpoint(ctx, have.ID, disablePublic)
	case changed(fieldSecureByDefault):
		// Until now the workers could reach the internet, and unless the spec says otherwise they still can.
		return p.call(ctx, post(at("/network/v2/secure-by-default/enable"), struct {
			clusterRef
			Open bool `json:"disableOutboundTrafficProtection"`
		}{ref, !adapt.Deref(p.ibm.OutboundTrafficProtection)}), nil)
	case changed(fieldOutbound):
		return p.call(ctx, post(at("/network/v2/outbound-traffic-protection"), struct {
			clusterRef
			Operation string `json:"operation"`
		}{ref, verb(p.ibm.OutboundTrafficProtection) + "-outbound-protection"}), nil)
	case changed(fieldImageSecurity):
		return p.call(ctx, post(at("/v2/{}", verb(p.ibm.ImageSecurity)+"ImageSecurity"), ref), nil)
	case changed(fieldSecretsKey):
		return p.enableKMS(ctx, have.ID)
	case changed(fieldSubnets):
		return p.addSubnets(ctx, have.ID)
	case changed(fieldWebhooks):
		return p.addWebhooks(ctx, have.ID)
	}
	return cloud.Errorf(cloud.Invalid, "IBM cannot change %v of a cluster", fields)
}

func verb(on *bool) string {
	if adapt.Deref(on) {
		return "enable"
	}
	return "disable"
}

func (p *provider) addSubnets(ctx context.Context, clusterID string) error {
	resources, err := p.resources(ctx, clusterID)
	if err != nil {
		return err
	}
	var added []string
	for _, vlan := range resources.VLANs {
		for _, subnet := range vlan.Subnets {
			added = append(added, subnet.ID)
		}
	}
	for _, id := range p.ibm.Subnets {
		if slices.Contains(added, id) {
			continue
		}
		if err := p.call(ctx, put(at("/v1/clusters/{}/subnets/{}", clusterID, id), nil), nil); err != nil {
			return err
		}
	}
	return nil
}

func (p *provider) DeleteCluster(ctx context.Context, have cloud.Cluster) error {
	return p.call(ctx, remove(at("/v1/clusters/{}", have.ID), "deleteResources",
		strconv.FormatBool(p.ibm.DeleteStorage)), nil)
}

func onByDefault(flag *bool) bool { return flag == nil || *flag }
