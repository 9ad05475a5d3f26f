package vkcs

import (
	"encoding/json"
	"net/http"
	"slices"
	"time"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

type generation int

const (
	gen1 generation = 1
	gen2 generation = 2
)

// newID returns a UUID for gen 1, and the likeness of a KSUID for gen 2.
func (g generation) newID() string {
	if g == gen1 {
		return frame.UUID()
	}
	return "2" + frame.RandomID(frame.Alphanum+"ABCDEFGHIJKLMNOPQRSTUVWXYZ", 26)
}

// Statuses of clusters and addons.
const (
	provisioning = "PROVISIONING"
	running      = "RUNNING"
	reconciling  = "RECONCILING"
	shutoff      = "SHUTOFF"
	deleting     = "DELETING"
	deleted      = "DELETED"
	errored      = "ERROR"
	failed       = "FAILED"
	installing   = "INSTALLING"
	installed    = "INSTALLED"
	replaced     = "REPLACED"
)

// phase is a status and the time from which it shows.
type phase struct {
	From   time.Time
	Status string
	Legacy string `json:",omitempty"` // gen 1's older "status" of a cluster
}

// timeline holds phases in order, those still to come included.
type timeline []phase

func (t timeline) at(now time.Time) phase {
	for _, p := range slices.Backward(t) {
		if !now.Before(p.From) {
			return p
		}
	}
	return t[0]
}

func (t timeline) final() phase { return t[len(t)-1] }

// lagged is a value whose last change may not show yet.
type lagged[T any] struct {
	Old, New T
	Shows    time.Time
}

func (l lagged[T]) at(now time.Time) T {
	if now.Before(l.Shows) {
		return l.Old
	}
	return l.New
}

func (l *lagged[T]) set(value T, shows time.Time) { *l = lagged[T]{l.New, value, shows} }

// cluster is what either generation stores, in one file with all that it holds.
type cluster struct {
	Generation      generation
	ID, UUID, Name  string // ID is UUID in gen 1
	Project, Region string
	Zones           []string
	Masters         int
	MasterFlavor    lagged[string]
	MastersGrew     bool
	Minor           lagged[string]
	Labels          map[string]string

	// One of these holds the settings that only its generation has.
	Gen1 *gen1Settings `json:",omitempty"`
	Gen2 *gen2Settings `json:",omitempty"`
	// Request is the create request, secrets blanked.
	Request json.RawMessage `json:",omitempty"`

	Created time.Time
	Phases  timeline
	// operation is the kind of the last one, if others may overlap it. None may after a restart.
	operation operation
	GoneAt    time.Time `json:",omitzero"`
	Groups    []*group
	Addons    []*addon
}

type group struct {
	ID, UUID, Name string
	Zones          []string
	Flavor         string
	DiskType       string
	DiskSize       int
	Count          lagged[int]
	Autoscaled     bool
	Min, Max       int // a Max of 0 is no bound
	Unavailable    int // the percentage of nodes that an upgrade takes at once
	Labels         map[string]string
	Taints         []taint
	Nodes          frame.Nodes
	SecurityGroups []string `json:",omitempty"`
	Tuning         tuning   `json:",omitempty"`

	Created, Shows time.Time
	// Unlisted hides the group for as long as the fault that did so is on.
	Unlisted  bool      `json:",omitempty"`
	BusyUntil time.Time `json:",omitzero"`
	GoneAt    time.Time `json:",omitzero"`
}

// tuning, under the key node_tuning, is made up. It stands for a setting that is newer than any client.
type tuning map[string]string

type taint struct {
	Key    string `json:"key"`
	Value  string `json:"value"`
	Effect string `json:"effect"`
}

type addon struct {
	ID, Name, Namespace string
	Chart               chart
	Values              string
	GoodValues          lagged[string] // the last that installed well
	Created             time.Time
	Phases              timeline
	GoneAt              time.Time `json:",omitzero"`
}

// groupIn and addonIn are a part of a cluster, with the cluster.
type (
	groupIn struct {
		*group
		cluster *cluster
	}
	addonIn struct {
		*addon
		cluster *cluster
	}
)

func (cl *cluster) status(now time.Time) string { return cl.Phases.at(now).Status }
func (cl *cluster) owner() string               { return cl.Labels[frame.OwnerKey] }

// keys returns all that a request can find the cluster by.
func (cl *cluster) keys() []string {
	return slices.Concat([]string{cl.ID, cl.UUID, cl.Name},
		frame.Map(cl.Groups, func(g *group) string { return g.ID }),
		frame.Map(cl.Addons, func(a *addon) string { return a.ID }))
}

func (s *service) index(cl *cluster) {
	for _, key := range cl.keys() {
		if !slices.Contains(s.byKey[key], cl) {
			s.byKey[key] = append(s.byKey[key], cl)
		}
	}
}

func (s *service) unindex(cl *cluster) {
	for _, key := range cl.keys() {
		if s.byKey[key] = frame.Where(s.byKey[key], func(other *cluster) bool { return other != cl }); len(s.byKey[key]) == 0 {
			delete(s.byKey, key)
		}
	}
}

func (s *service) save(cl *cluster) {
	s.index(cl)
	s.clusters.Put(cl.ID, cl)
}

// refresh drops what has gone by now and does what the cloud does unasked. It
// reports whether the cluster is still there.
func (s *service) refresh(cl *cluster, now time.Time) bool {
	if frame.Passed(cl.GoneAt, now) {
		s.unindex(cl)
		s.clusters.Delete(cl.ID)
		return false
	}
	groups := frame.Where(cl.Groups, func(g *group) bool { return !frame.Passed(g.GoneAt, now) })
	addons := frame.Where(cl.Addons, func(a *addon) bool { return !frame.Passed(a.GoneAt, now) })
	changed := len(groups) < len(cl.Groups) || len(addons) < len(cl.Addons)
	if changed {
		s.unindex(cl)
		cl.Groups, cl.Addons = groups, addons
	}
	for _, g := range cl.Groups {
		g.Nodes = g.Nodes.Prune(now)
		changed = s.world.Restock(cl.Name, g.Nodes, now, s.world.Scale(bootTime)) || changed
	}
	if !cl.MastersGrew && cl.status(now) == running && s.world.Fire(masterGrows, cl.Name) {
		cl.MasterFlavor.set(grownMasterFlavor.ID, now)
		cl.MastersGrew, changed = true, true
	}
	if changed {
		s.save(cl)
	}
	return true
}

// own returns those of the clusters that exist in the caller's project, region
// and generation.
func (s *service) own(c *frame.Call, clusters []*cluster) []*cluster {
	region, gen := regionOf(c), generationOf(c)
	return frame.Where(clusters, func(cl *cluster) bool {
		return cl.Project == c.Scope && cl.Region == region && cl.Generation == gen && s.refresh(cl, c.Now)
	})
}

// visible is [service.own] without the clusters that do not show yet.
func (s *service) visible(c *frame.Call, clusters []*cluster) []*cluster {
	return frame.Where(s.own(c, clusters), func(cl *cluster) bool { return s.world.Visible(cl.Created, c.Now) })
}

func (s *service) clusterByKey(c *frame.Call, key string) (*cluster, error) {
	found := frame.Where(s.visible(c, s.byKey[key]), func(cl *cluster) bool { return key == cl.ID || key == cl.UUID || key == cl.Name })
	switch len(found) {
	case 0:
		return nil, notFound("Cluster", key)
	case 1:
		return found[0], nil
	}
	return nil, frame.Errorf(http.StatusConflict, "", "Multiple clusters exist with the name %s. Use the uuid instead.", key)
}

func (s *service) findCluster(c *frame.Call) (*cluster, error) {
	return s.clusterByKey(c, c.Var("cluster"))
}

func (s *service) visibleGroups(cl *cluster, now time.Time) []*group {
	return frame.Where(cl.Groups, func(g *group) bool {
		unlisted := g.Unlisted && s.world.On(groupListedLate)
		return !unlisted && !now.Before(g.Shows) && s.world.Visible(g.Created, now)
	})
}

func (s *service) visibleAddons(cl *cluster, now time.Time) []*addon {
	return frame.Where(cl.Addons, func(a *addon) bool { return s.world.Visible(a.Created, now) })
}

// holder finds the cluster of a group or an addon: the one in the path, where
// the part may be given by name, or else the one that holds a part of that id.
func (s *service) holder(c *frame.Call, kind, key string) (*cluster, error) {
	if c.Var("cluster") != "" {
		return s.findCluster(c)
	}
	if found := s.visible(c, s.byKey[key]); len(found) > 0 && key != found[0].Name {
		return found[0], nil
	}
	return nil, notFound(kind, key)
}

func (s *service) findGroup(c *frame.Call) (groupIn, error) {
	key := c.Var("group")
	cl, err := s.holder(c, "Node group", key)
	if err != nil {
		return groupIn{}, err
	}
	if g, ok := frame.Find(s.visibleGroups(cl, c.Now), func(g *group) bool { return key == g.ID || key == g.Name }); ok {
		return groupIn{g, cl}, nil
	}
	return groupIn{}, notFound("Node group", key)
}

func (s *service) findAddon(c *frame.Call) (addonIn, error) {
	key := c.Var("installed")
	cl, err := s.holder(c, "Cluster addon", key)
	if err != nil {
		return addonIn{}, err
	}
	for _, a := range slices.Backward(s.visibleAddons(cl, c.Now)) {
		if key == a.ID || key == a.Chart.Name {
			return addonIn{a, cl}, nil
		}
	}
	return addonIn{}, notFound("Cluster addon", key)
}

func timestamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }
