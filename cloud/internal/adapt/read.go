package adapt

import (
	"time"

	"github.com/slipway/slipway/cloud"
)

// CatalogueTTL is how long a list of what a cloud offers is kept.
const CatalogueTTL = 10 * time.Minute

// Aside keeps the 404 of a read that only serves another from passing for the absence of what that one is after.
func Aside(cause error) error {
	if !cloud.Is(cause, cloud.NotFound) {
		return cause
	}
	err := cloud.AsError(cause)
	err.Class = cloud.Transient
	return err
}
