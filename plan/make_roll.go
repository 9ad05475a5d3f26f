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
		surplus := b.countRoll(step, r)
		replaced, atOnce = replaced+len(r.old), max(atOnce, b.neededSurge(r)*zones+r.maxUnavailable)
		b.remarkOnRoll(step, r)
		b.warnOfNoOtherNode(r)
		if len(r.old) > 0 && r.state.Patches() {
			patches[i] = sideEffectChanges(m.have.Patch, "changes with the patch")
		}
		if step.Action != record.Upgrade {
			nodes := b.tallyNodes(m.Unit, m.have, "")
			nodes.failed, nodes.noCapacity = withoutNodes(nodes.failed, surplus), withoutNodes(nodes.noCapacity, surplus)
			b.showFailedNodes(step, m.have, nodes)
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

// countRoll counts a roll's nodes, and returns those that go with a surge that is already there.
func (b *builder) countRoll(step *Step, r roll) (surplus []cloud.Node) {
	zones := b.zonesCounted(len(r.have.Config.Zones))
	surplus = b.lastNodes(r)
	if len(r.old) == 0 && r.extra() > 0 {
		surplus = b.leavers(r.have, r.size, nil) // no new node is awaited, so one that does not work goes first
	}
	renewed := len(withoutNodes(r.old, surplus))
	step.NodesAdded += renewed
	step.NodesRemoved += renewed + r.extra()*zones
	step.NodesSurge = max(step.NodesSurge, (b.neededSurge(r)-r.extra())*zones)
	if b.rebuildsNodes() {
		step.NodesRebuilt += max(len(r.old)-max(b.neededSurge(r), r.extra())*zones, 0)
	}
	step.takes = slices.Concat(step.takes, r.old, withoutNodes(surplus, r.old))
	return surplus
}

// warnOfNoOtherNode warns of a roll that takes all of a cluster's working nodes at once.
func (b *builder) warnOfNoOtherNode(r roll) {
	pools, working := 0, 0
	for _, seen := range b.Pools {
		if seen.Found != nil {
			pools, working = pools+1, working+len(readyNodes(seen.Found))
		}
	}
	allKnown := len(b.PoolNames) <= pools
	if r.surge > 0 || len(r.old) == 0 || !allKnown || working > min(r.maxUnavailable, len(r.old)) {
		return
	}
	advice := "set upgrade.maxSurge to have a new node ready first"
	if hasForeignAutoscaler(r.Unit, r.have) || !b.knowsWhoLeaves(r.have) {
		advice = "add a node first"
	}
	b.warn("the pods of %s have no other node to go to while its nodes are replaced; %s",
		record.SubjectOf(r.Key), advice)
}

// startRoll returns the roll that a cloud pool needs, which goes on from any that was cut short.
func (b *builder) startRoll(m member, upgrade bool) roll {
	was := *cmp.Or(b.Ledger.Items[m.Key].Roll, &record.Roll{})
	state := b.nodesToRoll(m, was)
	state.Size = b.declaredSize(m.Unit, m.have, b.liveSize(m.have))
	if earlier := b.rollOf(m.Unit, m.have, &was, false); earlier.isHeld() || earlier.extra() > 0 {
		state.Size, state.Surge = b.declaredSize(m.Unit, m.have, earlier.size), was.Surge
	}
	if len(b.rollOf(m.Unit, m.have, &state, upgrade).old) > 0 {
		state.Surge = max(state.Surge, b.surgeOf(m.Unit, m.have, state.Size, state))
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
func (b *builder) nodesToRoll(m member, was record.Roll) record.Roll {
	list := func(keep func(cloud.Node) bool) (digests []string) {
		for _, node := range nodesWhere(m.have.Nodes, isThere) {
			if keep(node) {
				digests = append(digests, digestOf(node.ID))
			}
		}
		return digests
	}
	all := list(func(cloud.Node) bool { return true })
	left := list(func(node cloud.Node) bool { return slices.Contains(was.Nodes, digestOf(node.ID)) })
	asked := b.Roll != nil && (b.Roll.Pool == "" || b.Roll.Pool == m.Pool.Name)
	changed := slices.DeleteFunc(b.diffPool(m.Unit, m.have), func(d difference) bool { return !needsNewNodes(d) })
	from, to := b.digestsOfChange(m.Key, changed)

	switch settings := b.nodeSettings(m.Unit); {
	case len(changed) > 0 && to == was.From && !b.rebuildsNodes():
		// The change is reverted. Where an id outlives a rebuild, it does not prove that a node was never reached.
		return record.Roll{For: settings, Nodes: without(all, left)}
	case len(changed) > 0 && (len(left) == 0 || from == was.From && len(left) == len(all)):
		return record.Roll{For: settings, From: from, Nodes: all}
	case len(changed) > 0:
		return record.Roll{For: settings, Nodes: all}
	case asked && b.Roll.All && was.For == record.RollAll && len(left) > 0:
		return record.Roll{For: record.RollAll, Nodes: left}
	case asked && b.Roll.All:
		return record.Roll{For: record.RollAll, Nodes: all}
	case was.For == settings && len(left) > 0:
		return record.Roll{For: settings, From: was.From, Nodes: left}
	case asked:
		outdated := list(func(node cloud.Node) bool { return lacks(m.have, node) != "" })
		return record.Roll{For: record.RollOutdated, Nodes: outdated}
	}
	return record.Roll{}
}

// digestsOfChange returns a digest of some fields' old values, and one of their new values. There is none of old
// values that we did not apply: somebody has changed the pool, and its nodes may not have them.
func (in Input) digestsOfChange(key string, changed []difference) (from, to string) {
	before, after, applied := leaves{}, leaves{}, true
	for _, d := range changed {
		before[d.path], after[d.path] = brief(d.from), brief(d.to)
		applied = applied && in.Ledger.Items[key].Applied[d.path] == brief(d.from)
	}
	if applied {
		from = digestOf(encode(before))
	}
	return from, digestOf(encode(after))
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
	switch wantsSurge := changesSettings(r.state) || b.Spec.Spec.UpgradeOf(r.Pool.Name).Surge(r.size) > 0; {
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

// warnOfIdleRoll says how to replace nodes when a roll finds none to replace.
func (b *builder) warnOfIdleRoll() {
	rolls := slices.ContainsFunc(b.plan.Steps, func(step Step) bool { return step.rolls })
	if b.Roll != nil && !b.Roll.All && !rolls && len(b.plan.Unknown) == 0 && b.plan.Error == nil {
		b.warn("no node is known to be out of date; --all replaces nodes all the same")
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
