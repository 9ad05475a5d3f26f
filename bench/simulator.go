//go:build linux

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"time"

	"github.com/slipway/slipway/cloud/sim"
	"github.com/slipway/slipway/internal/simclient"
)

// simulator serves the clouds from this process, until it ends, so that they cost no tool time or memory.
type simulator struct {
	url     string
	handler http.Handler
	served  atomic.Int64
}

func newSimulator(options sim.Options) (*simulator, error) {
	handler, err := sim.New(options)
	if err != nil {
		return nil, err
	}
	s := &simulator{handler: handler}
	s.url = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.served.Add(1)
		handler.ServeHTTP(w, r)
	})).URL
	return s, nil
}

// control calls one of the simulator's own routes, which is not counted as a call.
func (s *simulator) control(method, route string, body []byte) ([]byte, error) {
	reply := httptest.NewRecorder()
	s.handler.ServeHTTP(reply, httptest.NewRequest(method, "/_sim/"+route, bytes.NewReader(body)))
	if reply.Code >= http.StatusMultipleChoices {
		return nil, fmt.Errorf("%s /_sim/%s: %s", method, route, reply.Body)
	}
	return reply.Body.Bytes(), nil
}

func list[T any](s *simulator, route string) (items []T, err error) {
	reply, err := s.control(http.MethodGet, route, nil)
	if err == nil {
		err = json.Unmarshal(reply, &items)
	}
	return items, err
}

func (s *simulator) inject(fault simclient.Fault) error {
	body, err := json.Marshal(fault)
	if err == nil {
		_, err = s.control(http.MethodPost, "faults", body)
	}
	return err
}

func (s *simulator) heal() error {
	_, err := s.control(http.MethodDelete, "faults", nil)
	return err
}

// takes sets how long each operation takes.
func (s *simulator) takes(durations map[string]time.Duration) error {
	for operation, d := range durations {
		if _, err := s.control(http.MethodPost, "durations", fmt.Appendf(nil, `{"operation": %q, "seconds": %f}`, operation, d.Seconds())); err != nil {
			return err
		}
	}
	return nil
}

// created returns when the first resource of a kind was asked for, or the zero time.
func (s *simulator) created(kind string) (time.Time, error) {
	events, err := list[simclient.Event](s, "events")
	for _, event := range events {
		if event.Kind == kind && event.Action == "create" {
			return event.Time, nil
		}
	}
	return time.Time{}, err
}

// slowest returns the most time that the cloud has spent on any one cluster since a moment. No tool can finish sooner.
func (s *simulator) slowest(since time.Time) (most time.Duration, err error) {
	events, err := list[simclient.Event](s, "events")
	busy, until := map[string]time.Duration{}, map[string]time.Time{}
	for _, event := range events {
		// Operations that overlap count once.
		from := slices.MaxFunc([]time.Time{since, event.Time, until[event.Cluster]}, time.Time.Compare)
		to := event.Time.Add(time.Duration(event.Seconds * float64(time.Second)))
		if to.After(from) {
			busy[event.Cluster] += to.Sub(from)
			until[event.Cluster] = to
			most = max(most, busy[event.Cluster])
		}
	}
	return most, err
}

// census is what the cloud holds. A leak is a second resource under one name.
type census struct{ clusters, pools, addons, nodes, leaks int }

func (s *simulator) census() (c census, err error) {
	resources, err := list[simclient.Resource](s, "resources")
	seen := map[[3]string]bool{}
	for _, r := range resources {
		switch key := [3]string{r.Cluster, r.Kind, r.Name}; {
		case r.Preinstalled:
		case seen[key]:
			c.leaks++
		case r.Kind == "cluster":
			seen[key], c.clusters = true, c.clusters+1
		case r.Kind == "pool":
			seen[key], c.pools, c.nodes = true, c.pools+1, c.nodes+r.Nodes
		default:
			seen[key], c.addons = true, c.addons+1
		}
	}
	return c, err
}
