package engine

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"go.temporal.io/api/workflow/v1"

	"github.com/slipway/slipway/internal/event"
	"github.com/slipway/slipway/internal/eventlog"
	"github.com/slipway/slipway/record"
)

func (c Client) log() *eventlog.Log { return eventlog.New(c.Temporal, nil) }

// Events returns the wanted events, oldest first, and the position from which to follow the log.
func (c Client) Events(ctx context.Context, filter eventlog.Filter) ([]record.Event, eventlog.Position, error) {
	// A record that moves in between is then read twice, and not missed.
	unlogged, err := c.unlogged(ctx, filter.Cluster)
	if err != nil {
		return nil, 0, err
	}
	var batch eventlog.Batch
	if !c.FirstRelease {
		if err := persist(ctx, func() (err error) { batch, err = c.log().Search(ctx, filter); return err }); err != nil {
			return nil, 0, err
		}
	}
	for _, e := range unlogged {
		if filter.Takes(e) {
			batch.Entries = append(batch.Entries, eventlog.Entry{Event: e})
		}
	}
	return eventsOf(eventlog.InOrder(batch.Entries)), batch.Next, nil
}

// NextEvents waits for the log to grow past a position. It returns the wanted events, if any, and how far it read.
func (c Client) NextEvents(
	ctx context.Context, after eventlog.Position, filter eventlog.Filter,
) ([]record.Event, eventlog.Position, error) {
	var batch eventlog.Batch
	err := persist(ctx, func() (err error) {
		if err := c.log().Wait(ctx, after); err != nil {
			return err
		}
		batch, err = c.log().Read(ctx, after, filter)
		return err
	})
	return eventsOf(batch.Entries), batch.Next, err
}

func eventsOf(entries []eventlog.Entry) []record.Event {
	events := make([]record.Event, len(entries))
	for i, entry := range entries {
		events[i] = entry.Event
	}
	return events
}

// unlogged returns the jobs of the records that the first release's code still holds, which enter the log only
// once they move. Given a name, it looks at that record alone.
func (c Client) unlogged(ctx context.Context, name string) (events []record.Event, err error) {
	names, err := c.unmoved(ctx, name)
	if err != nil {
		return nil, err
	}
	records, err := c.Records(ctx, names)
	for _, rec := range records {
		events = append(events, event.Backfill(rec)...)
	}
	return events, err
}

func (c Client) unmoved(ctx context.Context, name string) (names []string, err error) {
	if name != "" {
		described, err := c.describe(ctx, record.ClusterID(name), "")
		if described.GetWorkflowExecutionInfo().GetTaskQueue() == record.WorkflowQueue {
			names = []string{name}
		}
		return names, err
	}
	query := fmt.Sprintf("WorkflowType = '%s' AND ExecutionStatus = 'Running' AND TaskQueue = '%s'",
		record.ClusterWorkflow, record.WorkflowQueue)
	err = c.eachRun(ctx, query, func(id string, _ *workflow.WorkflowExecutionInfo) {
		names = append(names, strings.TrimPrefix(id, record.ClusterID("")))
	})
	return names, err
}

// ImportEvents adds those of an export's events that the log lacks and would keep, and returns how many they were.
func (c Client) ImportEvents(ctx context.Context, events []record.Event) (added int, err error) {
	if c.FirstRelease {
		return 0, outdated("export")
	}
	err = persist(ctx, func() (err error) { added, err = c.log().Import(ctx, events); return err })
	return added, err
}

// SetRetention says for how many days events are kept, and returns the event that tells of it.
func (c Client) SetRetention(ctx context.Context, days int) (record.Event, error) {
	const day = 24 * time.Hour
	if c.FirstRelease {
		return record.Event{}, outdated("request")
	}
	changed := record.Event{
		ID: record.EventID(record.RetentionChanged, rand.Text()), Time: time.Now().UTC(), Type: record.RetentionChanged,
		By: c.By, Reason: c.Reason, Message: fmt.Sprintf("events are kept for %dd", days),
	}
	inDays := func(days int) json.RawMessage { return fmt.Appendf(nil, `"%dd"`, days) }
	err := persist(ctx, func() error {
		before, err := c.log().Retention(ctx)
		if err != nil {
			return err
		}
		changed.Changes = []record.EventChange{
			{Action: record.Update, Field: "retention", From: inDays(int(before / day)), To: inDays(days)},
		}
		return c.log().SetRetention(ctx, time.Duration(days)*day, changed)
	})
	return changed, err
}
