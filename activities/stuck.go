package activities

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/slipway/slipway/internal/event"
	"github.com/slipway/slipway/internal/step"
	"github.com/slipway/slipway/record"
)

// tellIfStuck logs job.stuck for a step that has gone too long without progress. That time leaves out
// maintenance windows, outages and engines that did not run. All of a job's steps give the event the same id.
func (t *stepAttempt) tellIfStuck(progress *step.Progress) {
	if progress.Stuck || progress.Spent <= t.timing.StuckAfter() || t.activities.Events == nil {
		return
	}
	ctx, cancel := context.WithTimeout(t.ctx, 5*time.Second)
	defer cancel()
	rec, err := t.activities.engine().Record(ctx, t.cluster)
	if err == nil && rec.Running != nil {
		stuck := stuckEvent(rec, t.info.WorkflowExecution.RunID, t.stepID, *progress)
		progress.Stuck = t.activities.Events.Append(ctx, stuck) == nil // or else the next look tries again
	}
}

func stuckEvent(rec record.Record, runID, stepID string, progress step.Progress) record.Event {
	cause := cmp.Or(progress.Stall, progress.FailedWrite)
	if cause == nil && progress.Streak > 0 {
		cause = progress.LastRetry
	}
	why := "waiting for " + cmp.Or(progress.Waiting, "the cloud")
	if cause != nil {
		why = strings.TrimSuffix(cause.Error(), ".")
	}
	job := *rec.Running
	job.RunID = runID
	stuck := event.ByJob(event.About(rec.Summary()), record.JobStuck, job)
	stuck.ID, stuck.Time, stuck.Error = record.EventID(record.JobStuck, runID), time.Now().UTC(), cause
	stuck.Message = fmt.Sprintf("%s; %s has made no progress for %s",
		why, record.SubjectOf(stepID), progress.Spent.Round(time.Second))
	return stuck
}
