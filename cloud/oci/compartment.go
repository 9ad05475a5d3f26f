package oci

import (
	"cmp"
	"context"
	"net/url"
	"time"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/spec"
)

// compartments returns the spec's compartment or, for discovery, all that are to be searched.
func (p *provider) compartments(ctx context.Context) ([]string, error) {
	if !p.discovering() {
		return []string{p.settings.Compartment}, nil
	}
	if len(p.account.Compartments) > 0 {
		return p.account.Compartments, nil
	}
	return cloud.Cached(ctx, p.conn, "compartments", adapt.CatalogueTTL, p.readCompartments)
}

func (p *provider) readCompartments(ctx context.Context) ([]string, error) {
	api, err := p.api(ctx)
	if err != nil {
		return nil, err
	}
	type compartment struct{ ID string }
	request := plainGet(api.identity, "/compartments", url.Values{
		"compartmentId": {api.tenancy}, "compartmentIdInSubtree": {"true"},
		"accessLevel": {"ACCESSIBLE"}, "lifecycleState": {"ACTIVE"},
	})
	listed, err := list(ctx, "compartments", request, func(c compartment) string { return c.ID })
	if forbidden(err) {
		return nil, cloud.AsError(err).WithHint(
			"allow the user to inspect compartments, or list them under oci.compartments in the account")
	}
	ids := []string{api.tenancy}
	for _, compartment := range listed {
		ids = append(ids, compartment.ID)
	}
	return ids, err
}

// compartmentOf asks the cloud only during discovery.
func (p *provider) compartmentOf(ctx context.Context, clusterID string) (string, error) {
	if !p.discovering() {
		return p.settings.Compartment, nil
	}
	return cloud.Cached(ctx, p.conn, "compartment of "+clusterID, time.Minute,
		func(ctx context.Context) (string, error) {
			live, err := p.getCluster(ctx, clusterID)
			return live.CompartmentID, err
		})
}

func (p *provider) compartmentFor(pool spec.Pool) string {
	return cmp.Or(adapt.Deref(pool.OCI).Compartment, p.settings.Compartment)
}

// poolCompartments returns those in which a cluster's pools are looked for: its own and the declared ones.
// Discovery searches all, since a pool may be anywhere.
func (p *provider) poolCompartments(ctx context.Context, clusterID string) ([]string, error) {
	home, err := p.compartmentOf(ctx, clusterID)
	if err != nil {
		return nil, err
	}
	compartments := []string{home}
	for _, pool := range p.cluster.Spec.Pools {
		compartments = append(compartments, p.compartmentFor(pool))
	}
	if !p.discovering() {
		return distinct(compartments), nil
	}
	everywhere, err := cloud.Cached(ctx, p.conn, "all pools", time.Minute,
		func(ctx context.Context) ([]listedPool, error) {
			all, err := p.compartments(ctx)
			if err != nil {
				return nil, err
			}
			return inEach(ctx, p, all, p.poolsIn)
		})
	for _, pool := range everywhere {
		if pool.ClusterID == clusterID {
			compartments = append(compartments, cmp.Or(pool.CompartmentID, home))
		}
	}
	return distinct(compartments), err
}

// inEach joins the lists of some compartments. Few users may list in every compartment that they can see, so
// discovery passes over those that refuse, unless all do or the account names them.
func inEach[T any](
	ctx context.Context, p *provider, compartments []string, listIn func(context.Context, string) ([]T, error),
) ([]T, error) {
	if len(compartments) == 1 {
		return listIn(ctx, compartments[0])
	}
	var all []T
	var refusals []error
	for _, compartment := range compartments {
		items, err := listIn(ctx, compartment)
		if forbidden(err) && p.discovering() && len(p.account.Compartments) == 0 {
			refusals = append(refusals, err)
		} else if err != nil {
			return nil, err
		}
		all = append(all, items...)
	}
	if len(refusals) == len(compartments) {
		return nil, refusals[0]
	}
	return all, nil
}
