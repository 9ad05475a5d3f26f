package step

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/kube"
	"github.com/slipway/slipway/plan"
	"github.com/slipway/slipway/spec"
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
	DrainWarnings(ctx context.Context, nodes []string, force bool) ([]string, error)
}

// kubeTimeout is how long a plan, or a step that is ending, waits for a cluster's API. One on a private network
// that the worker has no route to may never answer.
const kubeTimeout = 10 * time.Second

// connectKubernetes fetches credentials for the cluster's API, once in a session.
func (s *Session) connectKubernetes(ctx context.Context) error {
	if s.kube != nil {
		return nil
	}
	reacher, reaches := s.provider.(cloud.KubeReacher)
	if !reaches {
		return cloud.Errorf(cloud.Invalid, "this worker's adapter cannot log in to it")
	}
	access, err := surviving(func() (cloud.KubeAccess, error) { return reacher.KubeAccess(ctx, s.clusterID()) })
	if err != nil {
		return s.outward(err)
	}
	client, err := kube.New(s.conn, access)
	if err != nil {
		return s.fromKubernetes(ctx, err)
	}
	s.kube = client
	return nil
}

// lookAtKubernetes adds the cluster's Nodes to what was observed.
func (s *Session) lookAtKubernetes(ctx context.Context) error {
	if err := s.connectKubernetes(ctx); err != nil {
		return err
	}
	listed, err := s.kube.Nodes(ctx)
	if err != nil {
		return s.fromKubernetes(ctx, err)
	}
	nodes := make([]plan.KubeNode, len(listed))
	s.uncordoned = map[string]bool{}
	for i, node := range listed {
		identity := cloud.KubeIdentity{ProviderID: node.ProviderID, Address: node.Address, Name: node.Name}
		nodes[i] = plan.KubeNode{KubeIdentity: identity, Ready: node.Ready, DrainedFor: node.DrainedFor}
		s.uncordoned[node.Name] = !node.Cordoned
	}
	s.in.Kube = plan.KubernetesWith(nodes)
	return nil
}

// fromKubernetes makes an error fit to leave the worker. It says nothing of the account, whose breaker never hears it.
func (s *Session) fromKubernetes(ctx context.Context, err error) error {
	if errors.Is(ctx.Err(), context.Canceled) {
		return ctx.Err()
	}
	return s.conn.Scrub(cloud.AsError(err))
}

// makePlan plans an apply, with what the cluster's own API shows if nodes are to go.
func (s *Session) makePlan(ctx context.Context, previous []spec.Addon) plan.Plan {
	made := plan.Make(s.in, previous)
	if !made.NeedsKubernetes(s.in) {
		return made
	}
	ctx, cancel := context.WithTimeout(ctx, kubeTimeout)
	defer cancel()
	const tries = 3
	err := s.lookAtKubernetes(ctx)
	for try := 1; try < tries && err != nil && Passing(cloud.AsError(err).Class); try++ {
		if cloud.Sleep(ctx, min(Backoff(s.Timing(), try), time.Second)) == nil {
			err = s.lookAtKubernetes(ctx)
		}
	}
	if err != nil {
		s.in.Kube = &plan.Kubernetes{Err: cloud.AsError(err)}
	}

	made = plan.Make(s.in, previous)
	for _, force := range []bool{false, true} {
		drained := made.Drained(s.in, force)
		if len(drained) == 0 {
			continue
		}
		warnings, err := s.kube.DrainWarnings(ctx, drained, force)
		if err != nil {
			warnings = []string{fmt.Sprintf("the pods of the nodes to drain could not be checked: %v", err)}
		}
		made.Warnings = append(made.Warnings, warnings...)
	}
	return made
}
