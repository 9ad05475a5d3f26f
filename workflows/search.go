package workflows

import (
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/slipway/slipway/record"
)

var stateKey = temporal.NewSearchAttributeKeyKeyword(record.AttributeState)

// attributes returns what a run is listed under, or none in a namespace without search attributes:
// setting one that is not registered would stop the workflow.
func (c *cluster) attributes(
	ctx workflow.Context, summary record.Summary, state string,
) []temporal.SearchAttributeUpdate {
	var searchable bool
	ask := func(workflow.Context) any { return c.options.Searchable != nil && c.options.Searchable() }
	_ = workflow.MutableSideEffect(ctx, "searchable", ask, func(a, b any) bool { return a == b }).Get(&searchable)
	if !searchable {
		return nil
	}
	return []temporal.SearchAttributeUpdate{
		stateKey.ValueSet(state),
		temporal.NewSearchAttributeKeyKeyword(record.AttributeCloud).ValueSet(string(summary.Cloud)),
		temporal.NewSearchAttributeKeyKeyword(record.AttributeRegion).ValueSet(summary.Region),
		temporal.NewSearchAttributeKeyKeyword(record.AttributeAccount).ValueSet(summary.Account),
	}
}

// setRecordState lists the record under its state.
// Its cloud, region and account change only with a job, and so with that.
func (c *cluster) setRecordState(ctx workflow.Context, summary record.Summary) {
	if listed, _ := workflow.GetTypedSearchAttributes(ctx).GetKeyword(stateKey); listed != string(summary.State) {
		upsert(ctx, c.attributes(ctx, summary, string(summary.State))...)
	}
}

// setJobState lists a job under its state, if it was started with one.
func setJobState(ctx workflow.Context, state string) {
	listed, searchable := workflow.GetTypedSearchAttributes(ctx).GetKeyword(stateKey)
	if searchable && listed != state {
		upsert(ctx, stateKey.ValueSet(state))
	}
}

func upsert(ctx workflow.Context, attributes ...temporal.SearchAttributeUpdate) {
	if len(attributes) == 0 {
		return
	}
	if err := workflow.UpsertTypedSearchAttributes(ctx, attributes...); err != nil {
		workflow.GetLogger(ctx).Error("The search attributes were not set", "error", err)
	}
}
