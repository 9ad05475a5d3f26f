package kube

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// LackingPods counts the ready pods that each Deployment, StatefulSet and DaemonSet lacks, if any,
// under a name such as "Deployment shop/web".
func (c *Client) LackingPods(ctx context.Context) (map[string]int, error) {
	lacking := map[string]int{}
	check := func(kind string, workload metav1.Object, ready, wanted int32) {
		if ready < wanted && workload.GetDeletionTimestamp() == nil {
			lacking[kind+" "+nameOf(workload)] = int(wanted - ready)
		}
	}
	apps := c.api.AppsV1()
	err := each(ctx, apps.Deployments("").List, "", func(d *appsv1.Deployment) {
		check("Deployment", d, d.Status.ReadyReplicas, ptr.Deref(d.Spec.Replicas, 1))
	})
	if err != nil {
		return nil, c.failed(err, "listing Deployments")
	}
	err = each(ctx, apps.StatefulSets("").List, "", func(s *appsv1.StatefulSet) {
		check("StatefulSet", s, s.Status.ReadyReplicas, ptr.Deref(s.Spec.Replicas, 1))
	})
	if err != nil {
		return nil, c.failed(err, "listing StatefulSets")
	}
	err = each(ctx, apps.DaemonSets("").List, "", func(d *appsv1.DaemonSet) {
		check("DaemonSet", d, d.Status.NumberReady, d.Status.DesiredNumberScheduled)
	})
	if err != nil {
		return nil, c.failed(err, "listing DaemonSets")
	}
	return lacking, nil
}
