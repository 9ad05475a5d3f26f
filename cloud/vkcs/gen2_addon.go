package vkcs

import (
	"cmp"
	"context"
	"net/http"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/spec"
)

// gen2AddonSpec is what an install or an update sends.
type gen2AddonSpec struct {
	AddonID   string `json:"addon_id,omitempty"`
	ChartID   string `json:"addon_version_id"`
	Release   string `json:"addon_name,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Values    string `json:"values"`
}

type gen2Addon struct {
	gen2AddonSpec
	ID     string `json:"id"`
	Status string `json:"status"`

	// A list shows neither these nor the values.
	Name        string                     `json:"base_addon_name"`
	LastGood    string                     `json:"last_success_values"`
	Diagnostics []struct{ Message string } `json:"diagnostics"`
}

// observe names an addon as the catalogue does, whatever its release is called.
func (g gen2) observe(ctx context.Context, row gen2Addon) (installedAddon, error) {
	charts, err := g.charts(ctx)
	if err != nil {
		return installedAddon{}, err
	}
	addon := cloud.Addon{
		ID:        row.ID,
		Name:      cmp.Or(adapt.Find(charts, func(c chart) bool { return c.addonID == row.AddonID }).name, row.Release),
		Version:   adapt.Find(charts, func(c chart) bool { return c.id == row.ChartID }).version,
		Health:    healthOf(row.Status),
		Placement: cloud.AddonPlacement{Release: row.Release, Namespace: row.Namespace},
	}
	if addon.Version == "" {
		unlisted, err := g.chart(ctx, row.ChartID)
		if err != nil {
			return installedAddon{}, err
		}
		addon.Version = unlisted.Version
	}

	// Versions go only upwards in place.
	want := adapt.DeclaredAddon(g.cluster.Spec, addon.Name).Version
	if want != "" && adapt.CompareVersions(want, addon.Version) < 0 {
		addon.Reinstall = []string{cloud.FieldVersion}
	}
	if addon.State == cloud.Failed && row.LastGood == "" {
		addon.Reinstall = append(addon.Reinstall, cloud.FieldHealth)
	}
	if addon.State != cloud.Ready {
		for _, diagnostic := range row.Diagnostics {
			addon.Detail = adapt.Words(addon.Detail, diagnostic.Message)
		}
	}
	return installedAddon{addon, row.ChartID}, nil
}

func (g gen2) installed(ctx context.Context, clusterID string) (addons []installedAddon, err error) {
	reply, err := read[struct {
		Rows shown[gen2Addon] `json:"cluster_addons"`
	}](ctx, g.provider, managedK8s.at("/clusters/%s/addons", clusterID))
	if err != nil {
		return nil, adapt.Aside(err)
	}
	rows, err := reply.Rows.list("addons", func(row gen2Addon) string { return row.ID }, func() (bool, error) {
		return g.hasDeclaredAddon(ctx, clusterID)
	})
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		if healthOf(row.Status).State == cloud.Failed {
			row, err = g.row(ctx, clusterID, row.ID)
			if err != nil {
				return nil, adapt.Aside(err)
			}
		}
		if uninstalled(row.Status) {
			continue
		}
		addon, err := g.observe(ctx, row)
		if err != nil {
			return nil, err
		}
		addons = append(addons, addon)
	}
	return addons, nil
}

func (g gen2) hasDeclaredAddon(ctx context.Context, clusterID string) (bool, error) {
	for _, declared := range g.cluster.Spec.Addons {
		if _, err := g.unlistedAddon(ctx, clusterID, declared.Name); !cloud.Is(err, cloud.NotFound) {
			return true, err
		}
	}
	return false, nil
}

func (g gen2) row(ctx context.Context, clusterID, idOrName string) (gen2Addon, error) {
	row, err := read[gen2Addon](ctx, g.provider, managedK8s.at("/clusters/%s/addons/%s", clusterID, idOrName))
	if err != nil || row.ID != "" && (row.Name == idOrName || row.Release == idOrName) {
		return row, err
	}
	return row, adapt.Same("addon", idOrName, row.ID)
}

func (g gen2) addon(ctx context.Context, clusterID, idOrName string) (installedAddon, error) {
	row, err := g.row(ctx, clusterID, idOrName)
	if err != nil {
		return installedAddon{}, err
	}
	if uninstalled(row.Status) {
		return installedAddon{}, notInstalled(row.Release)
	}
	addon, err := g.observe(ctx, row)
	if err != nil {
		return installedAddon{}, err
	}
	addon.Values, err = decodeValues(row.Values)
	return addon, err
}

func (g gen2) unlistedAddon(ctx context.Context, clusterID, name string) (installedAddon, error) {
	addon, err := g.addon(ctx, clusterID, name)
	if err == nil && len(g.releasesOf([]installedAddon{addon}, name)) == 0 {
		return installedAddon{}, notInstalled(name)
	}
	return addon, err
}

func (g gen2) InstallAddon(ctx context.Context, clusterID string, want spec.Addon, claim cloud.Claim) error {
	chosen, err := g.offer(ctx, clusterID, want)
	if err != nil {
		return err
	}
	place := g.placement(chosen, claim.Placement)
	request := gen2AddonSpec{
		AddonID: chosen.addonID, ChartID: chosen.id, Release: place.Release, Namespace: place.Namespace,
	}
	request.Values, err = overTemplate(chosen.template, want.Values)
	if err != nil {
		return err
	}
	err = g.write(ctx, clusterID, http.MethodPost, managedK8s.at("/clusters/%s/addons", clusterID), request)
	return withoutValues(err, request.Values)
}

// UpdateAddon keeps the installed chart, even if it is no longer on offer, unless the spec names another.
func (g gen2) UpdateAddon(ctx context.Context, clusterID string, have cloud.Addon, want spec.Addon) error {
	installed, err := g.addon(ctx, clusterID, have.ID)
	if err != nil {
		return err
	}
	chosen := chart{id: installed.chartID}
	chosen.template, err = g.template(ctx, clusterID, chosen.id)
	if err != nil {
		return err
	}
	defaults, err := decodeValues(chosen.template)
	if err == nil && otherVersion(want, installed.Version) {
		chosen, err = g.offer(ctx, clusterID, want)
	}
	if err != nil {
		return err
	}
	request := gen2AddonSpec{ChartID: chosen.id}
	request.Values, err = overTemplate(chosen.template, want.Values, takenOut(defaults, installed.Values)...)
	if err != nil {
		return err
	}
	err = g.write(ctx, clusterID, http.MethodPatch,
		managedK8s.at("/clusters/%s/addons/%s", clusterID, have.ID), request)
	return withoutValues(err, request.Values)
}

func (g gen2) RemoveAddon(ctx context.Context, clusterID string, have cloud.Addon) error {
	if err := g.checkReinstall(ctx, clusterID, have); err != nil {
		return err
	}
	return g.write(ctx, clusterID, http.MethodDelete, managedK8s.at("/clusters/%s/addons/%s", clusterID, have.ID), nil)
}
