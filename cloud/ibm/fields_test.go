package ibm

import (
	"io"
	"net/http"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/conformance"
	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/internal/step"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

func TestFields(t *testing.T) {
	groups := conformance.Groups{
		"": func(h *conformance.Harness) {
			h.Env["SLIPWAY_SECRET_OTHER_WEBHOOK"] = "https://hooks.slack.example/services/other"
		},
		"openshift": func(h *conformance.Harness) {
			h.Spec.Spec.Version, h.Spec.Spec.Pools[0].SizePerZone = "4.20_openshift", new(2)
		},
		// Only a cluster that was made long ago is not secure by default.
		"old": func(h *conformance.Harness) {
			h.Sim.Inject(simclient.Fault{Name: "ibm-old-security-groups"})
			h.Drift(simclient.Drift{Action: "create-cluster", Pools: []simclient.DriftPool{{Name: "system", Size: 1}}})
			h.Spec.Spec.Pools = h.Spec.Spec.Pools[:1]
			require.Nil(t, h.Adopt().Err)
		},
	}
	for _, example := range []string{vpcExample, classicExample} {
		t.Run(filepath.Base(example), func(t *testing.T) {
			t.Parallel()
			conformance.Fields(t, Driver(), example, groups)
		})
	}
}

func discovered(t *testing.T, h *conformance.Harness) record.Discovered {
	found, err := step.Discover(t.Context(), h.Connector,
		record.Search{Cloud: spec.IBM, Account: "sim", Region: h.Spec.Spec.Region})
	require.NoError(t, err)
	require.Len(t, found, 1)
	require.Nil(t, found[0].Error)
	return found[0]
}

func TestProductionExamples(t *testing.T) {
	for _, name := range []string{"ibm.yaml", "openshift.yaml"} {
		t.Run(name, func(t *testing.T) {
			h := harness(t, "../../examples/production/"+name)
			h.Converge()
			assert.Contains(t, string(h.Sim.Resources("cluster")[0].Created), `"disablePublicServiceEndpoint":true`)
			for _, pool := range h.Sim.Resources("pool") {
				assert.Contains(t, pool.Settings, "workerVolumeEncryption", pool.Name)
			}

			h.Spec.Spec.Tags["cost-center"], h.Spec.Spec.IBM.OutboundTrafficProtection = "4712", new(false)
			require.Equal(t, []string{"update cluster"}, h.Steps())
			h.Converge()
			h.Spec = discovered(t, h).Spec
			assert.Equal(t, "4712", h.Spec.Spec.Tags["cost-center"])
			assert.Empty(t, h.Steps())
		})
	}
}

func TestTagsThatOthersPutThereStay(t *testing.T) {
	h := onePool(t, vpcExample)
	h.Spec.Spec.Tags = map[string]string{"team": "a", "audited": "", "old": "1"}
	h.Converge()
	p := h.Provider().(*provider)
	tags := func() tagSet {
		_, tags, err := p.freshTags(t.Context(), clusterID(h))
		require.NoError(t, err)
		return tags
	}
	require.NoError(t, p.attach(t.Context(), tags(), "env:eu", "env:prod", "theirs", "team:z"))
	require.Eventually(t, func() bool { return len(tags().names) == 8 }, time.Minute, time.Millisecond)

	h.Spec.Spec.Tags = map[string]string{"team": "b", "audited": ""}
	h.Converge()
	assert.Equal(t, []string{"audited", "env:eu", "env:prod", markerPrefix + h.Record.Owner, "team:b", "theirs"},
		tags().names)
	assert.Contains(t, discovered(t, h).Warnings, "the tag env is left out, since it has 2 values")
}

func TestExtraMovesToItsTypedField(t *testing.T) {
	h := onePool(t, vpcExample)
	h.Spec.Spec.Extra = spec.Values{"disableOutboundTrafficProtection": true}
	h.Converge()
	h.Spec.Spec.Extra, h.Spec.Spec.IBM.OutboundTrafficProtection = nil, new(false)
	assert.Empty(t, h.Steps())
}

func TestSecureByDefaultLeavesTheInternetOpen(t *testing.T) {
	h := onePool(t, vpcExample, "ibm-old-security-groups")
	h.Drift(simclient.Drift{Action: "create-cluster", Pools: []simclient.DriftPool{{Name: "system", Size: 1}}})
	require.Nil(t, h.Adopt().Err)
	h.Spec.Spec.IBM.SecureByDefault = new(true)
	h.Converge()
	assert.Equal(t, new(false), discovered(t, h).Spec.Spec.IBM.OutboundTrafficProtection)
}

func TestRequestsThatNoReadShows(t *testing.T) {
	b := newBench(t)
	b.control("drift", `{"cloud":"ibm","cluster":"made","action":"create-cluster"}`)
	cluster := example(t, vpcExample)
	p, _ := b.open(cluster)
	found, err := p.Clusters(t.Context())
	require.NoError(t, err)
	var sent string
	b.intercept = func(_ http.ResponseWriter, r *http.Request) bool {
		if !strings.HasPrefix(r.URL.Path, "/global/") {
			return false
		}
		body, _ := io.ReadAll(r.Body)
		sent = r.URL.RawQuery + string(body)
		return true
	}

	for _, deletes := range []bool{false, true} {
		cluster.Spec.IBM.DeleteStorage = deletes
		p, _ = b.open(cluster)
		require.NoError(t, p.DeleteCluster(t.Context(), found[0]))
		assert.Equal(t, "deleteResources="+strconv.FormatBool(deletes), sent)
		assert.Equal(t, deletes, p.Traits().VolumesNote != "")
	}
	for account, more := range map[string]string{simTenant: "", "other": `,"account_id":"other"`} {
		cluster.Spec.Encryption = &spec.Encryption{SecretsKey: "crn:v1:bluemix:public:hs-crypto:eu-de:a/" + account + ":vault:key:root"}
		cluster.Spec.IBM.KMSPrivateEndpoint = true
		p, _ = b.open(cluster)
		require.NoError(t, p.UpdateCluster(t.Context(), cloud.Cluster{ID: "c"}, []string{fieldSecretsKey}))
		assert.JSONEq(t, `{"cluster":"c","instance_id":"vault","crk_id":"root","private_endpoint":true`+more+"}", sent)
	}
}

func TestDiscoveryNamesChangedLoadBalancers(t *testing.T) {
	b := newBench(t)
	b.intercept = func(w http.ResponseWriter, r *http.Request) bool {
		if !strings.Contains(r.URL.Path, "/alb/") {
			return false
		}
		_, _ = io.WriteString(w,
			`{"alb":[{"albID":"a","albType":"public","enable":true},{"albID":"b","albType":"private","enable":true}]}`)
		return true
	}
	p, _ := b.open(example(t, vpcExample))
	notes := p.loadBalancers(t.Context(), "c")
	require.Len(t, notes, 1)
	assert.Contains(t, notes[0], "private Ingress load balancer b is enabled")
}
