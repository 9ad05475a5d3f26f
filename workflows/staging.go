package workflows

import (
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/payload"
	"github.com/slipway/slipway/internal/rollout"
	"github.com/slipway/slipway/record"
)

// kept reports whether there is anything to remember. A rollout may stage a cluster that is yet to be made.
func (c *cluster) kept() bool { return c.Exists() || c.Staged != nil }

// stage keeps a rollout's request until the cluster's turn.
func (c *cluster) stage(ctx workflow.Context, staging rollout.Staging) rollout.Staged {
	request, held := staging.Request, c.Staged
	switch {
	case request.Name != c.Name || request.Kind != record.Apply || request.Spec == nil:
		return rollout.Staged{Refusal: cloud.Errorf(cloud.Invalid, "a rollout stages an apply of %s here", c.Name)}
	case held != nil && held.ID == staging.ID:
		return rollout.Staged{}
	case c.Pause.Freezes(now(ctx)) && !request.IgnoreFreeze:
		return rollout.Staged{Refusal: c.Pause.Frozen(c.Name)}
	case held != nil && !slices.Contains(staging.Over, held.ID):
		return rollout.Staged{Holder: &record.Staged{Rollout: held.Rollout, ID: held.ID}}
	case request.Approval.Stamp != c.Stamp():
		return rollout.Staged{Refusal: c.staleAgainst(request.Approval.Stamp)}
	case payload.Size(c.Record)+payload.Size(request) > payload.MaxPlan:
		tooLarge := cloud.Errorf(cloud.Invalid, "its record is too large to hold a second spec")
		return rollout.Staged{Refusal: tooLarge.WithHint("apply this cluster by itself")}
	}
	c.Staged = &record.Staged{Rollout: staging.Rollout, ID: staging.ID, Request: &request, Stamp: c.Stamp()}
	return rollout.Staged{}
}

// takeTurn admits the staged job, or returns the one that this try has begun or that has succeeded.
// Any other job that runs comes back as Yielding, to be awaited.
func (c *cluster) takeTurn(ctx workflow.Context, start rollout.Start) record.Admission {
	if stale := rollout.Overtaken(c.Record, start.ID); stale != nil {
		return record.Admission{Refusal: stale}
	}
	staged := c.Staged
	switch {
	case c.runsStaged():
		return record.Admission{Job: c.Running}
	case staged.Request == nil:
		return record.Admission{Job: &record.Job{Number: staged.Job, Report: record.Report{Outcome: record.Succeeded}}}
	case c.Running != nil && c.Running.Kind != record.Repair:
		return record.Admission{Yielding: c.Running}
	}
	ended := slices.IndexFunc(c.Jobs, func(job record.Job) bool { return job.Number == staged.Job })
	if ended >= 0 && staged.Attempt == start.Attempt {
		return record.Admission{Job: new(c.Jobs[ended].Brief())}
	}

	request := *staged.Request
	request.Approval.Stamp = staged.Stamp // a retry goes on from the rollout's own failed job
	admission := c.submit(ctx, request)
	if refusal := admission.Refusal; refusal != nil && refusal.Code == record.CodeFrozen {
		// A rollout that has begun cannot be given --ignore-freeze.
		admission.Refusal = refusal.WithHint(
			"wait for the freeze to end, or end it with `slipway resume %s`; then resume the rollout", c.Name)
	}
	if admission.Job != nil {
		if staged.Job == 0 {
			staged.Before = start.Before
		}
		staged.Job, staged.Attempt = admission.Job.Number, start.Attempt
	}
	return admission
}

func (c *cluster) runsStaged() bool {
	return c.Staged != nil && c.Running != nil && c.Running.Number == c.Staged.Job
}

// release drops a rollout's claim, and reports whether that had begun no job. One that it has begun goes on.
func (c *cluster) release(_ workflow.Context, id string) (untouched bool) {
	if c.Staged == nil || c.Staged.ID != id {
		return false
	}
	untouched, c.Staged = c.Staged.Job == 0, nil
	return untouched
}
