package kube

import (
	"context"
	"regexp"
	"slices"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"
	"k8s.io/kubectl/pkg/drain"
)

// nodesAtOnce bounds the requests that one call has in flight.
const nodesAtOnce = 16

// Evict asks once for the eviction of each pod that kubectl drain would evict, from nodes that are
// cordoned. With force it deletes those that are refused, and no longer waits for a pod whose grace
// period is over. The result is in the order of the nodes.
func (c *Client) Evict(ctx context.Context, nodes []string, force bool) ([]Drain, error) {
	drains := make([]Drain, len(nodes))
	var group errgroup.Group
	group.SetLimit(nodesAtOnce)
	for i, name := range nodes {
		group.Go(func() (err error) {
			drains[i], err = c.evictFrom(ctx, name, force)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return drains, nil
}

func (c *Client) evictFrom(ctx context.Context, name string, force bool) (Drain, error) {
	left := Drain{Node: name}
	node, err := c.api.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	if isGone(err) {
		return left, nil
	}
	if err != nil {
		return left, c.failed(err, "reading node %s", name)
	}
	// The plan has warned of pods with no controller, which Force lets go, and of local data.
	helper := &drain.Helper{
		Ctx: ctx, Client: c.api, ChunkSize: pageSize, GracePeriodSeconds: -1,
		Force: true, IgnoreAllDaemonSets: true, DeleteEmptyDirData: true,
	}
	if force {
		helper.SkipWaitForDeleteTimeoutSeconds = 1
	}
	pods, errs := helper.GetPodsForDeletion(name)
	if len(errs) > 0 {
		return left, c.failed(errs[0], "listing the pods of node %s", name)
	}

	for _, pod := range pods.Pods() {
		terminating := pod.DeletionTimestamp != nil
		// On a node that is not ready, no kubelet will confirm that a pod has ended.
		if terminating && !isReady(node) || cameDespiteCordon(&pod, node) {
			continue
		}
		left.Pods = append(left.Pods, nameOf(&pod))
		if terminating {
			continue
		}
		err := helper.EvictPod(pod, policyv1.SchemeGroupVersion)
		if isRefusal(err) {
			if !force {
				left.Blocked = append(left.Blocked, c.blocked(&pod, err))
				continue
			}
			err = helper.DeletePod(pod)
		}
		if err != nil && !willPass(err) {
			return left, c.failed(err, "evicting pod %s", nameOf(&pod))
		}
	}
	return left, nil
}

// cameDespiteCordon reports whether a pod was put on a node that was cordoned already. Its successor would
// be too, for ever. kubectl drain leaves such a pod as well, as it lists a node's pods only once.
func cameDespiteCordon(pod *corev1.Pod, node *corev1.Node) bool {
	for _, taint := range node.Spec.Taints {
		if taint.Key != corev1.TaintNodeUnschedulable || taint.TimeAdded == nil {
			continue
		}
		tolerates := slices.ContainsFunc(pod.Spec.Tolerations, func(t corev1.Toleration) bool {
			return t.ToleratesTaint(klog.Logger{}, &taint, false)
		})
		return tolerates && pod.CreationTimestamp.After(taint.TimeAdded.Time)
	}
	return false
}

var (
	// Kubernetes has no code for these refusals, and names the budget only in prose.
	refusalText = regexp.MustCompile(`more than one PodDisruptionBudget|denied (the )?request`)
	budgetText  = regexp.MustCompile(`disruption budget (\S+) `)
)

// isRefusal reports whether a disruption budget or an admission check holds a pod back.
func isRefusal(err error) bool {
	if err == nil || apierrors.IsUnexpectedServerError(err) {
		return false
	}
	return apierrors.HasStatusCause(err, policyv1.DisruptionBudgetCause) || refusalText.MatchString(err.Error())
}

// willPass reports whether an eviction failed only because the pod is going anyway, or has just changed.
func willPass(err error) bool {
	return isGone(err) || apierrors.IsConflict(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause)
}

func (c *Client) blocked(pod *corev1.Pod, refusal error) Blocked {
	blocked := Blocked{Pod: nameOf(pod), Reason: refusal.Error()}
	if cause, ok := apierrors.StatusCause(refusal, policyv1.DisruptionBudgetCause); ok {
		blocked.Reason = cause.Message
		if match := budgetText.FindStringSubmatch(cause.Message); match != nil {
			blocked.Budget = pod.Namespace + "/" + match[1]
		}
	}
	blocked.Reason = c.conn.Redact(blocked.Reason)
	return blocked
}

func nameOf(object metav1.Object) string { return object.GetNamespace() + "/" + object.GetName() }
