package e2e

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud/sim"
)

func TestTraceHTTP(t *testing.T) {
	s := newSite(t, sim.Options{Speed: fast})
	file, path := s.file(small(t, "vkcs", "shop")), filepath.Join(t.TempDir(), "trace.jsonl")
	require.NoError(t, os.WriteFile(path, []byte("earlier\n"), 0o644))

	s.Run("plan", "-f", file, "--trace-http", path).Expect(0)
	trace, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Regexp(t, `^earlier\n.*"url":"https://infra.mail.ru:5000/v3/auth/tokens".*"status":201`, string(trace))
	assert.NotContains(t, string(trace), sim.Env("vkcs")["OS_PASSWORD"])
	if info, err := os.Stat(path); assert.NoError(t, err) && runtime.GOOS != "windows" {
		assert.Equal(t, os.FileMode(0o600), info.Mode())
	}

	refused := s.Run("plan", "-f", file, "--trace-http", filepath.Join(path, "below"))
	assert.Contains(t, refused.Expect(1).Stderr, "--trace-http")
	s.Serve()
	assert.Contains(t, s.Run("plan", "-f", file, "--trace-http", path).Expect(0).Stderr, "another process calls the clouds")
}
