// Package transport is the way of every request to a cloud: within the account's budget,
// a timeout and a write's send-by time, and with a reply of bounded size.
package transport

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/slipway/slipway/internal/calls"
)

const (
	maxReply = 64 << 20
	// maxEntries bounds what a reply costs once decoded, when each {} in a list becomes a whole struct.
	maxEntries = 200_000
)

// Why a request was not sent, or its reply not read. HeldBack and Queued are two more.
var (
	ErrLate    = errors.New("the attempt ran past its send-by time, so its write was not sent")
	ErrTooMany = fmt.Errorf("the reply lists more than %d entries", maxEntries)
)

// Writes watches the writes of one attempt.
type Writes struct {
	by              time.Time
	acted, timedOut atomic.Bool
}

type writesKey struct{}

// Watch returns a context under which no write leaves after the wall-clock time by.
func (w *Writes) Watch(ctx context.Context, by time.Time) context.Context {
	w.by = by.Round(0)
	return context.WithValue(ctx, writesKey{}, w)
}

// MayHaveActed reports whether a write left that the cloud did not plainly refuse.
func (w *Writes) MayHaveActed() bool { return w.acted.Load() }

// TimedOut reports whether we or a gateway gave up waiting for a write, which may thus still land.
func (w *Writes) TimedOut() bool { return w.timedOut.Load() }

func (w *Writes) late() error {
	if time.Now().After(w.by) {
		return ErrLate
	}
	return nil
}

// Transport is an http.RoundTripper.
type Transport struct {
	Network http.RoundTripper
	// Simulator, if set, is the host that gets every request.
	Simulator string
	Limiter   *Limiter
	Timeout   time.Duration
	// OnCall, if set, hears of every request that has ended. The status is zero if there was no reply.
	OnCall func(method string, status int, took time.Duration)
}

type directKey struct{}

// NewNetwork returns a pool of connections, which obeys the proxy variables except on the way to a simulator.
func NewNetwork() *http.Transport {
	network := http.DefaultTransport.(*http.Transport).Clone()
	network.MaxIdleConns, network.MaxIdleConnsPerHost = 256, 256
	network.Proxy = func(req *http.Request) (*url.URL, error) {
		if req.Context().Value(directKey{}) != nil {
			return nil, nil
		}
		return http.ProxyFromEnvironment(req)
	}
	return network
}

func (t *Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	var write *Writes
	if req.Method != http.MethodGet && req.Method != http.MethodHead {
		write, _ = req.Context().Value(writesKey{}).(*Writes)
	}
	if err := t.Limiter.wait(req.Context(), write); err != nil {
		if req.Body != nil {
			_ = req.Body.Close()
		}
		return nil, err
	}

	calls.Add(req.Context())
	began := time.Now()
	resp, err := t.exchange(req, write)
	status := 0
	if err == nil {
		status = resp.StatusCode
	}
	if write != nil && !refused(status, err) {
		write.acted.Store(true)
		if status == http.StatusGatewayTimeout || errors.Is(err, context.DeadlineExceeded) {
			write.timedOut.Store(true)
		}
	}
	if t.OnCall != nil {
		t.OnCall(req.Method, status, time.Since(began))
	}
	return resp, err
}

// exchange returns a reply that has been read whole, so that the timeout covers its body.
func (t *Transport) exchange(req *http.Request, write *Writes) (*http.Response, error) {
	ctx, cancel := context.WithTimeout(req.Context(), t.Timeout)
	defer cancel()
	if t.Simulator != "" {
		ctx = context.WithValue(ctx, directKey{}, true)
	}
	out := req.Clone(ctx)
	if t.Simulator != "" {
		if out.Host == "" {
			out.Host = out.URL.Host
		}
		out.URL.Scheme, out.URL.Host = "http", t.Simulator
	}
	if write != nil && out.Body != nil && out.Body != http.NoBody {
		out.Body, out.GetBody = deadlineBody{out.Body, write}, nil
	}

	resp, err := t.Network.RoundTrip(out)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close() //nolint:errcheck // it has been read to its end, or is given up
	body, err := io.ReadAll(http.MaxBytesReader(nil, resp.Body, maxReply))
	if err != nil {
		return nil, err
	}
	if holdsMoreEntries(body, maxEntries) {
		return nil, ErrTooMany
	}
	whole := *resp
	whole.Body, whole.Request = io.NopCloser(bytes.NewReader(body)), req
	return &whole, nil
}

// holdsMoreEntries counts the entries of all the lists in a JSON text, without decoding it.
func holdsMoreEntries(body []byte, most int) bool {
	if len(body) <= most {
		return false // an entry takes at least a byte
	}
	var open []byte
	inString := false
	for i := 0; i < len(body) && most >= 0; i++ {
		switch c := body[i]; {
		case inString && c == '\\':
			i++
		case c == '"':
			inString = !inString
		case inString:
		case c == '[':
			open = append(open, c)
			most--
		case c == '{':
			open = append(open, c)
		case len(open) == 0:
		case c == ']' || c == '}':
			open = open[:len(open)-1]
		case c == ',' && open[len(open)-1] == '[':
			most--
		}
	}
	return most < 0
}

// deadlineBody checks the send-by time once more, after the connection is made.
type deadlineBody struct {
	io.ReadCloser
	write *Writes
}

func (b deadlineBody) Read(p []byte) (int, error) {
	if err := b.write.late(); err != nil {
		return 0, err
	}
	return b.ReadCloser.Read(p)
}

// refused reports whether a write is sure to have changed nothing.
func refused(status int, err error) bool {
	if failed, ok := errors.AsType[*net.OpError](err); ok {
		return failed.Op == "dial"
	}
	return status >= 400 && status < 500 && status != http.StatusRequestTimeout
}
