package step

import (
	"path"
	"runtime"
	"strings"

	"github.com/slipway/slipway/cloud"
)

// surviving takes a panic for a read that failed. Vendors' SDKs panic on some replies, and reads
// run side by side, where one panic would end the worker and then each worker that took its work.
func surviving[T any](read func() (T, error)) (result T, err error) {
	defer func() {
		if recover() != nil { // its value may quote a reply, secrets and all
			at := panicSite()
			err = cloud.Errorf(cloud.Transient, "the cloud's reply could not be understood").WithHint(
				"if this lasts, please report it to Slipway, with the place of the panic: %s:%d",
				path.Base(at.Function), at.Line)
		}
	}()
	return read()
}

// panicSite is called by the deferred function that recovers.
func panicSite() runtime.Frame {
	const aboveDeferred = 3
	callers := make([]uintptr, 16)
	frames := runtime.CallersFrames(callers[:runtime.Callers(aboveDeferred, callers)])
	for {
		frame, more := frames.Next()
		if !more || !strings.HasPrefix(frame.Function, "runtime.") {
			return frame
		}
	}
}
