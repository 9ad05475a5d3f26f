package rollout

import (
	"slices"
	"time"

	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// Opens returns when a request's maintenance window next opens, or zero if the request need not wait.
func Opens(request record.Request, now time.Time) time.Time {
	maintenance := request.Spec.Spec.Maintenance
	disrupts := slices.ContainsFunc(request.Approval.Steps, func(s record.Step) bool { return s.Disruptive })
	if maintenance == nil || !disrupts || request.IgnoreWindow || isOpen(maintenance.Window, now) {
		return time.Time{}
	}
	window := maintenance.Window
	// A window opens on its start's minute of a quarter of an hour, whatever the zone, or on
	// the quarter itself when the clocks skip its start.
	start, _ := time.Parse("15:04", window.Start) // it was validated
	const quarter, longest = 15 * time.Minute, 15 * 24 * time.Hour
	minute := time.Duration(start.Minute()) * time.Minute % quarter
	for at := now.Truncate(quarter); at.Sub(now) < longest; at = at.Add(quarter) {
		for _, opens := range slices.Compact([]time.Time{at, at.Add(minute)}) {
			if opens.After(now) && isOpen(window, opens) {
				return opens.UTC()
			}
		}
	}
	return now.Add(longest).UTC()
}

func isOpen(window *spec.Window, at time.Time) bool {
	_, open := window.OpenUntil(at)
	return open
}
