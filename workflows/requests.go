package workflows

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/failure"
	"github.com/slipway/slipway/internal/rollout"
	"github.com/slipway/slipway/internal/strict"
	"github.com/slipway/slipway/record"
)

// listen registers what a record can be asked. No handler blocks, so each sees and leaves the record whole.
func (c *cluster) listen(ctx workflow.Context) {
	err := errors.Join(
		workflow.SetQueryHandler(ctx, record.RecordQuery, func() (record.Record, error) { return c.Record, nil }),
		handle(ctx, c, record.SubmitUpdate, c.submit),
		handle(ctx, c, record.SubmitUpdate+record.OnQueue, c.submit),
		handle(ctx, c, record.ImportUpdate, c.importRecord),
		handle(ctx, c, record.ImportUpdate+record.OnQueue, c.importRecord),
		handle(ctx, c, record.CancelUpdate, c.cancel),
		handle(ctx, c, record.PauseUpdate, c.pause),
		handle(ctx, c, record.ResumeUpdate, c.resume),
		handle(ctx, c, record.CheckUpdate, c.check),
		handle(ctx, c, rollout.StageUpdate+record.OnQueue, c.stage),
		handle(ctx, c, rollout.TurnUpdate, c.takeTurn),
		handle(ctx, c, rollout.ReleaseUpdate, c.release),
	)
	if err != nil {
		panic(err) // a handler has the wrong shape; failing the task keeps the record until that is mended
	}
}

func handle[In, Out any](ctx workflow.Context, c *cluster, name string, answer func(workflow.Context, In) Out) error {
	handler := func(ctx workflow.Context, request strict.Known[In]) (Out, error) {
		c.requests++
		return answer(ctx, request.Value), nil
	}
	opens := strings.HasPrefix(name, record.SubmitUpdate) || strings.HasPrefix(name, record.ImportUpdate) ||
		strings.HasPrefix(name, rollout.StageUpdate) || name == rollout.TurnUpdate || name == rollout.ReleaseUpdate
	validator := func(ctx workflow.Context, request strict.Known[In]) error {
		switch {
		case c.closing:
			return temporal.NewApplicationError("this run is ending", record.Closing)
		case request.Unknown != nil:
			return laterRequest(request.Unknown)
		case !opens && !c.Exists() && c.Running == nil:
			return failure.Final(record.Unrecorded(c.Name))
		}
		return c.guardFreeze(ctx, request.Value)
	}
	return workflow.SetUpdateHandlerWithOptions(ctx, name, handler, workflow.UpdateHandlerOptions{Validator: validator})
}

// guardFreeze rejects a request that would end a freeze without saying so.
func (c *cluster) guardFreeze(ctx workflow.Context, request any) error {
	if !c.Pause.Freezes(now(ctx)) {
		return nil
	}
	switch request := request.(type) {
	case record.Pause:
		if !request.Freeze {
			return failure.Final(c.Pause.Frozen(c.Name).WithHint(
				"a freeze holds repair too; replace it with --freeze, or end it with `slipway resume %s`", c.Name))
		}
	case record.Resumption:
		if !request.Unfreeze {
			return failure.Final(c.Pause.Frozen(c.Name).WithHint("only a later release of slipway can end a freeze"))
		}
	}
	return nil
}

func laterRequest(unknown error) error {
	refusal := cloud.Errorf(cloud.Invalid, "the request is of a later release than this worker: %v", unknown)
	return failure.Final(refusal.WithHint("upgrade the workers first"))
}

// submit admits a person's job, joins it to the one that runs, or refuses it.
func (c *cluster) submit(ctx workflow.Context, request record.Request) record.Admission {
	switch running := c.Running; {
	case request.Name != c.Name ||
		request.Kind != record.Apply && request.Kind != record.Destroy && request.Kind != record.Forget:
		return record.Admission{
			Refusal: cloud.Errorf(cloud.Invalid, "a request here is to apply, destroy or forget %s", c.Name),
		}
	case len(request.Reason) > record.MaxReason:
		return record.Admission{Refusal: cloud.Errorf(cloud.Invalid, "a reason has at most %d bytes", record.MaxReason)}
	case running != nil && running.Joins(request.Goal, request.Approval.Digest):
		return record.Admission{Job: running, Joined: true}
	case c.Pause.Freezes(now(ctx)) && !request.IgnoreFreeze:
		return record.Admission{Refusal: c.Pause.Frozen(c.Name)}
	case running != nil && running.Kind != record.Repair:
		return record.Admission{Refusal: running.Busy(c.Name)}
	case request.Approval.Stamp != c.Stamp():
		return record.Admission{Refusal: c.staleAgainst(request.Approval.Stamp)}
	case running != nil:
		if running.CancelledBy == "" {
			c.yielding, running.CancelledBy = true, fmt.Sprintf("%s's %s", request.By, request.Kind)
			c.stopJob()
		}
		return record.Admission{Yielding: running}
	}
	return record.Admission{Job: c.admit(ctx, request)}
}

