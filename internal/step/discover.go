package step

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/field"
	"github.com/slipway/slipway/plan"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// variants opens a provider for each API generation of a search's cloud.
func variants(connector *cloud.Connector, search record.Search) ([]*Session, error) {
	if err := spec.CheckPlace(search.Cloud, search.Account, search.Region); err != nil {
		return nil, cloud.Errorf(cloud.Invalid, "%v", err)
	}
	all := connector.Drivers[search.Cloud].Variants
	if len(all) == 0 {
		all = []spec.Settings{{}}
	}
	var sessions []*Session
	for _, settings := range all {
		cluster := spec.Cluster{APIVersion: spec.APIVersion, Kind: "Cluster", Spec: spec.Spec{
			Cloud: search.Cloud, Account: search.Account, Region: search.Region, Settings: settings,
		}}
		provider, conn, err := connector.Open(cluster)
		if err != nil {
			return nil, err
		}
		s := &Session{provider: provider, conn: conn}
		s.in.Spec, s.in.Traits = cluster, provider.Traits()
		sessions = append(sessions, s)
	}
	return sessions, nil
}

// Probe tries an account's credentials and endpoints, and returns the tenant that they reach.
func Probe(ctx context.Context, connector *cloud.Connector, search record.Search) (string, error) {
	return surviving(func() (string, error) { return probe(ctx, connector, search) })
}

func probe(ctx context.Context, connector *cloud.Connector, search record.Search) (string, error) {
	sessions, err := variants(connector, search)
	if err != nil {
		return "", err
	}
	s := sessions[0]
	s.conn.Forget()
	place, err := s.provider.Locate(ctx)
	if err == nil {
		err = s.provider.Ping(ctx)
	}
	return place.Tenant, s.outward(err)
}

// Discover describes the clusters that exist as specs. It only reads.
func Discover(ctx context.Context, connector *cloud.Connector, search record.Search) ([]record.Discovered, error) {
	sessions, err := variants(connector, search)
	if err != nil {
		return nil, err
	}
	var found []record.Discovered
	names := map[string]bool{}
	for _, s := range sessions {
		all, err := surviving(func() ([]cloud.Cluster, error) { return s.provider.Clusters(ctx) })
		if err != nil {
			return nil, s.outward(err)
		}
		all = slices.SortedFunc(slices.Values(all), func(a, b cloud.Cluster) int { return strings.Compare(a.Name+a.ID, b.Name+b.ID) })
		for _, entry := range all {
			if entry.State == cloud.Deleting || search.Name != "" && entry.Name != search.Name {
				continue
			}
			one := record.Discovered{Spec: s.in.Spec}
			if one.Spec.Metadata.Name = label(entry.Name, names); one.Spec.Metadata.Name != entry.Name {
				one.Spec.Spec.CloudName = entry.Name
			}
			_, err := surviving(func() (struct{}, error) { return struct{}{}, s.describe(ctx, entry.ID, &one) })
			if one.Error = cloud.AsError(s.outward(err)); one.Error == nil {
				if err := one.Spec.Validate(); err != nil {
					one.Warnings = append(one.Warnings, "the spec needs editing before it can be applied: "+err.Error())
				}
			}
			one.Warnings = s.redactAll(one.Warnings)
			found = append(found, one)
		}
	}
	return found, nil
}

