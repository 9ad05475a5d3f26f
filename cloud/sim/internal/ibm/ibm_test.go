package ibm_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

const (
	createVPC = "POST /v2/vpc/createCluster"
	vpcBody   = `{"name":"shop","provider":"vpc-gen2","kubeVersion":"1.34","workerPool":{"name":"web","flavor":"bx2.4x16",
		"vpcID":"r006-example","workerCount":2,"zones":[{"id":"us-south-1","subnetID":"0717-example"}]}}`
	classicBody = `{"name":"shop","dataCenter":"dal10","machineType":"b3c.4x16","workerNum":1,"masterVersion":"1.34",
		"privateVlan":"1010","publicVlan":"2010","privateSeviceEndpoint":true}`
	classicPool = `{"name":"edge","machineType":"b3c.4x16","sizePerZone":2}`
	vpcPool     = `{"cluster":"shop","name":"edge","flavor":"bx2.4x16","vpcID":"r006-example","workerCount":1}`
	addons      = "PATCH /v1/clusters/shop/addons"
	vpcWorkers  = "/v2/vpc/getWorkers?cluster=shop"
)

type identified struct{ ID, CRN string }

func TestVPCLifeCycle(t *testing.T) {
	config := frame.Config{Speed: instant, Dir: t.TempDir()}
	c := start(t, config)
	c.expect(201, createVPC, vpcBody, `"clusterID"`, "E49df")
	c.expect(200, "GET /v2/vpc/getCluster?cluster=shop", "", `"state":"normal"`, `"masterKubeVersion":"1.34.11_1537"`, "+0000")
	c.expect(201, "POST /v2/vpc/createWorkerPool", vpcPool)
	c.expect(204, "POST /v2/setWorkerPoolTaints", `{"cluster":"shop","workerpool":"edge","taints":{"k":"v:NoSchedule"}}`)
	c.expect(201, "POST /v2/vpc/createWorkerPoolZone", `{"cluster":"shop","workerPoolID":"edge","id":"us-south-3","subnetID":"0737-second"}`)
	c.expect(202, "POST /v2/resizeWorkerPool", `{"cluster":"shop","workerpool":"web","size":1}`)
	c.expect(200, addons, `{"addons":[{"name":"istio"}],"enable":true}`)

	c = start(t, config)
	assert.Equal(t, map[string]int{"cluster shop": 2, "pool web": 1, "pool edge": 1, "addon istio": 0,
		"addon vpc-block-csi-driver": 0, "addon ibm-storage-operator": 0}, c.nodes())
	c.expect(200, "GET /v2/vpc/getWorkerPool?cluster=shop&workerpool=edge", "", `"taints":{"k":"v:NoSchedule"}`, "worker-pool-id")

	c.expect(400, "PUT /v1/clusters/shop", `{"action":"update","version":"1.36"}`, "one minor version")
	c.expect(204, "PUT /v1/clusters/shop", `{"action":"update","version":"1.35"}`)
	old := get[[]identified](c, vpcWorkers+"&pool=web")[0].ID
	c.expect(204, "POST /v2/vpc/replaceWorker", fmt.Sprintf(`{"cluster":"shop","workerID":%q,"update":true}`, old))
	assert.NotContains(t, c.expect(200, "GET "+vpcWorkers+"&pool=web", "", `"actual":"1.35.8_1540"`).body, old)

	edge := get[identified](c, "/v2/vpc/getWorkerPool?cluster=shop&workerpool=edge").ID
	c.expect(204, "DELETE /v1/clusters/shop/workerpools/edge", "")
	c.expect(200, "GET /v2/vpc/getWorkerPool?cluster=shop&workerpool="+edge, "", `"actualState":"deleted"`, `"zones":[]`)
	c.expect(204, "DELETE /v1/clusters/shop", "")
	c.expect(404, "GET /v2/vpc/getCluster?cluster=shop", "", "G0004")
	assert.Empty(t, start(t, config).nodes())

	var log []string
	for _, e := range get[[]frame.Event](c, "/_sim/events") {
		log = append(log, fmt.Sprint(e.Kind, " ", e.Action, " ", e.Disruptive))
	}
	assert.Equal(t, []string{"cluster upgrade false", "node replace true", "pool delete true", "cluster delete true"}, log)
}

