package frame

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"
)

// Call is one request to a cloud.
type Call struct {
	// Request's body has been read into Body.
	Request *http.Request
	Body    []byte
	// Route is nil when none matched.
	Route *Route
	// Now is when the cloud acts on the call.
	Now time.Time
	// Tenant and Scope are Authenticate's to set. Scope is whatever else the
	// cloud learns from the credentials, such as a project.
	Tenant, Scope string
	// ID is a fresh request id.
	ID string

	world *World
	vars  map[string]string
}

// Var returns a variable of the route's host or path. Those of the host are
// empty when the cloud is served under a host that is not its own.
func (c *Call) Var(name string) string { return c.vars[name] }

// Host returns the host that was asked, as routes spell it.
func (c *Call) Host() string { return hostOf(c.Request) }

// Query returns a query parameter.
func (c *Call) Query(name string) string { return c.Request.URL.Query().Get(name) }

// Header returns a request header.
func (c *Call) Header(name string) string { return c.Request.Header.Get(name) }

// Record logs an accepted write.
func (c *Call) Record(e Event) {
	e.Time, e.Cloud = c.Now, c.world.cloud
	c.world.events = append(c.world.events, e)
}

// Decode reads the body as JSON. Its error has the cause BadBody.
func Decode[T any](c *Call) (T, error) {
	var v T
	if err := json.Unmarshal(c.Body, &v); err != nil {
		return v, &Error{Status: http.StatusBadRequest, Cause: BadBody, Message: "the request body is not valid: " + err.Error()}
	}
	return v, nil
}

// Reply is an answer. With no Body and no Raw it is a bare status.
type Reply struct {
	Status int
	Header http.Header
	Body   any    // sent as JSON
	Raw    []byte // sent as it is
}

// JSON returns a reply with a JSON body, or with none if body is nil.
func JSON(status int, body any) Reply { return Reply{Status: status, Body: body} }

// Text returns a reply that is not JSON.
func Text(status int, contentType, body string) Reply {
	return Reply{Status: status, Raw: []byte(body)}.With("Content-Type", contentType)
}

// With returns the reply with a header set.
func (r Reply) With(header, value string) Reply {
	if r.Header = r.Header.Clone(); r.Header == nil {
		r.Header = http.Header{}
	}
	r.Header.Set(header, value)
	return r
}

// encode moves Body into Raw, so that the reply shares nothing with the state.
func (r Reply) encode() (Reply, error) {
	if r.Body == nil {
		return r, nil
	}
	raw, err := json.Marshal(r.Body)
	r.Body, r.Raw = nil, raw
	if r.Header.Get("Content-Type") == "" {
		r = r.With("Content-Type", "application/json")
	}
	return r, err
}

func (r Reply) write(w http.ResponseWriter) {
	r, err := r.encode()
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	for name, values := range r.Header {
		w.Header()[name] = values
	}
	w.WriteHeader(r.Status)
	_, _ = w.Write(r.Raw) // a client that has gone is not the cloud's problem
}

// Cause says why the frame refused a call, so that each cloud can choose its
// own code and words. It is empty in a cloud's own errors.
type Cause string

// The frame's refusals, each with its usual status.
const (
	UnknownRoute    Cause = "unknown-route"   // 404
	BadBody         Cause = "bad-body"        // 400
	Unauthenticated Cause = "unauthenticated" // 401: a bad or expired token, or the deny fault
	FalseNotFound   Cause = "false-404"       // 404
	Throttled       Cause = "throttled"       // 429
	Internal        Cause = "internal"        // 500, or the status that a rule names
)

// Error is a refusal, before it is put in a cloud's shape.
type Error struct {
	Status  int
	Code    string
	Message string
	Cause   Cause
	// RetryAfter comes with Throttled; the cloud decides whether to tell.
	RetryAfter time.Duration
}

// Errorf returns a cloud's own refusal.
func Errorf(status int, code, format string, args ...any) error {
	return &Error{Status: status, Code: code, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return e.Message }

func asError(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	return &Error{Status: http.StatusInternalServerError, Cause: Internal, Message: err.Error()}
}
