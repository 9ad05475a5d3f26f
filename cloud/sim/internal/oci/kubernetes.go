package oci

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

func (s *service) KubeServers() map[string][]string {
	servers := map[string][]string{}
	for _, cl := range s.clusters.All() {
		if cl.live() {
			private := hostAddress(cl.Settings.EndpointConfig.SubnetID, 0)
			servers[cl.ID] = []string{fmt.Sprintf("https://%s:%d", private, portAPI), "https://" + publicEndpoint}
		}
	}
	return servers
}

const publicEndpoint = "192.0.2.10:6443"

func (s *service) KubeCluster(now time.Time, id string) (frame.KubeCluster, bool) {
	cl, found := s.clusters.Get(keyOf(id))
	if !found {
		return frame.KubeCluster{}, false
	}
	s.advance(cl, now)
	view := frame.KubeCluster{
		Name: cl.Settings.Name, Down: cl.state() != stateActive && cl.state() != stateUpdating,
		AcceptsToken: func(_ *frame.Call, token string) bool { return cl.accepts(token) },
	}
	for _, p := range cl.Pools {
		if w := cl.openWork(p.ID, ""); w != nil && (view.Next.IsZero() || p.waveEnd(w).Before(view.Next)) {
			view.Next = p.waveEnd(w)
		}
		labels := map[string]string{}
		for _, label := range p.Settings.Labels {
			labels[label.Key] = label.Value
		}
		for _, n := range p.Nodes {
			_, zone, _ := strings.Cut(n.Zone, ":") // a label cannot hold the tenancy's prefix
			view.Nodes = append(view.Nodes, frame.KubeNode{
				Machine: &n.Node, Pool: p.Settings.Name, PoolID: p.ID,
				Name: n.Address(), Address: n.Address(), ProviderID: n.ID,
				Labels:      frame.WithLabel(labels, "topology.kubernetes.io/zone", zone),
				Annotations: map[string]string{"oci.oraclecloud.com/node-pool-id": p.ID},
			})
		}
	}
	return view, cl.live()
}

// accepts takes a token for a signed GET of the cluster's own cluster_request, with its headers in the query.
func (cl *cluster) accepts(token string) bool {
	address, err := base64.URLEncoding.DecodeString(token)
	if err != nil {
		return false
	}
	request, err := http.NewRequest(http.MethodGet, string(address), nil)
	if err != nil || request.URL.Path != "/cluster_request/"+cl.ID ||
		!strings.HasPrefix(request.Host, "containerengine."+cl.Region+".") {
		return false
	}
	query := request.URL.Query()
	request.Header.Set("Authorization", query.Get("authorization"))
	request.Header.Set("Date", query.Get("date"))
	request.URL.RawQuery = ""
	tenancy, signed := signer(request, nil)
	return signed && tenancy == cl.Tenancy
}
