package simulate

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/cce"
	"github.com/slipway/slipway/cloud/ibm"
	"github.com/slipway/slipway/cloud/oci"
	"github.com/slipway/slipway/cloud/vkcs"
	"github.com/slipway/slipway/spec"
	"github.com/slipway/slipway/test/internal/lifecycle"
)

var drivers = map[spec.Cloud]cloud.Driver{
	spec.IBM: ibm.Driver(), spec.OCI: oci.Driver(), spec.Huawei: cce.Huawei(), spec.OTC: cce.OTC(),
	spec.VKCS: vkcs.Driver(),
}

// mostSkew is what a worker's clock may be off by before it refuses to send what is unsafe to repeat.
const mostSkew = 15 * time.Second

// worker is one process, with its own logins, caches and breaker. It crashes or freezes at most once,
// and from then on new work goes to its successor.
type worker struct {
	engine    *engine
	connector *cloud.Connector
	// skew is how far its clock is ahead.
	skew time.Duration
	// ctx ends with a crash.
	ctx  context.Context
	kill context.CancelFunc

	// halted is closed by a crash or a freeze. The fields below it may be read from then on.
	halted   chan struct{}
	haltedAt time.Time
	// thaws is when a freeze ends, and zero after a crash.
	thaws time.Time
	// restarts means that the next process hosts the engine, and fails this one's attempts as it starts.
	restarts bool
}

// secretPrefix begins the value of each secret that the simulator has none for.
const secretPrefix = "https://hooks.slack.example/services/secret-of-"

func (e *engine) newWorker() *worker {
	w := &worker{engine: e, halted: make(chan struct{})}
	w.ctx, w.kill = context.WithCancel(context.Background())
	variables := func(_ spec.Cloud, name string) string {
		if secret, ok := strings.CutPrefix(name, "SLIPWAY_SECRET_"); ok {
			return cmp.Or(e.env[name], secretPrefix+secret)
		}
		return e.env[name]
	}
	// A budget would let requests that leave together through in the order of their goroutines, which no seed fixes.
	account := cloud.Account{Simulator: simulatorURL, Variables: variables, Timing: e.timing, Budget: &cloud.Budget{}}
	w.connector = &cloud.Connector{Drivers: drivers, Network: w, Builtin: map[string]cloud.Account{"sim": account}}
	if slices.Contains(e.world.now(), skew) {
		w.skew = between(dice(e.world.seed, "skew"), -mostSkew, mostSkew)
		e.world.tally.Add(lifecycle.EngineFaults, string(skew), 1)
	}
	return w
}

func (w *worker) hasHalted() bool {
	select {
	case <-w.halted:
		return true
	default:
		return false
	}
}

var errCrashed = errors.New("the worker has crashed")

// pass is where a fault may strike the worker, and where it stands still while it is frozen.
func (w *worker) pass(at moment, identity string) error {
	w.engine.tempt(w, at, identity)
	if !w.hasHalted() {
		return nil
	}
	if w.thaws.IsZero() {
		return errCrashed
	}
	if frozen := time.Until(w.thaws); frozen > 0 {
		time.Sleep(frozen + between(dice(w.engine.world.seed, identity), 0, time.Millisecond))
	}
	return nil
}

// RoundTrip is the worker's network.
func (w *worker) RoundTrip(req *http.Request) (*http.Response, error) {
	before, after := reading, reading
	if isWrite(req) {
		before, after = beforeWriting, afterWriting
	}
	var body []byte
	var err error
	if !isIBMLogin(req) {
		err = w.pass(before, req.URL.Path)
	}
	if req.Body != nil {
		if err == nil {
			body, err = io.ReadAll(req.Body)
		}
		err = cmp.Or(err, req.Body.Close())
	}
	if err := cmp.Or(err, req.Context().Err()); err != nil {
		return nil, err
	}
	resp, err := w.engine.world.carry(req, body, w.engine.judge.secretIn(body) != nil)
	if isIBMLogin(req) {
		return resp, err
	}
	if err := cmp.Or(w.pass(after, req.URL.Path), err, req.Context().Err()); err != nil {
		return nil, err
	}
	return resp, nil
}
