package oci

import (
	"encoding/json"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
)

func TestClassify(t *testing.T) {
	for _, test := range []struct {
		status        int
		code, message string
		want          cloud.Class
	}{
		{400, "InvalidParameter", "Invalid kubernetes version.", cloud.Invalid},
		{400, "LimitExceeded", "The cluster limit was reached.", cloud.Quota},
		{400, "QuotaExceeded", "The quota was reached.", cloud.Quota},
		{400, "RelatedResourceNotAuthorizedOrNotFound", "subnet", cloud.Invalid},
		{400, "InsufficientServicePermissions", "no", cloud.Auth},
		{401, "NotAuthenticated", "no", cloud.Auth},
		{403, "NotAllowed", "no", cloud.Auth},
		{404, "NotAuthorizedOrNotFound", "Authorization failed or requested resource not found.", cloud.NotFound},
		{404, "NotFound", "no such route", cloud.Invalid},
		{404, "InvalidParameter", "malformed id", cloud.Invalid},
		{405, "MethodNotAllowed", "no", cloud.Invalid},
		{409, "IncorrectState", "at work", cloud.Busy},
		{409, "LockConflict", "at work", cloud.Busy},
		{409, "Conflict", "addon CoreDNS exists", cloud.Conflict},
		{409, "Conflict", "Cannot perform nodepool cycling and nodepool Placement Configuration change simultaneously.", cloud.Invalid},
		{409, "InvalidatedRetryToken", "used", cloud.Conflict},
		{412, "NoEtagMatch", "stale", cloud.Conflict},
		{429, "TooManyRequests", "slow down", cloud.Throttled},
		{500, "InternalError", "Out of host capacity.", cloud.Capacity},
		{500, "InternalError", "oops", cloud.Transient},
		{501, "MethodNotImplemented", "no", cloud.Invalid},
		{503, "ServiceUnavailable", "later", cloud.Transient},
	} {
		body, err := json.Marshal(map[string]string{"code": test.code, "message": test.message})
		require.NoError(t, err)
		got := classify(nil, test.status, http.Header{"Opc-Request-Id": {"abc"}, "Retry-After": {"2"}}, body)
		got.Hint = ""
		assert.Equal(t, &cloud.Error{
			Class: test.want, Status: test.status, Code: test.code, Message: test.message, RequestID: "abc", RetryAfter: 2 * time.Second,
		}, got)
	}
	assert.Equal(t, cloud.RouteMissing, classify(nil, 404, nil, []byte("<h1>Not Found</h1>")).Class, "a gateway's 404 is not absence")
}

func TestFailuresAreClassifiedByTheirText(t *testing.T) {
	for _, test := range []struct {
		code, message string
		want          cloud.Class
		hint          string
	}{
		{"GetWorkRequestGeneric", "1 nodes(s) register timeout.", cloud.Unhealthy, "6443"},
		{"PodNetworkTimeOut", "pod network configuration timeout", cloud.Unhealthy, "6443"},
		{"", "2 node(s) launch failure (500, InternalError, false) Out of host capacity.", cloud.Capacity, "another shape"},
		{"LimitExceeded", "standard-e4-core-count", cloud.Quota, "limit"},
		{"PodEvictionFailureError", "pods remain", cloud.Unhealthy, "oci.drain.force"},
	} {
		got := failure(test.code, test.message, "")
		assert.Equal(t, test.want, got.Class, test.message)
		assert.Contains(t, got.Hint, test.hint)
	}
}

func FuzzClassify(f *testing.F) {
	for _, body := range []string{``, `null`, `[]`, `{"code":7}`, `{"code":"Conflict","message":"busy"}`, `<html>Bad Gateway`} {
		f.Add(uint8(104), []byte(body))
	}
	f.Fuzz(func(t *testing.T, offset uint8, body []byte) {
		status := 300 + int(offset)
		got := classify(nil, status, nil, body)
		assert.NotEmpty(t, got.Class)
		assert.NotEmpty(t, got.Message)
		if got.Class == cloud.NotFound {
			assert.Equal(t, http.StatusNotFound, status)
		}
	})
}
