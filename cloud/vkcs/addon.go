package vkcs

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/spec"
)

// chart is one version of an addon on offer.
type chart struct {
	// id names the version, and addonID, in generation 2, the addon.
	id, addonID   string
	name, version string
	deprecated    bool
	// release is the default name of its Helm release, and template its encoded default values. No list shows them.
	release, template string
}

// installedAddon is one Helm release of an addon.
type installedAddon struct {
	cloud.Addon
	chartID string
}

// candidates returns the charts that an addon may mean, the best first.
func candidates(charts []chart, want spec.Addon) (fitting []chart, err error) {
	var names, versions []string
	for _, c := range charts {
		names = append(names, c.name)
		if c.name != want.Name {
			continue
		}
		versions = append(versions, c.version)
		if !otherVersion(want, c.version) {
			fitting = append(fitting, c)
		}
	}
	switch {
	case len(versions) == 0:
		return nil, notOffered("addon", want.Name, names)
	case len(fitting) == 0:
		return nil, notOffered(want.Name+" version", want.Version, versions)
	}
	slices.SortStableFunc(fitting, func(a, b chart) int {
		return preference(b.version, a.version, b.deprecated, a.deprecated)
	})
	return fitting, nil
}

func otherVersion(want spec.Addon, version string) bool {
	return want.Version != "" && adapt.Bare(want.Version) != adapt.Bare(version)
}

// uninstalled reports whether a row stands for an addon that is no longer there.
func uninstalled(status string) bool { return status == "DELETED" || status == "REPLACED" }

func notInstalled(name string) error {
	return cloud.Errorf(cloud.NotFound, "the addon %q is not installed", name)
}

// releasesOf returns the releases that the spec may mean by an addon. Those on their way out count only if all are.
func (p *provider) releasesOf(all []installedAddon, name string) []installedAddon {
	var staying, leaving []installedAddon
	for _, addon := range all {
		release, named := p.vkcs.AddonReleases[name]
		switch {
		case addon.Name != name, named && addon.Placement.Release != release:
		case addon.State == cloud.Deleting:
			leaving = []installedAddon{addon}
		default:
			staying = append(staying, addon)
		}
	}
	if len(staying) == 0 {
		return leaving
	}
	return staying
}

func (p *provider) Addons(ctx context.Context, clusterID string) (addons []cloud.Addon, err error) {
	all, err := p.api.installed(ctx, clusterID)
	for _, addon := range all {
		if meant := p.releasesOf(all, addon.Name); len(meant) > 0 && meant[0].ID == addon.ID {
			addons = append(addons, addon.Addon)
		}
	}
	return addons, err
}

func (p *provider) Addon(ctx context.Context, clusterID, name string) (cloud.Addon, error) {
	addon, err := p.addonNamed(ctx, clusterID, name)
	if err != nil || !otherVersion(adapt.DeclaredAddon(p.cluster.Spec, name), addon.Version) {
		return addon.Addon, err
	}
	defaults, err := p.defaultsOf(ctx, clusterID, addon)
	addon.VersionBound = stockImages("values", defaults, addon.Values)
	return addon.Addon, err
}

func (p *provider) addonNamed(ctx context.Context, clusterID, name string) (installedAddon, error) {
	all, err := p.api.installed(ctx, clusterID)
	if err != nil {
		return installedAddon{}, err
	}
	switch meant := p.releasesOf(all, name); len(meant) {
	case 0:
		return p.api.unlistedAddon(ctx, clusterID, name)
	case 1:
		return p.api.addon(ctx, clusterID, meant[0].ID)
	default:
		return installedAddon{}, cloud.Errorf(cloud.Invalid, "the addon %q is installed as both %s and %s",
			name, meant[0].Placement.Release, meant[1].Placement.Release).
			WithHint("name the release that is meant under vkcs.addonReleases; to remove one, use VK Cloud's console")
	}
}

// defaultsOf returns the template of an installed version, or nothing if the cloud no longer has it.
func (p *provider) defaultsOf(ctx context.Context, clusterID string, addon installedAddon) (spec.Values, error) {
	template, err := p.api.template(ctx, clusterID, addon.chartID)
	switch {
	case cloud.Is(err, cloud.NotFound):
		return nil, nil
	case err != nil:
		return nil, err
	}
	return decodeValues(template)
}

// placement is where the spec puts an addon, else where it was, else the default.
func (p *provider) placement(c chart, before cloud.AddonPlacement) cloud.AddonPlacement {
	return cloud.AddonPlacement{
		Release:   cmp.Or(p.vkcs.AddonReleases[c.name], before.Release, c.release, strings.ToLower(c.name)),
		Namespace: cmp.Or(p.vkcs.AddonNamespaces[c.name], before.Namespace, strings.ToLower(c.name)),
	}
}

// checkReinstall keeps a declared addon from being removed if it could not come back. An upgrade of
// the cluster earlier in the job may have changed what is on offer since the plan.
func (p *provider) checkReinstall(ctx context.Context, clusterID string, have cloud.Addon) error {
	want := adapt.DeclaredAddon(p.cluster.Spec, have.Name)
	if want.Name == "" {
		return nil
	}
	want.Version = cmp.Or(want.Version, have.Version)
	_, err := p.api.offer(ctx, clusterID, want)
	return err
}

// withoutValues takes the encoded values, in which no secret could be recognised, out of an error that quotes them.
func withoutValues(cause error, encoded string) error {
	if cause == nil || encoded == "" {
		return cause
	}
	err := cloud.AsError(cause)
	err.Message = strings.ReplaceAll(err.Message, encoded, "(values)")
	return err
}
