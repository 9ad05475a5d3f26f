package vkcs

import (
	"cmp"
	"time"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

func (s *service) Resources(now time.Time) []frame.Resource {
	var all []frame.Resource
	for _, cl := range s.clusters.All() {
		if !s.refresh(cl, now) {
			continue
		}
		status, version := cl.status(now), cl.Minor.at(now)
		all = append(all, frame.Resource{
			Kind: "cluster", Cluster: cl.Name, Name: cl.Name, ID: cl.ID, Nodes: cl.readyNodes(now), Owner: cl.owner(),
			State: status, Version: version, Zones: cl.Zones, Labels: cl.Labels, Created: cl.Request,
		})
		for _, g := range cl.Groups {
			in := groupIn{g, cl}
			all = append(all, frame.Resource{
				Kind: "pool", Cluster: cl.Name, Name: g.Name, ID: g.ID, Nodes: in.readyNodes(now), Owner: g.Labels[frame.OwnerKey],
				State: cmp.Or(in.gen1State(now), reconciling), Version: version, Size: g.Count.New, Zones: g.Zones, Labels: g.Labels,
				Autoscale: g.bounds(), Settings: g.settings(), Flavor: flavorName(g.Flavor), Outdated: g.outdated(now),
			})
		}
		for _, a := range cl.Addons {
			if a.live(now) {
				all = append(all, frame.Resource{
					Kind: "addon", Cluster: cl.Name, Name: a.Chart.Name, ID: a.ID, State: a.status(now),
					Version: a.Chart.Version, Release: a.Name, Namespace: a.Namespace, Values: valueTree(a.Values),
				})
			}
		}
	}
	return all
}

func (g *group) bounds() *frame.Bounds {
	if !g.Autoscaled {
		return nil
	}
	return &frame.Bounds{Min: g.Min, Max: g.Max}
}

func (g *group) settings() map[string]any {
	settings := map[string]any{}
	if len(g.SecurityGroups) > 0 {
		settings["extra_security_groups"] = g.SecurityGroups
	}
	if len(g.Tuning) > 0 {
		settings["node_tuning"] = g.Tuning
	}
	return settings
}

func flavorName(id string) string {
	found, _ := flavorByID(id)
	return cmp.Or(found.Name, id)
}
