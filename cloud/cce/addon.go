package cce

import (
	"cmp"
	"context"
	"net/http"
	"net/netip"
	"slices"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/spec"
)

const (
	coreDNS    = "coredns"
	autoscaler = "autoscaler"
)

type wireAddon struct {
	Metadata metadata
	Spec     addonSpec
	Status   struct {
		Status, Reason, Message string
		CurrentVersion          release
	}
}

func (a wireAddon) id() string { return a.Metadata.UID }

type addonSpec struct {
	ClusterID string      `json:"clusterID"`
	Template  string      `json:"addonTemplateName"`
	Version   string      `json:"version"`
	Values    spec.Values `json:"values"`
}

func (p *provider) listAddons(ctx context.Context, clusterID string) ([]wireAddon, error) {
	return cloud.Shared(ctx, p.conn, "addons "+clusterID, func(ctx context.Context) ([]wireAddon, error) {
		var page list[wireAddon]
		err := p.callAddons(ctx, clusterID, get(addonsPath).with("cluster_id", clusterID), &page)
		all, err := page.entries(err)
		if err == nil && len(all) == 0 {
			// Every cluster comes with addons, so this is believed only of a service that lists something else.
			_, err = p.readTemplates(ctx, clusterID)
		}
		return slices.DeleteFunc(all, func(a wireAddon) bool { return a.Status.Status == "deleteSuccess" }), err
	})
}

// Addons reads addons whole: CCE's list holds their values too.
func (p *provider) Addons(ctx context.Context, clusterID string) ([]cloud.Addon, error) {
	all, err := p.listAddons(ctx, clusterID)
	var addons []cloud.Addon
	for _, addon := range all {
		addons = append(addons, p.observeAddon(addon, p.nameOf(addon, all)))
	}
	return addons, err
}

// Addon has only the list to go by, since CCE cannot be asked for an addon by name.
func (p *provider) Addon(ctx context.Context, clusterID, name string) (cloud.Addon, error) {
	all, err := p.Addons(ctx, clusterID)
	if err != nil {
		return cloud.Addon{}, err
	}
	if i := slices.IndexFunc(all, func(a cloud.Addon) bool { return a.Name == name }); i >= 0 {
		return all[i], nil
	}
	return cloud.Addon{}, cloud.Errorf(cloud.NotFound, "the cluster has no addon %s", name)
}

func (p *provider) observeAddon(a wireAddon, name string) cloud.Addon {
	status, declared := a.Status, adapt.DeclaredAddon(p.cluster.Spec, name)
	values, lost := a.keptValues(declared.Values)
	addon := cloud.Addon{
		ID: a.Metadata.UID, Name: name, Version: a.Spec.Version, Values: asDeclared(values, declared.Values),
		Hidden: lost, VersionBound: versionBound(values),
		Essential: name == coreDNS || name == "everest",
		Health: cloud.Health{
			State: cloud.Updating, Detail: adapt.Words(status.Status, status.Reason, status.Message),
		},
	}
	if declared.Version != "" && adapt.CompareVersions(declared.Version, addon.Version) < 0 {
		addon.Reinstall = []string{cloud.FieldVersion}
	}
	switch status.Status {
	case "running", "available":
		addon.State = cloud.Ready
	case "installing":
		addon.State = cloud.Creating
	case "deleting":
		addon.State = cloud.Deleting
	case "abnormal":
		if p.declaredEmpty() {
			addon.State = cloud.Ready // as far as it can be with no node to run on
		} else {
			// It heals when nodes arrive, but other values may be the cure too.
			addon.Problem = &cloud.Error{Class: cloud.Transient, Message: addon.Detail}
		}
	case "upgradeFailed", "rollbackFailed":
		addon.State = cloud.Failed
	case "installFailed", "deleteFailed", "unknown":
		addon.State, addon.Reinstall = cloud.Failed, append(addon.Reinstall, cloud.FieldHealth)
	}
	return addon
}

// declaredEmpty reports whether the spec scales every pool to zero.
func (p *provider) declaredEmpty() bool {
	return !slices.ContainsFunc(p.cluster.Spec.Pools, func(pool spec.Pool) bool {
		return pool.Autoscale != nil || adapt.Deref(pool.SizePerZone) > 0
	})
}

func (p *provider) InstallAddon(ctx context.Context, clusterID string, want spec.Addon, _ cloud.Claim) error {
	body, err := p.addonRequest(ctx, clusterID, want, cloud.Addon{})
	if err != nil {
		return err
	}
	body.Metadata.Annotations = map[string]string{"addon.install/type": "install"}
	return p.changeAddon(ctx, clusterID, write(http.MethodPost, body, addonsPath))
}

