package oci

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/internal/field"
	"github.com/slipway/slipway/spec"
)

func (p *provider) AttachZone(
	ctx context.Context, clusterID string, have cloud.Pool, want spec.Pool, zone spec.Zone,
) error {
	return p.movePool(ctx, clusterID, have, want, func(placements []any) ([]any, error) {
		placement, err := p.place(ctx, adapt.Find(placements, inZone(zone.Name)), zone)
		return append(slices.DeleteFunc(placements, inZone(zone.Name)), placement), err
	})
}

func (p *provider) DetachZone(
	ctx context.Context, clusterID string, have cloud.Pool, want spec.Pool, zone string,
) error {
	return p.movePool(ctx, clusterID, have, want, func(placements []any) ([]any, error) {
		return slices.DeleteFunc(placements, inZone(zone)), nil
	})
}

func (p *provider) movePool(
	ctx context.Context, clusterID string, have cloud.Pool, want spec.Pool, edit func([]any) ([]any, error),
) error {
	live, err := p.getPool(ctx, have.ID)
	if err != nil {
		return err
	}
	if live.cycles() {
		// Oracle refuses a word on cycling in the same request as placements.
		return adapt.Staged(p.putPool(ctx, live, spec.Values{}),
			"node cycling is being turned off before the zones change")
	}
	placements, err := edit(placementsIn(live.raw))
	if err != nil {
		return err
	}
	body := spec.Values{}
	placementsAt.Set(body, placements)
	sizeAt.Set(body, want.Size)
	if want.Autoscale != nil {
		sent, err := p.syncEntry(ctx, clusterID, have.ID, totals(want.Autoscale, len(placements)))
		if sent || err != nil {
			return adapt.Staged(err, "the autoscaler is being given the pool's new bounds before the zones change")
		}
		body["freeformTags"] = withBounds(live.FreeformTags, clusterID, want.Autoscale, len(placements))
	}
	return p.putPool(ctx, live, body)
}

// place lays what the spec declares of a zone on its placement, which is nil for a new one.
func (p *provider) place(ctx context.Context, placement any, zone spec.Zone) (field.Tree, error) {
	if placement == nil {
		domain, err := p.availabilityDomain(ctx, zone.Name)
		if err != nil {
			return nil, err
		}
		placement = field.Tree{"availabilityDomain": domain}
	}
	return p.zoneFields.Create(placement, zone)
}

func inZone(name string) func(placement any) bool {
	return func(placement any) bool { return isZone(domainOf(placement), name) }
}

// availabilityDomain returns a zone's full name, whose prefix differs from tenancy to tenancy.
func (p *provider) availabilityDomain(ctx context.Context, zone string) (string, error) {
	names, err := cloud.Cached(ctx, p.conn, "zones "+p.settings.Compartment, adapt.CatalogueTTL, p.readDomains)
	if err != nil {
		return "", err
	}
	if name := adapt.Find(names, func(name string) bool { return isZone(name, zone) }); name != "" {
		return name, nil
	}
	return "", notOffered("the zone", zone, names)
}

func (p *provider) readDomains(ctx context.Context) (names []string, err error) {
	api, err := p.api(ctx)
	if err != nil {
		return nil, err
	}
	const what = "availability domains"
	request := plainGet(api.identity, "/availabilityDomains", url.Values{"compartmentId": {p.settings.Compartment}})
	domains, _, err := read[[]struct{ Name string }](ctx, what, request)
	if err != nil {
		return nil, err
	}
	for _, domain := range domains {
		names = append(names, domain.Name)
	}
	if len(names) == 0 || slices.Contains(names, "") {
		return nil, emptyCatalogue(what)
	}
	return distinct(names), nil
}

// isZone reports whether a spec's name, such as AD-1 or PHX-AD-1, stands for an availability domain.
func isZone(domain, name string) bool {
	domain, name = strings.ToUpper(domain), strings.ToUpper(name)
	return domain == name || strings.HasSuffix(domain, ":"+name) ||
		strings.HasPrefix(name, "AD-") && strings.HasSuffix(domain, "-"+name)
}

// declaredZone returns the pool's zone in an availability domain, or one with just its shortest name.
func declaredZone(pool spec.Pool, domain string) spec.Zone {
	zone := adapt.Find(pool.Zones, func(zone spec.Zone) bool { return isZone(domain, zone.Name) })
	upper := strings.ToUpper(domain)
	zone.Name = cmp.Or(zone.Name, upper[max(0, strings.LastIndex(upper, "AD-")):])
	return zone
}
