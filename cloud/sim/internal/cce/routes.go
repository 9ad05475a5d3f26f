package cce

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

const (
	projectPath = "/api/v3/projects/{project_id}"
	clusterPath = projectPath + "/clusters/{cluster_id}"
	poolPath    = clusterPath + "/nodepools/{nodepool_id}"
	nodePath    = clusterPath + "/nodes/{node_id}"
	addonPath   = "/api/v3/addons/{id}"
)

// call is a request together with what its credentials and its path have been found to mean.
type call struct {
	*frame.Call
	project *project
	cluster *cluster
	pool    *pool
}

// A handler returns the body of its route's usual answer.
type handler func(*call) (any, error)

// plainText is a body that is not JSON.
type plainText string

func (s *service) Routes() []frame.Route {
	var routes []frame.Route
	for _, host := range s.hosts {
		routes = slices.Concat(routes, frame.On(host, s.clusterRoutes()...),
			frame.On(host, s.addonRoutes()...), frame.On("{cluster_host}."+host, s.addonRoutes()...))
		routes = append(routes, s.neighbourRoutes(strings.TrimPrefix(host, "cce."))...)
	}
	for _, host := range s.iamHosts {
		routes = append(routes, frame.On(host,
			s.iamRoute("POST /v3/auth/tokens", frame.Login, s.createToken),
			s.iamRoute("GET /v3/auth/tokens", frame.Read, s.showToken),
			s.iamRoute("GET /v3/projects", frame.Read, s.listProjects),
			s.iamRoute("GET /v3/auth/projects", frame.Read, s.listProjects),
			s.iamRoute("GET /v3/auth/domains", frame.Read, s.listDomains),
			s.iamRoute("GET /v3/auth/catalog", frame.Read, s.showCatalog),
			s.iamRoute("POST /v3.0/OS-CREDENTIAL/securitytokens", frame.Login, s.createTemporaryKey),
		)...)
	}
	return routes
}

func (s *service) clusterRoutes() []frame.Route {
	kubeconfig := s.route("POST "+clusterPath+"/clustercert", 200, s.createCertificate)
	kubeconfig.Effect = frame.Read
	routes := []frame.Route{
		s.list("GET "+projectPath+"/clusters", s.listClusters),
		s.route("POST "+projectPath+"/clusters", 201, s.createCluster),
		s.route("GET "+projectPath+"/jobs/{job_id}", 200, s.showJob),
		s.route("GET "+projectPath+"/quotas", 200, s.showQuotas),
		s.route("GET "+clusterPath, 200, s.showCluster),
		s.route("PUT "+clusterPath, 200, s.updateCluster),
		s.route("DELETE "+clusterPath, 200, s.deleteCluster),
		s.route("POST "+clusterPath+"/operation/resize", 201, s.resizeCluster),
		s.route("POST "+clusterPath+"/operation/awake", 200, s.wakeCluster),
		s.route("PUT "+clusterPath+"/mastereip", 200, s.bindEIP),
		s.route("POST "+clusterPath+"/tags/create", 204, s.createTags),
		s.route("POST "+clusterPath+"/tags/delete", 204, s.deleteTags),
		s.route("GET /cce/v1/{project_id}/cce-cluster/{cluster_id}/tags", 200, s.showTags),
		kubeconfig,
		s.list("GET "+clusterPath+"/nodepools", s.listPools),
		s.route("POST "+clusterPath+"/nodepools", 201, s.locking(s.createPool)),
		s.route("GET "+poolPath, 200, s.showPool),
		s.route("PUT "+poolPath, 200, s.locking(s.updatePool)),
		s.route("DELETE "+poolPath, 200, s.locking(s.deletePool)),
		s.list("GET "+clusterPath+"/nodes", s.listNodes),
		s.route("GET "+nodePath, 200, s.showNode),
		s.route("DELETE "+nodePath, 200, s.locking(s.deleteNode)),
		s.route("POST "+clusterPath+"/nodes/reset", 200, s.locking(s.resetNodes)),
	}
	if s.name == otc {
		return append(routes, s.route("GET "+clusterPath+"/clustercert", 200, s.showCertificate))
	}
	const operation, snapshot = clusterPath + "/operation", "/api/v3.1/projects/{project_id}/clusters/{cluster_id}/operation/snapshot"
	return append(routes,
		s.route("POST "+poolPath+"/operation/scale", 202, s.locking(s.scalePool)),
		s.route("PUT "+clusterPath+"/nodepools/master/configuration", 200, s.configureMasters),
		s.route("GET "+clusterPath+"/upgradeinfo", 200, s.showUpgradeInfo),
		s.route("POST "+operation+"/upgradeworkflows", 201, s.createWorkflow),
		s.list("GET "+operation+"/upgradeworkflows", listTasks(workflowTask)),
		s.route("GET "+operation+"/upgradeworkflows/{task_id}", 200, showTask(workflowTask)),
		s.route("POST "+operation+"/precheck", 200, s.createPrecheck),
		s.list("GET "+operation+"/precheck/tasks", listTasks(precheckTask)),
		s.route("GET "+operation+"/precheck/tasks/{task_id}", 200, showTask(precheckTask)),
		s.route("POST "+snapshot, 200, s.createSnapshot),
		s.list("GET "+snapshot+"/tasks", listTasks(snapshotTask)),
		s.route("POST "+operation+"/upgrade", 200, s.granted(s.upgradeCluster)),
		s.route("POST "+operation+"/upgrade/retry", 200, s.granted(s.retryUpgrade)),
		s.list("GET "+operation+"/upgrade/tasks", s.granted(listTasks(upgradeTask))),
		s.route("GET "+operation+"/upgrade/tasks/{task_id}", 200, s.granted(showTask(upgradeTask))),
		s.route("POST "+operation+"/postcheck", 200, s.createPostcheck),
	)
}

