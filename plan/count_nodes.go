package plan

import (
	"cmp"
	"slices"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
)

// firstSize is the size, as target counts, with which a cloud pool or a zone of it is made.
func (b *builder) firstSize(m member) int {
	size := b.size(m.Pool, len(m.Pool.Zones))
	if like := m.takeover.like; like != nil {
		return max(size, like.Size)
	}
	return size
}

// wantedSize is the target that a write leaves a cloud pool with.
func (in Input) wantedSize(write Write) int { return target(&cloud.Pool{Config: in.Wanted(write)}) }

// countResize counts the nodes that the update of a cloud pool adds, removes or replaces.
func (b *builder) countResize(step *Step, m member, differences []difference) {
	nodes := b.liveNodes(m.have)
	if slices.ContainsFunc(differences, isSizing) {
		growth := b.wantedSize(Write{Op: UpdatePool, Key: m.Key})*b.zonesCounted(len(m.have.Config.Zones)) - nodes
		step.NodesAdded += max(growth, 0)
		step.NodesRemoved += max(-growth, 0)
		nodes += min(growth, 0)
		if growth < 0 {
			step.takes = append(step.takes, b.leavers(m.have, b.wantedSize(Write{Op: UpdatePool, Key: m.Key}), nil)...)
			step.shrinksBlindly = step.shrinksBlindly || !b.knowsWhoLeaves(m.have) && len(readyNodes(m.have)) > 0
		}
	}
	if slices.ContainsFunc(differences, func(d difference) bool { return d.rule.Mutability == cloud.Restarts }) {
		step.NodesAdded += nodes
		step.NodesRemoved += nodes
		b.remarkOnRestart(step)
	}
}

// showUpgrade says in a pool's upgrade what else changes with the version.
func (b *builder) showUpgrade(step *Step, present []member) {
	byMember := make([][]record.Change, len(present))
	for i, m := range present {
		step.Disruptive = step.Disruptive || len(m.have.Nodes) > 0
		b.showFailedNodes(step, m.have, b.tallyNodes(m.Unit, m.have, ""))
		byMember[i] = sideEffectChanges(m.have.Upgrade, "changes with the version")
	}
	step.Changes = append(step.Changes, merged(present, byMember)...)
}

// showFailedNodes counts the failed nodes that a step replaces as it awaits them.
func (b *builder) showFailedNodes(step *Step, have *cloud.Pool, nodes nodeTally) {
	step.NodesAdded += nodes.missing
	onlyReported := b.Traits.NoNodeReplacement && (!b.Traits.RemovesNodes || have.Config.Autoscale != nil)
	if onlyReported || nodes.settled() && len(nodes.outdated) == 0 {
		return
	}
	failed := 0
	for _, node := range slices.Concat(nodes.failed, nodes.noCapacity) {
		if node.ID != "" && node.State == cloud.Failed {
			failed++
			step.takes = append(step.takes, node)
		}
	}
	if failed == 0 {
		return
	}
	step.NodesAdded += failed
	step.NodesRemoved += failed
	step.NeedsApply = cmp.Or(step.NeedsApply, tooManyFailed(have))
	if step.Action != record.Mend {
		step.remark("also replaces %s that failed", countNodes(failed))
	}
}
