package ibm

import (
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

const vpcProvider = "vpc-gen2"

type region struct {
	name, metro, vpc string
}

var (
	usSouth = region{"us-south", "Dallas", "r006-example"}
	usEast  = region{"us-east", "Washington DC", "r014-example"}
	euDE    = region{"eu-de", "Frankfurt", "r010-example"}
	regions = []region{usSouth, usEast, euDE}
)

type zone struct {
	region
	id      string
	classic bool
	// network starts the ids of a VPC zone's subnets, and ends those of a
	// classic zone's VLANs.
	network string
}

var zones = []zone{
	{usSouth, "us-south-1", false, "0717"}, {usSouth, "us-south-2", false, "0727"}, {usSouth, "us-south-3", false, "0737"},
	{usEast, "us-east-1", false, "0757"}, {usEast, "us-east-2", false, "0767"}, {usEast, "us-east-3", false, "0777"},
	{euDE, "eu-de-1", false, "02b7"}, {euDE, "eu-de-2", false, "02c7"}, {euDE, "eu-de-3", false, "02d7"},
	{usSouth, "dal10", true, "010"}, {usSouth, "dal12", true, "012"}, {usSouth, "dal13", true, "013"},
	{usEast, "wdc04", true, "104"}, {usEast, "wdc06", true, "106"}, {usEast, "wdc07", true, "107"},
	{euDE, "fra02", true, "202"}, {euDE, "fra04", true, "204"}, {euDE, "fra05", true, "205"},
}

func zoneNamed(id string, classic bool) (zone, error) {
	z, found := frame.Find(zones, func(z zone) bool { return z.id == id && z.classic == classic })
	if !found {
		return z, invalid("The zone %q is not available for this infrastructure.", id)
	}
	return z, nil
}

func (z zone) subnets() []string      { return []string{z.network + "-example", z.network + "-second"} }
func (z zone) privateVLANs() []string { return []string{"1" + z.network, "3" + z.network} }
func (z zone) publicVLANs() []string  { return []string{"2" + z.network, "4" + z.network} }

const deprecatedFlavor = "b2c.4x16"

func (z zone) flavors() []string {
	if z.classic {
		return []string{"u3c.2x4", "b3c.4x16", "b3c.8x32", "b3c.16x64", "c3c.16x16", "m3c.4x32", deprecatedFlavor}
	}
	flavors := []string{"bx2.2x8", "bx2.4x16", "bx2.8x32", "bx2.16x64", "cx2.4x8", "cx2.8x16", "mx2.4x32"}
	if strings.HasSuffix(z.id, "-1") {
		flavors = append(flavors, "gx3.16x80.l4")
	}
	return flavors
}

type flavorView struct {
	ID         string `json:"id,omitempty"`
	Name       string `json:"name"`
	Provider   string `json:"provider,omitempty"`
	Cores      string `json:"cores,omitempty"`
	Memory     string `json:"memory,omitempty"`
	ServerType string `json:"serverType,omitempty"`
	Deprecated bool   `json:"deprecated"`
}

func (z zone) flavorViews() []flavorView {
	return each(z.flavors(), func(name string) flavorView {
		if !z.classic {
			return flavorView{ID: name, Name: name, Provider: vpcProvider}
		}
		_, shape, _ := strings.Cut(name, ".")
		cores, memory, _ := strings.Cut(shape, "x")
		return flavorView{Name: name, Cores: cores, Memory: memory + "GB", ServerType: "virtual", Deprecated: name == deprecatedFlavor}
	})
}

type zoneView struct {
	ID      string       `json:"id"`
	Name    string       `json:"name"`
	Metro   string       `json:"metro"`
	Flavors []flavorView `json:"flavors"`
}

func zoneViews(c *frame.Call, classic bool) []zoneView {
	return each(frame.Where(zones, func(z zone) bool { return z.classic == classic }), func(z zone) zoneView {
		view := zoneView{ID: z.id, Name: z.id, Metro: z.metro}
		if c.Query("showFlavors") == "true" {
			view.Flavors = z.flavorViews()
		}
		return view
	})
}

func listClassicZones(c *frame.Call) (frame.Reply, error) { return ok(zoneViews(c, true)) }

// gen2 reports whether a call asks for VPC gen 2, which is not the default.
func gen2(c *frame.Call) bool { return c.Query("provider") == vpcProvider }

func (s *service) listVPCZones(c *frame.Call) (frame.Reply, error) {
	switch {
	case !gen2(c):
		return ok([]zoneView{})
	case s.world.On(zonesNested):
		return ok([][]zoneView{zoneViews(c, false)})
	}
	return ok(zoneViews(c, false))
}

func listMachineTypes(c *frame.Call) (frame.Reply, error) {
	z, err := zoneNamed(c.Var("zone"), true)
	if err != nil {
		return frame.Reply{}, err
	}
	return ok(z.flavorViews())
}

func listFlavors(c *frame.Call) (frame.Reply, error) {
	z, err := zoneNamed(c.Query("zone"), !gen2(c))
	if err != nil {
		return frame.Reply{}, err
	}
	return ok(z.flavorViews())
}

type vlanView struct {
	ID         string         `json:"id"`
	Type       string         `json:"type"`
	Properties vlanProperties `json:"properties"`
}

type vlanProperties struct {
	Name          string `json:"name"`
	Number        string `json:"vlan_number"`
	PrimaryRouter string `json:"primary_router"`
}

func listVLANs(c *frame.Call) (frame.Reply, error) {
	z, err := zoneNamed(c.Var("zone"), true)
	if err != nil {
		return frame.Reply{}, err
	}
	return ok(each(append(z.privateVLANs(), z.publicVLANs()...), func(id string) vlanView {
		if slices.Contains(z.publicVLANs(), id) {
			return vlanView{id, "public", vlanProperties{Number: id, PrimaryRouter: "fcr01a." + z.id}}
		}
		return vlanView{id, "private", vlanProperties{Number: id, PrimaryRouter: "bcr01a." + z.id}}
	}))
}

type subnetView struct {
	ID              string `json:"id"`
	Name            string `json:"name"`
	Zone            string `json:"zone"`
	VPC             string `json:"vpcID"`
	CIDR            string `json:"ipv4CIDRBlock"`
	Available       int    `json:"availableIPv4AddressCount"`
	PublicGatewayID string `json:"publicGatewayID"`
}

func listSubnets(c *frame.Call) (frame.Reply, error) {
	z, err := zoneNamed(c.Query("zone"), !gen2(c))
	if err != nil {
		return frame.Reply{}, err
	}
	views := []subnetView{}
	for i, id := range z.subnets() {
		if c.Query("vpc") == z.vpc && !z.classic {
			views = append(views, subnetView{
				ID: id, Name: "subnet-" + id, Zone: z.id, VPC: z.vpc, Available: 4091,
				CIDR: fmt.Sprintf("10.%d.%d.0/20", 240+slices.Index(zones, z), 16*i),
			})
		}
	}
	return ok(views)
}

type quotaView struct {
	Type           string        `json:"type"`
	Infrastructure string        `json:"infrastructure"`
	Regions        []regionQuota `json:"regions"`
}

type regionQuota struct {
	ID    string `json:"id"`
	Quota int    `json:"quota"`
}

// listQuota gives limits that no fleet reaches. IBM reports no usage, so the
// no-quota fault cannot be seen here.
func listQuota(*frame.Call) (frame.Reply, error) {
	limits := each(regions, func(r region) regionQuota { return regionQuota{r.name, 100_000} })
	return ok([]quotaView{
		{"cluster", "classic", limits}, {"worker", "classic", limits},
		{"cluster", "vpc", limits}, {"worker", "vpc", limits},
	})
}
