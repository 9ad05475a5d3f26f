package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud/sim"
	"github.com/slipway/slipway/test/internal/cli"
)

func TestTheDocumentedPipelineBuildsTheExampleFleet(t *testing.T) {
	s := newSite(t, sim.Options{Speed: fast})
	require.NoError(t, os.CopyFS(filepath.Join(s.Dir, "fleet"), os.DirFS(cli.Path("examples/fleet"))))
	page, err := os.ReadFile(cli.Path("docs/fleets.md"))
	require.NoError(t, err)
	_, pipeline, _ := strings.Cut(string(page), "## A pull-request pipeline\n")

	written := map[string]string{}
	for line := range strings.Lines(pipeline) {
		if command, ok := strings.CutPrefix(strings.TrimSpace(line), "slipway "); ok {
			args, file, _ := strings.Cut(command, " > ")
			written[file] = s.Run(strings.Fields(args)...).Expect(0).Stdout
		}
	}
	assert.Contains(t, written["comment.md"], "18 of 18 clusters to change")
	s.requireBuilt(load(t, cli.Path("examples/fleet"))...)
	s.Run("plan", "-f", "fleet", "--detailed-exitcode").Expect(0)
}
