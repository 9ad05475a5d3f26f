package cce

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

const (
	poolLabel = "cce.cloud.com/cce-nodepool"

	noCapacity = "ResourceInsufficient"
	noQuota    = "QuotaInsufficient"
	unexpected = "UnexpectedError"
)

type poolView = object[poolSpec, poolStatus]

func (s *service) createPool(c *call) (any, error) {
	req, err := decode[poolSpec](c, "NodePool")
	if err := cmp.Or(err, s.usable(c, "CCE.01403001")); err != nil {
		return nil, err
	}
	cl, name, spec := c.cluster, req.Metadata.Name, req.Spec
	if s.phase(cl, c.Now) != "Available" || s.fires(poolForbidden, cl.Name) {
		return nil, refuse("CCE.01403001", "the operation is forbidden")
	}
	spec.Template.OS = supportedSystem(spec.Template.OS)
	if s.name == otc {
		spec = spec.knownToOTC()
	}
	if err := cmp.Or(s.checkPool(c, name, spec, cl.target()), s.checkPoolNameFree(cl, name)); err != nil {
		return nil, err
	}
	p := cl.addPool(name, spec, c.Now)
	p.StaleUntil = c.Now.Add(s.world.Scale(staleStatus))
	s.fit(cl, p, c.Now, s.world.Takes(frame.PoolCreate, poolCreateTime))
	c.record("pool", name, p.ID, "create", false)
	view := s.viewPool(p, c.Now)
	if s.name == otc {
		view.Status.Creating, view.Status.Deleting = new(0), new(0)
	}
	return view, s.timeOut(cl)
}

// knownToOTC drops what only Huawei Cloud documents.
func (spec poolSpec) knownToOTC() poolSpec {
	t := &spec.Template
	spec.ScaleGroups, spec.RepairPolicy, spec.syncPolicies = nil, nil, syncPolicies{}
	t.Conditions, t.Hostname, t.EnterpriseProject, t.Partition = nil, hostnameConfig{}, "", ""
	t.WaitsForScript, t.NameTemplate, t.Components, t.NIC.Primary.Subnets = false, nil, nil, nil
	return spec
}

// identified gives an id to each scale group that is new, or is sent without its own and so made anew.
func identified(groups []scaleGroup) []scaleGroup {
	for i := range groups {
		groups[i].Metadata.UID = cmp.Or(groups[i].Metadata.UID, frame.UUID())
	}
	return groups
}

// supportedSystem swaps a retired system for its successor, as the service does without a word.
func supportedSystem(os string) string {
	if os == "EulerOS 2.5" {
		return "EulerOS 2.9"
	}
	return os
}

func (s *service) checkPoolNameFree(cl *cluster, name string) error {
	if slices.ContainsFunc(cl.Pools, func(p *pool) bool { return p.Name == name }) && !s.fires(duplicateNames, cl.Name) {
		return refuse("CCE.01409001", "nodepool %s already exists", name)
	}
	return nil
}

// addPool fills in a checked spec as the service does. The pool has no nodes yet.
func (cl *cluster) addPool(name string, spec poolSpec, now time.Time) *pool {
	t := &spec.Template
	spec.Type, spec.ScaleGroups = cmp.Or(spec.Type, "vm"), identified(spec.ScaleGroups)
	t.NIC.Primary.SubnetID = cmp.Or(t.NIC.Primary.SubnetID, cl.Spec.HostNetwork.Subnet)
	t.ExtendParam = withDefaults(t.ExtendParam, map[string]json.RawMessage{"maxPods": []byte("110")})
	t.Login.maskPassword()
	p := &pool{ID: frame.UUID(), Name: name, Spec: spec, Created: now}
	cl.Pools = append(cl.Pools, p)
	return p
}

func (l *login) maskPassword() {
	if l.UserPassword.Password != "" {
		l.UserPassword.Password = "******"
	}
}

