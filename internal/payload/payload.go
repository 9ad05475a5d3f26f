// Package payload measures values as Temporal encodes them, and shares out what one payload holds.
//
// Temporal takes no payload over 2 MiB. The largest is a job's order, which holds two specs,
// the ledger and the approved steps. A record holds one spec, the ledger, and the steps of a job and of a check.
package payload

import (
	"encoding/json"
	"strings"
)

// The most bytes that each part may take.
const (
	// MaxSpec leaves a cluster file of the largest size room for escapes.
	MaxSpec   = 384 << 10
	MaxLedger = 1 << 20
	// MaxChanges is for the fields that a plan shows, and MaxCauses for the clouds' words in a job's report.
	MaxChanges = 96 << 10
	MaxCauses  = 128 << 10
	// MaxPlan leaves room for the spec and the intents, which a job gets with it.
	MaxPlan = 1500 << 10
	// MaxGoals is for one batch of plans, whose previews are about three times as large.
	MaxGoals = 128 << 10
	// MaxResults is for a list that an activity returns.
	MaxResults = 900 << 10
	// MaxRollout is for a rollout that has not begun, and leaves room for what becomes of its clusters.
	MaxRollout = 700 << 10
	// MaxInputs is for the activities that a workflow starts together, which travel in one message.
	MaxInputs = 1800 << 10
)

// Size counts JSON with its escapes, in which each <, > and & takes six bytes.
// It is zero for what cannot be encoded, which fails when it is sent.
func Size(value any) int {
	encoded, _ := json.Marshal(value)
	return len(encoded)
}

// Cut keeps a text within so many bytes. One that is longer ends in an ellipsis.
func Cut(text string, most int) string {
	const ellipsis = "…"
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most-len(ellipsis)], "") + ellipsis
}

// Fitting returns as many results, from the first, as one payload holds, and at least one.
func Fitting[T any](results []T) []T {
	size := 0
	for i, result := range results {
		size += Size(result)
		if size > MaxResults && i > 0 {
			return results[:i]
		}
	}
	return results
}
