//go:build linux

package chaos

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/test/internal/cli"
	"github.com/slipway/slipway/test/internal/lifecycle"
)

// spareRuns is how often a command may fail to finish with no blow to blame. The last of them has calm weather.
const spareRuns = 3

// round plays one script.
type round struct {
	script
	t     *testing.T
	env   *cli.Env
	world *world
	sink  *sink
	judge *lifecycle.Judge
	tally *lifecycle.Tally
	// enough says when to stop early, given the violations so far.
	enough func([]lifecycle.Violation) bool

	serve, command *cli.Process
	rivals         []*cli.Process

	// upgraded is when today's binary took the first release's place, if it has, and oldCommand what ran then.
	upgraded   time.Time
	oldCommand *cli.Process
	// watched has the clusters whose workloads are held to their budgets.
	watched map[string]bool

	violations []lifecycle.Violation
	jobs       []reportedJob
	files      int

	// mu lets a rollout's operator run commands too.
	mu        sync.Mutex
	processes []*cli.Process
	diary     []string
}

// play runs a script on a machine, and returns the violations. With -artifacts, it leaves all that it saw.
func play(
	t *testing.T, env *cli.Env, s script, tally *lifecycle.Tally, enough func([]lifecycle.Violation) bool,
) []lifecycle.Violation {
	r := &round{
		script: s, t: t, env: env, world: newWorld(t, s, tally), judge: lifecycle.NewJudge(),
		sink: newSink(t, s.seed, tally), tally: tally, enough: enough, watched: map[string]bool{},
	}
	defer r.leaveEvidence()
	env.Patience = 10 * time.Minute
	env.Setenv("SLIPWAY_SIM_URL", r.world.URL)
	env.Setenv("SLIPWAY_ACCOUNTS", r.writeAccounts())
	if s.ownDisk {
		disk, err := mountDisk(t)
		require.NoError(t, err)
		env.StateDir = filepath.Join(disk, "state")
		env.Setenv("SLIPWAY_STATE_DIR", env.StateDir)
	}
	env.Setenv("SINK_KEY", sinkKey)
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
		if i == 0 && last > 1 && len(r.violations) == 0 {
			r.deploy(s.phases[0].orders)
		}
		endsApplies := i < last && (s.phases[i+1].destroys || s.phases[i+1].abandoned)
		if endsApplies && !s.phases[i].abandoned && len(r.violations) == 0 {
			r.requireEmptyPlan(s.phases[i])
		}
	}

	if s.notifies && len(r.violations) == 0 {
		r.judgeEvents()
	}
	spent := r.endProcesses()
	t.Logf("%d violations, %d processes, %d writes, %s of CPU",
		len(r.violations), len(r.processes), r.judge.Heard, spent.Round(time.Second))
	tally.Add(lifecycle.Work, "seconds of CPU that the processes took", int(spent.Seconds()))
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

