package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/sdk/v1"

	"github.com/slipway/slipway/cloud/sim"
	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/internal/step"
	"github.com/slipway/slipway/record"
)

// TestTheWebUIExplainsAStuckJobAndTheFleet asks Temporal what its web UI does.
func TestTheWebUIExplainsAStuckJobAndTheFleet(t *testing.T) {
	s := newSite(t, sim.Options{Speed: fast})
	s.accounts(brisk)
	s.Serve()
	engine := s.temporal()
	stuck, failed, ready := small(t, "oci", "stuck"), small(t, "ibm", "failed"), small(t, "vkcs", "ready")
	s.sim.Inject(simclient.Fault{Name: "no-capacity", Cloud: "oci"})
	s.sim.Inject(simclient.Fault{Name: "nodes-always-fail", Cloud: "ibm"})
	s.Run(append(s.applying(stuck), "--detach")...).Expect(0)
	s.Run(s.applying(failed, ready)...).Expect(1)

	details := await(s, "the job's details to count retries", func() (string, bool) {
		var metadata sdk.WorkflowMetadata
		answer, err := engine.QueryWorkflow(t.Context(), record.JobID("stuck"), "", "__temporal_workflow_metadata")
		if err == nil {
			require.NoError(t, answer.Get(&metadata))
		}
		return metadata.GetCurrentDetails(), strings.Contains(metadata.GetCurrentDetails(), " times, last after")
	})
	assert.Regexp(t, `waiting since \S+ \S+ UTC for `, details)
	assert.Regexp(t, `(?i)last after capacity: .*capacity`, details)

	described, err := engine.DescribeWorkflowExecution(t.Context(), record.JobID("stuck"), "")
	require.NoError(t, err)
	pending := described.GetPendingActivities()[0]
	assert.Equal(t, step.CreatePool, pending.GetActivityType().GetName())
	assert.Greater(t, pending.GetAttempt(), int32(1), "each retry is one of Temporal's")

	const records = "WorkflowType = 'Cluster' AND ExecutionStatus = 'Running' AND "
	for query, want := range map[string]string{
		records + "SlipwayState = 'failed'":                                                       "cluster/failed",
		records + "SlipwayState = 'ready' AND SlipwayAccount = 'sim'":                             "cluster/ready",
		records + fmt.Sprintf("SlipwayCloud = 'oci' AND SlipwayRegion = '%s'", stuck.Spec.Region): "cluster/stuck",
		"SlipwayState = 'retrying'":                                                               "job/stuck",
		"WorkflowType = 'Apply' AND SlipwayState = 'failed' AND SlipwayCloud = 'ibm'":             "job/failed",
	} {
		await(s, query, func() (int, bool) {
			runs := engine.runs(query)
			return len(runs), len(runs) == 1 && runs[0].GetExecution().GetWorkflowId() == want
		})
	}
}
