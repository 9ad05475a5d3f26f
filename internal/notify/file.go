package notify

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/slipway/slipway/cloud"
)

// appendLine opens the file anew for each line, so that it may be rotated at any time.
func appendLine(path string, message Message) (err error) {
	defer func() {
		if quotesPath, ok := errors.AsType[*fs.PathError](err); ok {
			err = unwritable(quotesPath.Err)
		}
	}()
	line, err := json.Marshal(message)
	if err != nil {
		return err
	}
	// A named pipe that nobody reads would block the open.
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE|syscall.O_NONBLOCK, 0o600)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, file.Close()) }()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	isRegular := info.Mode().IsRegular()
	if isRegular && endsInMidLine(path, info.Size()) {
		line = append([]byte{'\n'}, line...)
	}
	if _, err := file.Write(append(line, '\n')); err != nil || !isRegular {
		return err
	}
	return file.Sync()
}

// checkFile finds a path that can take no line, without making the file.
func checkFile(path string) error {
	info, err := os.Stat(path)
	if err == nil && info.IsDir() {
		return unwritable(syscall.EISDIR)
	}
	if errors.Is(err, fs.ErrNotExist) {
		_, err = os.Stat(filepath.Dir(path))
	}
	if quotesPath, ok := errors.AsType[*fs.PathError](err); ok {
		return unwritable(quotesPath.Err)
	}
	return err
}

func unwritable(why error) error {
	return cloud.Errorf(cloud.Invalid, "its file cannot be written: %v", why).WithHint(fixSink)
}

// endsInMidLine reports whether a full disk or a power cut has left half a line, which must not spoil the next.
func endsInMidLine(path string, size int64) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	var last [1]byte
	_, err = file.ReadAt(last[:], size-1)
	return err == nil && last[0] != '\n'
}
