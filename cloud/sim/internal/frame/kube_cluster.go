package frame

import (
	"time"

	corev1 "k8s.io/api/core/v1"
)

// KubeService is also implemented by a Service whose clusters have a Kubernetes API, which the frame serves.
// Both methods run under the cloud's lock. A cluster's id is the one that its [Resource] has.
type KubeService interface {
	// KubeServers returns the URLs of each cluster's API, by the cluster's id. Clusters may share a URL,
	// as private networks do, if their credentials tell them apart.
	KubeServers() map[string][]string
	// KubeCluster brings a cluster up to a time, and reports whether it still exists. To play out what
	// happened between two calls, the frame also asks for times in between, in order.
	KubeCluster(now time.Time, id string) (KubeCluster, bool)
}

// KubeCluster is what a cloud knows of a cluster's Kubernetes.
type KubeCluster struct {
	Name string
	// Down says that the API does not answer, as in a cluster that is being made or is stopped.
	Down bool
	// Nodes holds every machine in any state. The frame decides which of them have a Node, and which are ready.
	Nodes []KubeNode
	// Next is when the cloud will next change a node by itself, if no time of a node says so yet.
	Next time.Time
	// AcceptsToken judges a bearer token. Without it, only the certificate of [KubeCredentials] logs in.
	AcceptsToken func(c *Call, token string) bool
	// ConfigMaps are those that the cloud's own controllers read.
	ConfigMaps []KubeConfigMap
}

// KubeNode is a machine as its kubelet would register it.
type KubeNode struct {
	Machine *Node
	// Pool and PoolID are the cloud's own.
	Pool, PoolID string
	// Name is the Node's, and Address its InternalIP. Each is unique in the cluster.
	Name, Address string
	ProviderID    string
	// Labels gain kubernetes.io/hostname and topology.kubernetes.io/zone, unless they have them.
	Labels, Annotations map[string]string
	Taints              []corev1.Taint
}

// KubeConfigMap is a ConfigMap that lives in the cloud's state.
type KubeConfigMap struct {
	Namespace, Name string
	Data            map[string]string
	// Write saves new data. Kubernetes takes any text, so it cannot refuse.
	Write func(c *Call, data map[string]string)
}
