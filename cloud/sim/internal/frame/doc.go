// Package frame holds what all the simulators share: routing, time, state,
// tokens, nodes, faults and the /_sim routes.
//
// A cloud plugs in with a [Cloud], listed in cloud/sim/clouds.go, whose Start
// returns its [Service]:
//
//	func Cloud() frame.Cloud {
//		return frame.Cloud{Name: "acme", Env: env, Faults: faults, Start: start}
//	}
//
//	func start(w *frame.World) (frame.Service, error) {
//		clusters, err := frame.Open[cluster](w, "clusters")
//		return &service{world: w, clusters: clusters}, err
//	}
//
//	func (s *service) Routes() []frame.Route {
//		return frame.On("k8s.{region}.acme.example",
//			frame.Route{Pattern: "POST /login", Effect: frame.Login, Handle: s.login},
//			frame.Route{Pattern: "GET /clusters/?", Handle: s.list, Empty: list{}},
//			frame.Route{Pattern: "POST /clusters/{id}:upgrade", Handle: s.upgrade},
//		)
//	}
//
//	func (s *service) upgrade(c *frame.Call) (frame.Reply, error) {
//		req, err := frame.Decode[upgradeRequest](c)
//		if err != nil {
//			return frame.Reply{}, err
//		}
//		cl, ok := s.clusters.Get(c.Var("id"))
//		if !ok || cl.Tenant != c.Tenant {
//			return frame.Reply{}, frame.Errorf(404, "NoSuchCluster", "no cluster %s", c.Var("id"))
//		}
//		cl.Wanted, cl.UpgradedAt = req.Version, c.Now.Add(s.world.Takes("cluster-upgrade", 20*time.Minute))
//		s.clusters.Put(cl.ID, cl)
//		c.Record(frame.Event{Cluster: cl.Name, Kind: "cluster", Name: cl.Name, ID: cl.ID, Action: "upgrade", Owner: cl.Owner})
//		return frame.JSON(202, view(cl, c.Now)), nil
//	}
//
// A call passes through: routing, latency and delay faults, the rate limit,
// Authenticate, the faults that strike before acting, the handler, and the
// faults that strike after it has acted. Every error, the frame's and the
// handler's alike, reaches the wire through the service's Render.
//
// Each cloud has one lock. Handlers, ClusterOf, Resources and Drift run under
// it, and replies are encoded before it is released. Authenticate and Render
// run outside it and must not touch a [Store]. Every method of [World] is safe
// on either side.
//
// A service that is also a [KubeService] gets a Kubernetes API for each of its
// clusters, with the nodes that it lists. The kube_*.go files play that.
//
// Nothing runs in the background. Store the time at which something will have
// happened, and compare it with [Call.Now].
package frame
