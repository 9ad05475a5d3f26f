package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
)

// NeedsAdoption reports whether the cluster, or a pool that the spec declares, is there and not ours.
func (in Input) NeedsAdoption() bool {
	if have := in.Cluster.Found; have == nil || have.State == cloud.Deleting || !in.OwnsCluster(have) {
		return have != nil && have.State != cloud.Deleting
	}
	if in.isAdoptionUnfinished() {
		return true
	}
	for _, unit := range in.Units() {
		if have := in.livePool(unit.Key); have != nil && !in.OwnsPool(unit.Key, have) {
			return true
		}
	}
	return false
}

// isAdoptionUnfinished reports whether a job ended before it had sent a marker that no read would miss.
func (in Input) isAdoptionUnfinished() bool {
	item, have := in.Ledger.Items[record.ClusterStep], in.Cluster.Found
	return item.Unmarked && have != nil && have.ID == item.ID && have.Owner == ""
}

// Adopt plans the taking over of a cluster that NeedsAdoption. It changes
// nothing but markers, and refuses unless every declared pool is found.
func Adopt(in Input) Plan {
	b := newBuilder(in)
	have := b.Cluster.Found
	if have.ID != b.Ledger.Items[record.ClusterStep].ID {
		for key := range b.Ledger.Items {
			b.drop(key)
		}
	}
	b.adopt(record.ClusterStep, b.Spec.NameInCloud(), clusterIdentity(have))

	for _, unit := range b.Units() {
		switch seen := b.Pools[unit.Key]; {
		case seen.Err != nil:
			b.refuse(seen.Err)
		case seen.Found == nil || seen.Found.State == cloud.Deleting:
			b.refuse(record.Refusal(record.CodeUnmapped, "%s has no counterpart: the cluster has no pool named %q",
				record.SubjectOf(unit.Key), unit.Pool.CloudName).WithHint(
				"set its cloudName, or start from the spec that `slipway discover` prints; " +
					"new pools can be added after the adoption"))
		default:
			b.adopt(unit.Key, unit.Pool.CloudName, poolIdentity(seen.Found))
		}
	}
	for _, addon := range b.Spec.Spec.Addons {
		key := record.AddonStep(addon.Name)
		if found := b.Addons[key].Found; found != nil {
			b.keep(key, cmp.Or(found.ID, found.Name), addon.Name, false)
		}
	}
	b.reportDuplicates()
	b.leftAlone()
	if b.plan.Error == nil {
		b.previewNextApply()
	}
	return b.done()
}

func (b *builder) adopt(key, name string, it identity) {
	unfinished := b.isAdoptionUnfinished() && it.marker == ""
	if b.owns(key, it) && !unfinished {
		b.keep(key, it.id, name, true)
		return
	}
	// What no read shows is taken to be as declared.
	b.keep(key, it.id, name, false)
	b.entry.Items[key].Unmarked = key == record.ClusterStep && slices.Contains(b.Cluster.Found.Hidden, cloud.FieldOwner)
	b.add(Step{Keys: []string{key}, After: b.afterCluster(), Step: record.Step{
		ID: key, Action: record.Adopt, Target: it.id, Note: "until now " + it.whose(),
	}})
}

// previewNextApply says what the first apply after the adoption will find.
func (b *builder) previewNextApply() {
	adopted := b.Input
	adopted.Ledger = b.Ledger.With(b.entry)
	cluster := *b.Cluster.Found
	cluster.Owner = b.Owner
	adopted.Cluster.Found, adopted.Pools = &cluster, map[string]Seen[cloud.Pool]{}
	for key, seen := range b.Pools {
		if seen.Found != nil {
			pool := *seen.Found
			pool.Owner, seen.Found = b.Owner, &pool
		}
		adopted.Pools[key] = seen
	}

	next := Make(adopted, nil)
	if next.Error != nil {
		b.warn("the next apply will be refused: %s", next.Error.Message)
	}
	for _, warning := range next.Warnings {
		if !slices.Contains(b.plan.Warnings, warning) && within(warning, fieldExtra) {
			b.warn("%s", warning)
		}
	}
	for _, step := range next.Steps {
		var fields []string
		for _, change := range step.Changes {
			fields = append(fields, change.Field)
		}
		b.warn("left for the next apply: %s %s%s",
			step.Action, record.SubjectOf(step.ID), inParens(strings.Join(fields, ", ")))
	}
}
