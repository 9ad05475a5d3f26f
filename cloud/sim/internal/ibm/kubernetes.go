package ibm

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

func (s *service) KubeServers() map[string][]string {
	servers := map[string][]string{}
	for _, cl := range s.clusters.All() {
		if cl.Public {
			servers[cl.ID] = append(servers[cl.ID], cl.url(false))
		}
		if cl.Private {
			servers[cl.ID] = append(servers[cl.ID], cl.url(true))
		}
	}
	return servers
}

func (s *service) KubeCluster(now time.Time, id string) (frame.KubeCluster, bool) {
	cl, found := s.clusters.Get(id)
	if !found || !s.settle(cl, now) {
		return frame.KubeCluster{}, false
	}
	view := frame.KubeCluster{Name: cl.Name, Down: !cl.masterUp(now)}
	for _, p := range cl.Pools {
		labels := frame.WithLabel(p.common().Labels, "ibm-cloud.kubernetes.io/worker-pool-name", p.Name)
		var taints []corev1.Taint
		for _, key := range slices.Sorted(maps.Keys(p.Taints)) {
			value, effect, _ := strings.Cut(p.Taints[key], ":")
			taints = append(taints, corev1.Taint{Key: key, Value: value, Effect: corev1.TaintEffect(effect)})
		}
		for _, n := range p.Workers {
			view.Nodes = append(view.Nodes, frame.KubeNode{
				Machine: n, Pool: p.Name, PoolID: p.ID, Name: n.Address(), Address: n.Address(),
				ProviderID: fmt.Sprintf("ibm://%s///%s/%s", cl.Account, cl.ID, n.ID),
				Labels:     frame.WithLabel(labels, "ibm-cloud.kubernetes.io/worker-id", n.ID), Taints: taints,
			})
		}
	}
	if a := cl.addon(autoscalerAddon); a != nil && (a.Updated || !now.Before(a.Settles)) {
		view.ConfigMaps = []frame.KubeConfigMap{{
			Namespace: "kube-system", Name: "iks-ca-configmap", Data: cl.autoscalerData(),
			Write: func(_ *frame.Call, data map[string]string) {
				cl.configureAutoscaler(data)
				s.clusters.Put(cl.ID, cl)
			},
		}}
	}
	return view, true
}
