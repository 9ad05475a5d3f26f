package ibm

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/spec"
)

// poolReply holds both shapes of a pool.
type poolReply struct {
	ID               string            `json:"id"`
	Labels           map[string]string `json:"labels"`
	AutoscaleEnabled bool              `json:"autoscaleEnabled"`
	Zones            []zoneReply       `json:"zones"`

	// Classic.
	Name        string `json:"name"`
	MachineType string `json:"machineType"`
	SizePerZone int    `json:"sizePerZone"`
	State       string `json:"state"`

	// VPC.
	PoolName    string            `json:"poolName"`
	Flavor      string            `json:"flavor"`
	WorkerCount int               `json:"workerCount"`
	Taints      map[string]string `json:"taints"`
	Lifecycle   lifecycle         `json:"lifecycle"`
	DiskKey     rootKey           `json:"workerVolumeEncryption"`

	raw spec.Values
}

func (r *poolReply) UnmarshalJSON(data []byte) error {
	type fields poolReply
	return cmp.Or(json.Unmarshal(data, (*fields)(r)), json.Unmarshal(data, &r.raw))
}

func (r poolReply) id() string       { return r.ID }
func (r poolReply) name() string     { return cmp.Or(r.Name, r.PoolName) }
func (r poolReply) autoscaled() bool { return r.AutoscaleEnabled && !r.gone() }

func (r poolReply) size() int { return cmp.Or(r.SizePerZone, r.WorkerCount) }

type zoneReply struct {
	ID string `json:"id"`
	vlans
	WorkerCount int `json:"workerCount"`
	// Autobalance is turned off when a worker is removed by hand. Only v2 shows it.
	Autobalance *bool `json:"autobalanceEnabled"`
	Subnets     []struct {
		ID      string `json:"id"`
		Primary bool   `json:"primary"`
	} `json:"subnets"`
}

func (z zoneReply) unbalanced() bool { return z.Autobalance != nil && !*z.Autobalance }

type lifecycle struct {
	DesiredState   string `json:"desiredState"`
	ActualState    string `json:"actualState"`
	Message        string `json:"message"`
	MessageDetails string `json:"messageDetails"`
	Pending        string `json:"pendingOperation"`
	System         string `json:"actualOperatingSystem"`
}

// gone is needed because IBM goes on answering for a deleted pool.
func (r poolReply) gone() bool { return cmp.Or(r.State, r.Lifecycle.ActualState) == "deleted" }

func (r poolReply) summary() cloud.Pool {
	status := cmp.Or(r.State, r.Lifecycle.DesiredState)
	health := cloud.Health{State: cloud.Updating, Detail: adapt.Words(status, r.Lifecycle.ActualState)}
	switch status {
	case "active":
		health.State = cloud.Ready
	case "deleting", "deleted":
		health.State = cloud.Deleting
	}
	return cloud.Pool{ID: r.ID, Name: r.name(), Owner: r.Labels[cloud.OwnerKey], Health: health}
}

func (p *provider) listPools(ctx context.Context, clusterID string) ([]poolReply, error) {
	if p.ibm.Classic {
		return shared[poolReply](ctx, p, get(at("/v1/clusters/{}/workerpools", clusterID)))
	}
	return shared[poolReply](ctx, p, get(at("/v2/vpc/getWorkerPools"), "cluster", clusterID))
}

func (p *provider) Pools(ctx context.Context, clusterID string) ([]cloud.Pool, error) {
	entries, err := p.listPools(ctx, clusterID)
	var pools []cloud.Pool
	for _, entry := range entries {
		if !entry.gone() {
			pools = append(pools, entry.summary())
		}
	}
	return pools, err
}

