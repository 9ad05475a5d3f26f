//go:build kube

package kube_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
)

// podStart is long enough for a drain that ignored a budget to be seen.
const podStart = 400 * time.Millisecond

// kubelets plays those of a simulated cluster's machines, on a real control plane.
type kubelets struct {
	simulated, real kubernetes.Interface
	placed          map[types.UID]time.Time
	// killed counts the running pods that lost their node without an eviction.
	killed atomic.Int32
}

// mirror keeps the control plane's nodes as the simulator has them, until the test ends.
func (p *controlPlane) mirror(simulated kubernetes.Interface) *kubelets {
	k := &kubelets{simulated: simulated, real: p.admin, placed: map[types.UID]time.Time{}}
	var running sync.WaitGroup
	running.Go(func() {
		wait.UntilWithContext(p.t.Context(), func(ctx context.Context) {
			err := k.sync(ctx)
			if err != nil && ctx.Err() == nil && !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
				p.t.Log("kubelet, which will try again:", err)
			}
		}, 100*time.Millisecond)
	})
	p.t.Cleanup(running.Wait)
	return k
}

func (k *kubelets) sync(ctx context.Context) error {
	// Pods are listed first, so that none is on a node that is newer than the list of nodes.
	pods, podsErr := k.real.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{})
	nodes, nodesErr := k.real.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	machines, machinesErr := k.simulated.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err := errors.Join(podsErr, nodesErr, machinesErr); err != nil {
		return err
	}
	var errs []error
	working := map[string]bool{}
	for _, machine := range machines.Items {
		working[machine.Name] = readiness(machine) == corev1.ConditionTrue
		if !slices.ContainsFunc(nodes.Items, func(n corev1.Node) bool { return n.Name == machine.Name }) {
			machine.UID, machine.ResourceVersion = "", ""
			_, err := k.real.CoreV1().Nodes().Create(ctx, &machine, metav1.CreateOptions{})
			errs = append(errs, err)
		}
	}
	for _, node := range nodes.Items {
		errs = append(errs, k.syncNode(ctx, node, machines.Items))
	}
	for _, pod := range pods.Items {
		if pod.Spec.NodeName != "" {
			errs = append(errs, k.syncPod(ctx, pod, working[pod.Spec.NodeName]))
		}
	}
	return errors.Join(errs...)
}

func readiness(node corev1.Node) corev1.ConditionStatus {
	i := slices.IndexFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady
	})
	return node.Status.Conditions[i].Status
}

func (k *kubelets) syncNode(ctx context.Context, node corev1.Node, machines []corev1.Node) error {
	i := slices.IndexFunc(machines, func(m corev1.Node) bool {
		return m.Name == node.Name && m.Spec.ProviderID == node.Spec.ProviderID
	})
	if i < 0 {
		return k.real.CoreV1().Nodes().Delete(ctx, node.Name, metav1.DeleteOptions{})
	}
	if readiness(node) == readiness(machines[i]) {
		return nil
	}
	node.Status = machines[i].Status
	_, err := k.real.CoreV1().Nodes().UpdateStatus(ctx, &node, metav1.UpdateOptions{})
	return err
}

func (k *kubelets) syncPod(ctx context.Context, pod corev1.Pod, nodeWorks bool) error {
	pods := k.real.CoreV1().Pods(namespace)
	if k.placed[pod.UID].IsZero() {
		k.placed[pod.UID] = time.Now()
	}
	switch {
	case pod.DeletionTimestamp != nil || !nodeWorks:
		if isReady(&pod) {
			k.killed.Add(1)
		}
		return pods.Delete(ctx, pod.Name, *metav1.NewDeleteOptions(0))
	case !isReady(&pod) && time.Since(k.placed[pod.UID]) >= podStart:
		pod.Status.Phase = corev1.PodRunning
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
		_, err := pods.UpdateStatus(ctx, &pod, metav1.UpdateOptions{})
		return err
	}
	return nil
}
