package vkcs

import (
	"context"
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/spec"
)

type gen2Chart struct {
	ID         string   `json:"id"`
	Version    string   `json:"version"`
	Template   string   `json:"values_template"`
	Kubernetes []string `json:"supported_kube_versions"`
}

// supports is true unless the chart lists Kubernetes versions, and this minor release is not among them.
func (c gen2Chart) supports(version string) bool {
	_, minor, _ := spec.Minor(version)
	return len(c.Kubernetes) == 0 || slices.ContainsFunc(c.Kubernetes, func(listed string) bool {
		_, supported, known := spec.Minor(listed)
		return !known || supported == minor
	})
}

func (c gen2Chart) supported() string {
	return c.Version + " supports " + strings.Join(c.Kubernetes, ", ")
}

// charts asks for current and deprecated versions in turn, since the filter's default is not documented.
func (g gen2) charts(ctx context.Context) ([]chart, error) {
	return catalogue(ctx, g.provider, "addons", func(ctx context.Context) ([]chart, error) {
		current, err := g.readCharts(ctx, "false")
		if err != nil || len(current) == 0 {
			return nil, err
		}
		deprecated, err := g.readCharts(ctx, "true")
		return append(current, deprecated...), err
	})
}

func (g gen2) readCharts(ctx context.Context, deprecated string) (charts []chart, err error) {
	type version struct {
		ID, Version string
		Deprecated  bool `json:"is_deprecated"`
	}
	type addon struct {
		ID, Name string
		Versions []version
	}
	at := managedK8s.at("/addons").with("versions_is_deprecated", deprecated)
	reply, err := read[struct{ Addons []addon }](ctx, g.provider, at)
	for _, a := range reply.Addons {
		for _, v := range a.Versions {
			charts = append(charts, chart{
				id: v.ID, addonID: a.ID, name: a.Name, version: v.Version, deprecated: v.Deprecated,
			})
		}
	}
	return charts, err
}

func (g gen2) chart(ctx context.Context, id string) (gen2Chart, error) {
	found, err := read[gen2Chart](ctx, g.provider, managedK8s.at("/addon_versions/%s", id))
	if err != nil {
		return found, adapt.Aside(err)
	}
	return found, adapt.Same("addon version", id, found.ID)
}

func (g gen2) template(ctx context.Context, _, chartID string) (string, error) {
	found, err := g.chart(ctx, chartID)
	return found.Template, err
}

// offer returns the best chart that suits the spec's version of Kubernetes.
func (g gen2) offer(ctx context.Context, _ string, want spec.Addon) (chart, error) {
	charts, err := g.charts(ctx)
	if err == nil {
		charts, err = candidates(charts, want)
	}
	if err != nil {
		return chart{}, err
	}
	var ranges []string
	for _, c := range charts {
		found, err := g.chart(ctx, c.id)
		if err != nil || found.supports(g.cluster.Spec.Version) {
			c.template = found.Template
			return c, err
		}
		ranges = append(ranges, found.supported())
	}
	return chart{}, cloud.Errorf(cloud.Invalid, "the addon %q does not support Kubernetes %s",
		want.Name, g.cluster.Spec.Version).WithHint("%s", strings.Join(slices.Compact(ranges), "; "))
}
