package oci

import (
	"cmp"
	"context"
	"net/netip"
	"path"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
)

// network is what could be read of the part of a VCN that a layout uses, by
// OCID. What Oracle would not show is missing from it, and listed in unread.
type network struct {
	subnets map[string]subnet
	// rules holds security lists and network security groups alike.
	rules    map[string][]rule
	routes   map[string][]route
	gateways map[string]gateway
	unread   []string
}

type subnet struct {
	ID                 string       `json:"id"`
	VCN                string       `json:"vcnId"`
	CIDR               netip.Prefix `json:"cidrBlock"`
	Private            bool         `json:"prohibitPublicIpOnVnic"`
	AvailabilityDomain string       `json:"availabilityDomain"`
	RouteTable         string       `json:"routeTableId"`
	SecurityLists      []string     `json:"securityListIds"`
}

const ingress, egress = "INGRESS", "EGRESS"

type rule struct {
	Direction   string `json:"direction"`
	Protocol    string `json:"protocol"`
	Source      string `json:"source"`
	Destination string `json:"destination"`
	Stateless   bool   `json:"isStateless"`
	Valid       *bool  `json:"isValid"`
	TCP         struct {
		From *portRange `json:"sourcePortRange"`
		To   *portRange `json:"destinationPortRange"`
	} `json:"tcpOptions"`
	ICMP *struct {
		Type int  `json:"type"`
		Code *int `json:"code"`
	} `json:"icmpOptions"`
}

type portRange struct {
	Min int `json:"min"`
	Max int `json:"max"`
}

type route struct {
	Destination string `json:"destination"`
	// CIDR is the older name of Destination.
	CIDR   string `json:"cidrBlock"`
	Target string `json:"networkEntityId"`
}

func (r route) destination() string { return cmp.Or(r.Destination, r.CIDR) }

type gateway struct {
	Blocked bool  `json:"blockTraffic"`
	Enabled *bool `json:"isEnabled"`
}

const natGateway, serviceGateway, internetGateway = "natgateway", "servicegateway", "internetgateway"

var gatewayPaths = map[string]string{
	natGateway: "/natGateways/", serviceGateway: "/serviceGateways/", internetGateway: "/internetGateways/",
}

// kindOf returns the kind of resource that an OCID names.
func kindOf(id string) string {
	kind, _, _ := strings.Cut(strings.TrimPrefix(id, "ocid1."), ".")
	return kind
}

// networkReader keeps its first error, and reads nothing after it.
type networkReader struct {
	network
	conn *cloud.Conn
	api  *api
	err  error
}

func (p *provider) readNetwork(ctx context.Context, parties ...party) (network, error) {
	api, err := p.api(ctx)
	r := &networkReader{conn: p.conn, api: api, err: err, network: network{
		subnets: map[string]subnet{}, rules: map[string][]rule{},
		routes: map[string][]route{}, gateways: map[string]gateway{},
	}}
	for _, party := range parties {
		for _, id := range party.subnets {
			r.subnet(ctx, id)
		}
		for _, id := range party.nsgs {
			load(ctx, r, r.rules, id, func(ctx context.Context) ([]rule, error) {
				request := plainGet(api.network, "/networkSecurityGroups/"+id+"/securityRules", nil)
				return list(ctx, "security rules", request, func(r rule) string { return r.Protocol })
			})
		}
	}
	return r.network, r.err
}

func (r *networkReader) subnet(ctx context.Context, id string) {
	subnet := load(ctx, r, r.subnets, id, object[subnet](r, "/subnets/"+id))
	for _, id := range subnet.SecurityLists {
		load(ctx, r, r.rules, id, func(ctx context.Context) (rules []rule, err error) {
			type securityList struct{ IngressSecurityRules, EgressSecurityRules []rule }
			list, err := object[securityList](r, "/securityLists/"+id)(ctx)
			for _, rule := range list.IngressSecurityRules {
				rule.Direction = ingress
				rules = append(rules, rule)
			}
			for _, rule := range list.EgressSecurityRules {
				rule.Direction = egress
				rules = append(rules, rule)
			}
			return rules, err
		})
	}
	routes := load(ctx, r, r.routes, subnet.RouteTable, func(ctx context.Context) ([]route, error) {
		table, err := object[struct{ RouteRules []route }](r, "/routeTables/"+subnet.RouteTable)(ctx)
		return table.RouteRules, err
	})
	for _, route := range routes {
		if collection, known := gatewayPaths[kindOf(route.Target)]; known {
			load(ctx, r, r.gateways, route.Target, object[gateway](r, collection+route.Target))
		}
	}
}

func object[T any](r *networkReader, route string) func(context.Context) (T, error) {
	return func(ctx context.Context) (T, error) {
		reply, _, err := read[adapt.Whole[T]](ctx, route, plainGet(r.api.network, route, nil))
		if err == nil {
			id, _ := reply.Raw["id"].(string)
			err = adapt.Same("the network's", path.Base(route), id)
		}
		return reply.Typed, err
	}
}

// load reads one object into the network. It is shared but never cached, so a rule that was just added is seen.
func load[T any](
	ctx context.Context, r *networkReader, into map[string]T, id string, read func(context.Context) (T, error),
) T {
	if _, loaded := into[id]; !loaded && id != "" && r.err == nil {
		switch value, err := cloud.Shared(ctx, r.conn, "network "+id, read); {
		case err == nil:
			into[id] = value
		case forbidden(err):
			r.unread = append(r.unread, id)
		default:
			r.err = err
		}
	}
	return into[id]
}
