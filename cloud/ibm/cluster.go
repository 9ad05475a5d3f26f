package ibm

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/spec"
)

// clusterReply holds both shapes of a cluster: classic's is flat, a VPC's nested.
type clusterReply struct {
	ID                string `json:"id"`
	Name              string `json:"name"`
	CRN               string `json:"crn"`
	Provider          string `json:"provider"`
	Region            string `json:"region"`
	DataCenter        string `json:"dataCenter"`
	ResourceGroup     string `json:"resourceGroup"`
	ResourceGroupName string `json:"resourceGroupName"`
	CreatedDate       string `json:"createdDate"`
	State             string `json:"state"`
	MasterKubeVersion string `json:"masterKubeVersion"`
	Type              string `json:"type"`
	Outbound          string `json:"outboundTrafficProtection"`
	ServerURL         string `json:"serverURL"`
	MasterURL         string `json:"masterURL"`
	master
	Lifecycle *master `json:"lifecycle"`
	serviceEndpoints
	ServiceEndpoints *serviceEndpoints `json:"serviceEndpoints"`
	features
	Features features `json:"features"`

	// raw is decoded only for the cluster that is asked for, and not for each entry of a long list.
	raw json.RawMessage
}

func (c *clusterReply) UnmarshalJSON(data []byte) error {
	type fields clusterReply
	c.raw = slices.Clone(data)
	return json.Unmarshal(data, (*fields)(c))
}

type features struct {
	KMS bool `json:"keyProtectEnabled"`
}

type master struct {
	MasterState  string `json:"masterState"`
	MasterStatus string `json:"masterStatus"`
	MasterHealth string `json:"masterHealth"`
}

// atRest does not ask a master that has reported its health to say Ready: its status also carries lasting warnings.
func (m master) atRest() bool {
	reporting := m.MasterHealth != "" && m.MasterHealth != "unavailable" &&
		!adapt.Mentions(m.MasterStatus, "in progress")
	return m.MasterState == "deployed" && (strings.HasPrefix(m.MasterStatus, "Ready") || reporting)
}

type serviceEndpoints struct {
	Public  bool `json:"publicServiceEndpointEnabled"`
	Private bool `json:"privateServiceEndpointEnabled"`
}

func (c clusterReply) id() string { return c.ID }

func (c clusterReply) masterOf() master { return *cmp.Or(c.Lifecycle, &c.master) }

// whole tells a full reply from an entry of the VPC list.
func (c clusterReply) whole() bool {
	return c.CRN != "" && c.masterOf().MasterState != ""
}

func (c clusterReply) beingCreated() bool { return c.State == "requested" || c.State == "deploying" }

func (c clusterReply) health() cloud.Health {
	m := c.masterOf()
	health := cloud.Health{State: cloud.Updating, Detail: adapt.Words(c.State, m.MasterStatus)}
	either := func(states ...string) bool {
		return slices.Contains(states, c.State) || slices.Contains(states, m.MasterState)
	}
	switch {
	case either("deleting", "aborted"):
		health.State = cloud.Deleting
	case either("deploy_failed", "create_failed", "delete_failed"):
		health.State = cloud.Failed
		health.Problem = cloud.Errorf(cloud.Unhealthy, "%s", health.Detail).WithHint(
			"only IBM support can mend a control plane; give them the cluster's id, %s", c.ID)
	case m.MasterState == "update_failed" || strings.HasPrefix(m.MasterState, "update_cancel"):
		// The old control plane still serves, and IBM takes the upgrade again.
		health.State = cloud.Ready
		health.Problem = cloud.Errorf(cloud.Unhealthy, "%s", adapt.Words(m.MasterState, m.MasterStatus)).WithHint(
			"apply again once the cluster is healthy; if it fails again, give IBM support the cluster's id, %s", c.ID)
	case m.atRest() && cmp.Or(c.MasterURL, c.ServerURL) != "" && !pending(c.MasterKubeVersion):
		health.State = cloud.Ready
	case c.beingCreated() || m.MasterState == "deploying":
		health.State = cloud.Creating
	}
	return health
}

func (c clusterReply) summary() cloud.Cluster {
	cluster := cloud.Cluster{ID: c.ID, Name: c.Name, Version: running(c.MasterKubeVersion), Health: c.health()}
	if version := c.MasterKubeVersion; pending(version) && !strings.Contains(version, "-->") &&
		cluster.State != cloud.Creating {
		// IBM names only where it is going, and it goes one minor version at a time.
		from := releaseOf(cluster.Version)
		from.Minor--
		cluster.Version = from.String()
	}
	for _, layout := range []string{"2006-01-02T15:04:05-0700", time.RFC3339} {
		if created, err := time.Parse(layout, c.CreatedDate); err == nil {
			cluster.Created = created
		}
	}
	return cluster
}

func (p *provider) listClusters(ctx context.Context) ([]clusterReply, error) {
	if p.ibm.Classic {
		return sharedOrNull[clusterReply](ctx, p, get(at("/v1/clusters")))
	}
	return sharedOrNull[clusterReply](ctx, p, get(at("/v2/vpc/getClusters"), "provider", vpcProvider))
}

