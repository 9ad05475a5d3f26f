package oci

import (
	"context"
	"slices"
	"strings"

	ce "github.com/oracle/oci-go-sdk/v65/containerengine"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/spec"
)

// emptyCatalogue keeps a service that is unwell from being remembered as one that offers nothing.
func emptyCatalogue(what string) error {
	return cloud.Errorf(cloud.Transient, "Oracle listed no %s", what)
}

func (p *provider) versions(ctx context.Context) ([]string, error) {
	return cloud.Cached(ctx, p.conn, "versions", adapt.CatalogueTTL, p.readVersions)
}

// readVersions returns the Kubernetes versions on offer, oldest first.
func (p *provider) readVersions(ctx context.Context) ([]string, error) {
	request := p.fromEngine(ctx, "/clusterOptions/{clusterOptionId}", ce.GetClusterOptionsRequest{
		ClusterOptionId: new("all"), CompartmentId: optional(p.settings.Compartment),
		ShouldListAllPatchVersions: new(true),
	})
	reply, _, err := read[struct{ KubernetesVersions []string }](ctx, "Kubernetes versions", request)
	if err != nil {
		return nil, err
	}
	if len(reply.KubernetesVersions) == 0 {
		return nil, emptyCatalogue("Kubernetes versions")
	}
	return slices.SortedFunc(slices.Values(reply.KubernetesVersions), adapt.CompareVersions), nil
}

// version returns the spec's version in Oracle's full form.
func (p *provider) version(ctx context.Context) (string, error) {
	return p.offeredVersion(ctx, p.cluster.Spec.Version)
}

func (p *provider) offeredVersion(ctx context.Context, wanted string) (string, error) {
	offered, err := p.versions(ctx)
	if err != nil {
		return "", err
	}
	if version := newestMatch(offered, wanted); version != "" {
		return version, nil
	}
	return "", notOffered("Kubernetes", wanted, offered)
}

// newestMatch returns the version that is wanted or, if that names no patch, its newest patch.
func newestMatch(offered []string, wanted string) (newest string) {
	for _, version := range offered {
		if adapt.Satisfies(version, wanted) && adapt.CompareVersions(version, newest) > 0 {
			newest = version
		}
	}
	return newest
}

func minor(version string) int {
	_, minor, _ := spec.Minor(version)
	return minor
}

func notOffered(what, name string, offered []string) error {
	return cloud.Errorf(cloud.Invalid, "%s %s is not offered here", what, name).
		WithHint("use one of %s", strings.Join(offered, ", "))
}
