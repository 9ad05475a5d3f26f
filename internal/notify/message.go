// Package notify tells the accounts file's sinks of events: which ones each wants, how they are worded, and how
// they are sent. It knows nothing of Temporal. No error of it holds a sink's address, its key or its reply.
package notify

import (
	"cmp"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/webui"
	"github.com/slipway/slipway/record"
)

// Message is an event, with what its reader needs in order to act.
type Message struct {
	record.Event
	// Advice says what to do, if anything.
	Advice string `json:"advice,omitempty"`
	Link   string `json:"link,omitempty"`
}

// Origin is the engine that messages come from.
type Origin struct {
	// UI is the base URL of its web UI. Without one, messages have no link.
	UI, Namespace string
}

// Message words an event.
func (o Origin) Message(event record.Event) Message {
	return Message{Event: event, Advice: adviceOn(event), Link: o.linkTo(event)}
}

// testType is the type of what doctor sends. It is in no log.
const testType record.EventType = "sink.test"

// TestEvent is what doctor sends to show that a sink works.
func TestEvent(by string) record.Event {
	return record.Event{
		ID: "test-" + rand.Text(), Time: time.Now().UTC(), Type: testType, By: by,
		Message: "this is a test from slipway doctor, and nothing has happened",
	}
}

// nextSteps follow the hint of an event's error, and leave out the commands that it names.
var nextSteps = map[record.EventType]string{
	record.JobFailed:         "`slipway why NAME` explains it",
	record.JobStuck:          "`slipway why NAME` says what it waits for, and `slipway cancel NAME` stops it",
	record.JobRefused:        "`slipway why NAME` explains it",
	record.ClusterUnreadable: "`slipway status NAME` shows what could not be read, and `slipway doctor` tries the account",
	record.ClusterDrifted:    "`slipway status NAME` shows the drift, and `slipway retry NAME` puts it back",
	record.AccountParked:     "`slipway status --failing` lists what waits, and `slipway doctor` tries the account",
	record.RolloutWaiting:    "`slipway rollout status NAME` says what it waits for",
	record.RolloutHalted:     "`slipway rollout status NAME` shows where it halted",
}

func adviceOn(event record.Event) string {
	next := strings.ReplaceAll(nextSteps[event.Type], "NAME", subjectOf(event))
	if event.Error == nil || event.Error.Hint == "" {
		return next
	}
	return strings.TrimSuffix(event.Error.Hint+"; "+next, "; ")
}

func subjectOf(event record.Event) string {
	if isOfRollout(event) {
		return event.Rollout
	}
	return cmp.Or(event.Cluster, event.Account)
}

func isOfRollout(event record.Event) bool { return strings.HasPrefix(string(event.Type), "rollout.") }

func (o Origin) linkTo(event record.Event) string {
	if o.UI == "" {
		return ""
	}
	link := func(id, runID string) string { return webui.Workflow(o.UI, o.Namespace, id, runID) }
	switch job := cmp.Or(event.Job, &record.EventJob{}); {
	case isOfRollout(event):
		return link(record.RolloutID(event.Rollout), "")
	case job.RunID != "":
		return link(record.JobID(event.Cluster), job.RunID)
	case event.Cluster != "":
		return link(record.ClusterID(event.Cluster), job.ClusterRunID)
	}
	return webui.Workflows(o.UI, o.Namespace)
}

// perClusterInOutage would make a message for each cluster of one outage, so a URL gets them only if it asks.
var perClusterInOutage = []record.EventType{record.ClusterUnreadable, record.ClusterReadable}

// Filter returns the test of whether a sink wants an event.
func Filter(sink cloud.Sink) func(record.Event) bool {
	var required []labels.Requirement
	if sink.Selector != nil {
		required, _ = labels.ParseToRequirements(*sink.Selector) // it was checked with its file
	}
	return func(event record.Event) bool {
		if sink.On != nil && !slices.Contains(sink.On, string(event.Type)) {
			return false
		}
		if sink.On == nil && sink.URL != nil && slices.Contains(perClusterInOutage, event.Type) {
			return false
		}
		have := labels.Set(event.SelectorLabels())
		return !slices.ContainsFunc(required, func(r labels.Requirement) bool {
			// Whoever watches env=prod must hear of an outage or a halted rollout, which has no such label.
			applies := event.Cluster != "" || have.Has(r.Key())
			return applies && !r.Matches(have)
		})
	}
}
