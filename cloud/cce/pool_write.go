package cce

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/spec"
)

func (p *provider) CreatePool(ctx context.Context, clusterID string, want spec.Pool, claim cloud.Claim) (string, error) {
	body, err := p.poolRequest(want, claim.Owner)
	if err != nil {
		return "", err
	}
	var reply created
	err = p.change(ctx, clusterID, write(http.MethodPost, body, poolsPath, clusterID), &reply)
	return reply.Metadata.UID, err
}

func (p *provider) poolRequest(want spec.Pool, owner string) (json.RawMessage, error) {
	block, zone := adapt.Deref(want.CCE), want.Zones[0]
	root := cmp.Or(adapt.Deref(block.RootVolume), spec.CCEVolume{Type: "SSD", SizeGB: 50})
	t := nodeTemplate{
		Flavor: want.Flavor, Zone: zone.Name, OS: cmp.Or(block.OS, p.defaultOS), Count: 1,
		Login: nodeLogin{KeyPair: block.KeyPair}, RootVolume: volume{Type: root.Type, Size: root.SizeGB},
		nodeMarks: nodeMarks{adapt.Marked(want.Labels, owner), want.Taints},
	}
	t.Runtime.Name, t.NICs.Primary.Subnet, t.ExtendParam.MaxPods = block.Runtime, zone.Subnet, adapt.Deref(block.MaxPods)
	for _, v := range block.DataVolumes {
		t.DataVolumes = append(t.DataVolumes, volume{Type: v.Type, Size: v.SizeGB})
	}
	if t.DataVolumes == nil {
		t.DataVolumes = []volume{{Type: "SSD", Size: 100}}
	}
	if block.Password != nil {
		var err error
		if t.Login.User.Password, err = p.conn.Secret(*block.Password); err != nil {
			return nil, err
		}
	}

	s := poolSpec{
		Type: "vm", Count: adapt.Deref(want.SizePerZone), Template: t,
		Autoscaling: autoscaling{}.within(want.Autoscale), SecurityGroups: block.SecurityGroups,
	}
	return adapt.WithExtra(p.conn, object[poolSpec]{Kind: "NodePool", APIVersion: "v3", Metadata: metadata{Name: want.CloudName}, Spec: s}, want.Extra)
}

func (a autoscaling) within(bounds *spec.Autoscale) autoscaling {
	a.Enable, a.Min, a.Max = bounds != nil, adapt.Deref(bounds).Min, adapt.Deref(bounds).Max
	return a
}

// poolUpdate always carries a count: CCE takes a missing one for zero.
type poolUpdate struct {
	Type        string      `json:"type,omitempty"`
	Count       int         `json:"initialNodeCount"`
	IgnoreCount bool        `json:"ignoreInitialNodeCount,omitempty"`
	Template    nodeMarks   `json:"nodeTemplate"`
	Autoscaling autoscaling `json:"autoscaling"`
	LabelPolicy string      `json:"labelPolicyOnExistingNodes,omitempty"`
	TaintPolicy string      `json:"taintPolicyOnExistingNodes,omitempty"`
}

// editPool reads the pool at the last moment, and sends it back with only the edit changed.
func (p *provider) editPool(ctx context.Context, clusterID, id string, edit func(live wirePool, update *poolUpdate)) error {
	live, err := p.readPool(ctx, clusterID, id)
	if err != nil {
		return err
	}
	marks := live.Spec.Template.nodeMarks
	marks.Labels = settableLabels(marks.Labels)
	update := poolUpdate{Type: cmp.Or(live.Spec.Type, "vm"), Count: live.Spec.Count, IgnoreCount: true, Template: marks, Autoscaling: live.Spec.Autoscaling}
	edit(live, &update)
	update.IgnoreCount = update.IgnoreCount && p.keepsCounts
	if !p.syncPolicies {
		update.LabelPolicy, update.TaintPolicy = "", ""
	}
	body := object[poolUpdate]{Metadata: metadata{Name: live.Metadata.Name}, Spec: update}
	return p.change(ctx, clusterID, write(http.MethodPut, body, poolPath, clusterID, id), nil)
}

func (p *provider) UpdatePool(ctx context.Context, clusterID string, have cloud.Pool, want spec.Pool, fields []string) error {
	return p.editPool(ctx, clusterID, have.ID, func(live wirePool, update *poolUpdate) {
		if adapt.Changed(fields, adapt.FieldLabels) {
			update.Template.Labels, update.LabelPolicy = adapt.Marked(want.Labels, have.Owner), "refresh"
		}
		if adapt.Changed(fields, adapt.FieldTaints) {
			update.Template.Taints, update.TaintPolicy = append([]spec.Taint{}, want.Taints...), "refresh"
		}
		if adapt.Changed(fields, adapt.FieldAutoscale) {
			update.Autoscaling = update.Autoscaling.within(want.Autoscale)
			if bounds := want.Autoscale; bounds != nil {
				update.Count = min(max(update.Count, bounds.Min), bounds.Max)
			}
		}
		resize := adapt.Changed(fields, cloud.FieldSize)
		if resize && want.Autoscale == nil {
			update.Count = *want.SizePerZone
		}
		update.IgnoreCount = !resize && update.Count == live.Spec.Count
	})
}

func (p *provider) MarkPool(ctx context.Context, clusterID string, have cloud.Pool, owner string) error {
	return p.editPool(ctx, clusterID, have.ID, func(_ wirePool, update *poolUpdate) {
		update.Template.Labels = adapt.Marked(update.Template.Labels, owner)
	})
}

func (p *provider) DeletePool(ctx context.Context, clusterID string, have cloud.Pool) error {
	return p.change(ctx, clusterID, write(http.MethodDelete, nil, poolPath, clusterID, have.ID).showingErrors(), nil)
}
