package oci

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/spec"
)

// preflight checks one plan, and gathers its warnings.
type preflight struct {
	*provider
	cloud.Pending
	// planned and controlPlane are the cluster and its version as the plan will leave them.
	planned      spec.OCICluster
	controlPlane string
	warnings     []string
}

func (c *preflight) warn(format string, args ...any) {
	c.warnings = append(c.warnings, fmt.Sprintf(format, args...))
}

func (p *provider) Preflight(ctx context.Context, pending cloud.Pending) ([]string, error) {
	c := &preflight{provider: p, Pending: pending}
	checks := []func(context.Context) error{c.planCluster, c.checkAddons, c.checkPins, c.checkAutoscaler, c.checkPools}
	if pending.Adopt || pending.Destroy {
		checks = []func(context.Context) error{c.warnOfOthers}
	}
	for _, check := range checks {
		if err := check(ctx); err != nil {
			return nil, err
		}
	}
	return distinct(c.warnings), nil
}

// planCluster lays what is declared over what is there.
func (c *preflight) planCluster(ctx context.Context) (err error) {
	c.planned = c.settings
	if c.ClusterID != "" {
		live, err := c.findCluster(ctx, c.ClusterID)
		if err != nil {
			return err
		}
		c.planned, c.controlPlane = *c.observeCluster(live).Settings.OCI, live.KubernetesVersion
		if c.settings.Type == enhanced {
			c.planned.Type = enhanced
		}
		if want, endpoint := c.settings.Endpoint, c.planned.Endpoint; want != nil && endpoint != nil {
			endpoint.NSGs, endpoint.Public = declaredOr(want.NSGs, endpoint.NSGs), cmp.Or(want.Public, endpoint.Public)
		}
	}
	if c.ClusterID == "" || c.Upgrade && !adapt.Satisfies(c.controlPlane, c.cluster.Spec.Version) {
		c.controlPlane, err = c.version(ctx)
	}
	return err
}

func declaredOr(declared, live []string) []string {
	if declared != nil {
		return declared
	}
	return live
}

func (c *preflight) warnOfOthers(ctx context.Context) error {
	if c.ClusterID == "" {
		return nil
	}
	live, err := c.findCluster(ctx, c.ClusterID)
	if err != nil {
		return err
	}
	for _, name := range c.otherResources(ctx, live) {
		c.warn("Slipway does not manage %s; it goes when the cluster is deleted", name)
	}
	if c.Destroy {
		return nil
	}
	for _, pool := range c.cluster.Spec.Pools {
		live, err := c.existing(ctx, pool)
		if err != nil {
			return err
		}
		c.warnOfCycling(live)
	}
	return nil
}

func (c *preflight) warnOfCycling(live livePool) {
	if live.cycles() {
		c.warn("node cycling is turned off on pool %s, since Oracle might otherwise replace its nodes on any update",
			adapt.Deref(live.Name))
	}
}

// existing returns the pool that has a declared one's name, or zero.
func (c *preflight) existing(ctx context.Context, want spec.Pool) (livePool, error) {
	if c.ClusterID == "" {
		return livePool{}, nil
	}
	pools, err := c.provider.Pools(ctx, c.ClusterID)
	found := adapt.Find(pools, func(pool cloud.Pool) bool {
		return pool.Name == c.cluster.PoolNameInCloud(want, "") && pool.State != cloud.Deleting
	})
	if found.ID == "" {
		return livePool{}, err
	}
	live, err := c.getPool(ctx, found.ID)
	return live, adapt.Aside(err)
}

func (c *preflight) checkPools(ctx context.Context) error {
	for _, want := range c.Pending.Pools {
		sources, err := c.sourcesOf(ctx, want)
		if err != nil {
			return err
		}
		// A fault is proven only if it holds whichever of them the pool's other settings come from.
		for _, source := range sources {
			if err = c.checkPool(ctx, want, source); !cloud.Is(err, cloud.Invalid) {
				break
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// sourcesOf returns where a pool may get what the spec leaves unset: itself, or else any pool that it may replace.
func (c *preflight) sourcesOf(ctx context.Context, want spec.Pool) (sources []livePool, err error) {
	own, err := c.existing(ctx, want)
	if own.Id != nil || err != nil || len(c.RemovedPools) == 0 {
		c.warnOfCycling(own)
		return []livePool{own}, err
	}
	for _, id := range c.RemovedPools {
		removed, err := c.getPool(ctx, id)
		if err != nil && !cloud.Is(err, cloud.NotFound) {
			return nil, err
		}
		sources = append(sources, removed)
	}
	return sources, nil
}

func (c *preflight) checkPool(ctx context.Context, want spec.Pool, source livePool) error {
	options, err := c.nodeOptions(ctx, c.compartmentFor(want))
	if err != nil {
		return err
	}
	if !slices.Contains(options.shapes, want.Flavor) {
		if adapt.Deref(source.NodeShape) != want.Flavor {
			return notOffered("the shape", want.Flavor, options.shapes)
		}
		c.warn("Oracle no longer lists the shape %s of pool %s, so new nodes may not launch", want.Flavor, want.Name)
	}
	for _, zone := range want.Zones {
		if _, err := c.availabilityDomain(ctx, zone.Name); err != nil {
			return err
		}
	}
	if err := c.checkImage(ctx, options, want, source); err != nil {
		return err
	}
	if !declaresEncodedScript(want) {
		script, err := scriptFor(want, scriptIn(source.raw))
		if err != nil {
			return err
		}
		if displacesBoot(script) {
			c.warn(bootProblem, want.Name)
		}
	}

	has, settings := c.observePool(source, "").Config.OCI, adapt.Deref(want.OCI)
	settings.NSGs, settings.PodNSGs = declaredOr(settings.NSGs, has.NSGs), declaredOr(settings.PodNSGs, has.PodNSGs)
	settings.PodSubnets = declaredOr(settings.PodSubnets, has.PodSubnets)
	want.OCI = &settings
	doubts, err := c.checkNetwork(ctx, layoutOf(c.planned, want))
	c.warnings = append(c.warnings, doubts...)
	return err
}

func (c *preflight) checkImage(ctx context.Context, options nodeOptions, want spec.Pool, source livePool) error {
	const mostMinorsBehind = 3
	current := source.image()
	next, err := c.nodeImage(ctx, want, c.controlPlane, current)
	if err != nil {
		return err
	}
	if minor(c.controlPlane)-minor(next.version) > mostMinorsBehind {
		return cloud.Errorf(cloud.Invalid, "pool %s cannot run %s under a control plane at %s",
			want.Name, next.version, c.controlPlane).WithHint("nodes may trail by three minor versions at most")
	}
	switch _, isStock := options.stock(current.id); {
	case isStock || current.id == "":
	case next.id == current.id && minor(next.version) != minor(adapt.Deref(source.KubernetesVersion)):
		c.warn("pool %s keeps the image %s, which Oracle does not list among its own; "+
			"unless that can run Kubernetes %s, set oci.image to one that can", want.Name, current.name, next.version)
	case next.id != current.id && adapt.Deref(want.OCI).Image == "":
		c.warn("pool %s gets the image %s, since %s is for another architecture", want.Name, next.name, current.name)
	}
	return nil
}
