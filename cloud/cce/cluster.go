package cce

import (
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/spec"
)

const (
	phaseAvailable = "Available"
	phaseUpgrading = "Upgrading"
)

// object is the envelope of a cluster, a pool or an addon, as it is written.
type object[S any] struct {
	Kind       string   `json:"kind,omitempty"`
	APIVersion string   `json:"apiVersion,omitempty"`
	Metadata   metadata `json:"metadata,omitzero"`
	Spec       S        `json:"spec"`
}

type metadata struct {
	Name        string            `json:"name,omitempty"`
	UID         string            `json:"uid,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
	Created     string            `json:"creationTimestamp,omitempty"`
	Updated     string            `json:"updateTimestamp,omitempty"`
}

// timeOf reads both of CCE's spellings, and is zero for any other.
func timeOf(stamp string) time.Time {
	if parsed, err := time.Parse("2006-01-02 15:04:05 -0700 MST", stamp); err == nil {
		return parsed
	}
	parsed, _ := time.Parse(time.RFC3339, stamp)
	return parsed
}

// wireCluster holds no more than is needed, since replies gain members without notice.
type wireCluster struct {
	Metadata metadata
	Spec     clusterSpec
	Status   struct {
		Phase, Reason, Message string
		Endpoints              json.RawMessage
	}
}

func (c wireCluster) id() string { return c.Metadata.UID }

type clusterSpec struct {
	Category           string   `json:"category"`
	Type               string   `json:"type"`
	Flavor             string   `json:"flavor"`
	Version            string   `json:"version"`
	LegacyVersion      string   `json:"legacyVersion,omitempty"`
	Description        string   `json:"description"`
	CustomSAN          []string `json:"customSan,omitempty"`
	BillingMode        int      `json:"billingMode"`
	DeletionProtection bool     `json:"deletionProtection,omitempty"`
	KubeProxyMode      string   `json:"kubeProxyMode,omitempty"`
	ServiceRange       string   `json:"kubernetesSvcIpRange,omitempty"`
	Masters            []master `json:"masters,omitempty"`
	ClusterTags        []tag    `json:"clusterTags,omitempty"`
	HostNetwork        struct {
		VPC    string `json:"vpc"`
		Subnet string `json:"subnet"`
	} `json:"hostNetwork"`
	ContainerNetwork struct {
		Mode  string `json:"mode"`
		CIDR  string `json:"cidr,omitempty"`
		CIDRs []struct {
			CIDR string `json:"cidr"`
		} `json:"cidrs,omitempty"`
	} `json:"containerNetwork"`
	ENINetwork struct {
		SubnetID   string      `json:"eniSubnetId,omitempty"`
		SubnetCIDR string      `json:"eniSubnetCIDR,omitempty"`
		Subnets    []eniSubnet `json:"subnets,omitempty"`
	} `json:"eniNetwork,omitzero"`
	ServiceNetwork struct {
		IPv4CIDR string `json:"IPv4CIDR"`
	} `json:"serviceNetwork,omitzero"`
	Authentication struct {
		Mode  string            `json:"mode"`
		Proxy proxyCertificates `json:"authenticatingProxy,omitzero"`
	} `json:"authentication"`
	ExtendParam struct {
		ClusterAZ  string `json:"clusterAZ,omitempty"`
		ExternalIP string `json:"clusterExternalIP,omitempty"`
	} `json:"extendParam,omitzero"`
}

type master struct {
	Zone string `json:"availabilityZone"`
}

type eniSubnet struct {
	ID string `json:"subnetID"`
}

// proxyCertificates are each the base64 of a PEM file.
type proxyCertificates struct {
	CA         string `json:"ca"`
	Cert       string `json:"cert"`
	PrivateKey string `json:"privateKey"`
}

func (p *provider) listClusters(ctx context.Context) ([]wireCluster, error) {
	return cloud.Shared(ctx, p.conn, "clusters", func(ctx context.Context) ([]wireCluster, error) {
		return readList[wireCluster](ctx, p, get(clustersPath).showingErrors())
	})
}

func (p *provider) readCluster(ctx context.Context, id string) (wireCluster, error) {
	c, err := read[wireCluster](ctx, p, get(clusterPath, id).showingErrors())
	return c, cmp.Or(err, adapt.Same("the cluster", id, c.id()))
}

// findCluster lets one list serve every job that waits in the project.
func (p *provider) findCluster(ctx context.Context, id string) (wireCluster, error) {
	all, err := p.listClusters(ctx)
	if i := slices.IndexFunc(all, func(c wireCluster) bool { return c.Metadata.UID == id }); i >= 0 {
		return all[i], nil
	}
	if err != nil {
		return wireCluster{}, err
	}
	return p.readCluster(ctx, id)
}

func (p *provider) Clusters(ctx context.Context) ([]cloud.Cluster, error) {
	all, err := p.listClusters(ctx)
	var clusters []cloud.Cluster
	for _, c := range all {
		clusters = append(clusters, p.observeCluster(c))
	}
	return clusters, err
}

func (p *provider) Cluster(ctx context.Context, id string) (cloud.Cluster, error) {
	c, err := p.findCluster(ctx, id)
	if err != nil {
		return cloud.Cluster{}, err
	}
	observed := p.observeCluster(c)
	if c.Status.Phase == phaseUpgrading && p.noUpgrade == "" {
		p.noteHaltedUpgrade(ctx, c, &observed)
	}
	if observed.Owner == "" {
		observed.Owner, err = p.taggedOwner(ctx, c)
	}
	return observed, err
}

func (p *provider) observeCluster(c wireCluster) cloud.Cluster {
	s := c.Spec
	description, owner := splitMarker(s.Description)
	masters, size, _ := strings.Cut(strings.TrimPrefix(s.Flavor, "cce."), ".")
	block := &spec.CCECluster{
		VPC: s.HostNetwork.VPC, Subnet: s.HostNetwork.Subnet, Size: size,
		NetworkMode: s.ContainerNetwork.Mode, ServiceCIDR: cmp.Or(s.ServiceNetwork.IPv4CIDR, s.ServiceRange),
		KubeProxyMode: s.KubeProxyMode, CustomSANs: s.CustomSAN, PublicIP: publicAddress(c.Status.Endpoints),
		Authentication: &spec.CCEAuthentication{Mode: cmp.Or(s.Authentication.Mode, "rbac")},
	}
	block.PodCIDR, block.PodSubnets = p.podNetwork(s)
	for _, m := range s.Masters {
		block.MasterZones = append(block.MasterZones, m.Zone)
	}
	observed := cloud.Cluster{
		ID: c.Metadata.UID, Name: c.Metadata.Name, Owner: cmp.Or(owner, ownerIn(s.ClusterTags)),
		Created: timeOf(c.Metadata.Created), Version: s.Version, Health: c.health(),
		Settings: spec.Settings{ControlPlane: &spec.ControlPlane{HighAvailability: new(strings.HasSuffix(masters, "2"))}, CCE: block},
		Hidden:   []string{fieldProxy},
	}
	if len(s.Masters) == 0 {
		observed.Hidden = append(observed.Hidden, fieldMasterZones)
	}

	note := func(text string) { observed.Unexpressed = append(observed.Unexpressed, text) }
	if takesMarker(description) {
		block.Description = description
	} else {
		note("its description is left out, since CCE would not take it in an update; the owner marker will be a tag")
	}
	if s.Authentication.Mode == "authenticating_proxy" {
		note("CCE does not return the authenticating proxy's certificates; name their secrets under cce.authentication.proxy")
	}
	if len(s.ContainerNetwork.CIDRs) > 1 {
		note("it has further pod ranges, which stay as they are")
	}
	if s.BillingMode != 0 {
		note("it is prepaid, and can be deleted only by ending its subscription")
	}
	return observed
}

func (p *provider) podNetwork(s clusterSpec) (cidr string, subnets []string) {
	if network := s.ContainerNetwork; network.Mode != "eni" {
		if len(network.CIDRs) > 0 {
			return cmp.Or(network.CIDR, network.CIDRs[0].CIDR), nil
		}
		return network.CIDR, nil
	}
	for _, subnet := range s.ENINetwork.Subnets {
		subnets = append(subnets, subnet.ID)
	}
	if subnets == nil && s.ENINetwork.SubnetID != "" {
		subnets = []string{s.ENINetwork.SubnetID}
	}
	if p.onePodSubnet {
		cidr = s.ENINetwork.SubnetCIDR
	}
	return cidr, subnets
}

// publicAddress reads Huawei's list of endpoints, and Open Telekom Cloud's object or list of objects.
func publicAddress(endpoints json.RawMessage) string {
	type endpoint struct{ Type, URL, External string }
	var all []endpoint
	if json.Unmarshal(endpoints, &all) != nil {
		all = make([]endpoint, 1)
		_ = json.Unmarshal(endpoints, &all[0]) // any other shape names no address
	}
	for _, e := range all {
		if strings.EqualFold(e.Type, "external") {
			e.External = e.URL
		}
		if parsed, err := url.Parse(e.External); err == nil && parsed.Host != "" {
			return parsed.Hostname()
		}
	}
	return ""
}

var clusterStates = map[string]cloud.State{
	phaseAvailable: cloud.Ready, "ScalingUp": cloud.Ready, "ScalingDown": cloud.Ready,
	"Creating": cloud.Creating, "Deleting": cloud.Deleting, "Hibernation": cloud.Stopped,
	"Error": cloud.Failed, "RollbackFailed": cloud.Failed,
}

func (c wireCluster) health() cloud.Health {
	status := c.Status
	health := cloud.Health{State: cmp.Or(clusterStates[status.Phase], cloud.Updating), Detail: adapt.Words(status.Phase, status.Reason, status.Message)}
	if health.State == cloud.Failed {
		health.Problem = &cloud.Error{Class: cloud.Transient, Message: health.Detail}
	}
	return health
}

func (c wireCluster) exactVersion() string { return cmp.Or(c.Spec.LegacyVersion, c.Spec.Version) }

func (c wireCluster) size() string { return c.Spec.Flavor[strings.LastIndex(c.Spec.Flavor, ".")+1:] }

func (c wireCluster) serviceRange() string {
	return cmp.Or(c.Spec.ServiceNetwork.IPv4CIDR, c.Spec.ServiceRange)
}
