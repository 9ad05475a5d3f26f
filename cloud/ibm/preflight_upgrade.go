package ibm

import (
	"context"
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/spec"
)

// upgrade checks what IBM would let happen, and then could not undo.
func (c *checklist) upgrade(ctx context.Context, pending cloud.Pending) {
	pools, err := c.listPools(ctx, c.clusterID)
	c.readable("the autoscaled pools", err)
	for _, pool := range pools {
		if pool.autoscaled() && !setsBounds(c.declaredPool(pool.name())) {
			c.doubt("pool %s is autoscaled, and IBM advises to turn that off while its workers are updated",
				pool.name())
		}
	}

	reply, err := c.getCluster(ctx, c.clusterID)
	c.readable("the master", err)
	current := releaseOf(reply.summary().Version)
	if current == releaseOf(c.spec.Version) {
		return // only workers are left, and they follow the master
	}
	if m := reply.masterOf(); m.atRest() && !strings.HasPrefix(m.MasterStatus, "Ready") {
		c.doubt("IBM says of the master: %s", m.MasterStatus)
	}
	c.version(ctx)

	installed, err := c.listAddons(ctx, c.clusterID)
	if !c.readable("the installed addons", err) {
		return
	}
	offered, err := c.addonCatalogue(ctx)
	c.readable("the addons' supported versions", err)
	for _, addon := range installed {
		if !slices.Contains(pending.RemovedAddons, addon.Name) {
			c.addonSurvives(addon, offered)
		}
	}
}

// addonSurvives checks an installed addon, declared or not, against the release that the master moves to.
func (c *checklist) addonSurvives(addon addonReply, offered []addonReply) {
	target := releaseOf(c.spec.Version)
	offer := adapt.Find(offered, func(o addonReply) bool { return o.Name == addon.Name && o.Version == addon.Version })
	if addon.runsOn(target) && offer.runsOn(target) {
		return
	}
	if next := adapt.DeclaredAddon(c.spec, addon.Name).Version; next != "" && next != addon.Version {
		c.doubt("addon %s %s does not run on %s, so it may be down until it has moved to %s; "+
			"applying that change first avoids this",
			addon.Name, addon.Version, target, next)
		return
	}
	refusal := cloud.Errorf(cloud.Invalid, "addon %s %s does not run on %s", addon.Name, addon.Version, target)
	if versions := versionsFor(offered, addon.Name, target); len(versions) > 0 {
		c.refuse(refusal.WithHint("first declare the addon with one of the versions %s", strings.Join(versions, ", ")))
		return
	}
	c.refuse(refusal.WithHint("remove the addon, or wait until IBM offers a version that does"))
}

// addon checks one that is installed, installed anew or given another version.
func (c *checklist) addon(ctx context.Context, want spec.Addon) {
	what := "addon " + want.Name
	var installed addonReply
	if c.clusterID != "" {
		var err error
		installed, err = c.findAddon(ctx, c.clusterID, want.Name)
		if !cloud.Is(err, cloud.NotFound) {
			c.readable(what, err)
		}
	}
	if want.Version == "" {
		want.Version = installed.Version
	}
	offer, err := c.offeredAddon(ctx, want)
	if err == nil {
		err = offer.checkValues(want.Values, installed.Options)
	}
	c.note(what, err)
	if installed.Name != "" && slices.Contains(c.observeAddon(installed).Reinstall, cloud.FieldVersion) {
		c.note(what, c.checkReinstall(ctx, c.clusterID, want.Name))
		if installed.holdsData() {
			c.doubt("IBM has no update from %s %s to %s, and removing a storage addon may delete its data", want.Name,
				installed.Version, want.Version)
		}
	}
}
