package simulate

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"sync"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
	"github.com/slipway/slipway/test/internal/lifecycle"
)

// The workload that runs on the web pool.
const (
	replicas     = 4
	minAvailable = 3
)

// judge is the campaign's, with the rules that need to see the plans, what is stored, and the workload.
type judge struct {
	*lifecycle.Judge
	world   *world
	secrets [][]byte
	// watchesWorkload means that the latest workload has met nothing that Slipway cannot drain for.
	watchesWorkload bool

	// Of the phase in hand: the spec and the cluster that it began with, and the steps of its approved plans.
	was    spec.Cluster
	before []simclient.Resource
	shown  []record.Step

	mu         sync.Mutex
	violations []lifecycle.Violation
}

var holdsSecret = regexp.MustCompile(`SECRET|PASSWORD|API_KEY|KEY_CONTENT`)

func newJudge(w *world, env map[string]string) *judge {
	j := &judge{Judge: lifecycle.NewJudge(), world: w, secrets: [][]byte{[]byte(secretPrefix)}}
	for name, value := range env {
		if holdsSecret.MatchString(name) {
			j.secrets = append(j.secrets, []byte(value))
		}
	}
	return j
}

func (j *judge) report(offence lifecycle.Offence, format string, args ...any) {
	j.add(lifecycle.Violation{Offence: offence, Cluster: clusterName, Detail: fmt.Sprintf(format, args...)})
}

func (j *judge) add(violations ...lifecycle.Violation) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, v := range violations {
		if !slices.Contains(j.violations, v) {
			j.violations = append(j.violations, v)
			j.world.note("VIOLATION: %s", v)
		}
	}
}

func (j *judge) verdict() []lifecycle.Violation {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.violations
}

// isContent is false after a violation, when the script no longer describes the cloud.
func (j *judge) isContent() bool { return len(j.verdict()) == 0 }

// open begins a phase, once its drift has happened.
func (j *judge) open(p phase, was spec.Cluster) {
	j.Allow([]lifecycle.Order{p.Order}, p.followsAbandoned)
	j.was, j.before = was, ours(j.world.Resources())
	if !p.followsAbandoned {
		j.shown = nil
	}
	j.watchesWorkload = j.watchesWorkload && !p.Undrained
}

// hearWrites judges what need not wait for the end of a phase.
func (j *judge) hearWrites() {
	events, heard := j.world.Events(), j.Heard
	j.add(j.Hear(events)...)
	consented := slices.ContainsFunc(j.shown, func(s record.Step) bool { return s.Disruptive })
	for _, e := range events[heard:] {
		if e.Disruptive && !consented {
			j.report(lifecycle.Unshown, "no plan was disruptive, yet write %d was: %s %s", e.Seq, e.Action, e.Kind)
		}
	}
	if !j.watchesWorkload {
		return
	}
	workloads := j.world.Workloads(clusterName)
	if w := workloads[len(workloads)-1]; w.LowestReady < minAvailable || w.Killed > 0 {
		j.report(lifecycle.BrokenBudget, "as few as %d of %d pods were ready, and %d were killed",
			w.LowestReady, w.Replicas, w.Killed)
	}
}

// close ends a phase whose command has done its work, though a worker or a job may have been interrupted.
func (j *judge) close(p phase, interrupted bool) {
	j.hearWrites()
	live := j.world.Resources()
	j.add(j.Inspect([]lifecycle.Order{p.Order}, live)...)
	if p.destroys {
		return
	}
	named := namedLosses(j.shown, interrupted)
	for _, change := range unshown(j.shown, named, j.before, ours(live), j.was, p.Spec) {
		j.report(lifecycle.Unshown, "%s", change)
	}
	for _, loss := range lost(named, j.before, ours(live), j.was, *p.Standing) {
		j.report(lifecycle.Lost, "%s", loss)
	}
}

func ours(resources []simclient.Resource) []simclient.Resource {
	isAnothers := func(r simclient.Resource) bool { return r.Cluster != clusterName }
	return slices.DeleteFunc(slices.Clone(resources), isAnothers)
}

func (j *judge) hearWait(step, waiting string) {
	if waiting == "" {
		j.report(lifecycle.Silent, "%s waits, and does not say what for", step)
	}
}

func (j *judge) hearFailure(who string, failure *cloud.Error) {
	if failure.Class == "" || failure.Message == "" {
		j.report(lifecycle.Silent, "%s fails, and does not say why: %+v", who, *failure)
	}
}

// scan returns a value as Temporal would store it, and looks for secrets in that.
func (j *judge) scan(what string, value any) []byte {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	if secret := j.secretIn(encoded); secret != nil {
		j.report(lifecycle.SecretStored, "%s holds %s", what, secret)
	}
	return encoded
}

// secretIn returns one that is in the data, or nil.
func (j *judge) secretIn(data []byte) []byte {
	for _, secret := range j.secrets {
		if bytes.Contains(data, secret) {
			return secret
		}
	}
	return nil
}

// stored returns what is left of a value that has passed through Temporal.
func stored[T any](j *judge, what string, value T) (loaded T) {
	if err := json.Unmarshal(j.scan(what, value), &loaded); err != nil {
		panic(err)
	}
	return loaded
}
