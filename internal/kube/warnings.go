package kube

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
)

// DrainWarnings tells what would hold up a drain of the nodes, and what it would lose: budgets that
// allow no disruption, pods with no controller and local data. It only reads.
func (c *Client) DrainWarnings(ctx context.Context, nodes []string, force bool) ([]string, error) {
	pods, err := c.workingPods(ctx, nodes)
	if err != nil || len(pods) == 0 {
		return nil, err
	}
	var budgets, bare, local []string
	err = each(ctx, c.api.PolicyV1().PodDisruptionBudgets("").List, "", func(budget *policyv1.PodDisruptionBudget) {
		if budget.Status.DisruptionsAllowed <= 0 && selectsAny(budget, pods) {
			budgets = append(budgets, nameOf(budget))
		}
	})
	if err != nil {
		return nil, c.failed(err, "listing disruption budgets")
	}
	for _, pod := range pods {
		if metav1.GetControllerOf(pod) == nil {
			bare = append(bare, nameOf(pod))
		}
		if slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.EmptyDir != nil }) {
			local = append(local, nameOf(pod))
		}
	}
	blocked := "a disruption budget that allows no disruption will hold up the drain"
	if force {
		blocked = "drain.force will delete pods after drain.timeout, despite a disruption budget that allows no disruption"
	}
	return slices.Concat(
		warning(blocked, budgets),
		warning("a pod with no controller will not come back once it is evicted", bare),
		warning("a pod will lose the local data in its emptyDir volumes", local),
	), nil
}

// workingPods returns the pods that a drain of the nodes would interrupt. It goes without kubectl's
// filters, which make a request for each pod of a DaemonSet: too many for a plan of a large pool.
func (c *Client) workingPods(ctx context.Context, nodes []string) ([]*corev1.Pod, error) {
	pods := make([][]*corev1.Pod, len(nodes))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(nodesAtOnce)
	for i, name := range nodes {
		group.Go(func() error {
			onNode := fields.OneTermEqualSelector("spec.nodeName", name).String()
			err := each(ctx, c.api.CoreV1().Pods("").List, onNode, func(pod *corev1.Pod) {
				if isInterrupted(pod) {
					pods[i] = append(pods[i], pod.DeepCopy()) // or it would keep its whole page in memory
				}
			})
			return c.failed(err, "listing the pods of node %s", name)
		})
	}
	err := group.Wait()
	return slices.Concat(pods...), err
}

func isInterrupted(pod *corev1.Pod) bool {
	_, mirror := pod.Annotations[corev1.MirrorPodAnnotationKey]
	controller := metav1.GetControllerOf(pod)
	daemon := controller != nil && controller.Kind == "DaemonSet" && controller.APIVersion == "apps/v1"
	ended := pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
	return !mirror && !daemon && !ended && pod.DeletionTimestamp == nil
}

func selectsAny(budget *policyv1.PodDisruptionBudget, pods []*corev1.Pod) bool {
	selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
	return err == nil && slices.ContainsFunc(pods, func(pod *corev1.Pod) bool {
		return pod.Namespace == budget.Namespace && selector.Matches(labels.Set(pod.Labels))
	})
}

// warning returns one line about some objects, or none about none.
func warning(text string, names []string) []string {
	const shown = 5
	if len(names) == 0 {
		return nil
	}
	slices.Sort(names)
	text += ": " + strings.Join(names[:min(len(names), shown)], ", ")
	if len(names) > shown {
		text += fmt.Sprintf(" and %d more", len(names)-shown)
	}
	return []string{text}
}
