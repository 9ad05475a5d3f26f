package cce

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/spec"
)

type wirePool struct {
	Metadata metadata
	Spec     poolSpec
	Status   struct {
		Phase                     string
		CurrentNode, CreatingNode int
		Conditions                []condition
	}
	raw spec.Values
}

func (w *wirePool) UnmarshalJSON(data []byte) error {
	type typed wirePool
	return cmp.Or(json.Unmarshal(data, (*typed)(w)), json.Unmarshal(data, &w.raw))
}

func (w wirePool) id() string { return w.Metadata.UID }

type condition struct{ Type, Status, Reason, Message string }

type poolSpec struct {
	Type string
	// Count is the live target, whatever its name says.
	Count       int          `json:"initialNodeCount"`
	Template    nodeTemplate `json:"nodeTemplate"`
	Autoscaling struct {
		Enable                     bool
		MinNodeCount, MaxNodeCount int
	}
}

type nodeTemplate struct {
	machine
	Flavor      string
	Zone        string            `json:"az"`
	Labels      map[string]string `json:"k8sTags"`
	Taints      []spec.Taint
	UserTags    []tag
	NodeNicSpec struct{ PrimaryNic struct{ SubnetID string } }
}

func (p *provider) listPools(ctx context.Context, clusterID string) ([]wirePool, error) {
	return cloud.Shared(ctx, p.conn, "pools "+clusterID, func(ctx context.Context) ([]wirePool, error) {
		return readList[wirePool](ctx, p, get(poolsPath, clusterID).showingErrors())
	})
}

func (p *provider) readPool(ctx context.Context, clusterID, id string) (wirePool, error) {
	pool, err := read[wirePool](ctx, p, get(poolPath, clusterID, id).showingErrors())
	return pool, cmp.Or(err, adapt.Same("the pool", id, pool.id()))
}

func (p *provider) findPool(ctx context.Context, clusterID, id string) (wirePool, error) {
	all, err := p.listPools(ctx, clusterID)
	if i := slices.IndexFunc(all, func(pool wirePool) bool { return pool.Metadata.UID == id }); i >= 0 {
		return all[i], nil
	}
	if err != nil {
		return wirePool{}, err
	}
	return p.readPool(ctx, clusterID, id)
}

func (p *provider) Pools(ctx context.Context, clusterID string) ([]cloud.Pool, error) {
	all, err := p.listPools(ctx, clusterID)
	var pools []cloud.Pool
	for _, pool := range all {
		pools = append(pools, cloud.Pool{
			ID: pool.id(), Name: pool.Metadata.Name, Owner: pool.Spec.Template.Labels[cloud.OwnerKey],
			Health: pool.health(nil),
		})
	}
	return pools, err
}

func (p *provider) Pool(ctx context.Context, clusterID, id string) (cloud.Pool, error) {
	pool, err := p.findPool(ctx, clusterID, id)
	if err != nil {
		return cloud.Pool{}, err
	}
	all, err := p.listNodes(ctx, clusterID)
	if err != nil {
		return cloud.Pool{}, err
	}
	if status := pool.Status; len(all) == 0 && status.Phase == "" &&
		min(pool.Spec.Count, status.CurrentNode-status.CreatingNode) > 0 {
		return cloud.Pool{}, cloud.Errorf(cloud.Transient, "CCE lists no nodes, yet counts %d in the pool %s",
			status.CurrentNode, pool.Metadata.Name)
	}
	var nodes []cloud.Node
	for _, node := range all {
		if node.pool() == id {
			nodes = append(nodes, p.observeNode(node, pool.Spec.Template))
		}
	}
	return p.observePool(pool, nodes), nil
}

// poolOwn is what identifies a pool or says how it is doing, and what Slipway sets for each pool anew.
var poolOwn = []string{
	"kind", "apiVersion", "metadata", "status", pathCount,
	"spec.autoscaling.enable", "spec.autoscaling.minNodeCount", "spec.autoscaling.maxNodeCount",
	"spec.extensionScaleGroups.metadata.uid", pathTemplate + ".flavor", pathTemplate + ".az", pathTemplate + ".count",
	pathTemplate + ".k8sTags", pathTemplate + ".taints", pathTemplate + ".userTags", pathTemplate + ".login",
	pathParameters + `["ecs:performancetype"]`, pathParameters + ".orderID", pathParameters + ".productID",
	pathParameters + ".publicKey", pathParameters + ".init-node-password", pathParameters + ".chargingMode",
}

