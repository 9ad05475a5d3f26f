//go:build linux

package chaos

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/test/internal/cli"
	"github.com/slipway/slipway/test/internal/lifecycle"
)

func TestMain(m *testing.M) { cli.Main(m) }

// spareRuns is how often a command may fail to finish with no blow to blame. The last of them has calm weather.
const spareRuns = 3

// round plays one script.
type round struct {
	script
	t     *testing.T
	env   *cli.Env
	world *world
	judge *lifecycle.Judge
	tally *lifecycle.Tally
	// enough says when to stop early, given the violations so far.
	enough func([]lifecycle.Violation) bool

	serve, command *cli.Process
	rivals         []*cli.Process

	violations []lifecycle.Violation
	processes  []*cli.Process
	files      int
	diary      []string
}

// play runs a script on a machine, and returns the violations. With -artifacts, it leaves all that it saw.
func play(
	t *testing.T, env *cli.Env, s script, tally *lifecycle.Tally, enough func([]lifecycle.Violation) bool,
) []lifecycle.Violation {
	r := &round{
		script: s, t: t, env: env, world: newWorld(t, s, tally), judge: lifecycle.NewJudge(),
		tally: tally, enough: enough,
	}
	defer r.leaveEvidence()
	env.Patience = 10 * time.Minute
	env.Setenv("SLIPWAY_SIM_URL", r.world.URL)
	env.Setenv("SLIPWAY_ACCOUNTS", env.Write("accounts.yaml", "{apiVersion: slipway/v1, kind: Accounts, accounts: {sim: {timing: "+s.timing+"}}}"))
	// Many engines share a few cores. This spends memory to save their time.
	env.Setenv("GOGC", "400")
	env.Setenv("GOMAXPROCS", "1")
	for _, stranger := range s.strangers {
		r.drift(stranger)
	}
	if s.served {
		r.startServe()
	}

	last := len(s.phases) - 1
	for i := 0; i <= last && !enough(r.violations); i++ {
		// After a violation the script no longer describes the cloud, but a destroy must still leave nothing.
		if len(r.violations) == 0 || i == last {
			r.playPhase(s.phases[i], i > 0 && (s.phases[i-1].abandoned || len(r.violations) > 0))
		}
		if endsApplies := i < last && (s.phases[i+1].destroys || s.phases[i+1].abandoned); endsApplies && !s.phases[i].abandoned && len(r.violations) == 0 {
			r.requireEmptyPlan(s.phases[i])
		}
	}

	t.Logf("%d violations, %d processes, %d writes", len(r.violations), len(r.processes), r.judge.Heard)
	total := r.world.Totals()
	tally.Add(lifecycle.Work, "rounds", 1)
	tally.Add(lifecycle.Work, "calls to the clouds", total.Count)
	tally.Add(lifecycle.Work, "writes that the clouds accepted", r.judge.Heard)
	for _, o := range s.phases[0].orders {
		if o.Standing != nil && len(r.violations) == 0 {
			tally.Add(lifecycle.Work, lifeCycles, 1)
		}
	}
	for _, v := range r.violations {
		tally.Add(lifecycle.Offences, string(v.Offence), 1)
	}
	return r.violations
}

const lifeCycles = "cluster life cycles"

func (r *round) playPhase(p phase, afterUnfinished bool) {
	r.hear()
	r.judge.Allow(p.orders, afterUnfinished)
	for _, o := range p.orders {
		r.note("%s: %s", o.Name(), o.Change)
		r.tally.Add(lifecycle.Orders, o.Change, 1)
		for _, drift := range o.Drift {
			r.drift(drift)
		}
	}
	r.world.rage(p.weather)
	r.runUntilDone(p)
	r.world.calm()
	r.hear()
	if p.abandoned {
		r.tally.Add(lifecycle.Work, "applies abandoned before a destroy", 1)
		return
	}
	r.violations = append(r.violations, r.judge.Inspect(p.orders, r.world.Resources())...)
}

// runUntilDone is the user who runs the same command again.
func (r *round) runUntilDone(p phase) {
	args, blows := r.args(p), p.blows
	for spare := spareRuns; ; {
		r.command = r.start(r.env, args...)
		struck := false
		for len(blows) > 0 && r.strike(blows[0], p) {
			struck, blows = true, blows[1:]
		}
		left, raced := r.leftUndone(p, r.await(r.command)), len(r.rivals) > 0
		for _, rival := range r.rivals {
			r.tally.Add(lifecycle.EngineFaults, fmt.Sprintf("%s: exit %d", race, r.await(rival).Code), 1)
		}
		r.rivals = nil
		r.hear()
		if len(left) == 0 && !raced || p.abandoned || r.enough(r.violations) {
			return
		}
		if struck {
			continue
		}
		if spare--; spare == 1 {
			r.world.calm()
		} else if spare == 0 {
			r.violations = append(r.violations, left...)
			return
		}
	}
}

