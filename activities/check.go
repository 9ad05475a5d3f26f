package activities

import (
	"cmp"
	"context"
	"fmt"
	"time"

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
	verdict, err := a.engine().Report(ctx, tick.Name, findingOf(planned, rec, tick, time.Now()))
	if cloud.Is(err, cloud.NotFound) {
		return record.Verdict{Skipped: "the cluster's record went during the check"}, nil
	}
	return verdict, err
}

func findingOf(planned step.Planned, rec record.Record, tick record.Tick, now time.Time) record.Finding {
	finding := record.Finding{
		Check: record.Check{
			Drift: plan.Public(planned.Steps), Unknown: planned.Unknown, Error: planned.Error,
			Warnings: planned.Warnings,
		},
		Repair:   record.Approval{Stamp: rec.Stamp(), Digest: rec.Spec.Digest(), Location: rec.Location},
		AfterJob: rec.JobsEnded(),
		By:       tick.By,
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
