package cloud

import "context"

// KubeReacher is also implemented by a Provider whose clusters' Kubernetes API a worker can log in to.
type KubeReacher interface {
	// KubeAccess fetches credentials for the API. It runs no plugin. What it returns is concealed, and never stored.
	KubeAccess(ctx context.Context, clusterID string) (KubeAccess, error)
}

// KubeAccess is how to reach a cluster's Kubernetes API: with a client certificate, or else with a token.
type KubeAccess struct {
	// Server is an https URL.
	Server string
	// CA is in PEM. Without one, the system's roots vouch for the server.
	CA []byte
	// Certificate and Key are in PEM.
	Certificate, Key []byte
	// Token is asked for each request, since a token may last only minutes.
	Token func(context.Context) (string, error)
}

// KubeIdentity finds a cloud's node among the Nodes of Kubernetes. An adapter sets
// those that it can rely on, and they are tried in this order.
type KubeIdentity struct {
	// ProviderID is the Node's spec.providerID, or the part of it after the last slash.
	ProviderID string
	// Address is the Node's InternalIP.
	Address string
	// Name is the Node's name.
	Name string
}

// NodeRemover is also implemented by every Provider whose Traits have RemovesNodes.
type NodeRemover interface {
	// RemoveNodes deletes nodes, and lowers the pool's size by as many. It sends one request, for the first
	// node and as many others as that can carry; the engine calls again for those that are not yet Deleting.
	RemoveNodes(ctx context.Context, clusterID string, have Pool, nodes []Node) error
}

// OwnDrain says what a cloud does about the pods of a node that it takes away, for a plan to show
// where Slipway does not drain. Each is a clause, such as "IBM drains each worker for at most 3 minutes".
// An empty one means that the cloud promises nothing.
type OwnDrain struct {
	// Remove is for a shrink, and for the removal of a zone or a pool.
	Remove string
	// Replace is for ReplaceNode.
	Replace string
	// Restart is for what the cloud rolls by itself: an upgrade under UpgradeRollsNodes, and changes that are Restarts.
	Restart string
}
