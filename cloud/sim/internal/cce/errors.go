package cce

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

// refuse returns a service error. A code such as CCE.01403006 holds its own HTTP status; a second code after a slash
// replaces the vague one that usually comes with it.
func refuse(code, format string, args ...any) error {
	status, _ := strconv.Atoi(code[6:9])
	return frame.Errorf(status, code, format, args...)
}

func invalid(format string, args ...any) error { return refuse("CCE.01400001", format, args...) }

func invalidAddon(format string, args ...any) error { return refuse("CCE.03400001", format, args...) }

func notFound(kind, id string) error { return refuse("CCE.01404001", "%s %s not found", kind, id) }

func noRoute() error { return &frame.Error{Status: http.StatusNotFound, Cause: frame.UnknownRoute} }

func badCredentials(why string) error {
	return &frame.Error{Status: http.StatusUnauthorized, Cause: frame.Unauthenticated, Message: why}
}

// vagueCodes accompany the documented codes, and are the only ones that the SDK's own error handler keeps.
var vagueCodes = map[int]string{400: "CCE_CM.0004", 403: "CCE_CM.0002", 404: "CCE_CM.0003", 409: "CCE_CM.0005", 429: "CCE_CM.0006"}

type gatewayError struct {
	Message   string `json:"error_msg"`
	Code      string `json:"error_code"`
	RequestID string `json:"request_id"`
}

type serviceError struct {
	Kind         string      `json:"kind"`
	APIVersion   string      `json:"apiVersion"`
	Metadata     struct{}    `json:"metadata"`
	Status       string      `json:"status"`
	HTTPStatus   int         `json:"code"`
	Code         string      `json:"errorCode"`
	Summary      string      `json:"errorMessage"`
	VagueCode    string      `json:"error_code,omitempty"`
	VagueSummary string      `json:"error_msg,omitempty"`
	Addon        *addonError `json:"error,omitempty"`
	Message      string      `json:"message"`
	Reason       string      `json:"reason"`
}

type addonError struct {
	Message string `json:"message"`
	Code    string `json:"code"`
}

type iamError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
	Title   string `json:"title"`
}

func requestID(c *frame.Call) string { return strings.ReplaceAll(c.ID, "-", "") }

// Render answers in the shape of whoever refuses: the gateway, IAM, CCE or its addon service.
func (s *service) Render(c *frame.Call, e *frame.Error) frame.Reply {
	reply := frame.JSON(e.Status, errorBody(c, e)).With("X-Request-Id", requestID(c))
	// The gateway seldom says how long to wait. Here it tells only of short waits.
	if e.RetryAfter > 0 && e.RetryAfter < 10*time.Second {
		reply = reply.With("Retry-After", fmt.Sprintf("%.3f", e.RetryAfter.Seconds()))
	}
	return reply
}

func errorBody(c *frame.Call, e *frame.Error) any {
	gateway := func(code, message string) any { return gatewayError{message, code, requestID(c)} }
	switch {
	case e.Cause == frame.UnknownRoute || c.Route == nil:
		return gateway("APIGW.0101", "The API does not exist or has not been published in the environment")
	case e.Cause == frame.Throttled:
		return gateway("APIGW.0308", "The throttling threshold has been reached")
	case e.Status == http.StatusGatewayTimeout:
		return gateway("APIGW.0203", "Backend timeout")
	case e.Status == http.StatusBadGateway || e.Status == http.StatusServiceUnavailable:
		return gateway("APIGW.0202", "Backend unavailable")
	case strings.HasPrefix(e.Code, "APIGW."):
		return gateway(e.Code, e.Message)
	case strings.HasPrefix(e.Code, "VPC."):
		return map[string]string{"code": e.Code, "message": e.Message}
	case !strings.Contains(c.Route.Pattern, " /api/") && !strings.Contains(c.Route.Pattern, " /cce/"):
		return map[string]iamError{"error": {e.Status, e.Message, http.StatusText(e.Status)}}
	case e.Cause == frame.Unauthenticated && strings.Contains(e.Message, "token has expired"):
		return gateway("APIGW.0307", "The token must be updated")
	case e.Cause == frame.Unauthenticated:
		return gateway("APIGW.0301", "Incorrect IAM authentication information: "+e.Message)
	}
	code, vague, _ := strings.Cut(e.Code, "/")
	body := serviceError{
		Kind: "Status", APIVersion: "v1", Status: "Failure", HTTPStatus: e.Status, Summary: http.StatusText(e.Status) + ".",
		Message: e.Message, Reason: strings.ReplaceAll(http.StatusText(e.Status), " ", ""),
	}
	if strings.Contains(c.Route.Pattern, " /api/v3/addon") {
		body.Code = cmp.Or(code, fmt.Sprintf("CCE.03%d001", e.Status))
		body.Addon = &addonError{e.Message, fmt.Sprintf("SVCSTG.CCE-ADDONMGR.%d0002", e.Status)}
		return body
	}
	body.Code = cmp.Or(code, fmt.Sprintf("CCE.01%d001", e.Status))
	body.VagueCode, body.VagueSummary = cmp.Or(vague, vagueCodes[e.Status], "CCE_CM.0001"), http.StatusText(e.Status)
	return body
}
