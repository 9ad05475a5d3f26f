package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// Plan is the steps from what is to what is wanted.
type Plan struct {
	// Steps are in order: each comes after all that it names in After and Behind.
	Steps    []Step          `json:"steps,omitempty"`
	Unknown  []record.Unread `json:"unknown,omitempty"`
	Warnings []string        `json:"warnings,omitempty"`
	// Outdated counts the working nodes that lack a patch, an image or a setting.
	Outdated int `json:"outdated,omitempty"`
	// Error is why there are no steps, when that is not for lack of need.
	Error *cloud.Error `json:"error,omitempty"`
	// Ledger is the ledger to keep if the plan is accepted.
	Ledger record.Ledger `json:"ledger,omitzero"`
}

// Step is a step with all that running it needs.
type Step struct {
	record.Step
	// After lists steps that must succeed first, and Behind those that need only end.
	After  []string `json:"after,omitempty"`
	Behind []string `json:"behind,omitempty"`
	// Steps of one Lane send one write at a time or, with HoldLane, run one at a time.
	Lane     string `json:"lane,omitempty"`
	HoldLane bool   `json:"holdLane,omitempty"`
	// Keys are the ledger items that the step works on.
	Keys []string `json:"keys,omitempty"`
	// Zones are those whose nodes the step awaits.
	Zones []string `json:"zones,omitempty"`
	// First is the write that the step is expected to begin with.
	First *Write `json:"first,omitempty"`
	// NewCluster is set on an addon's step when the same plan creates the cluster, so that nothing runs there yet.
	NewCluster bool `json:"newCluster,omitempty"`
	// NeedsApply says why a scheduled repair may not take the step. Unattended is set on those that it does take.
	NeedsApply string `json:"needsApply,omitempty"`
	Unattended bool   `json:"unattended,omitempty"`
	// Drains means that the step empties each working node through Kubernetes before it goes.
	Drains bool `json:"drains,omitempty"`
	// Window holds the step while it is closed.
	Window *spec.Window `json:"window,omitempty"`

	// takes are the nodes that the step removes, as far as they are known, and shrinksBlindly says that some are not.
	takes          []cloud.Node
	shrinksBlindly bool
	// rolls is set on a step that replaces working nodes.
	rolls bool
	// fields is all that the step changes. It holds observed values, so it is not encoded.
	fields []fieldChange
}

// Make plans an apply. The addons of the previous spec order the removal of dropped ones.
// The plan's Ledger may be kept only if the intents had settled when the cloud was read.
func Make(in Input, previous []spec.Addon) Plan {
	b := newBuilder(in)
	b.dropDuplicates()
	b.reportDuplicates()
	if b.cluster() {
		b.pools()
		b.addons(previous)
		b.leftAlone()
		b.outliveClusterExtra()
	}
	return b.done()
}

// builder gathers a plan. Its Input stays as it was given; what the plan learns goes to entry.
type builder struct {
	Input
	plan  Plan
	entry record.Entry
	// destroying is set when the whole cluster goes.
	destroying bool
}

func newBuilder(in Input) *builder {
	return &builder{
		Input: in, entry: record.Entry{Items: map[string]*record.Item{}, Intents: map[string]*record.Intent{}},
	}
}

func (b *builder) add(step Step) {
	subject := record.SubjectOf(step.ID)
	if step.Keys == nil && subject.Pool == "" {
		step.Keys = []string{step.ID}
	}
	b.planDrain(&step)
	b.planWindow(&step)
	b.bind(&step)
	if step.Action == record.Create {
		step.Changes, step.Missing = b.withDeclared(step), strings.Contains(step.Note, goneNote)
	}
	step.showAtMost(mostChanges)
	step.Lane, step.HoldLane = record.ClusterStep, step.HoldLane || b.Traits.Pacing != cloud.OneRequest
	if b.Traits.Pacing == cloud.OnePerResource && subject.Pool != "" {
		step.Lane = record.PoolStep(subject.Pool)
	}
	b.plan.Steps = append(b.plan.Steps, step)
}

