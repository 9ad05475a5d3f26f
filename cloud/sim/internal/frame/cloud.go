package frame

import (
	"encoding/json"
	"time"
)

// Cloud describes one simulated cloud.
type Cloud struct {
	Name string
	// Env returns the throwaway credentials, as the vendor's own variables.
	Env func() map[string]string
	// Faults are the cloud's own named faults and variants. Clouds of one
	// family may share a name.
	Faults []Fault
	// Limits hold while the rate-limit fault is on.
	Limits []Limit
	Start  func(*World) (Service, error)
}

// Service is a running cloud.
type Service interface {
	// Routes is called once.
	Routes() []Route
	// Authenticate checks the token or signature of every call but a login,
	// and sets c.Tenant.
	Authenticate(c *Call) error
	// Render puts an error in the cloud's shape. The frame's own errors have
	// a Cause and no Code, and may have no Route.
	Render(c *Call, err *Error) Reply
	// ClusterOf returns the name of the cluster that an authenticated call
	// is about, from its host, path, query or body, or "" if there is none.
	ClusterOf(c *Call) string
	// Resources lists what is live, in all tenants. The frame fills in Cloud.
	Resources(now time.Time) []Resource
	// Drift makes a change that takes effect at once, in the first tenant's
	// cluster of that name. An error is reported as a 400.
	Drift(now time.Time, d Drift) error
}

// Resource is one entry of /_sim/resources.
type Resource struct {
	Cloud   string `json:"cloud"`
	Kind    string `json:"kind"`    // cluster, pool or addon
	Cluster string `json:"cluster"` // the cluster's name
	Name    string `json:"name"`
	ID      string `json:"id"`
	Nodes   int    `json:"nodes"` // ready nodes
	Owner   string `json:"owner"`
	State   string `json:"state"` // in the cloud's own words
	Version string `json:"version"`
	// Size is the target as the cloud counts it: per zone or in total.
	Size         int               `json:"size"`
	Zones        []string          `json:"zones,omitempty"`
	Labels       map[string]string `json:"labels,omitempty"`
	Preinstalled bool              `json:"preinstalled,omitempty"`
	// Created is a cluster's create request; see [Blank].
	Created json.RawMessage `json:"created,omitempty"`

	// Flavor is a pool's. Outdated counts its nodes whose patch, image or settings are out of date.
	Flavor   string `json:"flavor,omitempty"`
	Outdated int    `json:"outdated"`
	// Autoscale holds a pool's bounds, where an autoscaler owns its size and the cloud's API shows them.
	Autoscale *Bounds `json:"autoscale,omitempty"`
	// Settings holds what customize-pool can set, under the cloud's own keys, whoever has set it.
	Settings map[string]any `json:"settings,omitempty"`
	// Values are an addon's, as the cloud stores them. Release and Namespace say where it is installed.
	Values    map[string]any `json:"values,omitempty"`
	Release   string         `json:"release,omitempty"`
	Namespace string         `json:"namespace,omitempty"`
}

// Bounds are an autoscaler's, counted as the pool's size is: per zone or in total.
type Bounds struct {
	Min int `json:"min"`
	Max int `json:"max"`
}

// Event is one accepted write. [Call.Record] fills in Seq, Time and Cloud.
type Event struct {
	Seq     int       `json:"seq"`
	Time    time.Time `json:"time"`
	Cloud   string    `json:"cloud"`
	Cluster string    `json:"cluster"` // the cluster's name
	Kind    string    `json:"kind"`    // cluster, pool, zone, node, addon or webhook
	Name    string    `json:"name"`
	ID      string    `json:"id"`
	Action  string    `json:"action"` // create, update, resize, upgrade, replace, delete or mark
	// Owner is the marker of the cluster or pool written to, before the write.
	Owner string `json:"owner"`
	// Disruptive says that working nodes were removed or restarted, or that
	// an addon was removed.
	Disruptive bool `json:"disruptive"`
	// Seconds is how long the cloud takes over the longest operation that the write began.
	Seconds float64 `json:"seconds"`
}

// Drift is a change made behind the engine's back.
type Drift struct {
	Cloud   string `json:"cloud"`
	Cluster string `json:"cluster"`
	Action  string `json:"action"`
	Pool    string `json:"pool"` // the cloud's own name or id
	Zone    string `json:"zone"`
	Size    int    `json:"size"`
	Addon   string `json:"addon"`
	Key     string `json:"key"`
	// Value is any JSON for set-addon-value; see [Drift.Text] for set-label.
	Value json.RawMessage `json:"value"`
	Owner string          `json:"owner"`
	// Release and Namespace are where move-addon puts an addon.
	Release   string `json:"release"`
	Namespace string `json:"namespace"`
	// Replicas and MinAvailable describe deploy, which the frame plays.
	Replicas     int `json:"replicas"`
	MinAvailable int `json:"minAvailable"`

	// The rest describes create-cluster.
	Region  string      `json:"region"`
	Version string      `json:"version"`
	Variant string      `json:"variant"`
	Pools   []DriftPool `json:"pools"`
	Addons  []string    `json:"addons"`
	// AddonValues maps an addon to dotted paths and their values. The frame sets each with set-addon-value.
	AddonValues map[string]map[string]json.RawMessage `json:"addonValues"`
}

// DriftPool is a pool of a cluster that another tool made.
type DriftPool struct {
	Name  string   `json:"name"`
	Zones []string `json:"zones"`
	Size  int      `json:"size"`
	// Autoscale hands the pool to the cloud's autoscaler, set up as the vendor's own tools would.
	Autoscale *Bounds `json:"autoscale"`
}

// Text returns Value as a label's value: a string unquoted, else as typed.
func (d Drift) Text() string {
	var s string
	if json.Unmarshal(d.Value, &s) != nil {
		return string(d.Value)
	}
	return s
}

// OwnerKey is the name of Slipway's ownership marker.
const OwnerKey = "slipway-owner"
