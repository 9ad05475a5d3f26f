package frame_test

import (
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

// rebooter has one cluster of two nodes. On any drift it starts to reboot them in turn, by itself.
type rebooter struct {
	acme
	nodes   frame.Nodes
	reboots []time.Time
}

const rebootEvery = 20 * time.Millisecond

func (r *rebooter) Resources(time.Time) []frame.Resource {
	return []frame.Resource{{Kind: "cluster", Name: "shop", ID: "1"}}
}

func (r *rebooter) Drift(now time.Time, _ frame.Drift) error {
	r.reboots = []time.Time{now.Add(rebootEvery), now.Add(2 * rebootEvery)}
	return nil
}

func (r *rebooter) KubeServers() map[string][]string {
	return map[string][]string{"1": {"https://api.shop.test"}}
}

func (r *rebooter) KubeCluster(now time.Time, _ string) (frame.KubeCluster, bool) {
	cluster := frame.KubeCluster{Name: "shop"}
	for i, at := range r.reboots {
		if now.Before(at) {
			cluster.Next = at
			break
		}
		r.nodes[i].Settles = at.Add(rebootEvery / 2)
	}
	for _, n := range r.nodes {
		cluster.Nodes = append(cluster.Nodes, frame.KubeNode{Machine: n, Pool: "web", Name: n.ID})
	}
	return cluster, true
}

func (r *rebooter) serve(t *testing.T, dir string) *client {
	cloud := frame.Cloud{Name: "acme", Start: func(*frame.World) (frame.Service, error) { return r, nil }}
	s, err := frame.New(frame.Config{Dir: dir, Cloud: "acme"}, cloud)
	require.NoError(t, err)
	c := &client{t: t, server: httptest.NewServer(s), host: "api.shop.test"}
	t.Cleanup(func() { s.Close(); c.server.Close() })
	c.post("durations", `{"operation": "pod-start", "seconds": 0.001}`)
	return c
}

func newRebooter() *rebooter {
	now := time.Now()
	return &rebooter{nodes: frame.Nodes{frame.ReadyNode("a", "", "", now), frame.ReadyNode("b", "", "", now)}}
}

func TestWhatAWorkloadSuffersIsCountedWhileNobodyLooksAndAcrossARestart(t *testing.T) {
	cloud, dir := newRebooter(), t.TempDir()
	c := cloud.serve(t, dir)
	c.post("drift", `{"cluster": "shop", "action": "deploy", "pool": "web", "replicas": 4, "minAvailable": 3}`)
	_, body := c.do("GET /_sim/workloads", "")
	assert.JSONEq(t, `[{"cluster": "shop", "replicas": 4, "ready": 4, "lowestReady": 4, "killed": 0}]`, body)

	c.post("drift", `{"cluster": "shop", "action": "fail-node"}`)
	time.Sleep(3 * rebootEvery)

	// Two pods die with the first node and move to the second, with which all four die.
	c = cloud.serve(t, dir)
	_, body = c.do("GET /_sim/workloads?cluster=shop", "")
	assert.JSONEq(t, `[{"cluster": "shop", "replicas": 4, "ready": 4, "lowestReady": 0, "killed": 6}]`, body)
	_, body = c.do("GET /_sim/workloads?cluster=other", "")
	assert.JSONEq(t, `[]`, body)
}

func TestBadDeploysAreRefused(t *testing.T) {
	c := newRebooter().serve(t, "")
	for fields, want := range map[string]string{
		`"cluster": "shop", "pool": "web"`:                                    "replicas must be",
		`"cluster": "shop", "pool": "web", "replicas": 1, "minAvailable": -1`: "minAvailable",
		`"cluster": "shop", "pool": "db", "replicas": 1`:                      "no pool",
		`"cluster": "mall", "pool": "web", "replicas": 1`:                     "no cluster",
	} {
		status, body := c.do("POST /_sim/drift", `{"action": "deploy", `+fields+`}`)
		assert.Equal(t, 400, status, fields)
		assert.Contains(t, body, want)
	}
}

func TestKubernetesNeedsItsOwnHostAndCredentials(t *testing.T) {
	c := newRebooter().serve(t, "")
	assert.Equal(t, []int{401, 404}, c.statuses("GET /api/v1/nodes", "GET /api/v1/secrets"))
	c.host = "api.mall.test"
	assert.Equal(t, []int{421}, c.statuses("GET /api/v1/nodes"))
}
