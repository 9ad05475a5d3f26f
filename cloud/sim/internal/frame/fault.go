package frame

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// Fault is a named fault or variant. With Rules, the frame plays it; without,
// the cloud does, by asking [World.On] or [World.Fire].
type Fault struct {
	Name    string
	Summary string
	// Times is how often it fires before it wears out; 0 is for ever.
	Times int
	Rules []Rule
}

// The generic faults that each cloud plays in its own way. [World.Boot] plays
// the first three on nodes, and [World.Visible] plays LaggingLists.
const (
	NodeFailure     = "node-failure"
	NodesAlwaysFail = "nodes-always-fail"
	NoCapacity      = "no-capacity"
	NoQuota         = "no-quota"
	AddonFailure    = "addon-failure"
	LaggingLists    = "lagging-lists"
)

const (
	lostReplies = "lost-replies"
	rateLimit   = "rate-limit"
	shortTokens = "short-tokens"
)

// GenericFaults returns the named faults that every cloud has.
func GenericFaults() []Fault {
	return []Fault{
		{Name: lostReplies, Summary: "The first reply to each distinct write is dropped after acting"},
		{Name: "flaky", Summary: "5% of calls fail or lose their reply", Rules: []Rule{
			{Kind: FailBefore, Probability: 0.02},
			{Kind: HTML, Probability: 0.01},
			{Kind: FailAfter, Probability: 0.01},
			{Kind: DropReply, Probability: 0.01},
		}},
		{Name: "outage", Summary: "Every call but a login answers 404, 503 or an empty list", Rules: []Rule{
			{Kind: EmptyList, Probability: 1.0 / 3},
			{Kind: False404, Probability: 0.5},
			{Kind: FailBefore, Status: http.StatusServiceUnavailable},
		}},
		{Name: LaggingLists, Summary: "New resources show late in lists and reads"},
		{Name: rateLimit, Summary: "Calls are throttled at each cloud's known rate, in wall-clock time"},
		{Name: shortTokens, Summary: "Tokens last two seconds"},
		{Name: NodeFailure, Summary: "The next node to boot fails, once", Times: 1},
		{Name: NodesAlwaysFail, Summary: "Every node that boots fails"},
		{Name: AddonFailure, Summary: "The next addon install fails, once", Times: 1},
		{Name: NoCapacity, Summary: "No zone has machines for new nodes"},
		{Name: NoQuota, Summary: "The tenant has no quota left"},
		{Name: kubeUnreachable, Summary: "A cluster's Kubernetes API cuts every connection"},
	}
}

// Kind is what a rule does to a call.
type Kind string

// The kinds of rule. DropReply and FailAfter strike only calls that succeeded.
const (
	DropReply    Kind = "drop-reply"
	FailBefore   Kind = "fail-before"
	FailAfter    Kind = "fail-after"
	False404     Kind = "false-404"
	EmptyList    Kind = "empty-list"
	Throttle     Kind = "throttle"
	Delay        Kind = "delay"
	HTML         Kind = "html"
	ExpireTokens Kind = "expire-tokens"
	Deny         Kind = "deny"
)

var kinds = []Kind{DropReply, FailBefore, FailAfter, False404, EmptyList, Throttle, Delay, HTML, ExpireTokens, Deny}

// Rule is a fault as data. A field left at zero does not narrow it. Logins
// suffer only Deny, and rules that name their route.
type Rule struct {
	// Name labels a rule or, without a Kind, turns on a named fault.
	Name    string `json:"name,omitempty"`
	Kind    Kind   `json:"kind,omitempty"`
	Cloud   string `json:"cloud,omitempty"`
	Method  string `json:"method,omitempty"`
	Route   string `json:"route,omitempty"` // a part of the route's path pattern
	Cluster string `json:"cluster,omitempty"`
	Writes  bool   `json:"writes,omitempty"`
	Reads   bool   `json:"reads,omitempty"`

	Skip        int     `json:"skip,omitempty"`
	Times       int     `json:"times,omitempty"`
	Probability float64 `json:"probability,omitempty"`
	Seconds     float64 `json:"seconds,omitempty"`

	Status      int `json:"status,omitempty"`
	DelayMillis int `json:"delayMillis,omitempty"`
}

func (r Rule) check() error {
	switch {
	case r.Kind == "" && r.Name == "":
		return errors.New("a fault needs a name or a kind")
	case r.Kind != "" && !slices.Contains(kinds, r.Kind):
		return unknown("kind", r.Kind, kinds)
	case r.Skip < 0 || r.Times < 0 || r.Seconds < 0 || r.DelayMillis < 0:
		return errors.New("skip, times, seconds and delayMillis cannot be negative")
	case r.Probability < 0 || r.Probability > 1:
		return errors.New("probability must be from 0 to 1")
	case r.Status != 0 && (r.Status < 400 || r.Status > 599):
		return errors.New("status must be from 400 to 599")
	case r.Reads && r.Writes:
		return errors.New("reads and writes exclude each other; leave both out to match all calls")
	case r.Kind == Delay && r.DelayMillis == 0:
		return errors.New("a delay needs delayMillis")
	}
	return nil
}

func (r Rule) delay() time.Duration { return time.Duration(r.DelayMillis) * time.Millisecond }

// target is what rules are matched against.
type target struct {
	cloud, cluster string
	route          *compiledRoute // nil when a cloud asks about a named fault
}

func (r Rule) matches(t target) bool {
	if r.Cloud != "" && r.Cloud != t.cloud || r.Cluster != "" && r.Cluster != t.cluster {
		return false
	}
	// A rule for every cloud is not one for their clusters' Kubernetes.
	if t.cloud == kubeAPI && r.Cloud == "" {
		return false
	}
	if t.route == nil {
		return true
	}
	switch {
	case r.Method != "" && !strings.EqualFold(r.Method, t.route.method),
		!strings.Contains(t.route.path, r.Route),
		r.Writes && t.route.Effect != Write,
		r.Reads && t.route.Effect != Read,
		r.Kind == EmptyList && t.route.Empty == nil:
		return false
	}
	return t.route.Effect != Login || r.Kind == Deny || r.Route != ""
}

func unknown[S ~string](what string, name S, known []S) error {
	names := make([]string, len(known))
	for i, k := range known {
		names[i] = string(k)
	}
	return fmt.Errorf("unknown %s %q; known: %s", what, name, strings.Join(names, ", "))
}
