package oci

import (
	"slices"
	"strconv"
	"strings"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

const available = "AVAILABLE"

// networkObject is any networking resource; each fills in its own fields.
type networkObject struct {
	ID             string `json:"id"`
	CompartmentID  string `json:"compartmentId"`
	DisplayName    string `json:"displayName"`
	LifecycleState string `json:"lifecycleState"`
	VcnID          string `json:"vcnId,omitempty"`

	CidrBlock       string   `json:"cidrBlock,omitempty"`
	CidrBlocks      []string `json:"cidrBlocks,omitzero"`
	RouteTableID    string   `json:"routeTableId,omitempty"`
	SecurityListIDs []string `json:"securityListIds,omitzero"`
	Private         *bool    `json:"prohibitPublicIpOnVnic,omitempty"`

	Ingress []ruleReply  `json:"ingressSecurityRules,omitzero"`
	Egress  []ruleReply  `json:"egressSecurityRules,omitzero"`
	Routes  []routeReply `json:"routeRules,omitzero"`

	BlockTraffic *bool            `json:"blockTraffic,omitempty"`
	IsEnabled    *bool            `json:"isEnabled,omitempty"`
	Services     []gatewayService `json:"services,omitzero"`

	InstanceID string   `json:"instanceId,omitempty"`
	VnicID     string   `json:"vnicId,omitempty"`
	SubnetID   string   `json:"subnetId,omitempty"`
	NsgIDs     []string `json:"nsgIds,omitzero"`
}

type ruleReply struct {
	ID              string      `json:"id,omitempty"`
	Direction       string      `json:"direction,omitempty"`
	IsValid         bool        `json:"isValid,omitempty"`
	IsStateless     bool        `json:"isStateless"`
	Protocol        string      `json:"protocol"`
	Source          string      `json:"source,omitempty"`
	SourceType      string      `json:"sourceType,omitempty"`
	Destination     string      `json:"destination,omitempty"`
	DestinationType string      `json:"destinationType,omitempty"`
	TCPOptions      *tcpOptions `json:"tcpOptions"`
	ICMPOptions     *icmpKind   `json:"icmpOptions"`
}

type tcpOptions struct {
	DestinationPortRange portRange `json:"destinationPortRange"`
}

type portRange struct {
	Min int `json:"min"`
	Max int `json:"max"`
}

type icmpKind struct {
	Type int `json:"type"`
	Code int `json:"code"`
}

type routeReply struct {
	Destination     string `json:"destination"`
	DestinationType string `json:"destinationType"`
	NetworkEntityID string `json:"networkEntityId"`
}

type gatewayService struct {
	ServiceID   string `json:"serviceId"`
	ServiceName string `json:"serviceName"`
}

type oracleService struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Description string `json:"description"`
	CidrBlock   string `json:"cidrBlock"`
}

// A networkRead fills in the object that it is given, and reports whether it exists.
type networkRead func(c *frame.Call, n *network, o *networkObject) bool

func (s *service) networkRoutes() []frame.Route {
	get := func(collection string, read networkRead) frame.Route {
		return frame.Route{Pattern: "GET /20160918/" + collection + "/{id}",
			Handle: func(c *frame.Call) (frame.Reply, error) {
				object := newNetworkObject(c.Var("id"))
				if s.networkUnreadable() || !read(c, s.network(regionOf(c)), &object) {
					return frame.Reply{}, notFound()
				}
				return s.answerTagged(c, object)
			}}
	}
	none := []struct{}{}
	return []frame.Route{
		get("vcns", func(_ *frame.Call, _ *network, o *networkObject) bool {
			o.VcnID, o.CidrBlock, o.CidrBlocks = "", vcnBlock.String(), []string{vcnBlock.String()}
			return o.ID == vcnID
		}),
		get("subnets", func(_ *frame.Call, _ *network, o *networkObject) bool {
			subnet, ok := subnets[o.ID]
			o.CidrBlock, o.Private = subnet.block.String(), new(!subnet.public)
			o.RouteTableID, o.SecurityListIDs = subnet.table, []string{subnet.list}
			return ok
		}),
		get("securityLists", func(_ *frame.Call, n *network, o *networkObject) bool {
			rules, ok := n.lists[o.ID]
			o.Ingress = frame.Map(frame.Where(rules, func(r rule) bool { return !r.egress }), rule.view)
			o.Egress = frame.Map(frame.Where(rules, func(r rule) bool { return r.egress }), rule.view)
			return ok
		}),
		get("routeTables", func(_ *frame.Call, n *network, o *networkObject) bool {
			routes, ok := n.tables[o.ID]
			o.Routes = frame.Map(routes,
				func(r route) routeReply { return routeReply{r.destination, peerType(r.destination), r.gateway} })
			return ok
		}),
		get("networkSecurityGroups", func(_ *frame.Call, _ *network, o *networkObject) bool {
			return slices.Contains(groupIDs, o.ID)
		}),
		get("natGateways", func(_ *frame.Call, _ *network, o *networkObject) bool {
			o.BlockTraffic = new(false)
			return o.ID == natGatewayID
		}),
		get("internetGateways", func(_ *frame.Call, _ *network, o *networkObject) bool {
			o.IsEnabled = new(true)
			return o.ID == internetGatewayID
		}),
		get("serviceGateways", func(c *frame.Call, n *network, o *networkObject) bool {
			all := allServices(c, n)
			o.BlockTraffic, o.Services = new(false), []gatewayService{{all.ID, all.Name}}
			return o.ID == serviceGatewayID
		}),
		get("vnics", func(c *frame.Call, _ *network, o *networkObject) bool {
			n, ok := s.findInstance(c, strings.Replace(o.ID, ".vnic.", ".instance.", 1))
			if ok {
				o.SubnetID, o.NsgIDs = n.Subnet, append([]string{}, n.Groups...)
			}
			return ok && n.ID != o.ID
		}),
		// Each service has its own work requests, and this one knows none of OKE's.
		get("workRequests", func(*frame.Call, *network, *networkObject) bool { return false }),
		{Pattern: "GET /20160918/networkSecurityGroups/{id}/securityRules", Handle: s.listGroupRules, Empty: none},
		{Pattern: "GET /20160918/services", Handle: s.listServices, Empty: none},
		{Pattern: "GET /20160918/vnicAttachments", Handle: s.listVnicAttachments, Empty: none},
	}
}

