package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud"
)

// knowsWhoLeaves reports whether the nodes that a shrink takes can be chosen or foreseen, and so be drained first.
func (in Input) knowsWhoLeaves(have *cloud.Pool) bool {
	return in.Traits.RemovesNodes || len(have.ShrinkOrder) > 0
}

// shrinkOrder returns a pool's nodes in the order in which they leave. Where that is ours to choose, it is those
// that do not work, then the old ones, then those of the fullest zone. It stays the same as nodes leave.
func (in Input) shrinkOrder(have *cloud.Pool, old []cloud.Node) []cloud.Node {
	nodes := nodesWhere(have.Nodes, isThere)
	if !in.Traits.RemovesNodes {
		place := map[string]int{}
		for i, id := range have.ShrinkOrder {
			place[id] = i + 1
		}
		nodes = nodesWhere(nodes, func(node cloud.Node) bool { return place[node.ID] > 0 })
		slices.SortFunc(nodes, func(a, b cloud.Node) int { return place[a.ID] - place[b.ID] })
		return nodes
	}

	broken := nodesWhere(nodes, func(node cloud.Node) bool { return node.State != cloud.Ready })
	rest := withoutNodes(nodes, slices.Concat(broken, old))
	fullestFirst := zoneByZone(rest)
	slices.Reverse(fullestFirst)
	return slices.Concat(zoneByZone(broken), zoneByZone(old), fullestFirst)
}

// zoneByZone orders nodes as the first of each zone, then the second of each, and so on.
func zoneByZone(nodes []cloud.Node) []cloud.Node {
	nodes = slices.SortedFunc(slices.Values(nodes), func(a, b cloud.Node) int { return strings.Compare(a.ID, b.ID) })
	rank, inZone := map[string]int{}, map[string]int{}
	for _, node := range nodes {
		rank[node.ID] = inZone[node.Zone]
		inZone[node.Zone]++
	}
	slices.SortFunc(nodes, func(a, b cloud.Node) int {
		return cmp.Or(rank[a.ID]-rank[b.ID], strings.Compare(a.Zone, b.Zone))
	})
	return nodes
}

// sizedZone is the zone whose size a node counts towards, or "" for the whole pool.
func (in Input) sizedZone(node cloud.Node) string {
	if in.zoning().sizesEachZone() {
		return strings.ToLower(node.Zone)
	}
	return ""
}

// leavers returns the nodes that go when a pool shrinks to a size.
func (in Input) leavers(have *cloud.Pool, size int, old []cloud.Node) []cloud.Node {
	order, left := in.shrinkOrder(have, old), map[string]int{}
	for _, node := range order {
		left[in.sizedZone(node)]++
	}
	return nodesWhere(order, func(node cloud.Node) bool {
		left[in.sizedZone(node)]--
		return left[in.sizedZone(node)] >= size
	})
}

// shrink takes a pool down to a size, by the nodes that it names where the cloud lets it.
func (d decider) shrink(key string, have *cloud.Pool, size int, old []cloud.Node) Move {
	move := disrupt(d.resize(key, size))
	move.takes = d.leavers(have, size, old)
	if d.Traits.RemovesNodes && len(move.takes) > 0 {
		move.Write = &Write{Op: RemoveNodes, Key: key, Node: move.takes[0].ID, Size: new(target(have)), Once: true}
		for _, node := range move.takes[1:min(len(move.takes), maxNodesPerRound)] {
			move.Write.Others = append(move.Write.Others, node.ID)
		}
		if first := move.takes[0]; isReady(first) && first.Problem != nil {
			// The cloud has given up on removing it.
			move.Stall, move.Write.Once, move.Write.From = cmp.Or(have.Problem, first.Problem), false, "to try again"
		}
	}
	return onIdlePool(move, have)
}

func (in Input) resize(key string, size int) Write {
	rule, _ := in.Traits.Pool.For(cloud.FieldSize)
	return Write{
		Op: UpdatePool, Key: key, Fields: []string{cloud.FieldSize}, Size: &size, From: fmt.Sprint("to ", size),
		Once: rule.Once,
	}
}

// holdAutoscaler turns a pool's autoscaler off, and leaves it every node that it has.
func (d decider) holdAutoscaler(key string, have *cloud.Pool) Move {
	rule, _ := d.Traits.Pool.For(fieldAutoscale)
	write := Write{
		Op: UpdatePool, Key: key, Fields: []string{fieldAutoscale}, Size: new(d.liveSize(have)), From: "to hold it",
		Once: rule.Once,
	}
	if *write.Size != target(have) {
		write.Fields = append(write.Fields, cloud.FieldSize)
	}
	return onIdlePool(send(write), have)
}

// liveSize is the least size, as target counts, at which a pool keeps all its nodes.
func (in Input) liveSize(have *cloud.Pool) (size int) {
	if !in.sizesZonesApart(have) {
		return target(have)
	}
	for _, zone := range have.Config.Zones {
		size = max(size, nodesIn(have, zone.Name))
	}
	return size
}

// hasSurplus reports whether a pool has more nodes than its size, so that the cloud is about to take some.
func (in Input) hasSurplus(have *cloud.Pool) bool { return nodesIn(have, "") > in.liveNodes(have) }

// atSize has a move's write leave a pool at a size of the moment, rather than at the declared one.
func atSize(move Move, size int) Move {
	if move.Write != nil && slices.Contains([]Op{CreatePool, UpdatePool, AttachZone}, move.Write.Op) {
		move.Write.Size = &size
	}
	return move
}

// isThere reports whether a node exists, and is not already going.
func isThere(node cloud.Node) bool { return node.ID != "" && node.State != cloud.Deleting }

func nodesOfZone(have *cloud.Pool, zone string) []cloud.Node {
	return nodesWhere(have.Nodes, func(node cloud.Node) bool {
		return isThere(node) && strings.EqualFold(node.Zone, zone)
	})
}

// nodesWhere asks about each node once, in order.
func nodesWhere(nodes []cloud.Node, keep func(cloud.Node) bool) (kept []cloud.Node) {
	for _, node := range nodes {
		if keep(node) {
			kept = append(kept, node)
		}
	}
	return kept
}

func withoutNodes(nodes, others []cloud.Node) []cloud.Node {
	ids := map[string]bool{}
	for _, node := range others {
		ids[node.ID] = true
	}
	return nodesWhere(nodes, func(node cloud.Node) bool { return !ids[node.ID] })
}
