package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"golang.org/x/sync/errgroup"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
)

// sideBySide bounds the calls that one list has in flight.
const sideBySide = 16

// Record returns what is remembered of a cluster. For a name that the engine
// does not know, it holds that name alone. A worker must be there to answer.
func (c Client) Record(ctx context.Context, name string) (record.Record, error) {
	rec := record.Record{Name: name}
	err := persist(ctx, func() error {
		answer, err := c.Temporal.QueryWorkflowWithOptions(ctx, &client.QueryWorkflowWithOptionsRequest{
			WorkflowID: record.ClusterID(name), QueryType: record.RecordQuery,
			QueryRejectCondition: enums.QUERY_REJECT_CONDITION_NOT_OPEN,
		})
		switch {
		case is[*serviceerror.NotFound](err):
			return nil
		case err != nil:
			return err
		case answer.QueryRejected.GetStatus() == enums.WORKFLOW_EXECUTION_STATUS_CONTINUED_AS_NEW:
			return errAgain
		case answer.QueryRejected != nil:
			return nil
		}
		if err := answer.QueryResult.Get(&rec); err != nil {
			return unreadable(name, err)
		}
		return nil
	})
	if is[*serviceerror.QueryFailed](err) || is[*serviceerror.WorkflowNotReady](err) {
		return rec, unreadable(name, err)
	}
	return rec, err
}

func unreadable(name string, cause error) *cloud.Error {
	return cloud.Errorf(cloud.Transient, "the record of %s cannot be read: %.300v", name, cause).WithHint(
		"the workflow %s shows why in the web UI; a worker that is older than it cannot replay it",
		record.ClusterID(name))
}

// Lookup is a cluster's record, or why that one cannot be read.
type Lookup struct {
	record.Record
	Error *cloud.Error
}

// Lookups is Records for callers who can go on without some.
func (c Client) Lookups(ctx context.Context, names []string) ([]Lookup, error) {
	return each(ctx, names, func(ctx context.Context, name string) (Lookup, error) {
		rec, err := c.Record(ctx, name)
		if failure, ok := errors.AsType[*cloud.Error](err); ok {
			return Lookup{Record: record.Record{Name: name}, Error: failure}, nil
		}
		return Lookup{Record: rec}, err
	})
}

// Records is Record for many names.
func (c Client) Records(ctx context.Context, names []string) ([]record.Record, error) {
	return each(ctx, names, c.Record)
}

// Status is a cluster's line in a list.
type Status struct {
	record.Summary
	// Parked is the failure of the whole account that its job is sitting out.
	Parked *cloud.Error `json:"parked,omitempty"`
	// Stuck is set while its job gets nowhere.
	Stuck *Stuck `json:"stuck,omitempty"`
}

// List returns every cluster, by name. It needs no worker and calls no cloud.
func (c Client) List(ctx context.Context) ([]Status, error) {
	listed, err := c.index(ctx)
	if err != nil {
		return nil, err
	}
	all, err := each(ctx, slices.Sorted(maps.Keys(listed)), func(ctx context.Context, id string) (Status, error) {
		// The index lags, which matters only where something is happening.
		if summary := listed[id]; summary.Name != "" && !running(summary) {
			return Status{Summary: summary}, nil
		}
		return c.status(ctx, id)
	})
	return slices.DeleteFunc(all, func(s Status) bool { return s.Name == "" }), err
}

func running(summary record.Summary) bool {
	return summary.Job != nil && summary.Job.Outcome == record.Running
}

// openRuns is the query for the open workflows of a type. One run's end and the next one's start
// reach the index apart, so it asks for both, which leaves no gap.
func openRuns(workflowType string) string {
	return fmt.Sprintf("WorkflowType = '%s' AND (ExecutionStatus = 'Running' OR "+
		"(ExecutionStatus = 'ContinuedAsNew' AND CloseTime > '%s'))",
		workflowType, time.Now().Add(-time.Minute).UTC().Format(time.RFC3339))
}

// index maps the id of each Cluster workflow to its summary, or to none if its open run is not listed yet.
func (c Client) index(ctx context.Context) (map[string]record.Summary, error) {
	listed, open := map[string]record.Summary{}, map[string]int{}
	err := c.eachRun(ctx, openRuns(record.ClusterWorkflow), func(id string, run *workflow.WorkflowExecutionInfo) {
		summary := listed[id]
		if run.GetStatus() == enums.WORKFLOW_EXECUTION_STATUS_RUNNING {
			summary = record.Summary{}
			open[id]++
			if open[id] == 1 {
				summary = summaryIn(run.GetMemo())
			}
		}
		listed[id] = summary
	})
	return listed, err
}

// eachRun visits the runs that a query lists, with their workflows' ids.
func (c Client) eachRun(ctx context.Context, query string, visit func(string, *workflow.WorkflowExecutionInfo)) error {
	request := &workflowservice.ListWorkflowExecutionsRequest{PageSize: 1000, Query: query}
	for {
		var page *workflowservice.ListWorkflowExecutionsResponse
		err := persist(ctx, func() (err error) {
			page, err = c.Temporal.ListWorkflow(ctx, request)
			return err
		})
		if err != nil {
			return err
		}
		for _, run := range page.GetExecutions() {
			visit(run.GetExecution().GetWorkflowId(), run)
		}
		request.NextPageToken = page.GetNextPageToken()
		if len(request.NextPageToken) == 0 {
			return nil
		}
	}
}

func (c Client) status(ctx context.Context, id string) (status Status, err error) {
	described, err := c.describe(ctx, id, "")
	if info := described.GetWorkflowExecutionInfo(); info.GetStatus() == enums.WORKFLOW_EXECUTION_STATUS_RUNNING {
		status.Summary = summaryIn(info.GetMemo())
	}
	if err != nil || !running(status.Summary) {
		return status, err
	}
	job, err := c.describe(ctx, record.JobID(status.Name), "")
	for _, pending := range job.GetPendingActivities() {
		if attempt := attemptOf(pending); attempt.Error != nil && attempt.Error.Class == cloud.Parked {
			status.Parked = attempt.Error
		}
	}
	pending := job.GetPendingActivities()
	if len(pending) == 0 {
		pending = described.GetPendingActivities() // the job may still be making its plan
		pending = slices.DeleteFunc(pending, func(p *workflow.PendingActivityInfo) bool {
			return p.GetActivityId() != Planning
		})
	}
	status.Stuck = stuckIn(pending, status.Job.Started, time.Now())
	return status, err
}

// describe returns nil for a workflow that does not exist.
func (c Client) describe(
	ctx context.Context, id, runID string,
) (described *workflowservice.DescribeWorkflowExecutionResponse, err error) {
	err = persist(ctx, func() (err error) {
		described, err = c.Temporal.DescribeWorkflowExecution(ctx, id, runID)
		return err
	})
	if is[*serviceerror.NotFound](err) {
		return nil, nil
	}
	return described, err
}

func summaryIn(memo *common.Memo) (summary record.Summary) {
	payload := memo.GetFields()[record.SummaryMemo]
	if payload != nil && converter.GetDefaultDataConverter().FromPayload(payload, &summary) != nil {
		return record.Summary{}
	}
	return summary
}

func each[In, Out any](ctx context.Context, inputs []In, call func(context.Context, In) (Out, error)) ([]Out, error) {
	results := make([]Out, len(inputs))
	calls, ctx := errgroup.WithContext(ctx)
	calls.SetLimit(sideBySide)
	for i, input := range inputs {
		calls.Go(func() (err error) { results[i], err = call(ctx, input); return err })
	}
	return results, calls.Wait()
}
