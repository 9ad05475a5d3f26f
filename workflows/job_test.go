package workflows

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/failure"
	"github.com/slipway/slipway/internal/step"
	"github.com/slipway/slipway/plan"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

const settle = 3 * time.Minute

type play func(step.Task) (step.Progress, error)

// script plays a job's activities. By default each does its part of the step, and succeeds.
type script struct {
	plan    plan.Plan
	prepare error
	// on replaces the activities of one step.
	on map[string]play

	mu    sync.Mutex
	calls []string
	tasks map[string]step.Task
}

func creates(id string, after ...string) plan.Step {
	return plan.Step{
		Step: record.Step{ID: id, Action: record.Create}, After: after, Keys: []string{id}, Lane: record.ClusterStep,
		First: &plan.Write{Op: plan.CreatePool, Key: id, Once: true},
	}
}

func holdingLane(steps ...plan.Step) plan.Plan {
	for i := range steps {
		steps[i].HoldLane = true
	}
	return plan.Plan{Steps: steps}
}

func succeed(task step.Task) (step.Progress, error) {
	return step.Progress{
		Done:  task.Part != step.OneWrite,
		Sent:  []step.Sent{{At: epoch, Once: true}},
		Items: map[string]*record.Item{task.Step.ID: {ID: "id of " + task.Step.ID}},
	}, nil
}

// runScript applies shop under a real Cluster workflow, and returns the record as the job left it.
func runScript(t *testing.T, s *script, rec record.Record, during func(*bench)) record.Record {
	b := newBench(t)
	s.tasks = map[string]step.Task{}
	b.env.RegisterWorkflowWithOptions(jobOfAnyRelease, workflow.RegisterOptions{Name: record.ApplyWorkflow})
	b.env.RegisterActivityWithOptions(func(record.Order) (step.Planned, error) {
		s.calls = append(s.calls, "Prepare")
		timing := cloud.Timing{Settle: spec.Duration(settle), Heartbeat: spec.Duration(time.Hour)}
		return step.Planned{Plan: s.plan, Width: 8, Timing: timing}, s.prepare
	}, activity.RegisterOptions{Name: record.PrepareActivity})
	for _, name := range step.Activities {
		b.env.RegisterActivityWithOptions(func(task step.Task) (step.Progress, error) {
			s.mu.Lock()
			s.calls, s.tasks[task.Step.ID] = append(s.calls, name+" "+task.Step.ID), task
			s.mu.Unlock()
			if play := s.on[task.Step.ID]; play != nil {
				return play(task)
			}
			return succeed(task)
		}, activity.RegisterOptions{Name: name})
	}
	b.at(0, func() { b.submit(applying(rec, "new"), nil) })
	if during != nil {
		during(b)
	}
	return b.run(rec)
}

func outcomes(rec record.Record) (lines []string) {
	for _, s := range rec.LastJob().Steps {
		lines = append(lines, fmt.Sprintf("%s %s", s.ID, s.Outcome))
	}
	return lines
}

func TestAJobReadsAsClusterPoolZoneAddon(t *testing.T) {
	s := &script{plan: plan.Plan{Steps: []plan.Step{
		creates("cluster"), creates("pool/a", "cluster"), creates("pool/a/zone/1", "pool/a"), creates("addon/x", "pool/a/zone/1"),
	}}}
	rec := runScript(t, s, record.Record{Name: "shop"}, nil)

	require.Equal(t, []string{"Prepare", "CreateCluster cluster", "CreatePool pool/a", "AttachZone pool/a/zone/1", "InstallAddon addon/x"}, s.calls)
	require.Equal(t, record.Succeeded, rec.LastJob().Outcome)
	require.Equal(t, "4 create", rec.LastJob().Summary)
	require.Regexp(t, `^[a-z0-9]{26}$`, rec.Owner)
	require.Equal(t, "id of pool/a", rec.Ledger.Items["pool/a"].ID)
	require.Empty(t, rec.Ledger.Intents)
	require.Equal(t, "id of cluster", s.tasks["pool/a"].Ledger.Items["cluster"].ID)
	require.NotContains(t, s.tasks["addon/x"].Ledger.Items, "pool/a")
}

func TestTheRecordHasEveryIntentBeforeTheFirstWrite(t *testing.T) {
	var seen record.Record
	s := &script{plan: plan.Plan{Steps: []plan.Step{creates("cluster"), creates("pool/a", "cluster")}}}
	runScript(t, s, record.Record{Name: "shop"}, func(b *bench) {
		b.env.SetOnActivityStartedListener(func(info *activity.Info, _ context.Context, _ encodedValues) {
			if info.ActivityType.Name == step.CreateCluster {
				seen = b.record()
			}
		})
	})
	require.Equal(t, 1, seen.Revision)
	require.Contains(t, seen.Ledger.Intents, "cluster")
	require.Contains(t, seen.Ledger.Intents, "pool/a")
}

