package vkcs

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/spec"
)

// gen1ClusterSpec is what the field table leaves to code of a create, and what every read returns.
type gen1ClusterSpec struct {
	Name         string            `json:"name"`
	Template     string            `json:"cluster_template_id"`
	Type         string            `json:"cluster_type"`
	Zone         string            `json:"availability_zone,omitempty"`
	Zones        []string          `json:"availability_zones,omitempty"`
	MasterCount  int               `json:"master_count"`
	MasterFlavor string            `json:"master_flavor_id,omitempty"`
	FloatingIP   bool              `json:"floating_ip_enabled"`
	Labels       map[string]string `json:"labels"`
}

type gen1Cluster struct {
	gen1ClusterSpec
	UUID       string `json:"uuid"`
	Status     string `json:"new_status"`
	Operation  string `json:"status"`
	Reason     string `json:"status_reason"`
	Created    string `json:"created_at"`
	COEVersion string `json:"coe_version"`
}

// gen1Settings are the labels that VK Cloud documents for users to set, with their defaults. Discovery shows those
// that differ. It leaves out clean_volumes, since declaring that would let a destroy delete volumes.
var gen1Settings = map[string]string{
	"cloud_monitoring": "false", "cluster_node_volume_type": "ceph-ssd", "etcd_volume_size": "10",
	"kube_log_level": "0", "master_volume_size": "50",
}

func (c gen1Cluster) brief() cloud.Cluster {
	cluster := cloud.Cluster{ID: c.UUID, Name: c.Name, Owner: c.Labels[cloud.OwnerKey], Created: timeOf(
		c.Created), Health: healthOf(c.Status)}
	if cluster.State != cloud.Ready || strings.HasSuffix(c.Operation, "_FAILED") {
		cluster.Detail = adapt.Words(c.Status, c.Operation, c.Reason)
	}
	return cluster
}

func (c gen1Cluster) zones() []string {
	if c.Type != "regional" && c.Zone != "" {
		return []string{c.Zone}
	}
	return c.Zones
}

// patch is one operation of a JSON Patch.
type patch struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value"`
}

func replace(path string, value any) patch { return patch{"replace", path, value} }

// replaceAll patches each key of an update.
func replaceAll(changed spec.Values) (patches []patch) {
	for _, key := range slices.Sorted(maps.Keys(changed)) {
		patches = append(patches, replace("/"+key, changed[key]))
	}
	return patches
}

func (g gen1) list(ctx context.Context) ([]adapt.Whole[gen1Cluster], error) {
	type entry = adapt.Whole[gen1Cluster]
	return cloud.Shared(ctx, g.conn, "gen1 clusters", func(ctx context.Context) ([]entry, error) {
		return adapt.PagesByMarker("clusters", func(marker string) ([]entry, error) {
			at := containerInfra.at("/clusters/detail").with("marker", marker)
			page, err := read[struct{ Clusters []entry }](ctx, g.provider, at)
			return page.Clusters, err
		}, idOf)
	})
}

func (g gen1) get(ctx context.Context, idOrName string) (adapt.Whole[gen1Cluster], error) {
	return readCluster[gen1Cluster](ctx, g.provider, containerInfra, idOrName)
}

// getLabelled reads a cluster for a write that replaces all its labels, the service's own included.
func (g gen1) getLabelled(ctx context.Context, id string) (adapt.Whole[gen1Cluster], error) {
	found, err := g.get(ctx, id)
	if err == nil && found.Typed.Labels == nil {
		err = cloud.Errorf(cloud.Transient, "VK Cloud's reply lacks the settings of the cluster %s", id)
	}
	return found, err
}

func (g gen1) glance(ctx context.Context, idOrName string) (cloud.Cluster, error) {
	found, err := g.get(ctx, idOrName)
	return found.Typed.brief(), err
}

func (g gen1) Clusters(ctx context.Context) ([]cloud.Cluster, error) {
	if g.searchesInVain(ctx, containerInfra, managedK8s) {
		return nil, nil
	}
	return briefs(g.list(ctx))
}

func (g gen1) Cluster(ctx context.Context, id string) (cloud.Cluster, error) {
	found, err := listedOrAlone(ctx, id, g.list, g.get)
	if err != nil {
		return cloud.Cluster{}, err
	}
	cluster := found.Typed.brief()
	cluster.Raw = found.Raw
	cluster.Version, err = g.version(ctx, found.Typed)
	if err != nil {
		return cloud.Cluster{}, err
	}
	// The service may drop labels that it does not know, so a missing marker proves nothing.
	if cluster.Owner == "" {
		cluster.Hidden = []string{cloud.FieldOwner}
	}
	block := &spec.VKCSCluster{MasterZones: found.Typed.zones()}
	cluster, err = g.describe(ctx, cluster, found.Raw, block)
	// The service adds dozens of settings of its own.
	maps.DeleteFunc(block.Labels, func(key, value string) bool {
		_, declared := g.vkcs.Labels[key]
		usual, documented := gen1Settings[key]
		return !declared && (!g.discovering() || !documented || strings.EqualFold(value, usual))
	})
	return cluster, err
}

type gen1Template struct {
	UUID         string `json:"uuid"`
	Version      string `json:"version"`
	DeprecatedAt string `json:"deprecated_at"`
	Deprecated   bool   `json:"is_deprecated"`
}

