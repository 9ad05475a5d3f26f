package starter

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/starter/internal/fleet"
	"github.com/slipway/slipway/starter/internal/result"
	"github.com/slipway/slipway/starter/internal/stored"
)

// submitsInFlight keeps a fleet's first moment from flooding the engine.
const submitsInFlight = 8

// preview plans each goal.
func (a *app) preview(ctx context.Context, s *session, goals []record.Goal) ([]stored.Entry, error) {
	var done atomic.Int64
	stop := a.log.Busy(func() string {
		if len(goals) == 1 {
			return "Planning " + goals[0].Name
		}
		return fmt.Sprintf("Planning %d/%d", done.Load(), len(goals))
	})
	defer stop()
	previews, err := s.Plan(ctx, goals, func(count int) { done.Store(int64(count)) })
	if err != nil {
		return nil, err
	}
	entries := make([]stored.Entry, len(goals))
	for i, goal := range goals {
		entries[i] = stored.Entry{Goal: goal, Preview: previews[i]}
	}
	return entries, nil
}

// change is what apply, destroy and forget share: show the plan, ask, run, and follow.
type change struct {
	following
	yes bool
	// mayDisrupt lets disruptive steps run although nobody was asked.
	mayDisrupt bool
	// mayDisruptOnly does so for the steps of these ids.
	mayDisruptOnly []string
	// mayBeAbsent makes a cluster that the engine does not have no failure.
	mayBeAbsent bool
	// summarized groups a fleet's plan by the change.
	summarized bool
	question   string
	// wholeWord takes only "yes" for an approval, and not "y".
	wholeWord bool
	// waves, if set, has a rollout run the jobs.
	waves *waves
}

func (a *app) carryOut(ctx context.Context, s *session, entries []stored.Entry, c *change) error {
	submits := semaphore.NewWeighted(submitsInFlight)
	tasks := make([]fleet.Task, len(entries))
	planned := make([]result.Cluster, len(entries))
	for i, entry := range entries {
		tasks[i] = a.heedFreeze(taskOf(s, entry, submits), entry.Preview.Freeze)
		if cluster := &tasks[i].Cluster; c.mayBeAbsent && cluster.State == result.StateAbsent {
			cluster.Error, cluster.Standing = nil, result.Done
			cluster.Warnings = []string{"this engine has no record of it, so nothing is done to it"}
		}
		planned[i] = tasks[i].Cluster
	}

	ask := !c.yes && slices.ContainsFunc(tasks, func(t fleet.Task) bool { return t.Start != nil })
	if a.output != jsonOutput {
		a.out.Review(s.name, planned, a.full || !c.summarized)
	}
	if ask && (a.output == jsonOutput || !a.out.Terminal) {
		a.log.Review(s.name, planned, a.full || !c.summarized)
	}
	if err := a.reviewRollout(s, entries, tasks, c, ask); err != nil {
		return err
	}
	if ask {
		a.report(s, planned, func() {})
		if err := a.confirm(ctx, c, tasks); err != nil {
			return err
		}
	}

	var names []string
	for i := range tasks {
		task := &tasks[i]
		if refusal := c.disruptionRefusal(task.Cluster); task.Start != nil && refusal != nil {
			task.Cluster, task.Start = task.Cluster.Failing(refusal), nil
		}
		if task.Start != nil {
			task.Cluster.State, task.Cluster.Error, task.Cluster.Standing = result.StateQueued, nil, result.Done
		} else if task.Cluster.State == result.StateUnchanged {
			task.Cluster.State = record.StateReady
		}
		if task.Start != nil || task.Job != nil {
			names = append(names, task.Cluster.Name)
		}
	}
	if c.waves != nil {
		return a.startRollout(ctx, s, entries, tasks, c)
	}
	if len(names) > 0 {
		if err := s.Work(names...); err != nil {
			return err
		}
	}
	for _, task := range tasks {
		if task.Job != nil && task.Job.Kind != record.Apply {
			if err := s.Confirm(ctx, task.Cluster.Name, *task.Job); err != nil {
				return err
			}
		}
	}
	if a.output != jsonOutput &&
		slices.ContainsFunc(planned, func(c result.Cluster) bool { return c.Standing < result.Refused }) {
		a.out.Say("")
	}

	clusters, err := a.follow(ctx, s, tasks, c.following)
	a.report(s, clusters, func() {
		a.out.Outcome(clusters)
		a.log.Warnings(newWarnings(planned, clusters))
	})
	queued := func(c result.Cluster) bool { return c.State == result.StateQueued }
	if err == nil && c.maxFailures != nil && slices.ContainsFunc(clusters, queued) {
		a.log.Warn("more jobs failed than --max-failures allows, so the queued clusters were left as they are")
	}
	return err
}

// taskOf decides what is to be done about one preview.
func taskOf(s *session, entry stored.Entry, submits *semaphore.Weighted) fleet.Task {
	goal, preview := entry.Goal, entry.Preview
	cluster := result.OfPreview(goal, preview)
	blind := slices.ContainsFunc(preview.Unknown, func(u record.Unread) bool {
		return u.ID == record.ClusterStep || goal.Kind != record.Apply
	})
	switch running := preview.Running; {
	case running != nil && preview.Joins:
		cluster.Unknown = nil
		return fleet.Task{Cluster: cluster.WithJob(*running), Job: running}
	case running != nil && running.Kind != record.Repair:
		cluster.Steps = nil
		return fleet.Task{Cluster: cluster.Failing(running.Busy(goal.Name))}
	case preview.Error != nil, preview.Current, blind:
		return fleet.Task{Cluster: cluster}
	}
	submit := func(ctx context.Context, cluster result.Cluster) (result.Cluster, *record.Job, error) {
		if err := submits.Acquire(ctx, 1); err != nil {
			return cluster, nil, err
		}
		defer submits.Release(1)
		admission, err := s.Submit(ctx, goal, preview.Approval)
		if admission.Refusal != nil {
			return cluster, nil, admission.Refusal
		}
		return cluster, admission.Job, err
	}
	return fleet.Task{Cluster: cluster, Start: submit}
}

// heedFreeze refuses, before anybody is asked, a job that the engine would refuse.
func (a *app) heedFreeze(task fleet.Task, freeze *record.Pause) fleet.Task {
	if task.Start == nil || freeze == nil {
		return task
	}
	refusal := freeze.Frozen(task.Cluster.Name)
	if !a.ignoreFreeze {
		return fleet.Task{Cluster: task.Cluster.Failing(refusal)}
	}
	task.Cluster.Warnings = append(slices.Clip(task.Cluster.Warnings), "going ahead although it is "+refusal.Message)
	return task
}

// newWarnings leaves out those that the plan has shown.
func newWarnings(planned, ended []result.Cluster) []result.Cluster {
	fresh := slices.Clone(ended)
	for i := range fresh {
		fresh[i].Warnings = fresh[i].Warnings[len(planned[i].Warnings):]
	}
	return fresh
}
