package ibm

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

// dateLayout is not RFC 3339: the offset has no colon.
const dateLayout = "2006-01-02T15:04:05-0700"

// clusterSummary is an entry of a v2 list, and a part of every other view.
type clusterSummary struct {
	ID                string   `json:"id"`
	Name              string   `json:"name"`
	Region            string   `json:"region"`
	Location          string   `json:"location"`
	Provider          string   `json:"provider,omitempty"`
	ResourceGroup     string   `json:"resourceGroup"`
	ResourceGroupName string   `json:"resourceGroupName"`
	CreatedDate       string   `json:"createdDate"`
	Type              string   `json:"type"`
	State             string   `json:"state"`
	Status            string   `json:"status"`
	MasterKubeVersion string   `json:"masterKubeVersion"`
	TargetVersion     string   `json:"targetVersion"`
	VersionEOS        string   `json:"versionEOS"`
	WorkerCount       int      `json:"workerCount"`
	WorkerZones       []string `json:"workerZones"`
	PodSubnet         string   `json:"podSubnet"`
	ServiceSubnet     string   `json:"serviceSubnet"`
	ImageSecurity     bool     `json:"imageSecurityEnabled"`
	// Addons is null unless a v1 read asks to show resources.
	Addons []addonRef `json:"addons"`
}

type masterView struct {
	State  string `json:"masterState"`
	Status string `json:"masterStatus"`
	Health string `json:"masterHealth"`
}

type endpointsView struct {
	PublicEnabled  bool   `json:"publicServiceEndpointEnabled"`
	PublicURL      string `json:"publicServiceEndpointURL"`
	PrivateEnabled bool   `json:"privateServiceEndpointEnabled"`
	PrivateURL     string `json:"privateServiceEndpointURL"`
}

type flatCluster struct {
	clusterSummary
	masterView
	endpointsView
	CRN               string        `json:"crn"`
	DataCenter        string        `json:"dataCenter"`
	ServerURL         string        `json:"serverURL"`
	IngressHostname   string        `json:"ingressHostname"`
	IngressSecretName string        `json:"ingressSecretName"`
	KeyProtect        bool          `json:"keyProtectEnabled"`
	VLANs             []vlanSubnets `json:"vlans"`
}

type nestedCluster struct {
	clusterSummary
	CRN        string        `json:"crn"`
	Datacenter string        `json:"datacenter"`
	VPCs       []string      `json:"vpcs"`
	MasterURL  string        `json:"masterURL"`
	Ingress    ingressView   `json:"ingress"`
	Lifecycle  masterView    `json:"lifecycle"`
	Endpoints  endpointsView `json:"serviceEndpoints"`
	featuresView
}

type ingressView struct {
	Hostname   string `json:"hostname"`
	SecretName string `json:"secretName"`
	Status     string `json:"status"`
	Message    string `json:"message"`
}

func (s *service) summary(cl *cluster, now time.Time) clusterSummary {
	home, _ := frame.Find(regions, func(r region) bool { return r.name == cl.Region })
	kind := cl.platform()
	v := clusterSummary{
		ID: cl.ID, Name: cl.Name, Region: cl.Region, Location: home.metro, Provider: vpcProvider,
		ResourceGroup: cl.Group, CreatedDate: cl.Created.UTC().Format(dateLayout), Type: kind.name,
		MasterKubeVersion: kind.masterBuild(cl.Minor), TargetVersion: kind.masterBuild(cl.Minor),
		WorkerCount: len(cl.workers().Live()), WorkerZones: cl.zoneNames(),
		PodSubnet: cl.PodSubnet, ServiceSubnet: cl.ServiceSubnet, ImageSecurity: cl.ImageSecurity,
	}
	v.State, v.Status = cl.state(now)
	if cl.Classic {
		v.Provider = "classic"
	}
	if cl.masterUp(now) {
		v.ResourceGroupName = groupName(cl.Account, cl.Group)
	}
	if cl.Upgrade != nil {
		v.TargetVersion = kind.masterBuild(cl.Upgrade.Minor)
		if v.MasterKubeVersion += " --> "; s.world.On(pendingShort) {
			v.MasterKubeVersion = ""
		}
		v.MasterKubeVersion += v.TargetVersion + " (pending)"
	}
	return v
}

var masterStatuses = map[string]string{
	"deploying":     "Deploy in progress.",
	"deployed":      "Ready",
	"deploy_failed": "The master could not be deployed. Contact IBM Cloud support.",
	"updating":      "Version update in progress.",
	"deleting":      "Delete in progress.",
}

