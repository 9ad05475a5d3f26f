package engine

import (
	"cmp"
	"strings"
	"time"

	"go.temporal.io/api/workflow/v1"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/step"
)

const (
	// longWait is how long a step may wait for one thing, with no fault reported, before it counts as stuck.
	longWait = 30 * time.Minute
	// longDrain is that for a drain, which a disruption budget may hold for good.
	longDrain = 5 * time.Minute
	// fewFailures in a row are an ordinary day in a cloud.
	fewFailures = 2
)

// Stuck is a step of a running job that gets nowhere.
type Stuck struct {
	// Step is its id, or Planning.
	Step  string    `json:"step"`
	Since time.Time `json:"since"`
	// Waiting says what for.
	Waiting string `json:"waiting,omitempty"`
	// Error is what the cloud lacks or answers. It is nil for a wait that is only long.
	Error *cloud.Error `json:"error,omitempty"`
}

// stuckIn returns the step that has been stuck for longest, or nil. One that has a cause comes first.
func stuckIn(activities []*workflow.PendingActivityInfo, jobStarted, now time.Time) (worst *Stuck) {
	for _, pending := range activities {
		if stuck := stuckOn(pending, jobStarted, now); stuck != nil && (worst == nil || stuck.worseThan(worst)) {
			worst = stuck
		}
	}
	return worst
}

func (s *Stuck) worseThan(other *Stuck) bool {
	if (s.Error == nil) != (other.Error == nil) {
		return s.Error != nil
	}
	return s.Since.Before(other.Since)
}

func stuckOn(pending *workflow.PendingActivityInfo, jobStarted, now time.Time) *Stuck {
	var progress step.Progress
	readHeartbeat(pending, &progress) // without one, the last attempt is all there is to go by
	stuck := &Stuck{Waiting: progress.Waiting, Since: cmp.Or(progress.Since, jobStarted)}
	stuck.Step, _, _ = strings.Cut(pending.GetActivityId(), "#")

	patience := longWait
	if progress.AwaitsDrain() {
		patience = longDrain
	}
	switch last := attemptOf(pending).Error; {
	case progress.AwaitsWindow():
		return nil
	case last != nil && last.Class == cloud.Parked:
		stuck.Error = last
	case progress.Stall != nil:
		stuck.Error = progress.Stall
	case progress.Streak > fewFailures:
		stuck.Error = progress.LastRetry
	case progress.Since.IsZero() || now.Sub(progress.Since) < patience:
		return nil
	}
	return stuck
}
