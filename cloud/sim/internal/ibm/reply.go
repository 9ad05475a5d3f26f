package ibm

import (
	"net/http"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

func ok(body any) (frame.Reply, error) { return frame.JSON(http.StatusOK, body), nil }

func status(code int, err error) (frame.Reply, error) { return frame.JSON(code, nil), err }

// each is [frame.Map] that returns nil for no items, since IBM's empty
// collections may go out as null.
func each[T, U any](items []T, convert func(T) U) []U {
	converted := []U{}
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}
