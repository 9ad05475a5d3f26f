package notify

import (
	"time"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/eventlog/pages"
	"github.com/slipway/slipway/spec"
)

// These names, and the JSON of the types below, are in workflow histories.
const (
	// Workflow runs DeliverActivity for one sink. Both take a Delivery.
	Workflow        = "Notify"
	DeliverActivity = "Deliver"
	// ProbeWorkflow and ProbeActivity take a Probe, and return each sink's Status.
	ProbeWorkflow = "DoctorSinks"
	ProbeActivity = "ProbeSinks"
	// OutageWorkflow takes an Outage, and HealthSignal carries a Health to it.
	OutageWorkflow = "Outage"
	HealthSignal   = "health"
)

// WorkflowID is the id of a sink's workflow.
func WorkflowID(sink string) string { return "notify/" + sink }

// Delivery is how far a sink has got. It is the heartbeat of its activity.
type Delivery struct {
	Sink string `json:"sink"`
	// Since is when the sink was first seen. It hears of nothing older.
	Since time.Time `json:"since"`
	// After is the position in the log up to which it has all that it wants.
	After   pages.Position `json:"after,omitempty"`
	Failure Failure        `json:"failure,omitzero"`
	// Unknown is since when only workers that lack the sink have taken this up.
	Unknown time.Time `json:"unknown,omitzero"`
}

// Failure is why a sink has not taken its next event. It is zero while all is well.
type Failure struct {
	Error *cloud.Error `json:"error,omitempty"`
	Since time.Time    `json:"since,omitzero"`
	Tries int          `json:"tries,omitempty"`
}

// Probe asks how the sinks stand and, with Test, sends each a test.
type Probe struct {
	Test bool   `json:"test,omitempty"`
	By   string `json:"by,omitempty"`
}

// MostCounted is where a count of undelivered events stops.
const MostCounted = 10_000

// Status is how a sink stands.
type Status struct {
	Name     string  `json:"name"`
	Selector *string `json:"selector,omitempty"`
	// Undelivered counts the events that it wants and lacks.
	Undelivered int     `json:"undelivered"`
	Failure     Failure `json:"failure,omitzero"`
	// Error is what a Probe found: that the sink's settings cannot be read, or that it did not take the test.
	Error *cloud.Error `json:"error,omitempty"`
}

// Outage is what is known of an account's failure in one cloud.
type Outage struct {
	Cloud   spec.Cloud `json:"cloud"`
	Account string     `json:"account"`
	// Number counts the outages that the workflow has announced. Since is when the open one began, or zero.
	Number int       `json:"number,omitempty"`
	Since  time.Time `json:"since,omitzero"`
	// Failing has, for each region that fails, when a worker last said so.
	Failing map[string]time.Time `json:"failing,omitempty"`
}

// ID is that of the outage's workflow.
func (o Outage) ID() string { return "outage/" + string(o.Cloud) + "/" + o.Account }

// Health is what one worker finds in one region.
type Health struct {
	Region string `json:"region"`
	// Error is nil if the cloud answers.
	Error *cloud.Error `json:"error,omitempty"`
	// Calm is for how long it must go on answering before the outage is over.
	Calm time.Duration `json:"calm,omitempty"`
}
