package oci

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/oracle/oci-go-sdk/v65/common"
	ce "github.com/oracle/oci-go-sdk/v65/containerengine"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

// inProcess hands the SDK's requests to the simulator, so nothing is dialled.
type inProcess func(*http.Request) *http.Response

func (f inProcess) Do(r *http.Request) (*http.Response, error) { return f(r), nil }

// tenancy drives the simulator through Oracle's SDK. Its tests run in a
// synctest bubble, where the real cloud's durations pass at once.
type tenancy struct {
	*testing.T
	ce.ContainerEngineClient
	server *frame.Server
}

func start(t *testing.T, dir string, faults ...string) *tenancy {
	server, err := frame.New(frame.Config{Dir: dir, Speed: 1, Faults: faults}, Cloud())
	require.NoError(t, err)
	t.Cleanup(server.Close)
	return (&tenancy{T: t, server: server}).as(firstTenancy, defaultRegion)
}

func scenario(t *testing.T, name string, play func(o *tenancy), faults ...string) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) { play(start(t, "", faults...)) })
	})
}

func (o *tenancy) as(id, region string) *tenancy {
	provider := common.NewRawConfigurationProvider(id, userID, region, env()["OCI_CLI_FINGERPRINT"], env()["OCI_CLI_KEY_CONTENT"], nil)
	client, err := ce.NewContainerEngineClientWithConfigurationProvider(provider)
	require.NoError(o, err)
	client.SetCustomClientConfiguration(common.CustomClientConfiguration{RetryPolicy: new(common.NoRetryPolicy())})
	client.HTTPClient = inProcess(o.serve)
	return &tenancy{o.T, client, o.server}
}

func (o *tenancy) serve(r *http.Request) *http.Response {
	if r.Host = r.URL.Host; r.Body == nil {
		r.Body = http.NoBody
	}
	recorder := httptest.NewRecorder()
	o.server.ServeHTTP(recorder, r)
	response := recorder.Result()
	response.Request = r
	return response
}

func (o *tenancy) control(method, path, body string, result any) {
	o.Helper()
	response := o.serve(httptest.NewRequest(method, "/_sim/"+path, strings.NewReader(body)))
	var text bytes.Buffer
	_, _ = text.ReadFrom(response.Body)
	require.Less(o, response.StatusCode, 300, text.String())
	if result != nil {
		require.NoError(o, json.Unmarshal(text.Bytes(), result))
	}
}

func (o *tenancy) fault(name string) { o.control("POST", "faults", `{"name":"`+name+`"}`, nil) }
func (o *tenancy) mend()             { o.control("DELETE", "faults", "", nil) }

// read makes a signed GET of another service.
func (o *tenancy) read(host, path string, result any) error {
	client := o.BaseClient
	client.Host, client.BasePath = host, "20160918"
	request := common.MakeDefaultHTTPRequest(http.MethodGet, "")
	request.URL.Path, request.URL.RawQuery, _ = strings.Cut(path, "?")
	response, err := client.Call(o.Context(), &request)
	if err != nil {
		return err
	}
	return json.NewDecoder(response.Body).Decode(result)
}

func must[T any](response T, err error) T {
	if err != nil {
		panic(err)
	}
	return response
}

func failure[T any](_ T, err error) error { return err }

func (o *tenancy) refused(err error, status int, code string) {
	o.Helper()
	var refusal common.ServiceError
	require.ErrorAs(o, err, &refusal)
	require.Equal(o, []any{status, code}, []any{refusal.GetHTTPStatusCode(), refusal.GetCode()}, refusal.GetMessage())
}

// outcome is a finished work request.
type outcome struct {
	resource     *string
	status       string
	took         time.Duration
	errors, logs string
}

