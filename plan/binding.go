package plan

import (
	"crypto/sha256"
	"slices"
	"strconv"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
)

// fieldChange is a difference in one resource, as a binding holds it.
type fieldChange struct {
	// key is the resource's ledger item. It is empty for a change that is shown, and made as part of another.
	key string
	difference
	// anyFrom is set for a size that is no reason to refuse, such as one that an autoscaler owns.
	anyFrom bool
}

// A binding holds one fieldDigest and one fromDigest for each field. They are a stored format.
type (
	fieldDigest [6]byte
	fromDigest  [3]byte
)

// anyFrom stands for whatever old value a field has.
var anyFrom fromDigest

func (c fieldChange) fieldDigest() fieldDigest {
	parts := []string{c.key, c.path, brief(c.to)}
	if c.field == cloud.FieldSize {
		// How a size is spelt depends on the live one.
		parts = []string{c.key, c.field}
	}
	sum := sha256.Sum256([]byte(strings.Join(parts, "\n")))
	return fieldDigest(sum[:])
}

func (c fieldChange) fromDigest() fromDigest {
	const plain, hidden = 1, 2
	switch {
	case c.anyFrom:
		return anyFrom
	case c.observed != "":
		// No key is known to every worker and to no reader of a plan, so the digest has to tell too little
		// to confirm a guess: one byte, the same wherever the value is used.
		sum := sha256.Sum256([]byte(c.observed))
		return fromDigest{hidden, sum[0]}
	}
	sum := sha256.Sum256([]byte(c.path + "\n" + c.from))
	return fromDigest{sum[0] | plain, sum[1], sum[2]}
}

func bindingOf(changes []fieldChange, isNew bool) *record.Binding {
	if isNew {
		return &record.Binding{New: true}
	}
	binding := &record.Binding{}
	for _, change := range changes {
		field, from := change.fieldDigest(), change.fromDigest()
		binding.Fields = append(append(binding.Fields, field[:]...), from[:]...)
	}
	return binding
}

// boundFields is a binding, opened for look-ups.
type boundFields map[fieldDigest][]fromDigest

func fieldsIn(binding *record.Binding) boundFields {
	const split, size = len(fieldDigest{}), len(fieldDigest{}) + len(fromDigest{})
	fields := boundFields{}
	for entry := range slices.Chunk(binding.Fields, size) {
		if len(entry) == size {
			field := fieldDigest(entry)
			fields[field] = append(fields[field], fromDigest(entry[split:]))
		}
	}
	return fields
}

// find reports whether the field is bound to its new value, and whether its old value is still the same.
func (b boundFields) find(change fieldChange) (shown, unmoved bool) {
	from, shown := b[change.fieldDigest()]
	return shown, shown && change.anyFrom || slices.Contains(from, anyFrom) ||
		slices.Contains(from, change.fromDigest())
}

// bind holds a step to all that it would change. It comes before any of that is cut for display.
func (b *builder) bind(step *Step) {
	subject := record.SubjectOf(step.ID)
	if slices.Contains([]record.Action{record.Update, record.Upgrade, record.Replace}, step.Action) {
		for _, key := range step.Keys {
			if subject.Zone == "" || step.replacesPool() {
				step.fields = append(step.fields, b.itemChanges(key)...)
			} else {
				step.fields = append(step.fields, b.zoneChanges(key, subject.Zone)...)
			}
		}
	}
	if step.Action != record.Create {
		step.fields = append(step.fields, sideEffects(step.Changes, step.fields)...)
	}
	for _, key := range step.Keys {
		if step.Action == record.Delete {
			step.fields = append(step.fields, b.sizeToDelete(step.ID, key, b.destroying)...)
		} else if step.replacesPool() && IsRetiring(key) {
			step.fields = append(step.fields, b.sizeToDelete(key, key, false)...)
		}
	}
	step.Binding = bindingOf(step.fields, b.isNew(*step))
}

