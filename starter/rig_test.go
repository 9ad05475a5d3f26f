package starter

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/engine"
	"github.com/slipway/slipway/internal/notify"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
	"github.com/slipway/slipway/starter/internal/result"
	"github.com/slipway/slipway/starter/internal/view"
	"github.com/slipway/slipway/worker"
)

// rig runs commands in process, against an engine that answers from tables.
type rig struct {
	client // what a test does not expect panics
	t      *testing.T
	dir    string

	stdin               string
	interactive, hosted bool
	name                string
	connectErr          error
	// previews default to a plan that creates the cluster, and ends to success.
	previews map[string]record.Preview
	ends     map[string]record.Report
	records  map[string]record.Record
	verdicts map[string]record.Verdict
	// unreadable holds why a record cannot be read.
	unreadable map[string]*cloud.Error
	sinks      []notify.Status
	// onAwait, if set, runs first and may block.
	onAwait func(context.Context)

	mu                sync.Mutex
	configs           []worker.Config
	roles             []worker.Role
	worked, submitted []string
	confirmed         []string
	goals             []record.Goal
	events            []record.Event
}

var createCluster = record.Step{ID: record.ClusterStep, Action: record.Create}

func newRig(t *testing.T) *rig {
	r := &rig{
		t: t, dir: t.TempDir(), name: "embedded in /state", previews: map[string]record.Preview{}, ends: map[string]record.Report{},
		records: map[string]record.Record{}, verdicts: map[string]record.Verdict{},
	}
	t.Setenv("SLIPWAY_STATE_DIR", r.dir)
	for _, name := range []string{"TEMPORAL_ADDRESS", "TEMPORAL_PROFILE", "SLIPWAY_LOG_LEVEL"} {
		t.Setenv(name, "")
	}
	return r
}

func (r *rig) newApp() *app {
	stream := func() *view.Stream { return &view.Stream{Writer: &bytes.Buffer{}, Now: time.Now} }
	return &app{
		in: strings.NewReader(r.stdin), out: stream(), log: stream(), interactive: r.interactive, config: worker.Config{Version: "v1.2.3"},
		connect: func(_ context.Context, config worker.Config, role worker.Role) (*session, error) {
			r.configs, r.roles = append(r.configs, config), append(r.roles, role)
			return &session{client: r, connection: r, name: r.name, hosted: r.hosted, lasting: !r.hosted}, r.connectErr
		},
	}
}

type ran struct {
	t              *testing.T
	code           int
	stdout, stderr string
}

func (r *rig) run(args ...string) ran { return r.runIn(r.t.Context(), args...) }

func (r *rig) runIn(ctx context.Context, args ...string) ran {
	a := r.newApp()
	code := a.run(ctx, args)
	return ran{r.t, code, fmt.Sprint(a.out.Writer), fmt.Sprint(a.log.Writer)}
}

func (r ran) expect(code int) ran {
	r.t.Helper()
	require.Equal(r.t, code, r.code, "stdout:\n%s\nstderr:\n%s", r.stdout, r.stderr)
	return r
}

// report checks what every report promises.
func (r ran) report() (report result.Report) {
	r.t.Helper()
	require.NoError(r.t, json.Unmarshal([]byte(r.stdout), &report), r.stdout)
	require.Equal(r.t, 1, report.FormatVersion)
	require.NotNil(r.t, report.Clusters)
	for _, cluster := range report.Clusters {
		require.NotNil(r.t, cluster.Steps)
	}
	return report
}

func (r ran) states() (states []record.State) {
	r.t.Helper()
	for _, cluster := range r.report().Clusters {
		states = append(states, cluster.State)
	}
	return states
}

func specText(name string) string {
	return fmt.Sprintf(`---
apiVersion: slipway/v1
kind: Cluster
metadata: {name: %[1]s, labels: {app: %[1]s, env: test}}
spec:
  cloud: ibm
  account: sim
  region: us-south
  version: "1.34"
  ibm: {vpc: r006-example}
  pools: [{name: web, flavor: bx2.4x16, sizePerZone: 2, zones: [{name: us-south-1, subnet: 0717-example}]}]
`, name)
}

