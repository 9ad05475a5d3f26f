package worker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/client"

	"github.com/slipway/slipway/internal/step"
	"github.com/slipway/slipway/record"
)

// Engine is a command's connection to Temporal.
type Engine struct {
	Client client.Client
	// Name says which engine it is: "embedded in DIR", or "ADDRESS, namespace N".
	Name      string
	Namespace string
	// UI is the base URL of the web UI, or empty.
	UI string
	// Hosted means that this process hosts the engine, so jobs stop when it does.
	Hosted bool
	// Lasting means that jobs outlive commands: the engine is `serve`, or an existing Temporal.
	Lasting bool
	// FirstRelease means that only workers of the first release are alive, which serve record.WorkflowQueue alone.
	FirstRelease bool
	// Warnings are what its user should know of how the engine was reached.
	Warnings []string

	config  Config
	clouds  *clouds  // nil until something needs an account
	workers *workers // nil unless this process runs workers
	// diskFault is why `serve` cannot write to its state directory now, if so.
	diskFault atomic.Pointer[error]
	// closers run last to first.
	closers []func(context.Context) error
}

// Connect reaches the existing Temporal that config names, or joins the process
// that hosts the state directory, or else hosts it. ctx bounds that alone.
func Connect(ctx context.Context, config Config, role Role) (*Engine, error) {
	e := &Engine{config: config}
	var err error
	switch {
	case !config.Existing():
		err = e.useStateDir(ctx, role)
	case role == Server:
		err = errors.New("`slipway serve` hosts an engine of its own, " +
			"but an address or a profile names an existing Temporal; leave that out, or run `slipway worker`")
	default:
		if err = e.dialExisting(ctx, client.MetricsNopHandler); err == nil && role != Lister {
			err = e.expectWorker(ctx)
			if config.Accounts != "" {
				e.warn("the workers of an existing Temporal use their own accounts; " +
					"--accounts serves only `slipway kubeconfig`")
			}
		}
	}
	if err != nil {
		return nil, e.abandon(ctx, err)
	}
	if e.FirstRelease && role != Lister {
		e.warn("only workers of the first release are alive, " +
			"and they do not hold a job to its plan field by field; upgrade them")
	}
	if config.TraceHTTP != "" && !e.Hosted {
		e.warn("another process calls the clouds, so --trace-http serves only `slipway kubeconfig` here; " +
			"give it to `slipway serve` or `slipway worker`")
	}
	return e, nil
}

// Run is a worker of an existing Temporal until ctx ends. It then lets the
// writes in flight finish, and hands its waits to other workers.
func Run(ctx context.Context, config Config) error {
	if !config.Existing() {
		return errors.New("a worker needs an existing Temporal: give --address, --profile or TEMPORAL_ADDRESS; " +
			"`slipway serve` brings its own")
	}
	e := &Engine{config: config}
	monitor, err := e.prepareWorker(true)
	if err == nil {
		err = e.dialExisting(ctx, monitor.handler())
	}
	if err == nil {
		err = e.startWorkers(ctx, monitor, true)
	}
	if err != nil {
		return e.abandon(ctx, err)
	}
	config.logger().Sugar().Infow("The worker is ready",
		"engine", e.Name, "version", config.Version, "metrics", monitor.address())
	select {
	case <-ctx.Done():
	case <-e.workers.failed.Done():
		err = fmt.Errorf("the worker cannot go on: %w", context.Cause(e.workers.failed))
	}
	return errors.Join(err, e.Close(ctx))
}

// Work lets a one-command engine write to these clusters, whose suspended jobs
// thus resume. On any other engine it does nothing.
func (e *Engine) Work(names ...string) error {
	if e.Hosted && !e.Lasting {
		e.workers.admit(names)
	}
	return nil
}

// Kubeconfig fetches a cluster's kubeconfig from its cloud, with this process's own accounts.
func (e *Engine) Kubeconfig(ctx context.Context, rec record.Record) ([]byte, error) {
	if err := e.openClouds(); err != nil {
		return nil, err
	}
	if err := e.clouds.check(); err != nil {
		return nil, err
	}
	session, err := step.Open(e.clouds.connector, rec.Spec, rec.Owner, rec.Ledger)
	if err != nil {
		return nil, err
	}
	return session.Kubeconfig(ctx, rec.Location)
}

// Close lets go of the engine, and stops it if this process hosts it. A
// one-command engine first lingers for the commands that joined it, unless ctx is done.
func (e *Engine) Close(ctx context.Context) (err error) {
	for _, closer := range slices.Backward(e.closers) {
		err = errors.Join(err, closer(ctx))
	}
	e.closers = nil
	return err
}

func (e *Engine) warn(format string, args ...any) {
	warning := fmt.Sprintf(format, args...)
	e.Warnings = append(e.Warnings, warning)
	e.config.logger().Warn(warning)
}

func (e *Engine) onClose(closer func() error) {
	e.closers = append(e.closers, func(context.Context) error { return closer() })
}

// abandon undoes a start that failed, and returns the one error worth telling.
func (e *Engine) abandon(ctx context.Context, cause error) error {
	if err := e.Close(ctx); err != nil {
		e.config.logger().Sugar().Debugw("Cannot undo the start", "error", err)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return cause
}

// prepareWorker does all that can be refused before Temporal is touched.
func (e *Engine) prepareWorker(checkAccounts bool) (*monitor, error) {
	if e.config.Workers < 0 {
		return nil, errors.New("the number of workers cannot be negative")
	}
	if err := e.openClouds(); err != nil {
		return nil, err
	}
	if checkAccounts {
		if err := e.clouds.check(); err != nil {
			return nil, err
		}
	}
	if e.config.MetricsListen == "" {
		return nil, nil
	}
	monitor, err := newMonitor(e.config)
	if err != nil {
		return nil, err
	}
	e.onClose(monitor.close)
	e.clouds.connector.OnCall = monitor.metrics.recordCall
	return monitor, nil
}

func (e *Engine) openClouds() (err error) {
	if e.clouds != nil {
		return nil
	}
	if e.clouds, err = newClouds(e.config); err != nil {
		return err
	}
	e.onClose(e.clouds.close)
	return e.startTrace()
}

func (e *Engine) startWorkers(ctx context.Context, monitor *monitor, writes bool) error {
	if e.Lasting {
		if err := e.reviewJobs(ctx); err != nil {
			return err
		}
	}
	began := time.Now()
	background, cancel := context.WithCancel(context.Background())
	e.workers = e.newWorkers()
	e.onClose(e.workers.stop)
	e.onClose(func() error { cancel(); return nil })
	e.workers.workflows.Searchable = e.watchSearchAttributes(background)
	e.workers.activities.ReportOutages(background)
	e.watchSinks(background)
	if err := e.workers.start(writes); err != nil {
		return err
	}
	if e.Hosted {
		go func() {
			if err := e.takeOver(background, began); err != nil && background.Err() == nil {
				e.config.logger().Sugar().Warnw("Interrupted steps resume only once their heartbeats time out", "error", err)
			}
		}()
	}
	monitor.serve(e)
	return nil
}
