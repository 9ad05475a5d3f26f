package e2e

import (
	"bytes"
	"compress/gzip"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/taskqueue/v1"
	"go.temporal.io/api/temporalproto"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
	"go.uber.org/zap"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/sim"
	"github.com/slipway/slipway/internal/eventlog/pages"
	"github.com/slipway/slipway/internal/notify"
	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/internal/zaplog"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
	"github.com/slipway/slipway/test/internal/cli"
	"github.com/slipway/slipway/workflows"
)

var recordIn = flag.String("record", "", "save the histories in this new `directory` under workflows/testdata")

// TestHistoriesReplay takes every workflow down each of its main paths, and
// replays what the server recorded. With -record it makes the fixtures of package workflows.
func TestHistoriesReplay(t *testing.T) {
	s := newSite(t, sim.Options{Speed: fast, Faults: []string{"oci-register-timeout"}})
	s.accounts(brisk + "notify: [{file: events.jsonl}]\n")
	s.Setenv("SLIPWAY_USER", "operator")
	s.Serve()
	engine := s.temporal()
	histories := map[string]*history.History{}
	// keepJob keeps a job's run, and the run of its cluster that admitted it.
	keepJob := func(name string, job record.Job, c *spec.Cluster) {
		histories["job-"+name] = engine.closedHistory(record.JobID(c.Metadata.Name), job.RunID)
		histories["cluster-"+name] = engine.closedHistory(record.ClusterID(c.Metadata.Name), job.ClusterRunID)
	}
	keepLastJob := func(name string, c *spec.Cluster) {
		keepJob(name, *engine.awaitRecord(c, "its job's end", func(rec record.Record) bool { return rec.Running == nil }).LastJob(), c)
	}

	shop, mended := example(t, "ibm"), incident(t, "oci-register-timeout")
	s.apply(shop, mended)
	keepLastJob("create", shop)
	keepLastJob("node-repair", mended)
	require.Len(t, s.writes(mended, "node replace"), 1)

	// A rollout that waits for approval, and then soaks.
	mended.Spec.Pools[0].Labels = map[string]string{"tier": "next"}
	waves := s.Write("rollout.yaml", "apiVersion: slipway/v1\nkind: Rollout\nmetadata: {name: relabel}\n"+
		"spec: {waves: [{name: all, approve: true, soak: 100ms}]}\n")
	s.Run(append(s.applying(mended), "--rollout", waves, "--detach")...).Expect(0)
	s.Run("rollout", "approve", "relabel", "--reason", "a trial").Expect(0)
	histories["rollout"] = engine.closedHistory(record.RolloutID("relabel"), "")
	keepLastJob("staged", mended)

	// Enough requests make a run continue as new without a job.
	idle := engine.openRun(mended)
	for engine.openRun(mended) == idle {
		_, err := engine.slipway().Pause(t.Context(), mended.Metadata.Name, "an audit", 0)
		require.NoError(t, err)
		_, err = engine.slipway().Resume(t.Context(), mended.Metadata.Name)
		require.NoError(t, err)
	}
	histories["cluster-continue-as-new"] = engine.closedHistory(record.ClusterID(mended.Metadata.Name), idle)

	s.apply(reconciled(shop, spec.Repair))
	keepLastJob("schedule", shop)
	s.drift(shop, simclient.Drift{Action: "remove-addon", Addon: shop.Spec.Addons[0].Name})
	engine.awaitRecord(shop, "a repair", func(rec record.Record) bool { return rec.LastJob().Kind == record.Repair })
	keepLastJob("scheduled-repair", shop)

	// The job is cancelled while its create is unanswered, so the next must let that settle.
	shop.Spec.Pools[0].Name = "renamed"
	created := s.hold(s.afterWrites(1))
	cancelled := s.Start(s.applying(shop)...)
	s.reach(created, cancelled)
	s.Run("cancel", shop.Metadata.Name).Expect(0)
	created.release()
	cancelled.Wait().Expect(1)
	keepLastJob("cancel", shop)

	s.sim.Inject(simclient.Fault{Name: "nodes-always-fail"})
	shop.Spec.Pools[0].SizePerZone = new(2)
	s.Run(s.applying(shop)...).Expect(1)
	keepLastJob("failure", shop)

	export := s.Write("export.json", s.Run("state", "export", mended.Metadata.Name).Expect(0).Stdout)
	s.Run("discover", "--cloud", "oci", "--account", "sim", "--region", mended.Spec.Region).Expect(0)
	s.Run("doctor").Expect(0)
	// end keeps the last job of a cluster, after which no record says which runs those were.
	end := func(name string, c *spec.Cluster, args ...string) {
		clusterRun := engine.openRun(c)
		job := s.JSON(append(args, c.Metadata.Name, "--yes")...).Expect(0).Cluster(c.Metadata.Name).Job
		keepJob(name, record.Job{RunID: job.RunID, ClusterRunID: clusterRun}, c)
	}
	end("forget", mended, "forget", "--keep-markers")
	s.Run("state", "import", export).Expect(0)
	histories["cluster-import"] = engine.history(record.ClusterID(mended.Metadata.Name), "")
	end("destroy", mended, "destroy")

	engine.keepEventHistories(histories)
	for _, kind := range []string{
		record.PlanWorkflow, record.ReconcileWorkflow, record.DiscoverWorkflow, record.DoctorWorkflow,
		notify.ProbeWorkflow,
	} {
		histories[strings.ToLower(kind)] = await(s, "a run of "+kind, func() (*history.History, bool) {
			runs := engine.runs(fmt.Sprintf("WorkflowType = '%s' AND ExecutionStatus = 'Completed'", kind))
			if len(runs) == 0 {
				return nil, false
			}
			return engine.history(runs[0].GetExecution().GetWorkflowId(), runs[0].GetExecution().GetRunId()), true
		})
	}

	for name, recorded := range histories {
		anonymize(t, recorded)
		recorded = proto.CloneOf(recorded) // a replay writes each upsert into the start's search attributes
		replayer := worker.NewWorkflowReplayer()
		workflows.Register(replayer)
		started := recorded.GetEvents()[0].GetWorkflowExecutionStartedEventAttributes()
		assert.NoError(t, replayer.ReplayWorkflowHistoryWithOptions(zaplog.Temporal(zap.NewNop()), recorded, worker.ReplayWorkflowHistoryOptions{
			OriginalExecution: workflow.Execution{ID: started.GetWorkflowId(), RunID: started.GetOriginalExecutionRunId()},
		}), name)
	}
	if *recordIn != "" && !t.Failed() {
		save(t, histories, s.StateDir)
	}
}

