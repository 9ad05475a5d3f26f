package embedded

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/workflowservice/v1"
	"golang.org/x/sync/semaphore"
)

func TestAFlushCoversAllThatWasCommittedBeforeIt(t *testing.T) {
	var committed, onDisk atomic.Int64
	f := &flusher{sync: func() error { onDisk.Store(committed.Load()); return nil }}
	var callers sync.WaitGroup
	for range 200 {
		callers.Go(func() {
			own := committed.Add(1)
			assert.NoError(t, f.flush())
			assert.GreaterOrEqual(t, onDisk.Load(), own)
		})
	}
	callers.Wait()
}

func TestNoAnswerThatAWriteOrAReportRestsOnPrecedesTheDisk(t *testing.T) {
	failures := 0
	s := &server{life: t.Context(), reports: semaphore.NewWeighted(1), flusher: &flusher{sync: func() error {
		failures++
		return errors.New("the disk is gone")
	}}}
	answer := func(context.Context, any) (any, error) { return "stored", nil }
	for _, request := range []any{
		&workflowservice.RecordActivityTaskHeartbeatRequest{}, &workflowservice.ExecuteMultiOperationRequest{},
		&workflowservice.UpdateWorkflowExecutionRequest{}, &workflowservice.GetWorkflowExecutionHistoryRequest{},
		&workflowservice.QueryWorkflowRequest{},
	} {
		_, err := s.intercept(t.Context(), request, nil, answer)
		require.ErrorContains(t, err, "the disk is gone", "%T", request)
	}
	require.Equal(t, 1, failures, "a flush that succeeds after one that failed proves nothing")
}
