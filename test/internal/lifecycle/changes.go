package lifecycle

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
	Order
	random *rand.Rand
	// example is the whole of the example that the cluster began from.
	example  spec.Cluster
	phase    int
	approved bool
	pool     *spec.Pool
	// cloudPool is the cloud's name for that pool, or for its first zone.
	cloudPool string
}

// Change is an edit to the spec, or drift in the cloud.
type Change struct {
	Name string
	// make reports false if the change does not suit the cluster.
	make func(*draft) bool
}

// Changes are the everyday ones.
var Changes = []Change{
	{"edit: grow", func(d *draft) bool { *d.pool.SizePerZone++; return true }},
	{"edit: shrink", func(d *draft) bool {
		*d.pool.SizePerZone--
		d.Expendable, d.Surplus = PoolParts(d.Spec, *d.pool), len(d.pool.Zones)
		return *d.pool.SizePerZone > 0
	}},
	{"edit: relabel", func(d *draft) bool { d.pool.Labels["tier"] += "x"; return true }},
	{"edit: add a pool", func(d *draft) bool { d.addPool("extra"); return true }},
	{"edit: rename a pool", func(d *draft) bool { rename(d.pool, d.pool.Name+"x"); return true }},
	{"edit: add a zone", func(d *draft) bool {
		if len(d.pool.Zones) > 1 {
			return false
		}
		d.pool.Zones = append(d.pool.Zones, WebPool(d.example).Zones[1])
		if d.Spec.Spec.Cloud == spec.OCI { // which moves nodes to it
			d.Expendable = append(PoolParts(d.Spec, *d.pool), Part{Kind: "zone"})
			d.Undrained = true
		}
		return true
	}},
	{"edit: drop a zone", func(d *draft) bool {
		if len(d.pool.Zones) < 2 {
			return false
		}
		d.Surplus = *d.pool.SizePerZone * (len(d.pool.Zones) - 1)
		d.pool.Zones, d.Undrained = d.pool.Zones[:1], d.Spec.Spec.Cloud == spec.OCI
		if !poolPerZone(d.Spec) {
			d.Expendable = append(PoolParts(d.Spec, *d.pool), Part{Kind: "zone"})
		}
		return true
	}},
	{"edit: add an addon", func(d *draft) bool {
		has, offered := len(d.Spec.Spec.Addons), d.example.Spec.Addons
		d.Spec.Spec.Addons = offered[:min(has+1, len(offered))]
		return has < len(offered)
	}},
	{"edit: drop an addon", func(d *draft) bool {
		addons := d.Spec.Spec.Addons
		d.Spec.Spec.Addons = addons[:max(len(addons)-1, 0)]
		return len(addons) > 0
	}},
	{"edit: add a webhook", func(d *draft) bool {
		ibm := d.Spec.Spec.IBM
		if ibm == nil || len(ibm.Webhooks) != 1 {
			return false
		}
		ibm.Webhooks = append(ibm.Webhooks, spec.IBMWebhook{URL: ibm.Webhooks[0].URL, Level: "Normal"})
		return true
	}},
	{"edit: upgrade", func(d *draft) bool {
		major, minor, _ := spec.Minor(d.Spec.Spec.Version)
		d.Spec.Spec.Version = fmt.Sprintf("%d.%d", major, minor+1)
		d.Expendable, d.Undrained = []Part{{Kind: "node"}}, poolPerZone(d.Spec)
		return d.Spec.Spec.Cloud != spec.OTC // which cannot upgrade
	}},
	{"edit: declare a stranger's pool", func(d *draft) bool {
		pool := d.addPool("taken")
		name := d.Spec.PoolNameInCloud(pool, pool.Zones[0].Name)
		d.drifts(simclient.Drift{Action: "add-pool", Pool: name, Size: new(1)})
		d.Refusal = "foreign"
		return true
	}},

	{"drift: shrink", func(d *draft) bool {
		d.drifts(simclient.Drift{Action: "resize", Pool: d.cloudPool, Size: new(1)})
		return *d.pool.SizePerZone > 1
	}},
	{"drift: relabel", func(d *draft) bool {
		other := json.RawMessage(`"other"`)
		d.drifts(simclient.Drift{Action: "set-label", Pool: d.cloudPool, Key: "tier", Value: other})
		return true
	}},
	{"drift: delete a pool", func(d *draft) bool {
		d.drifts(simclient.Drift{Action: "delete-pool", Pool: d.cloudPool})
		d.Missing = []Part{{"pool", d.cloudPool}}
		return true
	}},
	{"drift: remove an addon", func(d *draft) bool {
		addons := d.Spec.Spec.Addons
		if len(addons) == 0 {
			return false
		}
		name := addons[len(addons)-1].Name
		d.drifts(simclient.Drift{Action: "remove-addon", Addon: name})
		d.Missing = []Part{{"addon", name}}
		return true
	}},
	{"drift: delete the cluster", func(d *draft) bool {
		d.drifts(simclient.Drift{Action: "delete-cluster"})
		d.Missing = PartsOf(&d.Spec)
		return true
	}},
}

// NextOrder makes one change to a cluster. A disruptive one that the phase does not approve must be refused.
func NextOrder(random *rand.Rand, changes []Change, was, example spec.Cluster, phase int, approved bool) Order {
	for {
		chosen := Pick(random, changes...)
		d := &draft{Order: Order{Change: chosen.Name, Spec: Clone(was)}, example: example, phase: phase}
		d.random, d.approved = random, approved
		d.pool = WebPool(d.Spec)
		d.cloudPool = d.Spec.PoolNameInCloud(*d.pool, d.pool.Zones[0].Name)
		if !chosen.make(d) || d.Spec.Validate() != nil {
			continue
		}
		before, after := PartsOf(&was), PartsOf(&d.Spec)
		d.Missing = append(d.Missing, without(after, before)...)
		d.Expendable = append(d.Expendable, without(before, after)...)
		d.Standing = &d.Spec
		if len(d.Expendable) > 0 && !approved {
			d.Change, d.Refusal = d.Change+", unapproved", "disruptive"
		}
		if d.Refusal != "" {
			d.Standing, d.Missing, d.Expendable, d.Renewed = &was, nil, nil, 0
		}
		return d.Order
	}
}

// WebPool is the one that every example has in two zones, with a label and a size of 2.
func WebPool(cluster spec.Cluster) *spec.Pool {
	pools := cluster.Spec.Pools
	return &pools[slices.IndexFunc(pools, func(pool spec.Pool) bool { return strings.HasPrefix(pool.Name, "web") })]
}

func (d *draft) drifts(drift simclient.Drift) {
	drift.Cloud, drift.Cluster = string(d.Spec.Spec.Cloud), d.Name()
	d.Drift = append(d.Drift, drift)
	d.Undrained = d.Undrained || slices.Contains([]string{"resize", "delete-pool", "delete-cluster"}, drift.Action)
}

// addPool declares a pool like the first, under a name that no other phase uses.
func (d *draft) addPool(prefix string) spec.Pool {
	pool := Clone(d.Spec.Spec.Pools[0])
	rename(&pool, fmt.Sprintf("%s%d", prefix, d.phase))
	d.Spec.Spec.Pools = append(d.Spec.Spec.Pools, pool)
	return pool
}

// rename also drops the names in the cloud that an adopted pool has.
func rename(pool *spec.Pool, name string) {
	pool.Name, pool.CloudName = name, ""
	for i := range pool.Zones {
		pool.Zones[i].CloudName = ""
	}
}
