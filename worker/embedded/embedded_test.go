package embedded

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	sdkworker "go.temporal.io/sdk/worker"
	"go.temporal.io/server/common/primitives"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	health "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"github.com/slipway/slipway/worker"
)

const hostDirVariable = "EMBEDDED_TEST_HOST_DIR"

// TestMain turns the test binary into a host that can be killed. It lives until its input closes.
func TestMain(m *testing.M) {
	dir := os.Getenv(hostDirVariable)
	if dir == "" {
		sdkworker.SetBinaryChecksum("test") // or the first worker hashes the whole executable
		os.Exit(m.Run())
	}
	hosted, err := Start(context.Background(), worker.HostOptions{Dir: dir})
	if err == nil {
		fmt.Println("ready")
		_, _ = io.Copy(io.Discard, os.Stdin)
		err = hosted.Stop()
	}
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

func TestRestartKeepsWorkflowsEvenInAnotherPlace(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "my state?mode=memory#1 %41")
	require.NoError(t, os.Mkdir(dir, 0o755))
	first := host(t, worker.HostOptions{Dir: dir, NoUI: true})
	assert.Empty(t, first.ui)
	greet(t, first)
	add(t, first, "tally", 2)
	ns, err := first.WorkflowService().DescribeNamespace(t.Context(), &workflowservice.DescribeNamespaceRequest{Namespace: "default"})
	require.NoError(t, err)
	assert.Equal(t, 7*24*time.Hour, ns.GetConfig().GetWorkflowExecutionRetentionTtl().AsDuration())
	first.stop()

	assert.NoFileExists(t, filepath.Join(dir, worker.ProfileFile))
	assert.Zero(t, size(filepath.Join(dir, databaseFile+"-wal")))
	for name, mode := range map[string]os.FileMode{".": 0o700, keyFile: 0o600, databaseFile: 0o600} {
		info, err := os.Stat(filepath.Join(dir, name))
		require.NoError(t, err)
		assert.Equal(t, mode, info.Mode().Perm(), name)
	}

	moved := filepath.Join(t.TempDir(), "moved")
	require.NoError(t, os.Rename(dir, moved))
	second := host(t, worker.HostOptions{Dir: moved, Listen: "localhost:0", NoUI: true})
	add(t, second, "tally", 3)
	assert.Equal(t, 5, total(t, second, "tally"))
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		list, err := second.ListWorkflow(context.Background(), &workflowservice.ListWorkflowExecutionsRequest{Query: "WorkflowType = 'Tally'"})
		require.NoError(t, err)
		require.Len(t, list.GetExecutions(), 1)
		assert.Equal(t, "5", string(list.GetExecutions()[0].GetMemo().GetFields()["total"].GetData()))
	}, patience, pace)
}

func TestKilledHostStartsAgainAndPrintsNothing(t *testing.T) {
	dir := t.TempDir()
	var stderr bytes.Buffer
	child := exec.CommandContext(t.Context(), os.Args[0])
	child.Env = append(os.Environ(), hostDirVariable+"="+dir)
	child.Stderr = &stderr
	_, err := child.StdinPipe()
	require.NoError(t, err)
	stdout, err := child.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, child.Start())
	line, err := bufio.NewReader(stdout).ReadString('\n')
	require.NoError(t, err)
	require.Equal(t, "ready\n", line)

	joined := dial(t, dir)
	run, err := joined.ExecuteWorkflow(t.Context(), client.StartWorkflowOptions{TaskQueue: queue}, Greet, "again")
	require.NoError(t, err)
	joined.Close()
	require.NoError(t, child.Process.Kill())
	require.Error(t, child.Wait())
	assert.Empty(t, stderr.String())

	var greeting string
	require.NoError(t, host(t, worker.HostOptions{Dir: dir}).GetWorkflow(t.Context(), run.GetID(), "").Get(t.Context(), &greeting))
	assert.Equal(t, "hello again", greeting)
}

func TestSchedulesFire(t *testing.T) {
	c := host(t, worker.HostOptions{Dir: t.TempDir(), NoUI: true})
	schedule, err := c.ScheduleClient().Create(t.Context(), client.ScheduleOptions{
		ID:     "tick",
		Spec:   client.ScheduleSpec{Intervals: []client.ScheduleIntervalSpec{{Every: time.Second}}},
		Action: &client.ScheduleWorkflowAction{Workflow: Greet, Args: []any{"tick"}, TaskQueue: queue},
	})
	require.NoError(t, err)

	require.EventuallyWithT(t, func(t *assert.CollectT) {
		done, err := c.CountWorkflow(context.Background(), &workflowservice.CountWorkflowExecutionsRequest{
			Query: "WorkflowType = 'Greet' AND ExecutionStatus = 'Completed'",
		})
		require.NoError(t, err)
		assert.GreaterOrEqual(t, done.GetCount(), int64(2))
	}, patience, pace)
	description, err := schedule.Describe(t.Context())
	require.NoError(t, err)
	assert.GreaterOrEqual(t, description.Info.NumActions, 2)
	list, err := c.ScheduleClient().List(t.Context(), client.ScheduleListOptions{})
	require.NoError(t, err)
	assert.True(t, list.HasNext())
	require.NoError(t, schedule.Delete(t.Context()))
}