func (o *tenancy) await(id *string) outcome {
	var w ce.GetWorkRequestResponse
	for w.TimeFinished == nil {
		time.Sleep(10 * time.Minute)
		w = must(o.GetWorkRequest(o.Context(), ce.GetWorkRequestRequest{WorkRequestId: id}))
	}
	result := outcome{resource: w.Resources[len(w.Resources)-1].Identifier, status: string(w.Status), took: w.TimeFinished.Sub(w.TimeAccepted.Time)}
	for _, e := range must(o.ListWorkRequestErrors(o.Context(), ce.ListWorkRequestErrorsRequest{WorkRequestId: id, CompartmentId: w.CompartmentId})).Items {
		result.errors += *e.Message
	}
	for _, line := range must(o.ListWorkRequestLogs(o.Context(), ce.ListWorkRequestLogsRequest{WorkRequestId: id, CompartmentId: w.CompartmentId})).Items {
		result.logs += *line.Message + "\n"
	}
	return result
}

func (o *tenancy) succeed(id *string) *string {
	o.Helper()
	result := o.await(id)
	require.Equal(o, "SUCCEEDED", result.status, result.errors)
	return result.resource
}

func clusterRequest() ce.CreateClusterRequest {
	return ce.CreateClusterRequest{CreateClusterDetails: ce.CreateClusterDetails{
		Name: new("shop"), CompartmentId: new(exampleCompartment), VcnId: new(vcnID),
		KubernetesVersion: new("v1.34.2"), Type: ce.ClusterTypeEnhancedCluster,
		EndpointConfig: &ce.CreateClusterEndpointConfigDetails{SubnetId: new(subnetPrefix + "endpoint"), NsgIds: []string{groupPrefix + "endpoint"}},
	}}
}

func imageFor(version string, on hardware) ce.NodeSourceViaImageDetails {
	image, _ := frame.Find(images, func(i image) bool { return i.version == version && i.hardware == on })
	return ce.NodeSourceViaImageDetails{ImageId: &image.id}
}

func placed(subnet string, zones ...string) []ce.NodePoolPlacementConfigDetails {
	return frame.Map(zones, func(zone string) ce.NodePoolPlacementConfigDetails {
		return ce.NodePoolPlacementConfigDetails{AvailabilityDomain: new("uocm:us-ashburn-ad-" + zone), SubnetId: new(subnetPrefix + subnet)}
	})
}

func poolRequest(cluster *string) ce.CreateNodePoolRequest {
	return ce.CreateNodePoolRequest{CreateNodePoolDetails: ce.CreateNodePoolDetails{
		Name: new("web"), CompartmentId: new(exampleCompartment), ClusterId: cluster,
		NodeShape: new("VM.Standard.E4.Flex"), NodeShapeConfig: &ce.CreateNodeShapeConfigDetails{Ocpus: new(float32(2))},
		NodeSourceDetails: imageFor("v1.34.2", x86),
		NodeConfigDetails: &ce.CreateNodePoolNodeConfigDetails{
			Size: new(3), NsgIds: []string{groupPrefix + "workers"}, PlacementConfigs: placed("workers", "1", "2"),
		},
	}}
}

func (o *tenancy) cluster() *string {
	return o.succeed(must(o.CreateCluster(o.Context(), clusterRequest())).OpcWorkRequestId)
}

func (o *tenancy) createPool(request ce.CreateNodePoolRequest) outcome {
	return o.await(must(o.CreateNodePool(o.Context(), request)).OpcWorkRequestId)
}

func (o *tenancy) pool(id *string) ce.GetNodePoolResponse {
	return must(o.GetNodePool(o.Context(), ce.GetNodePoolRequest{NodePoolId: id}))
}

func (o *tenancy) changePool(id *string, change ce.UpdateNodePoolDetails) (*string, error) {
	response, err := o.UpdateNodePool(o.Context(), ce.UpdateNodePoolRequest{NodePoolId: id, UpdateNodePoolDetails: change})
	return response.OpcWorkRequestId, err
}

func (o *tenancy) nodes(pool *string, state ce.NodeLifecycleStateEnum) []ce.Node {
	return frame.Where(o.pool(pool).Nodes, func(n ce.Node) bool { return n.LifecycleState == state })
}
