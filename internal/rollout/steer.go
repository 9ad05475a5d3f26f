package rollout

import (
	"github.com/slipway/slipway/cloud"
)

// Verb is a way to steer a rollout.
type Verb string

// The verbs. Begin is given by the command that has staged the specs.
const (
	Begin   Verb = "begin"
	Approve Verb = "approve"
	Pause   Verb = "pause"
	Resume  Verb = "resume"
	Abort   Verb = "abort"
)

// Command steers a rollout.
type Command struct {
	Verb Verb `json:"verb"`
	// ID, if set, is that of the only rollout that it is meant for.
	ID     string `json:"id,omitempty"`
	By     string `json:"by"`
	Reason string `json:"reason,omitempty"`
}

// Objection says why a command cannot be obeyed, or is nil.
func (r *Rollout) Objection(command Command) *cloud.Error {
	if command.ID != "" && command.ID != r.ID {
		return cloud.Errorf(cloud.Invalid, "another command has since begun a rollout named %s", r.Name)
	}
	if r.Abort != nil && command.Verb != Abort {
		return cloud.Errorf(cloud.Invalid, "the rollout %s was aborted by %s", r.Name, r.Abort.By)
	}
	switch command.Verb {
	case Begin, Pause, Resume, Abort:
		return nil
	case Approve:
		// Nobody approves a wave before they could see how those before it fared.
		if wave := r.Current(); wave != nil && wave.Gated() && r.Begun && !r.Halts() {
			return nil
		}
		return cloud.Errorf(cloud.Invalid, "no wave of the rollout %s is waiting for approval", r.Name).
			WithHint("`slipway rollout status %s` says what it waits for", r.Name)
	}
	return cloud.Errorf(cloud.Invalid, "this worker does not know how to %.80q a rollout", command.Verb)
}

// Obey carries out a command to which there is no objection.
func (r *Rollout) Obey(verb Verb, decision Decision) {
	switch verb {
	case Begin:
		r.Begun = true
	case Approve:
		r.Current().Approval = &decision
	case Pause:
		r.Pause = &decision
	case Resume:
		r.Pause, r.Resume = nil, &decision
		if r.Halts() {
			r.retryFailed()
		}
	case Abort:
		if r.Abort == nil {
			r.Abort = &decision
		}
	}
}

// retryFailed also has each soak begin again, since nobody looked during the halt.
func (r *Rollout) retryFailed() {
	for _, wave := range r.Waves {
		for i := range wave.Clusters {
			c := &wave.Clusters[i]
			c.Soaked = 0
			if c.Phase == Failed {
				c.Phase, c.Error = Queued, nil
				c.Attempt++
			}
		}
	}
}
