package vkcs

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

// Cloud describes VK Cloud to the frame.
func Cloud() frame.Cloud {
	return frame.Cloud{Name: "vkcs", Env: env, Start: start, Faults: faults}
}

type service struct {
	world    *frame.World
	clusters *frame.Store[cluster]
	// byKey finds clusters by any of their [cluster.keys].
	byKey map[string][]*cluster
}

func start(w *frame.World) (frame.Service, error) {
	clusters, err := frame.Open[cluster](w, "clusters")
	if err != nil {
		return nil, err
	}
	s := &service{world: w, clusters: clusters, byKey: map[string][]*cluster{}}
	for _, cl := range clusters.All() {
		s.index(cl)
	}
	return s, nil
}

// No two services share a base path, so the path alone tells them apart when
// all are served under one host.
const (
	gen1Base    = "/v1"
	addonsRoot  = "/infra/container/addons"
	addonsBase  = addonsRoot + "/v1"
	gen2Base    = "/infra/container/managed-kubernetes/v1"
	computeBase = "/v2.1"
	networkBase = "/v2.0"
)

// site holds the hosts of one region.
type site struct{ region, identity, compute, network, gen1, addons, gen2 string }

var sites = []site{
	{
		moscow, "infra.mail.ru:5000", "infra.mail.ru:8774", "infra.mail.ru:9696",
		"infra.mail.ru:9511", "mcs.mail.ru", "msk.cloud.vk.ru",
	},
	{
		kazakhstan, "kz.infra.mail.ru:5000", "kz.infra.mail.ru:8774", "kz.infra.mail.ru:9696",
		"kz.infra.mail.ru:9511", "kz.mcs.mail.ru", "kz.cloud.vk.ru",
	},
}

// origin is how a link to a host begins. A client that came in under another name than
// VK Cloud's own is led back there, since it would follow a link to the real cloud.
func origin(c *frame.Call, host string) string {
	switch {
	case underOwnHost(c):
		return "https://" + host
	case c.Request.TLS != nil:
		return "https://" + c.Request.Host
	}
	return "http://" + c.Request.Host
}

func underOwnHost(c *frame.Call) bool { return c.Host() == c.Route.Host }

func regionOf(c *frame.Call) string {
	if strings.HasPrefix(c.Host(), "kz.") {
		return kazakhstan
	}
	return moscow
}

func generationOf(c *frame.Call) generation {
	if under(c, gen2Base) {
		return gen2
	}
	return gen1
}

func under(c *frame.Call, base string) bool { return strings.HasPrefix(c.Request.URL.Path, base+"/") }

func (s *service) Routes() []frame.Route {
	routes := mount("msk.cloud.vk.com", "/infra/identity/v3", s.identityRoutes())
	routes = append(routes, mount("cloud.vk.ru", "/infra/identity/v3", s.identityRoutes())...)
	for _, at := range sites {
		routes = slices.Concat(routes,
			mount(at.identity, "/v3", s.identityRoutes()),
			mount(strings.Replace(at.identity, ":5000", ":35357", 1), "/v3", s.identityRoutes()),
			mount(at.compute, computeBase, computeRoutes()),
			mount(at.network, networkBase, networkRoutes()),
			mount(at.gen1, gen1Base, s.gen1TemplateRoutes(), s.gen1ClusterRoutes(), s.gen1GroupRoutes(), s.gen1NodeRoutes()),
			mount(at.addons, addonsBase, s.gen1AddonRoutes()),
			mount(at.gen2, gen2Base, s.gen2CatalogRoutes(), s.gen2ClusterRoutes(), s.gen2GroupRoutes(), s.gen2AddonRoutes()),
		)
	}
	return routes
}

func mount(host, base string, tables ...[]frame.Route) []frame.Route {
	routes := frame.On(host, slices.Concat(tables...)...)
	for i := range routes {
		routes[i].Pattern = strings.Replace(routes[i].Pattern, " ", " "+base, 1)
	}
	return routes
}

func (s *service) Authenticate(c *frame.Call) error {
	if err := s.world.Verify(c, c.Header("X-Auth-Token")); err != nil {
		return err
	}
	if c.Scope == "" && !isIdentity(c) {
		return frame.Errorf(http.StatusForbidden, "", "The token is not scoped to a project.")
	}
	if under(c, gen1Base) && c.Header("MCS-API-Version") != "container-infra 1.33" {
		return invalid("The header MCS-API-Version must be \"container-infra 1.33\".")
	}
	return nil
}

func (s *service) ClusterOf(c *frame.Call) string {
	body, _ := frame.Decode[struct { // most calls have no such body
		ClusterID string `json:"cluster_id"`
		Name      string `json:"name"`
	}](c)
	key := cmp.Or(c.Var("cluster"), c.Var("group"), c.Var("installed"), c.Query("cluster_id"), body.ClusterID)
	if found := s.byKey[key]; len(found) > 0 {
		return found[0].Name
	}
	return cmp.Or(c.Var("cluster"), body.Name)
}

type handler = func(*frame.Call) (frame.Reply, error)

// on serves a route about something that lookup finds.
func on[T any](lookup func(*frame.Call) (T, error), handle func(*frame.Call, T) (frame.Reply, error)) handler {
	return func(c *frame.Call) (frame.Reply, error) {
		target, err := lookup(c)
		if err != nil {
			return frame.Reply{}, err
		}
		return handle(c, target)
	}
}

// onBody is [on] for a route that takes a JSON body.
func onBody[T, R any](lookup func(*frame.Call) (T, error), handle func(*frame.Call, T, R) (frame.Reply, error)) handler {
	return on(lookup, func(c *frame.Call, target T) (frame.Reply, error) {
		req, err := frame.Decode[R](c)
		if err != nil {
			return frame.Reply{}, err
		}
		return handle(c, target, req)
	})
}
