package kube_test

import (
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/client-go/kubernetes"
	"k8s.io/kubectl/pkg/drain"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/kube"
)

// cluster is a Kubernetes with three nodes, simulated or real.
type cluster struct {
	*kube.Client
	t *testing.T
	// api is somebody else's access to it.
	api kubernetes.Interface
	// deploy makes default/workload-N and its budget, spread over the nodes, and returns once they are ready.
	deploy func(replicas, minAvailable int)
}

func (c cluster) nodes() []kube.Node {
	nodes, err := c.Nodes(c.t.Context())
	require.NoError(c.t, err)
	return nodes
}

func (c cluster) cordonAll() (names []string) {
	for _, node := range c.nodes() {
		require.NoError(c.t, c.Cordon(c.t.Context(), node.Name, "pool/web"))
		names = append(names, node.Name)
	}
	return names
}

func (c cluster) uncordon(names ...string) {
	for _, name := range names {
		require.NoError(c.t, c.Uncordon(c.t.Context(), name))
	}
}

// evict sums up one round.
func (c cluster) evict(force bool, names ...string) (left kube.Drain) {
	drains, err := c.Evict(c.t.Context(), names, force)
	require.NoError(c.t, err)
	for _, d := range drains {
		left.Pods, left.Blocked = append(left.Pods, d.Pods...), append(left.Blocked, d.Blocked...)
	}
	return left
}

func (c cluster) warnings(names ...string) []string {
	warnings, err := c.DrainWarnings(c.t.Context(), names, false)
	require.NoError(c.t, err)
	return warnings
}

func (c cluster) unready() map[string]int {
	unready, err := c.LackingPods(c.t.Context())
	require.NoError(c.t, err)
	return unready
}

func (c cluster) kubectl() *drain.Helper {
	return &drain.Helper{
		Ctx: c.t.Context(), Client: c.api, GracePeriodSeconds: -1, Timeout: patience,
		Out: io.Discard, ErrOut: io.Discard,
	}
}

func (c cluster) cordonByHand(name string, cordoned bool) {
	node, err := c.api.CoreV1().Nodes().Get(c.t.Context(), name, metav1.GetOptions{})
	require.NoError(c.t, err)
	require.NoError(c.t, drain.RunCordonOrUncordon(c.kubectl(), node, cordoned))
}

func (c cluster) checkCordons() {
	t, ctx := c.t, c.t.Context()
	require.Len(t, c.nodes(), poolSize)
	node := c.nodes()[0]
	require.True(t, node.Ready)
	require.NotEmpty(t, node.Address)

	for _, byHand := range []bool{true, false} {
		c.cordonByHand(node.Name, byHand)
		for _, step := range []string{"pool/web", "pool/web", "pool/db"} {
			require.NoError(t, c.Cordon(ctx, node.Name, step))
			node.Cordoned, node.DrainedFor = true, step
			assert.Equal(t, node, c.nodes()[0])
		}
		c.uncordon(node.Name, node.Name)
		node.Cordoned, node.DrainedFor = byHand, ""
		assert.Equal(t, node, c.nodes()[0], "somebody else's cordon stays, and only that")
	}

	assert.NoError(t, c.Cordon(ctx, "gone", "pool/web"))
	c.uncordon("gone")
	assert.Empty(t, c.evict(false, "gone").Pods)

	first, err := c.api.CoreV1().Nodes().List(ctx, metav1.ListOptions{Limit: 2})
	require.NoError(t, err)
	last, err := c.api.CoreV1().Nodes().List(ctx, metav1.ListOptions{Limit: 2, Continue: first.Continue})
	require.NoError(t, err)
	assert.Equal(t, []int{2, 1}, []int{len(first.Items), len(last.Items)})
	assert.Empty(t, last.Continue)
	assert.Empty(t, validation.ValidateLabels(last.Items[0].Labels, nil))
}

func (c cluster) checkDrains() {
	t := c.t
	c.deploy(6, 5)
	all := c.cordonAll()
	assert.Empty(t, c.warnings(all...))

	// With nowhere for its successor to go, one pod uses up the budget.
	first := c.evict(false, all...)
	assert.Len(t, first.Pods, 6)
	assert.Len(t, first.Blocked, 5)
	eventually(t, "the evicted pod is gone and missed", func() bool {
		return len(c.evict(false, all...).Pods) == 5 && len(c.unready()) > 0
	})
	blocked := c.evict(false, all...).Blocked
	require.Len(t, blocked, 5)
	assert.Contains(t, blocked[0].Pod, "default/workload-1-")
	assert.Equal(t, "default/workload-1", blocked[0].Budget)
	assert.Equal(t, "The disruption budget workload-1 needs 5 healthy pods and has 5 currently", blocked[0].Reason)
	assert.Equal(t, map[string]int{"Deployment default/workload-1": 1}, c.unready())
	warning := "a disruption budget that allows no disruption will hold up the drain: default/workload-1"
	assert.Equal(t, []string{warning}, c.warnings(all...))

	c.uncordon(all[1:]...)
	eventually(t, "the node is drained", func() bool { return len(c.evict(false, all[0]).Pods) == 0 })
	assert.Empty(t, c.warnings(all[0]), "the budget has no pod there")

	c.cordonAll()
	eventually(t, "force has emptied all nodes", func() bool {
		left := c.evict(true, all...)
		assert.Empty(t, left.Blocked)
		return len(left.Pods) == 0
	})

	c.uncordon(all[1:]...)
	eventually(t, "all pods are back", func() bool { return len(c.unready()) == 0 })
	c.uncordon(all[0])
}

// checkKubectl has kubectl's own drain empty a node.
func (c cluster) checkKubectl() {
	c.deploy(poolSize, 0)
	name := c.nodes()[0].Name
	c.cordonByHand(name, true)
	require.NoError(c.t, drain.RunNodeDrain(c.kubectl(), name))
	assert.Empty(c.t, c.evict(false, name).Pods)
	c.cordonByHand(name, false)
}

func (c cluster) checkConfigMap() {
	t, ctx := c.t, c.t.Context()
	_, found, err := c.ConfigMap(ctx, "kube-system", "absent")
	require.NoError(t, err)
	assert.False(t, found)

	before, found, err := c.ConfigMap(ctx, "kube-system", "iks-ca-configmap")
	require.NoError(t, err)
	require.True(t, found)
	require.NoError(t, c.SetConfigMapKey(ctx, before, "added", "first"))
	err = c.SetConfigMapKey(ctx, before, "added", "stale")
	assert.True(t, cloud.Is(err, cloud.Busy), err)

	after, _, err := c.ConfigMap(ctx, "kube-system", "iks-ca-configmap")
	require.NoError(t, err)
	before.Data["added"] = "first"
	assert.Equal(t, before.Data, after.Data)
}
