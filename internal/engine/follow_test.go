package engine

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/workflow/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
)

type countedQueries struct {
	client.Client
	count int
}

func (q *countedQueries) QueryWorkflow(context.Context, string, string, string, ...any) (converter.EncodedValue, error) {
	q.count++
	return client.NewValue(nil), nil
}

func TestAJobIsAskedAgainOnlyOnceItsHistoryHasGrown(t *testing.T) {
	queries := &countedQueries{}
	c := Client{Temporal: queries, Reports: &Reports{}}
	for _, look := range []struct {
		run           string
		events, asked int
	}{{"a", 5, 1}, {"a", 5, 1}, {"a", 9, 2}, {"b", 9, 3}} {
		job := &workflow.WorkflowExecutionInfo{Execution: &common.WorkflowExecution{RunId: look.run}, HistoryLength: int64(look.events)}
		_, err := c.report(t.Context(), "shop", job)
		require.NoError(t, err)
		require.Equal(t, look.asked, queries.count)
	}
}
