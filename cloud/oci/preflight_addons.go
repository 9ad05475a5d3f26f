package oci

import (
	"cmp"
	"context"
	"maps"
	"slices"

	ce "github.com/oracle/oci-go-sdk/v65/containerengine"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/spec"
)

func (c *preflight) checkAddons(ctx context.Context) error {
	if len(c.Pending.Addons) == 0 {
		return nil
	}
	if c.planned.Type == basic {
		return cloud.Errorf(cloud.Invalid, "the cluster is basic, and addons need an enhanced one").WithHint(
			"set oci.type to enhanced")
	}
	options, err := c.addonOptions(ctx)
	if err != nil {
		return err
	}
	for _, addon := range c.Pending.Addons {
		if err := c.checkAddon(ctx, options, addon); err != nil {
			return err
		}
	}
	return nil
}

func (c *preflight) checkAddon(ctx context.Context, options addonOptions, addon spec.Addon) error {
	option := options.named(addon.Name)
	if option.Name == nil {
		var names []string
		for _, option := range options {
			names = append(names, adapt.Deref(option.Name))
		}
		return notOffered("the addon", addon.Name, names)
	}
	for _, key := range slices.Sorted(maps.Keys(addon.Values)) {
		isKey := func(setting ce.AddonVersionConfiguration) bool { return adapt.Deref(setting.Key) == key }
		takesKey := func(version ce.AddonVersions) bool { return slices.ContainsFunc(version.Configurations, isKey) }
		if !slices.ContainsFunc(option.Versions, takesKey) {
			c.warn("Oracle does not list %s among the values of addon %s", key, addon.Name)
		}
	}
	_, err := c.versionToInstall(ctx, addon)
	return err
}

// checkPins stops an upgrade that an installed addon, declared or not, would not survive.
func (c *preflight) checkPins(ctx context.Context) error {
	if !c.Upgrade || c.ClusterID == "" {
		return nil
	}
	live, err := c.findCluster(ctx, c.ClusterID)
	if err != nil || minor(live.KubernetesVersion) == minor(c.controlPlane) {
		return err
	}
	installed, err := c.listAddons(ctx, c.ClusterID)
	if err != nil || len(installed) == 0 {
		return err
	}
	options, err := c.addonOptions(ctx)
	if err != nil {
		return err
	}
	for _, addon := range installed {
		name := adapt.Deref(addon.Name)
		pin := cmp.Or(adapt.DeclaredAddon(c.cluster.Spec, name).Version, adapt.Deref(addon.Version))
		switch {
		case slices.Contains(c.RemovedAddons, name):
		case len(options.versions(name)) == 0:
			c.warn("Oracle lists no version of addon %s for Kubernetes %s", name, c.controlPlane)
		case pin != "" && options.spelling(name, pin) == "":
			return cloud.Errorf(cloud.Invalid, "addon %s is pinned to %s, which is not offered for Kubernetes %s",
				name, pin, c.controlPlane).WithHint("declare it with one of the versions %v", options.versions(name))
		}
	}
	return nil
}

// checkAutoscaler says what the plan's pools mean for an autoscaler that is installed.
func (c *preflight) checkAutoscaler(ctx context.Context) error {
	autoscaled := slices.DeleteFunc(slices.Clone(c.Pending.Pools), func(pool spec.Pool) bool {
		return pool.Autoscale == nil || pool.Autoscale.External
	})
	if c.ClusterID == "" || len(autoscaled)+len(c.RemovedPools) == 0 {
		return nil
	}
	scaler, err := c.readAutoscaler(ctx, c.ClusterID)
	if err != nil {
		return err
	}
	const inStep = "the value " + nodesKey + " of addon " + autoscalerAddon
	for _, id := range c.RemovedPools {
		if named := scaler.named(id) != nil; named && c.ownsNodes() {
			c.warn("%s loses the entry of pool %s", inStep, id)
		} else if named {
			c.warn("%s names pool %s, and the autoscaler may stop until you remove that entry", inStep, id)
		}
	}
	for _, want := range autoscaled {
		sources, err := c.sourcesOf(ctx, want)
		if err != nil {
			return err
		}
		found := func(source livePool) bool {
			tags := withBounds(source.FreeformTags, c.ClusterID, want.Autoscale, len(want.Zones))
			maps.Copy(tags, want.Tags)
			return !scaler.overlooks(tags, source.DefinedTags)
		}
		if adapt.Deref(want.OCI).DefinedTags == nil && !slices.ContainsFunc(sources, found) {
			return overlooked(want.Name)
		}
		if scaler.byName() && !slices.ContainsFunc(sources, func(s livePool) bool {
			return adapt.Deref(s.Name) == c.cluster.PoolNameInCloud(want, "") && scaler.named(*s.Id) != nil
		}) {
			c.warn("%s gains an entry for pool %s", inStep, want.Name)
		}
	}
	return nil
}
