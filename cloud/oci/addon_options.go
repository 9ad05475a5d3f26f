package oci

import (
	"cmp"
	"context"
	"slices"

	ce "github.com/oracle/oci-go-sdk/v65/containerengine"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/spec"
)

// addonOptions are the addons on offer for one Kubernetes version, each with just the versions that support it.
type addonOptions []ce.AddonOptionSummary

func (o addonOptions) named(name string) ce.AddonOptionSummary {
	return adapt.Find(o, func(option ce.AddonOptionSummary) bool { return adapt.Deref(option.Name) == name })
}

// versions returns an addon's, oldest first.
func (o addonOptions) versions(name string) (versions []string) {
	for _, version := range o.named(name).Versions {
		versions = append(versions, adapt.Deref(version.VersionNumber))
	}
	slices.SortFunc(versions, adapt.CompareVersions)
	return versions
}

// spelling returns an addon's version as Oracle spells it, or "" if it is not on offer.
func (o addonOptions) spelling(name, version string) string {
	return adapt.Find(o.versions(name), func(offered string) bool { return adapt.Bare(offered) == adapt.Bare(version) })
}

// addonOptions lists the addons for the spec's version or, if that is no longer offered, for the newest.
func (p *provider) addonOptions(ctx context.Context) (addonOptions, error) {
	offered, err := p.versions(ctx)
	if err != nil {
		return nil, err
	}
	version := cmp.Or(newestMatch(offered, p.cluster.Spec.Version), offered[len(offered)-1])
	get := func(ctx context.Context) (addonOptions, error) {
		request := p.fromEngine(ctx, "/addonOptions",
			ce.ListAddonOptionsRequest{KubernetesVersion: &version, ShouldShowAllVersions: new(true)})
		options, err := list(ctx, "addon options", request,
			func(o ce.AddonOptionSummary) string { return adapt.Deref(o.Name) })
		if err == nil && len(options) == 0 {
			return nil, emptyCatalogue("addons")
		}
		for i, option := range options {
			options[i].Versions = slices.DeleteFunc(option.Versions, func(v ce.AddonVersions) bool {
				return excludes(adapt.Deref(v.KubernetesVersionFilters), version)
			})
		}
		return options, err
	}
	return cloud.Cached(ctx, p.conn, "addon options "+version, adapt.CatalogueTTL, get)
}

// excludes goes by minor versions, and passes over a bound that it cannot read.
func excludes(filters ce.KubernetesVersionsFilters, kubernetes string) bool {
	own := minor(kubernetes)
	if slices.ContainsFunc(filters.ExactKubernetesVersions, func(exact string) bool { return minor(exact) == own }) {
		return false
	}
	least, most := minor(adapt.Deref(filters.MinimalVersion)), minor(adapt.Deref(filters.MaximumVersion))
	if least == 0 && most == 0 {
		return len(filters.ExactKubernetesVersions) > 0
	}
	return own < least || most > 0 && own > most
}

func (p *provider) offeredAddonVersion(ctx context.Context, want spec.Addon) (*string, error) {
	options, err := p.addonOptions(ctx)
	if err != nil {
		return nil, err
	}
	if version := options.spelling(want.Name, want.Version); version != "" {
		return &version, nil
	}
	return nil, notOffered(want.Name, want.Version+" for Kubernetes "+p.cluster.Spec.Version,
		options.versions(want.Name))
}

// versionToInstall is nil for an addon that Oracle is to keep up to date. One that is installed again with no
// declared version is pinned to the one that it had, unless that is the newest or is no longer on offer.
func (p *provider) versionToInstall(ctx context.Context, want spec.Addon) (*string, error) {
	if want.Version == "" {
		return nil, nil
	}
	if adapt.DeclaredAddon(p.cluster.Spec, want.Name).Version != "" {
		return p.offeredAddonVersion(ctx, want)
	}
	options, err := p.addonOptions(ctx)
	former, versions := options.spelling(want.Name, want.Version), options.versions(want.Name)
	if former == "" || former == versions[len(versions)-1] {
		return nil, err
	}
	return &former, nil
}
