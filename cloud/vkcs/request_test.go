package vkcs

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/conformance"
)

// answering puts a server before the simulator that answers the reads of some paths itself.
func answering(t *testing.T, h *conformance.Harness, paths, body string) {
	simulator, err := url.Parse(h.Sim.URL)
	require.NoError(t, err)
	proxy, own := httputil.NewSingleHostReverseProxy(simulator), regexp.MustCompile(paths)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.Method == http.MethodGet && own.MatchString(req.URL.Path) {
			_, _ = io.WriteString(w, body)
			return
		}
		proxy.ServeHTTP(w, req)
	}))
	t.Cleanup(server.Close)
	h.Account.Simulator = server.URL
	h.Reconnect()
}

func errorOf[T any](_ T, err error) error { return err }

func TestUnreadableRepliesAreNoAnswers(t *testing.T) {
	inBothGenerations(t, func(t *testing.T, example string) {
		h, addon := withAddon(t, example, "cert-manager", "")
		ctx, id, group := t.Context(), clusterID(h), h.Sim.Resources("pool")[0].ID
		writes := h.Sim.Totals().Writes
		for paths, read := range map[string]func(cloud.Provider) error{
			`v1/clusters(/detail)?$`:               func(p cloud.Provider) error { return errorOf(p.Clusters(ctx)) },
			`v1/clusters(/\w[^/]*)?$`:              func(p cloud.Provider) error { return errorOf(p.Cluster(ctx, id)) },
			`v1/clusters/` + id + `$`:              func(p cloud.Provider) error { return p.MarkCluster(ctx, cloud.Cluster{ID: id}, "x") },
			`node-?groups$`:                        func(p cloud.Provider) error { return errorOf(p.Pools(ctx, id)) },
			`groups/[^/]+$`:                        func(p cloud.Provider) error { return errorOf(p.Pool(ctx, id, group)) },
			`/nodes$|nodegroups/`:                  func(p cloud.Provider) error { return errorOf(p.Pool(ctx, id, group)) },
			id + `/addons$|addons/clusters/[^/]+$`: func(p cloud.Provider) error { return errorOf(p.Addons(ctx, id)) },
			id + `/addons/|cluster_addons/`:        func(p cloud.Provider) error { return errorOf(p.Addon(ctx, id, addon.Name)) },
			`k8s_versions|clustertemplates`:        func(p cloud.Provider) error { return p.Ping(ctx) },
		} {
			for _, body := range []string{`{}`, `null`, ``, `[]`, `{"clusters":null,"node_groups":null,"cluster_addons":null}`} {
				answering(t, h, paths, body)
				err := read(h.Provider())
				assert.True(t, cloud.Is(err, cloud.Transient), "%s answered %q: %v", paths, body, err)
			}
		}
		assert.Equal(t, writes, h.Sim.Totals().Writes)
	})
}
