package plan

import (
	"cmp"
	"maps"
	"slices"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
)

// needsNewNodes reports whether a change reaches a pool's nodes only as they are replaced.
// Labels, taints and tags are not worth a disruption that nobody asked for.
func needsNewNodes(d difference) bool { return d.rule.NewNodes && !withinAny(d.path, managed...) }

// planRoll enters in a pool's step the working nodes that it replaces, and what an earlier roll has left to clear up.
func (b *builder) planRoll(step *Step, present []member) {
	patches := make([][]record.Change, len(present))
	replaced, atOnce := 0, 0
	for i, m := range present {
		r := b.startRoll(m, step.Action == record.Upgrade)
		zones := b.zonesCounted(len(m.have.Config.Zones))
		if len(r.old) == 0 && r.extra() == 0 && !r.isHeld() {
			continue
		}
		b.entry.Items[m.Key].Roll, step.rolls = &r.state, true
		step.Disruptive = step.Disruptive || len(r.old)+r.extra() > 0
		step.NodesAdded += len(r.old)
		step.NodesRemoved += len(r.old) + r.extra()*zones
		step.NodesSurge = max(step.NodesSurge, (b.neededSurge(r)-r.extra())*zones)
		step.takes = slices.Concat(step.takes, r.old, withoutNodes(b.lastNodes(r), r.old))
		replaced, atOnce = replaced+len(r.old), max(atOnce, b.neededSurge(r)*zones+r.maxUnavailable)
		b.remarkOnRoll(step, r)
		if len(r.old) > 0 && r.state.Patches() {
			patches[i] = sideEffectChanges(m.have.Patch, "changes with the patch")
		}
		if step.Action != record.Upgrade {
			b.showFailedNodes(step, m.have, b.tallyNodes(m.Unit, m.have, ""))
		}
	}
	if !step.rolls {
		return
	}
	step.Changes = append(step.Changes, merged(present, patches)...)
	if step.Action == "" && replaced > 0 {
		step.Action = record.RollNodes
	}
	step.Action = cmp.Or(step.Action, record.Update)
	if replaced > 0 {
		step.remark("replaces %s, %d at a time", countNodes(replaced), atOnce)
	}
}

// startRoll returns the roll that a cloud pool needs, which goes on from any that was cut short.
func (b *builder) startRoll(m member, upgrade bool) roll {
	was := *cmp.Or(b.Ledger.Items[m.Key].Roll, &record.Roll{})
	state := record.Roll{Size: b.declaredSize(m.Unit, m.have, b.liveSize(m.have))}
	state.For, state.Nodes = b.nodesToRoll(m, was)
	if earlier := b.rollOf(m.Unit, m.have, &was, false); earlier.isHeld() || earlier.extra() > 0 {
		state.Size, state.Surge = b.declaredSize(m.Unit, m.have, earlier.size), was.Surge
	}
	if len(b.rollOf(m.Unit, m.have, &state, upgrade).old) > 0 {
		state.Surge = max(state.Surge, b.surgeOf(m.Unit, m.have, state.Size))
		if b.Traits.NoNodeReplacement && state.Surge == 0 {
			b.refuse(record.Refusal(record.CodeImmutable, "the nodes of %s cannot be replaced one by one",
				record.SubjectOf(m.Key)).WithHint("rename the pool: the new one is ready before the old one goes"))
		}
	}
	r := b.rollOf(m.Unit, m.have, &state, upgrade)
	if r.extra() > was.Surge || was.Surge == 0 && r.extra() > 0 {
		// The step shrinks the pool first, and its plan counts that already.
		shrunk := *m.have
		shrunk.Config = b.zoning().withTarget(shrunk.Config, state.Size)
		r.have = &shrunk
	}
	return r
}

// nodesToRoll lists the nodes that are replaced for another reason than their minor version, and gives that reason.
func (b *builder) nodesToRoll(m member, was record.Roll) (reason string, digests []string) {
	list := func(keep func(cloud.Node) bool) (digests []string) {
		for _, node := range nodesWhere(m.have.Nodes, isThere) {
			if keep(node) {
				digests = append(digests, digestOf(node.ID))
			}
		}
		return digests
	}
	all := func(cloud.Node) bool { return true }
	left := list(func(node cloud.Node) bool { return slices.Contains(was.Nodes, digestOf(node.ID)) })
	asked := b.Roll != nil && (b.Roll.Pool == "" || b.Roll.Pool == m.Pool.Name)

	switch settings := b.nodeSettings(m.Unit); {
	case slices.ContainsFunc(b.diffPool(m.Unit, m.have), needsNewNodes):
		return settings, list(all)
	case asked && b.Roll.All && was.For == record.RollAll && len(left) > 0:
		return record.RollAll, left
	case asked && b.Roll.All:
		return record.RollAll, list(all)
	case was.For == settings && len(left) > 0:
		return settings, left
	case asked:
		return record.RollOutdated, list(func(node cloud.Node) bool { return lacks(m.have, node) != "" })
	}
	return "", nil
}

// nodeSettings is a digest of the declared fields that only new nodes get.
func (in Input) nodeSettings(unit Unit) string {
	declared := poolLeaves(unit.Pool)
	maps.DeleteFunc(declared, func(path, _ string) bool {
		rule, _ := in.Traits.Pool.For(path)
		return !needsNewNodes(difference{path: path, rule: rule})
	})
	return digestOf(encode(declared))
}

func (b *builder) remarkOnRoll(step *Step, r roll) {
	if len(r.old) == 0 {
		step.remark("finishes a roll that was cut short, and puts back the pool's size and autoscaler")
		return
	}
	if r.state.For == record.RollOutdated {
		step.remark("out of date: %s", lacks(r.have, r.old[0]))
	}
	switch wantsSurge := b.Spec.Spec.UpgradeOf(r.Pool.Name).Surge(r.size) > 0; {
	case r.surge > 0 && r.Pool.Autoscale != nil:
		step.remark("its autoscaler is held meanwhile")
	case r.surge == 0 && wantsSurge && hasForeignAutoscaler(r.Unit, r.have):
		step.remark("there is no surge, since its autoscaler cannot be held")
	case r.surge == 0 && wantsSurge:
		step.remark("there is no surge, since the cloud does not say which nodes a shrink takes")
	}
}

func sideEffectChanges(effects []cloud.SideEffect, note string) (changes []record.Change) {
	for _, effect := range effects {
		d := difference{path: effect.Field, from: encode(effect.From), to: encode(effect.To)}
		d.rule.Note = note
		changes = append(changes, d.change())
	}
	return changes
}

// countOutdated counts the working nodes of a cloud pool that a roll would replace.
func (b *builder) countOutdated(have *cloud.Pool) {
	for _, node := range readyNodes(have) {
		if lacks(have, node) != "" {
			b.plan.Outdated++
		}
	}
}

// checkRollRequest refuses a roll of a pool that is not declared.
func (b *builder) checkRollRequest() {
	if b.Roll == nil || b.Roll.Pool == "" {
		return
	}
	if !slices.ContainsFunc(b.Units(), func(unit Unit) bool { return unit.Pool.Name == b.Roll.Pool }) {
		b.refuse(cloud.Errorf(cloud.Invalid, "the cluster has no pool named %q", b.Roll.Pool).
			WithHint("give --pool a name from the spec, or leave it out to roll every pool"))
	}
}
