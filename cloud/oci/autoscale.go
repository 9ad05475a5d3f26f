package oci

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/spec"
)

// The ClusterAutoscaler addon finds its pools in one of two ways. One that Slipway installs discovers those whose
// autoscaleTag names their cluster, and takes their bounds from two tags of its own naming. One that was there
// may name each pool and its bounds in the value nodes, which is then kept in step. Bounds are totals in both.
const (
	autoscalerAddon = "ClusterAutoscaler"
	discoveryKey    = "nodeGroupAutoDiscovery"
	nodesKey        = "nodes"
	autoscaleTag    = "slipway-autoscale"
	minTag, maxTag  = "minSize", "maxSize"
)

// bounds are a pool's, over all its zones.
type bounds struct{ min, max string }

func totals(perZone *spec.Autoscale, zones int) *bounds {
	if perZone == nil {
		return nil
	}
	return &bounds{strconv.Itoa(perZone.Min * zones), strconv.Itoa(perZone.Max * zones)}
}

// perZone is nil unless the bounds divide evenly.
func (b bounds) perZone(zones int) *spec.Autoscale {
	least, minErr := strconv.Atoi(b.min)
	most, maxErr := strconv.Atoi(b.max)
	if minErr != nil || maxErr != nil || zones == 0 || least%zones != 0 || most%zones != 0 {
		return nil
	}
	return &spec.Autoscale{Min: least / zones, Max: most / zones}
}

// withBounds returns a copy of a pool's tags with the bounds set or, for nil, removed.
func withBounds(tags map[string]string, clusterID string, perZone *spec.Autoscale, zones int) map[string]string {
	tagged := map[string]string{}
	maps.Copy(tagged, tags)
	if all := totals(perZone, zones); all != nil {
		tagged[autoscaleTag], tagged[minTag], tagged[maxTag] = clusterID, all.min, all.max
	} else if tags[autoscaleTag] != "" {
		for _, key := range []string{autoscaleTag, minTag, maxTag} {
			delete(tagged, key)
		}
	}
	return tagged
}

// autoscaler is the addon, or zero if it is not installed.
type autoscaler struct{ liveAddon }

// byName reports whether it scales the pools in nodes, which discovery would overrule.
func (a autoscaler) byName() bool { return a.Name != nil && a.value(discoveryKey) == "" }

func (a autoscaler) entries() []string {
	return strings.FieldsFunc(a.value(nodesKey), func(r rune) bool { return r == ',' || r == ' ' || r == '\n' })
}

func namesPool(id string) func(entry string) bool {
	return func(entry string) bool { return strings.HasSuffix(entry, ":"+id) }
}

// named returns the bounds that nodes gives a pool, or nil.
func (a autoscaler) named(poolID string) *bounds {
	parts := strings.Split(adapt.Find(a.entries(), namesPool(poolID)), ":")
	if !a.byName() || len(parts) != 3 {
		return nil
	}
	return &bounds{parts[0], parts[1]}
}

// discovers reports whether a pool has all the tags in a setting such as min:1,nodepoolTags:a=b&space.c=d.
func (a autoscaler) discovers(tags map[string]string, defined map[string]map[string]any) bool {
	_, selector, found := strings.Cut(a.value(discoveryKey), "nodepoolTags:")
	selector, _, _ = strings.Cut(selector, ",")
	for term := range strings.SplitSeq(selector, "&") {
		key, value, _ := strings.Cut(term, "=")
		namespace, name, _ := strings.Cut(key, ".")
		found = found && (tags[key] == value || defined[namespace][name] == value)
	}
	return found
}

// overlooks reports whether it discovers pools, but not one with these tags.
func (a autoscaler) overlooks(tags map[string]string, defined map[string]map[string]any) bool {
	return a.value(discoveryKey) != "" && !a.discovers(tags, defined)
}

func overlooked(pool string) error {
	return cloud.Errorf(cloud.Invalid,
		"nothing would scale pool %s: the %s addon finds its pools by tags that it lacks",
		pool, autoscalerAddon).WithHint("give the pool the tags that the addon's %s asks for", discoveryKey)
}

// readAutoscaler takes the addon for absent only if the list of addons agrees.
func (p *provider) readAutoscaler(ctx context.Context, clusterID string) (autoscaler, error) {
	listed, err := p.listAddons(ctx, clusterID)
	if !slices.ContainsFunc(listed, func(a liveAddon) bool { return adapt.Deref(a.Name) == autoscalerAddon }) {
		return autoscaler{}, adapt.Aside(err)
	}
	addon, err := p.getAddon(ctx, clusterID, autoscalerAddon)
	return autoscaler{addon}, adapt.Aside(err)
}

// mayAutoscale is false where it cannot matter whether an autoscaler has the pool, which saves the reads.
func (p *provider) mayAutoscale(live livePool) bool {
	declared := adapt.DeclaredPool(p.cluster, adapt.Deref(live.Name))
	size := cmp.Or(adapt.Deref(declared.Size), adapt.Deref(declared.SizePerZone)*len(declared.Zones))
	asDeclared := declared.Name != "" && declared.Autoscale == nil && size == live.size()
	return !asDeclared || adapt.DeclaredAddon(p.cluster.Spec, autoscalerAddon).Name != ""
}

