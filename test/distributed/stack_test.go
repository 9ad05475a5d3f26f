//go:build distributed

// Package distributed runs the topology of docker-compose.yml as plain
// processes on loopback, with its scripts and settings. Run install.sh first.
package distributed

import (
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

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

var lastPort = 20_000 + rand.IntN(10_000)

// freePort stays below the ports that the kernel hands out, so that a restarted server
// finds its own still free. PostgreSQL's schema has no room for higher ones either.
func freePort(t *testing.T) string {
	t.Helper()
	for {
		lastPort++
		port := strconv.Itoa(lastPort)
		if listener, err := net.Listen("tcp", "127.0.0.1:"+port); err == nil {
			require.NoError(t, listener.Close())
			return port
		}
		require.Less(t, lastPort, 32_000, "no port is free")
	}
}

func tool(name string) string { return cli.Path(".tools", "distributed", name) }

// command has the installed tools on its path, and no other variable than those given.
func command(t *testing.T, variables []string, program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Env = append([]string{"HOME=" + t.TempDir(), "PATH=" + tool("") + ":" + tool("cli/bin") + ":/usr/bin:/bin"}, variables...)
	return cmd
}

func run(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	require.NoError(t, err, "%s\n%s%s", cmd, stdout, &stderr)
	return string(stdout)
}

// server is a process that can be stopped and started again. Its log shows if the test fails.
type server struct {
	t       *testing.T
	command func() *exec.Cmd
	ready   func() bool
	// quit is the signal that stops it without ceremony.
	quit syscall.Signal

	log   *os.File
	cmd   *exec.Cmd
	ended chan struct{}
}

func (s *server) start() {
	s.t.Helper()
	if s.log == nil {
		var err error
		s.log, err = os.Create(filepath.Join(s.t.TempDir(), "log"))
		require.NoError(s.t, err)
		s.t.Cleanup(func() {
			s.stop()
			if log, _ := os.ReadFile(s.log.Name()); s.t.Failed() {
				s.t.Logf("The log of %s ends:\n%s", s.cmd.Path, tail(string(log)))
			}
			require.NoError(s.t, s.log.Close())
		})
	}
	// Temporal may give up at its start while it still sees its former self in the membership table.
	starts := 0
	eventually(s.t, "a server is ready", func() bool {
		if s.running() {
			return s.ready()
		}
		starts++
		require.LessOrEqual(s.t, starts, 3, "a server keeps exiting")
		cmd, ended := s.command(), make(chan struct{})
		cmd.Stdout, cmd.Stderr = s.log, s.log
		s.cmd = cmd
		require.NoError(s.t, cmd.Start())
		s.ended = ended
		go func() {
			defer close(ended)
			_ = cmd.Wait() // it is meant to be killed
		}()
		return false
	})
}

func (s *server) running() bool {
	select {
	case <-s.ended:
		return false
	default:
		return s.ended != nil
	}
}

func (s *server) stop() {
	if s.running() {
		_ = s.cmd.Process.Signal(s.quit) // it may have ended just now
		<-s.ended
	}
}

func tail(log string) string { return log[max(0, len(log)-6000):] }

const databasePassword = `a "quoted" \ pass'word`

// startPostgres runs a database of its own, with the user of the compose file.
func startPostgres(t *testing.T) (postgres *server, port string) {
	t.Helper()
	bin := postgresBin(t)
	dir, err := os.MkdirTemp("", "slipway-postgres-") // t.TempDir is closed to other users
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(dir)) })
	password := filepath.Join(dir, "password")
	require.NoError(t, os.WriteFile(password, []byte(databasePassword), 0o644))

	owner := &syscall.SysProcAttr{}
	if os.Geteuid() == 0 { // PostgreSQL refuses to run as root
		nobody, err := user.Lookup("nobody")
		require.NoError(t, err)
		uid, _ := strconv.Atoi(nobody.Uid)
		gid, _ := strconv.Atoi(nobody.Gid)
		require.NoError(t, os.Chown(dir, uid, gid))
		owner.Credential = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	}
	program := func(name string, args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(bin, name), args...)
		cmd.Dir, cmd.Env, cmd.SysProcAttr = dir, []string{}, owner
		return cmd
	}

	run(t, program("initdb", "--pgdata=data", "--username=temporal", "--pwfile="+password, "--auth=scram-sha-256", "--encoding=UTF8", "--no-sync"))
	port = freePort(t)
	postgres = &server{
		t: t,
		command: func() *exec.Cmd {
			return program("postgres", "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", "", "-c", "max_connections=200")
		},
		ready: func() bool {
			return program("pg_isready", "-h", "127.0.0.1", "-p", port, "-U", "temporal").Run() == nil
		},
		quit: syscall.SIGQUIT, // the next start recovers as from a crash
	}
	postgres.start()
	return postgres, port
}