// writeAccounts gives the first release only what it knows.
func (r *round) writeAccounts() (path string) {
	text := "apiVersion: slipway/v1\nkind: Accounts\naccounts: {sim: {timing: " + r.timing + "}}\n"
	if r.notifies && (!r.upgrades || !r.upgraded.IsZero()) {
		text += fmt.Sprintf("notify: [{url: {value: %q}, secret: {env: SINK_KEY}}]\n", r.sink.url)
		text += fmt.Sprintf("checks: {health: {url: {value: %q}}}\n", r.world.URL+checkPath)
	}
	return r.env.Write("accounts.yaml", text)
}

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
	if p.rollsOut {
		r.rollOut(p)
	} else {
		r.runUntilDone(p)
	}
	r.world.calm()
	r.hear()
	r.judgeWorkloads(p)
	if r.served && hasEnded(r.serve) {
		r.violations = append(r.violations, unfinished("all", "serve has ended: %s", r.serve.Wait()))
	}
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
		left, halted := r.leftUndone(p, r.await(r.command))
		raced := len(r.rivals) > 0
		for _, rival := range r.rivals {
			r.tally.Add(lifecycle.EngineFaults, fmt.Sprintf("%s: exit %d", race, r.await(rival).Code), 1)
		}
		r.rivals = nil
		r.hear()
		if len(left) == 0 && !raced || p.abandoned || r.enough(r.violations) {
			return
		}
		if foreseen := halted && r.resume(); struck || foreseen {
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

// leftUndone lists the orders that a command did not see through, and says whether its rollout has halted.
func (r *round) leftUndone(p phase, result cli.Result) (left []lifecycle.Violation, halted bool) {
	var report struct {
		cli.Report
		Rollout struct{ State string }
	}
	if result.Code < 0 {
		return []lifecycle.Violation{unfinished("all", "the command was killed")}, false
	}
	if json.Unmarshal([]byte(result.Stdout), &report) != nil {
		report.Error.Message = fmt.Sprintf("exit %d with no report", result.Code)
	}
	if halted = report.Rollout.State == "halted"; report.Error.Message != "" && !halted {
		r.note("the command failed as a whole: %s", report.Error.Message)
		who := "the command"
		if r.upgrades && r.upgraded.IsZero() || r.command == r.oldCommand {
			who = "the first release's command"
		}
		r.tally.Add(lifecycle.Reruns, who+" failed as a whole: "+causeOf(report.Error), 1)
		return []lifecycle.Violation{unfinished("all", "the command failed: %s", report.Error.Message)}, false
	}
	for _, o := range p.orders {
		var c cli.Cluster
		if i := slices.IndexFunc(report.Clusters, func(c cli.Cluster) bool { return c.Name == o.Name() }); i >= 0 {
			c = report.Clusters[i]
		}
		if !c.Job.Ended.IsZero() {
			r.jobs = append(r.jobs, reportedJob{c.Name, c.Job})
		}
		switch {
		case halted && c.State != "failed":
		case o.Refusal != "" && c.State == "refused" && (c.Error.Code == o.Refusal || c.Error.Class == o.Refusal):
		case o.Refusal == "" && !p.destroys && (c.State == "ready" || c.State == "unchanged"):
		case p.destroys && (c.State == "destroyed" || c.State == "absent"):
		default:
			cause := c.Error.Class
			if cause == "refused" {
				cause = c.Error.Code
			}
			if halted {
				cause += ", which halted a rollout"
			}
			r.tally.Add(lifecycle.Reruns, c.State+": "+cause, 1)
			left = append(left, unfinished(o.Name(), "%s is %s (%s): %s", o.Change, c.State, cause, c.Error.Message))
			r.note("%s", left[len(left)-1])
		}
	}
	return left, halted
}

// particulars are the paths and numbers in a message.
var particulars = regexp.MustCompile(`/[^\s:;]+|\d+`)

// causeOf words a command's error so that those of one cause are counted together.
func causeOf(err cli.Error) string {
	cause, _, _ := strings.Cut(particulars.ReplaceAllString(err.Message, "…"), ";")
	return cmp.Or(err.Code, err.Class) + ": " + cause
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
	if p.rollsOut {
		args = append(args, "--rollout", r.env.Write(fmt.Sprintf("rollout-%d.yaml", r.files), waves))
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
	for _, live := range r.world.Resources("pool") {
		if live.Cluster == drift.Cluster && lifecycle.PartOf(live.Kind, live.Name).Name == drift.Pool {
			drift.Pool = live.Name // which may have taken over from the first
		}
	}
	r.world.Drift(drift)
	if drift.Action == "create-cluster" || drift.Action == "add-pool" {
		r.judge.Plant(slices.DeleteFunc(r.world.Resources(), func(live simclient.Resource) bool {
			return live.Cluster != drift.Cluster || live.Name != cmp.Or(drift.Pool, live.Name)
		}))
	}
}

func (r *round) hear() { r.violations = append(r.violations, r.judge.Hear(r.world.Events())...) }

// toTheEnd plays a whole script, whatever happens.
func toTheEnd([]lifecycle.Violation) bool { return false }

func unfinished(cluster, format string, args ...any) lifecycle.Violation {
	return violation(lifecycle.Unfinished, cluster, format, args...)
}

func violation(offence lifecycle.Offence, cluster, format string, args ...any) lifecycle.Violation {
	return lifecycle.Violation{Offence: offence, Cluster: cluster, Detail: fmt.Sprintf(format, args...)}
}
