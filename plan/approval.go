package plan

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
)

// Exceeds refuses a plan that would do anything that was not approved. It may do less.
func Exceeds(steps []Step, approved []record.Step) *cloud.Error {
	for _, step := range steps {
		if objection := unapproved(step, approved); objection != "" {
			return record.Refusal(record.CodeStale, "the cloud has changed since the plan was made: %s", objection).
				WithHint("plan again")
		}
	}
	return nil
}

// unapproved says what of a step nobody agreed to, or is empty.
func unapproved(step Step, approved []record.Step) string {
	// Waiting asks for no change, so it needs nobody's consent.
	if step.Action == record.Wait && !step.Disruptive {
		return ""
	}
	subject := record.SubjectOf(step.ID)
	objection := fmt.Sprintf("a step to %s %s was not approved as it now stands", step.Action, subject)
	for _, candidate := range approved {
		if covers(candidate, step.Step) {
			objection = cmp.Or(unapprovedField(step, candidate), unapprovedLoss(step, candidate),
				unapprovedNodes(step, candidate))
		} else if candidate.ID == step.ID && candidate.Action == step.Action {
			objection = cmp.Or(unapprovedField(step, candidate), objection) // a field says more
		}
		if objection == "" {
			break
		}
	}
	return objection
}

func unapprovedField(step Step, approved record.Step) string {
	find := displayedFields(approved).find
	if approved.Binding != nil {
		if approved.Binding.New {
			return ""
		}
		find = fieldsIn(approved.Binding).find
	}
	for _, change := range step.fields {
		if shown, unmoved := find(change); !unmoved {
			return change.objection(step.ID, shown)
		}
	}
	return ""
}

// unapprovedLoss objects to a step that would now lose more than it said.
func unapprovedLoss(step Step, approved record.Step) string {
	subject := record.SubjectOf(step.ID)
	if approved.Binding == nil {
		return "" // it could not say
	}
	for _, loss := range step.Loses {
		if !slices.Contains(approved.Loses, loss) {
			return fmt.Sprintf("the plan did not show that %s loses %s", subject, loss)
		}
	}
	return ""
}

// unapprovedNodes objects to a step that would now take nodes less gently than it said, or roll more of them.
func unapprovedNodes(step Step, approved record.Step) string {
	subject := record.SubjectOf(step.ID)
	switch {
	case approved.NodesDrained > 0 && !step.Drains && slices.ContainsFunc(step.takes, isReady):
		return fmt.Sprintf("the nodes of %s can no longer be drained", subject)
	case step.Action == record.RollNodes && step.NodesRemoved-countFailed(step.takes) > approved.NodesRemoved:
		return fmt.Sprintf("more nodes of %s would be replaced than the plan showed", subject)
	}
	return ""
}

// countFailed counts the nodes that are mended in passing, such as a new one that an earlier job stopped at.
func countFailed(nodes []cloud.Node) (failed int) {
	for _, node := range nodes {
		if node.State == cloud.Failed {
			failed++
		}
	}
	return failed
}

// displayedFields is an approved step without a binding, which is held to what it displayed.
type displayedFields record.Step

func (d displayedFields) find(change fieldChange) (shown, unmoved bool) {
	subject := record.SubjectOf(d.ID)
	if change.anyFrom || d.Action == record.Delete ||
		d.Action == record.Create && (subject.Addon == "" || change.from == "") {
		return true, true
	}
	for _, displayed := range d.Changes {
		if displayed.Field != change.path {
			continue
		}
		from := compact(displayed.From)
		shown = true
		switch {
		case compact(displayed.To) != compact([]byte(brief(change.to))):
		case from == compact([]byte(brief(change.from))):
			return true, true
		case change.observed != "" && from == compact([]byte(brief(change.observed))):
			return true, true // the first release displayed what is now concealed
		case change.path == cloud.FieldVersion && bareVersion(subject, from) == bareVersion(subject, change.from):
			return true, true
		}
	}
	// The first release did not display what comes with an upgrade, such as the version's own image.
	comesAlong := change.key == "" && change.path != cloud.FieldVersion && d.Action == record.Upgrade
	return shown, !shown && (comesAlong || showsLess(record.Step(d)))
}

// compact undoes the indentation and escapes that a value gains in a saved plan.
func compact(value json.RawMessage) string {
	var decoded any
	decoder := json.NewDecoder(bytes.NewReader(value))
	decoder.UseNumber()
	if decoder.Decode(&decoded) != nil {
		return ""
	}
	return encode(decoded)
}

func bareVersion(of record.Subject, encoded string) string {
	version := strings.TrimPrefix(strings.Trim(encoded, `"`), "v")
	if of.Addon != "" {
		return version
	}
	return minorOf(version)
}

// covers lets an approved step stand for what is left of it.
func covers(approved, step record.Step) bool {
	if step.Disruptive && !approved.Disruptive {
		return false
	}
	// Consent to one disruption is none to another: mending may remove nodes that the step never spoke of.
	mendsUnseen := step.Action == record.Mend && (approved.Action == record.Update || approved.Action == record.Wait)
	if step.Disruptive && mendsUnseen {
		return false
	}
	// What is left of a pool's replacement may be to delete the cloud pool that it named.
	if approved.Action == record.Replace && step.Action == record.Delete && IsRetiring(step.ID) {
		return step.Target != "" && hasTargets(approved, step)
	}
	// What is left of a pool's step may be the nodes of one of its zones.
	if approved.ID != step.ID {
		return step.Action == record.Mend && strings.HasPrefix(step.ID, approved.ID+"/") &&
			approved.Action != record.Delete
	}
	if approved.Target != "" && !hasTargets(approved, step) {
		return false
	}
	// Once a pool has its new settings, what is left is to replace its nodes. unapprovedNodes bounds how many.
	replacesNodes := approved.Action == record.Update && approved.NodesAdded > 0 && approved.NodesRemoved > 0
	if step.Action == record.RollNodes && replacesNodes {
		return true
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

// hasTargets reports whether an approved step names every resource that a step works on.
func hasTargets(approved, step record.Step) bool {
	for target := range strings.SplitSeq(step.Target, ",") {
		if target != "" && !slices.Contains(strings.Split(approved.Target, ","), target) {
			return false
		}
	}
	return true
}

// Only returns the steps that were approved. A repair uses it where a person's job uses Exceeds.
func Only(steps []Step, approved []record.Step) []Step {
	kept := pruned(steps, func(step Step) bool {
		return step.Action != record.Wait && unapproved(step, approved) == ""
	})
	for i := range kept {
		kept[i].Unattended = true
	}
	return kept
}

// Repairs returns the steps that a scheduled repair may take, and why it may
// not take the first of the others. Anything is made anew only if the previous
// check found it missing too.
func Repairs(steps []Step, previous *record.Check) (repairs []Step, reason string) {
	if slices.ContainsFunc(steps, func(step Step) bool {
		return step.ID == record.ClusterStep &&
			step.Action == record.Create
	}) {
		return nil, "the cluster is gone, and only an apply makes a new one"
	}
	objection := func(step Step) string {
		agreed := previous != nil && slices.ContainsFunc(previous.Drift, func(p record.Step) bool {
			return p.ID == step.ID && p.Action == step.Action
		})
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
