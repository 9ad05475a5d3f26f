package oci

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

// cluster is one file of state: a cluster and all that belongs to it.
type cluster struct {
	// Rebuilds is how often the images had been rebuilt when new-patch last named this cluster.
	Rebuilds int `json:",omitempty"`

	Key, ID         string
	Tenancy, Region string
	lifetime
	Settings  clusterSettings
	Request   json.RawMessage // as the create was sent
	CreatedBy string          // a work request
	Failure   string          `json:",omitempty"` // why creation fails
	Pools     []*pool
	Addons    []*addon
	Work      []*work
}

func (cl *cluster) state() string {
	if w := cl.openWork(cl.ID, ""); w != nil {
		state, _ := w.stages()
		return state
	}
	switch {
	case !cl.live():
		return stateDeleted
	case cl.Failure != "":
		return stateFailed
	}
	return stateActive
}

func (cl *cluster) cni() string { return cl.Settings.PodNetworkOptions[0].CniType }

func (cl *cluster) livePools() []*pool { return frame.Where(cl.Pools, (*pool).live) }

func (cl *cluster) readyNodes(now time.Time) int {
	ready := 0
	for _, p := range cl.livePools() {
		ready += len(p.nodesThatAre(frame.Ready, now))
	}
	return ready
}

func (cl *cluster) view() clusterReply {
	view := clusterReply{
		ID: cl.ID, clusterSettings: cl.Settings, LifecycleState: cl.state(),
		AvailableUpgrades: upgradesFrom(cl.Settings.KubernetesVersion),
	}
	view.Options.OpenIDAuth = withoutKey(view.Options.OpenIDAuth, "configurationFile")
	view.Metadata.TimeCreated, view.Metadata.TimeDeleted = stamp(cl.Created), stamp(cl.Deleted)
	view.Metadata.CreatedByUserID, view.Metadata.CreatedByWorkRequestID = userID, cl.CreatedBy
	switch view.LifecycleState {
	case stateFailed:
		view.LifecycleDetails = cl.Failure
	case stateActive, stateUpdating:
		view.Endpoints.Private = fmt.Sprintf("%s:%d", hostAddress(cl.Settings.EndpointConfig.SubnetID, 0), portAPI)
		if *cl.Settings.EndpointConfig.IsPublicIPEnabled {
			view.Endpoints.Public = publicEndpoint
		}
	}
	return view
}

func (cl *cluster) summary() clusterReply {
	view := cl.view()
	view.KmsKeyID = nil
	return view
}

func (cl *cluster) event(action string) frame.Event {
	name := cl.Settings.Name
	return frame.Event{Cluster: name, Kind: "cluster", Name: name, ID: cl.ID, Action: action,
		Owner: cl.Settings.owner()}
}

func (s *service) findCluster(c *frame.Call, id string) (*cluster, error) {
	cl, err := s.holder(c, id)
	if err == nil && (cl.ID != id || !s.shows(cl.lifetime, c.Now)) {
		return nil, notFound()
	}
	return cl, err
}

// admitsChild refuses work on a pool or an addon unless the cluster can take it.
func (s *service) admitsChild(cl *cluster) error {
	w := cl.openWork(cl.ID, "")
	switch {
	case !cl.live():
		return notFound()
	case w != nil && (w.Operation != opClusterUpdate || s.world.On(variantClusterWideLock)):
		return s.busy(w)
	case cl.Failure != "":
		return frame.Errorf(http.StatusConflict, "IncorrectState", "The cluster is FAILED.")
	}
	return nil
}

// idleCluster returns the call's cluster if a write to it may start.
func (s *service) idleCluster(c *frame.Call) (*cluster, error) {
	cl, err := s.findCluster(c, c.Var("id"))
	if err != nil {
		return nil, err
	}
	if !cl.live() {
		return nil, notFound()
	}
	if w := cl.openWork(cl.ID, ""); w != nil {
		return nil, s.busy(w)
	}
	return cl, checkEtag(c, cl.view())
}

func (s *service) getCluster(c *frame.Call) (frame.Reply, error) {
	cl, err := s.findCluster(c, c.Var("id"))
	if err != nil {
		return frame.Reply{}, err
	}
	view := cl.view()
	etag := digest(view)
	if c.Query("shouldIncludeOidcConfigFile") == "true" {
		view.Options.OpenIDAuth = cl.Settings.Options.OpenIDAuth
	}
	reply, err := s.answerOne(c, view)
	return reply.With("etag", etag), err
}

