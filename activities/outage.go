package activities

import (
	"context"
	"sync"
	"time"

	"go.temporal.io/sdk/client"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/notify"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// repeatHealth is how often a worker says again what it has said. Another may have said otherwise, and died.
const repeatHealth = 15 * time.Minute

// outages passes what this process's breakers find to each account's Outage workflow.
type outages struct {
	ctx      context.Context
	temporal client.Client

	mu      sync.Mutex
	regions map[accountRegion]*regionHealth
}

type accountRegion struct {
	cloud           spec.Cloud
	account, region string
}

type regionHealth struct {
	failing bool
	noted   time.Time
	// unsent is what the workflow has yet to hear, oldest first. A goroutine sends it while there is any.
	unsent []notify.Health
}

// ReportOutages has the connector's outages enter the event log until ctx ends. It precedes all work.
func (a *Activities) ReportOutages(ctx context.Context) {
	o := &outages{ctx: ctx, temporal: a.Temporal, regions: map[accountRegion]*regionHealth{}}
	a.Connector.OnHealth = o.note
}

// note passes on a process's first success too, which may end an outage that an earlier process saw begin.
func (o *outages) note(on spec.Cloud, account, region string, timing cloud.Timing, outage *cloud.Error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	where := accountRegion{on, account, region}
	if o.regions[where] == nil {
		o.regions[where] = &regionHealth{}
	}
	known, failing := o.regions[where], outage != nil
	if known.failing == failing && time.Since(known.noted) < repeatHealth {
		return
	}
	known.failing, known.noted = failing, time.Now()
	known.unsent = append(known.unsent,
		notify.Health{Region: region, Error: outage, Calm: time.Duration(timing.SlowRetry)})
	if len(known.unsent) == 1 {
		go o.send(notify.Outage{Cloud: on, Account: account}, known, known.unsent[0])
	}
}

func (o *outages) send(outage notify.Outage, known *regionHealth, health notify.Health) {
	for o.signal(outage, health) != nil {
		if cloud.Sleep(o.ctx, time.Second) != nil {
			return
		}
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	known.unsent = known.unsent[1:]
	if len(known.unsent) > 0 {
		go o.send(outage, known, known.unsent[0])
	}
}

func (o *outages) signal(outage notify.Outage, health notify.Health) error {
	if health.Error == nil {
		return unlessGone(o.temporal.SignalWorkflow(o.ctx, outage.ID(), "", notify.HealthSignal, health))
	}
	options := client.StartWorkflowOptions{TaskQueue: record.Queue, StaticSummary: "Tell of an outage, and of its end"}
	_, err := o.temporal.SignalWithStartWorkflow(o.ctx, outage.ID(), notify.HealthSignal, health,
		options, notify.OutageWorkflow, outage)
	return err
}
