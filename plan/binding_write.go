package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
)

// unshown refuses a write that would change a field which the step is not bound to, or whose old value has moved.
func (d decider) unshown(write Write) *cloud.Error {
	if d.step.Binding == nil {
		return nil // the first release began this job
	}
	if write.From == fromRefill {
		return nil // it puts back the size that the step itself lowered
	}
	bound := fieldsIn(d.step.Binding)
	for _, change := range d.changedBy(write) {
		shown, unmoved := bound.find(change)
		ours := d.past.wrote(write.Key, change.field)
		if change.field == cloud.FieldSize {
			// A size is set in one go, so no value on the way there is the step's own, unless it removes nodes by name.
			ours = target(d.Pools[write.Key].Found) < d.past.ShrunkFrom[write.Key]
		}
		switch {
		case unmoved, change.unverifiable && ours:
		case shown && (ours || change.mayBeHalfWay()):
		default:
			objection := change.objection(d.step.ID, shown)
			return record.Refusal(record.CodeStale, "the cloud changed during the job: %s", objection).
				WithHint("apply again to see and approve the new plan")
		}
	}
	return nil
}

// mayBeHalfWay reports whether a write that was cut short, and so left no trace in the step's past, could have put the
// field where it is: at the cloud's default, on a rung of its ladder, or turned off so that the pool could be scaled.
func (c fieldChange) mayBeHalfWay() bool {
	return c.unverifiable || c.rule.Ladder != nil || c.field == fieldAutoscale && c.from == ""
}

func (c fieldChange) objection(step string, shown bool) string {
	subject := record.SubjectOf(cmp.Or(c.key, step)).String()
	if shown {
		return c.path + " of " + subject + " is no longer what the plan showed"
	}
	return "the plan did not show a change to " + c.path + " of " + subject
}

// changedBy returns the fields that a write would change in a resource that the step did not make.
func (d decider) changedBy(write Write) []fieldChange {
	only := func(fields ...string) []fieldChange {
		return slices.DeleteFunc(d.itemChanges(write.Key), func(c fieldChange) bool {
			return c.path == "" || !slices.Contains(fields, c.field)
		})
	}
	zone := record.SubjectOf(d.step.ID).Zone
	if write.Op == AttachZone || write.Op == DetachZone {
		changes := only(d.zoning().sentWithZone()...)
		if d.step.Binding.New {
			return changes
		}
		return append(changes, d.zoneChanges(write.Key, zone)...)
	}
	if write.Op == DeletePool && d.step.Action == record.Delete {
		return d.sizeToDelete(d.step.ID, write.Key, false)
	}
	if d.made(write.Key) || d.step.Action == record.Delete || d.markersOnly() {
		return nil
	}
	switch write.Op {
	case UpdateCluster, UpdatePool:
		return only(write.Fields...)
	case MarkCluster, MarkPool:
		return only(cloud.FieldOwner)
	case UpdateAddon, RemoveAddon:
		return d.itemChanges(write.Key) // the update, or the install that follows, carries all that is declared
	case DeletePool:
		return d.zoneChanges(write.Key, zone)
	}
	return nil
}

// made reports whether a resource is of this step's making, so that all that is declared of it is the step's to set.
func (d decider) made(key string) bool {
	if d.step.Binding.New || d.past.Installed {
		return true
	}
	have := d.Pools[key].Found
	return have != nil && d.step.Action == record.Replace &&
		!slices.Contains(strings.Split(d.step.Target, ","), have.ID)
}