// fit starts or removes nodes until the pool meets its target, and reports whether a working one was removed.
func (s *service) fit(cl *cluster, p *pool, now time.Time, takes time.Duration) (disruptive bool) {
	missing := p.Spec.Count - len(p.Nodes.Live())
	p.Shortage = ""
	switch {
	case missing <= 0:
		return p.Nodes.Shrink(p.Spec.Count, now, s.world.Scale(nodeDeleteTime))
	case s.world.Fire(frame.NoQuota, cl.Name):
		p.Shortage = noQuota
	case s.world.Fire(frame.NoCapacity, cl.Name), s.fires(soldOut, cl.Name):
		p.Shortage = noCapacity
	case s.fires(poolError, cl.Name):
		p.Shortage = unexpected
	default:
		zone := p.Spec.Template.Zone
		if zone == "random" { // all of one scale-out lands in the emptiest zone
			zone = slices.MinFunc(s.regionOf(cl).zones, func(a, b string) int { return len(p.Nodes.In(a)) - len(p.Nodes.In(b)) })
		}
		for range missing {
			s.world.Boot(cl.Name, p.addNode(zone, now), now, takes)
		}
	}
	return false
}

// force gives the pool a size at once, whatever faults are on.
func (p *pool) force(size int, now time.Time) {
	p.Spec.Count, p.Shortage = size, ""
	p.Nodes.Shrink(size, now, 0)
	for range size - len(p.Nodes.Live()) {
		p.addNode(p.Spec.Template.Zone, now)
	}
}

// phase is empty when the pool is at its target, and also for a while after a write.
func (p *pool) phase(now time.Time) string {
	has := func(phase string) bool {
		return slices.ContainsFunc(p.Nodes, func(n *frame.Node) bool { return nodePhase(n, now) == phase })
	}
	switch {
	case p.deleting():
		return "Deleting"
	case now.Before(p.StaleUntil):
		return ""
	case p.Shortage != "":
		return "SoldOut"
	case has("Build"), has("Deleting"):
		return "Synchronizing"
	case has("Installing"):
		return "Synchronized"
	case has("Error"):
		return "Error"
	}
	return ""
}

func (p *pool) labels() map[string]string {
	labels := withDefaults(p.Spec.Template.Labels, map[string]string{})
	labels[poolLabel] = p.Name
	return labels
}

func (s *service) viewPool(p *pool, now time.Time) poolView {
	spec, status := p.Spec, poolStatus{Phase: p.phase(now), Current: len(p.Nodes)}
	spec.Template.Labels = p.labels()
	if s.name == otc {
		spec.Template.Runtime.Name = cmp.Or(spec.Template.Runtime.Name, "null")
	} else {
		spec.Template.Runtime.Name = cmp.Or(spec.Template.Runtime.Name, "containerd")
		spec.syncPolicies = syncPolicies{"refresh", "refresh", "ignore"}.with(spec.syncPolicies)
		status.Creating, status.Deleting = new(p.count(now, frame.Booting)), new(p.count(now, frame.Deleting))
		status.Active, status.Conditions = new(p.count(now, frame.Ready)), p.conditions(status.Phase)
	}
	return poolView{Kind: "NodePool", APIVersion: "v3", Spec: spec, Status: status, Metadata: metadata{
		Name: p.Name, UID: p.ID, CreationTimestamp: stamp(p.Created),
	}}
}

func (p *pool) conditions(phase string) []condition {
	cause := condition{Status: "True"}
	switch t := p.Spec.Template; {
	case phase == "SoldOut" && p.Shortage == noQuota:
		cause.Type, cause.Message = noQuota, "insufficient ECS quota for flavor "+t.Flavor
	case phase == "SoldOut" && p.Shortage == unexpected:
		cause.Type, cause.Message = unexpected, "the agency may not use the key of the disks"
	case phase == "SoldOut":
		cause.Type, cause.Message = noCapacity, fmt.Sprintf("flavor %s is sold out in %s", t.Flavor, t.Zone)
	case phase == "Error":
		cause.Type, cause.Message = unexpected, nodeFailure
	default:
		return []condition{{Type: "Scalable", Status: "True"}, {Type: noQuota, Status: "False"}, {Type: noCapacity, Status: "False"}}
	}
	return []condition{{Type: "Scalable", Status: "False", Reason: cause.Type}, cause}
}

func (s *service) listPools(c *call) (any, error) {
	var views []poolView
	for _, p := range c.cluster.Pools {
		if s.world.Visible(p.Created, c.Now) {
			views = append(views, s.viewPool(p, c.Now))
		}
	}
	return listOf("List", views), nil
}

