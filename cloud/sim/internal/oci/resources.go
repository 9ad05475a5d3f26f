package oci

import (
	"strings"
	"time"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

func (s *service) liveClusters(now time.Time) []*cluster {
	return frame.Where(s.clusters.All(), func(cl *cluster) bool {
		s.advance(cl, now)
		return cl.live()
	})
}

func (s *service) Resources(now time.Time) []frame.Resource {
	var all []frame.Resource
	rebuilds := s.rebuilds()
	for _, cl := range s.liveClusters(now) {
		name, owner := cl.Settings.Name, cl.Settings.owner()
		all = append(all, frame.Resource{
			Kind: "cluster", Cluster: name, Name: name, ID: cl.ID, Nodes: cl.readyNodes(now), Owner: owner,
			State: cl.state(), Version: cl.Settings.KubernetesVersion, Created: cl.Request,
		})
		for _, p := range cl.livePools() {
			labels := map[string]string{}
			for _, label := range p.Settings.Labels {
				labels[label.Key] = label.Value
			}
			all = append(all, frame.Resource{
				Kind: "pool", Cluster: name, Name: p.Settings.Name, ID: p.ID,
				Nodes: len(p.nodesThatAre(frame.Ready, now)),
				Owner: p.Settings.owner(), State: s.poolState(cl, p, now), Version: p.Settings.KubernetesVersion,
				Size: p.size(), Zones: p.zones(), Labels: labels, Autoscale: cl.bounds(p), Settings: p.customized(),
				Flavor: p.Settings.NodeShape, Outdated: p.outdated(rebuilds, now),
			})
		}
		for _, a := range cl.Addons {
			values := map[string]any{}
			for _, pair := range a.Settings.Configurations {
				values[pair.Key] = pair.Value
			}
			all = append(all, frame.Resource{
				Kind: "addon", Cluster: name, Name: a.Name, ID: cl.addonID(a),
				State: cl.addonState(a), Version: a.Installed, Preinstalled: a.Preinstalled, Values: values,
			})
		}
	}
	return all
}

// customized returns what customize can set. The tags of Slipway and of the autoscaler are not among it.
func (p *pool) customized() map[string]any {
	settings, set := p.Settings, map[string]any{}
	if key := settings.Config.KmsKeyID; key != nil {
		set["nodeConfigDetails.kmsKeyId"] = *key
	}
	for key, value := range settings.FreeformTags {
		if !strings.HasPrefix(key, "slipway-") && key != "minSize" && key != "maxSize" {
			set["freeformTags."+key] = value
		}
	}
	for key, value := range settings.NodeMetadata {
		set["nodeMetadata."+key] = value
	}
	if settings.Later != nil {
		set["laterSetting"] = settings.Later
	}
	for _, place := range settings.Config.Placements {
		if place.Later != nil {
			set["nodeConfigDetails.placementConfigs.laterSetting"] = place.Later
		}
	}
	return set
}