func (s *service) listClusters(c *frame.Call) (frame.Reply, error) {
	compartment, err := compartmentAsked(c)
	if err != nil {
		return frame.Reply{}, err
	}
	name, state := asked(c, "name"), asked(c, "lifecycleState")
	return answerPage(s, c, frame.Where(s.holders(c, ""), func(cl *cluster) bool {
		return cl.Settings.CompartmentID == compartment && name(cl.Settings.Name) && state(cl.state()) &&
			s.shows(cl.lifetime, c.Now)
	}), (*cluster).summary)
}

func (s *service) createCluster(c *frame.Call) (frame.Reply, error) {
	if w, err := s.replay(c, s.holders(c, "")...); err != nil {
		return frame.Reply{}, err
	} else if w != nil {
		return accepted(c, w)
	}
	settings, err := frame.Decode[clusterSettings](c)
	if err != nil {
		return frame.Reply{}, err
	}
	if err := settings.complete(); err != nil {
		return frame.Reply{}, err
	}
	if !knownCompartment(c, settings.CompartmentID) {
		return frame.Reply{}, notFound()
	}
	if s.world.Fire(faultClusterLimit, settings.Name) {
		return frame.Reply{}, frame.Errorf(http.StatusBadRequest, "LimitExceeded",
			"The cluster limit for this tenancy has been exceeded.")
	}

	cl := newCluster(c.Tenant, regionOf(c), settings, c.Now)
	cl.Request = frame.Blank(c.Body)
	if settings.EndpointConfig.publicInPrivate() {
		cl.Failure = "A public IP address cannot be assigned in the endpoint's private subnet."
	} else if s.world.Fire(faultClusterFailure, settings.Name) {
		cl.Failure = "The control plane could not be provisioned."
	}
	w := cl.begin(opClusterCreate, cl.ID, c.Now, s.world.Takes(frame.ClusterCreate, 10*time.Minute))
	w.remember(c)
	cl.CreatedBy = w.ID
	s.save(cl)
	c.Record(cl.event("create"))
	return accepted(c, w)
}

func newCluster(tenancy, region string, settings clusterSettings, now time.Time) *cluster {
	settings.addDefaultTags(now)
	cl := &cluster{
		Key: frame.RandomID(frame.Alphanum, keyLength), Tenancy: tenancy, Region: region,
		lifetime: lifetime{Created: now}, Settings: settings,
	}
	cl.ID = cl.newID("cluster")
	cniAddon := "Flannel"
	if cl.cni() == vcnNative {
		cniAddon = "OciVcnIpNative"
	}
	for _, name := range []string{"CoreDNS", "KubeProxy", cniAddon} {
		kind, _ := addonKindNamed(name)
		cl.Addons = append(cl.Addons, &addon{Name: name, Installed: kind.latest(), Created: now, Preinstalled: true})
	}
	return cl
}

func (s *service) updateCluster(c *frame.Call) (frame.Reply, error) {
	cl, err := s.idleCluster(c)
	if err != nil {
		return frame.Reply{}, err
	}
	sent, err := frame.Decode[clusterSettings](c)
	if err != nil {
		return frame.Reply{}, err
	}
	current := cl.Settings
	if s.world.On(variantOptionsReplaced) && digest(sent.Options) != digest(clusterOptions{}) {
		options := &current.Options
		options.PersistentVolumes, options.ServiceLb, options.OpenIDAuth, options.OpenIDDiscovery = nil, nil, nil, nil
	}
	next, err := current.updated(sent)
	if err != nil {
		return frame.Reply{}, err
	}
	switch {
	case next.KubernetesVersion != cl.Settings.KubernetesVersion:
		if err := cl.checkWorkersFor(next.KubernetesVersion, c.Now); err != nil {
			return frame.Reply{}, err
		}
		return s.changeCluster(c, cl, next, "upgrade", 10*time.Minute)
	case next.owner() != cl.Settings.owner():
		return s.changeCluster(c, cl, next, "mark", 30*time.Second)
	}
	return s.changeCluster(c, cl, next, "update", time.Minute)
}

func (cl *cluster) checkWorkersFor(version string, now time.Time) error {
	for _, p := range cl.livePools() {
		for _, n := range p.liveNodes() {
			if n.launched() && n.State(now) != frame.Ready {
				return conflict("Cannot upgrade the cluster: node %s is not Ready.", n.ID)
			}
			if !poolCanRun(n.Version, version) {
				return invalid("Invalid kubernetes version: node %s would trail it by more than "+
					"three minor versions.", n.ID)
			}
		}
	}
	return nil
}

