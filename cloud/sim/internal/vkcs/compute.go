package vkcs

import (
	"net/http"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

func computeRoutes() []frame.Route {
	return []frame.Route{
		{Pattern: "GET /flavors/detail", Handle: listFlavors, Empty: flavorList{[]flavor{}, []link{}}},
		{Pattern: "GET /flavors/{flavor}", Handle: on(findFlavor, getFlavor)},
		{Pattern: "GET /flavors/{flavor}/os-extra_specs", Handle: on(findFlavor, getExtraSpecs)},
		{Pattern: "GET /os-availability-zone", Handle: listZones, Empty: zoneList{[]zoneInfo{}}},
	}
}

type link struct {
	Rel  string `json:"rel"`
	Href string `json:"href"`
}

type flavorList struct {
	Flavors []flavor `json:"flavors"`
	Links   []link   `json:"flavors_links"`
}

func listFlavors(c *frame.Call) (frame.Reply, error) {
	p, err := paginate(c, "marker", "limit", 8, flavors, func(f flavor) string { return f.ID })
	list := flavorList{p.items, []link{}}
	if p.more {
		list.Links = append(list.Links, link{"next", nextURL(c, p.last, len(p.items))})
	}
	return frame.JSON(http.StatusOK, list), err
}

func findFlavor(c *frame.Call) (flavor, error) {
	f, ok := flavorByID(c.Var("flavor"))
	if !ok {
		return f, notFound("Flavor", c.Var("flavor"))
	}
	return f, nil
}

func getFlavor(_ *frame.Call, f flavor) (frame.Reply, error) {
	return frame.JSON(http.StatusOK, map[string]flavor{"flavor": f}), nil
}

func getExtraSpecs(*frame.Call, flavor) (frame.Reply, error) {
	return frame.JSON(http.StatusOK, map[string]map[string]string{"extra_specs": {"mcs:cpu_type": "standard"}}), nil
}

type zoneList struct {
	Zones []zoneInfo `json:"availabilityZoneInfo"`
}

type zoneInfo struct {
	Name  string          `json:"zoneName"`
	State map[string]bool `json:"zoneState"`
}

func listZones(c *frame.Call) (frame.Reply, error) {
	return frame.JSON(http.StatusOK, zoneList{frame.Map(zonesOf[regionOf(c)], func(zone string) zoneInfo {
		return zoneInfo{zone, map[string]bool{"available": true}}
	})}), nil
}
