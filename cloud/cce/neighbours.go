package cce

import (
	"cmp"
	"context"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
)

// Flavors and zones are the server service's (ECS) to list, and subnets and addresses the network service's (VPC).

func (p *provider) callNeighbour(ctx context.Context, service string, r request, result any) error {
	l, err := p.login(ctx)
	if err != nil {
		return err
	}
	host := map[string]string{"ecs": l.hosts.ecs, "vpc": l.hosts.vpc}[service]
	if host == "" {
		return cloud.Errorf(cloud.RouteMissing, "the account has a host of its own for CCE, and none for %s", service).
			WithHint("set cce.endpoints.%s in the accounts file", service)
	}
	_, err = p.send(ctx, l, host, r, result)
	return err
}

// listNeighbour reads a list that is paged by marker. An empty one proves nothing.
func listNeighbour[T identified](
	ctx context.Context, p *provider, service string, r request, items func(neighbourLists) []T,
) ([]T, error) {
	all, err := adapt.PagesByMarker(r.path, func(marker string) ([]T, error) {
		var page neighbourLists
		err := p.callNeighbour(ctx, service, r.after(marker), &page)
		return items(page), adapt.Aside(err)
	}, T.id)
	if err == nil && len(all) == 0 {
		return nil, cloud.Errorf(cloud.Transient, "the list %s is empty", r.path)
	}
	return all, err
}

type neighbourLists struct {
	Flavors   []serverFlavor
	Subnets   []subnet
	PublicIPs []elasticIP
}

func (p *provider) zones(ctx context.Context) ([]string, error) {
	return cloud.Cached(ctx, p.conn, "zones", adapt.CatalogueTTL, func(ctx context.Context) (names []string, err error) {
		var reply struct{ AvailabilityZoneInfo []struct{ ZoneName string } }
		err = p.callNeighbour(ctx, "ecs", get("/v2.1/{project}/os-availability-zone"), &reply)
		for _, zone := range reply.AvailabilityZoneInfo {
			names = append(names, zone.ZoneName)
		}
		if err == nil && cmp.Or(names...) == "" {
			return nil, cloud.Errorf(cloud.Transient, "ECS listed no zones")
		}
		return names, err
	})
}

type serverFlavor struct {
	ID   string
	Sale struct {
		Status string `json:"cond:operation:status"`
		// ByZone reads like eu-de-01(normal),eu-de-02(sellout).
		ByZone string `json:"cond:operation:az"`
	} `json:"os_extra_specs"`
}

func (f serverFlavor) id() string { return f.ID }

func (f serverFlavor) statusIn(zone string) string {
	for entry := range strings.SplitSeq(f.Sale.ByZone, ",") {
		if status, ok := strings.CutPrefix(strings.TrimSpace(entry), zone+"("); ok {
			return strings.TrimSuffix(status, ")")
		}
	}
	return f.Sale.Status
}

func (p *provider) flavors(ctx context.Context, zone string) ([]serverFlavor, error) {
	r := get("/v1/{project}/cloudservers/flavors")
	if zone != anyZone {
		r = r.with("availability_zone", zone)
	}
	return cloud.Cached(ctx, p.conn, "flavors "+zone, adapt.CatalogueTTL,
		func(ctx context.Context) ([]serverFlavor, error) {
			return listNeighbour(ctx, p, "ecs", r, func(page neighbourLists) []serverFlavor { return page.Flavors })
		})
}

type subnet struct {
	// ID is the network id.
	ID     string
	IPv4ID string `json:"neutron_subnet_id"`
	VPC    string `json:"vpc_id"`
}

func (s subnet) id() string { return s.ID }

func (p *provider) subnets(ctx context.Context) ([]subnet, error) {
	return cloud.Shared(ctx, p.conn, "subnets", func(ctx context.Context) ([]subnet, error) {
		return listNeighbour(ctx, p, "vpc", get("/v1/{project}/subnets"),
			func(page neighbourLists) []subnet { return page.Subnets })
	})
}

func (p *provider) subnet(ctx context.Context, id string) (subnet, error) {
	var reply struct{ Subnet subnet }
	err := p.callNeighbour(ctx, "vpc", get("/v1/{project}/subnets/{}", id), &reply)
	return reply.Subnet, cmp.Or(err, adapt.Same("the subnet", id, reply.Subnet.ID))
}

type elasticIP struct {
	ID      string
	Address string `json:"public_ip_address"`
}

func (e elasticIP) id() string { return e.ID }

func (p *provider) elasticIPID(ctx context.Context, address string) (string, error) {
	all, err := cloud.Shared(ctx, p.conn, "elastic IPs", func(ctx context.Context) ([]elasticIP, error) {
		return listNeighbour(ctx, p, "vpc", get("/v1/{project}/publicips"),
			func(page neighbourLists) []elasticIP { return page.PublicIPs })
	})
	found := adapt.Find(all, func(e elasticIP) bool { return e.Address == address })
	if err == nil && found.ID == "" {
		return "", cloud.Errorf(cloud.Invalid, "the project has no elastic IP %s", address).WithHint(
			"assign one in the console, and write its address in cce.publicIP")
	}
	return found.ID, err
}
