package oci

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"time"

	ce "github.com/oracle/oci-go-sdk/v65/containerengine"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/spec"
)

const (
	basic, enhanced    = "basic", "enhanced"
	flannel, vcnNative = "flannel", "vcn-native"

	clusterRoute = "/clusters/{clusterId}"
	stateDeleted = "DELETED"
)

// liveCluster is a cluster, or a list's entry for one. Its settings stay in raw until somebody asks
// for them, since a list of hundreds is read again and again.
type liveCluster struct {
	ID, Name, CompartmentID, KubernetesVersion string
	LifecycleState, LifecycleDetails           string
	Type                                       ce.ClusterTypeEnum
	FreeformTags                               map[string]string
	Metadata                                   struct{ TimeCreated time.Time }
	AvailableKubernetesUpgrades                []string
	KmsKeyID                                   string

	raw []byte
	// whole is set by a single read, which alone has an etag, the key and the OIDC file.
	whole bool
	etag  string
}

func (c *liveCluster) UnmarshalJSON(data []byte) error {
	type fields liveCluster
	c.raw = bytes.Clone(data)
	return json.Unmarshal(data, (*fields)(c))
}

func (c liveCluster) tree() (tree spec.Values) {
	_ = json.Unmarshal(c.raw, &tree) // it has been decoded once
	if c.KmsKeyID != "" {
		tree["kmsKeyId"] = c.KmsKeyID
	}
	return tree
}

func (c liveCluster) entry() cloud.Cluster {
	return cloud.Cluster{
		ID: c.ID, Name: c.Name, Owner: c.FreeformTags[cloud.OwnerKey], Created: c.Metadata.TimeCreated,
		Version: c.KubernetesVersion, Health: health(c.LifecycleState, &c.LifecycleDetails),
	}
}

func (p *provider) Clusters(ctx context.Context) ([]cloud.Cluster, error) {
	compartments, err := p.compartments(ctx)
	if err != nil {
		return nil, err
	}
	listed, err := inEach(ctx, p, compartments, p.clustersIn)
	clusters := make([]cloud.Cluster, len(listed))
	for i, cluster := range listed {
		clusters[i] = cluster.entry()
	}
	return clusters, err
}

func (p *provider) clustersIn(ctx context.Context, compartment string) ([]liveCluster, error) {
	return cloud.Shared(ctx, p.conn, "clusters "+compartment, func(ctx context.Context) ([]liveCluster, error) {
		request := p.fromEngine(ctx, "/clusters", ce.ListClustersRequest{CompartmentId: &compartment})
		clusters, err := list(ctx, "clusters", request, func(c liveCluster) string { return c.ID })
		return slices.DeleteFunc(clusters, func(c liveCluster) bool { return c.LifecycleState == stateDeleted }), err
	})
}

// findCluster answers from the shared list, if the cluster is in it.
func (p *provider) findCluster(ctx context.Context, id string) (liveCluster, error) {
	if !p.discovering() {
		listed, err := p.clustersIn(ctx, p.settings.Compartment)
		if err != nil && !forbidden(err) {
			return liveCluster{}, err
		}
		if i := slices.IndexFunc(listed, func(c liveCluster) bool { return c.ID == id }); i >= 0 {
			return listed[i], nil
		}
	}
	return p.getCluster(ctx, id)
}

func (p *provider) getCluster(ctx context.Context, id string) (liveCluster, error) {
	request := ce.GetClusterRequest{ClusterId: &id, ShouldIncludeOidcConfigFile: new(true)}
	live, header, err := read[liveCluster](ctx, "the cluster", p.fromEngine(ctx, clusterRoute, request))
	if err != nil {
		return live, err
	}
	live.whole, live.etag = true, header.Get("etag")
	return live, present("cluster", id, live.ID, live.LifecycleState)
}

