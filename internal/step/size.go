package step

import (
	"encoding/json"
	"fmt"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/plan"
)

// Temporal takes no payload over 2 MiB. A plan must fit in one. So must a record,
// which holds the ledger, the spec, the steps of a job and of a check, and past jobs.
const (
	mostChangeBytes = 96 << 10
	mostLedgerBytes = 1 << 20
	mostPlanBytes   = 1800 << 10
)

// oversized refuses a plan that its job could not receive, or that would leave a record too large to keep.
func oversized(p plan.Plan) *cloud.Error {
	refusal := func(what string, size, most int, hint string) *cloud.Error {
		return &cloud.Error{Class: cloud.Invalid, Message: fmt.Sprintf("%s would take %d KiB, and the limit is %d", what, size>>10, most>>10), Hint: hint}
	}
	bound := 0
	for _, step := range p.Steps {
		bound += sizeOf(step.Binding)
	}
	// A record holds the bindings of a job, and of a check.
	if size := sizeOf(p.Ledger) + 2*bound; size > mostLedgerBytes {
		return refusal("remembering each declared value by its path", size, mostLedgerBytes, "declare fewer labels, taints or addon values")
	}
	if size := sizeOf(p); size > mostPlanBytes {
		return refusal("the plan", size, mostPlanBytes, "make the change in several applies, such as the pools first and then the addons")
	}
	return nil
}

func sizeOf(value any) int {
	encoded, _ := json.Marshal(value) // a plan holds only what JSON can
	return len(encoded)
}
