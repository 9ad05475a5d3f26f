//go:build kube

package kube_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

const namespace = metav1.NamespaceDefault

type creator[T any] interface {
	Create(context.Context, T, metav1.CreateOptions) (T, error)
}

func create[T any](t *testing.T, client creator[T], object T) {
	t.Helper()
	_, err := client.Create(t.Context(), object, metav1.CreateOptions{})
	require.NoError(t, err)
}

func meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: name, Labels: map[string]string{"app": name}}
}

func selector(name string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: meta(name).Labels}
}

func template(name string) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{
		ObjectMeta: meta(name), Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app"}}},
	}
}

func deployment(name string, replicas int) *appsv1.Deployment {
	return &appsv1.Deployment{ObjectMeta: meta(name), Spec: appsv1.DeploymentSpec{
		Replicas: new(int32(replicas)), Selector: selector(name), Template: template(name),
	}}
}

func budget(name, workload string, minAvailable int) *policyv1.PodDisruptionBudget {
	return &policyv1.PodDisruptionBudget{ObjectMeta: meta(name), Spec: policyv1.PodDisruptionBudgetSpec{
		Selector: selector(workload), MinAvailable: new(intstr.FromInt(minAvailable)),
	}}
}

// deploy does what the simulator's drift of that name does.
func (p *controlPlane) deploy(replicas, minAvailable int) {
	p.workloads++
	name := fmt.Sprint("workload-", p.workloads)
	// A Node is tainted as not ready until the controller manager has seen it, and would get no pod.
	eventually(p.t, "all nodes take pods", func() bool {
		nodes, err := p.admin.CoreV1().Nodes().List(p.t.Context(), metav1.ListOptions{})
		require.NoError(p.t, err)
		return len(nodes.Items) == poolSize &&
			!slices.ContainsFunc(nodes.Items, func(n corev1.Node) bool { return len(n.Spec.Taints) > 0 })
	})
	create(p.t, p.admin.AppsV1().Deployments(namespace), deployment(name, replicas))
	eventually(p.t, name+" is ready", func() bool {
		read, err := p.admin.AppsV1().Deployments(namespace).Get(p.t.Context(), name, metav1.GetOptions{})
		require.NoError(p.t, err)
		return int(read.Status.ReadyReplicas) == replicas
	})
	if minAvailable == 0 {
		return
	}
	budgets := p.admin.PolicyV1().PodDisruptionBudgets(namespace)
	create(p.t, budgets, budget(name, name, minAvailable))
	eventually(p.t, "its budget is counted", func() bool {
		read, err := budgets.Get(p.t.Context(), name, metav1.GetOptions{})
		require.NoError(p.t, err)
		return int(read.Status.CurrentHealthy) == replicas
	})
}

// readyPods lists those of a workload.
func (p *controlPlane) readyPods(workload string) []corev1.Pod {
	options := metav1.ListOptions{LabelSelector: "app=" + workload}
	pods, err := p.admin.CoreV1().Pods(namespace).List(p.t.Context(), options)
	require.NoError(p.t, err)
	return slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return !isReady(&pod) })
}

func isReady(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}
