package oci

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/spec"
)

// party is one end of a flow. The zero party has no subnets, and so no flows.
type party struct {
	name          string
	subnets, nsgs []string
	// private parties have no public address, whatever their subnet allows.
	private bool
}

// layout is where a cluster and one of its pools sit in their VCN.
type layout struct {
	vcn                     string
	endpoint, workers, pods party
}

func layoutOf(cluster spec.OCICluster, pool spec.Pool) layout {
	s := adapt.Deref(pool.OCI)
	l := layout{vcn: cluster.VCN, workers: party{name: "the workers", nsgs: s.NSGs}}
	for _, zone := range pool.Zones {
		l.workers.subnets = append(l.workers.subnets, zone.Subnet)
	}
	l.workers.subnets = distinct(l.workers.subnets)
	if e := cluster.Endpoint; e != nil {
		l.endpoint = party{"the endpoint", []string{e.Subnet}, e.NSGs, !adapt.Deref(e.Public)}
	}
	if cluster.CNI == vcnNative {
		l.pods = party{"the pods", s.PodSubnets, s.PodNSGs, true}
	}
	return l
}

func distinct(items []string) []string { return slices.Compact(slices.Sorted(slices.Values(items))) }

// verdict holds what is proven to keep nodes from joining, and what may only hurt.
type verdict struct{ faults, doubts []string }

func (v *verdict) add(fatal bool, format string, args ...any) {
	list := &v.doubts
	if fatal {
		list = &v.faults
	}
	if text := fmt.Sprintf(format, args...); !slices.Contains(*list, text) {
		*list = append(*list, text)
	}
}

const overruledFault = "oci.networkCheck is warn, so this does not stop the job: "

func overruled(doubt string) bool { return strings.HasPrefix(doubt, overruledFault) }

// checkNetwork fails, as Invalid, if nodes provably cannot join, unless the spec overrules it.
func (p *provider) checkNetwork(ctx context.Context, l layout) (doubts []string, err error) {
	look := func(ctx context.Context) (verdict, error) {
		return cloud.Shared(ctx, p.conn, fmt.Sprint("layout ", l), func(ctx context.Context) (verdict, error) {
			network, err := p.readNetwork(ctx, l.endpoint, l.workers, l.pods)
			return network.judge(l), err
		})
	}
	found, err := look(ctx)
	if err == nil && found.faults != nil {
		// One look is not proof: it may be from before a fix, or have met a list that came back empty.
		found, err = look(fresh(ctx))
	}
	if err != nil {
		return nil, err
	}
	if p.settings.NetworkCheck == "warn" {
		doubts = slices.Clone(found.doubts)
		for _, fault := range found.faults {
			doubts = append(doubts, overruledFault+fault)
		}
		return doubts, nil
	}
	if found.faults != nil {
		refusal := cloud.Errorf(cloud.Invalid, "nodes cannot join the cluster: %s", strings.Join(found.faults, "; "))
		refusal.Code = "NetworkCheck"
		return nil, refusal.WithHint("whoever manages the VCN can fix this; then apply again. " +
			"docs/oci.md lists the flows that OKE needs. If the check is wrong, set oci.networkCheck to warn")
	}
	return found.doubts, nil
}

func (n network) judge(l layout) (v verdict) {
	if n.unread != nil {
		v.add(false, "the network was not fully checked, because these do not exist or may not be read: %s",
			strings.Join(distinct(n.unread), ", "))
	}
	n.checkSubnets(&v, l)

	endpoint, workers, pods := l.endpoint, l.workers, l.pods
	for _, f := range []flow{
		{workers, endpoint, tcp(6443), true},
		{workers, endpoint, tcp(12250), true},
		{endpoint, workers, tcp(10250), true},
		{pods, endpoint, tcp(6443), true},
		// Oracle documents this flow, and its own Terraform module does without.
		{pods, endpoint, tcp(12250), false},
		{workers, workers, everything, false},
		{endpoint, pods, everything, false},
		{workers, pods, everything, false},
		{pods, workers, everything, false},
		{pods, pods, everything, false},
		{workers, endpoint, pathDiscovery, false},
		{endpoint, workers, pathDiscovery, false},
	} {
		n.checkFlow(&v, f)
	}
	if pods.subnets == nil {
		// With flannel, the endpoint reaches webhooks through the workers.
		n.checkFlow(&v, flow{endpoint, workers, tcp(0), false})
	}
	for _, party := range []party{workers, endpoint, pods} {
		for _, from := range n.sidesOf(party) {
			n.checkRule(&v, from, egress, oracleServices, tcp(443), true)
			n.checkRoutes(&v, from)
		}
	}
	return v
}

func (n network) checkSubnets(v *verdict, l layout) {
	for _, at := range slices.Concat(n.sidesOf(l.endpoint), n.sidesOf(l.workers), n.sidesOf(l.pods)) {
		if at.subnet.VCN != l.vcn {
			v.add(true, "subnet %s of %s is not in the cluster's VCN", at.subnet.ID, at.name)
		}
	}
	for _, at := range n.sidesOf(l.endpoint) {
		if at.subnet.AvailabilityDomain != "" {
			v.add(true, "subnet %s of the endpoint is not regional", at.subnet.ID)
		}
		if at.subnet.Private && !at.private {
			v.add(true, "the endpoint is public, but its subnet %s forbids public addresses", at.subnet.ID)
		}
	}
}

func (n network) checkRoutes(v *verdict, from side) {
	routes, read := n.routes[from.subnet.RouteTable]
	if !read {
		return
	}
	through := map[string]bool{}
	for _, route := range routes {
		if !oracleServices.matches(route.destination()) {
			continue
		}
		gateway, read := n.gateways[route.Target]
		if !read {
			// A firewall or another network may lead anywhere.
			v.add(false, "the route of %s to Oracle's services goes through %s, and was not followed",
				from.name, route.Target)
			return
		}
		if !gateway.Blocked && (gateway.Enabled == nil || *gateway.Enabled) {
			through[kindOf(route.Target)] = true
		}
	}
	table, private := from.subnet.RouteTable, from.private || from.subnet.Private
	switch {
	case !private && through[internetGateway]:
		if through[serviceGateway] {
			v.add(false, "route table %s of %s leads to both an internet and a service gateway, "+
				"which Oracle advises against", table, from.name)
		}
	case !through[natGateway] && !through[serviceGateway] && private:
		v.add(true, "there is no route from %s to Oracle's services: "+
			"route table %s needs all services through a service gateway, and 0.0.0.0/0 through a NAT gateway",
			from.name, table)
	case !through[natGateway] && !through[serviceGateway]:
		v.add(true, "there is no route from %s to Oracle's services: "+
			"route table %s needs 0.0.0.0/0 through an internet gateway", from.name, table)
	case !through[natGateway]:
		v.add(false, "route table %s has no NAT gateway, so %s cannot reach the internet", table, from.name)
	case !through[serviceGateway]:
		v.add(false, "route table %s has no service gateway, so %s must reach Oracle's services over the internet",
			table, from.name)
	}
}
