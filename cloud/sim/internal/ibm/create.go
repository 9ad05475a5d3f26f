package ibm

import (
	"cmp"
	"net/http"
	"net/netip"
	"regexp"
	"strings"
	"time"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

type classicClusterRequest struct {
	Name, DataCenter, MachineType, MasterVersion, Isolation string
	PrivateVLAN, PublicVLAN                                 string
	DefaultWorkerPoolName, OperatingSystem                  string
	PodSubnet, ServiceSubnet                                string
	DefaultWorkerPoolEntitlement                            string
	NoSubnet                                                bool
	WorkerNum                                               int
	DiskEncryption                                          *bool
	PublicServiceEndpoint                                   bool
	PrivateServiceEndpoint                                  bool `json:"privateSeviceEndpoint"` // misspelt by IBM
}

type vpcClusterRequest struct {
	Name, Provider, KubeVersion                  string
	PodSubnet, ServiceSubnet                     string
	DisablePublicServiceEndpoint                 bool
	DisableOutboundTrafficProtection             bool
	CosInstanceCRN, DefaultWorkerPoolEntitlement string
	NetworkPlugin, Offering                      string
	SecurityGroupIDs                             []string
	WorkerPool                                   struct {
		vpcPoolRequest
		HostPoolID string // any later pool says hostPool
	}
}

type createReply struct {
	ID        string   `json:"id,omitempty"`
	ClusterID string   `json:"clusterID,omitempty"`
	Warnings  warnings `json:"non_critical_errors"`
}

type warnings struct {
	IncidentID string      `json:"incidentID"`
	Items      []errorBody `json:"items"`
}

func (s *service) createClassicCluster(c *frame.Call) (frame.Reply, error) {
	req, err := frame.Decode[classicClusterRequest](c)
	if err != nil {
		return frame.Reply{}, err
	}
	cl := &cluster{
		Name: req.Name, Classic: true, PodSubnet: req.PodSubnet, ServiceSubnet: req.ServiceSubnet,
		Private: req.PrivateServiceEndpoint, Public: req.PublicServiceEndpoint || !req.PrivateServiceEndpoint,
		features: features{NoSubnet: req.NoSubnet},
	}
	first := classicPoolRequest{
		Name: req.DefaultWorkerPoolName, MachineType: req.MachineType, SizePerZone: req.WorkerNum, Isolation: req.Isolation,
		DiskEncryption: req.DiskEncryption, OperatingSystem: req.OperatingSystem,
		Zones: []attachment{{ID: req.DataCenter, PrivateVLAN: req.PrivateVLAN, PublicVLAN: req.PublicVLAN}},
	}
	first.Entitlement = req.DefaultWorkerPoolEntitlement
	if s.world.On(defaultPoolName) {
		first.Name = ""
	}
	if err := s.createCluster(c, cl, req.MasterVersion, first.pool()); err != nil {
		return frame.Reply{}, err
	}
	return frame.JSON(http.StatusCreated, createReply{ID: cl.ID, Warnings: warnings{IncidentID: c.ID}}), nil
}

func (s *service) createVPCCluster(c *frame.Call) (frame.Reply, error) {
	req, err := frame.Decode[vpcClusterRequest](c)
	switch {
	case err != nil:
		return frame.Reply{}, err
	case req.Provider != vpcProvider:
		return frame.Reply{}, invalid("The provider must be %s.", vpcProvider)
	case req.WorkerPool.VPCID == "":
		return frame.Reply{}, missing("workerPool.vpcID")
	}
	cl := &cluster{
		Name: req.Name, VPC: req.WorkerPool.VPCID, PodSubnet: req.PodSubnet, ServiceSubnet: req.ServiceSubnet,
		Private: true, Public: !req.DisablePublicServiceEndpoint,
		features: features{
			OutboundOpen: req.DisableOutboundTrafficProtection, COSInstance: req.CosInstanceCRN,
			NetworkPlugin: req.NetworkPlugin, Offering: req.Offering, SecurityGroups: req.SecurityGroupIDs,
		},
	}
	first := req.WorkerPool.pool()
	first.HostPool, first.Entitlement = req.WorkerPool.HostPoolID, req.DefaultWorkerPoolEntitlement
	if err := s.createCluster(c, cl, req.KubeVersion, first); err != nil {
		return frame.Reply{}, err
	}
	warning := errorBody{Code: "E49df", Type: "Provisioning", Description: "The cluster was ordered, but an optional step was left out."}
	return frame.JSON(http.StatusCreated, createReply{ClusterID: cl.ID, Warnings: warnings{c.ID, []errorBody{warning}}}), nil
}

func (s *service) createCluster(c *frame.Call, cl *cluster, version string, first *pool) error {
	if s.world.Fire(apiKeyRefused, cl.Name) {
		return frame.Errorf(http.StatusForbidden, "A0656", "You may not create the API key that the service needs in this region and resource group.")
	}
	cl.Account, cl.Group = c.Tenant, cmp.Or(c.Scope, groups(c.Tenant)[0].ID)
	first.Name = cmp.Or(first.Name, "default")
	if err := s.prepare(cl, version, first); err != nil {
		return err
	}
	if err := s.admit(cl, c.Now); err != nil {
		return err
	}
	takes := vpcMasterTime
	if cl.Classic {
		takes = classicMasterTime
	}
	cl.Request, cl.DeployFails = frame.Blank(c.Body), s.world.Fire(deployFailed, cl.Name)
	cl.Created, cl.Deployed = c.Now, c.Now.Add(s.world.Takes(frame.ClusterCreate, takes))
	cl.Healthy = cl.Deployed.Add(s.world.Scale(masterHealthLag))
	cl.preinstall()
	cl.addPool(first, c.Now)
	s.fill(cl, first, c.Now)
	s.clusters.Put(cl.ID, cl)

	r := request{Call: c, cluster: cl}
	r.record(nil, frame.Event{Action: "create"})
	r.record(first, frame.Event{Action: "create"})
	if s.world.Fire(create500, cl.Name) {
		return errInternal
	}
	if s.world.Fire(create409, cl.Name) {
		return errClusterExists
	}
	return nil
}

var errClusterExists = frame.Errorf(http.StatusConflict, "E0007",
	"A cluster with the same name already exists. Choose another name.")

var clusterName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9-]{0,34}$`)

// prepare checks a new cluster with its first pool, and fills in what IBM chooses.
func (s *service) prepare(cl *cluster, version string, first *pool) error {
	cl.OpenShift = strings.HasSuffix(version, openShift.suffix)
	switch {
	case cl.Name == "":
		return missing("name")
	case len(first.Zones) == 0 || first.Zones[0].ID == "":
		return missing("zone")
	case !clusterName.MatchString(cl.Name):
		return invalid("A cluster's name starts with a letter, and has at most 35 letters, digits and hyphens.")
	case first.Size*len(first.Zones) < cl.platform().minWorkers:
		return tooFewWorkers(cl)
	}
	home, err := zoneNamed(first.Zones[0].ID, cl.Classic)
	if err != nil {
		return err
	}
	if !cl.Classic && cl.VPC != home.vpc {
		return invalid("The VPC %q could not be found in %s.", cl.VPC, home.name)
	}
	if cl.Minor, err = cl.platform().offered(version); err != nil {
		return err
	}
	cl.ID, cl.Region, cl.DataCenter = frame.RandomID(frame.Alphanum, 20), home.name, home.id
	cl.PodSubnet, cl.ServiceSubnet = cmp.Or(cl.PodSubnet, "172.17.0.0/18"), cmp.Or(cl.ServiceSubnet, "172.21.0.0/16")
	return cmp.Or(checkCIDR("pod", cl.PodSubnet, 23), checkCIDR("service", cl.ServiceSubnet, 24),
		cl.check(cl), s.checkPool(cl, first))
}

func checkCIDR(what, cidr string, longest int) error {
	if prefix, err := netip.ParsePrefix(cidr); err != nil || prefix.Bits() > longest {
		return invalid("The %s subnet must be a CIDR block of at least /%d.", what, longest)
	}
	return nil
}

// admit checks a new cluster against the others in its region.
func (s *service) admit(cl *cluster, now time.Time) error {
	exists := func(test func(*cluster) bool) bool {
		return len(s.existing(now, func(other *cluster) bool {
			return other.Account == cl.Account && other.Region == cl.Region && test(other)
		})) > 0
	}
	switch {
	case exists(func(other *cluster) bool {
		return other.Name == cl.Name && (other.Group == cl.Group || !s.world.On(namePerGroup))
	}):
		return errClusterExists
	case cl.Classic && s.world.On(classicClosed) && !exists(func(other *cluster) bool { return other.Classic }):
		return frame.Errorf(http.StatusBadRequest, "E501e", "This account cannot create classic clusters in %s.", cl.Region)
	case s.world.Fire(frame.NoQuota, cl.Name):
		return invalid("The request would exceed the account's cluster quota in %s.", cl.Region)
	}
	return nil
}
