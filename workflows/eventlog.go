package workflows

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/slipway/slipway/internal/eventlog/pages"
	"github.com/slipway/slipway/internal/strict"
)

const (
	// A run of the log continues as new at any of these. Each run begins by ending the pages that have expired.
	logHistoryEvents, logHistoryBytes = 400, 4 << 20
	logRunLength                      = 24 * time.Hour
	// pagesExpiredPerRun is within Temporal's limit on pending signals.
	pagesExpiredPerRun = 1_000
)

// runEventLog takes events, and seals them into pages. It never ends.
func runEventLog(ctx workflow.Context, input strict.Known[pages.Head]) error {
	ctx, _ = workflow.NewDisconnectedContext(ctx) // cancelling it would drop the index
	head := mustKnow(input)
	find := func(find pages.Find) (pages.Found, error) { return head.Find(find), nil }
	if err := workflow.SetQueryHandler(ctx, pages.FindQuery, find); err != nil {
		panic(err) // the handler has the wrong shape
	}
	appends := workflow.GetSignalChannel(ctx, pages.AppendSignal)
	workflow.Go(ctx, func(ctx workflow.Context) {
		for {
			// A blocked Receive would take a signal out of Len, and the run could end before this has appended it.
			_ = workflow.Await(ctx, func() bool { return appends.Len() > 0 })
			var request pages.Append
			if appends.ReceiveAsync(&request) {
				head.Append(request, now(ctx))
			}
		}
	})

	var expiries []workflow.Future
	for _, ref := range head.Expire(now(ctx), pagesExpiredPerRun) {
		expiries = append(expiries, workflow.SignalExternalWorkflow(ctx, ref.ID, "", pages.ExpireSignal, nil))
	}
	day := workflow.NewTimerWithOptions(ctx, logRunLength, workflow.TimerOptions{Summary: "Look for expired pages"})
	over := func() bool {
		info := workflow.GetInfo(ctx)
		long := info.GetCurrentHistoryLength() > logHistoryEvents || info.GetCurrentHistorySize() > logHistoryBytes
		return (long || day.IsReady()) && appends.Len() == 0
	}
	for _, expiry := range expiries {
		_ = expiry.Get(ctx, nil) // it fails only for a page that has ended already
	}
	for {
		_ = workflow.Await(ctx, func() bool { return head.Due(now(ctx)) || over() })
		if !head.Due(now(ctx)) {
			return workflow.NewContinueAsNewError(ctx, pages.HeadWorkflow, head)
		}
		seal(ctx, &head)
	}
}

// seal moves the oldest of the head's events into a page. The page is not a child: Temporal puts the start
// of one behind the signals, for minutes under load, and a run that is behind with its pages cannot continue as new.
func seal(ctx workflow.Context, head *pages.Head) {
	//workflowcheck:ignore packing the same events gives the same page
	page, ref := head.NextPage(workflow.GetInfo(ctx).WorkflowExecution.RunID)
	err := workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		Summary: "Store " + ref.ID, StartToCloseTimeout: readHeartbeat,
		RetryPolicy: &temporal.RetryPolicy{MaximumInterval: readHeartbeat},
	}), pages.StoreActivity, pages.Store{Ref: ref, Page: page}).Get(ctx, nil)
	if err != nil {
		workflow.GetLogger(ctx).Error("A page of the event log was not stored", "page", ref.ID, "error", err)
		_ = workflow.Sleep(ctx, time.Minute)
		return
	}
	head.Sealed(ref, now(ctx))
}

// runEventPage stays open, and so keeps its input, until the log lets it expire.
func runEventPage(ctx workflow.Context, _ pages.Page) error {
	workflow.GetSignalChannel(ctx, pages.ExpireSignal).Receive(ctx, nil)
	return nil
}
