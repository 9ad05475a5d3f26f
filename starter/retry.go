package starter

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/rollout"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/starter/internal/stored"
)

func (a *app) retryCommand() *cobra.Command {
	var (
		selector selector
		goal     = record.Goal{Kind: record.Apply}
	)
	how := change{summarized: true, question: "Apply this plan? [y/N]"}
	command := &cobra.Command{
		Use:   "retry {NAME... | -l SELECTOR}",
		Short: "Apply the recorded spec again, with no file",
		Long: `Plan from the spec that was last applied, show the plan, ask, and run it as apply
would. That finishes a job that failed or was cancelled, and mends drift.

It refuses a cluster whose destroy has begun, and one whose job is a rollout's
to retry.`,
		Example: `  slipway retry shop --reason "the quota was raised"
  slipway retry -l env=prod,slipway-state=failed --yes`,
		Args: namesOr("selector"), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, names []string) error {
			return a.applyRecorded(command.Context(), names, &selector, goal, &how)
		},
	}
	a.registerRecorded(command, &selector, &goal, &how)
	return command
}

// registerRecorded adds the flags of applyRecorded.
func (a *app) registerRecorded(command *cobra.Command, selector *selector, goal *record.Goal, how *change) {
	selector.register(command)
	how.register(command)
	a.registerJob(command)
	how.registerMaxFailures(command)
	a.registerFull(command)
	how.registerConsent(command)
	registerIgnoreWindow(command, &goal.IgnoreWindow)
}

// applyRecorded is what retry and roll share: an apply of each cluster's recorded spec.
func (a *app) applyRecorded(
	ctx context.Context, names []string, selector *selector, goal record.Goal, how *change,
) error {
	if err := a.checkApprovable(how, nil); err != nil {
		return err
	}
	s, names, err := a.openFor(ctx, how.role(), names, selector)
	if err != nil {
		return err
	}
	found, err := s.Lookups(ctx, names)
	if err != nil {
		return err
	}
	goals := goalsOf(names, goal)
	for i := range goals {
		if found[i].Exists() {
			goals[i].Spec = &found[i].Spec
		}
	}
	entries, err := a.preview(ctx, s, goals)
	if err != nil {
		return err
	}
	rollouts := map[string]*rollout.Rollout{}
	for i := range entries {
		rec := found[i].Record
		if found[i].Error != nil {
			refuse(&entries[i], found[i].Error)
			continue
		}
		if staged := rec.Staged; staged != nil && rollouts[staged.Rollout] == nil {
			rollouts[staged.Rollout], err = s.Rollout(ctx, staged.Rollout)
			if err != nil {
				return err
			}
		}
		guardRecorded(&entries[i], rec, rollouts)
	}
	return a.carryOut(ctx, s, entries, how)
}

// guardRecorded refuses the plan of a recorded spec that is no longer what is wanted, and says what it leaves undone.
func guardRecorded(entry *stored.Entry, rec record.Record, rollouts map[string]*rollout.Rollout) {
	preview := &entry.Preview
	if preview.Running != nil && preview.Running.Kind != record.Repair {
		return // it is joined, or refused as busy
	}
	var refusal *cloud.Error
	switch last := rec.LastJob(); {
	case !rec.Exists():
		refusal = record.Unrecorded(rec.Name)
	case preview.Approval.Stamp != rec.Stamp() && preview.Error == nil:
		refusal = record.Refusal(record.CodeStale, "another job changed the recorded spec as it was being planned").
			WithHint("run the command again")
	case rec.Destroying:
		refusal = record.Refusal(record.CodeBusy, "its destroy has begun, and this would build the cluster again").
			WithHint("`slipway destroy %s` finishes that; to keep the cluster, apply its file", rec.Name)
	case rec.Staged != nil && isUnderWay(rollouts[rec.Staged.Rollout], rec):
		refusal = record.Refusal(record.CodeBusy, "the rollout %s has yet to pass it", rec.Staged.Rollout).WithHint(
			"`slipway rollout resume %[1]s` retries its failed jobs, and `slipway rollout abort %[1]s` lets it go",
			rec.Staged.Rollout)
	case last != nil && last.Outcome != record.Succeeded:
		if note := notRetried(*last, rec, entry.Goal); note != "" {
			preview.Warnings = append(preview.Warnings, note)
		}
	}
	if refusal != nil {
		refuse(entry, refusal)
		preview.Approval.Steps, preview.Warnings = nil, nil
	}
}

// isUnderWay reports whether a rollout has begun on a cluster and not passed it.
// Another job would have it leave the cluster out, and so go on without its canary.
func isUnderWay(r *rollout.Rollout, rec record.Record) bool {
	if r == nil || r.Over() || rec.Staged.Job == 0 || rollout.Overtaken(rec, r.ID) != nil {
		return false
	}
	for _, wave := range r.Waves {
		for _, cluster := range wave.Clusters {
			if cluster.Name == rec.Name {
				return cluster.Phase != rollout.Passed
			}
		}
	}
	return false
}

// notRetried says what an unfinished job was for, if the goal is not that.
func notRetried(job record.Job, rec record.Record, goal record.Goal) string {
	switch {
	case job.Kind == record.Destroy || job.Kind == record.Forget:
		return fmt.Sprintf("%s #%d did not finish, and this keeps the cluster; to go on with it, run `slipway %[1]s %[3]s`",
			job.Kind, job.Number, rec.Name)
	case job.Kind == record.Apply && job.Digest != rec.Spec.Digest():
		return fmt.Sprintf("apply #%d ended before its spec was recorded, so this applies the spec from before it",
			job.Number)
	case strings.HasPrefix(job.Asked, "roll") && goal.Roll == nil:
		return fmt.Sprintf("job #%d was a roll; to go on replacing nodes, run `slipway %s %s`",
			job.Number, job.Asked, rec.Name)
	}
	return ""
}