func (b *builder) refuse(err *cloud.Error) {
	if b.plan.Error == nil {
		b.plan.Error = err
	}
}

func (b *builder) unknown(id string, err *cloud.Error) {
	b.plan.Unknown = append(b.plan.Unknown, record.Unread{ID: id, Error: err})
}

func (b *builder) warn(format string, args ...any) {
	b.plan.Warnings = append(b.plan.Warnings, fmt.Sprintf(format, args...))
}

// keep enters a resource that is there and ours. Its intent has had its answer.
func (b *builder) keep(key, id, name string, differs bool) {
	item := record.Item{ID: id, Name: name, Applied: b.applied(key, id), Generation: b.Ledger.Items[key].Generation}
	item.Unmarked = key == record.ClusterStep && b.isAdoptionUnfinished()
	if differs {
		item.Applied = withPendingPaths(b.Ledger.Items[key].Applied, b.declared(key))
	}
	b.entry.Items[key] = &item
	b.remember(key)
	b.settle(key)
}

// expect enters a resource that is to be made, and reports whether we had one before.
func (b *builder) expect(key, name string) (recreates bool) {
	b.entry.Items[key] = &record.Item{
		Name: name, Applied: b.appliedByCreate(key), Generation: b.Ledger.Items[key].Generation,
	}
	b.settle(key)
	return b.Ledger.Items[key].ID != ""
}

// drop lets go of a resource that is gone, or never was ours.
func (b *builder) drop(key string) {
	b.entry.Items[key] = nil
	b.settle(key)
}

// settle closes the intents of the steps that write to an item.
func (b *builder) settle(key string) {
	for id := range b.Ledger.Intents {
		if id == key || strings.HasPrefix(id, key+"/") {
			b.entry.Intents[id] = nil
		}
	}
}

// undeclared returns the keys of the ledger's items that the spec no longer has.
func (b *builder) undeclared(of func(record.Subject) bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(b.Ledger.Items)), func(key string) bool {
		subject := record.SubjectOf(key)
		_, isUnit := b.unit(key)
		_, isAddon := b.addon(subject.Addon)
		return !of(subject) || isUnit || isAddon || b.isTakenOver(key)
	})
}

// ids returns the steps so far that match.
func (b *builder) ids(match func(Step, record.Subject) bool) []string {
	var ids []string
	for _, step := range b.plan.Steps {
		if match(step, record.SubjectOf(step.ID)) {
			ids = append(ids, step.ID)
		}
	}
	return ids
}

func (b *builder) afterCluster() []string {
	return b.ids(func(step Step, _ record.Subject) bool { return step.ID == record.ClusterStep })
}

func (b *builder) leftAlone() {
	for _, what := range b.Undeclared {
		b.warn("%s is not declared, and is left alone", what)
	}
}

func (b *builder) done() Plan {
	if b.plan.Error != nil {
		return Plan{Error: b.plan.Error, Warnings: b.plan.Warnings}
	}
	b.plan.Ledger = b.Ledger.With(b.entry)
	accepted := b.Input
	accepted.Ledger = b.plan.Ledger
	for i, step := range b.plan.Steps {
		if move := Next(accepted, step, Past{}); move.Stall == nil {
			b.plan.Steps[i].First = move.Write
		}
	}
	return b.plan
}

func changes(differences []difference) []record.Change {
	var all []record.Change
	for _, d := range differences {
		all = append(all, d.change())
	}
	return all
}

func setTo(field string, value any) record.Change {
	return difference{path: field, to: encode(value)}.change()
}

// Public returns the steps as people see and approve them.
func Public(steps []Step) []record.Step {
	public := make([]record.Step, len(steps))
	for i, step := range steps {
		public[i] = step.Step
	}
	return public
}
