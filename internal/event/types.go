package event

import "github.com/slipway/slipway/record"

// TypeNames returns types of event as text.
func TypeNames(types []record.EventType) []string {
	names := make([]string, len(types))
	for i, kind := range types {
		names[i] = string(kind)
	}
	return names
}
