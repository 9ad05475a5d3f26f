package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
)

// Op is a write that a provider can make.
type Op string

// The writes.
const (
	CreateCluster  Op = "create cluster"
	UpdateCluster  Op = "update cluster"
	UpgradeCluster Op = "upgrade cluster"
	MarkCluster    Op = "mark cluster"
	UnmarkCluster  Op = "unmark cluster"
	DeleteCluster  Op = "delete cluster"
	CreatePool     Op = "create pool"
	UpdatePool     Op = "update pool"
	MarkPool       Op = "mark pool"
	UnmarkPool     Op = "unmark pool"
	DeletePool     Op = "delete pool"
	AttachZone     Op = "attach zone"
	DetachZone     Op = "detach zone"
	ReplaceNode    Op = "replace node"
	UpgradeNode    Op = "upgrade node"
	InstallAddon   Op = "install addon"
	UpdateAddon    Op = "update addon"
	RemoveAddon    Op = "remove addon"
)

// Write is one request to the cloud. Two are the same write if their String is.
type Write struct {
	Op Op `json:"op"`
	// Key names the ledger item that is written to.
	Key    string   `json:"key"`
	Zone   string   `json:"zone,omitempty"`
	Node   string   `json:"node,omitempty"`
	Fields []string `json:"fields,omitempty"`
	// From tells apart like writes of one step, such as each version of an upgrade.
	From string `json:"from,omitempty"`
	// Once marks a write that is unsafe to repeat.
	Once bool `json:"once,omitempty"`
	// Blind marks a write whose effect no read shows.
	Blind bool `json:"blind,omitempty"`
}

func (w Write) String() string {
	subject := record.SubjectOf(w.Key)
	name := subject.Pool + subject.Addon
	if w.Node != "" || w.Zone != "" {
		name = w.Node + w.Zone + " of pool " + name
	} else if subject.Zone != "" {
		name += " in " + subject.Zone
	}
	text := strings.TrimSpace(string(w.Op) + " " + name)
	if len(w.Fields) > 0 {
		text += ": " + strings.Join(w.Fields, ", ")
	}
	return text + inParens(w.From)
}

// Past is what a step has done so far that no read would show.
type Past struct {
	// Unseen lists the fields that were sent and that no read may show, as item key and field.
	Unseen []string `json:"unseen,omitempty"`
	// Written lists all the fields that were sent, in the same form.
	Written []string `json:"written,omitempty"`
	// Rounds counts the diagnoses, and Mending lists what the last one cleared for repair.
	Rounds  int      `json:"rounds,omitempty"`
	Mending []string `json:"mending,omitempty"`
	// Upgraded is set once a node was, or may have been, replaced for its version.
	Upgraded bool `json:"upgraded,omitempty"`
	// Installed is set once the addon was, or may have been, installed.
	Installed bool `json:"installed,omitempty"`
}

// After returns the past with one more write sent.
func (p Past) After(write Write) Past {
	// A field that was sent alone may go out of sight by that very write.
	if write.Blind || len(write.Fields) == 1 {
		for _, field := range write.Fields {
			p.Unseen = append(slices.Clip(p.Unseen), write.Key+" "+field)
		}
	}
	fields := write.Fields
	if write.Op == UpdateAddon {
		fields = []string{cloud.FieldVersion, cloud.FieldValues}
	}
	for _, field := range fields {
		if !p.wrote(write.Key, field) {
			p.Written = append(slices.Clip(p.Written), write.Key+" "+field)
		}
	}
	if write.Op == InstallAddon {
		p.Mending = nil
	}
	return p
}

func (p Past) sent(key, field string) bool { return slices.Contains(p.Unseen, key+" "+field) }

func (p Past) wrote(key, field string) bool { return slices.Contains(p.Written, key+" "+field) }

// maxRounds bounds diagnose, repair and await within one step.
const maxRounds = 3

// maxNodesPerRound bounds the nodes of one round, since each of its activities carries all their ids.
const maxNodesPerRound = 200

// Move is the one thing to do about a step now.
type Move struct {
	// Done means that the step's goal shows, ready.
	Done bool
	// Unproven qualifies Done: a dropped value still reads as it did, which may be lag.
	Unproven bool
	// Write is the request to send next.
	Write *Write
	// Stall is what the cloud lacks or objects to. Any Write is to be sent slowly.
	Stall *cloud.Error
	// Broken asks for a diagnosis.
	Broken *Broken
	// Recovering means that the last repair has taken hold: a further failure is a new one.
	Recovering bool
	Fail       *cloud.Error
	// Wait says what is awaited when there is nothing else to do.
	Wait  string
	Nodes *record.Count
	// Share is a zone's own part of Nodes, where its step has to await the whole pool's.
	Share *record.Count
	// Items is what the ledger should learn.
	Items map[string]*record.Item

	disruptive bool
}

// Broken is a failure that a repair may mend.
type Broken struct {
	Key string `json:"key"`
	// IDs are the nodes that failed, or the addon's key.
	IDs   []string     `json:"ids"`
	Cause *cloud.Error `json:"cause"`
}

func waitFor(format string, args ...any) Move { return Move{Wait: fmt.Sprintf(format, args...)} }

func send(write Write) Move { return Move{Write: &write} }

func disrupt(write Write) Move { return Move{Write: &write, disruptive: true} }

