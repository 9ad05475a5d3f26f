package ibm

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/spec"
)

func (p *provider) Preflight(ctx context.Context, pending cloud.Pending) ([]string, error) {
	check := checklist{provider: p, clusterID: pending.ClusterID}
	switch {
	case pending.Adopt:
		return p.unseenSettings(), nil
	case pending.Destroy:
		return nil, nil
	case pending.ClusterID == "":
		check.firstPool()
		check.newCluster()
		check.version(ctx)
	case pending.Upgrade:
		check.upgrade(ctx, pending)
	}
	if _, err := p.declaredWebhooks(); err != nil {
		check.refuse(err)
	}
	for _, pool := range pending.Pools {
		for _, zone := range pool.Zones {
			if check.zone(ctx, pool.Name, zone.Name) {
				check.flavor(ctx, pool, zone.Name)
				check.network(ctx, pool.Name, zone)
			}
		}
	}
	for _, addon := range pending.Addons {
		check.addon(ctx, addon)
		if p.configures(addon.Name) && pending.ClusterID != "" {
			_, err := p.fetchScaler(ctx, pending.ClusterID)
			check.note("the cluster's API, which autoscale needs,", err)
		}
	}
	if slices.Contains(pending.RemovedAddons, autoscalerAddon) {
		check.released(ctx)
	}
	if len(pending.RemovedPools) > 0 {
		check.released(ctx, pending.RemovedPools...)
	}
	return check.result()
}

// checklist gathers what is provably wrong, and doubts where a catalogue cannot be read.
type checklist struct {
	*provider
	clusterID               string
	refusals, hints, doubts []string
}

func (c *checklist) refuse(err error) {
	refusal := cloud.AsError(err)
	c.refusals, c.hints = appendNew(c.refusals, refusal.Message), appendNew(c.hints, refusal.Hint)
}

func (c *checklist) doubt(format string, args ...any) {
	c.doubts = appendNew(c.doubts, fmt.Sprintf(format, args...))
}

func (c *checklist) readable(what string, err error) bool {
	if err != nil {
		c.doubt("%s could not be checked: %v", what, err)
	}
	return err == nil
}

// note takes an error that is Invalid for a refusal, and any other for a doubt.
func (c *checklist) note(what string, err error) {
	if cloud.Is(err, cloud.Invalid) {
		c.refuse(err)
	} else {
		c.readable(what, err)
	}
}

func (c *checklist) result() ([]string, error) {
	if len(c.refusals) == 0 {
		return c.doubts, nil
	}
	return c.doubts, cloud.Errorf(cloud.Invalid, "%s", strings.Join(c.refusals, "; ")).
		WithHint("%s", strings.Join(c.hints, "; "))
}

func appendNew(list []string, text string) []string {
	if text == "" || slices.Contains(list, text) {
		return list
	}
	return append(list, text)
}

func notOffered(message string, offered []string) error {
	const most = 30
	choices := slices.Compact(slices.Sorted(slices.Values(offered)))
	if len(choices) > most {
		choices = append(choices[:most], "…")
	}
	return cloud.Errorf(cloud.Invalid, "%s", message).WithHint("use one of %s", strings.Join(choices, ", "))
}

// unseenSettings warns of what a pool may have that no read shows, and so no other pool can be given.
func (p *provider) unseenSettings() (warnings []string) {
	const advice = "declare any that a pool has when you adopt it, or a pool that takes its place has none"
	if !p.ibm.Classic {
		warnings = append(warnings, "IBM does not show a pool's ibm.securityGroups: "+advice)
	}
	if p.openShift() {
		warnings = append(warnings, "IBM does not show a pool's ibm.entitlement: "+advice)
	}
	return warnings
}

func (c *checklist) newCluster() {
	if !onByDefault(c.ibm.SecureByDefault) {
		c.refuse(cloud.Errorf(cloud.Invalid, "every new cluster is secure by default").WithHint(
			"leave ibm.secureByDefault out"))
	}
	if c.openShift() && !c.ibm.Classic && c.ibm.COSInstance == "" {
		c.doubt("IBM may refuse an OpenShift cluster that has no ibm.cosInstance for its image registry")
	}
}

