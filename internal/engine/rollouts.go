package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflow/v1"
	"go.temporal.io/sdk/client"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/failure"
	"github.com/slipway/slipway/internal/rollout"
	"github.com/slipway/slipway/record"
)

func (c Client) refuseRollouts() error {
	if !c.FirstRelease {
		return nil
	}
	return olderWorker("has no rollouts")
}

// Rollout returns the last rollout of a name, or nil. A worker must be there to answer.
func (c Client) Rollout(ctx context.Context, name string) (*rollout.Rollout, error) {
	if err := c.refuseRollouts(); err != nil {
		return nil, err
	}
	described, err := c.describe(ctx, record.RolloutID(name), "")
	if described == nil || err != nil {
		return nil, err
	}
	found, err := query[rollout.Rollout](ctx, c, name, rollout.Query)
	if err != nil {
		return nil, err
	}
	info := described.GetWorkflowExecutionInfo()
	closed := info.GetCloseTime().AsTime()
	if info.GetStatus() == enums.WORKFLOW_EXECUTION_STATUS_TERMINATED && found.Started.Before(closed) {
		found.Ended = closed
		found.Obey(rollout.Abort, rollout.Decision{By: "a termination through Temporal", At: found.Ended})
	}
	return &found, nil
}

// MayStart reports whether a rollout may start a job now.
func (c Client) MayStart(ctx context.Context, name, id string) (bool, error) {
	return query[bool](ctx, c, name, rollout.MayStartQuery, id)
}

func query[T any](ctx context.Context, c Client, name, queryType string, args ...any) (answer T, err error) {
	err = persist(ctx, func() error {
		encoded, err := c.Temporal.QueryWorkflow(ctx, record.RolloutID(name), "", queryType, args...)
		if err != nil {
			return err
		}
		return encoded.Get(&answer)
	})
	return answer, err
}

// Rollouts returns the last rollout of each name that Temporal still has.
func (c Client) Rollouts(ctx context.Context) ([]*rollout.Rollout, error) {
	return c.rollouts(ctx, fmt.Sprintf("WorkflowType = '%s'", record.RolloutWorkflow))
}

// OpenRollouts returns those that have not ended.
func (c Client) OpenRollouts(ctx context.Context) ([]*rollout.Rollout, error) {
	all, err := c.rollouts(ctx, openRuns(record.RolloutWorkflow))
	return slices.DeleteFunc(all, (*rollout.Rollout).Over), err
}

func (c Client) rollouts(ctx context.Context, query string) ([]*rollout.Rollout, error) {
	if err := c.refuseRollouts(); err != nil {
		return nil, err
	}
	names := map[string]bool{}
	err := c.eachRun(ctx, query, func(id string, _ *workflow.WorkflowExecutionInfo) {
		names[strings.TrimPrefix(id, record.RolloutID(""))] = true
	})
	if err != nil {
		return nil, err
	}
	all, err := each(ctx, slices.Sorted(maps.Keys(names)), c.Rollout)
	return slices.DeleteFunc(all, func(r *rollout.Rollout) bool { return r == nil }), err
}

// StartRollout starts a rollout, stages each request with its record, and lets the rollout begin. If any
// cluster is refused, it aborts the rollout, which has changed nothing, and returns the refusals by name.
//
// The workflow comes first because a claim counts only while its rollout is open.
func (c Client) StartRollout(
	ctx context.Context, r rollout.Rollout, requests []record.Request,
) (map[string]*cloud.Error, error) {
	if err := c.refuseRollouts(); err != nil {
		return nil, err
	}
	options := client.StartWorkflowOptions{
		ID: record.RolloutID(r.Name), TaskQueue: record.Queue, StaticSummary: "The rollout " + r.Name,
	}
	err := persist(ctx, func() error {
		_, err := c.Temporal.ExecuteWorkflow(ctx, options, record.RolloutWorkflow, r)
		return err
	})
	if err != nil {
		return nil, err
	}
	// If one of that name was open already, the start has done nothing.
	open, err := query[rollout.Rollout](ctx, c, r.Name, rollout.Query)
	if err != nil {
		return nil, err
	}
	if open.ID != r.ID {
		return nil, RolloutBusy(&open)
	}

	stager := &stager{Client: c, rollout: &r}
	refused, err := each(ctx, requests, stager.stage)
	if err != nil {
		return nil, err
	}
	refusals := map[string]*cloud.Error{}
	for i, refusal := range refused {
		if refusal != nil {
			refusals[requests[i].Name] = refusal
		}
	}
	command := rollout.Command{Verb: rollout.Begin, ID: r.ID, Reason: c.Reason}
	if len(refusals) > 0 {
		command.Verb, command.Reason = rollout.Abort, "not every cluster could be staged"
	}
	return refusals, c.Steer(ctx, r.Name, command)
}

