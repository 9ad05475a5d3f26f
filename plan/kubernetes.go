package plan

import (
	"cmp"
	"strings"

	"github.com/slipway/slipway/cloud"
)

// Kubernetes is what a cluster's own API shows. It is read only where nodes are to be drained.
type Kubernetes struct {
	// Err is why the API could not be read.
	Err *cloud.Error
	// Empty holds the names of the nodes on which a round of evictions has just found nothing left.
	Empty map[string]bool

	nodes map[cloud.KubeIdentity]KubeNode
}

// KubeNode is a Node of Kubernetes.
type KubeNode struct {
	cloud.KubeIdentity
	Ready bool
	// DrainedFor is the step for which we cordoned it, if we did.
	DrainedFor string
}

// KubernetesWith returns what is known of a cluster that has these nodes.
func KubernetesWith(nodes []KubeNode) *Kubernetes {
	k := &Kubernetes{nodes: map[cloud.KubeIdentity]KubeNode{}}
	for _, node := range nodes {
		id := node.ProviderID
		for _, key := range []cloud.KubeIdentity{
			{ProviderID: id}, {ProviderID: id[strings.LastIndex(id, "/")+1:]},
			{Address: node.Address}, {Name: node.Name},
		} {
			// A Node may outlive its machine, whose address another one has now.
			if other, taken := k.nodes[key]; !taken || !other.Ready {
				k.nodes[key] = node
			}
		}
	}
	delete(k.nodes, cloud.KubeIdentity{})
	return k
}

// node returns the Node of a cloud's node. It has no name if there is none, or if Kubernetes was not read.
func (k *Kubernetes) node(node cloud.Node) KubeNode {
	if k == nil {
		return KubeNode{}
	}
	return cmp.Or(
		k.nodes[cloud.KubeIdentity{ProviderID: node.Kube.ProviderID}],
		k.nodes[cloud.KubeIdentity{Address: node.Kube.Address}],
		k.nodes[cloud.KubeIdentity{Name: node.Kube.Name}],
	)
}

func (k *Kubernetes) answers() bool { return k != nil && k.Err == nil }

func (k *Kubernetes) cordonedByUs(node cloud.Node) bool { return k.node(node).DrainedFor != "" }

// serves reports whether pods can run on a node. Without Kubernetes, the cloud's word has to do.
func (k *Kubernetes) serves(node cloud.Node) bool {
	return node.State == cloud.Ready && (!k.answers() || k.node(node).Ready && !k.cordonedByUs(node))
}

// mustDrain reports whether a node may have pods that work. None does on one that has failed by all accounts.
func (k *Kubernetes) mustDrain(node cloud.Node) bool {
	found := k.node(node)
	return found.Name != "" && (found.Ready || node.State == cloud.Ready)
}

func (k *Kubernetes) isDrained(node cloud.Node) bool {
	return !k.mustDrain(node) || k.Empty[k.node(node).Name]
}

// listsNoneOf reports whether a pool has working nodes, and not one of them can be found among the Nodes.
// That is likelier to be a failure to recognise them than a pool without pods.
func (k *Kubernetes) listsNoneOf(pool *cloud.Pool) bool {
	working := readyNodes(pool)
	for _, node := range working {
		if k.node(node).Name != "" {
			return false
		}
	}
	return len(working) > 0
}
