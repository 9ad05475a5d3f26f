package plan

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"testing"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

const us, them = "us", "them"

var (
	attached = cloud.Traits{
		Zoning: cloud.Attached, FirstPoolBundled: true, MinNodes: 1, MaxSkew: 2,
		Zone: cloud.Rules{"subnet": {Mutability: cloud.Reattach}},
	}
	placed   = cloud.Traits{Zoning: cloud.Placed, Pacing: cloud.OnePerResource, PoolsFirst: true}
	separate = cloud.Traits{Zoning: cloud.Separate, Pacing: cloud.OneOperation}

	unreadable = cloud.Errorf(cloud.Transient, "no answer")
)

// TestMain fixes the seed of the property tests, unless -rapid.seed gives another.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func declared() spec.Cluster {
	return spec.Cluster{Metadata: spec.Metadata{Name: "shop"}, Spec: spec.Spec{
		Version: "1.34",
		Pools: []spec.Pool{
			{Name: "system", Flavor: "small", SizePerZone: new(1), Zones: []spec.Zone{{Name: "a", Subnet: "one"}}},
			{
				Name: "web", Flavor: "large", SizePerZone: new(2), Labels: map[string]string{"tier": "web"},
				Zones: []spec.Zone{{Name: "a", Subnet: "one"}, {Name: "b", Subnet: "two"}},
			},
		},
		Addons: []spec.Addon{
			{Name: "metrics", DependsOn: []string{"certs"}},
			{Name: "certs", Version: "1.0", Values: spec.Values{"replicas": json.Number("2")}},
		},
	}}
}

// settled returns a cluster that is just as declared, with the ledger that its apply left.
func settled(traits cloud.Traits) Input {
	ready := cloud.Health{State: cloud.Ready}
	in := Input{Spec: declared(), Owner: us, Traits: traits, Observed: Observed{
		Cluster: Seen[cloud.Cluster]{Found: &cloud.Cluster{ID: "id", Name: "shop", Owner: us, Version: "v1.34.7", Health: ready}},
		Pools:   map[string]Seen[cloud.Pool]{},
		Addons:  map[string]Seen[cloud.Addon]{},
	}}
	built := declared() // shares nothing with the spec, which tests edit
	if traits.Zoning == cloud.Separate {
		in.Spec.Spec.Cloud, built.Spec.Cloud = spec.VKCS, spec.VKCS // each zone's cloud pool has a name of its own
	}
	for _, unit := range Units(built, traits) {
		pool := &cloud.Pool{ID: "id-" + unit.Pool.CloudName, Name: unit.Pool.CloudName, Owner: us, Health: ready, Config: unit.Pool}
		for _, zone := range unit.Pool.Zones {
			for i := range *unit.Pool.SizePerZone {
				pool.Nodes = append(pool.Nodes, cloud.Node{ID: fmt.Sprint(zone.Name, i), Zone: zone.Name, Version: "1.34.2", Health: ready})
			}
		}
		if traits.Zoning == cloud.Placed {
			pool.Config.SizePerZone, pool.Config.Size = nil, new(len(pool.Nodes))
		}
		in.Pools[unit.Key] = Seen[cloud.Pool]{Found: pool}
	}
	for _, addon := range declared().Spec.Addons {
		in.Addons[record.AddonStep(addon.Name)] = Seen[cloud.Addon]{Found: &cloud.Addon{
			ID: addon.Name, Name: addon.Name, Version: "v1.0", Values: addon.Values, Health: ready,
		}}
	}
	in.Ledger = Make(in, nil).Ledger
	return in
}

func (in Input) web() *spec.Pool         { return &in.Spec.Spec.Pools[1] }
func (in Input) liveWeb() *cloud.Pool    { return in.Pools["pool/web"].Found }
func (in Input) liveCerts() *cloud.Addon { return in.Addons["addon/certs"].Found }

// lines spells each step as "action id", with " !" if it is disruptive.
func lines(steps []Step) (all []string) {
	for _, step := range steps {
		line := fmt.Sprint(step.Action, " ", step.ID)
		if step.Disruptive {
			line += " !"
		}
		all = append(all, line)
	}
	return all
}
