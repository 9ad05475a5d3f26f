package workflows

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/notify"
	"github.com/slipway/slipway/record"
)

func TestAnOutageIsTwoEventsWhateverTheWorkersSay(t *testing.T) {
	fails := func(region string) notify.Health {
		return notify.Health{Region: region, Error: cloud.Errorf(cloud.Parked, "down")}
	}
	answers := func(region string) notify.Health { return notify.Health{Region: region, Calm: 5 * time.Minute} }
	const day = 24 * 60
	for name, c := range map[string]struct {
		// said is by the minute.
		said map[int]notify.Health
		want []string
	}{
		"several workers and regions": {
			map[int]notify.Health{1: fails("a"), 2: fails("a"), 3: fails("b"), 4: answers("a"), 20: answers("b")},
			[]string{"account.parked 1", "account.recovered 25"},
		},
		"a cloud that flaps": {
			map[int]notify.Health{1: fails("a"), 2: answers("a"), 4: fails("a"), 10: answers("a"), 12: answers("b")},
			[]string{"account.parked 1", "account.recovered 15"},
		},
		"an outage of days": {
			map[int]notify.Health{1: fails("a"), day - 1: fails("a"), day + 9: fails("a"), 3 * day: answers("a")},
			[]string{"account.parked 1", "account.recovered 4325"},
		},
		"a region that is left in its outage": {
			map[int]notify.Health{1: fails("a"), 2 * day: fails("b"), 2*day + 1: answers("b")},
			[]string{"account.parked 1", "account.parked 2880", "account.recovered 2886"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var told []string
			ids, env := map[string]bool{}, newBench(t).env
			options := Options{AppendEvents: func(_ context.Context, events ...record.Event) error {
				for _, event := range events {
					told = append(told, fmt.Sprint(event.Type, " ", event.Time.Sub(epoch).Minutes()))
					ids[event.ID] = true
				}
				return nil
			}}
			for minute, health := range c.said {
				signal := func() { env.SignalWorkflow(notify.HealthSignal, health) }
				env.RegisterDelayedCallback(signal, time.Duration(minute)*time.Minute)
			}
			env.ExecuteWorkflow(options.runOutage, notify.Outage{Cloud: "oci", Account: "main"})
			require.NoError(t, env.GetWorkflowError())
			assert.Equal(t, c.want, told)
			assert.Len(t, ids, len(told))
		})
	}
}
