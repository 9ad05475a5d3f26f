//go:build linux

package chaos

import (
	"testing"

	"github.com/slipway/slipway/test/internal/lifecycle"
)

var mutants = []lifecycle.Mutant{
	{
		// A step sends its write whatever the cloud shows.
		Name: "look-before-write", File: "internal/step/run.go",
		Old: `if move.Write == nil || idOf(*move.Write) != idOf(write) || s.held(*progress, move, looked) != "" {`,
		New: `if false {`,
	},
	{
		// What appears while a create is unanswered is never taken for ours.
		Name: "intent", File: "internal/step/run.go",
		Old: `if progress.Settled(s.Timing()).IsZero() {`,
		New: `if true {`,
	},
	{
		// The first answer of not-found is believed.
		Name: "absence-check", File: "internal/step/find.go",
		Old: `return f.prove(ctx, item, err)`,
		New: `return nil, nil`,
	},
}

func TestMutantsStillMatchTheSource(t *testing.T) {
	for _, m := range mutants {
		m.Source(t)
	}
}
