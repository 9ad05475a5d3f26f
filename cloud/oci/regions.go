package oci

import (
	"context"
	"net/url"

	"github.com/slipway/slipway/cloud"
)

// Regions returns those that the tenancy is subscribed to.
func (p *provider) Regions(ctx context.Context) ([]string, error) {
	api, err := p.api(ctx)
	if err != nil {
		return nil, err
	}
	request := plainGet(api.identity, "/tenancies/"+url.PathEscape(api.tenancy)+"/regionSubscriptions", nil)
	subscriptions, _, err := read[[]struct{ RegionName, Status string }](ctx, "region subscriptions", request)
	if err == nil && len(subscriptions) == 0 {
		return nil, cloud.Errorf(cloud.Transient, "Oracle lists no region for the tenancy, not even its home")
	}
	var regions []string
	for _, subscription := range subscriptions {
		if subscription.Status == "READY" {
			regions = append(regions, subscription.RegionName)
		}
	}
	return regions, err
}
