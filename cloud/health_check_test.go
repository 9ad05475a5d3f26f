package cloud

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestACheckIsHealthyOnlyWhileItAnswers2xx(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.RequestURI() {
		case "/rate?token=hunter2&cluster=shop", "/of/shop", "/login":
		case "/of/moved":
			http.Redirect(w, r, "/login", http.StatusFound)
		default:
			http.Error(w, "hunter2", http.StatusServiceUnavailable)
		}
	}))
	defer server.Close()
	connector := &Connector{File: filepath.Join(t.TempDir(), "accounts.yaml")}
	require.NoError(t, os.WriteFile(connector.File, fmt.Appendf(nil, `apiVersion: slipway/v1
kind: Accounts
checks:
  query: {url: {value: "%[1]s/rate?token=hunter2"}}
  path: {url: {value: "%[1]s/of/{cluster}"}}
  other: {url: {value: "hunter2"}}
`, server.URL), 0o600))

	for _, c := range []struct{ check, cluster, want string }{
		{"query", "shop", ""},
		{"path", "shop", ""},
		{"query", "blog", "the check query answers 503 Service Unavailable"},
		{"path", "moved", "the check path answers 302 Found"},
		{"other", "shop", "the url of the check other is not an http or https URL"},
		{"absent", "shop", `there is no check "absent"`},
	} {
		ask, err := connector.HealthCheck(c.check)
		if err == nil {
			err = ask(t.Context(), c.cluster)
		}
		if c.want == "" {
			assert.NoError(t, err)
		} else {
			assert.EqualError(t, err, c.want)
		}
	}
}
