package ibm

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/sim"
	"github.com/slipway/slipway/spec"
)

const (
	vpcExample      = "../../examples/ibm.yaml"
	classicExample  = "../../examples/ibm-classic.yaml"
	incidentExample = "../../examples/incidents/ibm-false-404.yaml"
	simTenant       = "5a1b0000000000000000000000000001"
)

// bench calls the adapter directly. Every request goes to its simulator.
type bench struct {
	t         *testing.T
	url       string
	requests  atomic.Int64
	variables map[string]string
	block     *cloud.IBMAccount
	// intercept answers a request in the simulator's place, if it returns true.
	intercept func(http.ResponseWriter, *http.Request) bool
}

func newBench(t *testing.T, faults ...string) *bench {
	simulator, err := sim.New(sim.Options{Faults: faults})
	require.NoError(t, err)
	b := &bench{t: t, variables: sim.Env("ibm")}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		b.requests.Add(1)
		if b.intercept == nil || !b.intercept(w, r) {
			simulator.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	b.url = server.URL
	return b
}

func (b *bench) connector() *cloud.Connector {
	return &cloud.Connector{
		Drivers: map[spec.Cloud]cloud.Driver{spec.IBM: Driver()},
		Builtin: map[string]cloud.Account{"sim": {
			IBM: b.block, Simulator: b.url, Budget: &cloud.Budget{},
			Variables: func(_ spec.Cloud, name string) string { return b.variables[name] },
		}},
	}
}

func (b *bench) open(cluster spec.Cluster) (*provider, *cloud.Conn) {
	opened, conn, err := b.connector().Open(cluster)
	require.NoError(b.t, err)
	return opened.(*provider), conn
}

func (b *bench) control(route, body string) {
	resp, err := http.Post(b.url+"/_sim/"+route, "application/json", strings.NewReader(body))
	require.NoError(b.t, err)
	require.NoError(b.t, resp.Body.Close())
	require.Less(b.t, resp.StatusCode, 300)
}

func example(t *testing.T, path string) spec.Cluster {
	clusters, err := spec.Load([]string{path}, false, nil)
	require.NoError(t, err)
	return clusters[0]
}

func TestCredentials(t *testing.T) {
	key := sim.Env("ibm")["IC_API_KEY"]
	issuer, _ := newBench(t).open(example(t, vpcExample))
	session, err := issuer.login(t.Context())
	require.NoError(t, err)
	token, err := session.renew()
	require.NoError(t, err)
	const targeted = "b1a70000000000000000000000000001"
	saved := `{"IAMToken":"Bearer ` + token + `","IAMEndpoint":"https://private.iam.cloud.ibm.com",` +
		`"ResourceGroup":{"GUID":"` + targeted + `"}}`
	home := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(home, ".bluemix"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(home, ".bluemix", "config.json"), []byte(saved), 0o600))

	for name, test := range map[string]struct {
		variables map[string]string
		block     *cloud.IBMAccount
	}{
		"IBMCLOUD_API_KEY":       {variables: map[string]string{"IBMCLOUD_API_KEY": key}},
		"IC_API_KEY wins":        {variables: map[string]string{"IC_API_KEY": key, "IBMCLOUD_API_KEY": key + "-other"}},
		"the account's key":      {map[string]string{"IC_API_KEY": key + "-other"}, &cloud.IBMAccount{APIKey: &cloud.Source{Value: key}}},
		"a trusted profile":      {map[string]string{"IC_API_KEY": key}, &cloud.IBMAccount{TrustedProfile: "Profile-example"}},
		"a token":                {variables: map[string]string{"IC_IAM_TOKEN": "Bearer " + token}},
		"the token of IBM's CLI": {variables: map[string]string{"HOME": home}},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			b.variables, b.block = test.variables, test.block
			p, _ := b.open(example(t, vpcExample))
			place, err := p.Locate(t.Context())
			require.NoError(t, err)
			assert.Equal(t, simTenant, place.Tenant)
			assert.Equal(t, test.variables["HOME"] != "", place.Scope == targeted, "only the CLI's token goes with its group")
		})
	}
}

func TestMissingCredentialsSendNothing(t *testing.T) {
	b := newBench(t)
	b.variables = map[string]string{"HOME": t.TempDir()}
	p, _ := b.open(example(t, vpcExample))
	_, err := p.Locate(t.Context())
	require.True(t, cloud.Is(err, cloud.Auth), err)
	assert.Contains(t, cloud.AsError(err).Hint, "IC_API_KEY")
	assert.Zero(t, b.requests.Load())
}

