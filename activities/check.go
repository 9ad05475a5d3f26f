package activities

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/activity"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/failure"
	"github.com/slipway/slipway/internal/step"
	"github.com/slipway/slipway/plan"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// check compares a cluster with its recorded spec, and hands what it finds to
// the record, which alone decides on a repair. It only reads the cloud.
func (a *Activities) check(ctx context.Context, tick record.Tick) (record.Verdict, error) {
	scheduled := tick.By == ""
	if a.Scope != nil && (scheduled || !a.Scope(tick.Name)) {
		return record.Verdict{Skipped: "this engine runs for one command, which did not ask for it"}, nil
	}
	ctx, heartbeat := a.beat(ctx, step.Progress{})
	defer heartbeat.stop()

	rec, err := a.engine().Record(ctx, tick.Name)
	switch {
	case err != nil:
		return record.Verdict{}, err
	case rec.Running != nil:
		return record.Verdict{Skipped: fmt.Sprintf("%s #%d is running", rec.Running.Kind, rec.Running.Number)}, nil
	case scheduled && rec.Interval() == 0:
		return record.Verdict{Skipped: "no spec asks for this check any more"}, a.unschedule(ctx, tick.Name)
	case !rec.Exists():
		return record.Verdict{}, failure.Final(record.Unrecorded(tick.Name))
	}

	began := time.Now()
	planned := step.Plan(cloud.Since(ctx, began), a.Connector, record.Goal{Name: tick.Name, Kind: record.Repair}, rec)
	if ctx.Err() != nil {
		return record.Verdict{}, ctx.Err()
	}
	finding := findingOf(planned, rec, tick, time.Now())
	if scheduled {
		finding.Check.Workflow = heartbeat.info.WorkflowExecution.ID
	}
	verdict, err := a.engine().Report(ctx, tick.Name, finding)
	if err == nil && verdict.Check != nil {
		a.deleteOutdated(ctx, rec, *verdict.Check)
	}
	if cloud.Is(err, cloud.NotFound) {
		return record.Verdict{Skipped: "the cluster's record went during the check"}, nil
	}
	return verdict, err
}

// deleteOutdated keeps checks that say nothing new from filling Temporal's database and
// the web UI's list. What cannot be deleted goes when the namespace's retention ends.
func (a *Activities) deleteOutdated(ctx context.Context, rec record.Record, latest record.Check) {
	remove := func(id, runID string) {
		request := &workflowservice.DeleteWorkflowExecutionRequest{
			Namespace:         activity.GetInfo(ctx).Namespace,
			WorkflowExecution: &common.WorkflowExecution{WorkflowId: id, RunId: runID},
		}
		_, _ = a.Temporal.WorkflowService().DeleteWorkflowExecution(ctx, request)
	}
	if last := rec.Check; last != nil && isOutdated(*last, latest, rec.Name) {
		remove(last.Workflow, "")
	}
	// Deleting the run that is open would drop the record, and an imported one may say anything.
	if rec.IdleRun != "" {
		described, err := a.Temporal.DescribeWorkflowExecution(ctx, record.ClusterID(rec.Name), rec.IdleRun)
		status := described.GetWorkflowExecutionInfo().GetStatus()
		if err == nil && status == enums.WORKFLOW_EXECUTION_STATUS_CONTINUED_AS_NEW {
			remove(record.ClusterID(rec.Name), rec.IdleRun)
		}
	}
}

// isOutdated reports whether an earlier tick found nothing wrong, like the latest.
func isOutdated(last, latest record.Check, name string) bool {
	clean := func(c record.Check) bool { return len(c.Drift)+len(c.Unknown) == 0 && c.Error == nil }
	isTick := strings.HasPrefix(last.Workflow, record.ScheduleID(name)+"-")
	return isTick && last.Workflow != latest.Workflow && clean(last) && clean(latest)
}

func findingOf(planned step.Planned, rec record.Record, tick record.Tick, now time.Time) record.Finding {
	finding := record.Finding{
		Check: record.Check{
			Drift: plan.Public(planned.Steps), Unknown: planned.Unknown, Error: planned.Error,
			Warnings: planned.Warnings, Outdated: planned.Outdated,
		},
		Repair:   record.Approval{Stamp: rec.Stamp(), Digest: rec.Spec.Digest(), Location: rec.Location},
		AfterJob: rec.JobsEnded(),
		By:       tick.By,
		Reason:   tick.Reason,
	}
	reconcile := cmp.Or(rec.Spec.Spec.Reconcile, &spec.Reconcile{})
	if len(planned.Steps) == 0 {
		return finding
	}
	if reconcile.Mode != spec.Repair {
		finding.Check.Unrepaired = "the spec's reconcile mode is not repair"
		return finding
	}
	repairs, objection := plan.Repairs(planned.Steps, rec.Findings())
	finding.Repair.Steps, finding.Check.Unrepaired = plan.Public(repairs), objection
	finding.WindowEnds, finding.WindowOpen = reconcile.Window.OpenUntil(now)
	return finding
}
