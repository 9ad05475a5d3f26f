package cce

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"time"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

// How long things take in the real clouds.
const (
	clusterCreateTime = 8 * time.Minute
	clusterDeleteTime = 2 * time.Minute
	clusterResizeTime = 10 * time.Minute
	clusterWakeTime   = 4 * time.Minute
	upgradeTime       = 20 * time.Minute
	checkTime         = 2 * time.Minute
	poolCreateTime    = 7 * time.Minute
	poolScaleTime     = 4 * time.Minute
	nodeDeleteTime    = 2 * time.Minute
	addonTime         = 2 * time.Minute
	staleStatus       = time.Minute // how long a status may predate the last write
	writeLock         = 10 * time.Second
)

type cluster struct {
	ID, Name, Alias string
	Project         string
	Spec            clusterSpec
	Minor           minor
	Patched         bool // it runs the minor version's latest patch
	Timezone        string
	MasterZones     []string
	EIP             string
	Request         json.RawMessage `json:",omitempty"` // the create request, secrets blanked
	Created         time.Time
	LockedUntil     time.Time
	Hibernating     bool
	Operation       *operation
	Pools           []*pool
	Addons          []*addon
	Tasks           []*task
}

// operation is what the control plane is busy with. A failed delete, or one that Lingers, stays until the next.
type operation struct {
	Phase   string
	JobID   string
	Ends    time.Time
	Fails   bool
	Lingers bool
	Flavor  string // where a resize leads
	Minor   minor  // where an upgrade leads
	Patched bool
}

type pool struct {
	ID, Name   string
	Spec       poolSpec
	Retired    []nodeTemplate // earlier templates, from which some nodes may still come
	Nodes      frame.Nodes
	Created    time.Time
	StaleUntil time.Time
	Shortage   string // the condition that keeps it below its target
	Autoscaled bool
	GoneAt     time.Time
}

type addon struct {
	ID, Template string
	Instance     string // the name of a further instance of the template
	release
	Previous     release // what reads show until StaleUntil
	StaleUntil   time.Time
	Preinstalled bool
	Created      time.Time // lies ahead for what the cloud has yet to install
	Phase        string    // installing, upgrading or deleting, until Ends
	Ends         time.Time
	Fails        bool
}

type release struct {
	Version string
	Values  values
}

type job struct {
	ID, Project   string
	Spec          jobSpec
	Created, Ends time.Time
	Failure       string
}

func (s *service) save(cl *cluster) { s.clusters.Put(cl.ID, cl) }

// find returns a cluster of the caller's project as it is now, or nil.
func (s *service) find(c *call, id string) *cluster {
	cl, ok := s.clusters.Get(id)
	if !ok || cl.Project != c.project.ID || !s.advance(cl, c.Now) || !s.world.Visible(cl.Created, c.Now) {
		return nil
	}
	return cl
}

// living returns the clusters that pass a test, as they are now.
func (s *service) living(now time.Time, keep func(*cluster) bool) []*cluster {
	return slices.DeleteFunc(s.clusters.All(), func(cl *cluster) bool { return !keep(cl) || !s.advance(cl, now) })
}

// advance brings a cluster up to date, and reports whether it still exists. What follows from stored times alone is
// not saved, since a restart derives it again.
func (s *service) advance(cl *cluster, now time.Time) bool {
	if op := cl.Operation; op != nil && !now.Before(op.Ends) {
		switch {
		case op.Fails && (op.Phase == "Deleting" || op.Lingers):
		case op.Phase == "Deleting":
			s.clusters.Delete(cl.ID)
			return false
		case op.Fails:
			cl.Operation = nil
		default:
			cl.Spec.Flavor, cl.Operation = cmp.Or(op.Flavor, cl.Spec.Flavor), nil
			if op.Minor != 0 {
				cl.Minor, cl.Patched = op.Minor, op.Patched
			}
		}
	}
	cl.Addons = slices.DeleteFunc(cl.Addons, func(a *addon) bool { return a.Phase == "deleting" && !now.Before(a.Ends) })
	cl.Pools = slices.DeleteFunc(cl.Pools, func(p *pool) bool { return p.deleting() && !now.Before(p.GoneAt) })
	for _, p := range cl.Pools {
		p.Nodes = p.Nodes.Prune(now)
		if cl.Operation == nil && !p.deleting() && s.tend(cl, p, now) {
			s.save(cl)
		}
	}
	return true
}

