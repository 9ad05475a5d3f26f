package adapt

import "github.com/slipway/slipway/cloud"

// Begun ends an attempt that has sent one of several writes, and says which.
func Begun(format string, args ...any) error {
	busy := cloud.Errorf(cloud.Busy, format, args...)
	busy.Advanced = true
	return busy
}

// Staged is Begun, unless the write failed.
func Staged(err error, begun string) error {
	if err != nil {
		return err
	}
	return Begun("%s", begun)
}
