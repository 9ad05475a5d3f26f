package worker

import (
	"cmp"
	"context"
	"os"
	"time"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/notify"
)

const (
	// sinkPoll is how often the accounts file is looked at for new sinks, and for edits.
	sinkPoll = time.Second
	// sinkRecheck is how soon a sink whose workflow somebody has terminated gets another.
	sinkRecheck = time.Minute
)

// origin leaves out the web UI of a one-command engine, which ends with the command.
func (e *Engine) origin() notify.Origin {
	origin := notify.Origin{UI: os.Getenv("SLIPWAY_UI_URL"), Namespace: e.Namespace}
	if e.Lasting {
		origin.UI = cmp.Or(origin.UI, e.UI)
	}
	return origin
}

// watchSinks gives each sink its workflow: before it returns, and then as the accounts file changes.
func (e *Engine) watchSinks(ctx context.Context) {
	if e.clouds.connector.File == "" {
		return
	}
	started, absentAt := map[string]time.Time{}, time.Now()
	start := func() {
		looked, all := time.Now(), true
		for _, sink := range e.clouds.connector.Sinks() {
			if time.Since(started[sink.Name]) < sinkRecheck {
				continue
			}
			// A new sink may have been added just after the last look, and must miss nothing since.
			err := e.workers.activities.StartSink(ctx, sink.Name, absentAt)
			if err == nil {
				started[sink.Name] = looked
				continue
			}
			all = false
			if ctx.Err() == nil {
				e.config.logger().Sugar().Warnw("Cannot start notifying a sink", "sink", sink.Name, "error", err)
			}
		}
		if all {
			absentAt = looked
		}
	}
	start()
	go func() {
		for cloud.Sleep(ctx, sinkPoll) == nil {
			start()
		}
	}()
}

// flushSinks lets a one-command engine send what is due before it stops, and warns of what is left.
func (e *Engine) flushSinks(ctx context.Context) error {
	for _, sink := range e.workers.activities.FlushSinks(ctx) {
		cause := "it is slow"
		if sink.Failure.Error != nil {
			cause = sink.Failure.Error.Error()
		}
		e.warn("the sink %s is behind by %d (%s); the next command, or `slipway serve`, sends those events",
			sink.Name, sink.Undelivered, cause)
	}
	return nil
}
