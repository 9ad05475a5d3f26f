package engine

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"go.temporal.io/sdk/client"

	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// heldPlans counts the goals that it is given, and answers none until release is closed.
type heldPlans struct {
	client.Client
	goals   atomic.Int64
	release chan struct{}
}

func (h *heldPlans) ExecuteWorkflow(
	_ context.Context, _ client.StartWorkflowOptions, _ any, args ...any,
) (client.WorkflowRun, error) {
	goals := args[0].([]record.Goal)
	h.goals.Add(int64(len(goals)))
	<-h.release
	return endedPlan{goals: goals}, nil
}

type endedPlan struct {
	client.WorkflowRun
	goals []record.Goal
}

func (p endedPlan) Get(_ context.Context, result any) error {
	previews := result.(*[]record.Preview)
	for _, goal := range p.goals {
		*previews = append(*previews, record.Preview{Name: goal.Name})
	}
	return nil
}

func TestAFleetInManyAccountsIsNotPlannedAllAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		goals := make([]record.Goal, 2*clustersInFlight)
		for i := range goals {
			goals[i] = record.Goal{Name: fmt.Sprint("cluster-", i), Kind: record.Apply, Spec: &spec.Cluster{}}
			goals[i].Spec.Spec.Account = fmt.Sprint("team-", i/100)
		}
		temporal := &heldPlans{release: make(chan struct{})}
		go func() {
			synctest.Wait()
			assert.EqualValues(t, clustersInFlight, temporal.goals.Load())
			close(temporal.release)
		}()

		previews, err := Client{Temporal: temporal}.Plan(t.Context(), goals, nil)
		assert.NoError(t, err)
		for i, preview := range previews {
			assert.Equal(t, goals[i].Name, preview.Name)
		}
		assert.EqualValues(t, len(goals), temporal.goals.Load())
	})
}
