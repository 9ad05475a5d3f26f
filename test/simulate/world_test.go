package simulate

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud/sim"
	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/spec"
	"github.com/slipway/slipway/test/internal/lifecycle"
)

// simulatorURL is never dialled.
const simulatorURL = "http://127.0.0.1"

// world is one simulated cloud at its real pace, the weather on the way to it, and the diary of what happened.
type world struct {
	simclient.Client
	seed      uint64
	cloud     spec.Cloud
	simulator *sim.Simulator
	tally     *lifecycle.Tally
	// skipsLooks is set in most lives, for speed.
	skipsLooks bool

	// serving keeps a rule that was drawn for one call from striking another.
	serving sync.Mutex

	mu      sync.Mutex
	weather weather
	diary   []string
}

func newWorld(t *testing.T, seed uint64, cloud spec.Cloud, quirks []string, tally *lifecycle.Tally) *world {
	simulator, err := sim.New(sim.Options{Cloud: string(cloud), Seed: seed, Speed: 1, Spread: 0.3, Faults: quirks})
	require.NoError(t, err)
	w := &world{seed: seed, cloud: cloud, simulator: simulator, tally: tally}
	w.Client = simclient.Client{T: t, URL: simulatorURL, Network: w}
	return w
}

var errHungUp = errors.New("connection reset by peer")

// RoundTrip hands a request to the simulator, at once and whatever the weather.
func (w *world) RoundTrip(req *http.Request) (resp *http.Response, err error) {
	defer func() {
		if cause := recover(); cause == http.ErrAbortHandler { //nolint:errorlint // it is a panic's value
			resp, err = nil, errHungUp
		} else if cause != nil {
			panic(cause)
		}
	}()
	received, reply := *req, httptest.NewRecorder()
	received.Body = cmp.Or[io.ReadCloser](req.Body, http.NoBody)
	w.simulator.ServeHTTP(reply, &received)
	return reply.Result(), nil
}

// call is a request that has left its worker whole. It lands whatever becomes of the worker.
type call struct {
	req    *http.Request
	body   []byte
	random *rand.Rand
	fault  fault
}

// isWrite leaves out what is posted and changes nothing.
func isWrite(req *http.Request) bool {
	path := strings.ToLower(req.URL.Path)
	reads := []string{"token", "search", "kubeconfig", "kube_config", "clustercert"}
	return req.Method != http.MethodGet &&
		!slices.ContainsFunc(reads, func(word string) bool { return strings.Contains(path, word) })
}

func isKubernetes(req *http.Request) bool {
	return strings.HasPrefix(req.URL.Path, "/api/v1/") || strings.HasPrefix(req.URL.Path, "/apis/")
}

// isIBMLogin is a call that must take no time. IBM's SDK holds one mutex for
// the whole process meanwhile, and the virtual clock stands still if another worker waits for that.
func isIBMLogin(req *http.Request) bool { return req.URL.Path == "/identity/token" }

// carry takes a request to the cloud, through the weather.
func (w *world) carry(req *http.Request, body []byte, holdsSecret bool) (*http.Response, error) {
	c := call{req: req, body: body, random: dice(w.seed, req.Method, req.URL.Path, req.URL.RawQuery)}
	c.fault = w.now().draw(c.random, callRates, isWrite(req))
	if holdsSecret && slices.Contains(w.now(), quotingError) && c.random.IntN(4) == 0 {
		c.fault = quotingError // few requests hold one
	}
	if isIBMLogin(req) {
		if c.fault == slowCall {
			c.fault = ""
		}
		return w.deliver(c)
	}
	if c.fault != slowCall {
		time.Sleep(between(c.random, 20*time.Millisecond, 300*time.Millisecond))
		return w.deliver(c)
	}

	// A write lands within half a minute of its timeout.
	delay := between(c.random, time.Second, 149*time.Second)
	var resp *http.Response
	landed := make(chan error, 1)
	time.AfterFunc(delay, func() {
		var err error
		resp, err = w.deliver(c)
		landed <- err
	})
	select {
	case err := <-landed:
		return resp, err
	case <-req.Context().Done():
		return nil, req.Context().Err()
	}
}

// rules are the faults that the simulator plays, since they come in the cloud's own words.
var rules = map[fault]simclient.Fault{
	failsBefore: {Kind: "fail-before", Status: http.StatusServiceUnavailable},
	failsAfter:  {Kind: "fail-after", Status: http.StatusGatewayTimeout},
	gatewayPage: {Kind: "html"},
	false404:    {Kind: "false-404"},
	throttled:   {Kind: "throttle", DelayMillis: 20_000},
}

