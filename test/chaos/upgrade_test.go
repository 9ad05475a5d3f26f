//go:build linux

package chaos

import (
	"slices"
	"time"

	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/test/internal/cli"
	"github.com/slipway/slipway/test/internal/lifecycle"
)

const upgradedJobs = "jobs that the first release began, and today's ended"

// upgrade stops the first release's engine and puts today's binary in its place. A command that joined serve stays.
func (r *round) upgrade(engine *cli.Process, gently bool, release func()) {
	if gently {
		release()
		engine.Terminate()
	}
	engine.Kill()
	release()
	r.env, r.upgraded, r.oldCommand = r.env.WithBinary(cli.Binary(r.t)), time.Now(), r.command
	r.writeAccounts()
	if r.served {
		r.startServe()
	}
}

// wentBeforeUpgrade reports whether the first release, which kept no log, destroyed a cluster and its record.
func (r *round) wentBeforeUpgrade(cluster string, log []cli.Event) bool {
	deleted := slices.ContainsFunc(r.world.Events(), func(e simclient.Event) bool {
		return e.Cluster == cluster && e.Kind == "cluster" && e.Action == "delete" && e.Time.Before(r.upgraded)
	})
	return deleted && !slices.ContainsFunc(log, func(e cli.Event) bool { return e.Cluster == cluster })
}

// countUpgradedJobs counts those that were running at the upgrade, by their end.
func (r *round) countUpgradedJobs(log []cli.Event) {
	running := map[string]bool{}
	for _, e := range log {
		switch before := e.Time.Before(r.upgraded); {
		case e.Type == "job.started":
			running[e.Cluster] = before
		case endsJob(e) && !before && running[e.Cluster]:
			r.tally.Add(lifecycle.Work, upgradedJobs+": "+e.Job.Outcome, 1)
		}
	}
}
