package workflows

import (
	"compress/gzip"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
	"go.uber.org/zap"

	"github.com/slipway/slipway/internal/zaplog"
	"github.com/slipway/slipway/record"
	v1 "github.com/slipway/slipway/workflows/internal/v1"
)

// Each directory of testdata holds histories that a real server recorded. A
// user's cluster may be in the middle of any of them, so none is ever changed.
// After a change under workflow.GetVersion, add a directory:
//
//	go test ./test/e2e -run TestHistoriesReplay -record v2
func TestRecordedHistoriesReplay(t *testing.T) {
	paths, err := filepath.Glob("testdata/*/*.json.gz")
	require.NoError(t, err)
	var kinds []string
	for _, path := range paths {
		recorded := readHistory(t, path)
		kinds = append(kinds, recorded.GetEvents()[0].GetWorkflowExecutionStartedEventAttributes().GetWorkflowType().GetName())
		assert.NoError(t, replay(recorded, Register), path)
	}

	var registered typeNames
	Register(&registered)
	slices.Sort(kinds)
	assert.ElementsMatch(t, registered.names, slices.Compact(kinds), "every workflow has a history")
}

func TestReplayCatchesAChangeOfOrder(t *testing.T) {
	err := replay(readHistory(t, "testdata/v1/job-create.json.gz"), func(registry worker.WorkflowRegistry) {
		registry.RegisterWorkflowWithOptions(func(ctx workflow.Context, order record.Order) (record.Result, error) {
			_ = workflow.Sleep(ctx, readHeartbeat)
			return v1.Job(ctx, order)
		}, workflow.RegisterOptions{Name: record.ApplyWorkflow})
	})
	assert.ErrorContains(t, err, "TMPRL1100") // the SDK's code for non-determinism
}

func replay(recorded *history.History, register func(worker.WorkflowRegistry)) error {
	replayer := worker.NewWorkflowReplayer()
	register(replayer)
	started := recorded.GetEvents()[0].GetWorkflowExecutionStartedEventAttributes()
	return replayer.ReplayWorkflowHistoryWithOptions(zaplog.Temporal(zap.NewNop()), recorded, worker.ReplayWorkflowHistoryOptions{
		OriginalExecution: workflow.Execution{ID: started.GetWorkflowId(), RunID: started.GetOriginalExecutionRunId()},
	})
}

func readHistory(t *testing.T, path string) *history.History {
	t.Helper()
	file, err := os.Open(path)
	require.NoError(t, err)
	defer func() { assert.NoError(t, file.Close()) }()
	text, err := gzip.NewReader(file)
	require.NoError(t, err)
	recorded, err := client.HistoryFromJSON(text, client.HistoryJSONOptions{})
	require.NoError(t, err)
	return recorded
}

// typeNames is a registry that only notes what is registered.
type typeNames struct {
	worker.WorkflowRegistry
	names []string
}

func (n *typeNames) RegisterWorkflowWithOptions(_ any, options workflow.RegisterOptions) {
	n.names = append(n.names, options.Name)
}
