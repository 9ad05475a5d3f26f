package worker

import (
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var metricName = regexp.MustCompile(`\b(slipway_[a-z_]+?)(?:_bucket)?\b`)

func metricsIn(text string) (names []string) {
	for _, match := range metricName.FindAllStringSubmatch(text, -1) {
		names = append(names, match[1])
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func TestDocsAndAlertsNameTheMetricsThatThereAre(t *testing.T) {
	series, err := newClusterSeries("")
	require.NoError(t, err)
	descs := make(chan *prometheus.Desc, 1000)
	all := []prometheus.Collector{newMetrics("").registry, &fleet{series: series}, &rollouts{}, &undelivered{}}
	for _, collector := range all {
		collector.Describe(descs)
	}
	close(descs)
	var described string
	for desc := range descs {
		described += desc.String()
	}
	read := func(path string) string {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		return string(text)
	}
	alerts := read("../deploy/alerts.yaml")
	assert.Equal(t, metricsIn(described), metricsIn(read("../docs/operations.md")))
	assert.Subset(t, metricsIn(described), metricsIn(alerts))

	page, tests := read("../docs/on-call.md"), read("../test/alerts/alerts_test.yaml")
	for _, alert := range regexp.MustCompile(`alert: (\w+)`).FindAllStringSubmatch(alerts, -1) {
		assert.Contains(t, page, "`"+alert[1]+"`")
		assert.Contains(t, tests, "alertname: "+alert[1]+"\n")
	}
}