func (p *provider) observePool(pool wirePool, nodes []cloud.Node) cloud.Pool {
	t, declared := pool.Spec.Template, adapt.DeclaredPool(p.cluster, pool.Metadata.Name)
	labels := settableLabels(t.Labels)
	delete(labels, cloud.OwnerKey)
	observed := cloud.Pool{
		ID: pool.id(), Name: pool.Metadata.Name, Owner: t.Labels[cloud.OwnerKey],
		Health: pool.health(nodes), Nodes: nodes, Hidden: p.poolFields.Hidden(), Raw: pool.raw,
		Config: spec.Pool{
			Flavor: t.Flavor, SizePerZone: new(pool.Spec.Count), Labels: labels, Taints: t.Taints, CCE: &spec.CCEPool{},
			Zones: []spec.Zone{{Name: t.Zone, Subnet: cmp.Or(t.NodeNicSpec.PrimaryNic.SubnetID, p.block.Subnet)}},
		},
	}
	config, wanted := &observed.Config, adapt.Deref(declared.CCE)
	p.poolFields.Read(pool.raw, declared, config)
	config.Tags = usersTags(t.UserTags)
	foldDiskKeys(config, declared)
	if bounds := pool.Spec.Autoscaling; bounds.Enable {
		config.Autoscale = &spec.Autoscale{
			Min: bounds.MinNodeCount, Max: bounds.MaxNodeCount, External: adapt.Deref(declared.Autoscale).External,
		}
	}
	if runtime := config.CCE.Runtime; runtime == "" || runtime == "null" {
		config.CCE.Runtime, observed.Hidden = "", append(observed.Hidden, fieldRuntime)
	}
	// CCE puts a related release in place of one that it no longer has.
	if wanted.OS != t.OS && family(wanted.OS) == family(t.OS) {
		observed.Hidden = append(observed.Hidden, fieldOS)
	}

	known := append([]string{"spec.type", pathTemplate + ".nodeNicSpec.primaryNic.subnetId"}, poolOwn...)
	observed.Unexpressed = p.poolFields.Unexpressed(pool.raw, declared, known...)
	if t.Login.SSHKey == "" && wanted.Password == nil && wanted.KeyPair == "" {
		observed.Unexpressed = append(observed.Unexpressed,
			"a password that no read shows (name a secret in cce.password)")
	}
	return observed
}

func family(os string) string { return strings.TrimRight(os, "0123456789. ") }

// settableLabels returns a copy without the labels that CCE adds.
func settableLabels(labels map[string]string) map[string]string {
	kept := maps.Clone(labels)
	maps.DeleteFunc(kept, func(key, _ string) bool { return strings.Contains(key, "cce.cloud.com") })
	return kept
}

// health leaves the counting of nodes to the engine: the empty phase also shows just after a write.
func (w wirePool) health(nodes []cloud.Node) cloud.Health {
	phase := w.Status.Phase
	health := cloud.Health{State: cloud.Updating, Detail: phase}
	moving := slices.ContainsFunc(nodes, func(n cloud.Node) bool {
		return n.State == cloud.Creating || n.State == cloud.Deleting
	})
	fault := w.condition("UnexpectedError", "Error")
	switch short := len(nodes) < w.Spec.Count; {
	case phase == "Deleting":
		health.State = cloud.Deleting
	case short && phase == "SoldOut" && w.condition("QuotaInsufficient", "ResourceInsufficient") == nil && fault != nil:
		// SoldOut stands for any state in which a pool cannot grow.
		health.State, health.Detail = cloud.Failed, adapt.Words(fault.Type, fault.Reason, fault.Message)
	case short && (phase == "SoldOut" || w.condition("QuotaInsufficient", "ResourceInsufficient") != nil):
		health.State, health.Problem = cloud.Failed, w.shortage()
	case phase == "" || phase == "SoldOut":
		health.State = cloud.Ready
	case phase == "Error" && !moving:
		health.State = cloud.Failed
		if fault != nil {
			health.Detail = adapt.Words(phase, fault.Reason, fault.Message)
		}
	}
	return health
}

// condition returns the first that holds, of those with one of the types.
func (w wirePool) condition(types ...string) *condition {
	for _, c := range w.Status.Conditions {
		if slices.Contains(types, c.Type) && strings.EqualFold(c.Status, "true") {
			return &c
		}
	}
	return nil
}

func (w wirePool) shortage() *cloud.Error {
	t := w.Spec.Template
	class, lacking, cause := cloud.Capacity, "capacity or quota", &condition{}
	if c := w.condition("QuotaInsufficient"); c != nil {
		class, lacking, cause = cloud.Quota, "quota", c
	} else if c := w.condition("ResourceInsufficient"); c != nil {
		lacking, cause = "capacity", c
	}
	return &cloud.Error{
		Class: class, Code: cmp.Or(cause.Type, w.Status.Phase),
		Message: adapt.Words(fmt.Sprintf("no %s for %s in %s", lacking, t.Flavor, t.Zone), cause.Reason, cause.Message),
		Hint:    "the pool is kept; " + classHints[class],
	}
}
