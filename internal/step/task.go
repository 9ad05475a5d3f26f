package step

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/plan"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// Task is the input of a step's activity. It is part of workflow histories.
type Task struct {
	Spec     spec.Cluster    `json:"spec"`
	Owner    string          `json:"owner"`
	Location record.Location `json:"location"`
	// Ledger holds the items that the step needs, and its intent.
	Ledger   record.Ledger `json:"ledger"`
	Step     plan.Step     `json:"step"`
	Progress Progress      `json:"progress,omitzero"`
	Part     Part          `json:"part,omitempty"`
	// HoldsLane means that other steps wait behind this one. It then returns, undone,
	// when a write is refused for lack of quota or capacity, which they may free.
	HoldsLane bool `json:"holdsLane,omitempty"`
}

// Part is how much of a step one activity runs.
type Part string

// A step is run whole, unless it takes turns with other steps to write.
const (
	Whole Part = ""
	// OneWrite ends once the next write has been sent, or has proved needless.
	OneWrite Part = "write"
	// UntilWrite ends once another write is due.
	UntilWrite Part = "wait"
)

// NewTask holds no more than the step needs, since every activity's input stays in the history.
func NewTask(cluster spec.Cluster, owner string, location record.Location, ledger record.Ledger, s plan.Step) Task {
	task := Task{
		Spec: specFor(s, cluster), Owner: owner, Location: location, Step: s, Progress: Progress{Next: s.First},
		Ledger: record.Ledger{Items: map[string]record.Item{}, Generations: map[string]int{}},
	}
	task.Step.Changes, task.Step.First, task.Step.After, task.Step.Behind = nil, nil, nil, nil
	for _, key := range append([]string{record.ClusterStep}, s.Keys...) {
		if item, ok := ledger.Items[key]; ok {
			task.Ledger.Items[key] = item
		}
		task.Ledger.Generations[key] = ledger.Generations[key]
	}
	if intent, open := ledger.Intents[s.ID]; open {
		task.Ledger.Intents = map[string]record.Intent{s.ID: intent}
	}
	return task
}

// specFor leaves out the bulk of the pools and addons that a step does not work on.
func specFor(s plan.Step, cluster spec.Cluster) spec.Cluster {
	pools := slices.Clone(cluster.Spec.Pools)
	for i, pool := range pools {
		comesWithCluster := i == 0 && s.ID == record.ClusterStep
		if pool.Name != record.SubjectOf(s.ID).Pool && !comesWithCluster {
			pools[i].Labels, pools[i].Taints, pools[i].Extra = nil, nil, nil
		}
	}
	addons := slices.Clone(cluster.Spec.Addons)
	for i, addon := range addons {
		if record.AddonStep(addon.Name) != s.ID {
			addons[i] = spec.Addon{Name: addon.Name, Version: addon.Version}
		}
	}
	cluster.Spec.Pools, cluster.Spec.Addons = pools, addons
	return cluster
}

// Intents announces the writes of a plan's steps. The record has it before the first step begins.
func (p Planned) Intents(now time.Time) record.Entry {
	intents := map[string]*record.Intent{}
	for _, s := range p.Steps {
		intents[s.ID] = &record.Intent{Write: fmt.Sprintf("%s %s", s.Action, s.ID), At: now, Settle: p.Timing.Settle}
	}
	return record.Entry{Intents: intents}
}

// Outcome is what the ledger learns when the step ends, however it does.
// Its intent stays open only if it failed after a write may have left.
func (t Task) Outcome(timing cloud.Timing) record.Entry {
	entry := record.Entry{Items: t.Progress.Items, Intents: map[string]*record.Intent{t.Step.ID: nil}}
	intent := t.Ledger.Intents[t.Step.ID]
	intent.Settled = t.Progress.Settled(timing)
	switch {
	case t.Progress.Done:
	case intent.Settled.IsZero() && len(t.Progress.Cordons) > 0:
		// An open intent has the next plan look for cordons.
		intent.Settled = intent.At
		entry.Intents[t.Step.ID], entry.Spent = &intent, t.Step.Keys
	case intent.Settled.IsZero():
		// The cloud refused any write. The next one may differ, so it needs a token of its own.
		entry.Spent = t.Step.Keys
	default:
		entry.Intents[t.Step.ID] = &intent
	}
	return entry
}

// mustProve reports whether the step would act on not finding something that may be there.
func (t Task) mustProve(timing cloud.Timing) bool {
	if t.Step.Action == record.Delete || t.Step.Action == record.Release {
		return true
	}
	// What is to be made anew is removed first, and the reply to that may have been lost.
	remade := slices.ContainsFunc(t.Progress.Sent, func(sent Sent) bool {
		return sent.Op == plan.CreatePool || sent.Op == plan.InstallAddon
	})
	if t.Step.Action == record.Replace && !remade || slices.Contains(t.Progress.Past.Mending, t.Step.ID) {
		return true
	}
	if len(t.Progress.Sent) == 0 {
		return false
	}
	last := t.Progress.Sent[len(t.Progress.Sent)-1]
	// Until an unanswered write has settled it is not sent again, whatever a proof would show.
	resends := last.Once && last.Unanswered && !t.Progress.wroteWithin(timing.Settle)
	return resends || last.Op == plan.DeletePool || last.Op == plan.RemoveAddon
}

// token is the same for every attempt at one create, in this job or a later one.
func (t Task) token(key string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s\n%s\n%d\n%d",
		t.Owner, key, t.Ledger.Generations[key], t.Progress.Past.Rounds))
	return fmt.Sprintf("%x", sum[:16])
}
