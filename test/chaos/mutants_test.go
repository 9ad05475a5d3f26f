//go:build linux

package chaos

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/test/internal/cli"
)

// mutant is the product with one safeguard cut out. The product has no switch for that.
type mutant struct{ name, file, old, new string }

var mutants = []mutant{
	{
		// A step sends its write whatever the cloud shows.
		name: "look-before-write", file: "internal/step/run.go",
		old: `if move.Write == nil || idOf(*move.Write) != idOf(write) || s.held(*progress, move, looked) != "" {`,
		new: `if false {`,
	},
	{
		// What appears while a create is unanswered is never taken for ours.
		name: "intent", file: "internal/step/run.go",
		old: `if progress.Settled(s.Timing()).IsZero() {`,
		new: `if true {`,
	},
	{
		// The first answer of not-found is believed.
		name: "absence-check", file: "internal/step/find.go",
		old: `return f.prove(ctx, item, err)`,
		new: `return nil, nil`,
	},
}

func (m mutant) source(t *testing.T) []byte {
	source, err := os.ReadFile(cli.Path(m.file))
	require.NoError(t, err)
	require.Equal(t, 1, strings.Count(string(source), m.old), "the mutant %s needs %s to hold this once: %s", m.name, m.file, m.old)
	return []byte(strings.Replace(string(source), m.old, m.new, 1))
}

// build returns the path of the mutant's binary.
func (m mutant) build(t *testing.T) string {
	dir := t.TempDir()
	source, overlay, binary := filepath.Join(dir, "mutant.go"), filepath.Join(dir, "overlay.json"), filepath.Join(dir, "slipway")
	replace, err := json.Marshal(struct{ Replace map[string]string }{map[string]string{cli.Path(m.file): source}})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(source, m.source(t), 0o600))
	require.NoError(t, os.WriteFile(overlay, replace, 0o600))
	build := exec.Command("go", "build", "-ldflags=-s -w", "-overlay", overlay, "-o", binary, ".")
	build.Dir = cli.Path()
	output, err := build.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return binary
}

func TestMutantsStillMatchTheSource(t *testing.T) {
	for _, m := range mutants {
		m.source(t)
	}
}
