package frame

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"time"
)

// controlRoutes serves /_sim. A handler's nil result is a 204, and its error a 400.
func (s *Server) controlRoutes() http.Handler {
	mux := http.NewServeMux()
	for pattern, handle := range map[string]func(*http.Request) (any, error){
		"GET /_sim/resources":  s.getResources,
		"GET /_sim/events":     s.getEvents,
		"GET /_sim/workloads":  s.getWorkloads,
		"GET /_sim/calls":      func(*http.Request) (any, error) { return s.journal.counts(), nil },
		"DELETE /_sim/calls":   func(*http.Request) (any, error) { s.journal.resetCounts(); return nil, nil },
		"GET /_sim/faults":     func(*http.Request) (any, error) { return s.faults.list(), nil },
		"DELETE /_sim/faults":  func(r *http.Request) (any, error) { s.faults.remove(r.FormValue("name")); return nil, nil },
		"POST /_sim/faults":    posted(s.faults.add),
		"POST /_sim/drift":     posted(s.drift),
		"POST /_sim/durations": posted(s.setDuration),
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			switch body, err := handle(r); {
			case err != nil:
				JSON(http.StatusBadRequest, map[string]string{"error": err.Error()}).write(w)
			case body == nil:
				w.WriteHeader(http.StatusNoContent)
			default:
				JSON(http.StatusOK, body).write(w)
			}
		})
	}
	return mux
}

// posted decodes strictly, since a misspelt field would silently widen a fault.
func posted[T any](act func(T) error) func(*http.Request) (any, error) {
	return func(r *http.Request) (any, error) {
		var v T
		decoder := json.NewDecoder(r.Body)
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&v); err != nil {
			return nil, fmt.Errorf("reading the body: %w", err)
		}
		return nil, act(v)
	}
}

// pick returns the running cloud with a name, or all of them for "".
func (s *Server) pick(name string) ([]*running, error) {
	if name == "" {
		return s.clouds, nil
	}
	var names []string
	for _, cloud := range s.clouds {
		if cloud.cloud == name {
			return []*running{cloud}, nil
		}
		names = append(names, cloud.cloud)
	}
	return nil, unknown("cloud", name, names)
}

func (s *Server) getResources(r *http.Request) (any, error) {
	clouds, err := s.pick(r.FormValue("cloud"))
	if err != nil {
		return nil, err
	}
	cluster, resources := r.FormValue("cluster"), []json.RawMessage{}
	for _, cloud := range clouds {
		err := cloud.locked(func() error {
			for _, res := range cloud.service.Resources(time.Now()) {
				if cluster != "" && res.Cluster != cluster {
					continue
				}
				// It is encoded under the lock, since its maps and lists are the cloud's own.
				res.Cloud = cloud.cloud
				encoded, err := json.Marshal(res)
				if err != nil {
					return err
				}
				resources = append(resources, encoded)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return resources, nil
}

func (s *Server) getEvents(r *http.Request) (any, error) {
	since, err := strconv.Atoi(cmp.Or(r.FormValue("since"), "0"))
	if err != nil {
		return nil, errors.New("since must be the seq of an event")
	}
	return s.journal.eventsAfter(since, r.FormValue("cluster")), nil
}

var driftActions = []string{
	"resize", "autoscale", "delete-pool", "detach-zone", "set-label", "fail-node", "remove-addon",
	"set-addon-value", "add-pool", "delete-cluster", "set-owner", "stop-cluster", "create-cluster",
	"customize-pool", "move-addon", "deploy", "new-patch",
}

// maxDriftSize keeps a slip of the finger from filling the memory with nodes.
const maxDriftSize = 5000

func (s *Server) drift(d Drift) error {
	badSize := func(p DriftPool) bool { return p.Size < 0 || p.Size > maxDriftSize }
	d.Cloud = cmp.Or(d.Cloud, s.config.Cloud)
	switch {
	case d.Cloud == "" || d.Cluster == "":
		return errors.New("drift needs a cloud and a cluster")
	case !slices.Contains(driftActions, d.Action):
		return unknown("action", d.Action, driftActions)
	case badSize(DriftPool{Size: d.Size}) || slices.ContainsFunc(d.Pools, badSize):
		return fmt.Errorf("size must be from 0 to %d", maxDriftSize)
	}
	clouds, err := s.pick(d.Cloud)
	if err != nil {
		return err
	}
	return clouds[0].locked(func() error {
		if d.Action == "deploy" {
			return clouds[0].deploy(time.Now(), d)
		}
		for _, change := range append([]Drift{d}, d.valueChanges()...) {
			if err := clouds[0].service.Drift(time.Now(), change); err != nil {
				return err
			}
		}
		return nil
	})
}

// valueChanges spells AddonValues as one set-addon-value each.
func (d Drift) valueChanges() []Drift {
	var changes []Drift
	for _, addon := range slices.Sorted(maps.Keys(d.AddonValues)) {
		values := d.AddonValues[addon]
		for _, path := range slices.Sorted(maps.Keys(values)) {
			changes = append(changes, Drift{
				Cloud: d.Cloud, Cluster: d.Cluster, Action: "set-addon-value", Addon: addon, Key: path, Value: values[path],
			})
		}
	}
	return changes
}

type durationRequest struct {
	Cloud     string  `json:"cloud"`
	Operation string  `json:"operation"`
	Seconds   float64 `json:"seconds"`
}

func (s *Server) setDuration(d durationRequest) error {
	if d.Operation == "" || d.Seconds < 0 || d.Seconds > 1e6 {
		return errors.New("a duration needs an operation, and seconds from 0 to 1000000")
	}
	clouds, err := s.pick(d.Cloud)
	for _, cloud := range clouds {
		s.pace.override(cloud.cloud, d.Operation, time.Duration(d.Seconds*float64(time.Second)))
	}
	return err
}
