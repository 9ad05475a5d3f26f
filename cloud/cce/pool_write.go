package cce

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/internal/field"
	"github.com/slipway/slipway/spec"
)

func (p *provider) CreatePool(
	ctx context.Context, clusterID string, want spec.Pool, claim cloud.Claim,
) (string, error) {
	var like *wirePool
	if claim.Like != "" {
		other, err := p.readPool(ctx, clusterID, claim.Like)
		if err != nil {
			return "", adapt.Aside(err)
		}
		p.concealScripts(other)
		like = &other
	}
	body, err := p.poolRequest(want, claim.Owner, like)
	if err != nil {
		return "", err
	}
	var reply created
	err = p.change(ctx, clusterID, write(http.MethodPost, body, poolsPath, clusterID), &reply)
	return reply.Metadata.UID, err
}

// concealScripts keeps a refusal from quoting what is only carried over.
func (p *provider) concealScripts(pool wirePool) {
	for _, key := range []string{"alpha.cce/preInstall", "alpha.cce/postInstall"} {
		script, _ := objectAt(pool.raw, pathParameters)[key].(string)
		p.conn.Conceal(script)
	}
}

// poolRequest lays the spec over the pool that the new one is to be like or, with none, over Slipway's defaults.
func (p *provider) poolRequest(want spec.Pool, owner string, like *wirePool) (json.RawMessage, error) {
	start, zone := p.defaultPool(adapt.Deref(want.CCE)), want.Zones[0]
	var before field.Tree
	if like != nil {
		extra, err := p.conn.Reveal(want.Extra)
		if err != nil {
			return nil, err
		}
		// With extra laid on the copy first, only the spec itself can clash with it.
		start = field.Reach(p.copyOf(*like, want), field.Tree(extra)).(field.Tree)
		before = objectAt(like.raw, pathTemplate)
	}
	start["kind"], start["apiVersion"] = "NodePool", "v3"
	field.MustPath("metadata.name").Set(start, want.CloudName)
	field.MustPath(pathCount).Set(start, adapt.Deref(want.SizePerZone))
	setBounds(start, want.Autoscale)
	template := objectAt(start, pathTemplate)
	maps.Copy(template, field.Tree{"flavor": want.Flavor, "az": zone.Name, "count": 1})
	template["k8sTags"] = adapt.Marked(want.Labels, owner)
	if len(want.Taints) > 0 {
		template["taints"] = want.Taints
	}
	if zone.Subnet != "" {
		field.MustPath("nodeNicSpec.primaryNic.subnetId").Set(template, zone.Subnet)
	}

	body, err := p.poolFields.Create(start, want)
	if err != nil {
		return nil, err
	}
	fitDisks(objectAt(body, pathTemplate), "", before, want)
	return adapt.WithExtra(p.conn, body, want.Extra)
}

func (p *provider) defaultPool(block spec.CCEPool) field.Tree {
	template := field.Tree{"billingMode": 0, "rootVolume": field.Tree{"volumetype": "SSD", "size": 50}}
	if block.Image == "" {
		template["os"] = p.defaultOS
	}
	picksDataVolumes := func(s spec.CCEStorageSelector) bool { return s.Type == "evs" }
	if block.Storage == nil || slices.ContainsFunc(block.Storage.Selectors, picksDataVolumes) {
		template["dataVolumes"] = []field.Tree{{"volumetype": "SSD", "size": 100}}
	}
	return field.Tree{"spec": field.Tree{"type": "vm", "nodeTemplate": template}}
}

// copyOf returns another pool's settings, known or not, but for those that are bound to its zone or its system.
func (p *provider) copyOf(like wirePool, want spec.Pool) field.Tree {
	copied := field.Tree(p.poolFields.Like(like.raw, poolOwn...))
	field.MustPath("spec.type").Set(copied, cmp.Or(like.Spec.Type, "vm"))
	field.MustPath(pathTemplate+".flavor").Set(copied, want.Flavor)
	template := objectAt(copied, pathTemplate)
	if tags := usersTags(like.Spec.Template.UserTags); tags != nil {
		template["userTags"] = tagList(tags)
	}
	if runtime := textAt(template, "runtime.name"); runtime == "" || runtime == "null" {
		delete(template, "runtime")
	}
	if block := adapt.Deref(want.CCE); block.Image != "" && block.OS == "" {
		delete(template, "os")
	}
	if like.Spec.Template.Zone != want.Zones[0].Name {
		field.MustPath("spec.extensionScaleGroups").Remove(copied)
		// Where the spec gives zones their subnets, one that has none means the cluster's.
		zones := adapt.DeclaredPool(p.cluster, want.CloudName).Zones
		if slices.ContainsFunc(zones, func(z spec.Zone) bool { return z.Subnet != "" }) {
			field.MustPath("nodeNicSpec.primaryNic.subnetId").Remove(template)
		}
	}
	return copied
}

func setBounds(pool field.Tree, bounds *spec.Autoscale) {
	field.MustPath("spec.autoscaling.enable").Set(pool, bounds != nil)
	field.MustPath("spec.autoscaling.minNodeCount").Set(pool, adapt.Deref(bounds).Min)
	field.MustPath("spec.autoscaling.maxNodeCount").Set(pool, adapt.Deref(bounds).Max)
}

func (p *provider) DeletePool(ctx context.Context, clusterID string, have cloud.Pool) error {
	return p.change(ctx, clusterID, write(http.MethodDelete, nil, poolPath, clusterID, have.ID).showingErrors(), nil)
}
