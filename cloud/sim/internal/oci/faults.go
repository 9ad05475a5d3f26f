package oci

import "github.com/slipway/slipway/cloud/sim/internal/frame"

const (
	faultRegisterTimeout   = "oci-register-timeout"
	faultPodNetworkTimeout = "oci-pod-network-timeout"
	faultAPIPortClosed     = "oci-port-6443-closed"
	faultRegisterClosed    = "oci-port-12250-closed"
	faultRoutesMissing     = "oci-routes-missing"
	faultNetworkUnreadable = "oci-network-unreadable"
	faultRulesHidden       = "oci-rules-hidden"
	faultLaunchFailure     = "oci-launch-failure"
	faultDrainBlocked      = "oci-drain-blocked"
	faultClusterLimit      = "oci-cluster-limit"
	faultClusterFailure    = "oci-cluster-failure"
	faultActiveNodeError   = "oci-active-node-error"
	faultEmptyReplies      = "oci-empty-replies"
	faultNullReplies       = "oci-null-replies"
	faultEndlessPages      = "oci-endless-pages"
	faultOtherResources    = "oci-other-resources"

	variantPoolActive      = "oci-timeout-pool-active"
	variantPoolUpdating    = "oci-timeout-pool-updating"
	variantPoolCreating    = "oci-timeout-pool-creating"
	variantPoolFailed      = "oci-timeout-pool-failed"
	variantNodeError       = "oci-timeout-node-error"
	variantSelfHealing     = "oci-self-healing"
	variantBusyConflict    = "oci-busy-conflict"
	variantClusterWideLock = "oci-cluster-wide-lock"
	variantReconcile       = "oci-reconcile-request"
	variantStickyCycling   = "oci-sticky-cycling"
	variantReplaceAll      = "oci-placements-replace-all"
	variantAddonKeepsPin   = "oci-addon-keeps-pin"
	variantAddonNeedsNode  = "oci-addon-needs-node"
	variantWorkExpires     = "oci-work-requests-expire"
	variantDeleted404      = "oci-deleted-404"
	variantTinyPages       = "oci-tiny-pages"
	variantPodsAPIPortOnly = "oci-pods-6443-only"
	variantTokenOutlives   = "oci-token-outlives"
	variantOptionsReplaced = "oci-options-replaced"
)

var faults = []frame.Fault{
	{Name: faultRegisterTimeout, Summary: "One node times out registering, once", Times: 1},
	{Name: faultPodNetworkTimeout, Summary: "One node's pod network times out, once", Times: 1},
	{Name: faultAPIPortClosed, Summary: "No rule admits TCP 6443 to the API endpoint"},
	{Name: faultRegisterClosed, Summary: "No rule admits TCP 12250 to the API endpoint"},
	{Name: faultRoutesMissing, Summary: "Private subnets have no route to Oracle's services"},
	{Name: faultNetworkUnreadable, Summary: "Networking reads answer 404, though the network is sound"},
	{Name: faultRulesHidden, Summary: "TCP 6443 is closed and networking reads answer 404"},
	{Name: faultLaunchFailure, Summary: "Nodes fail to launch, and the work request's error does not say why"},
	{Name: faultDrainBlocked, Summary: "Pods refuse eviction, so removing a working node needs force"},
	{Name: faultClusterLimit, Summary: "The tenancy's limit of clusters is reached"},
	{Name: faultClusterFailure, Summary: "One new cluster ends up FAILED, once", Times: 1},
	{Name: faultActiveNodeError, Summary: "One working node of each pool is ACTIVE and carries a nodeError"},
	{Name: faultEmptyReplies, Summary: "A resource reads as {}, and a list of resources as []"},
	{Name: faultNullReplies, Summary: "Resources and lists read as null"},
	{Name: faultEndlessPages, Summary: "Every page of a list is empty, and names another"},
	{Name: faultOtherResources, Summary: "Each cluster has a virtual node pool and a workload mapping"},

	{Name: variantPoolActive, Summary: "A pool with a failed node is ACTIVE"},
	{Name: variantPoolUpdating, Summary: "A pool with a failed node is UPDATING"},
	{Name: variantPoolCreating, Summary: "A pool with a failed node is CREATING"},
	{Name: variantPoolFailed, Summary: "A pool with a failed node is FAILED"},
	{Name: variantNodeError, Summary: "A node that timed out carries a nodeError"},
	{Name: variantSelfHealing, Summary: "Failed nodes recover by themselves once the cause is gone"},
	{Name: variantBusyConflict, Summary: "A busy resource answers 409 Conflict rather than IncorrectState"},
	{Name: variantClusterWideLock, Summary: "A cluster's work blocks its pools, and addons block each other"},
	{Name: variantReconcile, Summary: "A pool update succeeds before its new nodes boot, under another work request"},
	{Name: variantStickyCycling, Summary: "A stored cycling flag cycles nodes on later updates too"},
	{Name: variantReplaceAll, Summary: "Any change of placements replaces every node"},
	{Name: variantAddonKeepsPin, Summary: "An addon update without a version keeps the pinned one"},
	{Name: variantAddonNeedsNode, Summary: "An addon needs attention if the cluster has no ready node"},
	{Name: variantWorkExpires, Summary: "Finished work requests answer 404"},
	{Name: variantDeleted404, Summary: "Deleted clusters and pools vanish at once"},
	{Name: variantTinyPages, Summary: "Pages hold one item, and the first is empty"},
	{Name: variantPodsAPIPortOnly, Summary: "Pods reach the API endpoint on TCP 6443 only, which is enough"},
	{Name: variantTokenOutlives, Summary: "The retry token of a deleted cluster or pool still " +
		"replays its work request"},
	{Name: variantOptionsReplaced, Summary: "A cluster update with some options drops the others"},
}
