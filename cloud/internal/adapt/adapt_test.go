package adapt

import (
	"cmp"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/spec"
)

func values(t *testing.T, text string) (v spec.Values) {
	require.NoError(t, json.Unmarshal([]byte(text), &v))
	return v
}

func TestOverlayMergesMapsAndReplacesTheRest(t *testing.T) {
	const defaults = `{"map":{"a":1,"b":2},"list":[1,2],"scalar":1,"kept":true}`
	under := values(t, defaults)
	merged := Overlay(under, values(t, `{"map":{"b":null},"list":[3],"scalar":{"now":"map"}}`))
	assert.Equal(t, values(t, `{"map":{"a":1,"b":null},"list":[3],"scalar":{"now":"map"},"kept":true}`), merged)
	assert.Equal(t, values(t, defaults), under)
}

func TestWithExtra(t *testing.T) {
	conn := &cloud.Conn{Account: cloud.Account{Secrets: map[string]cloud.Source{"key": {Value: "hunter2"}}}}
	request := json.RawMessage(`{"id":9007199254740993,"pool":{"size":1},"unset":null}`)

	body, err := WithExtra(conn, request, values(t, `{"pool":{"key":{"$secret":"key"}},"unset":1}`))
	require.NoError(t, err)
	assert.Equal(t, `{"id":9007199254740993,"pool":{"key":"hunter2","size":1},"unset":1}`, string(body))

	for extra, named := range map[string]string{
		`{"id":1}`:                  "extra.id ",
		`{"pool":{"SIZE":2}}`:       "extra.pool.SIZE ",
		`{"Pool":{"other":2}}`:      "extra.Pool ",
		`{"pool":null}`:             "extra.pool ",
		`{"a":{"$secret":"other"}}`: `no secret "other"`,
	} {
		_, err := WithExtra(conn, request, values(t, extra))
		assert.ErrorContains(t, err, named)
		assert.True(t, cloud.Is(err, cloud.Invalid), err)
	}
}

func TestMarked(t *testing.T) {
	labels := map[string]string{"tier": "web", cloud.OwnerKey: "them"}
	assert.Equal(t, map[string]string{"tier": "web", cloud.OwnerKey: "us"}, Marked(labels, "us"))
	assert.Equal(t, map[string]string{"tier": "web"}, Marked(labels, ""))
	assert.Equal(t, "them", labels[cloud.OwnerKey])
	assert.NotNil(t, Marked(nil, ""), "an empty map clears what is there, and nil would not")
}

func TestChanged(t *testing.T) {
	for field, want := range map[string]bool{"a.b": true, "a.b.c": true, `a.b["c.d"]`: true, "a.bc": false, "a": false} {
		assert.Equal(t, want, Changed([]string{"other", field}, "a.b"), field)
	}
}

func TestClassifyGoesByCodeThenStatus(t *testing.T) {
	for status, want := range map[int]cloud.Class{
		302: cloud.Transient, 400: cloud.Invalid, 401: cloud.Auth, 403: cloud.Auth, 404: cloud.NotFound, 408: cloud.Transient,
		409: cloud.Conflict, 412: cloud.Conflict, 429: cloud.Throttled, 500: cloud.Transient, 599: cloud.Transient,
	} {
		codes := map[string]cloud.Class{"known": cloud.Busy}
		assert.Equal(t, want, Classify(Reply{Status: status, Code: "unknown"}, codes).Class, status)
		assert.Equal(t, cloud.Busy, Classify(Reply{Status: status, Code: "known"}, codes).Class, status)
	}
}

func TestAGatewaysPageBecomesOneLine(t *testing.T) {
	page := "<html><style>p {}</style>\n<h1>No such\n  route</h1></html>"
	assert.Equal(t, &cloud.Error{Class: cloud.RouteMissing, Status: 404, Message: "No such route"}, Classify(Reply{Status: 404, Body: []byte(page)}, nil))
	assert.Equal(t, strings.Repeat("é", 160)+"…", Classify(Reply{Status: 502, Body: []byte(strings.Repeat("é", 1<<20))}, nil).Message)
	assert.Equal(t, "Bad Gateway", Classify(Reply{Status: 502}, nil).Message)
}

func TestCompareVersions(t *testing.T) {
	ascending := []string{"", "v1.9", "1.9.08", "1.9.9", "v1.10", "1.10.0-r2", "1.10.99999999999999999998", "1.10.99999999999999999999"}
	for i, a := range ascending {
		for j, b := range ascending {
			assert.Equal(t, cmp.Compare(i, j), CompareVersions(a, b), "%q and %q", a, b)
		}
	}
}

func TestPlainHTTPS(t *testing.T) {
	for address, want := range map[string]bool{
		"https://api.example": true, "https://api.example:5000/v3/": true,
		"http://api.example": false, "https:///v3": false, "https://user@api.example": false,
		"https://api.example?": false, "https://api.example#": false, "https://%": false,
	} {
		_, plain := PlainHTTPS(address)
		assert.Equal(t, want, plain, address)
	}
}

func TestPages(t *testing.T) {
	items, next := map[string][]int{"": {1}, "b": {2, 3}}, map[string]string{"": "a", "a": "b"}
	read := func(token string) ([]int, string, error) { return items[token], next[token], nil }

	all, err := Pages("numbers", read)
	require.NoError(t, err)
	assert.Equal(t, []int{1, 2, 3}, all, "an empty page does not end the list")

	next["b"] = "a"
	all, err = Pages("numbers", read)
	assert.True(t, cloud.Is(err, cloud.Transient), err)
	assert.Nil(t, all)
}

func TestAnExcerptHoldsNoHalfOfASecret(t *testing.T) {
	page := "<p>refused: " + strings.Repeat("s3cret", 40) + "</p>"
	require.Equal(t, "refused: …", Reply{Body: []byte(page)}.excerpt())
}

func TestAPageIsMaskedBeforeItIsReshaped(t *testing.T) {
	for _, secret := range []string{"left<middle>right", "one two\nthree " + strings.Repeat("more ", 40) + "end"} {
		conn := &cloud.Conn{}
		conn.Conceal(secret)
		refusal := Classify(Reply{Conn: conn, Status: 502, Body: []byte("<p>refused: " + secret + "</p>")}, nil)
		assert.Equal(t, "refused: (secret)", refusal.Message)
	}
}
