package vkcs

import (
	"net/http"
	"net/netip"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

func networkRoutes() []frame.Route {
	return []frame.Route{{Pattern: "GET /subnets", Handle: listSubnets, Empty: subnetList{[]subnet{}}}}
}

type subnet struct {
	ID        string `json:"id"`
	NetworkID string `json:"network_id"`
}

type subnetList struct {
	Subnets []subnet `json:"subnets"`
}

var subnets = []subnet{{subnetID, networkID}, {secondSubnetID, networkID}, {unroutedSubnetID, networkID}}

func listSubnets(c *frame.Call) (frame.Reply, error) {
	p, err := paginate(c, "marker", "limit", largestPage, subnets, func(s subnet) string { return s.ID })
	return frame.JSON(http.StatusOK, subnetList{p.items}), err
}

func isIPv4(text string) bool {
	address, err := netip.ParseAddr(text)
	return err == nil && address.Is4()
}

func checkSecurityGroups(ids []string) error {
	for _, id := range ids {
		if id != securityGroupID && id != secondSecurityGroupID {
			return invalid("Unable to find security group %q.", id)
		}
	}
	return nil
}
