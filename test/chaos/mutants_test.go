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
		New: `if move.Write = &write; false {`,
	},
	{
		// What appears while a create is unanswered is never taken for ours.
		Name: "intent", File: "plan/ownership.go",
		Old: `intent, open := in.Ledger.Intents[key]`,
		New: `intent, open := record.Intent{}, false`,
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
