package worker

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
)

// watchSearchAttributes returns what says whether the namespace has them all. It asks now, and again until ctx ends.
func (e *Engine) watchSearchAttributes(ctx context.Context) func() bool {
	// Temporal Cloud lets a worker use them, but not list them.
	request := &workflowservice.CountWorkflowExecutionsRequest{Query: fmt.Sprintf(
		"WorkflowId = 'none' AND %s = 'a' AND %s = 'a' AND %s = 'a' AND %s = 'a'",
		record.AttributeState, record.AttributeCloud, record.AttributeRegion, record.AttributeAccount)}
	var registered atomic.Bool
	ask := func() {
		ctx, cancel := context.WithTimeout(ctx, dialTimeout)
		defer cancel()
		_, err := e.Client.CountWorkflow(ctx, request)
		if _, unknown := errors.AsType[*serviceerror.InvalidArgument](err); err == nil || unknown {
			registered.Store(!unknown)
		}
	}
	ask()
	go func() {
		for cloud.Sleep(ctx, time.Minute) == nil {
			ask()
		}
	}()
	return registered.Load
}