func TestAFailedStepHoldsBackOnlyWhatDependsOnIt(t *testing.T) {
	behind := creates("pool/c")
	behind.Behind = []string{"pool/a"}
	s := &script{
		plan: plan.Plan{Steps: []plan.Step{creates("pool/a"), creates("pool/b"), behind, creates("addon/x", "pool/a"), creates("addon/y", "addon/x")}},
		on: map[string]play{"pool/a": func(task step.Task) (step.Progress, error) {
			return step.Progress{}, failure.Final(cloud.Errorf(cloud.Invalid, "no such flavor"), task.Progress)
		}},
	}
	rec := runScript(t, s, shop(), nil)

	require.Equal(t, []string{"pool/a failed", "pool/b succeeded", "pool/c succeeded", "addon/x skipped", "addon/y skipped"}, outcomes(rec))
	require.Equal(t, "no such flavor", rec.LastJob().Error.Message)
	require.Equal(t, "apply #1 failed", rec.Hold)
	require.Empty(t, rec.Ledger.Intents, "a write that was refused, or never tried, leaves nothing to settle")
	require.Equal(t, 1, rec.Ledger.Generations["pool/a"], "nor may its token be used for another request")
}

func TestValuesLostInAReinstallAreAWarningOfTheJob(t *testing.T) {
	s := &script{
		plan: plan.Plan{Steps: []plan.Step{creates("addon/x"), creates("addon/y")}},
		on: map[string]play{"addon/y": func(task step.Task) (step.Progress, error) {
			progress, err := succeed(task)
			progress.Findings = []string{step.ValuesLost}
			return progress, err
		}},
	}
	rec := runScript(t, s, shop(), nil)

	require.Len(t, rec.LastJob().Warnings, 1)
	require.Contains(t, rec.LastJob().Warnings[0], "addon y has lost its undeclared values")
}

func TestAnUnansweredWriteLeavesItsIntentOpen(t *testing.T) {
	for name, dies := range map[string]play{
		"the attempt says so": func(task step.Task) (step.Progress, error) {
			task.Progress.Doubt(epoch)
			return step.Progress{}, failure.Final(cloud.Errorf(cloud.Transient, "no reply"), task.Progress)
		},
		"the attempt says nothing": func(step.Task) (step.Progress, error) {
			return step.Progress{}, temporal.NewNonRetryableApplicationError("lost", "", nil)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := &script{plan: plan.Plan{Steps: []plan.Step{creates("cluster")}}, on: map[string]play{"cluster": dies}}
			rec := runScript(t, s, shop(), nil)
			require.WithinDuration(t, epoch.Add(settle), rec.Ledger.Intents["cluster"].Settled, time.Minute)
			require.Zero(t, rec.Ledger.Generations["cluster"], "the next try must carry the same token")
		})
	}
}

func TestAJobWaitsOutAnEarlierOnesIntent(t *testing.T) {
	rec := shop()
	rec.Ledger.Intents = map[string]record.Intent{"cluster": {Settled: epoch.Add(settle)}}
	s := &script{}
	rec = runScript(t, s, rec, func(b *bench) {
		b.at(settle-time.Second, func() {
			require.Empty(t, s.calls)
			require.Contains(t, b.record().Running.Waiting, "settle")
		})
	})
	require.Equal(t, record.Succeeded, rec.LastJob().Outcome)
	require.False(t, rec.LastJob().Ended.Before(epoch.Add(settle)))
}

func TestStepsThatShareALaneWriteInTurnAndWaitSideBySide(t *testing.T) {
	s := &script{plan: plan.Plan{Steps: []plan.Step{creates("pool/a"), creates("pool/b")}}}
	var writing, most int
	runScript(t, s, shop(), func(b *bench) {
		b.env.SetOnActivityStartedListener(func(info *activity.Info, _ context.Context, _ encodedValues) {
			if info.ActivityType.Name == step.CreatePool {
				writing++
				most = max(most, writing)
			}
		})
		b.env.SetOnActivityCompletedListener(func(info *activity.Info, _ converter.EncodedValue, _ error) {
			if info.ActivityType.Name == step.CreatePool {
				writing--
			}
		})
	})
	require.Equal(t, 1, most)
	require.Subset(t, s.calls, []string{"CreatePool pool/a", "AwaitPool pool/a", "CreatePool pool/b"})
}

func TestStepsThatHoldALaneRunOneAtATime(t *testing.T) {
	s := &script{plan: holdingLane(creates("pool/a"), creates("pool/b"), creates("pool/c"))}
	rec := runScript(t, s, shop(), nil)
	require.Equal(t, []string{"Prepare", "CreatePool pool/a", "CreatePool pool/b", "CreatePool pool/c"}, s.calls)
	require.Equal(t, record.Succeeded, rec.LastJob().Outcome)
}