func (s *service) showPool(c *call) (any, error) { return s.viewPool(c.pool, c.Now), nil }

func (s *service) changeable(c *call) error {
	if c.pool.deleting() {
		return refuse("CCE.01403003", "nodepool %s is being deleted", c.pool.ID)
	}
	return s.usable(c, "CCE.01403001")
}

func (s *service) updatePool(c *call) (any, error) {
	req, err := frame.Decode[request[*poolUpdate]](c.Call)
	if err := cmp.Or(err, s.changeable(c)); err != nil {
		return nil, err
	}
	if req.Spec == nil {
		return nil, invalid("spec is required")
	}
	if s.name == otc && (req.Metadata.Name == "" || req.Spec.Template == nil) {
		return nil, invalid("metadata.name and spec.nodeTemplate are required")
	}
	if req.Spec.Type == "" && s.fires(poolTypeRequired, c.cluster.Name) {
		return nil, invalid("spec.type is required")
	}
	if err := s.change(c, cmp.Or(req.Metadata.Name, c.pool.Name), s.updated(c.pool.Spec, *req.Spec)); err != nil {
		return nil, err
	}
	return s.viewPool(c.pool, c.Now), nil
}

// change checks and applies a pool's new name and spec.
func (s *service) change(c *call, name string, spec poolSpec) error {
	p, old := c.pool, c.pool.Spec
	err := s.checkPool(c, name, spec, c.cluster.target()-old.Count)
	if name != p.Name {
		err = cmp.Or(err, s.checkPoolNameFree(c.cluster, name))
	}
	if err != nil {
		return err
	}
	owner, action := p.owner(), markOrUpdate(p.owner(), spec.Template.owner())
	if spec.Count != old.Count {
		action, p.StaleUntil = "resize", c.Now.Add(s.world.Scale(staleStatus))
	}
	if a, b := old.Template, spec.Template; !reflect.DeepEqual(a.machine(), b.machine()) {
		p.Retired = append(p.Retired, a)
	}
	p.Name, p.Spec = name, spec
	disruptive := s.fit(c.cluster, p, c.Now, s.world.Takes("pool-scale", poolScaleTime))
	c.Record(frame.Event{Cluster: c.cluster.Name, Kind: "pool", Name: name, ID: p.ID, Action: action, Owner: owner, Disruptive: disruptive})
	return nil
}

func (s *service) scalePool(c *call) (any, error) {
	req, err := decode[struct {
		Count  int      `json:"desiredNodeCount"`
		Groups []string `json:"scaleGroups"`
	}](c, "NodePool")
	if err := cmp.Or(err, s.changeable(c)); err != nil {
		return nil, err
	}
	spec := c.pool.Spec
	switch {
	case !slices.Equal(req.Spec.Groups, []string{"default"}):
		return nil, invalid("scaleGroups must name the scale group default")
	case req.Spec.Count == spec.Count:
		return nil, invalid("No scale task needed with desired node count %d", spec.Count)
	case req.Spec.Count > spec.Count && c.pool.count(c.Now, frame.Booting) > 0:
		return nil, refuse("CCE.01400023", "nodes cannot be created while the nodepool is scaling")
	}
	spec.Count = req.Spec.Count
	return struct{}{}, s.change(c, c.pool.Name, spec)
}

func (s *service) deletePool(c *call) (any, error) {
	if err := cmp.Or(s.usable(c, "CCE.01403009"), s.changeable(c)); err != nil {
		return nil, err
	}
	p := c.pool
	if p.count(c.Now, frame.Booting, frame.Deleting) > 0 {
		return nil, refuse("CCE.01403006", "nodepool %s has nodes that are being installed or deleted", p.ID)
	}
	takes := s.world.Takes("pool-delete", nodeDeleteTime)
	p.GoneAt = c.Now.Add(takes)
	c.record("pool", p.Name, p.ID, "delete", p.Nodes.Shrink(0, c.Now, takes))
	view := s.viewPool(p, c.Now)
	view.Status.JobID = s.startJob(c, "DeleteNodePool", p.ID, p.GoneAt, "")
	return view, nil
}
