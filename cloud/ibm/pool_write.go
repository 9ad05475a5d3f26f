package ibm

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/spec"
)

type vpcPoolRequest struct {
	Cluster         string            `json:"cluster,omitempty"`
	Name            string            `json:"name"`
	Flavor          string            `json:"flavor"`
	VPCID           string            `json:"vpcID"`
	WorkerCount     int               `json:"workerCount"`
	OperatingSystem string            `json:"operatingSystem,omitempty"`
	Labels          map[string]string `json:"labels"`
	Zones           []vpcZone         `json:"zones"`
}

type vpcZone struct {
	ID       string `json:"id"`
	SubnetID string `json:"subnetID"`
}

type classicPoolRequest struct {
	Name        string            `json:"name"`
	SizePerZone int               `json:"sizePerZone"`
	Labels      map[string]string `json:"labels"`
	Zones       []classicZone     `json:"zones"`
	classicMachine
}

type classicMachine struct {
	MachineType     string `json:"machineType"`
	Isolation       string `json:"isolation"`
	DiskEncryption  bool   `json:"diskEncryption"`
	OperatingSystem string `json:"operatingSystem,omitempty"`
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
func sizeOf(pool spec.Pool) int             { return adapt.Deref(pool.SizePerZone) }
func optionsOf(pool spec.Pool) spec.IBMPool { return adapt.Deref(pool.IBM) }

// flavorOf takes a classic flavor as IBM shows it, too.
func flavorOf(pool spec.Pool) string { return strings.TrimSuffix(pool.Flavor, encryptedSuffix) }

func vlansOf(zone spec.Zone) vlans {
	block := adapt.Deref(zone.IBM)
	return vlans{Private: block.PrivateVLAN, Public: block.PublicVLAN}
}

func machineOf(pool spec.Pool) classicMachine {
	options := optionsOf(pool)
	machine := classicMachine{
		MachineType: flavorOf(pool), Isolation: "public",
		DiskEncryption: onByDefault(options.DiskEncryption), OperatingSystem: options.OperatingSystem,
	}
	if adapt.Deref(options.Dedicated) {
		machine.Isolation = "private"
	}
	return machine
}

func (p *provider) vpcPool(pool spec.Pool, claim cloud.Claim) vpcPoolRequest {
	return vpcPoolRequest{
		Name: poolName(pool), Flavor: pool.Flavor, VPCID: p.ibm.VPC, WorkerCount: sizeOf(pool),
		OperatingSystem: optionsOf(pool).OperatingSystem, Labels: adapt.Marked(pool.Labels, claim.Owner), Zones: []vpcZone{},
	}
}

// CreatePool attaches no zone, so that taints, which no create call takes, are set before any worker starts.
func (p *provider) CreatePool(ctx context.Context, clusterID string, want spec.Pool, claim cloud.Claim) (string, error) {
	if claim.Like != "" {
		var err error
		if want, err = p.like(ctx, clusterID, claim.Like, want); err != nil {
			return "", err
		}
	}
	if p.ibm.Classic {
		return p.create(ctx, at("/v1/clusters/{}/workerpools", clusterID), want.Extra, classicPoolRequest{
			Name: poolName(want), SizePerZone: sizeOf(want), classicMachine: machineOf(want),
			Labels: adapt.Marked(want.Labels, claim.Owner), Zones: []classicZone{},
		})
	}
	pool := p.vpcPool(want, claim)
	pool.Cluster = clusterID
	return p.create(ctx, at("/v2/vpc/createWorkerPool"), want.Extra, pool)
}

// UpdatePool changes the size last, so that new workers start with all else in place.
func (p *provider) UpdatePool(ctx context.Context, clusterID string, have cloud.Pool, want spec.Pool, fields []string) error {
	ref := poolRef{clusterID, have.ID}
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
	case adapt.Changed(fields, fieldOperatingSystem):
		return p.call(ctx, post(at("/v2/setWorkerPoolOperatingSystem"), map[string]string{
			"cluster": clusterID, "workerPool": have.ID, "operatingSystem": optionsOf(want).OperatingSystem,
		}), nil)
	case slices.Contains(fields, cloud.FieldSize):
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
	if size == sizeOf(have.Config) {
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
	return p.shrinking(ctx, clusterID, remove(poolRoute(clusterID, have.ID)))
}

func (p *provider) AttachZone(ctx context.Context, clusterID string, have cloud.Pool, _ spec.Pool, zone spec.Zone) error {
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
		return p.call(ctx, post(at("/v1/clusters/{}/workerpools/{}/zones", clusterID, have.ID), classicZone{zone.Name, network}), nil)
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
