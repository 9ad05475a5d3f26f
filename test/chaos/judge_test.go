//go:build linux

package chaos

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/spec"
)

// offence is a kind of violation.
type offence string

const (
	duplicate  offence = "duplicate"
	leak       offence = "leak"
	trespass   offence = "write to what is not ours"
	disruption offence = "unapproved disruption"
	repeated   offence = "unsafe write repeated"
	// unfinished is all that harms nothing: a job that never succeeds, a wrong size, a plan that is not empty.
	unfinished offence = "unfinished"
)

type violation struct {
	offence         offence
	cluster, detail string
}

func (v violation) String() string { return fmt.Sprintf("%s: %s: %s", v.offence, v.cluster, v.detail) }

// part is a resource of one cluster, by the simulator's kind and name. Zones and nodes go by their kind alone.
type part struct{ kind, name string }

func partOf(kind, name string) part {
	if kind == "zone" || kind == "node" || kind == "webhook" {
		name = ""
	}
	return part{kind, name}
}

// partsOf lists what a spec declares. Each webhook is one more entry.
func partsOf(cluster *spec.Cluster) (parts []part) {
	if cluster == nil {
		return nil
	}
	parts = append(parts, part{"cluster", cluster.Metadata.Name})
	for _, pool := range cluster.Spec.Pools {
		parts = append(parts, poolParts(*cluster, pool)...)
	}
	for _, addon := range cluster.Spec.Addons {
		parts = append(parts, part{"addon", addon.Name})
	}
	if ibm := cluster.Spec.IBM; ibm != nil {
		parts = append(parts, slices.Repeat([]part{{kind: "webhook"}}, len(ibm.Webhooks))...)
	}
	return parts
}

func poolParts(cluster spec.Cluster, pool spec.Pool) (parts []part) {
	for _, zone := range pool.Zones {
		parts = append(parts, part{"pool", cluster.PoolNameInCloud(pool, zone.Name)})
	}
	return slices.Compact(parts)
}

func poolPerZone(cluster spec.Cluster) bool {
	return cluster.Spec.Cloud != spec.IBM && cluster.Spec.Cloud != spec.OCI
}

// without takes one entry from parts for each of others.
func without(parts, others []part) []part {
	parts = slices.Clone(parts)
	for _, other := range others {
		if i := slices.Index(parts, other); i >= 0 {
			parts = slices.Delete(parts, i, i+1)
		}
	}
	return parts
}

// judge knows the script and what the simulator saw. It takes nothing from the engine, not even its plans.
type judge struct {
	permits map[string]*permit
	// theirs is what others made, as they left it, by id.
	theirs map[string]simclient.Resource
	heard  int
}

// permit is what may still happen to one cluster.
type permit struct {
	missing, expendable []part
	// nodes is how many working nodes may be replaced one by one.
	nodes int
	// surplus is how many may be removed by name.
	surplus int
	// upgrades says that the control plane may restart the nodes.
	upgrades bool
	// resized lists the pools that were resized by a difference. It is nil on other clouds.
	resized map[string]bool
}

func newJudge() *judge {
	return &judge{permits: map[string]*permit{}, theirs: map[string]simclient.Resource{}}
}

// plant notes what has appeared without the engine's doing.
func (j *judge) plant(resources []simclient.Resource) {
	for _, resource := range resources {
		j.theirs[resource.ID] = resource
	}
}

// allow opens a phase. What an abandoned one was allowed may still land.
func (j *judge) allow(orders []order, keep bool) {
	for _, o := range orders {
		p := j.permits[o.name()]
		if p == nil || !keep {
			p = &permit{}
			if scalesRelatively(o.spec) {
				p.resized = map[string]bool{}
			}
			j.permits[o.name()] = p
		}
		p.missing, p.expendable = append(p.missing, o.missing...), append(p.expendable, o.expendable...)
		if !keep && len(o.expendable) > 0 {
			p.surplus = o.surplus
		}
		if !keep && slices.Contains(o.expendable, part{kind: "node"}) {
			p.upgrades = true
			for _, pool := range o.spec.Spec.Pools {
				p.nodes += *pool.SizePerZone * len(pool.Zones)
			}
		}
	}
}

