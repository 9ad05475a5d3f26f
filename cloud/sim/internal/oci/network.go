package oci

import (
	"net/netip"
	"slices"
	"strings"
)

const (
	vcnID             = "ocid1.vcn.oc1..example"
	natGatewayID      = "ocid1.natgateway.oc1..example"
	serviceGatewayID  = "ocid1.servicegateway.oc1..example"
	internetGatewayID = "ocid1.internetgateway.oc1..example"

	subnetPrefix = "ocid1.subnet.oc1.."
	groupPrefix  = "ocid1.networksecuritygroup.oc1.."
	listPrefix   = "ocid1.securitylist.oc1.."
	tablePrefix  = "ocid1.routetable.oc1.."

	anywhere = "0.0.0.0/0"

	allProtocols = "all"
	icmp         = "1"
	tcp          = "6"

	portSSH      = 22
	portHTTPS    = 443
	portAPI      = 6443
	portKubelet  = 10250
	portRegister = 12250
)

var vcnBlock = netip.MustParsePrefix("10.0.0.0/16")

type subnet struct {
	block  netip.Prefix
	public bool
	list   string
	table  string
}

func newSubnet(block, list, table string) subnet {
	return subnet{netip.MustParsePrefix(block), table == "public", listPrefix + list, tablePrefix + table}
}

var subnets = map[string]subnet{
	subnetPrefix + "endpoint":        newSubnet("10.0.0.0/24", "default", "private"),
	subnetPrefix + "endpoint-public": newSubnet("10.0.1.0/24", "default", "public"),
	subnetPrefix + "lb":              newSubnet("10.0.2.0/24", "default", "public"),
	subnetPrefix + "isolated":        newSubnet("10.0.3.0/24", "default", "empty"),
	subnetPrefix + "workers":         newSubnet("10.0.16.0/20", "default", "private"),
	subnetPrefix + "workers-b":       newSubnet("10.0.32.0/20", "default", "private"),
	subnetPrefix + "pods":            newSubnet("10.0.64.0/18", "default", "private"),
	subnetPrefix + "listed-endpoint": newSubnet("10.0.128.0/24", "endpoint", "private"),
	subnetPrefix + "listed-workers":  newSubnet("10.0.144.0/20", "workers", "private"),
	subnetPrefix + "listed-pods":     newSubnet("10.0.192.0/18", "pods", "private"),
}

// hostAddress returns the nth address that a subnet hands out.
func hostAddress(subnetID string, n int) netip.Addr {
	address := subnets[subnetID].block.Addr().As4()
	address[2] += byte(n / 250 % 16)
	address[3] = byte(n%250 + 2)
	return netip.AddrFrom4(address)
}

var groupIDs = []string{groupPrefix + "endpoint", groupPrefix + "workers", groupPrefix + "pods"}

// A rule is stateful and allows traffic from or to a peer: a CIDR block, an
// NSG's id or a service label.
type rule struct {
	egress   bool
	peer     string
	protocol string
	port     int // 0 is every port
}

func peerType(peer string) string {
	switch {
	case strings.HasPrefix(peer, groupPrefix):
		return "NETWORK_SECURITY_GROUP"
	case strings.Contains(peer, "/"):
		return "CIDR_BLOCK"
	}
	return "SERVICE_CIDR_BLOCK"
}

type route struct{ destination, gateway string }

// network is one region's VCN. Reads and nodes go by the same value, so what a
// client can prove from the one is what happens to the other.
type network struct {
	services string // the label of all of Oracle's services in the region
	lists    map[string][]rule
	groups   map[string][]rule
	tables   map[string][]route
}

// damage is what faults have taken out of the network.
type damage struct{ apiPort, registerPort, podsRegisterPort, routes bool }

func newNetwork(r region, broken damage) *network {
	n := &network{services: "all-" + r.key + "-services-in-oracle-services-network"}
	block := func(name string) string { return subnets[subnetPrefix+name].block.String() }
	n.groups = n.clusterRules(groupPrefix, groupPrefix+"endpoint", groupPrefix+"workers", groupPrefix+"pods", broken)
	n.lists = n.clusterRules(listPrefix, block("listed-endpoint"), block("listed-workers"), block("listed-pods"),
		broken)
	n.lists[listPrefix+"default"] = []rule{
		{false, anywhere, tcp, portSSH}, {false, anywhere, icmp, 0}, {true, anywhere, allProtocols, 0},
	}
	n.tables = map[string][]route{
		tablePrefix + "public":  {{anywhere, internetGatewayID}},
		tablePrefix + "private": {{anywhere, natGatewayID}, {n.services, serviceGatewayID}},
		tablePrefix + "empty":   nil,
	}
	if broken.routes {
		n.tables[tablePrefix+"private"] = nil
	}
	return n
}

