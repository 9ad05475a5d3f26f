package vkcs

import (
	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

type volume struct {
	ID        string `json:"id"`
	ClusterID string `json:"cluster_id"`
	PVName    string `json:"pv_name"`
	PVCName   string `json:"pvc_name"`
	Namespace string `json:"namespace"`
	Size      int    `json:"size"`
}

type volumeList struct {
	Volumes []volume `json:"pvc_volumes"`
}

// listVolumes shows those that the monitoring addon claims, which is the only workload that has any.
func (s *service) listVolumes(c *frame.Call) (frame.Reply, error) {
	list := volumeList{[]volume{}}
	for _, cl := range s.own(c, s.clusters.All()) {
		for _, a := range cl.Addons {
			if a.Chart.Name != monitoring || !a.live(c.Now) {
				continue
			}
			claim := func(name string, size int) volume {
				id := stableID("volume", a.ID, name)
				return volume{id, cl.ID, "pvc-" + id, a.Name + "-" + name, a.Namespace, size}
			}
			list.Volumes = append(list.Volumes, claim("grafana", 1), claim("prometheus-db", 10))
		}
	}
	return s.gen2Reply(list), checkProject(c, c.Var("project"))
}