func TestANewClusterIsBusy(t *testing.T) {
	c := start(t, frame.Config{Speed: 1})
	c.expect(201, createVPC, vpcBody)
	c.expect(200, "GET /v2/getCluster?cluster=shop", "", `"masterState":"deploying"`, `"masterURL":""`)
	c.expect(200, "GET "+vpcWorkers, "", "[]")
	c.expect(409, "POST /v2/vpc/createWorkerPool", vpcPool)
	c.expect(400, addons, `{"addons":[{"name":"istio"}],"enable":true}`, "E7b85")
	c.expect(400, "POST /v2/updateMaster", `{"cluster":"shop","version":"1.35"}`, "Ef9cc")
}

func TestBadCreatesMakeNothing(t *testing.T) {
	c := start(t, frame.Config{Speed: instant})
	for _, bad := range [][3]string{
		{`"name":"shop"`, `"name":""`, "E0020"},
		{`"name":"shop"`, `"name":"1shop"`, "starts with a letter"},
		{"1.34", "1.31", "not supported"},
		{"bx2.4x16", "bx2-4x16", "E4e5b"},
		{"0717-example", "0727-example", "P4102"},
		{"r006-example", "r010-example", "VPC"},
		{"us-south-1", "dal10", "zone"},
		{`"workerCount":2`, `"workerCount":0`, "E1437"},
		{`"workerCount":2`, `"workerCount":"2"`, "not valid"},
	} {
		c.expect(400, createVPC, strings.Replace(vpcBody, bad[0], bad[1], 1), bad[2])
	}
	c.expect(404, "GET /v2/vpc/nothing", "", "404 page not found")
	assert.Empty(t, c.nodes())
}

func TestAccountsAreApart(t *testing.T) {
	c := start(t, frame.Config{Speed: instant})
	c.drift(`"action":"create-cluster"`)
	c.as(apiKey+"-other").expect(404, "GET /v1/clusters/shop", "", "G0004")
	_, err := c.as("wrong").auth.GetToken()
	assert.ErrorContains(t, err, "API key could not be found")
	c.expect(204, "POST /_sim/faults", `{"kind":"expire-tokens"}`)
	c.expect(401, "GET /v1/clusters/shop", "")
	c.as(apiKey).expect(200, "GET /v1/clusters/shop", "")
}

func TestFalse404OnClassic(t *testing.T) {
	c := start(t, frame.Config{Speed: instant, Faults: []string{"ibm-false-404"}})
	c.expect(201, "POST /v1/clusters", classicBody)
	c.expect(200, "GET /v1/clusters/shop", "", `"privateServiceEndpointEnabled":true`, `"masterStatus":"Ready"`)
	c.expect(201, "POST /v1/clusters/shop/workerpools", classicPool, "b3c.4x16.encrypted")
	c.expect(201, "POST /v1/clusters/shop/workerpools/edge/zones", `{"id":"dal12","privateVlan":"1012"}`)
	for range 5 {
		c.expect(404, "GET /v1/clusters/shop/workers?pool=edge", "", "G0004")
	}
	assert.Len(t, get[[]identified](c, "/v1/clusters/shop/workers?pool=edge"), 2)
}