func (p *provider) UpdateAddon(ctx context.Context, clusterID string, have cloud.Addon, want spec.Addon) error {
	want.Version = cmp.Or(want.Version, have.Version)
	body, err := p.addonRequest(ctx, clusterID, want, have)
	if err != nil {
		return err
	}
	body.Metadata.Annotations = map[string]string{"addon.upgrade/type": "upgrade"}
	return p.changeAddon(ctx, clusterID, write(http.MethodPut, body, addonPath, have.ID).with("cluster_id", clusterID))
}

func (p *provider) RemoveAddon(ctx context.Context, clusterID string, have cloud.Addon) error {
	return p.changeAddon(ctx, clusterID,
		write(http.MethodDelete, nil, addonPath, have.ID).with("cluster_id", clusterID))
}

func (p *provider) changeAddon(ctx context.Context, clusterID string, r request) error {
	return p.explainRefusal(ctx, clusterID, p.callAddons(ctx, clusterID, r, nil))
}

// addonRequest sends every value, since CCE resets what an update leaves out. For an install, have is zero.
func (p *provider) addonRequest(
	ctx context.Context, clusterID string, want spec.Addon, have cloud.Addon,
) (body object[addonSpec], err error) {
	l, err := p.login(ctx)
	if err != nil {
		return body, err
	}
	cluster, err := p.findCluster(ctx, clusterID)
	if err != nil {
		return body, err
	}
	offered, err := p.releaseFor(ctx, cluster, want, have)
	if err != nil {
		return body, err
	}

	template, class := templateOf(want.Name)
	own := spec.Values{
		"cluster_id": clusterID, "cluster_name": cluster.Metadata.Name, "tenant_id": l.project, "project_id": l.project,
		"default_vpc_id": cluster.Spec.HostNetwork.VPC,
	}
	if class != "" {
		own[keyIngressClass] = class
	}
	if template == autoscaler && p.declaresAutoscaling() {
		own[keyScaleDown] = true
	}
	// The template's address for CoreDNS suits only the default service range.
	if address, installed := section(have.Values, "basic")[keyDNSAddress]; installed {
		own[keyDNSAddress] = address
	}
	values := offered.values(own, cluster.size(), want.Values)
	if have.ID == "" && template == coreDNS {
		err = p.checkDNSInstall(ctx, cluster, values)
	}
	instance := addonSpec{clusterID, template, offered.Version, values}
	return object[addonSpec]{Kind: "Addon", APIVersion: "v3", Spec: instance}, err
}

// releaseFor finds the installed version in the instance itself, since the catalogue drops old ones.
func (p *provider) releaseFor(
	ctx context.Context, cluster wireCluster, want spec.Addon, have cloud.Addon,
) (release, error) {
	if have.ID != "" {
		all, err := p.listAddons(ctx, cluster.id())
		if err != nil {
			return release{}, err
		}
		installed := adapt.Find(all, func(a wireAddon) bool { return a.id() == have.ID }).Status.CurrentVersion
		if installed.Version == adapt.Bare(want.Version) && len(installed.Input) > 0 {
			return installed, nil
		}
	}
	templates, err := p.templates(ctx, cluster.id())
	if err != nil {
		return release{}, err
	}
	return templates.pick(want, cluster.exactVersion(), have.Version)
}

// checkDNSInstall keeps CoreDNS from being put at an address where no node looks for it.
func (p *provider) checkDNSInstall(ctx context.Context, cluster wireCluster, values spec.Values) error {
	refusal := checkDNSAddress(cluster, values)
	if refusal == nil {
		return nil
	}
	installed, err := p.listAddons(ctx, cluster.id())
	hasDNS := slices.ContainsFunc(installed, func(a wireAddon) bool { return a.Spec.Template == coreDNS })
	if err == nil && (len(installed) == 0 || hasDNS) {
		return cloud.Errorf(cloud.Busy, "CCE is installing the cluster's own addons")
	}
	return cmp.Or(err, refusal)
}

func checkDNSAddress(cluster wireCluster, values spec.Values) error {
	services, err := netip.ParsePrefix(cluster.serviceRange())
	text, _ := section(values, "basic")[keyDNSAddress].(string)
	address, _ := netip.ParseAddr(text)
	if err != nil || !address.IsValid() || services.Contains(address) {
		return nil
	}
	return cloud.Errorf(cloud.Invalid, "coredns would get the address %s, outside the service range %s",
		address, services).
		WithHint("declare values.basic.cluster_ip: the nameserver in /etc/resolv.conf of any pod")
}

func (p *provider) declaresAutoscaling() bool {
	return slices.ContainsFunc(p.cluster.Spec.Pools, func(pool spec.Pool) bool {
		return pool.Autoscale != nil && !pool.Autoscale.External
	})
}
