package ibm

import (
	"context"
	"slices"
	"time"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/spec"
)

const autoscalerAddon = "cluster-autoscaler"

func (p *provider) declaredPool(cloudName string) spec.Pool {
	return adapt.DeclaredPool(spec.Cluster{Spec: p.spec}, cloudName)
}

// setsBounds reports whether it is for Slipway to give a declared pool to the autoscaler.
func setsBounds(pool spec.Pool) bool { return pool.Autoscale != nil && !pool.Autoscale.External }

// observeScaling shows the bounds of a pool that declares some, of one that Slipway gave them, and of one that
// no spec describes. A size that is declared for a pool which a person gave to the autoscaler does not take it back.
func (p *provider) observeScaling(ctx context.Context, clusterID string, reply poolReply, pool *cloud.Pool) error {
	declared := p.declaredPool(pool.Name)
	pool.Autoscaled = reply.AutoscaleEnabled
	if !setsBounds(declared) && (!reply.AutoscaleEnabled || declared.Autoscale != nil || !p.reaches(ctx, clusterID)) {
		return nil
	}
	config, err := p.readScaler(ctx, clusterID)
	entry := config.entry(pool.ID, pool.Name)
	switch {
	case err != nil:
		return err
	case !config.found && setsBounds(declared):
		// The addon's install sets the bounds; see unconfigured.
		pool.Hidden = append(pool.Hidden, adapt.FieldAutoscale)
	case !config.found, declared.Name != "" && !setsBounds(declared) && entry.Name != pool.ID:
	case entry.Enabled:
		pool.Config.Autoscale, pool.Autoscaled = entry.bounds(), false
		if reply.AutoscaleEnabled {
			pool.Config.SizePerZone = new(reply.fullestZone())
		}
	case reply.AutoscaleEnabled && pool.State == cloud.Ready:
		pool.State, pool.Detail = cloud.Updating, "the autoscaler has yet to let go of it"
	case setsBounds(declared) && slices.ContainsFunc(reply.Zones, zoneReply.unbalanced):
		pool.Config.SizePerZone = new(reply.fullestZone()) // it is held as the autoscaler left it
	}
	return nil
}

// fullestZone is the least size at which a pool keeps all its workers. The autoscaler
// sizes each zone by itself, and may leave the pool's own size behind.
func (r poolReply) fullestZone() int {
	if len(r.Zones) == 0 {
		return r.size()
	}
	return slices.MaxFunc(r.Zones, func(a, b zoneReply) int { return a.WorkerCount - b.WorkerCount }).WorkerCount
}

// reaches remembers whether the ConfigMap can be read, so that a cluster which needs
// none of it is not held up at each read by an API that the worker has no route to.
func (p *provider) reaches(ctx context.Context, clusterID string) bool {
	probe := func(ctx context.Context) (bool, error) {
		_, err := p.readScaler(ctx, clusterID)
		return err == nil, nil
	}
	reached, _ := cloud.Cached(ctx, p.conn, "reaches "+clusterID, time.Minute, probe)
	return reached
}

// freshScaler is readScaler for a write.
func (p *provider) freshScaler(ctx context.Context, clusterID string) (scalerConfig, error) {
	return p.readScaler(cloud.Since(ctx, time.Now()), clusterID)
}

// rescale changes a pool's bounds or its size. IBM refuses to resize an autoscaled pool, and its minimum orders
// no workers, so that goes in stages: off, resize, on.
func (p *provider) rescale(ctx context.Context, ref poolRef, have cloud.Pool, want spec.Pool, resize bool) error {
	config, err := p.freshScaler(ctx, ref.Cluster)
	if err != nil {
		return err
	}
	size, enabled := sizeOf(want), config.entry(have.ID, have.Name).Enabled
	if want.Autoscale != nil && !resize {
		size = want.Autoscale.Min
		fuller := func(zone spec.Zone) bool { return workersIn(have, zone.Name) > size }
		resize = sizeOf(have.Config) < size && !slices.ContainsFunc(have.Config.Zones, fuller)
	}
	switch {
	case enabled && (resize || want.Autoscale == nil):
		err := config.with(have.ID, have.Name, nil).save(ctx)
		if !resize {
			return err
		}
		return adapt.Staged(err, "the pool is being taken from the autoscaler before it is resized")
	case resize && want.Autoscale != nil && config.found:
		return adapt.Staged(p.resize(ctx, ref, have, size), "the pool is being resized before the autoscaler gets it")
	case resize:
		return p.resize(ctx, ref, have, size)
	case !config.found || want.Autoscale == nil:
		return nil
	}
	return config.with(have.ID, have.Name, want.Autoscale).save(ctx)
}