// withUnlisted adds to a list's entry what only a single read shows, if the spec may speak of it.
func (p *provider) withUnlisted(ctx context.Context, live liveCluster) (_ liveCluster, err error) {
	declared, id := p.cluster.Spec, live.ID
	switch {
	case live.whole:
	case adapt.Deref(p.settings.OIDC).ConfigurationFile != "", oidcAt.Get(map[string]any(declared.Extra)) != nil:
		return p.getCluster(ctx, id)
	case declared.Encryption != nil || declared.Extra["kmsKeyId"] != nil:
		// A cluster's key never changes.
		live.KmsKeyID, err = cloud.Cached(ctx, p.conn, "key of "+id, 24*time.Hour,
			func(ctx context.Context) (string, error) {
				whole, err := p.getCluster(ctx, id)
				return whole.KmsKeyID, err
			})
	}
	return live, err
}

func (p *provider) Cluster(ctx context.Context, id string) (cloud.Cluster, error) {
	live, err := p.findCluster(ctx, id)
	if err != nil {
		return cloud.Cluster{}, err
	}
	if live, err = p.withUnlisted(ctx, live); err != nil {
		return cloud.Cluster{}, err
	}
	cluster, work := p.observeCluster(live), subject{live.CompartmentID, id, clusterWork}
	if p.discovering() {
		cluster.Unexpressed = slices.Concat(p.unexpressedOfCluster(cluster.Raw), p.otherResources(ctx, live))
	}
	switch cluster.State {
	case cloud.Ready:
		request, open, err := p.underWay(ctx, work)
		if open {
			cluster.Health = working(cluster.Health, request)
		}
		return cluster, err
	case cloud.Failed:
		_, cluster.Problem, err = p.lastWork(ctx, work)
	}
	return cluster, err
}

func (p *provider) observeCluster(live liveCluster) cloud.Cluster {
	cluster := live.entry()
	// Clusters that are older than these two settings show neither.
	settings := &spec.OCICluster{Type: basic, CNI: flannel}
	cluster.Raw, cluster.Settings.OCI = live.tree(), settings
	p.clusterFields.Read(cluster.Raw, p.cluster.Spec.Settings, &cluster.Settings)

	cluster.Settings.Tags = usersTags(live.FreeformTags)
	settings.DefinedTags = usersDefinedTags(settings.DefinedTags, p.settings.DefinedTags)
	if settings.Endpoint != nil && settings.Endpoint.Subnet == "" {
		settings.Endpoint = nil
	}
	return cluster
}

func (p *provider) unexpressedOfCluster(raw spec.Values) []string {
	return p.clusterFields.Unexpressed(raw, p.cluster.Spec.Settings,
		"id", "name", "kubernetesVersion", "lifecycleState", "lifecycleDetails", "metadata", "endpoints", "systemTags",
		"availableKubernetesUpgrades", "openIdConnectDiscoveryEndpoint", "openIdConnectDiscoveryKey")
}

func (p *provider) Kubeconfig(ctx context.Context, clusterID string) ([]byte, error) {
	live, err := p.getCluster(ctx, clusterID)
	if err != nil {
		return nil, err
	}
	details := ce.CreateClusterKubeconfigContentDetails{TokenVersion: new("2.0.0")}
	switch endpoint := p.observeCluster(live).Settings.OCI.Endpoint; {
	case endpoint == nil:
	case adapt.Deref(endpoint.Public):
		details.Endpoint = ce.CreateClusterKubeconfigContentDetailsEndpointPublicEndpoint
	default:
		details.Endpoint = ce.CreateClusterKubeconfigContentDetailsEndpointPrivateEndpoint
	}
	request := ce.CreateKubeconfigRequest{ClusterId: &clusterID, CreateClusterKubeconfigContentDetails: details}
	kubeconfig, _, err := p.toEngine(ctx, http.MethodPost, clusterRoute+"/kubeconfig/content", request).do(ctx)
	if err == nil && !bytes.Contains(kubeconfig, []byte("clusters")) {
		return nil, cloud.Errorf(cloud.Transient, "the reply is not a kubeconfig")
	}
	return kubeconfig, err
}
