package vkcs

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

func (s *service) gen1ClusterRoutes() []frame.Route {
	return []frame.Route{
		{Pattern: "GET /clusters/?", Handle: listGen1Clusters(s, (*cluster).gen1Summary), Empty: gen1ClusterList[gen1Summary]{Clusters: []gen1Summary{}}},
		{Pattern: "GET /clusters/detail", Handle: listGen1Clusters(s, (*cluster).gen1View), Empty: gen1ClusterList[gen1Summary]{Clusters: []gen1Summary{}}},
		{Pattern: "POST /clusters/?", Handle: on(frame.Decode[gen1ClusterRequest], s.createGen1Cluster)},
		{Pattern: "GET /clusters/{cluster}", Handle: on(s.findCluster, getGen1Cluster)},
		{Pattern: "PATCH /clusters/{cluster}", Handle: onBody(s.findCluster, s.patchGen1Cluster)},
		{Pattern: "PATCH /clusters/{cluster}/actions/upgrade", Handle: onBody(s.findCluster, s.upgradeGen1Cluster)},
		{Pattern: "POST /clusters/{cluster}/actions/?", Handle: onBody(s.findCluster, s.actOnGen1Cluster)},
		{Pattern: "DELETE /clusters/{cluster}", Handle: on(s.findCluster, s.deleteGen1Cluster)},
		{Pattern: "GET /clusters/{cluster}/cluster_security_policies", Handle: on(s.findCluster, s.listPolicies)},
		{Pattern: "GET /clusters/{cluster}/kube_config", Handle: on(s.findCluster, kubeconfig)},
	}
}

// gen1Settings are the create fields that come back as they were sent.
type gen1Settings struct {
	NetworkID            string   `json:"network_id"`
	SubnetID             string   `json:"subnet_id"`
	FloatingIPEnabled    *bool    `json:"floating_ip_enabled"`
	ClusterType          string   `json:"cluster_type"`
	Zone                 *string  `json:"availability_zone"`
	Zones                []string `json:"availability_zones"`
	PodsNetworkCIDR      string   `json:"pods_network_cidr"`
	LoadBalancerSubnetID string   `json:"loadbalancer_subnet_id"`
	ExternalNetworkID    *string  `json:"external_network_id"`
	APILBFIP             *string  `json:"api_lb_fip"`
	DNSDomain            string   `json:"dns_domain"`
	InsecureRegistries   []string `json:"insecure_registries"`
	SecurityPolicySync   bool     `json:"security_policy_sync_enabled"`
	RegistryAuthPassword string   `json:"registry_auth_password"`
	Keypair              *string  `json:"keypair"`
}

type gen1ClusterRequest struct {
	gen1Settings
	Name           string            `json:"name"`
	TemplateID     string            `json:"cluster_template_id"`
	MasterCount    int               `json:"master_count"`
	MasterFlavorID string            `json:"master_flavor_id"`
	Labels         map[string]string `json:"labels"`
}

type gen1Summary struct {
	UUID        string            `json:"uuid"`
	Name        string            `json:"name"`
	NewStatus   string            `json:"new_status"`
	Status      string            `json:"status"`
	TemplateID  string            `json:"cluster_template_id"`
	Labels      map[string]string `json:"labels"`
	MasterCount int               `json:"master_count"`
	NodeCount   int               `json:"node_count"`
}

type gen1View struct {
	gen1Summary
	gen1Settings
	StatusReason    *string  `json:"status_reason"`
	MasterFlavorID  string   `json:"master_flavor_id"`
	ProjectID       string   `json:"project_id"`
	StackID         string   `json:"stack_id"`
	COEVersion      string   `json:"coe_version"`
	APIAddress      *string  `json:"api_address"`
	APILBVIP        *string  `json:"api_lb_vip"`
	MasterAddresses []string `json:"master_addresses"`
	CreatedAt       string   `json:"created_at"`
	UpdatedAt       string   `json:"updated_at"`
}

type gen1ClusterList[V any] struct {
	Clusters []V    `json:"clusters"`
	Next     string `json:"next,omitempty"`
}

