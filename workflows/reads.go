package workflows

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/slipway/slipway/record"
)

func runPlan(ctx workflow.Context, goals []record.Goal) ([]record.Preview, error) {
	return read[[]record.Preview](ctx, record.PreviewActivity, "Read the cloud and plan", goals)
}

func runReconcile(ctx workflow.Context, tick record.Tick) (record.Verdict, error) {
	return read[record.Verdict](ctx, record.CheckActivity, "Compare the cloud with the recorded spec", tick)
}

func runDiscover(ctx workflow.Context, search record.Search) ([]record.Discovered, error) {
	return read[[]record.Discovered](ctx, record.DiscoverActivity, "Describe the clusters that exist", search)
}

func runDoctor(ctx workflow.Context, searches []record.Search) ([]record.Probe, error) {
	return read[[]record.Probe](ctx, record.ProbeActivity, "Try each account's credentials and endpoints", searches)
}

// read runs an activity that somebody is waiting for, and so is tried only a few times.
func read[T any](ctx workflow.Context, activity, summary string, input any) (result T, err error) {
	options := workflow.ActivityOptions{
		Summary: summary, StartToCloseTimeout: unbounded, HeartbeatTimeout: readHeartbeat,
		RetryPolicy: &temporal.RetryPolicy{InitialInterval: 200 * time.Millisecond, MaximumAttempts: 6},
	}
	if onFirstQueue(ctx) {
		options.TaskQueue = record.ReadQueue
	}
	err = workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, options), activity, input).Get(ctx, &result)
	return result, err
}
