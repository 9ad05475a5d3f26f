package oci

import (
	"cmp"
	"slices"
	"time"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

type pool struct {
	ID string
	lifetime
	Settings poolSettings
	Nodes    []*node
	Launches int // numbers the nodes
}

func newPool(cl *cluster, settings poolSettings, now time.Time) *pool {
	settings.addDefaultTags(now)
	p := &pool{ID: cl.newID("nodepool"), lifetime: lifetime{Created: now}, Settings: settings}
	cl.Pools = append(cl.Pools, p)
	return p
}

func (p *pool) size() int { return *p.Settings.Config.Size }

func (p *pool) zones() []string {
	return frame.Map(p.Settings.Config.Placements, func(place placement) string { return place.AvailabilityDomain })
}

func (p *pool) remove(at time.Time) {
	p.Deleted = at
	for _, n := range p.Nodes {
		n.Delete(at, 0)
	}
}

func (s *service) poolState(cl *cluster, p *pool, now time.Time) string {
	w := cl.openWork(p.ID, "")
	switch {
	case !p.live():
		return stateDeleted
	case cl.state() == stateDeleting:
		return stateDeleting
	case w != nil:
		state, _ := w.stages()
		return state
	case slices.ContainsFunc(p.liveNodes(), func(n *node) bool { return n.EvictionFailed }):
		return stateNeedsAttention
	case len(p.nodesThatAre(frame.Failed, now)) == 0, s.world.On(variantPoolActive):
		return stateActive
	case s.world.On(variantPoolUpdating):
		return stateUpdating
	case s.world.On(variantPoolCreating):
		return stateCreating
	case s.world.On(variantPoolFailed):
		return stateFailed
	}
	return stateNeedsAttention
}

func (s *service) poolSummary(cl *cluster, p *pool, now time.Time) poolReply {
	image, _ := imageByID(p.Settings.Source.ImageID)
	view := poolReply{
		ID: p.ID, poolSettings: p.Settings, LifecycleState: s.poolState(cl, p, now),
		NodeImageID: image.id, NodeImageName: image.name, NodeSource: image.view(),
	}
	view.NodeMetadata, view.Config = nil, new(*view.Config)
	view.Config.Placements = slices.Clone(view.Config.Placements)
	slices.Reverse(view.Config.Placements)
	view.SubnetIDs = frame.Map(view.Config.Placements, func(place placement) string { return place.SubnetID })
	slices.Sort(view.SubnetIDs)
	view.SubnetIDs = slices.Compact(view.SubnetIDs)
	return view
}

func (s *service) poolView(cl *cluster, p *pool, now time.Time) poolReply {
	view := s.poolSummary(cl, p, now)
	view.NodeMetadata = p.Settings.NodeMetadata
	shown := frame.Where(p.Nodes, func(n *node) bool { return !s.longGone(n, now) })
	view.Nodes = frame.Map(shown, func(n *node) nodeReply { return s.nodeView(p, n, now) })
	working := slices.IndexFunc(view.Nodes, func(n nodeReply) bool { return n.LifecycleState == stateActive })
	if working >= 0 && s.world.On(faultActiveNodeError) {
		view.Nodes[working].NodeError = &stateProblem{"InternalError", "The node's tags could not be updated.",
			new("500")}
	}
	return view
}

func (cl *cluster) poolEvent(p *pool, action string) frame.Event {
	return frame.Event{Cluster: cl.Settings.Name, Kind: "pool", Name: p.Settings.Name, ID: p.ID, Action: action,
		Owner: p.Settings.owner()}
}

func (s *service) findPool(c *frame.Call) (*cluster, *pool, error) {
	cl, err := s.holder(c, c.Var("id"))
	if err != nil {
		return nil, nil, err
	}
	p, ok := frame.Find(cl.Pools, func(p *pool) bool { return p.ID == c.Var("id") })
	if !ok || !s.shows(p.lifetime, c.Now) {
		return nil, nil, notFound()
	}
	return cl, p, nil
}

// idlePool returns the call's pool if a write to it may start, and how that
// write is to drain nodes.
func (s *service) idlePool(c *frame.Call) (*cluster, *pool, drainPolicy, error) {
	cl, p, err := s.findPool(c)
	if err != nil {
		return nil, nil, drainPolicy{}, err
	}
	if !p.live() {
		return nil, nil, drainPolicy{}, notFound()
	}
	if w := cl.openWork(p.ID, ""); w != nil {
		return nil, nil, drainPolicy{}, s.busy(w)
	}
	drain, err := drainAsked(c, p.Settings.Eviction)
	return cl, p, drain, cmp.Or(err, s.admitsChild(cl), checkEtag(c, s.poolView(cl, p, c.Now)))
}

func drainAsked(c *frame.Call, stored *eviction) (drainPolicy, error) {
	grace, err := parseGrace(cmp.Or(c.Query("overrideEvictionGraceDuration"), stored.GraceDuration))
	force := *stored.ForceDelete
	if text := c.Query("isForceDeletionAfterOverrideGraceDuration"); text != "" {
		force = text == "true"
	}
	return drainPolicy{Grace: grace, Force: force}, err
}

func (s *service) getPool(c *frame.Call) (frame.Reply, error) {
	cl, p, err := s.findPool(c)
	if err != nil {
		return frame.Reply{}, err
	}
	return s.answerTagged(c, s.poolView(cl, p, c.Now))
}

func (s *service) listPools(c *frame.Call) (frame.Reply, error) {
	compartment, err := compartmentAsked(c)
	if err != nil {
		return frame.Reply{}, err
	}
	name, state := asked(c, "name"), asked(c, "lifecycleState")
	var summaries []poolReply
	for _, cl := range s.holders(c, c.Query("clusterId")) {
		for _, p := range cl.Pools {
			if p.Settings.CompartmentID == compartment && name(p.Settings.Name) &&
				state(s.poolState(cl, p, c.Now)) && s.shows(p.lifetime, c.Now) {
				summaries = append(summaries, s.poolSummary(cl, p, c.Now))
			}
		}
	}
	return answerPage(s, c, summaries, itself)
}

func (s *service) createPool(c *frame.Call) (frame.Reply, error) {
	settings, err := frame.Decode[poolSettings](c)
	switch {
	case err != nil:
		return frame.Reply{}, err
	case settings.ClusterID == "":
		return frame.Reply{}, missing("clusterId")
	case settings.CompartmentID == "":
		return frame.Reply{}, missing("compartmentId")
	case !knownCompartment(c, settings.CompartmentID):
		return frame.Reply{}, notFound()
	}
	cl, err := s.findCluster(c, settings.ClusterID)
	if err != nil {
		return frame.Reply{}, unknownRelative("clusterId", settings.ClusterID)
	}
	if w, err := s.replay(c, cl); err != nil {
		return frame.Reply{}, err
	} else if w != nil {
		return accepted(c, w)
	}
	if err := cmp.Or(settings.complete(cl), s.admitsChild(cl)); err != nil {
		return frame.Reply{}, err
	}
	p := newPool(cl, settings, c.Now)
	w := s.beginPoolWork(cl, p, opPoolCreate, drainPolicy{}, c.Now)
	w.remember(c)
	s.save(cl)
	event := cl.poolEvent(p, "create")
	event.Owner = cl.Settings.owner()
	c.Record(event)
	return accepted(c, w)
}

func (s *service) updatePool(c *frame.Call) (frame.Reply, error) {
	cl, p, _, err := s.idlePool(c)
	if err != nil {
		return frame.Reply{}, err
	}
	sent, err := frame.Decode[poolSettings](c)
	if err != nil {
		return frame.Reply{}, err
	}
	before, next := p.Settings, p.Settings.updated(sent)
	cycles := next.Cycling != nil && next.Cycling.Enabled && (sent.Cycling != nil || s.world.On(variantStickyCycling))
	if cycles && sent.Config != nil && sent.Config.Placements != nil {
		return frame.Reply{}, conflict("Cannot perform nodepool cycling and nodepool Placement " +
			"Configuration change simultaneously.")
	}
	if err := next.complete(cl); err != nil {
		return frame.Reply{}, err
	}
	drain, err := drainAsked(c, next.Eviction)
	if err != nil {
		return frame.Reply{}, err
	}

	event, zonesBefore, working := cl.poolEvent(p, "update"), p.zones(), p.nodesThatAre(frame.Ready, c.Now)
	p.Settings = next
	if digest(next.Config.Placements) != digest(before.Config.Placements) {
		p.condemnMisplaced(s.world.On(variantReplaceAll))
	}
	operation, template := opPoolUpdate, next.template()
	if cycles {
		operation = opPoolCycle
	}
	w := s.beginPoolWork(cl, p, operation, drain, c.Now)
	s.save(cl)

	event.Disruptive = slices.ContainsFunc(working,
		func(n *node) bool { return n.Condemned || cycles && n.Template != template })
	switch {
	case next.KubernetesVersion != before.KubernetesVersion:
		event.Action = "upgrade"
	case cycles && event.Disruptive:
		event.Action = "replace"
	case *next.Config.Size != *before.Config.Size:
		event.Action = "resize"
	case next.owner() != before.owner():
		event.Action = "mark"
	}
	c.Record(event)
	recordZones(c, event, "create", p.zones(), zonesBefore)
	recordZones(c, event, "delete", zonesBefore, p.zones())
	return accepted(c, w)
}

// recordZones logs an action on each of zones that is not in except.
func recordZones(c *frame.Call, event frame.Event, action string, zones, except []string) {
	for _, zone := range zones {
		if !slices.Contains(except, zone) {
			event.Kind, event.Name, event.Action = "zone", zone, action
			c.Record(event)
		}
	}
}

func (s *service) deletePool(c *frame.Call) (frame.Reply, error) {
	cl, p, drain, err := s.idlePool(c)
	if err != nil {
		return frame.Reply{}, err
	}
	event := cl.poolEvent(p, "delete")
	event.Disruptive = len(p.nodesThatAre(frame.Ready, c.Now)) > 0
	for _, n := range p.liveNodes() {
		n.Condemned = true
	}
	w := s.beginPoolWork(cl, p, opPoolDelete, drain, c.Now)
	s.save(cl)
	c.Record(event)
	return accepted(c, w)
}

func (s *service) deleteNode(c *frame.Call) (frame.Reply, error) {
	cl, p, drain, err := s.idlePool(c)
	if err != nil {
		return frame.Reply{}, err
	}
	n := p.instance(c.Var("node"), c.Now)
	if n == nil {
		return frame.Reply{}, notFound()
	}
	event := cl.poolEvent(p, "replace")
	event.Kind, event.ID, event.Disruptive = "node", n.ID, n.State(c.Now) == frame.Ready
	if c.Query("isDecrementSize") != "false" {
		event.Action = "delete"
		p.Settings.Config.Size = new(max(p.size()-1, 0))
	}
	n.Condemned = true
	w := s.beginPoolWork(cl, p, opPoolUpdate, drain, c.Now)
	s.save(cl)
	c.Record(event)
	return accepted(c, w)
}
