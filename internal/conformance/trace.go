package conformance

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/internal/simclient"
)

// wiretap keeps a trace, and beside it what really passed between the adapter and the simulator.
type wiretap struct {
	mu       sync.Mutex
	trace    bytes.Buffer
	requests int
	// secrets maps each to what it is.
	secrets map[string]string
}

func (w *wiretap) Write(line []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.trace.Write(line)
}

// note takes the long words of a text for secrets.
func (w *wiretap) note(what, text string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, word := range longWord.FindAllString(text, -1) {
		w.secrets[word] = what
	}
}

var (
	longWord       = regexp.MustCompile(`[A-Za-z0-9+/_-]{16,}`)
	secretVariable = regexp.MustCompile(`(?i)password|secret|_key$|key_content|token`)
	// These find the secret in a header, a kubeconfig and a pool's settings.
	headerSecret     = regexp.MustCompile(`(?i)(?:^|bearer |basic |signature="?)([^\s",]+)"?(?:,|$)`)
	kubeconfigSecret = regexp.MustCompile(`(?:-data|token|secret)"?: ?"?([^\s",}]+)`)
	scriptSetting    = regexp.MustCompile(`(?i)(?:user_data|install)":"([^"]+)`)
)

func (w *wiretap) noteMatches(what string, pattern *regexp.Regexp, text string) {
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		w.note(what, match[1])
	}
}

// tap turns the trace on, and leads the account's requests past a wiretap.
func (h *Harness) tap() *wiretap {
	w := &wiretap{secrets: map[string]string{}}
	simulator, err := url.Parse(h.Sim.URL)
	require.NoError(h.t, err)
	proxy := httputil.NewSingleHostReverseProxy(simulator)
	server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, req *http.Request) {
		for _, name := range []string{"Authorization", "X-Auth-Token", "X-Auth-Refresh-Token", "X-Security-Token"} {
			w.noteMatches("a token or signature", headerSecret, req.Header.Get(name))
		}
		w.mu.Lock()
		w.requests++
		w.mu.Unlock()
		proxy.ServeHTTP(reply, req)
	}))
	h.t.Cleanup(server.Close)
	h.Account.Simulator, h.trace = server.URL, w
	h.Reconnect()
	return w
}

func traceHoldsNoSecret(t *testing.T, h *Harness) {
	w := h.tap()
	tuned := simclient.Tuned(h.Spec.Spec.Cloud)
	const theirs, named = "their-addon-value-0123", "our-named-secret-0123"
	h.adoptTuned(
		simclient.Drift{Action: "customize-pool", Pool: "web"},
		simclient.Drift{Action: "set-addon-value", Addon: tuned.Name, Key: tuned.Theirs.Path,
			Value: fmt.Appendf(nil, "%q", theirs)})
	w.note("an installed value", theirs)
	settings, err := json.Marshal(h.liveOne("pool", "web").Settings)
	require.NoError(t, err)
	w.noteMatches("a script", scriptSetting, string(settings))

	// The update sends the installed value back to the cloud, beside a named secret.
	h.Env["SLIPWAY_SECRET_TRACED"] = named
	addon := tuned.Declare(&h.Spec)
	values := map[string]any(addon.Values)
	keys := strings.Split(tuned.Ours.Path, ".")
	for _, key := range keys[:len(keys)-1] {
		values = values[key].(map[string]any)
	}
	values[keys[len(keys)-1]] = map[string]any{"$secret": "traced"}
	h.Converge()
	kubeconfig, err := h.kubeconfig()
	require.NoError(t, err)
	w.noteMatches("the kubeconfig", kubeconfigSecret, string(kubeconfig))
	for name, value := range h.Env {
		if secretVariable.MatchString(name) {
			w.note(name, value)
		}
	}

	w.mu.Lock()
	defer w.mu.Unlock()
	trace := w.trace.String()
	require.Equal(t, w.requests, strings.Count(trace, "\n"), "one line for each request")
	require.Contains(t, trace, h.Record.Owner, "what is no secret stays")
	for _, word := range longWord.FindAllString(trace, -1) {
		decoded, _ := base64.RawStdEncoding.DecodeString(word) // it keeps what it could read
		w.trace.Write(decoded)
	}
	trace = w.trace.String()
	found := map[string]bool{}
	for secret, what := range w.secrets {
		found[what] = true
		require.False(t, strings.Contains(trace, secret), "the trace holds %s: %s", what, secret)
	}
	require.Subset(t, found, map[string]bool{"a token or signature": true, "the kubeconfig": true})
}
