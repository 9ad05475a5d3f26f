package workflows

import (
	"cmp"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/slipway/slipway/record"
)

// check records what a check found, and starts a repair if nothing speaks against one.
func (c *cluster) check(ctx workflow.Context, finding record.Finding) record.Verdict {
	if c.Running != nil || finding.Repair.Stamp != c.Stamp() || finding.AfterJob != c.JobsEnded() {
		return record.Verdict{Skipped: "a job ran during the check"}
	}
	if finding.Repair.Digest != c.Spec.Digest() {
		return record.Verdict{
			Skipped: "the check was made by a worker of an earlier release, which knows only part of the spec",
		}
	}
	c.checks++
	c.IdleRun = ""
	before, was, check := c.Check, c.Summary(), finding.Check
	check.At, check.Since, c.Check = now(ctx), now(ctx), &check
	if is := c.Summary(); is.State == was.State && is.Missing == was.Missing {
		check.Since = cmp.Or(was.FirstFound, check.At)
	}
	c.logCheck(ctx, before, finding)
	if c.Pause != nil && !c.Pause.Holds(check.At) {
		c.logExpiry(ctx)
		c.Pause = nil
	}
	if len(check.Drift)+len(check.Unknown) == 0 && check.Error == nil {
		c.FailedRepairs = 0
	}
	if len(finding.Repair.Steps) > 0 {
		objection := c.againstRepair(check.At, finding)
		if objection == "" {
			request := record.Request{
				Goal:     record.Goal{Name: c.Name, Kind: record.Repair},
				Approval: finding.Repair,
				By:       checker(finding),
				Reason:   finding.Reason,
			}
			return record.Verdict{Check: &check, Repair: c.admit(ctx, request)}
		}
		check.Unrepaired = objection
	}
	c.publish(ctx)
	return record.Verdict{Check: &check}
}

func checker(finding record.Finding) string { return cmp.Or(finding.By, "the schedule") }

func (c *cluster) againstRepair(now time.Time, finding record.Finding) string {
	switch {
	case c.Destroying:
		return "a destroy has begun"
	case c.Pause.Freezes(now):
		return "it is frozen by " + c.Pause.By
	case c.Pause != nil:
		return "repair is paused by " + c.Pause.By
	case c.Hold != "":
		return "repair is held until the next apply or resume: " + c.Hold
	case !finding.WindowOpen || !finding.WindowEnds.IsZero() && !now.Before(finding.WindowEnds):
		return "the repair window is closed"
	case c.FailedRepairs > 0:
		if next := c.LastJob().Ended.Add(time.Duration(c.Interval()) << c.FailedRepairs); now.Before(next) {
			return "the last repair failed, and the next may start at " + next.Format(time.RFC3339)
		}
	}
	return ""
}
