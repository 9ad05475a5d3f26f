package cce

import (
	"strings"
	"time"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

func (s *service) Resources(now time.Time) []frame.Resource {
	var all []frame.Resource
	for _, cl := range s.living(now, func(*cluster) bool { return true }) {
		version := strings.TrimPrefix(cl.Minor.String(), "v")
		all = append(all, frame.Resource{
			Kind: "cluster", Cluster: cl.Name, Name: cl.Name, ID: cl.ID, Owner: cl.owner(), State: s.phase(cl, now), Version: version,
			Nodes: cl.count(now, frame.Ready), Size: cl.target(), Zones: cl.MasterZones, Created: cl.Request,
		})
		for _, p := range cl.Pools {
			var bounds *frame.Bounds
			if scaling := p.Spec.Autoscaling; scaling.Enable {
				bounds = &frame.Bounds{Min: scaling.Min, Max: scaling.Max}
			}
			all = append(all, frame.Resource{
				Kind: "pool", Cluster: cl.Name, Name: p.Name, ID: p.ID, Owner: p.owner(), State: p.phase(now), Version: version,
				Nodes: p.count(now, frame.Ready), Size: p.Spec.Count, Zones: []string{p.Spec.Template.Zone}, Labels: p.Spec.Template.Labels,
				Autoscale: bounds, Settings: p.Spec.Template.settings(),
				Flavor: p.Spec.Template.Flavor, Outdated: p.outdated(now),
			})
		}
		for _, a := range cl.Addons {
			if !now.Before(a.Created) {
				all = append(all, frame.Resource{
					Kind: "addon", Cluster: cl.Name, Name: a.name(), ID: a.ID, State: a.status(cl, now),
					Version: a.Version, Preinstalled: a.Preinstalled, Values: a.Values,
				})
			}
		}
	}
	return all
}
