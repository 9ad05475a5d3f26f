//go:build distributed

package distributed

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/internal/stack"
	"github.com/slipway/slipway/test/internal/cli"
)

const (
	clusters = 100
	// frozen outlasts the sim account's heartbeat timeout and settle time together, and a workflow task's timeout.
	frozen = 15 * time.Second
)

// made is what each cloud's example makes. Addons that a cloud installs by itself are not counted.
var made = map[string]map[string]int{
	"ibm":    {"cluster": 1, "pool": 2, "addon": 1, "node": 5},
	"oci":    {"cluster": 1, "pool": 2, "addon": 2, "node": 5},
	"huawei": {"cluster": 1, "pool": 3, "addon": 2, "node": 5},
	"otc":    {"cluster": 1, "pool": 3, "addon": 2, "node": 5},
	"vkcs":   {"cluster": 1, "pool": 3, "addon": 1, "node": 5},
}

var usage = regexp.MustCompile(`(?m)^process_(resident_memory_bytes|cpu_seconds_total) .*`)

func TestAFleetConvergesWhileEveryPartBreaks(t *testing.T) {
	servers := startStack(t)
	env := cli.New(t)
	env.Patience = patience
	env.Setenv("TEMPORAL_ADDRESS", servers.Address)
	_, url := env.Sim()
	sim := simclient.Client{T: t, URL: url}
	assert.Contains(t, env.Run("plan", "-f", cli.Path("examples/ibm.yaml")).Expect(1).Stderr, "no live worker")

	workers := []*worker{startWorker(t, env, servers, "worker-1"), startWorker(t, env, servers, "worker-2")}
	// Slow writes make it likely that a blow finds some in flight, which then land with nobody to hear of it.
	sim.Inject(simclient.Fault{Kind: "delay", Writes: true, DelayMillis: 300})
	blows := []struct {
		what   string
		strike func()
	}{
		{"killed the first worker", workers[0].replace},
		{"froze the second worker", func() {
			workers[1].Signal(syscall.SIGSTOP)
			time.Sleep(frozen)
			workers[1].Signal(syscall.SIGCONT)
		}},
		{"killed the second worker", workers[1].replace},
		{"killed Temporal", func() { crash(t, servers.Temporal, 0) }},
		{"crashed PostgreSQL", func() { crash(t, servers.Postgres, 3*time.Second) }},
	}

	// Each blow has a wave of clusters of its own, so that it finds work under way however fast the machine is.
	var names []string
	var applies []*cli.Process
	began := time.Now()
	for i, blow := range blows {
		dir := fmt.Sprintf("fleet/%d", i)
		wave, all := writeWave(t, env, dir, len(names), clusters/len(blows))
		eventually(t, "the engine is back", func() bool { return env.Run("plan", "-f", dir).Code == 0 })
		apply := env.Start("apply", "-f", dir, "--yes")
		names, applies = append(names, wave...), append(applies, apply)

		var existing int
		eventually(t, "a third of the wave is made", func() bool {
			select {
			case <-apply.Done():
				t.Fatalf("apply ended before we %s: %s", blow.what, apply.Wait())
			default:
			}
			existing = len(slices.DeleteFunc(sim.Resources(), func(r simclient.Resource) bool {
				return r.Preinstalled || !slices.Contains(wave, r.Cluster)
			}))
			return 3*existing >= all
		})
		require.Less(t, existing, all, "nothing was left to make when we %s", blow.what)
		t.Logf("%s at %s, with %d of its wave's %d resources made", blow.what, time.Since(began).Round(time.Second), existing, all)
		blow.strike()
	}

	for _, apply := range applies {
		apply.Wait().Expect(0)
	}
	require.Len(t, names, clusters)
	t.Logf("converged in %s, with %d calls to the clouds", time.Since(began).Round(time.Second), sim.Totals().Count)
	assertExactlyOnce(t, sim, names)
	env.Run("plan", "-R", "-f", "fleet", "--detailed-exitcode").Expect(0)
	eventually(t, "status shows every cluster ready", func() bool {
		listed := env.JSON("status").Expect(0).Report().Clusters
		return len(listed) == clusters && !slices.ContainsFunc(listed, func(c cli.Cluster) bool { return c.State != "ready" })
	})
	assertTemporalLists(t, []string{"TEMPORAL_ADDRESS=" + servers.Address}, names)

	for _, w := range workers {
		_, metrics := w.get("/metrics")
		assert.Contains(t, metrics, "slipway_cloud_calls_total{", "both workers took part")
		assert.Contains(t, metrics, fmt.Sprintf(`slipway_clusters{state="ready"} %d`, len(names)))
		t.Logf("%s: %q", w.service, usage.FindAllString(metrics, -1))
		for line := range strings.Lines(w.Terminate().Expect(0).Stderr) {
			require.True(t, json.Valid([]byte(line)), "a worker logs JSON, not %s", line)
		}
	}
	assert.Contains(t, env.Run("plan", "-R", "-f", "fleet").Expect(1).Stderr, "no live worker")
}

