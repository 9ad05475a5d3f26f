// Package engine is the client side of Slipway's workflows: all that a command
// asks of a Temporal namespace, by the names and messages of package record.
//
// An error that is a *cloud.Error concerns one cluster. Any other error means
// that the engine could not be asked.
package engine

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/failure"
	"github.com/slipway/slipway/internal/markdown"
	"github.com/slipway/slipway/internal/notify"
	"github.com/slipway/slipway/record"
)

// Client is safe for concurrent use.
type Client struct {
	Temporal client.Client
	// Namespace is the client's. Only Submit, Import and CheckServer need it.
	Namespace string
	// By is who asks, as the record will say it.
	By string
	// Reason is why, and goes with each request that changes something.
	Reason string
	// IgnoreFreeze asks for jobs on frozen clusters too.
	IgnoreFreeze bool
	// FirstRelease makes do with workers of the first release. Without it, no request reaches one.
	FirstRelease bool
	// Reports, if set, spares the queries of a command that looks at its jobs again and again.
	Reports *Reports
}

func (c Client) queue() string {
	if c.FirstRelease {
		return record.WorkflowQueue
	}
	return record.Queue
}

const (
	// patience is how long a call rides out an engine or a worker that is away.
	patience = 2 * time.Minute
	// readTimeout ends a read-only workflow whose caller has gone.
	readTimeout = time.Hour
)

// Discover describes the clusters that a search finds.
func (c Client) Discover(ctx context.Context, search record.Search) ([]record.Discovered, error) {
	summary := fmt.Sprintf("Discover clusters in %s %s", search.Cloud, search.Region)
	search.Paged = true
	var found []record.Discovered
	for {
		page, err := read[[]record.Discovered](ctx, c, record.DiscoverWorkflow, summary, search)
		if err != nil {
			return nil, err
		}
		found = append(found, page...)
		if len(page) == 0 || page[len(page)-1].Next == "" {
			return found, nil
		}
		search.After = page[len(page)-1].Next
	}
}

// Doctor tries each search's account on a worker, and each other account that has credentials there.
func (c Client) Doctor(ctx context.Context, searches []record.Search) ([]record.Probe, error) {
	return read[[]record.Probe](ctx, c, record.DoctorWorkflow, "Check accounts", searches)
}

// Sinks says how each sink of a worker stands. With test, the worker also sends each a test.
func (c Client) Sinks(ctx context.Context, test bool) ([]notify.Status, error) {
	if c.FirstRelease {
		return nil, nil
	}
	return read[[]notify.Status](ctx, c, notify.ProbeWorkflow, "Check sinks", notify.Probe{Test: test, By: c.By})
}

// Reconcile runs a cluster's check now. A repair that it starts is left running.
func (c Client) Reconcile(ctx context.Context, name string) (record.Verdict, error) {
	tick := record.Tick{Name: name, By: c.By, Reason: c.Reason}
	return read[record.Verdict](ctx, c, record.ReconcileWorkflow, "Check "+name, tick)
}

// read runs a short workflow under an id of its own, and stops it if the caller gives up.
func read[T any](ctx context.Context, c Client, workflow, summary string, input any) (result T, err error) {
	options := client.StartWorkflowOptions{
		ID: strings.ToLower(workflow + "/" + rand.Text()), TaskQueue: c.queue(),
		WorkflowExecutionTimeout: readTimeout, StaticSummary: markdown.Escape(summary),
	}
	var run client.WorkflowRun
	err = persist(ctx, func() (err error) {
		if run == nil {
			if run, err = c.Temporal.ExecuteWorkflow(ctx, options, workflow, input); err != nil {
				return err
			}
		}
		return run.Get(ctx, &result)
	})
	if ctx.Err() != nil {
		parting, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_ = c.Temporal.TerminateWorkflow(parting, options.ID, "", "its command was interrupted") // else its timeout ends it
		return result, ctx.Err()
	}
	if cause := failure.Cause(err); cause != nil {
		return result, cause
	}
	return result, err
}

// errAgain asks persist for another try.
var errAgain = errors.New("the cluster's record is between two runs")

// persist repeats a call that is safe to repeat, while the engine is restarting or overloaded.
func persist(ctx context.Context, call func() error) error {
	var failingSince time.Time
	for pause := 20 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		began := time.Now()
		err := call()
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if !passing(err) {
			return err
		}
		// A long poll that was cut had been well until then.
		if failingSince.IsZero() || time.Since(began) > patience/2 && !is[*serviceerror.DeadlineExceeded](err) {
			failingSince = time.Now()
		}
		if time.Since(failingSince) > patience {
			return fmt.Errorf("the engine has not answered for %s (%w); once it does, run the same command again",
				patience, err)
		}
		if err := cloud.Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

func passing(err error) bool {
	if rejection, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		return rejection.Type() == record.Closing
	}
	return errors.Is(err, errAgain) || errors.Is(err, context.DeadlineExceeded) ||
		is[*serviceerror.Unavailable](err) || is[*serviceerror.DeadlineExceeded](err) ||
		is[*serviceerror.ResourceExhausted](err) || is[*serviceerror.Aborted](err) ||
		is[*serviceerror.Canceled](err) || is[*serviceerror.WorkflowNotReady](err) ||
		is[*client.WorkflowUpdateServiceTimeoutOrCanceledError](err)
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
