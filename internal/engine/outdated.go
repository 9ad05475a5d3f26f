package engine

import (
	"context"
	"reflect"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

// misread refuses a preview of another spec than the goal's. A worker of the first
// release drops the fields that it does not know, and only the digest shows that.
func misread(goal record.Goal, preview record.Preview) *cloud.Error {
	digest := preview.Approval.Digest
	if goal.Spec == nil || digest == "" || digest == goal.Spec.Digest() {
		return nil
	}
	return outdated("spec")
}

// firstReleaseKeeps reports whether a ledger has only fields that the first release knows.
func firstReleaseKeeps(ledger record.Ledger) bool {
	for _, item := range ledger.Items {
		known := record.Item{ID: item.ID, Name: item.Name, Bundled: item.Bundled, Applied: item.Applied}
		if !reflect.DeepEqual(item, known) {
			return false
		}
	}
	return true
}

func outdated(what string) *cloud.Error { return olderWorker("would drop fields of the " + what) }

func olderWorker(lack string) *cloud.Error {
	return record.Refusal(record.CodeOutdated, "the worker is older than this command, and %s", lack).
		WithHint("whoever runs the workers can upgrade them; nothing was changed")
}

// CheckSpecs returns, for each spec, a refusal if the workers would not keep all of it, or else nil. It calls no cloud.
func (c Client) CheckSpecs(ctx context.Context, specs []spec.Cluster) ([]*cloud.Error, error) {
	refusals := make([]*cloud.Error, len(specs))
	if !c.FirstRelease { // later ones refuse what they do not know
		return refusals, nil
	}
	goals := make([]record.Goal, len(specs))
	for i := range specs {
		// That release refuses a goal of no kind before it reads anything, and still reports its spec's digest.
		goals[i] = record.Goal{Name: specs[i].Metadata.Name, Spec: &specs[i]}
	}
	previews, err := c.Plan(ctx, goals, nil)
	for i, preview := range previews {
		if preview.Error != nil && preview.Error.Code == record.CodeOutdated {
			refusals[i] = preview.Error
		}
	}
	return refusals, err
}
