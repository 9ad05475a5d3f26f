// Package kube_test holds package kube and the simulator's Kubernetes API to one contract. With the
// build tag kube, a real control plane is held to it too, and judges the binary; run install.sh first.
package kube_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/cce"
	"github.com/slipway/slipway/cloud/ibm"
	"github.com/slipway/slipway/cloud/oci"
	"github.com/slipway/slipway/cloud/vkcs"
	"github.com/slipway/slipway/internal/conformance"
	"github.com/slipway/slipway/internal/kube"
	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/test/internal/cli"
)

const (
	patience = 3 * time.Minute
	poolSize = 3
)

var drivers = map[string]cloud.Driver{
	"ibm": ibm.Driver(), "ibm-classic": ibm.Driver(), "oci": oci.Driver(), "huawei": cce.Huawei(), "otc": cce.OTC(),
	"vkcs": vkcs.Driver(), "vkcs-gen1": vkcs.Driver(),
}

// eventually polls in the test's own goroutine, so done may fail the test.
func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for began := time.Now(); !done(); time.Sleep(20 * time.Millisecond) {
		require.Less(t, time.Since(began), patience, "gave up waiting until %s", what)
	}
}

// example returns a harness for an example, cut down to its first pool.
func example(t *testing.T, variant string) *conformance.Harness {
	h := conformance.New(t, drivers[variant], cli.Path("examples", variant+".yaml"))
	h.Spec.Spec.Pools = h.Spec.Spec.Pools[:1]
	h.Spec.Spec.Pools[0].SizePerZone = new(poolSize)
	if variant != "ibm" { // whose autoscaler has a ConfigMap
		h.Spec.Spec.Addons = nil
	}
	return h
}

// simulated logs in to the Kubernetes API of a harness's cluster, with what its cloud hands out.
func simulated(t *testing.T, h *conformance.Harness) cluster {
	provider, conn, err := h.Connector.Open(h.Spec)
	require.NoError(t, err)
	access, err := provider.(cloud.KubeReacher).KubeAccess(t.Context(), h.Sim.Resources("cluster")[0].ID)
	require.NoError(t, err)
	client, err := kube.New(conn, access)
	require.NoError(t, err)
	httpClient, err := conn.KubeHTTP(access)
	require.NoError(t, err)
	config := &rest.Config{Host: access.Server, QPS: -1}
	config.ContentType = runtime.ContentTypeJSON
	api, err := kubernetes.NewForConfigAndClient(config, httpClient)
	require.NoError(t, err)
	return cluster{Client: client, t: t, api: api, deploy: func(replicas, minAvailable int) {
		h.Sim.Deploy(h.Spec.NameInCloud(), h.Sim.Resources("pool")[0].ID, replicas, minAvailable)
	}}
}

func TestTheSimulatorKeepsTheContract(t *testing.T) {
	for variant := range drivers {
		t.Run(variant, func(t *testing.T) {
			t.Parallel()
			h := example(t, variant)
			h.Converge()
			c := simulated(t, h)
			c.checkCordons()
			c.checkDrains()
			c.checkKubectl()
			if variant == "ibm" {
				c.checkConfigMap()
			}
			name := h.Spec.NameInCloud()
			eventually(t, "all pods are back", func() bool { return len(c.unready()) == 0 })
			want := simclient.Workload{Cluster: name, Replicas: 6, Ready: 6, LowestReady: 0, Killed: 0}
			assert.Equal(t, want, h.Sim.Workloads(name)[0], "force takes all pods down, yet none with its node")
		})
	}
}

func TestTheSimulatorCountsPodsThatLoseTheirNode(t *testing.T) {
	for variant := range drivers {
		t.Run(variant, func(t *testing.T) {
			t.Parallel()
			h := example(t, variant)
			h.Converge()
			c := simulated(t, h)
			c.deploy(6, 5)
			h.Drift(simclient.Drift{Action: "resize", Pool: h.Sim.Resources("pool")[0].Name, Size: new(poolSize - 1)})
			eventually(t, "all pods are back", func() bool { return len(c.unready()) == 0 })
			want := simclient.Workload{Cluster: h.Spec.NameInCloud(), Replicas: 6, Ready: 6, LowestReady: 4, Killed: 2}
			assert.Equal(t, []simclient.Workload{want}, h.Sim.Workloads(want.Cluster))
		})
	}
}

func TestOnlyItsOwnFaultsStrikeTheSimulatorsKubernetes(t *testing.T) {
	h := example(t, "ibm")
	h.Converge()
	c := simulated(t, h)
	h.Sim.Inject(simclient.Fault{Name: "outage"})
	h.Sim.Inject(simclient.Fault{Name: "kube-unreachable", Cluster: "another"})
	assert.Len(t, c.nodes(), poolSize)

	h.Sim.Inject(simclient.Fault{Kind: "deny", Cloud: "kubernetes", Times: 1})
	h.Sim.Inject(simclient.Fault{Name: "kube-unreachable", Cloud: "ibm", Cluster: h.Spec.NameInCloud()})
	for _, class := range []cloud.Class{cloud.Auth, cloud.Transient} {
		_, err := c.Nodes(t.Context())
		assert.True(t, cloud.Is(err, class), err)
	}
}
