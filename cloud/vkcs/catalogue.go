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

// offered reads a list of what the cloud offers, where an empty one is a fault.
func offered[T any](ctx context.Context, what string, list func(context.Context) ([]T, error)) ([]T, error) {
	entries, err := list(ctx)
	if err == nil && len(entries) == 0 {
		return nil, cloud.Errorf(cloud.Transient, "VK Cloud listed no %s", what)
	}
	return entries, adapt.Aside(err)
}

func catalogue[T any](
	ctx context.Context, p *provider, what string, list func(context.Context) ([]T, error),
) ([]T, error) {
	key := fmt.Sprintf("%T %s", p.api, what)
	return cloud.Cached(ctx, p.conn, key, adapt.CatalogueTTL, func(ctx context.Context) ([]T, error) {
		return offered(ctx, what, list)
	})
}

func notOffered(what, name string, choices []string) error {
	const most = 40
	choices = slices.Compact(slices.Sorted(slices.Values(choices)))
	if len(choices) > most {
		choices = append(choices[:most], "and others")
	}
	return cloud.Errorf(cloud.Invalid, "VK Cloud offers no %s %q here", what, name).
		WithHint("it has %s", strings.Join(choices, ", "))
}

type flavor struct {
	ID    string `json:"id"`
	Name  string `json:"name"`
	VCPUs int    `json:"vcpus"`
	RAM   int    `json:"ram"`
}

func (f flavor) is(nameOrID string) bool { return f.ID == nameOrID || f.Name == nameOrID }

type flavors []flavor

func (p *provider) flavors(ctx context.Context) (flavors, error) {
	return catalogue(ctx, p, "flavors", func(ctx context.Context) ([]flavor, error) {
		return adapt.PagesByMarker("flavors", func(marker string) ([]flavor, error) {
			page, err := read[struct{ Flavors []flavor }](ctx, p, compute.at("/flavors/detail").with("marker", marker))
			return page.Flavors, err
		}, func(f flavor) string { return f.ID })
	})
}

func (all flavors) find(nameOrID string) (flavor, error) {
	var found flavors
	var names []string
	for _, f := range all {
		names = append(names, f.Name)
		if f.is(nameOrID) {
			found = append(found, f)
		}
	}
	switch len(found) {
	case 0:
		return flavor{}, notOffered("flavor", nameOrID, names)
	case 1:
		return found[0], nil
	}
	return flavor{}, cloud.Errorf(cloud.Invalid, "several flavors are named %q", nameOrID).
		WithHint("give an id, such as %s or %s", found[0].ID, found[1].ID)
}

// spell returns a flavor as it is declared, or else by its name. One that is no longer listed has only its id.
func (all flavors) spell(id, declared string) (text string, known bool) {
	i := slices.IndexFunc(all, func(f flavor) bool { return f.ID == id })
	if i < 0 || id == declared {
		return id, id == declared
	}
	return all[i].Name, true
}

// flavorID returns "" for no flavor.
func (p *provider) flavorID(ctx context.Context, nameOrID string) (string, error) {
	if nameOrID == "" {
		return "", nil
	}
	all, err := p.flavors(ctx)
	if err != nil {
		return "", err
	}
	found, err := all.find(nameOrID)
	return found.ID, err
}

func (p *provider) zones(ctx context.Context) ([]string, error) {
	return catalogue(ctx, p, "zones", func(ctx context.Context) (names []string, err error) {
		reply, err := read[struct{ AvailabilityZoneInfo []struct{ ZoneName string } }](ctx, p,
			compute.at("/os-availability-zone"))
		for _, zone := range reply.AvailabilityZoneInfo {
			names = append(names, zone.ZoneName)
		}
		return names, err
	})
}

type subnet struct {
	ID      string `json:"id"`
	Network string `json:"network_id"`
}

// subnets is not cached, since one may have been made a moment ago.
func (p *provider) subnets(ctx context.Context) ([]subnet, error) {
	return cloud.Shared(ctx, p.conn, "subnets", func(ctx context.Context) ([]subnet, error) {
		return adapt.PagesByMarker("subnets", func(marker string) ([]subnet, error) {
			page, err := read[struct{ Subnets []subnet }](ctx, p, network.at("/v2.0/subnets").with("marker", marker))
			return page.Subnets, err
		}, func(s subnet) string { return s.ID })
	})
}

// release is a Kubernetes version, and the id by which a request names it.
type release struct {
	id, version string
	deprecated  bool
}

func (r release) warnings() []string {
	if !r.deprecated {
		return nil
	}
	return []string{fmt.Sprintf("VK Cloud has deprecated Kubernetes %s, and may refuse it", r.version)}
}

func (p *provider) currentReleases(ctx context.Context) ([]release, error) {
	return p.api.readReleases(ctx, false)
}

func (p *provider) releases(ctx context.Context) ([]release, error) {
	return catalogue(ctx, p, "Kubernetes versions", p.currentReleases)
}

// release returns the best that fits a version: the newest, unless that is deprecated and another is not.
func (p *provider) release(ctx context.Context, version string, more ...release) (release, error) {
	all, err := p.releases(ctx)
	if err != nil {
		return release{}, err
	}
	var fitting []release
	var current []string
	for _, r := range slices.Concat(all, more) {
		if adapt.Satisfies(r.version, version) {
			fitting = append(fitting, r)
		}
		if !r.deprecated {
			current = append(current, r.version)
		}
	}
	if len(fitting) == 0 {
		return release{}, notOffered("Kubernetes version", version, current)
	}
	return slices.MaxFunc(fitting, func(a, b release) int {
		return preference(a.version, b.version, a.deprecated, b.deprecated)
	}), nil
}

// nextRelease is one minor version above a cluster's, on the way to the spec's.
func (p *provider) nextRelease(ctx context.Context, from string) (release, error) {
	major, minor, _ := spec.Minor(from)
	version := p.cluster.Spec.Version
	if _, wanted, _ := spec.Minor(version); minor+1 < wanted {
		version = fmt.Sprintf("%d.%d", major, minor+1)
	}
	next, err := p.release(ctx, version)
	if !cloud.Is(err, cloud.Invalid) {
		return next, err
	}
	// An old cluster has no other way up than through deprecated versions.
	deprecated, err := p.api.readReleases(ctx, true)
	if err != nil {
		return release{}, adapt.Aside(err)
	}
	return p.release(ctx, version, deprecated...)
}

// preference ranks a current version above a deprecated one, and then a newer above an older.
func preference(a, b string, aDeprecated, bDeprecated bool) int {
	switch {
	case aDeprecated == bDeprecated:
		return adapt.CompareVersions(a, b)
	case aDeprecated:
		return -1
	}
	return 1
}
