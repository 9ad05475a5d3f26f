package simulate

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/cryptotest"
	"testing/synctest"
	"time"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/plan"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
	"github.com/slipway/slipway/test/internal/lifecycle"
)

const (
	clusterName = "shop"
	// stormyRuns is how often a command is run before the weather calms.
	stormyRuns = 4
	// engineFaults is the most that one phase has.
	engineFaults = 4
	// longestLag is how long the simulator may keep something new out of its lists.
	longestLag = 5 * time.Minute
)

// life is one cluster, from its create or adoption to its destroy, and the user who gives the orders.
type life struct {
	t      *testing.T
	random *rand.Rand
	world  *world
	engine *engine
	judge  *judge
	// example is the whole of the example that the cluster begins from, and standing what it is now.
	example, standing spec.Cluster
	// declaresMore means that the spec may now have some of the settings that others would else make.
	declaresMore bool
	// furnished means that the cluster was created with every field.
	furnished bool
	// usesTemplates has each spec reach the engine through templates.
	usesTemplates bool
}

// live plays a script in the world of a seed, and returns what the judge found and the story of it.
func live(
	t *testing.T, seed uint64, tally *lifecycle.Tally, script func(*life),
) (violations []lifecycle.Violation, story string) {
	variant := lifecycle.Variants[seed%uint64(len(lifecycle.Variants))]
	l := &life{random: rand.New(rand.NewPCG(seed, 0)), example: exampleOf(t, variant)}
	cryptotest.SetGlobalRandom(t, seed) // for the ids that the simulator gives
	synctest.Test(t, func(t *testing.T) {
		l.t = t
		place := l.example.Spec.Cloud
		quirks := slices.DeleteFunc(slices.Clone(lifecycle.Quirks), func(string) bool { return l.random.IntN(3) == 0 })
		l.world = newWorld(t, seed, place, quirks, tally)
		env := envOf(place)
		l.judge = newJudge(l.world, env)
		l.engine = &engine{
			world: l.world, judge: l.judge, env: env,
			record: record.Record{Name: clusterName, Owner: "simulated0simulated0000001"},
		}
		// Whatever has been given up ends by itself.
		defer time.Sleep(25 * time.Hour)

		l.world.note("%s, with %s", variant, quirks)
		began := time.Now()
		script(l)
		tally.Add(lifecycle.Work, lifeCycles, 1)
		tally.Add(lifecycle.Work, "minutes of simulated time", int(time.Since(began).Minutes()))
		tally.Add(lifecycle.Work, "calls to the clouds", l.world.Totals().Count)
		tally.Add(lifecycle.Work, "writes that the clouds accepted", l.judge.Heard)
		violations, story = l.judge.verdict(), l.world.story()
	})
	return violations, story
}

const lifeCycles = "life cycles"

// play is the whole life cycle that the seed draws.
func (l *life) play() {
	l.world.skipsLooks = l.random.IntN(thoroughLives) > 0
	l.usesTemplates = l.random.IntN(4) == 0
	stranger := lifecycle.Clone(l.example)
	stranger.Metadata.Name = "theirs"
	l.drift(lifecycle.Plant(stranger, lifecycle.Pick(l.random, "", lifecycle.AnotherOwner)))

	l.begin()
	var last lifecycle.Order
	abandoned := false
	for number, changes := 1, lifecycle.Pick(l.random, 1, 1, 1, 2, 2, 3); number <= changes && l.judge.isContent(); number++ {
		approves := l.random.IntN(5) > 0
		last = l.nextOrder(number, approves)
		abandoned = number == changes && l.random.IntN(6) == 0
		l.carryOut(phase{Order: last, approves: approves, abandoned: abandoned})
	}
	if l.judge.isContent() {
		l.carryOut(phase{destroys: true, approves: true, followsAbandoned: abandoned, Order: lifecycle.Order{
			Change: "destroy", Spec: l.standing,
			Expendable: slices.Concat(lifecycle.PartsOf(&l.standing), last.Expendable), Undrained: true,
		}})
	}
}

// phase is one command, run again until it has succeeded.
type phase struct {
	lifecycle.Order
	// loaded, if set, is the spec that the engine gets. The judge keeps to the order's.
	loaded           *spec.Cluster
	destroys, adopts bool
	// approves passes --allow-disruption.
	approves bool
	// abandoned phases are run once: the destroy that follows may find their work half done.
	abandoned, followsAbandoned bool
}

// objectsTo reports whether a step lacks the user's consent.
func (p phase) objectsTo(s record.Step) bool {
	// Something adopted that has been deleted cannot come back with what others had set, and the user accepts that.
	restores := len(p.Drift) > 0 && s.Action == record.Create && len(s.Loses) > 0
	return s.Disruptive && !p.approves && !restores
}

func (p phase) goal() record.Goal {
	if p.destroys {
		return record.Goal{Name: clusterName, Kind: record.Destroy}
	}
	declared := cmp.Or(p.loaded, &p.Spec)
	return record.Goal{Name: clusterName, Kind: record.Apply, Spec: declared, Adopt: p.adopts, Roll: p.Roll}
}

