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
	resizes := func(d difference) bool { return d.field == cloud.FieldSize || d.field == fieldAutoscale }
	if slices.ContainsFunc(differences, resizes) {
		growth := b.wantedSize(Write{Op: UpdatePool, Key: m.Key})*b.zonesCounted(len(m.have.Config.Zones)) - nodes
		step.NodesAdded += max(growth, 0)
		step.NodesRemoved += max(-growth, 0)
		nodes += min(growth, 0)
	}
	if slices.ContainsFunc(differences, func(d difference) bool { return d.rule.Mutability == cloud.Restarts }) {
		step.NodesAdded += nodes
		step.NodesRemoved += nodes
	}
}

// showUpgrade says in a pool's upgrade which nodes it replaces, and what else changes with the version.
func (b *builder) showUpgrade(step *Step, present []member) {
	outdated := 0
	byMember := make([][]record.Change, len(present))
	for i, m := range present {
		nodes := b.tallyNodes(m.Unit, m.have, "")
		outdated += len(nodes.outdated)
		step.Disruptive = step.Disruptive || len(m.have.Nodes) > 0
		b.showFailedNodes(step, m.have, nodes)
		for _, effect := range m.have.Upgrade {
			d := difference{path: effect.Field, from: encode(effect.From), to: encode(effect.To)}
			d.rule.Note = "changes with the version"
			byMember[i] = append(byMember[i], d.change())
		}
	}
	step.Changes = append(step.Changes, merged(present, byMember)...)
	if outdated > 0 {
		step.NodesAdded += outdated
		step.NodesRemoved += outdated
		step.remark("replaces %s, %d at a time", countNodes(outdated), b.maxUnavailable())
	}
}

// showFailedNodes counts the failed nodes that a step replaces as it awaits them.
func (b *builder) showFailedNodes(step *Step, have *cloud.Pool, nodes nodeTally) {
	step.NodesAdded += nodes.missing
	if b.Traits.NoNodeReplacement || nodes.settled() && len(nodes.outdated) == 0 {
		return
	}
	failed := 0
	for _, node := range slices.Concat(nodes.failed, nodes.noCapacity) {
		if node.ID != "" && node.State == cloud.Failed {
			failed++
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
