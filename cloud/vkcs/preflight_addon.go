package vkcs

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/spec"
)

// monitoring is the addon whose version VK Cloud cannot change, and whose volumes hold metrics and dashboards.
const monitoring = "kube-prometheus-stack"

func (p *provider) checkAddons(ctx context.Context, pending cloud.Pending) (warnings []string, err error) {
	if len(pending.Addons) == 0 {
		return nil, nil
	}
	const unchecked = "generation 1 lists addons only for a running cluster at its present version, so %s not checked yet"
	if p.vkcs.Generation == 1 {
		if running, err := p.hasBeenMade(ctx, pending.ClusterID); !running {
			return []string{fmt.Sprintf(unchecked, "their names and versions are")}, err
		}
	}
	for _, want := range pending.Addons {
		have, err := p.installedOrNone(ctx, pending.ClusterID, want.Name)
		switch {
		case err != nil:
			return nil, err
		case have.Name == monitoring && otherVersion(want, have.Version):
			return nil, cloud.Errorf(cloud.Invalid, "VK Cloud cannot change the version of %s from %s to %s",
				monitoring, have.Version, want.Version).WithHint(
				"prepare its volumes as VK Cloud's guide to updating the monitoring addon says; " +
					"then drop the addon in one apply, and declare the new version with all its values in the next")
		case p.vkcs.Generation == 1 && pending.Upgrade:
			warnings = append(warnings, fmt.Sprintf(unchecked, "the addon "+want.Name+" is"))
			continue
		}
		chosen, err := p.api.offer(ctx, pending.ClusterID, want)
		if err != nil {
			return nil, err
		}
		if len(have.Reinstall) > 0 {
			more, err := p.reinstallWarnings(ctx, pending.ClusterID, have, want, chosen)
			if err != nil {
				return nil, err
			}
			warnings = append(warnings, more...)
		}
	}
	return warnings, nil
}

func (p *provider) hasBeenMade(ctx context.Context, clusterID string) (bool, error) {
	if clusterID == "" {
		return false, nil
	}
	cluster, err := p.api.glance(ctx, clusterID)
	return err == nil && cluster.State != cloud.Creating, adapt.Aside(err)
}

func (p *provider) installedOrNone(ctx context.Context, clusterID, name string) (installedAddon, error) {
	if clusterID == "" {
		return installedAddon{}, nil
	}
	all, err := p.api.installed(ctx, clusterID)
	meant := p.releasesOf(all, name)
	if len(meant) == 0 || meant[0].State == cloud.Deleting {
		return installedAddon{}, err
	}
	addon, err := p.api.addon(ctx, clusterID, meant[0].ID)
	return addon, adapt.Aside(err)
}

// reinstallWarnings says what installing an addon anew does beyond the plan's changes.
func (p *provider) reinstallWarnings(
	ctx context.Context, clusterID string, have installedAddon, want spec.Addon, chosen chart,
) (warnings []string, err error) {
	warn := func(format string, args ...any) {
		warnings = append(warnings, "addon "+have.Name+": installing it anew "+fmt.Sprintf(format, args...))
	}
	if to := p.placement(chosen, have.Placement).Namespace; to != have.Placement.Namespace {
		warn("moves it from the namespace %s to %s", have.Placement.Namespace, to)
	}
	if have.Name == monitoring {
		warn("may lose its metrics and dashboards, unless their volumes are set to be retained")
	}
	defaults, err := p.defaultsOf(ctx, clusterID, have)
	var back []string
	for _, path := range takenOut(defaults, adapt.Overlay(have.Values, want.Values)) {
		back = append(back, strings.Join(path, "."))
	}
	if len(back) > 0 {
		warn("brings back the cloud's defaults for %s, which it now lacks", some(back))
	}
	return warnings, err
}

// checkAddonRanges stops an upgrade that would take an addon which stays as it is out of its supported versions.
func (g gen2) checkAddonRanges(ctx context.Context, pending cloud.Pending, from string) (warnings []string, err error) {
	addons, err := g.installed(ctx, pending.ClusterID)
	if err != nil {
		return nil, err
	}
	for _, addon := range addons {
		changes := slices.Contains(pending.RemovedAddons, addon.Name) ||
			slices.ContainsFunc(pending.Addons, func(a spec.Addon) bool { return a.Name == addon.Name })
		if changes && len(g.releasesOf([]installedAddon{addon}, addon.Name)) > 0 {
			continue
		}
		installed, err := g.chart(ctx, addon.chartID)
		if err != nil {
			return nil, err
		}
		to := g.cluster.Spec.Version
		problem := fmt.Sprintf("the addon %s does not support Kubernetes %s: %s", addon.Name, to, installed.supported())
		switch {
		case installed.supports(to):
		case installed.supports(from):
			return nil, cloud.Errorf(cloud.Invalid, "%s", problem).
				WithHint("declare a newer version of it, or remove it")
		default: // it is out of its range already
			warnings = append(warnings, problem)
		}
	}
	return warnings, nil
}