func (cl *cluster) gen1Summary(now time.Time) gen1Summary {
	r, _ := releaseOf(cl.Minor.at(now))
	p := cl.Phases.at(now)
	summary := gen1Summary{UUID: cl.ID, Name: cl.Name, NewStatus: p.Status, Status: p.Legacy, TemplateID: r.templateID(), Labels: cl.Labels, MasterCount: cl.Masters}
	for _, g := range cl.Groups {
		summary.NodeCount += g.Count.at(now)
	}
	return summary
}

func (cl *cluster) gen1View(now time.Time) gen1View {
	r, _ := releaseOf(cl.Minor.at(now))
	view := gen1View{
		gen1Summary: cl.gen1Summary(now), gen1Settings: *cl.Gen1,
		StatusReason: cl.statusReason(now), MasterFlavorID: cl.MasterFlavor.at(now), ProjectID: cl.Project,
		StackID: stableID("stack", cl.ID), COEVersion: r.full,
		CreatedAt: timestamp(cl.Created), UpdatedAt: timestamp(cl.Phases.at(now).From),
	}
	if view.NewStatus != provisioning {
		view.APIAddress, view.APILBVIP, view.MasterAddresses = new(cl.apiAddress()), new(internalIP), []string{internalIP}
	}
	return view
}

func (cl *cluster) statusReason(now time.Time) *string {
	if cl.status(now) == errored {
		return new("Resource CREATE failed: the masters did not report ready in time.")
	}
	for _, g := range cl.Groups {
		if n, ok := frame.Find(g.Nodes.Are(now, frame.Failed), func(n *frame.Node) bool { return n.Failure == frame.SoldOut }); ok {
			return new("No valid host was found. There is not enough capacity in " + n.Zone + " for node group " + g.Name + ".")
		}
	}
	return nil
}

func listGen1Clusters[V any](s *service, view func(*cluster, time.Time) V) handler {
	return func(c *frame.Call) (frame.Reply, error) {
		p, err := gen1Page(c, s.visible(c, s.clusters.All()), func(cl *cluster) string { return cl.ID })
		list := gen1ClusterList[V]{frame.Map(p.items, func(cl *cluster) V { return view(cl, c.Now) }), p.next(c)}
		return frame.JSON(http.StatusOK, list), err
	}
}

func getGen1Cluster(c *frame.Call, cl *cluster) (frame.Reply, error) {
	return frame.JSON(http.StatusOK, cl.gen1View(c.Now)), nil
}

// serviceLabels are the settings that the service adds to every cluster.
var serviceLabels = map[string]string{
	"calico_ipv4pool":          "10.100.0.0/16",
	"clean_volumes":            "false",
	"cloud_monitoring":         "false",
	"cluster_node_volume_type": "ceph-ssd",
	"etcd_volume_size":         "10",
	"fixed_network":            networkID,
	"fixed_subnet":             subnetID,
	"kube_log_level":           "0",
	"master_volume_size":       "50",
}

// keptLabels returns those of the labels that gen 1 stores.
func (s *service) keptLabels(labels map[string]string) map[string]string {
	kept := map[string]string{}
	for key, value := range labels {
		if _, known := serviceLabels[key]; known || !s.world.On(dropClusterLabels) {
			kept[key] = value
		}
	}
	return kept
}