func (p *provider) findPool(ctx context.Context, clusterID, id string) (poolReply, error) {
	entries, err := p.listPools(ctx, clusterID)
	if err != nil && !cloud.Is(err, cloud.NotFound) {
		return poolReply{}, err
	}
	if i := slices.IndexFunc(entries, func(entry poolReply) bool { return entry.ID == id && !entry.gone() }); i >= 0 {
		return entries[i], nil
	}

	ask := get(at("/v2/vpc/getWorkerPool"), "cluster", clusterID, "workerpool", id)
	if p.ibm.Classic {
		ask = get(poolRoute(clusterID, id))
	}
	reply, err := read[poolReply](ctx, p, ask)
	switch {
	case err != nil:
		return reply, err
	case reply.ID != id:
		return reply, adapt.Same("worker pool", id, reply.ID)
	case reply.gone():
		return reply, cloud.Errorf(cloud.NotFound, "worker pool %s is deleted", id)
	}
	return reply, nil
}

// readPool adds to a classic pool what only v2 shows of it.
func (p *provider) readPool(ctx context.Context, clusterID, id string) (poolReply, error) {
	reply, err := p.findPool(ctx, clusterID, id)
	if err != nil || !p.ibm.Classic || reply.summary().State == cloud.Deleting {
		return reply, err
	}
	v2, err := read[poolReply](ctx, p, get(at("/v2/getWorkerPool"), "cluster", clusterID, "workerpool", id))
	if err := cmp.Or(err, adapt.Same("worker pool", id, v2.ID)); err != nil {
		return reply, err
	}
	reply.Taints, reply.raw, reply.Zones = v2.Taints, adapt.Overlay(v2.raw, reply.raw), slices.Clone(reply.Zones)
	for i, zone := range reply.Zones {
		reply.Zones[i].Autobalance = adapt.Find(v2.Zones, func(z zoneReply) bool { return z.ID == zone.ID }).Autobalance
	}
	return reply, nil
}

func (p *provider) Pool(ctx context.Context, clusterID, id string) (cloud.Pool, error) {
	reply, err := p.readPool(ctx, clusterID, id)
	if err != nil {
		return cloud.Pool{}, err
	}
	pool := reply.summary()
	pool.Hidden = p.poolFields.Hidden()
	if p.ibm.Classic && len(reply.Taints) == 0 {
		// Seeing no taints on a classic pool does not prove that IBM would show them.
		pool.Hidden = append(pool.Hidden, adapt.FieldTaints)
	}
	if err := p.observePoolSettings(ctx, reply, &pool); err != nil {
		return cloud.Pool{}, err
	}
	if err := p.observeWorkers(ctx, clusterID, &pool); err != nil {
		return cloud.Pool{}, err
	}
	if err := p.observeScaling(ctx, clusterID, reply, &pool); err != nil {
		return cloud.Pool{}, err
	}
	if pool.State == cloud.Ready {
		observeBalance(reply, &pool)
	}
	return pool, nil
}

// observeBalance says what the list of workers does not: which are on their way, and that none is.
func observeBalance(reply poolReply, pool *cloud.Pool) {
	size := sizeOf(pool.Config)
	for _, zone := range reply.Zones {
		switch {
		case reply.AutoscaleEnabled:
			for range min(zone.WorkerCount, mostWorkers) - workersIn(*pool, zone.ID) {
				ordered := cloud.Health{State: cloud.Creating, Detail: "ordered, and not listed yet"}
				pool.Nodes = append(pool.Nodes, cloud.Node{Zone: zone.ID, Health: ordered})
			}
		case zone.unbalanced() && zone.WorkerCount != size:
			// A mend fills a zone. To empty one is a person's decision.
			if pool.State == cloud.Stopped {
				continue
			}
			pool.State = cloud.Failed
			if zone.WorkerCount > size {
				pool.State = cloud.Stopped
			}
			pool.Detail = fmt.Sprintf("%s has %d of %d workers, and IBM has stopped rebalancing the pool", zone.ID,
				zone.WorkerCount, size)
			pool.Problem = cloud.Errorf(cloud.Unhealthy, "%s", pool.Detail).WithHint(rebalanceHint)
		}
	}
}

const (
	mostWorkers   = 500
	rebalanceHint = "run ibmcloud ks worker-pool rebalance, or give sizePerZone the count of the fullest zone"
)

// workersIn counts a zone's workers, but for those that are being deleted.
func workersIn(pool cloud.Pool, zone string) (count int) {
	for _, node := range pool.Nodes {
		if node.Zone == zone && node.State != cloud.Deleting {
			count++
		}
	}
	return count
}