// ownsNodes reports whether Slipway may edit the value nodes: the spec declares the addon, and not that value.
func (p *provider) ownsNodes() bool {
	declared := adapt.DeclaredAddon(p.cluster.Spec, autoscalerAddon)
	return declared.Name != "" && declared.Values[nodesKey] == nil
}

// observeScaling shows the bounds that the autoscaler acts on, or will once it is installed.
func (p *provider) observeScaling(pool *cloud.Pool, live poolRead) {
	declared, tags := adapt.DeclaredPool(p.cluster, pool.Name), live.FreeformTags
	tagged, named := tags[autoscaleTag] != "", live.autoscaler.named(pool.ID)
	inTags := bounds{tags[minTag], tags[maxTag]}.perZone(live.zones())
	// A size that was declared for a pool which somebody else gave to the autoscaler does not take it back.
	ours := (p.discovering() || p.ownsNodes()) && (tagged || declared.Name == "" || declared.Autoscale != nil)

	switch {
	case named != nil && ours:
		pool.Config.Autoscale = named.perZone(live.zones())
		pool.Autoscaled = pool.Config.Autoscale == nil && declared.Autoscale == nil
	case named != nil:
		pool.Autoscaled = true
	case declared.Autoscale != nil && (live.autoscaler.byName() || live.autoscaler.overlooks(tags, live.DefinedTags)):
		// Its tags do nothing.
	case tagged:
		pool.Config.Autoscale = inTags
	case declared.Autoscale == nil:
		pool.Autoscaled = live.autoscaler.discovers(tags, live.DefinedTags)
	}
}

// putPoolWithBounds sends an update that changes a pool's bounds. Where those are in the value nodes, it takes two
// writes, and the one goes last that makes the pool read as it should.
func (p *provider) putPoolWithBounds(
	ctx context.Context, clusterID string, live livePool, want spec.Pool, body spec.Values,
) error {
	scaler, err := p.readAutoscaler(ctx, clusterID)
	if err != nil {
		return err
	}
	tags, retagged := body["freeformTags"].(map[string]string)
	if !retagged {
		tags = live.FreeformTags
	}
	tags = withBounds(tags, clusterID, want.Autoscale, live.zones())
	if !maps.Equal(tags, live.FreeformTags) {
		body["freeformTags"] = tags
	}

	id, all := adapt.Deref(live.Id), totals(want.Autoscale, live.zones())
	switch {
	case all != nil && scaler.overlooks(tags, live.DefinedTags) && body["definedTags"] == nil:
		return overlooked(want.Name)
	case !p.needsEntry(scaler, id, all):
		return p.putPool(ctx, live, body)
	case len(body) == 0:
		return p.putEntry(ctx, clusterID, scaler, id, all)
	case all == nil:
		return adapt.Staged(p.putEntry(ctx, clusterID, scaler, id, nil), "the pool is being taken from the autoscaler")
	}
	return adapt.Staged(p.putPool(ctx, live, body), "the pool is being updated before the autoscaler is told its bounds")
}

// syncEntry brings a pool's entry in the value nodes to its bounds, and reports whether that took a write.
func (p *provider) syncEntry(ctx context.Context, clusterID, poolID string, want *bounds) (sent bool, err error) {
	if !p.ownsNodes() {
		return false, nil
	}
	scaler, err := p.readAutoscaler(ctx, clusterID)
	if err != nil || !p.needsEntry(scaler, poolID, want) {
		return false, err
	}
	return true, p.putEntry(ctx, clusterID, scaler, poolID, want)
}

func (p *provider) needsEntry(scaler autoscaler, poolID string, want *bounds) bool {
	return p.ownsNodes() && scaler.byName() && adapt.Deref(scaler.named(poolID)) != adapt.Deref(want)
}

// putEntry sets a pool's entry or, for nil, removes it.
func (p *provider) putEntry(
	ctx context.Context, clusterID string, scaler autoscaler, poolID string, want *bounds,
) error {
	entries := slices.DeleteFunc(scaler.entries(), namesPool(poolID))
	if want != nil {
		entries = append(entries, want.min+":"+want.max+":"+poolID)
	}
	values := scaler.values()
	values[nodesKey] = strings.Join(entries, ",")
	if len(entries) == 0 {
		delete(values, nodesKey)
	}
	return p.putAddon(ctx, clusterID, scaler.liveAddon, scaler.Version, values)
}

// autoscalerDefaults points the autoscaler at the tagged pools, unless it has been
// told which to scale. Its min and max are required, and the tags beat them.
func (p *provider) autoscalerDefaults(clusterID, addon string, values spec.Values) spec.Values {
	if addon != autoscalerAddon || values[nodesKey] != nil || values[discoveryKey] != nil {
		return nil
	}
	const setting = "compartmentId:%s,nodepoolTags:%s=%s,min:0,max:1000"
	return spec.Values{discoveryKey: fmt.Sprintf(setting, p.settings.Compartment, autoscaleTag, clusterID)}
}
