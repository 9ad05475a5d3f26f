package worker_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/slipway/slipway/worker"
)

func TestADirectoryIsNotMadePrivateInSilence(t *testing.T) {
	config := newConfig(t)
	others := filepath.Join(config.StateDir, "others")
	require.NoError(t, os.MkdirAll(others, 0o700))
	require.NoError(t, os.Chmod(config.StateDir, fs.ModeSticky|0o777))
	assert.ErrorContains(t, refusal(t, config, worker.Lister), "it is shared with other users")
	info, err := os.Stat(config.StateDir)
	require.NoError(t, err)
	assert.Equal(t, fs.ModeDir|fs.ModeSticky|0o777, info.Mode())

	require.NoError(t, os.Remove(others))
	warnings := connect(t, config, worker.Lister).Warnings
	require.Len(t, warnings, 1)
	assert.Contains(t, warnings[0], "its mode is now 0700; it was 0777")
}

func TestServeLosesItsDirectory(t *testing.T) {
	config := newConfig(t)
	core, logs := observer.New(zap.ErrorLevel)
	logging := config
	logging.Logger = zap.New(core)
	old := connect(t, logging, worker.Server)

	elsewhere := config
	elsewhere.Accounts = filepath.Join(t.TempDir(), "accounts.yaml")
	guest := connect(t, elsewhere, worker.Reader)
	require.Len(t, guest.Warnings, 1)
	assert.Contains(t, guest.Warnings[0], "runs this engine with no accounts file, so "+elsewhere.Accounts)

	// To the engine and its guests, a directory that is gone is as a full one.
	require.NoError(t, os.RemoveAll(config.StateDir))
	require.Eventually(t, func() bool {
		_, err := ask(guest).Record(t.Context(), "shop")
		return err != nil && logs.FilterMessageSnippet("No job can go on").Len() == 1
	}, patience, moment)
	_, err := ask(guest).Record(t.Context(), "shop")
	assert.ErrorContains(t, err, "cannot write to the state directory "+config.StateDir)

	connect(t, config, worker.Server)
	require.NoError(t, old.Close(t.Context()))
	for _, name := range []string{"host.json", "sim.url", worker.ProfileFile} {
		assert.FileExists(t, filepath.Join(config.StateDir, name), "it is the next engine's")
	}
}
