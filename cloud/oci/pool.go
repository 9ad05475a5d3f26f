package oci

import (
	"cmp"
	"context"
	"slices"
	"strings"

	ce "github.com/oracle/oci-go-sdk/v65/containerengine"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/internal/field"
	"github.com/slipway/slipway/spec"
)

const poolRoute = "/nodePools/{nodePoolId}"

var (
	placementsAt = field.Path{"nodeConfigDetails", "placementConfigs"}
	cyclingAt    = field.Path{"nodePoolCyclingDetails", "isNodeCyclingEnabled"}
)

// poolStatus lists the keys of a pool's read that identify it, or that Oracle works out.
var poolStatus = []string{
	"id", "name", "clusterId", "kubernetesVersion", "lifecycleState", "lifecycleDetails", "systemTags",
	"nodeImageId", "nodeImageName", "nodeSource", "subnetIds", "quantityPerSubnet",
}

// livePool is a single read of a pool.
type livePool struct {
	ce.NodePool
	// raw holds all but the nodes, under Oracle's keys. It may be shared.
	raw  spec.Values
	etag string
}

func (l livePool) size() int { return adapt.Deref(adapt.Deref(l.NodeConfigDetails).Size) }

func (l livePool) zones() int { return len(adapt.Deref(l.NodeConfigDetails).PlacementConfigs) }

func (l livePool) cycles() bool { return cyclingAt.Get(field.Tree(l.raw)) == true }

type listedPool struct {
	ID, Name, ClusterID, CompartmentID string
	LifecycleState, LifecycleDetails   string
	FreeformTags                       map[string]string
}

func (p *provider) Pools(ctx context.Context, clusterID string) ([]cloud.Pool, error) {
	compartments, err := p.poolCompartments(ctx, clusterID)
	if err != nil {
		return nil, err
	}
	listed, err := inEach(ctx, p, compartments, p.poolsIn)
	var pools []cloud.Pool
	for _, live := range listed {
		if live.ClusterID == clusterID && live.LifecycleState != stateDeleted {
			pools = append(pools, cloud.Pool{
				ID: live.ID, Name: live.Name, Owner: live.FreeformTags[cloud.OwnerKey],
				Health: health(live.LifecycleState, &live.LifecycleDetails),
			})
		}
	}
	return pools, err
}

func (p *provider) poolsIn(ctx context.Context, compartment string) ([]listedPool, error) {
	return cloud.Shared(ctx, p.conn, "pools "+compartment, func(ctx context.Context) ([]listedPool, error) {
		request := p.fromEngine(ctx, "/nodePools", ce.ListNodePoolsRequest{CompartmentId: &compartment})
		return list(ctx, "node pools", request, func(pool listedPool) string { return pool.ID })
	})
}

func (p *provider) getPool(ctx context.Context, id string) (livePool, error) {
	request := p.fromEngine(ctx, poolRoute, ce.GetNodePoolRequest{NodePoolId: &id})
	reply, header, err := read[adapt.Whole[ce.NodePool]](ctx, "the node pool", request)
	if err != nil {
		return livePool{}, err
	}
	delete(reply.Raw, "nodes")
	live := livePool{reply.Typed, reply.Raw, header.Get("etag")}
	return live, present("node pool", id, adapt.Deref(live.Id), live.LifecycleState)
}

// poolRead is all that is read of a pool at one time.
type poolRead struct {
	livePool
	autoscaler autoscaler
}

func (p *provider) Pool(ctx context.Context, clusterID, id string) (cloud.Pool, error) {
	home, err := p.compartmentOf(ctx, clusterID)
	if err != nil {
		return cloud.Pool{}, err
	}
	work := subject{home, id, poolWork}
	live, open, err := p.readPool(ctx, clusterID, work)
	if own := adapt.Deref(live.CompartmentId); err == nil && own != "" && own != home {
		work.compartment = own
		live, open, err = p.readPool(ctx, clusterID, work)
	}
	if err != nil {
		return cloud.Pool{}, err
	}

	pool := p.observePool(live.livePool, home)
	p.observeScaling(&pool, live)
	if err := p.observeImage(ctx, &pool, live.livePool); err != nil {
		return cloud.Pool{}, adapt.Aside(err)
	}
	if err := p.observePatch(ctx, clusterID, &pool, live.livePool); err != nil {
		return cloud.Pool{}, adapt.Aside(err)
	}
	if err := p.observeOutdated(ctx, &pool, live.livePool); err != nil {
		return cloud.Pool{}, adapt.Aside(err)
	}
	if err := p.judgePool(ctx, &pool, live.NodePool, open, work); err != nil {
		return cloud.Pool{}, err
	}
	return pool, nil
}

// readPool lists open work first. The other way round, nodes that were seen
// booting would be taken for the victims of a request that ended since.
func (p *provider) readPool(ctx context.Context, clusterID string, s subject) (poolRead, workIndex, error) {
	open, err := p.openWork(ctx, s.compartment)
	if err != nil {
		return poolRead{}, nil, err
	}
	get := func(ctx context.Context) (live poolRead, err error) {
		if live.livePool, err = p.getPool(ctx, s.id); err == nil && p.mayAutoscale(live.livePool) {
			live.autoscaler, err = p.readAutoscaler(ctx, clusterID)
		}
		return live, err
	}
	live, err := during(ctx, p, s.id, open.of(s), get,
		func(live poolRead) bool { return inTransit(live.LifecycleState) })
	return live, open, err
}