func newNetworkObject(id string) networkObject {
	return networkObject{
		ID: id, DisplayName: id[strings.LastIndex(id, ".")+1:],
		CompartmentID: exampleCompartment, VcnID: vcnID, LifecycleState: available,
	}
}

func (s *service) networkUnreadable() bool {
	return s.world.On(faultNetworkUnreadable) || s.world.On(faultRulesHidden)
}

func (r rule) view() ruleReply {
	view := ruleReply{Protocol: r.protocol}
	if r.egress {
		view.Destination, view.DestinationType = r.peer, peerType(r.peer)
	} else {
		view.Source, view.SourceType = r.peer, peerType(r.peer)
	}
	if r.port != 0 {
		view.TCPOptions = &tcpOptions{portRange{r.port, r.port}}
	}
	if r.protocol == icmp {
		view.ICMPOptions = &icmpKind{Type: 3, Code: 4} // path MTU discovery
	}
	return view
}

func (s *service) listGroupRules(c *frame.Call) (frame.Reply, error) {
	rules, ok := s.network(regionOf(c)).groups[c.Var("id")]
	if !ok || s.networkUnreadable() {
		return frame.Reply{}, notFound()
	}
	direction := asked(c, "direction")
	var views []ruleReply
	for i, r := range rules {
		view := r.view()
		view.ID, view.IsValid, view.Direction = "R"+strconv.Itoa(i), true, "INGRESS"
		if r.egress {
			view.Direction = "EGRESS"
		}
		if direction(view.Direction) {
			views = append(views, view)
		}
	}
	return answerPage(s, c, views, itself)
}

func allServices(c *frame.Call, n *network) oracleService {
	name := "All " + strings.ToUpper(regions[regionOf(c)].key) + " Services In Oracle Services Network"
	return oracleService{"ocid1.service.oc1..all", name, name, n.services}
}

func (s *service) listServices(c *frame.Call) (frame.Reply, error) {
	if s.networkUnreadable() {
		return frame.Reply{}, notFound()
	}
	key := regions[regionOf(c)].key
	name := "OCI " + strings.ToUpper(key) + " Object Storage"
	storage := oracleService{"ocid1.service.oc1..objectstorage", name, name, "oci-" + key + "-objectstorage"}
	return answerPage(s, c, []oracleService{storage, allServices(c, s.network(regionOf(c)))}, itself)
}

func (s *service) findInstance(c *frame.Call, id string) (*node, bool) {
	if cl, err := s.holder(c, id); err == nil {
		for _, p := range cl.livePools() {
			if n := p.instance(id, c.Now); n != nil {
				return n, true
			}
		}
	}
	return nil, false
}

func (s *service) listVnicAttachments(c *frame.Call) (frame.Reply, error) {
	if _, err := compartmentAsked(c); err != nil {
		return frame.Reply{}, err
	}
	if s.networkUnreadable() {
		return frame.Reply{}, notFound()
	}
	var attachments []networkObject
	if n, ok := s.findInstance(c, c.Query("instanceId")); ok {
		o := newNetworkObject(strings.Replace(n.ID, ".instance.", ".vnicattachment.", 1))
		o.LifecycleState, o.InstanceID, o.SubnetID = "ATTACHED", n.ID, n.Subnet
		o.VnicID = strings.Replace(n.ID, ".instance.", ".vnic.", 1)
		attachments = append(attachments, o)
	}
	return answerPage(s, c, attachments, itself)
}

func listZones(c *frame.Call) (frame.Reply, error) {
	compartment, err := compartmentAsked(c)
	if err != nil {
		return frame.Reply{}, err
	}
	type zone struct {
		ID            string `json:"id"`
		Name          string `json:"name"`
		CompartmentID string `json:"compartmentId"`
	}
	names := regions[regionOf(c)].zones()
	return answer(c, frame.Map(append(names[1:], names[0]), func(name string) zone {
		return zone{"ocid1.availabilitydomain.oc1.." + digest(name), name, compartment}
	}))
}

// listCompartments lists children, so never the tenancy itself.
func (s *service) listCompartments(c *frame.Call) (frame.Reply, error) {
	parent, err := compartmentAsked(c)
	if err != nil {
		return frame.Reply{}, err
	}
	var children []string
	if parent == c.Tenant {
		children = []string{exampleCompartment, secondCompartment}
	}
	type compartment struct {
		ID             string `json:"id"`
		Name           string `json:"name"`
		CompartmentID  string `json:"compartmentId"`
		LifecycleState string `json:"lifecycleState"`
	}
	return answerPage(s, c, children, func(id string) compartment {
		return compartment{id, id[strings.LastIndex(id, ".")+1:], parent, "ACTIVE"}
	})
}
