package plan

import (
	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
)

func (d decider) nextCluster() Move {
	key := d.step.ID
	have, leaving := d.Cluster.Found, d.step.Action == record.Delete || d.step.Action == record.Release
	switch {
	case have == nil && leaving:
		return Move{Done: true}
	case have == nil && d.step.Action == record.Create:
		return send(Write{Op: CreateCluster, Key: key, Once: true})
	case have == nil:
		return waitFor("the cluster to be listed")
	case have.State == cloud.Deleting && d.step.Action != record.Release &&
		(leaving || have.ID != d.Ledger.Items[key].ID):
		return waitFor("the cluster %s to be gone%s", have.ID, inParens(have.Detail))
	case !d.mayWrite(key, clusterIdentity(have)):
		if d.step.Action == record.Release {
			return Move{Done: true}
		}
		return Move{Fail: d.foreign("cluster", clusterIdentity(have))}
	}
	d.found(key, have.ID)
	if d.step.Action == record.Delete {
		move := disrupt(Write{Op: DeleteCluster, Key: key})
		move.Stall = have.Problem
		return move
	}

	d.noteVersion(have.Version)

	// The marker does not wait for the cluster: until it is set, only the record says whose this is.
	if move, needed := d.marker(key, have.Owner, have.Hidden, MarkCluster, UnmarkCluster); needed {
		return move
	}
	if d.markersOnly() {
		return Move{Done: true}
	}
	if failure := haltedError(have); failure != nil {
		return Move{Fail: failure}
	}
	if have.State != cloud.Ready {
		move := waitFor("the control plane%s", inParens(have.Detail))
		if lacksCapacity(have.Problem) {
			move.Stall = have.Problem
		}
		return move
	}
	if d.step.Action == record.Wait {
		return Move{Done: true}
	}
	if move, needed := d.update(UpdateCluster, key, d.diffCluster(have)); needed {
		return move
	}
	if d.step.Action == record.Upgrade && minorsBehind(have.Version, d.Spec.Spec.Version) > 0 {
		move := send(Write{Op: UpgradeCluster, Key: key, From: "from " + have.Version})
		move.disruptive, move.Stall = d.Traits.UpgradeRollsNodes, have.Problem
		return move
	}
	return Move{Done: true}
}

// noteVersion notes the version of a control plane that an upgrade is moving, for status to show if that fails.
func (d decider) noteVersion(version string) {
	item := d.item(record.ClusterStep)
	if trailing := d.trailing(version); item.Version != trailing {
		item.Version = trailing
		d.items[record.ClusterStep] = &item
	}
}

// trailing returns a version as a spec would spell it if it trails the spec's, and "" otherwise.
func (in Input) trailing(version string) string {
	if minorsBehind(version, in.Spec.Spec.Version) <= 0 {
		return ""
	}
	return spelledLike(in.Spec.Spec.Version, minorOf(version))
}
