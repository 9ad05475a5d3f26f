// Package worker wires Slipway together: it finds or hosts a Temporal engine,
// and runs the workflows and activities on it with the clouds' adapters.
package worker

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"go.uber.org/zap"
)

// Config says which engine to use and how to run its workers. Its strings come
// from flags: an empty one falls back on its variable, and then on its default.
type Config struct {
	StateDir, Accounts string
	// Address or Profile, or TEMPORAL_ADDRESS or TEMPORAL_PROFILE, selects an existing Temporal.
	Address, Profile, Namespace string
	// Listen and UIListen are loopback addresses for an engine that this process hosts.
	Listen, UIListen string
	// MetricsListen is where /healthz and /metrics are served. Empty serves neither.
	MetricsListen string
	// MetricsLabels are the keys, separated by commas, of the labels that a cluster's series carry.
	MetricsLabels string
	// TraceHTTP is a file that gets each request of this process to a cloud, with its reply and without secrets.
	TraceHTTP string
	// Workers is how many processes divide each account's budget.
	Workers int
	Version string
	Logger  *zap.Logger
	Host    Host
}

// Role is what a command wants of the engine.
type Role int

const (
	// Reader changes no cloud. Cancel, pause and resume are readers too.
	Reader Role = iota
	// Writer starts jobs and follows them.
	Writer
	// Detacher is a Writer that leaves its jobs running.
	Detacher
	// Server hosts the engine until it is closed.
	Server
	// Lister is a Reader that needs no worker.
	Lister
)

// ErrBusy is wrapped by Connect when the engine cannot take the role now.
var ErrBusy = errors.New("the engine is busy")

// StateDir resolves the state directory. It creates nothing.
func StateDir(flag string) (string, error) {
	if dir := cmp.Or(flag, os.Getenv("SLIPWAY_STATE_DIR")); dir != "" {
		return filepath.Abs(dir)
	}
	parent, err := userStateDir()
	if err != nil {
		return "", fmt.Errorf("there is no default state directory (%w); give --state-dir or SLIPWAY_STATE_DIR", err)
	}
	return filepath.Join(parent, "slipway"), nil
}

func userStateDir() (string, error) {
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return dir, nil
	}
	switch runtime.GOOS {
	case "windows":
		return os.UserCacheDir() // %LocalAppData%, which does not roam
	case "darwin":
		return os.UserConfigDir()
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "state"), err
}

// accountsFile is empty if none was named and the default one does not exist.
func (c Config) accountsFile() string {
	if path := cmp.Or(c.Accounts, os.Getenv("SLIPWAY_ACCOUNTS")); path != "" {
		return path
	}
	dir, err := os.UserConfigDir()
	if err != nil {
		return ""
	}
	path := filepath.Join(dir, "slipway", "accounts.yaml")
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return ""
	}
	return path
}

// accountsPath names the accounts file in a way that processes can compare.
func (c Config) accountsPath() string {
	path := c.accountsFile()
	if absolute, err := filepath.Abs(path); path != "" && err == nil {
		return absolute
	}
	return cmp.Or(path, noAccounts)
}

const noAccounts = "no accounts file"

func (c Config) logger() *zap.Logger { return cmp.Or(c.Logger, zap.NewNop()) }
