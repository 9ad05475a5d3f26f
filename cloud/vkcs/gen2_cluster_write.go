package vkcs

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
)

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
	return g.write(ctx, have.ID, http.MethodPost, managedK8s.at("/clusters/%s:scaleControlPlane", have.ID),
		map[string]gen2Masters{"master_spec": masters})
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
	return g.write(ctx, have.ID, http.MethodPatch, managedK8s.at("/clusters/%s:upgrade", have.ID),
		map[string]string{"target_version": next.id})
}

func (g gen2) DeleteCluster(ctx context.Context, have cloud.Cluster) error {
	return g.write(ctx, have.ID, http.MethodDelete, managedK8s.at("/clusters/%s", have.ID), nil)
}
