package activities

import (
	"context"
	"fmt"

	"go.temporal.io/sdk/client"

	"github.com/slipway/slipway/internal/eventlog/pages"
	"github.com/slipway/slipway/record"
)

// storePage starts the workflow that holds a page of the event log. A second attempt finds it running.
func (a *Activities) storePage(ctx context.Context, store pages.Store) error {
	_, err := a.Temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: store.Ref.ID, TaskQueue: record.Queue,
		StaticSummary: fmt.Sprintf("Events %d to %d", store.Page.First, store.Ref.Last),
	}, pages.PageWorkflow, store.Page)
	return err
}
