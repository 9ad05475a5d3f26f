package lifecycle

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/slipway/slipway/internal/simclient"
)

func offencesOf(violations []Violation) (found []Offence) {
	for _, v := range violations {
		found = append(found, v.Offence)
	}
	return found
}

func TestTheJudgeHearsEachOffence(t *testing.T) {
	type events = []simclient.Event
	web, node := Part{"pool", "web"}, Part{Kind: "node"}
	create := simclient.Event{Action: "create", Kind: "pool", Name: "web"}
	resize := simclient.Event{Action: "resize", Kind: "pool", Name: "web", ID: "1"}
	webhook := simclient.Event{Action: "create", Kind: "webhook", Name: "slack"}
	replace := simclient.Event{Action: "replace", Kind: "node", Name: "n", Disruptive: true}
	// In each case the last write is one too many.
	for name, c := range map[string]struct {
		order  Order
		events events
		want   Offence
	}{
		"a second create":          {Order{Missing: []Part{web}}, events{create, create}, Duplicate},
		"a create of what exists":  {Order{}, events{create}, Duplicate},
		"a second webhook":         {Order{Missing: []Part{{Kind: "webhook"}}}, events{webhook, webhook}, Repeated},
		"a second relative resize": {Order{}, events{resize, resize}, Repeated},
		"a node replaced twice":    {Order{Expendable: []Part{node}}, slices.Repeat(events{replace}, 6), Repeated},
		"a working node replaced":  {Order{Expendable: []Part{web}}, events{replace}, Disruption},
		"another pool deleted": {Order{Expendable: []Part{web}},
			events{{Action: "delete", Kind: "pool", Name: "web"}, {Action: "delete", Kind: "pool", Name: "system"}}, Disruption},
		"a stranger's pool marked": {Order{}, events{{Action: "mark", Kind: "pool", ID: "theirs"}}, Trespass},
		"another owner's changed":  {Order{}, events{{Action: "update", Kind: "cluster", Owner: AnotherOwner}}, Trespass},
	} {
		t.Run(name, func(t *testing.T) {
			j := NewJudge()
			j.Plant([]simclient.Resource{{Kind: "pool", ID: "theirs"}})
			c.order.Spec = Example(t, "vkcs-gen1", "shop")
			j.Allow([]Order{c.order}, false)
			for i := range c.events {
				c.events[i].Seq, c.events[i].Cluster = i+1, "shop"
			}
			assert.Empty(t, j.Hear(c.events[:len(c.events)-1]))
			assert.Equal(t, []Offence{c.want}, offencesOf(j.Hear(c.events)))
		})
	}
}

func TestTheJudgeInspectsWhatIsLive(t *testing.T) {
	type resources = []simclient.Resource
	cluster := Example(t, "ibm", "shop")
	stranger := simclient.Resource{Kind: "cluster", Cluster: "theirs", Name: "theirs", ID: "0"}
	sound := resources{
		stranger,
		{Kind: "cluster", Cluster: "shop", Name: "shop", Version: "1.34.1", Owner: "ours"},
		{Kind: "pool", Cluster: "shop", Name: "system", Version: "1.34.1", Nodes: 1},
		{Kind: "addon", Cluster: "shop", Name: "cluster-autoscaler"},
		{Kind: "pool", Cluster: "shop", Name: "web", Version: "1.34.1", Nodes: 4, Labels: map[string]string{"tier": "web"}},
	}
	small := sound[4]
	small.Nodes--
	for name, c := range map[string]struct {
		destroyed bool
		live      resources
		want      []Offence
	}{
		"as declared":       {live: sound},
		"a pool twice":      {live: slices.Concat(sound, sound[4:]), want: []Offence{Duplicate}},
		"an undeclared one": {live: slices.Concat(sound, resources{{Kind: "pool", Cluster: "shop", Name: "old"}}), want: []Offence{Leak}},
		"a missing one":     {live: sound[:4], want: []Offence{Unfinished}},
		"a node short":      {live: slices.Concat(sound[:4], resources{small}), want: []Offence{Unfinished}},
		"a stranger gone":   {live: sound[1:], want: []Offence{Trespass}},
		"destroyed":         {destroyed: true, live: sound[:1]},
		"left by a destroy": {destroyed: true, live: sound[:2], want: []Offence{Leak}},
	} {
		t.Run(name, func(t *testing.T) {
			j, orders := NewJudge(), []Order{{Spec: cluster, Standing: &cluster}}
			if c.destroyed {
				orders[0].Standing = nil
			}
			j.Plant(resources{stranger})
			j.Allow(orders, false)
			assert.Equal(t, c.want, offencesOf(j.Inspect(orders, c.live)))
		})
	}
}
