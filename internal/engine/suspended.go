package engine

import (
	"context"

	"go.temporal.io/api/serviceerror"

	"github.com/slipway/slipway/record"
)

// Signals that hold and release the writes of a destroy. They go to the run of the record that admitted
// it, which does not read them: activities find them in its history.
const (
	HoldSignal    = "hold"
	ConfirmSignal = "confirm"
)

// Confirm tells a cluster's running destroy or forget that its command has been given again.
func (c Client) Confirm(ctx context.Context, name string, job record.Job) error {
	err := persist(ctx, func() error {
		return c.Temporal.SignalWorkflow(ctx, record.ClusterID(name), job.ClusterRunID, ConfirmSignal, c.By)
	})
	if is[*serviceerror.NotFound](err) { // it has ended
		return nil
	}
	return err
}
