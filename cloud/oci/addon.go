package oci

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"

	ce "github.com/oracle/oci-go-sdk/v65/containerengine"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/spec"
)

const (
	addonsRoute = clusterRoute + "/addons"
	addonRoute  = addonsRoute + "/{addonName}"
)

// liveAddon is an addon. A list's entry has no configurations and no etag.
type liveAddon struct {
	ce.Addon
	etag string
}

func (a liveAddon) values() spec.Values {
	values := spec.Values{}
	for _, setting := range a.Configurations {
		values[adapt.Deref(setting.Key)] = adapt.Deref(setting.Value)
	}
	return values
}

func (a liveAddon) value(key string) string {
	isIt := func(setting ce.AddonConfiguration) bool { return adapt.Deref(setting.Key) == key }
	return adapt.Deref(adapt.Find(a.Configurations, isIt).Value)
}

func (p *provider) listAddons(ctx context.Context, clusterID string) ([]liveAddon, error) {
	// Oracle manages no addons on a basic cluster, and does not say how it answers there.
	if cluster, err := p.findCluster(ctx, clusterID); err != nil || cluster.Type != ce.ClusterTypeEnhancedCluster {
		return nil, err
	}
	return cloud.Shared(ctx, p.conn, "addons "+clusterID, func(ctx context.Context) ([]liveAddon, error) {
		request := p.fromEngine(ctx, addonsRoute, ce.ListAddonsRequest{ClusterId: &clusterID})
		listed, err := list(ctx, "addons", request, func(a liveAddon) string { return adapt.Deref(a.Name) })
		return slices.DeleteFunc(listed, func(a liveAddon) bool { return a.LifecycleState == stateDeleted }), err
	})
}

func (p *provider) Addons(ctx context.Context, clusterID string) ([]cloud.Addon, error) {
	listed, err := p.listAddons(ctx, clusterID)
	if err != nil {
		return nil, err
	}
	addons := make([]cloud.Addon, len(listed))
	for i, live := range listed {
		if addons[i], err = p.observeAddon(ctx, clusterID, live); err != nil {
			return nil, err
		}
	}
	return addons, nil
}

func (p *provider) getAddon(ctx context.Context, clusterID, name string) (liveAddon, error) {
	return cloud.Shared(ctx, p.conn, "addon "+clusterID+" "+name, func(ctx context.Context) (liveAddon, error) {
		request := p.fromEngine(ctx, addonRoute, ce.GetAddonRequest{ClusterId: &clusterID, AddonName: &name})
		live, header, err := read[liveAddon](ctx, "the addon", request)
		if err != nil {
			return live, err
		}
		live.etag = header.Get("etag")
		return live, present("addon", name, adapt.Deref(live.Name), live.LifecycleState)
	})
}

func (p *provider) Addon(ctx context.Context, clusterID, name string) (cloud.Addon, error) {
	compartment, err := p.compartmentOf(ctx, clusterID)
	if err != nil {
		return cloud.Addon{}, err
	}
	open, err := p.openWork(ctx, compartment)
	if err != nil {
		return cloud.Addon{}, err
	}
	// A work request does not say which addon it is for, so any change among them calls for a read.
	get := func(ctx context.Context) (liveAddon, error) { return p.getAddon(ctx, clusterID, name) }
	live, err := during(ctx, p, clusterID+" "+name, open.of(subject{compartment, clusterID, addonWork}), get,
		func(live liveAddon) bool { return inTransit(live.LifecycleState) })
	if err != nil {
		return cloud.Addon{}, err
	}
	addon, err := p.observeAddon(ctx, clusterID, live)
	addon.Values = live.values()
	return addon, err
}

