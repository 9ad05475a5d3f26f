package cce

import (
	"net/http"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

type catalogEntry struct {
	Type      string            `json:"type"`
	Name      string            `json:"name"`
	Endpoints []catalogEndpoint `json:"endpoints"`
}

type catalogEndpoint struct {
	Interface string `json:"interface"`
	Region    string `json:"region"`
	RegionID  string `json:"region_id"`
	URL       string `json:"url"`
}

// catalog names the request's own host where that is not the cloud's, since a client follows it.
func (s *service) catalog(c *frame.Call, tenant, scope string) []catalogEntry {
	entries := []catalogEntry{}
	p := s.project(tenant, reference{ID: scope})
	if p == nil {
		return entries
	}
	for _, service := range []struct{ kind, name, path string }{
		{"ccev2.0", "cce", ""}, {"ecs", "ecs", "/v1/" + p.ID}, {"network", "vpc", ""},
	} {
		address := "http://" + c.Request.Host
		if c.Var("region") != "" || c.Var("tld") != "" {
			address = "https://" + service.name + "." + p.region.domain
		}
		endpoint := catalogEndpoint{"public", p.region.name, p.region.name, address + service.path}
		entries = append(entries, catalogEntry{service.kind, service.name, []catalogEndpoint{endpoint}})
	}
	return entries
}

func (s *service) showCatalog(c *frame.Call) (frame.Reply, error) {
	return frame.JSON(http.StatusOK, values{"catalog": s.catalog(c, c.Tenant, c.Scope)}), nil
}