func TestFieldReports(t *testing.T) {
	c := start(t, frame.Config{Speed: instant, Faults: []string{"ibm-create-500", "ibm-pool-clash", "ibm-addon-not-ready", "ibm-html-502"}})
	c.expect(500, createVPC, vpcBody, "G0002")
	c.expect(409, createVPC, vpcBody, "E0007")
	c.expect(409, "POST /v2/vpc/createWorkerPool", vpcPool, "E0d39")
	for _, status := range []int{400, 400, 400, 200} {
		c.expect(status, addons, `{"addons":[{"name":"istio"}],"enable":true}`)
	}
	c.expect(400, "DELETE /v1/clusters/shop/workerpools/web", "", "E1437")
	c.expect(409, "POST /v2/vpc/createWorkerPoolZone", `{"cluster":"shop","workerpool":"web","id":"us-south-1","subnetID":"0717-second"}`, "Ede7d")
	c.expect(502, "GET "+vpcWorkers, "", "<html>")
	assert.Equal(t, map[string]int{"cluster shop": 2, "pool web": 2, "pool edge": 0, "addon istio": 0,
		"addon vpc-block-csi-driver": 0, "addon ibm-storage-operator": 0}, c.nodes())
}

func TestAddons(t *testing.T) {
	c := start(t, frame.Config{Speed: instant, Faults: []string{"addon-failure"}})
	c.drift(`"action":"create-cluster","variant":"classic","addons":["cluster-autoscaler"]`)
	c.expect(400, addons, `{"addons":[{"name":"vpc-file-csi-driver"}],"enable":true}`, "Ec98d")
	c.expect(200, addons, `{"addons":[{"name":"istio-extras"}],"enable":true}`, "missingDeps")
	c.expect(200, addons, `{"addons":[{"name":"istio","version":"1.23"},{"name":"istio-extras"}],"enable":true}`)
	c.expect(200, addons, `{"addons":[{"name":"istio"}]}`, "orphanedAddons")
	c.expect(400, addons, `{"addons":[{"name":"istio","version":"1.25"}],"update":true}`, "Ec98d")
	c.drift(`"action":"set-addon-value","addon":"cluster-autoscaler","key":"scanInterval","value":"5m"`)
	c.expect(200, "GET /v1/clusters/shop/addons", "", `"healthState":"critical"`, "scanInterval: 5m")
	c.expect(200, addons, `{"addons":[{"name":"istio-extras"}]}`)
	assert.NotContains(t, c.nodes(), "addon istio-extras")
}

func TestFailedWorkers(t *testing.T) {
	c := start(t, frame.Config{Speed: instant, Faults: []string{"no-capacity"}})
	c.expect(201, createVPC, vpcBody)
	c.expect(200, "GET "+vpcWorkers, "", "provision_failed", "capacity")
	c.expect(204, "DELETE /_sim/faults", "")
	c.expect(200, "GET "+vpcWorkers, "", `"state":"normal"`)
	assert.Equal(t, 2, c.nodes()["pool web"])

	c.expect(204, "POST /_sim/faults", `{"name":"node-failure"}`)
	c.expect(202, "PATCH /v1/clusters/shop/workerpools/web", `{"state":"resizing","sizePerZone":4}`)
	c.expect(200, "GET "+vpcWorkers, "", "deploy_failed")
	assert.Equal(t, 3, c.nodes()["pool web"])

	c.expect(204, "POST /_sim/faults", `{"name":"no-quota"}`)
	c.expect(400, "PATCH /v1/clusters/shop/workerpools/web", `{"state":"resizing","sizePerZone":5}`, "quota")
}

func TestOwnerTagAndDrift(t *testing.T) {
	c := start(t, frame.Config{Speed: instant})
	c.drift(`"action":"create-cluster","pools":[{"name":"web","zones":["us-south-1","us-south-2"],"size":1}]`)
	crn := get[identified](c, "/v1/clusters/shop").CRN
	c.expect(200, "POST "+tagging+"/v3/tags/attach", fmt.Sprintf(`{"resources":[{"resource_id":%q}],"tag_names":["Slipway-Owner:ABC","a"]}`, crn), `"is_error":false`)
	c.expect(200, "GET "+tagging+"/v3/tags?offset=1&limit=1&attached_to="+url.QueryEscape(crn), "", `"total_count":2`, `[{"name":"slipway-owner:abc"}]`)

	c.drift(`"action":"autoscale","pool":"web","size":3`)
	c.drift(`"action":"detach-zone","pool":"web","zone":"us-south-2"`)
	c.drift(`"action":"fail-node","pool":"web"`)
	c.drift(`"action":"set-label","pool":"web","key":"tier","value":"db"`)
	c.drift(`"action":"add-pool","pool":"stray","size":1`)
	c.expect(403, "POST /v2/resizeWorkerPool", `{"cluster":"shop","workerpool":"web","size":1}`, "will not be permitted")

	resources := get[[]frame.Resource](c, "/_sim/resources")
	require.Len(t, resources, 5)
	cluster, web, stray := resources[0], resources[1], resources[2]
	assert.Equal(t, []string{"abc", "abc", ""}, []string{cluster.Owner, web.Owner, stray.Owner})
	assert.Equal(t, []any{2, 3, []string{"us-south-1"}, "db"}, []any{web.Nodes, web.Size, web.Zones, web.Labels["tier"]})
}

