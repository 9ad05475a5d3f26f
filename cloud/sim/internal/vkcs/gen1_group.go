package vkcs

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

func (s *service) gen1GroupRoutes() []frame.Route {
	return []frame.Route{
		{Pattern: "GET /nodegroups/?", Handle: s.listGen1Groups, Empty: gen1GroupList{[]gen1GroupSummary{}}},
		{Pattern: "POST /nodegroups/?", Handle: on(frame.Decode[gen1GroupRequest], s.createGen1Group)},
		{Pattern: "GET /nodegroups/{group}", Handle: on(s.findGroup, s.getGen1Group)},
		{Pattern: "PATCH /nodegroups/{group}", Handle: onBody(s.findGroup, s.patchGen1Group)},
		{Pattern: "PATCH /nodegroups/{group}/actions/scale", Handle: onBody(s.findGroup, s.scaleGen1Group)},
		{Pattern: "PATCH /nodegroups/{group}/actions/resize", Handle: onBody(s.findGroup, s.reflavorGen1Group)},
		{Pattern: "DELETE /nodegroups/{group}", Handle: on(s.findGroup, s.deleteGen1Group)},
	}
}

func isGen1GroupCall(c *frame.Call) bool {
	return strings.HasPrefix(c.Request.URL.Path, gen1Base+"/nodegroups")
}

type gen1Label struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

func labelMap(labels []gen1Label) map[string]string {
	m := map[string]string{}
	for _, l := range labels {
		m[l.Key] = l.Value
	}
	return m
}

type gen1GroupSpec struct {
	Name        string   `json:"name"`
	NodeCount   *int     `json:"node_count"`
	FlavorID    string   `json:"flavor_id"`
	VolumeType  string   `json:"volume_type"`
	VolumeSize  int      `json:"volume_size"`
	Zones       []string `json:"availability_zones"`
	Autoscaling bool     `json:"autoscaling_enabled"`
	MinNodes    int      `json:"min_nodes"`
	MaxNodes    *int     `json:"max_nodes"`
	Unavailable int      `json:"max_node_unavailable"`
}

type gen1GroupRequest struct {
	gen1GroupSpec
	ClusterID string      `json:"cluster_id"`
	Labels    []gen1Label `json:"labels,omitzero"`
	Taints    []taint     `json:"taints,omitzero"`
	Tuning    tuning      `json:"node_tuning,omitempty"`
}

type gen1GroupSummary struct {
	gen1GroupSpec
	UUID  string `json:"uuid"`
	State string `json:"state,omitempty"`
}

type gen1GroupList struct {
	Groups []gen1GroupSummary `json:"node_groups"`
}

type gen1GroupView struct {
	gen1GroupRequest
	UUID      string     `json:"uuid"`
	State     string     `json:"state,omitempty"`
	CreatedAt string     `json:"created_at"`
	ImageID   string     `json:"image_id"`
	Nodes     []gen1Node `json:"nodes"`
}

type gen1Node struct {
	UUID         string `json:"uuid"`
	Name         string `json:"name"`
	GroupID      string `json:"node_group_id"`
	DeployStatus string `json:"deploy_status"`
	Version      string `json:"version"`
	IsMaster     bool   `json:"is_master"`
	CreatedAt    string `json:"created_at"`
}

var deployStatus = map[frame.NodeState]string{frame.Booting: "BOOTING", frame.Ready: "DEPLOYED", frame.Failed: failed, frame.Deleting: "DRAINED"}

// gen1State has no value for work in progress, and says nothing of failed nodes.
func (g groupIn) gen1State(now time.Time) string {
	switch {
	case g.cluster.status(now) == shutoff:
		return shutoff
	case len(g.Nodes.Are(now, frame.Booting)) > 0:
		return ""
	}
	return running
}

func (g *group) gen1Spec(now time.Time) gen1GroupSpec {
	spec := gen1GroupSpec{
		Name: g.Name, NodeCount: new(g.Count.at(now)), FlavorID: g.Flavor, VolumeType: g.DiskType, VolumeSize: g.DiskSize,
		Zones: g.Zones, Autoscaling: g.Autoscaled, MinNodes: g.Min, Unavailable: g.Unavailable,
	}
	if g.Max > 0 {
		spec.MaxNodes = new(g.Max)
	}
	return spec
}

func (s *service) listGen1Groups(c *frame.Call) (frame.Reply, error) {
	if c.Query("cluster_id") == "" {
		return frame.Reply{}, invalid("cluster_id is required.")
	}
	cl, err := s.clusterByKey(c, c.Query("cluster_id"))
	if err != nil {
		return frame.Reply{}, err
	}
	p, err := gen1Page(c, s.visibleGroups(cl, c.Now), func(g *group) string { return g.ID })
	return frame.JSON(http.StatusOK, gen1GroupList{frame.Map(p.items, func(g *group) gen1GroupSummary {
		return gen1GroupSummary{g.gen1Spec(c.Now), g.ID, groupIn{g, cl}.gen1State(c.Now)}
	})}), err
}

