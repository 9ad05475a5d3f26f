package plan

import (
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
)

// Exceeds refuses a plan that would do anything that was not approved. It may do less.
func Exceeds(steps []Step, approved []record.Step) *cloud.Error {
	for _, step := range steps {
		if !isApproved(step, approved) {
			return record.Refusal(record.CodeStale, "the cloud has changed since the plan was made: a step to %s %s was not approved as it now stands",
				step.Action, record.SubjectOf(step.ID)).WithHint("plan again")
		}
	}
	return nil
}

func isApproved(step Step, approved []record.Step) bool {
	// Waiting asks for no change, so it needs nobody's consent.
	return step.Action == record.Wait || slices.ContainsFunc(approved, func(a record.Step) bool { return covers(a, step.Step) })
}

// covers lets an approved step stand for what is left of it.
func covers(approved, step record.Step) bool {
	if step.Disruptive && !approved.Disruptive {
		return false
	}
	// What is left of a pool's step may be the nodes of one of its zones.
	if approved.ID != step.ID {
		return step.Action == record.Mend && strings.HasPrefix(step.ID, approved.ID+"/") && approved.Action != record.Delete
	}
	for target := range strings.SplitSeq(step.Target, ",") {
		if approved.Target != "" && target != "" && !slices.Contains(strings.Split(approved.Target, ","), target) {
			return false
		}
	}
	switch approved.Action {
	case record.Create, record.Upgrade:
		return step.Action == approved.Action || step.Action == record.Update || step.Action == record.Mend
	case record.Replace:
		return step.Action == approved.Action || step.Action == record.Create || step.Action == record.Mend
	case record.Update, record.Wait:
		return step.Action == approved.Action || step.Action == record.Mend
	}
	return step.Action == approved.Action
}

// Only returns the steps that were approved. A repair uses it where a person's job uses Exceeds.
func Only(steps []Step, approved []record.Step) []Step {
	kept := pruned(steps, func(step Step) bool { return step.Action != record.Wait && isApproved(step, approved) })
	for i := range kept {
		kept[i].Unattended = true
	}
	return kept
}

// Repairs returns the steps that a scheduled repair may take, and why it may
// not take the first of the others. Anything is made anew only if the previous
// check found it missing too.
func Repairs(steps []Step, previous *record.Check) (repairs []Step, reason string) {
	if slices.ContainsFunc(steps, func(step Step) bool { return step.ID == record.ClusterStep && step.Action == record.Create }) {
		return nil, "the cluster is gone, and only an apply makes a new one"
	}
	objection := func(step Step) string {
		agreed := previous != nil && slices.ContainsFunc(previous.Drift, func(p record.Step) bool { return p.ID == step.ID && p.Action == step.Action })
		switch {
		case step.Disruptive:
			return "disruptive steps need an apply"
		case step.Action == record.Upgrade:
			return "upgrades need an apply"
		case step.NeedsApply != "":
			return step.NeedsApply
		case step.Action == record.Wait:
			return "the cloud is still at work"
		case step.Action == record.Create && !agreed:
			return "a second check must find it missing too"
		}
		return ""
	}
	repairs = pruned(steps, func(step Step) bool {
		why := objection(step)
		if reason == "" {
			reason = why
		}
		return why == ""
	})
	return repairs, reason
}

// pruned keeps some steps, less the zones of a pool that is not made, and frees them from the others.
func pruned(steps []Step, keep func(Step) bool) (kept []Step) {
	left := map[string]record.Action{}
	gone := func(id string) bool { _, ok := left[id]; return ok }
	for _, step := range steps {
		if !keep(step) || left[record.PoolStep(record.SubjectOf(step.ID).Pool)] == record.Create {
			left[step.ID] = step.Action
			continue
		}
		step.After = slices.DeleteFunc(slices.Clone(step.After), gone)
		step.Behind = slices.DeleteFunc(slices.Clone(step.Behind), gone)
		kept = append(kept, step)
	}
	return kept
}
