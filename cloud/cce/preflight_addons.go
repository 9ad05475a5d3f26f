package cce

import (
	"context"
	"slices"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/spec"
)

func (p *provider) checkAddons(ctx context.Context, pending cloud.Pending) ([]string, error) {
	if len(pending.Addons) == 0 {
		return nil, nil
	}
	templates, err := p.templates(ctx, pending.ClusterID)
	if err != nil {
		return nil, err
	}
	for _, addon := range pending.Addons {
		offered, err := templates.pick(addon, p.cluster.Spec.Version, "")
		if err == nil && addon.Name == coreDNS && pending.ClusterID != "" {
			err = p.checkMissingDNS(ctx, pending.ClusterID, offered.values(nil, "", addon.Values))
		}
		if err != nil {
			return nil, err
		}
	}
	return nil, nil
}

// checkMissingDNS passes a CoreDNS that is installed or on its way, since that one's address is kept.
func (p *provider) checkMissingDNS(ctx context.Context, clusterID string, values spec.Values) error {
	cluster, err := p.findCluster(ctx, clusterID)
	if err == nil {
		err = p.checkDNSInstall(ctx, cluster, values)
	}
	if cloud.Is(err, cloud.Busy) {
		return nil
	}
	return err
}

// checkInstalledAddons stops an upgrade that an addon cannot follow, be it declared or not.
func (p *provider) checkInstalledAddons(ctx context.Context, pending cloud.Pending) (warnings []string, err error) {
	if !pending.Upgrade || pending.ClusterID == "" {
		return nil, nil
	}
	installed, err := p.listAddons(ctx, pending.ClusterID)
	if err != nil {
		return nil, err
	}
	templates, err := p.templates(ctx, pending.ClusterID)
	if err != nil {
		return nil, err
	}
	target := p.cluster.Spec.Version
	for _, addon := range installed {
		name := p.nameOf(addon, installed)
		pinned := adapt.DeclaredAddon(p.cluster.Spec, name).Version
		_, unfit := templates.pick(spec.Addon{Name: name, Version: addon.Spec.Version}, target, "")
		if unfit == nil || addon.Status.CurrentVersion.runsOn(target) {
			continue
		}
		listed := slices.ContainsFunc(templates, func(t template) bool { return t.id() == addon.Spec.Template })
		_, err := templates.pick(spec.Addon{Name: name, Version: pinned}, target, "")
		if err != nil && listed && !slices.Contains(pending.RemovedAddons, name) {
			refusal := cloud.AsError(err)
			return warnings, refusal.WithHint("declare a version that is, or remove the addon before the upgrade; %s",
				refusal.Hint)
		}
		warnings = append(warnings, warn("the addon %s %s is not offered for Kubernetes %s: "+
			"CCE upgrades it with the cluster, or stops at its pre-check", name, addon.Spec.Version, target)...)
	}
	return warnings, nil
}

// checkAutoscaler says whether pools will shrink, where the spec leaves that open.
func (p *provider) checkAutoscaler(ctx context.Context, pending cloud.Pending) ([]string, error) {
	if slices.Contains(pending.RemovedAddons, autoscaler) {
		return p.warnOfUnscaledPools(ctx, pending.ClusterID)
	}
	if !p.leavesScaleDownOpen() {
		return nil, nil
	}
	const setting = "custom." + keyScaleDown
	if pending.ClusterID != "" {
		installed, err := p.Addon(ctx, pending.ClusterID, autoscaler)
		switch {
		case err == nil && cloud.ValueText(section(installed.Values, "custom")[keyScaleDown]) != "true":
			return warn("the installed autoscaler never removes a node: declare %s: true to let pools shrink",
				setting), nil
		case !cloud.Is(err, cloud.NotFound):
			return nil, err
		}
	}
	return warn("the autoscaler is installed with %s: true, so that pools shrink too; declare false to prevent that",
		setting), nil
}

func (p *provider) leavesScaleDownOpen() bool {
	addon := adapt.DeclaredAddon(p.cluster.Spec, autoscaler)
	return addon.Name != "" && p.declaresAutoscaling() && section(addon.Values, "custom")[keyScaleDown] == nil
}

func (p *provider) warnOfUnscaledPools(ctx context.Context, clusterID string) (warnings []string, err error) {
	pools, err := p.listPools(ctx, clusterID)
	for _, pool := range pools {
		if name := pool.Metadata.Name; pool.Spec.Autoscaling.Enable && adapt.DeclaredPool(p.cluster, name).Name == "" {
			warnings = append(warnings, warn("without the autoscaler, nothing scales the pool %s", name)...)
		}
	}
	return warnings, err
}
