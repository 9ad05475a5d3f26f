package stored

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// Plan is the file that `slipway plan --out` writes. Its JSON form is a stored format.
type Plan struct {
	FormatVersion int `json:"formatVersion"`
	// Engine is the one that made the plan, and the only one that may apply it.
	Engine string    `json:"engine"`
	Made   time.Time `json:"made"`
	By     string    `json:"by"`
	Plans  []Entry   `json:"plans"`
	// Undeclared is only for showing: an apply does nothing to these clusters.
	Undeclared []string `json:"undeclared,omitempty"`
	// Rollout has the waves that were shown with the plan.
	Rollout *spec.Rollout `json:"rollout,omitempty"`
}

// Entry is one cluster's spec, and what was planned for it.
type Entry struct {
	Goal    record.Goal    `json:"goal"`
	Preview record.Preview `json:"preview"`
}

var planFormat = format{
	noun: "a saved plan", key: "plans", remake: "plan again",
	whence: "`slipway plan --out FILE` writes one; a cluster file goes after -f",
}

// Save writes the plan atomically.
func (p Plan) Save(path string) error {
	p.FormatVersion = record.FormatVersion
	p.Plans = append([]Entry{}, p.Plans...)
	for i := range p.Plans {
		// What runs is a fact of the moment, which apply looks up anew.
		p.Plans[i].Preview.Running, p.Plans[i].Preview.Joins = nil, false
	}
	data, err := json.MarshalIndent(p, "", "  ")
	if err != nil {
		return err
	}
	return Write(path, append(data, '\n'))
}

// ParsePlan reads a saved plan, whose every spec is valid and is the one that was planned.
func ParsePlan(path string, data []byte) (Plan, error) {
	var plan Plan
	if err := planFormat.decode(path, data, &plan); err != nil {
		return Plan{}, err
	}
	if plan.Engine == "" {
		return Plan{}, planFormat.damaged(path, "it names no engine")
	}
	names := map[string]bool{}
	for _, entry := range plan.Plans {
		if fault := entry.fault(); fault != "" {
			return Plan{}, planFormat.damaged(path, "the plan of %.80q %s", entry.Goal.Name, fault)
		}
		if names[entry.Goal.Name] {
			return Plan{}, planFormat.damaged(path, "it holds %q twice", entry.Goal.Name)
		}
		names[entry.Goal.Name] = true
	}
	return plan, nil
}

func (e Entry) fault() string {
	goal, preview := e.Goal, e.Preview
	switch {
	case goal.Kind != record.Apply || goal.KeepMarkers:
		return "is not for an apply"
	case goal.Spec == nil:
		return "has no spec"
	case goal.Name != goal.Spec.Metadata.Name || goal.Name != preview.Name:
		return "holds another cluster"
	case preview.Error == nil && preview.Approval.Digest != goal.Spec.Digest():
		return "was made for another spec than the one that it holds"
	case slices.ContainsFunc(preview.Unknown, func(u record.Unread) bool { return u.Error == nil }):
		return "does not say why a part could not be read"
	}
	if err := goal.Spec.Validate(); err != nil {
		return "has a spec that is not valid: " + err.Error()
	}
	return ""
}
