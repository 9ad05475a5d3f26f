package frame

import (
	"fmt"
	"net/http"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
)

func (w *workload) labels() map[string]string { return map[string]string{"app": w.Name} }

func (w *workload) meta() metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: w.Name, Labels: w.labels()}
}

func (c *kubeCall) podView(w *workload, p *pod) *corev1.Pod {
	view := &corev1.Pod{TypeMeta: typeMeta("v1", "Pod"), ObjectMeta: w.meta()}
	view.Name, view.UID, view.CreationTimestamp = p.Name, types.UID(p.Name), metav1.NewTime(p.Created)
	view.OwnerReferences = []metav1.OwnerReference{
		{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: w.Name, UID: types.UID(w.Name), Controller: new(true)},
	}
	view.Spec.Containers = []corev1.Container{{Name: "app", Image: "app"}}
	if node, placed := Find(c.cluster.Nodes, func(n KubeNode) bool { return n.Machine.ID == p.Machine }); placed {
		view.Spec.NodeName = node.Name
		view.Spec.Tolerations = Map(node.Taints, func(t corev1.Taint) corev1.Toleration {
			return corev1.Toleration{Key: t.Key, Value: t.Value, Effect: t.Effect}
		})
	}
	view.Status.Phase = corev1.PodPending
	if Passed(p.ReadyAt, c.Now) {
		view.Status.Phase = corev1.PodRunning
	}
	view.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionFalse}}
	if p.ready(c.Now) {
		view.Status.Conditions[0].Status = corev1.ConditionTrue
	}
	if p.terminating() {
		view.DeletionTimestamp = new(metav1.NewTime(p.GoneAt))
	}
	return view
}

func (c *kubeCall) listPods() (Reply, error) {
	var pods []*corev1.Pod
	for _, w := range c.state.Workloads {
		for _, p := range w.Pods {
			pods = append(pods, c.podView(w, p))
		}
	}
	return list(c, "v1", "Pod", pods)
}

func (c *kubeCall) findPod() (*workload, *pod, error) {
	for _, w := range c.state.Workloads {
		p, found := Find(w.Pods, func(p *pod) bool { return p.Name == c.Var("name") })
		if found && c.Var("namespace") == metav1.NamespaceDefault {
			return w, p, nil
		}
	}
	return nil, nil, apierrors.NewNotFound(corev1.Resource("pods"), c.Var("name"))
}

func (c *kubeCall) getPod() (Reply, error) {
	w, p, err := c.findPod()
	if err != nil {
		return Reply{}, err
	}
	return JSON(http.StatusOK, c.podView(w, p)), nil
}

func (c *kubeCall) deletePod() (Reply, error) {
	w, p, err := c.findPod()
	if err != nil {
		return Reply{}, err
	}
	c.terminate(w, p)
	return JSON(http.StatusOK, c.podView(w, p)), nil
}

func (c *kubeCall) evictPod() (Reply, error) {
	eviction, err := Decode[policyv1.Eviction](c.Call)
	if err != nil {
		return Reply{}, apierrors.NewBadRequest(err.Error())
	}
	if eviction.Name != c.Var("name") {
		return Reply{}, apierrors.NewBadRequest("name in URL does not match name in Eviction object")
	}
	w, p, err := c.findPod()
	if err != nil {
		return Reply{}, err
	}
	// No budget protects a pod that is pending or terminating.
	if p.ready(c.Now) && w.disruptionsAllowed(c.Now) == 0 {
		refusal := apierrors.NewTooManyRequests("Cannot evict pod as it would violate the pod's disruption budget.", 0)
		refusal.ErrStatus.Details.Causes = []metav1.StatusCause{{
			Type: policyv1.DisruptionBudgetCause,
			Message: fmt.Sprintf("The disruption budget %s needs %d healthy pods and has %d currently",
				w.Name, w.MinAvailable, w.ready(c.Now)),
		}}
		return Reply{}, refusal
	}
	c.terminate(w, p)
	evicted := metav1.Status{TypeMeta: typeMeta("v1", "Status"), Status: metav1.StatusSuccess, Code: http.StatusCreated}
	return JSON(http.StatusCreated, evicted), nil
}

func (c *kubeCall) terminate(w *workload, p *pod) {
	switch {
	case p.Machine == "":
		w.Pods = slices.DeleteFunc(w.Pods, func(other *pod) bool { return other == p })
	case !p.terminating():
		p.GoneAt = c.Now.Add(c.world.Takes(podStop, podStopTime))
	}
	c.kube.play(c.state, c.Now)
}

func (c *kubeCall) listBudgets() (Reply, error) {
	budgeted := Where(c.state.Workloads, func(w *workload) bool { return w.MinAvailable > 0 })
	return list(c, "policy/v1", "PodDisruptionBudget", Map(budgeted, func(w *workload) *policyv1.PodDisruptionBudget {
		return &policyv1.PodDisruptionBudget{
			ObjectMeta: w.meta(),
			Spec: policyv1.PodDisruptionBudgetSpec{
				MinAvailable: new(intstr.FromInt(w.MinAvailable)),
				Selector:     &metav1.LabelSelector{MatchLabels: w.labels()},
			},
			Status: policyv1.PodDisruptionBudgetStatus{
				DisruptionsAllowed: int32(w.disruptionsAllowed(c.Now)), ExpectedPods: int32(w.Replicas),
				CurrentHealthy: int32(w.ready(c.Now)), DesiredHealthy: int32(w.MinAvailable),
			},
		}
	}))
}

func (c *kubeCall) listDeployments() (Reply, error) {
	return list(c, "apps/v1", "Deployment", Map(c.state.Workloads, func(w *workload) *appsv1.Deployment {
		replicas, ready := int32(w.Replicas), int32(w.ready(c.Now))
		return &appsv1.Deployment{
			ObjectMeta: w.meta(),
			Spec: appsv1.DeploymentSpec{
				Replicas: &replicas, Selector: &metav1.LabelSelector{MatchLabels: w.labels()},
			},
			Status: appsv1.DeploymentStatus{
				Replicas: replicas, UpdatedReplicas: replicas, ReadyReplicas: ready, AvailableReplicas: ready,
			},
		}
	}))
}
