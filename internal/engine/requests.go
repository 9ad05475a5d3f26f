package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"time"

	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/failure"
	"github.com/slipway/slipway/record"
)

// Submit asks for a job, and waits for a scheduled repair to make way. The admission has a Job or a Refusal.
func (c Client) Submit(ctx context.Context, goal record.Goal, approval record.Approval) (record.Admission, error) {
	request := record.Request{Goal: goal, Approval: approval, By: c.By, Reason: c.Reason, IgnoreFreeze: c.IgnoreFreeze}
	for {
		admission, err := updateWithStart[record.Admission](ctx, c, goal.Name, record.SubmitUpdate, request)
		if running := occupant(err); running != nil {
			admission, err = behind(*running, request), nil
		}
		if err != nil || admission.Yielding == nil {
			return admission, err
		}
		if _, err := c.Await(ctx, goal.Name, *admission.Yielding); err != nil {
			return admission, err
		}
	}
}

// occupant returns the job of the first release that keeps a record from taking a request, or nil.
func occupant(err error) (running *record.Job) {
	if rejection, ok := errors.AsType[*temporal.ApplicationError](err); ok && rejection.Type() == record.Occupied {
		_ = rejection.Details(&running) // without them, the error says enough
	}
	return running
}

// behind answers a request in the place of a record that is running a job of the first release.
func behind(running record.Job, request record.Request) record.Admission {
	switch {
	case running.Joins(request.Goal, request.Approval.Digest):
		return record.Admission{Job: &running, Joined: true}
	case running.Kind == record.Repair:
		return record.Admission{Yielding: &running}
	}
	return record.Admission{Refusal: running.Busy(request.Name)}
}

// Import gives an exported record to this engine, with repair paused. It is
// refused if the engine has another record of that name.
func (c Client) Import(ctx context.Context, rec record.Record) error {
	if c.FirstRelease && (!firstReleaseKeeps(rec.Ledger) || rec.Pause.Freezes(time.Now())) {
		return outdated("record")
	}
	if !rec.Pause.Holds(time.Now()) || !rec.Pause.Until.IsZero() {
		rec.Pause = &record.Pause{
			By: c.By, Reason: "imported; resume once the old engine is off", Since: time.Now().UTC(),
			Freeze: rec.Pause.Freezes(time.Now()),
		}
	}
	imported := record.Import{Record: rec, By: c.By, Reason: c.Reason}
	refusal, err := updateWithStart[*cloud.Error](ctx, c, rec.Name, record.ImportUpdate, imported)
	if running := occupant(err); running != nil {
		return running.Busy(rec.Name)
	}
	if refusal != nil {
		return refusal
	}
	return err
}

// Cancel asks the cluster's job to stop, and returns it. It returns nil if there is none.
func (c Client) Cancel(ctx context.Context, name string) (*record.Job, error) {
	return update[*record.Job](ctx, c, name, record.CancelUpdate, record.Cancellation{By: c.By, Reason: c.Reason})
}

// Pause holds scheduled repair: for a time or, given zero, until Resume.
func (c Client) Pause(ctx context.Context, name, reason string, length time.Duration) (record.Summary, error) {
	return c.pause(ctx, name, record.Pause{Reason: reason}, length)
}

// Freeze is a Pause that refuses people's jobs too.
func (c Client) Freeze(ctx context.Context, name, reason string, length time.Duration) (record.Summary, error) {
	if c.FirstRelease {
		return record.Summary{}, outdated("pause")
	}
	if err := c.move(ctx, name); err != nil {
		return record.Summary{}, err
	}
	return c.pause(ctx, name, record.Pause{Reason: reason, Freeze: true}, length)
}

// move takes a record out of the first release's code, which knows no freeze and no rollout. Any request for
// a job does that, so it sends one that is sure to be refused.
func (c Client) move(ctx context.Context, name string) error {
	_, err := updateWithStart[record.Admission](ctx, c, name, record.SubmitUpdate, record.Request{})
	if running := occupant(err); running != nil {
		return running.Busy(name)
	}
	return err
}

