package workflows

import (
	"cmp"
	"fmt"

	"github.com/slipway/slipway/internal/payload"
	"github.com/slipway/slipway/record"
)

// A record keeps 100 jobs, so each has these many bytes for what it did, and for each value in that.
const (
	longestWhat  = 240
	longestValue = 35
)

// describeSteps says what steps change, as in "update pool/web (sizePerZone 2 -> 3); create addon/istio".
// The values are those that the plan showed, and so hold no secret.
func describeSteps(steps []record.Step) string {
	var parts []string
	for _, s := range steps {
		part := fmt.Sprintf("%s %s", s.Action, s.ID)
		if s.Action != record.Create && len(s.Changes) > 0 {
			part += " (" + describeChanges(s.Changes) + ")"
		}
		parts = append(parts, part)
	}
	return fitting(parts, "; ", longestWhat)
}

// withRecordChanges adds a change to what only the engine keeps, such as protect, unless it is the record's first.
func (c *cluster) withRecordChanges(steps []record.Step) []record.Step {
	if len(c.recordChanges) == 0 || c.request.Approval.Revision == 0 {
		return steps
	}
	return append(steps, record.Step{ID: "the record", Action: record.Update, Changes: c.recordChanges})
}

func describeChanges(changes []record.Change) string {
	value := func(raw []byte) string { return payload.Cut(cmp.Or(string(raw), "unset"), longestValue) }
	parts := make([]string, len(changes))
	for i, change := range changes {
		parts[i] = fmt.Sprintf("%s %s -> %s", change.Field, value(change.From), value(change.To))
	}
	return fitting(parts, ", ", longestWhat/2)
}

// fitting joins as many parts as there is room for, at least one, and counts the others.
func fitting(parts []string, separator string, room int) (text string) {
	for i, part := range parts {
		switch {
		case i == 0:
			text = payload.Cut(part, room)
		case len(text)+len(separator)+len(part) > room:
			return fmt.Sprintf("%s%sand %d more", text, separator, len(parts)-i)
		default:
			text += separator + part
		}
	}
	return text
}
