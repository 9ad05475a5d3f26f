package worker

import (
	"maps"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.temporal.io/sdk/client"

	"github.com/slipway/slipway/cloud"
)

// metrics is what this process has done. docs/operations.md lists them.
type metrics struct {
	registry  *prometheus.Registry
	calls     *prometheus.CounterVec
	callTimes *prometheus.HistogramVec
	// counters and timers are keyed by the names under which workflows, activities and the SDK report.
	counters map[string]family[*prometheus.CounterVec]
	timers   map[string]family[*prometheus.HistogramVec]
}

type family[Vec any] struct {
	vec    Vec
	labels []string
}

func newMetrics(version string) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(registry)
	add.NewGauge(prometheus.GaugeOpts{
		Name: "slipway_build_info", Help: "Always 1.", ConstLabels: prometheus.Labels{"version": version},
	}).Set(1)

	counter := func(name, help string, labels ...string) family[*prometheus.CounterVec] {
		return family[*prometheus.CounterVec]{
			add.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels), labels,
		}
	}
	timer := func(name, help string, buckets []float64, labels ...string) family[*prometheus.HistogramVec] {
		return family[*prometheus.HistogramVec]{
			add.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets}, labels), labels,
		}
	}
	short := []float64{0.01, 0.05, 0.25, 1, 2.5, 10, 30, 120}
	long := []float64{1, 5, 15, 60, 180, 300, 600, 1200, 1800, 3600, 7200}
	// An activity that comes with its workflow task has waited as part of that task, and the SDK does not time it.
	queueWait := timer("slipway_queue_wait_seconds",
		"How long workflow tasks, and activities that did not come with one, wait for a worker.", short, "task_queue")
	return &metrics{
		registry: registry,
		calls: counter("slipway_cloud_calls_total", "Requests to clouds. Status 0 is no reply.",
			"cloud", "account", "method", "status").vec,
		callTimes: timer("slipway_cloud_call_duration_seconds", "How long clouds take to reply.", short,
			"cloud", "account").vec,
		counters: map[string]family[*prometheus.CounterVec]{
			"slipway_jobs_total": counter("slipway_jobs_total", "Jobs that ended.", "kind", "outcome"),
			"slipway_retries_total": counter("slipway_retries_total",
				"Attempts that failed and were retried.", "class"),
			"temporal_workflow_task_execution_failed": counter("slipway_workflow_task_failures_total",
				"Workflow tasks that panicked or could not be replayed.", "workflow_type"),
		},
		timers: map[string]family[*prometheus.HistogramVec]{
			"slipway_step_duration": timer("slipway_step_duration_seconds", "How long steps take.",
				long, "action", "outcome"),
			"temporal_activity_schedule_to_start_latency":      queueWait,
			"temporal_workflow_task_schedule_to_start_latency": queueWait,
		},
	}
}

func (m *metrics) recordCall(call cloud.Call) {
	m.calls.WithLabelValues(string(call.Cloud), call.Account, call.Method, strconv.Itoa(call.Status)).Inc()
	m.callTimes.WithLabelValues(string(call.Cloud), call.Account).Observe(call.Took.Seconds())
}

// sdkMetrics is the SDK's way to metrics. It drops the names and tags that have no place there.
type sdkMetrics struct {
	metrics *metrics
	tags    map[string]string
}

func (s sdkMetrics) WithTags(tags map[string]string) client.MetricsHandler {
	merged := make(map[string]string, len(s.tags)+len(tags))
	maps.Copy(merged, s.tags)
	maps.Copy(merged, tags)
	return sdkMetrics{s.metrics, merged}
}

func (s sdkMetrics) Counter(name string) client.MetricsCounter {
	if known, ok := s.metrics.counters[name]; ok {
		return sdkCounter{known.vec.WithLabelValues(s.values(known.labels)...)}
	}
	return client.MetricsNopHandler.Counter(name)
}

func (s sdkMetrics) Timer(name string) client.MetricsTimer {
	if known, ok := s.metrics.timers[name]; ok {
		return sdkTimer{known.vec.WithLabelValues(s.values(known.labels)...)}
	}
	return client.MetricsNopHandler.Timer(name)
}

func (sdkMetrics) Gauge(name string) client.MetricsGauge { return client.MetricsNopHandler.Gauge(name) }

func (s sdkMetrics) values(labels []string) []string {
	values := make([]string, len(labels))
	for i, label := range labels {
		values[i] = s.tags[label]
	}
	return values
}

type sdkCounter struct{ to prometheus.Counter }

func (c sdkCounter) Inc(n int64) { c.to.Add(float64(n)) }

type sdkTimer struct{ to prometheus.Observer }

func (t sdkTimer) Record(d time.Duration) { t.to.Observe(d.Seconds()) }