func (s *Session) describe(ctx context.Context, id string, one *record.Discovered) error {
	cluster, err := s.provider.Cluster(ctx, id)
	if err != nil {
		return err
	}
	described := &one.Spec.Spec
	major, minor, _ := spec.Minor(cluster.Version)
	described.Version, described.Settings = fmt.Sprintf("%d.%d", major, minor), cluster.Settings
	one.Owner, one.Warnings = cluster.Owner, slices.Clone(cluster.Unexpressed)

	pools, err := s.provider.Pools(ctx, id)
	if err != nil {
		return err
	}
	described.Pools = []spec.Pool{}
	names := map[string]bool{}
	for _, entry := range pools {
		if entry.State == cloud.Deleting {
			continue
		}
		pool, err := s.provider.Pool(ctx, id, entry.ID)
		if err != nil {
			return err
		}
		one.Warnings = append(one.Warnings, poolWarnings(pool)...)
		if zones := len(pool.Config.Zones); zones == 0 || zones > 1 && s.in.Traits.Zoning == cloud.Separate {
			one.Warnings = append(one.Warnings, fmt.Sprintf("pool %q is left out: a spec cannot describe it with %d zones", pool.Name, zones))
			continue
		}
		pool.Config.Version = heldVersion(*described, &pool)
		described.Pools = append(described.Pools, s.describePool(pool, names))
	}

	addons, err := s.provider.Addons(ctx, id)
	if err != nil {
		return err
	}
	for _, addon := range addons {
		if !addon.Essential && addon.State != cloud.Deleting {
			described.Addons = append(described.Addons, spec.Addon{Name: addon.Name})
		}
	}
	if len(described.Addons) > 0 {
		one.Warnings = append(one.Warnings, "addon values are left out, since they may hold secrets; "+
			"they stay as they are installed, so declare only those that Slipway should change or guard")
	}
	return nil
}

// poolWarnings says what the spec of a pool leaves out, and what becomes of it.
func poolWarnings(pool cloud.Pool) (warnings []string) {
	copied := slices.DeleteFunc(slices.Clone(pool.Unexpressed), func(name string) bool {
		return slices.Contains(pool.NotCopied, name)
	})
	warn := func(names []string, fate string) {
		if len(names) > 0 {
			warnings = append(warnings, fmt.Sprintf("pool %q has what a spec cannot describe: %s. %s",
				pool.Name, strings.Join(names, ", "), fate))
		}
	}
	warn(copied, "A pool that takes its place gets the same, unless this one has been deleted by then")
	warn(pool.NotCopied, "It keeps this, but a pool that takes its place cannot be given the same")
	if pool.Autoscaled {
		warnings = append(warnings, fmt.Sprintf("pool %q is sized by an autoscaler that Slipway cannot configure. "+
			"Its size is left alone, but a pool that takes its place has the declared size and no autoscaler", pool.Name))
	}
	return warnings
}

// heldVersion is the version of a pool that trails the control plane, where a spec can keep it there.
func heldVersion(described spec.Spec, have *cloud.Pool) string {
	oldest := plan.OldestVersion(have)
	if oldest == described.Version || field.For(described.Variant()).Named("pool.version").Refusal != "" {
		return ""
	}
	return oldest
}

func (s *Session) describePool(have cloud.Pool, taken map[string]bool) spec.Pool {
	pool := have.Config
	pool.Zones, pool.CloudName = slices.Clone(pool.Zones), ""
	if pool.Autoscale != nil {
		pool.SizePerZone, pool.Size = nil, nil
	}
	if have.Autoscaled && pool.SizePerZone != nil {
		// An autoscaler may size each zone by itself, and leave the pool's own size behind.
		pool.SizePerZone = new(max(*pool.SizePerZone, (len(have.Nodes)+len(pool.Zones)-1)/len(pool.Zones)))
	}
	if s.in.Traits.Zoning != cloud.Separate {
		if pool.Name = label(have.Name, taken); pool.Name != have.Name {
			pool.CloudName = have.Name
		}
		return pool
	}
	pool.Name = label(strings.TrimSuffix(have.Name, "-"+strings.ToLower(pool.Zones[0].Name)), taken)
	if pool.Zones[0].CloudName = ""; s.in.Spec.PoolNameInCloud(pool, pool.Zones[0].Name) != have.Name {
		pool.Zones[0].CloudName = have.Name
	}
	return pool
}

var notInLabel = regexp.MustCompile(`[^a-z0-9]+`)

// label turns any name into a DNS label that is not taken yet, and takes it.
func label(name string, taken map[string]bool) string {
	const longest = 56 // leaves room for a prefix and a number
	base := notInLabel.ReplaceAllString(strings.ToLower(name), "-")
	base = strings.Trim(base[:min(len(base), longest)], "-")
	if base == "" || base[0] < 'a' {
		base = strings.TrimSuffix("x-"+base, "-")
	}
	unique := base
	for n := 2; taken[unique]; n++ {
		unique = fmt.Sprintf("%s-%d", base, n)
	}
	taken[unique] = true
	return unique
}
