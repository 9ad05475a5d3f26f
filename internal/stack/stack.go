//go:build unix

// Package stack runs the PostgreSQL and the Temporal of docker-compose.yml as plain processes
// on loopback, with its scripts and settings. Run test/distributed/install.sh first.
package stack

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"go.yaml.in/yaml/v3"
)

// Stack is a Temporal with an empty namespace, on a database of its own.
type Stack struct {
	Postgres, Temporal *Server
	// Address is that of Temporal's frontend.
	Address string

	root, dir string
	services  map[string]service
	database  database
}

// service is as much of a service of the compose file as is taken over.
type service struct {
	Command     []string
	Environment map[string]string
}

// variables lays the given ones over the service's.
func (s service) variables(own ...string) []string {
	var variables []string
	for name, value := range s.Environment {
		variables = append(variables, name+"="+value)
	}
	return slices.Concat(variables, own)
}

// Options are where a stack departs from the compose file.
type Options struct {
	// PGX gives Temporal the driver that keeps its statements prepared.
	PGX bool
}

// Start starts the stack of the repository at root. It runs until Close.
func Start(ctx context.Context, root string, options Options) (_ *Stack, err error) {
	s := &Stack{}
	if s.root, err = filepath.Abs(root); err != nil {
		return nil, err
	}
	if _, err := os.Stat(s.tool("temporal-server")); err != nil {
		return nil, fmt.Errorf("run test/distributed/install.sh first: %w", err)
	}
	if err := s.readComposeFile(); err != nil {
		return nil, err
	}
	if s.dir, err = os.MkdirTemp("", "slipway-stack-"); err != nil {
		return nil, err
	}
	if err = s.startPostgres(ctx); err == nil {
		err = s.startTemporal(ctx, options)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Close stops the servers, and removes their data.
func (s *Stack) Close() error {
	for _, server := range []*Server{s.Temporal, s.Postgres} {
		if server != nil {
			server.Stop()
		}
	}
	return os.RemoveAll(s.dir)
}

// WorkerArgs returns the arguments of one of the compose file's workers, with another address for its metrics.
func (s *Stack) WorkerArgs(service, metrics string) []string {
	return slices.Concat(s.services[service].Command, []string{"--metrics-listen", metrics})
}

func (s *Stack) readComposeFile() error {
	data, err := os.ReadFile(filepath.Join(s.root, "docker-compose.yml"))
	if err != nil {
		return err
	}
	var file struct{ Services map[string]service }
	err = yaml.Unmarshal(data, &file)
	s.services = file.Services
	return err
}

// startTemporal runs the schema job, the server and the namespace job.
func (s *Stack) startTemporal(ctx context.Context, options Options) error {
	list := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}", "go.temporal.io/server")
	source, err := output(list)
	if err != nil {
		return err
	}
	schema := s.services["schema"].variables("SQL_HOST=127.0.0.1", "SQL_PORT="+s.database.port,
		"PGPASSWORD="+databasePassword, "SCHEMA_DIR="+filepath.Join(source, "schema"))
	if err := s.runJob("schema.sh", schema); err != nil {
		return err
	}

	variables := s.services["temporal"].variables(
		"POSTGRES_SEEDS=127.0.0.1", "DB_PORT="+s.database.port, "PGPASSWORD="+databasePassword, "BIND_ON_IP=127.0.0.1",
		"DYNAMIC_CONFIG_FILE_PATH="+filepath.Join(s.root, "deploy", "dynamicconfig.yaml"))
	if options.PGX {
		// With this driver, the empty password in Temporal's URL hides PGPASSWORD.
		file, entry := filepath.Join(s.dir, "pgpass"), "*:*:*:*:"+strings.ReplaceAll(databasePassword, `\`, `\\`)
		if err := os.WriteFile(file, []byte(entry), 0o600); err != nil {
			return err
		}
		variables = append(variables, "DB=postgres12_pgx", "PGPASSFILE="+file)
	}
	for _, listener := range []string{
		"FRONTEND_GRPC", "FRONTEND_HTTP", "FRONTEND_MEMBERSHIP", "HISTORY_GRPC", "HISTORY_MEMBERSHIP",
		"MATCHING_GRPC", "MATCHING_MEMBERSHIP", "WORKER_GRPC", "WORKER_MEMBERSHIP",
	} {
		port, err := FreePort()
		if err != nil {
			return err
		}
		variables = append(variables, listener+"_PORT="+port)
		if listener == "FRONTEND_GRPC" {
			s.Address = "127.0.0.1:" + port
		}
	}
	client := []string{"TEMPORAL_ADDRESS=" + s.Address}
	s.Temporal = &Server{
		log:     filepath.Join(s.dir, "temporal.log"),
		command: func() *exec.Cmd { return s.command(variables, s.tool("temporal-server"), "start") },
		ready: func() bool {
			return s.command(client, s.tool(CLI), "operator", "cluster", "health").Run() == nil
		},
		quit: syscall.SIGKILL,
	}
	if err := s.Temporal.Start(ctx); err != nil {
		return err
	}
	return s.runJob("namespace.sh", client)
}

// runJob runs a script twice, as it is run at every `make up` after the first.
func (s *Stack) runJob(script string, variables []string) error {
	for range 2 {
		if _, err := output(s.command(variables, filepath.Join(s.root, "deploy", script))); err != nil {
			return err
		}
	}
	return nil
}

// Tools is where install.sh puts Temporal's programs in the repository, and CLI is where the `temporal` CLI is in that.
const (
	Tools = ".tools/distributed"
	CLI   = "cli/bin/temporal"
)

func (s *Stack) tool(name string) string { return filepath.Join(s.root, Tools, name) }

// command has the installed tools on its path, and no other variable than those given.
func (s *Stack) command(variables []string, program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	path := s.tool("") + ":" + filepath.Dir(s.tool(CLI)) + ":/usr/bin:/bin"
	cmd.Env = append([]string{"HOME=" + s.dir, "PATH=" + path}, variables...)
	return cmd
}

func output(cmd *exec.Cmd) (string, error) {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s%s", cmd, err, stdout, &stderr)
	}
	return strings.TrimSpace(string(stdout)), nil
}
