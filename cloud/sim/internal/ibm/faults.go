package ibm

import "github.com/slipway/slipway/cloud/sim/internal/frame"

const (
	false404          = "ibm-false-404"
	create500         = "ibm-create-500"
	create409         = "ibm-create-409"
	masterWarning     = "ibm-master-warning"
	addonsWarning     = "ibm-addons-warning"
	addonsCritical    = "ibm-addons-critical"
	nullAddons        = "ibm-null-addons"
	oldSecurityGroups = "ibm-old-security-groups"
	poolClash         = "ibm-pool-clash"
	addonNotReady     = "ibm-addon-not-ready"
	deployFailed      = "ibm-deploy-failed"
	upgradeRollback   = "ibm-upgrade-rollback"
	tagError          = "ibm-tag-error"
	apiKeyRefused     = "ibm-api-key-refused"
	classicClosed     = "ibm-classic-closed"

	pendingShort     = "ibm-pending-short"
	zonesNested      = "ibm-zones-nested"
	deletedPoolsShow = "ibm-deleted-pools-show"
	poolNameHeld     = "ibm-pool-name-held"
	poolCreateBusy   = "ibm-pool-create-busy"
	defaultPoolName  = "ibm-default-pool-name"
	noEmptyPools     = "ibm-no-empty-pools"
	noClassicTaints  = "ibm-no-classic-taints"
	namePerGroup     = "ibm-name-per-group"
	secondDelete404  = "ibm-second-delete-404"
	noV1Reload       = "ibm-no-v1-reload"
	addonDeps400     = "ibm-addon-deps-400"
	addonNoRepeat    = "ibm-addon-no-repeat"
	noVPCWebhooks    = "ibm-no-vpc-webhooks"
)

// false404Answers is how many worker lists in a row ibm-false-404 spoils.
const false404Answers = 5

var faults = []frame.Fault{
	{Name: false404, Summary: "After a pool create or a zone attach, five worker lists answer 404 G0004"},
	{Name: create500, Summary: "The next cluster create is accepted, yet answers 500 G0002", Times: 1},
	{Name: create409, Summary: "The next cluster create is accepted, yet answers 409 E0007", Times: 1},
	{Name: masterWarning, Summary: "Healthy masters carry a lasting warning of high memory use"},
	{Name: addonsWarning, Summary: "Working addons are in the state warning"},
	{Name: addonsCritical, Summary: "Addons are critical until they are updated"},
	{Name: nullAddons, Summary: "A cluster's addon list is null, whatever is installed"},
	{Name: oldSecurityGroups, Summary: "A VPC cluster that drift creates is not secure by default"},
	{Name: poolClash, Summary: "The next pool create is accepted, yet answers 409 E0d39", Times: 1},
	{Name: addonNotReady, Summary: "The next three addon changes answer 400 E7b85 on a finished cluster", Times: 3},
	{Name: "ibm-html-502", Summary: "The next two worker lists answer 502 with a page of HTML", Rules: []frame.Rule{
		{Kind: frame.HTML, Reads: true, Route: "/workers", Times: 2},
		{Kind: frame.HTML, Reads: true, Route: "/getWorkers", Times: 2},
	}},
	{Name: deployFailed, Summary: "The next cluster ends in deploy_failed", Times: 1},
	{Name: upgradeRollback, Summary: "The next master upgrade returns to deployed on the old version", Times: 1},
	{Name: tagError, Summary: "The next tag change answers 200 with is_error", Times: 1},
	{Name: apiKeyRefused, Summary: "A cluster create answers 403 A0656"},
	{Name: classicClosed, Summary: "A classic create answers E501e in a region with no classic cluster"},

	{Name: pendingShort, Summary: "Variant: an upgrading master shows only the new version, as pending"},
	{Name: zonesNested, Summary: "Variant: the VPC zone list is an array of arrays"},
	{Name: deletedPoolsShow, Summary: "Variant: deleted pools stay in lists, and classic ones answer by id"},
	{Name: poolNameHeld, Summary: "Variant: a deleted pool's name stays taken for 15 minutes"},
	{Name: poolCreateBusy, Summary: "Variant: a pool create answers 409 for 90 seconds after another one"},
	{Name: defaultPoolName, Summary: "Variant: a classic cluster's first pool is always called default"},
	{Name: noEmptyPools, Summary: "Variant: a size of 0 is refused"},
	{Name: noClassicTaints, Summary: "Variant: a classic pool's taints cannot be read"},
	{Name: namePerGroup, Summary: "Variant: a cluster's name need only be unique in its resource group"},
	{Name: secondDelete404, Summary: "Variant: deleting a cluster that is being deleted answers 404"},
	{Name: noV1Reload, Summary: "Variant: a worker can be reloaded only through GraphQL"},
	{Name: addonDeps400, Summary: "Variant: missingDeps and orphanedAddons come with 400, not 200"},
	{Name: addonNoRepeat, Summary: "Variant: enabling an addon twice, or disabling an absent one, answers 400"},
	{Name: noVPCWebhooks, Summary: "Variant: webhooks are refused on VPC clusters"},
}
