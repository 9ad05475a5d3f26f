package oci

import (
	"context"
	"fmt"
	"maps"
	"net/http"

	ce "github.com/oracle/oci-go-sdk/v65/containerengine"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/internal/field"
	"github.com/slipway/slipway/spec"
)

var oidcAt = field.Path{"options", "openIdConnectTokenAuthenticationConfig"}

func (p *provider) CreateCluster(ctx context.Context, claim cloud.Claim) (string, error) {
	version, err := p.version(ctx)
	if err != nil {
		return "", err
	}
	details := spec.Values{
		"name": p.cluster.NameInCloud(), "kubernetesVersion": version, "freeformTags": adapt.Marked(nil, claim.Owner),
		"type":                     ce.ClusterTypeEnhancedCluster,
		"clusterPodNetworkOptions": []ce.FlannelOverlayClusterPodNetworkOptionDetails{{}},
	}
	if p.settings.Endpoint != nil {
		details["endpointConfig"] = spec.Values{"isPublicIpEnabled": false}
	}
	body, err := p.clusterFields.Create(details, p.cluster.Spec.Settings)
	if err != nil {
		return "", err
	}
	request := write{
		method: http.MethodPost, route: "/clusters", request: ce.CreateClusterRequest{},
		body: body, extra: p.cluster.Spec.Extra,
	}
	return p.create(ctx, "cluster", claim, request, func(id string) error {
		_, err := p.getCluster(ctx, id)
		return err
	})
}

func (p *provider) UpdateCluster(ctx context.Context, have cloud.Cluster, fields []string) error {
	live, err := p.getCluster(ctx, have.ID)
	if err != nil {
		return err
	}
	var body spec.Values
	switch declared := p.cluster.Spec.Settings; {
	case adapt.Changed(fields, "oci.type"):
		// It goes first, since other settings may need it.
		body, err = p.clusterFields.Update(nil, declared, []string{"oci.type"}, nil)
	case adapt.Changed(fields, cloud.FieldExtra):
		body, err = p.clusterFields.UpdateExtra(nil, declared.Extra, fields, live.tree())
	case p.clusterFields.Carries(fields):
		body, err = p.clusterFields.Update(nil, declared, fields, live.tree())
	default:
		return p.updateEndpoint(ctx, live, fields)
	}
	if err != nil {
		return err
	}
	// Options are repeated whole, lest those that are left out be reset. These are no part of an update.
	for _, key := range []string{"serviceLbSubnetIds", "ipFamilies", "kubernetesNetworkConfig", "addOns"} {
		field.Path{"options", key}.Remove(field.Tree(body))
	}
	if adapt.Changed(fields, "oci.oidc") {
		keepOneOIDCForm(body, adapt.Deref(p.settings.OIDC))
	}
	return p.putCluster(ctx, live, body)
}

// keepOneOIDCForm drops what an update repeats of the form that is not declared, since the two exclude each other.
func keepOneOIDCForm(body spec.Values, declared spec.OCIOIDC) {
	const file, enabled = "configurationFile", "isOpenIdConnectAuthEnabled"
	oidc, _ := oidcAt.Get(field.Tree(body)).(field.Tree)
	switch {
	case declared.ConfigurationFile != "":
		maps.DeleteFunc(oidc, func(key string, _ any) bool { return key != file && key != enabled })
	case declared.IssuerURL != "":
		delete(oidc, file)
	}
}

func (p *provider) updateEndpoint(ctx context.Context, live liveCluster, fields []string) error {
	body, err := p.clusterFields.Call("endpoint").Update(nil, p.cluster.Spec.Settings, fields, live.tree())
	if err != nil {
		return err
	}
	delete(body, "subnetId")
	return p.change(ctx, live.ID, http.MethodPost, clusterRoute+"/actions/updateEndpointConfig",
		ce.UpdateClusterEndpointConfigRequest{ClusterId: &live.ID, IfMatch: optional(live.etag)}, body)
}

func (p *provider) UpgradeCluster(ctx context.Context, have cloud.Cluster) error {
	live, err := p.getCluster(ctx, have.ID)
	if err != nil {
		return err
	}
	running, step := live.KubernetesVersion, p.cluster.Spec.Version
	if running != have.Version || live.entry().State != cloud.Ready {
		return cloud.Errorf(cloud.Busy, "the cluster is %s at %s", live.LifecycleState, running)
	}
	if next := minor(running) + 1; next < minor(step) {
		step = fmt.Sprintf("1.%d", next)
	}
	version := newestMatch(live.AvailableKubernetesUpgrades, step)
	if version == "" {
		return cloud.Errorf(cloud.Invalid, "Oracle offers no upgrade from %s to %s", running, step).WithHint(
			"it offers %v", live.AvailableKubernetesUpgrades)
	}
	return p.putCluster(ctx, live, spec.Values{"kubernetesVersion": version})
}

func (p *provider) MarkCluster(ctx context.Context, have cloud.Cluster, owner string) error {
	return p.retagCluster(ctx, have.ID, func(live map[string]string) map[string]string {
		return adapt.Marked(live, owner)
	})
}

func (p *provider) TagCluster(ctx context.Context, have cloud.Cluster, tags map[string]string) error {
	return p.retagCluster(ctx, have.ID, func(live map[string]string) map[string]string {
		return withOwnTags(tags, live)
	})
}

func (p *provider) retagCluster(ctx context.Context, id string, edit func(map[string]string) map[string]string) error {
	live, err := p.getCluster(ctx, id)
	if err != nil {
		return err
	}
	return p.putCluster(ctx, live, spec.Values{"freeformTags": edit(live.FreeformTags)})
}

func (p *provider) DeleteCluster(ctx context.Context, have cloud.Cluster) error {
	return p.change(ctx, have.ID, http.MethodDelete, clusterRoute, ce.DeleteClusterRequest{ClusterId: &have.ID}, nil)
}

// putCluster fails as a conflict if the cluster has changed since it was read.
func (p *provider) putCluster(ctx context.Context, live liveCluster, body spec.Values) error {
	return p.change(ctx, live.ID, http.MethodPut, clusterRoute,
		ce.UpdateClusterRequest{ClusterId: &live.ID, IfMatch: optional(live.etag)}, body)
}
