package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
)

func (d decider) nextAddon(name string) Move {
	key := d.step.ID
	have := d.Addons[key].Found
	want, _ := d.addon(name)
	write := Write{Key: key}
	if d.past.Rounds > 0 {
		write.From = fmt.Sprintf("repair %d", d.past.Rounds)
	}

	switch {
	case d.step.Action == record.Release || have == nil && d.step.Action == record.Delete:
		return Move{Done: true}
	case have == nil:
		item := d.Ledger.Items[key]
		item.ID, item.Name, item.Applied = "", name, d.declared(key).applied()
		d.items[key] = &item
		write.Op, write.Once = InstallAddon, true
		return send(write)
	case have.State == cloud.Deleting:
		return waitFor("the addon to be gone%s", inParens(have.Detail))
	}
	d.found(key, cmp.Or(have.ID, have.Name))
	write.Op = RemoveAddon
	if d.step.Action == record.Delete {
		return disrupt(write)
	}
	// Taking out what came with a new cluster, or what this step installed and has never worked, disturbs nothing.
	unused := d.step.NewCluster || d.step.Action == record.Create && have.State == cloud.Failed
	installs := d.step.Action == record.Create || d.past.Installed
	reinstall := Move{Write: &write, disruptive: !unused}

	differences := d.diffAddon(want, have)
	pending := slices.DeleteFunc(slices.Clone(differences), func(diff difference) bool {
		return diff.unverifiable && d.past.sent(key, diff.field) || d.step.Action == record.Wait
	})
	switch {
	case have.State == cloud.Creating || have.State == cloud.Updating && (len(pending) == 0 || have.Problem == nil):
		return Move{Wait: "the addon to be ready" + inParens(have.Detail), Recovering: true}
	case disruptive(pending) && d.past.Installed && have.State == cloud.Ready:
		// Another install would end the same way, and this one works.
		return Move{Fail: cloud.Errorf(cloud.Invalid,
			"the addon is installed, but the cloud did not keep %s as it was sent", pending[0].path).
			WithHint("the plan shows what it has; declare that, or leave the field out")}
	case disruptive(pending):
		return reinstall
	case have.State == cloud.Failed && !slices.Contains(d.past.Mending, key):
		return d.broken(key, []string{key}, unhealthy("the addon", have.Health,
			"check its values and that the cluster has room for it, then apply again"))
	case mendsByReinstall(have):
		return reinstall
	case have.State == cloud.Failed || len(pending) > 0 || have.Unfinished && installs:
		// One request carries the version and all the values.
		write.Op = UpdateAddon
		if slices.ContainsFunc(pending, func(diff difference) bool { return diff.unverifiable }) {
			write.Blind, write.Fields = true, []string{cloud.FieldValues}
		}
		return Move{Write: &write, disruptive: d.step.Action != record.Create && len(d.hiddenValues(key, have)) > 0}
	}
	return Move{
		Done: true, Unproven: slices.ContainsFunc(differences, func(diff difference) bool { return diff.stillShown }),
	}
}
