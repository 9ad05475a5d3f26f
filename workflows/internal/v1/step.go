package v1

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/step"
	"github.com/slipway/slipway/plan"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// Temporal terminates a run at 51,200 events or 50 MiB. A job stops itself before that.
const (
	mostEvents = 40_000
	mostBytes  = 40 << 20
)

// runner takes one step through its activities: Start sends a write, Await
// waits for what follows, and Diagnose comes between a failure and its repair.
type runner struct {
	*job
	step     plan.Step
	progress step.Progress
	// intent is open from before the step's first unsafe write until the step ends.
	intent     *record.Intent
	activities int
}

func (j *job) runStep(ctx workflow.Context, s plan.Step, report *record.StepReport) (err error) {
	r := &runner{job: j, step: s, progress: step.Progress{Next: s.First}}
	for !r.progress.Done && err == nil {
		switch info := workflow.GetInfo(ctx); {
		case info.GetCurrentHistoryLength() > mostEvents || info.GetCurrentHistorySize() > mostBytes:
			err = cloud.Errorf(cloud.Timeout, "the job has done as much as one workflow history holds").WithHint(goOn)
		case r.progress.Next != nil:
			report.Waiting = "its turn to " + r.progress.Next.String()
			err = r.start(ctx)
		case r.progress.Broken != nil:
			err = r.call(ctx, record.DiagnoseActivity, record.WaitQueue, fmt.Sprintf("Diagnose %s", record.SubjectOf(s.ID)))
		default:
			err = r.call(ctx, record.AwaitActivity, record.WaitQueue, awaitLabel(s.Step))
		}
		report.Activity = r.progress.Activity
	}
	r.closeIntent()
	return err
}

func (r *runner) start(ctx workflow.Context) error {
	write := *r.progress.Next
	if write.Once && r.intent == nil {
		r.intent = &record.Intent{Write: write.String(), At: now(ctx), Settle: r.planned.Timing.Settle}
		r.journal.write(record.Entry{Intents: map[string]*record.Intent{r.step.ID: r.intent}})
		if err := r.journal.secure(ctx, r.journal.written); err != nil {
			return err
		}
	}
	if !r.step.HoldLane {
		if err := workflow.Await(ctx, func() bool { return !r.taken[r.step.Lane] }); err != nil {
			return err
		}
		defer r.take(r.step.Lane)()
	}
	return r.call(ctx, record.StartActivity, record.WriteQueue, capital(write.String()))
}

// call runs one activity through all its retries, and keeps the progress that it made, even if it failed.
func (r *runner) call(ctx workflow.Context, activity, queue, label string) error {
	const acceptance = 1
	if err := errors.Join(r.journal.secure(ctx, acceptance), ctx.Err()); err != nil {
		return err
	}
	r.activities++
	var progress step.Progress
	err := workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue: queue, ActivityID: fmt.Sprintf("%s#%d", r.step.ID, r.activities), Summary: summaryOf(label),
		StartToCloseTimeout: unbounded, HeartbeatTimeout: time.Duration(r.planned.Timing.Heartbeat), RetryPolicy: afterDeath(),
		WaitForCancellation: activity == record.StartActivity,
	}), activity, r.task()).Get(ctx, &progress)

	var failed *temporal.ApplicationError
	if err == nil || errors.As(err, &failed) && failed.NonRetryable() && failed.Details(new(cloud.Error), &progress) == nil {
		r.progress = progress
	} else {
		r.progress.Doubt(now(ctx))
	}
	if len(r.progress.Items) > 0 {
		r.journal.write(record.Entry{Items: r.progress.Items})
		r.progress.Items = nil
	}
	return err
}

// closeIntent leaves the intent open only if the step failed after a write may have left.
func (r *runner) closeIntent() {
	if r.intent == nil {
		return
	}
	intent := *r.intent
	intent.Settled = r.progress.Settled(r.planned.Timing)
	entry := record.Entry{Intents: map[string]*record.Intent{r.step.ID: nil}}
	switch {
	case r.progress.Done:
	case intent.Settled.IsZero():
		// The cloud refused the write. The next one may differ, so it needs a token of its own.
		entry.Spent = r.step.Keys
	default:
		entry.Intents[r.step.ID] = &intent
	}
	r.journal.write(entry)
}

// task holds no more than the step needs, since every activity's input stays in the history.
func (r *runner) task() step.Task {
	task := step.Task{
		Spec: step.SpecOf(r.order.Request.Goal, r.order.Record), Owner: r.order.Record.Owner,
		Location: r.planned.Location, Step: r.step, Progress: r.progress,
		Ledger: record.Ledger{Items: map[string]record.Item{}, Generations: map[string]int{}},
	}
	task.Step.Changes, task.Step.First, task.Step.After, task.Step.Behind = nil, nil, nil, nil
	for _, key := range append([]string{record.ClusterStep}, r.step.Keys...) {
		if item, ok := r.journal.ledger.Items[key]; ok {
			task.Ledger.Items[key] = item
		}
		task.Ledger.Generations[key] = r.journal.ledger.Generations[key]
	}
	if r.intent != nil {
		task.Ledger.Intents = map[string]record.Intent{r.step.ID: *r.intent}
	}

	pools := slices.Clone(task.Spec.Spec.Pools)
	for i, pool := range pools {
		// The first pool may come with the cluster.
		if pool.Name != record.SubjectOf(r.step.ID).Pool && (i > 0 || r.step.ID != record.ClusterStep) {
			pools[i].Labels, pools[i].Taints, pools[i].Extra = nil, nil, nil
		}
	}
	addons := slices.Clone(task.Spec.Spec.Addons)
	for i, addon := range addons {
		if record.AddonStep(addon.Name) != r.step.ID {
			addons[i] = spec.Addon{Name: addon.Name, Version: addon.Version}
		}
	}
	task.Spec.Spec.Pools, task.Spec.Spec.Addons = pools, addons
	return task
}
