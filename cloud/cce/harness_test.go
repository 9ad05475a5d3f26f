package cce

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/conformance"
	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/internal/step"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// The simulated tenant's.
const (
	simAccessKey = "SIMCCEACCESSKEY"
	simSecretKey = "simulated-cce-secret-key"
	simPassword  = "simulated-cce-password"
	otherSubnet  = "9f8a7b6c-5d4e-4f3a-9b2c-1d0e9f8a7b6c"
	diskKey      = "7c1e9a52-3b4d-4f60-8a7b-5c6d7e8f9a0b"
	podSubnet    = "2b3c4d5e-6f70-4a81-92a3-b4c5d6e7f809"
)

// bench is a harness whose requests pass through a proxy that records them.
type bench struct {
	*conformance.Harness
	t *testing.T

	mu   sync.Mutex
	seen []exchange
	// answer, where it returns true, has stood in for the simulator.
	answer func(http.ResponseWriter, *http.Request) bool
}

type exchange struct{ method, host, uri, body string }

// newBench cuts a cloud's example down to its first pool.
func newBench(t *testing.T, name string, faults ...string) *bench {
	b := benchOf(t, drivers[name], name, faults...)
	b.Spec.Spec.Pools, b.Spec.Spec.Addons = b.Spec.Spec.Pools[:1], nil
	return b
}

func benchOf(t *testing.T, driver cloud.Driver, file string, faults ...string) *bench {
	b := &bench{Harness: conformance.New(t, driver, example(file), faults...), t: t}
	simulator, err := url.Parse(b.Sim.URL)
	require.NoError(t, err)
	proxy := httputil.NewSingleHostReverseProxy(simulator)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		b.mu.Lock()
		b.seen = append(b.seen, exchange{r.Method, r.Host, r.RequestURI, string(body)})
		answer := b.answer
		b.mu.Unlock()
		if answer == nil || !answer(w, r) {
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	b.Account.Simulator = server.URL
	b.Reconnect()
	return b
}

func onBoth(t *testing.T, test func(t *testing.T, name string)) {
	t.Parallel()
	for name := range drivers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, name)
		})
	}
}

func (b *bench) intercept(answer func(http.ResponseWriter, *http.Request) bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.answer = answer
}

// sent returns the requests with a method, or with any, whose address holds a text.
func (b *bench) sent(method, text string) []exchange {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(b.seen), func(e exchange) bool {
		return method != "" && e.method != method || !strings.Contains(e.uri, text)
	})
}

func (b *bench) last(method, text string) exchange {
	b.t.Helper()
	all := b.sent(method, text)
	require.NotEmpty(b.t, all, "%s %s", method, text)
	return all[len(all)-1]
}

// at returns the JSON at a dotted path of the body.
func (e exchange) at(path string) string {
	value := json.RawMessage(e.body)
	for key := range strings.SplitSeq(path, ".") {
		var object map[string]json.RawMessage
		_ = json.Unmarshal(value, &object) // what is no object has nothing below it
		value = object[key]
	}
	return string(value)
}

func (b *bench) pool() *spec.Pool { return &b.Spec.Spec.Pools[0] }

func (b *bench) live(kind string) simclient.Resource {
	b.t.Helper()
	all := b.Sim.Resources(kind)
	require.Len(b.t, all, 1)
	return all[0]
}

// requireFailure applies, and looks for the text in the failure's code and message.
func (b *bench) requireFailure(class cloud.Class, text string) {
	b.t.Helper()
	err := b.Apply().Err
	require.NotNil(b.t, err)
	require.Equal(b.t, class, err.Class, err)
	require.ErrorContains(b.t, err, text)
}

func (b *bench) description() string {
	b.t.Helper()
	cluster, err := b.Provider().(*provider).readCluster(b.t.Context(), b.live("cluster").ID)
	require.NoError(b.t, err)
	return cluster.Spec.Description
}

func (b *bench) discovered() record.Discovered {
	b.t.Helper()
	s := b.Spec.Spec
	found, err := step.Discover(b.t.Context(), b.Connector, record.Search{Cloud: s.Cloud, Account: s.Account, Region: s.Region})
	require.NoError(b.t, err)
	require.Len(b.t, found, 1)
	require.Nil(b.t, found[0].Error)
	return found[0]
}

// installed returns the values of an addon, by dotted path.
func (b *bench) installed(name string) map[string]string {
	b.t.Helper()
	all := slices.DeleteFunc(b.Sim.Resources("addon"), func(r simclient.Resource) bool { return r.Name != name })
	require.Len(b.t, all, 1)
	return all[0].FlatValues()
}

func (b *bench) warnings() string {
	b.t.Helper()
	planned := b.Plan()
	require.Nil(b.t, planned.Error)
	return strings.Join(planned.Warnings, "\n")
}

// requireRefusal looks for the text in the message or the hint with which the plan stops.
func (b *bench) requireRefusal(text string) {
	b.t.Helper()
	err := b.Plan().Error
	require.NotNil(b.t, err, text)
	require.Contains(b.t, err.Message+"; "+err.Hint, text)
}

// answering stands in for the simulator on the paths with an ending.
func (b *bench) answering(ending string, status int, body string) {
	b.intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if !strings.HasSuffix(r.URL.Path, ending) {
			return false
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
		return true
	})
}

func values(t *testing.T, text string) (parsed spec.Values) {
	require.NoError(t, json.Unmarshal([]byte(text), &parsed))
	return parsed
}

func saved(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}
