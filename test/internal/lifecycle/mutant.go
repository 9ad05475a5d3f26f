package lifecycle

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/test/internal/cli"
)

// Mutant is the product with one safeguard cut out. The product has no switch for that.
type Mutant struct{ Name, File, Old, New string }

// Source returns the mutant's file.
func (m Mutant) Source(t *testing.T) []byte {
	source, err := os.ReadFile(cli.Path(m.File))
	require.NoError(t, err)
	require.Equal(t, 1, strings.Count(string(source), m.Old),
		"the mutant %s needs %s to hold this once: %s", m.Name, m.File, m.Old)
	return []byte(strings.Replace(string(source), m.Old, m.New, 1))
}

// Build runs a go command, such as build or test -c, on the mutant's source, and returns the path of the binary.
func (m Mutant) Build(t *testing.T, command string, args ...string) string {
	dir := t.TempDir()
	source, overlay := filepath.Join(dir, "mutant.go"), filepath.Join(dir, "overlay.json")
	replace, err := json.Marshal(struct{ Replace map[string]string }{map[string]string{cli.Path(m.File): source}})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(source, m.Source(t), 0o600))
	require.NoError(t, os.WriteFile(overlay, replace, 0o600))

	binary := filepath.Join(dir, "slipway")
	flags := []string{command, "-ldflags=-s -w", "-overlay", overlay, "-o", binary}
	build := exec.Command("go", slices.Concat(flags, args)...)
	build.Dir = cli.Path()
	output, err := build.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return binary
}