// network returns a region's VCN as the faults now leave it.
func (s *service) network(region string) *network {
	return newNetwork(regions[region], damage{
		apiPort:          s.world.On(faultAPIPortClosed) || s.world.On(faultRulesHidden),
		registerPort:     s.world.On(faultRegisterClosed),
		podsRegisterPort: s.world.On(variantPodsAPIPortOnly),
		routes:           s.world.On(faultRoutesMissing),
	})
}

// clusterRules gives the three parties the rules that Oracle documents for both CNIs.
func (n *network) clusterRules(prefix, endpoint, workers, pods string, broken damage) map[string][]rule {
	in := func(peer, protocol string, port int) rule { return rule{false, peer, protocol, port} }
	out := func(peer, protocol string, port int) rule { return rule{true, peer, protocol, port} }
	return map[string][]rule{
		prefix + "endpoint": slices.DeleteFunc([]rule{
			in(workers, tcp, portAPI), in(workers, tcp, portRegister), in(workers, icmp, 0),
			in(pods, tcp, portAPI), in(pods, tcp, portRegister),
			out(n.services, tcp, portHTTPS), out(workers, tcp, 0), out(workers, icmp, 0), out(pods, allProtocols, 0),
		}, func(r rule) bool {
			registerClosed := broken.registerPort || broken.podsRegisterPort && r.peer == pods
			return broken.apiPort && r.port == portAPI || registerClosed && r.port == portRegister
		}),
		prefix + "workers": {
			in(workers, allProtocols, 0), in(pods, allProtocols, 0),
			in(endpoint, tcp, portKubelet), in(endpoint, tcp, 0), in(endpoint, icmp, 0),
			out(workers, allProtocols, 0), out(pods, allProtocols, 0), out(n.services, tcp, 0),
			out(endpoint, tcp, portAPI), out(endpoint, tcp, portRegister), out(endpoint, icmp, 0),
		},
		prefix + "pods": {
			in(endpoint, allProtocols, 0), in(workers, allProtocols, 0), in(pods, allProtocols, 0),
			out(workers, allProtocols, 0), out(pods, allProtocols, 0), out(n.services, tcp, 0),
			out(endpoint, tcp, portAPI), out(endpoint, tcp, portRegister),
		},
	}
}

// A party is the endpoint, a node or its pods: a subnet and the NSGs joined.
type party struct {
	subnet   string
	groups   []string
	publicIP bool
}

func (p party) within(peer string) bool {
	if block, err := netip.ParsePrefix(peer); err == nil {
		own := subnets[p.subnet].block
		return block.Bits() <= own.Bits() && block.Contains(own.Addr())
	}
	return slices.Contains(p.groups, peer)
}

// allows looks for a TCP port in the union of the party's security list and NSGs.
func (n *network) allows(p party, egress bool, port int, peer func(string) bool) bool {
	match := func(r rule) bool {
		return r.egress == egress && r.protocol != icmp && (r.port == 0 || r.port == port) && peer(r.peer)
	}
	return slices.ContainsFunc(n.lists[subnets[p.subnet].list], match) ||
		slices.ContainsFunc(p.groups, func(id string) bool { return slices.ContainsFunc(n.groups[id], match) })
}

func (n *network) flows(from, to party, port int) bool {
	return n.allows(from, true, port, to.within) && n.allows(to, false, port, from.within)
}

func (n *network) reachesOracle(p party) bool {
	covers := func(peer string) bool { return peer == anywhere || peer == n.services }
	leadsThere := func(r route) bool { return covers(r.destination) && (r.gateway != internetGatewayID || p.publicIP) }
	return n.allows(p, true, portHTTPS, covers) && slices.ContainsFunc(n.tables[subnets[p.subnet].table], leadsThere)
}

// joins reports whether a node, or its pods, can take part in the cluster behind endpoint.
func (n *network) joins(p, endpoint party, ports ...int) bool {
	closed := slices.ContainsFunc(ports, func(port int) bool { return !n.flows(p, endpoint, port) })
	return !closed && n.reachesOracle(p) && n.reachesOracle(endpoint)
}
