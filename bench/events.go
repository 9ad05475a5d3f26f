//go:build linux

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/slipway/slipway/cloud/sim"
	"github.com/slipway/slipway/record"
)

const (
	eventsPerCluster = 50
	day              = 24 * time.Hour
)

// readEvents imports a fleet and a year of its events, and times two questions, each asked of an engine that starts
// for it.
func readEvents(ctx context.Context, b *bench, l *line) error {
	records, err := b.copiedRecords(ctx, b.size(2000))
	if err != nil {
		return err
	}
	s, err := b.mixed(even, 0, simulated, sim.Options{})
	if err != nil {
		return err
	}
	events := yearOfEvents(records, b.seed)
	export, err := json.Marshal(record.Export{FormatVersion: record.FormatVersion, Records: records, Events: events})
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(s.dir, "export.json"), export, 0o600); err != nil {
		return err
	}
	imported, err := s.start(ctx, "state", "import", "export.json").wait()
	if err != nil {
		return err
	}
	l.add("clusters=%d events=%d size=%dMiB import=%s",
		len(records), len(events), len(export)/mebibyte, seconds(imported.wall))

	// The import has added an event for each cluster.
	year, err := s.timeEvents(ctx, eventsPerCluster+1, events[0].Cluster, "--since", "366d")
	if err != nil {
		return err
	}
	since := time.Now().Add(-day).Truncate(time.Second)
	recent := slices.DeleteFunc(events, func(event record.Event) bool { return event.Time.Before(since) })
	lastDay, err := s.timeEvents(ctx, len(recent)+len(records), "--since", since.Format(time.RFC3339))
	if err != nil {
		return err
	}
	memory := max(year.memory, lastDay.memory)
	l.add("cluster-year=%s fleet-day=%s memory=%dMiB cpu=%s/%s",
		seconds(year.wall), seconds(lastDay.wall), memory/mebibyte, seconds(year.cpu), seconds(lastDay.cpu))
	l.want(year.wall < time.Second, "a cluster's year under 1 s")
	l.want(lastDay.wall < 2*time.Second, "the fleet's day under 2 s")
	l.want(memory < 300*mebibyte, "under 300 MiB")
	return nil
}

// copiedRecords applies a cluster on each cloud, and copies their records under the names of a fleet.
func (b *bench) copiedRecords(ctx context.Context, size int) ([]record.Record, error) {
	s, err := b.mixed(even, len(even), simulated, sim.Options{})
	if err != nil {
		return nil, err
	}
	if _, err := s.apply(ctx).wait(); err != nil {
		return nil, err
	}
	command := s.start(ctx, "state", "export")
	if _, err := command.wait(); err != nil {
		return nil, err
	}
	var export record.Export
	if err := json.Unmarshal(command.stdout.Bytes(), &export); err != nil {
		return nil, err
	}
	copies := make([]record.Record, size)
	for i := range copies {
		rec := export.Records[i%len(export.Records)]
		rec.Name = fmt.Sprintf("%s-%04d", rec.Spec.Spec.Cloud, i)
		rec.Spec.Metadata.Name = rec.Name
		copies[i] = rec
	}
	return copies, nil
}

// timeEvents fails unless each run shows so many events.
func (s *slipway) timeEvents(ctx context.Context, want int, args ...string) (cost, error) {
	return median(func() (cost, error) {
		command := s.start(ctx, append([]string{"events", "-o", "json"}, args...)...)
		took, err := command.wait()
		if err != nil {
			return took, err
		}
		var shown struct{ Events []json.RawMessage }
		if err = json.Unmarshal(command.stdout.Bytes(), &shown); err == nil && len(shown.Events) != want {
			err = fmt.Errorf("events %v showed %d, not %d", args, len(shown.Events), want)
		}
		return took, err
	})
}

// yearOfEvents gives each cluster jobs at random times, each of which changes three fields.
func yearOfEvents(records []record.Record, seed uint64) (events []record.Event) {
	random, now := rand.New(rand.NewPCG(seed, 0)), time.Now().UTC()
	id := func() string { return fmt.Sprintf("%016x%016x", random.Uint64(), random.Uint64()) }
	for i := range len(records) * eventsPerCluster / 2 {
		rec, number := &records[i%len(records)], i/len(records)+1
		event := record.Event{
			Cluster: rec.Name, Cloud: rec.Spec.Spec.Cloud, Region: rec.Spec.Spec.Region,
			Account: "production", Labels: map[string]string{"env": "prod", "team": fmt.Sprint("team-", i%40)},
			State: record.StateReady, By: "ci@runner", Reason: fmt.Sprint("change ", random.IntN(1e5)),
			Time:    now.Add(-time.Hour - time.Duration(random.Int64N(int64(365*day)))),
			Message: fmt.Sprintf("apply #%d: update pool/web (sizePerZone 2 -> 3, labels.tier 2 -> 3)", number),
			Job:     &record.EventJob{Number: number, Kind: record.Apply, Asked: "apply", RunID: id(), ClusterRunID: id()},
		}
		for _, field := range []string{"sizePerZone", "labels.tier", "tags.cost-center"} {
			event.Changes = append(event.Changes, record.EventChange{
				Step: "pool/web", Action: record.Update, Field: field,
				From: fmt.Append(nil, random.IntN(100)), To: fmt.Append(nil, random.IntN(100)),
			})
		}
		for _, kind := range []record.EventType{record.JobStarted, record.JobSucceeded} {
			event.ID, event.Type, event.Time = record.EventID(kind, id()), kind, event.Time.Add(20*time.Minute)
			events = append(events, event)
		}
	}
	slices.SortFunc(events, func(a, b record.Event) int { return a.Time.Compare(b.Time) })
	return events
}
