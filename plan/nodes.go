package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
)

// census counts a pool's nodes in one zone, or in all.
type census struct {
	record.Count
	// elastic pools belong to an autoscaler, and are ready with Wanted nodes or more.
	elastic bool
	// moving nodes are coming or going.
	moving int
	// absent nodes are those that the pool lacks to reach its target, whether or not they are on their way.
	absent int
	// short is set if the pool has failed for want of a node in some zone, which the cloud brings only when asked.
	short bool
	// missing is how many of those are wanted here.
	missing int
	failed  []cloud.Node
	// starved nodes failed for lack of capacity or quota.
	starved  []cloud.Node
	outdated []cloud.Node
	// stuck is why a working node that the cloud was to remove is still there.
	stuck *cloud.Error
	// detail is the cloud's word on a node that is not ready.
	detail string
}

// census counts all zones when zone is empty, or when only the total is known.
func (in Input) census(unit Unit, have *cloud.Pool, zone string) census {
	if in.Traits.Zoning != cloud.Attached {
		zone = ""
	}
	c := census{Count: record.Count{Wanted: target(have)}, elastic: unit.Pool.Autoscale != nil || have.Autoscaled}
	if like := in.Ledger.Items[unit.Key].Like; unit.Pool.Autoscale != nil {
		enough := in.size(unit.Pool, len(have.Config.Zones))
		if like != nil {
			enough = max(enough, like.Size) // the old pool's load needs room
		}
		c.Wanted = min(c.Wanted, enough)
	} else if have.Autoscaled {
		c.Wanted = 0 // its bounds are unknown, and may let any zone be empty
	}
	goal := target(have)
	if in.Traits.Zoning == cloud.Attached && zone == "" {
		c.Wanted, goal = c.Wanted*len(have.Config.Zones), goal*len(have.Config.Zones)
	}

	nodes := slices.SortedFunc(slices.Values(have.Nodes), func(a, b cloud.Node) int { return strings.Compare(a.ID, b.ID) })
	for _, node := range nodes {
		if zone != "" && !strings.EqualFold(node.Zone, zone) {
			continue
		}
		switch {
		case node.State == cloud.Ready:
			c.Ready++
			c.stuck = cmp.Or(c.stuck, node.Problem)
			if trails(node.Version, in.versionOf(unit.Pool)) > 0 && !in.Traits.UpgradeRollsNodes {
				c.outdated = append(c.outdated, node)
			}
			continue
		case lacking(node.Problem):
			c.starved = append(c.starved, node)
		case node.State == cloud.Failed || node.State == cloud.Stopped:
			c.failed = append(c.failed, node)
		default:
			c.moving++
		}
		c.detail = cmp.Or(c.detail, node.Detail)
	}
	if !in.sizesZonesApart(have) {
		c.absent = max(0, goal-c.Ready)
		c.short = in.Traits.Zoning == cloud.Attached && have.State == cloud.Failed && missingNodes(have, "") > 0
		if c.short {
			c.missing = missingNodes(have, zone)
		}
	}
	return c
}

// missingNodes is how many nodes an attached zone lacks, or all do, that are not even on their way.
func missingNodes(have *cloud.Pool, zone string) (missing int) {
	for _, attached := range have.Config.Zones {
		if zone == "" || strings.EqualFold(attached.Name, zone) {
			missing += max(0, target(have)-nodesIn(have, attached.Name))
		}
	}
	return missing
}

// sizesZonesApart reports whether an autoscaler gives each zone a size of its own, so that the target says nothing.
func (in Input) sizesZonesApart(have *cloud.Pool) bool {
	return in.Traits.Zoning == cloud.Attached && (have.Autoscaled || have.Config.Autoscale != nil)
}

// liveNodes is how many nodes a cloud pool has, or is getting. One that is gone has none.
func (in Input) liveNodes(have *cloud.Pool) int {
	switch {
	case have == nil:
		return 0
	case in.sizesZonesApart(have):
		return nodesIn(have, "")
	}
	return target(have) * in.zonesCounted(have)
}

// zonesCounted is how many times a pool has its target.
func (in Input) zonesCounted(have *cloud.Pool) int {
	if in.Traits.Zoning == cloud.Attached {
		return len(have.Config.Zones)
	}
	return 1
}

