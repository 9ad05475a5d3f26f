package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// pools plans all that adds or changes nodes, and after it all that takes them away.
func (b *builder) pools() {
	var removals []Step
	b.Ledger = b.withoutPastTakeovers()
	renamed := b.findRenames()
	b.chooseGenerations(renamed)
	b.checkRollRequest()
	total := 0
	for i, pool := range b.Spec.Spec.Pools {
		total += b.total(pool)
		removals = append(removals, b.pool(pool, i == 0, renamed)...)
	}
	b.warnOfIdleRoll()
	if total < b.Traits.MinNodes {
		b.refuse(cloud.Errorf(cloud.Invalid, "the spec leaves the cluster %d nodes, and the cloud demands %d",
			total, b.Traits.MinNodes).WithHint("raise a pool's size"))
	}
	for _, step := range b.droppedPools() {
		b.showUnclear(&step, renamed)
		removals = append(removals, step)
	}

	// Nothing goes until what takes its place is ready, and that must be known.
	if len(b.plan.Unknown) > 0 {
		for _, step := range removals {
			b.warn("%s is not removed while other pools cannot be read", record.SubjectOf(step.ID))
		}
		return
	}
	after := b.ids(func(step Step, subject record.Subject) bool {
		// An upgrade that changes more than the version may be the growth that makes room.
		return subject.Pool == "" || step.Action != record.Upgrade || len(step.Changes) > 1 ||
			step.Drains || step.NodesSurge > 0
	})
	for _, step := range removals {
		step.After = after
		b.add(step)
	}
}

// member is a cloud pool that the spec asks for, as it was found.
type member struct {
	Unit
	have      *cloud.Pool
	recreates bool
	takeover  takeover
}

// members sorts a pool's cloud pools into ours and missing. It returns none if any is unknown or foreign.
func (b *builder) members(pool spec.Pool, first bool, renamed renames) []member {
	var members []member
	for _, unit := range b.unitsOf(pool) {
		seen, item := b.Pools[unit.Key], b.Ledger.Items[unit.Key]
		if r, isRename := renamed.of[unit.Key]; isRename {
			// It is not made without what it should take over.
			seen.Err = cmp.Or(seen.Err, b.Pools[r.from].Err)
		}
		switch have := seen.Found; {
		case seen.Err != nil:
			b.unknown(record.PoolStep(pool.Name), seen.Err)
			return nil
		case have == nil || have.State == cloud.Deleting:
			recreates := b.expect(unit.Key, unit.Pool.CloudName) && !b.creatingCluster()
			stillComing := item.Bundled && b.Cluster.Found != nil && b.Cluster.Found.State == cloud.Creating
			b.entry.Items[unit.Key].Bundled = stillComing || first && b.Traits.FirstPoolBundled && b.creatingCluster()
			members = append(members, member{Unit: unit, recreates: recreates})
		case !b.OwnsPool(unit.Key, have):
			b.refuse(b.foreign("pool", poolIdentity(have)))
			return nil
		case item.ID != "" && item.Name != unit.Pool.CloudName:
			b.refuse(immutable(record.SubjectOf(unit.Key), []difference{
				{path: "cloudName", from: encode(item.Name), to: encode(unit.Pool.CloudName)},
			}))
			return nil
		default:
			b.keep(unit.Key, have.ID, unit.Pool.CloudName, len(b.diffPool(unit, have)) > 0)
			b.countOutdated(have)
			members = append(members, member{Unit: unit, have: have})
		}
	}
	for i, m := range members {
		if m.have == nil || b.isReplaced(m) {
			members[i].takeover = b.takeOver(m.Unit, renamed, members)
		}
	}
	return members
}

// memberIn returns the cloud pool that has a declared zone.
func memberIn(members []member, zone string) member {
	return members[slices.IndexFunc(members, func(m member) bool {
		return slices.ContainsFunc(m.Pool.Zones, func(z spec.Zone) bool { return z.Name == zone })
	})]
}

// pool plans a pool and its zones, and returns the steps that detach zones.
func (b *builder) pool(pool spec.Pool, first bool, renamed renames) (removals []Step) {
	members := b.members(pool, first, renamed)
	if members == nil {
		return nil
	}
	b.refuse(b.checkPoolVersion(pool, members))
	var staying []member
	pool.Zones = nil
	for _, m := range members {
		if len(b.retiring(m.Key)) == 0 {
			staying, pool.Zones = append(staying, m), append(pool.Zones, m.Pool.Zones...)
			continue
		}
		step := b.replacePool(m)
		step.After = b.afterRolls()
		b.add(step)
	}
	if len(staying) == 0 {
		return nil
	}
	b.poolAndZones(pool, staying)
	return b.droppedZones(staying[0])
}

// afterRolls has pools replace their nodes one at a time, so that a bad version or image stops at the first.
func (b *builder) afterRolls() []string {
	rolls := b.ids(func(s Step, of record.Subject) bool {
		return of.Pool != "" && (s.rolls || s.Action == record.Upgrade)
	})
	return append(rolls, b.afterCluster()...)
}

