package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/slipway/slipway/internal/step"
	"github.com/slipway/slipway/record"
)

// run is the story of a job. Its cluster's workflow has planned afresh, held that plan to the approval, and
// recorded the intent of each step. The plan lists the steps as cluster → pool → zone → addon, and then
// what goes away. Each begins once those that it names have ended, so pools and zones proceed side by side,
// and a step that fails holds back only what depends on it. Nothing is rolled back.
func (j *job) run(ctx workflow.Context) {
	steps := workflow.NewWaitGroup(ctx)
	for _, s := range j.steps {
		steps.Go(ctx, func(ctx workflow.Context) {
			if s.awaitTurn(ctx) {
				s.run(ctx, activityOf(s.report.ID, s.report.Action))
			}
		})
	}
	steps.Wait(ctx)
	j.conclude()
}

// activityOf names the activity that does something to a step's subject, and retries until the cloud shows it done.
func activityOf(id string, action record.Action) string {
	type activities = map[record.Action]string
	cluster := activities{
		record.Create: step.CreateCluster, record.Update: step.UpdateCluster, record.Upgrade: step.UpgradeCluster,
		record.Adopt: step.AdoptCluster, record.Release: step.ReleaseCluster, record.Delete: step.DeleteCluster,
		record.Wait: step.AwaitCluster,
	}
	pool := activities{
		record.Create: step.CreatePool, record.Update: step.UpdatePool, record.Upgrade: step.UpgradePool,
		record.Adopt: step.AdoptPool, record.Release: step.ReleasePool, record.Delete: step.DeletePool,
		record.Mend: step.RepairPool, record.Wait: step.AwaitPool,
		record.Replace: step.ReplacePool, record.RollNodes: step.RollPool,
	}
	zone := activities{
		record.Create: step.AttachZone, record.Update: step.UpdateZone, record.Replace: step.ReplaceZone,
		record.Adopt: step.AdoptPool, record.Release: step.ReleasePool, record.Delete: step.DetachZone,
		record.Mend: step.RepairPool, record.Wait: step.AwaitZone,
	}
	addon := activities{
		record.Create: step.InstallAddon, record.Update: step.UpdateAddon, record.Upgrade: step.UpgradeAddon,
		record.Replace: step.ReinstallAddon, record.Release: step.ReleaseAddon, record.Delete: step.RemoveAddon,
		record.Mend: step.RepairAddon, record.Wait: step.AwaitAddon,
	}

	switch subject := record.SubjectOf(id); {
	case subject.Addon != "":
		return addon[action]
	case subject.Zone != "":
		return zone[action]
	case subject.Pool != "":
		return pool[action]
	}
	return cluster[action]
}