func (s *service) addonRoutes() []frame.Route {
	return []frame.Route{
		s.list("GET /api/v3/addontemplates", s.listTemplates),
		s.list("GET /api/v3/addons", s.listAddons),
		s.route("POST /api/v3/addons", 201, s.installAddon),
		s.route("GET "+addonPath, 200, s.showAddon),
		s.route("PUT "+addonPath, 200, s.updateAddon),
		s.route("DELETE "+addonPath, 200, s.deleteAddon),
	}
}

func (s *service) list(pattern string, handle handler) frame.Route {
	route := s.route(pattern, http.StatusOK, handle)
	route.Empty = listOf[struct{}]("List", nil)
	return route
}

func (s *service) route(pattern string, status int, handle handler) frame.Route {
	return frame.Route{Pattern: pattern, Handle: func(fc *frame.Call) (frame.Reply, error) {
		c := &call{Call: fc}
		if err := s.resolve(c); err != nil {
			return frame.Reply{}, err
		}
		body, err := handle(c)
		if err != nil {
			return frame.Reply{}, err
		}
		if c.cluster != nil && c.Route.Effect == frame.Write {
			s.save(c.cluster)
		}
		reply := frame.JSON(status, body)
		if text, ok := body.(plainText); ok {
			reply = frame.Text(status, "application/json", string(text))
		}
		return reply.With("X-Request-Id", requestID(fc)), nil
	}}
}

func (s *service) iamRoute(pattern string, effect frame.Effect, handle func(*frame.Call) (frame.Reply, error)) frame.Route {
	return frame.Route{Pattern: pattern, Effect: effect, Handle: func(c *frame.Call) (frame.Reply, error) {
		known := slices.ContainsFunc(s.regions, func(r *region) bool { return slices.Contains(r.iam, c.Host()) })
		if c.Var("region") != "" && !known {
			return frame.Reply{}, noRoute()
		}
		return handle(c)
	}}
}

var clusterHostPattern = regexp.MustCompile(`^([0-9a-f-]{36})\.`)

// clusterInHost returns the cluster id of a per-cluster host, be it the cloud's own or an override.
func clusterInHost(c *frame.Call) string {
	if m := clusterHostPattern.FindStringSubmatch(c.Host()); m != nil {
		return m[1]
	}
	return c.Var("cluster_host")
}

