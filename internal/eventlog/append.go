// Package eventlog writes and reads the event log of a namespace. Package pages says how that is stored.
package eventlog

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"go.temporal.io/sdk/client"
	"go.uber.org/zap"
	"golang.org/x/time/rate"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/event"
	"github.com/slipway/slipway/internal/eventlog/pages"
	"github.com/slipway/slipway/record"
)

const (
	// Each signal costs Temporal a workflow task. After a burst, callers therefore share one:
	// it leaves after signalGap, or as soon as enoughCallers wait for it.
	signalBurst, signalGap, enoughCallers = 8, 250 * time.Millisecond, 8
	signalTimeout                         = 30 * time.Second
)

// Log is safe for concurrent use. A process should have one, so that its appends share their signals.
type Log struct {
	temporal client.Client
	logger   *zap.Logger
	signals  *rate.Limiter
	// turn is held by the batch that is on its way.
	turn chan struct{}

	mu sync.Mutex
	// next is the batch that has not left yet, or nil.
	next *batch
}

// batch is the events of the callers who share a signal.
type batch struct {
	events  []json.RawMessage
	callers int
	// full is closed to send it at once, and done once err is its outcome.
	full, done chan struct{}
	err        error
}

// New returns the log of the client's namespace. The logger, which may be nil, gets a line for each new event.
func New(temporal client.Client, logger *zap.Logger) *Log {
	return &Log{
		temporal: temporal, logger: cmp.Or(logger, zap.NewNop()),
		signals: rate.NewLimiter(rate.Every(signalGap), signalBurst), turn: make(chan struct{}, 1),
	}
}

// Append returns once Temporal has the events. It is safe to repeat: the log drops an event whose id is among
// its last 8,192, and Search any other that is there twice. Events are cut to size, as by event.Abridged.
func (l *Log) Append(ctx context.Context, events ...record.Event) error {
	encoded, err := encode(events)
	if err != nil || len(encoded) == 0 {
		return err
	}
	shared := l.join(encoded)
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-shared.done:
	}
	if shared.err != nil {
		return shared.err
	}
	for _, event := range events {
		l.print(event)
	}
	return nil
}

func encode(events []record.Event) ([]json.RawMessage, error) {
	encoded := make([]json.RawMessage, len(events))
	for i, e := range events {
		if e.ID == "" || e.Type == "" || e.Time.IsZero() {
			return nil, fmt.Errorf("event %d lacks its id, its type or its time", i+1)
		}
		var err error
		if encoded[i], err = json.Marshal(event.Abridged(e)); err != nil {
			return nil, err
		}
		if len(encoded[i]) > pages.MaxEvent {
			return nil, fmt.Errorf("the event %.40q is larger than %d KiB", e.ID, pages.MaxEvent>>10)
		}
	}
	return encoded, nil
}

func (l *Log) join(events []json.RawMessage) *batch {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.next == nil {
		l.next = &batch{full: make(chan struct{}), done: make(chan struct{})}
		go l.dispatch(l.next)
	}
	b := l.next
	b.events = append(b.events, events...)
	b.callers++
	if b.callers == enoughCallers {
		close(b.full)
	}
	return b
}

func (l *Log) dispatch(b *batch) {
	defer close(b.done)
	if !l.signals.Allow() {
		select {
		case <-b.full:
		case <-time.After(signalGap):
		}
		l.signals.Allow() // or the token that has come meanwhile would send the next caller alone
	}
	// Temporal takes a workflow's signals one by one. Sent faster than that, they would queue
	// until every caller timed out and tried again, so a slow Temporal gets larger ones instead.
	l.turn <- struct{}{}
	defer func() { <-l.turn }()
	l.mu.Lock()
	l.next = nil
	l.mu.Unlock()

	ctx, cancel := context.WithTimeout(context.Background(), signalTimeout)
	defer cancel()
	b.err = l.send(ctx, b.events, func() error { return nil })
}

// send signals a page's worth at a time, and calls between after each but the last.
func (l *Log) send(ctx context.Context, events []json.RawMessage, between func() error) error {
	first, size := 0, 0
	for i, event := range events {
		size += len(event)
		last := i == len(events)-1
		if size < pages.Bytes && !last {
			continue
		}
		if err := l.signal(ctx, pages.Append{Events: events[first : i+1]}); err != nil || last {
			return err
		}
		if err := between(); err != nil {
			return err
		}
		first, size = i+1, 0
	}
	return nil
}

func (l *Log) signal(ctx context.Context, request pages.Append) error {
	options := client.StartWorkflowOptions{TaskQueue: record.Queue, StaticSummary: "The event log"}
	_, err := l.temporal.SignalWithStartWorkflow(ctx, pages.HeadID, pages.AppendSignal, request,
		options, pages.HeadWorkflow, pages.Head{})
	return err
}

// Import adds, as backfilled, those of any number of events that the log lacks and would keep.
// It returns how many those were. A worker must be there.
func (l *Log) Import(ctx context.Context, events []record.Event) (int, error) {
	had := map[string]bool{}
	_, err := l.Search(ctx, Filter{Match: func(event record.Event) bool { had[event.ID] = true; return false }})
	if err != nil {
		return 0, err
	}
	retention, err := l.Retention(ctx)
	if err != nil {
		return 0, err
	}
	var lacking []record.Event
	for _, event := range events {
		if !had[event.ID] && time.Since(event.Time) < retention {
			had[event.ID], event.Backfilled = true, true
			lacking = append(lacking, event)
		}
	}
	encoded, err := encode(lacking)
	if err != nil {
		return 0, err
	}
	return len(lacking), l.send(ctx, encoded, func() error { return l.awaitSealed(ctx) })
}

// awaitSealed keeps an import from outrunning the head, whose history has a limit.
func (l *Log) awaitSealed(ctx context.Context) error {
	for {
		found, err := l.find(ctx, pages.Find{After: beyond})
		if err != nil || !found.Sealing {
			return err
		}
		if err := cloud.Sleep(ctx, 20*time.Millisecond); err != nil {
			return err
		}
	}
}

// SetRetention says for how long events are kept from now on, and appends the event that tells of it.
func (l *Log) SetRetention(ctx context.Context, retention time.Duration, event record.Event) error {
	encoded, err := encode([]record.Event{event})
	if err != nil {
		return err
	}
	return l.signal(ctx, pages.Append{Events: encoded, Retention: retention})
}

// print writes the worker's line for an event.
func (l *Log) print(event record.Event) {
	if event.Backfilled {
		return
	}
	fields := []zap.Field{zap.String("event", string(event.Type))}
	for _, field := range [][2]string{
		{"cluster", event.Cluster}, {"rollout", event.Rollout}, {"state", string(event.State)},
		{"message", event.Message}, {"account", event.Account}, {"by", event.By}, {"reason", event.Reason},
		{"id", event.ID},
	} {
		if field[1] != "" {
			fields = append(fields, zap.String(field[0], field[1]))
		}
	}
	l.logger.Info("Event", fields...)
}
