package oci

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"
)

// traffic is a protocol, by Oracle's number for it, and for TCP a port, or 0 for all.
type traffic struct {
	name, protocol string
	port           int
}

var (
	everything    = traffic{name: "all traffic", protocol: "all"}
	pathDiscovery = traffic{name: "ICMP type 3 code 4", protocol: "1"}
)

func tcp(port int) traffic {
	if port == 0 {
		return traffic{name: "all TCP", protocol: "6"}
	}
	return traffic{fmt.Sprintf("TCP %d", port), "6", port}
}

// flow is traffic that OKE needs. Without a vital one, nodes do not join.
type flow struct {
	from, to party
	traffic  traffic
	vital    bool
}

// side is a party within one of its subnets.
type side struct {
	party
	subnet subnet
}

// oracleServices is the only side outside the VCN.
var oracleServices = side{party: party{name: "Oracle's services"}}

func (n network) sidesOf(p party) (sides []side) {
	for _, id := range p.subnets {
		if subnet, read := n.subnets[id]; read {
			sides = append(sides, side{p, subnet})
		}
	}
	return sides
}

// matches reports whether a rule's or route's address may stand for the side.
// Covering a part of it is enough, since only a certain miss is proof.
func (s side) matches(address string) bool {
	block, err := netip.ParsePrefix(address)
	switch {
	case s.name != oracleServices.name:
		return block.Overlaps(s.subnet.CIDR) || slices.Contains(s.nsgs, address)
	case err == nil:
		return block.Addr().Is4() && !block.Addr().IsPrivate()
	}
	// Of the labels for Oracle's services, the one for Object Storage alone is a common wrong pick.
	return !strings.HasPrefix(address, "ocid1.") && !strings.Contains(address, "objectstorage")
}

// checkFlow needs egress at the sender and ingress at the receiver, even within one subnet.
func (n network) checkFlow(v *verdict, f flow) {
	for _, from := range n.sidesOf(f.from) {
		for _, to := range n.sidesOf(f.to) {
			n.checkRule(v, from, egress, to, f.traffic, f.vital)
			n.checkRule(v, to, ingress, from, f.traffic, f.vital)
		}
	}
}

// checkRule looks in the union of a side's security lists and NSGs, and says nothing if any of them is unread.
func (n network) checkRule(v *verdict, at side, direction string, peer side, t traffic, vital bool) {
	var there, back []rule
	for _, id := range slices.Concat(at.subnet.SecurityLists, at.nsgs) {
		rules, read := n.rules[id]
		if !read {
			return
		}
		for _, r := range rules {
			switch {
			case r.Valid != nil && !*r.Valid, !peer.matches(cmp.Or(r.Source, r.Destination)):
			case r.Direction == direction && r.admits(t, r.TCP.To):
				there = append(there, r)
			case r.Direction != direction && r.admits(t, r.TCP.From):
				back = append(back, r)
			}
		}
	}

	from, to, needed, opposite := at, peer, "an egress rule to", "an ingress"
	if direction == ingress {
		from, to, needed, opposite = peer, at, "an ingress rule from", "an egress"
	}
	address, place := "all of Oracle's services", "a security list of subnet "+at.subnet.ID
	if peer.subnet.CIDR.IsValid() {
		address = peer.subnet.CIDR.String()
	}
	if len(at.nsgs) > 0 {
		place = "NSG " + at.nsgs[0]
	}
	switch {
	case there == nil:
		v.add(vital, "%s from %s to %s is not allowed: %s needs %s %s", t.name, from.name, to.name, place, needed,
			address)
	case back == nil && t != pathDiscovery && slices.ContainsFunc(there, func(r rule) bool { return r.Stateless }):
		// A stateless rule beats a stateful one, unless it covers only some of the peer's addresses.
		proven := !slices.ContainsFunc(there, func(r rule) bool { return !r.Stateless })
		v.add(vital && proven, "%s from %s to %s meets a stateless rule: %s needs %s rule for the replies", t.name,
			from.name, to.name, place, opposite)
	}
}

// admits reports whether the rule lets traffic through, given the rule's range for the traffic's port.
func (r rule) admits(t traffic, ports *portRange) bool {
	switch {
	case r.Protocol != t.protocol:
		return r.Protocol == everything.protocol
	case t == pathDiscovery:
		return r.ICMP == nil || r.ICMP.Type == 3 && (r.ICMP.Code == nil || *r.ICMP.Code == 4)
	case ports == nil:
		return true
	case t.port == 0:
		return ports.Min <= 1 && ports.Max == 65535
	}
	return ports.Min <= t.port && t.port <= ports.Max
}
