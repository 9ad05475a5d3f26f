//go:build distributed

// Package distributed runs the topology of docker-compose.yml as plain
// processes on loopback, with its scripts and settings. Run install.sh first.
package distributed

import (
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/internal/stack"
	"github.com/slipway/slipway/test/internal/cli"
)

const patience = 10 * time.Minute

func TestMain(m *testing.M) { cli.Main(m) }

// eventually polls in the test's own goroutine, so done may fail the test.
func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for began := time.Now(); !done(); time.Sleep(250 * time.Millisecond) {
		require.Less(t, time.Since(began), patience, "gave up waiting until %s", what)
	}
}

// startStack shows the servers' logs if the test fails.
func startStack(t *testing.T) *stack.Stack {
	t.Helper()
	servers, err := stack.Start(t.Context(), cli.Path(), stack.Options{})
	require.NoError(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(servers.Postgres.Log())
			t.Log(servers.Temporal.Log())
		}
		require.NoError(t, servers.Close())
	})
	return servers
}

func crash(t *testing.T, server *stack.Server, downtime time.Duration) {
	t.Helper()
	server.Stop()
	time.Sleep(downtime)
	require.NoError(t, server.Start(t.Context()))
}

// temporalCLI runs with no other variable than those given.
func temporalCLI(t *testing.T, variables []string, args ...string) []byte {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command(cli.Path(stack.Tools, stack.CLI), args...)
	cmd.Env, cmd.Stderr = append([]string{"HOME=" + t.TempDir()}, variables...), &stderr
	stdout, err := cmd.Output()
	require.NoError(t, err, "%s\n%s%s", cmd, stdout, &stderr)
	return stdout
}

func tail(log string) string { return log[max(0, len(log)-6000):] }
