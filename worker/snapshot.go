package worker

import (
	"context"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"
)

const (
	// snapshotFresh is how long one reading serves scrapes, since Temporal rations lists.
	snapshotFresh = 15 * time.Second
	// snapshotPatience is how long a scrape waits for a reading before it makes do with the last one.
	snapshotPatience = 5 * time.Second
	snapshotTimeout  = 2 * time.Minute
)

// snapshot keeps the last reading of something in the namespace. As nothing is counted in the process,
// every worker reports the same, and so does one that has just started.
type snapshot[T any] struct {
	what   string
	read   func(context.Context) (T, error)
	logger *zap.Logger

	mu      sync.Mutex
	value   T
	taken   time.Time
	reading chan struct{} // nil unless a reading is under way, and closed at its end
}

// get returns the latest reading. Its time is zero if there has been none.
func (s *snapshot[T]) get() (T, time.Time) {
	if reading := s.refresh(); reading != nil {
		select {
		case <-reading:
		case <-time.After(snapshotPatience):
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.value, s.taken
}

// refresh starts a reading if one is due, and returns the one that is under way, or nil.
func (s *snapshot[T]) refresh() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.reading != nil || time.Since(s.taken) < snapshotFresh {
		return s.reading
	}
	s.reading = make(chan struct{})
	go func() {
		ctx, cancel := context.WithTimeout(context.Background(), snapshotTimeout)
		defer cancel()
		value, err := s.read(ctx)
		s.mu.Lock()
		defer s.mu.Unlock()
		if err != nil {
			s.logger.Warn("Cannot list the "+s.what, zap.Error(err))
		} else {
			s.value, s.taken = value, time.Now()
		}
		close(s.reading)
		s.reading = nil
	}()
	return s.reading
}

// gauges is where a collector sends its series.
type gauges chan<- prometheus.Metric

func (g gauges) set(desc *prometheus.Desc, value float64, labels ...string) {
	g <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
}
