package record

import (
	"time"

	"github.com/slipway/slipway/cloud"
)

// Freezes reports whether there is a freeze in force.
func (p *Pause) Freezes(now time.Time) bool { return p.Holds(now) && p.Freeze }

// Frozen is the refusal that a freeze makes.
func (p *Pause) Frozen(name string) *cloud.Error {
	message := "frozen by " + p.By
	if !p.Until.IsZero() {
		message += " until " + p.Until.UTC().Format(time.RFC3339)
	}
	if p.Reason != "" {
		message += ": " + p.Reason
	}
	return Refusal(CodeFrozen, "%s", message).WithHint(
		"add --ignore-freeze to go ahead all the same, or end the freeze with `slipway resume %s`", name)
}
