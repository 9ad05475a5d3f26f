package step

import (
	"context"

	"github.com/slipway/slipway/kube"
)

// Kubernetes is what a step needs of a cluster's API. No method waits or retries, and each error is a *cloud.Error.
type Kubernetes interface {
	Nodes(ctx context.Context) ([]kube.Node, error)
	// Cordon also notes on the Node which step it is for, and whether somebody else had cordoned it before.
	Cordon(ctx context.Context, node, step string) error
	// Uncordon undoes Cordon, and so leaves somebody else's cordon. To both, a Node that is gone is no error.
	Uncordon(ctx context.Context, node string) error
	// Evict asks once for the eviction of each pod that kubectl drain would evict, from all the nodes side
	// by side. With force it deletes those that are refused. A pod that is terminating on a node that is
	// not ready counts as gone, since no kubelet will confirm it.
	Evict(ctx context.Context, nodes []string, force bool) ([]kube.Drain, error)
	// DrainWarnings tells of budgets that allow no disruption, of pods with no controller and of local
	// data on the nodes.
	DrainWarnings(ctx context.Context, nodes []string) ([]string, error)
}
