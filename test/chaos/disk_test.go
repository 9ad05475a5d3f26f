//go:build linux

package chaos

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/slipway/slipway/test/internal/cli"
	"github.com/slipway/slipway/test/internal/lifecycle"
)

const (
	silentDisk lifecycle.Offence = "full disk not reported"

	// insideVariable is set for the process that has a mount namespace of its own.
	insideVariable = "SLIPWAY_CHAOS_INSIDE"
	// noticing is how long a command may take to give up on a full disk, on a crowded machine.
	noticing = time.Minute
)

// runInNamespace runs this test binary again, in a user and a mount namespace, and returns its exit code.
// There it may mount without being root, and its mounts end with it however it ends.
func runInNamespace() (code int, _ error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	runtime.LockOSThread() // Pdeathsig follows the thread
	inner := exec.Command(self, os.Args[1:]...)
	inner.Env, inner.Stdout, inner.Stderr = append(os.Environ(), insideVariable+"=1"), os.Stdout, os.Stderr
	inner.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS, Pdeathsig: syscall.SIGKILL,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	if err := inner.Start(); err != nil {
		return 0, err
	}
	_ = inner.Wait() // the exit code says it
	return inner.ProcessState.ExitCode(), nil
}

// mountDisk returns a small file system, which lasts as long as the test.
func mountDisk(t testing.TB) (dir string, _ error) {
	if os.Getenv(insideVariable) == "" {
		return "", errors.New("the test has no mount namespace of its own")
	}
	dir = t.TempDir()
	if err := unix.Mount("tmpfs", dir, "tmpfs", 0, "size=256m"); err != nil {
		return "", fmt.Errorf("mounting a tmpfs: %w", err)
	}
	t.Cleanup(func() { require.NoError(t, unix.Unmount(dir, unix.MNT_DETACH)) })
	return dir, nil
}

// fillDisk leaves no room on the state directory's disk until the command has ended, and then one that began without
// any. Each must finish or name the cause, and serve must log it and live.
func (r *round) fillDisk(p phase, release func()) {
	ballast, err := os.Create(filepath.Join(filepath.Dir(r.env.StateDir), "ballast"))
	require.NoError(r.t, err)
	defer func() { require.NoError(r.t, errors.Join(ballast.Close(), os.Remove(ballast.Name()))) }()
	zeros := make([]byte, 1<<20)
	// keepFull also takes whatever the engine frees.
	keepFull := func(what string, done func() bool) {
		for deadline := time.Now().Add(noticing); ; time.Sleep(100 * time.Millisecond) {
			for err = nil; err == nil; {
				_, err = ballast.Write(zeros)
			}
			require.ErrorIs(r.t, err, syscall.ENOSPC)
			if release(); done() {
				return
			}
			if time.Now().After(deadline) {
				r.violations = append(r.violations, violation(silentDisk, "all", "%s after %s", what, noticing))
				return
			}
		}
	}
	judge := func(command *cli.Process) {
		if keepFull("a command still runs", func() bool { return hasEnded(command) }); !hasEnded(command) {
			return
		}
		switch result := command.Wait(); {
		case result.Code == 1 && strings.Contains(result.Stdout, syscall.ENOSPC.Error()):
			r.tally.Add(lifecycle.EngineFaults, diskNamed, 1)
		case strings.Contains(result.Stdout, `"code": "engine"`) || result.Stdout == "":
			r.violations = append(r.violations, violation(silentDisk, "all", "%s", result))
		}
	}

	logged := 0
	if r.served {
		logged = len(r.serve.Stderr())
	}
	if r.command != r.oldCommand { // the first release promised nothing of a full disk
		judge(r.command)
	}
	for _, rival := range r.rivals {
		judge(rival)
	}
	judge(r.start(r.env, r.args(p)...))
	if r.served {
		keepFull("serve has logged nothing", func() bool {
			return strings.Contains(r.serve.Stderr()[logged:], syscall.ENOSPC.Error())
		})
	}
}

const diskNamed = string(fillDisk) + ": commands that gave up, and named it"

// limitFiles makes every write of the process to a file fail, for a while, even where the file has the room.
// An error means that the process has ended.
func limitFiles(process *cli.Process, release func()) {
	var was unix.Rlimit
	if unix.Prlimit(process.PID(), unix.RLIMIT_FSIZE, nil, &was) != nil ||
		unix.Prlimit(process.PID(), unix.RLIMIT_FSIZE, &unix.Rlimit{Max: was.Max}, nil) != nil {
		return
	}
	release()
	select {
	case <-process.Done():
	case <-time.After(7 * time.Second):
		_ = unix.Prlimit(process.PID(), unix.RLIMIT_FSIZE, &was, nil)
	}
}
