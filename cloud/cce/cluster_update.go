package cce

import (
	"context"
	"net/http"
	"slices"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/internal/field"
)

// UpdateCluster sends components first: no read shows them, so they count as sent with any update that names them.
func (p *provider) UpdateCluster(ctx context.Context, have cloud.Cluster, fields []string) error {
	switch {
	case adapt.Changed(fields, fieldComponents):
		return p.configure(ctx, have.ID)
	case adapt.Changed(fields, fieldSize):
		body := field.Tree{"flavorResize": flavor(highlyAvailable(have.Settings), p.block.Size)}
		return p.change(ctx, have.ID, write(http.MethodPost, body, clusterPath+"/operation/resize", have.ID), nil)
	case adapt.Changed(fields, fieldPublicIP):
		return p.bindPublicIP(ctx, have)
	}

	s := field.Tree{}
	if adapt.Changed(fields, fieldDescription) {
		s["description"] = withMarker(p.block.Description, have.Owner)
	}
	if adapt.Changed(fields, fieldMorePodCIDRs) {
		// CCE wants only the ranges that are new.
		added := slices.DeleteFunc(slices.Clone(p.block.MorePodCIDRs), func(cidr string) bool {
			return slices.Contains(have.Settings.CCE.MorePodCIDRs, cidr)
		})
		field.MustPath("containerNetwork.cidrs").Set(s, podRanges(added))
	}
	body, err := p.clusterFields.Update(field.Tree{"spec": s}, p.cluster.Spec.Settings, fields, have.Raw)
	if err == nil {
		body, err = p.clusterFields.UpdateExtra(body, p.cluster.Spec.Extra, fields, have.Raw, "spec", "metadata")
	}
	if err != nil {
		return err
	}
	return p.putCluster(ctx, have.ID, body)
}

func (p *provider) putCluster(ctx context.Context, id string, body field.Tree) error {
	return p.change(ctx, id, write(http.MethodPut, body, clusterPath, id), nil)
}

func (p *provider) configure(ctx context.Context, id string) error {
	components, err := p.components()
	if err != nil {
		return err
	}
	body := object[field.Tree]{
		Kind: "Configuration", APIVersion: "v3", Metadata: metadata{Name: "configuration"},
		Spec: field.Tree{"packages": components},
	}
	return p.change(ctx, id, write(http.MethodPut, body, poolsPath+"/master/configuration", id), nil)
}

// bindPublicIP finds the new address before it lets go of the old one.
func (p *provider) bindPublicIP(ctx context.Context, have cloud.Cluster) error {
	id, err := p.elasticIPID(ctx, p.block.PublicIP)
	if err != nil {
		return err
	}
	send := func(s field.Tree) error {
		return p.change(ctx, have.ID,
			write(http.MethodPut, field.Tree{"spec": s}, clusterPath+"/mastereip", have.ID), nil)
	}
	if have.Settings.CCE.PublicIP != "" {
		if err := send(field.Tree{"action": "unbind"}); err != nil {
			return err
		}
	}
	return send(field.Tree{"action": "bind", "spec": field.Tree{"id": id}})
}
