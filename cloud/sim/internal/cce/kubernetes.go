package cce

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

func (s *service) KubeServers() map[string][]string {
	servers := map[string][]string{}
	for _, cl := range s.clusters.All() {
		servers[cl.ID] = []string{internalURL}
		if cl.EIP != "" {
			servers[cl.ID] = append(servers[cl.ID], cl.externalURL())
		}
	}
	return servers
}

func (s *service) KubeCluster(now time.Time, id string) (frame.KubeCluster, bool) {
	cl, found := s.clusters.Get(id)
	if !found || !s.advance(cl, now) {
		return frame.KubeCluster{}, false
	}
	view := frame.KubeCluster{Name: cl.Name, Down: cl.Hibernating || s.phase(cl, now) == "Creating"}
	for _, p := range cl.Pools {
		taints := frame.Map(p.Spec.Template.Taints, func(t taint) corev1.Taint {
			return corev1.Taint{Key: t.Key, Value: t.Value, Effect: corev1.TaintEffect(t.Effect)}
		})
		for _, n := range p.Nodes {
			view.Nodes = append(view.Nodes, frame.KubeNode{
				Machine: n, Pool: p.Name, PoolID: p.ID, Name: n.Address(), Address: n.Address(), ProviderID: n.ID,
				Labels: p.labels(), Taints: taints,
			})
		}
	}
	return view, true
}
