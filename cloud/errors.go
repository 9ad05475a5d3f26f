package cloud

import (
	"errors"
	"fmt"
	"time"
)

// Class sorts errors by what is to be done about them.
type Class string

// The classes that adapters give to a cloud's errors.
const (
	NotFound     Class = "not-found"
	Busy         Class = "busy"
	Transient    Class = "transient"
	RouteMissing Class = "route-missing"
	Throttled    Class = "throttled"
	Capacity     Class = "capacity"
	Quota        Class = "quota"
	Conflict     Class = "conflict"
	Auth         Class = "auth"
	Invalid      Class = "invalid"
)

// The classes that the engine adds.
const (
	// Foreign is a resource that is not ours.
	Foreign Class = "foreign"
	// Refused is a request that is not safe. Its Code says why.
	Refused Class = "refused"
	// Unhealthy is a resource that failed or stopped, and was not mended.
	Unhealthy Class = "unhealthy"
	// Timeout is a step whose deadline passed while the cloud reported no fault.
	Timeout Class = "timeout"
	// Waiting is no failure: an attempt has ended so that a later one may act. Its message says what for.
	Waiting Class = "waiting"
	// Parked is an attempt that was held back because the whole account is failing.
	Parked Class = "parked"
	// Cancelled is a job that somebody stopped.
	Cancelled Class = "cancelled"
)

// Error is a classified failure.
type Error struct {
	Class Class `json:"class"`
	// Code and Message are the cloud's own, where the cloud spoke.
	Code      string `json:"code"`
	Message   string `json:"message"`
	RequestID string `json:"requestId"`
	// Hint says what to do, and who can.
	Hint string `json:"hint"`
	// Status is the HTTP status, if there was a reply.
	Status     int           `json:"status,omitempty"`
	RetryAfter time.Duration `json:"-"`
	// Advanced marks the Busy with which a write of several stages says that it has just begun one more.
	// The step then has its whole deadline again.
	Advanced bool `json:"-"`
}

// Errorf makes an error that no cloud sent.
func Errorf(class Class, format string, args ...any) *Error {
	return &Error{Class: class, Message: fmt.Sprintf(format, args...)}
}

// WithHint returns a copy that says what to do.
func (e *Error) WithHint(format string, args ...any) *Error {
	hinted := *e
	hinted.Hint = fmt.Sprintf(format, args...)
	return &hinted
}

func (e *Error) Error() string {
	text := e.Message
	if e.Code != "" {
		text = e.Code + ": " + text
	}
	if e.Status != 0 {
		text = fmt.Sprintf("HTTP %d %s", e.Status, text)
	}
	return text
}

// AsError returns a copy of the *Error in err's chain, or nil for nil. What
// nobody classified is Transient: it proves nothing about the cloud.
func AsError(err error) *Error {
	if err == nil {
		return nil
	}
	if classified, ok := errors.AsType[*Error](err); ok {
		copied := *classified
		return &copied
	}
	return &Error{Class: Transient, Message: err.Error()}
}

// Is reports whether err is of the class.
func Is(err error, class Class) bool { return err != nil && AsError(err).Class == class }
