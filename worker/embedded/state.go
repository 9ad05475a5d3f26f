package embedded

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"

	"go.temporal.io/sdk/contrib/envconfig"

	"github.com/slipway/slipway/worker"
)

const (
	// draftSuffix marks a file that is not yet in place. The directory's lock makes a fixed name safe.
	draftSuffix = ".new"
	// headroom is the free space below which the server would retry its first writes for ever.
	headroom = 2 << 20
)

// state is the engine's part of the state directory.
type state struct {
	dir      string
	key      *key
	database database
	// profile is what publish wrote.
	profile []byte
}

// openState checks all that dir holds, and only then creates what it lacks.
func openState(ctx context.Context, dir string) (*state, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	s := &state{dir: dir, database: database{filepath.Join(dir, databaseFile)}}
	hasDatabase, err := s.database.check(ctx)
	if err != nil {
		return nil, err
	}
	s.key, err = loadKey(s.path(keyFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot read the key %s: %w; delete it and a new one is made, with nothing lost",
			s.path(keyFile), err)
	}
	if err := s.prepare(hasDatabase); err != nil {
		return nil, fmt.Errorf("cannot write to the state directory: %w", err)
	}
	return s, nil
}

func (s *state) prepare(hasDatabase bool) (err error) {
	probe := s.path("temporal.probe")
	if err := errors.Join(os.WriteFile(probe, make([]byte, headroom), 0o600), remove(probe)); err != nil {
		return err
	}
	if err := os.Chmod(s.dir, 0o700); err != nil {
		return err
	}
	if err := remove(s.path(worker.ProfileFile)); err != nil { // a killed host leaves its profile behind
		return err
	}
	if s.key == nil {
		s.key, err = createKey(s.path(keyFile))
	} else {
		err = os.Chmod(s.path(keyFile), 0o600)
	}
	if err != nil || hasDatabase {
		return err
	}
	return s.database.create()
}

func (s *state) path(name string) string { return filepath.Join(s.dir, name) }

// publish writes the client profile by which other commands join this engine.
func (s *state) publish(address netip.AddrPort) error {
	profiles := envconfig.ClientConfig{Profiles: map[string]*envconfig.ClientConfigProfile{
		envconfig.DefaultConfigFileProfile: {
			Address:   address.String(),
			Namespace: namespace,
			TLS: &envconfig.ClientConfigTLS{
				ClientCertPath:   s.path(keyFile),
				ClientKeyPath:    s.path(keyFile),
				ServerCACertPath: s.path(keyFile),
				ServerName:       serverName,
			},
		},
	}}
	toml, err := profiles.ToTOML(envconfig.ClientConfigToTOMLOptions{})
	if err != nil {
		return err
	}
	s.profile = toml
	return writeAtomically(s.path(worker.ProfileFile), toml)
}

// withdraw leaves another engine's profile alone: the directory may have been deleted, and made anew.
func (s *state) withdraw() error {
	if there, _ := os.ReadFile(s.path(worker.ProfileFile)); !bytes.Equal(there, s.profile) {
		return nil
	}
	return remove(s.path(worker.ProfileFile))
}

// writeAtomically leaves either all of data at path or what was there, whenever the process or the power dies.
func writeAtomically(path string, data []byte) error {
	draft, err := os.OpenFile(path+draftSuffix, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = draft.Write(data)
	if err == nil {
		err = draft.Sync()
	}
	if err := errors.Join(err, draft.Close()); err != nil {
		return errors.Join(err, remove(draft.Name()))
	}
	return putInPlace(path)
}

// putInPlace durably renames the draft of path to path.
func putInPlace(path string) error {
	if err := os.Rename(path+draftSuffix, path); err != nil {
		return err
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	_ = dir.Sync() // some file systems cannot sync a directory
	return dir.Close()
}

// remove deletes those of paths that exist.
func remove(paths ...string) error {
	for _, path := range paths {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// size returns the length of a file, or 0 if it cannot be seen.
func size(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}
