package activities

import (
	"context"
	"slices"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/eventlog"
	"github.com/slipway/slipway/internal/notify"
	"github.com/slipway/slipway/internal/step"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

const (
	// keepSink is how long a sink keeps its position while no worker has it.
	keepSink = 7 * 24 * time.Hour
	// handOverSink is how long a worker that lacks a sink waits for it, before another worker may try.
	handOverSink = 30 * time.Second
	// saveEvery bounds the sending that a kill has repeated.
	saveEvery = time.Second
	// lastSend is how long a request in flight may outlive its attempt, so that a clean stop repeats nothing.
	lastSend = time.Second
)

// sinkTiming is the backoff of a sink that fails.
var sinkTiming = cloud.Timing{Retry: spec.Duration(500 * time.Millisecond), SlowRetry: spec.Duration(time.Minute)}

// delivery is one attempt of Deliver.
type delivery struct {
	notify.Delivery
	activities *Activities
	heartbeat  *heartbeat[notify.Delivery]
	saved      time.Time
}

// deliver sends a sink each event that it wants, in the log's order, and tries each until the sink takes it.
func (a *Activities) deliver(ctx context.Context, from notify.Delivery) error {
	_ = activity.GetHeartbeatDetails(ctx, &from) // a first attempt has none
	d := &delivery{Delivery: from, activities: a}
	ctx, d.heartbeat = startHeartbeat(ctx, a.Temporal, from)
	defer d.heartbeat.stop()
	defer d.save(ctx)

	for known := time.Now(); ctx.Err() == nil; {
		sinks := a.Connector.Sinks()
		if i := slices.IndexFunc(sinks, func(s cloud.Sink) bool { return s.Name == d.Sink }); i >= 0 {
			d.Unknown = time.Time{}
			d.sendNext(ctx, sinks[i])
			known = time.Now()
			continue
		}
		if d.Unknown.IsZero() {
			d.Unknown = time.Now().UTC()
		}
		if time.Since(d.Unknown) > keepSink {
			return nil
		}
		if time.Since(known) > handOverSink {
			return retry(cloud.Errorf(cloud.Waiting, "a worker whose accounts file has the sink %s", d.Sink), 0)
		}
		_ = cloud.Sleep(ctx, time.Second)
	}
	return retry(cloud.Errorf(cloud.Waiting, "%v", context.Cause(ctx)), 0)
}

// sendNext sends a page of events, or pauses after a failure, or waits for more.
func (d *delivery) sendNext(ctx context.Context, sink cloud.Sink) {
	log := d.activities.Events
	batch, err := log.Read(ctx, d.After, wantedBy(sink, d.Since))
	if err != nil {
		if cloud.Sleep(ctx, time.Second) == nil {
			activity.GetLogger(ctx).Warn("Cannot read the event log for a sink", "sink", d.Sink, "error", err)
		}
		return
	}
	for _, entry := range batch.Entries {
		if ctx.Err() != nil {
			return
		}
		if failure := d.send(ctx, sink, entry.Event); failure != nil {
			d.backOff(ctx, failure)
			return
		}
		if d.Failure.Tries > 0 {
			activity.GetLogger(ctx).Info("A sink works again", "sink", d.Sink)
		}
		d.After, d.Failure = entry.Position, notify.Failure{}
		if time.Since(d.saved) > saveEvery && entry.Position < batch.Next {
			d.save(ctx)
		}
	}
	d.After, d.Failure = batch.Next, notify.Failure{}
	d.heartbeat.keep(d.Delivery)
	if len(batch.Entries) > 0 {
		d.save(ctx)
	}
	if batch.Next < batch.End {
		return
	}
	waiting, cancel := d.activities.deliveries.untilWoken(ctx)
	defer cancel()
	if log.Wait(waiting, d.After) != nil {
		_ = cloud.Sleep(waiting, time.Second) // the next read says what is wrong
	}
}

func wantedBy(sink cloud.Sink, since time.Time) eventlog.Filter {
	wants := notify.Filter(sink)
	return eventlog.Filter{Since: since, Match: func(event record.Event) bool {
		return !event.Backfilled && wants(event)
	}}
}

func (d *delivery) send(ctx context.Context, sink cloud.Sink, event record.Event) *cloud.Error {
	sending, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(lastSend, cancel) })
	defer stop()
	return d.activities.Origin.Send(sending, sink, event)
}

func (d *delivery) backOff(ctx context.Context, failure *cloud.Error) {
	if ctx.Err() != nil {
		return
	}
	if d.Failure.Tries == 0 {
		d.Failure.Since = time.Now().UTC()
		activity.GetLogger(ctx).Warn("A sink is failing", "sink", d.Sink, "cause", failure.Error())
	}
	d.Failure.Error, d.Failure.Tries = failure, d.Failure.Tries+1
	d.save(ctx)
	if cloud.Sleep(ctx, failure.RetryAfter) != nil {
		return
	}
	waiting, cancel := d.activities.deliveries.untilWoken(ctx)
	defer cancel()
	_ = cloud.Sleep(waiting, step.Backoff(sinkTiming, d.Failure.Tries))
}

// save stores the position. If that fails, a later heartbeat does, or else some events are sent again.
func (d *delivery) save(ctx context.Context) {
	d.heartbeat.keep(d.Delivery)
	_, _ = d.heartbeat.send(context.WithoutCancel(ctx))
	d.saved = time.Now()
}
