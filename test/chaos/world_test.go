//go:build linux

package chaos

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud/sim"
	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/test/internal/lifecycle"
)

// world is a simulator that outlives every engine, behind a gate that can stop a write halfway.
type world struct {
	simclient.Client
	simulator http.Handler
	health    health
	tally     *lifecycle.Tally
	inFlight  atomic.Int64
	// raging names the weather that each of the simulator's rules belongs to, in their order.
	raging []string

	mu   sync.Mutex
	trap *trap
}

// trap holds one write until it is released: before the cloud has acted if early, and else before the reply leaves.
type trap struct {
	writesLeft       int
	path             string
	early            bool
	sprung, released chan struct{}
}

func newWorld(t testing.TB, s script, tally *lifecycle.Tally) *world {
	simulator, err := sim.New(sim.Options{Seed: s.seed, Speed: 1500, Spread: 0.3, Faults: s.quirks})
	require.NoError(t, err)
	w := &world{simulator: simulator, tally: tally, raging: make([]string, len(s.quirks))}
	w.health.passes = map[string][]time.Time{}
	server := httptest.NewServer(w)
	t.Cleanup(func() {
		require.NoError(t, simulator.Close())
		server.Close()
	})
	w.Client = simclient.Client{T: t, URL: server.URL}
	return w
}

func (w *world) ServeHTTP(reply http.ResponseWriter, request *http.Request) {
	if strings.HasPrefix(request.URL.Path, "/_sim/") {
		w.simulator.ServeHTTP(reply, request)
		return
	}
	w.inFlight.Add(1)
	defer w.inFlight.Add(-1)
	// Once the cloud has a whole request, it acts whatever becomes of the sender.
	body, err := io.ReadAll(request.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	request.Body = io.NopCloser(bytes.NewReader(body))

	if trap := w.trapFor(request); trap != nil && trap.early {
		trap.hold()
	} else if trap != nil {
		defer trap.hold()
	}
	if request.URL.Path == checkPath {
		w.health.ServeHTTP(reply, request)
		return
	}
	w.simulator.ServeHTTP(reply, request)
}

func (w *world) trapFor(request *http.Request) *trap {
	path := request.URL.Path
	// A login and IBM's search are posted, and change nothing.
	reads := request.Method == http.MethodGet || strings.Contains(path, "token") || strings.Contains(path, "search")
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.trap == nil || w.trap.path == "" && reads || !strings.HasSuffix(path, w.trap.path) {
		return nil
	}
	if w.trap.writesLeft--; w.trap.writesLeft != 0 {
		return nil
	}
	return w.trap
}

// hold lets go in time for the write to land within the engine's HTTP timeout, as a cloud must.
func (t *trap) hold() {
	close(t.sprung)
	select {
	case <-t.released:
	case <-time.After(time.Second):
	}
}

// setTrap catches the blow's write, counted from now, if it has one.
func (w *world) setTrap(b blow) (sprung <-chan struct{}, release func()) {
	t := &trap{writesLeft: b.write, path: b.path, early: b.early}
	t.sprung, t.released = make(chan struct{}), make(chan struct{})
	w.mu.Lock()
	defer w.mu.Unlock()
	w.trap = t
	return t.sprung, sync.OnceFunc(func() { close(t.released) })
}

func (w *world) rage(forecast []weather) {
	for _, weather := range forecast {
		for _, rule := range weather.rules {
			w.Inject(rule)
			w.raging = append(w.raging, weather.name)
		}
	}
}

// calm ends the weather, counts what fired, and waits for the delayed writes to land.
func (w *world) calm() {
	rules := w.Faults()
	require.Len(w.T, rules, len(w.raging))
	quirks := 0
	for i, rule := range rules {
		if w.raging[i] == "" {
			quirks++
			continue
		}
		w.tally.Add(lifecycle.CloudFaults, w.raging[i], rule.Fired)
		if rule.Kind != "" {
			rule.Name = rule.Kind
		}
		w.Heal(rule.Name)
	}
	w.raging = w.raging[:quirks]
	for w.inFlight.Load() > 0 {
		time.Sleep(20 * time.Millisecond)
	}
}