// isNew reports whether a step makes its resource, or finds it half made: what that shows is not yet what it has.
func (b *builder) isNew(step Step) bool {
	subject := record.SubjectOf(step.ID)
	switch cluster := b.Cluster.Found; {
	case step.Action == record.Delete || step.Action == record.Adopt || step.Action == record.Release:
		return false
	case cluster == nil || cluster.State == cloud.Creating || b.creatingCluster():
		return true
	case subject.Addon != "":
		// An addon carries no marker, so one that turns up may be anybody's.
		return false
	case step.Action == record.Create:
		return true
	}
	return len(step.Keys) > 0 && !slices.ContainsFunc(step.Keys, func(key string) bool {
		have := b.Pools[key].Found
		return have == nil || have.State != cloud.Creating || len(readyNodes(have)) > 0
	})
}

func readyNodes(pool *cloud.Pool) []cloud.Node {
	return slices.DeleteFunc(slices.Clone(pool.Nodes), func(node cloud.Node) bool { return node.State != cloud.Ready })
}

// sideEffects returns the shown changes that are no difference of a declared field, such as a pool's version.
func sideEffects(shown []record.Change, differences []fieldChange) (others []fieldChange) {
	paths := map[string]bool{}
	for _, d := range differences {
		paths[d.path] = true
	}
	for _, change := range shown {
		if !paths[change.Field] {
			d := difference{path: change.Field, from: string(change.From), to: string(change.To)}
			others = append(others, fieldChange{difference: d})
		}
	}
	return others
}

// itemChanges returns what differs in a cluster, cloud pool or addon.
func (in Input) itemChanges(key string) []fieldChange {
	if want, declared := in.addon(record.SubjectOf(key).Addon); declared && in.Addons[key].Found != nil {
		return keyed(key, in.diffAddon(want, in.Addons[key].Found))
	}
	if have := in.Cluster.Found; key == record.ClusterStep && have != nil {
		return append(keyed(key, in.diffCluster(have)), in.missingMarker(key, have.Owner, have.Hidden)...)
	}
	unit, declared := in.unit(key)
	have := in.Pools[key].Found
	if !declared || have == nil {
		return nil
	}
	changes := append(keyed(key, in.diffPool(unit, have)), in.missingMarker(key, have.Owner, have.Hidden)...)
	if have.Config.Autoscale == nil || unit.Pool.Autoscale != nil {
		return changes
	}
	// The size is the autoscaler's until the step turns that off, so it may come to differ even if it does not now.
	i := slices.IndexFunc(changes, func(c fieldChange) bool { return c.field == cloud.FieldSize })
	if i < 0 {
		i = len(changes)
		changes = append(changes, fieldChange{key: key, difference: difference{field: cloud.FieldSize}})
	}
	changes[i].anyFrom = true
	return changes
}

func (in Input) zoneChanges(key, zone string) []fieldChange {
	unit, _ := in.unit(key)
	want, declared := zoneIn(unit.Pool.Zones, zone)
	have := in.Pools[key].Found
	if !declared || have == nil {
		return nil
	}
	attached, isAttached := zoneIn(have.Config.Zones, zone)
	if !isAttached {
		return nil
	}
	return keyed(record.ZoneStep(unit.Pool.Name, zone), in.diffZone(want, attached))
}

// sizeToDelete binds the deletion of a cloud pool to its size, unless anySize is set or an autoscaler owns that.
func (in Input) sizeToDelete(step, key string, anySize bool) []fieldChange {
	have := in.livePool(key)
	onlyDetaches := record.SubjectOf(step).Zone != "" && step != key
	if have == nil || onlyDetaches {
		return nil
	}
	size := difference{path: cloud.FieldSize, field: cloud.FieldSize, from: strconv.Itoa(in.liveNodes(have))}
	return []fieldChange{
		{key: key, difference: size, anyFrom: anySize || have.Autoscaled || have.Config.Autoscale != nil},
	}
}

func (in Input) missingMarker(key, marker string, hidden []string) []fieldChange {
	if marker != "" || slices.Contains(hidden, cloud.FieldOwner) {
		return nil
	}
	return keyed(key, []difference{{path: cloud.OwnerKey, field: cloud.FieldOwner, to: encode(in.Owner)}})
}

func keyed(key string, differences []difference) []fieldChange {
	changes := make([]fieldChange, len(differences))
	for i, d := range differences {
		changes[i] = fieldChange{key: key, difference: d}
	}
	return changes
}
