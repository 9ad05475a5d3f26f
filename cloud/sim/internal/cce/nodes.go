package cce

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

const (
	nodeFailure = "node installation failed: timed out waiting for the node to register"
	maxNodePage = 2000

	// generationNote is the index in Retired that a node's template has, or will have.
	generationNote = "generation"
)

type nodeView = object[nodeTemplate, nodeStatus]

func (p *pool) addNode(zone string, now time.Time) *frame.Node {
	n := frame.ReadyNode(frame.UUID(), zone, "", now)
	p.image(n)
	p.Nodes = append(p.Nodes, n)
	return n
}

// image notes that a node is built from the pool's present template.
func (p *pool) image(n *frame.Node) {
	n.Notes = map[string]string{generationNote: strconv.Itoa(len(p.Retired))}
}

// outdated counts the ready nodes that were built from an earlier template.
func (p *pool) outdated(now time.Time) int {
	return len(frame.Where(p.Nodes.Are(now, frame.Ready), func(n *frame.Node) bool {
		generation, _ := strconv.Atoi(n.Notes[generationNote])
		return generation < len(p.Retired)
	}))
}

func (p *pool) nodeName(n *frame.Node) string { return p.Name + "-" + n.ID[:5] }

func nodePhase(n *frame.Node, now time.Time) string {
	switch state := n.State(now); {
	case state == frame.Booting && now.Sub(n.Created) < n.Settles.Sub(n.Created)/2:
		return "Build"
	case state == frame.Booting:
		return "Installing"
	case state == frame.Ready:
		return "Active"
	case state == frame.Failed && n.Failure == frame.Broke:
		return "Abnormal"
	case state == frame.Failed:
		return "Error"
	}
	return "Deleting"
}

// viewNode shows the machine as it was built, with the pool's present labels, taints and tags.
func (s *service) viewNode(c *call, p *pool, n *frame.Node) nodeView {
	spec := p.Spec.Template
	if generation, _ := strconv.Atoi(n.Notes[generationNote]); generation < len(p.Retired) {
		spec = p.Retired[generation]
	}
	spec.Zone, spec.Labels, spec.Taints, spec.UserTags = n.Zone, p.labels(), p.Spec.Template.Taints, p.Spec.Template.UserTags
	status := nodeStatus{
		Phase: nodePhase(n, c.Now), ServerID: idOf("server", n.ID), LastProbeTime: stamp(c.Now),
		PrivateIP: n.Address(),
	}
	if status.Phase == "Active" && s.phase(c.cluster, c.Now) == "Upgrading" {
		status.Phase = "Upgrading"
	}
	meta := metadata{Name: p.nodeName(n), UID: n.ID, CreationTimestamp: stamp(n.Created), Annotations: map[string]string{"kubernetes.io/node-pool.id": p.ID}}
	if s.name == huawei {
		meta.OwnerReferences = &ownerReferences{p.Name, p.ID}
	}
	return nodeView{Kind: "Node", APIVersion: "v3", Metadata: meta, Spec: spec, Status: status}
}

func (s *service) listNodes(c *call) (any, error) {
	var views []nodeView
	for _, p := range c.cluster.Pools {
		for _, n := range p.Nodes {
			views = append(views, s.viewNode(c, p, n))
		}
	}
	if s.name == otc {
		return listOf("List", views), nil
	}
	limit, err := strconv.Atoi(cmp.Or(c.Query("limit"), strconv.Itoa(maxNodePage)))
	if err != nil || limit < 1 || limit > maxNodePage {
		return nil, invalid("limit must be 1 to %d", maxNodePage)
	}
	marker := c.Query("marker")
	offset := 1 + slices.IndexFunc(views, func(v nodeView) bool { return v.Metadata.UID == marker })
	if marker != "" && offset == 0 {
		return nil, invalid("marker %q is not a node of the cluster", marker)
	}
	page, next := frame.Page(views, offset, limit)
	nodes := listOf("List", page)
	nodes.PageInfo = &pageInfo{CurrentCount: len(page)}
	if next != 0 {
		nodes.PageInfo.NextMarker = views[next-1].Metadata.UID
	}
	return nodes, nil
}