func (s *service) getGen1Group(c *frame.Call, g groupIn) (frame.Reply, error) {
	view := gen1GroupView{
		gen1GroupRequest: gen1GroupRequest{gen1GroupSpec: g.gen1Spec(c.Now), ClusterID: g.cluster.ID, Tuning: g.Tuning},
		ImageID:          stableID("image", g.cluster.Minor.at(c.Now)),
		UUID:             g.ID, State: g.gen1State(c.Now), CreatedAt: timestamp(g.Created),
		Nodes: frame.Map(g.Nodes, func(n *frame.Node) gen1Node {
			return gen1Node{
				UUID: n.ID, Name: g.nodeName(n), GroupID: g.ID,
				DeployStatus: deployStatus[n.State(c.Now)], Version: n.Version, CreatedAt: timestamp(n.Created),
			}
		}),
	}
	if s.world.On(groupWithoutZone) && slices.Equal(g.Zones, g.cluster.Zones) {
		view.Zones = nil
	}
	if !s.world.On(noGroupLabels) {
		view.Labels = frame.Map(slices.Sorted(maps.Keys(g.Labels)), func(key string) gen1Label { return gen1Label{key, g.Labels[key]} })
		view.Taints = append([]taint{}, g.Taints...)
	}
	return frame.JSON(http.StatusOK, view), nil
}

func (s *service) createGen1Group(c *frame.Call, req gen1GroupRequest) (frame.Reply, error) {
	if req.ClusterID == "" {
		return frame.Reply{}, invalid("cluster_id is required.")
	}
	cl, err := s.clusterByKey(c, req.ClusterID)
	if err != nil {
		return frame.Reply{}, err
	}
	g := &group{
		Name: req.Name, Zones: req.Zones, Flavor: cmp.Or(req.FlavorID, defaultFlavor.ID),
		DiskType: cmp.Or(req.VolumeType, diskTypes[0]), DiskSize: cmp.Or(req.VolumeSize, 20),
		Count: lagged[int]{New: *cmp.Or(req.NodeCount, new(1))}, Autoscaled: req.Autoscaling,
		Min: req.MinNodes, Max: *cmp.Or(req.MaxNodes, new(0)), Unavailable: cmp.Or(req.Unavailable, 25),
		Labels: labelMap(req.Labels), Taints: req.Taints, Tuning: req.Tuning,
	}
	if len(g.Zones) == 0 {
		g.Zones = cl.Zones
	}
	err = s.createGroup(c, groupIn{g, cl})
	return frame.JSON(http.StatusAccepted, map[string]string{"uuid": g.ID, "cluster_id": cl.ID}), err
}

func (s *service) patchGen1Group(c *frame.Call, g groupIn, ops []patchOp) (frame.Reply, error) {
	return frame.JSON(http.StatusOK, map[string]string{"uuid": g.ID}), s.changeGroup(c, g, func(want *group) error {
		var labels []gen1Label
		var taints []taint
		autoscaling := strconv.FormatBool(want.Autoscaled)
		err := applyPatch(ops, map[string]any{
			"/min_nodes": &want.Min, "/max_nodes": &want.Max, "/max_node_unavailable": &want.Unavailable,
			"/labels": &labels, "/taints": &taints, "/autoscaling_enabled": &autoscaling,
		})
		if labels != nil {
			want.Labels = labelMap(labels)
		}
		if taints != nil {
			want.Taints = taints
		}
		want.Autoscaled = autoscaling == "true"
		return cmp.Or(err, unless(want.Autoscaled || autoscaling == "false", `autoscaling_enabled must be "true" or "false".`))
	})
}

func (s *service) scaleGen1Group(c *frame.Call, g groupIn, req struct{ Delta int }) (frame.Reply, error) {
	return accepted(g.ID), s.changeGroup(c, g, func(want *group) error {
		want.Count.New += req.Delta
		return cmp.Or(
			unless(req.Delta != 0, "delta is required, and cannot be 0."),
			unless(!want.Autoscaled, "Node group %s cannot be scaled by hand while autoscaling is on.", g.Name),
			unless(want.clamp(want.Count.New) == want.Count.New, "A count of %d is outside min_nodes and max_nodes.", want.Count.New))
	})
}

type flavorRef struct {
	FlavorID string `json:"flavor_id"`
}

func (s *service) reflavorGen1Group(c *frame.Call, g groupIn, req flavorRef) (frame.Reply, error) {
	return accepted(g.ID), s.changeGroup(c, g, func(want *group) error {
		want.Flavor = req.FlavorID
		return nil
	})
}

func (s *service) deleteGen1Group(c *frame.Call, g groupIn) (frame.Reply, error) {
	return frame.JSON(http.StatusNoContent, nil), s.deleteGroup(c, g)
}
