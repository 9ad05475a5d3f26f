// Package pages is how the event log is stored: a head, which holds the newest events and an index, and sealed
// pages of older ones. Each is the state of an open workflow, which Temporal's retention never touches.
//
// The JSON form of every type here is in histories, and the rules decide what the workflow schedules.
// An event is kept as the JSON that it came in, so that no worker drops a field of a later release.
package pages

import (
	"encoding/json"
	"time"
)

// The workflows of the log, and their messages.
const (
	// HeadWorkflow takes a Head, and runs as HeadID.
	HeadWorkflow = "EventLog"
	HeadID       = "events"
	// PageWorkflow takes a Page, which readers find in the first event of its history.
	PageWorkflow = "EventPage"
	// StoreActivity takes a Store, and starts the page's workflow.
	StoreActivity = "StorePage"

	// AppendSignal carries an Append to the head.
	AppendSignal = "append"
	// ExpireSignal ends a page.
	ExpireSignal = "expire"
	// FindQuery takes a Find and returns a Found.
	FindQuery = "find"
)

// Position counts the log's events from 1, in the order of their arrival. Zero is before the first.
type Position int64

// Append adds events to the log.
type Append struct {
	Events []json.RawMessage `json:"events,omitempty"`
	// Retention, unless zero, is for how long events are kept from now on.
	Retention time.Duration `json:"retention,omitempty"`
}

// Store is a page with its entry in the index.
type Store struct {
	Ref  Ref  `json:"ref"`
	Page Page `json:"page"`
}

// Find asks where the events after a position are. Cluster and Since may be left out.
type Find struct {
	After   Position  `json:"after"`
	Cluster string    `json:"cluster,omitempty"`
	Since   time.Time `json:"since,omitzero"`
}

// Found answers a Find. Its pages may hold other events too.
type Found struct {
	Pages []Ref `json:"pages,omitempty"`
	// Recent are in no page yet.
	Recent []Line `json:"recent,omitempty"`
	// Through is how far the answer goes, and End how far the log does.
	Through Position `json:"through"`
	End     Position `json:"end"`
	// Sealing means that the head holds more than a page, so that a large import should wait.
	Sealing   bool          `json:"sealing,omitempty"`
	Retention time.Duration `json:"retention"`
}

// Line is an event as it is stored.
type Line struct {
	Position Position        `json:"position"`
	Event    json.RawMessage `json:"event"`
}

// Ref is a page's entry in the index.
type Ref struct {
	// ID is that of its workflow.
	ID string `json:"id"`
	// Last is the position of its last event, and Latest the time of its newest.
	Last     Position  `json:"last"`
	Latest   time.Time `json:"latest"`
	Clusters Names     `json:"clusters,omitempty"`
}
