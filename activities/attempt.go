package activities

import (
	"context"
	"errors"
	"runtime/debug"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/failure"
	"github.com/slipway/slipway/internal/step"
)

// attempt is one try of an activity that retries under a deadline of its own,
// and hands its progress from try to try in its heartbeat.
type attempt struct {
	*heartbeat[step.Progress]
	progress *step.Progress
	began    time.Time
	// booked is the time up to which the attempt's running has been counted.
	booked time.Time
}

// resume takes up the progress of the last try, if there was one. The caller stops the attempt.
func (a *Activities) resume(ctx context.Context, progress *step.Progress) (context.Context, *attempt) {
	var last step.Progress
	if activity.GetHeartbeatDetails(ctx, &last) == nil {
		*progress = last
	}
	now := time.Now()
	progress.Resume(now)
	ctx, heartbeat := a.beat(ctx, *progress)
	return ctx, &attempt{heartbeat: heartbeat, progress: progress, began: now, booked: now}
}

// Ran returns how long the attempt has run since it was last asked.
func (t *attempt) Ran() time.Duration {
	since := t.booked
	t.booked = time.Now()
	return t.booked.Sub(since)
}

// try runs work, and takes a panic for a failure whose outcome is unknown. Vendors' SDKs panic on some replies.
func (t *attempt) try(ctx context.Context, work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			activity.GetLogger(ctx).Error("An attempt panicked", "stack", string(debug.Stack()))
			t.progress.Doubt(time.Now())
			err = cloud.Errorf(cloud.Transient, "the adapter panicked; the worker's log has its stack")
		}
	}()
	return work()
}

// failed turns an error into what Temporal should do next.
func (t *attempt) failed(ctx context.Context, err error, timing cloud.Timing) error {
	cause, pause := t.judge(ctx, err, timing)
	return t.finish(ctx, cause, pause)
}

// judge books an error in the progress. A pause of zero means that there is no retry.
func (t *attempt) judge(ctx context.Context, err error, timing cloud.Timing) (cause *cloud.Error, pause time.Duration) {
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		err = cloud.Errorf(cloud.Waiting, "%v", context.Cause(ctx))
	}
	return t.progress.Retry(err, timing, t.Ran())
}

// finish leaves the progress for the job or for the next attempt, and returns the activity's error.
func (t *attempt) finish(ctx context.Context, cause *cloud.Error, pause time.Duration) error {
	if pause == 0 {
		return failure.Final(cause, t.progress)
	}
	if cause.Class != cloud.Waiting {
		tags := map[string]string{"class": string(cause.Class)}
		activity.GetMetricsHandler(ctx).WithTags(tags).Counter("slipway_retries_total").Inc(1)
		activity.GetLogger(ctx).Info("Retrying",
			"class", cause.Class, "cause", cause.Error(), "requestId", cause.RequestID, "pause", pause)
	}
	t.keep(*t.progress)
	_, _ = t.send(context.WithoutCancel(ctx)) // failing that, the next attempt goes on from an earlier heartbeat
	return retry(cause, pause)
}

// retry is the error that has Temporal run an activity again. The web UI shows its type and message.
func retry(cause *cloud.Error, pause time.Duration) error {
	return temporal.NewApplicationErrorWithOptions(cause.Error(), string(cause.Class), temporal.ApplicationErrorOptions{
		Details: []any{cause}, NextRetryDelay: pause, Category: temporal.ApplicationErrorCategoryBenign,
	})
}
