package ibm

import (
	"maps"
	"slices"
	"time"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

type poolCommon struct {
	ID               string            `json:"id"`
	Isolation        string            `json:"isolation"`
	OperatingSystem  string            `json:"operatingSystem"`
	Labels           map[string]string `json:"labels"`
	IsBalanced       bool              `json:"isBalanced"`
	AutoscaleEnabled bool              `json:"autoscaleEnabled"`
}

type poolV1 struct {
	poolCommon
	Name            string       `json:"name"`
	MachineType     string       `json:"machineType"`
	SizePerZone     int          `json:"sizePerZone"`
	Region          string       `json:"region"`
	State           string       `json:"state"`
	ReasonForDelete string       `json:"reasonForDelete"`
	Zones           []poolZoneV1 `json:"zones"`
}

type poolZoneV1 struct {
	ID          string `json:"id"`
	PrivateVLAN string `json:"privateVlan"`
	PublicVLAN  string `json:"publicVlan"`
	WorkerCount int    `json:"workerCount"`
}

type poolV2 struct {
	poolCommon
	poolSettingsView
	PoolName    string            `json:"poolName"`
	Flavor      string            `json:"flavor"`
	VPCID       string            `json:"vpcID,omitempty"`
	Provider    string            `json:"provider"`
	WorkerCount int               `json:"workerCount"`
	Taints      map[string]string `json:"taints"`
	Lifecycle   lifecycle         `json:"lifecycle"`
	Zones       []poolZoneV2      `json:"zones"`
}

type lifecycle struct {
	DesiredState string `json:"desiredState"`
	ActualState  string `json:"actualState"`
}

type poolZoneV2 struct {
	ID                 string       `json:"id"`
	WorkerCount        int          `json:"workerCount"`
	AutobalanceEnabled bool         `json:"autobalanceEnabled"`
	Messages           []string     `json:"messages"`
	Subnets            []poolSubnet `json:"subnets,omitempty"`
}

type poolSubnet struct {
	ID      string `json:"id"`
	Primary bool   `json:"primary"`
}

func (p *pool) state(now time.Time) string {
	switch {
	case p.Gone.IsZero():
		return "active"
	case now.Before(p.Gone):
		return "deleting"
	}
	return "deleted"
}

func (p *pool) shownFlavor() string {
	if p.Encrypted {
		return p.Flavor + ".encrypted"
	}
	return p.Flavor
}

func (p *pool) shownZones(now time.Time) []attachment {
	if frame.Passed(p.Gone, now) {
		return nil
	}
	return p.Zones
}

func (p *pool) count(zone string) int { return len(p.Workers.In(zone).Live()) }

func (p *pool) common() poolCommon {
	labels := map[string]string{"ibm-cloud.kubernetes.io/worker-pool-id": p.ID}
	maps.Copy(labels, p.Labels)
	return poolCommon{
		ID: p.ID, Isolation: p.Isolation, OperatingSystem: p.OS, Labels: labels, AutoscaleEnabled: p.Autoscaled,
		IsBalanced: !slices.ContainsFunc(p.Zones, func(a attachment) bool { return p.count(a.ID) != p.Size }),
	}
}

func (r *request) poolV1(p *pool) poolV1 {
	return poolV1{
		poolCommon: p.common(), Name: p.Name, MachineType: p.shownFlavor(), SizePerZone: p.Size,
		Region: r.cluster.Region, State: p.state(r.Now),
		Zones: each(p.shownZones(r.Now), func(a attachment) poolZoneV1 {
			return poolZoneV1{a.ID, a.PrivateVLAN, a.PublicVLAN, p.count(a.ID)}
		}),
	}
}

func (s *service) poolV2(r *request, p *pool) poolV2 {
	v := poolV2{
		poolCommon: p.common(), PoolName: p.Name, Flavor: p.shownFlavor(), VPCID: r.cluster.VPC, Provider: vpcProvider,
		WorkerCount: p.Size, Taints: p.Taints, Lifecycle: lifecycle{DesiredState: "active"}, Zones: []poolZoneV2{},
		poolSettingsView: p.view(r.cluster),
	}
	if !p.Gone.IsZero() {
		v.Lifecycle = lifecycle{"deleted", p.state(r.Now)}
	}
	for _, a := range p.shownZones(r.Now) {
		z := poolZoneV2{ID: a.ID, WorkerCount: p.count(a.ID), AutobalanceEnabled: !p.Unbalanced}
		if !r.cluster.Classic {
			z.Subnets = []poolSubnet{{a.Subnet, true}}
		}
		v.Zones = append(v.Zones, z)
	}
	if r.cluster.Classic {
		if v.Provider = "classic"; s.world.On(noClassicTaints) {
			v.Taints = nil
		}
	}
	return v
}

func (s *service) listedPools(r *request) []*pool {
	return frame.Where(r.cluster.Pools, func(p *pool) bool {
		return (!frame.Passed(p.Gone, r.Now) || s.world.On(deletedPoolsShow)) && s.world.Visible(p.Created, r.Now)
	})
}

// readPool finds a pool for a read. A deleted VPC pool still answers by id.
func (s *service) readPool(r *request) (*pool, error) {
	p := r.cluster.pool(r.poolRef, r.Now)
	if p == nil || !s.world.Visible(p.Created, r.Now) || frame.Passed(p.Gone, r.Now) && r.cluster.Classic && !s.world.On(deletedPoolsShow) {
		return nil, notFound("worker pool")
	}
	return p, nil
}

// checkRegion lets X-Region be left out.
func (r *request) checkRegion() error {
	if region := r.Header("X-Region"); region != "" && region != r.cluster.Region {
		return errNoCluster
	}
	return nil
}

func (s *service) listPoolsV1(r *request) (frame.Reply, error) {
	return ok(each(s.listedPools(r), r.poolV1))
}

func (s *service) listPoolsV2(r *request) (frame.Reply, error) {
	if err := r.checkRegion(); err != nil {
		return frame.Reply{}, err
	}
	return ok(each(s.listedPools(r), func(p *pool) poolV2 { return s.poolV2(r, p) }))
}

func (s *service) getPoolV1(r *request) (frame.Reply, error) {
	p, err := s.readPool(r)
	if err != nil {
		return frame.Reply{}, err
	}
	return ok(r.poolV1(p))
}

func (s *service) getPoolV2(r *request) (frame.Reply, error) {
	if err := r.checkRegion(); err != nil {
		return frame.Reply{}, err
	}
	p, err := s.readPool(r)
	if err != nil {
		return frame.Reply{}, err
	}
	return ok(s.poolV2(r, p))
}
