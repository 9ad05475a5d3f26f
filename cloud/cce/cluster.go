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

// wireCluster types no more than code needs, since replies gain members without notice.
type wireCluster struct {
	Metadata metadata
	Spec     clusterSpec
	Status   struct {
		Phase, Reason, Message string
		Endpoints              json.RawMessage
	}
	raw spec.Values
}

func (c *wireCluster) UnmarshalJSON(data []byte) error {
	type typed wireCluster
	return cmp.Or(json.Unmarshal(data, (*typed)(c)), json.Unmarshal(data, &c.raw))
}

func (c wireCluster) id() string { return c.Metadata.UID }

type clusterSpec struct {
	Flavor, Version, LegacyVersion, Description string
	BillingMode                                 int
	DeletionProtection                          bool
	ServiceRange                                string `json:"kubernetesSvcIpRange"`
	ClusterTags                                 []tag
	HostNetwork                                 struct{ VPC string }
	ServiceNetwork                              struct{ IPv4CIDR string }
	ContainerNetwork                            struct {
		Mode, CIDR string
		CIDRs      []podRange
	}
	ENINetwork struct {
		ENISubnetID, ENISubnetCIDR string
		Subnets                    []struct{ SubnetID string }
	}
}

type podRange struct {
	CIDR string `json:"cidr"`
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
		clusters = append(clusters, c.summary())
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
	if p.cluster.Metadata.Name == "" {
		observed.Unexpressed = append(observed.Unexpressed, p.looseNodes(ctx, id)...)
	}
	tags, err := p.clusterTags(ctx, c)
	observed.Owner, observed.Settings.Tags = cmp.Or(observed.Owner, ownerIn(tags)), usersTags(tags)
	return observed, err
}

func (c wireCluster) summary() cloud.Cluster {
	_, owner := splitMarker(c.Spec.Description)
	return cloud.Cluster{
		ID: c.id(), Name: c.Metadata.Name, Owner: cmp.Or(owner, ownerIn(c.Spec.ClusterTags)),
		Created: timeOf(c.Metadata.Created), Version: c.Spec.Version, Health: c.health(),
	}
}

// clusterKnown is what code reads of a cluster, and what CCE fills in by itself.
var clusterKnown = []string{
	"kind", "apiVersion", "metadata", "status", "spec.category", "spec.type", "spec.flavor", "spec.version",
	"spec.legacyVersion", "spec.platformVersion", "spec.description", "spec.az", "spec.billingMode", "spec.clusterTags",
	"spec.containerNetwork", "spec.eniNetwork", "spec.hostNetwork", "spec.authentication", "spec.encryptionConfig",
	"spec.certificateAuthority", "spec.supportIstio", "spec.extendParam.clusterAZ",
	"spec.extendParam.clusterExternalIP",
	"spec.extendParam.enterpriseProjectId", "spec.extendParam.upgradefrom", "spec.extendParam.orderID",
}

func (p *provider) observeCluster(c wireCluster) cloud.Cluster {
	observed, declared := c.summary(), p.cluster.Spec.Settings
	observed.Raw, observed.Hidden = c.raw, p.clusterFields.Hidden()
	observed.Settings = spec.Settings{
		ControlPlane: &spec.ControlPlane{HighAvailability: new(strings.Contains(c.Spec.Flavor, "2."))},
		CCE:          &spec.CCECluster{Size: c.size(), PublicIP: publicAddress(c.Status.Endpoints)},
	}
	p.clusterFields.Read(c.raw, declared, &observed.Settings)
	block := observed.Settings.CCE
	p.readPodNetwork(c.Spec, block)
	if block.Alias == observed.Name && p.block.Alias == "" {
		block.Alias = ""
	}
	if len(block.MasterZones) == 0 {
		observed.Hidden = append(observed.Hidden, fieldMasterZones)
	}

	note := func(text string) { observed.Unexpressed = append(observed.Unexpressed, text) }
	if description, _ := splitMarker(c.Spec.Description); takesMarker(description) {
		block.Description = description
	} else {
		note("its description is left out, since CCE would not take it in an update; the owner marker will be a tag")
	}
	if adapt.Deref(block.Authentication).Mode == "authenticating_proxy" {
		note("CCE does not return the authenticating proxy's certificates; name their secrets under cce.authentication.proxy")
	}
	if c.Spec.BillingMode != 0 {
		note("it is prepaid, and can be deleted only by ending its subscription")
	}
	for _, setting := range p.clusterFields.Unexpressed(c.raw, declared, clusterKnown...) {
		note("it has " + setting + ", which stays as it is")
	}
	return observed
}

func (p *provider) readPodNetwork(s clusterSpec, block *spec.CCECluster) {
	if network := s.ContainerNetwork; network.Mode != "eni" {
		block.PodCIDR = network.CIDR
		for _, r := range network.CIDRs {
			block.PodCIDR = cmp.Or(block.PodCIDR, r.CIDR)
			if r.CIDR != block.PodCIDR {
				block.MorePodCIDRs = append(block.MorePodCIDRs, r.CIDR)
			}
		}
		return
	}
	for _, subnet := range s.ENINetwork.Subnets {
		block.PodSubnets = append(block.PodSubnets, subnet.SubnetID)
	}
	if block.PodSubnets == nil && s.ENINetwork.ENISubnetID != "" {
		block.PodSubnets = []string{s.ENINetwork.ENISubnetID}
	}
	if p.onePodSubnet {
		block.PodCIDR = s.ENINetwork.ENISubnetCIDR
	}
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
	health := cloud.Health{State: cmp.Or(clusterStates[status.Phase], cloud.Updating), Detail: adapt.Words(status.Phase,
		status.Reason, status.Message)}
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
