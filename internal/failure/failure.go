// Package failure carries a classified error through Temporal, from an activity or a workflow to whoever awaits it.
package failure

import (
	"errors"

	"go.temporal.io/sdk/temporal"

	"github.com/slipway/slipway/cloud"
)

// Final is the error that ends a workflow or an activity for good. Its details are the cause, and then what is given.
func Final(cause *cloud.Error, details ...any) error {
	details = append([]any{cause}, details...)
	return temporal.NewNonRetryableApplicationError(cause.Error(), string(cause.Class), nil, details...)
}

// Cause returns the classified error that a workflow or an activity failed with, or nil.
func Cause(err error) *cloud.Error {
	var cause *cloud.Error
	failed, ok := errors.AsType[*temporal.ApplicationError](err)
	if ok && failed.HasDetails() && failed.Details(&cause) == nil {
		return cause
	}
	return nil
}
