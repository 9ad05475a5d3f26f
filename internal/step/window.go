package step

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/plan"
	"github.com/slipway/slipway/spec"
)

func isClosed(window *spec.Window) bool {
	_, open := window.OpenUntil(time.Now())
	return !open
}

const windowWait = "the maintenance window, "

// AwaitsWindow reports whether the step is waiting for its maintenance window, as it was told to.
func (p Progress) AwaitsWindow() bool { return strings.HasPrefix(p.Waiting, windowWait) }

// awaitWindow returns once the maintenance window is open. It calls no cloud, and costs the step none of its time.
func (s *Session) awaitWindow(ctx context.Context, task *Task, attempt Attempt) error {
	task.Progress.WaitFor(windowWait + describeWindow(*task.Step.Window))
	for isClosed(task.Step.Window) {
		if err := attempt.Report(task.Progress); err != nil {
			return err
		}
		if err := cloud.Sleep(ctx, time.Duration(s.Timing().Poll)); err != nil {
			attempt.Ran()
			return err
		}
	}
	attempt.Ran()
	return nil
}

func describeWindow(w spec.Window) string {
	days := "daily"
	if len(w.Days) > 0 {
		days = strings.Join(w.Days, ", ")
	}
	return fmt.Sprintf("%s from %s to %s in %s", days, w.Start, w.End, w.TimeZone)
}

// windowWarnings tells whoever is about to approve a plan that it would not run at once.
func windowWarnings(steps []plan.Step) []string {
	i := slices.IndexFunc(steps, func(step plan.Step) bool { return isClosed(step.Window) })
	if i < 0 {
		return nil
	}
	return []string{fmt.Sprintf("disruptive steps wait for the maintenance window, %s; --ignore-window takes them now",
		describeWindow(*steps[i].Window))}
}
