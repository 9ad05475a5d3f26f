package vkcs

import (
	"cmp"
	"net/http"
	"time"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

func (s *service) gen1NodeRoutes() []frame.Route {
	return []frame.Route{
		{Pattern: "DELETE /nodegroups/{group}/node/{node}", Handle: on(s.findGroup, s.deleteGen1Node)},
		{Pattern: "POST /nodegroups/{group}/node/{node}/recreate", Handle: on(s.findGroup, s.recreateGen1Node)},
	}
}

// node finds a node by its id or its name.
func (g groupIn) node(key string) (*frame.Node, error) {
	if n, ok := frame.Find(g.Nodes.Live(), func(n *frame.Node) bool { return key == n.ID || key == g.nodeName(n) }); ok {
		return n, nil
	}
	return nil, notFound("Node", key)
}

func (g groupIn) nodeEvent(n *frame.Node, action string, disruptive bool) frame.Event {
	e := g.event(action, disruptive)
	e.Kind, e.Name, e.ID = "node", g.nodeName(n), n.ID
	return e
}

func (s *service) allowNodeCall(g groupIn, action string) error {
	if s.world.Fire(noNodeCalls, g.cluster.Name) {
		return frame.Errorf(http.StatusForbidden, "", "Policy does not allow nodegroup:%s.", action)
	}
	return nil
}

// noteUnpatched marks a node that was built before new-patch released an image. No read shows it.
const noteUnpatched = "unpatched"

func (cl *cluster) releaseImage() {
	for _, g := range cl.Groups {
		for _, n := range g.Nodes {
			n.Notes = frame.WithLabel(n.Notes, noteUnpatched, "true")
		}
	}
}

func (g *group) outdated(now time.Time) int {
	unpatched := func(n *frame.Node) bool { return n.Notes[noteUnpatched] != "" }
	return len(frame.Where(g.Nodes.Are(now, frame.Ready), unpatched))
}

func (s *service) recreateGen1Node(c *frame.Call, g groupIn) (frame.Reply, error) {
	if err := s.allowNodeCall(g, "recreate_node"); err != nil {
		return frame.Reply{}, err
	}
	n, err := g.node(c.Var("node"))
	if err = cmp.Or(err, s.admit(c, g.cluster)); err != nil {
		return frame.Reply{}, err
	}
	c.Record(g.nodeEvent(n, "replace", n.State(c.Now) == frame.Ready))
	delete(n.Notes, noteUnpatched)
	end := s.after(c, "node-recreate", bootTime)
	s.world.Boot(g.cluster.Name, n, c.Now, end.Sub(c.Now))
	s.holdForGroup(g, c.Now, end)
	return frame.JSON(http.StatusNoContent, nil), nil
}

func (s *service) deleteGen1Node(c *frame.Call, g groupIn) (frame.Reply, error) {
	return frame.JSON(http.StatusNoContent, nil), s.deleteNodes(c, g, c.Var("node"))
}

type gen2NodeNames struct {
	Names []string `json:"node_names"`
}

func (s *service) deleteGen2Nodes(c *frame.Call, g groupIn, req gen2NodeNames) (frame.Reply, error) {
	return done, s.deleteNodes(c, g, req.Names...)
}

// deleteNodes lowers the group's count by the nodes that it removes.
func (s *service) deleteNodes(c *frame.Call, g groupIn, keys ...string) error {
	if err := s.allowNodeCall(g, "delete_node"); err != nil {
		return err
	}
	leaving := map[*frame.Node]bool{}
	for _, key := range keys {
		n, err := g.node(key)
		if err != nil {
			return err
		}
		leaving[n] = true
	}
	count := g.Count.New - len(leaving)
	err := cmp.Or(
		unless(len(leaving) > 0, "No node is named."),
		unless(g.clamp(count) == count, "A count of %d is outside the group's bounds.", count),
		s.admit(c, g.cluster))
	if err != nil {
		return err
	}
	end := s.after(c, "pool-resize", bootTime)
	for _, n := range frame.Where(g.Nodes, func(n *frame.Node) bool { return leaving[n] }) {
		c.Record(g.nodeEvent(n, "delete", n.Delete(c.Now, end.Sub(c.Now))))
	}
	g.Count.set(count, c.Now)
	s.holdForGroup(g, c.Now, end)
	return nil
}