// node finds a node, and makes its pool the call's.
func (c *call) node(id string) (*frame.Node, error) {
	for _, p := range c.cluster.Pools {
		if n := p.Nodes.Find(id); n != nil {
			c.pool = p
			return n, nil
		}
	}
	return nil, notFound("node", id)
}

// idleNode finds a node that may be deleted or reset.
func (s *service) idleNode(c *call, id string) (*frame.Node, error) {
	n, err := c.node(id)
	if err := cmp.Or(err, s.usable(c, "CCE.01403001")); err != nil {
		return nil, err
	}
	if state := n.State(c.Now); state == frame.Booting || state == frame.Deleting {
		return nil, refuse("CCE.01403004", "node %s is %s", id, nodePhase(n, c.Now))
	}
	return n, nil
}

func (s *service) showNode(c *call) (any, error) {
	n, err := c.node(c.Var("node_id"))
	if err != nil {
		return nil, err
	}
	return s.viewNode(c, c.pool, n), nil
}

// deleteNode lowers the pool's target, unless Huawei Cloud is told not to. OTC cannot be told.
func (s *service) deleteNode(c *call) (any, error) {
	n, err := s.idleNode(c, c.Var("node_id"))
	if err != nil {
		return nil, err
	}
	p, action := c.pool, "replace"
	if s.name == otc || c.Query("nodepoolScaleDown") != "NoScaleDown" {
		action = "delete"
		p.Spec.Count--
	}
	c.record("node", p.nodeName(n), n.ID, action, n.Delete(c.Now, s.world.Takes("node-delete", nodeDeleteTime)))
	s.fit(c.cluster, p, c.Now, s.world.Takes("pool-scale", poolScaleTime))
	view := s.viewNode(c, p, n)
	view.Status.JobID = s.startJob(c, "DeleteNode", n.ID, n.GoneAt, "")
	return view, nil
}

type resetRequest struct {
	Kind       string `json:"kind"`
	APIVersion string `json:"apiVersion"`
	Nodes      []struct {
		ID   string        `json:"nodeID"`
		Spec *nodeTemplate `json:"spec"`
	} `json:"nodeList"`
}

func (s *service) resetNodes(c *call) (any, error) {
	req, err := frame.Decode[resetRequest](c.Call)
	if err != nil {
		return nil, err
	}
	if req.Kind != "List" || req.APIVersion != "v3" || len(req.Nodes) == 0 {
		return nil, invalid("kind must be List, apiVersion v3, and nodeList not empty")
	}
	for _, item := range req.Nodes {
		switch spec := valueOr(item.Spec, nodeTemplate{}); {
		case s.on(resetRefusesSpec) && item.Spec != nil:
			return nil, invalid("spec cannot be given for a node of a node pool")
		case s.name == otc && !s.on(resetRefusesSpec) && (spec.OS == "" || spec.Login.SSHKey == ""):
			return nil, invalid("spec.os and spec.login are required")
		}
		if _, err := s.idleNode(c, item.ID); err != nil {
			return nil, err
		}
	}
	takes, failure := s.world.Takes("node-reset", poolScaleTime), ""
	for _, item := range req.Nodes {
		n, _ := c.node(item.ID) // found above
		c.record("node", c.pool.nodeName(n), n.ID, "replace", n.State(c.Now) == frame.Ready)
		c.pool.image(n)
		if s.world.Boot(c.cluster.Name, n, c.Now, takes).Failure != "" {
			failure = nodeFailure
		}
	}
	return map[string]string{"jobid": s.startJob(c, "ResetNode", req.Nodes[0].ID, c.Now.Add(takes), failure)}, nil
}