func (c *checklist) firstPool() {
	first := c.spec.Pools[0]
	workers := sizeOf(first)
	if !c.ibm.Classic {
		workers *= len(first.Zones)
	}
	if least := c.Traits().MinNodes; workers < least {
		c.refuse(cloud.Errorf(cloud.Invalid,
			"IBM makes a cluster with its first pool, and %s would start with %d of the %d workers that this takes",
			first.Name, workers, least).WithHint("raise its sizePerZone, or list another pool first"))
	}
}

func (c *checklist) version(ctx context.Context) {
	offered, err := cloud.Cached(ctx, c.conn, "versions", adapt.CatalogueTTL, c.readReleases)
	if !c.readable("the version", err) {
		return
	}
	var names []string
	for _, r := range slices.Concat(offered.Kubernetes, offered.OpenShift) {
		names = append(names, r.String())
	}
	if wanted := releaseOf(c.spec.Version).String(); !slices.Contains(names, wanted) {
		c.refuse(notOffered("IBM does not offer version "+wanted, names))
	}
}

// zoneGroup is a zone or a list of zones: IBM's clients disagree on which the VPC catalogue holds.
type zoneGroup []struct{ ID, Name string }

func (g *zoneGroup) UnmarshalJSON(data []byte) error {
	if data[0] == '{' {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	return json.Unmarshal(data, (*[]struct{ ID, Name string })(g))
}

func (p *provider) askZones() request {
	if p.ibm.Classic {
		return get(at("/v1/zones"), "showFlavors", "false")
	}
	return get(at("/v2/vpc/getZones"), "provider", vpcProvider)
}

// Ping reads the zones: a bare list from the same API as the lists that it vouches for.
func (p *provider) Ping(ctx context.Context) error {
	_, err := offers[zoneGroup](ctx, p, p.askZones())
	return err
}

// zone reports whether the zone may exist.
func (c *checklist) zone(ctx context.Context, pool, name string) bool {
	groups, err := catalogue[zoneGroup](ctx, c.provider, c.askZones())
	if !c.readable("the zones", err) {
		return true
	}
	var names []string
	for _, zone := range slices.Concat(groups...) {
		if zone.ID == name || zone.Name == name {
			return true
		}
		if c.ibm.Classic || strings.HasPrefix(zone.ID, c.spec.Region+"-") {
			names = append(names, zone.ID)
		}
	}
	if len(names) == 0 {
		c.refuse(cloud.Errorf(cloud.Invalid, "IBM has no VPC zone in %s", c.spec.Region).
			WithHint("ibmcloud ks locations lists the regions"))
		return false
	}
	c.refuse(notOffered(fmt.Sprintf("pool %s: IBM has no zone %s", pool, name), names))
	return false
}

func (c *checklist) flavor(ctx context.Context, pool spec.Pool, zone string) {
	type flavor struct {
		Name       string
		Deprecated bool
	}
	ask := get(at("/v2/getFlavors"), "zone", zone, "provider", vpcProvider)
	if c.ibm.Classic {
		ask = get(at("/v1/datacenters/{}/machine-types", zone))
	}
	flavors, err := catalogue[flavor](ctx, c.provider, ask)
	if !c.readable("the flavors of "+zone, err) {
		return
	}
	var names []string
	for _, offered := range flavors {
		switch {
		case offered.Name == flavorOf(pool) && offered.Deprecated:
			c.doubt("pool %s: flavor %s is deprecated, and IBM may refuse it", pool.Name, pool.Flavor)
			return
		case offered.Name == flavorOf(pool):
			return
		case !offered.Deprecated:
			names = append(names, offered.Name)
		}
	}
	c.refuse(notOffered(fmt.Sprintf("pool %s: IBM does not offer flavor %s in %s",
		pool.Name, pool.Flavor, zone), names))
}
