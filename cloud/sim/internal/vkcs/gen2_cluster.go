package vkcs

import (
	"cmp"
	"maps"
	"net/netip"
	"time"

	"github.com/google/uuid"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

func (s *service) gen2ClusterRoutes() []frame.Route {
	power := func(turnOn bool) handler {
		return on(s.findCluster, func(c *frame.Call, cl *cluster) (frame.Reply, error) { return done, s.power(c, cl, turnOn) })
	}
	return []frame.Route{
		{Pattern: "GET /clusters", Handle: s.listGen2Clusters, Empty: gen2ClusterList{Clusters: []gen2View{}}},
		{Pattern: "POST /clusters", Handle: on(frame.Decode[gen2ClusterRequest], s.createGen2Cluster)},
		{Pattern: "GET /clusters/{cluster}", Handle: on(s.findCluster, s.getGen2Cluster)},
		{Pattern: "PATCH /clusters/{cluster}:upgrade", Handle: onBody(s.findCluster, s.upgradeGen2Cluster)},
		{Pattern: "PATCH /clusters/{cluster}:update", Handle: onBody(s.findCluster, s.labelGen2Cluster)},
		{Pattern: "POST /clusters/{cluster}:scaleControlPlane", Handle: onBody(s.findCluster, s.resizeGen2Masters)},
		{Pattern: "PATCH /clusters/{cluster}/listener", Handle: onBody(s.findCluster, s.setAllowList)},
		{Pattern: "GET /clusters/{cluster}/security_policy", Handle: on(s.findCluster, s.listPolicies)},
		{Pattern: "POST /clusters/{cluster}/turn_on", Handle: power(true)},
		{Pattern: "POST /clusters/{cluster}/turn_off", Handle: power(false)},
		{Pattern: "DELETE /clusters/{cluster}", Handle: on(s.findCluster, s.deleteGen2Cluster)},
		{Pattern: "POST /clusters/{cluster}/kube_config", Effect: frame.Read, Handle: on(s.findCluster, kubeconfig)},
	}
}

// gen2Settings are the create fields that come back as they were sent.
type gen2Settings struct {
	Description        string   `json:"description"`
	InsecureRegistries []string `json:"insecure_registries"`
	Deployment         struct {
		Zonal      *zonalDeployment `json:"zonal_deployment,omitempty"`
		MultiZonal *struct {
			Zones []string `json:"zones"`
		} `json:"multi_zonal_deployment,omitempty"`
	} `json:"deployment_type"`
	Network struct {
		Plugin struct {
			Calico *podNetwork `json:"calico,omitempty"`
			Cilium *podNetwork `json:"cilium,omitempty"`
		} `json:"plugin"`
		Engine struct {
			Sprut sprutEngine `json:"sprut_engine"`
		} `json:"engine"`
	} `json:"network_config"`
	LoadBalancer struct {
		Octavia struct {
			SubnetID     string   `json:"loadbalancer_subnet_id"`
			PublicIP     bool     `json:"enable_public_ip"`
			AllowedCIDRs []string `json:"allowed_cidrs"`
		} `json:"octavia_engine"`
	} `json:"load_balancer_config"`
}

type zonalDeployment struct {
	Zone string `json:"zone"`
}

type podNetwork struct {
	CIDR string `json:"pods_ipv4_cidr"`
}

type sprutEngine struct {
	NetworkID         string `json:"network_id"`
	SubnetID          string `json:"subnet_id"`
	ExternalNetworkID string `json:"external_network_id"`
}

type vmEngine struct {
	Nova flavorRef `json:"nova_engine"`
}

type masterSpec struct {
	Engine   vmEngine `json:"engine"`
	Replicas int      `json:"replicas"`
}

type gen2Identity struct {
	ProjectID string            `json:"project_id"`
	UUID      string            `json:"uuid"`
	Name      string            `json:"name"`
	Version   string            `json:"version"`
	Labels    map[string]string `json:"labels"`
}

type gen2ClusterRequest struct {
	gen2Identity
	gen2Settings
	Master masterSpec `json:"master_spec"`
}

type gen2View struct {
	ID string `json:"id"`
	gen2Identity
	gen2Settings
	Master struct {
		Engine   vmEngine `json:"vm_engine"`
		Replicas int      `json:"replicas"`
	} `json:"master"`
	Status     string          `json:"status"`
	CreatedAt  string          `json:"created_at"`
	APIAddress string          `json:"api_address"`
	ExternalIP string          `json:"external_ip"`
	InternalIP string          `json:"internal_ip"`
	Groups     []gen2GroupView `json:"node_groups"`
	Baremetal  []named         `json:"baremetal_groups,omitempty"`
}

type gen2ClusterList struct {
	Clusters []gen2View `json:"clusters"`
	Token    string     `json:"next_page_token"`
}

func (s *service) gen2View(cl *cluster, now time.Time) gen2View {
	r, _ := releaseOf(cl.Minor.at(now))
	view := gen2View{
		ID: cl.ID, gen2Identity: gen2Identity{cl.Project, cl.UUID, cl.Name, r.full, cl.Labels}, gen2Settings: *cl.Gen2,
		Status: cl.status(now), CreatedAt: timestamp(cl.Created), Groups: gen2GroupViews(cl, s.visibleGroups(cl, now), now),
	}
	view.Master.Engine.Nova.FlavorID, view.Master.Replicas = cl.MasterFlavor.at(now), cl.Masters
	if s.world.On(otherResources) {
		view.Baremetal = []named{{stableID("bare metal", cl.ID), "metal"}}
	}
	if view.Status != provisioning {
		view.APIAddress, view.InternalIP = cl.apiAddress(), internalIP
		if cl.Gen2.LoadBalancer.Octavia.PublicIP {
			view.ExternalIP = externalIP
		}
	}
	return view
}

func (s *service) listGen2Clusters(c *frame.Call) (frame.Reply, error) {
	p, err := gen2Page(c, s.visible(c, s.clusters.All()), func(cl *cluster) string { return cl.ID })
	list := gen2ClusterList{frame.Map(p.items, func(cl *cluster) gen2View { return s.gen2View(cl, c.Now) }), p.token()}
	return s.gen2Reply(list), cmp.Or(checkProject(c, c.Query("project_id")), err)
}

func (s *service) getGen2Cluster(c *frame.Call, cl *cluster) (frame.Reply, error) {
	return s.gen2Reply(s.gen2View(cl, c.Now)), nil
}

func checkClusterLabels(labels map[string]string) error {
	for key, value := range labels {
		if key == "" || len(key) > 63 || len(value) > 63 {
			return invalid("Label %q must have a key, and at most 63 characters in its key and its value.", key)
		}
	}
	return nil
}

func checkCIDRs(cidrs ...string) error {
	for _, cidr := range cidrs {
		if _, err := netip.ParsePrefix(cidr); err != nil {
			return invalid("%q is not a CIDR.", cidr)
		}
	}
	return nil
}

func newGen2Cluster(region string, req gen2ClusterRequest) (*cluster, error) {
	set := req.gen2Settings
	var zones []string
	switch zonal, multi := set.Deployment.Zonal, set.Deployment.MultiZonal; {
	case zonal != nil && multi == nil:
		zones = []string{zonal.Zone}
	case zonal == nil && multi != nil && len(multi.Zones) == 3:
		zones = multi.Zones
	default:
		return nil, invalid("deployment_type needs either zonal_deployment, or multi_zonal_deployment with three zones.")
	}
	plugin, sprut, octavia := set.Network.Plugin, set.Network.Engine.Sprut, set.LoadBalancer.Octavia
	if (plugin.Calico == nil) == (plugin.Cilium == nil) {
		return nil, invalid("network_config.plugin needs either calico or cilium.")
	}
	id := cmp.Or(req.UUID, frame.UUID())
	r, err := gen2Release(req.Version)
	err = cmp.Or(gen2.checkName(req.Name), err,
		unless(uuid.Validate(id) == nil, "uuid %q is not a UUID.", id),
		unless(len(set.Description) <= 256, "description has at most 256 characters."),
		checkClusterLabels(req.Labels),
		checkCIDRs(cmp.Or(plugin.Calico, plugin.Cilium).CIDR), checkCIDRs(octavia.AllowedCIDRs...),
		checkNetwork(sprut.NetworkID, sprut.SubnetID, octavia.SubnetID, sprut.ExternalNetworkID),
		unless(!octavia.PublicIP || sprut.ExternalNetworkID != "", "A public IP needs external_network_id."))
	return &cluster{
		Generation: gen2, ID: gen2.newID(), UUID: id, Name: req.Name, Region: region, Zones: zones, Labels: withLabels(nil, req.Labels), Gen2: &set,
		Masters: req.Master.Replicas, MasterFlavor: lagged[string]{New: req.Master.Engine.Nova.FlavorID}, Minor: lagged[string]{New: r.minor},
	}, err
}

// withLabels returns a new map that holds more over base.
func withLabels(base, more map[string]string) map[string]string {
	merged := map[string]string{}
	maps.Copy(merged, base)
	maps.Copy(merged, more)
	return merged
}

func (s *service) createGen2Cluster(c *frame.Call, req gen2ClusterRequest) (frame.Reply, error) {
	cl, err := newGen2Cluster(regionOf(c), req)
	if err = cmp.Or(checkProject(c, req.ProjectID), err); err != nil {
		return frame.Reply{}, err
	}
	return created("id", cl.ID), s.createCluster(c, cl)
}

// gen2Change holds the fields of the requests that change a cluster.
type gen2Change struct {
	TargetVersion string            `json:"target_version"`
	Labels        map[string]string `json:"labels"`
	Master        masterSpec        `json:"master_spec"`
	AllowedCIDRs  []string          `json:"allowed_cidrs"`
}

func (s *service) upgradeGen2Cluster(c *frame.Call, cl *cluster, req gen2Change) (frame.Reply, error) {
	to, err := gen2Release(req.TargetVersion)
	if err != nil {
		return frame.Reply{}, err
	}
	return created("id", cl.ID), s.upgradeCluster(c, cl, to)
}

func (s *service) labelGen2Cluster(c *frame.Call, cl *cluster, req gen2Change) (frame.Reply, error) {
	if err := cmp.Or(checkClusterLabels(req.Labels), s.admit(c, cl)); err != nil {
		return frame.Reply{}, err
	}
	var kept map[string]string
	if s.world.On(mergeLabels) {
		kept = cl.Labels
	}
	s.updateCluster(c, cl, withLabels(kept, req.Labels))
	return done, nil
}

func (s *service) resizeGen2Masters(c *frame.Call, cl *cluster, req gen2Change) (frame.Reply, error) {
	if cmp.Or(req.Master.Replicas, cl.Masters) != cl.Masters {
		return frame.Reply{}, invalid("The number of masters cannot be changed.")
	}
	return done, s.resizeMasters(c, cl, req.Master.Engine.Nova.FlavorID)
}

func (s *service) setAllowList(c *frame.Call, cl *cluster, req gen2Change) (frame.Reply, error) {
	if err := cmp.Or(checkCIDRs(req.AllowedCIDRs...), s.admit(c, cl)); err != nil {
		return frame.Reply{}, err
	}
	cl.Gen2.LoadBalancer.Octavia.AllowedCIDRs = req.AllowedCIDRs
	s.updateCluster(c, cl, cl.Labels)
	return done, nil
}

func (s *service) deleteGen2Cluster(c *frame.Call, cl *cluster) (frame.Reply, error) {
	return done, s.deleteCluster(c, cl)
}
