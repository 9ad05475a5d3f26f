package vkcs

import (
	"context"
	"fmt"
	"net/http"
	"strconv"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/spec"
)

const defaultPodCIDR = "10.100.0.0/16"

// gen2ClusterSpec is what the field table leaves to code of a create, and what every read returns.
type gen2ClusterSpec struct {
	Name       string            `json:"name"`
	Version    string            `json:"version"`
	Labels     map[string]string `json:"labels"`
	Deployment struct {
		Zonal struct {
			Zone string `json:"zone"`
		} `json:"zonal_deployment,omitzero"`
		Regional struct {
			Zones []string `json:"zones"`
		} `json:"multi_zonal_deployment,omitzero"`
	} `json:"deployment_type"`
	Network struct {
		// Plugin has one entry, under the CNI's name.
		Plugin map[string]*gen2Plugin `json:"plugin"`
	} `json:"network_config"`
	LoadBalancer struct {
		Octavia struct {
			Subnet   string `json:"loadbalancer_subnet_id"`
			PublicIP bool   `json:"enable_public_ip"`
		} `json:"octavia_engine"`
	} `json:"load_balancer_config"`
}

type gen2Plugin struct {
	PodCIDR string `json:"pods_ipv4_cidr"`
}

type gen2Engine struct {
	Nova struct {
		Flavor string `json:"flavor_id"`
	} `json:"nova_engine"`
}

type gen2Masters struct {
	Engine   gen2Engine `json:"engine"`
	Replicas int        `json:"replicas"`
}

type gen2Cluster struct {
	gen2ClusterSpec
	ID        string                  `json:"id"`
	Status    string                  `json:"status"`
	Created   string                  `json:"created_at"`
	Groups    []struct{}              `json:"node_groups"`
	Baremetal []struct{ Name string } `json:"baremetal_groups"`
}

func (c gen2Cluster) brief() cloud.Cluster {
	return cloud.Cluster{
		ID: c.ID, Name: c.Name, Owner: c.Labels[cloud.OwnerKey],
		Created: timeOf(c.Created), Version: c.Version, Health: healthOf(c.Status),
	}
}

func (g gen2) list(ctx context.Context) ([]adapt.Whole[gen2Cluster], error) {
	// A slice is shared, since Shared spaces the reads of a long one.
	all, err := cloud.Shared(ctx, g.conn, "gen2 clusters", func(ctx context.Context) ([]adapt.Whole[gen2Cluster], error) {
		login, err := g.login(ctx)
		if err != nil {
			return nil, err
		}
		at := managedK8s.at("/clusters").with("project_id", login.project)
		all, err := byToken(ctx, g.provider, at, func(page gen2Page) shown[adapt.Whole[gen2Cluster]] {
			return page.Clusters
		})
		return all.items, err
	})
	if err != nil {
		return nil, err
	}
	return shown[adapt.Whole[gen2Cluster]]{all, all != nil}.list("clusters", idOf, func() (bool, error) {
		if g.discovering() {
			return false, nil
		}
		_, err := g.get(ctx, g.cluster.NameInCloud())
		if cloud.Is(err, cloud.NotFound) {
			return false, nil
		}
		return true, err
	})
}

func (g gen2) get(ctx context.Context, idOrName string) (adapt.Whole[gen2Cluster], error) {
	return readCluster[gen2Cluster](ctx, g.provider, managedK8s, idOrName)
}

func (g gen2) glance(ctx context.Context, idOrName string) (cloud.Cluster, error) {
	found, err := g.get(ctx, idOrName)
	return found.Typed.brief(), err
}

func (g gen2) Clusters(ctx context.Context) ([]cloud.Cluster, error) {
	if g.searchesInVain(ctx, managedK8s, containerInfra) {
		return nil, nil
	}
	return briefs(g.list(ctx))
}

func (g gen2) Cluster(ctx context.Context, id string) (cloud.Cluster, error) {
	found, err := listedOrAlone(ctx, id, g.list, g.get)
	if err != nil {
		return cloud.Cluster{}, err
	}
	cluster, wire := found.Typed.brief(), found.Typed
	cluster.Raw = g.fields.Like(found.Raw)
	for _, group := range wire.Baremetal {
		cluster.Unexpressed = append(cluster.Unexpressed,
			fmt.Sprintf("it has the bare metal group %q, which Slipway leaves as it is", group.Name))
	}
	block := &spec.VKCSCluster{MasterZones: wire.Deployment.Regional.Zones}
	if zone := wire.Deployment.Zonal.Zone; zone != "" {
		block.MasterZones = []string{zone}
	}
	for name, plugin := range wire.Network.Plugin {
		if plugin != nil {
			block.CNI = name
		}
	}
	cluster, err = g.describe(ctx, cluster, found.Raw, block)
	cluster.Settings.Tags, block.Labels = g.splitLabels(wire.Labels)
	return cluster, err
}

// splitLabels tells a cluster's tags from the labels that vkcs.labels declares, and leaves out the marker.
func (g gen2) splitLabels(all map[string]string) (tags, labels map[string]string) {
	tags, labels = adapt.Marked(all, ""), map[string]string{}
	for key := range g.vkcs.Labels {
		if value, set := tags[key]; set {
			labels[key] = value
			delete(tags, key)
		}
	}
	return tags, labels
}

func (g gen2) readReleases(ctx context.Context, deprecated bool) (releases []release, err error) {
	reply, err := read[struct {
		Versions []struct{ Version string } `json:"k8s_versions"`
	}](ctx, g.provider, managedK8s.at("/clusters/k8s_versions").with("deprecated", strconv.FormatBool(deprecated)))
	for _, entry := range reply.Versions {
		releases = append(releases, release{entry.Version, entry.Version, deprecated})
	}
	return releases, err
}

func (g gen2) Kubeconfig(ctx context.Context, clusterID string) ([]byte, error) {
	return g.kubeconfig(ctx, http.MethodPost, managedK8s.at("/clusters/%s/kube_config", clusterID))
}
