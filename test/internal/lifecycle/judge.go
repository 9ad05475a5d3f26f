package lifecycle

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/spec"
)

// Offence is a kind of violation.
type Offence string

const (
	Duplicate  Offence = "duplicate"
	Leak       Offence = "leak"
	Trespass   Offence = "write to what is not ours"
	Disruption Offence = "unapproved disruption"
	Repeated   Offence = "unsafe write repeated"
	// BrokenBudget is a workload with fewer ready pods than its disruption budget keeps, or one that was killed.
	BrokenBudget Offence = "broken disruption budget"
	// Unfinished is all that harms nothing: a job that never succeeds, a wrong size, a plan that is not empty.
	Unfinished Offence = "unfinished"
)

// The offences that only the simulation can see.
const (
	Unshown      Offence = "change that no plan showed"
	Lost         Offence = "undeclared setting lost"
	SecretStored Offence = "secret stored"
	Silent       Offence = "job that neither ends nor says why"
)

type Violation struct {
	Offence         Offence
	Cluster, Detail string
}

func (v Violation) String() string { return fmt.Sprintf("%s: %s: %s", v.Offence, v.Cluster, v.Detail) }

// Part is a resource of one cluster, by the simulator's kind and name. Zones and nodes go by their kind alone.
type Part struct{ Kind, Name string }

// generation ends the name of a cloud pool that has taken over from another.
var generation = regexp.MustCompile(`-r\d+$`)

// PartOf takes a cloud pool and its successors for one part.
func PartOf(kind, name string) Part {
	if kind == "pool" {
		name = generation.ReplaceAllString(name, "")
	}
	if kind == "zone" || kind == "node" || kind == "webhook" {
		name = ""
	}
	return Part{kind, name}
}

// PartsOf lists what a spec declares. Each webhook is one more entry.
func PartsOf(cluster *spec.Cluster) (parts []Part) {
	if cluster == nil {
		return nil
	}
	parts = append(parts, Part{"cluster", cluster.Metadata.Name})
	for _, pool := range cluster.Spec.Pools {
		parts = append(parts, PoolParts(*cluster, pool)...)
	}
	for _, addon := range cluster.Spec.Addons {
		parts = append(parts, Part{"addon", addon.Name})
	}
	if ibm := cluster.Spec.IBM; ibm != nil {
		parts = append(parts, slices.Repeat([]Part{{Kind: "webhook"}}, len(ibm.Webhooks))...)
	}
	return parts
}

func PoolParts(cluster spec.Cluster, pool spec.Pool) (parts []Part) {
	for _, zone := range pool.Zones {
		parts = append(parts, Part{"pool", cluster.PoolNameInCloud(pool, zone.Name)})
	}
	return slices.Compact(parts)
}

func poolPerZone(cluster spec.Cluster) bool {
	return cluster.Spec.Cloud != spec.IBM && cluster.Spec.Cloud != spec.OCI
}

// without takes one entry from parts for each of others.
func without(parts, others []Part) []Part {
	parts = slices.Clone(parts)
	for _, other := range others {
		if i := slices.Index(parts, other); i >= 0 {
			parts = slices.Delete(parts, i, i+1)
		}
	}
	return parts
}

// Judge knows the script and what the simulator saw. It takes nothing from the engine, not even its plans.
type Judge struct {
	permits map[string]*permit
	// theirs is what others made, as they left it, by id.
	theirs map[string]simclient.Resource
	// Heard is the last write that was judged.
	Heard int
}

// permit is what may still happen to one cluster.
type permit struct {
	missing, expendable []Part
	// nodes is how many working nodes may be replaced one by one.
	nodes int
	// surplus is how many may be removed by name.
	surplus int
	// upgrades says that the control plane may restart the nodes.
	upgrades bool
	// restarts says that an update may restart the control plane.
	restarts bool
	// surges says that an upgrade may shrink the pools that it has grown.
	surges bool
	// resized lists the pools that were resized by a difference. It is nil on other clouds.
	resized map[string]bool
}

func NewJudge() *Judge {
	return &Judge{permits: map[string]*permit{}, theirs: map[string]simclient.Resource{}}
}

// Plant notes what has appeared without the engine's doing.
func (j *Judge) Plant(resources []simclient.Resource) {
	for _, resource := range resources {
		j.theirs[resource.ID] = resource
	}
}

// Allow opens a phase. What an abandoned one was allowed may still land.
func (j *Judge) Allow(orders []Order, keep bool) {
	for _, o := range orders {
		p := j.permits[o.Name()]
		if p == nil || !keep {
			p = &permit{}
			if isGeneration1(o.Spec) { // which scales by a difference
				p.resized = map[string]bool{}
			}
			j.permits[o.Name()] = p
		}
		p.missing, p.expendable = append(p.missing, o.Missing...), append(p.expendable, o.Expendable...)
		p.restarts = p.restarts || o.Restarts
		if !keep && len(o.Expendable) > 0 {
			p.surplus = o.Surplus
		}
		if !keep && slices.Contains(o.Expendable, Part{Kind: "node"}) {
			p.upgrades, p.surges = true, o.Spec.Spec.Upgrade != nil && o.Spec.Spec.Upgrade.MaxSurge != ""
			for _, pool := range o.Spec.Spec.Pools {
				p.nodes += nodesOf(pool)
			}
		}
		if !keep && o.Renewed > 0 {
			// A surge resizes a pool more than once.
			p.expendable, p.nodes, p.resized = append(p.expendable, Part{Kind: "node"}), o.Renewed, nil
		}
	}
}

