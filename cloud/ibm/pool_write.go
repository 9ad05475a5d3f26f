package ibm

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/spec"
)

type vpcZone struct {
	ID       string `json:"id"`
	SubnetID string `json:"subnetID"`
}

type classicZone struct {
	ID string `json:"id"`
	vlans
}

type vlans struct {
	Private string `json:"privateVlan"`
	Public  string `json:"publicVlan,omitempty"`
}

// poolRef names a pool in the body of a v2 call.
type poolRef struct {
	Cluster    string `json:"cluster"`
	WorkerPool string `json:"workerpool"`
}

func poolRoute(clusterID, id string) route {
	return at("/v1/clusters/{}/workerpools/{}", clusterID, id)
}

func zoneRoute(clusterID, poolID, zone string) route {
	return at("/v1/clusters/{}/workerpools/{}/zones/{}", clusterID, poolID, zone)
}

func poolName(pool spec.Pool) string        { return cmp.Or(pool.CloudName, pool.Name) }
func optionsOf(pool spec.Pool) spec.IBMPool { return adapt.Deref(pool.IBM) }

// sizeOf is the size to start at, for a pool that an autoscaler owns.
func sizeOf(pool spec.Pool) int {
	if pool.SizePerZone == nil {
		return adapt.Deref(pool.Autoscale).Min
	}
	return *pool.SizePerZone
}

// flavorOf takes a classic flavor as IBM shows it, too.
func flavorOf(pool spec.Pool) string { return strings.TrimSuffix(pool.Flavor, encryptedSuffix) }

func vlansOf(zone spec.Zone) vlans {
	block := adapt.Deref(zone.IBM)
	return vlans{Private: block.PrivateVLAN, Public: block.PublicVLAN}
}

// poolRequest lays what a pool declares over like, the settings of another pool or nil.
func (p *provider) poolRequest(
	ctx context.Context, like spec.Values, want spec.Pool, owner string,
) (spec.Values, error) {
	request := spec.Values{"flavor": want.Flavor, "vpcID": p.ibm.VPC, "workerCount": sizeOf(want)}
	if p.ibm.Classic {
		request = spec.Values{"machineType": flavorOf(want), "sizePerZone": sizeOf(want), "isolation": "public",
			"diskEncryption": true}
	}
	maps.Copy(request, like)
	request["name"], request["labels"], request["zones"] = poolName(want), adapt.Marked(want.Labels, owner), []vpcZone{}
	if flavorOf(want) != want.Flavor {
		request["diskEncryption"] = true
	}
	if crn := adapt.Deref(want.Encryption).DiskKey; crn != "" {
		key, err := p.rootKey(ctx, crn)
		if err != nil {
			return nil, err
		}
		request[keyDiskKey] = key
	}
	return p.poolFields.Create(request, want)
}

// CreatePool attaches no zone, so that taints, which no create call takes, are set before any worker starts.
func (p *provider) CreatePool(
	ctx context.Context, clusterID string, want spec.Pool, claim cloud.Claim,
) (string, error) {
	var like spec.Values
	if claim.Like != "" {
		other, err := p.readPool(ctx, clusterID, claim.Like)
		if err != nil {
			return "", adapt.Aside(err)
		}
		like = p.poolLike(other)
		for key := range want.Extra {
			delete(like, key)
		}
	}
	request, err := p.poolRequest(ctx, like, want, claim.Owner)
	if err != nil {
		return "", err
	}
	if p.ibm.Classic {
		return p.create(ctx, at("/v1/clusters/{}/workerpools", clusterID), request, want.Extra)
	}
	request["cluster"] = clusterID
	return p.create(ctx, at("/v2/vpc/createWorkerPool"), request, want.Extra)
}

// UpdatePool changes the size last, so that new workers start with all else in place.
func (p *provider) UpdatePool(
	ctx context.Context, clusterID string, have cloud.Pool, want spec.Pool, fields []string,
) error {
	ref, system := poolRef{clusterID, have.ID}, p.poolFields.Call("system")
	resize := slices.Contains(fields, cloud.FieldSize)
	switch {
	case adapt.Changed(fields, adapt.FieldTaints):
		taints := map[string]string{}
		for _, taint := range want.Taints {
			taints[taint.Key] = taint.Value + ":" + taint.Effect
		}
		return p.call(ctx, post(at("/v2/setWorkerPoolTaints"), struct {
			poolRef
			Taints map[string]string `json:"taints"`
		}{ref, taints}), nil)
	case adapt.Changed(fields, adapt.FieldLabels):
		return p.setLabels(ctx, ref, adapt.Marked(want.Labels, have.Owner))
	case system.Carries(fields):
		body, err := system.Update(spec.Values{"cluster": clusterID, "workerPool": have.ID}, want, fields, nil)
		if err != nil {
			return err
		}
		return p.call(ctx, post(at("/v2/setWorkerPoolOperatingSystem"), body), nil)
	case adapt.Changed(fields, adapt.FieldAutoscale), have.Config.Autoscale != nil && resize:
		return p.rescale(ctx, ref, have, want, resize)
	case resize:
		return p.resize(ctx, ref, have, sizeOf(want))
	}
	return cloud.Errorf(cloud.Invalid, "IBM cannot change %v of a pool", fields)
}

