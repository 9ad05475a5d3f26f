package vkcs

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

// apiAddress is the cluster's own, since a Keystone token names no cluster.
func (cl *cluster) apiAddress() string { return "https://" + cl.UUID + ".k8s.vkcs.example:6443" }

func (s *service) KubeServers() map[string][]string {
	servers := map[string][]string{}
	for _, cl := range s.clusters.All() {
		servers[cl.ID] = []string{cl.apiAddress()}
	}
	return servers
}

func (s *service) KubeCluster(now time.Time, id string) (frame.KubeCluster, bool) {
	cl, found := s.clusters.Get(id)
	if !found || !s.refresh(cl, now) {
		return frame.KubeCluster{}, false
	}
	status := cl.status(now)
	view := frame.KubeCluster{
		Name: cl.Name, Down: status != running && status != reconciling,
		AcceptsToken: func(c *frame.Call, token string) bool {
			return s.world.Verify(c, token) == nil && c.Scope == cl.Project
		},
	}
	for _, g := range cl.Groups {
		labels := frame.WithLabel(g.Labels, "mcs.mail.ru/mcs-nodepool", g.Name)
		taints := frame.Map(g.Taints, func(t taint) corev1.Taint {
			return corev1.Taint{Key: t.Key, Value: t.Value, Effect: corev1.TaintEffect(t.Effect)}
		})
		for _, n := range g.Nodes {
			view.Nodes = append(view.Nodes, frame.KubeNode{
				Machine: n, Pool: g.Name, PoolID: g.ID, Name: g.nodeName(n), Address: n.Address(),
				Labels: labels, Taints: taints,
			})
		}
	}
	return view, true
}
