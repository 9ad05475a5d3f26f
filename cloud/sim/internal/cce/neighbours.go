package cce

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

// neighbourRoutes are the reads of the server and network services that say what a cluster can be built from.
func (s *service) neighbourRoutes(domain string) []frame.Route {
	return slices.Concat(
		frame.On("ecs."+domain,
			s.route("GET /v1/{project_id}/cloudservers/flavors", 200, s.listFlavors),
			s.route("GET /v2.1/{project_id}/os-availability-zone", 200, listZones)),
		frame.On("vpc."+domain,
			s.route("GET /v1/{project_id}/subnets", 200, listSubnets),
			s.route("GET /v1/{project_id}/subnets/{subnet_id}", 200, showSubnet),
			s.route("GET /v1/{project_id}/publicips", 200, listElasticIPs)),
	)
}

// afterMarker returns the page of a list that follows the entry whose id is the marker.
func afterMarker(c *call, all []values) []values {
	return all[1+slices.IndexFunc(all, func(v values) bool { return v["id"] == c.Query("marker") }):]
}

func (s *service) listFlavors(c *call) (any, error) {
	zones := c.project.region.zones
	if zone := cmp.Or(c.Query("availability_zone"), zones[0]); !slices.Contains(zones, zone) {
		return nil, frame.Errorf(http.StatusBadRequest, "", "availability zone %s is invalid", zone)
	}
	status := "normal"
	if s.on(soldOut) {
		status = "sellout"
	}
	var flavors []values
	for _, name := range s.nodeFlavors() {
		flavors = append(flavors, values{"id": name, "name": name, "os_extra_specs": values{"cond:operation:status": status}})
	}
	return values{"flavors": afterMarker(c, flavors)}, nil
}

func listZones(c *call) (any, error) {
	var zones []values
	for _, name := range c.project.region.zones {
		zones = append(zones, values{"zoneName": name, "zoneState": values{"available": true}, "hosts": nil})
	}
	return values{"availabilityZoneInfo": zones}, nil
}

func subnets() []values {
	var all []values
	for i, id := range exampleSubnets {
		all = append(all, values{
			"id": id, "neutron_network_id": id, "neutron_subnet_id": eniSubnets[i], "vpc_id": exampleVPC, "status": "ACTIVE",
		})
	}
	return all
}

func listSubnets(c *call) (any, error) { return values{"subnets": afterMarker(c, subnets())}, nil }

func showSubnet(c *call) (any, error) {
	subnet, ok := frame.Find(subnets(), func(v values) bool { return v["id"] == c.Var("subnet_id") })
	if !ok {
		return nil, frame.Errorf(http.StatusNotFound, "VPC.0202", "Query resource by id %s fail.", c.Var("subnet_id"))
	}
	return values{"subnet": subnet}, nil
}

func listElasticIPs(c *call) (any, error) {
	var all []values
	for _, address := range elasticIPs {
		all = append(all, values{"id": idOf(address), "public_ip_address": address})
	}
	return values{"publicips": afterMarker(c, all)}, nil
}
