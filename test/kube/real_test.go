//go:build kube

package kube_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/kube"
)

func TestARealControlPlaneKeepsTheContract(t *testing.T) {
	t.Parallel()
	h := example(t, "ibm")
	h.Converge()
	p := startControlPlane(t)
	p.mirror(simulated(t, h).api)

	// With no simulator, the account goes straight to the server, by TLS.
	h.Account.Simulator = ""
	h.Reconnect()
	_, conn, err := h.Connector.Open(h.Spec)
	require.NoError(t, err)
	token := func(context.Context) (string, error) { return slipwayToken, nil }
	client, err := kube.New(conn, cloud.KubeAccess{Server: p.url, CA: p.ca, Token: token})
	require.NoError(t, err)
	c := cluster{Client: client, t: t, api: p.admin, deploy: p.deploy}
	eventually(t, "the nodes are there to be seen", func() bool {
		nodes, _ := c.Nodes(t.Context()) // the rights take a moment
		return len(nodes) == poolSize
	})
	create(t, p.admin.CoreV1().ConfigMaps("kube-system"),
		&corev1.ConfigMap{ObjectMeta: meta("iks-ca-configmap"), Data: map[string]string{"other": "key"}})

	c.checkCordons()
	c.checkConfigMap()
	c.checkDrains()
	c.checkKubectl()
	checkOtherPods(c, p)
}

// checkOtherPods drains the kinds of pod that the simulator lacks.
func checkOtherPods(c cluster, p *controlPlane) {
	t, node := c.t, c.nodes()[0].Name
	pods := p.admin.CoreV1().Pods(namespace)
	pinned := func(name string) *corev1.Pod {
		pod := &corev1.Pod{ObjectMeta: meta(name), Spec: template(name).Spec}
		pod.Spec.NodeName = node
		return pod
	}
	scratch, static := pinned("scratch"), pinned("static")
	scratch.Spec.Volumes = []corev1.Volume{{Name: "cache"}} // an emptyDir by default
	static.Annotations = map[string]string{corev1.MirrorPodAnnotationKey: "hash"}
	tolerant := deployment("tolerant", 1)
	tolerant.Spec.Template.Spec.NodeSelector = map[string]string{corev1.LabelHostname: node}
	tolerant.Spec.Template.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	create(t, pods, scratch)
	create(t, pods, static)
	create(t, p.admin.AppsV1().Deployments(namespace), tolerant)
	create(t, p.admin.AppsV1().DaemonSets(namespace), &appsv1.DaemonSet{
		ObjectMeta: meta("agent"), Spec: appsv1.DaemonSetSpec{Selector: selector("agent"), Template: template("agent")},
	})
	eventually(t, "they run", func() bool {
		return len(p.readyPods("agent")) == poolSize &&
			len(p.readyPods("scratch")) == 1 && len(p.readyPods("tolerant")) == 1
	})
	assert.Equal(t, []string{
		"a pod with no controller will not come back once it is evicted: default/scratch",
		"a pod will lose the local data in its emptyDir volumes: default/scratch",
	}, c.warnings(node))
	agents, first := p.readyPods("agent"), p.readyPods("tolerant")[0].Name

	// Kubernetes evicts no pod that has two budgets.
	budgets := p.admin.PolicyV1().PodDisruptionBudgets(namespace)
	create(t, budgets, budget("one", "scratch", 0))
	create(t, budgets, budget("two", "scratch", 0))
	time.Sleep(time.Second) // Kubernetes tells a pod from a later cordon only by whole seconds
	require.NoError(t, c.Cordon(t.Context(), node, "pool/web"))
	eventually(t, "only that pod is left", func() bool {
		return slices.Equal(c.evict(false, node).Pods, []string{"default/scratch"}) && len(p.readyPods("tolerant")) == 1
	})
	blocked := c.evict(false, node).Blocked
	require.Len(t, blocked, 1)
	assert.Contains(t, blocked[0].Reason, "more than one PodDisruptionBudget")

	eventually(t, "force has drained the node", func() bool { return len(c.evict(true, node).Pods) == 0 })
	assert.NotEqual(t, first, p.readyPods("tolerant")[0].Name, "the pod that was there first is evicted")
	assert.Equal(t, agents, p.readyPods("agent"))
	assert.Len(t, p.readyPods("static"), 1)

	c.uncordon(node)
}
