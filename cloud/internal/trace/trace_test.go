package trace

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// exchange plays a cloud, and dials nothing.
type exchange struct {
	path, contentType, sent string
	status                  int
	received                string
	failure                 error
}

func (e exchange) RoundTrip(req *http.Request) (*http.Response, error) {
	if sent, _ := reread(&req.Body); string(sent) != e.sent {
		return nil, errors.New("the request was changed")
	}
	if e.failure != nil {
		return nil, e.failure
	}
	header := http.Header{"X-Subject-Token": {"hunter2"}, "Set-Cookie": {"a=hunter2"}, "Opc-Request-Id": {"r-1"}}
	return &http.Response{StatusCode: cmp.Or(e.status, 200), Header: header, Body: io.NopCloser(strings.NewReader(e.received))}, nil
}

func (e exchange) traced(t *testing.T) string {
	var out bytes.Buffer
	req, err := http.NewRequest(http.MethodPost, "https://cloud.example"+e.path, strings.NewReader(e.sent))
	require.NoError(t, err)
	req.Header = http.Header{"Authorization": {"Bearer hunter2"}, "X-Novel": {"hunter2"}, "Content-Type": {e.contentType}}
	mask := strings.NewReplacer("known-hunter2", hidden).Replace
	resp, err := Transport{Next: e, Out: &out, Cloud: "oci", Account: "prod", Mask: mask}.RoundTrip(req)
	require.Equal(t, e.failure, err)
	if err == nil {
		received, err := reread(&resp.Body)
		require.NoError(t, err)
		require.Equal(t, e.received, string(received))
	}
	require.True(t, json.Valid(out.Bytes()))
	require.Equal(t, 1, strings.Count(out.String(), "\n"))
	return out.String()
}

func TestSecretsGoAndTheRestStays(t *testing.T) {
	const form = "application/x-www-form-urlencoded"
	for kept, e := range map[string]exchange{
		`"Opc-Request-Id":"r-1"`:                    {},
		`?page_token=p2&token=(secret)`:             {path: "/a?token=hunter2&page_token=p2"},
		`apikey=(secret)&grant_type=key`:            {contentType: form, sent: "apikey=hunter2&grant_type=key&other=hunter2"},
		`"project":{"id":"p"}`:                      {received: `{"token":{"project":{"id":"p"}}}`},
		`{"key":"nodes","value":"(secret)"}`:        {sent: `{"configurations":[{"key":"nodes","value":"hunter2"}]}`},
		`"options":{"size":1}`:                      {received: `[{"options":"a: hunter2"},{"options":{"size":1}}]`},
		`"expires_in":3600`:                         {received: `{"access_token":"hunter2","expires_in":3600}`},
		`"values":{"a":["(secret)",true],"b":""}`:   {sent: `{"spec":{"values":{"a":["hunter2",true],"b":""}}}`},
		`"description":"a script"`:                  {received: `{"description":"a script","alpha.cce/preInstall":"hunter2"}`},
		`{"name":"dbPassword","value":"(secret)"}`:  {received: `[{"name":"dbPassword","value":"hunter2"}]`},
		`"size":12345678901234567890`:               {received: `{"size":12345678901234567890,"note":"known-hunter2"}`},
		`"users":[{"user":{"x":"(secret)"}}]`:       {path: "/c/clustercert", received: `{"users":[{"user":{"x":"hunter2"}}]}`},
		`"body":"(14 bytes that are not shown)"`:    {received: "token: hunter2"},
		`"body":"(9 bytes that are not shown)"`:     {received: `"hunter2"`},
		`"a":"see (secret) and (secret)"`:           {received: `{"a":"see https://u:hunter2@h/ and https://h/?sig=hunter2"}`},
		`"a":"bad (secret)"`:                        {received: `{"a":"bad -----BEGIN KEY-----\nhunter2"}`},
		`"message":"no (secret)"`:                   {sent: `{"values":{"a":"my-hunter2"}}`, status: 400, received: `{"message":"no my-hunter2"}`},
		`"message":"no such cluster"`:               {path: "/kube_config", status: 404, received: `{"message":"no such cluster"}`},
		`<h1>Bad Gateway</h1> (secret)`:             {status: 502, received: `<h1>Bad Gateway</h1> known-hunter2`},
		`"error":"reset after (secret)"`:            {failure: errors.New("reset after known-hunter2")},
		`"body":"(1048580 bytes that are not shown`: {received: `["` + strings.Repeat("a", longestBody) + `"]`},
	} {
		line := e.traced(t)
		assert.Contains(t, line, kept)
		assert.NotContains(t, line, "hunter2")
	}
}

func TestTheFieldTableNamesSecrets(t *testing.T) {
	assert.Contains(t, declaredSecrets(), []string{"registry_auth_password"})
}