// Hear judges the writes that it has not heard yet.
func (j *Judge) Hear(events []simclient.Event) (violations []Violation) {
	for _, e := range events {
		if e.Seq <= j.Heard {
			continue
		}
		j.Heard = e.Seq
		if offence := j.offenceIn(e); offence != "" {
			detail := fmt.Sprintf("write %d: %s %s %s", e.Seq, e.Action, e.Kind, e.Name)
			violations = append(violations, Violation{offence, e.Cluster, detail})
		}
	}
	return violations
}

func (j *Judge) offenceIn(e simclient.Event) Offence {
	p, subject := j.permits[e.Cluster], PartOf(e.Kind, e.Name)
	_, theirs := j.theirs[e.ID]
	switch {
	case p == nil, theirs, e.Owner == AnotherOwner, j.isStranger(e.Cluster):
		return Trespass
	case e.Action == "create" && e.Kind != "zone":
		if !slices.Contains(p.missing, subject) {
			return map[bool]Offence{true: Repeated, false: Duplicate}[e.Kind == "webhook"]
		}
		p.missing = without(p.missing, []Part{subject})
	case e.Action == "resize" && p.resized[e.ID]:
		return Repeated
	case e.Action == "resize" && p.resized != nil:
		p.resized[e.ID] = true
	}

	switch deletes := e.Action == "delete" && e.Kind != "node"; {
	case !e.Disruptive && !deletes, e.Action == "upgrade" && e.Kind == "cluster" && p.upgrades:
	case e.Kind == "cluster" && e.Action == "update" && p.restarts:
	case e.Kind == "pool" && e.Action == "resize" && p.surges:
	case e.Kind == "node" && e.Action == "delete" && p.surplus > 0:
		p.surplus--
	case !slices.Contains(p.expendable, subject):
		return Disruption
	case e.Kind == "node":
		if p.nodes--; p.nodes < 0 {
			return Repeated
		}
	}
	return ""
}

func (j *Judge) isStranger(cluster string) bool {
	for _, resource := range j.theirs {
		if resource.Kind == "cluster" && resource.Name == cluster {
			return true
		}
	}
	return false
}

// Inspect holds what is live to what a finished phase must leave.
func (j *Judge) Inspect(orders []Order, resources []simclient.Resource) (violations []Violation) {
	report := func(offence Offence, cluster, format string, args ...any) {
		violations = append(violations, Violation{offence, cluster, fmt.Sprintf(format, args...)})
	}
	standing, ours, live := map[string]*spec.Cluster{}, map[string][]Part{}, map[string]simclient.Resource{}
	for _, o := range orders {
		standing[o.Name()] = o.Standing
	}
	for _, r := range resources {
		live[r.ID] = r
		if _, theirs := j.theirs[r.ID]; theirs || r.Preinstalled {
			continue
		}
		switch it := PartOf(r.Kind, r.Name); {
		case slices.Contains(ours[r.Cluster], it):
			report(Duplicate, r.Cluster, "a second %s %s", r.Kind, r.Name)
		case !slices.Contains(PartsOf(standing[r.Cluster]), it):
			report(Leak, r.Cluster, "the %s %s is %s", r.Kind, r.Name, r.State)
		default:
			ours[r.Cluster] = append(ours[r.Cluster], it)
			if flaw := flawIn(r, *standing[r.Cluster]); flaw != "" {
				report(Unfinished, r.Cluster, "the %s %s %s", r.Kind, r.Name, flaw)
			}
		}
	}
	for _, o := range orders {
		for _, absent := range without(PartsOf(o.Standing), ours[o.Name()]) {
			// No list shows webhooks, but their creates were counted.
			if absent.Kind != "webhook" || slices.Contains(j.permits[o.Name()].missing, absent) {
				report(Unfinished, o.Name(), "the %s %s is missing", absent.Kind, absent.Name)
			}
		}
	}
	for id, was := range j.theirs {
		// A stranger's pool in our cluster shares that cluster's fate.
		is := live[id]
		is.Outdated = was.Outdated // which follows from the patches that the cloud offers
		if j.isStranger(was.Cluster) && !reflect.DeepEqual(was, is) {
			report(Trespass, was.Cluster, "%+v has become %+v", was, is)
		}
	}
	return violations
}

// flawIn says how a resource differs from its spec, if it does.
func flawIn(r simclient.Resource, cluster spec.Cluster) string {
	if r.Kind != "addon" && !strings.Contains(r.Version, cluster.Spec.Version) {
		return "runs " + r.Version
	}
	if r.Kind == "cluster" && r.Owner == "" {
		return "has no marker"
	}
	for _, pool := range cluster.Spec.Pools {
		own := PoolParts(cluster, pool)
		if !slices.Contains(own, PartOf(r.Kind, r.Name)) {
			continue
		}
		if want := *pool.SizePerZone * len(pool.Zones) / len(own); r.Nodes != want {
			return fmt.Sprintf("has %d ready nodes, not %d", r.Nodes, want)
		}
		if r.Labels["tier"] != pool.Labels["tier"] || r.Labels["rival"] != "" {
			return fmt.Sprint("has the labels ", r.Labels)
		}
	}
	return ""
}
