package record

import (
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

	ClusterDrifted   EventType = "cluster.drifted"
	ClusterWentAway  EventType = "cluster.missing"
	ClusterRecovered EventType = "cluster.recovered"
	ClusterPaused    EventType = "cluster.paused"
	ClusterResumed   EventType = "cluster.resumed"

	AccountParked    EventType = "account.parked"
	AccountRecovered EventType = "account.recovered"

	RolloutWaiting   EventType = "rollout.waiting"
	RolloutApproved  EventType = "rollout.approved"
	RolloutHalted    EventType = "rollout.halted"
	RolloutSucceeded EventType = "rollout.succeeded"
)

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
}
