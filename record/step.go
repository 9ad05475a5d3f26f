package record

import (
	"encoding/json"
	"strings"
)

// Step is one line of a plan: what is to happen to one resource.
type Step struct {
	// ID is cluster, pool/P, pool/P/zone/Z or addon/A. A destroy deletes a duplicate of the cluster as cluster/ID.
	ID     string `json:"id"`
	Action Action `json:"action"`
	// Disruptive steps remove or restart working nodes, or remove or reinstall an addon.
	Disruptive bool `json:"disruptive"`
	// Target is the cloud's id of what the step changes, if that exists.
	Target  string   `json:"target,omitempty"`
	Changes []Change `json:"changes,omitempty"`
	Note    string   `json:"note,omitempty"`
	// NodesAdded and NodesRemoved count the step's own nodes, so that a plan's steps add up.
	// A node that is replaced counts in both.
	NodesAdded   int `json:"nodesAdded,omitempty"`
	NodesRemoved int `json:"nodesRemoved,omitempty"`
	// NodesRebuilt are those that count in both, and are rebuilt in place.
	NodesRebuilt int `json:"nodesRebuilt,omitempty"`
	// NodesDrained are those of NodesRemoved that Slipway drains first.
	NodesDrained int `json:"nodesDrained,omitempty"`
	// NodesSurge is the most nodes that a pool whose nodes are replaced has above today's size.
	NodesSurge int `json:"nodesSurge,omitempty"`
	// Loses names each undeclared setting or value that will not survive the step, and never gives its value.
	Loses []string `json:"loses,omitempty"`
	// Missing is set on the create of something that we had, and that is gone.
	Missing bool `json:"missing,omitempty"`
	// Binding is nil in what the first release planned, or passed on.
	Binding *Binding `json:"binding,omitempty"`
}

// Binding holds a step to the fields that differed when it was planned, however many of them are displayed.
type Binding struct {
	// Fields holds a short digest of each: of its path and new value, and of its old value.
	Fields []byte `json:"fields,omitempty"`
	// New means that the resource was still to be made or finished, so that it had no old values to speak of.
	New bool `json:"new,omitempty"`
}

// Action is what a step does.
type Action string

// The actions of a step.
const (
	Create  Action = "create"
	Update  Action = "update"
	Upgrade Action = "upgrade"
	// Replace removes a zone or an addon and adds it again, or has a new cloud pool take over from an old one.
	Replace Action = "replace"
	// RollNodes replaces a pool's working nodes with new ones of the same spec.
	RollNodes Action = "roll"
	Delete    Action = "delete"
	// Mend replaces failed nodes, or installs a failed addon again.
	Mend Action = "mend"
	// Wait awaits what the cloud is already doing.
	Wait Action = "wait"
	// Adopt sets our marker, and Release removes it or lets go of an addon.
	Adopt   Action = "adopt"
	Release Action = "release"
)

// Change is one field that differs. A value is JSON, and missing where the field is not set.
type Change struct {
	Field string          `json:"field"`
	From  json.RawMessage `json:"from,omitempty"`
	To    json.RawMessage `json:"to,omitempty"`
	Note  string          `json:"note,omitempty"`
}

// ClusterStep is the id of the step for the cluster itself.
const ClusterStep = "cluster"

// PoolStep is the id of a pool's step.
func PoolStep(pool string) string { return "pool/" + pool }

// ZoneStep is the id of the step for a pool in a zone.
func ZoneStep(pool, zone string) string { return PoolStep(pool) + "/zone/" + zone }

// AddonStep is the id of an addon's step.
func AddonStep(addon string) string { return "addon/" + addon }

// Subject is a step id taken apart. All its fields are empty for the cluster.
type Subject struct{ Pool, Zone, Addon string }

// SubjectOf parses a step id.
func SubjectOf(id string) Subject {
	if addon, ok := strings.CutPrefix(id, "addon/"); ok {
		return Subject{Addon: addon}
	}
	if rest, ok := strings.CutPrefix(id, "pool/"); ok {
		pool, zone, _ := strings.Cut(rest, "/zone/")
		return Subject{Pool: pool, Zone: zone}
	}
	return Subject{}
}

func (s Subject) String() string {
	switch {
	case s.Addon != "":
		return "addon " + s.Addon
	case s.Zone != "":
		return "zone " + s.Zone + " of pool " + s.Pool
	case s.Pool != "":
		return "pool " + s.Pool
	}
	return "the cluster"
}

// Approval is what somebody agreed to. A job may do fewer steps, and nothing else.
type Approval struct {
	Stamp
	// Digest is that of the spec.
	Digest string `json:"digest"`
	// Location binds a first apply, which has no record yet, to the tenant that was shown.
	Location Location `json:"location"`
	Steps    []Step   `json:"steps"`
}