// file writes a cluster file.
func (r *rig) file(names ...string) string {
	var text strings.Builder
	for _, name := range names {
		text.WriteString(specText(name))
	}
	path := filepath.Join(r.t.TempDir(), "clusters.yaml")
	require.NoError(r.t, os.WriteFile(path, []byte(text.String()), 0o600))
	return path
}

// remember gives the engine a cluster whose one job has succeeded.
func (r *rig) remember(name string, change func(*record.Record)) {
	clusters, err := spec.Load([]string{"-"}, false, strings.NewReader(specText(name)))
	require.NoError(r.t, err)
	rec := record.Record{
		Name: name, Owner: "owner", Revision: 1, Spec: clusters[0],
		Location: record.Location{Cloud: spec.IBM, Region: "us-south", Name: name},
		Jobs:     []record.Job{{Number: 1, Kind: record.Apply, Report: record.Report{Outcome: record.Succeeded}}},
	}
	if change != nil {
		change(&rec)
	}
	r.records[name] = rec
}

func running(kind record.Kind) *record.Job {
	return &record.Job{Number: 2, Kind: kind, By: "ci", Started: time.Now(), Report: record.Report{Outcome: record.Running}}
}

func planOf(steps ...record.Step) record.Preview {
	return record.Preview{Approval: record.Approval{Steps: steps}}
}

func (r *rig) Plan(_ context.Context, goals []record.Goal, _ func(int)) (previews []record.Preview, _ error) {
	r.goals = append(r.goals, goals...)
	for _, goal := range goals {
		preview, ok := r.previews[goal.Name]
		if !ok {
			preview = planOf(createCluster)
		}
		if preview.Name = goal.Name; goal.Spec != nil {
			preview.Approval.Digest = goal.Spec.Digest()
		}
		previews = append(previews, preview)
	}
	return previews, nil
}

func (r *rig) Submit(_ context.Context, goal record.Goal, _ record.Approval) (record.Admission, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.submitted = append(r.submitted, goal.Name)
	slices.Sort(r.submitted)
	return record.Admission{Job: running(goal.Kind)}, nil
}

func (r *rig) Await(ctx context.Context, name string, job record.Job) (record.Job, error) {
	if r.onAwait != nil {
		r.onAwait(ctx)
	}
	job.Report = r.ends[name]
	job.Outcome = cmp.Or(job.Outcome, record.Succeeded)
	return job, ctx.Err()
}

func (r *rig) Live(_ context.Context, _ string, job record.Job) (engine.Live, error) {
	return engine.Live{Job: job}, nil
}

func (r *rig) Cancel(_ context.Context, name string) (*record.Job, error) {
	return r.records[name].Running, nil
}

func (r *rig) Reconcile(_ context.Context, name string) (record.Verdict, error) {
	return r.verdicts[name], nil
}

func (r *rig) Records(_ context.Context, names []string) (records []record.Record, _ error) {
	for _, name := range names {
		rec := r.records[name]
		rec.Name = name
		records = append(records, rec)
	}
	return records, nil
}

func (r *rig) Lookups(ctx context.Context, names []string) (found []engine.Lookup, _ error) {
	records, err := r.Records(ctx, names)
	for _, rec := range records {
		found = append(found, engine.Lookup{Record: rec, Error: r.unreadable[rec.Name]})
	}
	return found, err
}

func (r *rig) CheckSpecs(_ context.Context, specs []spec.Cluster) ([]*cloud.Error, error) {
	return make([]*cloud.Error, len(specs)), nil
}

func (r *rig) Confirm(_ context.Context, name string, _ record.Job) error {
	r.confirmed = append(r.confirmed, name)
	return nil
}

func (r *rig) List(context.Context) (all []engine.Status, _ error) {
	for _, rec := range r.records {
		all = append(all, engine.Status{Summary: rec.Summary()})
	}
	slices.SortFunc(all, func(a, b engine.Status) int { return strings.Compare(a.Name, b.Name) })
	return all, nil
}

func (r *rig) Work(names ...string) error {
	r.worked = append(r.worked, names...)
	return nil
}

func (r *rig) Kubeconfig(context.Context, record.Record) ([]byte, error) {
	return []byte("kind: Config\n"), nil
}

func (r *rig) Close(context.Context) error { return nil }