func TestWorkersThatMissedTheReloadLoseTheirMaster(t *testing.T) {
	c := start(t, frame.Config{Speed: instant})
	c.drift(`"action":"create-cluster","variant":"classic","pools":[{"name":"web","size":3}]`)
	workers := get[[]identified](c, "/v1/clusters/shop/workers")
	c.expect(204, "PUT /v1/clusters/shop", `{"action":"enablePrivateServiceEndpoint"}`)
	c.expect(204, "PUT /v1/clusters/shop/workers/"+workers[0].ID, `{"action":"reload"}`)
	c.expect(204, "PUT /v1/clusters/shop/masters", `{"action":"refresh"}`)
	c.expect(204, "PUT /v1/clusters/shop/workers/"+workers[1].ID, `{"action":"reload"}`)
	c.expect(204, "PUT /v1/clusters/shop", `{"action":"disablePublicServiceEndpoint"}`)
	assert.Equal(t, 1, c.nodes()["pool web"], "only the one that was reloaded after the refresh")
}

func TestOpenShift(t *testing.T) {
	c := start(t, frame.Config{Speed: instant})
	body := strings.Replace(vpcBody, `"1.34"`, `"4.19_openshift"`, 1)
	c.expect(400, createVPC, body, "E7278")
	c.expect(201, createVPC, `{"cosInstanceCRN":"crn:v1:bluemix:public:cloud-object-storage:global:a/1:2::",`+body[1:])
	c.expect(200, "GET /v2/getCluster?cluster=shop", "", `"type":"openshift"`, "4.19.11_1537_openshift")
	c.expect(400, "POST /v2/resizeWorkerPool", `{"cluster":"shop","workerpool":"web","size":1}`, "E1437")
	c.expect(400, "POST /v2/disablePublicServiceEndpoint", `{"cluster":"shop"}`, "OpenShift")
	c.expect(204, "POST /v2/updateMaster", `{"cluster":"shop","version":"4.20_openshift"}`)
	c.expect(400, "POST /v2/updateMaster", `{"cluster":"shop","version":"4.21_openshift"}`, "trail")
}

func TestRemovingAWorkerStopsRebalancing(t *testing.T) {
	c := start(t, frame.Config{Speed: instant})
	c.drift(`"action":"create-cluster","pools":[{"name":"web","size":3}]`)
	workers := get[[]identified](c, "/v2/getWorkers?cluster=shop")
	c.expect(204, "POST /v2/removeWorker", fmt.Sprintf(`{"cluster":"shop","workerID":%q}`, workers[0].ID))
	c.expect(204, "POST /v2/vpc/replaceWorker", fmt.Sprintf(`{"cluster":"shop","workerID":%q}`, workers[1].ID))
	assert.Equal(t, 1, c.nodes()["pool web"])
	c.expect(204, "POST /v2/rebalanceWorkerPool", `{"cluster":"shop","workerpool":"web"}`)
	assert.Equal(t, 3, c.nodes()["pool web"])
	c.expect(200, "GET /v2/alb/getClusterAlbs?cluster=shop", "", `"albType":"public"`)
}
