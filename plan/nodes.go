package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
)

// nodeTally counts a pool's nodes in one zone, or in all.
type nodeTally struct {
	record.Count
	// autoscaled pools belong to an autoscaler, and are ready with Wanted nodes or more.
	autoscaled bool
	// moving nodes are coming or going.
	moving int
	// absent nodes are those that the pool lacks to reach its target, whether or not they are on their way.
	absent int
	// short is set if the pool has failed for want of a node in some zone, which the cloud brings only when asked.
	short bool
	// missing is how many of those are wanted here.
	missing int
	failed  []cloud.Node
	// noCapacity nodes failed for lack of capacity or quota.
	noCapacity []cloud.Node
	outdated   []cloud.Node
	// stuck is why a working node that the cloud was to remove is still there.
	stuck *cloud.Error
	// detail is the cloud's word on a node that is not ready.
	detail string
}

// tallyNodes counts all zones when zone is empty, or when only the total is known.
func (in Input) tallyNodes(unit Unit, have *cloud.Pool, zone string) nodeTally {
	if !in.zoning().sizesEachZone() {
		zone = ""
	}
	c := nodeTally{Count: record.Count{Wanted: target(have)}, autoscaled: unit.Pool.Autoscale != nil || have.Autoscaled}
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
	if zone == "" {
		zones := in.zonesCounted(len(have.Config.Zones))
		c.Wanted, goal = c.Wanted*zones, goal*zones
	}

	nodes := slices.SortedFunc(slices.Values(have.Nodes), func(a, b cloud.Node) int {
		return strings.Compare(a.ID, b.ID)
	})
	for _, node := range nodes {
		if zone != "" && !strings.EqualFold(node.Zone, zone) {
			continue
		}
		switch {
		case node.State == cloud.Ready:
			c.Ready++
			c.stuck = cmp.Or(c.stuck, node.Problem)
			if minorsBehind(node.Version, in.versionOf(unit.Pool)) > 0 && !in.Traits.UpgradeRollsNodes {
				c.outdated = append(c.outdated, node)
			}
			continue
		case lacksCapacity(node.Problem):
			c.noCapacity = append(c.noCapacity, node)
		case node.State == cloud.Failed || node.State == cloud.Stopped:
			c.failed = append(c.failed, node)
		default:
			c.moving++
		}
		if c.detail == "" && node.State == cloud.Updating && node.ID != "" {
			// Unlike one that is coming or going, it may stay so until somebody looks at it.
			c.detail = strings.TrimSuffix("node "+node.ID+": "+node.Detail, ": ")
		}
		c.detail = cmp.Or(c.detail, node.Detail)
	}
	if !in.sizesZonesApart(have) {
		c.absent = max(0, goal-c.Ready)
		c.short = in.zoning().sizesEachZone() && have.State == cloud.Failed && missingNodes(have, "") > 0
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
	return in.zoning().sizesEachZone() && (have.Autoscaled || have.Config.Autoscale != nil)
}

// liveNodes is how many nodes a cloud pool has, or is getting. One that is gone has none.
func (in Input) liveNodes(have *cloud.Pool) int {
	switch {
	case have == nil:
		return 0
	case in.sizesZonesApart(have):
		return nodesIn(have, "")
	}
	return target(have) * in.zonesCounted(len(have.Config.Zones))
}

// zonesCounted is how many times a cloud pool in so many zones has its target.
func (in Input) zonesCounted(zones int) int {
	if in.zoning().sizesEachZone() {
		return zones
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
		if node.State == cloud.Failed && node.ID != "" && !lacksCapacity(node.Problem) {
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

func (c nodeTally) settled() bool {
	if c.autoscaled {
		return c.Ready >= c.Wanted
	}
	return c.Ready == c.Wanted && c.moving+len(c.failed)+len(c.noCapacity) == 0
}

// done reports whether the nodes are all there, and the pool has nothing left to do for them.
func (c nodeTally) done(have *cloud.Pool) bool {
	return c.settled() && (have.State == cloud.Ready || c.autoscaled || c.short)
}

// shown is the count for people. An autoscaler wants all the nodes that there are.
func (c nodeTally) shown() record.Count {
	if c.autoscaled {
		c.Wanted = max(c.Wanted, c.Ready+c.moving+len(c.failed)+len(c.noCapacity))
	}
	return c.Count
}

func (c nodeTally) String() string {
	text := fmt.Sprintf("%d of %d nodes are ready", c.Ready, c.shown().Wanted)
	if len(c.failed) > 0 {
		text += fmt.Sprintf(", %d failed", len(c.failed))
	}
	return text + inParens(c.detail)
}

func lacksCapacity(problem *cloud.Error) bool {
	return problem != nil && (problem.Class == cloud.Capacity || problem.Class == cloud.Quota)
}

func inParens(detail string) string {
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

// haltedError reports a cluster that no write or wait will help.
func haltedError(have *cloud.Cluster) *cloud.Error {
	switch have.State {
	case cloud.Stopped:
		return unhealthy("the cluster", have.Health, "start it in the cloud's console, then apply again")
	case cloud.Failed:
		return unhealthy("the cluster", have.Health,
			"the cloud's support can help; Slipway never replaces a cluster unless you destroy it")
	case cloud.Deleting:
		return record.Refusal(record.CodeBusy, "the cluster is being deleted").WithHint(
			"`slipway destroy` waits until it is gone; an apply can then make a new one")
	}
	return nil
}
