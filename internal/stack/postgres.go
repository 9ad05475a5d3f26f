//go:build unix

package stack

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
)

const databasePassword = `a "quoted" \ pass'word`

// database is how to run PostgreSQL's programs on one data directory.
type database struct {
	bin, dir, port string
	owner          *syscall.Credential
}

func (d database) program(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(d.bin, name), args...)
	cmd.Dir, cmd.SysProcAttr = d.dir, &syscall.SysProcAttr{Credential: d.owner}
	cmd.Env = []string{"PGHOST=127.0.0.1", "PGPORT=" + d.port, "PGUSER=temporal", "PGPASSWORD=" + databasePassword}
	return cmd
}

// startPostgres runs a database with the user of the compose file.
func (s *Stack) startPostgres(ctx context.Context) (err error) {
	d := database{dir: s.dir}
	if d.bin, err = postgresBin(); err != nil {
		return err
	}
	if d.port, err = FreePort(); err != nil {
		return err
	}
	if os.Geteuid() == 0 { // PostgreSQL refuses to run as root
		if d.owner, err = giveToNobody(d.dir); err != nil {
			return err
		}
	}
	if err := os.WriteFile(filepath.Join(d.dir, "password"), []byte(databasePassword), 0o644); err != nil {
		return err
	}
	if _, err := output(d.program("initdb", "--pgdata=data", "--username=temporal", "--pwfile=password",
		"--auth=scram-sha-256", "--encoding=UTF8", "--no-sync")); err != nil {
		return err
	}

	settings := s.services["postgres"].Command[1:]
	s.database, s.Postgres = d, &Server{
		log: filepath.Join(d.dir, "postgres.log"),
		command: func() *exec.Cmd {
			return d.program("postgres", append([]string{"-D", "data", "-h", "127.0.0.1", "-k", ""}, settings...)...)
		},
		ready: func() bool { return d.program("pg_isready").Run() == nil },
		quit:  syscall.SIGQUIT, // the next start recovers as from a crash
	}
	return s.Postgres.Start(ctx)
}

// DatabaseSize is the bytes on disk of Temporal's two databases, without the write-ahead log.
func (s *Stack) DatabaseSize() (uint64, error) {
	const query = "SELECT pg_database_size('temporal') + pg_database_size('temporal_visibility')"
	size, err := output(s.database.program("psql", "--no-psqlrc", "--tuples-only", "--command", query))
	if err != nil {
		return 0, err
	}
	return strconv.ParseUint(size, 10, 64)
}

func giveToNobody(dir string) (*syscall.Credential, error) {
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return nil, err
	}
	uid, _ := strconv.Atoi(nobody.Uid)
	gid, _ := strconv.Atoi(nobody.Gid)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, os.Chown(dir, uid, gid)
}

// postgresBin also looks where Debian keeps the server, off the path.
func postgresBin() (string, error) {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if onPath, err := exec.LookPath("initdb"); err == nil {
		found = append(found, onPath)
	}
	if len(found) == 0 {
		return "", errors.New("install the PostgreSQL server: initdb was not found")
	}
	initdb, err := filepath.EvalSymlinks(found[len(found)-1])
	return filepath.Dir(initdb), err
}
