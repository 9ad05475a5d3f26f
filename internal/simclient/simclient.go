// Package simclient lets tests inspect and disturb a simulator through its /_sim routes.
package simclient

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud/sim"
)

// Client fails its test when the simulator does not answer as it should.
type Client struct {
	T   testing.TB
	URL string
	// Network, if set, carries the requests.
	Network http.RoundTripper
}

// Start serves a simulator on loopback until the test ends.
func Start(t testing.TB, options sim.Options) Client {
	t.Helper()
	simulator, err := sim.New(options)
	require.NoError(t, err)
	server := httptest.NewServer(simulator)
	t.Cleanup(func() {
		require.NoError(t, simulator.Close())
		server.Close()
	})
	return Client{T: t, URL: server.URL}
}

// Resource is a live cluster, pool or addon.
type Resource struct {
	Cloud, Kind, Cluster, Name, ID, Owner, State, Version string
	Zones                                                 []string
	Labels                                                map[string]string
	Size, Nodes                                           int
	Preinstalled                                          bool
	Created                                               json.RawMessage
	Autoscale                                             *Bounds
	Settings, Values                                      map[string]any
	Release, Namespace                                    string
	Flavor                                                string
	Outdated                                              int
}

// Bounds are an autoscaler's, counted as the pool's size is.
type Bounds struct {
	Min int `json:"min"`
	Max int `json:"max"`
}

// Event is a write that the simulator accepted.
type Event struct {
	Seq                                           int
	Time                                          time.Time
	Cloud, Cluster, Kind, Name, ID, Action, Owner string
	Disruptive                                    bool
	Seconds                                       float64
}

// Call counts the requests to one route.
type Call struct {
	Cloud, Method, Route     string
	Count, Writes, Throttled int
}

// Fault is a named fault or a rule. docs/simulator.md explains the fields.
type Fault struct {
	Name        string  `json:"name,omitempty"`
	Kind        string  `json:"kind,omitempty"`
	Cloud       string  `json:"cloud,omitempty"`
	Cluster     string  `json:"cluster,omitempty"`
	Method      string  `json:"method,omitempty"`
	Route       string  `json:"route,omitempty"`
	Writes      bool    `json:"writes,omitempty"`
	Reads       bool    `json:"reads,omitempty"`
	Skip        int     `json:"skip,omitempty"`
	Times       int     `json:"times,omitempty"`
	Probability float64 `json:"probability,omitempty"`
	Seconds     float64 `json:"seconds,omitempty"`
	Status      int     `json:"status,omitempty"`
	DelayMillis int     `json:"delayMillis,omitempty"`
	Fired       int     `json:"fired,omitempty"`
}

// Drift is a change behind the engine's back.
type Drift struct {
	Cloud   string          `json:"cloud"`
	Cluster string          `json:"cluster"`
	Action  string          `json:"action"`
	Pool    string          `json:"pool,omitempty"`
	Zone    string          `json:"zone,omitempty"`
	Size    *int            `json:"size,omitempty"`
	Addon   string          `json:"addon,omitempty"`
	Key     string          `json:"key,omitempty"`
	Value   json.RawMessage `json:"value,omitempty"`
	Owner   string          `json:"owner,omitempty"`
	Region  string          `json:"region,omitempty"`
	Version string          `json:"version,omitempty"`
	Variant string          `json:"variant,omitempty"`
	Pools   []DriftPool     `json:"pools,omitempty"`
	Addons  []string        `json:"addons,omitempty"`

	// AddonValues maps an addon to dotted paths and their values.
	AddonValues map[string]map[string]any `json:"addonValues,omitempty"`
	Release     string                    `json:"release,omitempty"`
	Namespace   string                    `json:"namespace,omitempty"`

	Replicas     int `json:"replicas,omitempty"`
	MinAvailable int `json:"minAvailable,omitempty"`
}

// DriftPool is a pool of a cluster that another tool made.
type DriftPool struct {
	Name      string   `json:"name"`
	Zones     []string `json:"zones,omitempty"`
	Size      int      `json:"size"`
	Autoscale *Bounds  `json:"autoscale,omitempty"`
}

// Resources lists what is live: all of it, or that of one kind.
func (c Client) Resources(kind ...string) []Resource {
	c.T.Helper()
	return slices.DeleteFunc(get[Resource](c, "resources"), func(r Resource) bool {
		return len(kind) > 0 && !slices.Contains(kind, r.Kind)
	})
}

// Events lists the accepted writes, oldest first.
func (c Client) Events() []Event { c.T.Helper(); return get[Event](c, "events") }

// Calls lists the request counts.
func (c Client) Calls() []Call { c.T.Helper(); return get[Call](c, "calls") }

// Totals sums the request counts.
func (c Client) Totals() (total Call) {
	c.T.Helper()
	for _, call := range c.Calls() {
		total.Count += call.Count
		total.Writes += call.Writes
		total.Throttled += call.Throttled
	}
	return total
}

// ResetCalls sets the request counts to zero.
func (c Client) ResetCalls() { c.T.Helper(); c.do(http.MethodDelete, "calls", nil) }

// Faults lists the rules, with how often each has fired.
func (c Client) Faults() []Fault { c.T.Helper(); return get[Fault](c, "faults") }

// Inject adds a fault.
func (c Client) Inject(fault Fault) { c.T.Helper(); c.do(http.MethodPost, "faults", fault) }

// Heal removes the fault with that name or, for "", all of them.
func (c Client) Heal(name string) {
	c.T.Helper()
	c.do(http.MethodDelete, "faults?name="+url.QueryEscape(name), nil)
}

// Drift changes a cluster behind the engine's back.
func (c Client) Drift(drift Drift) { c.T.Helper(); c.do(http.MethodPost, "drift", drift) }

// Takes sets how long an operation takes.
func (c Client) Takes(cloud, operation string, d time.Duration) {
	c.T.Helper()
	c.do(http.MethodPost, "durations", struct {
		Cloud     string  `json:"cloud"`
		Operation string  `json:"operation"`
		Seconds   float64 `json:"seconds"`
	}{cloud, operation, d.Seconds()})
}

func get[T any](c Client, route string) (list []T) {
	c.T.Helper()
	require.NoError(c.T, json.Unmarshal(c.do(http.MethodGet, route, nil), &list))
	return list
}

func (c Client) do(method, route string, body any) []byte {
	c.T.Helper()
	encoded, err := json.Marshal(body)
	require.NoError(c.T, err)
	req, err := http.NewRequest(method, c.URL+"/_sim/"+route, bytes.NewReader(encoded))
	require.NoError(c.T, err)
	resp, err := (&http.Client{Transport: c.Network}).Do(req)
	require.NoError(c.T, err)
	reply, err := io.ReadAll(resp.Body)
	require.NoError(c.T, err)
	require.NoError(c.T, resp.Body.Close())
	require.Less(c.T, resp.StatusCode, 300, "%s /_sim/%s: %s", method, route, reply)
	return reply
}
