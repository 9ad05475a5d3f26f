package vkcs

import (
	"cmp"
	"context"
	"net/http"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/spec"
)

// Generation 2 demands these, and has no defaults of its own.
const (
	defaultVolumeType     = "ceph-ssd"
	defaultVolumeGB       = 50
	defaultMaxUnavailable = 25
)

// groupSpec is the key under which a create, and so the field table and extra, have a group. An update has it bare.
const groupSpec = "node_group_spec"

var gen2GroupDefaults = spec.Values{groupSpec: map[string]any{
	"parallel_upgrade_chunk": defaultMaxUnavailable,
	"disk_type": map[string]any{
		"cinder_volume_type": map[string]any{"type": defaultVolumeType, "size": defaultVolumeGB},
	},
}}

// gen2GroupOwn are the paths that this file reads and sets itself, and those that are no settings.
var gen2GroupOwn = []string{
	"cluster_id", groupSpec + ".id", groupSpec + ".uuid", groupSpec + ".cluster_id", groupSpec + ".status",
	groupSpec + ".created_at", groupSpec + ".updated_at", groupSpec + ".name", groupSpec + ".zones",
	groupSpec + ".vm_engine.nova_engine.flavor_id", groupSpec + ".scale_spec",
	groupSpec + ".labels", groupSpec + ".taints",
}

// gen2Group is what the field table leaves to code. In an update, zero changes nothing and an empty map or list clears.
type gen2Group struct {
	ID     string            `json:"id,omitzero"`
	Name   string            `json:"name,omitzero"`
	Zones  []string          `json:"zones,omitzero"`
	Engine gen2Engine        `json:"vm_engine,omitzero"`
	Scale  gen2Scale         `json:"scale_spec,omitzero"`
	Labels map[string]string `json:"labels,omitzero"`
	Taints []taint           `json:"taints,omitzero"`
}

type gen2GroupRequest struct {
	Cluster string    `json:"cluster_id,omitempty"`
	Group   gen2Group `json:"node_group_spec"`
}

type gen2Scale struct {
	Fixed *gen2Fixed `json:"fixed_scale,omitempty"`
	Auto  *gen2Auto  `json:"auto_scale,omitempty"`
}

func (s gen2Scale) size() int { return adapt.Deref(s.Fixed).Size + adapt.Deref(s.Auto).Size }

type gen2Fixed struct {
	Size int `json:"size"`
}

type gen2Auto struct {
	Min  int `json:"min_size"`
	Max  int `json:"max_size"`
	Size int `json:"size"`
}

// brief is always ready. A group has no status: its cluster and its nodes tell how it is doing.
func (g gen2Group) brief() cloud.Pool {
	return cloud.Pool{ID: g.ID, Name: g.Name, Owner: g.Labels[cloud.OwnerKey], Health: cloud.Health{State: cloud.Ready}}
}

func (g gen2) groups(ctx context.Context, clusterID string) ([]gen2Group, error) {
	at := managedK8s.at("/clusters/%s/node-groups", clusterID)
	all, err := byToken(ctx, g.provider, at, func(page gen2Page) shown[gen2Group] { return page.Groups })
	if err != nil {
		return nil, err
	}
	return all.list("node groups", func(group gen2Group) string { return group.ID }, func() (bool, error) {
		cluster, err := g.get(ctx, clusterID)
		return len(cluster.Typed.Groups) > 0, err
	})
}

func (g gen2) Pools(ctx context.Context, clusterID string) (pools []cloud.Pool, err error) {
	groups, err := g.groups(ctx, clusterID)
	for _, group := range groups {
		pools = append(pools, group.brief())
	}
	return pools, err
}

// group also returns all of the reply, shaped as a create is.
func (g gen2) group(ctx context.Context, id string) (gen2Group, spec.Values, error) {
	reply, err := read[struct {
		Group adapt.Whole[gen2Group] `json:"node_group"`
	}](ctx, g.provider, managedK8s.at("/node-groups/%s", id))
	if err == nil {
		err = adapt.Same("node group", id, reply.Group.Typed.ID)
	}
	return reply.Group.Typed, spec.Values{groupSpec: map[string]any(reply.Group.Raw)}, err
}

