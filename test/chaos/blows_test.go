//go:build linux

package chaos

import (
	"context"
	"math/rand/v2"
	"path/filepath"
	"syscall"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.uber.org/zap"

	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/internal/zaplog"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/test/internal/cli"
	"github.com/slipway/slipway/test/internal/lifecycle"
)

// blow is one thing that happens to the engine while a command runs.
type blow struct {
	kind blowKind
	// It lands at the write with this number, counted from the last blow, or else after delay.
	write int
	delay time.Duration
	// path, if set, counts the requests whose paths end so, in the place of writes.
	path string
	// early lands it before the cloud has acted on that write, rather than before the reply.
	early bool
	// gentle has an upgrade stop the engine with SIGTERM.
	gentle bool
	// victims has a bit for each job to cancel or terminate.
	victims uint64
}

type blowKind string

const (
	killCommand  blowKind = "kill -9 of a command that hosts the engine"
	killServe    blowKind = "kill -9 of serve"
	killClient   blowKind = "kill -9 of a command that joined serve"
	freezeEngine blowKind = "frozen engine"
	freezeWorker blowKind = "frozen worker beside serve"
	cancel       blowKind = "cancel through Temporal"
	terminate    blowKind = "terminate through Temporal"
	race         blowKind = "racing command"
	fillDisk     blowKind = "full disk"
	limitSize    blowKind = "file size limit"
	upgrade      blowKind = "upgrade from the first release"
	revokeTokens blowKind = "all tokens revoked"
)

func killOf(served bool) blowKind {
	if served {
		return killServe
	}
	return killCommand
}

// blows spreads so many over a command that makes at least about so many writes.
func blows(random *rand.Rand, served bool, count, writes int) []blow {
	others := []blowKind{freezeEngine, cancel, terminate, race, fillDisk, fillDisk, limitSize, revokeTokens}
	if served {
		others = append(others, killClient, freezeWorker)
	}
	all := make([]blow, count)
	for i := range all {
		b := blow{kind: killOf(served), write: 1 + random.IntN(max(writes/count, 1))}
		b.early, b.victims = random.IntN(2) == 0, random.Uint64()
		if random.IntN(3) == 0 {
			b.kind = lifecycle.Pick(random, others...)
		} else if random.IntN(5) == 0 {
			// Starting, planning and submitting write nothing to the cloud.
			b.write, b.delay = 0, time.Duration(50+random.IntN(2500))*time.Millisecond
		}
		all[i] = b
	}
	return all
}

const aimedAt = "kills that were aimed at "

// strike waits for the blow's moment and deals it. It reports false if the command ended first.
func (r *round) strike(b blow, p phase) bool {
	if b.kind == fillDisk && !r.ownDisk {
		b.kind = limitSize
	}
	var worker *cli.Process
	if b.kind == freezeWorker {
		env := r.env.With("TEMPORAL_CONFIG_FILE", r.profile())
		worker = r.start(env, "worker", "--profile", envconfig.DefaultConfigFileProfile)
		defer worker.Kill()
	}
	sprung, release := r.world.setTrap(b)
	defer release()
	var due <-chan time.Time
	if b.write == 0 {
		due = time.After(b.delay)
	}
	select {
	case <-sprung:
	case <-due:
	case <-r.command.Done():
		return false
	case <-time.After(r.env.Patience):
		return false
	}

	r.note("%s", b.kind)
	r.tally.Add(lifecycle.EngineFaults, string(b.kind), 1)
	if b.path != "" {
		r.tally.Add(lifecycle.EngineFaults, aimedAt+b.path, 1)
	}
	engine := r.command
	if r.served {
		engine = r.serve
	}
	switch b.kind {
	case killCommand, killClient:
		r.command.Kill()
	case killServe:
		r.serve.Kill()
		release()
		r.startServe()
	case freezeEngine:
		freeze(engine, release)
	case freezeWorker:
		freeze(worker, release)
		time.Sleep(3 * time.Second) // for whatever it still means to send
	case cancel, terminate:
		r.stopJobs(b, p)
	case race:
		r.rivals = append(r.rivals, r.start(r.env, r.rivalArgs(p)...))
	case fillDisk:
		r.fillDisk(p, release)
	case limitSize:
		limitFiles(engine, release)
	case upgrade:
		r.upgrade(engine, b.gentle, release)
	case revokeTokens:
		r.world.rage([]weather{{rules: []simclient.Fault{{Kind: "expire-tokens"}}, name: "token revocation"}})
	}
	return true
}

// freeze stops a process for longer than the heartbeat timeout and the settle time together.
func freeze(process *cli.Process, release func()) {
	process.Signal(syscall.SIGSTOP)
	release()
	time.Sleep(20 * time.Second)
	process.Signal(syscall.SIGCONT)
}

func (r *round) profile() string { return filepath.Join(r.env.StateDir, "temporal.toml") }

// stopJobs does what an operator could with Temporal's own tools. It counts the jobs that it reached.
func (r *round) stopJobs(b blow, p phase) {
	options, err := envconfig.LoadClientOptions(envconfig.LoadClientOptionsRequest{
		ConfigFilePath: r.profile(), ConfigFileProfile: envconfig.DefaultConfigFileProfile, DisableEnv: true,
	})
	var temporal client.Client
	if options.Logger = zaplog.Temporal(zap.NewNop()); err == nil {
		temporal, err = client.NewLazyClient(options)
	}
	if err != nil {
		r.note("the engine has gone: %v", err)
		return
	}
	defer temporal.Close()
	ctx, stop := context.WithTimeout(r.t.Context(), 10*time.Second)
	defer stop()
	for i, order := range p.orders {
		if b.victims>>(i%64)&1 == 0 {
			continue
		}
		id := record.JobID(order.Name())
		// Cancelling a job that has ended is no error, and must not count.
		described, err := temporal.DescribeWorkflowExecution(ctx, id, "")
		if err != nil || described.GetWorkflowExecutionInfo().GetCloseTime() != nil {
			continue
		}
		if b.kind == cancel {
			err = temporal.CancelWorkflow(ctx, id, "")
		} else {
			err = temporal.TerminateWorkflow(ctx, id, "", "the fault campaign")
		}
		if err == nil {
			r.tally.Add(lifecycle.EngineFaults, string(b.kind)+": jobs reached", 1)
		}
	}
}

// rivalArgs is the same destroy or rollout, or an apply that wants one more label on every other cluster.
func (r *round) rivalArgs(p phase) []string {
	if !p.destroys && !p.rollsOut {
		orders := make([]lifecycle.Order, len(p.orders))
		for i, o := range p.orders {
			if orders[i].Spec = lifecycle.Clone(o.Spec); i%2 == 0 {
				lifecycle.WebPool(orders[i].Spec).Labels["rival"] = "yes"
			}
		}
		p.orders = orders
	}
	return r.args(p)
}
