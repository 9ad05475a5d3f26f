package worker_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/internal/eventlog"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/worker"
)

func TestTheEventLogAcrossPagesAndEngines(t *testing.T) {
	t.Parallel()
	const days, perDay = 100, 15 // five pages
	ctx, config, today := t.Context(), newConfig(t), time.Now()
	var old []record.Event
	for i := range days * perDay {
		old = append(old, record.Event{
			ID: fmt.Sprint("old-", i), Type: record.JobFailed, Cluster: fmt.Sprint("c", i%50),
			Time: today.Add(time.Duration(i/perDay-days)*24*time.Hour + time.Hour), Message: strings.Repeat("x", 1000),
		})
	}
	first := connect(t, config, worker.Reader)
	for _, want := range []int{len(old), 0} {
		added, err := eventlog.New(first.Client, nil).Import(ctx, old)
		require.NoError(t, err)
		assert.Equal(t, want, added)
	}
	require.NoError(t, first.Close(ctx))

	log := eventlog.New(connect(t, config, worker.Reader).Client, nil)
	count := func(filter eventlog.Filter) int {
		batch, err := log.Search(ctx, filter)
		require.NoError(t, err)
		return len(batch.Entries)
	}
	assert.Equal(t, len(old)/50, count(eventlog.Filter{Cluster: "c1"}))
	assert.Equal(t, 30*perDay, count(eventlog.Filter{Since: today.Add(-30 * 24 * time.Hour)}))

	// Each event comes twice, from callers side by side, and is kept once.
	grown := background(func() error { return log.Wait(ctx, eventlog.Position(len(old))) })
	var callers sync.WaitGroup
	for i := range 40 {
		callers.Go(func() {
			assert.NoError(t, log.Append(ctx, record.Event{ID: fmt.Sprint(i / 2), Type: record.JobStuck, Time: today}))
		})
	}
	callers.Wait()
	ended(t, grown)
	var read []eventlog.Entry
	for batch := (eventlog.Batch{End: 1}); batch.Next < batch.End; read = append(read, batch.Entries...) {
		var err error
		batch, err = log.Read(ctx, batch.Next, eventlog.Filter{})
		require.NoError(t, err)
	}
	require.Len(t, read, len(old)+20)
	for i, entry := range read {
		require.EqualValues(t, i+1, entry.Position)
		require.Equal(t, i < len(old), entry.Backfilled)
	}

	changed := record.Event{ID: "retention", Type: record.RetentionChanged, Time: today}
	require.NoError(t, log.SetRetention(ctx, 10*24*time.Hour, changed))
	assert.Equal(t, 10*perDay+21, count(eventlog.Filter{}))
}
