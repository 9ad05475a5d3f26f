package plan

import (
	"cmp"
	"slices"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
)

const goneNote = "the one that we had is gone"

// cluster plans the cluster's own step, and reports whether its parts can be planned.
func (b *builder) cluster() bool {
	const key = record.ClusterStep
	have := b.Cluster.Found
	switch {
	case b.Cluster.Err != nil:
		b.unknown(key, b.Cluster.Err)
		return false
	case have == nil || have.State == cloud.Deleting && !b.OwnsCluster(have):
		b.createCluster()
		return true
	case !b.OwnsCluster(have):
		b.refuse(b.foreign("cluster", clusterIdentity(have)))
		return false
	case haltedError(have) != nil:
		b.refuse(haltedError(have))
		return false
	}

	differences := b.diffCluster(have)
	if have.State == cloud.Creating {
		// It does not show all its settings yet. The step compares them once it does.
		differences = slices.DeleteFunc(differences, func(d difference) bool {
			wasSent := b.Ledger.Items[key].Applied[d.path] == brief(d.to)
			return d.from == "" && (d.rule.Mutability == cloud.Fixed || d.rule.Mutability == cloud.Restarts && wasSent)
		})
	}
	b.refuse(immutable(record.Subject{}, differences))
	b.warnOfExtra(key, b.Spec.Spec.Extra, have.Raw, have.State)
	b.keep(key, have.ID, b.Spec.NameInCloud(), len(differences) > 0)
	b.entry.Items[key].Version = b.trailing(have.Version)
	step := Step{Step: record.Step{
		ID: key, Action: record.Update, Target: have.ID, Disruptive: disruptive(differences),
		Changes: append(b.markerChange(have.Owner, have.Hidden), changes(differences)...),
	}}

	switch gap := minorsBehind(have.Version, b.Spec.Spec.Version); {
	case gap != 0:
		b.refuse(b.checkClusterVersion(have, gap))
		step.Action, step.Disruptive = record.Upgrade, step.Disruptive || b.Traits.UpgradeRollsNodes
		step.Changes = append(step.Changes, versionChange(have.Version, b.Spec.Spec.Version))
		if b.Traits.UpgradeRollsNodes {
			step.Note = cmp.Or(b.Traits.OwnDrain.Restart, "the cloud restarts every node as part of the upgrade")
		}
	case len(step.Changes) == 0 && have.State == cloud.Ready:
		return true
	case len(step.Changes) == 0:
		step.Action, step.Note = record.Wait, "it is "+string(have.State)+inParens(have.Detail)
	}
	b.add(step)
	return true
}

func (b *builder) createCluster() {
	step := Step{Step: record.Step{
		ID: record.ClusterStep, Action: record.Create,
		Changes: []record.Change{setTo(cloud.FieldVersion, b.Spec.Spec.Version)},
	}}
	for key := range b.Ledger.Items {
		b.drop(key)
	}
	if b.expect(record.ClusterStep, b.Spec.NameInCloud()) {
		step.Note = goneNote + ", and the new one starts empty: no workload or data comes back with it"
	}
	b.Pools, b.Addons, b.Undeclared = nil, nil, nil
	b.add(step)
}

func (b *builder) creatingCluster() bool {
	return len(b.plan.Steps) > 0 && b.plan.Steps[0].ID == record.ClusterStep && b.plan.Steps[0].Action == record.Create
}

// checkClusterVersion refuses a version that the cluster cannot be brought to.
func (b *builder) checkClusterVersion(have *cloud.Cluster, gap int) *cloud.Error {
	want := b.Spec.Spec.Version
	refusal := func(reason string) *cloud.Error {
		from := spelledLike(want, minorOf(have.Version))
		return record.Refusal(record.CodeImmutable, "version cannot change from %s to %s: %s", from, want, reason)
	}
	switch {
	case gap < 0:
		return refusal("Kubernetes cannot be downgraded").
			WithHint("declare the version that the cluster runs, or a newer one")
	case b.Traits.NoUpgrade != "":
		return refusal(b.Traits.NoUpgrade).
			WithHint("upgrade it with the cloud's own tools first, then declare the new version")
	}
	for _, pool := range b.Pools {
		if pool.Found != nil {
			for _, node := range pool.Found.Nodes {
				gap = max(gap, minorsBehind(node.Version, want))
			}
		}
	}
	if b.Traits.MaxSkew > 0 && gap > b.Traits.MaxSkew {
		return refusal("its nodes would trail the control plane too far").WithHint(
			"upgrade by at most %s in one apply", countMinors(b.Traits.MaxSkew))
	}
	return nil
}

func versionChange(from, to string) record.Change {
	return difference{path: cloud.FieldVersion, from: encode(spelledLike(to, minorOf(from))), to: encode(to)}.change()
}

// markerChange is the change that puts back a marker that is missing.
func (b *builder) markerChange(marker string, hidden []string) []record.Change {
	if marker != "" || slices.Contains(hidden, cloud.FieldOwner) {
		return nil
	}
	return []record.Change{setTo(cloud.OwnerKey, b.Owner)}
}
