package ibm

import (
	"net/http"
	"slices"
	"time"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

// Cloud returns the simulated IBM Cloud.
func Cloud() frame.Cloud {
	return frame.Cloud{
		Name: "ibm",
		Env: func() map[string]string {
			return map[string]string{
				"IC_API_KEY":                   apiKey,
				"SLIPWAY_SECRET_SLACK_WEBHOOK": "https://hooks.slack.example/services/simulated-webhook-secret",
			}
		},
		Faults: faults,
		Limits: []frame.Limit{{Calls: 200, Window: 10 * time.Second}},
		Start: func(w *frame.World) (frame.Service, error) {
			clusters, err := frame.Open[cluster](w, "clusters")
			return &service{world: w, clusters: clusters}, err
		},
	}
}

type service struct {
	world    *frame.World
	clusters *frame.Store[cluster]
}

type handler = func(*frame.Call) (frame.Reply, error)

func (s *service) Routes() []frame.Route {
	containers := s.containerRoutes()
	token := frame.Route{Pattern: "POST /identity/token", Effect: frame.Login, Handle: s.token}
	return slices.Concat(
		frame.On("containers.cloud.ibm.com", containers...),
		frame.On("private.{region}.containers.cloud.ibm.com", containers...),
		frame.On("iam.cloud.ibm.com", token),
		frame.On("private.iam.cloud.ibm.com", token),
		frame.On("resource-controller.cloud.ibm.com",
			frame.Route{Pattern: "GET /v2/resource_groups", Handle: listGroups, Empty: groupList{[]group{}}}),
		frame.On("tags.global-search-tagging.cloud.ibm.com",
			frame.Route{Pattern: "GET /v3/tags", Handle: s.listTags, Empty: tagList{Items: []tagItem{}}},
			frame.Route{Pattern: "POST /v3/tags/attach", Handle: s.changeTags(s.attachTags)},
			frame.Route{Pattern: "POST /v3/tags/detach", Handle: s.changeTags(detachTags)}),
		frame.On("api.global-search-tagging.cloud.ibm.com",
			frame.Route{Pattern: "POST /v3/resources/search", Effect: frame.Read, Handle: s.search, Empty: searchResult{Items: []searchItem{}}}),
	)
}

func (s *service) containerRoutes() []frame.Route {
	const (
		v1 = "/global/v1/clusters/{cluster}"
		v2 = "/global/v2/"
	)
	none := []struct{}{}
	on, classic, vpc := s.about(anyKind), s.about(classicOnly), s.about(vpcOnly)
	return []frame.Route{
		{Pattern: "GET /global/v1/versions", Handle: listVersions},
		{Pattern: "GET " + v2 + "getVersions", Handle: listVersions},
		{Pattern: "GET /global/v1/zones", Handle: listClassicZones, Empty: none},
		{Pattern: "GET " + v2 + "vpc/getZones", Handle: s.listVPCZones, Empty: none},
		{Pattern: "GET /global/v1/datacenters/{zone}/machine-types", Handle: listMachineTypes, Empty: none},
		{Pattern: "GET " + v2 + "getFlavors", Handle: listFlavors, Empty: none},
		{Pattern: "GET /global/v1/datacenters/{zone}/vlans", Handle: listVLANs, Empty: none},
		{Pattern: "GET " + v2 + "vpc/getSubnets", Handle: listSubnets, Empty: none},
		{Pattern: "GET " + v2 + "getQuota", Handle: listQuota, Empty: none},
		{Pattern: "GET /global/v1/addons", Handle: listCatalogue, Empty: none},

		{Pattern: "GET /global/v1/clusters", Handle: s.listClustersV1, Empty: none},
		{Pattern: "GET " + v2 + "classic/getClusters", Handle: s.listClassicClusters, Empty: none},
		{Pattern: "GET " + v2 + "vpc/getClusters", Handle: s.listVPCClusters, Empty: none},
		{Pattern: "GET " + v1, Handle: on(s.getClusterV1)},
		{Pattern: "GET " + v2 + "getCluster", Handle: on(s.getCluster)},
		{Pattern: "GET " + v2 + "vpc/getCluster", Handle: vpc(s.getCluster)},
		{Pattern: "POST /global/v1/clusters", Handle: s.createClassicCluster},
		{Pattern: "POST " + v2 + "vpc/createCluster", Handle: s.createVPCCluster},
		{Pattern: "DELETE " + v1, Handle: on(s.deleteCluster)},
		{Pattern: "PUT " + v1, Handle: on(s.updateCluster)},
		{Pattern: "POST " + v2 + "updateMaster", Handle: on(s.upgradeMaster)},
		{Pattern: "POST " + v2 + enablePublic, Handle: on(setEndpoint(enablePublic))},
		{Pattern: "POST " + v2 + disablePublic, Handle: on(setEndpoint(disablePublic))},
		{Pattern: "POST " + v2 + enablePrivate, Handle: on(setEndpoint(enablePrivate))},
		{Pattern: "PUT " + v1 + "/masters", Handle: on(onMaster(s.refreshMasterV1))},
		{Pattern: "POST " + v2 + "refreshMaster", Handle: on(onMaster(s.refreshMaster))},
		{Pattern: "POST " + v2 + "enableKMS", Handle: on(onMaster(s.enableKMS))},
		{Pattern: "POST " + v2 + "enableImageSecurity", Handle: on(setImageSecurity(true))},
		{Pattern: "POST " + v2 + "disableImageSecurity", Handle: on(setImageSecurity(false))},
		{Pattern: "POST /global/network/v2/outbound-traffic-protection", Handle: vpc(onMaster(setOutboundProtection))},
		{Pattern: "POST /global/network/v2/secure-by-default/enable", Handle: vpc(onMaster(enableSecureByDefault))},
		{Pattern: "PUT " + v1 + "/subnets/{subnet}", Handle: classic(onMaster(addSubnet))},
		{Pattern: "GET /global/v1/alb/clusters/{cluster}", Handle: classic(listALBs)},
		{Pattern: "GET " + v2 + "alb/getClusterAlbs", Handle: on(listALBs)},

		{Pattern: "GET " + v1 + "/workerpools", Handle: on(s.listPoolsV1), Empty: none},
		{Pattern: "GET " + v2 + "getWorkerPools", Handle: on(s.listPoolsV2), Empty: none},
		{Pattern: "GET " + v2 + "vpc/getWorkerPools", Handle: vpc(s.listPoolsV2), Empty: none},
		{Pattern: "GET " + v1 + "/workerpools/{pool}", Handle: on(s.getPoolV1)},
		{Pattern: "GET " + v2 + "getWorkerPool", Handle: on(s.getPoolV2)},
		{Pattern: "GET " + v2 + "vpc/getWorkerPool", Handle: vpc(s.getPoolV2)},
		{Pattern: "POST " + v1 + "/workerpools", Handle: classic(s.createClassicPool)},
		{Pattern: "POST " + v2 + "vpc/createWorkerPool", Handle: vpc(s.createVPCPool)},
		{Pattern: "PATCH " + v1 + "/workerpools/{pool}", Handle: on(s.onPool(http.StatusAccepted, s.patchPool))},
		{Pattern: "POST " + v2 + "resizeWorkerPool", Handle: on(s.onPool(http.StatusAccepted, s.resizePoolV2))},
		{Pattern: "POST " + v2 + "setWorkerPoolLabels", Handle: on(s.onPool(http.StatusNoContent, setLabels))},
		{Pattern: "POST " + v2 + "setWorkerPoolTaints", Handle: on(s.onPool(http.StatusNoContent, setTaints))},
		{Pattern: "POST " + v2 + "setWorkerPoolOperatingSystem", Handle: on(s.onPool(http.StatusAccepted, setOS))},
		{Pattern: "POST " + v2 + "rebalanceWorkerPool", Handle: on(s.onPool(http.StatusNoContent, s.rebalancePool))},
		{Pattern: "DELETE " + v1 + "/workerpools/{pool}", Handle: on(s.onPool(http.StatusNoContent, s.deletePool))},
		{Pattern: "POST " + v1 + "/workerpools/{pool}/zones", Handle: classic(s.onPool(http.StatusCreated, s.attachZone))},
		{Pattern: "POST " + v2 + "vpc/createWorkerPoolZone", Handle: vpc(s.onPool(http.StatusCreated, s.attachZone))},
		{Pattern: "PATCH " + v1 + "/workerpools/{pool}/zones/{zone}", Handle: classic(s.onPool(http.StatusNoContent, changeVLANs))},
		{Pattern: "DELETE " + v1 + "/workerpools/{pool}/zones/{zone}", Handle: on(s.onPool(http.StatusAccepted, s.detachZone))},

		{Pattern: "GET " + v1 + "/workers", Handle: classic(s.listWorkers), Empty: none},
		{Pattern: "GET " + v2 + "vpc/getWorkers", Handle: vpc(s.listWorkers), Empty: none},
		{Pattern: "GET " + v2 + "getWorkers", Handle: on(s.listWorkers), Empty: none},
		{Pattern: "GET " + v1 + "/workers/{worker}", Handle: classic(getWorker)},
		{Pattern: "GET " + v2 + "vpc/getWorker", Handle: vpc(getWorker)},
		{Pattern: "PUT " + v1 + "/workers/{worker}", Handle: classic(onWorker(s.updateWorker))},
		{Pattern: "POST " + v2 + "replaceWorker", Handle: on(onWorker(s.replaceWorker))},
		{Pattern: "POST " + v2 + "vpc/replaceWorker", Handle: vpc(onWorker(s.replaceWorker))},
		{Pattern: "DELETE " + v1 + "/workers/{worker}", Handle: classic(onWorker(s.removeWorker))},
		{Pattern: "POST " + v2 + "removeWorker", Handle: on(onWorker(s.removeWorker))},
		{Pattern: "POST /graphql", Handle: classic(s.reinitializeWorker)},

		{Pattern: "GET " + v1 + "/addons", Handle: on(s.listAddons), Empty: none},
		{Pattern: "PATCH " + v1 + "/addons", Handle: on(s.changeAddons)},
		{Pattern: "GET " + v1 + "/webhooks", Handle: on(s.listWebhooks), Empty: none},
		{Pattern: "POST " + v1 + "/webhooks", Handle: on(s.addWebhook)},
		{Pattern: "GET " + v2 + "getKubeconfig", Handle: on(getKubeconfig)},
		{Pattern: "POST " + v2 + "applyRBACAndGetKubeconfig", Effect: frame.Read, Handle: on(getKubeconfig)},
		{Pattern: "GET " + v2 + "getRBACStatus", Handle: on(getRBACStatus)},
	}
}