// keepEventHistories adds those of the log and its sinks. It starts by hand what only a failure would.
func (e temporal) keepEventHistories(histories map[string]*history.History) {
	t := e.site.t
	pageful := make([]record.Event, pages.Bytes/1000)
	for i := range pageful {
		pageful[i] = record.Event{
			ID: fmt.Sprint(i), Type: record.JobFailed, Time: time.Now(), Message: strings.Repeat("x", 1000),
			Backfilled: true,
		}
	}
	options := client.StartWorkflowOptions{ID: "append/0", TaskQueue: record.Queue}
	_, err := e.ExecuteWorkflow(t.Context(), options, "AppendEvents", pageful)
	require.NoError(t, err)
	histories["append"] = e.closedHistory(options.ID, "")

	page := await(e.site, "a page of the log", func() (string, bool) {
		runs := e.runs(fmt.Sprintf("WorkflowType = '%s'", pages.PageWorkflow))
		if len(runs) == 0 {
			return "", false
		}
		return runs[0].GetExecution().GetWorkflowId(), true
	})
	require.NoError(t, e.SignalWorkflow(t.Context(), page, "", pages.ExpireSignal, nil))
	histories["event-page"] = e.closedHistory(page, "")
	sealer := await(e.site, "the run that sealed the page", func() (string, bool) {
		for _, run := range e.runs(fmt.Sprintf("WorkflowType = '%s'", pages.HeadWorkflow)) {
			// A page's id ends as that of the run does.
			if id := run.GetExecution().GetRunId(); strings.HasSuffix(id, page[strings.LastIndex(page, "-")+1:]) {
				return id, true
			}
		}
		return "", false
	})
	histories["event-log"] = e.history(pages.HeadID, sealer)

	outage := notify.Outage{Cloud: spec.OCI, Account: "another"}
	for _, cause := range []*cloud.Error{cloud.Errorf(cloud.Transient, "no answer"), nil} {
		health := notify.Health{Region: "us-ashburn-1", Error: cause, Calm: time.Millisecond}
		_, err := e.SignalWithStartWorkflow(t.Context(), outage.ID(), notify.HealthSignal, health,
			client.StartWorkflowOptions{TaskQueue: record.Queue}, notify.OutageWorkflow, outage)
		require.NoError(t, err)
	}
	histories["outage"] = e.closedHistory(outage.ID(), "")
	histories["notify"] = e.history(notify.WorkflowID("events.jsonl"), "")
}