func TestRefusedKeyIsReadAnew(t *testing.T) {
	b := newBench(t)
	file := filepath.Join(t.TempDir(), "key")
	b.block = &cloud.IBMAccount{APIKey: &cloud.Source{File: file}}
	require.NoError(t, os.WriteFile(file, []byte("a-revoked-key\n"), 0o600))
	p, conn := b.open(example(t, vpcExample))
	refusal := cloud.AsError(p.Ping(t.Context()))
	require.NotNil(t, refusal)
	assert.Equal(t, cloud.Auth, refusal.Class)
	assert.Equal(t, http.StatusBadRequest, refusal.Status)

	require.NoError(t, os.WriteFile(file, []byte(b.variables["IC_API_KEY"]+"\n"), 0o600))
	require.NoError(t, p.Ping(t.Context()))
	session, err := p.login(t.Context())
	require.NoError(t, err)
	token, err := session.renew()
	require.NoError(t, err)
	assert.Equal(t, "(secret) (secret)", conn.Redact(token+" "+b.variables["IC_API_KEY"]))

	b.control("faults", `{"kind":"expire-tokens"}`)
	require.True(t, cloud.Is(p.Ping(t.Context()), cloud.Auth))
	conn.Forget()
	assert.NoError(t, p.Ping(t.Context()))
}

func TestEndpointsMustBeHTTPS(t *testing.T) {
	b := newBench(t)
	b.block = &cloud.IBMAccount{Endpoints: cloud.IBMEndpoints{IAM: "http://127.0.0.1"}}
	_, _, err := b.connector().Open(example(t, vpcExample))
	assert.True(t, cloud.Is(err, cloud.Invalid), err)
}

func TestResourceGroupIsTheScope(t *testing.T) {
	b := newBench(t)
	scope := func(group string) (string, error) {
		cluster := example(t, vpcExample)
		cluster.Spec.IBM.ResourceGroup = group
		p, _ := b.open(cluster)
		place, err := p.Locate(t.Context())
		return place.Scope, err
	}
	standard, err := scope("")
	require.NoError(t, err)
	platform, err := scope("platform")
	require.NoError(t, err)
	assert.NotEqual(t, standard, platform)
	for group, want := range map[string]string{"Default": standard, platform: platform} {
		got, err := scope(group)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	_, err = scope("unheard-of")
	require.True(t, cloud.Is(err, cloud.Invalid), err)
	assert.Contains(t, cloud.AsError(err).Hint, "Default, platform")
}

func TestPreflight(t *testing.T) {
	for _, test := range []struct {
		name, example    string
		edit             func(*spec.Spec)
		refusal, warning string
	}{
		{"VPC", vpcExample, func(*spec.Spec) {}, "", ""},
		{"classic", incidentExample, func(*spec.Spec) {}, "", ""},
		{"version", vpcExample, func(s *spec.Spec) { s.Version = "1.29" }, "version 1.29", ""},
		{"VPC zone", vpcExample, func(s *spec.Spec) { s.Pools[1].Zones[1].Name = "us-south-9" }, "no zone us-south-9", ""},
		{"classic zone", classicExample, func(s *spec.Spec) { s.Pools[1].Zones[1].Name = "dal99" }, "no zone dal99", ""},
		{"flavor in one zone", vpcExample, func(s *spec.Spec) { s.Pools[1].Flavor = "gx3.16x80.l4" }, "gx3.16x80.l4 in us-south-2", ""},
		{"deprecated flavor", classicExample, func(s *spec.Spec) { s.Pools[1].Flavor = "b2c.4x16" }, "", "deprecated"},
		{"subnet of another zone", vpcExample, func(s *spec.Spec) { s.Pools[0].Zones[0].Subnet = "0727-example" }, "no subnet 0727-example", ""},
		{"public VLAN as private", classicExample, func(s *spec.Spec) { s.Pools[0].Zones[0].IBM.PrivateVLAN = "2010" }, "no private VLAN 2010", ""},
		{"empty first pool", vpcExample, func(s *spec.Spec) { s.Pools[0].SizePerZone = new(0) }, "first pool", ""},
		{"addon", vpcExample, func(s *spec.Spec) { s.Addons[0].Name = "autoscaler" }, "no addon autoscaler", ""},
		{"addon version", vpcExample, func(s *spec.Spec) { s.Addons[0].Version = "9" }, "no version 9", ""},
		{"addon value", vpcExample, func(s *spec.Spec) { s.Addons[0].Values = spec.Values{"scan": "1m"} }, "no value scan", ""},
		{"missing secret", incidentExample, func(s *spec.Spec) { s.IBM.Webhooks[0].URL.Name = "lost" }, `no secret "lost"`, ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			cluster := example(t, test.example)
			test.edit(&cluster.Spec)
			p, _ := newBench(t, "ibm-zones-nested").open(cluster)
			warnings, err := p.Preflight(t.Context(), cloud.Pending{Pools: cluster.Spec.Pools, Addons: cluster.Spec.Addons})
			if test.warning == "" {
				assert.Empty(t, warnings)
			} else {
				require.Len(t, warnings, 1)
				assert.Contains(t, warnings[0], test.warning)
			}
			if test.refusal == "" {
				assert.NoError(t, err)
				return
			}
			require.True(t, cloud.Is(err, cloud.Invalid), err)
			assert.ErrorContains(t, err, test.refusal)
			assert.NotEmpty(t, cloud.AsError(err).Hint)
		})
	}
}

