package starter

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// manual returns the text of the README and of each page, by its path.
func manual(t *testing.T) map[string]string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join("..", "docs", "*.md"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	pages := map[string]string{}
	for _, path := range append(paths, filepath.Join("..", "README.md")) {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		pages[path] = string(text)
	}
	return pages
}

func TestDocsExamplesUseCommandsAndFlagsThatExist(t *testing.T) {
	// An example ends where the shell takes over, at a comment, a pipe or a redirection.
	example := regexp.MustCompile(`(?m)^(?:\$ )?slipway ([^#|>&\n]+)`)
	r, seen := newRig(t), 0
	for path, text := range manual(t) {
		for _, match := range example.FindAllStringSubmatch(text, -1) {
			command, args, err := r.newApp().rootCommand().Find(strings.Fields(match[1]))
			require.NoError(t, err, "%s: %s", path, match[0])
			assert.False(t, command.HasSubCommands() && command.Name() != "sim", "%s: %s", path, match[0])
			assert.NoError(t, command.ParseFlags(args), "%s: %s", path, match[0])
			seen++
		}
	}
	assert.Positive(t, seen)
}

func TestDocsLinksLeadSomewhere(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`)
	heading, punctuation := regexp.MustCompile(`(?m)^#+ (.+)$`), regexp.MustCompile(`[^\w -]`)
	pages := manual(t)
	for path, text := range pages {
		for _, match := range link.FindAllStringSubmatch(text, -1) {
			target, anchor := path, match[2]
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(path), match[1])
			}
			_, err := os.Stat(target)
			assert.NoError(t, err, path)
			page, known := pages[target]
			if anchor == "" || !known {
				continue
			}
			var anchors []string
			for _, title := range heading.FindAllStringSubmatch(page, -1) {
				words := punctuation.ReplaceAllString(strings.ToLower(title[1]), "")
				anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
			}
			assert.Contains(t, anchors, anchor, "%s links to %s", path, target)
		}
	}
}
