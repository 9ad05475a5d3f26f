package vkcs

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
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
	return cloud.Cluster{ID: c.ID, Name: c.Name, Owner: c.Labels[cloud.OwnerKey], Created: timeOf(c.Created), Version: c.Version, Health: healthOf(c.Status)}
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

// masters has the spec's flavor, or else the one that the cloud recommends.
func (g gen2) masters(ctx context.Context, count int) (masters gen2Masters, err error) {
	masters.Replicas = count
	if g.vkcs.MasterFlavor != "" {
		masters.Engine.Nova.Flavor, err = g.flavorID(ctx, g.vkcs.MasterFlavor)
		return masters, err
	}
	masters.Engine.Nova.Flavor, err = g.recommendedFlavor(ctx)
	return masters, err
}

// recommendedFlavor is the cloud's choice for masters or, if one of their zones lacks that, the first that all have.
func (g gen2) recommendedFlavor(ctx context.Context) (string, error) {
	advice, err := read[struct {
		Flavor string `json:"flavor_id"`
		ByZone map[string]struct {
			Flavors []string `json:"flavor_ids"`
		} `json:"flavor_ids_by_zone"`
	}](ctx, g.provider, managedK8s.at("/clusters/target_flavor"))
	if err != nil {
		return "", adapt.Aside(err)
	}
	if advice.Flavor == "" {
		return "", cloud.Errorf(cloud.Transient, "VK Cloud recommended no flavor for masters").
			WithHint("set vkcs.masterFlavor")
	}
	zones := g.masterZones()
	fitting := append([]string{advice.Flavor}, advice.ByZone[zones[0]].Flavors...)
	for _, zone := range zones {
		if listed := advice.ByZone[zone].Flavors; len(listed) > 0 {
			fitting = slices.DeleteFunc(fitting, func(id string) bool { return !slices.Contains(listed, id) })
		}
	}
	if len(fitting) == 0 {
		return "", cloud.Errorf(cloud.Invalid, "VK Cloud recommends no flavor for masters in all of %s", some(zones)).
			WithHint("set vkcs.masterFlavor, or other vkcs.masterZones")
	}
	return fitting[0], nil
}

func (g gen2) clusterSpec(version, owner string) gen2ClusterSpec {
	block := g.vkcs
	c := gen2ClusterSpec{Name: g.cluster.NameInCloud(), Version: version, Labels: adapt.Marked(nil, owner)}
	if zones := g.masterZones(); len(zones) == 1 {
		c.Deployment.Zonal.Zone = zones[0]
	} else {
		c.Deployment.Regional.Zones = zones
	}
	c.Network.Plugin = map[string]*gen2Plugin{cmp.Or(block.CNI, "calico"): {cmp.Or(block.PodCIDR, defaultPodCIDR)}}
	c.LoadBalancer.Octavia.Subnet = block.Subnet
	return c
}

func (g gen2) CreateCluster(ctx context.Context, claim cloud.Claim) (string, error) {
	login, err := g.login(ctx)
	if err != nil {
		return "", err
	}
	release, err := g.release(ctx, g.cluster.Spec.Version)
	if err != nil {
		return "", err
	}
	masters, err := g.masters(ctx, g.masterCount())
	if err != nil {
		return "", err
	}
	return g.create(ctx, managedK8s, struct {
		gen2ClusterSpec
		Project string      `json:"project_id"`
		UUID    string      `json:"uuid"`
		Masters gen2Masters `json:"master_spec"`
	}{g.clusterSpec(release.id, claim.Owner), login.project, uuidOf(claim.Token), masters}, claim)
}

// uuidOf spells a claim's token as a version 4 UUID.
func uuidOf(token string) string {
	return fmt.Sprintf("%s-%s-4%s-8%s-%s", token[:8], token[8:12], token[13:16], token[17:20], token[20:])
}

func (g gen2) UpdateCluster(ctx context.Context, have cloud.Cluster, fields []string) error {
	found, err := g.get(ctx, have.ID)
	if err != nil {
		return err
	}
	path := "/clusters/%s:update"
	changed, err := g.changedSettings(fields, found.Raw)
	if err == nil && len(changed) == 0 {
		path = "/clusters/%s/listener"
		changed, err = g.fields.Call("listener").Update(nil, g.cluster.Spec.Settings, fields, found.Raw)
	}
	if err != nil {
		return err
	}
	if len(changed) > 0 {
		return g.write(ctx, have.ID, http.MethodPatch, managedK8s.at(path, have.ID), changed)
	}
	masters, err := g.masters(ctx, have.Settings.VKCS.MasterCount)
	if err != nil {
		return err
	}
	return g.write(ctx, have.ID, http.MethodPost, managedK8s.at("/clusters/%s:scaleControlPlane", have.ID), map[string]gen2Masters{"master_spec": masters})
}

// relabel takes all the labels: it is not known whether the service merges or replaces them.
func (g gen2) relabel(ctx context.Context, id string, labels map[string]string) error {
	body := map[string]map[string]string{"labels": labels}
	return g.write(ctx, id, http.MethodPatch, managedK8s.at("/clusters/%s:update", id), body)
}

func (g gen2) TagCluster(ctx context.Context, have cloud.Cluster, tags map[string]string) error {
	found, err := g.get(ctx, have.ID)
	if err != nil {
		return err
	}
	_, labels := g.splitLabels(found.Typed.Labels)
	return g.relabel(ctx, have.ID, adapt.Marked(merged(labels, tags), found.Typed.Labels[cloud.OwnerKey]))
}

// MarkCluster removes the marker's key, since Terraform replaces a cluster that has any label which it did
// not set. Only if the service has been seen to keep the key is its value emptied instead.
func (g gen2) MarkCluster(ctx context.Context, have cloud.Cluster, owner string) error {
	found, err := g.get(ctx, have.ID)
	if err != nil {
		return err
	}
	labels, removals := adapt.Marked(found.Typed.Labels, owner), g.memory(ctx, "marker removals")
	if owner != "" {
		removals.Delete(have.ID)
		return g.relabel(ctx, have.ID, labels)
	}
	if _, tried := removals.Load(have.ID); tried {
		labels[cloud.OwnerKey] = ""
		return g.relabel(ctx, have.ID, labels)
	}
	if err := g.relabel(ctx, have.ID, labels); err != nil {
		return err
	}
	if after, err := g.get(ctx, have.ID); err == nil && after.Typed.Labels[cloud.OwnerKey] == "" {
		return nil
	}
	removals.Store(have.ID, true)
	return cloud.Errorf(cloud.Busy, "the label %s is still there; if VK Cloud keeps it, "+
		"it will be left with an empty value, and Terraform then needs ignore_changes = [labels]", cloud.OwnerKey)
}

func (g gen2) UpgradeCluster(ctx context.Context, have cloud.Cluster) error {
	next, err := g.nextRelease(ctx, have.Version)
	if err != nil {
		return err
	}
	return g.write(ctx, have.ID, http.MethodPatch, managedK8s.at("/clusters/%s:upgrade", have.ID), map[string]string{"target_version": next.id})
}

func (g gen2) DeleteCluster(ctx context.Context, have cloud.Cluster) error {
	return g.write(ctx, have.ID, http.MethodDelete, managedK8s.at("/clusters/%s", have.ID), nil)
}
