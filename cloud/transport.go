package cloud

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/slipway/slipway/internal/calls"
)

const (
	maxReply = 64 << 20
	// maxEntries bounds what a reply costs once decoded, when each {} in a list becomes a whole struct.
	maxEntries = 200_000
)

// Sending watches the writes of one attempt.
type Sending struct {
	by    time.Time
	acted atomic.Bool
}

type sendingKey struct{}

// SendBy returns a context under which no write leaves after the wall-clock
// time by. A worker that was frozen past its turn thus sends nothing.
func SendBy(ctx context.Context, by time.Time) (context.Context, *Sending) {
	sending := &Sending{by: by.Round(0)}
	return context.WithValue(ctx, sendingKey{}, sending), sending
}

// MayHaveActed reports whether a write left that the cloud did not plainly refuse.
func (s *Sending) MayHaveActed() bool { return s.acted.Load() }

func (s *Sending) late() error {
	if time.Now().After(s.by) {
		return Errorf(Transient, "the attempt ran past its send-by time, so its write was not sent").WithHint(
			"if this lasts, the worker or the cloud is slow: raise the account's timing.send, and settle with it")
	}
	return nil
}

type transport struct {
	network   http.RoundTripper
	simulator string
	limiter   *limiter
	timeout   time.Duration
	key       connKey
	onCall    func(Call)
}

type directKey struct{}

func newNetwork() *http.Transport {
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

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	var write *Sending
	if req.Method != http.MethodGet && req.Method != http.MethodHead {
		write, _ = req.Context().Value(sendingKey{}).(*Sending)
	}
	if err := t.limiter.wait(req.Context(), write); err != nil {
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
	}
	if t.onCall != nil {
		t.onCall(Call{t.key.cloud, t.key.account, req.Method, status, time.Since(began)})
	}
	return resp, err
}

// exchange returns a reply that has been read whole, so that the timeout covers its body.
func (t *transport) exchange(req *http.Request, write *Sending) (*http.Response, error) {
	ctx, cancel := context.WithTimeout(req.Context(), t.timeout)
	defer cancel()
	if t.simulator != "" {
		ctx = context.WithValue(ctx, directKey{}, true)
	}
	out := req.Clone(ctx)
	if t.simulator != "" {
		if out.Host == "" {
			out.Host = out.URL.Host
		}
		out.URL.Scheme, out.URL.Host = "http", t.simulator
	}
	if write != nil && out.Body != nil && out.Body != http.NoBody {
		out.Body, out.GetBody = deadlineBody{out.Body, write}, nil
	}

	resp, err := t.network.RoundTrip(out)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close() //nolint:errcheck // it has been read to its end, or is given up
	body, err := io.ReadAll(http.MaxBytesReader(nil, resp.Body, maxReply))
	if err != nil {
		return nil, err
	}
	if holdsMoreEntries(body, maxEntries) {
		return nil, Errorf(Transient, "the reply lists more than %d entries", maxEntries)
	}
	whole := *resp
	whole.Body, whole.Request = io.NopCloser(bytes.NewReader(body)), req
	return &whole, nil
}

// holdsMoreEntries counts the entries of all the lists in a JSON text, without decoding it.
func holdsMoreEntries(body []byte, most int) bool {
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
	write *Sending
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

// RetryAfter reads a Retry-After header that gives seconds, and is zero otherwise.
func RetryAfter(header http.Header) time.Duration {
	const longest = 15 * 60
	seconds, err := strconv.ParseFloat(header.Get("Retry-After"), 64)
	if err != nil || !(seconds > 0) {
		return 0
	}
	return time.Duration(min(seconds, longest) * float64(time.Second))
}