func (s *service) newGen1Cluster(region string, req gen1ClusterRequest) (*cluster, error) {
	set := req.gen1Settings
	set.ClusterType = cmp.Or(set.ClusterType, "standard")
	zones := set.Zones
	switch {
	case set.ClusterType == "standard" && set.Zone != nil && len(zones) == 0:
		zones = []string{*set.Zone}
	case set.ClusterType == "regional" && set.Zone == nil && (len(zones) == 0 || len(zones) >= 3):
		if len(zones) == 0 {
			zones = slices.Clone(zonesOf[region][:min(3, len(zonesOf[region]))])
			set.Zones = zones
		}
	default:
		return nil, invalid("A standard cluster takes availability_zone. A regional one takes availability_zones, 3 or more.")
	}
	r, err := releaseByTemplate(req.TemplateID)
	err = cmp.Or(gen1.checkName(req.Name), err,
		unless(!r.deprecated, "Cluster template %s is deprecated.", r.templateName()),
		unless(set.FloatingIPEnabled != nil, "floating_ip_enabled is required."),
		unless(set.APILBFIP == nil || isIPv4(*set.APILBFIP), "api_lb_fip must be an IPv4 address."),
		checkNetwork(set.NetworkID, set.SubnetID, set.LoadBalancerSubnetID, *cmp.Or(set.ExternalNetworkID, new(""))))
	if err != nil {
		return nil, err
	}
	set.PodsNetworkCIDR = cmp.Or(set.PodsNetworkCIDR, serviceLabels["calico_ipv4pool"])
	set.LoadBalancerSubnetID = cmp.Or(set.LoadBalancerSubnetID, set.SubnetID)
	set.DNSDomain = cmp.Or(set.DNSDomain, "cluster.local")
	set.RegistryAuthPassword = cmp.Or(set.RegistryAuthPassword, "registry-secret-"+frame.RandomID(frame.Alphanum, 12))
	labels := maps.Clone(serviceLabels)
	labels["fixed_subnet"] = set.SubnetID
	maps.Copy(labels, s.keptLabels(req.Labels))
	id := gen1.newID()
	return &cluster{
		Generation: gen1, ID: id, UUID: id, Name: req.Name, Region: region, Zones: zones, Labels: labels, Gen1: &set,
		Masters: cmp.Or(req.MasterCount, 1), MasterFlavor: lagged[string]{New: cmp.Or(req.MasterFlavorID, defaultMasterFlavor.ID)},
		Minor: lagged[string]{New: r.minor},
	}, nil
}

func accepted(id string) frame.Reply {
	return frame.JSON(http.StatusAccepted, map[string]string{"uuid": id})
}

func (s *service) createGen1Cluster(c *frame.Call, req gen1ClusterRequest) (frame.Reply, error) {
	cl, err := s.newGen1Cluster(regionOf(c), req)
	if err != nil {
		return frame.Reply{}, err
	}
	return accepted(cl.ID), s.createCluster(c, cl)
}

type patchOp struct {
	Op, Path string
	Value    json.RawMessage
}

// applyPatch decodes each operation's value into the target that its path names.
func applyPatch(ops []patchOp, targets map[string]any) error {
	for _, op := range ops {
		target, ok := targets[op.Path]
		if !ok || op.Op != "replace" {
			return invalid("Cannot %s %q.", op.Op, op.Path)
		}
		if string(op.Value) == "null" || json.Unmarshal(op.Value, target) != nil {
			return invalid("The value of %s has the wrong type.", op.Path)
		}
	}
	return unless(len(ops) > 0, "The patch is empty.")
}

func (s *service) patchGen1Cluster(c *frame.Call, cl *cluster, ops []patchOp) (frame.Reply, error) {
	var labels map[string]string
	sync := cl.Gen1.SecurityPolicySync
	if err := cmp.Or(applyPatch(ops, map[string]any{"/labels": &labels, "/security_policy_sync_enabled": &sync}), s.admit(c, cl)); err != nil {
		return frame.Reply{}, err
	}
	if labels == nil {
		labels = cl.Labels
	}
	cl.Gen1.SecurityPolicySync = sync
	s.updateCluster(c, cl, s.keptLabels(labels))
	return accepted(cl.ID), nil
}

type gen1Upgrade struct {
	TemplateID string `json:"cluster_template_id"`
}

func (s *service) upgradeGen1Cluster(c *frame.Call, cl *cluster, req gen1Upgrade) (frame.Reply, error) {
	to, err := releaseByTemplate(req.TemplateID)
	if err != nil {
		return frame.Reply{}, err
	}
	return accepted(cl.ID), s.upgradeCluster(c, cl, to)
}

type gen1Action struct {
	Action  string
	Payload struct{ Flavor string }
}

func (s *service) actOnGen1Cluster(c *frame.Call, cl *cluster, req gen1Action) (frame.Reply, error) {
	switch req.Action {
	case "resize_masters":
		return accepted(cl.ID), s.resizeMasters(c, cl, req.Payload.Flavor)
	case "turn_on_cluster", "turn_off_cluster":
		return accepted(cl.ID), s.power(c, cl, req.Action == "turn_on_cluster")
	}
	return frame.Reply{}, invalid("Unknown action %q.", req.Action)
}

func (s *service) deleteGen1Cluster(c *frame.Call, cl *cluster) (frame.Reply, error) {
	return frame.JSON(http.StatusNoContent, nil), s.deleteCluster(c, cl)
}
