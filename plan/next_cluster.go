package plan

import (
	"cmp"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
)

func (m mover) nextCluster() Move {
	key := m.step.ID
	have, leaving := m.Cluster.Found, m.step.Action == record.Delete || m.step.Action == record.Release
	switch {
	case have == nil && leaving:
		return Move{Done: true}
	case have == nil && m.step.Action == record.Create:
		return send(Write{Op: CreateCluster, Key: key, Once: true})
	case have == nil:
		return waitFor("the cluster to be listed")
	case have.State == cloud.Deleting && m.step.Action != record.Release && (leaving || have.ID != m.Ledger.Items[key].ID):
		return waitFor("the cluster %s to be gone%s", have.ID, aside(have.Detail))
	case !m.mayWrite(key, clusterIdentity(have)):
		if m.step.Action == record.Release {
			return Move{Done: true}
		}
		return Move{Fail: m.foreign("cluster", clusterIdentity(have))}
	}
	m.found(key, have.ID)
	if m.step.Action == record.Delete {
		move := disrupt(Write{Op: DeleteCluster, Key: key})
		move.Stall = have.Problem
		return move
	}

	m.runs(have.Version)

	// The marker does not wait for the cluster: until it is set, only the record says whose this is.
	if move, needed := m.marker(key, have.Owner, have.Hidden, MarkCluster, UnmarkCluster); needed {
		return move
	}
	if m.markersOnly() {
		return Move{Done: true}
	}
	if failure := halted(have); failure != nil {
		return Move{Fail: failure}
	}
	if have.State != cloud.Ready {
		move := waitFor("the control plane%s", aside(have.Detail))
		if lacking(have.Problem) {
			move.Stall = have.Problem
		}
		return move
	}
	if m.step.Action == record.Wait {
		return Move{Done: true}
	}
	if move, needed := m.update(UpdateCluster, key, m.diffCluster(have)); needed {
		return move
	}
	if m.step.Action == record.Upgrade && trails(have.Version, m.Spec.Spec.Version) > 0 {
		move := send(Write{Op: UpgradeCluster, Key: key, From: "from " + have.Version})
		move.disruptive, move.Stall = m.Traits.UpgradeRollsNodes, have.Problem
		return move
	}
	return Move{Done: true}
}

// runs notes the version of a control plane that an upgrade is moving, for status to show if that fails.
func (m mover) runs(version string) {
	item := *cmp.Or(m.items[record.ClusterStep], new(m.Ledger.Items[record.ClusterStep]))
	if trailing := m.trailing(version); item.Version != trailing {
		item.Version = trailing
		m.items[record.ClusterStep] = &item
	}
}

// trailing returns a version as a spec would spell it if it trails the spec's, and "" otherwise.
func (in Input) trailing(version string) string {
	if trails(version, in.Spec.Spec.Version) <= 0 {
		return ""
	}
	return speltLike(in.Spec.Spec.Version, minorOf(version))
}
