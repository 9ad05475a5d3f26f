package engine

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/workflow/v1"
	"go.temporal.io/sdk/converter"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/step"
	"github.com/slipway/slipway/record"
)

func TestStuck(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	full := cloud.Errorf(cloud.Capacity, "no machines")
	waiting := func(id, what string, long time.Duration, progress step.Progress) *workflow.PendingActivityInfo {
		progress.Activity = record.Activity{Waiting: what, Since: now.Add(-long), LastRetry: full}
		beat, err := converter.GetDefaultDataConverter().ToPayloads(progress)
		require.NoError(t, err)
		return &workflow.PendingActivityInfo{ActivityId: id + "#2", HeartbeatDetails: beat}
	}
	const drain = "a drain: the disruption budget db holds pod db-0, on node a"
	for name, c := range map[string]struct {
		pending *workflow.PendingActivityInfo
		stuck   bool
		cause   *cloud.Error
	}{
		"no heartbeat yet":   {&workflow.PendingActivityInfo{}, false, nil},
		"an ordinary wait":   {waiting("a", "nodes", 29*time.Minute, step.Progress{}), false, nil},
		"a long wait":        {waiting("a", "nodes", 30*time.Minute, step.Progress{}), true, nil},
		"a drain":            {waiting("a", drain, 4*time.Minute, step.Progress{}), false, nil},
		"a long drain":       {waiting("a", drain, 5*time.Minute, step.Progress{}), true, nil},
		"a closed window":    {waiting("a", "the maintenance window, sun", 72*time.Hour, step.Progress{}), false, nil},
		"two failures":       {waiting("a", "nodes", 0, step.Progress{Streak: 2}), false, nil},
		"three in a row":     {waiting("a", "nodes", 0, step.Progress{Streak: 3}), true, full},
		"what a cloud lacks": {waiting("a", "nodes", 0, step.Progress{Stall: full}), true, full},
	} {
		stuck := stuckOn(c.pending, now.Add(-100*time.Hour), now)
		if assert.Equal(t, c.stuck, stuck != nil, name) && c.stuck {
			assert.Equal(t, c.cause, stuck.Error, name)
		}
	}

	worst := stuckIn([]*workflow.PendingActivityInfo{
		waiting("pool/a", "nodes", 3*time.Hour, step.Progress{}),
		waiting("pool/b", "capacity", time.Hour, step.Progress{Stall: full}),
		waiting("pool/c", "capacity", 2*time.Hour, step.Progress{Stall: full}),
	}, now, now)
	assert.Equal(t, &Stuck{Step: "pool/c", Since: now.Add(-2 * time.Hour), Waiting: "capacity", Error: full}, worst)
}
