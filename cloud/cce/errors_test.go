package cce

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
)

func serviceError(code, other, message string) string {
	return fmt.Sprintf(`{"kind": "Status", "code": 400, "errorCode": %q, "errorMessage": "Vague.", "error_code": %q, "error_msg": "Vaguer", "message": %q}`, code, other, message)
}

var replies = []struct {
	status        int
	body          string
	class         cloud.Class
	code, message string
}{
	{404, `{"error_msg": "no API", "error_code": "APIGW.0101"}`, cloud.RouteMissing, "APIGW.0101", "no API"},
	{404, `{"error_msg": "no API", "error_code": "APIG.0101"}`, cloud.RouteMissing, "APIGW.0101", "no API"},
	{404, `{"message": "a proxy's words"}`, cloud.RouteMissing, "", "a proxy's words"},
	{404, ``, cloud.RouteMissing, "", "Not Found"},
	{404, serviceError("CCE.01404001", "CCE_CM.0003", "gone"), cloud.NotFound, "CCE.01404001", "gone"},
	{400, serviceError("CCE.01400001", "CCE_CM.0004", "the cause"), cloud.Invalid, "CCE.01400001", "the cause"},
	{400, serviceError("CCE.01400001", "CCE_CM.0410", "overlap"), cloud.Conflict, "CCE_CM.0410", "overlap"},
	{400, serviceError("CCE.01400001", "", "Please authorize CCE"), cloud.Auth, "CCE.01400001", "Please authorize CCE"},
	{400, `{"error": {"message": "bad key", "code": "SVCSTG.CCE-ADDONMGR.4000002"}}`, cloud.Invalid, "SVCSTG.CCE-ADDONMGR.4000002", "bad key"},
	{400, `{"errorCode": "CCE.01400007", "errorMessage": "no quota"}`, cloud.Quota, "CCE.01400007", "no quota"},
	{400, serviceError("CCE.01400021", "", "m"), cloud.Capacity, "CCE.01400021", "m"},
	{400, serviceError("CCE.01400024", "", "m"), cloud.Busy, "CCE.01400024", "m"},
	{403, serviceError("CCE.01403006", "", "m"), cloud.Busy, "CCE.01403006", "m"},
	{403, serviceError("CCE.01403001", "", "m"), cloud.Auth, "CCE.01403001", "m"},
	{409, serviceError("CCE.03409001", "", "m"), cloud.Conflict, "CCE.03409001", "m"},
	{429, serviceError("CCE.01429002", "", "m"), cloud.Busy, "CCE.01429002", "m"},
	{429, serviceError("CCE.01429004", "", "m"), cloud.Quota, "CCE.01429004", "m"},
	{429, `{"error_msg": "m", "error_code": "APIGW.0308"}`, cloud.Throttled, "APIGW.0308", "m"},
	{401, `{"error": {"code": 401, "message": "wrong password"}}`, cloud.Auth, "", "wrong password"},
	{413, `{"error_msg": "m", "error_code": "APIGW.0201"}`, cloud.Invalid, "APIGW.0201", "m"},
	{504, `{"error_msg": "m", "error_code": "APIGW.0201"}`, cloud.Transient, "APIGW.0201", "m"},
	{502, `<html><h1>Bad Gateway</h1></html>`, cloud.Transient, "", "Bad Gateway"},
	{302, ``, cloud.Transient, "", "Found"},
}

func TestClassify(t *testing.T) {
	for _, reply := range replies {
		err := classify(nil, reply.status, http.Header{"X-Request-Id": {"r1"}, "Retry-After": {"1.5"}}, []byte(reply.body))
		err.Hint = ""
		assert.Equal(t, &cloud.Error{
			Class: reply.class, Code: reply.code, Message: reply.message, Status: reply.status, RequestID: "r1", RetryAfter: 1500 * time.Millisecond,
		}, err)
	}
}

func FuzzClassify(f *testing.F) {
	for _, reply := range replies {
		f.Add(reply.status, []byte(reply.body))
	}
	f.Fuzz(func(t *testing.T, status int, body []byte) {
		err := classify(nil, status, nil, body)
		require.NotEmpty(t, err.Message)
		if err.Class == cloud.NotFound {
			require.Equal(t, http.StatusNotFound, status)
			require.False(t, err.Code == "" || fromGateway(err.Code))
		}
	})
}

func TestIDsCannotShapeARequest(t *testing.T) {
	for _, id := range []string{"", "..", "a/b", "a?b", "{}"} {
		_, err := get(clusterPath, id).build(login{project: "p"}, "cce.example")
		require.Error(t, err, id)
	}
}
