package worker

import (
	"context"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"github.com/slipway/slipway/internal/engine"
	"github.com/slipway/slipway/record"
)

const (
	// fleetFresh is how long one list serves scrapes, since Temporal rations lists.
	fleetFresh = 15 * time.Second
	// fleetPatience is how long a scrape waits for a list before it makes do with the last one.
	fleetPatience = 5 * time.Second
	fleetTimeout  = 2 * time.Minute
)

var (
	clustersDesc = prometheus.NewDesc("slipway_clusters", "Clusters by state.", []string{"state"}, nil)
	driftedDesc  = prometheus.NewDesc("slipway_drifted_clusters", "Clusters whose last check found drift.", nil, nil)
	parkedDesc   = prometheus.NewDesc("slipway_parked_jobs",
		"Jobs that sit out a failure of their whole account.", nil, nil)
	checkAgeDesc = prometheus.NewDesc("slipway_check_age_seconds",
		"Time since the last check of a cluster that has a schedule, or since its last job if it has had no check.",
		[]string{"cluster"}, nil)
	listAgeDesc = prometheus.NewDesc("slipway_fleet_list_age_seconds",
		"Age of the list that the fleet's metrics come from.", nil, nil)
)

// fleet collects the state of the whole namespace, which every worker reports alike.
type fleet struct {
	list   func(context.Context) ([]engine.Status, error)
	logger *zap.Logger

	mu       sync.Mutex
	clusters []engine.Status
	listed   time.Time
	listing  chan struct{} // nil unless a list is under way, and closed at its end
}

func (f *fleet) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{clustersDesc, driftedDesc, parkedDesc, checkAgeDesc, listAgeDesc} {
		out <- desc
	}
}

func (f *fleet) Collect(out chan<- prometheus.Metric) {
	if listing := f.refresh(); listing != nil {
		select {
		case <-listing:
		case <-time.After(fleetPatience):
		}
	}
	f.mu.Lock()
	clusters, listed := f.clusters, f.listed
	f.mu.Unlock()
	if listed.IsZero() {
		return
	}

	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	states, parked := map[record.State]float64{}, 0.0
	for _, cluster := range clusters {
		states[cluster.State]++
		if cluster.Parked != nil {
			parked++
		}
		since := cluster.Checked
		if since.IsZero() && cluster.Job != nil {
			since = cluster.Job.Ended
		}
		if cluster.Mode != "" && !since.IsZero() {
			gauge(checkAgeDesc, time.Since(since).Seconds(), cluster.Name)
		}
	}
	for state, count := range states {
		gauge(clustersDesc, count, string(state))
	}
	gauge(driftedDesc, states[record.StateDrifted])
	gauge(parkedDesc, parked)
	gauge(listAgeDesc, time.Since(listed).Seconds())
}

// refresh starts a list if one is due, and returns the one that is under way, or nil.
func (f *fleet) refresh() <-chan struct{} {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.listing != nil || time.Since(f.listed) < fleetFresh {
		return f.listing
	}
	f.listing = make(chan struct{})
	go func() {
		ctx, cancel := context.WithTimeout(context.Background(), fleetTimeout)
		defer cancel()
		clusters, err := f.list(ctx)
		f.mu.Lock()
		defer f.mu.Unlock()
		if err != nil {
			f.logger.Warn("Cannot list the clusters", zap.Error(err))
		} else {
			f.clusters, f.listed = clusters, time.Now()
		}
		close(f.listing)
		f.listing = nil
	}()
	return f.listing
}