// postgresBin also looks where Debian keeps the server, off the path.
func postgresBin(t *testing.T) string {
	t.Helper()
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if onPath, err := exec.LookPath("initdb"); err == nil {
		found = append(found, onPath)
	}
	require.NotEmpty(t, found, "install the PostgreSQL server: initdb was not found")
	initdb, err := filepath.EvalSymlinks(found[len(found)-1])
	require.NoError(t, err)
	return filepath.Dir(initdb)
}

// service is as much of a service of the compose file as the test takes over.
type service struct {
	Command     []string
	Environment map[string]string
}

func composed(t *testing.T, name string) service {
	t.Helper()
	data, err := os.ReadFile(cli.Path("docker-compose.yml"))
	require.NoError(t, err)
	var file struct{ Services map[string]service }
	require.NoError(t, yaml.Unmarshal(data, &file))
	require.Contains(t, file.Services, name)
	return file.Services[name]
}

// variables lays the test's own over the service's.
func (s service) variables(own ...string) []string {
	var variables []string
	for name, value := range s.Environment {
		variables = append(variables, name+"="+value)
	}
	return slices.Concat(variables, own)
}

// startTemporal runs the schema job, the server and the namespace job. Each job
// runs twice, as it does at every `make up` after the first.
func startTemporal(t *testing.T, postgresPort string) (temporal *server, address string) {
	t.Helper()
	require.FileExists(t, tool("temporal-server"), "run test/distributed/install.sh first")
	source := strings.TrimSpace(run(t, exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "go.temporal.io/server")))
	for range 2 {
		run(t, command(t, composed(t, "schema").variables(
			"SQL_HOST=127.0.0.1", "SQL_PORT="+postgresPort, "PGPASSWORD="+databasePassword, "SCHEMA_DIR="+filepath.Join(source, "schema"),
		), cli.Path("deploy/schema.sh")))
	}

	port := freePort(t)
	address = "127.0.0.1:" + port
	variables := composed(t, "temporal").variables(
		"POSTGRES_SEEDS=127.0.0.1", "DB_PORT="+postgresPort, "PGPASSWORD="+databasePassword, "BIND_ON_IP=127.0.0.1",
		"DYNAMIC_CONFIG_FILE_PATH="+cli.Path("deploy/dynamicconfig.yaml"), "FRONTEND_GRPC_PORT="+port)
	for _, listener := range []string{
		"FRONTEND_HTTP", "FRONTEND_MEMBERSHIP", "HISTORY_GRPC", "HISTORY_MEMBERSHIP", "MATCHING_GRPC", "MATCHING_MEMBERSHIP", "WORKER_GRPC", "WORKER_MEMBERSHIP",
	} {
		variables = append(variables, listener+"_PORT="+freePort(t))
	}
	client := []string{"TEMPORAL_ADDRESS=" + address}
	temporal = &server{
		t:       t,
		command: func() *exec.Cmd { return command(t, variables, tool("temporal-server"), "start") },
		ready:   func() bool { return temporalCLI(t, client, "operator", "cluster", "health").Run() == nil },
		quit:    syscall.SIGKILL,
	}
	temporal.start()
	for range 2 {
		run(t, command(t, client, cli.Path("deploy/namespace.sh")))
	}
	return temporal, address
}

func temporalCLI(t *testing.T, variables []string, args ...string) *exec.Cmd {
	return command(t, variables, tool("cli/bin/temporal"), args...)
}
