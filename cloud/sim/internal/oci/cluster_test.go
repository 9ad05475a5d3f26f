package oci

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	ce "github.com/oracle/oci-go-sdk/v65/containerengine"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

func TestSignatureCoversTheRequest(t *testing.T) {
	for name, tamper := range map[string]func(*http.Request){
		"unsigned": func(r *http.Request) { r.Header.Del("Authorization") },
		"body":     func(r *http.Request) { r.Body = io.NopCloser(strings.NewReader("{}")) },
		"query":    func(r *http.Request) { r.URL.RawQuery = "a=b" },
		"host":     func(r *http.Request) { r.URL.Host = strings.Replace(r.URL.Host, "ashburn", "phoenix", 1) },
		"late":     func(*http.Request) { time.Sleep(6 * time.Minute) },
	} {
		scenario(t, name, func(o *tenancy) {
			o.HTTPClient = inProcess(func(r *http.Request) *http.Response {
				tamper(r)
				return o.serve(r)
			})
			o.refused(failure(o.CreateCluster(o.Context(), clusterRequest())), 401, "NotAuthenticated")
		})
	}
}

func TestCluster(t *testing.T) {
	scenario(t, "life cycle", func(o *tenancy) {
		ctx, id := o.Context(), o.cluster()
		get := ce.GetClusterRequest{ClusterId: id}
		before := must(o.GetCluster(ctx, get))
		o.refused(failure(o.as(otherTenancy, defaultRegion).GetCluster(ctx, get)), 404, notFoundCode)
		o.refused(failure(o.as(firstTenancy, "us-phoenix-1").GetCluster(ctx, get)), 404, notFoundCode)

		upgrade := ce.UpdateClusterRequest{ClusterId: id, IfMatch: before.Etag}
		upgrade.KubernetesVersion = new("v1.36.1")
		o.refused(failure(o.UpdateCluster(ctx, upgrade)), 400, "InvalidParameter")
		upgrade.KubernetesVersion = new("v1.35.2")
		work := must(o.UpdateCluster(ctx, upgrade)).OpcWorkRequestId
		o.refused(failure(o.UpdateCluster(ctx, upgrade)), 409, "IncorrectState")
		o.fault(variantBusyConflict)
		o.refused(failure(o.UpdateCluster(ctx, upgrade)), 409, "Conflict")
		o.succeed(work)
		o.refused(failure(o.UpdateCluster(ctx, upgrade)), 412, "NoEtagMatch")
		assert.Equal(o, "v1.35.2", *must(o.GetCluster(ctx, get)).KubernetesVersion)

		config := ce.CreateKubeconfigRequest{ClusterId: id}
		config.Endpoint = ce.CreateClusterKubeconfigContentDetailsEndpointPrivateEndpoint
		assert.Contains(o, string(must(io.ReadAll(must(o.CreateKubeconfig(ctx, config)).Content))), "--cluster-id, "+*id)

		o.succeed(must(o.DeleteCluster(ctx, ce.DeleteClusterRequest{ClusterId: id})).OpcWorkRequestId)
		assert.EqualValues(o, stateDeleted, must(o.GetCluster(ctx, get)).LifecycleState)
		time.Sleep(time.Hour)
		o.refused(failure(o.GetCluster(ctx, get)), 404, notFoundCode)
	})

	scenario(t, "retry token", func(o *tenancy) {
		ctx, request := o.Context(), clusterRequest()
		request.OpcRetryToken = new("once")
		work := must(o.CreateCluster(ctx, request)).OpcWorkRequestId
		assert.Equal(o, work, must(o.CreateCluster(ctx, request)).OpcWorkRequestId)
		other := request
		other.Name = new("other")
		o.refused(failure(o.CreateCluster(ctx, other)), 409, "InvalidatedRetryToken")
		o.succeed(must(o.DeleteCluster(ctx, ce.DeleteClusterRequest{ClusterId: o.succeed(work)})).OpcWorkRequestId)
		o.refused(failure(o.CreateCluster(ctx, request)), 409, "InvalidatedRetryToken")
	})

	scenario(t, "namesakes, in pages", func(o *tenancy) {
		for range 3 {
			o.cluster()
		}
		pages := func() (sizes []int) {
			request := ce.ListClustersRequest{CompartmentId: new(exampleCompartment), Name: new("shop"), Limit: new(2)}
			for more := true; more; more = request.Page != nil {
				page := must(o.ListClusters(o.Context(), request))
				sizes, request.Page = append(sizes, len(page.Items)), page.OpcNextPage
			}
			return sizes
		}
		assert.Equal(o, []int{2, 1}, pages())
		o.fault(variantTinyPages)
		assert.Equal(o, []int{0, 1, 1, 1}, pages())
	})
}

