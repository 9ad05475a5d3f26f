//go:build linux

package chaos

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/test/internal/cli"
	"github.com/slipway/slipway/test/internal/lifecycle"
)

func (r *round) start(env *cli.Env, args ...string) *cli.Process {
	r.tally.Add(lifecycle.Work, "processes started", 1)
	process := env.Start(args...)
	r.mu.Lock()
	r.processes = append(r.processes, process)
	r.mu.Unlock()
	r.note("process %d: slipway %s", r.numberOf(process), strings.Join(args, " "))
	return process
}

func (r *round) numberOf(process *cli.Process) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Index(r.processes, process)
}

func (r *round) startServe() {
	const refused = 3
	r.serve = r.start(r.env, "serve")
	for deadline := time.After(r.env.Patience); !strings.Contains(r.serve.Stdout(), "http://"); {
		select {
		case <-r.serve.Done():
			// A command that had not joined the last serve yet has found the directory free, and hosts the engine itself.
			r.serve.Wait().Expect(refused)
			r.note("%s, to make way for serve", killCommand)
			for _, command := range append(slices.Clip(r.rivals), r.command) {
				command.Kill()
			}
			r.serve = r.start(r.env, "serve")
		case <-deadline:
			r.t.Fatalf("serve is not ready: %s", r.serve.Kill())
		case <-time.After(50 * time.Millisecond):
		}
	}
}

// await returns a command's result. One that hangs is a violation.
func (r *round) await(process *cli.Process) cli.Result {
	select {
	case <-process.Done():
	case <-time.After(r.env.Patience):
		r.violations = append(r.violations, unfinished("all", "a command still runs after %s", r.env.Patience))
		process.Signal(syscall.SIGQUIT)
	}
	result := process.Wait()
	r.note("process %d: exit %d", r.numberOf(process), result.Code)
	return result
}

var crash = regexp.MustCompile(`panic:|fatal error:|WARNING: DATA RACE`)

// endProcesses returns the CPU time of them all. One that has crashed, or met the race detector, is a violation.
func (r *round) endProcesses() (spent time.Duration) {
	for i, process := range r.processes {
		result := process.Kill()
		spent += result.State.UserTime() + result.State.SystemTime()
		if at := crash.FindStringIndex(result.Output()); at != nil {
			r.violations = append(r.violations, unfinished("all", "process %d: %.4000s", i, result.Output()[at[0]:]))
		}
	}
	return spent
}

func (r *round) note(format string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.diary = append(r.diary, time.Now().UTC().Format(clock)+" "+fmt.Sprintf(format, args...))
}

const clock = "15:04:05.000"

// leaveEvidence writes the round's diary, with the clouds' writes in their places, and each process's output.
func (r *round) leaveEvidence() {
	dir := r.t.ArtifactDir()
	save := func(name, text string) {
		require.NoError(r.t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	for i, process := range r.processes {
		save(fmt.Sprintf("process-%d.txt", i), process.Kill().String())
	}
	for _, e := range r.world.Events() {
		r.diary = append(r.diary, fmt.Sprintf("%s write %d: %s: %s %s %s, disruptive: %t",
			e.Time.UTC().Format(clock), e.Seq, e.Cluster, e.Action, e.Kind, e.Name, e.Disruptive))
	}
	slices.SortStableFunc(r.diary, func(a, b string) int { return strings.Compare(a[:len(clock)], b[:len(clock)]) })
	save("diary.txt", strings.Join(r.diary, "\n")+"\n")
}

func hasEnded(process *cli.Process) bool {
	select {
	case <-process.Done():
		return true
	default:
		return false
	}
}
