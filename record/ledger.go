package record

import (
	"maps"
	"time"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/spec"
)

// Ledger is what we hold in the cloud. Its maps are keyed by step id.
type Ledger struct {
	Items   map[string]Item   `json:"items,omitempty"`
	Intents map[string]Intent `json:"intents,omitempty"`
	// Generations count each step's finished creates, so that no idempotency token is used for two.
	Generations map[string]int `json:"generations,omitempty"`
}

// Item is a cluster, a cloud pool or an addon that we made, adopted or are about to make.
type Item struct {
	// ID is empty until the cloud has told it.
	ID   string `json:"id,omitempty"`
	Name string `json:"name"`
	// Version is the one that a cluster was last seen to run, for as long as that trails the spec's.
	Version string `json:"version,omitempty"`
	// Bundled is set for a pool that the cluster's create makes.
	Bundled bool `json:"bundled,omitempty"`
	// Applied maps each declared path to the value last applied, or while that is in doubt to "" or, for a
	// secret, a mark.
	Applied map[string]string `json:"applied,omitempty"`
	// Adopted is set for a pool or an addon that another tool made, and for a pool that was made like such a one.
	Adopted bool `json:"adopted,omitempty"`
	// Unmarked is set from the plan of a cluster's adoption until a marker that no read may show has been sent.
	Unmarked bool `json:"unmarked,omitempty"`
	// Undeclared names, without their values, the settings that would be lost with an adopted pool or addon.
	Undeclared []string `json:"undeclared,omitempty"`
	// Install is how an addon was last seen to be installed.
	Install Install `json:"install,omitzero"`
	// Like is what a pool takes over from another, for as long as it is taking that one's place.
	Like *Like `json:"like,omitempty"`
	// Generation counts the cloud pools that a declared one has been. From 2 on, it ends their names.
	Generation int `json:"generation,omitempty"`
	// Roll is set from the plan that replaces a pool's nodes until that is done.
	Roll *Roll `json:"roll,omitempty"`
}

// Roll is what no read shows of a pool whose nodes are being replaced.
type Roll struct {
	// Nodes holds a short digest of the id of each node that is to go, other than for its minor version.
	Nodes []string `json:"nodes,omitempty"`
	// For is why: RollOutdated, RollAll, or a digest of the settings that they lack.
	For string `json:"for,omitempty"`
	// From is a digest of the values that those nodes have in the changed fields, if that is known of them all.
	From string `json:"from,omitempty"`
	// Size is what the pool ends with, and Surge how far it may be above that, as the cloud counts: per zone
	// or in all. With a surge, an autoscaler is held.
	Size  int `json:"size,omitempty"`
	Surge int `json:"surge,omitempty"`
}

// The reasons for a roll that somebody asked for.
const (
	RollOutdated = "outdated"
	RollAll      = "all"
)

// Patches reports whether the roll also brings new nodes the latest image.
func (r Roll) Patches() bool { return r.For == RollOutdated || r.For == RollAll }

// Install is all that is remembered of an installed addon. Its values may be secrets.
type Install struct {
	Version   string               `json:"version,omitempty"`
	Placement cloud.AddonPlacement `json:"placement,omitzero"`
}

// Like is what a new cloud pool gets beyond what the spec declares.
type Like struct {
	// Key is the item of the pool that Labels and Taints are from. They are those that others put there.
	Key    string            `json:"key"`
	Labels map[string]string `json:"labels,omitempty"`
	Taints []spec.Taint      `json:"taints,omitempty"`
	// ID is the cloud pool whose other settings are copied, if there is one.
	ID string `json:"id,omitempty"`
	// Size is where an autoscaled pool starts, as the cloud counts: per zone or in all.
	Size int `json:"size,omitempty"`
}

// Intent announces a write that is unsafe to repeat, before it is sent.
type Intent struct {
	Write string    `json:"write"`
	At    time.Time `json:"at"`
	// Settle is the account's settle time.
	Settle spec.Duration `json:"settle,omitempty"`
	// Settled is when the write will have shown, if it ever does. It is zero while it may still be sent.
	Settled time.Time `json:"settled,omitzero"`
}

// Entry changes a ledger. A nil value removes its key.
type Entry struct {
	Items   map[string]*Item   `json:"items,omitempty"`
	Intents map[string]*Intent `json:"intents,omitempty"`
	// Spent lists steps whose create token must not be used again.
	Spent []string `json:"spent,omitempty"`
}

// With returns the ledger after an entry, and leaves l as it was.
func (l Ledger) With(entry Entry) Ledger {
	generations := make(map[string]int, len(l.Generations))
	maps.Copy(generations, l.Generations)
	for _, id := range entry.Spent {
		generations[id]++
	}
	//workflowcheck:ignore each key is independent of the others
	for id, item := range entry.Items {
		if item != nil && item.ID != "" && item.ID != l.Items[id].ID {
			generations[id]++
		}
	}
	return Ledger{
		Items: patched(l.Items, entry.Items), Intents: patched(l.Intents, entry.Intents), Generations: generations,
	}
}

// Settled is when the last of the open intents will have shown.
func (l Ledger) Settled() (last time.Time) {
	//workflowcheck:ignore a maximum does not depend on order
	for _, intent := range l.Intents {
		if intent.Settled.After(last) {
			last = intent.Settled
		}
	}
	return last
}

// Abandoned returns the ledger of a job that ended at now. Whatever it might
// still have been sending has the settle time from then on.
func (l Ledger) Abandoned(now time.Time) Ledger {
	open := map[string]*Intent{}
	//workflowcheck:ignore each key is independent of the others
	for id, intent := range l.Intents {
		if intent.Settled.IsZero() {
			intent.Settled = now.Add(time.Duration(intent.Settle))
			open[id] = &intent
		}
	}
	return l.With(Entry{Intents: open})
}

func patched[V any](base map[string]V, patch map[string]*V) map[string]V {
	result := make(map[string]V, len(base))
	maps.Copy(result, base)
	//workflowcheck:ignore each key is independent of the others
	for key, value := range patch {
		if value == nil {
			delete(result, key)
		} else {
			result[key] = *value
		}
	}
	return result
}
