package event

import (
	"fmt"
	"time"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/rollout"
	"github.com/slipway/slipway/record"
)

// Steered returns the event, without its id and time, of a command that a rollout is about to obey.
// A command that changes nothing has none.
func Steered(r *rollout.Rollout, command rollout.Command) (_ record.Event, changes bool) {
	e := record.Event{Rollout: r.Name, By: command.By, Reason: command.Reason}
	switch verb := command.Verb; {
	case verb == rollout.Begin && !r.Begun:
		e.Type, e.Message = record.RolloutStarted, fmt.Sprintf("clusters: %d, waves: %d", size(r), len(r.Waves))
	case verb == rollout.Approve:
		e.Type, e.Message = record.RolloutApproved, "wave "+r.Current().Name+" may begin"
	case verb == rollout.Pause && r.Pause == nil:
		e.Type, e.Message = record.RolloutPaused, "it starts no further job"
	case verb == rollout.Resume && r.Halts():
		e.Type, e.Message = record.RolloutResumed, "it retries what failed"
	case verb == rollout.Resume && r.Pause != nil:
		e.Type, e.Message = record.RolloutResumed, "it goes on"
	case verb == rollout.Abort && r.Abort == nil:
		e.Type, e.Message = record.RolloutAborted, passed(r)
	}
	return e, e.Type != ""
}

// Standing returns the event, without its time, of a rollout that waits, has halted or has succeeded.
// Its id stays the same for as long as that lasts, and is empty in any other state.
func Standing(r *rollout.Rollout) record.Event {
	e := record.Event{Rollout: r.Name, By: r.By}
	state, waiting := r.Status()
	switch {
	case state == rollout.Waiting && r.Begun:
		e.Type, e.Message = record.RolloutWaiting, "it waits for "+waiting
		e.ID = record.EventID(e.Type, r.ID, waiting)
	case state == rollout.Halted:
		var resumed time.Time // it can halt again only after a resume
		if r.Resume != nil {
			resumed = r.Resume.At
		}
		e.Type, e.Error = record.RolloutHalted, haltOf(r)
		e.ID, e.Message = record.EventID(e.Type, r.ID, resumed.Format(time.RFC3339Nano)), e.Error.Message
	case state == rollout.Succeeded:
		e.Type, e.Message = record.RolloutSucceeded, passed(r)
		e.ID = record.EventID(e.Type, r.ID)
	}
	return e
}

// haltOf gives the first failure as the cause.
func haltOf(r *rollout.Rollout) *cloud.Error {
	halt := cloud.Errorf(cloud.Transient, "%d failed, and maxFailures is %d", r.Count(rollout.Failed), r.MaxFailures).
		WithHint("`slipway rollout resume %[1]s` retries what failed, and `slipway rollout abort %[1]s` ends it", r.Name)
	for _, wave := range r.Waves {
		for _, c := range wave.Clusters {
			if c.Phase == rollout.Failed && c.Error != nil {
				halt.Class, halt.RequestID = c.Error.Class, c.Error.RequestID
				halt.Message = fmt.Sprintf("%s failed in wave %s: %s (%s)", c.Name, wave.Name, c.Error, halt.Message)
				return halt
			}
		}
	}
	return halt
}

func passed(r *rollout.Rollout) string {
	return fmt.Sprintf("%d/%d clusters passed", r.Count(rollout.Passed), size(r))
}

func size(r *rollout.Rollout) (clusters int) {
	for _, wave := range r.Waves {
		clusters += len(wave.Clusters)
	}
	return clusters
}
