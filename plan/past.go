package plan

import (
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
