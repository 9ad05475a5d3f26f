package eventlog

import (
	"context"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"go.temporal.io/sdk/client"

	"github.com/slipway/slipway/internal/eventlog/pages"
	"github.com/slipway/slipway/record"
)

// slowTemporal takes one signal a second.
type slowTemporal struct {
	client.Client
	busy   chan struct{}
	events int
}

func (s *slowTemporal) SignalWithStartWorkflow(
	_ context.Context, _, _ string, request any, _ client.StartWorkflowOptions, _ any, _ ...any,
) (client.WorkflowRun, error) {
	s.busy <- struct{}{}
	defer func() { <-s.busy }()
	time.Sleep(time.Second)
	s.events += len(request.(pages.Append).Events)
	return nil, nil
}

func TestAppendsDoNotQueueUpBeforeASlowTemporal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const callers = 600
		temporal := &slowTemporal{busy: make(chan struct{}, 1)}
		log := New(temporal, nil)
		var appends sync.WaitGroup
		waits := make([]time.Duration, callers)
		for i := range callers {
			time.Sleep(50 * time.Millisecond)
			appends.Go(func() {
				event := record.Event{ID: strconv.Itoa(i), Type: record.JobFailed, Time: time.Now()}
				assert.NoError(t, log.Append(t.Context(), event))
				waits[i] = time.Since(event.Time)
			})
		}
		appends.Wait()
		assert.Equal(t, callers, temporal.events)
		assert.LessOrEqual(t, slices.Max(waits), 2*time.Second, "the signal on its way, and the caller's own")
	})
}