// nodesIn counts the nodes of a zone, or of all, that are not already going.
func nodesIn(have *cloud.Pool, zone string) (count int) {
	for _, node := range have.Nodes {
		if node.State != cloud.Deleting && (zone == "" || strings.EqualFold(node.Zone, zone)) {
			count++
		}
	}
	return count
}

// tooManyFailed says why nobody should replace a pool's failed nodes unattended: they are likely to share a cause.
func tooManyFailed(have *cloud.Pool) string {
	failed := 0
	for _, node := range have.Nodes {
		if node.State == cloud.Failed && node.ID != "" && !lacking(node.Problem) {
			failed++
		}
	}
	if all := nodesIn(have, ""); failed > 1 && 3*failed > all {
		return fmt.Sprintf("%d of the %d nodes of pool %q have failed, and replacing more than a third needs an apply",
			failed, all, have.Name)
	}
	return ""
}

func countNodes(count int) string {
	if count == 1 {
		return "1 node"
	}
	return fmt.Sprintf("%d nodes", count)
}

// share is a zone's part of a total that the cloud spreads as it likes. Until all are ready, an even part is expected.
func share(have *cloud.Pool, zone string, total record.Count) *record.Count {
	var part record.Count
	for _, node := range have.Nodes {
		if strings.EqualFold(node.Zone, zone) && node.State != cloud.Deleting {
			if part.Wanted++; node.State == cloud.Ready {
				part.Ready++
			}
		}
	}
	if _, placed := zoneIn(have.Config.Zones, zone); placed && total.Ready < total.Wanted {
		part.Wanted = max(part.Wanted, total.Wanted/len(have.Config.Zones))
	}
	return &part
}

func (c census) settled() bool {
	if c.elastic {
		return c.Ready >= c.Wanted
	}
	return c.Ready == c.Wanted && c.moving+len(c.failed)+len(c.starved) == 0
}

// done reports whether the nodes are all there, and the pool has nothing left to do for them.
func (c census) done(have *cloud.Pool) bool {
	return c.settled() && (have.State == cloud.Ready || c.elastic || c.short)
}

// shown is the count for people. An autoscaler wants all the nodes that there are.
func (c census) shown() record.Count {
	if c.elastic {
		c.Wanted = max(c.Wanted, c.Ready+c.moving+len(c.failed)+len(c.starved))
	}
	return c.Count
}

func (c census) String() string {
	text := fmt.Sprintf("%d of %d nodes are ready", c.Ready, c.shown().Wanted)
	if len(c.failed) > 0 {
		text += fmt.Sprintf(", %d failed", len(c.failed))
	}
	return text + aside(c.detail)
}

func lacking(problem *cloud.Error) bool {
	return problem != nil && (problem.Class == cloud.Capacity || problem.Class == cloud.Quota)
}

func aside(detail string) string {
	if detail == "" {
		return ""
	}
	return " (" + detail + ")"
}

// unhealthy reports a resource that failed, in the cloud's words where it gave any.
func unhealthy(what string, health cloud.Health, hint string) *cloud.Error {
	failure := cloud.Error{Message: health.Detail}
	if health.Problem != nil {
		failure = *health.Problem
	}
	failure.Class, failure.Status, failure.Hint = cloud.Unhealthy, 0, cmp.Or(failure.Hint, hint)
	failure.Message = strings.TrimSuffix(fmt.Sprintf("%s has %s: %s", what, health.State, failure.Message), ": ")
	return &failure
}

// halted reports a cluster that no write or wait will help.
func halted(have *cloud.Cluster) *cloud.Error {
	switch have.State {
	case cloud.Stopped:
		return unhealthy("the cluster", have.Health, "start it in the cloud's console, then apply again")
	case cloud.Failed:
		return unhealthy("the cluster", have.Health, "the cloud's support can help; Slipway never replaces a cluster unless you destroy it")
	case cloud.Deleting:
		return record.Refusal(record.CodeBusy, "the cluster is being deleted").WithHint(
			"`slipway destroy` waits until it is gone; an apply can then make a new one")
	}
	return nil
}
