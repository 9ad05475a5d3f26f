package activities

import (
	"context"
	"hash/crc32"
	"slices"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"

	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// schedule makes, replaces or removes a cluster's schedule. It never updates
// one: an update waits on the server's scheduler, and a short-lived engine has none.
func (a *Activities) schedule(ctx context.Context, want record.Schedule) error {
	var reconcile *spec.Reconcile
	if want.Every > 0 {
		rec, err := a.engine().Record(ctx, want.Name)
		if err != nil {
			return err
		}
		reconcile = rec.Spec.Spec.Reconcile
	}
	return a.replaceSchedule(ctx, want, reconcile)
}

func (a *Activities) replaceSchedule(ctx context.Context, want record.Schedule, reconcile *spec.Reconcile) error {
	schedules := a.Temporal.ScheduleClient()
	err := unlessGone(schedules.GetHandle(ctx, record.ScheduleID(want.Name)).Delete(ctx))
	if err == nil && want.Every > 0 {
		_, err = schedules.Create(ctx, scheduleOptions(want, reconcile))
	}
	return err
}

// unschedule removes a schedule that has outlived its spec, as when the record's workflow was
// terminated. A job may have made a new one meanwhile, so the record has the last word.
func (a *Activities) unschedule(ctx context.Context, name string) error {
	if err := a.schedule(ctx, record.Schedule{Name: name}); err != nil {
		return err
	}
	rec, err := a.engine().Record(ctx, name)
	if err != nil || rec.Interval() == 0 {
		return err
	}
	return a.replaceSchedule(ctx, record.Schedule{Name: name, Every: rec.Interval()}, rec.Spec.Spec.Reconcile)
}

func scheduleOptions(want record.Schedule, reconcile *spec.Reconcile) client.ScheduleOptions {
	const (
		// leastCatchUp is the least that Temporal takes.
		leastCatchUp = 10 * time.Second
		// No tick starts while the last one runs, so one that is stuck must end.
		longestTick = 30 * time.Minute
	)
	every := time.Duration(want.Every).Truncate(time.Second)
	// Intervals count from the epoch, so each cluster gets a place of its own in them.
	place := time.Duration(crc32.ChecksumIEEE([]byte(want.Name))) * time.Second
	times := client.ScheduleSpec{Intervals: []client.ScheduleIntervalSpec{{Every: every, Offset: place % every}}}
	if reconcile != nil && reconcile.Mode == spec.Repair && reconcile.Window != nil {
		times.Calendars, times.TimeZoneName = openings(*reconcile.Window, place), reconcile.Window.TimeZone
	}
	return client.ScheduleOptions{
		ID:            record.ScheduleID(want.Name),
		Spec:          times,
		Overlap:       enums.SCHEDULE_OVERLAP_POLICY_SKIP,
		CatchupWindow: max(every, leastCatchUp), // a late tick runs unless the next is due
		Note:          "Kept by Slipway from the cluster's reconcile block. Use slipway pause to hold repair.",
		Action: &client.ScheduleWorkflowAction{
			ID: record.ScheduleID(want.Name), Workflow: record.ReconcileWorkflow,
			Args:      []any{record.Tick{Name: want.Name}},
			TaskQueue: record.Queue, WorkflowExecutionTimeout: longestTick, StaticSummary: "Check " + want.Name,
		},
	}
}

// openings are checks that fall inside a window whatever the interval: one in its first minutes, at the cluster's
// own place, and one an hour later, for the day on which the clocks skip the first.
func openings(window spec.Window, place time.Duration) (calendars []client.ScheduleCalendarSpec) {
	const day, spread = 24 * time.Hour, 5 * time.Minute
	start := sinceMidnight(window.Start)
	length := (sinceMidnight(window.End)-start+day-1)%day + 1
	for _, after := range []time.Duration{0, time.Hour} {
		after += time.Second + place%min(length/4, spread)
		if after >= length {
			break
		}
		at := time.Time{}.Add(start + after)
		calendar := client.ScheduleCalendarSpec{
			Hour:   []client.ScheduleRange{{Start: at.Hour()}},
			Minute: []client.ScheduleRange{{Start: at.Minute()}},
			Second: []client.ScheduleRange{{Start: at.Second()}},
		}
		for _, name := range window.Days {
			weekday := slices.Index(weekdays, name) + int((start+after)/day)
			calendar.DayOfWeek = append(calendar.DayOfWeek, client.ScheduleRange{Start: weekday % len(weekdays)})
		}
		calendars = append(calendars, calendar)
	}
	return calendars
}

// weekdays are in Temporal's order.
var weekdays = []string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}

func sinceMidnight(clock string) time.Duration {
	length, _ := time.ParseDuration(strings.Replace(clock, ":", "h", 1) + "m") // the spec was validated
	return length
}
