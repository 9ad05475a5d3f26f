package worker

import (
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnAPIKeyIsRotatedInItsProfile(t *testing.T) {
	file := filepath.Join(t.TempDir(), "temporal.toml")
	t.Setenv("TEMPORAL_CONFIG_FILE", file)
	synctest.Test(t, func(t *testing.T) {
		key := rotating("first", Config{Profile: "prod"}.loadAPIKey)
		for _, text := range []string{"[profile.prod]\napi_key = \"second\"\n", "[profile.prod]\napi_key = \"thi"} {
			require.NoError(t, os.WriteFile(file, []byte(text), 0o600))
			time.Sleep(apiKeyFresh)
			now, err := key(t.Context())
			require.NoError(t, err)
			assert.Equal(t, "second", now)
		}
	})
}
