package starter

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/starter/internal/stored"
)

func TestUnusableStateIsAnErrorOfItsFile(t *testing.T) {
	r, dir := newRig(t), t.TempDir()
	state := filepath.Join(dir, "terraform.tfstate")
	require.NoError(t, os.WriteFile(state, []byte("not a state"), 0o600))
	ran := r.run("import", "terraform", state, "--account", "sim", "--out", dir, "-o", "json")
	assert.Equal(t, stored.CodeFile, ran.expect(1).report().Error.Code)
}
