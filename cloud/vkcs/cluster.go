package vkcs

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/spec"
)

// states serves for clusters, groups, nodes and addons of both generations: no word has two meanings.
var states = map[string]cloud.State{
	"RUNNING": cloud.Ready, "DEPLOYED": cloud.Ready, "ACTIVE": cloud.Ready, "INSTALLED": cloud.Ready,
	"PROVISIONING": cloud.Creating, "BOOTING": cloud.Creating, "DEPLOYING": cloud.Creating,
	"NEW": cloud.Creating, "INSTALLING": cloud.Creating,
	// A cluster that reads DELETED still holds its name. Only a 404 says that it is gone.
	"DELETING": cloud.Deleting, "DELETED": cloud.Deleting,
	"SHUTOFF": cloud.Stopped,
	"ERROR":   cloud.Failed, "FAILED": cloud.Failed,
}

func healthOf(status string) cloud.Health {
	return cloud.Health{State: cmp.Or(states[status], cloud.Updating), Detail: status}
}

// timeOf is zero for what it cannot read.
func timeOf(text string) time.Time {
	parsed, _ := time.Parse(time.RFC3339, text)
	return parsed
}

// wireCluster is a cluster as either generation sends it.
type wireCluster interface {
	// brief is its identity and health.
	brief() cloud.Cluster
}

func briefs[T wireCluster](all []adapt.Whole[T], err error) ([]cloud.Cluster, error) {
	var clusters []cloud.Cluster
	for _, entry := range all {
		clusters = append(clusters, entry.Typed.brief())
	}
	return clusters, adapt.Aside(err)
}

func idOf[T wireCluster](cluster adapt.Whole[T]) string { return cluster.Typed.brief().ID }

// listedOrAlone takes a cluster from the list that all who wait share, and asks for it alone if that does not have it.
func listedOrAlone[T wireCluster](
	ctx context.Context, id string,
	list func(context.Context) ([]adapt.Whole[T], error), get func(context.Context, string) (adapt.Whole[T], error),
) (found adapt.Whole[T], err error) {
	all, err := list(ctx)
	if cloud.Is(err, cloud.Auth) || cloud.Is(err, cloud.Throttled) {
		return found, err
	}
	if i := slices.IndexFunc(all, func(entry adapt.Whole[T]) bool { return idOf(entry) == id }); i >= 0 {
		return all[i], nil
	}
	if found, err = get(ctx, id); err != nil {
		return found, err
	}
	return found, adapt.Same("cluster", id, idOf(found))
}

// readCluster reads a cluster by its id or its name.
func readCluster[T wireCluster](
	ctx context.Context, p *provider, api service, idOrName string,
) (adapt.Whole[T], error) {
	found, err := read[adapt.Whole[T]](ctx, p, api.at("/clusters/%s", idOrName))
	if brief := found.Typed.brief(); err == nil && (brief.ID == "" || brief.Name != idOrName) {
		err = adapt.Same("cluster", idOrName, brief.ID)
	}
	return found, err
}

// create sends a cluster's create request: its own fields, then the table's and extra.
func (p *provider) create(ctx context.Context, api service, own any, claim cloud.Claim) (string, error) {
	declared, err := p.fields.Create(own, p.cluster.Spec.Settings)
	if err != nil {
		return "", err
	}
	body, err := adapt.WithExtra(p.conn, declared, p.cluster.Spec.Extra)
	if err != nil {
		return "", err
	}
	if id, err := p.namesake(ctx, claim); id != "" || err != nil {
		return id, err
	}
	created, err := call[struct{ ID, UUID string }](ctx, p, http.MethodPost, api.at("/clusters"), json.RawMessage(body))
	if api == containerInfra {
		return created.UUID, err
	}
	return created.ID, err
}

// changedSettings returns what an update must send of the table's fields and of extra, from a fresh read.
func (p *provider) changedSettings(fields []string, live spec.Values) (spec.Values, error) {
	changed, err := p.fields.Update(nil, p.cluster.Spec.Settings, fields, live)
	if err != nil {
		return nil, err
	}
	return p.fields.UpdateExtra(changed, p.cluster.Spec.Extra, fields, live)
}

// namesake looks the name up before a create, since a list may lag.
// It returns the id of a cluster that is the claim's own.
func (p *provider) namesake(ctx context.Context, claim cloud.Claim) (string, error) {
	name := p.cluster.NameInCloud()
	switch other, err := p.api.glance(ctx, name); {
	case cloud.Is(err, cloud.NotFound), err == nil && other.Name != name:
		return "", nil
	case err != nil:
		return "", err
	case other.State == cloud.Deleting:
		return "", cloud.Errorf(cloud.Busy, "an earlier cluster named %q (%s) is still being deleted", name, other.ID)
	case other.Owner == claim.Owner:
		return other.ID, nil
	default:
		return "", cloud.Errorf(cloud.Conflict, "there is a cluster named %q already (%s)", name, other.ID).
			WithHint("choose another name, or adopt it")
	}
}

func (p *provider) masterZones() []string {
	if len(p.vkcs.MasterZones) > 0 {
		return p.vkcs.MasterZones
	}
	return []string{p.cluster.Spec.Pools[0].Zones[0].Name}
}

func (p *provider) masterCount() int {
	switch {
	case p.vkcs.MasterCount > 0:
		return p.vkcs.MasterCount
	case len(p.vkcs.MasterZones) > 1, adapt.Deref(adapt.Deref(p.cluster.Spec.ControlPlane).HighAvailability):
		return 3
	}
	return 1
}

// describe gives a cluster the settings that a reply shows, over those of a block that code has read.
func (p *provider) describe(
	ctx context.Context, cluster cloud.Cluster, reply spec.Values, block *spec.VKCSCluster,
) (cloud.Cluster, error) {
	cluster.Health = p.despiteLag(ctx, cluster)
	cluster.Settings.VKCS = block
	p.fields.Read(reply, p.cluster.Spec.Settings, &cluster.Settings)
	flavors, err := p.flavors(ctx)
	if err != nil {
		return cloud.Cluster{}, err
	}
	// The cloud grows masters under load. Hidden, their flavor changes only when the spec's does.
	running, unlisted := flavors.find(block.MasterFlavor)
	declared, unknown := flavors.find(p.vkcs.MasterFlavor)
	grown := running.ID != declared.ID && running.VCPUs >= declared.VCPUs && running.RAM >= declared.RAM
	if unlisted != nil || unknown != nil || grown {
		cluster.Hidden = append(cluster.Hidden, fieldMasterFlavor)
	}
	block.MasterFlavor, _ = flavors.spell(block.MasterFlavor, p.vkcs.MasterFlavor)

	// Neither generation promises to echo these.
	for path, value := range map[string]string{
		"vkcs.loadBalancerSubnet": block.LoadBalancerSubnet, "vkcs.externalNetwork": block.ExternalNetwork,
		"vkcs.podCIDR": block.PodCIDR, "vkcs.dnsDomain": block.DNSDomain, "vkcs.publicAddress": block.PublicAddress,
	} {
		if value == "" {
			cluster.Hidden = append(cluster.Hidden, path)
		}
	}
	block.Generation = p.vkcs.Generation
	block.AddonNamespaces, block.AddonReleases = p.vkcs.AddonNamespaces, p.vkcs.AddonReleases
	cluster.Settings.ControlPlane = &spec.ControlPlane{HighAvailability: new(block.MasterCount > 1)}
	if p.discovering() {
		err = p.discover(ctx, &cluster)
	}
	return cluster, err
}

func merged(labels, changed map[string]string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, labels)
	maps.Copy(all, changed)
	return all
}