func (p *provider) observeAddon(ctx context.Context, clusterID string, live liveAddon) (cloud.Addon, error) {
	options, err := p.addonOptions(ctx)
	if err != nil {
		return cloud.Addon{}, adapt.Aside(err)
	}
	name := adapt.Deref(live.Name)
	addon := cloud.Addon{
		ID: name, Name: name, Version: cmp.Or(adapt.Deref(live.CurrentInstalledVersion), adapt.Deref(live.Version)),
		Health: health(live.LifecycleState, nil), Essential: adapt.Deref(options.named(name).IsEssential),
	}
	declared := adapt.DeclaredAddon(p.cluster.Spec, name)
	if adapt.Bare(declared.Version) == adapt.Bare(addon.Version) {
		addon.Version = declared.Version
	}
	if addon.State != cloud.Failed {
		return addon, nil
	}

	compartment, err := p.compartmentOf(ctx, clusterID)
	if err != nil {
		return addon, err
	}
	_, addon.Problem, err = p.lastWork(ctx, subject{compartment, clusterID, addonWork})
	if fault := live.AddonError; fault != nil {
		addon.Problem = failure(adapt.Deref(fault.Code), adapt.Deref(fault.Message),
			adapt.Deref(addon.Problem).RequestID)
	}
	return addon, err
}

func (p *provider) InstallAddon(ctx context.Context, clusterID string, want spec.Addon, claim cloud.Claim) error {
	version, err := p.versionToInstall(ctx, want)
	if err != nil {
		return err
	}
	token, err := p.retryToken(ctx, claim)
	if err != nil {
		return err
	}
	details := ce.InstallAddonDetails{
		AddonName: &want.Name, Version: version, Configurations: p.configurations(clusterID, want.Name, want.Values),
	}
	_, err = p.sendOnce(ctx, token, write{
		method: http.MethodPost, route: addonsRoute, target: clusterID,
		request: ce.InstallAddonRequest{ClusterId: &clusterID, InstallAddonDetails: details},
	})
	return err
}

// UpdateAddon leaves an addon whose version is not declared as it is: pinned, or following Oracle's updates.
func (p *provider) UpdateAddon(ctx context.Context, clusterID string, have cloud.Addon, want spec.Addon) error {
	live, err := p.getAddon(ctx, clusterID, have.Name)
	if err != nil {
		return err
	}
	if !maps.Equal(live.values(), have.Values) {
		return cloud.Errorf(cloud.Busy, "the values of addon %s have just been changed", have.Name)
	}
	version := live.Version
	if adapt.DeclaredAddon(p.cluster.Spec, have.Name).Version != "" {
		if version, err = p.offeredAddonVersion(ctx, want); err != nil {
			return err
		}
	}
	return p.putAddon(ctx, clusterID, live, version, want.Values)
}

// putAddon replaces the pin and all the values. It fails as a conflict if the addon has changed since it was read.
func (p *provider) putAddon(
	ctx context.Context, clusterID string, live liveAddon, pin *string, values spec.Values,
) error {
	details := ce.UpdateAddonDetails{Version: pin, Configurations: p.configurations(clusterID, *live.Name, values)}
	return p.change(ctx, clusterID, http.MethodPut, addonRoute, ce.UpdateAddonRequest{
		ClusterId: &clusterID, AddonName: live.Name, IfMatch: optional(live.etag), UpdateAddonDetails: details,
	}, nil)
}

func (p *provider) RemoveAddon(ctx context.Context, clusterID string, have cloud.Addon) error {
	return p.change(ctx, clusterID, http.MethodDelete, addonRoute,
		ce.DisableAddonRequest{ClusterId: &clusterID, AddonName: &have.Name, IsRemoveExistingAddOn: new(true)}, nil)
}

// configurations is never nil, so that an update can remove the last value.
func (p *provider) configurations(clusterID, addon string, values spec.Values) []ce.AddonConfiguration {
	values = adapt.Overlay(p.autoscalerDefaults(clusterID, addon, values), values)
	settings := make([]ce.AddonConfiguration, 0, len(values))
	for _, key := range slices.Sorted(maps.Keys(values)) {
		settings = append(settings, ce.AddonConfiguration{Key: &key, Value: new(cloud.ValueText(values[key]))})
	}
	return settings
}
