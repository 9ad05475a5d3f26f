package ibm

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

// How long the real cloud takes.
const (
	vpcMasterTime     = 20 * time.Minute
	classicMasterTime = 25 * time.Minute
	masterHealthLag   = 3 * time.Minute
	upgradeTime       = 20 * time.Minute
	refreshTime       = 5 * time.Minute
	clusterDeleteTime = 5 * time.Minute
	workerBootTime    = 11 * time.Minute
	workerReplaceTime = 6 * time.Minute
	workerDeleteTime  = 3 * time.Minute
	deletedWorkerTime = time.Hour // for which showDeleted lists it
	poolCreateTime    = 90 * time.Second
	poolNameTime      = 15 * time.Minute
	addonTime         = 5 * time.Minute
	tagLag            = 30 * time.Second
)

type cluster struct {
	ID, Name, Account, Group, Region string
	Classic                          bool
	DataCenter, VPC                  string
	PodSubnet, ServiceSubnet         string
	Public, Private                  bool // the service endpoints
	Minor                            int
	OpenShift                        bool
	Request                          json.RawMessage
	features

	Created, Deployed, Healthy time.Time
	DeployFails                bool
	Upgrade                    *upgrade
	Gone                       time.Time // set once it is being deleted
	// Refreshed is when the latest refresh of the master ends. RefreshDue is set by a change of endpoint.
	Refreshed  time.Time
	RefreshDue bool

	Pools    []*pool // deleted ones too; the first came with the cluster
	Addons   []*addon
	Webhooks []webhook
	Tags     []tag

	// Ordered numbers the workers. FixPacks counts those that new-patch has released.
	Ordered, FixPacks int `json:",omitempty"`
	// AutoscalerData is the autoscaler's ConfigMap, once it has been edited.
	AutoscalerData map[string]string `json:",omitempty"`

	hiddenLists int // worker lists that ibm-false-404 has yet to spoil
}

type upgrade struct {
	Minor     int
	Ends      time.Time
	RollsBack bool
}

type pool struct {
	ID, Name, Flavor, Isolation, OS string
	Size                            int // per zone
	Encrypted, Autoscaled           bool
	Stray                           bool // added behind the engine's back
	Unbalanced                      bool // automatic rebalancing is off
	poolSettings
	Labels, Taints map[string]string
	Zones          []attachment
	Workers        frame.Nodes
	Created        time.Time
	Gone           time.Time // set once it is being deleted
}

// attachment is a zone of a pool, as stored and as requests give it.
type attachment struct {
	ID          string `json:"id"`
	Subnet      string `json:"subnetID,omitempty"`
	PrivateVLAN string `json:"privateVlan,omitempty"`
	PublicVLAN  string `json:"publicVlan,omitempty"`
}

// Keys of a worker's notes: what it was built with, and whether it is being
// built again.
const (
	noteOS          = "os"
	noteSubnet      = "subnet"
	notePrivateVLAN = "privateVlan"
	notePublicVLAN  = "publicVlan"
	noteReloaded    = "reloaded"
	// notePublicOnly marks a worker that knows only the master's public endpoint.
	notePublicOnly = "publicOnly"
)

// settle brings a cluster up to date, and reports whether it still exists.
func (s *service) settle(cl *cluster, now time.Time) bool {
	if frame.Passed(cl.Gone, now) {
		s.clusters.Delete(cl.ID)
		return false
	}
	if u := cl.Upgrade; u != nil && frame.Passed(u.Ends, now) {
		if cl.Upgrade = nil; !u.RollsBack {
			cl.Minor = u.Minor
		}
	}
	for _, p := range cl.Pools {
		p.Workers = slices.DeleteFunc(p.Workers, func(n *frame.Node) bool {
			return frame.Passed(n.GoneAt, now.Add(-s.world.Scale(deletedWorkerTime)))
		})
		if s.world.Restock(cl.Name, p.Workers, now, s.world.Scale(workerBootTime)) {
			s.clusters.Put(cl.ID, cl)
		}
	}
	return true
}

