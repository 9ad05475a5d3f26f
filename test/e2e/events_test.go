package e2e

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/workflowservice/v1"

	"github.com/slipway/slipway/cloud/sim"
	"github.com/slipway/slipway/test/internal/cli"
)

func typesOf(events []cli.Event) (types []string) {
	for _, event := range events {
		types = append(types, event.Type)
	}
	return types
}

// dropClosedWorkflows does what the end of the namespace's retention would.
func (e temporal) dropClosedWorkflows() {
	await(e.site, "only the log to be left", func() (int, bool) {
		for _, run := range e.runs("ExecutionStatus != 'Running'") {
			request := &workflowservice.DeleteWorkflowExecutionRequest{
				Namespace: "default", WorkflowExecution: run.GetExecution(),
			}
			_, _ = e.WorkflowService().DeleteWorkflowExecution(e.site.t.Context(), request) // it may be going already
		}
		left := len(e.runs("WorkflowType IN ('Cluster', 'Apply', 'Destroy', 'Plan', 'Reconcile')"))
		return left, left == 0
	})
}

func TestTheLogOutlivesAClusterItsWorkflowsAndItsEngine(t *testing.T) {
	s := newSite(t, sim.Options{Speed: fast})
	s.Setenv("SLIPWAY_USER", "ci")
	c := small(t, "oci", "shop")
	s.apply(c) // on an engine that ends with the command

	serve, _ := s.Serve()
	follow := s.Start("events", "shop", "--follow", "-o", "json")
	follow.AwaitStdout(regexp.MustCompile(`job.succeeded`))
	s.drift(c, relabel(c))
	for range 2 {
		s.Run("reconcile", "shop", "--detailed-exitcode").Expect(2)
	}
	s.Run(append(s.applying(c), "--reason", "undo a hand edit")...).Expect(0)
	s.Run("pause", "shop", "--freeze").Expect(0)
	s.With("SLIPWAY_USER", "ops").Run("destroy", "shop", "--yes", "--ignore-freeze", "--reason", "retired").Expect(0)
	s.temporal().dropClosedWorkflows()

	events := s.JSON("events", "shop").Expect(0).Events()
	require.Equal(t, []string{
		"job.started", "job.succeeded", "cluster.drifted", "job.started", "job.succeeded", "cluster.recovered",
		"cluster.paused", "job.started", "job.succeeded",
	}, typesOf(events))
	drifted, mended, destroyed := events[2], events[4], events[8]
	assert.Equal(t, "labels.tier", drifted.Drift[0].Field)
	assert.Equal(t, "undo a hand edit", mended.Reason)
	assert.Equal(t, `"web"`, string(mended.Changes[0].To))
	assert.Equal(t, []string{"ops", "retired", "destroyed"}, []string{destroyed.By, destroyed.Reason, destroyed.State})
	assert.Equal(t, []string{"ignore-freeze"}, destroyed.Overrides)

	follow.AwaitStdout(regexp.MustCompile(destroyed.ID + `.*\n`))
	assert.Equal(t, len(events), strings.Count(follow.Interrupt().Expect(0).Stdout, "\n"))
	assert.Equal(t, 1, strings.Count(serve.Terminate().Stderr, `"event":"cluster.drifted"`))

	exported := s.Run("state", "export").Expect(0).Stdout
	elsewhere := s.With("SLIPWAY_STATE_DIR", filepath.Join(t.TempDir(), "state"))
	elsewhere.WithStdin(exported).Run("state", "import", "-").Expect(0)
	for i := range events {
		events[i].Backfilled = true
	}
	assert.Equal(t, events, elsewhere.JSON("events").Expect(0).Events())
}