// Next decides from what is observed now, so it is as right after a crash or a
// lost reply as after a write that was answered. What it is given is present or absent, never unknown.
func Next(in Input, step Step, past Past) Move {
	d := decider{Input: in, step: step, past: past, items: map[string]*record.Item{}}
	var move Move
	subject := record.SubjectOf(step.ID)
	switch {
	case subject.Addon != "":
		move = d.nextAddon(subject.Addon)
	case subject.Zone != "":
		move = in.zoning().nextZone(d, subject.Zone)
	case subject.Pool != "":
		move = d.nextPool()
	default:
		move = d.nextCluster()
	}
	if subject != (record.Subject{}) && in.Traits.Pacing == cloud.OneOperation && in.Cluster.Found != nil {
		move = onIdleCluster(move, in.Cluster.Found)
	}
	if move.disruptive && !step.Disruptive {
		move = Move{Fail: record.Refusal(record.CodeDisruptive,
			"the cloud changed during the job, and the next write (%s) would be disruptive", move.Write).WithHint(
			"apply again to see and approve the new plan")}
	}
	if move.Write != nil {
		if refusal := d.unshown(*move.Write); refusal != nil {
			move = Move{Fail: refusal}
		}
	}
	move.Items = d.items
	if move.Done {
		d.finish()
	}
	return move
}

func onIdleCluster(move Move, cluster *cloud.Cluster) Move {
	if failure := haltedError(cluster); failure != nil {
		return Move{Fail: failure}
	}
	if cluster.State != cloud.Ready && (move.Done || move.Write != nil) {
		return Move{Wait: "the cluster to finish its operation" + inParens(cluster.Detail), Nodes: move.Nodes}
	}
	return move
}

// decider finds the next move of one step, and gathers in items what the ledger should learn.
type decider struct {
	Input
	step  Step
	past  Past
	items map[string]*record.Item
}

// found notes the id of something that is ours.
func (d decider) found(key, id string) {
	if item := d.Ledger.Items[key]; item.ID != id {
		item.ID, item.Bundled = id, false
		d.items[key] = &item
	}
}

// finish enters in the ledger what the finished step has made true.
func (d decider) finish() {
	for _, key := range d.step.Keys {
		if key != d.step.ID && record.SubjectOf(d.step.ID).Zone != "" {
			continue // the item is the pool's
		}
		if d.step.Action == record.Delete || d.step.Action == record.Release {
			d.items[key] = nil
			continue
		}
		item := *cmp.Or(d.items[key], new(d.Ledger.Items[key]))
		if d.step.Action != record.Adopt {
			item.Applied = d.applied(key, item.ID)
		}
		d.items[key] = new(d.withUndeclared(key, item))
	}
}

// declared is what the spec says of a ledger item.
func (in Input) declared(key string) leaves {
	if unit, ok := in.unit(key); ok {
		return poolLeaves(unit.Pool)
	}
	if addon, ok := in.addon(record.SubjectOf(key).Addon); ok {
		return in.valueLeaves(addon.Values)
	}
	return clusterLeaves(in.Spec.Spec.Settings)
}

// appliedByCreate is what an item's create applies. What has to follow it is in doubt.
func (in Input) appliedByCreate(key string) map[string]string {
	applied := in.declared(key).applied()
	for path := range applied {
		if rule, _ := in.rules(key).For(path); rule.AfterCreate && !within(path, fieldExtra) {
			applied[path] = ""
		}
	}
	return applied
}

// update picks the next request from what differs: first all that is safe and
// can be seen, then one field at a time, and last all of extra.
func (d decider) update(op Op, key string, differences []difference) (Move, bool) {
	differences = slices.DeleteFunc(slices.Clone(differences), func(diff difference) bool { return diff.unverifiable && d.past.sent(key, diff.field) })
	if len(differences) == 0 {
		return Move{}, false
	}
	if refusal := immutable(record.SubjectOf(key), differences); refusal != nil {
		return Move{Fail: refusal}, true
	}
	batch := slices.DeleteFunc(slices.Clone(differences), func(diff difference) bool { return diff.unverifiable || diff.rule.Once })
	write := Write{Op: op, Key: key}
	if len(batch) == 0 {
		batch, write.Once, write.Blind = differences[:1], differences[0].rule.Once, differences[0].unverifiable
	}
	if within(batch[0].path, fieldExtra) {
		batch = slices.DeleteFunc(differences, func(diff difference) bool { return !within(diff.path, fieldExtra) })
	}
	for _, diff := range batch {
		if !slices.Contains(write.Fields, diff.field) {
			write.Fields = append(write.Fields, diff.field)
		}
	}
	return Move{Write: &write, disruptive: disruptive(batch)}, true
}

// marker returns the write that brings a marker to what the step wants, if one is needed.
func (d decider) marker(key, marker string, hidden []string, mark, unmark Op) (Move, bool) {
	write, wanted := Write{Op: mark, Key: key}, d.Owner
	if d.step.Action == record.Release {
		write.Op, wanted = unmark, ""
	}
	if slices.Contains(hidden, cloud.FieldOwner) {
		write.Blind, write.Fields = true, []string{cloud.FieldOwner}
		return send(write), d.markersOnly() && !d.past.sent(key, cloud.FieldOwner)
	}
	return send(write), marker != wanted
}

func (d decider) markersOnly() bool {
	return d.step.Action == record.Adopt || d.step.Action == record.Release
}

// mayWrite is owns, but for the very resource that an approved adoption takes over.
func (d decider) mayWrite(key string, it identity) bool {
	return d.owns(key, it) || d.step.Action == record.Adopt && d.Ledger.Items[key].ID == it.id
}

// broken asks for another round of repair, or gives up.
func (d decider) broken(key string, ids []string, cause *cloud.Error) Move {
	if d.past.Rounds >= maxRounds {
		cause.Message = fmt.Sprintf("%s (after %d rounds of repair)", cause.Message, maxRounds)
		return Move{Fail: cause}
	}
	return Move{Broken: &Broken{Key: key, IDs: ids, Cause: cause}}
}
