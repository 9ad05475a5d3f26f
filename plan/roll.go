package plan

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
)

// roll is how the replacement of a cloud pool's nodes, a few at a time, stands now. Sizes are as target counts.
//
// The pool grows by its surge. Its old nodes are then drained and replaced, as many at once as
// that leaves room for, except for the last ones: the shrink back to its size takes those.
type roll struct {
	Unit
	have *cloud.Pool
	// state is the ledger's, and zero in a job of the first release.
	state record.Roll
	// size is the pool's before and after, and surge how far above that it may be.
	size, surge int
	// maxUnavailable is in nodes.
	maxUnavailable int
	// old are the working nodes that are yet to go.
	old []cloud.Node
}

func (in Input) rollOf(unit Unit, have *cloud.Pool, state *record.Roll, upgrade bool) roll {
	r := roll{Unit: unit, have: have, state: *cmp.Or(state, &record.Roll{}), size: in.liveSize(have)}
	if r.state.Surge > 0 && have.Config.Autoscale == nil {
		// An autoscaler may have grown the pool between the plan and its hold.
		r.size = r.state.Size
		if unit.Pool.Autoscale != nil {
			r.size = max(r.size, target(have)-r.state.Surge)
		}
	}
	r.surge = min(r.state.Surge, in.surgeOf(unit, have, r.size, r.state))
	r.maxUnavailable = in.Spec.Spec.UpgradeOf(unit.Pool.Name).MaxUnavailable
	if r.surge == 0 {
		r.maxUnavailable = max(r.maxUnavailable, 1)
	}

	listed := map[string]bool{}
	for _, digest := range r.state.Nodes {
		listed[digest] = true
	}
	// Only a node that is rebuilt under its id can catch up. Any other that seems to has been misread.
	mayCatchUp := r.state.For == record.RollOutdated && in.rebuildsNodes()
	r.old = nodesWhere(readyNodes(have), func(node cloud.Node) bool {
		trails := upgrade && minorsBehind(node.Version, in.versionOf(unit.Pool)) > 0
		return trails || listed[digestOf(node.ID)] && (!mayCatchUp || lacks(have, node) != "")
	})
	return r
}

// lacks says why a node is out of date, or is empty. Every node is while its pool still makes old ones.
func lacks(have *cloud.Pool, node cloud.Node) string {
	if node.Outdated == "" && len(have.Patch) > 0 {
		return have.Patch[0].Field + " " + have.Patch[0].To
	}
	return node.Outdated
}

// surgeOf is the surge that a pool of a size may have. Where each zone is sized alike, it is rounded up to fit.
func (in Input) surgeOf(unit Unit, have *cloud.Pool, size int, state record.Roll) int {
	if hasForeignAutoscaler(unit, have) || !in.knowsWhoLeaves(have) {
		return 0
	}
	zones := max(in.zonesCounted(len(have.Config.Zones)), 1)
	surge := ceilDiv(in.Spec.Spec.UpgradeOf(unit.Pool.Name).Surge(size*zones), zones)
	switch {
	case in.Traits.NoNodeReplacement:
		return max(surge, 1) // a node can go only in a shrink
	case changesSettings(state):
		return max(surge, 1) // nothing says yet that a node with the new settings works
	}
	return surge
}

// changesSettings reports whether a roll is for a field that was changed.
func changesSettings(state record.Roll) bool { return state.For != "" && !state.Patches() }

// rebuildsNodes reports whether a roll's nodes keep their ids.
func (in Input) rebuildsNodes() bool {
	return in.Traits.ReinstallsNodes || in.Traits.UpdatesNodesInPlace
}

// hasForeignAutoscaler reports whether a pool's size belongs to an autoscaler that cannot be held.
func hasForeignAutoscaler(unit Unit, have *cloud.Pool) bool {
	return have.Autoscaled || unit.Pool.Autoscale != nil && unit.Pool.Autoscale.External
}

// extra is how far the pool is above its size.
func (r roll) extra() int {
	if r.state.Surge == 0 || r.have.Config.Autoscale != nil {
		return 0
	}
	return max(target(r.have)-r.size, 0)
}

// isHeld reports whether the pool's autoscaler is off for the roll.
func (r roll) isHeld() bool {
	return r.state.Surge > 0 && r.Pool.Autoscale != nil && r.have.Config.Autoscale == nil
}

// keepingSize has a move leave the roll's surge, and its hold on the autoscaler, as they are.
func (r roll) keepingSize(move Move) Move {
	if r.extra() > 0 || r.isHeld() {
		return atSize(move, target(r.have))
	}
	return move
}

// neededSurge is no more than the old nodes can use.
func (in Input) neededSurge(r roll) (surge int) {
	old := map[string]int{}
	for _, node := range r.old {
		old[in.sizedZone(node)]++
		surge = max(surge, old[in.sizedZone(node)])
	}
	return min(surge, r.surge)
}

// lastNodes returns the working nodes that the shrink back to the pool's size will take.
func (in Input) lastNodes(r roll) []cloud.Node {
	taken := map[string]int{}
	return nodesWhere(nodesWhere(in.shrinkOrder(r.have, r.old), isReady), func(node cloud.Node) bool {
		taken[in.sizedZone(node)]++
		return taken[in.sizedZone(node)] <= r.extra()
	})
}

// withoutRoll leaves out the differences that a roll makes itself, and undoes at its end.
func (in Input) withoutRoll(unit Unit, have *cloud.Pool, differences []difference) []difference {
	state := in.Ledger.Items[unit.Key].Roll
	if state == nil || state.Surge == 0 || have.Config.Autoscale != nil {
		return differences
	}
	size := in.declaredSize(unit, have, state.Size)
	return slices.DeleteFunc(differences, func(d difference) bool {
		surges := target(have) > size && target(have) <= size+state.Surge
		return d.field == fieldAutoscale || d.field == cloud.FieldSize && surges
	})
}

// declaredSize is the size that the spec gives a pool which had this one.
func (in Input) declaredSize(unit Unit, have *cloud.Pool, had int) int {
	zones := len(have.Config.Zones)
	switch {
	case unit.Pool.Autoscale != nil:
		return min(max(had, in.size(unit.Pool, zones)), in.zoning().target(unit.Pool.Autoscale.Max, zones))
	case had == in.size(unit.Pool, len(unit.Pool.Zones)):
		return had // it suits the zones that are to come
	}
	return in.size(unit.Pool, zones)
}

// digestOf is short, since the ledger may list thousands of nodes. It is a stored format.
func digestOf(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:5])
}

// withFixedSize returns a unit whose autoscaler is held, so that every node of it is awaited.
func withFixedSize(unit Unit) Unit {
	unit.Pool.Autoscale = nil
	return unit
}