// tend does for a pool what the cloud does unasked, and reports whether that changed anything.
func (s *service) tend(cl *cluster, p *pool, now time.Time) bool {
	if p.Shortage != "" {
		s.fit(cl, p, now, s.world.Scale(poolScaleTime))
		return p.Shortage == ""
	}
	scaling := p.Spec.Autoscaling
	if scaling.Enable && !p.Autoscaled && p.Spec.Count < scaling.Max && p.count(now, frame.Ready) == p.Spec.Count && s.fires(autoscalerGrows, cl.Name) {
		p.Autoscaled = true
		p.force(scaling.Max, now)
		return true
	}
	return false
}

func (s *service) startJob(c *call, kind, resource string, ends time.Time, failure string) string {
	for _, old := range s.jobs.All() {
		if c.Now.Sub(old.Ends) < s.keeps(24*time.Hour) {
			break
		}
		s.jobs.Delete(old.ID)
	}
	j := &job{frame.UUID(), c.project.ID, jobSpec{kind, c.cluster.ID, resource}, c.Now, ends, failure}
	s.jobs.Put(j.ID, j)
	return j.ID
}

func (s *service) phase(cl *cluster, now time.Time) string {
	switch {
	case cl.Operation != nil:
		return cl.Operation.Phase
	case cl.Hibernating:
		return "Hibernation"
	case cl.count(now, frame.Booting) > 0 && s.on(busyCluster):
		return "ScalingUp"
	}
	return "Available"
}

// usable returns a 403 with the given code unless the control plane is up and idle.
func (s *service) usable(c *call, code string) error {
	if c.cluster.Operation != nil || c.cluster.Hibernating {
		return refuse(code, "the operation is forbidden while the cluster is %s", s.phase(c.cluster, c.Now))
	}
	return nil
}

func (cl *cluster) count(now time.Time, states ...frame.NodeState) int {
	n := 0
	for _, p := range cl.Pools {
		n += p.count(now, states...)
	}
	return n
}

func (cl *cluster) target() int {
	n := 0
	for _, p := range cl.Pools {
		n += p.Spec.Count
	}
	return n
}

func (p *pool) count(now time.Time, states ...frame.NodeState) int {
	return len(p.Nodes.Are(now, states...))
}

func (p *pool) deleting() bool { return !p.GoneAt.IsZero() }

var markerPattern = regexp.MustCompile(frame.OwnerKey + `[=:] ?([\w-]+)`)

func (cl *cluster) owner() string { return ownerIn(cl.Spec.Description, cl.Spec.Tags) }

func ownerIn(description string, tags []tag) string {
	if m := markerPattern.FindStringSubmatch(description); m != nil {
		return m[1]
	}
	return ownerTag(tags)
}

func (p *pool) owner() string { return p.Spec.Template.owner() }

func (t nodeTemplate) owner() string { return cmp.Or(t.Labels[frame.OwnerKey], ownerTag(t.UserTags)) }

func ownerTag(tags []tag) string {
	marker, _ := frame.Find(tags, func(t tag) bool { return t.Key == frame.OwnerKey })
	return marker.Value
}

// withoutTags returns a copy of tags that lacks the keys of others.
func withoutTags(tags []tag, others ...tag) []tag {
	return slices.DeleteFunc(slices.Clone(tags), func(t tag) bool {
		return slices.ContainsFunc(others, func(o tag) bool { return o.Key == t.Key })
	})
}
