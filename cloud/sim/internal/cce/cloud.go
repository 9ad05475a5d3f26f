package cce

import (
	"time"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

// The named faults, each of which takes its cloud's name as a prefix.
const (
	statusConditions  = "status-conditions"
	autoscalerGrows   = "autoscaler-grows"
	soldOut           = "sold-out"
	createTimeout     = "create-timeout"
	poolForbidden     = "pool-forbidden"
	autoscalerRefused = "autoscaler-refused"
	duplicateNames    = "duplicate-names"
	cidrConflict      = "cidr-conflict"
	busyCluster       = "busy-cluster"
	notAuthorized     = "not-authorized"
	deleteFails       = "delete-fails"
	addonDeleteLost   = "addon-delete-lost"
	keepsAutoscaling  = "keeps-autoscaling"
	poolError         = "pool-error"
	newerAddons       = "newer-addons"
	addonSupportEnds  = "addon-support-ends"
	agencyNeedsDomain = "agency-needs-domain"

	addonRoute            = "addon-route"
	addonRoutesDown       = "addon-routes-down"
	addonWritesPerCluster = "addon-writes-per-cluster"
	endpointsArray        = "endpoints-array"
	quotasObject          = "quotas-object"
	poolTypeRequired      = "pool-type-required"
	resetRefusesSpec      = "reset-refuses-spec"

	precheckFails     = "precheck-fails"
	upgradeFails      = "upgrade-fails"
	upgradeLingers    = "upgrade-lingers"
	upgradeRestricted = "upgrade-restricted"
	patchFirst        = "patch-first"
)

// Huawei returns Huawei Cloud.
func Huawei() frame.Cloud {
	env := func() map[string]string {
		return map[string]string{"HW_ACCESS_KEY": accessKey, "HW_SECRET_KEY": secretKey}
	}
	return describe(huawei, env,
		frame.Fault{Name: precheckFails, Summary: "The next upgrade pre-check fails", Times: 1},
		frame.Fault{Name: upgradeFails, Summary: "The next upgrade task fails, and succeeds when retried", Times: 1},
		frame.Fault{Name: upgradeLingers, Summary: "A cluster whose upgrade task has failed goes on reading Upgrading"},
		frame.Fault{Name: upgradeRestricted, Summary: "The account has not been granted the upgrade calls"},
		frame.Fault{Name: patchFirst, Summary: "A cluster is offered the next minor version only on its latest patch"},
	)
}

// OTC returns Open Telekom Cloud.
func OTC() frame.Cloud {
	env := func() map[string]string {
		return map[string]string{
			"OS_AUTH_URL": "https://" + dialects[otc].regions[0].iam[0] + "/v3",
			"OS_USERNAME": userName, "OS_PASSWORD": password, "OS_USER_DOMAIN_NAME": firstTenant,
		}
	}
	return describe(otc, env,
		frame.Fault{Name: addonRoute, Summary: "The per-cluster addon host answers APIGW.0101"},
		frame.Fault{Name: addonRoutesDown, Summary: "Both addon hosts answer APIGW.0101"},
		frame.Fault{Name: addonWritesPerCluster, Summary: "The regional host answers addon writes with APIGW.0101"},
		frame.Fault{Name: endpointsArray, Summary: "A cluster's endpoints are an array of single-key objects"},
		frame.Fault{Name: quotasObject, Summary: "Quotas come as an object that holds the list"},
		frame.Fault{Name: poolTypeRequired, Summary: "A pool update without spec.type is refused"},
		frame.Fault{Name: resetRefusesSpec, Summary: "Resetting a pool's node is refused if the request has a spec"},
	)
}

func describe(name string, env func() map[string]string, own ...frame.Fault) frame.Cloud {
	faults := append(own, []frame.Fault{
		{Name: statusConditions, Summary: "Cluster reads gain conditions and other members that no model knows"},
		{Name: autoscalerGrows, Summary: "The autoscaler takes each autoscaled pool to its maximum, once"},
		{Name: soldOut, Summary: "New nodes are sold out; their pool stays, in phase SoldOut"},
		{Name: createTimeout, Summary: "The next two creates of a cluster or a pool work, but answer 504", Times: 2},
		{Name: poolForbidden, Summary: "Pool creates answer 403 although the cluster is available"},
		{Name: autoscalerRefused, Summary: "The autoscaler addon is refused as if tenant_id were empty"},
		{Name: duplicateNames, Summary: "A second cluster or pool of the same name is created"},
		{Name: cidrConflict, Summary: "A second cluster of the same name fails on its twin's CIDR"},
		{Name: busyCluster, Summary: "A cluster that is installing nodes refuses pool creates with 403"},
		{Name: notAuthorized, Summary: "The account has not authorized CCE"},
		{Name: deleteFails, Summary: "The next cluster delete fails, and goes on reading Deleting", Times: 1},
		{Name: addonDeleteLost, Summary: "The next addon uninstall is accepted and ignored", Times: 1},
		{Name: keepsAutoscaling, Summary: "A pool update without autoscaling settings keeps the old ones"},
		{Name: poolError, Summary: "A growing pool reads SoldOut for an error that is no lack of capacity"},
		{Name: newerAddons, Summary: "New clusters come with the newer coredns and everest"},
		{Name: addonSupportEnds, Summary: "The older version of each addon runs on nothing after v1.34"},
		{Name: agencyNeedsDomain, Summary: "An access key assumes an agency only with X-Domain-Id"},
	}...)
	for i := range faults {
		faults[i].Name = name + "-" + faults[i].Name
	}
	return frame.Cloud{
		Name: name, Env: env, Faults: faults,
		Limits: []frame.Limit{
			{Calls: 10, Window: time.Minute, Only: frame.Write, CountsRefused: true},
			{Calls: 70, Window: time.Second, Only: frame.Read},
		},
		Start: func(w *frame.World) (frame.Service, error) { return start(w, dialects[name]) },
	}
}