func (w *world) deliver(c call) (*http.Response, error) {
	w.serving.Lock()
	defer w.serving.Unlock()
	if isKubernetes(c.req) && c.fault == false404 {
		c.fault = "" // Kubernetes' own are true
	}
	resp, err := w.answer(c)
	if c.fault != "" || isWrite(c.req) || *verbose {
		status := 0
		if err == nil {
			status = resp.StatusCode
		}
		w.note("%s %s: %d %s", c.req.Method, c.req.URL.RequestURI(), status, c.fault)
	}
	return resp, err
}

func (w *world) answer(c call) (*http.Response, error) {
	req := *c.req
	req.Body = io.NopCloser(bytes.NewReader(c.body))
	if rule, played := rules[c.fault]; played {
		if isKubernetes(c.req) {
			rule.Cloud = "kubernetes"
		}
		rule.Name = string(c.fault)
		w.Inject(rule)
		defer w.heal(c.fault)
		return w.RoundTrip(&req)
	}
	if c.fault != "" {
		w.tally.Add(lifecycle.CloudFaults, string(c.fault), 1)
	}

	switch c.fault {
	case quotingError:
		return quote(c.body), nil
	case tokensExpire:
		w.Inject(simclient.Fault{Kind: "expire-tokens"})
		w.Heal("expire-tokens")
	case outage:
		// It begins once this call has been answered.
		lasts := between(c.random, 10*time.Minute, 5*time.Hour)
		defer w.Inject(simclient.Fault{Name: "outage", Seconds: lasts.Seconds()})
	}
	resp, err := w.RoundTrip(&req)
	if err != nil {
		return nil, err
	}
	switch c.fault {
	case lostReply:
		return nil, errHungUp
	case cutReply:
		body, _ := io.ReadAll(resp.Body) // it is in memory
		setBody(resp, body[:len(body)/2])
	case foreignReply:
		if resp.StatusCode == http.StatusOK {
			setBody(resp, []byte("<html><body>Down for maintenance</body></html>"))
		}
	}
	return resp, nil
}

func setBody(resp *http.Response, body []byte) {
	resp.Header.Del("Content-Length")
	resp.Body, resp.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
}

// quote is a 500 with the request in each member where one of the clouds has its message.
func quote(request []byte) *http.Response {
	text := "could not process " + string(request)
	reply := httptest.NewRecorder()
	reply.Header().Set("Content-Type", "application/json")
	reply.WriteHeader(http.StatusInternalServerError)
	_ = json.NewEncoder(reply).Encode(map[string]string{ // strings, into memory
		"code": "InternalError", "message": text, "description": text, "error_msg": text,
	})
	return reply.Result()
}

func (w *world) now() weather {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.weather
}

func (w *world) set(forecast weather) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.weather = forecast
}

func (w *world) rage(forecast weather) {
	w.set(forecast)
	if slices.Contains(forecast, laggingLists) {
		w.Inject(simclient.Fault{Name: string(laggingLists)})
	}
	// On VK Cloud a failed node can only be reported.
	if slices.Contains(forecast, failingNode) && w.cloud != spec.VKCS {
		w.Inject(simclient.Fault{Name: string(failingNode), Probability: 0.1, Times: 2})
	}
}

// calm ends the weather, and waits for the delayed calls to land.
func (w *world) calm() {
	w.set(nil)
	time.Sleep(3 * time.Minute)
	w.heal(laggingLists)
	w.heal(failingNode)
	w.Heal("outage")
}

// heal counts how often the simulator has played a fault, and ends it.
func (w *world) heal(name fault) {
	for _, rule := range w.Faults() {
		if rule.Name == string(name) {
			w.tally.Add(lifecycle.CloudFaults, rule.Name, rule.Fired)
		}
	}
	w.Heal(string(name))
}

const clock = "02 15:04:05.000"

func (w *world) note(format string, args ...any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.diary = append(w.diary, time.Now().UTC().Format(clock)+" "+fmt.Sprintf(format, args...))
}

// story is the diary, with the writes that the cloud accepted in their places.
func (w *world) story() string {
	lines := slices.Clone(w.diary)
	for _, e := range w.Events() {
		lines = append(lines, fmt.Sprintf("%s write %d: %s %s %s, disruptive: %t",
			e.Time.UTC().Format(clock), e.Seq, e.Action, e.Kind, e.Name, e.Disruptive))
	}
	slices.SortStableFunc(lines, func(a, b string) int { return strings.Compare(a[:len(clock)], b[:len(clock)]) })
	return strings.Join(lines, "\n")
}