// resolve checks the host and the project, and finds the cluster and the pool that the path names.
func (s *service) resolve(c *call) (err error) {
	region := s.region(c.Var("region"))
	if c.Var("region") != "" && (region == nil || !strings.HasSuffix(c.Host(), "."+region.domain)) || !s.published(c) {
		return noRoute()
	}
	c.project = s.project(c.Tenant, reference{ID: c.Scope})
	switch {
	case c.Scope == "":
		return badCredentials("the request is not scoped to a project")
	case c.project == nil || region != nil && c.project.region != region:
		return frame.Errorf(http.StatusForbidden, "APIGW.0310", "The project is unavailable in this region")
	case cmp.Or(c.Var("project_id"), c.Scope) != c.Scope:
		return refuse("CCE.01403001", "the credentials are not valid for project %s", c.Var("project_id"))
	}
	if id := c.Var("cluster_id"); id != "" {
		if c.cluster = s.find(c, id); c.cluster == nil {
			return notFound("cluster", id)
		}
	}
	if id := c.Var("nodepool_id"); id != "" {
		i := slices.IndexFunc(c.cluster.Pools, func(p *pool) bool { return p.ID == id && s.world.Visible(p.Created, c.Now) })
		if i < 0 {
			return notFound("nodepool", id)
		}
		c.pool = c.cluster.Pools[i]
	}
	return nil
}

// published reports whether the gateway knows the route on the host that was asked.
func (s *service) published(c *call) bool {
	id := clusterInHost(c.Call)
	switch {
	case !strings.Contains(c.Route.Pattern, " /api/v3/addon"):
		return id == ""
	case s.name == otc && s.fires(addonRoutesDown, s.ClusterOf(c.Call)):
		return false
	case id == "":
		return c.Route.Effect != frame.Write || !s.on(addonWritesPerCluster)
	}
	cl, ok := s.clusters.Get(id)
	return ok && s.advance(cl, c.Now) && !s.fires(addonRoute, cl.Name)
}

// locking refuses a change to pools or nodes that comes hard on the heels of another.
func (s *service) locking(handle handler) handler {
	return func(c *call) (any, error) {
		if c.Now.Before(c.cluster.LockedUntil) {
			return nil, refuse("CCE.01429002", "cluster %s is locked by another request", c.cluster.ID)
		}
		body, err := handle(c)
		if err == nil {
			c.cluster.LockedUntil = c.Now.Add(s.world.Scale(writeLock))
		}
		return body, err
	}
}

// ClusterOf looks in the path, then wherever the addon service may be told, then in a create request.
func (s *service) ClusterOf(c *frame.Call) string {
	body, _ := frame.Decode[request[addonSpec]](c) // most calls have no such body
	if cl, ok := s.clusters.Get(cmp.Or(c.Var("cluster_id"), s.addonClusterID(c, body.Spec.ClusterID))); ok {
		return cl.Name
	}
	if body.Kind == "Cluster" {
		return body.Metadata.Name
	}
	return ""
}

// decode reads a request and checks its envelope.
func decode[Spec any](c *call, kind string) (request[Spec], error) {
	req, err := frame.Decode[request[Spec]](c.Call)
	if err == nil && (req.Kind != kind || req.APIVersion != "v3") {
		err = frame.Errorf(http.StatusBadRequest, "", "kind must be %s and apiVersion v3", kind)
	}
	return req, err
}

// record logs a write to the call's cluster, or to its pool if it has one. It comes before a change of marker.
func (c *call) record(kind, name, id, action string, disruptive bool) {
	owner := c.cluster.owner()
	if c.pool != nil {
		owner = c.pool.owner()
	}
	c.Record(frame.Event{Cluster: c.cluster.Name, Kind: kind, Name: name, ID: id, Action: action, Owner: owner, Disruptive: disruptive})
}

func (c *call) recordCluster(action string, disruptive bool) {
	c.record("cluster", c.cluster.Name, c.cluster.ID, action, disruptive)
}
