package worker_test

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/worker"
)

func TestAWriterTakesReadersAndRefusesWriters(t *testing.T) {
	config := newConfig(t)
	host := connect(t, config, worker.Writer)
	assert.True(t, host.Hosted)
	assert.False(t, host.Lasting)
	assert.NotEmpty(t, host.UI)

	for _, role := range []worker.Role{worker.Writer, worker.Detacher, worker.Server} {
		err := refusal(t, config, role)
		assert.ErrorIs(t, err, worker.ErrBusy)
		assert.ErrorContains(t, err, "slipway serve")
	}
	guest := connect(t, config, worker.Reader)
	assert.False(t, guest.Hosted)
	assert.False(t, guest.Lasting)
	assert.Equal(t, []string{host.Name, host.UI}, []string{guest.Name, guest.UI})

	closed := background(func() error { return host.Close(t.Context()) })
	stillGoing(t, closed)
	assert.NotEmpty(t, plan(t, guest, example(t, "shop")).Approval.Steps, "the host lingers with its workers")
	require.NoError(t, guest.Close(t.Context()))
	ended(t, closed)
}

func TestAnInterruptedHostDoesNotLingerAndItsGuestIsTold(t *testing.T) {
	config := newConfig(t)
	host := connect(t, config, worker.Lister)
	guest := connect(t, config, worker.Reader)
	interrupted, interrupt := context.WithCancel(t.Context())
	interrupt()
	ended(t, background(func() error { return host.Close(interrupted) }))

	_, err := ask(guest).List(t.Context())
	assert.ErrorContains(t, err, "the command that hosted the engine has ended")
}

func TestAWriterWaitsForAReader(t *testing.T) {
	config := newConfig(t)
	reader := connect(t, config, worker.Reader)
	assert.Empty(t, reader.UI)
	assert.NoDirExists(t, filepath.Join(config.StateDir, "sim"), "nothing has named the sim account")
	assert.ErrorIs(t, refusal(t, config, worker.Detacher), worker.ErrBusy)

	var writer *worker.Engine
	connected := background(func() (err error) {
		writer, err = worker.Connect(t.Context(), config, worker.Writer)
		return err
	})
	stillGoing(t, connected)
	require.NoError(t, reader.Close(t.Context()))
	ended(t, connected)
	assert.True(t, writer.Hosted)
	require.NoError(t, writer.Close(t.Context()))
}

func TestOneCommandWritesOnlyWhatItWasAskedAndTheNextSeesIt(t *testing.T) {
	config := newConfig(t)
	first := connect(t, config, worker.Writer)
	require.NoError(t, first.Work("asked"))
	submit(t, first, example(t, "other"))
	await(t, first, "asked", submit(t, first, example(t, "asked")))
	clusters := simclient.Client{T: t, URL: read(t, config.StateDir, "sim.url")}.Resources("cluster")
	require.Len(t, clusters, 1)
	assert.Equal(t, "asked", clusters[0].Name)
	require.NoError(t, first.Close(t.Context()))

	next := connect(t, config, worker.Lister)
	listed, err := ask(next).List(t.Context())
	require.NoError(t, err)
	require.Len(t, listed, 2)
	assert.Equal(t, []record.State{record.StateReady, record.StateApplying}, []record.State{listed[0].State, listed[1].State})

	guest := connect(t, config, worker.Reader)
	rec, err := ask(guest).Record(t.Context(), "asked")
	require.NoError(t, err)
	kubeconfig, err := guest.Kubeconfig(t.Context(), rec)
	require.NoError(t, err)
	assert.Contains(t, string(kubeconfig), "kind: Config")
}

