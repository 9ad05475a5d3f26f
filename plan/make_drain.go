package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// drainOf returns the settings that hold for the nodes of a step or a ledger item.
func (in Input) drainOf(id string) spec.Drain {
	return *in.Spec.Spec.UpgradeOf(record.SubjectOf(declaredKey(id)).Pool).Drain
}

// NeedsKubernetes reports whether a plan that was made without the cluster's API should be made again with it:
// nodes are to go, or a job has ended without clearing up, and may have left a cordon.
func (p Plan) NeedsKubernetes(in Input) bool {
	for id := range in.Ledger.Intents {
		if record.SubjectOf(id).Pool != "" && in.drainOf(id).Mode != spec.DrainByCloud && in.hasWorkingNodes(id) {
			return true
		}
	}
	return slices.ContainsFunc(p.Steps, func(step Step) bool {
		return step.NodesRemoved > 0 && in.drainOf(step.ID).Mode != spec.DrainByCloud
	})
}

// hasWorkingNodes reports whether the pool of a step has any working node.
func (in Input) hasWorkingNodes(step string) bool {
	for key, seen := range in.Pools {
		samePool := record.SubjectOf(declaredKey(key)).Pool == record.SubjectOf(step).Pool
		if samePool && seen.Found != nil && len(readyNodes(seen.Found)) > 0 {
			return true
		}
	}
	return false
}

// Drained returns the names of the Nodes that the plan drains with force, or those that it drains without.
func (p Plan) Drained(in Input, force bool) (names []string) {
	for _, step := range p.Steps {
		if step.Drains && in.drainOf(step.ID).Force == force {
			names = append(names, in.names(nodesWhere(step.takes, in.Kube.mustDrain))...)
		}
	}
	return names
}

// planDrain has a step drain the nodes that it takes or, if it cannot, say what becomes of their pods.
func (b *builder) planDrain(step *Step) {
	if b.destroying || len(step.takes) == 0 && !step.shrinksBlindly {
		return
	}
	mode, obstacle := b.drainOf(step.ID).Mode, b.obstacleToDrain(*step)
	switch {
	case mode == spec.DrainByCloud: // asked for, so there is no warning
	case b.Kube == nil:
		return // the plan is made again, once Kubernetes has been read
	case obstacle == "":
		step.Drains, step.NodesDrained = true, len(nodesWhere(step.takes, b.Kube.mustDrain))
		return
	case !step.shrinksBlindly && !slices.ContainsFunc(step.takes, isReady):
		return
	case mode == spec.DrainRequired:
		b.refuse(record.Refusal(record.CodeDisruptive,
			"drain.mode is required, and the nodes of %s cannot be drained: %s",
			record.SubjectOf(step.ID), obstacle).
			WithHint("give the workers a route to the cluster's API, or set upgrade.drain.mode to auto or cloud"))
	default:
		b.warn("the nodes of %s are not drained: %s", record.SubjectOf(step.ID), obstacle)
	}
	instead := b.Traits.OwnDrain.Remove
	if step.rolls && !step.replacesPool() {
		instead = b.Traits.OwnDrain.Replace
	}
	step.remark("Slipway does not drain its nodes, and %s", cmp.Or(instead, "the cloud promises no drain"))
}

func (b *builder) obstacleToDrain(step Step) string {
	switch {
	case b.Kube == nil:
		return ""
	case b.Kube.Err != nil:
		return fmt.Sprintf("the cluster's API cannot be reached (%s)", b.Kube.Err.Message)
	case step.shrinksBlindly:
		return "the cloud does not say which nodes a shrink takes"
	}
	for _, key := range step.Keys {
		have := b.livePool(key)
		if have != nil && b.Kube.listsNoneOf(have) && (IsRetiring(key) || !step.replacesPool()) {
			return fmt.Sprintf("Kubernetes lists none of the nodes of %q", have.Name)
		}
	}
	return ""
}

// planUncordon has a pool's step take off the cordons that an earlier job has left.
func (b *builder) planUncordon(step *Step) {
	left := nodesWhere(b.nodesOf(step.Keys), func(node cloud.Node) bool {
		return isThere(node) && b.Kube.cordonedByUs(node)
	})
	if len(left) == 0 || step.Action != "" && len(step.takes) > 0 {
		return
	}
	step.Action, step.Drains = cmp.Or(step.Action, record.Update), true
	step.remark("uncordons what an earlier job left cordoned (%s), unless a later step takes it", countNodes(len(left)))
}

// planWindow holds a disruptive step to the maintenance window.
func (b *builder) planWindow(step *Step) {
	if maintenance := b.Spec.Spec.Maintenance; maintenance != nil && step.Disruptive && !b.IgnoreWindow {
		step.Window = maintenance.Window
	}
}

// remarkOnRestart says how the cloud goes about restarting nodes by itself.
func (b *builder) remarkOnRestart(step *Step) {
	if b.Traits.OwnDrain.Restart != "" {
		step.remark("%s", b.Traits.OwnDrain.Restart)
	}
}