// hear judges the writes that it has not heard yet.
func (j *judge) hear(events []simclient.Event) (violations []violation) {
	for _, e := range events {
		if e.Seq <= j.heard {
			continue
		}
		j.heard = e.Seq
		if offence := j.offenceIn(e); offence != "" {
			violations = append(violations, violation{offence, e.Cluster, fmt.Sprintf("write %d: %s %s %s", e.Seq, e.Action, e.Kind, e.Name)})
		}
	}
	return violations
}

func (j *judge) offenceIn(e simclient.Event) offence {
	p, subject := j.permits[e.Cluster], partOf(e.Kind, e.Name)
	_, theirs := j.theirs[e.ID]
	switch {
	case p == nil, theirs, e.Owner == anotherOwner, j.isStranger(e.Cluster):
		return trespass
	case e.Action == "create" && e.Kind != "zone":
		if !slices.Contains(p.missing, subject) {
			return map[bool]offence{true: repeated, false: duplicate}[e.Kind == "webhook"]
		}
		p.missing = without(p.missing, []part{subject})
	case e.Action == "resize" && p.resized[e.ID]:
		return repeated
	case e.Action == "resize" && p.resized != nil:
		p.resized[e.ID] = true
	}

	switch deletes := e.Action == "delete" && e.Kind != "node"; {
	case !e.Disruptive && !deletes, e.Action == "upgrade" && e.Kind == "cluster" && p.upgrades:
	case e.Kind == "node" && e.Action == "delete" && p.surplus > 0:
		p.surplus--
	case !slices.Contains(p.expendable, subject):
		return disruption
	case e.Kind == "node":
		if p.nodes--; p.nodes < 0 {
			return repeated
		}
	}
	return ""
}

func (j *judge) isStranger(cluster string) bool {
	for _, resource := range j.theirs {
		if resource.Kind == "cluster" && resource.Name == cluster {
			return true
		}
	}
	return false
}

// inspect holds what is live to what a finished phase must leave.
func (j *judge) inspect(orders []order, resources []simclient.Resource) (violations []violation) {
	report := func(offence offence, cluster, format string, args ...any) {
		violations = append(violations, violation{offence, cluster, fmt.Sprintf(format, args...)})
	}
	standing, ours, live := map[string]*spec.Cluster{}, map[string][]part{}, map[string]simclient.Resource{}
	for _, o := range orders {
		standing[o.name()] = o.standing
	}
	for _, r := range resources {
		live[r.ID] = r
		if _, theirs := j.theirs[r.ID]; theirs || r.Preinstalled {
			continue
		}
		switch it := (part{r.Kind, r.Name}); {
		case slices.Contains(ours[r.Cluster], it):
			report(duplicate, r.Cluster, "a second %s %s", r.Kind, r.Name)
		case !slices.Contains(partsOf(standing[r.Cluster]), it):
			report(leak, r.Cluster, "the %s %s is %s", r.Kind, r.Name, r.State)
		default:
			ours[r.Cluster] = append(ours[r.Cluster], it)
			if flaw := flawIn(r, *standing[r.Cluster]); flaw != "" {
				report(unfinished, r.Cluster, "the %s %s %s", r.Kind, r.Name, flaw)
			}
		}
	}
	for _, o := range orders {
		for _, absent := range without(partsOf(o.standing), ours[o.name()]) {
			// No list shows webhooks, but their creates were counted.
			if absent.kind != "webhook" || slices.Contains(j.permits[o.name()].missing, absent) {
				report(unfinished, o.name(), "the %s %s is missing", absent.kind, absent.name)
			}
		}
	}
	for id, was := range j.theirs {
		// A stranger's pool in our cluster shares that cluster's fate.
		if is := live[id]; j.isStranger(was.Cluster) && !reflect.DeepEqual(was, is) {
			report(trespass, was.Cluster, "%+v has become %+v", was, is)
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
		own := poolParts(cluster, pool)
		if !slices.Contains(own, part{r.Kind, r.Name}) {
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