// observePool leaves to its caller what takes further reads. home is the cluster's compartment.
func (p *provider) observePool(live livePool, home string) cloud.Pool {
	declared := adapt.DeclaredPool(p.cluster, adapt.Deref(live.Name))
	pool := cloud.Pool{
		ID: adapt.Deref(live.Id), Name: adapt.Deref(live.Name), Owner: live.FreeformTags[cloud.OwnerKey],
		Health:  health(live.LifecycleState, live.LifecycleDetails),
		Version: adapt.Deref(live.KubernetesVersion),
		Config:  spec.Pool{Flavor: adapt.Deref(live.NodeShape), Size: new(live.size()), OCI: &spec.OCIPool{}},
		Raw:     settingsOf(live, declared),
	}
	p.poolFields.Read(pool.Raw, declared, &pool.Config)
	pool.Config.Tags = usersTags(live.FreeformTags)
	pool.Unexpressed = p.poolFields.Unexpressed(pool.Raw, declared, readByCode...)
	if live.NodeConfigDetails == nil {
		const bySubnet = "a size that is counted by subnet"
		pool.Unexpressed, pool.NotCopied = append(pool.Unexpressed, bySubnet), []string{bySubnet}
	}

	have, want := pool.Config.OCI, adapt.Deref(declared.OCI)
	have.DefinedTags = usersDefinedTags(have.DefinedTags, want.DefinedTags)
	have.NodeDefinedTags = usersDefinedTags(have.NodeDefinedTags, want.NodeDefinedTags)
	have.SSHPublicKey = strings.TrimSpace(have.SSHPublicKey)
	if have.SSHPublicKey == strings.TrimSpace(want.SSHPublicKey) {
		have.SSHPublicKey = want.SSHPublicKey
	}
	if want.Compartment == "" && have.Compartment == home {
		have.Compartment = ""
	}
	observeScript(&pool, live, declared)
	p.observeZones(&pool, declared)
	for _, node := range live.Nodes {
		if node.LifecycleState != stateDeleted {
			pool.Nodes = append(pool.Nodes, cloud.Node{
				ID: adapt.Deref(node.Id), Zone: declaredZone(declared, adapt.Deref(node.AvailabilityDomain)).Name,
				Version: adapt.Deref(node.KubernetesVersion), Health: nodeHealth(node),
				Kube: cloud.KubeIdentity{ProviderID: adapt.Deref(node.Id), Address: adapt.Deref(node.PrivateIp)},
			})
		}
	}
	return pool
}

// readByCode lists what is not missing from a pool's description, although no field's path leads to it.
var readByCode = append([]string{
	"nodeShape", "nodeSourceDetails.sourceType", "nodeSourceDetails.imageId", "nodeMetadata." + userDataKey,
	"nodeConfigDetails.size", placementsAt.String(),
}, poolStatus...)

// settingsOf returns a copy of a read, shaped as the declared pool's create request is.
func settingsOf(live livePool, declared spec.Pool) spec.Values {
	raw := field.Clone(field.Tree(live.raw)).(field.Tree)
	cyclingAt.Remove(raw)
	if !strings.HasSuffix(adapt.Deref(live.NodeShape), ".Flex") {
		delete(raw, "nodeShapeConfig")
	}
	place := func(placement any) int {
		return slices.IndexFunc(declared.Zones,
			func(zone spec.Zone) bool { return isZone(domainOf(placement), zone.Name) })
	}
	// As a uint, the place of a zone that is not declared comes last.
	slices.SortStableFunc(placementsIn(raw), func(a, b any) int { return cmp.Compare(uint(place(a)), uint(place(b))) })
	return raw
}

func placementsIn(pool spec.Values) []any {
	placements, _ := placementsAt.Get(field.Tree(pool)).([]any)
	return placements
}

func domainOf(placement any) string {
	domain, _ := field.Path{"availabilityDomain"}.Get(placement).(string)
	return domain
}

func (p *provider) observeZones(pool *cloud.Pool, declared spec.Pool) {
	for _, entry := range placementsIn(pool.Raw) {
		placement, _ := entry.(field.Tree)
		want := declaredZone(declared, domainOf(placement))
		zone := spec.Zone{Name: want.Name}
		p.zoneFields.Read(placement, want, &zone)
		if placement["preemptibleNodeConfig"] == nil && zone.OCI != nil {
			zone.OCI.Preemptible = nil
		} else if placement["preemptibleNodeConfig"] != nil && adapt.Deref(zone.OCI).Preemptible == nil {
			zone.OCI = new(adapt.Deref(zone.OCI))
			zone.OCI.Preemptible = &spec.OCIPreemptible{PreserveBootVolume: new(false)}
		}
		pool.Config.Zones = append(pool.Config.Zones, zone)
		for _, setting := range p.zoneFields.Unexpressed(placement, want, "availabilityDomain") {
			pool.Unexpressed = append(pool.Unexpressed, setting+" in "+zone.Name)
		}
	}
	slices.SortFunc(pool.Config.Zones, func(a, b spec.Zone) int { return strings.Compare(a.Name, b.Name) })
}
