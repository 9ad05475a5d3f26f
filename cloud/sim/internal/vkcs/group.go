package vkcs

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"time"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

const (
	bootTime      = 4 * time.Minute
	maxGroups     = 50
	maxGroupNodes = 500
)

var (
	gen1Name = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9_.-]*$`)
	gen2Name = regexp.MustCompile(`^[a-z][a-z0-9]*(-[a-z0-9]+)*$`)
)

func (g generation) checkName(name string) error {
	if g == gen1 {
		return unless(gen1Name.MatchString(name) && len(name) <= 24,
			"Name %q must match %s and have at most 24 characters.", name, gen1Name)
	}
	return unless(gen2Name.MatchString(name) && len(name) >= 3 && len(name) <= 25,
		"Name %q must match %s and have 3 to 25 characters.", name, gen2Name)
}

func (g *group) check(region string) error {
	for key, value := range g.Labels {
		if !frame.IsLabel(key, value) {
			return invalid("Label %q=%q is not a valid Kubernetes label.", key, value)
		}
	}
	for _, t := range g.Taints {
		if !frame.IsTaint(t.Key, t.Value, t.Effect) {
			return invalid("Taint %q=%q with effect %q is not valid.", t.Key, t.Value, t.Effect)
		}
	}
	return cmp.Or(
		unless(len(g.Zones) > 0, "A node group needs a zone."),
		checkZones(region, g.Zones),
		checkFlavor(g.Flavor, g.Zones),
		unless(slices.Contains(diskTypes, g.DiskType), "Unknown volume type %q.", g.DiskType),
		checkSecurityGroups(g.SecurityGroups),
		unless(g.DiskSize > 0, "The volume size must be positive."),
		unless(g.Unavailable >= 1 && g.Unavailable <= 100, "The share of unavailable nodes must be from 1 to 100 percent."),
		unless(min(g.Count.New, g.Min, g.Max) >= 0 && max(g.Count.New, g.Min, g.Max) <= maxGroupNodes, "A node group has from 0 to %d nodes.", maxGroupNodes),
		unless(g.Max == 0 || g.Min <= g.Max, "The minimum size %d is above the maximum %d.", g.Min, g.Max),
		unless(g.Max > 0 || !g.Autoscaled, "Autoscaling needs a maximum size."))
}

// clamp returns the count within the group's bounds that is nearest to count.
func (g *group) clamp(count int) int { return min(max(count, g.Min), cmp.Or(g.Max, maxGroupNodes)) }

func (g *group) nodeName(n *frame.Node) string { return fmt.Sprintf("%s-%s", g.Name, n.ID[:8]) }

func (g groupIn) readyNodes(now time.Time) int {
	if status := g.cluster.status(now); status == shutoff || status == deleted {
		return 0
	}
	return len(g.Nodes.Are(now, frame.Ready))
}

func (g groupIn) event(action string, disruptive bool) frame.Event {
	e := g.cluster.event(action, disruptive)
	e.Kind, e.Name, e.ID, e.Owner = "pool", g.Name, g.ID, cmp.Or(g.Labels[frame.OwnerKey], e.Owner)
	return e
}

// fit adds or removes nodes to match the count, and reports whether it removed
// a working one. The newest go first, and a new one joins the emptiest zone.
func (g groupIn) fit(now, end time.Time, boot func(*frame.Node)) (disruptive bool) {
	live := g.Nodes.Live()
	disruptive = live.Shrink(g.Count.New, now, end.Sub(now))
	for range g.Count.New - len(live) {
		zone := slices.MinFunc(g.Zones, func(a, b string) int { return len(g.Nodes.In(a)) - len(g.Nodes.In(b)) })
		node := frame.ReadyNode(frame.UUID(), zone, g.cluster.release().full, now)
		boot(node)
		g.Nodes = append(g.Nodes, node)
	}
	return disruptive
}

func (s *service) grow(g groupIn, now, end time.Time) (disruptive bool) {
	return g.fit(now, end, func(n *frame.Node) { s.world.Boot(g.cluster.Name, n, now, end.Sub(now)) })
}

// roll restarts every node, at the cluster's newest version.
func (s *service) roll(g groupIn, now, end time.Time) {
	for _, n := range g.Nodes.Live() {
		n.Version = g.cluster.release().full
		delete(n.Notes, noteUnpatched)
		s.world.Boot(g.cluster.Name, n, now, end.Sub(now))
	}
}

// release is the version that the cluster has or is being upgraded to.
func (cl *cluster) release() release {
	r, _ := releaseOf(cl.Minor.New)
	return r
}

func (s *service) holdForGroup(g groupIn, now, end time.Time) {
	g.BusyUntil = end
	s.reconcile(g.cluster, now, end.Add(s.prolong(staysBusy, g.cluster, 15*time.Minute)))
	if g.cluster.Generation == gen2 {
		g.cluster.operation = groupChange
	}
}

// admitChange lets gen 2 change one group while it makes or changes another.
func (s *service) admitChange(c *frame.Call, g groupIn) error {
	if g.cluster.Generation == gen1 || c.Now.Before(g.BusyUntil) {
		return s.admit(c, g.cluster)
	}
	return s.admitBeside(c, g.cluster, groupCreate, groupChange)
}

func (s *service) createGroup(c *frame.Call, g groupIn) error {
	cl := g.cluster
	err := cmp.Or(cl.Generation.checkName(g.Name), g.check(cl.Region), s.admitBeside(c, cl, groupCreate, groupChange))
	if err != nil {
		return err
	}
	namesake, taken := frame.Find(cl.Groups, func(other *group) bool { return other.Name == g.Name })
	if taken && cl.Generation == gen2 {
		return duplicate("node group", g.Name)
	}
	err = cmp.Or(unless(len(cl.Groups) < maxGroups, "A cluster has at most %d node groups.", maxGroups),
		s.checkQuota(cl, "instance_groups"))
	if err != nil {
		return err
	}
	end := s.after(c, frame.PoolCreate, bootTime)
	g.ID, g.UUID, g.Created = cl.Generation.newID(), frame.UUID(), c.Now
	if cl.Generation == gen1 {
		g.Shows = c.Now.Add(min(s.world.Scale(time.Minute), end.Sub(c.Now)))
		if late := s.prolong(group404, cl, 10*time.Minute); late > 0 {
			g.Shows = end.Add(late)
		}
		if taken {
			namesake.Unlisted = false
		} else {
			g.Unlisted = s.world.Fire(groupListedLate, cl.Name)
		}
	}
	// Gen 1 accepts a count outside the bounds, and then loses the group.
	if g.clamp(g.Count.New) == g.Count.New {
		s.grow(g, c.Now, end)
		cl.Groups = append(cl.Groups, g.group)
	}
	e := g.event("create", false)
	e.Owner = cl.owner()
	c.Record(e)
	s.holdForGroup(g, c.Now, end)
	cl.operation = groupCreate
	if g.Unlisted {
		return frame.Errorf(http.StatusGatewayTimeout, "", "Timed out waiting for a reply.")
	}
	return nil
}

// changeGroup makes the group as edit leaves a copy of it, or refuses all of
// the change. Edit must replace maps and slices, not write into them.
func (s *service) changeGroup(c *frame.Call, g groupIn, edit func(*group) error) error {
	cl, want := g.cluster, *g.group
	if err := s.admitChange(c, g); err != nil {
		return err
	}
	if err := edit(&want); err != nil {
		return err
	}
	if err := want.check(cl.Region); err != nil {
		return err
	}
	count := want.Count.New
	if want.Autoscaled {
		count = want.clamp(count)
	}
	if count > g.Count.New {
		if err := s.checkQuota(cl, "instances"); err != nil {
			return err
		}
	}
	e := g.event(labelAction(g.Labels, want.Labels), false)
	resized, reflavored := count != g.Count.New, want.Flavor != g.Flavor
	want.Count = g.Count
	*g.group = want

	end := s.after(c, "pool-update", time.Minute)
	if resized {
		end = s.after(c, "pool-resize", bootTime)
	}
	if reflavored {
		end = s.after(c, "pool-roll", 2*bootTime)
		e.Action, e.Disruptive = "update", g.readyNodes(c.Now) > 0
		s.roll(g, c.Now, end)
	}
	if resized {
		g.Count.set(count, c.Now)
		if s.world.On(countOnCompletion) {
			g.Count.Shows = end
		}
		e.Action, e.Disruptive = "resize", s.grow(g, c.Now, end) || e.Disruptive
	}
	c.Record(e)
	if cl.Generation == gen1 && !resized && !reflavored {
		s.save(cl)
	} else {
		s.holdForGroup(g, c.Now, end)
	}
	return nil
}

// deleteGroup leaves the group looking as it did until it vanishes.
func (s *service) deleteGroup(c *frame.Call, g groupIn) error {
	if err := s.admitChange(c, g); err != nil {
		return err
	}
	c.Record(g.event("delete", g.readyNodes(c.Now) > 0))
	g.GoneAt = s.after(c, "pool-delete", 3*time.Minute)
	s.holdForGroup(g, c.Now, g.GoneAt)
	return nil
}