func autoscalerGone(pool poolReply) error {
	return cloud.Errorf(cloud.Invalid, "pool %s is autoscaled, and addon %s is not there to let go of it",
		pool.name(), autoscalerAddon).WithHint("install the addon again")
}

// release takes pools from the autoscaler, and is Busy until IBM shows that. Until then IBM would refuse
// to delete them, and without the addon it would go on refusing.
func (p *provider) release(ctx context.Context, clusterID string, pools []poolReply) error {
	if len(pools) == 0 {
		return nil
	}
	config, err := p.freshScaler(ctx, clusterID)
	if err != nil {
		return err
	}
	if !config.found {
		return autoscalerGone(pools[0])
	}
	next := config
	for _, pool := range pools {
		next = next.without(pool.ID, pool.name())
	}
	if len(next.entries) == len(config.entries) {
		return cloud.Errorf(cloud.Busy, "the autoscaler has yet to let go of pool %s", pools[0].name())
	}
	return adapt.Staged(next.save(ctx), "pool "+pools[0].name()+" is being taken from the autoscaler")
}

// autoscaledPools returns those that IBM has locked for the autoscaler: all of them, or those with the ids.
func (p *provider) autoscaledPools(ctx context.Context, clusterID string, ids ...string) ([]poolReply, error) {
	pools, err := p.listPools(ctx, clusterID)
	return slices.DeleteFunc(slices.Clone(pools), func(pool poolReply) bool {
		return !pool.autoscaled() || len(ids) > 0 && !slices.Contains(ids, pool.ID)
	}), err
}

// checkReinstall refuses to reinstall the autoscaler while it has a pool whose bounds the spec could not put back.
func (p *provider) checkReinstall(ctx context.Context, clusterID, addon string) error {
	if addon != autoscalerAddon {
		return nil
	}
	pools, err := p.autoscaledPools(ctx, clusterID)
	for _, pool := range pools {
		if !setsBounds(p.declaredPool(pool.name())) {
			return cloud.Errorf(cloud.Invalid,
				"addon %s cannot be reinstalled while it scales pool %s, whose bounds would be lost", addon, pool.name()).
				WithHint("declare the pool's autoscale, or %s", autoscalerHint)
		}
	}
	return err
}

// unconfigured returns the configuration with all declared bounds, and the pools that lack theirs so far.
// Pools come before addons, so it falls to the addon's install to set them.
func (p *provider) unconfigured(ctx context.Context, clusterID string) (scalerConfig, []string, error) {
	pools, err := p.listPools(ctx, clusterID)
	if err != nil {
		return scalerConfig{}, nil, adapt.Aside(err)
	}
	config, err := p.readScaler(ctx, clusterID)
	var lacking []string
	for _, pool := range pools {
		declared := p.declaredPool(pool.name())
		if !setsBounds(declared) || pool.summary().State == cloud.Deleting {
			continue
		}
		if has := config.entry(pool.ID, pool.name()).bounds(); has == nil || *has != *declared.Autoscale {
			config, lacking = config.with(pool.ID, pool.name(), declared.Autoscale), append(lacking, pool.name())
		}
	}
	return config, lacking, err
}

// configures reports whether an addon is the autoscaler, and the spec has bounds for it.
func (p *provider) configures(addon string) bool {
	return addon == autoscalerAddon && slices.ContainsFunc(p.spec.Pools, setsBounds)
}

func (p *provider) observeAutoscaler(ctx context.Context, clusterID string, addon *cloud.Addon) error {
	if !p.configures(addon.Name) || addon.State != cloud.Ready {
		return nil
	}
	config, lacking, err := p.unconfigured(ctx, clusterID)
	if err == nil && !config.found {
		addon.State, addon.Detail = cloud.Creating, "it has yet to make the ConfigMap "+scalerConfigMap
	}
	addon.Unfinished = len(lacking) > 0
	return err
}

// released checks that pools can be taken from the autoscaler, which takes the cluster's API.
func (c *checklist) released(ctx context.Context, ids ...string) {
	pools, err := c.autoscaledPools(ctx, c.clusterID, ids...)
	if !c.readable("the autoscaled pools", err) || len(pools) == 0 {
		return
	}
	config, err := c.readScaler(ctx, c.clusterID)
	for _, pool := range pools {
		switch {
		case err != nil:
			c.refuse(cloud.Errorf(cloud.Invalid, "pool %s is autoscaled, and that cannot be turned off: %v",
				pool.name(), err).WithHint(autoscalerHint))
		case !config.found:
			c.refuse(autoscalerGone(pool))
		case len(ids) == 0:
			c.doubt("pool %s is no longer autoscaled once addon %s is removed", pool.name(), autoscalerAddon)
		}
	}
}
