package plan

import (
	"maps"
	"slices"

	"github.com/slipway/slipway/cloud"
)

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
	// Began is set once anything was written.
	Began bool `json:"began,omitempty"`
	// ShrunkFrom has, by item key, the size of a pool before any of its nodes were, or may have been, removed.
	ShrunkFrom map[string]int `json:"shrunkFrom,omitempty"`
	// Rebuilding lists the nodes that the cloud has agreed to rebuild in place, and that may not show it yet.
	Rebuilding []string `json:"rebuilding,omitempty"`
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
	if write.Op == UpgradeNode && write.Blind {
		p.Rebuilding = append(slices.Clip(p.Rebuilding), write.Node)
	}
	return p
}

// AfterMaybe returns the past with one more write that was, or may have been, sent.
func (p Past) AfterMaybe(write Write) Past {
	p.Began = true
	p.Upgraded = p.Upgraded || write.Op == UpgradeNode
	p.Installed = p.Installed || write.Op == InstallAddon
	if write.Op == RemoveNodes && p.ShrunkFrom[write.Key] == 0 {
		sizes := map[string]int{write.Key: *write.Size}
		maps.Copy(sizes, p.ShrunkFrom)
		p.ShrunkFrom = sizes
	}
	return p
}

func (p Past) isRebuilding(node cloud.Node) bool { return slices.Contains(p.Rebuilding, node.ID) }

func (p Past) sent(key, field string) bool { return slices.Contains(p.Unseen, key+" "+field) }

func (p Past) wrote(key, field string) bool { return slices.Contains(p.Written, key+" "+field) }
