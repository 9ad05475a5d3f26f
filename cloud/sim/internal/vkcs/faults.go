package vkcs

import "github.com/slipway/slipway/cloud/sim/internal/frame"

const (
	countOnCompletion = "vkcs-count-on-completion"
	noGroupLabels     = "vkcs-no-group-labels"
	dropClusterLabels = "vkcs-drop-cluster-labels"
	busy400           = "vkcs-busy-400"
	busy409           = "vkcs-busy-409"
	omitZero          = "vkcs-omit-zero"
	mergeLabels       = "vkcs-merge-labels"
	duplicateNames    = "vkcs-duplicate-names"
	wrappedTemplate   = "vkcs-wrapped-template"
	noAddonUpdate     = "vkcs-no-addon-update"
	masterGrows       = "vkcs-master-grows"
	clusterError      = "vkcs-cluster-error"
	addonRewrite      = "vkcs-addon-rewrite"
	group404          = "vkcs-group-404"
	deletedLingers    = "vkcs-deleted-lingers"
	addonReconciling  = "vkcs-addon-reconciling"
	staysBusy         = "vkcs-busy"
	groupListedLate   = "vkcs-group-listed-late"
	groupWithoutZone  = "vkcs-group-without-zone"
	noNodeCalls       = "vkcs-no-node-calls"
	addonRange        = "vkcs-addon-range"
	addonWithdrawn    = "vkcs-addon-withdrawn"
	plainValues       = "vkcs-plain-values"
	oldMasterFlavor   = "vkcs-old-master-flavor"
	otherResources    = "vkcs-other-resources"
)

var faults = []frame.Fault{
	{Name: countOnCompletion, Summary: "A node group's count changes only when scaling ends"},
	{Name: noGroupLabels, Summary: "Gen 1 node groups do not return their labels and taints"},
	{Name: dropClusterLabels, Summary: "Gen 1 drops cluster labels that it does not know"},
	{Name: busy400, Summary: "A busy cluster answers 400 on every route"},
	{Name: busy409, Summary: "A busy cluster answers 409 on every route"},
	{Name: omitZero, Summary: "Gen 2 leaves out zero and empty fields"},
	{Name: mergeLabels, Summary: "Gen 2 merges cluster labels, so none can be removed"},
	{Name: duplicateNames, Summary: "Gen 1 accepts a second cluster of the same name"},
	{Name: wrappedTemplate, Summary: "Gen 1 wraps a single cluster template in a list"},
	{Name: noAddonUpdate, Summary: "Gen 1 refuses to edit or upgrade an addon in place"},
	{Name: masterGrows, Summary: "The cloud grows the masters' flavor by itself"},
	{Name: clusterError, Summary: "A cluster's creation ends in ERROR (gen 1) or FAILED (gen 2)"},
	{Name: addonRewrite, Summary: "Gen 1's rewrite of addon values also adds timestamps that are missing"},
	{Name: group404, Summary: "A new gen 1 node group answers 404 until well after the cluster is running again"},
	{Name: deletedLingers, Summary: "A gen 1 cluster reads DELETED, and holds its name, for half an hour"},
	{Name: addonReconciling, Summary: "The cluster stays RECONCILING long after an addon has settled"},
	{Name: staysBusy, Summary: "Every node group change holds the cluster for 15 minutes more"},
	{Name: groupListedLate, Summary: "A gen 1 node group's create times out, and the group shows only with a namesake"},
	{Name: groupWithoutZone, Summary: "A gen 1 node group in its cluster's zone shows no zone"},
	{Name: noNodeCalls, Summary: "A tenant may not remove or recreate a single node"},
	{Name: addonRange, Summary: "Gen 2's older addon versions support Kubernetes up to 1.34"},
	{Name: addonWithdrawn, Summary: "Older addon versions are deprecated (gen 2) or no longer offered (gen 1)"},
	{Name: plainValues, Summary: "Gen 2 returns addon values and templates as plain YAML"},
	{Name: oldMasterFlavor, Summary: "Gen 2 recommends a master flavor that not every zone has"},
	{Name: otherResources, Summary: "Every cluster has a security policy and, in gen 2, a bare metal group"},
}
