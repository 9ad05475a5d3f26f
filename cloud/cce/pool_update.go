package cce

import (
	"cmp"
	"context"
	"maps"
	"net/http"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/internal/field"
	"github.com/slipway/slipway/spec"
)

// repeatedInUpdate is what an update may reset by leaving it out. It keeps the rest of a pool.
var repeatedInUpdate = []string{
	"spec.autoscaling", "spec.labelPolicyOnExistingNodes", "spec.taintPolicyOnExistingNodes",
	"spec.userTagsPolicyOnExistingNodes", pathTemplate + ".taints",
}

// unchanged returns an update that leaves a pool as it is. It has a count, since CCE takes a missing one for zero.
func (p *provider) unchanged(live wirePool) field.Tree {
	s := field.Tree{
		"type": cmp.Or(live.Spec.Type, "vm"), "initialNodeCount": live.Spec.Count,
		"nodeTemplate": field.Tree{"k8sTags": settableLabels(live.Spec.Template.Labels)},
	}
	if p.keepsCounts {
		s["ignoreInitialNodeCount"] = true
	}
	body := field.Tree{"metadata": field.Tree{"name": live.Metadata.Name}, "spec": s}
	for _, path := range repeatedInUpdate {
		if value := field.MustPath(path).Get(field.Tree(live.raw)); value != nil && value != "" {
			field.MustPath(path).Set(body, field.Clone(value))
		}
	}
	return body
}

func (p *provider) putPool(ctx context.Context, clusterID, id string, body field.Tree) error {
	return p.change(ctx, clusterID, write(http.MethodPut, body, poolPath, clusterID, id), nil)
}

// UpdatePool reads the pool at the last moment, since an autoscaler may have changed its count.
func (p *provider) UpdatePool(ctx context.Context, clusterID string, have cloud.Pool, want spec.Pool,
	fields []string) error {
	live, err := p.readPool(ctx, clusterID, have.ID)
	if err != nil {
		return err
	}
	p.concealScripts(live)
	body := p.unchanged(live)
	resize(body, live.Spec.Count, want, fields)
	editTemplate(objectAt(body, pathTemplate), live, have.Owner, want, fields)

	body, err = p.poolFields.Update(body, want, fields, live.raw)
	if err == nil {
		body, err = p.poolFields.UpdateExtra(body, want.Extra, fields, live.raw, "spec", pathTemplate)
	}
	if err != nil {
		return err
	}
	fitDisks(objectAt(body, pathTemplate), "Update", objectAt(live.raw, pathTemplate), want)
	keepScaleGroups(body, live)
	return p.putPool(ctx, clusterID, have.ID, body)
}

func resize(body field.Tree, live int, want spec.Pool, fields []string) {
	count, asked := live, adapt.Changed(fields, cloud.FieldSize)
	if adapt.Changed(fields, adapt.FieldAutoscale) {
		setBounds(body, want.Autoscale)
		if bounds := want.Autoscale; bounds != nil {
			count = min(max(count, bounds.Min), bounds.Max)
		}
	}
	if asked && want.Autoscale == nil {
		count = *want.SizePerZone
	}
	if asked || count != live {
		field.MustPath(pathCount).Set(body, count)
		field.MustPath("spec.ignoreInitialNodeCount").Remove(body)
	}
}

// editTemplate makes the changes that a field's path alone does not describe.
func editTemplate(template field.Tree, live wirePool, owner string, want spec.Pool, fields []string) {
	if adapt.Changed(fields, adapt.FieldLabels) {
		template["k8sTags"] = adapt.Marked(want.Labels, owner)
	}
	if adapt.Changed(fields, adapt.FieldTaints) {
		template["taints"] = append([]spec.Taint{}, want.Taints...)
	}
	switch hasKey := live.Spec.Template.Login.SSHKey != ""; {
	case hasKey && adapt.Changed(fields, fieldPassword):
		field.MustPath("login.removeSSHKey").Set(template, true)
	case !hasKey && adapt.Changed(fields, fieldKeyPair):
		field.MustPath("login.removeUserPassword").Set(template, true)
	}
	before := objectAt(live.raw, pathTemplate)
	if adapt.Changed(fields, fieldDiskKey) {
		template["rootVolumeUpdate"] = field.Clone(before["rootVolume"])
		template["dataVolumesUpdate"] = field.Clone(before["dataVolumes"])
	}
	if subnet := live.Spec.Template.NodeNicSpec.PrimaryNic.SubnetID; subnet != "" && adapt.Changed(fields, fieldSubnets) {
		field.MustPath("nodeNicSpecUpdate.primaryNic.subnetId").Set(template, subnet)
	}
}

// keepScaleGroups lays each group on the live one of its name: one that is sent without its id is made anew.
func keepScaleGroups(body field.Tree, live wirePool) {
	const path = "spec.extensionScaleGroups"
	for _, group := range objectsAt(body, path) {
		field.MustPath("metadata.uid").Remove(group)
		same := adapt.Find(objectsAt(live.raw, path), func(old field.Tree) bool {
			return textAt(old, "metadata.name") == textAt(group, "metadata.name")
		})
		maps.Copy(group, field.Overlay(same, group).(field.Tree))
	}
}

func (p *provider) MarkPool(ctx context.Context, clusterID string, have cloud.Pool, owner string) error {
	live, err := p.readPool(ctx, clusterID, have.ID)
	if err != nil {
		return err
	}
	body := p.unchanged(live)
	field.MustPath(pathTemplate+".k8sTags").Set(body, adapt.Marked(settableLabels(live.Spec.Template.Labels), owner))
	return p.putPool(ctx, clusterID, have.ID, body)
}