func (p *provider) getCluster(ctx context.Context, id string) (clusterReply, error) {
	ask := get(at("/v2/vpc/getCluster"), "cluster", id)
	if p.ibm.Classic {
		ask = get(at("/v1/clusters/{}", id))
	}
	reply, err := read[clusterReply](ctx, p, ask)
	switch {
	case err != nil:
		return reply, err
	case reply.ID != id:
		return reply, adapt.Same("cluster", id, reply.ID)
	case reply.State == "deleted":
		return reply, cloud.Errorf(cloud.NotFound, "cluster %s is deleted", id)
	}
	return reply, nil
}

func (p *provider) Clusters(ctx context.Context) ([]cloud.Cluster, error) {
	group, err := p.group(ctx)
	if err != nil {
		return nil, err
	}
	entries, err := p.listClusters(ctx)
	if err != nil {
		return nil, err
	}
	if entries == nil && p.name != "" {
		entries, err = p.namesakes(ctx)
		if err != nil {
			return nil, err
		}
	}
	var clusters []cloud.Cluster
	for _, entry := range entries {
		inGroup := group == "" || entry.ResourceGroup == group
		ofKind := entry.Provider == "" || (entry.Provider == "classic") == p.ibm.Classic
		if inGroup && ofKind && p.inRegion(entry) && entry.State != "deleted" {
			clusters = append(clusters, entry.summary())
		}
	}
	return clusters, nil
}

// namesakes stands in for a list that came as null, which may or may not be how IBM says that there is no cluster.
func (p *provider) namesakes(ctx context.Context) ([]clusterReply, error) {
	reply, err := read[clusterReply](ctx, p, get(at("/v2/getCluster"), "cluster", p.name))
	if cloud.Is(err, cloud.NotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return adapt.List("cluster "+p.name, []clusterReply{reply}, clusterReply.id)
}

// inRegion also goes by the data centre: that is all that places a classic
// cluster, and one that we made must be found whatever IBM calls its region.
func (p *provider) inRegion(entry clusterReply) bool {
	return entry.Region == p.spec.Region ||
		p.ibm.Classic && slices.ContainsFunc(p.spec.Pools, func(pool spec.Pool) bool {
			return slices.ContainsFunc(pool.Zones, func(zone spec.Zone) bool { return zone.Name == entry.DataCenter })
		})
}

func (p *provider) Cluster(ctx context.Context, id string) (cloud.Cluster, error) {
	entries, err := p.listClusters(ctx)
	if err != nil && !cloud.Is(err, cloud.NotFound) {
		return cloud.Cluster{}, err
	}
	var reply clusterReply
	if i := slices.IndexFunc(entries, func(c clusterReply) bool { return c.ID == id && c.State != "deleted" }); i >= 0 {
		reply = entries[i]
	}
	if !reply.whole() && !reply.beingCreated() {
		reply, err = p.getCluster(ctx, id)
		if err != nil {
			return cloud.Cluster{}, err
		}
	}

	cluster := reply.summary()
	tags, err := p.observeTags(ctx, reply)
	if err != nil {
		return cloud.Cluster{}, err
	}
	cluster.Owner = tags.owner()
	if err := p.observeSettings(ctx, reply, tags, &cluster); err != nil {
		return cloud.Cluster{}, err
	}
	if cluster.State != cloud.Creating && cluster.State != cloud.Deleting {
		if err := p.observeWebhooks(ctx, &cluster); err != nil {
			return cloud.Cluster{}, err
		}
	}
	return cluster, nil
}

// clusterResources is what a cluster shows only when asked to.
type clusterResources struct {
	ID     string
	Addons []struct{ Name string }
	VLANs  []struct{ Subnets []struct{ ID string } }
}

// resources is read seldom, since IBM has answered it with 404 for healthy clusters.
func (p *provider) resources(ctx context.Context, clusterID string) (clusterResources, error) {
	reply, err := read[clusterResources](ctx, p, get(at("/v1/clusters/{}", clusterID), "showResources", "true"))
	if err != nil {
		return reply, adapt.Aside(err)
	}
	return reply, adapt.Same("cluster", clusterID, reply.ID)
}

func (p *provider) Kubeconfig(ctx context.Context, clusterID string) ([]byte, error) {
	config, err := read[map[string]json.RawMessage](ctx, p, getKubeconfig(clusterID))
	if err != nil {
		return nil, err
	}
	var contexts []struct{ Name string }
	if err := json.Unmarshal(config["contexts"], &contexts); err != nil || len(contexts) == 0 {
		return nil, cloud.Errorf(cloud.Transient, "IBM's kubeconfig has no context")
	}
	// IBM may select no context, and kubectl then talks to localhost.
	if current := string(config["current-context"]); current == "" || current == `""` || current == "null" {
		config["current-context"], _ = json.Marshal(contexts[0].Name)
	}
	text, err := json.MarshalIndent(config, "", "  ")
	return append(text, '\n'), err
}