func (c Client) pause(
	ctx context.Context, name string, pause record.Pause, length time.Duration,
) (record.Summary, error) {
	pause.By, pause.Since = c.By, time.Now().UTC()
	if length > 0 {
		pause.Until = pause.Since.Add(length)
	}
	return update[record.Summary](ctx, c, name, record.PauseUpdate, pause)
}

// Resume releases scheduled repair from a pause, a hold and its backoff, and ends a freeze.
func (c Client) Resume(ctx context.Context, name string) (record.Summary, error) {
	resumption := record.Resumption{By: c.By, Reason: c.Reason, Unfreeze: true}
	return update[record.Summary](ctx, c, name, record.ResumeUpdate, resumption)
}

// Report hands a check's finding to the record.
func (c Client) Report(ctx context.Context, name string, finding record.Finding) (record.Verdict, error) {
	return update[record.Verdict](ctx, c, name, record.CheckUpdate, finding)
}

func update[T any](ctx context.Context, c Client, name, updateName string, arg any) (answer T, err error) {
	err = c.sendUpdate(ctx, updateOptions(name, updateName, arg), &answer)
	if is[*serviceerror.NotFound](err) {
		return answer, record.Unrecorded(name)
	}
	if cause := failure.Cause(err); cause != nil {
		return answer, cause
	}
	return answer, err
}

func (c Client) sendUpdate(ctx context.Context, options client.UpdateWorkflowOptions, answer any) error {
	return persist(ctx, func() error {
		handle, err := c.Temporal.UpdateWorkflow(ctx, options)
		if err != nil {
			return err
		}
		return handle.Get(ctx, answer)
	})
}

func updateWithStart[T any](ctx context.Context, c Client, name, updateName string, arg any) (answer T, err error) {
	if !c.FirstRelease {
		updateName += record.OnQueue
	}
	options := updateOptions(name, updateName, arg)
	err = persist(ctx, func() error {
		start := c.Temporal.NewWithStartWorkflowOperation(client.StartWorkflowOptions{
			ID: record.ClusterID(name), TaskQueue: c.queue(), StaticSummary: "The record of " + name,
			WorkflowIDConflictPolicy: enums.WORKFLOW_ID_CONFLICT_POLICY_USE_EXISTING,
		}, record.ClusterWorkflow, record.Record{Name: name})
		handle, err := c.Temporal.UpdateWithStartWorkflow(ctx, client.UpdateWithStartWorkflowOptions{
			StartWorkflowOperation: start, UpdateOptions: options,
		})
		if err == nil {
			err = handle.Get(ctx, &answer)
		}
		if is[*serviceerror.NotFound](err) { // the run ended under the request
			return errAgain
		}
		if err != nil && strings.Contains(err.Error(), "unknown update "+updateName) {
			return c.passOver(ctx, name)
		}
		return err
	})
	return answer, err
}

// passOver takes a record from the worker of the first release that has it cached, so that any worker may
// get the next try.
func (c Client) passOver(ctx context.Context, name string) error {
	_, err := c.Temporal.WorkflowService().ResetStickyTaskQueue(ctx, &workflowservice.ResetStickyTaskQueueRequest{
		Namespace: c.Namespace, Execution: &common.WorkflowExecution{WorkflowId: record.ClusterID(name)},
	})
	return cmp.Or(err, errAgain)
}

// updateOptions serve every try of one request: by their id, a try whose reply was lost is not handled again.
func updateOptions(name, updateName string, arg any) client.UpdateWorkflowOptions {
	return client.UpdateWorkflowOptions{
		WorkflowID: record.ClusterID(name), UpdateID: rand.Text(), UpdateName: updateName, Args: []any{arg},
		WaitForStage: client.WorkflowUpdateStageCompleted,
	}
}
