package starter

import (
	"context"
	"slices"
	"strings"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
	"github.com/slipway/slipway/starter/internal/stored"
)

// matchFiles refuses to destroy a cluster that its file protects, or that shares no more than its name with it.
func matchFiles(ctx context.Context, s *session, entries []stored.Entry, declared []spec.Cluster) error {
	found, err := s.Lookups(ctx, namesIn(entries))
	if err != nil {
		return err
	}
	var doubtful []int
	var goals []record.Goal
	for i, file := range declared {
		refusal := found[i].Error
		if found[i].Exists() {
			refusal = mismatch(file, found[i].Record)
		}
		if refusal != nil {
			refuse(&entries[i], refusal)
		} else if found[i].Exists() && mayHaveMoved(file, found[i].Spec) {
			doubtful = append(doubtful, i)
			goals = append(goals, record.Goal{Name: file.Metadata.Name, Kind: record.Apply, Spec: &declared[i]})
		}
	}

	// Only a worker knows where an account and its settings lead, and it says so in a plan of the file.
	previews, err := s.Plan(ctx, goals, nil)
	if err != nil {
		return err
	}
	for i, preview := range previews {
		if cause := unlocated(preview); cause != nil {
			refuse(&entries[doubtful[i]], record.Refusal(record.CodeMoved,
				"the file cannot be shown to describe the engine's cluster of this name: %s", cause.Message).
				WithHint(destroyByName, preview.Name))
		}
	}
	return nil
}

const destroyByName = "if the engine's is the one to delete, run `slipway destroy %s`"

func mismatch(file spec.Cluster, rec record.Record) *cloud.Error {
	switch at := rec.Location; {
	case at.Cloud != file.Spec.Cloud || !strings.EqualFold(at.Region, file.Spec.Region) ||
		at.Name != file.NameInCloud():
		return record.Refusal(record.CodeMoved,
			"the file describes %q on %s %s, but the engine's cluster of this name is %q on %s %s",
			file.NameInCloud(), file.Spec.Cloud, file.Spec.Region, at.Name, at.Cloud, at.Region).
			WithHint(destroyByName, rec.Name)
	case file.Spec.Protect:
		return record.Refusal(record.CodeProtected, "the cluster's file protects it").
			WithHint("set protect: false there, and apply it if the engine has it protected too")
	}
	return nil
}

// mayHaveMoved reports whether a file differs from the applied spec in anything that could name another
// tenant or scope.
func mayHaveMoved(file, applied spec.Cluster) bool {
	moved := applied
	moved.Spec.Account, moved.Spec.Settings = file.Spec.Account, file.Spec.Settings
	return moved.Digest() != applied.Digest()
}

// unlocated returns why a plan did not find its cluster where the record has it, or nil if it did.
func unlocated(preview record.Preview) *cloud.Error {
	isCluster := func(u record.Unread) bool { return u.ID == record.ClusterStep }
	if i := slices.IndexFunc(preview.Unknown, isCluster); i >= 0 {
		return preview.Unknown[i].Error
	}
	// These come from comparing the file with the cluster, which has thus been located.
	if err := preview.Error; err != nil && (err.Code == record.CodeImmutable || err.Code == record.CodeBusy) {
		return nil
	}
	return preview.Error
}

// refuse also keeps the entry from joining a job that runs.
func refuse(entry *stored.Entry, why *cloud.Error) {
	entry.Preview.Error, entry.Preview.Running, entry.Preview.Joins = why, nil, false
}

func namesIn(entries []stored.Entry) []string {
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Goal.Name
	}
	return names
}
