package ibm

import (
	"context"
	"fmt"
	"slices"

	"github.com/slipway/slipway/spec"
)

// network is a subnet or a VLAN.
type network struct {
	ID   string `json:"id"`
	Type string `json:"type"`
	Free *int   `json:"availableIPv4AddressCount"`
}

func (n network) id() string { return n.ID }

// network reads afresh, because users make subnets and VLANs just before they need them.
// An empty list proves nothing: it is also what IBM shows to credentials that may not see them.
func (c *checklist) network(ctx context.Context, pool string, zone spec.Zone) {
	if c.ibm.Classic {
		c.vlans(ctx, pool, zone)
		return
	}
	subnets, err := sharedOrNull[network](ctx, c.provider,
		get(at("/v2/vpc/getSubnets"), "provider", vpcProvider, "vpc", c.ibm.VPC, "zone", zone.Name))
	if !c.readable("the subnets of "+zone.Name, err) {
		return
	}
	var ids []string
	for _, found := range subnets {
		if found.ID == zone.Subnet {
			if found.Free != nil && *found.Free == 0 {
				c.doubt("pool %s: subnet %s has no free address", pool, zone.Subnet)
			}
			return
		}
		ids = append(ids, found.ID)
	}
	c.lacking(fmt.Sprintf("pool %s: IBM lists no subnet %s for VPC %s in %s",
		pool, zone.Subnet, c.ibm.VPC, zone.Name), ids)
}

func (c *checklist) vlans(ctx context.Context, pool string, zone spec.Zone) {
	found, err := sharedOrNull[network](ctx, c.provider, get(at("/v1/datacenters/{}/vlans", zone.Name)))
	if !c.readable("the VLANs of "+zone.Name, err) {
		return
	}
	ids := map[string][]string{}
	for _, vlan := range found {
		ids[vlan.Type] = append(ids[vlan.Type], vlan.ID)
	}
	wanted := vlansOf(zone)
	for _, vlan := range []struct{ kind, id string }{{"private", wanted.Private}, {"public", wanted.Public}} {
		if vlan.id != "" && !slices.Contains(ids[vlan.kind], vlan.id) {
			c.lacking(fmt.Sprintf("pool %s: IBM lists no %s VLAN %s in %s",
				pool, vlan.kind, vlan.id, zone.Name), ids[vlan.kind])
		}
	}
}

func (c *checklist) lacking(message string, others []string) {
	if len(others) == 0 {
		c.doubt("%s", message)
		return
	}
	c.refuse(notOffered(message, others))
}
