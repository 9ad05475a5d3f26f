package cloud

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/spec"
)

// serve returns a connection whose every request goes to the handler.
func serve(t *testing.T, timing Timing, handler http.HandlerFunc) *Conn {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return connect(t, &Connector{Builtin: map[string]Account{"sim": {Simulator: server.URL, Timing: timing}}}, "sim")
}

func request(ctx context.Context, conn *Conn, method string) (status int, err error) {
	req, err := http.NewRequestWithContext(ctx, method, "https://cloud.invalid/clusters", strings.NewReader("{}"))
	if err != nil {
		return 0, err
	}
	resp, err := conn.HTTP.Do(req)
	if err != nil {
		return 0, err
	}
	return resp.StatusCode, resp.Body.Close()
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	var requests atomic.Int32
	conn := serve(t, Timing{}, func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		assert.Equal(t, "cloud.invalid", r.Host, "a simulator sees the cloud's host")
		http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
	})
	status, err := request(t.Context(), conn, http.MethodGet)
	require.NoError(t, err)
	assert.Equal(t, http.StatusTemporaryRedirect, status)
	assert.EqualValues(t, 1, requests.Load())
}

func TestNoWriteLeavesAfterItsSendByTime(t *testing.T) {
	conn := serve(t, Timing{}, func(_ http.ResponseWriter, r *http.Request) { assert.Equal(t, http.MethodGet, r.Method) })
	ctx, sending := SendBy(t.Context(), time.Now().Add(-time.Second))
	for _, method := range []string{http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		_, err := request(ctx, conn, method)
		assert.True(t, Is(err, Transient), err)
	}
	_, err := request(ctx, conn, http.MethodGet)
	require.NoError(t, err)
	assert.False(t, sending.MayHaveActed())
}

func TestWhichWritesMayHaveActed(t *testing.T) {
	mayHaveActed := func(conn *Conn) bool {
		ctx, sending := SendBy(t.Context(), time.Now().Add(time.Hour))
		_, _ = request(ctx, conn, http.MethodPost)
		return sending.MayHaveActed()
	}
	for status, want := range map[int]bool{201: true, 400: false, 408: true, 409: false, 429: false, 500: true, 504: true} {
		conn := serve(t, Timing{}, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) })
		assert.Equal(t, want, mayHaveActed(conn), status)
	}
	conn := serve(t, Timing{}, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	assert.True(t, mayHaveActed(conn), "a lost reply")
}

func TestTheTimeoutCoversTheBody(t *testing.T) {
	released := make(chan struct{})
	defer close(released)
	conn := serve(t, Timing{Request: spec.Duration(50 * time.Millisecond)}, func(w http.ResponseWriter, _ *http.Request) {
		w.(http.Flusher).Flush()
		<-released
	})
	ctx, sending := SendBy(t.Context(), time.Now().Add(time.Hour))
	_, err := request(ctx, conn, http.MethodPut)
	assert.ErrorIs(t, err, context.DeadlineExceeded)
	assert.True(t, sending.TimedOut())
}

func TestRetryAfter(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"2": 2 * time.Second, "0.5": time.Second / 2, "1e99": 15 * time.Minute, "": 0, "-1": 0, "NaN": 0, "soon": 0,
	} {
		assert.Equal(t, want, RetryAfter(http.Header{"Retry-After": {text}}), text)
	}
}

func TestAReplyWithTooManyEntriesIsNotDecoded(t *testing.T) {
	conn := serve(t, Timing{}, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte("[" + strings.Repeat("{},", 200_000) + "{}]"))
	})
	_, err := request(t.Context(), conn, http.MethodGet)
	assert.ErrorContains(t, err, "the reply lists more than 200000 entries")
}
