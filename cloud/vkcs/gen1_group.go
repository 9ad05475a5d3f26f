package vkcs

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/spec"
)

// gen1GroupSpec is what the field table leaves to code of a create, and what every read returns.
type gen1GroupSpec struct {
	Name        string   `json:"name"`
	Count       int      `json:"node_count"`
	Flavor      string   `json:"flavor_id"`
	Zones       []string `json:"availability_zones"`
	Autoscaling bool     `json:"autoscaling_enabled"`
	Min         int      `json:"min_nodes,omitempty"`
	Max         int      `json:"max_nodes,omitempty"`
}

// gen1GroupOwn are the paths that this file reads and sets itself, and those that are no settings.
// The image follows the cluster's version.
var gen1GroupOwn = []string{
	"name", "node_count", "flavor_id", "availability_zones", "autoscaling_enabled", "min_nodes", "max_nodes",
	"cluster_id", "labels", "taints", "id", "uuid", "state", "nodes", "image_id", "labels_version", "links",
	"created_at", "updated_at",
}

type gen1Group struct {
	gen1GroupSpec
	UUID   string           `json:"uuid"`
	State  string           `json:"state"`
	Labels shown[gen1Label] `json:"labels"`
	Taints shown[taint]     `json:"taints"`
	Nodes  []struct {
		UUID, Name string
		Status     string `json:"deploy_status"`
	} `json:"nodes"`
}

type gen1Label struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

func gen1Labels(labels map[string]string, owner string) []gen1Label {
	marked, wire := adapt.Marked(labels, owner), []gen1Label{}
	for _, key := range slices.Sorted(maps.Keys(marked)) {
		wire = append(wire, gen1Label{key, marked[key]})
	}
	return wire
}

func (g gen1) Pools(ctx context.Context, clusterID string) (pools []cloud.Pool, err error) {
	groups, err := adapt.PagesByMarker("node groups", func(marker string) ([]gen1Group, error) {
		page, err := read[struct {
			Groups []gen1Group `json:"node_groups"`
		}](ctx, g.provider, containerInfra.at("/nodegroups").with("cluster_id", clusterID, "marker", marker))
		return page.Groups, err
	}, func(group gen1Group) string { return group.UUID })
	for _, group := range groups {
		pools = append(pools, cloud.Pool{ID: group.UUID, Name: group.Name, Health: healthOf(group.State)})
	}
	return pools, err
}

func (g gen1) group(ctx context.Context, id string) (gen1Group, spec.Values, error) {
	reply, err := read[adapt.Whole[gen1Group]](ctx, g.provider, containerInfra.at("/nodegroups/%s", id))
	if err == nil {
		err = adapt.Same("node group", id, reply.Typed.UUID)
	}
	return reply.Typed, reply.Raw, err
}

func (g gen1) Pool(ctx context.Context, clusterID, id string) (cloud.Pool, error) {
	group, raw, err := g.group(ctx, id)
	if err != nil {
		return cloud.Pool{}, err
	}
	labels := map[string]string{}
	for _, label := range group.Labels.items {
		labels[label.Key] = label.Value
	}
	pool := cloud.Pool{ID: id, Name: group.Name, Owner: labels[cloud.OwnerKey], Health: healthOf(group.State), Raw: raw}
	pool.Config = spec.Pool{
		Flavor: group.Flavor, SizePerZone: &group.Count,
		Labels: adapt.Marked(labels, ""), Taints: specTaints(group.Taints.items),
	}
	if group.Autoscaling {
		pool.Config.Autoscale = &spec.Autoscale{Min: group.Min, Max: group.Max}
	}
	if !group.Labels.ok {
		pool.Hidden = []string{adapt.FieldLabels, cloud.FieldOwner}
	}
	if !group.Taints.ok {
		pool.Hidden = append(pool.Hidden, adapt.FieldTaints)
	}
	if len(pool.Hidden) > 0 {
		pool.NotCopied = []string{"any undeclared labels and taints, which VK Cloud does not show"}
		pool.Unexpressed = slices.Clone(pool.NotCopied)
	}

	if len(group.Zones) == 0 { // it is where its cluster is
		cluster, err := listedOrAlone(ctx, clusterID, g.list, g.get)
		if err != nil {
			return cloud.Pool{}, adapt.Aside(err)
		}
		group.Zones = cluster.Typed.zones()
	}
	zone := ""
	if len(group.Zones) == 1 {
		zone = group.Zones[0]
	}
	for _, node := range group.Nodes {
		// A node without a status of its own shares the group's.
		pool.Nodes = append(pool.Nodes, nodeOf(node.UUID, node.Name, zone, cmp.Or(node.Status, group.State)))
	}
	if err := g.explainFailures(ctx, clusterID, pool.Nodes); err != nil {
		return cloud.Pool{}, err
	}
	return g.describePool(ctx, pool, group.Zones, gen1GroupOwn)
}

