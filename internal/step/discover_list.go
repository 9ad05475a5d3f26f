package step

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
)

// candidate is a cluster that a search has yet to describe.
type candidate struct {
	record.Discovered
	session *Session
	// position orders the candidates, and stays the same while other clusters come and go between pages.
	position string
}

// candidatesOf returns what a search is to describe, in order.
func candidatesOf(ctx context.Context, connector *cloud.Connector, search record.Search) ([]candidate, error) {
	switch names := map[string]bool{}; {
	case search.ByID != nil:
		return selected(ctx, connector, search)
	case search.AllRegions:
		return inAllRegions(ctx, connector, search, names)
	default:
		return inRegion(ctx, connector, search, names)
	}
}

func selected(ctx context.Context, connector *cloud.Connector, search record.Search) ([]candidate, error) {
	sessions, err := variants(connector, search)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(sessions, func(s *Session) bool { return s.in.Spec.Spec.Variant() == search.ByID.Variant })
	if i < 0 {
		return nil, cloud.Errorf(cloud.Invalid, "%s has no API called %.80q", search.Cloud, search.ByID.Variant)
	}
	s := sessions[i]
	// Bad credentials should be tried once, and not for each cluster.
	if _, err := s.provider.Locate(ctx); err != nil {
		return nil, s.outward(err)
	}
	var candidates []candidate
	for _, id := range slices.Sorted(slices.Values(search.ByID.IDs)) {
		candidates = append(candidates, candidate{record.Discovered{Spec: s.in.Spec, ID: id}, s, id})
	}
	return candidates, nil
}

// inRegion lists a region's clusters, and gives each a name that is not taken.
func inRegion(ctx context.Context, connector *cloud.Connector, search record.Search,
	taken map[string]bool,
) ([]candidate, error) {
	sessions, err := variants(connector, search)
	if err != nil {
		return nil, err
	}
	var candidates []candidate
	for variant, s := range sessions {
		all, err := s.clusters().list(ctx)
		if err != nil {
			return nil, s.outward(err)
		}
		position := func(c cloud.Cluster) string {
			return fmt.Sprintf("%s %d %s %s", search.Region, variant, c.Name, c.ID)
		}
		byPosition := func(a, b cloud.Cluster) int { return strings.Compare(position(a), position(b)) }
		for _, entry := range slices.SortedFunc(slices.Values(all), byPosition) {
			if entry.State == cloud.Deleting || search.Name != "" && entry.Name != search.Name {
				continue
			}
			one := record.Discovered{Spec: s.in.Spec, ID: entry.ID}
			Name(&one.Spec, entry.Name, taken)
			candidates = append(candidates, candidate{one, s, position(entry)})
		}
	}
	return candidates, nil
}

// inAllRegions reports a region that cannot be listed in the place of its clusters.
func inAllRegions(ctx context.Context, connector *cloud.Connector, search record.Search,
	taken map[string]bool,
) ([]candidate, error) {
	search.Region = cmp.Or(search.Region, connector.Drivers[search.Cloud].Region)
	sessions, err := variants(connector, search)
	if err != nil {
		return nil, err
	}
	var regions []string
	for _, s := range sessions {
		lister, ok := s.provider.(cloud.RegionLister)
		if !ok {
			return nil, cloud.Errorf(cloud.Invalid, "the adapter for %s cannot list regions", search.Cloud).
				WithHint("search each with --region")
		}
		listed, err := lister.Regions(ctx)
		if err != nil {
			return nil, s.outward(err)
		}
		regions = append(regions, listed...)
	}
	slices.Sort(regions)

	var candidates []candidate
	for _, region := range slices.Compact(regions) {
		search.Region = region
		found, err := inRegion(ctx, connector, search, taken)
		if err != nil {
			unread := record.Discovered{Spec: sessions[0].in.Spec, Error: cloud.AsError(err)}
			unread.Spec.Metadata.Name, unread.Spec.Spec.Region = label("region-"+region, taken), region
			found = []candidate{{Discovered: unread, position: region}}
		}
		candidates = append(candidates, found...)
	}
	return candidates, nil
}
