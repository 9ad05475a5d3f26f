package vkcs

import (
	"cmp"
	"slices"
	"time"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

func (s *service) gen2GroupRoutes() []frame.Route {
	return []frame.Route{
		{Pattern: "GET /clusters/{cluster}/node-groups", Handle: on(s.findCluster, s.listGen2Groups), Empty: gen2GroupList{Groups: []gen2GroupView{}}},
		{Pattern: "GET /clusters/{cluster}/node-groups/{group}", Handle: on(s.findGroup, s.getGen2Group)},
		{Pattern: "POST /node-groups", Handle: on(frame.Decode[gen2GroupRequest], s.createGen2Group)},
		{Pattern: "GET /node-groups/{group}", Handle: on(s.findGroup, s.getGen2Group)},
		{Pattern: "PATCH /node-groups/{group}", Handle: onBody(s.findGroup, s.patchGen2Group)},
		{Pattern: "DELETE /node-groups/{group}", Handle: on(s.findGroup, s.deleteGen2Group)},
		{Pattern: "POST /node-groups/{group}/nodes:batchDelete", Handle: onBody(s.findGroup, s.deleteGen2Nodes)},
		{Pattern: "GET /node-groups/{group}/nodes", Handle: on(s.findGroup, s.listGen2Nodes), Empty: gen2NodeList{[]gen2Node{}}},
	}
}

// gen2GroupSpec leaves nil what a request does not mention.
type gen2GroupSpec struct {
	Name   string            `json:"name"`
	Zones  []string          `json:"zones"`
	Engine *vmEngine         `json:"vm_engine"`
	Scale  *scaleSpec        `json:"scale_spec"`
	Disk   *diskSpec         `json:"disk_type"`
	Chunk  *int              `json:"parallel_upgrade_chunk"`
	Labels map[string]string `json:"labels"`
	Taints []taint           `json:"taints"`

	SecurityGroups []string `json:"extra_security_groups"`
	Tuning         tuning   `json:"node_tuning,omitempty"`
}

type scaleSpec struct {
	Fixed *fixedScale `json:"fixed_scale,omitempty"`
	Auto  *autoScale  `json:"auto_scale,omitempty"`
}

type fixedScale struct {
	Size int `json:"size"`
}

type autoScale struct {
	Min  int `json:"min_size"`
	Max  int `json:"max_size"`
	Size int `json:"size"`
}

type diskSpec struct {
	Cinder cinderVolume `json:"cinder_volume_type"`
}

type cinderVolume struct {
	Type string `json:"type"`
	Size int    `json:"size"`
}

type gen2GroupRequest struct {
	ClusterID string        `json:"cluster_id"`
	Spec      gen2GroupSpec `json:"node_group_spec"`
}

type gen2GroupView struct {
	ID        string `json:"id"`
	UUID      string `json:"uuid"`
	ClusterID string `json:"cluster_id"`
	CreatedAt string `json:"created_at"`
	gen2GroupSpec
}

type gen2GroupList struct {
	Groups []gen2GroupView `json:"node_groups"`
	Token  string          `json:"next_page_token"`
}

func (g groupIn) gen2View(now time.Time) gen2GroupView {
	scale := scaleSpec{Fixed: &fixedScale{g.Count.at(now)}}
	if g.Autoscaled {
		scale = scaleSpec{Auto: &autoScale{g.Min, g.Max, g.Count.at(now)}}
	}
	return gen2GroupView{g.ID, g.UUID, g.cluster.ID, timestamp(g.Created), gen2GroupSpec{
		Name: g.Name, Zones: g.Zones, Engine: &vmEngine{flavorRef{g.Flavor}}, Scale: &scale, Disk: &diskSpec{cinderVolume{g.DiskType, g.DiskSize}},
		Chunk: &g.Unavailable, Labels: withLabels(nil, g.Labels), Taints: append([]taint{}, g.Taints...),
		SecurityGroups: append([]string{}, g.SecurityGroups...), Tuning: g.Tuning,
	}}
}

func gen2GroupViews(cl *cluster, groups []*group, now time.Time) []gen2GroupView {
	return frame.Map(groups, func(g *group) gen2GroupView { return groupIn{g, cl}.gen2View(now) })
}

func (s *service) listGen2Groups(c *frame.Call, cl *cluster) (frame.Reply, error) {
	p, err := gen2Page(c, s.visibleGroups(cl, c.Now), func(g *group) string { return g.ID })
	return s.gen2Reply(gen2GroupList{gen2GroupViews(cl, p.items, c.Now), p.token()}), err
}

func (s *service) getGen2Group(c *frame.Call, g groupIn) (frame.Reply, error) {
	return s.gen2Reply(map[string]gen2GroupView{"node_group": g.gen2View(c.Now)}), nil
}

// apply sets those of the group's changeable fields that the spec mentions.
func (spec gen2GroupSpec) apply(g *group) error {
	if spec.Engine != nil {
		g.Flavor = spec.Engine.Nova.FlavorID
	}
	if spec.Chunk != nil {
		g.Unavailable = *spec.Chunk
	}
	if spec.Labels != nil {
		g.Labels = spec.Labels
	}
	if spec.Taints != nil {
		g.Taints = spec.Taints
	}
	if spec.SecurityGroups != nil {
		g.SecurityGroups = spec.SecurityGroups
	}
	if spec.Tuning != nil {
		g.Tuning = spec.Tuning
	}
	switch scale := spec.Scale; {
	case scale == nil:
	case (scale.Fixed == nil) == (scale.Auto == nil):
		return invalid("scale_spec needs either fixed_scale or auto_scale.")
	case scale.Fixed != nil:
		g.Autoscaled, g.Min, g.Max, g.Count.New = false, 0, 0, scale.Fixed.Size
	default:
		g.Autoscaled, g.Min, g.Max = true, scale.Auto.Min, scale.Auto.Max
		// A size of 0 cannot be told from none, which leaves it to the autoscaler.
		g.Count.New = cmp.Or(scale.Auto.Size, g.clamp(g.Count.New))
		return unless(g.clamp(g.Count.New) == g.Count.New, "size %d is outside min_size and max_size.", g.Count.New)
	}
	return nil
}

func (s *service) createGen2Group(c *frame.Call, req gen2GroupRequest) (frame.Reply, error) {
	spec := req.Spec
	if req.ClusterID == "" || spec.Scale == nil || spec.Disk == nil || spec.Chunk == nil {
		return frame.Reply{}, invalid("cluster_id, scale_spec, disk_type and parallel_upgrade_chunk are required.")
	}
	g := &group{Name: spec.Name, Zones: spec.Zones, Flavor: defaultFlavor.ID, DiskType: spec.Disk.Cinder.Type, DiskSize: spec.Disk.Cinder.Size}
	cl, err := s.clusterByKey(c, req.ClusterID)
	if err = cmp.Or(err, unless(spec.Name != "master", "The name master is reserved."), spec.apply(g)); err != nil {
		return frame.Reply{}, err
	}
	err = s.createGroup(c, groupIn{g, cl})
	return created("node_group_id", g.ID), err
}

func (s *service) patchGen2Group(c *frame.Call, g groupIn, spec gen2GroupSpec) (frame.Reply, error) {
	if spec.Name != "" || spec.Disk != nil || spec.Zones != nil && !slices.Equal(spec.Zones, g.Zones) {
		return frame.Reply{}, invalid("The name, zones and disk of a node group cannot be changed.")
	}
	return done, s.changeGroup(c, g, spec.apply)
}

func (s *service) deleteGen2Group(c *frame.Call, g groupIn) (frame.Reply, error) {
	return done, s.deleteGroup(c, g)
}

type gen2Node struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Status    string `json:"status"`
	Zone      string `json:"zone"`
	CreatedAt string `json:"created_at"`
}

type gen2NodeList struct {
	Nodes []gen2Node `json:"nodes"`
}

var gen2NodeStatus = map[frame.NodeState]string{frame.Booting: "BOOTING", frame.Ready: "ACTIVE", frame.Failed: errored}

func (s *service) listGen2Nodes(c *frame.Call, g groupIn) (frame.Reply, error) {
	return s.gen2Reply(gen2NodeList{frame.Map(g.Nodes, func(n *frame.Node) gen2Node {
		status, known := gen2NodeStatus[n.State(c.Now)]
		if !known || g.cluster.status(c.Now) == shutoff {
			status = "UNKNOWN"
		}
		return gen2Node{n.ID, g.nodeName(n), status, n.Zone, timestamp(n.Created)}
	})}), nil
}
