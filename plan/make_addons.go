package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// addons plans addons after the nodes that they run on, and after one another as they depend.
// The addons of the previous spec give the order in which dropped ones go.
func (b *builder) addons(previous []spec.Addon) {
	behind := b.ids(func(step Step, of record.Subject) bool { return of.Pool != "" && step.Action != record.Delete })
	after := b.afterCluster()
	if !b.hasNodes() {
		first := slices.IndexFunc(b.Spec.Spec.Pools, func(pool spec.Pool) bool { return b.total(pool) > 0 })
		after = append(after, b.ids(func(step Step, of record.Subject) bool {
			return first >= 0 && of.Pool == b.Spec.Spec.Pools[first].Name && step.Action != record.Delete
		})...)
	}

	for _, addon := range inOrder(b.Spec.Spec.Addons) {
		step := b.addonStep(addon)
		if step.Action == "" {
			continue
		}
		step.Behind = behind
		step.After = append(b.ids(
			func(_ Step, of record.Subject) bool { return slices.Contains(addon.DependsOn, of.Addon) }), after...)
		b.add(step)
	}
	if !b.creatingCluster() {
		b.droppedAddons(previous)
	}
}

func (b *builder) hasNodes() bool {
	for _, pool := range b.Pools {
		if pool.Found != nil &&
			slices.ContainsFunc(pool.Found.Nodes, isReady) {
			return true
		}
	}
	return false
}

// inOrder puts each addon after those that it depends on. A valid spec has no cycles.
func inOrder(addons []spec.Addon) (ordered []spec.Addon) {
	placed := map[string]bool{}
	var place func(addon spec.Addon)
	place = func(addon spec.Addon) {
		if placed[addon.Name] {
			return
		}
		placed[addon.Name] = true
		for _, other := range addons {
			if slices.Contains(addon.DependsOn, other.Name) {
				place(other)
			}
		}
		ordered = append(ordered, addon)
	}
	for _, addon := range addons {
		place(addon)
	}
	return ordered
}

// addonStep has no Action if the addon needs nothing, or cannot be planned.
func (b *builder) addonStep(want spec.Addon) Step {
	key := record.AddonStep(want.Name)
	step, seen := Step{Step: record.Step{ID: key}}, b.Addons[key]
	for _, unread := range b.plan.Unknown {
		if seen.Err == nil && slices.Contains(want.DependsOn, record.SubjectOf(unread.ID).Addon) {
			seen.Err = unread.Error
		}
	}
	have := seen.Found
	switch {
	case seen.Err != nil:
		b.unknown(key, seen.Err)
		return step
	case have == nil || have.State == cloud.Deleting:
		return b.installStep(want)
	}

	differences := b.diffAddon(want, have)
	b.keep(key, cmp.Or(have.ID, have.Name), want.Name, len(differences) > 0)
	step.Target, step.Changes = have.ID, changes(differences)
	if have.State == cloud.Ready && have.Problem != nil {
		b.warn("the addon %q works, but the cloud warns of it: %s", want.Name, have.Problem.Message)
	}
	switch {
	case disruptive(differences):
		step.Action, step.Note = record.Replace, "the cloud can change this only by installing the addon anew"
	case len(differences) > 0 && differences[0].field == cloud.FieldVersion:
		step.Action = record.Upgrade
	case len(differences) > 0:
		step.Action = record.Update
	case have.State == cloud.Failed:
		step.Action = record.Mend
	case have.State != cloud.Ready:
		step.Action, step.Note = record.Wait, "it is "+string(have.State)+inParens(have.Detail)
		return step
	default:
		return step
	}

	if have.State == cloud.Failed {
		step.remark("it has failed%s", inParens(have.Detail))
	}
	if mendsByReinstall(have) {
		step.remark("to mend it, it is uninstalled and installed again")
	}
	if disruptive(differences) || mendsByReinstall(have) {
		// One worker must send both writes, since it alone holds the values in between.
		step.Disruptive, step.HoldLane = true, true
		if held := b.undeclaredValues(key, have); len(held) > 0 {
			paths := strings.Join(abridged(held), ", ")
			step.remark("these values are kept, unless the job is cancelled or changes worker before the install: %s", paths)
		}
	}
	step.lose(abridged(b.hiddenValues(key, have))...)
	return step
}

// installStep installs an addon. One that we had goes back to its version and its place.
func (b *builder) installStep(want spec.Addon) Step {
	key := record.AddonStep(want.Name)
	step := Step{Step: record.Step{ID: key, Action: record.Create}, NewCluster: b.creatingCluster()}
	recreates := b.expect(key, want.Name)
	item := b.entry.Items[key]
	if was := b.Ledger.Items[key]; !step.NewCluster {
		item.Install, item.Undeclared = was.Install, was.Undeclared
		step.lose(without(was.Undeclared, slices.Collect(maps.Keys(b.declared(key))))...)
		if recreates {
			step.Note = goneNote
		}
	}
	if version := cmp.Or(want.Version, item.Install.Version); version != "" {
		step.Changes = []record.Change{setTo(cloud.FieldVersion, version)}
	}
	return step
}

func (b *builder) droppedAddons(previous []spec.Addon) {
	keys, ordered := b.undeclared(func(s record.Subject) bool { return s.Addon != "" }), inOrder(previous)
	rank := func(key string) int {
		return slices.IndexFunc(ordered, func(addon spec.Addon) bool { return record.AddonStep(addon.Name) == key })
	}
	slices.SortStableFunc(keys, func(x, y string) int { return rank(y) - rank(x) })

	for _, key := range keys {
		switch seen := b.Addons[key]; {
		case seen.Err != nil:
			b.unknown(key, seen.Err)
		case seen.Found == nil:
			b.drop(key)
		case seen.Found.Essential:
			const note = "it came with the cluster, and stays installed"
			b.add(Step{Step: record.Step{ID: key, Action: record.Release, Target: seen.Found.ID, Note: note}})
		default:
			b.settle(key)
			dependants := b.ids(func(step Step, of record.Subject) bool {
				i := rank(step.ID)
				return of.Addon != "" && i >= 0 && slices.Contains(ordered[i].DependsOn, record.SubjectOf(key).Addon)
			})
			b.add(Step{After: append(dependants, b.afterCluster()...), Step: record.Step{
				ID: key, Action: record.Delete, Disruptive: true, Target: seen.Found.ID,
			}})
		}
	}
}
