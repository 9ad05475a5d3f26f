//go:build kube

package kube_test

import (
	"encoding/json"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"

	"github.com/slipway/slipway/cloud/sim"
	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/spec"
	"github.com/slipway/slipway/test/internal/cli"
)

// accounts waits out a killed engine soon, yet does not take a loaded machine for a failing cloud.
const accounts = `{apiVersion: slipway/v1, kind: Accounts, accounts: {sim: {
  timing: {read: 2m, send: 4s, request: 3s, settle: 8s, step: 10m}}}}`

func TestAWorkloadKeepsItsBudgetWhileItsNodesAreReplacedAndTheEngineIsKilled(t *testing.T) {
	t.Parallel()
	// These are the clouds on which Slipway replaces the nodes of an upgrade itself.
	for variant, flavor := range map[string]string{"ibm": "bx2.8x32", "oci": "VM.Standard.E4.Flex"} {
		t.Run(variant, func(t *testing.T) {
			t.Parallel()
			h := example(t, variant)
			h.Sim = simclient.Start(t, sim.Options{Speed: 1200})
			h.Account.Simulator = h.Sim.URL
			h.Reconnect()
			h.Spec.Spec.Addons = nil
			h.Spec.Spec.Upgrade = &spec.Upgrade{MaxSurge: "2", Drain: &spec.Drain{Mode: spec.DrainRequired}}

			p := startControlPlane(t)
			gateway, evictions := p.gateway(h.Sim.URL)
			env := cli.New(t)
			env.Patience = patience
			env.Setenv("SLIPWAY_SIM_URL", gateway)
			env.Setenv("SLIPWAY_ACCOUNTS", env.Write("accounts.yaml", accounts))
			apply := func() []string {
				file, err := json.Marshal(h.Spec)
				require.NoError(t, err)
				return []string{"apply", "-f", env.Write("cluster.yaml", string(file)), "--yes", "--allow-disruption"}
			}
			env.Run(apply()...).Expect(0)
			kubelets := p.mirror(simulated(t, h).api)
			p.deploy(6, 5)
			lowestReady := p.watchReady("workload-1")

			replaceAll := func(what string, command ...string) {
				old, before := p.nodes(), evictions.Load()
				interrupted := env.Start(command...)
				eventually(t, what+" has evicted two pods", func() bool {
					select {
					case <-interrupted.Done():
						t.Fatalf("%s ended before it could be killed: %s", what, interrupted.Wait())
					default:
					}
					return evictions.Load() >= before+2
				})
				interrupted.Kill().Expect(-1)
				env.Run(command...).Expect(0)

				eventually(t, "the cluster has settled after "+what, func() bool {
					return len(p.nodes()) == poolSize && len(p.readyPods("workload-1")) == 6
				})
				for machine, node := range p.nodes() {
					assert.NotContains(t, old, machine, "%s left an old node", what)
					assert.False(t, node.Spec.Unschedulable, "%s left a cordon", what)
				}
				assert.EqualValues(t, 5, lowestReady.Swap(6), "the fewest ready pods in %s", what)
				assert.Zero(t, kubelets.killed.Load(), "pods that lost their node in %s", what)
				pools := h.Sim.Resources("pool")
				require.Len(t, pools, 1, what)
				assert.Equal(t, flavor, pools[0].Flavor, what)
				assert.Zero(t, pools[0].Outdated, what)
			}

			h.Spec.Spec.Pools[0].Flavor = flavor
			replaceAll("a change of flavor", apply()...)
			h.Spec.Spec.Version = "1.35"
			replaceAll("an upgrade", apply()...)
			h.Sim.NewPatch(h.Spec.NameInCloud())
			replaceAll("a roll", "roll", h.Spec.Metadata.Name, "--yes", "--allow-disruption")
		})
	}
}

// gateway stands in for a simulator, but sends what is meant for Kubernetes to the
// control plane. It returns its URL, and counts the evictions that were granted.
func (p *controlPlane) gateway(simulator string) (string, *atomic.Int32) {
	proxyTo := func(address string) *httputil.ReverseProxy {
		target, err := url.Parse(address)
		require.NoError(p.t, err)
		proxy := httputil.NewSingleHostReverseProxy(target)
		proxy.ErrorLog = log.New(io.Discard, "", 0) // a killed engine leaves its requests
		return proxy
	}
	toCloud, toKubernetes, evictions := proxyTo(simulator), proxyTo(p.url), new(atomic.Int32)
	var err error
	toKubernetes.Transport, err = rest.TransportFor(p.config(slipwayToken))
	require.NoError(p.t, err)
	toKubernetes.ModifyResponse = func(resp *http.Response) error {
		if resp.StatusCode == http.StatusCreated && strings.HasSuffix(resp.Request.URL.Path, "/eviction") {
			evictions.Add(1)
		}
		return nil
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasPrefix(r.URL.Path, "/api/v1/") && !strings.HasPrefix(r.URL.Path, "/apis/") {
			toCloud.ServeHTTP(w, r)
			return
		}
		r.Header.Del("Authorization")
		r.Host = ""
		toKubernetes.ServeHTTP(w, r)
	}))
	p.t.Cleanup(server.Close)
	return server.URL, evictions
}

// nodes returns them by provider id.
func (p *controlPlane) nodes() map[string]corev1.Node {
	list, err := p.admin.CoreV1().Nodes().List(p.t.Context(), metav1.ListOptions{})
	require.NoError(p.t, err)
	nodes := map[string]corev1.Node{}
	for _, node := range list.Items {
		nodes[node.Spec.ProviderID] = node
	}
	return nodes
}

// watchReady keeps the fewest ready pods that a workload has had, from every change to any of them.
func (p *controlPlane) watchReady(workload string) *atomic.Int32 {
	pods, options := p.admin.CoreV1().Pods(namespace), metav1.ListOptions{LabelSelector: "app=" + workload}
	list, err := pods.List(p.t.Context(), options)
	require.NoError(p.t, err)
	ready := map[string]bool{}
	for _, pod := range list.Items {
		require.True(p.t, isReady(&pod))
		ready[pod.Name] = true
	}
	lowest := new(atomic.Int32)
	lowest.Store(int32(len(ready)))

	options.ResourceVersion = list.ResourceVersion
	changes, err := pods.Watch(p.t.Context(), options)
	require.NoError(p.t, err)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		for change := range changes.ResultChan() {
			pod, isPod := change.Object.(*corev1.Pod)
			if !isPod {
				break
			}
			delete(ready, pod.Name)
			if change.Type != watch.Deleted && isReady(pod) {
				ready[pod.Name] = true
			}
			lowest.Store(min(lowest.Load(), int32(len(ready))))
		}
		assert.Error(p.t, p.t.Context().Err(), "the watch ended before the test")
	}()
	p.t.Cleanup(func() { <-ended })
	return lowest
}
