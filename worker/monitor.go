package worker

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.temporal.io/sdk/client"

	"github.com/slipway/slipway/internal/engine"
)

const healthTimeout = 2 * time.Second

// monitor serves /healthz and /metrics. A nil one serves and records nothing.
type monitor struct {
	metrics  *metrics
	series   clusterSeries
	listener net.Listener
	server   *http.Server // nil until the workers run
}

func newMonitor(config Config) (*monitor, error) {
	series, err := newClusterSeries(config.MetricsLabels)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", config.MetricsListen)
	if err != nil {
		return nil, fmt.Errorf("cannot serve metrics on %q: %w", config.MetricsListen, err)
	}
	return &monitor{metrics: newMetrics(config.Version), series: series, listener: listener}, nil
}

func (m *monitor) handler() client.MetricsHandler {
	if m == nil {
		return client.MetricsNopHandler
	}
	return sdkMetrics{metrics: m.metrics}
}

func (m *monitor) address() string {
	if m == nil {
		return ""
	}
	return m.listener.Addr().String()
}

func (m *monitor) serve(e *Engine) {
	if m == nil {
		return
	}
	logger := e.config.logger().Named("metrics")
	ask := engine.Client{Temporal: e.Client}
	m.metrics.registry.MustRegister(newFleet(ask.List, m.series, logger), newRollouts(ask.OpenRollouts, logger),
		newUndelivered(e.workers.activities.SinkStatuses, logger))
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", promhttp.HandlerFor(m.metrics.registry, promhttp.HandlerOpts{}))
	routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), healthTimeout)
		defer cancel()
		err := context.Cause(e.workers.failed)
		if fault := e.diskFault.Load(); err == nil && fault != nil {
			err = *fault
		}
		if err == nil {
			err = e.reach(ctx)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		_, _ = io.WriteString(w, "ok\n")
	})
	m.server = serveHTTP(m.listener, routes, logger)
}

func (m *monitor) close() error {
	if m.server == nil {
		return m.listener.Close()
	}
	return m.server.Close()
}