// RolloutBusy refuses another change under the name of an open rollout.
func RolloutBusy(open *rollout.Rollout) *cloud.Error {
	return record.Refusal(record.CodeBusy, "the rollout %s, which %s began, is open with other specs or waves",
		open.Name, open.By).WithHint(
		"follow it with `slipway rollout watch %[1]s`, or end it with `slipway rollout abort %[1]s`", open.Name)
}

// stager stages the requests of one rollout.
type stager struct {
	Client
	rollout *rollout.Rollout
	// over has the IDs of the rollouts whose claims were found to have lapsed.
	over sync.Map
}

func (s *stager) stage(ctx context.Context, request record.Request) (*cloud.Error, error) {
	request.By = fmt.Sprintf("%s (rollout %s)", s.By, s.rollout.Name)
	request.Reason, request.IgnoreFreeze = s.Reason, s.IgnoreFreeze
	for {
		staging := rollout.Staging{Rollout: s.rollout.Name, ID: s.rollout.ID, Request: request}
		for id := range s.over.Range {
			staging.Over = append(staging.Over, id.(string))
		}
		staged, err := updateWithStart[rollout.Staged](ctx, s.Client, request.Name, rollout.StageUpdate, staging)
		if running := occupant(err); running != nil {
			return running.Busy(request.Name), nil
		}
		if cause := failure.Cause(err); cause != nil {
			return cause, nil
		}
		if err != nil || staged.Holder == nil {
			return staged.Refusal, err
		}
		holder, err := s.Rollout(ctx, staged.Holder.Rollout)
		if err != nil {
			return nil, err
		}
		if holder != nil && holder.ID == staged.Holder.ID && !holder.Over() {
			return record.Refusal(record.CodeBusy, "the rollout %s holds the cluster", holder.Name).WithHint(
				"wait for it, or end it with `slipway rollout abort %s`", holder.Name), nil
		}
		s.over.Store(staged.Holder.ID, nil)
	}
}

// Steer gives an open rollout a command. An abort returns once the rollout has let go of its clusters.
func (c Client) Steer(ctx context.Context, name string, command rollout.Command) error {
	if err := c.refuseRollouts(); err != nil {
		return err
	}
	command.By = c.By
	options := updateOptions(name, rollout.SteerUpdate, command)
	options.WorkflowID = record.RolloutID(name)
	err := c.sendUpdate(ctx, options, nil)
	if is[*serviceerror.NotFound](err) {
		return cloud.Errorf(cloud.NotFound, "this engine has no open rollout named %q", name).
			WithHint("`slipway rollout list` lists those that it has")
	}
	if cause := failure.Cause(err); cause != nil {
		return cause
	}
	if err != nil || command.Verb != rollout.Abort {
		return err
	}
	return persist(ctx, func() error { return c.Temporal.GetWorkflow(ctx, options.WorkflowID, "").Get(ctx, nil) })
}

// TakeTurn asks a record for its staged job. A cluster that is unknown is refused as stale.
func (c Client) TakeTurn(ctx context.Context, name string, start rollout.Start) (record.Admission, error) {
	admission, err := update[record.Admission](ctx, c, name, rollout.TurnUpdate, start)
	if cloud.Is(err, cloud.NotFound) {
		return record.Admission{Refusal: rollout.Overtaken(record.Record{}, start.ID)}, nil
	}
	return admission, err
}

// Release drops a rollout's claims on clusters, other than those whose records cannot be read.
// It names those on which the rollout had begun no job.
func (c Client) Release(ctx context.Context, id string, names []string) (untouched []string, _ error) {
	answers, err := each(ctx, names, func(ctx context.Context, name string) (noJob bool, err error) {
		// Asking first writes nothing, and passes over a record that the first release still runs.
		rec, err := c.Record(ctx, name)
		if err == nil && rec.Staged != nil && rec.Staged.ID == id {
			noJob, err = update[bool](ctx, c, name, rollout.ReleaseUpdate, id)
		}
		if _, concernsOne := errors.AsType[*cloud.Error](err); concernsOne {
			return false, nil
		}
		return noJob, err
	})
	for i, noJob := range answers {
		if noJob {
			untouched = append(untouched, names[i])
		}
	}
	return untouched, err
}