func (g gen2) Pool(ctx context.Context, _, id string) (cloud.Pool, error) {
	group, raw, err := g.group(ctx, id)
	if err != nil {
		return cloud.Pool{}, err
	}
	pool := group.brief()
	pool.Raw, pool.Config = raw, spec.Pool{
		Flavor: group.Engine.Nova.Flavor, SizePerZone: new(group.Scale.size()),
		Labels: adapt.Marked(group.Labels, ""), Taints: specTaints(group.Taints),
	}
	if auto := group.Scale.Auto; auto != nil {
		pool.Config.Autoscale = &spec.Autoscale{Min: auto.Min, Max: auto.Max}
	}
	if pool.Nodes, err = g.nodes(ctx, group); err != nil {
		return cloud.Pool{}, err
	}
	return g.describePool(ctx, pool, group.Zones, gen2GroupOwn)
}

func (g gen2) nodes(ctx context.Context, group gen2Group) (nodes []cloud.Node, err error) {
	type node struct{ ID, Name, Status, Zone string }
	reply, err := read[struct{ Nodes shown[node] }](ctx, g.provider, managedK8s.at("/node-groups/%s/nodes", group.ID))
	if err != nil {
		return nil, adapt.Aside(err)
	}
	listed, err := reply.Nodes.list("nodes", func(n node) string { return cmp.Or(n.ID, n.Name) }, func() (bool, error) {
		return group.Scale.size() > 0, nil
	})
	for _, n := range listed {
		nodes = append(nodes, nodeOf(n.ID, n.Name, n.Zone, n.Status))
	}
	return nodes, err
}

// changes holds the named fields of a pool.
func (g gen2) changes(ctx context.Context, want spec.Pool, owner string, fields ...string) (c gen2Group, err error) {
	if adapt.Changed(fields, cloud.FieldSize) || adapt.Changed(fields, adapt.FieldAutoscale) {
		if bounds := want.Autoscale; bounds != nil {
			c.Scale.Auto = &gen2Auto{bounds.Min, bounds.Max, *want.SizePerZone}
		} else {
			c.Scale.Fixed = &gen2Fixed{*want.SizePerZone}
		}
	}
	if adapt.Changed(fields, adapt.FieldLabels) {
		c.Labels = adapt.Marked(want.Labels, owner)
	}
	if adapt.Changed(fields, adapt.FieldTaints) {
		c.Taints = wireTaints(want.Taints)
	}
	if adapt.Changed(fields, adapt.FieldFlavor) {
		c.Engine.Nova.Flavor, err = g.flavorID(ctx, want.Flavor)
	}
	return c, err
}

func (g gen2) CreatePool(ctx context.Context, clusterID string, want spec.Pool, claim cloud.Claim) (string, error) {
	group, err := g.changes(ctx, want, claim.Owner,
		cloud.FieldSize, adapt.FieldLabels, adapt.FieldTaints, adapt.FieldFlavor)
	if err != nil {
		return "", err
	}
	group.Name, group.Zones = want.CloudName, zoneNames(want)
	base := gen2GroupDefaults
	if claim.Like != "" {
		_, other, err := g.group(ctx, claim.Like)
		if err != nil {
			return "", adapt.Aside(err)
		}
		base = adapt.Overlay(base, g.poolFields.Like(other, gen2GroupOwn...))
	}
	body, err := g.groupRequest(base, gen2GroupRequest{clusterID, group}, want)
	if err != nil {
		return "", err
	}
	created, err := call[struct {
		ID string `json:"node_group_id"`
	}](ctx, g.provider, http.MethodPost, managedK8s.at("/node-groups"), body)
	return created.ID, g.wrote(ctx, clusterID, err)
}

func (g gen2) UpdatePool(
	ctx context.Context, clusterID string, have cloud.Pool, want spec.Pool, fields []string,
) error {
	changes, err := g.changes(ctx, want, have.Owner, fields...)
	if err != nil {
		return err
	}
	body, err := g.poolFields.Update(gen2GroupRequest{Group: changes}, want, fields, have.Raw)
	if err == nil {
		body, err = g.poolFields.UpdateExtra(body, want.Extra, fields, have.Raw, groupSpec)
	}
	if err != nil {
		return err
	}
	return g.write(ctx, clusterID, http.MethodPatch, managedK8s.at("/node-groups/%s", have.ID), body[groupSpec])
}

func (g gen2) MarkPool(ctx context.Context, clusterID string, have cloud.Pool, owner string) error {
	have.Owner = owner
	return g.UpdatePool(ctx, clusterID, have, have.Config, []string{adapt.FieldLabels})
}

func (g gen2) DeletePool(ctx context.Context, clusterID string, have cloud.Pool) error {
	return g.write(ctx, clusterID, http.MethodDelete, managedK8s.at("/node-groups/%s", have.ID), nil)
}
