// Package kube talks to a cluster's Kubernetes API: it cordons and drains nodes, and reads the health of workloads.
package kube

// Node is a Node of Kubernetes.
type Node struct {
	Name string
	// ProviderID is spec.providerID, and Address the InternalIP.
	ProviderID, Address string
	// Ready is the Node's own condition, whether or not it is cordoned.
	Ready bool
	// Cordoned is set whoever did it.
	Cordoned bool
	// DrainedFor names the step for which Slipway cordoned the node, and is empty if it has not.
	DrainedFor string
}

// ConfigMap is a ConfigMap as it was read.
type ConfigMap struct {
	Namespace, Name string
	// Version is its resourceVersion.
	Version string
	Data    map[string]string
}

// Drain is what a round of evictions left on a node.
type Drain struct {
	Node string
	// Pods names those that have yet to go, as namespace/name. The node is drained when there is none.
	Pods []string
	// Blocked are those of them whose eviction was refused.
	Blocked []Blocked
}

// Blocked is an eviction that Kubernetes refused.
type Blocked struct {
	// Pod and Budget are namespace/name. Budget is empty if no disruption budget is the cause.
	Pod, Budget string
	// Reason is the API server's.
	Reason string
}
