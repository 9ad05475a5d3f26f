package lifecycle

import (
	"slices"

	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// RenewingChanges have something made anew in the place of what works: nodes, a cloud pool or an addon.
var RenewingChanges = []Change{
	{"edit: another flavor", func(d *draft) bool {
		other, known := otherFlavor[d.pool.Flavor]
		d.pool.Flavor = other
		d.Renew(*d.pool)
		return known
	}},
	{"roll a pool", func(d *draft) bool {
		d.Roll = &record.RollRequest{Pool: d.pool.Name}
		d.drifts(simclient.Drift{Action: "new-patch"})
		d.Renewed, d.Expendable = nodesOf(*d.pool), PoolParts(d.Spec, *d.pool)
		return !poolPerZone(d.Spec) // the others show no patch level
	}},
	{"edit: an addon's value", func(d *draft) bool {
		tuned := simclient.Tuned(d.Spec.Spec.Cloud)
		if !d.declares(tuned.Name) {
			return false
		}
		tuned.Declare(&d.Spec)
		if !isGeneration1(d.Spec) {
			return true
		}
		// That takes a reinstall, unless an earlier phase has set the same value.
		d.Missing, d.Expendable = []Part{{"addon", tuned.Name}}, []Part{{"addon", tuned.Name}}
		return d.approved
	}},
	{"edit: an addon's version", func(d *draft) bool {
		tuned := simclient.Tuned(d.Spec.Spec.Cloud)
		i := slices.IndexFunc(d.Spec.Spec.Addons, func(a spec.Addon) bool { return a.Name == tuned.Name })
		if i < 0 {
			return false
		}
		d.Spec.Spec.Addons[i].Version = tuned.Versions[d.phase%2]
		// Whether that takes a reinstall is up to the cloud, so the change comes only with consent.
		d.Missing, d.Expendable = []Part{{"addon", tuned.Name}}, []Part{{"addon", tuned.Name}}
		return d.approved
	}},
}

// otherFlavor has, for that of each example's web pool, another that its cloud offers.
var otherFlavor = map[string]string{
	"bx2.4x16": "bx2.8x32", "b3c.4x16": "b3c.16x64", "VM.Standard.E4.Flex": "VM.Standard.E5.Flex",
	"c7.xlarge.2": "c7.large.2", "s3.xlarge.2": "s3.large.2", "STD3-2-8": "STD3-2-4",
}

// Renew lets a pool's nodes be replaced, each once: in their cloud pools, or by one successor to each of those.
func (o *Order) Renew(pool spec.Pool) {
	parts := PoolParts(o.Spec, pool)
	o.Missing, o.Expendable = append(o.Missing, parts...), append(o.Expendable, parts...)
	o.Renewed += nodesOf(pool)
}

func nodesOf(pool spec.Pool) int { return *pool.SizePerZone * len(pool.Zones) }

func (d *draft) declares(addon string) bool {
	return slices.ContainsFunc(d.Spec.Spec.Addons, func(a spec.Addon) bool { return a.Name == addon })
}