// leftUndone lists the orders that a command did not see through.
func (r *round) leftUndone(p phase, result cli.Result) (left []lifecycle.Violation) {
	var report cli.Report
	if result.Code < 0 {
		return []lifecycle.Violation{unfinished("all", "the command was killed")}
	}
	if json.Unmarshal([]byte(result.Stdout), &report) != nil || report.Error.Message != "" {
		r.note("the command failed as a whole: %s", report.Error.Message)
		r.tally.Add(lifecycle.Reruns, "the command failed as a whole", 1)
		return []lifecycle.Violation{unfinished("all", "the command failed: %s", report.Error.Message)}
	}
	for _, o := range p.orders {
		var c cli.Cluster
		if i := slices.IndexFunc(report.Clusters, func(c cli.Cluster) bool { return c.Name == o.Name() }); i >= 0 {
			c = report.Clusters[i]
		}
		switch {
		case o.Refusal != "" && c.State == "refused" && (c.Error.Code == o.Refusal || c.Error.Class == o.Refusal):
		case o.Refusal == "" && !p.destroys && (c.State == "ready" || c.State == "unchanged"):
		case p.destroys && (c.State == "destroyed" || c.State == "absent"):
		default:
			cause := c.Error.Class
			if cause == "refused" {
				cause = c.Error.Code
			}
			r.tally.Add(lifecycle.Reruns, c.State+": "+cause, 1)
			left = append(left, unfinished(o.Name(), "%s is %s (%s): %s", o.Change, c.State, cause, c.Error.Message))
			r.note("%s", left[len(left)-1])
		}
	}
	return left
}

func (r *round) requireEmptyPlan(p phase) {
	var standing []lifecycle.Order
	for _, o := range p.orders {
		if o.Standing != nil {
			standing = append(standing, lifecycle.Order{Spec: *o.Standing})
		}
	}
	result := r.await(r.start(r.env, "plan", "-f", r.write(standing), "--detailed-exitcode"))
	if result.Code != 0 {
		r.violations = append(r.violations, unfinished("all", "the plan is not empty: %s", result.String()))
	}
}

func (r *round) args(p phase) []string {
	args := []string{"apply", "-f", r.write(p.orders), "--yes", "-o", "json"}
	if p.destroys {
		args[0] = "destroy"
	} else if p.approves {
		args = append(args, "--allow-disruption")
	}
	return args
}

// write puts the orders' specs in a new file.
func (r *round) write(orders []lifecycle.Order) string {
	var documents []string
	for _, o := range orders {
		encoded, err := json.Marshal(o.Spec)
		require.NoError(r.t, err)
		documents = append(documents, string(encoded))
	}
	r.files++
	return r.env.Write(fmt.Sprintf("clusters-%d.yaml", r.files), strings.Join(documents, "\n---\n"))
}

// drift changes the cloud, and tells the judge of what is somebody else's.
func (r *round) drift(drift simclient.Drift) {
	r.world.Drift(drift)
	if drift.Action == "create-cluster" || drift.Action == "add-pool" {
		r.judge.Plant(slices.DeleteFunc(r.world.Resources(), func(live simclient.Resource) bool {
			return live.Cluster != drift.Cluster || live.Name != cmp.Or(drift.Pool, live.Name)
		}))
	}
}

func (r *round) hear() { r.violations = append(r.violations, r.judge.Hear(r.world.Events())...) }

func (r *round) start(env *cli.Env, args ...string) *cli.Process {
	r.note("process %d: slipway %s", len(r.processes), strings.Join(args, " "))
	r.tally.Add(lifecycle.Work, "processes started", 1)
	process := env.Start(args...)
	r.processes = append(r.processes, process)
	return process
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

// await returns a command's result. One that hangs or crashes is a violation.
func (r *round) await(process *cli.Process) cli.Result {
	select {
	case <-process.Done():
	case <-time.After(r.env.Patience):
		r.violations = append(r.violations, unfinished("all", "a command still runs after %s", r.env.Patience))
		process.Signal(syscall.SIGQUIT)
	}
	result := process.Wait()
	r.note("process %d: exit %d", slices.Index(r.processes, process), result.Code)
	if strings.Contains(result.Output(), "panic:") {
		r.violations = append(r.violations, unfinished("all", "process %d crashed", slices.Index(r.processes, process)))
	}
	return result
}

func (r *round) note(format string, args ...any) {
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

// toTheEnd plays a whole script, whatever happens.
func toTheEnd([]lifecycle.Violation) bool { return false }

func unfinished(cluster, format string, args ...any) lifecycle.Violation {
	return lifecycle.Violation{Offence: lifecycle.Unfinished, Cluster: cluster, Detail: fmt.Sprintf(format, args...)}
}
