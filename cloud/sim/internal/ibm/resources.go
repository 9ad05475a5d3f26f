package ibm

import (
	"time"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

func (s *service) Resources(now time.Time) []frame.Resource {
	var all []frame.Resource
	for _, cl := range s.existing(now, func(*cluster) bool { return true }) {
		state, _ := cl.state(now)
		all = append(all, frame.Resource{
			Kind: "cluster", Cluster: cl.Name, Name: cl.Name, ID: cl.ID, Owner: cl.owner(), State: state,
			Nodes: len(cl.workers().Are(now, frame.Ready)), Size: len(cl.workers().Live()),
			Version: cl.platform().masterBuild(cl.Minor), Zones: cl.zoneNames(), Created: cl.Request,
		})
		for _, p := range frame.Where(cl.Pools, func(p *pool) bool { return !frame.Passed(p.Gone, now) }) {
			oldest := cl.Minor
			for _, n := range p.Workers.Live() {
				oldest = min(oldest, cl.platform().minorOf(n.Version))
			}
			all = append(all, frame.Resource{
				Kind: "pool", Cluster: cl.Name, Name: p.Name, ID: p.ID, Owner: cl.ownerOf(p), State: p.state(now),
				Nodes: len(p.Workers.Are(now, frame.Ready)), Size: p.Size,
				Version: cl.platform().workerBuild(oldest, cl.FixPacks), Zones: p.zoneNames(), Labels: p.Labels, Settings: p.asMap(),
				Flavor: p.Flavor, Autoscale: cl.bounds(p), Outdated: cl.outdated(p, now),
			})
		}
		for _, a := range cl.Addons {
			health, _ := s.addonHealth(a, cl, now)
			all = append(all, frame.Resource{
				Kind: "addon", Cluster: cl.Name, Name: a.Name, ID: cl.ID + "/" + a.Name, Owner: cl.owner(),
				State: health, Version: a.Version, Preinstalled: a.Preinstalled, Values: a.values(),
			})
		}
	}
	return all
}
