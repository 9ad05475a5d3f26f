package step

import (
	"fmt"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/payload"
	"github.com/slipway/slipway/plan"
)

// oversized refuses a plan that its job could not receive, or that would leave a record too large to keep.
func oversized(p plan.Plan) *cloud.Error {
	refusal := func(what string, size, most int, hint string) *cloud.Error {
		return &cloud.Error{Class: cloud.Invalid, Message: fmt.Sprintf("%s would take %d KiB, and the limit is %d",
			what, size>>10, most>>10), Hint: hint}
	}
	bound := 0
	for _, step := range p.Steps {
		bound += payload.Size(step.Binding)
	}
	// A record holds the bindings of a job, and of a check.
	if size := payload.Size(p.Ledger) + 2*bound; size > payload.MaxLedger {
		return refusal("remembering each declared value by its path", size, payload.MaxLedger,
			"declare fewer labels, taints or addon values")
	}
	if size := payload.Size(p); size > payload.MaxPlan {
		return refusal("the plan", size, payload.MaxPlan,
			"make the change in several applies, such as the pools first and then the addons")
	}
	return nil
}
