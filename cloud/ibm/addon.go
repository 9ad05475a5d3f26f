package ibm

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/spec"
)

// addonReply is an installed addon, or an entry of the catalogue.
type addonReply struct {
	Name            string   `json:"name"`
	Version         string   `json:"version"`
	TargetVersion   string   `json:"targetVersion"`
	AllowedUpgrades []string `json:"allowed_upgrade_versions"`
	HealthState     string   `json:"healthState"`
	HealthStatus    string   `json:"healthStatus"`
	KubeRange       string   `json:"supportedKubeRange"`
	OpenShiftRange  string   `json:"supportedOCPRange"`
	MinOpenShift    string   `json:"minOCPVersion"`
	// Options and Template are ConfigMaps, in YAML.
	Options  string                   `json:"options"`
	Template struct{ Content string } `json:"installOptionsTemplate"`
}

type addonRequest struct {
	Name    string `json:"name"`
	Version string `json:"version,omitempty"`
	Options string `json:"options,omitempty"`
}

// addonChange with neither flag set removes its addons.
type addonChange struct {
	Addons []addonRequest `json:"addons"`
	Enable bool           `json:"enable"`
	Update bool           `json:"update"`
}

func addonsRoute(clusterID string) route { return at("/v1/clusters/{}/addons", clusterID) }

func (a addonReply) id() string { return a.Name }

// essentialAddons come with every VPC cluster.
var essentialAddons = []string{"vpc-block-csi-driver", "ibm-storage-operator"}

// unsupported means that the addon needs another version, which neither an update nor a reinstall of this one gives.
func (a addonReply) unsupported() bool { return strings.Contains(a.HealthStatus, "H1509") }

// holdsData guesses from the name, and widely: disabling a storage addon may delete what it stores.
func (a addonReply) holdsData() bool { return adapt.Mentions(a.Name, "csi", "storage", "data") }

func (p *provider) observeAddon(reply addonReply) cloud.Addon {
	addon := cloud.Addon{
		ID: reply.Name, Name: reply.Name, Version: reply.Version,
		Health:    cloud.Health{State: cloud.Updating, Detail: adapt.Words(reply.HealthState, reply.HealthStatus)},
		Essential: !p.ibm.Classic && slices.Contains(essentialAddons, reply.Name),
	}
	problem := cloud.Errorf(cloud.Unhealthy, "%s", addon.Detail)
	switch {
	case reply.unsupported():
		addon.State, addon.Problem = cloud.Failed, problem.WithHint(
			"declare a version of it that IBM supports on this cluster")
	case reply.HealthState == "critical":
		addon.State, addon.Problem = cloud.Failed, problem
	case reply.HealthState == "warning":
		// It works in part, and may stay so for good.
		addon.State, addon.Problem = cloud.Ready, problem
	case reply.HealthState == "normal":
		addon.State = cloud.Ready
	case reply.HealthState == "" || reply.HealthState == "pending":
		addon.State = cloud.Creating
	}

	// The autoscaler's ConfigMap holds the pools' bounds, which a reinstall could not put back.
	if !reply.holdsData() && !reply.unsupported() && reply.Name != autoscalerAddon {
		addon.Reinstall = []string{cloud.FieldHealth}
	}
	want := adapt.DeclaredAddon(p.spec, reply.Name).Version
	if want != "" && want != reply.Version && !slices.Contains(reply.AllowedUpgrades, want) {
		addon.Reinstall = append(addon.Reinstall, cloud.FieldVersion)
	}
	return addon
}

// listAddons believes null, which may be how IBM says that there are none, only if the cluster itself names none.
func (p *provider) listAddons(ctx context.Context, clusterID string) ([]addonReply, error) {
	entries, err := sharedOrNull[addonReply](ctx, p, get(addonsRoute(clusterID)))
	if err != nil || entries != nil {
		return entries, err
	}
	resources, err := p.resources(ctx, clusterID)
	if err == nil && len(resources.Addons) > 0 {
		err = cloud.Errorf(cloud.Transient, "IBM's list of addons is null, although the cluster has %d",
			len(resources.Addons))
	}
	return nil, err
}

func (p *provider) Addons(ctx context.Context, clusterID string) ([]cloud.Addon, error) {
	entries, err := p.listAddons(ctx, clusterID)
	var addons []cloud.Addon
	for _, entry := range entries {
		addons = append(addons, p.observeAddon(entry))
	}
	return addons, err
}

// findAddon can only look in the list: IBM has no call for one addon.
func (p *provider) findAddon(ctx context.Context, clusterID, name string) (addonReply, error) {
	entries, err := p.listAddons(ctx, clusterID)
	found := adapt.Find(entries, func(entry addonReply) bool { return entry.Name == name })
	if err == nil && found.Name == "" {
		err = cloud.Errorf(cloud.NotFound, "addon %s is not installed", name)
	}
	return found, err
}