// explainFailures gives failed nodes the reason that only their cluster carries.
func (g gen1) explainFailures(ctx context.Context, clusterID string, nodes []cloud.Node) error {
	if !slices.ContainsFunc(nodes, func(node cloud.Node) bool { return node.State == cloud.Failed }) {
		return nil
	}
	cluster, err := g.get(ctx, clusterID)
	for i, node := range nodes {
		if node.State == cloud.Failed {
			nodes[i].Problem = cmp.Or(shortage(cluster.Typed.Reason), node.Problem)
		}
	}
	return adapt.Aside(err)
}

func (g gen1) CreatePool(ctx context.Context, clusterID string, want spec.Pool, claim cloud.Claim) (string, error) {
	flavor, err := g.flavorID(ctx, want.Flavor)
	if err != nil {
		return "", err
	}
	// No group starts empty, even if its autoscaler may empty it.
	group := gen1GroupSpec{
		Name: want.CloudName, Count: max(*want.SizePerZone, 1), Flavor: flavor, Zones: zoneNames(want),
	}
	if bounds := want.Autoscale; bounds != nil {
		group.Autoscaling, group.Min, group.Max = true, bounds.Min, bounds.Max
	}
	var base spec.Values
	if claim.Like != "" {
		_, other, err := g.group(ctx, claim.Like)
		if err != nil {
			return "", adapt.Aside(err)
		}
		base = g.poolFields.Like(other, gen1GroupOwn...)
	}
	body, err := g.groupRequest(base, struct {
		gen1GroupSpec
		Cluster string      `json:"cluster_id"`
		Labels  []gen1Label `json:"labels"`
		Taints  []taint     `json:"taints,omitempty"`
	}{group, clusterID, gen1Labels(want.Labels, claim.Owner), wireTaints(want.Taints)}, want)
	if err != nil {
		return "", err
	}
	created, err := call[struct{ UUID string }](ctx, g.provider, http.MethodPost,
		containerInfra.at("/nodegroups"), body)
	return created.UUID, g.wrote(ctx, clusterID, err)
}

func (g gen1) UpdatePool(
	ctx context.Context, clusterID string, have cloud.Pool, want spec.Pool, fields []string,
) error {
	if adapt.Changed(fields, cloud.FieldSize) || adapt.Changed(fields, adapt.FieldAutoscale) && want.Autoscale != nil {
		return g.resize(ctx, clusterID, have.ID, want)
	}
	changed, err := g.poolFields.Update(nil, want, fields, have.Raw)
	if err == nil {
		changed, err = g.poolFields.UpdateExtra(changed, want.Extra, fields, have.Raw)
	}
	if err != nil {
		return err
	}
	patches := replaceAll(changed)
	if adapt.Changed(fields, adapt.FieldAutoscale) {
		patches = append(patches, autoscaling(false))
	}
	if adapt.Changed(fields, adapt.FieldLabels) {
		owner := have.Owner
		if slices.Contains(have.Hidden, cloud.FieldOwner) {
			cluster, err := g.glance(ctx, clusterID)
			if err != nil {
				return err
			}
			owner = cluster.Owner
		}
		patches = append(patches, replace("/labels", gen1Labels(want.Labels, owner)))
	}
	if adapt.Changed(fields, adapt.FieldTaints) {
		patches = append(patches, replace("/taints", wireTaints(want.Taints)))
	}
	if len(patches) > 0 {
		return g.patchGroup(ctx, clusterID, have.ID, patches...)
	}
	flavor, err := g.flavorID(ctx, want.Flavor)
	if err != nil {
		return err
	}
	return g.write(ctx, clusterID, http.MethodPatch, containerInfra.at("/nodegroups/%s/actions/resize", have.ID),
		map[string]string{"flavor_id": flavor})
}

func (g gen1) patchGroup(ctx context.Context, clusterID, id string, patches ...patch) error {
	return g.write(ctx, clusterID, http.MethodPatch, containerInfra.at("/nodegroups/%s", id), patches)
}

// MarkPool leaves labels that it cannot read alone, since a patch replaces them all.
// The record then says whose the group is.
func (g gen1) MarkPool(ctx context.Context, clusterID string, have cloud.Pool, owner string) error {
	if slices.Contains(have.Hidden, cloud.FieldOwner) {
		return nil
	}
	return g.patchGroup(ctx, clusterID, have.ID, replace("/labels", gen1Labels(have.Config.Labels, owner)))
}

func (g gen1) DeletePool(ctx context.Context, clusterID string, have cloud.Pool) error {
	return g.write(ctx, clusterID, http.MethodDelete, containerInfra.at("/nodegroups/%s", have.ID), nil)
}