func (c *cluster) staleAgainst(planned record.Stamp) *cloud.Error {
	return record.Refusal(record.CodeStale, "the plan was made against %s, but this engine has %s",
		describeStamp(planned), describeStamp(c.Stamp())).WithHint("plan again")
}

func describeStamp(stamp record.Stamp) string {
	if stamp.Revision == 0 {
		return "no record of the cluster"
	}
	return fmt.Sprintf("revision %d of the record of owner %s", stamp.Revision, stamp.Owner)
}

func (c *cluster) admit(ctx workflow.Context, request record.Request) *record.Job {
	if c.Owner == "" {
		// rand.Text gives 26 letters and digits, which every cloud takes as a label's value.
		_ = workflow.SideEffect(ctx, newOwner).Get(&c.Owner)
	}
	c.request = request
	c.Running = &record.Job{
		Number: c.JobsEnded() + 1, Kind: request.Kind, Asked: request.Asked(), By: request.By,
		Reason: request.Reason, IgnoredFreeze: c.Pause.Freezes(now(ctx)), Digest: request.Approval.Digest,
		ClusterRunID: workflow.GetInfo(ctx).WorkflowExecution.RunID, Started: now(ctx),
		Summary: tally(request.Approval.Steps), What: describeSteps(request.Approval.Steps),
		Report: record.Report{Outcome: record.Running},
	}
	c.publish(ctx)
	return c.Running
}

func newOwner(workflow.Context) any { return strings.ToLower(rand.Text()) }

func (c *cluster) cancel(_ workflow.Context, cancellation record.Cancellation) *record.Job {
	if c.Running != nil {
		c.yielding, c.Running.CancelledBy = false, cmp.Or(cancellation.By, "somebody")
		c.Running.CancelReason = cancellation.Reason
		c.stopJob()
	}
	return c.Running
}

func (c *cluster) pause(ctx workflow.Context, pause record.Pause) record.Summary {
	c.logPause(ctx, pause)
	c.Pause = &pause
	if pause.Freeze && c.Staged != nil && c.Staged.Request != nil {
		c.Staged.Request.IgnoreFreeze = false // whoever began the rollout did not know of this freeze
	}
	c.publish(ctx)
	return c.Summary()
}

func (c *cluster) resume(ctx workflow.Context, resumption record.Resumption) record.Summary {
	c.logResume(ctx, resumption)
	c.Pause, c.Hold, c.FailedRepairs = nil, "", 0
	c.publish(ctx)
	return c.Summary()
}

// importRecord takes an exported record, unless another is here.
func (c *cluster) importRecord(ctx workflow.Context, imported record.Import) *cloud.Error {
	rec := imported.Record
	switch {
	case rec.Name != c.Name || rec.Spec.Metadata.Name != c.Name || !rec.Exists() || rec.Owner == "":
		return cloud.Errorf(cloud.Invalid, "this is not a whole record of %s", c.Name)
	case c.Exists() && c.Stamp() == rec.Stamp():
		return nil
	case c.Exists() || c.Running != nil:
		return record.Refusal(record.CodeExists, "this engine already has %s", describeStamp(c.Stamp())).WithHint(
			"to replace it, run `slipway forget %s --keep-markers` first", c.Name)
	}
	if job := rec.Running; job != nil {
		job.Outcome, job.Ended = record.Cancelled, now(ctx)
		job.Error = cloud.Errorf(cloud.Cancelled, "the record was exported while the job ran").WithHint(goOn)
		rec.Running, rec.Jobs = nil, append(rec.Jobs, *job)
	}
	rec.Ledger, rec.Scheduled = rec.Ledger.Abandoned(now(ctx)), 0
	rec.Staged = nil // its rollout stayed behind
	c.Record = rec
	c.logImport(ctx, imported)
	c.publish(ctx)
	return nil
}
