package oci

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"time"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

// Cloud returns the simulated Oracle cloud.
func Cloud() frame.Cloud {
	return frame.Cloud{
		Name:   "oci",
		Env:    env,
		Faults: faults,
		Limits: []frame.Limit{{Calls: 20, Window: time.Second}},
		Start: func(w *frame.World) (frame.Service, error) {
			clusters, err := frame.Open[cluster](w, "clusters")
			return &service{world: w, clusters: clusters}, err
		},
	}
}

type service struct {
	world    *frame.World
	clusters *frame.Store[cluster] // by key
}

func (s *service) Routes() []frame.Route {
	none := []struct{}{}
	engine := []frame.Route{
		{Pattern: "GET /20180222/clusterOptions/{scope}", Handle: s.clusterOptions},
		{Pattern: "GET /20180222/nodePoolOptions/{scope}", Handle: s.poolOptions},
		{Pattern: "GET /20180222/addonOptions", Handle: s.addonOptions, Empty: none},

		{Pattern: "GET /20180222/clusters", Handle: s.listClusters, Empty: none},
		{Pattern: "POST /20180222/clusters", Handle: s.createCluster},
		{Pattern: "GET /20180222/clusters/{id}", Handle: s.getCluster},
		{Pattern: "PUT /20180222/clusters/{id}", Handle: s.updateCluster},
		{Pattern: "DELETE /20180222/clusters/{id}", Handle: s.deleteCluster},
		{Pattern: "POST /20180222/clusters/{id}/actions/updateEndpointConfig", Handle: s.updateEndpoint},
		{Pattern: "POST /20180222/clusters/{id}/kubeconfig/content", Handle: s.kubeconfig, Effect: frame.Read},
		{Pattern: "POST /20180222/clusters/{id}/nodes/{node}/actions/reboot", Handle: s.rebootNode},
		{Pattern: "GET /20180222/clusters/{id}/workloadMappings", Handle: s.listWorkloadMappings, Empty: none},
		{Pattern: "GET /20180222/virtualNodePools", Handle: s.listVirtualPools, Empty: none},

		{Pattern: "GET /20180222/clusters/{id}/addons", Handle: s.listAddons, Empty: none},
		{Pattern: "POST /20180222/clusters/{id}/addons", Handle: s.installAddon},
		{Pattern: "GET /20180222/clusters/{id}/addons/{name}", Handle: s.getAddon},
		{Pattern: "PUT /20180222/clusters/{id}/addons/{name}", Handle: s.updateAddon},
		{Pattern: "DELETE /20180222/clusters/{id}/addons/{name}", Handle: s.disableAddon},

		{Pattern: "GET /20180222/nodePools", Handle: s.listPools, Empty: none},
		{Pattern: "POST /20180222/nodePools", Handle: s.createPool},
		{Pattern: "GET /20180222/nodePools/{id}", Handle: s.getPool},
		{Pattern: "PUT /20180222/nodePools/{id}", Handle: s.updatePool},
		{Pattern: "DELETE /20180222/nodePools/{id}", Handle: s.deletePool},
		{Pattern: "DELETE /20180222/nodePools/{id}/node/{node}", Handle: s.deleteNode},

		{Pattern: "GET /20180222/workRequests", Handle: s.listWork, Empty: none},
		{Pattern: "GET /20180222/workRequests/{id}", Handle: s.getWork},
		{Pattern: "GET /20180222/workRequests/{id}/errors", Handle: s.workErrors, Empty: none},
		{Pattern: "GET /20180222/workRequests/{id}/logs", Handle: s.workLogs, Empty: none},
	}
	identity := []frame.Route{
		{Pattern: "GET /20160918/availabilityDomains", Handle: listZones, Empty: none},
		{Pattern: "GET /20160918/compartments", Handle: s.listCompartments, Empty: none},
		{Pattern: "GET /20160918/tenancies/{tenancy}/regionSubscriptions", Handle: listSubscriptions, Empty: none},
	}
	return slices.Concat(
		frame.On("containerengine.{region}.oci.oraclecloud.com", engine...),
		frame.On("iaas.{region}.oraclecloud.com", s.networkRoutes()...),
		frame.On("iaas.{region}.oraclecloud.com",
			frame.Route{Pattern: "GET /20160918/instances", Handle: s.listInstances, Empty: none}),
		frame.On("identity.{region}.oci.oraclecloud.com", identity...),
	)
}

// Authenticate also refuses a region that the tenancy is not subscribed to.
func (s *service) Authenticate(c *frame.Call) error {
	tenancy, signed := signer(c.Request, c.Body)
	if _, subscribed := regions[regionOf(c)]; !signed || !subscribed {
		return &frame.Error{Status: http.StatusUnauthorized, Cause: frame.Unauthenticated}
	}
	c.Tenant = tenancy
	return nil
}

func regionOf(c *frame.Call) string { return cmp.Or(c.Var("region"), defaultRegion) }

func (s *service) ClusterOf(c *frame.Call) string {
	var body struct{ Name, ClusterID string }
	_ = json.Unmarshal(c.Body, &body) // most calls have none, and a bad one is the handler's to refuse
	id := cmp.Or(c.Var("id"), c.Var("scope"), c.Query("clusterId"), c.Query("resourceId"), body.ClusterID)
	if id == "" {
		return cmp.Or(body.Name, c.Query("name"))
	}
	if cl, ok := s.clusters.Get(keyOf(id)); ok {
		return cl.Settings.Name
	}
	return ""
}
