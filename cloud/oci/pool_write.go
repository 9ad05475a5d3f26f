package oci

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"

	ce "github.com/oracle/oci-go-sdk/v65/containerengine"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/internal/field"
	"github.com/slipway/slipway/spec"
)

var sizeAt = field.Path{"nodeConfigDetails", "size"}

func (p *provider) CreatePool(
	ctx context.Context, clusterID string, want spec.Pool, claim cloud.Claim,
) (string, error) {
	var model livePool
	if claim.Like != "" {
		var err error
		if model, err = p.getPool(ctx, claim.Like); err != nil {
			return "", adapt.Aside(err)
		}
	}
	body, err := p.poolFields.Create(p.copyOf(model, want), asSent(want))
	if err != nil {
		return "", err
	}
	body["name"], body["clusterId"], body["nodeShape"] = p.cluster.PoolNameInCloud(want, ""), clusterID, want.Flavor
	body["compartmentId"] = cmp.Or(
		adapt.Deref(want.OCI).Compartment, adapt.Deref(model.CompartmentId), p.settings.Compartment)
	tags := map[string]string{}
	maps.Copy(tags, usersTags(model.FreeformTags))
	maps.Copy(tags, want.Tags)
	body["freeformTags"] = withBounds(adapt.Marked(tags, claim.Owner), clusterID, want.Autoscale, len(want.Zones))
	sizeAt.Set(body, want.Size)

	placements := slices.Clone(placementsIn(body))
	placementsAt.Set(body, []any{})
	for _, zone := range want.Zones {
		placement, err := p.place(ctx, adapt.Find(placements, inZone(zone.Name)), zone)
		if err != nil {
			return "", err
		}
		placementsAt.Set(body, append(placementsIn(body), placement))
	}
	if err := cmp.Or(p.setImage(ctx, body, clusterID, want, model), setScript(body, want)); err != nil {
		return "", err
	}

	request := write{
		method: http.MethodPost, route: "/nodePools", request: ce.CreateNodePoolRequest{},
		body: body, extra: want.Extra, target: clusterID,
	}
	return p.create(ctx, "nodepool", claim, request, func(id string) error {
		_, err := p.getPool(ctx, id)
		return err
	})
}

// copyOf starts a create request from all the settings of a model, but for those that want has in full.
func (p *provider) copyOf(model livePool, want spec.Pool) spec.Values {
	if model.Id == nil {
		return nil
	}
	dropped := slices.Concat(poolStatus, []string{
		"initialNodeLabels", cyclingAt.String(),
		"definedTags." + defaultTags, "nodeConfigDetails.definedTags." + defaultTags,
	})
	if adapt.Deref(model.NodeShape) != want.Flavor || !strings.HasSuffix(want.Flavor, ".Flex") {
		dropped = append(dropped, "nodeShapeConfig")
	}
	settings := p.poolFields.Like(model.raw, dropped...)
	withoutKeysOf(settings, want.Extra)
	return settings
}

// withoutKeysOf removes from a request what extra is going to set, which would otherwise be taken for a clash.
func withoutKeysOf(request, extra field.Tree) {
	for key, value := range extra {
		inner, isObject := value.(field.Tree)
		under, _ := request[key].(field.Tree)
		if isObject {
			withoutKeysOf(under, inner)
		} else {
			delete(request, key)
		}
	}
}

// asSent returns a pool as Oracle is to get it.
func asSent(want spec.Pool) spec.Pool {
	want.OCI = new(adapt.Deref(want.OCI))
	want.OCI.SSHPublicKey = strings.TrimSpace(want.OCI.SSHPublicKey)
	return want
}