// existing returns the clusters that pass a test and still exist.
func (s *service) existing(now time.Time, test func(*cluster) bool) []*cluster {
	return frame.Where(s.clusters.All(), func(cl *cluster) bool { return test(cl) && s.settle(cl, now) })
}

// lookup finds an account's cluster by id or by name. Of namesakes in several
// regions it takes the one in the given region, or else the oldest.
func (s *service) lookup(account, region, ref string, now time.Time) *cluster {
	if cl, found := s.clusters.Get(ref); found && cl.Account == account && s.settle(cl, now) {
		return cl
	}
	namesakes := s.existing(now, func(cl *cluster) bool { return cl.Account == account && cl.Name == ref })
	local, _ := frame.Find(namesakes, func(cl *cluster) bool { return cl.Region == region })
	return cmp.Or(append([]*cluster{local}, namesakes...)...)
}

func (cl *cluster) crn() string {
	return fmt.Sprintf("crn:v1:bluemix:public:containers-kubernetes:%s:a/%s:%s::", cl.Region, cl.Account, cl.ID)
}

func (cl *cluster) deleting() bool { return !cl.Gone.IsZero() }

func (cl *cluster) masterState(now time.Time) string {
	switch {
	case cl.deleting():
		return "deleting"
	case now.Before(cl.Deployed):
		return "deploying"
	case cl.DeployFails:
		return "deploy_failed"
	case cl.Upgrade != nil, now.Before(cl.Refreshed):
		return "updating"
	}
	return "deployed"
}

// masterUp reports whether the master serves, upgrading or not.
func (cl *cluster) masterUp(now time.Time) bool {
	return frame.Passed(cl.Deployed, now) && !cl.DeployFails
}

func (cl *cluster) state(now time.Time) (state, status string) {
	if master := cl.masterState(now); master != "deployed" {
		return master, ""
	}
	workers := cl.workers().Live()
	ready, failed := len(workers.Are(now, frame.Ready)), len(workers.Are(now, frame.Failed))
	switch {
	case ready == 0 && now.Before(cl.Healthy):
		return "deployed", ""
	case ready == 0 && failed == len(workers):
		return "critical", "No workers are ready"
	case failed > 0:
		return "warning", fmt.Sprintf("%d of %d workers have failed", failed, len(workers))
	case ready == 0:
		return "pending", "Workers are being provisioned"
	}
	return "normal", "All Workers Normal"
}

func (cl *cluster) livePools() []*pool {
	return frame.Where(cl.Pools, func(p *pool) bool { return p.Gone.IsZero() })
}

func (cl *cluster) workers() frame.Nodes {
	var all frame.Nodes
	for _, p := range cl.Pools {
		all = append(all, p.Workers...)
	}
	return all
}

func (cl *cluster) zoneNames() []string {
	var names []string
	for _, p := range cl.livePools() {
		names = append(names, p.zoneNames()...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// pool finds a pool by id, or by name while it lasts.
func (cl *cluster) pool(ref string, now time.Time) *pool {
	p, _ := frame.Find(cl.Pools, func(p *pool) bool { return p.ID == ref || p.Name == ref && !frame.Passed(p.Gone, now) })
	return p
}

func (p *pool) zoneNames() []string { return each(p.Zones, func(a attachment) string { return a.ID }) }

func (p *pool) zone(id string) *attachment {
	if i := slices.Index(p.zoneNames(), id); i >= 0 {
		return &p.Zones[i]
	}
	return nil
}

const ownerTag = frame.OwnerKey + ":"

// owner is the cluster's tag or, failing that, the label that it was created with.
func (cl *cluster) owner() string {
	if t, found := frame.Find(cl.Tags, tag.marksOwner); found {
		return strings.TrimPrefix(t.Name, ownerTag)
	}
	if first := cl.Pools[0]; first.Gone.IsZero() {
		return first.Labels[frame.OwnerKey]
	}
	return ""
}

func (cl *cluster) ownerOf(p *pool) string {
	if p.Stray {
		return p.Labels[frame.OwnerKey]
	}
	return cmp.Or(p.Labels[frame.OwnerKey], cl.owner())
}
