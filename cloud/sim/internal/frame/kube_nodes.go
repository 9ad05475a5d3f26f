package frame

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// registered reports whether a machine has a Node: from when it first works until it is gone.
// One that is being reinstalled has a Node if somebody has written to that.
func (c *kubeCall) registered(machine *Node) bool {
	_, edited := c.state.Edits[machine.ID]
	booted := !machine.Settles.After(cmp.Or(machine.Deleted, c.Now))
	joined := booted && (machine.Failure == "" || machine.Failure == Broke)
	return (joined || edited) && machine.State(c.Now) != Gone
}

func (c *kubeCall) nodes() []KubeNode {
	return Where(c.cluster.Nodes, func(n KubeNode) bool { return c.registered(n.Machine) })
}

func (c *kubeCall) findNode() (KubeNode, error) {
	node, ok := Find(c.nodes(), func(n KubeNode) bool { return n.Name == c.Var("name") })
	if !ok {
		return node, apierrors.NewNotFound(corev1.Resource("nodes"), c.Var("name"))
	}
	return node, nil
}

func (c *kubeCall) nodeView(node KubeNode) *corev1.Node {
	edit := c.state.Edits[node.Machine.ID]
	ready := corev1.NodeCondition{Type: corev1.NodeReady, Status: corev1.ConditionUnknown}
	if node.Machine.State(c.Now) == Ready {
		ready.Status = corev1.ConditionTrue
	}
	view := &corev1.Node{
		TypeMeta: typeMeta("v1", "Node"),
		ObjectMeta: metav1.ObjectMeta{
			Name: node.Name, UID: types.UID(node.Machine.ID), ResourceVersion: strconv.Itoa(edit.Revision + 1),
			CreationTimestamp: metav1.NewTime(node.Machine.Created),
			Labels: map[string]string{
				corev1.LabelHostname: node.Name, corev1.LabelTopologyZone: node.Machine.Zone,
			},
			Annotations: map[string]string{},
		},
		Spec: corev1.NodeSpec{ProviderID: node.ProviderID, Taints: slices.Clone(node.Taints)},
		Status: corev1.NodeStatus{
			Capacity:   corev1.ResourceList{corev1.ResourcePods: resource.MustParse("110")},
			Conditions: []corev1.NodeCondition{ready},
			Addresses:  []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: node.Address}},
			NodeInfo:   corev1.NodeSystemInfo{KubeletVersion: node.Machine.Version},
		},
	}
	view.Status.Allocatable = view.Status.Capacity
	maps.Copy(view.Labels, node.Labels)
	maps.Copy(view.Annotations, node.Annotations)
	maps.Copy(view.Annotations, edit.Annotations)
	if !edit.Cordoned.IsZero() {
		view.Spec.Unschedulable = true
		view.Spec.Taints = append(view.Spec.Taints, corev1.Taint{
			Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule,
			TimeAdded: new(metav1.NewTime(edit.Cordoned)),
		})
	}
	return view
}

func (c *kubeCall) listNodes() (Reply, error) {
	return list(c, "v1", "Node", Map(c.nodes(), c.nodeView))
}

func (c *kubeCall) getNode() (Reply, error) {
	node, err := c.findNode()
	if err != nil {
		return Reply{}, err
	}
	return JSON(http.StatusOK, c.nodeView(node)), nil
}

type nodePatch struct {
	Metadata struct {
		ResourceVersion string             `json:"resourceVersion"`
		Annotations     map[string]*string `json:"annotations"`
	} `json:"metadata"`
	Spec struct {
		// Unschedulable is raw, since null clears it and absence does not.
		Unschedulable json.RawMessage `json:"unschedulable"`
	} `json:"spec"`
}

func (c *kubeCall) patchNode() (Reply, error) {
	node, findErr := c.findNode()
	patch, patchErr := decodePatch[nodePatch](c)
	if err := cmp.Or(findErr, patchErr); err != nil {
		return Reply{}, err
	}
	if err := checkVersion("nodes", c.nodeView(node), patch.Metadata.ResourceVersion); err != nil {
		return Reply{}, err
	}
	edit := c.state.Edits[node.Machine.ID]
	switch string(patch.Spec.Unschedulable) {
	case "":
	case "true":
		edit.Cordoned = cmp.Or(edit.Cordoned, c.Now)
	case "false", "null":
		edit.Cordoned = time.Time{}
	default:
		return Reply{}, apierrors.NewBadRequest("spec.unschedulable must be a boolean")
	}
	edit.Annotations = patched(edit.Annotations, patch.Metadata.Annotations)
	edit.Revision++

	// Rebuilding the map drops the edits of machines that are gone.
	edits := map[string]nodeEdit{}
	for _, other := range c.nodes() {
		if kept, ok := c.state.Edits[other.Machine.ID]; ok {
			edits[other.Machine.ID] = kept
		}
	}
	edits[node.Machine.ID] = edit
	c.state.Edits = edits
	c.kube.save(c.state)
	return JSON(http.StatusOK, c.nodeView(node)), nil
}