// gen1Templates is a list, or one template, which may come bare or as a list of one.
type gen1Templates struct {
	gen1Template
	List []gen1Template `json:"clustertemplates"`
}

func (g gen1) readReleases(ctx context.Context, _ bool) (releases []release, err error) {
	templates, err := adapt.PagesByMarker("templates", func(marker string) ([]gen1Template, error) {
		page, err := read[gen1Templates](ctx, g.provider,
			containerInfra.at("/clustertemplates").with("list_all", "true", "marker", marker))
		return page.List, err
	}, func(t gen1Template) string { return t.UUID })
	for _, t := range templates {
		releases = append(releases, release{t.UUID, t.Version, t.Deprecated || t.DeprecatedAt != ""})
	}
	return releases, err
}

// version is that of the cluster's template, which may have been withdrawn since.
func (g gen1) version(ctx context.Context, cluster gen1Cluster) (string, error) {
	releases, err := g.releases(ctx)
	if err != nil {
		return "", err
	}
	if i := slices.IndexFunc(releases, func(r release) bool { return r.id == cluster.Template }); i >= 0 {
		return releases[i].version, nil
	}
	reply, err := read[gen1Templates](ctx, g.provider, containerInfra.at("/clustertemplates/%s", cluster.Template))
	if cloud.Is(err, cloud.NotFound) {
		return cluster.COEVersion, nil
	}
	if err != nil {
		return "", err
	}
	template := append(reply.List, reply.gen1Template)[0]
	return template.Version, adapt.Same("template", cluster.Template, template.UUID)
}

func (g gen1) Kubeconfig(ctx context.Context, clusterID string) ([]byte, error) {
	return g.kubeconfig(ctx, http.MethodGet, containerInfra.at("/clusters/%s/kube_config", clusterID))
}

func (g gen1) CreateCluster(ctx context.Context, claim cloud.Claim) (string, error) {
	release, err := g.release(ctx, g.cluster.Spec.Version)
	if err != nil {
		return "", err
	}
	flavor, err := g.flavorID(ctx, g.vkcs.MasterFlavor)
	if err != nil {
		return "", err
	}
	request := gen1ClusterSpec{
		Name: g.cluster.NameInCloud(), Template: release.id, Type: "regional", Zones: g.masterZones(),
		MasterCount: g.masterCount(), MasterFlavor: flavor, Labels: adapt.Marked(nil, claim.Owner),
	}
	if len(request.Zones) == 1 {
		request.Type, request.Zone, request.Zones = "standard", request.Zones[0], nil
	}
	return g.create(ctx, containerInfra, request, claim)
}

func (g gen1) UpdateCluster(ctx context.Context, have cloud.Cluster, fields []string) error {
	found, err := g.getLabelled(ctx, have.ID)
	if err != nil {
		return err
	}
	changed, err := g.changedSettings(fields, found.Raw)
	if err != nil {
		return err
	}
	if len(changed) > 0 {
		return g.write(ctx, have.ID, http.MethodPatch, containerInfra.at("/clusters/%s", have.ID), replaceAll(changed))
	}
	flavor, err := g.flavorID(ctx, g.vkcs.MasterFlavor)
	if err != nil {
		return err
	}
	return g.write(ctx, have.ID, http.MethodPost, containerInfra.at("/clusters/%s/actions", have.ID), struct {
		Action  string            `json:"action"`
		Payload map[string]string `json:"payload"`
	}{"resize_masters", map[string]string{"flavor": flavor}})
}

func (g gen1) relabel(ctx context.Context, id string, labels map[string]string) error {
	return g.write(ctx, id, http.MethodPatch, containerInfra.at("/clusters/%s", id),
		[]patch{replace("/labels", labels)})
}

func (g gen1) UpgradeCluster(ctx context.Context, have cloud.Cluster) error {
	next, err := g.nextRelease(ctx, have.Version)
	if err != nil {
		return err
	}
	return g.write(ctx, have.ID, http.MethodPatch, containerInfra.at("/clusters/%s/actions/upgrade", have.ID), struct {
		Template string `json:"cluster_template_id"`
		Rolling  bool   `json:"rolling_enabled"`
	}{next.id, true})
}

func (g gen1) MarkCluster(ctx context.Context, have cloud.Cluster, owner string) error {
	found, err := g.getLabelled(ctx, have.ID)
	if err != nil || found.Typed.Labels[cloud.OwnerKey] == owner {
		return err
	}
	return g.relabel(ctx, have.ID, adapt.Marked(found.Typed.Labels, owner))
}

// cleanVolumes is the setting with which a cluster's volumes are deleted along with it.
const cleanVolumes = "clean_volumes"

func cleansVolumes(labels map[string]string) bool {
	return strings.EqualFold(labels[cleanVolumes], "true")
}

func (g gen1) DeleteCluster(ctx context.Context, have cloud.Cluster) error {
	found, err := g.getLabelled(ctx, have.ID)
	if err != nil {
		return err
	}
	if labels := found.Typed.Labels; cleansVolumes(labels) && !cleansVolumes(g.vkcs.Labels) {
		labels[cleanVolumes] = "false"
		if err := g.relabel(ctx, have.ID, labels); err != nil {
			return err
		}
		return adapt.Begun("%s is being turned off first, so that the volumes are kept", cleanVolumes)
	}
	return g.write(ctx, have.ID, http.MethodDelete, containerInfra.at("/clusters/%s", have.ID), nil)
}
