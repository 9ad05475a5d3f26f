package worker

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/slipway/slipway/internal/engine"
	"github.com/slipway/slipway/record"
)

var (
	clustersDesc = prometheus.NewDesc("slipway_clusters", "Clusters by state.", []string{"state"}, nil)
	driftedDesc  = prometheus.NewDesc("slipway_drifted_clusters", "Clusters whose last check found drift.", nil, nil)
	parkedDesc   = prometheus.NewDesc("slipway_parked_jobs",
		"Jobs that sit out a failure of their whole account.", nil, nil)
	checkAgeDesc = prometheus.NewDesc("slipway_check_age_seconds",
		"Time since the last check of a cluster that has a schedule, or since its last job if it has had no check.",
		[]string{"cluster"}, nil)
	checkIntervalDesc = prometheus.NewDesc("slipway_check_interval_seconds",
		"How often a cluster that has a schedule is to be checked.", []string{"cluster"}, nil)
	listAgeDesc = prometheus.NewDesc("slipway_fleet_list_age_seconds",
		"Age of the list that the fleet's metrics come from.", nil, nil)
)

// clusterSeries describes the series that say where a cluster is, and carry some of its labels.
type clusterSeries struct {
	// keys are those of the labels that were chosen.
	keys                            []string
	state, outdated, missing, stuck *prometheus.Desc
}

var notInLabelName = regexp.MustCompile(`\W`)

// newClusterSeries names the label env label_env, as kube-state-metrics does.
func newClusterSeries(chosen string) (clusterSeries, error) {
	keys := strings.FieldsFunc(chosen, func(r rune) bool { return r == ',' || r == ' ' })
	names := []string{"cluster", "cloud", "region", "account"}
	for _, key := range keys {
		name := "label_" + notInLabelName.ReplaceAllString(key, "_")
		switch {
		case len(validation.IsQualifiedName(key)) > 0:
			return clusterSeries{}, fmt.Errorf("--metrics-labels: %.80q is not the key of a label", key)
		case slices.Contains(names, name):
			return clusterSeries{}, fmt.Errorf("--metrics-labels: two of the keys would both be %s", name)
		}
		names = append(names, name)
	}
	desc := func(name, help string, more ...string) *prometheus.Desc {
		return prometheus.NewDesc(name, help, slices.Concat(names, more), nil)
	}
	return clusterSeries{
		keys:     keys,
		state:    desc("slipway_cluster_state", "Always 1, for the state that the cluster is in.", "state"),
		outdated: desc("slipway_cluster_outdated_nodes", "Nodes that the last check found out of date."),
		missing:  desc("slipway_cluster_missing", "1 for a cluster that the last check found gone from its cloud."),
		stuck: desc("slipway_job_stuck_seconds",
			"For how long a job has got nowhere. The class is that of its error, or waiting.", "class"),
	}, nil
}

func (s clusterSeries) collect(out gauges, cluster engine.Status) {
	labels := []string{cluster.Name, string(cluster.Cloud), cluster.Region, cluster.Account}
	for _, key := range s.keys {
		labels = append(labels, cluster.Labels[key])
	}
	out.set(s.state, 1, append(labels, string(cluster.State))...)
	out.set(s.outdated, float64(cluster.Outdated), labels...)
	if cluster.Missing {
		out.set(s.missing, 1, labels...)
	}
	if stuck := cluster.Stuck; stuck != nil {
		class := "waiting"
		if stuck.Error != nil {
			class = string(stuck.Error.Class)
		}
		out.set(s.stuck, time.Since(stuck.Since).Seconds(), append(labels, class)...)
	}
}

// fleet collects the state of every cluster in the namespace.
type fleet struct {
	clusters snapshot[[]engine.Status]
	series   clusterSeries
}

func newFleet(list func(context.Context) ([]engine.Status, error), series clusterSeries, logger *zap.Logger) *fleet {
	return &fleet{clusters: snapshot[[]engine.Status]{what: "clusters", read: list, logger: logger}, series: series}
}

func (f *fleet) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{
		clustersDesc, driftedDesc, parkedDesc, checkAgeDesc, checkIntervalDesc, listAgeDesc,
		f.series.state, f.series.outdated, f.series.missing, f.series.stuck,
	} {
		out <- desc
	}
}

func (f *fleet) Collect(metrics chan<- prometheus.Metric) {
	clusters, listed := f.clusters.get()
	if listed.IsZero() {
		return
	}
	out, states, parked := gauges(metrics), map[record.State]float64{}, 0.0
	for _, cluster := range clusters {
		states[cluster.State]++
		if cluster.Parked != nil {
			parked++
		}
		f.series.collect(out, cluster)
		collectChecks(out, cluster.Summary)
	}
	for state, count := range states {
		out.set(clustersDesc, count, string(state))
	}
	out.set(driftedDesc, states[record.StateDrifted])
	out.set(parkedDesc, parked)
	out.set(listAgeDesc, time.Since(listed).Seconds())
}

func collectChecks(out gauges, cluster record.Summary) {
	since := cluster.Checked
	if since.IsZero() && cluster.Job != nil {
		since = cluster.Job.Ended
	}
	if cluster.Mode != "" && !since.IsZero() {
		out.set(checkAgeDesc, time.Since(since).Seconds(), cluster.Name)
	}
	if cluster.Every > 0 {
		out.set(checkIntervalDesc, time.Duration(cluster.Every).Seconds(), cluster.Name)
	}
}
