package vkcs

import (
	"context"
	"net/http"
	"slices"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/spec"
)

type gen1Chart struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	Release  string `json:"chart_name"`
	Version  string `json:"chart_version"`
	Template string `json:"values_template"`
}

type gen1Placement struct {
	Release   string `json:"name"`
	Namespace string `json:"namespace"`
}

type gen1Addon struct {
	ID        string        `json:"cluster_addon_id"`
	Status    string        `json:"status"`
	Values    string        `json:"user_chart_values"`
	Placement gen1Placement `json:"payload"`
	Chart     gen1Chart     `json:"addon"`
}

func (a gen1Addon) observed() installedAddon {
	return installedAddon{chartID: a.Chart.ID, Addon: cloud.Addon{
		ID: a.ID, Name: a.Chart.Name, Version: a.Chart.Version, Health: healthOf(a.Status),
		Placement: cloud.AddonPlacement(a.Placement),
		// The service declares calls that edit an addon, but VK Cloud's own Terraform provider never makes them.
		Reinstall: []string{cloud.FieldVersion, cloud.FieldValues, cloud.FieldHealth},
	}}
}

func (g gen1) installed(ctx context.Context, clusterID string) (addons []installedAddon, err error) {
	reply, err := read[struct{ Addons []gen1Addon }](ctx, g.provider,
		clusterAddons.at("/addons/clusters/%s", clusterID))
	if err != nil {
		return nil, adapt.Aside(err)
	}
	rows, err := adapt.List("addons", reply.Addons, func(a gen1Addon) string { return a.ID })
	for _, row := range rows {
		if !uninstalled(row.Status) {
			addons = append(addons, row.observed())
		}
	}
	return addons, err
}

func (g gen1) addon(ctx context.Context, _, id string) (installedAddon, error) {
	reply, err := read[struct{ Addon gen1Addon }](ctx, g.provider, clusterAddons.at("/cluster_addons/%s", id))
	if err == nil {
		err = adapt.Same("addon", id, reply.Addon.ID)
	}
	if err != nil {
		return installedAddon{}, err
	}
	addon := reply.Addon.observed()
	if uninstalled(reply.Addon.Status) {
		return installedAddon{}, notInstalled(addon.Name)
	}
	addon.Values, err = decodeValues(reply.Addon.Values)
	return addon, err
}

// unlistedAddon has no other place to look: only the list finds a name.
func (gen1) unlistedAddon(_ context.Context, _, name string) (installedAddon, error) {
	return installedAddon{}, notInstalled(name)
}

// chart is the only call that renders a template for the cluster.
func (g gen1) chart(ctx context.Context, clusterID, id string) (gen1Chart, error) {
	at := clusterAddons.at("/addons/clusters/%s/available/%s", clusterID, id)
	reply, err := read[struct{ Addon gen1Chart }](ctx, g.provider, at)
	if err != nil {
		return gen1Chart{}, err
	}
	return reply.Addon, adapt.Same("addon version", id, reply.Addon.ID)
}

func (g gen1) template(ctx context.Context, clusterID, chartID string) (string, error) {
	found, err := g.chart(ctx, clusterID, chartID)
	return found.Template, err
}

func (g gen1) offer(ctx context.Context, clusterID string, want spec.Addon) (chart, error) {
	listed, err := offered(ctx, "addons", func(ctx context.Context) (charts []chart, err error) {
		at := clusterAddons.at("/addons/clusters/%s/available", clusterID)
		reply, err := read[struct{ Addons []gen1Chart }](ctx, g.provider, at)
		for _, c := range reply.Addons {
			charts = append(charts, chart{id: c.ID, name: c.Name, version: c.Version})
		}
		return charts, err
	})
	if err != nil {
		return chart{}, err
	}
	// The catalogue may leave out a version only because it is installed.
	addons, err := g.installed(ctx, clusterID)
	if err != nil {
		return chart{}, err
	}
	charts := slices.Clone(listed)
	for _, addon := range addons {
		charts = append(charts, chart{id: addon.chartID, name: addon.Name, version: addon.Version})
	}
	fitting, err := candidates(charts, want)
	if err != nil {
		return chart{}, err
	}

	best := fitting[0]
	found, err := g.chart(ctx, clusterID, best.id)
	if cloud.Is(err, cloud.NotFound) && !slices.Contains(listed, best) {
		return chart{}, cloud.Errorf(cloud.Invalid,
			"VK Cloud no longer offers %s %s, so it could not be installed again",
			best.name, best.version).WithHint("declare a version that is on offer")
	}
	best.release, best.template = found.Release, found.Template
	return best, adapt.Aside(err)
}

func (g gen1) InstallAddon(ctx context.Context, clusterID string, want spec.Addon, claim cloud.Claim) error {
	chosen, err := g.offer(ctx, clusterID, want)
	if err != nil {
		return err
	}
	values, err := overTemplate(chosen.template, want.Values)
	if err != nil {
		return err
	}
	err = g.write(ctx, clusterID, http.MethodPost, clusterAddons.at("/addons/%s/clusters/%s",
		chosen.id, clusterID), struct {
		Values    string        `json:"values"`
		Placement gen1Placement `json:"payload"`
		Migrated  bool          `json:"migrated"`
	}{Values: values, Placement: gen1Placement(g.placement(chosen, claim.Placement))})
	return withoutValues(err, values)
}

func (gen1) UpdateAddon(_ context.Context, _ string, have cloud.Addon, _ spec.Addon) error {
	return cloud.Errorf(cloud.Invalid, "generation 1 changes the addon %q only by installing it anew", have.Name)
}

func (g gen1) RemoveAddon(ctx context.Context, clusterID string, have cloud.Addon) error {
	if err := g.checkReinstall(ctx, clusterID, have); err != nil {
		return err
	}
	return g.write(ctx, clusterID, http.MethodDelete, clusterAddons.at("/cluster_addons/%s", have.ID), nil)
}
