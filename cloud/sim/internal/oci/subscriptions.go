package oci

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

func listSubscriptions(c *frame.Call) (frame.Reply, error) {
	if c.Var("tenancy") != c.Tenant {
		return frame.Reply{}, &frame.Error{Status: http.StatusNotFound}
	}
	type subscription struct {
		RegionKey    string `json:"regionKey"`
		RegionName   string `json:"regionName"`
		Status       string `json:"status"`
		IsHomeRegion bool   `json:"isHomeRegion"`
	}
	var all []subscription
	for _, name := range slices.Sorted(maps.Keys(regions)) {
		all = append(all, subscription{strings.ToUpper(regions[name].key), name, "READY", name == defaultRegion})
	}
	return frame.JSON(http.StatusOK, all), nil
}