func (l *life) carryOut(p phase) {
	forecast := forecast(l.random)
	if p.Restarts {
		// A worker that fails as IBM reloads it stops the change until somebody has seen to it.
		forecast = slices.DeleteFunc(forecast, func(f fault) bool { return f == failingNode })
	}
	l.world.note("ORDER: %s, under %q", p.Change, forecast)
	l.world.tally.Add(lifecycle.Orders, p.Change, 1)
	for _, drift := range p.Drift {
		l.drift(drift)
	}
	// Else lists that begin to lag would hide a stranger's new pool, and things of ours that have been seen.
	time.Sleep(longestLag)
	if l.usesTemplates && !p.destroys {
		p.loaded = l.throughTemplates(p.Spec)
	}
	l.judge.open(p, l.standing)
	l.engine.allowFaults()
	l.world.rage(forecast)

	failure := l.command(p)
	interrupted := failure != nil || l.engine.hasSuffered()
	for runs := 1; failure != nil && runs < stormyRuns && !p.abandoned; runs++ {
		time.Sleep(between(l.random, time.Second, 20*time.Minute))
		failure = l.command(p)
	}
	l.world.calm()
	if p.Standing != nil {
		l.standing = *p.Standing
	}
	if p.abandoned {
		l.world.tally.Add(lifecycle.Work, "applies that were not run again before a destroy", 1)
		l.judge.hearWrites()
		return
	}
	if failure != nil {
		failure = l.command(p)
	}
	if failure != nil && failure.Code == record.CodeStale {
		failure = l.command(p) // the cloud was still at work on an earlier job's write
	}
	if failure != nil {
		l.judge.report(lifecycle.Unfinished, "%s fails with no fault to blame: %s: %v", p.Change, failure.Class, failure)
		l.judge.hearWrites()
		return
	}
	l.judge.close(p, interrupted)
	if !p.destroys && p.Standing != nil {
		l.requireEmptyPlan()
	}
}

// command plans, approves and runs a job, as `slipway apply --yes` does. It returns nil if the order is done.
func (l *life) command(p phase) *cloud.Error {
	failure := l.planAndRun(p)
	if failure == nil {
		return nil
	}
	l.world.note("the command ends: %s: %v", failure.Class, failure)
	if p.Refusal != "" && (failure.Code == p.Refusal || string(failure.Class) == p.Refusal) {
		return nil
	}
	l.judge.hearFailure("the job", failure)
	cause := string(failure.Class)
	if failure.Class == cloud.Refused {
		cause += ": " + failure.Code
	}
	l.world.tally.Add(lifecycle.Reruns, cause, 1)
	return failure
}

func (l *life) planAndRun(p phase) *cloud.Error {
	planned := l.engine.plan(p.goal())
	if planned.Error != nil {
		return planned.Error
	}
	if len(planned.Steps) == 0 && len(planned.Unknown) > 0 {
		return planned.Unknown[0].Error
	}
	steps := plan.Public(planned.Steps)
	for _, s := range steps {
		l.world.note("plan: %s", describe(s))
	}
	if slices.ContainsFunc(steps, p.objectsTo) {
		return record.Refusal("disruptive", "the plan is disruptive")
	}
	l.judge.shown = append(l.judge.shown, steps...)
	return l.engine.run(p.goal(), steps)
}

func describe(s record.Step) string {
	return fmt.Sprintf("%s %s %s, disruptive: %t, nodes +%d -%d (%d drained), loses %s. %s",
		s.Action, s.ID, s.Changes, s.Disruptive, s.NodesAdded, s.NodesRemoved, s.NodesDrained, s.Loses, s.Note)
}

func (l *life) requireEmptyPlan() {
	planned := l.engine.plan(phase{Order: lifecycle.Order{Spec: l.standing}}.goal())
	for _, unread := range planned.Unknown {
		planned.Error = cmp.Or(planned.Error, unread.Error)
	}
	if planned.Error != nil {
		l.judge.report(lifecycle.Unfinished, "there is no plan after an apply: %v", planned.Error)
	}
	for _, s := range planned.Steps {
		l.judge.report(lifecycle.Unfinished, "the plan after an apply has: %s", describe(s.Step))
	}
}

// drift changes the cloud, and tells the judge of what is somebody else's.
func (l *life) drift(drift simclient.Drift) {
	drift.Cloud, drift.Cluster = string(l.world.cloud), cmp.Or(drift.Cluster, clusterName)
	for _, live := range l.world.Resources("pool") {
		if live.Cluster == drift.Cluster && lifecycle.PartOf(live.Kind, live.Name).Name == drift.Pool {
			drift.Pool = live.Name
		}
	}
	l.world.note("drift: %s %s%s %s", drift.Action, drift.Pool, drift.Addon, drift.Key)
	l.world.Drift(drift)
	if drift.Action == "create-cluster" && drift.Cluster != clusterName || drift.Action == "add-pool" {
		l.judge.Plant(slices.DeleteFunc(l.world.Resources(), func(live simclient.Resource) bool {
			return live.Cluster != drift.Cluster || live.Name != cmp.Or(drift.Pool, live.Name)
		}))
	}
}
