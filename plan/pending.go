package plan

import (
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
)

// Pending returns what a preflight should check, and whether there is any.
func (p Plan) Pending(in Input) (pending cloud.Pending, needed bool) {
	if in.Cluster.Found != nil && in.OwnsCluster(in.Cluster.Found) {
		pending.ClusterID = in.Cluster.Found.ID
	}
	checked := map[record.Subject]bool{}
	for _, step := range p.Steps {
		subject := record.SubjectOf(step.ID)
		switch {
		case subject.Addon != "" && step.Action == record.Delete:
			pending.RemovedAddons = append(pending.RemovedAddons, subject.Addon)
		case subject.Addon != "" && in.installs(step):
			checked[subject] = true
		case step.Action == record.Delete && (subject.Zone == "" || in.zoning().zoneIsPool()):
			pending.RemovedPools = append(pending.RemovedPools, strings.Split(step.Target, ",")...)
		case subject.Pool != "" && makesNodes(step):
			checked[record.Subject{Pool: subject.Pool}] = true
		}
		if step.Action == record.Upgrade && subject.Addon == "" {
			pending.Upgrade = true
		}
		if step.ID == record.ClusterStep && step.Action == record.Create {
			needed = true
		}
	}

	for _, pool := range in.Spec.Spec.Pools {
		if checked[record.Subject{Pool: pool.Name}] {
			pending.Pools = append(pending.Pools, in.forCloud(pool))
		}
	}
	for _, addon := range in.Spec.Spec.Addons {
		if !checked[record.Subject{Addon: addon.Name}] {
			continue
		}
		if addon.Version == "" {
			addon.Version = p.Ledger.Items[record.AddonStep(addon.Name)].Install.Version
		}
		pending.Addons = append(pending.Addons, addon)
	}
	return pending, needed || pending.Upgrade || len(checked)+len(pending.RemovedAddons)+len(pending.RemovedPools) > 0
}

// installs reports whether a step asks the cloud for a version of an addon.
func (in Input) installs(step Step) bool {
	if slices.Contains([]record.Action{record.Create, record.Replace, record.Upgrade}, step.Action) {
		return true
	}
	have := in.Addons[step.ID].Found
	return step.Action != record.Release && have != nil && have.State == cloud.Failed
}

// makesNodes reports whether the step of a pool or a zone has the cloud make nodes, now or when an autoscaler asks.
func makesNodes(step Step) bool {
	switch step.Action {
	case record.Create, record.Replace, record.Upgrade, record.Mend:
		return true
	case record.Update:
		inZone := record.SubjectOf(step.ID).Zone != ""
		flavor := slices.ContainsFunc(step.Changes, func(c record.Change) bool { return c.Field == fieldFlavor })
		return step.NodesAdded > 0 || inZone || flavor
	}
	return false
}
