package tfstate

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/field"
	"github.com/slipway/slipway/internal/step"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// Convert narrows what the cloud says of the cluster to what its resources declare, and adds what only they know.
// It takes the cluster's name, and those of its secrets, from among the ones that are not taken.
func (c *Cluster) Convert(found record.Discovered, taken *Names) (_ spec.Cluster, warnings []string, err error) {
	cluster := found.Spec
	step.Name(&cluster, cluster.NameInCloud(), taken.clusters)
	cluster.Spec.CloudID = c.ID
	// Several masters are worth saying only where they are a choice.
	if plane := cluster.Spec.ControlPlane; plane != nil && (c.Cloud == spec.IBM || c.Cloud == spec.OCI ||
		plane.HighAvailability == nil || !*plane.HighAvailability) {
		cluster.Spec.ControlPlane = nil
	}
	v := &conversion{Cluster: c, found: found, table: field.For(c.Variant), name: cluster.Metadata.Name, taken: taken}
	v.warnings, v.used = slices.Clone(found.Warnings), map[*Resource]bool{}

	tree, err := field.TreeOf(cluster.Spec)
	if err != nil {
		return cluster, nil, err
	}
	v.narrow("", field.Cluster, tree, v.ofScope(field.Cluster))
	tree["pools"], tree["addons"] = v.pools(list(tree["pools"])), v.addons()
	v.accountForAll()

	data, err := json.Marshal(tree)
	if err != nil {
		return cluster, nil, err
	}
	cluster.Spec = spec.Spec{}
	if json.Unmarshal(data, &cluster.Spec) != nil {
		return cluster, nil, fmt.Errorf("%s has a value of another type than its provider gives it", c)
	}
	if c.Cloud != spec.IBM && c.Cloud != spec.OCI { // their pools span zones as it is
		step.FoldZones(&cluster)
	}
	if err := cluster.Validate(); err != nil {
		v.warn("the spec needs editing before it can be applied: %v", err)
	}
	c.imported = slices.DeleteFunc(c.resources(), func(r *Resource) bool { return !v.used[r] })
	return cluster, v.warnings, nil
}

// Names are those that one import has given out.
type Names struct{ clusters, secrets map[string]bool }

// NewNames returns an empty set.
func NewNames() *Names { return &Names{map[string]bool{}, map[string]bool{}} }

type conversion struct {
	*Cluster
	found    record.Discovered
	table    *field.Table
	name     string
	taken    *Names
	used     map[*Resource]bool
	warnings []string
}

func (v *conversion) warn(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(v.warnings, text) {
		v.warnings = append(v.warnings, text)
	}
}

func (c *Cluster) resources() []*Resource { return append([]*Resource{c.Resource}, c.parts...) }

func (v *conversion) ofScope(scope field.Scope) []*Resource {
	return slices.DeleteFunc(v.resources(), func(r *Resource) bool { return r.scope() != scope })
}

// pools keeps the described pools that a resource stands for.
func (v *conversion) pools(described []any) []any {
	kept := []any{}
	// Clouds list pools in any order, and a second import should write the same file.
	byName := func(a, b record.Part) int { return strings.Compare(a.Name, b.Name) }
	for _, part := range slices.SortedFunc(slices.Values(v.found.Pools), byName) {
		resources := v.resourcesOf(part)
		i := slices.IndexFunc(described, func(pool any) bool { return object(pool)["name"] == part.Pool })
		if len(resources) == 0 {
			v.warn("pool %q is not in the state, and is left out; Slipway will report it, and leave it alone", part.Name)
		}
		if len(resources) == 0 || i < 0 {
			continue
		}
		pool := object(described[i])
		v.narrow(part.Name, field.Pool, pool, resources)
		// IBM's zones are part of the pool whoever attached them, and keep what places them.
		for _, r := range v.ofScope(field.Zone) {
			attached := slices.ContainsFunc(list(pool["zones"]), func(zone any) bool {
				return object(zone)["name"] == r.text("zone")
			})
			if id := r.text("worker_pool"); attached && (id == part.ID || id == part.Name) {
				v.used[r] = true
			}
		}
		// Oracle's own module gives this name to the pools whose size it leaves to an autoscaler.
		if resources[0].name == "autoscaled_workers" && pool["autoscale"] == nil {
			v.warn("Terraform ignores the size of pool %q: if an autoscaler owns it, "+
				"declare autoscale with external: true in place of the size", part.Name)
		}
		kept = append(kept, pool)
	}
	return kept
}

// resourcesOf returns the resources that describe a cloud pool.
func (v *conversion) resourcesOf(pool record.Part) []*Resource {
	resources := slices.DeleteFunc(v.ofScope(field.Pool), func(r *Resource) bool {
		id := r.text("id") // on IBM, CLUSTER/POOL
		id = id[strings.LastIndex(id, "/")+1:]
		return id != pool.ID && (v.Cloud != spec.IBM || id != pool.Name)
	})
	if v.Cloud == spec.IBM && pool.Name == "default" {
		resources = append(resources, v.Resource)
	}
	return resources
}

// accountForAll warns of each resource and argument that the file does not stand for.
func (v *conversion) accountForAll() {
	for _, r := range v.resources() {
		described, known := field.ResourceOf(r.Type)
		switch {
		case !known:
			v.warn("%s stays in Terraform: Slipway manages nothing of its type", r)
			continue
		case !v.used[r]:
			v.warn("%s is not imported: the cloud shows nothing for it that a spec can describe", r)
			continue
		case r.tainted:
			v.warn("%s is tainted, so Terraform would replace it; it is imported as it is", r)
		}
		v.accountForArguments(r, described)
	}
}

func (v *conversion) accountForArguments(r *Resource, described field.Resource) {
	_, lost := described.Meant(slices.DeleteFunc(argumentsOf(described), func(name string) bool {
		if name == "remove_addon_resources_on_delete" { // Slipway does as true does
			return r.uses(name)
		}
		return !r.uses(name) || name == "region"
	}))
	var obsolete []string
	for _, name := range slices.Sorted(maps.Keys(lost)) {
		if described.Arguments[name].Obsolete != "" {
			obsolete = append(obsolete, name)
		} else {
			v.warn("%s of %s is left out (%s)", name, r.Type, lost[name])
		}
	}
	// Providers fill most of these in by themselves.
	if len(obsolete) > 0 {
		v.warn("obsolete arguments of %s are left out: %s", r.Type, strings.Join(obsolete, ", "))
	}
}

func argumentsOf(resource field.Resource) []string {
	return slices.Sorted(maps.Keys(resource.Arguments))
}
