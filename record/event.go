package record

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strings"
	"time"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/spec"
)

// EventType says what happened.
type EventType string

// The types of event.
const (
	JobStarted   EventType = "job.started"
	JobSucceeded EventType = "job.succeeded"
	JobFailed    EventType = "job.failed"
	JobCancelled EventType = "job.cancelled"
	JobStuck     EventType = "job.stuck"
	// JobRefused is the end of a job whose fresh plan was not what had been approved. It changed nothing.
	JobRefused EventType = "job.refused"

	ClusterDrifted   EventType = "cluster.drifted"
	ClusterWentAway  EventType = "cluster.missing"
	ClusterRecovered EventType = "cluster.recovered"
	ClusterPaused    EventType = "cluster.paused"
	ClusterResumed   EventType = "cluster.resumed"
	ClusterImported  EventType = "cluster.imported"
	// ClusterUnreadable means that a check could not read all of the cluster, and ClusterReadable that one can again.
	ClusterUnreadable EventType = "cluster.unreadable"
	ClusterReadable   EventType = "cluster.readable"

	AccountParked    EventType = "account.parked"
	AccountRecovered EventType = "account.recovered"

	RolloutWaiting   EventType = "rollout.waiting"
	RolloutApproved  EventType = "rollout.approved"
	RolloutHalted    EventType = "rollout.halted"
	RolloutSucceeded EventType = "rollout.succeeded"
	RolloutStarted   EventType = "rollout.started"
	RolloutPaused    EventType = "rollout.paused"
	RolloutResumed   EventType = "rollout.resumed"
	RolloutAborted   EventType = "rollout.aborted"

	// RetentionChanged says for how long events are kept from now on.
	RetentionChanged EventType = "log.retention"
)

// EventTypes returns every type of event.
func EventTypes() []EventType {
	return []EventType{
		JobStarted, JobSucceeded, JobFailed, JobCancelled, JobRefused, JobStuck,
		ClusterDrifted, ClusterWentAway, ClusterRecovered, ClusterPaused, ClusterResumed,
		ClusterImported, ClusterUnreadable, ClusterReadable, AccountParked, AccountRecovered,
		RolloutStarted, RolloutWaiting, RolloutApproved, RolloutPaused, RolloutResumed, RolloutHalted,
		RolloutAborted, RolloutSucceeded, RetentionChanged,
	}
}

// EventID derives an event's id from its type and from what tells it from every other of that type.
func EventID(kind EventType, parts ...string) string {
	sum := sha256.Sum256([]byte(string(kind) + "\x00" + strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:12])
}

// Event is one entry of the log. It holds no secret.
type Event struct {
	// ID is the same however often the event is written or delivered.
	ID   string    `json:"id"`
	Time time.Time `json:"time"`
	Type EventType `json:"type"`

	// Cluster is empty in an event of an account or a rollout. Labels are the cluster's at the time.
	Cluster string            `json:"cluster,omitempty"`
	Labels  map[string]string `json:"labels,omitempty"`
	Cloud   spec.Cloud        `json:"cloud,omitempty"`
	Region  string            `json:"region,omitempty"`
	Account string            `json:"account,omitempty"`
	// State is the cluster's after the event.
	State   State  `json:"state,omitempty"`
	Rollout string `json:"rollout,omitempty"`

	// By is who the caller claimed to be. Nothing verifies it.
	By     string `json:"by,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Message says in one line what happened, cause first.
	Message string       `json:"message"`
	Error   *cloud.Error `json:"error,omitempty"`

	Job *EventJob `json:"job,omitempty"`
	// Overrides are the safeguards that were set aside, such as ignore-window.
	Overrides []string `json:"overrides,omitempty"`
	// Changes are what a job is to do or, at its end, how each went. Drift is what an apply would do.
	Changes []EventChange `json:"changes,omitempty"`
	Drift   []EventChange `json:"drift,omitempty"`
	// Omitted counts those that did not fit.
	Omitted int `json:"omitted,omitempty"`

	// Backfilled events entered the log after their time, from an export or an older record. They are no news.
	Backfilled bool `json:"backfilled,omitempty"`
}

// EventJob is the job that an event is about.
type EventJob struct {
	Number int  `json:"number"`
	Kind   Kind `json:"kind"`
	// Asked is the kind with its flags, as in "apply --adopt".
	Asked   string  `json:"asked,omitempty"`
	Outcome Outcome `json:"outcome,omitempty"`
	// RunID and ClusterRunID are as in Job.
	RunID        string `json:"runId,omitempty"`
	ClusterRunID string `json:"clusterRunId,omitempty"`
}

// EventChange is one field of a step, or a whole step that shows no field.
type EventChange struct {
	// Step is empty for a field that only the record keeps, such as protect.
	Step       string          `json:"step,omitempty"`
	Action     Action          `json:"action"`
	Disruptive bool            `json:"disruptive,omitempty"`
	Field      string          `json:"field,omitempty"`
	From       json.RawMessage `json:"from,omitempty"`
	To         json.RawMessage `json:"to,omitempty"`
	// Outcome is the step's, once its job has ended.
	Outcome Outcome `json:"outcome,omitempty"`
}