func (s *service) master(cl *cluster, now time.Time) masterView {
	v := masterView{State: cl.masterState(now)}
	if v.Status = masterStatuses[v.State]; cl.masterUp(now) && frame.Passed(cl.Healthy, now) {
		v.Health = "normal"
	}
	if v.State == "deployed" && v.Health != "" && s.world.On(masterWarning) {
		v.Status = "The master is approaching its allotted memory resource limit (93%)."
	}
	return v
}

func (cl *cluster) url(private bool) string {
	if private {
		return fmt.Sprintf("https://%s.private.%s.containers.example:30101", cl.ID, cl.Region)
	}
	return fmt.Sprintf("https://%s.%s.containers.example:30101", cl.ID, cl.Region)
}

func (s *service) nested(cl *cluster, now time.Time) nestedCluster {
	v := nestedCluster{
		clusterSummary: s.summary(cl, now), CRN: cl.crn(), Datacenter: cl.DataCenter, Lifecycle: s.master(cl, now),
		Endpoints: endpointsView{PublicEnabled: cl.Public, PrivateEnabled: cl.Private}, featuresView: cl.view(cl),
	}
	if !cl.Classic {
		v.VPCs = []string{cl.VPC}
	}
	if !cl.masterUp(now) {
		return v
	}
	if v.MasterURL = cl.url(!cl.Public); cl.Public {
		v.Endpoints.PublicURL = cl.url(false)
	}
	if cl.Private {
		v.Endpoints.PrivateURL = cl.url(true)
	}
	if len(cl.workers().Are(now, frame.Ready)) > 0 {
		v.Ingress = ingressView{Hostname: cl.Name + "." + cl.Region + ".containers.example", SecretName: cl.Name, Status: "healthy"}
	}
	return v
}

// flat is v1's view, which knows little of a VPC cluster.
func (s *service) flat(cl *cluster, now time.Time) flatCluster {
	n := s.nested(cl, now)
	n.Provider = ""
	if !cl.Classic {
		return flatCluster{clusterSummary: n.clusterSummary, CRN: n.CRN}
	}
	return flatCluster{
		clusterSummary: n.clusterSummary, masterView: n.Lifecycle, endpointsView: n.Endpoints,
		CRN: n.CRN, DataCenter: n.Datacenter, ServerURL: n.MasterURL, KeyProtect: n.Features.KeyProtect,
		IngressHostname: n.Ingress.Hostname, IngressSecretName: n.Ingress.SecretName,
	}
}

func (s *service) listed(c *frame.Call, classic bool) []*cluster {
	return s.existing(c.Now, func(cl *cluster) bool {
		return cl.Account == c.Tenant && cl.Classic == classic && (c.Scope == "" || c.Scope == cl.Group) && s.world.Visible(cl.Created, c.Now)
	})
}

func (s *service) listClustersV1(c *frame.Call) (frame.Reply, error) {
	return ok(each(s.listed(c, true), func(cl *cluster) flatCluster { return s.flat(cl, c.Now) }))
}

func (s *service) listClassicClusters(c *frame.Call) (frame.Reply, error) {
	return ok(each(s.listed(c, true), func(cl *cluster) clusterSummary { return s.summary(cl, c.Now) }))
}

func (s *service) listVPCClusters(c *frame.Call) (frame.Reply, error) {
	if !gen2(c) {
		return ok([]clusterSummary{})
	}
	return ok(each(s.listed(c, false), func(cl *cluster) clusterSummary { return s.summary(cl, c.Now) }))
}

func (s *service) getClusterV1(r *request) (frame.Reply, error) {
	v := s.flat(r.cluster, r.Now)
	if r.Query("showResources") == "true" {
		v.Addons = each(s.shownAddons(r), func(a *addon) addonRef { return addonRef{Name: a.Name, Version: a.Version} })
		v.VLANs = r.cluster.vlanSubnets()
	}
	return ok(v)
}

func (s *service) getCluster(r *request) (frame.Reply, error) {
	if r.cluster.Classic && r.Request.URL.Query().Has("v1-compatible") {
		return s.getClusterV1(r)
	}
	return ok(s.nested(r.cluster, r.Now))
}

func (s *service) deleteCluster(r *request) (frame.Reply, error) {
	cl := r.cluster
	if cl.deleting() {
		if s.world.On(secondDelete404) {
			return frame.Reply{}, errNoCluster
		}
		return status(http.StatusNoContent, nil)
	}
	if _, err := strconv.ParseBool(cmp.Or(r.Query("deleteResources"), "false")); err != nil {
		return frame.Reply{}, invalid("The parameter deleteResources must be true or false.")
	}
	takes := s.world.Takes("cluster-delete", clusterDeleteTime)
	cl.Gone = r.Now.Add(takes)
	r.record(nil, frame.Event{Action: "delete", Disruptive: cl.workers().Shrink(0, r.Now, takes)})
	return status(http.StatusNoContent, nil)
}
