// Package stored reads and writes the files that commands hand to each other:
// saved plans and exports.
package stored

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
)

// CodeFile is the code of an error about a file that was named on the command line.
const CodeFile = "file"

// MaxSize leaves room for the plan of the most specs that one command loads.
const MaxSize = 512 << 20

func fileError(hint, format string, args ...any) *cloud.Error {
	return &cloud.Error{Class: cloud.Invalid, Code: CodeFile, Message: fmt.Sprintf(format, args...), Hint: hint}
}

// Failure describes an error of the file system without the names of temporary files.
func Failure(verb, path string, err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	} else if inner, ok := errors.AsType[*os.LinkError](err); ok {
		err = inner.Err
	}
	return fileError("check the path and its permissions", "cannot %s %s: %v", verb, path, err)
}

// Read returns a file's bytes or, for the path -, those of stdin.
func Read(path string, stdin io.Reader) ([]byte, error) {
	tooLarge := fileError("split the clusters over several commands", "%s is larger than 512 MiB", path)
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, Failure("read", path, err)
		}
		defer func() { _ = file.Close() }()
		if info, err := file.Stat(); err == nil && info.Size() > MaxSize {
			return nil, tooLarge
		}
		stdin = file
	}
	data, err := io.ReadAll(io.LimitReader(stdin, MaxSize+1))
	if err != nil {
		return nil, Failure("read", path, err)
	}
	if len(data) > MaxSize {
		return nil, tooLarge
	}
	return data, nil
}

// Write replaces a file whole or not at all. Only its owner may read it.
func Write(path string, data []byte) error {
	if err := write(path, data); err != nil {
		return Failure("write", path, err)
	}
	return nil
}

func write(path string, data []byte) error {
	// A rename would put a plain file in the place of a pipe, a device or a link.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return os.WriteFile(path, data, 0o600)
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	file, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	_, err = file.Write(data)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// format is what tells one kind of file from another.
type format struct {
	noun string
	// key is one that this kind of file has, and no other.
	key string
	// whence says where such a file comes from, and remake what to do about a damaged one.
	whence, remake string
}

func (f format) damaged(path, reason string, args ...any) error {
	return fileError(f.remake, "%s is damaged: %s", path, fmt.Sprintf(reason, args...))
}

// decode tells a foreign file, a newer one and a damaged one apart.
func (f format) decode(path string, data []byte, into any) error {
	data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\ufeff")))
	foreign := fileError(f.whence, "%s is not %s", path, f.noun)
	switch {
	case len(data) == 0:
		return fileError(f.whence, "%s is empty", path)
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		return fileError("save it as UTF-8", "%s is UTF-16 text", path)
	case data[0] != '{':
		return foreign
	}
	var keys map[string]json.RawMessage
	if err := json.Unmarshal(data, &keys); err != nil {
		return f.damaged(path, "%v", err)
	}
	var version int
	if json.Unmarshal(keys["formatVersion"], &version) != nil || version < 1 {
		return foreign
	}
	if version > record.FormatVersion {
		return fileError("use the Slipway that wrote it, or a newer one",
			"%s has format version %d, and this Slipway reads up to %d", path, version, record.FormatVersion)
	}
	if keys[f.key] == nil {
		return foreign
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return fileError(f.remake, "%s is damaged, or comes from a newer Slipway: %v", path, err)
	}
	return nil
}
