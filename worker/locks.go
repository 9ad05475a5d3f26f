package worker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/gofrs/flock"
)

// Commands share a state directory through OS file locks, which end with their
// process. A file that a killed host left behind therefore misleads nobody.
const (
	// hostLock is held by the host, from before its start until after its stop.
	hostLock = "host.lock"
	// openLock is held by the host while it takes guests. It vouches for noticeFile and ProfileFile.
	openLock = "open.lock"
	// guestLock is shared by the guests. Each takes it before it looks at openLock, so a host that has closed
	// sees them all.
	guestLock  = "guests.lock"
	noticeFile = "host.json"

	lockPoll = 20 * time.Millisecond
)

// stateDir is the path of a state directory.
type stateDir string

// notice is what a host says of itself.
type notice struct {
	PID     int    `json:"pid"`
	Writes  bool   `json:"writes"`
	Lasting bool   `json:"lasting"`
	UI      string `json:"ui,omitempty"`
	// Accounts is its Config.accountsPath. The first release does not say.
	Accounts string `json:"accounts,omitempty"`
	// Queue is the newest task queue that it serves. The first release left it out.
	Queue string `json:"queue,omitempty"`
}

func (d stateDir) path(name string) string { return filepath.Join(string(d), name) }

func (d stateDir) lock(name string) *flock.Flock { return flock.New(d.path(name)) }

func (d stateDir) unusable(err error) error {
	return fmt.Errorf("cannot use the state directory %s: %w", d, err)
}

// host returns the notice of a host that takes guests, or nil if there is none.
func (d stateDir) host() (*notice, error) {
	probe := d.lock(openLock)
	free, err := probe.TryRLock()
	if err != nil || free {
		return nil, errors.Join(err, probe.Unlock())
	}
	data, err := os.ReadFile(d.path(noticeFile))
	if errors.Is(err, fs.ErrNotExist) { // it has closed since
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var host notice
	return &host, json.Unmarshal(data, &host)
}

// open publishes a notice and takes guests, until the function that it returns is called.
func (d stateDir) open(ctx context.Context, host notice) (shut func() error, err error) {
	data, err := json.Marshal(host)
	if err != nil {
		return nil, err
	}
	if err := d.write(noticeFile, data); err != nil {
		return nil, err
	}
	lock := d.lock(openLock)
	if _, err := lock.TryLockContext(ctx, time.Millisecond); err != nil {
		return nil, err
	}
	return func() error { return errors.Join(lock.Unlock(), d.withdraw(noticeFile, data)) }, nil
}

// visit returns the notice of a host that will wait for leave to be called, or nil if no host takes guests.
func (d stateDir) visit(ctx context.Context) (host *notice, leave func() error, err error) {
	lock := d.lock(guestLock)
	if _, err := lock.TryRLockContext(ctx, time.Millisecond); err != nil {
		return nil, nil, err
	}
	host, err = d.host()
	if err != nil || host == nil {
		return nil, nil, errors.Join(err, lock.Unlock())
	}
	return host, lock.Unlock, nil
}

// awaitGuests returns when the last guest has left, or ctx is done.
func (d stateDir) awaitGuests(ctx context.Context) error {
	lock := d.lock(guestLock)
	if _, err := lock.TryLockContext(ctx, lockPoll); err != nil && ctx.Err() == nil {
		return err
	}
	return lock.Unlock()
}

// write replaces a file at once. The caller holds the lock that covers it.
func (d stateDir) write(name string, data []byte) error {
	draft := d.path(name + ".new")
	if err := os.WriteFile(draft, append(data, '\n'), 0o600); err != nil {
		return err
	}
	return os.Rename(draft, d.path(name))
}

// withdraw removes a file unless it is no longer the one written: the directory may have been deleted, and made anew.
func (d stateDir) withdraw(name string, written []byte) error {
	data, err := os.ReadFile(d.path(name))
	if err != nil || string(data) != string(written)+"\n" {
		return nil
	}
	return os.Remove(d.path(name))
}

// checkOwn refuses a directory that is shared as /tmp is, since a host makes its directory private.
func (d stateDir) checkOwn(mode fs.FileMode) error {
	if mode&fs.ModeSticky == 0 || mode&0o022 == 0 {
		return nil
	}
	entries, err := os.ReadDir(string(d))
	for _, entry := range entries {
		if !ownFile.MatchString(entry.Name()) {
			return fmt.Errorf("it is shared with other users, and holds %q; name a directory of its own", entry.Name())
		}
	}
	return err
}

var ownFile = regexp.MustCompile(`^(temporal\.|host\.|sim$|sim\.|slipway\.log|disk\.probe$|open\.lock$|guests\.lock$)`)