// resize rebalances a pool that has its size already. Either evens out the
// zones, which may remove workers only where the plan showed a shrink.
func (p *provider) resize(ctx context.Context, ref poolRef, have cloud.Pool, size int) error {
	for _, zone := range have.Config.Zones {
		if workers := workersIn(have, zone.Name); workers > size && size >= sizeOf(have.Config) {
			return cloud.Errorf(cloud.Invalid, "bringing pool %s to %d workers a zone would remove some: %s has %d",
				have.Name, size, zone.Name, workers).WithHint(rebalanceHint)
		}
	}
	// A rebalance goes by IBM's own count, which have does not show once an autoscaler has moved the zones.
	live, err := p.findPool(ctx, ref.Cluster, have.ID)
	if err != nil {
		return err
	}
	if size == live.size() {
		return p.call(ctx, post(at("/v2/rebalanceWorkerPool"), ref), nil)
	}
	return p.shrinking(ctx, ref.Cluster, patch(poolRoute(ref.Cluster, have.ID), struct {
		State       string `json:"state"`
		SizePerZone int    `json:"sizePerZone"`
	}{"resizing", size}))
}

func (p *provider) MarkPool(ctx context.Context, clusterID string, have cloud.Pool, owner string) error {
	return p.setLabels(ctx, poolRef{clusterID, have.ID}, adapt.Marked(have.Config.Labels, owner))
}

// setLabels replaces all custom labels.
func (p *provider) setLabels(ctx context.Context, pool poolRef, labels map[string]string) error {
	return p.call(ctx, patch(poolRoute(pool.Cluster, pool.WorkerPool), struct {
		State  string            `json:"state"`
		Labels map[string]string `json:"labels"`
	}{"labels", labels}), nil)
}

func (p *provider) DeletePool(ctx context.Context, clusterID string, have cloud.Pool) error {
	if have.Autoscaled || have.Config.Autoscale != nil {
		// Its entry goes even if IBM has yet to act on it.
		return p.release(ctx, clusterID, []poolReply{{ID: have.ID, Name: have.Name}})
	}
	return p.shrinking(ctx, clusterID, remove(poolRoute(clusterID, have.ID)))
}

func (p *provider) AttachZone(
	ctx context.Context, clusterID string, have cloud.Pool, _ spec.Pool, zone spec.Zone,
) error {
	if !p.ibm.Classic {
		// IBM's own clients disagree on the key that names the pool.
		return p.call(ctx, post(at("/v2/vpc/createWorkerPoolZone"), struct {
			poolRef
			WorkerPoolID string `json:"workerPoolID"`
			vpcZone
		}{poolRef{clusterID, have.ID}, have.ID, vpcZone{zone.Name, zone.Subnet}}), nil)
	}
	network := vlansOf(zone)
	i := slices.IndexFunc(have.Config.Zones, func(attached spec.Zone) bool { return attached.Name == zone.Name })
	if i < 0 {
		return p.call(ctx, post(at("/v1/clusters/{}/workerpools/{}/zones", clusterID, have.ID),
			classicZone{zone.Name, network}), nil)
	}
	// What the spec does not declare stays as it is.
	network.Public = cmp.Or(network.Public, vlansOf(have.Config.Zones[i]).Public)
	return p.call(ctx, patch(zoneRoute(clusterID, have.ID, zone.Name), network), nil)
}

func (p *provider) DetachZone(ctx context.Context, clusterID string, have cloud.Pool, _ spec.Pool, zone string) error {
	return p.shrinking(ctx, clusterID, remove(zoneRoute(clusterID, have.ID, zone)))
}

// shrinking sends a write that may take workers away. IBM's refusal to leave
// too few of them is final only when none is on its way.
func (p *provider) shrinking(ctx context.Context, clusterID string, r request) error {
	err := p.call(ctx, r, nil)
	refusal := cloud.AsError(err)
	if refusal == nil || refusal.Code != codeTooFewWorkers {
		return err
	}
	workers, err := p.listWorkers(ctx, clusterID)
	if err != nil || slices.ContainsFunc(workers, func(w worker) bool { return w.State == cloud.Creating }) {
		refusal.Class = cloud.Busy
	}
	return refusal
}
