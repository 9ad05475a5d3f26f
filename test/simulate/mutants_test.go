package simulate

import (
	"testing"

	"github.com/slipway/slipway/test/internal/lifecycle"
)

// mutants has one for each rule that the simulation adds to the campaign's judge.
var mutants = map[lifecycle.Offence]lifecycle.Mutant{
	lifecycle.Unshown: {
		// A plan shows no field.
		Name: "shown-changes", File: "plan/show.go",
		Old: `func (s *Step) showAtMost(most int) {`,
		New: `func (s *Step) showAtMost(most int) { s.Changes = nil`,
	},
	lifecycle.Lost: {
		// A pool's successor does not get the labels that others had set.
		Name: "takeover", File: "plan/takeover.go",
		Old: `like.Labels[name] = value`,
		New: `_ = value`,
	},
	lifecycle.BrokenBudget: {
		// A node goes as soon as its pods have been asked to leave.
		Name: "drain", File: "internal/step/drain.go",
		Old: `s.in.Kube.Empty[node] = !slices`,
		New: `s.in.Kube.Empty[node] = true || !slices`,
	},
	lifecycle.SecretStored: {
		// The cloud's words leave the worker as they came.
		Name: "redaction", File: "internal/step/session.go",
		Old: `return s.conn.Scrub(failure)`,
		New: `return failure`,
	},
	lifecycle.Silent: {
		// A step does not say what it waits for.
		Name: "waiting", File: "internal/step/progress.go",
		Old: `p.Waiting = what`,
		New: `p.Waiting = ""`,
	},
}

func TestMutantsStillMatchTheSource(t *testing.T) {
	for _, m := range mutants {
		m.Source(t)
	}
}
