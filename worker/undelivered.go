package worker

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"github.com/slipway/slipway/internal/notify"
)

var undeliveredDesc = prometheus.NewDesc("slipway_undelivered_events",
	"Events that a sink has yet to take.", []string{"sink"}, nil)

// undelivered collects how far behind each sink is.
type undelivered struct{ sinks snapshot[[]notify.Status] }

func newUndelivered(list func(context.Context) ([]notify.Status, error), logger *zap.Logger) *undelivered {
	return &undelivered{snapshot[[]notify.Status]{what: "sinks", read: list, logger: logger}}
}

func (*undelivered) Describe(out chan<- *prometheus.Desc) { out <- undeliveredDesc }

func (u *undelivered) Collect(metrics chan<- prometheus.Metric) {
	sinks, _ := u.sinks.get()
	for _, sink := range sinks {
		gauges(metrics).set(undeliveredDesc, float64(sink.Undelivered), sink.Name)
	}
}