func TestEveryPortNeedsTheKey(t *testing.T) {
	dir := t.TempDir()
	core, logs := observer.New(zap.DebugLevel)
	c := host(t, worker.HostOptions{Dir: dir, NoUI: true, Logger: zap.New(core)})
	_, err := c.ScheduleClient().GetHandle(t.Context(), "wakes-the-scheduler").Describe(t.Context())
	require.Error(t, err)

	ours, err := loadKey(filepath.Join(dir, keyFile))
	require.NoError(t, err)
	theirs, err := createKey(filepath.Join(t.TempDir(), keyFile))
	require.NoError(t, err)
	showing := func(certificate tls.Certificate) credentials.TransportCredentials {
		return credentials.NewTLS(&tls.Config{
			RootCAs: ours.trusted, ServerName: serverName,
			GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &certificate, nil },
		})
	}
	check := func(address string, with credentials.TransportCredentials) codes.Code {
		conn, err := grpc.NewClient(address, grpc.WithTransportCredentials(with))
		require.NoError(t, err)
		defer func() { _ = conn.Close() }()
		_, err = health.NewHealthClient(conn).Check(t.Context(), &health.HealthCheckRequest{})
		return status.Code(err)
	}

	listeners := logs.FilterMessage("Created gRPC listener").All()
	require.Len(t, listeners, 4)
	assert.Empty(t, logs.FilterLevelExact(zap.InfoLevel).All(), "the server's account of its parts is for debugging")
	for _, entry := range listeners {
		address := entry.ContextMap()["address"].(string)
		require.True(t, strings.HasPrefix(address, "127.0.0.1:"), address)
		assert.Equal(t, codes.OK, check(address, showing(ours.certificate)), "the key")
		assert.Equal(t, codes.Unavailable, check(address, insecure.NewCredentials()), "plaintext")
		assert.Equal(t, codes.Unavailable, check(address, showing(tls.Certificate{})), "no certificate")
		assert.Equal(t, codes.Unavailable, check(address, showing(theirs.certificate)), "another key")
	}
}

func TestWebUIOnlyReads(t *testing.T) {
	c := host(t, worker.HostOptions{Dir: t.TempDir()})
	add(t, c, "plain", 1)
	add(t, c, "cluster/query", 1)

	const workflows = "/api/v1/namespaces/default/workflows/"
	for _, tc := range []struct {
		method, path, host string
		status             int
		body               string
	}{
		{"GET", "/namespaces/default/workflows", "", 200, "<html"},
		{"GET", "/", "localhost:9000", 200, "<html"},
		{"GET", "/render?content=**step**", "", 200, "<strong>step</strong>"},
		{"GET", "/api/v1/settings", "", 200, `"DisableWriteActions":true`},
		{"GET", "/api/v1/settings", "", 200, `"DisableNewsFetch":true,"NotifyOnNewVersion":false`},
		{"GET", workflows + "cluster%2Fquery", "", 200, "Tally"},
		{"POST", workflows + "plain/query/total", "", 200, "queryResult"},
		{"POST", workflows + "plain/terminate", "", 405, ""},
		{"POST", workflows + "new", "", 405, ""},
		{"POST", workflows + "cluster%2Fquery/terminate", "", 403, "read-only"},
		{"GET", workflows + "plain", "rebound.example", 403, "localhost"},
	} {
		request, err := http.NewRequestWithContext(t.Context(), tc.method, c.ui+tc.path, strings.NewReader("{}"))
		require.NoError(t, err)
		request.Host = tc.host
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		body, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		assert.Equal(t, tc.status, response.StatusCode, tc)
		assert.Contains(t, string(body), tc.body, tc)
	}
	description, err := c.DescribeWorkflowExecution(t.Context(), "cluster/query", "")
	require.NoError(t, err)
	assert.Equal(t, enums.WORKFLOW_EXECUTION_STATUS_RUNNING, description.GetWorkflowExecutionInfo().GetStatus())
}

func TestRefusesAddresses(t *testing.T) {
	taken, err := listen("")
	require.NoError(t, err)
	defer func() { _ = taken.Close() }()
	for address, message := range map[string]string{
		taken.Addr().String(): "address already in use",
		"0.0.0.0:0":           "loopback",
		"[::]:0":              "loopback",
		":0":                  "loopback",
		"host.invalid:0":      "loopback",
		"127.0.0.1":           "a port",
		"127.0.0.1:70000":     "a port",
	} {
		dir := t.TempDir()
		for _, opts := range []worker.HostOptions{{Dir: dir, Listen: address}, {Dir: dir, UIListen: address}} {
			_, err := Start(t.Context(), opts)
			assert.ErrorContains(t, err, message, address)
			assert.Empty(t, contents(t, dir))
		}
	}
}

func TestFatalLogBecomesAnError(t *testing.T) {
	s, err := openState(t.Context(), t.TempDir())
	require.NoError(t, err)
	store, err := s.database.connect()
	require.NoError(t, err)
	taken, err := listen("")
	require.NoError(t, err)
	defer func() { _ = taken.Close() }()
	at := addresses{}
	for _, service := range []primitives.ServiceName{primitives.FrontendService, primitives.HistoryService, primitives.MatchingService, primitives.WorkerService} {
		at[service] = taken.Addr().(*net.TCPAddr).AddrPort()
	}

	_, err = (&server{key: s.key, store: store, logger: zap.NewNop()}).run(at, primitives.MatchingService)
	assert.ErrorIs(t, err, syscall.EADDRINUSE)
}

// BenchmarkOneCommand is what a short command pays: start, one workflow, one query, stop.
func BenchmarkOneCommand(b *testing.B) {
	for _, open := range []int{1, 2000} {
		b.Run(fmt.Sprintf("open=%d", open), func(b *testing.B) {
			opts := worker.HostOptions{Dir: b.TempDir(), NoUI: true}
			seed := host(b, opts)
			for i := range open {
				add(b, seed, fmt.Sprint(i), 1)
			}
			seed.stop()
			for b.Loop() {
				c := host(b, opts)
				greet(b, c)
				require.Equal(b, 1, total(b, c, "0"))
				c.stop()
			}
		})
	}
}