func (s *service) updateEndpoint(c *frame.Call) (frame.Reply, error) {
	cl, err := s.idleCluster(c)
	if err != nil {
		return frame.Reply{}, err
	}
	sent, err := frame.Decode[endpointConfig](c)
	if err != nil {
		return frame.Reply{}, err
	}
	next := cl.Settings
	next.EndpointConfig = new(*next.EndpointConfig)
	replace(&next.EndpointConfig.NsgIDs, sent.NsgIDs)
	replace(&next.EndpointConfig.IsPublicIPEnabled, sent.IsPublicIPEnabled)
	replace(&next.EndpointConfig.SecurityAttributes, sent.SecurityAttributes)
	if err := cmp.Or(checkGroups("nsgIds", sent.NsgIDs), next.checkFeatures()); err != nil {
		return frame.Reply{}, err
	}
	if next.EndpointConfig.publicInPrivate() {
		return frame.Reply{}, invalid("Invalid isPublicIpEnabled: the endpoint's subnet is private.")
	}
	return s.changeCluster(c, cl, next, "update", 2*time.Minute)
}

func (s *service) changeCluster(
	c *frame.Call, cl *cluster, next clusterSettings, action string, takes time.Duration,
) (frame.Reply, error) {
	w := cl.begin(opClusterUpdate, cl.ID, c.Now, s.world.Takes("cluster-"+action, takes))
	w.Next = &next
	s.save(cl)
	c.Record(cl.event(action))
	return accepted(c, w)
}

func (s *service) deleteCluster(c *frame.Call) (frame.Reply, error) {
	cl, err := s.idleCluster(c)
	if err != nil {
		return frame.Reply{}, err
	}
	w := cl.begin(opClusterDelete, cl.ID, c.Now, s.world.Takes("cluster-delete", 5*time.Minute))
	s.save(cl)
	event := cl.event("delete")
	event.Disruptive = cl.readyNodes(c.Now) > 0
	c.Record(event)
	return accepted(c, w)
}

func (cl *cluster) finishWork(w *work) {
	w.Finished = w.Due
	switch {
	case w.Operation == opClusterDelete:
		cl.remove(w.Due)
	case w.Next != nil:
		cl.Settings, w.Next = *w.Next, nil
	case cl.Failure != "":
		w.fail(w.Due, genericWorkError, cl.Failure)
	}
}

// remove ends the cluster and all that it holds.
func (cl *cluster) remove(at time.Time) {
	cl.Deleted, cl.Addons = at, nil
	for _, p := range cl.livePools() {
		p.remove(at)
	}
	cl.abandonWork(at, func(*work) bool { return true })
}

func (cl *cluster) abandonWork(at time.Time, match func(*work) bool) {
	for _, w := range cl.Work {
		if w.open() && match(w) {
			w.fail(at, genericWorkError, "The resource was deleted.")
			w.Finished = at
		}
	}
}

func (s *service) kubeconfig(c *frame.Call) (frame.Reply, error) {
	cl, err := s.findCluster(c, c.Var("id"))
	if err != nil {
		return frame.Reply{}, err
	}
	sent, err := frame.Decode[struct{ TokenVersion, Endpoint string }](c)
	if err != nil {
		return frame.Reply{}, err
	}
	view := cl.view()
	server := view.Endpoints.Public
	if sent.Endpoint == "PRIVATE_ENDPOINT" {
		server = view.Endpoints.Private
	}
	switch {
	case view.Endpoints.Private == "":
		return frame.Reply{}, frame.Errorf(http.StatusConflict, "IncorrectState", "The cluster is %s.",
			view.LifecycleState)
	case !slices.Contains([]string{"", "2.0.0"}, sent.TokenVersion):
		return frame.Reply{}, invalid("Invalid tokenVersion.")
	case server == "" || !slices.Contains([]string{"", "PUBLIC_ENDPOINT", "PRIVATE_ENDPOINT"}, sent.Endpoint):
		return frame.Reply{}, invalid("Invalid endpoint: the cluster has no such endpoint.")
	}
	config := fmt.Sprintf(kubeconfigTemplate, cl.Key, server, cl.ID, cl.Region, frame.KubeCredentials(cl.ID).CA)
	return frame.Text(http.StatusOK, "application/x-yaml", config).With("opc-request-id", c.ID), nil
}

// Oracle's kubeconfig holds no credential, only the command that mints one.
const kubeconfigTemplate = `apiVersion: v1
kind: Config
current-context: context-%[1]s
clusters:
- name: cluster-%[1]s
  cluster:
    server: https://%[2]s
    certificate-authority-data: %[5]s
contexts:
- name: context-%[1]s
  context:
    cluster: cluster-%[1]s
    user: user-%[1]s
users:
- name: user-%[1]s
  user:
    exec:
      apiVersion: client.authentication.k8s.io/v1beta1
      command: oci
      args: [ce, cluster, generate-token, --cluster-id, %[3]s, --region, %[4]s]
`