func (e temporal) openRun(c *spec.Cluster) string {
	e.site.t.Helper()
	described, err := e.DescribeWorkflowExecution(e.site.t.Context(), record.ClusterID(c.Metadata.Name), "")
	require.NoError(e.site.t, err)
	return described.GetWorkflowExecutionInfo().GetExecution().GetRunId()
}

// closedHistory waits for a run to end.
func (e temporal) closedHistory(id, runID string) *history.History {
	e.site.t.Helper()
	_, err := e.GetWorkflowHistory(e.site.t.Context(), id, runID, true, enums.HISTORY_EVENT_FILTER_TYPE_CLOSE_EVENT).Next()
	require.NoError(e.site.t, err)
	return e.history(id, runID)
}

// anonymize takes out what the SDK says of the machine: identities, and the names of sticky queues.
func anonymize(t *testing.T, recorded *history.History) {
	require.NoError(t, protorange.Range(recorded.ProtoReflect(), func(path protopath.Values) error {
		message, ok := path.Index(-1).Value.Interface().(protoreflect.Message)
		if !ok {
			return nil
		}
		fields := message.Descriptor().Fields()
		if identity := fields.ByName("identity"); identity != nil {
			message.Clear(identity)
		}
		if queue, ok := message.Interface().(*taskqueue.TaskQueue); ok && queue.GetKind() == enums.TASK_QUEUE_KIND_STICKY {
			queue.Name = "sticky"
		}
		return nil
	}))
}

// save never overwrites: a release must go on replaying the histories of those before it.
func save(t *testing.T, histories map[string]*history.History, stateDir string) {
	host, err := os.Hostname()
	require.NoError(t, err)
	dir := cli.Path("workflows", "testdata", *recordIn)
	require.NoDirExists(t, dir)
	require.NoError(t, os.MkdirAll(dir, 0o755))
	for name, recorded := range histories {
		text, err := temporalproto.CustomJSONMarshalOptions{Indent: " "}.Marshal(recorded)
		require.NoError(t, err)
		raw, err := recorded.Marshal()
		require.NoError(t, err)
		for _, private := range []string{"@" + host, host + ":", filepath.Dir(stateDir), cli.Path()} {
			require.False(t, bytes.Contains(raw, []byte(private)), "%s holds %q", name, private)
		}
		var packed bytes.Buffer
		packer := gzip.NewWriter(&packed)
		_, err = packer.Write(text)
		require.NoError(t, errors.Join(err, packer.Close()))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name+".json.gz"), packed.Bytes(), 0o644))
	}
}
