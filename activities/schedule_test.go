package activities

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"

	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// scheduler is a Temporal with one schedule, which answers queries with its records in turn.
type scheduler struct {
	heartbeats
	records   []record.Record
	scheduled bool
}

type (
	schedules struct {
		client.ScheduleClient
		of *scheduler
	}
	scheduleHandle struct {
		client.ScheduleHandle
		of *scheduler
	}
)

func (s *scheduler) QueryWorkflowWithOptions(context.Context, *client.QueryWorkflowWithOptionsRequest) (*client.QueryWorkflowWithOptionsResponse, error) {
	payloads, err := converter.GetDefaultDataConverter().ToPayloads(s.records[0])
	s.records = s.records[1:]
	return &client.QueryWorkflowWithOptionsResponse{QueryResult: client.NewValue(payloads)}, err
}

func (s *scheduler) ScheduleClient() client.ScheduleClient { return schedules{of: s} }

func (s schedules) GetHandle(context.Context, string) client.ScheduleHandle {
	return scheduleHandle{of: s.of}
}

func (s schedules) Create(context.Context, client.ScheduleOptions) (client.ScheduleHandle, error) {
	s.of.scheduled = true
	return scheduleHandle{of: s.of}, nil
}

func (h scheduleHandle) Delete(context.Context) error {
	h.of.scheduled = false
	return nil
}

func TestATickRemovesAScheduleThatNoSpecAsksFor(t *testing.T) {
	gone, applied := record.Record{Name: "shop"}, record.Record{Name: "shop", Revision: 1}
	applied.Spec.Spec.Reconcile = &spec.Reconcile{Every: spec.Duration(time.Minute)}
	for _, meanwhile := range []record.Record{gone, applied} {
		server := &scheduler{records: []record.Record{gone, meanwhile}, scheduled: true}
		require.NoError(t, inActivity(nil, func(ctx context.Context) error {
			_, err := (&Activities{Temporal: server}).check(ctx, record.Tick{Name: "shop"})
			return err
		}))
		require.Equal(t, meanwhile.Exists(), server.scheduled)
	}
}

func TestACheckFallsInEveryWindow(t *testing.T) {
	for _, window := range []spec.Window{
		{Start: "02:00", End: "05:00"},
		{Start: "02:00", End: "02:01"},
		{Start: "00:00", End: "24:00", Days: []string{"mon"}},
		{Start: "23:59", End: "03:00", Days: []string{"sat", "tue"}},
	} {
		window.TimeZone = "UTC"
		for name := range strings.FieldsSeq("a b c d e f g h") {
			reconcile := &spec.Reconcile{Every: spec.Duration(24 * time.Hour), Mode: spec.Repair, Window: &window}
			options := scheduleOptions(record.Schedule{Name: name, Every: reconcile.Every}, reconcile)
			require.Equal(t, 24*time.Hour, options.CatchupWindow, "a late tick is not dropped")
			require.Equal(t, "UTC", options.Spec.TimeZoneName)
			require.NotEmpty(t, options.Spec.Calendars)
			for _, calendar := range options.Spec.Calendars {
				require.Len(t, calendar.DayOfWeek, len(window.Days))
				days := calendar.DayOfWeek
				if days == nil {
					days = []client.ScheduleRange{{}}
				}
				for _, day := range days {
					const aSunday = 7
					at := time.Date(2026, time.June, aSunday+day.Start,
						calendar.Hour[0].Start, calendar.Minute[0].Start, calendar.Second[0].Start, 0, time.UTC)
					_, open := window.OpenUntil(at)
					require.True(t, open, "%s is outside %v", at, window)
				}
			}
		}
	}
}
