package starter

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
	"github.com/slipway/slipway/starter/internal/stored"
)

// refresh brings saved previews up to the records. The engine checks each approval again, and the job the cloud.
func refresh(ctx context.Context, s *session, entries []stored.Entry) error {
	specs := make([]spec.Cluster, len(entries))
	for i, entry := range entries {
		specs[i] = *entry.Goal.Spec
	}
	outdated, err := s.CheckSpecs(ctx, specs)
	if err != nil {
		return err
	}
	found, err := s.Lookups(ctx, namesIn(entries))
	if err != nil {
		return err
	}
	for i := range entries {
		switch {
		case outdated[i] != nil:
			refuse(&entries[i], outdated[i])
		case found[i].Error != nil:
			refuse(&entries[i], found[i].Error)
		default:
			refreshEntry(&entries[i], found[i].Record)
		}
	}
	return nil
}

func refreshEntry(entry *stored.Entry, rec record.Record) {
	preview := &entry.Preview
	preview.Running, preview.Freeze = rec.Running, nil
	if rec.Pause.Freezes(time.Now()) {
		preview.Freeze = rec.Pause
	}
	preview.Joins = rec.Running != nil && rec.Running.Joins(entry.Goal, entry.Goal.Spec.Digest())
	switch {
	case preview.Error != nil, preview.Joins, preview.Approval.Stamp == rec.Stamp():
	case finished(preview.Approval, rec):
		approval := record.Approval{Stamp: rec.Stamp(), Digest: preview.Approval.Digest, Location: rec.Location}
		*preview = record.Preview{
			Name: preview.Name, Account: preview.Account, Approval: approval, Current: true,
			Warnings: []string{fmt.Sprintf("apply #%d has already carried out this plan", rec.JobsEnded())},
		}
	default:
		preview.Error = record.Refusal(record.CodeStale,
			"the plan is stale: the cluster's record has changed since it was made").WithHint("plan again")
	}
}

// finished reports whether all that has happened to a record since an approval is one job that carried it out.
func finished(approval record.Approval, rec record.Record) bool {
	job := rec.LastJob()
	if job == nil || rec.Running != nil || job.Kind != record.Apply || job.Outcome != record.Succeeded {
		return false
	}
	unapproved := func(taken record.StepReport) bool {
		return !slices.ContainsFunc(approval.Steps, func(s record.Step) bool { return s.ID == taken.ID })
	}
	sameRecord := approval.Owner == "" || approval.Owner == rec.Owner
	return sameRecord && rec.Revision == approval.Revision+1 && job.Digest == approval.Digest &&
		!slices.ContainsFunc(job.Steps, unapproved)
}