func TestAStepThatLacksQuotaMakesWayForTheShrinkThatFreesIt(t *testing.T) {
	shrink := creates("pool/old")
	shrink.Action = record.Update
	for name, p := range map[string]plan.Plan{
		"writes take turns": {Steps: []plan.Step{creates("pool/new"), shrink}},
		"steps take turns":  holdingLane(creates("pool/new"), shrink),
	} {
		t.Run(name, func(t *testing.T) {
			shrunk := make(chan struct{})
			s := &script{plan: p, on: map[string]play{
				"pool/old": func(task step.Task) (step.Progress, error) {
					if task.Progress.Next != nil {
						close(shrunk)
					}
					return succeed(task)
				},
				"pool/new": func(task step.Task) (step.Progress, error) {
					if task.HoldsLane {
						task.Progress.Stall = cloud.Errorf(cloud.Quota, "no more cores")
						return task.Progress, nil
					}
					<-shrunk
					return succeed(task)
				},
			}}
			require.Equal(t, []string{"pool/new succeeded", "pool/old succeeded"}, outcomes(runScript(t, s, shop(), nil)))
		})
	}
}

func TestARefusedJobChangesNothing(t *testing.T) {
	before := shop()
	rec := runScript(t, &script{prepare: failure.Final(record.Refusal(record.CodeStale, "the cloud has changed"))}, before, nil)
	require.Equal(t, record.Refused, rec.LastJob().Outcome)
	require.Equal(t, record.StateReady, rec.Summary().State)
	rec.Jobs, rec.JobsLogged = nil, 0
	require.Equal(t, before, rec)
}

func TestWhatCouldNotBeReadMakesAJobIncomplete(t *testing.T) {
	unread := func(id string) []record.Unread {
		return []record.Unread{{ID: id, Error: cloud.Errorf(cloud.RouteMissing, "no route")}}
	}
	rec := runScript(t, &script{plan: plan.Plan{Steps: []plan.Step{creates("pool/a")}, Unknown: unread("addon/x")}}, shop(), nil)
	require.Equal(t, record.Incomplete, rec.LastJob().Outcome)
	require.Equal(t, []string{"pool/a succeeded"}, outcomes(rec))
	require.Equal(t, shop().Revision+1, rec.Revision)

	rec = runScript(t, &script{plan: plan.Plan{Unknown: unread("cluster")}}, shop(), nil)
	require.Equal(t, record.Incomplete, rec.LastJob().Outcome)
	require.Equal(t, shop().Ledger, rec.Ledger, "a cluster that could not be read keeps its inventory")
}

func TestDetailsSayWhatAStepWaitsForSinceWhenAndTheCloudsLastWords(t *testing.T) {
	details := progressDetails(record.Report{Steps: []record.StepReport{
		{Step: record.Step{ID: "pool/a", Action: record.Create}, Outcome: record.Running, Activity: record.Activity{
			Waiting: "capacity", Since: epoch, Retries: 47, LastRetry: &cloud.Error{Class: cloud.Capacity, Message: "sold out", RequestID: "r1"},
		}},
		{Step: record.Step{ID: "pool/b", Action: record.Delete}, Outcome: record.Running, Started: epoch},
	}})
	require.Equal(t, `- **running**: create pool a
  - waiting since 2030-01-01 00:00:00 UTC for capacity
  - retried 47 times, last after capacity: sold out (request r1)
- **running**: delete pool b
  - waiting since 2030-01-01 00:00:00 UTC for pool b to be gone`, details)
}

func TestUsersTextStaysTextInTheWebUI(t *testing.T) {
	details := progressDetails(record.Report{Steps: []record.StepReport{{
		Step: record.Step{ID: "cluster", Action: record.Create}, Outcome: record.Failed,
		Error: cloud.Errorf(cloud.Invalid, "![x](y) <b>\n# title"),
	}}})
	require.Equal(t, "- **failed**: create the cluster\n"+`  - invalid: \!\[x\](y) \<b\> \# title`, details)
	require.LessOrEqual(t, len(summaryOf(strings.Repeat("é", 300))), longestSummary)
}

func TestAJobWhoseEveryStepFailsAtLengthStillFitsInTheRecord(t *testing.T) {
	long := strings.Repeat(">", 1000)
	steps := make([]record.StepReport, 400)
	for i := range steps {
		cause := &cloud.Error{Class: cloud.Unhealthy, Message: long}
		steps[i] = record.StepReport{Error: cause, Activity: record.Activity{LastRetry: cause, Findings: slices.Repeat([]string{long}, 10)}}
	}
	abridge(steps)
	encoded, err := json.Marshal(steps)
	require.NoError(t, err)
	require.Less(t, len(encoded), 256<<10)
	require.Equal(t, long, steps[0].Error.Message)
	require.Equal(t, cloud.Unhealthy, steps[399].Error.Class)
}
