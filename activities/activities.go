// Package activities puts the engine's work on Temporal. Each activity is safe
// to run twice. A step's activity is named for what it does, as CreateCluster,
// CreatePool, AttachZone and InstallAddon are, and all of them are runStep.
//
// The names and the payloads are part of workflow histories, and so a stored format.
package activities

import (
	"errors"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/engine"
	"github.com/slipway/slipway/internal/eventlog"
	"github.com/slipway/slipway/internal/eventlog/pages"
	"github.com/slipway/slipway/internal/notify"
	"github.com/slipway/slipway/internal/rollout"
	"github.com/slipway/slipway/internal/step"
	"github.com/slipway/slipway/record"
)

// Activities holds what a worker's activities work with.
type Activities struct {
	Connector *cloud.Connector
	Temporal  client.Client
	// Scope, if set, says which clusters may be written to. The steps of all
	// others stay suspended, and scheduled checks are skipped.
	Scope func(name string) bool
	// Events, if set, is the log that hears of stuck jobs, and from which sinks are told of Origin's events.
	Events *eventlog.Log
	Origin notify.Origin

	clock      clock
	deliveries deliveries
}

// Register registers the activities of one of record's task queues.
func (a *Activities) Register(queue string, registry worker.ActivityRegistry) {
	register := func(name string, function any) {
		registry.RegisterActivityWithOptions(function, activity.RegisterOptions{Name: name})
	}
	switch queue {
	case record.JobQueue:
		for _, name := range step.Activities {
			register(name, a.runStep)
		}
		register(rollout.ApplyActivity, a.applyCluster)
		register(rollout.HealthActivity, a.checkHealth)
	case record.WriteQueue:
		register(record.StartActivity, a.inPart(step.OneWrite))
	case record.WaitQueue:
		register(record.AwaitActivity, a.inPart(step.UntilWrite))
		register(record.DiagnoseActivity, a.inPart(step.UntilWrite))
	case record.Queue, record.ReadQueue:
		register(step.StopSteps, a.stopSteps)
		register(rollout.ReleaseActivity, a.releaseClusters)
		register(record.PreviewActivity, a.preview)
		register(record.PrepareActivity, a.prepare)
		register(record.CheckActivity, a.check)
		register(record.ScheduleActivity, a.schedule)
		register(record.DiscoverActivity, a.discover)
		register(record.ProbeActivity, a.probe)
		register(pages.StoreActivity, a.storePage)
		register(notify.ProbeActivity, a.probeSinks)
		register(notify.DeliverActivity, a.deliver)
	}
}

func (a *Activities) engine() engine.Client { return engine.Client{Temporal: a.Temporal} }

// unlessGone drops Temporal's error about something that has ended, or not yet begun.
func unlessGone(err error) error {
	if _, gone := errors.AsType[*serviceerror.NotFound](err); gone {
		return nil
	}
	return err
}
