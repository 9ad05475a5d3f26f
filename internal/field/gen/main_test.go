package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/internal/field"
)

func TestGeneratedFilesAreFresh(t *testing.T) {
	const root = "../../.."
	files, err := generate(root)
	require.NoError(t, err)
	for name, want := range files {
		have, err := os.ReadFile(filepath.Join(root, name))
		require.NoError(t, err)
		assert.Equal(t, string(want), string(have), "%s is stale: run go generate ./spec", name)
	}
}

func TestComments(t *testing.T) {
	prose, markers := splitComment("Size is\n1 + 1.\n+api=a.b +note=two words +once\n+pattern=^a+b$\n")
	assert.Equal(t, "Size is 1 + 1.", prose)
	assert.Equal(t, []string{"api=a.b", "note=two words", "once", "pattern=^a+b$"}, markers)

	assert.Equal(t, []field.Mapping{
		{Field: "pool.tags", Doc: "At most eight.", Markers: []string{"api=tags", "maxItems=8"}},
		{Field: "pool.version", Markers: []string{}},
	}, mappingsIn("Shared fields.\n+field=pool.tags +api=tags\n+maxItems=8\nAt most eight.\n+field=pool.version\n"))
}
