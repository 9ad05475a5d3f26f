//go:build compat

package compat

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/test/internal/cli"
)

func TestNoExportedGoNameIsBroken(t *testing.T) {
	t.Parallel()
	var complaints strings.Builder
	released := filepath.Join(*release, "exported.api")
	command := exec.Command(*apidiff, "-m", "-incompatible", released, "github.com/slipway/slipway")
	command.Dir, command.Stderr = cli.Path(), &complaints
	breaks, err := command.Output()
	require.NoError(t, err, complaints.String())
	assert.Empty(t, string(breaks))
}

var (
	subcommandLine = regexp.MustCompile(`(?m)^([a-z]+)\t`)
	flagLine       = regexp.MustCompile(`(?m)^ +(?:(-\w), )?(--[a-z-]+)`)
)

// surface lists a command, its flags in both spellings, and the same for each command below it.
func surface(binary *cli.Env, command ...string) []string {
	name := strings.Join(command, " ")
	names := []string{name}
	help := binary.Run(append(slices.Clip(command), "--help")...).Expect(0).Stdout
	_, flags, _ := strings.Cut(help, "\nFlags:")
	for _, flag := range flagLine.FindAllStringSubmatch(flags, -1) {
		names = append(names, name+" "+flag[2])
		if flag[1] != "" {
			names = append(names, name+" "+flag[1]+" for "+flag[2])
		}
	}
	if !strings.Contains(help, "[command]") {
		return names
	}
	offered := binary.Run(slices.Concat([]string{"__complete"}, command, []string{""})...).Expect(0).Stdout
	for _, below := range subcommandLine.FindAllStringSubmatch(offered, -1) {
		names = append(names, surface(binary, append(slices.Clip(command), below[1])...)...)
	}
	return names
}

func TestNoCommandOrFlagIsGone(t *testing.T) {
	s := newSite(t)
	released := surface(s.old)
	require.Subset(t, released, []string{"apply -f for --file", "state export --out", "sim faults"})
	assert.Subset(t, surface(s.today), released)
}