func (b *builder) poolAndZones(pool spec.Pool, members []member) {
	step := b.poolStep(pool, members)
	var zoneSteps []Step
	for _, zone := range pool.Zones {
		m := memberIn(members, zone.Name)
		zoneStep := b.zoning().planZone(b, m, zone, step.Action)
		if zoneStep.Action != "" {
			zoneSteps = append(zoneSteps, zoneStep)
		} else {
			step.Zones = append(step.Zones, zone.Name)
		}
		if b.zoning().zoneIsPool() && zoneStep.Action == record.Replace {
			step.Keys = slices.DeleteFunc(step.Keys, func(key string) bool { return key == m.Key })
		}
	}

	after := b.afterCluster()
	if step.Action != "" {
		step.After = after
		if step.Action == record.Upgrade || step.rolls {
			step.After = b.afterRolls()
		}
		b.add(step)
		after = []string{step.ID}
	}
	// Zones are replaced last and one at a time, so that the others carry the load.
	slices.SortStableFunc(zoneSteps, func(x, y Step) int { return replaces(x) - replaces(y) })
	for _, zoneStep := range zoneSteps {
		zoneStep.After = after
		if zoneStep.Action == record.Replace {
			zoneStep.After = append(b.ids(func(s Step, of record.Subject) bool {
				return of.Zone != "" && (of.Pool == pool.Name || s.Action == record.Replace)
			}), after...)
		}
		b.add(zoneStep)
	}
}

func replaces(step Step) int {
	if step.Action == record.Replace {
		return 1
	}
	return 0
}

// poolStep has no Action if the pool itself needs nothing.
func (b *builder) poolStep(pool spec.Pool, members []member) Step {
	step := Step{Step: record.Step{ID: record.PoolStep(pool.Name)}}
	present := slices.DeleteFunc(slices.Clone(members), func(m member) bool { return m.have == nil })
	if len(present) == 0 {
		step.Action, step.Changes = record.Create, []record.Change{setTo(fieldFlavor, pool.Flavor), sizeOf(pool)}
		if members[0].recreates {
			step.Note = goneNote
		}
		if !b.zoning().zoneIsPool() {
			step.Keys = []string{members[0].Key}
		}
		b.zoning().planPoolNodes(b, &step, members[0])
		for _, m := range members {
			m.takeover.show(&step)
		}
		return step
	}

	var targets []string
	byMember := make([][]record.Change, len(present))
	for i, m := range present {
		differences := b.diffPool(m.Unit, m.have)
		b.refuse(immutable(record.SubjectOf(step.ID), differences))
		b.warnOfExtra(m.Key, m.Pool.Extra, m.have.Raw, m.have.State)
		byMember[i] = append(b.markerChange(m.have.Owner, m.have.Hidden), changes(differences)...)
		step.Disruptive = step.Disruptive || disruptive(differences)
		step.Keys, targets = append(step.Keys, m.Key), append(targets, m.have.ID)
		b.countResize(&step, m, differences)
	}
	step.Target, step.Changes = strings.Join(targets, ","), merged(present, byMember)
	if len(step.Changes) > 0 {
		step.Action = record.Update
	}

	// An upgrade that was cut short may have reached only some of the zones.
	m := present[max(0, slices.IndexFunc(present, func(m member) bool { return b.outdated(m) != "" }))]
	if oldest := b.outdated(m); oldest != "" {
		step.Action, step.Changes = record.Upgrade, append(step.Changes, versionChange(oldest, b.versionOf(pool)))
		b.showUpgrade(&step, present)
	}
	b.planRoll(&step, present)
	if step.Action != record.Upgrade && !step.rolls {
		b.zoning().planPoolNodes(b, &step, m)
	}
	b.planUncordon(&step)
	// Any write to the pool has the cloud try to remove a stuck node again.
	step.Disruptive = step.Disruptive || b.tallyNodes(m.Unit, m.have, "").stuck != nil
	return step
}

// merged shows a change that all of a pool's zones need once, and the others by zone.
func merged(members []member, byMember [][]record.Change) []record.Change {
	same := func(x record.Change) func(record.Change) bool {
		return func(y record.Change) bool {
			return x.Field == y.Field && slices.Equal(x.From, y.From) && slices.Equal(x.To, y.To)
		}
	}
	var all []record.Change
	for i, own := range byMember {
		for _, change := range own {
			lacksIt := func(other []record.Change) bool { return !slices.ContainsFunc(other, same(change)) }
			if slices.ContainsFunc(byMember, lacksIt) {
				change.Note = strings.TrimSuffix("in "+members[i].Pool.Zones[0].Name+"; "+change.Note, "; ")
			} else if i > 0 {
				continue
			}
			all = append(all, change)
		}
	}
	return all
}

func sizeOf(pool spec.Pool) record.Change {
	switch {
	case pool.Autoscale != nil:
		return setTo(fieldAutoscale, pool.Autoscale)
	case pool.Size != nil:
		return setTo("size", pool.Size)
	}
	return setTo("sizePerZone", pool.SizePerZone)
}

// unready returns the action for nodes that are not all ready, or "" if they are.
func unready(have *cloud.Pool, nodes nodeTally) (record.Action, string) {
	switch {
	case nodes.done(have):
		return "", ""
	case slices.ContainsFunc(nodes.failed, func(node cloud.Node) bool { return node.State == cloud.Stopped }):
		return record.Mend, nodes.String() + "; a stopped node is never replaced, so this step fails until it is started"
	case len(nodes.failed)+len(nodes.noCapacity) > 0 || nodes.stuck != nil || have.State == cloud.Failed:
		return record.Mend, nodes.String()
	case nodes.settled():
		return record.Wait, "it is " + string(have.State) + inParens(have.Detail)
	}
	return record.Wait, nodes.String()
}
