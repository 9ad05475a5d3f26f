package cce

import (
	"cmp"
	"context"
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
}

func (w wirePool) id() string { return w.Metadata.UID }

type condition struct{ Type, Status, Reason, Message string }

type poolSpec struct {
	Type string `json:"type"`
	// Count is the live target, whatever its name says.
	Count          int          `json:"initialNodeCount"`
	Template       nodeTemplate `json:"nodeTemplate"`
	Autoscaling    autoscaling  `json:"autoscaling"`
	SecurityGroups []string     `json:"customSecurityGroups,omitempty"`
	ScaleGroups    []struct{}   `json:"extensionScaleGroups,omitempty"`
}

type nodeTemplate struct {
	Flavor      string    `json:"flavor"`
	Zone        string    `json:"az"`
	OS          string    `json:"os"`
	Count       int       `json:"count"`
	BillingMode int       `json:"billingMode"`
	Login       nodeLogin `json:"login"`
	RootVolume  volume    `json:"rootVolume"`
	DataVolumes []volume  `json:"dataVolumes"`
	nodeMarks
	Runtime struct {
		Name string `json:"name"`
	} `json:"runtime,omitzero"`
	NICs struct {
		Primary struct {
			Subnet string `json:"subnetId"`
		} `json:"primaryNic"`
	} `json:"nodeNicSpec,omitzero"`
	ExtendParam struct {
		MaxPods     int    `json:"maxPods,omitempty"`
		PreInstall  string `json:"alpha.cce/preInstall,omitempty"`
		PostInstall string `json:"alpha.cce/postInstall,omitempty"`
	} `json:"extendParam,omitzero"`
}

// nodeMarks are kept by an update that leaves them out, and cleared by one that sends them empty.
type nodeMarks struct {
	Labels map[string]string `json:"k8sTags,omitzero"`
	Taints []spec.Taint      `json:"taints,omitzero"`
}

type nodeLogin struct {
	KeyPair string `json:"sshKey,omitempty"`
	User    struct {
		Password string `json:"password"`
	} `json:"userPassword,omitzero"`
}

type volume struct {
	Type     string `json:"volumetype"`
	Size     int    `json:"size"`
	Metadata struct {
		Key string `json:"__system__cmkid"`
	} `json:"metadata,omitzero"`
}

// autoscaling also holds what a spec cannot set, so that an update sends it back.
type autoscaling struct {
	Enable      bool     `json:"enable"`
	Min         int      `json:"minNodeCount"`
	Max         int      `json:"maxNodeCount"`
	Cooldown    *int     `json:"scaleDownCooldownTime,omitempty"`
	Priority    *int     `json:"priority,omitempty"`
	Unneeded    *int     `json:"scaleDownUnneededTime,omitempty"`
	Utilization *float64 `json:"scaleDownUtilizationThreshold,omitempty"`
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
		pools = append(pools, p.observePool(pool, nil))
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
	if status := pool.Status; len(all) == 0 && status.Phase == "" && min(pool.Spec.Count, status.CurrentNode-status.CreatingNode) > 0 {
		return cloud.Pool{}, cloud.Errorf(cloud.Transient, "CCE lists no nodes, yet counts %d in the pool %s", status.CurrentNode, pool.Metadata.Name)
	}
	var nodes []cloud.Node
	for _, node := range all {
		if node.pool() == id {
			nodes = append(nodes, cloud.Node{ID: node.Metadata.UID, Zone: pool.Spec.Template.Zone, Health: node.health()})
		}
	}
	return p.observePool(pool, nodes), nil
}

func (p *provider) observePool(pool wirePool, nodes []cloud.Node) cloud.Pool {
	t := pool.Spec.Template
	block := &spec.CCEPool{KeyPair: t.Login.KeyPair, OS: t.OS, SecurityGroups: pool.Spec.SecurityGroups}
	if t.RootVolume.Size > 0 {
		block.RootVolume = &spec.CCEVolume{Type: t.RootVolume.Type, SizeGB: t.RootVolume.Size}
	}
	for _, v := range t.DataVolumes {
		block.DataVolumes = append(block.DataVolumes, spec.CCEVolume{Type: v.Type, SizeGB: v.Size})
	}
	if t.ExtendParam.MaxPods > 0 {
		block.MaxPods = new(t.ExtendParam.MaxPods)
	}
	labels := settableLabels(t.Labels)
	delete(labels, cloud.OwnerKey)

	observed := cloud.Pool{
		ID: pool.Metadata.UID, Name: pool.Metadata.Name, Owner: t.Labels[cloud.OwnerKey],
		Health: pool.health(nodes), Nodes: nodes, Hidden: []string{fieldPassword}, Unexpressed: pool.unexpressed(),
		Config: spec.Pool{
			Flavor: t.Flavor, SizePerZone: new(pool.Spec.Count), Labels: labels, Taints: t.Taints, CCE: block,
			Zones: []spec.Zone{{Name: t.Zone, Subnet: cmp.Or(t.NICs.Primary.Subnet, p.block.Subnet)}},
		},
	}
	if bounds := pool.Spec.Autoscaling; bounds.Enable {
		observed.Config.Autoscale = &spec.Autoscale{Min: bounds.Min, Max: bounds.Max}
	}
	if name := t.Runtime.Name; name == "" || name == "null" {
		observed.Hidden = append(observed.Hidden, "cce.runtime")
	} else {
		block.Runtime = name
	}
	// CCE puts a related release in place of one that it no longer has.
	if declared := adapt.Deref(adapt.DeclaredPool(p.cluster, observed.Name).CCE).OS; declared != t.OS && family(declared) == family(t.OS) {
		observed.Hidden = append(observed.Hidden, fieldOS)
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

func (w wirePool) unexpressed() (notes []string) {
	t := w.Spec.Template
	if len(w.Spec.ScaleGroups) > 0 {
		notes = append(notes, "it has further scale groups, whose nodes count towards sizePerZone")
	}
	if t.Login.KeyPair == "" {
		notes = append(notes, "CCE does not return its nodes' password; name a secret under cce.password")
	}
	if t.ExtendParam.PreInstall+t.ExtendParam.PostInstall != "" {
		notes = append(notes, "it has install scripts, which a new pool gets only through extra")
	}
	if t.RootVolume.Metadata.Key != "" || slices.ContainsFunc(t.DataVolumes, func(v volume) bool { return v.Metadata.Key != "" }) {
		notes = append(notes, "it has encrypted disks, which a spec cannot ask for")
	}
	return notes
}

// health leaves the counting of nodes to the engine: the empty phase also shows just after a write.
func (w wirePool) health(nodes []cloud.Node) cloud.Health {
	phase := w.Status.Phase
	health := cloud.Health{State: cloud.Updating, Detail: phase}
	moving := slices.ContainsFunc(nodes, func(n cloud.Node) bool { return n.State == cloud.Creating || n.State == cloud.Deleting })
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
