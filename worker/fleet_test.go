package worker

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/engine"
	"github.com/slipway/slipway/internal/rollout"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// scrape returns each series under its name and its labels' values, with seconds as hours.
func scrape(t testing.TB, collector prometheus.Collector) map[string]int {
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(collector)
	families, err := registry.Gather()
	require.NoError(t, err)
	values := map[string]int{}
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			name, value := family.GetName(), metric.GetGauge().GetValue()
			if strings.HasSuffix(name, "_seconds") {
				name, value = strings.TrimSuffix(name, "_seconds")+"_hours", value/3600
			}
			for _, label := range metric.GetLabel() {
				if label.GetValue() != "" {
					name += " " + label.GetName() + "=" + label.GetValue()
				}
			}
			values[strings.TrimPrefix(name, "slipway_")] = int(value)
		}
	}
	return values
}

func TestFleetMetrics(t *testing.T) {
	hourAgo, dayAgo := time.Now().Add(-time.Hour), time.Now().Add(-24*time.Hour)
	outage := &cloud.Error{Class: cloud.Parked}
	clusters := []engine.Status{
		{Summary: record.Summary{
			Name: "gone", State: record.StateDrifted, Missing: true, Mode: spec.Report, Checked: hourAgo,
			Every: spec.Duration(2 * time.Hour),
		}},
		{Summary: record.Summary{
			Name: "shop", State: record.StateReady, Mode: spec.Repair, Job: &record.Job{Ended: dayAgo}, Outdated: 3,
			Cloud: spec.OCI, Region: "r", Account: "a",
			Labels: map[string]string{"env": "prod", "example.com/team": "web", "unchosen": "x"},
		}},
		{
			Summary: record.Summary{Name: "busy", State: record.StateApplying, Checked: dayAgo},
			Parked:  outage, Stuck: &engine.Stuck{Since: hourAgo, Error: outage},
		},
	}
	var failure error
	series, err := newClusterSeries("env, example.com/team")
	require.NoError(t, err)
	f := newFleet(func(context.Context) ([]engine.Status, error) { return clusters, failure }, series, zap.NewNop())

	const shop = "account=a cloud=oci cluster=shop label_env=prod label_example_com_team=web region=r"
	want := map[string]int{
		"clusters state=drifted": 1, "clusters state=ready": 1, "clusters state=applying": 1,
		"drifted_clusters": 1, "parked_jobs": 1, "fleet_list_age_hours": 0,
		"check_age_hours cluster=gone": 1, "check_age_hours cluster=shop": 24, "check_interval_hours cluster=gone": 2,
		"cluster_state " + shop + " state=ready": 1, "cluster_outdated_nodes " + shop: 3,
		"cluster_state cluster=gone state=drifted": 1, "cluster_outdated_nodes cluster=gone": 0,
		"cluster_state cluster=busy state=applying": 1, "cluster_outdated_nodes cluster=busy": 0,
		"cluster_missing cluster=gone": 1, "job_stuck_hours class=parked cluster=busy": 1,
	}
	assert.Equal(t, want, scrape(t, f))

	failure, f.clusters.taken, want["fleet_list_age_hours"] = errors.New("unavailable"), hourAgo, 1
	assert.Equal(t, want, scrape(t, f), "the last list serves, and shows its age")

	failure, clusters = nil, nil
	assert.Equal(t, map[string]int{"drifted_clusters": 0, "parked_jobs": 0, "fleet_list_age_hours": 0}, scrape(t, f),
		"a cluster's series end with it")
}

func TestBadMetricsLabels(t *testing.T) {
	for keys, want := range map[string]string{"env=prod": "not the key of a label", "a.b,a-b": "both be label_a_b"} {
		_, err := newClusterSeries(keys)
		assert.ErrorContains(t, err, want)
	}
}

func TestRolloutMetrics(t *testing.T) {
	halted := &rollout.Rollout{Name: "up", Begun: true, Waves: []rollout.Wave{
		{Clusters: []rollout.Cluster{{Phase: rollout.Passed}, {Phase: rollout.Failed}}},
		{Clusters: []rollout.Cluster{{}, {}}},
	}}
	list := func(context.Context) ([]*rollout.Rollout, error) { return []*rollout.Rollout{halted}, nil }
	want := map[string]int{"rollout_state rollout=up state=halted": 1}
	for phase, count := range map[string]int{"queued": 2, "applying": 0, "soaking": 0, "passed": 1, "failed": 1, "stale": 0} {
		want["rollout_clusters phase="+phase+" rollout=up"] = count
	}
	assert.Equal(t, want, scrape(t, newRollouts(list, zap.NewNop())))
}

func BenchmarkScrapeOf5000Clusters(b *testing.B) {
	clusters := make([]engine.Status, 5000)
	for i := range clusters {
		clusters[i].Summary = record.Summary{
			Name: fmt.Sprint("shop-", i), State: record.StateReady, Labels: map[string]string{"env": "prod"},
			Mode: spec.Repair, Every: spec.Duration(time.Hour), Checked: time.Now(),
		}
	}
	series, err := newClusterSeries("env")
	require.NoError(b, err)
	registry := prometheus.NewRegistry()
	registry.MustRegister(newFleet(func(context.Context) ([]engine.Status, error) { return clusters, nil }, series, zap.NewNop()))
	for b.Loop() {
		_, err := registry.Gather()
		require.NoError(b, err)
	}
}
