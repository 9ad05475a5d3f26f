package kube

import (
	"context"
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
)

// A cordon is noted on the Node, in the write that makes it, so that whoever comes after a kill can undo it.
const (
	drainedForAnnotation  = "slipway-drained-for"
	wasCordonedAnnotation = "slipway-was-cordoned"
)

// Nodes lists the cluster's nodes.
func (c *Client) Nodes(ctx context.Context) ([]Node, error) {
	var nodes []Node
	err := each(ctx, c.api.CoreV1().Nodes().List, "", func(node *corev1.Node) {
		nodes = append(nodes, Node{
			Name: node.Name, ProviderID: node.Spec.ProviderID, Address: internalIP(node), Ready: isReady(node),
			Cordoned: node.Spec.Unschedulable, DrainedFor: node.Annotations[drainedForAnnotation],
		})
	})
	if err != nil {
		return nil, c.failed(err, "listing nodes")
	}
	return nodes, nil
}

func internalIP(node *corev1.Node) string {
	for _, address := range node.Status.Addresses {
		if address.Type == corev1.NodeInternalIP {
			return address.Address
		}
	}
	return ""
}

func isReady(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
}

// Cordon keeps new pods off a node, and notes on it which step that is for. A node that is gone is no error.
func (c *Client) Cordon(ctx context.Context, name, step string) error {
	err := c.patchNode(ctx, name, func(node *corev1.Node) *cordonPatch {
		noted, ours := node.Annotations[drainedForAnnotation]
		if ours && noted == step && node.Spec.Unschedulable {
			return nil
		}
		notes := map[string]*string{drainedForAnnotation: &step}
		switch {
		case !node.Spec.Unschedulable:
			notes[wasCordonedAnnotation] = nil
		case !ours:
			notes[wasCordonedAnnotation] = new("true")
		}
		return newCordonPatch(node, true, notes)
	})
	return c.failed(err, "cordoning node %s", name)
}

// Uncordon undoes Cordon, and so leaves somebody else's cordon. A node that is gone is no error.
func (c *Client) Uncordon(ctx context.Context, name string) error {
	err := c.patchNode(ctx, name, func(node *corev1.Node) *cordonPatch {
		if _, ours := node.Annotations[drainedForAnnotation]; !ours {
			return nil
		}
		stays := node.Spec.Unschedulable && node.Annotations[wasCordonedAnnotation] != ""
		return newCordonPatch(node, stays, map[string]*string{drainedForAnnotation: nil, wasCordonedAnnotation: nil})
	})
	return c.failed(err, "uncordoning node %s", name)
}

// cordonPatch is a JSON merge patch, in which null removes an annotation.
type cordonPatch struct {
	Metadata struct {
		ResourceVersion string             `json:"resourceVersion"`
		Annotations     map[string]*string `json:"annotations"`
	} `json:"metadata"`
	Spec struct {
		Unschedulable bool `json:"unschedulable"`
	} `json:"spec"`
}

func newCordonPatch(node *corev1.Node, cordoned bool, notes map[string]*string) *cordonPatch {
	patch := &cordonPatch{}
	patch.Metadata.ResourceVersion = node.ResourceVersion
	patch.Metadata.Annotations = notes
	patch.Spec.Unschedulable = cordoned
	return patch
}

// patchNode sends what decide makes of a node, if anything. It decides again if the node changes in between.
func (c *Client) patchNode(ctx context.Context, name string, decide func(*corev1.Node) *cordonPatch) error {
	nodes := c.api.CoreV1().Nodes()
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		node, err := nodes.Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		patch := decide(node)
		if patch == nil {
			return nil
		}
		body, _ := json.Marshal(patch) // strings and a boolean
		_, err = nodes.Patch(ctx, name, types.MergePatchType, body, metav1.PatchOptions{})
		return err
	})
	if isGone(err) {
		return nil
	}
	return err
}

// isGone reports whether Kubernetes itself denied that an object exists. A gateway's 404 says nothing.
func isGone(err error) bool {
	return apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err)
}
