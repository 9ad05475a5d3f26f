package activities

import (
	"context"
	"fmt"
	"hash/crc32"
	"time"

	"github.com/slipway/slipway/internal/step"
	"github.com/slipway/slipway/record"
)

const (
	// quietWait is how long a step may wait on a cloud that reports no fault before its job is told what for.
	quietWait = 30 * time.Second
	// fewRetries in a row tend to pass before anybody has looked.
	fewRetries = 2
)

// tellJob gives the job what its details in the web UI should say of this step: a workflow cannot read heartbeats.
// Each piece of news adds to the job's history, so the gaps between them double.
func (t *stepAttempt) tellJob(progress *step.Progress) {
	if t.info.TaskQueue != record.JobQueue {
		return // a job of the first release takes no news
	}
	shown, failing := progress.Shown, progress.Stall != nil || progress.Streak > fewRetries
	if progress.Stall != nil && progress.Streak == 0 && shown.Count > 0 {
		return // between two failures, which say more
	}
	if !failing && time.Since(t.began) < quietWait {
		return
	}
	digest := crc32.ChecksumIEEE(fmt.Append(nil, progress.Waiting, progress.LastRetry, progress.Retries))
	if digest == shown.Digest || time.Since(shown.At) < time.Duration(t.timing.Poll)<<min(shown.Count, 8) {
		return
	}

	ctx, cancel := context.WithTimeout(t.ctx, 5*time.Second)
	defer cancel()
	job, news := t.info.WorkflowExecution, step.News{Step: t.stepID, Activity: progress.Activity, Failing: failing}
	if t.temporal.SignalWorkflow(ctx, job.ID, job.RunID, step.NewsSignal, news) == nil {
		progress.Shown = step.Shown{Digest: digest, At: time.Now().UTC(), Count: shown.Count + 1}
	}
}
