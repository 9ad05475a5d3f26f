package cce

import (
	"encoding/json"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/spec"
)

func TestAddonValuesAndVersions(t *testing.T) {
	onBoth(t, func(t *testing.T, name string) {
		b := newBench(t, name)
		b.Spec.Spec.Addons = []spec.Addon{
			{Name: "everest", Values: values(t, `{"custom": {"csi_attacher_worker_threads": 80, "disable_auto_mount_secret": "true"}, "flavor": {"name": "HA"}}`)},
			{Name: "npd", Version: "1.19.11"},
		}
		b.Converge()
		update := b.last(http.MethodPut, addonsPath)
		require.Equal(t, `"2.4.75"`, update.at("spec.version"), "an edit of values keeps the installed version")
		require.Equal(t, `"80"`, update.at("spec.values.custom.csi_attacher_worker_threads"))
		require.Equal(t, "true", update.at("spec.values.custom.disable_auto_mount_secret"))
		require.Equal(t, "2", update.at("spec.values.flavor.replicas"))

		b.Drift(simclient.Drift{Action: "set-addon-value", Addon: "everest", Key: "csi_attacher_worker_threads", Value: json.RawMessage(`"81"`)})
		b.Spec.Spec.Addons[1].Version = "1.19.20"
		require.Equal(t, []string{"update addon/everest", "upgrade addon/npd"}, b.Steps())
		b.Converge()

		b.Spec.Spec.Addons = []spec.Addon{{Name: "npd", Version: "1.19.11"}}
		require.Equal(t, []string{"replace addon/npd !", "release addon/everest"}, b.Steps())
		b.Converge()
		require.Len(t, b.Sim.Resources("addon"), 3)
	})
}

func TestAnUnreachableAddonHostIsPassedOver(t *testing.T) {
	t.Parallel()
	b := newBench(t, "otc")
	b.Converge()
	id, p := b.live("cluster").ID, b.Provider().(*provider)
	p.conn.HTTP.Transport = withoutHost{id + ".", p.conn.HTTP.Transport}
	require.NoError(t, p.InstallAddon(t.Context(), id, spec.Addon{Name: "npd"}, cloud.Claim{}))
	require.Equal(t, "cce.eu-de.otc.t-systems.com", b.last(http.MethodPost, addonsPath).host)
}

// withoutHost fails to resolve the names with a prefix.
type withoutHost struct {
	prefix string
	next   http.RoundTripper
}

func (w withoutHost) RoundTrip(req *http.Request) (*http.Response, error) {
	if strings.HasPrefix(req.URL.Host, w.prefix) {
		return nil, &net.OpError{Op: "dial", Err: &net.DNSError{Name: req.URL.Host, IsNotFound: true}}
	}
	return w.next.RoundTrip(req)
}

func TestLayeringOfValues(t *testing.T) {
	const input = `{"basic": {"swr_addr": "swr", "cluster_ip": "10.247.3.10"}, "parameters": {
		"custom": {"cluster_id": "", "level": 4, "tag": "1", "on": false, "deep": {"a": 1, "b": 2}, "list": [1, 2]},
		"flavor10": {"name": "Huge"}, "flavor2": {"name": "HA", "replicas": 2}, "flavor1": {"name": "Single", "replicas": 1}}}`
	r := release{Input: values(t, input)}
	declared := values(t, `{"custom": {"level": "2", "tag": 1.20, "on": "yes", "deep": {"b": 3}, "list": [9], "own": "1.20"}}`)
	sent := r.values(spec.Values{"cluster_id": "c1", "cluster_ip": "10.9.3.10", "tenant_id": "unasked"}, "small", declared)
	require.Equal(t, values(t, `{"basic": {"swr_addr": "swr", "cluster_ip": "10.9.3.10"}, "flavor": {"name": "Single", "replicas": 1},
		"custom": {"cluster_id": "c1", "level": 2, "tag": "1.20", "on": "yes", "deep": {"a": 1, "b": 3}, "list": [9], "own": "1.20"}}`), sent)
	require.Equal(t, values(t, input), r.Input, "the template is shared")

	read := section(asDeclared(sent, declared), "custom")
	require.Equal(t, []any{"2", json.Number("1.20")}, []any{read["level"], read["tag"]})
}

func TestPickingARelease(t *testing.T) {
	var offered catalogue
	require.NoError(t, json.Unmarshal([]byte(`[{"metadata": {"name": "a"}, "spec": {"versions": [
		{"version": "1.9.0", "stable": true, "supportVersions": [{"clusterVersion": ["v1.(31|32|33).*"]}]},
		{"version": "1.11.0", "supportVersions": [{"clusterVersion": ["(", "v1.3[34].*", "v1.35.7"]}]},
		{"version": "1.10.0", "stable": true, "supportVersions": [{"clusterVersion": ["v1\\.33\\.\\d+"]}]}]}}]`), &offered))
	for cluster, want := range map[string]string{
		"1.32": "1.9.0", "v1.33": "1.10.0", "v1.33.5-r2": "1.10.0", "1.34": "1.11.0", "1.3": "",
		"1.35": "1.11.0", "v1.35.2": "",
	} {
		r, err := offered.pick(spec.Addon{Name: "a"}, cluster, "")
		require.Equal(t, want, r.Version, cluster)
		require.Equal(t, want == "", cloud.Is(err, cloud.Invalid), cluster)
	}
	r, err := offered.pick(spec.Addon{Name: "a", Version: "1.9.0"}, "1.34", "1.9.0")
	require.NoError(t, err)
	require.Equal(t, "1.9.0", r.Version)
}
