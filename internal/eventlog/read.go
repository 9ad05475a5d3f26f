package eventlog

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/converter"
	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/eventlog/pages"
	"github.com/slipway/slipway/record"
)

// Position counts the log's events from 1, in the order of their arrival. Zero is before the first.
type Position = pages.Position

const (
	beyond = Position(math.MaxInt64)
	// pagesSideBySide bounds the memory of a search, beside its result.
	pagesSideBySide = 8
	waitPoll        = 500 * time.Millisecond
)

// Filter says which events are wanted. Its zero value takes all that have not expired.
type Filter struct {
	Cluster string
	Since   time.Time
	// Match, if set, has the last word. One read never calls it twice at once.
	Match func(record.Event) bool
}

// Takes reports whether an event is wanted.
func (f Filter) Takes(event record.Event) bool {
	return (f.Cluster == "" || event.Cluster == f.Cluster) && !event.Time.Before(f.Since) &&
		(f.Match == nil || f.Match(event))
}

// Entry is an event in its place.
type Entry struct {
	Position Position
	record.Event
}

// Batch is a stretch of the log.
type Batch struct {
	Entries []Entry
	// Next is the position to read on from. End is that of the log's last event: there is more while Next < End.
	Next, End Position
}

// Read returns the wanted events after a position, in the order of their arrival, and at most a page of them.
// A position past the end is of a log that was lost, so it reads from the start. A worker must be there.
func (l *Log) Read(ctx context.Context, after Position, filter Filter) (Batch, error) {
	return l.read(ctx, after, filter, 1)
}

// Search returns every wanted event once, oldest first.
func (l *Log) Search(ctx context.Context, filter Filter) (Batch, error) {
	var all Batch
	for more := true; more; more = all.Next < all.End {
		batch, err := l.read(ctx, all.Next, filter, math.MaxInt)
		if err != nil {
			return Batch{}, err
		}
		batch.Entries = append(all.Entries, batch.Entries...)
		all = batch
	}
	all.Entries = InOrder(all.Entries)
	return all, nil
}

// InOrder keeps the first entry of each id, and sorts those by time.
func InOrder(entries []Entry) []Entry {
	seen := make(map[string]bool, len(entries))
	entries = slices.DeleteFunc(entries, func(entry Entry) bool {
		again := seen[entry.ID]
		seen[entry.ID] = true
		return again
	})
	slices.SortStableFunc(entries, func(a, b Entry) int { return a.Time.Compare(b.Time) })
	return entries
}

// End returns the position of the last event.
func (l *Log) End(ctx context.Context) (Position, error) {
	found, err := l.find(ctx, pages.Find{After: beyond})
	return found.End, err
}

// Retention returns for how long events are kept.
func (l *Log) Retention(ctx context.Context) (time.Duration, error) {
	found, err := l.find(ctx, pages.Find{After: beyond})
	return found.Retention, err
}

// Wait returns once the log no longer ends at a position. It sends a query, which Temporal Cloud bills,
// only when the head's history has grown.
func (l *Log) Wait(ctx context.Context, after Position) error {
	var asked string
	for {
		described, err := l.temporal.DescribeWorkflowExecution(ctx, pages.HeadID, "")
		if err != nil && !notFound(err) {
			return err
		}
		info := described.GetWorkflowExecutionInfo()
		if version := fmt.Sprint(info.GetExecution().GetRunId(), "/", info.GetHistoryLength()); version != asked {
			if end, err := l.End(ctx); err != nil || end != after {
				return err
			}
			asked = version
		}
		if err := cloud.Sleep(ctx, waitPoll); err != nil {
			return err
		}
	}
}

func (l *Log) find(ctx context.Context, find pages.Find) (found pages.Found, err error) {
	answer, err := l.temporal.QueryWorkflow(ctx, pages.HeadID, "", pages.FindQuery, find)
	if notFound(err) { // nothing has happened yet
		return pages.Found{Retention: pages.DefaultRetention}, nil
	}
	if err == nil {
		err = answer.Get(&found)
	}
	return found, err
}

func (l *Log) read(ctx context.Context, after Position, filter Filter, mostPages int) (Batch, error) {
	found, err := l.find(ctx, pages.Find{After: after, Cluster: filter.Cluster, Since: filter.Since})
	if err != nil {
		return Batch{}, err
	}
	if after > found.End {
		return l.read(ctx, 0, filter, mostPages)
	}
	if oldest := time.Now().Add(-found.Retention); filter.Since.Before(oldest) {
		filter.Since = oldest
	}
	batch := Batch{Next: found.Through, End: found.End}
	if len(found.Pages) >= mostPages {
		found.Pages, found.Recent = found.Pages[:mostPages], nil
		batch.Next = found.Pages[mostPages-1].Last
	}
	take := func(entries []Entry) {
		for _, entry := range entries {
			if entry.Position > after && filter.Takes(entry.Event) {
				batch.Entries = append(batch.Entries, entry)
			}
		}
	}
	for refs := range slices.Chunk(found.Pages, pagesSideBySide) {
		read := make([][]Entry, len(refs))
		reads, ctx := errgroup.WithContext(ctx)
		for i, ref := range refs {
			reads.Go(func() (err error) { read[i], err = l.page(ctx, ref, filter.Cluster); return err })
		}
		if err := reads.Wait(); err != nil {
			return Batch{}, err
		}
		for _, entries := range read {
			take(entries)
		}
	}
	take(decode(found.Recent, filter.Cluster))
	return batch, nil
}

// page reads a page from its workflow's input, which takes no worker.
func (l *Log) page(ctx context.Context, ref pages.Ref, cluster string) ([]Entry, error) {
	history := l.temporal.GetWorkflowHistory(ctx, ref.ID, "", false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
	if !history.HasNext() {
		return nil, fmt.Errorf("the workflow %s has no history", ref.ID)
	}
	started, err := history.Next()
	if notFound(err) {
		l.logger.Warn("A page of the event log was deleted, and its events are lost", zap.String("workflow", ref.ID))
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var page pages.Page
	input := started.GetWorkflowExecutionStartedEventAttributes().GetInput()
	if err := converter.GetDefaultDataConverter().FromPayloads(input, &page); err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", ref.ID, err)
	}
	lines, err := page.Lines()
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", ref.ID, err)
	}
	return decode(lines, cluster), nil
}

// decode passes over the lines that do not even mention the cluster, if one is given, and any that is no event.
func decode(lines []pages.Line, cluster string) (entries []Entry) {
	name := []byte(cluster)
	for _, line := range lines {
		if !bytes.Contains(line.Event, name) {
			continue
		}
		entry := Entry{Position: line.Position}
		if json.Unmarshal(line.Event, &entry.Event) == nil {
			entries = append(entries, entry)
		}
	}
	return entries
}

func notFound(err error) bool {
	_, is := errors.AsType[*serviceerror.NotFound](err)
	return is
}
