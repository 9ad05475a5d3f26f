package plan

import "github.com/slipway/slipway/cloud"

// Where a cloud cannot replace a node but can remove one, a mend removes it and then asks for the pool's size again.

// fromRefill marks the write that does the latter.
const fromRefill = "after a repair"

// mendsByRemoval leaves out pools whose size is not simply the declared one.
func (d decider) mendsByRemoval(unit Unit, have *cloud.Pool) bool {
	declared, _ := d.unit(unit.Key)
	return d.Traits.NoNodeReplacement && d.Traits.RemovesNodes && !d.rolls(unit.Key) && !d.step.replacesPool() &&
		declared.Pool.Autoscale == nil && have.Config.Autoscale == nil
}

// refill returns the write that brings back as many nodes as a mend has removed, if it has.
func (d decider) refill(unit Unit, have *cloud.Pool) (Move, bool) {
	if d.past.Rounds == 0 || !d.mendsByRemoval(unit, have) {
		return Move{}, false
	}
	size := min(d.past.ShrunkFrom[unit.Key], d.size(unit.Pool, len(have.Config.Zones)))
	write := d.resize(unit.Key, size)
	write.From = fromRefill
	return onIdlePool(send(write), have), target(have) < size
}
