package oci

import (
	"net/http"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

const (
	notFoundCode    = "NotAuthorizedOrNotFound"
	notFoundMessage = "Authorization failed or requested resource not found."
)

func (s *service) Render(c *frame.Call, err *frame.Error) frame.Reply {
	code, message := err.Code, err.Message
	switch err.Cause {
	case frame.UnknownRoute:
		code, message = "NotFound", "Not Found"
	case frame.BadBody:
		code = "CannotParseRequest"
	case frame.Unauthenticated:
		code, message = "NotAuthenticated", "The required information to complete authentication "+
			"was not provided or was incorrect."
	case frame.FalseNotFound:
		code, message = notFoundCode, notFoundMessage
	case frame.Throttled:
		code, message = "TooManyRequests", "Too many requests for the tenant"
	case frame.Internal:
		code = "InternalServerError"
		if err.Status == http.StatusServiceUnavailable {
			code = "ServiceUnavailable"
		}
	}
	return frame.JSON(err.Status, map[string]string{"code": code, "message": message}).With("opc-request-id", c.ID)
}

func notFound() error { return frame.Errorf(http.StatusNotFound, notFoundCode, notFoundMessage) }

func invalid(format string, args ...any) error {
	return frame.Errorf(http.StatusBadRequest, "InvalidParameter", format, args...)
}

func missing(field string) error {
	return frame.Errorf(http.StatusBadRequest, "MissingParameter", "Missing %s.", field)
}

func unknownRelative(field, id string) error {
	return frame.Errorf(http.StatusBadRequest, "RelatedResourceNotAuthorizedOrNotFound",
		"Invalid %s: %s is not authorized or not found.", field, id)
}

func conflict(format string, args ...any) error {
	return frame.Errorf(http.StatusConflict, "Conflict", format, args...)
}

func (s *service) busy(w *work) error {
	code := "IncorrectState"
	if s.world.On(variantBusyConflict) {
		code = "Conflict"
	}
	return frame.Errorf(http.StatusConflict, code,
		"The resource is being modified by work request %s. Try again later.", w.ID)
}
