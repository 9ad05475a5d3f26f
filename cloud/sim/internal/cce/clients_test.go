package cce

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/huaweicloud/huaweicloud-sdk-go-v3/services/cce/v3/model"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

// typed fills one of the SDK's models, and fails on a key that the model lacks.
func typed[T any](t *testing.T, text string) *T {
	var value T
	require.NoError(t, json.Unmarshal([]byte(text), &value))
	require.JSONEq(t, text, encoded(t, value))
	return &value
}

func encoded(t *testing.T, value any) string {
	data, err := json.Marshal(value)
	require.NoError(t, err)
	return string(data)
}

// requireKept requires a reply to hold all that a request did.
func requireKept(t *testing.T, sent, read any) {
	t.Helper()
	var compare func(path string, sent, read any)
	compare = func(path string, sent, read any) {
		object, isObject := sent.(values)
		if !isObject {
			require.Equal(t, sent, read, path)
		}
		inner, _ := read.(values)
		for key, value := range object {
			compare(path+"."+key, value, inner[key])
		}
	}
	compare("spec", *typed[values](t, encoded(t, sent)), *typed[values](t, encoded(t, read)))
}

func TestTheSDKReadsBackWhatItWrote(t *testing.T) {
	r := newRig(t, huawei, "ap-southeast-3", frame.Config{})
	client := r.sdk(accessKey, secretKey, "")
	cluster := typed[model.Cluster](t, `{"kind": "Cluster", "apiVersion": "v3", "metadata": {"name": "shop"}, "spec": {
		"flavor": "cce.s1.small", "version": "v1.35", "containerNetwork": {"mode": "overlay_l2"},
		"hostNetwork": {"vpc": "`+exampleVPC+`", "subnet": "`+exampleSubnets[0]+`"},
		"enableMasterVolumeEncryption": true, "supportIstio": true, "ipv6enable": true, "agencyName": "shop",
		"publicAccess": {"cidrs": ["192.168.0.0/16"]}, "encryptionConfig": {"mode": "KMS", "kmsKeyID": "`+exampleKMSKey+`"},
		"clusterTags": [{"key": "a", "value": "b"}], "extendParam": {"dockerUmaskMode": "secure"},
		"configurationsOverride": [{"name": "kube-apiserver", "configurations": [{"name": "default-watch-cache-size", "value": 1}]}]}}`)
	created, err := client.CreateCluster(&model.CreateClusterRequest{Body: cluster})
	require.NoError(t, err)
	id := *created.Metadata.Uid
	r.await(r.clusters()+"/"+id, "status.phase", "Available")
	shown, err := client.ShowCluster(&model.ShowClusterRequest{ClusterId: id})
	require.NoError(t, err)
	requireKept(t, cluster.Spec, shown.Spec)
	require.Equal(t, "nftables", shown.Spec.KubeProxyMode.Value())

	const key = `"metadata": {"__system__encrypted": "1", "__system__cmkid": "` + exampleKMSKey + `"}`
	pool := typed[model.NodePool](t, `{"kind": "NodePool", "apiVersion": "v3", "metadata": {"name": "web"}, "spec": {
		"initialNodeCount": 0, "autoscaling": {"scaleDownUnneededTime": 5}, "taintPolicyOnExistingNodes": "ignore",
		"podSecurityGroups": [{"id": "`+exampleVPC+`"}], "nodeManagement": {"serverGroupReference": "`+exampleVPC+`"},
		"nodeTemplate": {"flavor": "c7.large.2", "az": "ap-southeast-3a", "os": "Ubuntu 22.04", "login": {"sshKey": "slipway"},
			"rootVolume": {"volumetype": "GPSSD2", "size": 20, "iops": 3000, "throughput": 125, `+key+`},
			"dataVolumes": [{"volumetype": "SSD", "size": 100, `+key+`}], "userTags": [{"key": "a", "value": "b"}],
			"hostnameConfig": {"type": "cceNodeName"}, "initializedConditions": ["Tuned"], "serverEnterpriseProjectID": "e1",
			"nodeNicSpec": {"primaryNic": {"subnetList": ["`+exampleSubnets[1]+`"]}}, "partition": "center",
			"extendParam": {"alpha.cce/postInstall": "ZGF0ZQ==", "agency_name": "nodes"}}}}`)
	made, err := client.CreateNodePool(&model.CreateNodePoolRequest{ClusterId: id, Body: pool})
	require.NoError(t, err)

	update := typed[model.NodePoolSpecUpdate](t, `{"initialNodeCount": 0, "autoscaling": {"scaleDownUnneededTime": 5},
		"nodeTemplate": {"rootVolumeUpdate": {"volumetype": "SSD", "size": 80}, "extendParam": {"agency_name": "other"}}}`)
	var updated *model.UpdateNodePoolResponse
	r.until(func() bool { // the create has locked the cluster for a moment
		updated, err = client.UpdateNodePool(&model.UpdateNodePoolRequest{
			ClusterId: id, NodepoolId: *made.Metadata.Uid, Body: &model.NodePoolUpdate{Spec: update},
		})
		return err == nil
	})
	requireKept(t, pool.Spec, made.Spec)
	pool.Spec.NodeTemplate.RootVolume = update.NodeTemplate.RootVolumeUpdate
	pool.Spec.NodeTemplate.ExtendParam.AgencyName = new("other")
	requireKept(t, pool.Spec, updated.Spec)
}

// The header is the one that gophertelekomcloud made for this request.
func TestTheSignatureOfOTCsOwnClient(t *testing.T) {
	const date = "20261225T210649Z"
	sig, ok := parseSignature("SDK-HMAC-SHA256 Credential=SIMCCEACCESSKEY/20261225///sdk_request, SignedHeaders=host;x-sdk-date, " +
		"Signature=21336dd18ba21d7ba85744f32e83ed98dba2a44cf2b1f531945ae99585240cbc")
	require.True(t, ok)
	require.Equal(t, accessKey, sig.accessKey)
	req := httptest.NewRequest(http.MethodPost, "https://cce.eu-de.otc.t-systems.com/api/v3/addons?cluster_id=c1", nil)
	req.Header.Set("X-Sdk-Date", date)
	now, err := time.Parse("20060102T150405Z", date)
	require.NoError(t, err)
	require.NoError(t, sig.verify(req, []byte(`{"kind":"Addon"}`), secretKey, now))
	require.Error(t, sig.verify(req, []byte(`{}`), secretKey, now))
}

func TestWhatElseOTCsOwnClientAsksFor(t *testing.T) {
	r := newRig(t, otc, "eu-de", frame.Config{})
	_, path := r.readyCluster()
	require.Equal(t, "internal", r.get(path+"/clustercert").is(200).text("current-context"))
	catalog := r.on(r.region.iam[0]).get("/v3/auth/catalog").is(200)
	require.Equal(t, "https://"+r.host, catalog.text("catalog.0.endpoints.0.url"))
}