func TestTheTemporalCLIReachesTheEmbeddedEngine(t *testing.T) {
	env := cli.New(t)
	serve, _ := env.Serve()
	env.Run("apply", "-f", env.Write("shop.yaml", example(t, "ibm", "shop")), "--yes").Expect(0)
	assertTemporalLists(t, []string{"TEMPORAL_CONFIG_FILE=" + filepath.Join(env.StateDir, "temporal.toml")}, []string{"shop"})
	serve.Terminate().Expect(0)
}

// writeWave writes the files of count clusters, evenly across the clouds, and returns their names and how many resources they make.
func writeWave(t *testing.T, env *cli.Env, dir string, first, count int) (names []string, resources int) {
	t.Helper()
	for cloud, kinds := range made {
		for range count / len(made) {
			name := fmt.Sprintf("%s-%02d", cloud, first+len(names))
			env.Write(filepath.Join(dir, name+".yaml"), example(t, cloud, name))
			names, resources = append(names, name), resources+kinds["cluster"]+kinds["pool"]+kinds["addon"]
		}
	}
	return names, resources
}

// example is a cloud's example under another name, with a schedule.
func example(t *testing.T, cloud, name string) string {
	t.Helper()
	text, err := os.ReadFile(cli.Path("examples", cloud+".yaml"))
	require.NoError(t, err)
	return strings.ReplaceAll(string(text), "demo-"+cloud, name) + "  reconcile: {every: 1h}\n"
}

func assertExactlyOnce(t *testing.T, sim simclient.Client, names []string) {
	t.Helper()
	type key struct{ cluster, kind, name string }
	want, have := map[key]int{}, map[key]int{}
	for _, name := range names {
		cloud, _, _ := strings.Cut(name, "-")
		for kind, count := range made[cloud] {
			want[key{cluster: name, kind: kind}] = count
		}
	}
	for _, resource := range sim.Resources() {
		if !resource.Preinstalled {
			have[key{cluster: resource.Cluster, kind: resource.Kind}]++
		}
		if resource.Kind == "pool" {
			have[key{cluster: resource.Cluster, kind: "node"}] += resource.Nodes
		}
	}
	assert.Equal(t, want, have)

	// Nor was anything made twice and cleared away.
	created := map[key]int{}
	for _, event := range sim.Events() {
		assert.False(t, event.Disruptive, "%+v", event)
		if what := (key{event.Cluster, event.Kind, event.Name}); event.Action == "create" {
			created[what]++
			assert.Equal(t, 1, created[what], "creates of %+v", what)
		}
	}
	assert.GreaterOrEqual(t, len(created), len(names))
}

// assertTemporalLists checks that Temporal's own CLI shows one job and one schedule for each cluster.
func assertTemporalLists(t *testing.T, variables, names []string) {
	t.Helper()
	var jobs []struct{ Execution struct{ WorkflowID string } }
	var schedules []struct{ ScheduleID string }
	list := func(into any, args ...string) {
		require.NoError(t, json.Unmarshal(temporalCLI(t, variables, append(args, "--output", "json")...), into))
	}
	eventually(t, "Temporal's index has caught up", func() bool {
		list(&jobs, "workflow", "list", "--query", "WorkflowType = 'Apply' AND ExecutionStatus = 'Completed'")
		list(&schedules, "schedule", "list")
		return min(len(jobs), len(schedules)) >= len(names)
	})
	var want, have []string
	for _, name := range names {
		want = append(want, "job/"+name, "reconcile/"+name)
	}
	for _, job := range jobs {
		have = append(have, job.Execution.WorkflowID)
	}
	for _, schedule := range schedules {
		have = append(have, schedule.ScheduleID)
	}
	assert.ElementsMatch(t, want, have)
}

// worker is a `slipway worker` with the compose file's arguments.
type worker struct {
	*cli.Process
	t                *testing.T
	env              *cli.Env
	servers          *stack.Stack
	service, metrics string
}

func startWorker(t *testing.T, env *cli.Env, servers *stack.Stack, service string) *worker {
	t.Helper()
	port, err := stack.FreePort()
	require.NoError(t, err)
	w := &worker{t: t, env: env, servers: servers, service: service, metrics: "127.0.0.1:" + port}
	w.start()
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("The log of %s ends:\n%s", service, tail(w.Stderr()))
		}
	})
	return w
}

func (w *worker) start() {
	w.t.Helper()
	w.Process = w.env.Start(w.servers.WorkerArgs(w.service, w.metrics)...)
	eventually(w.t, w.service+" is healthy", func() bool {
		select {
		case <-w.Done():
			w.t.Fatalf("%s ended: %s", w.service, w.Wait())
		default:
		}
		status, _ := w.get("/healthz")
		return status == http.StatusOK
	})
}

func (w *worker) replace() {
	w.t.Helper()
	w.Kill()
	w.start()
}

// get returns status 0 if nothing answers.
func (w *worker) get(path string) (status int, body string) {
	reply, err := http.Get("http://" + w.metrics + path)
	if err != nil {
		return 0, ""
	}
	defer func() { _ = reply.Body.Close() }()
	data, err := io.ReadAll(reply.Body)
	require.NoError(w.t, err)
	return reply.StatusCode, string(data)
}
