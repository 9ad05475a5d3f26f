package cce

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/internal/strict"
	"github.com/slipway/slipway/spec"
)

const templatesPath = "/api/v3/addontemplates"

// catalogue is the addons that a region offers.
type catalogue []template

type template struct {
	Metadata metadata
	Spec     struct{ Versions []release }
}

func (t template) id() string { return t.Metadata.Name }

// release is one version of a template.
type release struct {
	Version string
	Stable  bool
	// Input holds basic, and under parameters custom and the numbered flavors.
	Input           spec.Values
	SupportVersions []struct {
		// ClusterVersion holds regular expressions.
		ClusterVersion []string
	}
}

func (p *provider) templates(ctx context.Context, clusterID string) (catalogue, error) {
	return cloud.Cached(ctx, p.conn, "templates", adapt.CatalogueTTL, func(ctx context.Context) (catalogue, error) {
		return p.readTemplates(ctx, clusterID)
	})
}

// readTemplates takes a cluster's id, if there is one, only for its host.
func (p *provider) readTemplates(ctx context.Context, clusterID string) (catalogue, error) {
	var page list[template]
	err := p.callAddons(ctx, clusterID, get(templatesPath), &page)
	all, err := page.entries(err)
	if err == nil && len(all) == 0 {
		return nil, cloud.Errorf(cloud.Transient, "CCE listed no addon templates")
	}
	return all, err
}

// pick returns the declared version or else the newest, stable if any is, of those
// that run on the cluster. The installed one need not: the cluster may have outgrown it.
func (c catalogue) pick(want spec.Addon, clusterVersion, installed string) (release, error) {
	name, _ := templateOf(want.Name)
	var names []string
	var fitting []release
	for _, t := range c {
		names = append(names, t.Metadata.Name)
		for _, r := range t.Spec.Versions {
			if t.Metadata.Name == name && (r.runsOn(clusterVersion) || r.Version == installed) {
				fitting = append(fitting, r)
			}
		}
	}
	if !slices.Contains(names, name) {
		slices.Sort(names)
		return release{}, cloud.Errorf(cloud.Invalid, "this region has no addon %q", want.Name).
			WithHint("%s", strict.Suggest(want.Name, names))
	}

	slices.SortFunc(fitting, func(a, b release) int { return adapt.CompareVersions(b.Version, a.Version) })
	var offered []string
	for _, r := range fitting {
		if r.Version == adapt.Bare(want.Version) || want.Version == "" && r.Stable {
			return r, nil
		}
		offered = append(offered, r.Version)
	}
	if want.Version == "" && len(fitting) > 0 {
		return fitting[0], nil
	}
	return release{}, cloud.Errorf(cloud.Invalid, "the addon %s is not offered for Kubernetes %s",
		strings.TrimSpace(want.Name+" "+want.Version), clusterVersion).
		WithHint("the versions that are: %s", cmp.Or(strings.Join(offered, ", "), "none"))
}

func (r release) runsOn(clusterVersion string) bool {
	major, minor, _ := spec.Minor(clusterVersion)
	short := fmt.Sprintf("v%d.%d", major, minor)
	full, _, _ := strings.Cut("v"+adapt.Bare(clusterVersion), "-")
	for _, support := range r.SupportVersions {
		for _, pattern := range support.ClusterVersion {
			// Where the patch release is not known, one that is named may be it.
			if full == short && strings.HasPrefix(strings.ReplaceAll(pattern, `\`, ""), short+".") {
				return true
			}
			if compiled, err := regexp.Compile("^(?:" + pattern + ")$"); err == nil &&
				slices.ContainsFunc([]string{short, short + ".0", full}, compiled.MatchString) {
				return true
			}
		}
	}
	return false
}
