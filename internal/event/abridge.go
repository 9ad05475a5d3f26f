package event

import (
	"encoding/json"

	"github.com/slipway/slipway/internal/payload"
	"github.com/slipway/slipway/record"
)

// The most bytes that each part of an event keeps.
const (
	longestText    = 1 << 10
	longestValue   = 256
	longestChanges = 12 << 10
	longestLabels  = 16 << 10
)

// Abridged cuts an event to size, and counts the changes that it leaves out. Doing so again changes nothing.
func Abridged(event record.Event) record.Event {
	event.Message, event.By, event.Reason = cut(event.Message), cut(event.By), cut(event.Reason)
	if event.Error != nil {
		cause := *event.Error
		cause.Message, cause.Hint = cut(cause.Message), cut(cause.Hint)
		cause.Code, cause.RequestID = payload.Cut(cause.Code, longestValue), payload.Cut(cause.RequestID, longestValue)
		event.Error = &cause
	}
	if payload.Size(event.Labels) > longestLabels {
		event.Labels = nil
	}
	all := len(event.Changes) + len(event.Drift)
	event.Changes, event.Drift = fitting(event.Changes), fitting(event.Drift)
	event.Omitted += all - len(event.Changes) - len(event.Drift)
	return event
}

func fitting(changes []record.EventChange) (kept []record.EventChange) {
	size := 0
	for _, change := range changes {
		change.From, change.To = cutValue(change.From), cutValue(change.To)
		size += payload.Size(change)
		if size > longestChanges {
			break
		}
		kept = append(kept, change)
	}
	return kept
}

func cut(text string) string { return payload.Cut(text, longestText) }

// cutValue turns a long value into a string that holds its start.
func cutValue(value json.RawMessage) json.RawMessage {
	text := string(value)
	_ = json.Unmarshal(value, &text) // any other value than a string counts as its JSON
	if len(text) <= longestValue {
		return value
	}
	start, _ := json.Marshal(payload.Cut(text, longestValue))
	return start
}