func TestAddons(t *testing.T) {
	install := func(o *tenancy, cluster *string, name string) (*string, error) {
		response, err := o.InstallAddon(o.Context(), ce.InstallAddonRequest{ClusterId: cluster, InstallAddonDetails: ce.InstallAddonDetails{AddonName: &name}})
		return response.OpcWorkRequestId, err
	}
	scenario(t, "an essential one exists", func(o *tenancy) {
		_, err := install(o, o.cluster(), "CoreDNS")
		o.refused(err, 409, "Conflict")
		assert.ErrorContains(o, err, "addon CoreDNS exists")
	})
	scenario(t, "a failed install stays, and an update mends it", func(o *tenancy) {
		ctx, id, name := o.Context(), o.cluster(), new("KubernetesMetricsServer")
		get := ce.GetAddonRequest{ClusterId: id, AddonName: name}
		assert.Contains(o, o.await(must(install(o, id, *name))).errors, "CertManager")
		assert.EqualValues(o, stateNeedsAttention, must(o.GetAddon(ctx, get)).LifecycleState)

		o.succeed(must(install(o, id, "CertManager")))
		o.succeed(must(o.UpdateAddon(ctx, ce.UpdateAddonRequest{ClusterId: id, AddonName: name})).OpcWorkRequestId)
		assert.Equal(o, "v0.8.0", *must(o.GetAddon(ctx, get)).CurrentInstalledVersion)

		o.succeed(must(o.DisableAddon(ctx, ce.DisableAddonRequest{ClusterId: id, AddonName: name, IsRemoveExistingAddOn: new(true)})).OpcWorkRequestId)
		o.refused(failure(o.GetAddon(ctx, get)), 404, notFoundCode)
	})
}

func TestWorkSurvivesARestart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		o := start(t, dir, faultRegisterTimeout)
		request := poolRequest(o.cluster())
		request.OpcRetryToken = new("once")
		work := must(o.CreateNodePool(t.Context(), request)).OpcWorkRequestId

		o = start(t, dir)
		assert.Equal(t, work, must(o.CreateNodePool(t.Context(), request)).OpcWorkRequestId)
		result := o.await(work)
		assert.Contains(t, result.errors, "register timeout")
		assert.Len(t, o.nodes(result.resource, stateActive), 2)
	})
}

func TestDrift(t *testing.T) {
	scenario(t, "takes effect at once", func(o *tenancy) {
		for _, change := range []string{
			`"create-cluster","owner":"them","pools":[{"name":"web","zones":["AD-1","AD-2"],"size":4}],"addons":["Istio"]`,
			`"detach-zone","pool":"web","zone":"AD-1"`,
			`"resize","pool":"web","size":3`,
			`"fail-node","pool":"web"`,
			`"set-label","pool":"web","key":"tier","value":"front"`,
			`"remove-addon","addon":"Istio"`,
		} {
			o.control("POST", "drift", `{"cloud":"oci","cluster":"shop","action":`+change+`}`, nil)
		}
		var resources []frame.Resource
		o.control("GET", "resources", "", &resources)
		require.Len(o, resources, 5) // with three preinstalled addons
		assert.Equal(o, frame.Resource{
			Cloud: "oci", Kind: "pool", Cluster: "shop", Name: "web", ID: resources[1].ID, Nodes: 2, Size: 3, Owner: "them",
			State:  stateNeedsAttention,
			Flavor: "VM.Standard.E4.Flex", Outdated: 2, // they lack the new label
			Version: "v1.34.2", Zones: []string{"Uocm:US-ASHBURN-AD-2"}, Labels: map[string]string{"tier": "front"},
		}, resources[1])
	})
}
