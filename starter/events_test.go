package starter

import (
	"context"
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/internal/event"
	"github.com/slipway/slipway/internal/eventlog"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/starter/internal/result"
)

func (r *rig) Events(_ context.Context, filter eventlog.Filter) ([]record.Event, eventlog.Position, error) {
	events := []record.Event{}
	for _, event := range r.events {
		if filter.Takes(event) {
			events = append(events, event)
		}
	}
	return events, 0, nil
}

func TestEventsAreFiltered(t *testing.T) {
	r := newRig(t)
	ago := func(days int) time.Time { return time.Now().Add(-time.Duration(days) * 24 * time.Hour) }
	prod := map[string]string{"env": "prod"}
	r.events = []record.Event{
		{ID: "a", Time: ago(40), Type: record.JobFailed, Cluster: "shop", Labels: prod},
		{ID: "b", Time: ago(20), Type: record.JobSucceeded, Cluster: "lab", Region: "eu-de"},
		{ID: "c", Time: ago(2), Type: record.ClusterDrifted, Cluster: "shop", Labels: prod},
		{ID: "d", Time: ago(0), Type: record.RolloutHalted, Rollout: "upgrade"},
	}
	for args, want := range map[string]string{
		"":                        "abcd",
		"shop":                    "ac",
		"gone":                    "",
		"-l env=prod":             "ac",
		"-l slipway-region=eu-de": "b",
		"--since 30d":             "bcd",
		"--since 1h":              "d",
		"--since " + ago(10).Format(time.DateOnly): "cd",
		"--type job":                "ab",
		"--type slipway.job.failed": "a",
		"--type job.failed,cluster.drifted --type rollout": "acd",
		"shop --since 30d --type job":                      "",
	} {
		var document result.Events
		stdout := r.run(strings.Fields("events -o json " + args)...).expect(0).stdout
		require.NoError(t, json.Unmarshal([]byte(stdout), &document))
		require.NotNil(t, document.Events, args)
		ids := ""
		for _, event := range document.Events {
			ids += event.ID
		}
		assert.Equal(t, want, ids, args)
	}
}

func TestEventsRefusesWhatItCannotMean(t *testing.T) {
	r := newRig(t)
	for args, want := range map[string]string{
		"a b":                          "one cluster's name",
		"--type job.fail":              "job.failed",
		"--since yesterday":            "30d",
		"--since 99999999999d":         "30d",
		"--set-retention 400":          "write days",
		"--set-retention 0d":           "write days",
		"shop --set-retention 30d":     "whole log",
		"--set-retention 30d --follow": "follow",
		"--reason why":                 "--set-retention",
	} {
		assert.Contains(t, r.run(strings.Fields("events "+args)...).expect(1).stderr, want, args)
	}
	r.hosted = true
	assert.Contains(t, r.run("events", "--follow").expect(3).stderr, "slipway serve")
}

func TestAnEventIsOneSafeLineWithItsCauseFirst(t *testing.T) {
	r := newRig(t)
	r.events = []record.Event{{
		ID: "a", Time: time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC), Type: record.JobFailed, Cluster: "shop",
		Message: "apply #2: no\nroom\x1b[2J", By: "ci", Reason: "sale", Overrides: []string{"ignore-window"},
		Changes: []record.EventChange{{
			Step: "pool/web", Action: record.Update, Field: "size", From: []byte("2"), To: []byte("3"),
			Outcome: record.Failed,
		}},
	}}
	line := `2030-01-02T03:04:05Z  job.failed         shop      apply #2: no room\x1b[2J  [ignore-window]  (by ci: sale)`
	assert.Equal(t, line+"\n", r.run("events").expect(0).stdout)
	assert.Equal(t, line+"\n    ~ update pool/web: size 2 -> 3 (failed)\n", r.run("events", "--full").expect(0).stdout)
}

func TestDocsListEveryEventTypeAndField(t *testing.T) {
	assert.ElementsMatch(t, constants(t, "EventType", "../record"), event.TypeNames(record.EventTypes()))
	assert.ElementsMatch(t, event.TypeNames(record.EventTypes()), column(t, "events.md", "Types", 0))
	assert.ElementsMatch(t, jsonFields(reflect.TypeFor[record.Event]()), column(t, "events.md", "An event", 0))
}
