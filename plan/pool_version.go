package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// versionOf is the version that a pool's nodes should run.
func (in Input) versionOf(pool spec.Pool) string { return cmp.Or(pool.Version, in.Spec.Spec.Version) }

// OldestVersion returns the earliest minor version of a pool and its nodes, or "" if the cloud tells none.
func OldestVersion(have *cloud.Pool) (oldest string) {
	for _, node := range append(slices.Clip(have.Nodes), cloud.Node{Version: have.Version}) {
		_, _, known := spec.Minor(node.Version)
		if known && node.State != cloud.Deleting && (oldest == "" || minorsBehind(node.Version, oldest) > 0) {
			oldest = node.Version
		}
	}
	return minorOf(oldest)
}

// outdated returns a version of a cloud pool or its nodes that trails the declared one, or "".
func (b *builder) outdated(m member) string {
	oldest := OldestVersion(m.have)
	if b.Traits.UpgradeRollsNodes || minorsBehind(oldest, b.versionOf(m.Pool)) <= 0 {
		return ""
	}
	return oldest
}

func countMinors(count int) string {
	if count == 1 {
		return "1 minor version"
	}
	return fmt.Sprintf("%d minor versions", count)
}

// checkPoolVersion refuses a version at which a pool cannot be held.
func (b *builder) checkPoolVersion(pool spec.Pool, members []member) *cloud.Error {
	if pool.Version == "" {
		return nil
	}
	if most := b.Traits.MaxSkew; most > 0 && minorsBehind(pool.Version, b.Spec.Spec.Version) > most {
		return cloud.Errorf(cloud.Invalid,
			"pool %q at %s would trail the control plane too far", pool.Name, pool.Version).
			WithHint("nodes may be at most %s behind; raise the pool's version first", countMinors(most))
	}
	for _, m := range members {
		if m.have != nil && minorsBehind(OldestVersion(m.have), pool.Version) < 0 {
			return record.Refusal(record.CodeImmutable,
				"version of pool %q cannot change from %s to %s: Kubernetes cannot be downgraded",
				pool.Name, OldestVersion(m.have), pool.Version).
				WithHint("rename the pool as well: the new one is ready before the old one goes")
		}
	}
	return nil
}