func TestEmptyCataloguesProveNothing(t *testing.T) {
	b := newBench(t)
	cluster := example(t, vpcExample)
	p, _ := b.open(cluster)
	require.NoError(t, p.Ping(t.Context()))
	b.control("faults", `{"kind":"empty-list"}`)

	warnings, err := p.Preflight(t.Context(), cloud.Pending{Pools: cluster.Spec.Pools, Addons: cluster.Spec.Addons})
	require.NoError(t, err)
	assert.NotEmpty(t, warnings)
	assert.Error(t, p.Ping(t.Context()))
}

func TestClusterStates(t *testing.T) {
	const ready = `"masterState":"deployed","masterStatus":"Ready","serverURL":"https://master",`
	for _, test := range []struct {
		reply   string
		state   cloud.State
		version string
	}{
		{`"state":"deploying","masterKubeVersion":"1.34.5_1537 (pending)"`, cloud.Creating, "1.34.5"},
		{ready + `"state":"critical","masterKubeVersion":"1.34.5_1537"`, cloud.Ready, "1.34.5"},
		{ready + `"state":"normal","masterKubeVersion":"1.35.9_1550 --> 1.36.5_1537 (pending)"`, cloud.Updating, "1.35.9"},
		{ready + `"state":"normal","masterKubeVersion":"1.36.5_1537 (pending)"`, cloud.Updating, "1.35"},
		{ready + `"state":"deleting","masterKubeVersion":"4.21.3_1537_openshift"`, cloud.Deleting, "4.21.3"},
		{`"state":"normal","lifecycle":{"masterState":"deployed","masterStatus":"Ready"}`, cloud.Updating, ""},
		{`"state":"warning","lifecycle":{"masterState":"deploy_failed"}`, cloud.Failed, ""},
		{`"masterState":"deployed","masterHealth":"normal","masterStatus":"High memory use","serverURL":"u"`, cloud.Ready,
			""},
		{`"masterState":"deployed","masterHealth":"normal","masterStatus":"KMS in progress.","serverURL":"u"`,
			cloud.Updating, ""},
		{`"masterState":"update_canceled"`, cloud.Ready, ""},
		{`"state":"never heard of"`, cloud.Updating, ""},
	} {
		var reply clusterReply
		require.NoError(t, json.Unmarshal([]byte("{"+test.reply+"}"), &reply))
		assert.Equal(t, test.state, reply.summary().State, test.reply)
		assert.Equal(t, test.version, reply.summary().Version, test.reply)
	}
}

func TestNamesStayInsideTheirPathSegment(t *testing.T) {
	req, err := get(at("/v1/clusters/{}/workerpools/{}", "a/b?c", "{0}"), "name", "x&y=z").build(t.Context(), "https://127.0.0.1/global", "token")
	require.NoError(t, err)
	assert.Equal(t, "/global/v1/clusters/a%2Fb%3Fc/workerpools/%7B0%7D?name=x%26y%3Dz", req.URL.RequestURI())
}

func TestFalse404OnTheWorkerListIsNotSwallowed(t *testing.T) {
	b := newBench(t)
	b.control("drift", `{"cloud":"ibm","cluster":"made","action":"create-cluster","variant":"classic"}`)
	p, _ := b.open(example(t, classicExample))
	clusters, err := p.Clusters(t.Context())
	require.NoError(t, err)
	require.Len(t, clusters, 1)
	pools, err := p.Pools(t.Context(), clusters[0].ID)
	require.NoError(t, err)
	require.NotEmpty(t, pools)

	b.control("faults", `{"kind":"false-404","route":"/workers","times":1}`)
	_, err = p.Pool(t.Context(), clusters[0].ID, pools[0].ID)
	require.True(t, cloud.Is(err, cloud.NotFound), err)
	assert.Equal(t, "G0004", cloud.AsError(err).Code)
	assert.ErrorContains(t, err, "could not be found")
	assert.NotEmpty(t, cloud.AsError(err).RequestID)

	pool, err := p.Pool(t.Context(), clusters[0].ID, pools[0].ID)
	require.NoError(t, err)
	assert.NotEmpty(t, pool.Nodes)
}

func TestCreatesUnderWayShareOneList(t *testing.T) {
	b := newBench(t)
	b.control("durations", `{"cloud":"ibm","operation":"cluster-create","seconds":3600}`)
	p, _ := b.open(example(t, vpcExample))
	id, err := p.CreateCluster(t.Context(), cloud.Claim{Owner: "ours"})
	require.NoError(t, err)
	require.NoError(t, p.MarkCluster(t.Context(), cloud.Cluster{ID: id}, "ours"))
	ctx := cloud.Since(t.Context(), time.Now())
	require.Eventually(t, func() bool {
		cluster, err := p.Cluster(ctx, id)
		return err == nil && cluster.Owner == "ours"
	}, time.Minute, 10*time.Millisecond)

	before := b.requests.Load()
	cluster, err := p.Cluster(t.Context(), id)
	require.NoError(t, err)
	assert.Equal(t, cloud.Creating, cluster.State)
	assert.Equal(t, "ours", cluster.Owner)
	assert.Equal(t, before+1, b.requests.Load(), "a poll is the list and nothing else")
}
