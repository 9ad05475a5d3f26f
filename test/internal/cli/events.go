package cli

import (
	"time"

	"github.com/stretchr/testify/require"
)

// Event is one entry of the log.
type Event struct {
	ID, Type, Cluster, Rollout, State string
	By, Reason, Message               string
	Time                              time.Time
	Job                               Job
	Error                             Error
	Overrides                         []string
	Changes, Drift                    []EventChange
	Backfilled                        bool
}

// EventChange is one field of an event.
type EventChange struct {
	Step, Action, Outcome string
	Change
}

// Events reads the output of `events -o json`.
func (r Result) Events() []Event {
	r.t.Helper()
	var document struct{ Events []Event }
	r.Decode(&document)
	require.NotNil(r.t, document.Events, "events is not an array: %s", r)
	return document.Events
}
