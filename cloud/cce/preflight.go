package cce

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
)

// A check fails with an error of class Invalid, and no status, on proof. Any other error is a doubt.
type check func(context.Context, cloud.Pending) (warnings []string, err error)

func (p *provider) Preflight(ctx context.Context, pending cloud.Pending) (warnings []string, err error) {
	switch {
	case pending.Destroy:
		return p.warnOfDestroy(ctx, pending.ClusterID), nil
	case pending.Adopt:
		warnings, _ = p.checkAutoscaler(ctx, pending) // the plan reports addons that cannot be read
		return warnings, nil
	}
	if err := p.rehearse(pending); err != nil {
		return nil, err
	}
	for _, c := range []struct {
		what string
		run  check
	}{
		{"the quota of clusters", p.checkQuota}, {"the zones", p.checkZones}, {"the flavors", p.checkFlavors},
		{"the subnets", p.checkSubnets}, {"the elastic IP", p.checkPublicIP},
		{"the upgrade", p.checkUpgrade}, {"the addons", p.checkAddons},
		{"the installed addons", p.checkInstalledAddons}, {"the autoscaler", p.checkAutoscaler},
	} {
		found, err := c.run(ctx, pending)
		warnings = append(warnings, found...)
		switch failure := cloud.AsError(err); {
		case err == nil:
		case failure.Class == cloud.Invalid && failure.Status == 0:
			return warnings, err
		default:
			warnings = append(warnings, adapt.Words(c.what+" could not be checked", err.Error(), failure.Hint))
		}
	}
	return warnings, nil
}

func warn(format string, args ...any) []string { return []string{fmt.Sprintf(format, args...)} }

func (p *provider) warnOfDestroy(ctx context.Context, clusterID string) (warnings []string) {
	cluster, _ := p.findCluster(ctx, clusterID) // the plan reports a cluster that cannot be read
	if cluster.Spec.DeletionProtection {
		warnings = append(warnings, "CCE will refuse: the cluster's deletion protection is on")
	}
	if cluster.Spec.BillingMode != 0 {
		warnings = append(warnings, "CCE will refuse: a prepaid cluster is deleted by ending its subscription")
	}
	return warnings
}

// rehearse builds the create requests, which finds missing secrets and a clashing extra.
func (p *provider) rehearse(pending cloud.Pending) error {
	const owner = "rehearsal"
	if pending.ClusterID == "" {
		if _, err := p.clusterRequest(owner); err != nil {
			return err
		}
	}
	for _, pool := range pending.Pools {
		pool.CloudName = pool.Name
		if _, err := p.poolRequest(pool, owner, nil); err != nil {
			return err
		}
	}
	return nil
}

type quota struct {
	QuotaKey         string
	QuotaLimit, Used int
}

// quotaList is a list or, in Open Telekom Cloud's example, an object that holds one.
type quotaList []quota

func (q *quotaList) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(data, []byte("{")) {
		return json.Unmarshal(data, (*[]quota)(q))
	}
	return json.Unmarshal(data, &struct{ Resources *[]quota }{(*[]quota)(q)})
}

func (p *provider) quotas(ctx context.Context) ([]quota, error) {
	reply, err := read[struct{ Quotas quotaList }](ctx, p, get(projectPath+"/quotas"))
	if err == nil && len(reply.Quotas) == 0 {
		return nil, cloud.Errorf(cloud.Transient, "CCE listed no quotas")
	}
	return reply.Quotas, err
}

func (p *provider) checkQuota(ctx context.Context, pending cloud.Pending) ([]string, error) {
	if pending.ClusterID != "" {
		return nil, nil
	}
	quotas, err := cloud.Shared(ctx, p.conn, "quotas", p.quotas)
	for _, q := range quotas {
		if strings.EqualFold(q.QuotaKey, "cluster") && q.QuotaLimit > 0 && q.Used >= q.QuotaLimit {
			return warn("the project has used its quota of %d clusters, so the create will wait for room",
				q.QuotaLimit), nil
		}
	}
	return nil, err
}

func (p *provider) checkUpgrade(ctx context.Context, pending cloud.Pending) ([]string, error) {
	if !pending.Upgrade || pending.ClusterID == "" || p.noUpgrade != "" {
		return nil, nil
	}
	// A cluster at work is offered nothing.
	cluster, err := p.findCluster(ctx, pending.ClusterID)
	if err != nil || cluster.Status.Phase != phaseAvailable ||
		minorOf(cluster.Spec.Version) >= minorOf(p.cluster.Spec.Version) {
		return nil, err
	}
	next, err := p.nextHop(ctx, pending.ClusterID)
	if err != nil {
		return nil, err
	}
	_, err = p.lastTask(ctx, cluster)
	if next.onlyPatches() {
		return warn(
			"CCE offers only the patch %s so far: masters and nodes get that first, and then what it offers next",
			next.To), err
	}
	return nil, err
}