func (p *provider) Addon(ctx context.Context, clusterID, name string) (cloud.Addon, error) {
	installed, err := p.findAddon(ctx, clusterID, name)
	if err != nil {
		return cloud.Addon{}, err
	}
	addon := p.observeAddon(installed)
	if err := p.observeAutoscaler(ctx, clusterID, &addon); err != nil {
		return cloud.Addon{}, err
	}
	options, err := parseOptions(installed.Options)
	if err != nil || installed.Options != "" && options.data == nil {
		addon.Hidden = []string{cloud.FieldValues}
		return addon, nil
	}
	addon.Values = options.values()
	return addon, nil
}

func (p *provider) InstallAddon(ctx context.Context, clusterID string, want spec.Addon, _ cloud.Claim) error {
	install := addonRequest{Name: want.Name, Version: want.Version}
	if len(want.Values) > 0 {
		offer, err := p.offeredAddon(ctx, want)
		if err != nil {
			return err
		}
		install.Options, err = offer.optionsWith(want.Values, "")
		if err != nil {
			return err
		}
	}
	return p.changeAddon(ctx, clusterID, addonChange{Addons: []addonRequest{install}, Enable: true})
}

// UpdateAddon sends options only when values change. IBM's own clients never do, and it keeps those that it has.
func (p *provider) UpdateAddon(ctx context.Context, clusterID string, have cloud.Addon, want spec.Addon) error {
	want.Version = cmp.Or(want.Version, have.Version)
	installed, err := p.findAddon(ctx, clusterID, want.Name)
	if err != nil {
		return err
	}
	if installed.unsupported() && want.Version == installed.Version {
		_, err := p.offeredAddon(ctx, want)
		return cmp.Or[error](err, p.observeAddon(installed).Problem)
	}
	options, _ := parseOptions(installed.Options)
	if have.Unfinished && want.Version == installed.Version && options.hold(want.Values) {
		config, lacking, err := p.unconfigured(cloud.Since(ctx, time.Now()), clusterID)
		if err != nil || !config.found || len(lacking) == 0 {
			return err
		}
		return config.save(ctx)
	}
	update := addonRequest{Name: want.Name, Version: want.Version}
	if !options.hold(want.Values) {
		offer, err := p.offeredAddon(ctx, want)
		if err != nil {
			return err
		}
		update.Options, err = offer.optionsWith(want.Values, installed.Options)
		if err != nil {
			return err
		}
	}
	return p.changeAddon(ctx, clusterID, addonChange{Addons: []addonRequest{update}, Update: true})
}

// RemoveAddon checks once more what Preflight did, since a removal cannot be undone.
func (p *provider) RemoveAddon(ctx context.Context, clusterID string, have cloud.Addon) error {
	if again := adapt.DeclaredAddon(p.spec, have.Name); again.Name != "" {
		again.Version = cmp.Or(again.Version, have.Version)
		if _, err := p.offeredAddon(ctx, again); err != nil {
			return err
		}
		if err := p.checkReinstall(ctx, clusterID, have.Name); err != nil {
			return err
		}
	}
	if have.Name == autoscalerAddon {
		pools, err := p.autoscaledPools(ctx, clusterID)
		if err := cmp.Or(err, p.release(ctx, clusterID, pools)); err != nil {
			return err
		}
	}
	return p.changeAddon(ctx, clusterID, addonChange{Addons: []addonRequest{{Name: have.Name, Version: have.Version}}})
}

// changeAddon reads the reply, because IBM may refuse inside a 200.
func (p *provider) changeAddon(ctx context.Context, clusterID string, change addonChange) error {
	var reply addonRefusal
	if err := p.call(ctx, patch(addonsRoute(clusterID), change), &reply); err != nil {
		return err
	}
	if refusal := reply.explain(); refusal != nil {
		return refusal
	}
	return nil
}

type addonRefusal struct {
	MissingDeps    []addonRequest            `json:"missingDeps"`
	OrphanedAddons map[string][]addonRequest `json:"orphanedAddons"`
}

func (r addonRefusal) explain() *cloud.Error {
	var names []string
	for _, missing := range r.MissingDeps {
		names = append(names, missing.Name)
	}
	if len(names) > 0 {
		return cloud.Errorf(cloud.Invalid, "the addon needs %s", strings.Join(names, ", ")).
			WithHint("declare that under addons, and name it in dependsOn")
	}
	for name, others := range r.OrphanedAddons {
		names = append(names, name)
		for _, other := range others {
			names = append(names, other.Name)
		}
	}
	if len(names) > 0 {
		slices.Sort(names)
		return cloud.Errorf(cloud.Invalid, "these addons depend on one another: %s",
			strings.Join(slices.Compact(names), ", ")).
			WithHint("remove the one that depends on the other first")
	}
	return nil
}
