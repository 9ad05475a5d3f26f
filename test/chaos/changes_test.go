//go:build linux

package chaos

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/spec"
)

// draft is an order in the making. Most changes work on its web pool.
type draft struct {
	order
	// example is the whole of the example that the cluster began from.
	example spec.Cluster
	phase   int
	pool    *spec.Pool
	// cloudPool is the cloud's name for that pool, or for its first zone.
	cloudPool string
}

// change is an edit to the spec, or drift in the cloud.
type change struct {
	name string
	// make reports false if the change does not suit the cluster.
	make func(*draft) bool
}

var changes = []change{
	{"edit: grow", func(d *draft) bool { *d.pool.SizePerZone++; return true }},
	{"edit: shrink", func(d *draft) bool {
		*d.pool.SizePerZone--
		d.expendable, d.surplus = poolParts(d.spec, *d.pool), len(d.pool.Zones)
		return *d.pool.SizePerZone > 0
	}},
	{"edit: relabel", func(d *draft) bool { d.pool.Labels["tier"] += "x"; return true }},
	{"edit: add a pool", func(d *draft) bool { d.addPool("extra"); return true }},
	{"edit: rename a pool", func(d *draft) bool { d.pool.Name += "x"; return true }},
	{"edit: add a zone", func(d *draft) bool {
		if len(d.pool.Zones) > 1 {
			return false
		}
		d.pool.Zones = webPool(d.example).Zones
		if d.spec.Spec.Cloud == spec.OCI { // which moves nodes to it
			d.expendable = append(poolParts(d.spec, *d.pool), part{kind: "zone"})
		}
		return true
	}},
	{"edit: drop a zone", func(d *draft) bool {
		if len(d.pool.Zones) < 2 {
			return false
		}
		d.surplus = *d.pool.SizePerZone * (len(d.pool.Zones) - 1)
		d.pool.Zones = d.pool.Zones[:1]
		if !poolPerZone(d.spec) {
			d.expendable = append(poolParts(d.spec, *d.pool), part{kind: "zone"})
		}
		return true
	}},
	{"edit: add an addon", func(d *draft) bool {
		has, offered := len(d.spec.Spec.Addons), d.example.Spec.Addons
		d.spec.Spec.Addons = offered[:min(has+1, len(offered))]
		return has < len(offered)
	}},
	{"edit: drop an addon", func(d *draft) bool {
		addons := d.spec.Spec.Addons
		d.spec.Spec.Addons = addons[:max(len(addons)-1, 0)]
		return len(addons) > 0
	}},
	{"edit: add a webhook", func(d *draft) bool {
		ibm := d.spec.Spec.IBM
		if ibm == nil || len(ibm.Webhooks) > 1 {
			return false
		}
		ibm.Webhooks = append(ibm.Webhooks, spec.IBMWebhook{URL: ibm.Webhooks[0].URL, Level: "Normal"})
		return true
	}},
	{"edit: upgrade", func(d *draft) bool {
		major, minor, _ := spec.Minor(d.spec.Spec.Version)
		d.spec.Spec.Version = fmt.Sprintf("%d.%d", major, minor+1)
		d.expendable = []part{{kind: "node"}}
		return d.spec.Spec.Cloud != spec.OTC // which cannot upgrade
	}},
	{"edit: declare a stranger's pool", func(d *draft) bool {
		pool := d.addPool("taken")
		d.drifts(simclient.Drift{Action: "add-pool", Pool: d.spec.PoolNameInCloud(pool, pool.Zones[0].Name), Size: new(1)})
		d.refusal = "foreign"
		return true
	}},

	{"drift: shrink", func(d *draft) bool {
		d.drifts(simclient.Drift{Action: "resize", Pool: d.cloudPool, Size: new(1)})
		return *d.pool.SizePerZone > 1
	}},
	{"drift: relabel", func(d *draft) bool {
		d.drifts(simclient.Drift{Action: "set-label", Pool: d.cloudPool, Key: "tier", Value: json.RawMessage(`"other"`)})
		return true
	}},
	{"drift: delete a pool", func(d *draft) bool {
		d.drifts(simclient.Drift{Action: "delete-pool", Pool: d.cloudPool})
		d.missing = []part{{"pool", d.cloudPool}}
		return true
	}},
	{"drift: remove an addon", func(d *draft) bool {
		addons := d.spec.Spec.Addons
		if len(addons) == 0 {
			return false
		}
		name := addons[len(addons)-1].Name
		d.drifts(simclient.Drift{Action: "remove-addon", Addon: name})
		d.missing = []part{{"addon", name}}
		return true
	}},
	{"drift: delete the cluster", func(d *draft) bool {
		d.drifts(simclient.Drift{Action: "delete-cluster"})
		d.missing = partsOf(&d.spec)
		return true
	}},
}

// nextOrder makes one change to a cluster. A disruptive one that the phase does not approve must be refused.
func nextOrder(random *rand.Rand, was, example spec.Cluster, phase int, approved bool) order {
	for {
		chosen := pick(random, changes...)
		d := &draft{order: order{change: chosen.name, spec: clone(was)}, example: example, phase: phase}
		d.pool = webPool(d.spec)
		d.cloudPool = d.spec.PoolNameInCloud(*d.pool, d.pool.Zones[0].Name)
		if !chosen.make(d) {
			continue
		}
		before, after := partsOf(&was), partsOf(&d.spec)
		d.missing = append(d.missing, without(after, before)...)
		d.expendable = append(d.expendable, without(before, after)...)
		d.standing = &d.spec
		if len(d.expendable) > 0 && !approved {
			d.change, d.refusal = d.change+", unapproved", "disruptive"
		}
		if d.refusal != "" {
			d.standing, d.missing, d.expendable = &was, nil, nil
		}
		return d.order
	}
}

// webPool is the one that every example has in two zones, with a label and a size of 2.
func webPool(cluster spec.Cluster) *spec.Pool {
	pools := cluster.Spec.Pools
	return &pools[slices.IndexFunc(pools, func(pool spec.Pool) bool { return strings.HasPrefix(pool.Name, "web") })]
}

func (d *draft) drifts(drift simclient.Drift) {
	drift.Cloud, drift.Cluster = string(d.spec.Spec.Cloud), d.name()
	d.drift = append(d.drift, drift)
}

// addPool declares a pool like the first, under a name that no other phase uses.
func (d *draft) addPool(prefix string) spec.Pool {
	pool := clone(d.spec.Spec.Pools[0])
	pool.Name = fmt.Sprintf("%s%d", prefix, d.phase)
	d.spec.Spec.Pools = append(d.spec.Spec.Pools, pool)
	return pool
}
