package engine

import (
	"context"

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
	return record.Refusal(record.CodeOutdated, "the worker is older than this command, and would drop fields of the spec").
		WithHint("whoever runs the workers can upgrade them; nothing was changed")
}

// CheckSpecs returns, for each spec, a refusal if the workers would not keep all of it, or else nil. It calls no cloud.
func (c Client) CheckSpecs(ctx context.Context, specs []spec.Cluster) ([]*cloud.Error, error) {
	goals := make([]record.Goal, len(specs))
	for i := range specs {
		// Every release refuses a goal of no kind before it reads anything, and still reports its spec's digest.
		goals[i] = record.Goal{Name: specs[i].Metadata.Name, Spec: &specs[i]}
	}
	previews, err := c.Plan(ctx, goals, nil)
	refusals := make([]*cloud.Error, len(specs))
	for i, preview := range previews {
		if preview.Error != nil && preview.Error.Code == record.CodeOutdated {
			refusals[i] = preview.Error
		}
	}
	return refusals, err
}
