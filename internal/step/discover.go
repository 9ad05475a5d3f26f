package step

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/field"
	"github.com/slipway/slipway/internal/payload"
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

// describeAtOnce is how many clusters are read side by side. The account's budget paces them.
const describeAtOnce = 16

// Discover describes the clusters that exist as specs. It only reads.
func Discover(ctx context.Context, connector *cloud.Connector, search record.Search) ([]record.Discovered, error) {
	ctx = cloud.Together(ctx)
	candidates, err := surviving(func() ([]candidate, error) { return candidatesOf(ctx, connector, search) })
	if err != nil {
		return nil, err
	}
	candidates = slices.DeleteFunc(candidates, func(c candidate) bool { return c.position <= search.After })

	var found []record.Discovered
	size := 0
	for batch := range slices.Chunk(candidates, describeAtOnce) {
		described := make([]record.Discovered, len(batch))
		var reads sync.WaitGroup
		for i, c := range batch {
			reads.Go(func() { described[i] = c.describe(ctx, search.ByID != nil) })
		}
		reads.Wait()
		for _, one := range described {
			size += payload.Size(one)
			if last := len(found) - 1; search.Paged && size > payload.MaxResults && last >= 0 {
				found[last].Next = candidates[last].position
				return found, ctx.Err()
			}
			found = append(found, one)
		}
	}
	return found, ctx.Err()
}

// describe reads one cluster, a few times if need be. Its failure is its own, and stops no other.
func (c candidate) describe(ctx context.Context, byID bool) record.Discovered {
	const attempts = 3
	s, one := c.session, c.Discovered
	if one.Error != nil {
		return one
	}
	for tries := 1; ; tries++ {
		one = c.Discovered
		_, err := surviving(func() (struct{}, error) { return struct{}{}, s.describe(ctx, one.ID, &one) })
		one.Error = cloud.AsError(s.outward(err))
		if one.Error == nil || !Passing(one.Error.Class) || tries == attempts {
			break
		}
		if cloud.Sleep(ctx, Backoff(s.Timing(), tries)) != nil {
			break
		}
		ctx = cloud.Since(ctx, time.Now())
	}
	// Whoever asks by id goes on to choose among the pools and fields.
	if one.Error == nil && !byID {
		one.Pools, one.Addons = nil, nil
		if s.in.Traits.Zoning == cloud.Separate {
			FoldZones(&one.Spec)
		}
		if len(one.Spec.Spec.Addons) > 0 {
			one.Warnings = append(one.Warnings, valuesLeftOut(one.Owner != ""))
		}
		if err := one.Spec.Validate(); err != nil {
			one.Warnings = append(one.Warnings, "the spec needs editing before it can be applied: "+err.Error())
		}
	}
	one.Warnings = s.redactAll(one.Warnings)
	return one
}

func valuesLeftOut(managed bool) string {
	const leftOut = "addon values are left out, since they may hold secrets; "
	if managed {
		return leftOut + "copy those of the cluster's file, or the engine that applied them puts back the defaults"
	}
	return leftOut + "they stay as they are installed, so declare only those that Slipway should change or guard"
}

func (s *Session) describe(ctx context.Context, id string, one *record.Discovered) error {
	cluster, err := s.clusters().get(ctx, id)
	if err != nil {
		return err
	}
	if cluster.State == cloud.Deleting {
		return cloud.Errorf(cloud.NotFound, "the cluster %s is being deleted", id)
	}
	if one.Spec.Metadata.Name == "" {
		Name(&one.Spec, cluster.Name, map[string]bool{})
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
		one.Pools = append(one.Pools, record.Part{ID: pool.ID, Name: pool.Name})
		if zones := len(pool.Config.Zones); zones == 0 || zones > 1 && s.in.Traits.Zoning == cloud.Separate {
			one.Warnings = append(one.Warnings,
				fmt.Sprintf("pool %q is left out: a spec cannot describe it with %d zones", pool.Name, zones))
			continue
		}
		pool.Config.Version = heldVersion(*described, &pool)
		described.Pools = append(described.Pools, s.describePool(pool, names))
		one.Pools[len(one.Pools)-1].Pool = described.Pools[len(described.Pools)-1].Name
	}

	addons, err := s.provider.Addons(ctx, id)
	if err != nil {
		return err
	}
	for _, addon := range addons {
		if addon.State == cloud.Deleting {
			continue
		}
		one.Addons = append(one.Addons,
			record.Part{ID: addon.ID, Name: addon.Name, Version: addon.Version, Essential: addon.Essential})
		if !addon.Essential {
			described.Addons = append(described.Addons, spec.Addon{Name: addon.Name})
		}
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
	pool.Zones[0].CloudName = ""
	if s.in.Spec.PoolNameInCloud(pool, pool.Zones[0].Name) != have.Name {
		pool.Zones[0].CloudName = have.Name
	}
	return pool
}
