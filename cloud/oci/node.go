package oci

import (
	"context"
	"net/http"
	"slices"

	ce "github.com/oracle/oci-go-sdk/v65/containerengine"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
)

const evictionCode = "PodEvictionFailureError"

func nodeHealth(node ce.Node) cloud.Health {
	own := health(node.LifecycleState, node.LifecycleDetails)
	if fault := node.NodeError; fault != nil {
		own.Problem = failure(adapt.Deref(fault.Code), adapt.Deref(fault.Message), adapt.Deref(fault.OpcRequestId))
		// An ACTIVE node runs pods, and so does one whose pods would not leave. A failed one is replaced by force.
		works := own.State == cloud.Ready || own.Problem.Code == evictionCode
		if !works && own.State != cloud.Deleting {
			own.State = cloud.Failed
		}
	} else if booting(own) && timedOut(own.Detail) {
		own.State, own.Problem = cloud.Failed, failure("", adapt.Deref(node.LifecycleDetails), "")
	}
	return own
}

func booting(node cloud.Health) bool {
	return node.State == cloud.Creating || node.State == cloud.Updating
}

// judgePool settles a pool's health from its work requests and nodes. The
// pool's own state cannot be relied on: after a failure it may be any.
func (p *provider) judgePool(
	ctx context.Context, pool *cloud.Pool, live ce.NodePool, open workIndex, s subject,
) (err error) {
	// A node that is being rebooted, or given a new boot volume, has a work request of its own.
	inService := func(node cloud.Node) bool {
		return node.ID != "" && open.of(subject{id: node.ID, owns: nodeWork}) != nil
	}
	for i, node := range pool.Nodes {
		if inService(node) {
			pool.Nodes[i].Health = cloud.Health{State: cloud.Updating, Detail: node.Detail}
		}
	}

	sound := pool.State == cloud.Ready && len(pool.Nodes) == *pool.Config.Size &&
		!slices.ContainsFunc(pool.Nodes, func(node cloud.Node) bool { return node.State != cloud.Ready })
	work, busy := open.newest(s)
	if busy && sound {
		if work, busy, err = p.underWay(ctx, s); err != nil {
			return err
		}
	}
	var failed *cloud.Error
	if !busy && !sound {
		if work, failed, err = p.lastWork(ctx, s); err != nil {
			return err
		}
		busy = slices.Contains(openStatuses, string(work.Status))
	}
	if busy {
		pool.Health = working(pool.Health, work)
		pool.Detail += draining(pool)
		return nil
	}

	// Nothing is at work on the pool, so a node that has yet to register never will.
	gaveUp := pool.State == cloud.Failed
	if failed != nil {
		gaveUp = timedOut(failed.Message)
	}
	for i, node := range pool.Nodes {
		switch {
		case gaveUp && node.State == cloud.Updating && node.Problem == nil && !inService(node):
			pool.Nodes[i].State, pool.Nodes[i].Problem = cloud.Failed, failed
		case failed != nil && node.Problem != nil && node.Problem.RequestID == "":
			node.Problem.RequestID = failed.RequestID
		case failed != nil && node.Problem != nil:
			node.Problem.Message += " (work request " + failed.RequestID + ")"
		}
	}
	pool.Problem = poolProblem(failed, pool.Nodes)

	switch {
	case pool.State == cloud.Deleting || pool.State == cloud.Stopped:
	case lacking(pool.Problem):
		pool.State = cloud.Failed
	case live.LifecycleState == ce.NodePoolLifecycleStateNeedsAttention,
		slices.ContainsFunc(pool.Nodes, func(node cloud.Node) bool { return node.State == cloud.Failed }):
		pool.State = cloud.Ready
	}
	return nil
}

// draining says what may be holding up a pool's work, if working nodes seem to be all that is left to deal with.
func draining(pool *cloud.Pool) string {
	ready := slices.DeleteFunc(slices.Clone(pool.Nodes),
		func(node cloud.Node) bool { return node.State != cloud.Ready })
	growing := pool.State != cloud.Deleting && len(ready) < *pool.Config.Size
	if len(ready) == 0 || pool.State == cloud.Creating || growing {
		return ""
	}
	note := "; Oracle drains a node before it removes it, and a pod disruption budget can hold that " +
		"up for oci.drain.gracePeriod"
	for _, node := range ready {
		if node.Problem != nil && node.Problem.Code == evictionCode {
			return note + ". Last time: " + node.Problem.Message
		}
	}
	return note
}

func lacking(problem *cloud.Error) bool {
	return problem != nil && (problem.Class == cloud.Capacity || problem.Class == cloud.Quota)
}

// poolProblem prefers the work request's account, unless only a node says what is lacking.
func poolProblem(work *cloud.Error, nodes []cloud.Node) *cloud.Error {
	problem := work
	for _, node := range nodes {
		if node.State == cloud.Ready && lacking(node.Problem) {
			continue // it has what it needed
		}
		if problem == nil || !lacking(problem) && lacking(node.Problem) {
			problem = node.Problem
		}
	}
	return problem
}

func (p *provider) ReplaceNode(ctx context.Context, _ string, have cloud.Pool, node cloud.Node, _ bool) error {
	return p.deleteNode(ctx, have, node, false)
}

func (p *provider) deleteNode(ctx context.Context, have cloud.Pool, node cloud.Node, shrink bool) error {
	request := ce.DeleteNodeRequest{NodePoolId: &have.ID, NodeId: &node.ID, IsDecrementSize: &shrink}
	if node.State == cloud.Failed {
		// It has no kubelet to drain it, and the attempt would take an hour.
		request.OverrideEvictionGraceDuration = new("PT0M")
		request.IsForceDeletionAfterOverrideGraceDuration = new(true)
	}
	return p.change(ctx, have.ID, http.MethodDelete, poolRoute+"/node/{nodeId}", request, nil)
}

// RemoveNodes leaves Oracle's own drain on, which finds nothing to do on a node that is drained.
func (p *provider) RemoveNodes(ctx context.Context, _ string, have cloud.Pool, nodes []cloud.Node) error {
	return p.deleteNode(ctx, have, nodes[0], true)
}