func TestServe(t *testing.T) {
	config := newConfig(t)
	config.MetricsListen = freeAddress(t)
	server := connect(t, config, worker.Server)
	assert.ErrorContains(t, refusal(t, config, worker.Server), "already running")

	detacher := connect(t, config, worker.Detacher)
	assert.True(t, detacher.Lasting)
	assert.False(t, detacher.Hosted)
	job := submit(t, detacher, example(t, "shop"))
	require.NoError(t, detacher.Close(t.Context()))
	writer := connect(t, config, worker.Writer)
	await(t, writer, "shop", job)

	status, _ := get(t, "http://"+config.MetricsListen+"/healthz")
	assert.Equal(t, http.StatusOK, status)
	_, metrics := get(t, "http://"+config.MetricsListen+"/metrics")
	for _, line := range []string{
		`slipway_jobs_total{kind="apply",outcome="succeeded"} 1`,
		`slipway_step_duration_seconds_count{action="create",outcome=`,
		`slipway_cloud_calls_total{account="sim",cloud="oci",method="POST",status=`,
		`slipway_queue_wait_seconds_count{task_queue="slipway-v2`,
		`slipway_clusters{state="ready"} 1`,
		`slipway_drifted_clusters 0`,
		`slipway_cluster_state{account="sim",cloud="oci",cluster="shop",region=`,
	} {
		assert.Contains(t, metrics, line)
	}

	ended(t, background(func() error { return server.Close(t.Context()) }))
	connect(t, config, worker.Server)
	rec, err := ask(writer).Record(t.Context(), "shop")
	require.NoError(t, err, "a command follows serve to its new port")
	assert.True(t, rec.Exists())
}

func TestWhatAKilledServerLeftMisleadsNobody(t *testing.T) {
	config := newConfig(t)
	require.NoError(t, os.Mkdir(config.StateDir, 0o700))
	for name, content := range map[string]string{
		"host.lock": "", "open.lock": "", "sim.lock": "",
		"host.json":        `{"pid":1,"writes":true,"lasting":true}`,
		"sim.url":          "http://" + freeAddress(t),
		worker.ProfileFile: "[profile.default]\naddress = '" + freeAddress(t) + "'\n",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(config.StateDir, name), []byte(content), 0o600))
	}
	assert.ErrorIs(t, refusal(t, config, worker.Detacher), worker.ErrBusy)
	e := connect(t, config, worker.Reader)
	assert.True(t, e.Hosted)
	assert.Empty(t, plan(t, e, example(t, "shop")).Unknown)
}

func TestBadSettingsStartNoEngine(t *testing.T) {
	file := filepath.Join(t.TempDir(), "accounts.yaml")
	require.NoError(t, os.WriteFile(file, []byte("apiVersion: slipway/v1\nkind: Accounts\naccounts: {prod: {ibn: {}}}\n"), 0o600))
	for want, spoil := range map[string]func(*testing.T, *worker.Config){
		"accounts.yaml:3":                func(_ *testing.T, c *worker.Config) { c.Accounts = file },
		"cannot read the accounts file":  func(t *testing.T, _ *worker.Config) { t.Setenv("SLIPWAY_ACCOUNTS", file+".missing") },
		"SLIPWAY_SIM_FAULTS":             func(t *testing.T, _ *worker.Config) { t.Setenv("SLIPWAY_SIM_FAULTS", "ibm-false-404, nonsense") },
		"SLIPWAY_SIM_URL":                func(t *testing.T, _ *worker.Config) { t.Setenv("SLIPWAY_SIM_URL", "127.0.0.1:8600") },
		"cannot use the state directory": func(_ *testing.T, c *worker.Config) { c.StateDir = file },
		"has no namespace":               func(_ *testing.T, c *worker.Config) { c.Namespace = "prod" },
		"cannot serve metrics":           func(_ *testing.T, c *worker.Config) { c.MetricsListen = "9090" },
		"cannot be negative":             func(_ *testing.T, c *worker.Config) { c.Workers = -1 },
		"hosts an engine of its own":     func(t *testing.T, c *worker.Config) { c.Address = freeAddress(t) },
	} {
		t.Run(want, func(t *testing.T) {
			config := newConfig(t)
			spoil(t, &config)
			assert.ErrorContains(t, refusal(t, config, worker.Server), want)
			assert.NoFileExists(t, filepath.Join(config.StateDir, "temporal.db"))
		})
	}

	config := newConfig(t)
	assert.ErrorIs(t, refusal(t, config, worker.Detacher), worker.ErrBusy)
	assert.NoDirExists(t, config.StateDir)
}