// UpdatePool sends only what changed: Oracle acts on, or refuses, some fields that are merely repeated.
func (p *provider) UpdatePool(
	ctx context.Context, clusterID string, have cloud.Pool, want spec.Pool, fields []string,
) error {
	live, err := p.getPool(ctx, have.ID)
	if err != nil {
		return err
	}
	body, err := p.poolUpdate(ctx, clusterID, live, want, fields)
	if err != nil {
		return err
	}
	if adapt.Changed(fields, adapt.FieldAutoscale) {
		return p.putPoolWithBounds(ctx, clusterID, live, want, body)
	}
	return p.putPool(ctx, live, body)
}

func (p *provider) poolUpdate(
	ctx context.Context, clusterID string, live livePool, want spec.Pool, fields []string,
) (spec.Values, error) {
	changed := func(paths ...string) bool {
		return slices.ContainsFunc(paths, func(path string) bool { return adapt.Changed(fields, path) })
	}
	if changed(cloud.FieldExtra) {
		return p.poolFields.UpdateExtra(nil, want.Extra, fields, live.raw, "nodeConfigDetails")
	}
	body, err := p.poolFields.Update(nil, asSent(want), fields, live.raw)
	if err != nil {
		return nil, err
	}
	// repeat starts from the live value of a key that the code below edits.
	repeat := func(key string) {
		if body[key] == nil {
			body[key] = field.Clone(live.raw[key])
		}
	}
	if changed(cloud.FieldTags) {
		body["freeformTags"] = withOwnTags(want.Tags, live.FreeformTags)
	}
	// New bounds move the size too, where it lies outside them.
	if changed(cloud.FieldSize) || changed(adapt.FieldAutoscale) && adapt.Deref(want.Size) != live.size() {
		sizeAt.Set(body, want.Size)
	}
	if changed(adapt.FieldFlavor) {
		body["nodeShape"] = want.Flavor
		if strings.HasSuffix(want.Flavor, ".Flex") {
			repeat("nodeShapeConfig")
		}
	}
	if changed(cloud.FieldPatch) {
		patched, err := p.patchedImage(ctx, clusterID, live)
		if err != nil {
			return nil, err
		}
		if patched.id != live.image().id {
			repeat("nodeSourceDetails")
			patched.setIn(body)
		}
	}
	if changed(cloud.FieldVersion, "oci.image") || changed(adapt.FieldFlavor) && !live.bootsOn(want.Flavor) {
		repeat("nodeSourceDetails")
		if err := p.setImage(ctx, body, clusterID, want, live); err != nil {
			return nil, err
		}
	}
	if changed(adapt.FieldTaints, "oci.userData") {
		repeat("nodeMetadata")
		return body, setScript(body, want)
	}
	return body, nil
}

func (p *provider) MarkPool(ctx context.Context, _ string, have cloud.Pool, owner string) error {
	live, err := p.getPool(ctx, have.ID)
	if err != nil {
		return err
	}
	return p.putPool(ctx, live, spec.Values{"freeformTags": adapt.Marked(live.FreeformTags, owner)})
}

func (p *provider) DeletePool(ctx context.Context, clusterID string, have cloud.Pool) error {
	// The autoscaler stops working altogether if it cannot read one of the pools that it names.
	if sent, err := p.syncEntry(ctx, clusterID, have.ID, nil); sent || err != nil {
		return adapt.Staged(err, "the pool is being taken from the autoscaler before it is deleted")
	}
	return p.change(ctx, have.ID, http.MethodDelete, poolRoute, ce.DeleteNodePoolRequest{NodePoolId: &have.ID}, nil)
}

// putPool fails as a conflict if the pool has changed since it was read.
func (p *provider) putPool(ctx context.Context, live livePool, body spec.Values) error {
	// A cycling flag that another tool left behind could make any update replace nodes unapproved.
	if live.cycles() {
		const key = "nodePoolCyclingDetails"
		if body[key] == nil {
			body[key] = field.Clone(live.raw[key])
		}
		cyclingAt.Set(body, false)
	}
	return p.change(ctx, adapt.Deref(live.Id), http.MethodPut, poolRoute,
		ce.UpdateNodePoolRequest{NodePoolId: live.Id, IfMatch: optional(live.etag)}, body)
}
