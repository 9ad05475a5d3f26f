package cce

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

func TestEveryFieldIsReadBack(t *testing.T) {
	onBoth(t, func(t *testing.T, name string) {
		b := newBench(t, name)
		block := b.Spec.Spec.CCE
		block.NetworkMode, block.PodSubnets, block.ServiceCIDR, block.KubeProxyMode = "eni", []string{podSubnet}, "10.200.0.0/16", "ipvs"
		block.PublicIP, block.CustomSANs, block.Description, block.Size = "203.0.113.10", []string{"b.example", "a.example"}, "Zürich shop", "small"
		b.pool().Zones[0].Subnet = otherSubnet
		b.pool().CCE = &spec.CCEPool{
			KeyPair: "slipway", OS: "EulerOS 2.5", Runtime: "containerd", MaxPods: new(64), SecurityGroups: []string{podSubnet},
			RootVolume: &spec.CCEVolume{Type: "SAS", SizeGB: 40}, DataVolumes: []spec.CCEVolume{{Type: "SSD", SizeGB: 200}, {Type: "SAS", SizeGB: 100}},
		}
		if name == "otc" {
			block.PodCIDR = "192.168.64.0/20"
		} else {
			b.pool().CCE.KeyPair, b.pool().CCE.Password = "", &spec.Secret{Name: "root"}
			b.Env["SLIPWAY_SECRET_ROOT"] = base64.StdEncoding.EncodeToString([]byte("$6$salt$hash"))
		}
		b.Converge()

		block.Description, block.CustomSANs, block.Size = "shop", []string{"c.example"}, "medium"
		b.pool().Taints = []spec.Taint{{Key: "a", Effect: "NoSchedule"}}
		require.Equal(t, []string{"update cluster", "update pool/system"}, b.Steps())
		b.Converge()
		require.Equal(t, "shop slipway-owner="+b.Record.Owner, b.description())

		b.pool().Taints, b.pool().Zones[0].Subnet = nil, block.Subnet
		b.Converge()
		block.Size = "small"
		b.requireFailure(cloud.Refused, "never shrink")
		block.Size, b.pool().CCE.MaxPods = "medium", new(32)
		require.Equal(t, []string{"replace " + record.ZoneStep(b.pool().Name, b.pool().Zones[0].Name) + " !"}, b.Steps())

		require.Nil(t, b.Destroy().Err)
		require.Contains(t, b.last(http.MethodDelete, "/clusters").uri, "delete_evs=false")
	})
}

func TestAdoptionKeepsTheDescription(t *testing.T) {
	onBoth(t, func(t *testing.T, name string) {
		for _, description := range []string{"made by hand", "shop (old)", strings.Repeat("x", 190)} {
			b := newBench(t, name)
			b.Spec.Spec.CCE.Description = description
			id, err := b.Provider().CreateCluster(t.Context(), cloud.Claim{})
			require.NoError(t, err)
			require.Eventually(t, func() bool { return b.live("cluster").State == phaseAvailable }, 30*time.Second, 5*time.Millisecond)
			for _, owner := range []string{b.Record.Owner, "another0another0another001", ""} {
				have, err := b.Provider().Cluster(t.Context(), id)
				require.NoError(t, err)
				require.NoError(t, b.Provider().MarkCluster(t.Context(), have, owner))
				have, err = b.Provider().Cluster(t.Context(), id)
				require.NoError(t, err)
				require.Equal(t, []string{owner, owner}, []string{have.Owner, b.live("cluster").Owner})
				require.True(t, strings.HasPrefix(b.description(), description))
			}
			require.Equal(t, description, b.description())
		}
	})
}

func selfSigned(t *testing.T) (certificatePEM, keyPEM string) {
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	certificate, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, public, private)
	require.NoError(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	require.NoError(t, err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})),
		string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))
}

func TestAuthenticatingProxy(t *testing.T) {
	t.Parallel()
	certificate, keyPEM := selfSigned(t)
	b := newBench(t, "huawei")
	cert := &spec.Secret{Name: "cert"}
	b.Spec.Spec.CCE.Authentication = &spec.CCEAuthentication{Mode: "authenticating_proxy", Proxy: &spec.CCEProxy{CA: cert, Cert: cert, PrivateKey: &spec.Secret{Name: "key"}}}
	b.Env["SLIPWAY_SECRET_CERT"] = certificate
	for value, refusal := range map[string]string{"": `no secret "key"`, "c29tZSBrZXk=": "not in PEM", b.Env["SLIPWAY_SECRET_CERT"]: "not a certificate and its key"} {
		b.Env["SLIPWAY_SECRET_KEY"] = value
		b.requireFailure(cloud.Invalid, refusal)
	}
	require.Zero(t, b.Sim.Totals().Writes)

	b.Env["SLIPWAY_SECRET_KEY"] = keyPEM
	kept, err := json.Marshal([]any{b.Converge(), b.Record})
	require.NoError(t, err)
	encoded := base64.StdEncoding.EncodeToString([]byte(keyPEM))
	require.Equal(t, `"`+encoded+`"`, b.sent(http.MethodPost, "/clusters")[0].at("spec.authentication.authenticatingProxy.privateKey"))
	require.NotContains(t, string(kept), encoded)
	require.NotContains(t, string(kept), "PRIVATE KEY")
}

func TestPreflightRefusesBeforeAnyWrite(t *testing.T) {
	t.Parallel()
	for refusal, edit := range map[string]func(*spec.Spec){
		"extra.spec.description would replace": func(s *spec.Spec) { s.Extra = values(t, `{"spec": {"description": "mine"}}`) },
		"k8sTags.slipway-owner would replace": func(s *spec.Spec) {
			s.Pools[0].Extra = values(t, `{"spec": {"nodeTemplate": {"k8sTags": {"slipway-owner": "me"}}}}`)
		},
		`no addon "metric-server"`:   func(s *spec.Spec) { s.Addons = []spec.Addon{{Name: "metric-server"}} },
		"npd 1.19.20 is not offered": func(s *spec.Spec) { s.Version, s.Addons = "1.33", []spec.Addon{{Name: "npd", Version: "1.19.20"}} },
	} {
		b := newBench(t, "huawei")
		edit(&b.Spec.Spec)
		b.requireFailure(cloud.Invalid, refusal)
		require.Zero(t, b.Sim.Totals().Writes)
	}
}

func TestUpgradeStages(t *testing.T) {
	t.Parallel()
	b := newBench(t, "huawei", "huawei-precheck-fails", "huawei-upgrade-fails", "huawei-upgrade-lingers")
	b.Converge()
	b.Account.Timing.Settle *= 1000
	b.Reconnect()
	b.Spec.Spec.Version, b.Spec.Spec.Upgrade = "1.35", &spec.Upgrade{MaxUnavailable: 3}
	require.Equal(t, []string{"upgrade cluster !"}, b.Steps())
	b.requireFailure(cloud.Invalid, "AddonStatus: everest is not running; 192.168.0.17: NodeDisk: less than 500 MB")
	require.Empty(t, b.sent(http.MethodPost, "/upgrade/"))

	b.Account.Timing.Settle /= 100_000
	b.Reconnect()
	b.Converge()
	for path, want := range map[string]int{"/upgradeworkflows": 1, "/precheck": 2, "/upgrade/retry": 1} {
		require.Len(t, b.sent(http.MethodPost, path), want, path)
	}
	require.Equal(t, "3", b.sent(http.MethodPost, "/operation/upgrade")[1].at("spec.clusterUpgradeAction.strategy.inPlaceRollingUpdate.userDefinedStep"))

	b.Spec.Spec.Version = "1.36"
	b.Converge()
	b.Spec.Spec.Version = "1.37"
	b.requireFailure(cloud.Invalid, "offers no upgrade")
}

func TestAPatchComesBeforeTheMinorVersion(t *testing.T) {
	t.Parallel()
	b := newBench(t, "huawei", "huawei-patch-first")
	b.Converge()
	b.Spec.Spec.Version = "1.35"
	require.Contains(t, b.warnings(), "only the patch v1.34.5-r10")
	b.Converge()
	checks := b.sent(http.MethodPost, "/precheck")
	require.Len(t, checks, 2)
	require.Equal(t, []string{`"v1.34.5-r10"`, `"v1.35.5-r2"`}, []string{checks[0].at("spec.targetVersion"), checks[1].at("spec.targetVersion")})
}

func TestTheEnterpriseProjectOfTheEnvironmentIsShownAndUsed(t *testing.T) {
	t.Parallel()
	b := newBench(t, "huawei")
	b.Spec.Spec.Pools, b.Env[enterpriseProjectVariable] = []spec.Pool{}, "e1"
	require.Contains(t, fmt.Sprint(b.Converge().Plan.Steps[0].Changes), "e1, from HW_ENTERPRISE_PROJECT_ID")
	require.Equal(t, "e1", b.discovered().Spec.Spec.CCE.EnterpriseProject)
}

func TestTheKubeconfigVerifiesThePublicServer(t *testing.T) {
	t.Parallel()
	b := newBench(t, "otc")
	b.Spec.Spec.Pools, b.Spec.Spec.CCE.PublicIP = []spec.Pool{}, "203.0.113.10"
	require.Contains(t, fmt.Sprint(b.Converge().Plan.Steps[0].Changes), "open to every address")
	config, err := b.Provider().Kubeconfig(t.Context(), b.live("cluster").ID)
	require.NoError(t, err)
	require.Equal(t, `"externalTLSVerify"`, exchange{body: string(config)}.at("current-context"))

	b.answering("/clustercert", http.StatusOK, "{}")
	_, err = b.Provider().Kubeconfig(t.Context(), b.live("cluster").ID)
	require.True(t, cloud.Is(err, cloud.Transient), err)
}

func TestNodesArePagedAndDiagnosed(t *testing.T) {
	t.Parallel()
	b := newBench(t, "huawei")
	b.Converge()
	cluster, id := b.live("cluster").ID, b.live("pool").ID
	const page = `{"kind": "List", "pageInfo": {"nextMarker": %q}, "items": [
		{"metadata": {"uid": %q, "annotations": {"kubernetes.io/node-pool.id": %q}}, "status": {"phase": %q, "jobID": "j1"}}]}`
	b.intercept(func(w http.ResponseWriter, r *http.Request) bool {
		switch {
		case strings.HasSuffix(r.URL.Path, "/jobs/j1"):
			_, _ = fmt.Fprint(w, `{"status": {"phase": "Failed", "reason": "a step failed"}, "spec": {"subJobs": [
				{"status": {"phase": "Success"}}, {"spec": {"type": "InstallNode"}, "status": {"phase": "Failed", "reason": "no DNS"}}]}}`)
		case !strings.HasSuffix(r.URL.Path, "/nodes"):
			return false
		case r.URL.Query().Get("marker") == "":
			_, _ = fmt.Fprintf(w, page, "n1", "n1", id, "Active")
		default:
			_, _ = fmt.Fprintf(w, page, "", "n2", id, "Error")
		}
		return true
	})
	pool, err := b.Provider().Pool(t.Context(), cluster, id)
	require.NoError(t, err)
	require.Len(t, pool.Nodes, 2)
	findings, err := b.Provider().Diagnose(t.Context(), cluster, pool)
	require.NoError(t, err)
	require.Equal(t, []string{"InstallNode: no DNS (node n2, job j1)"}, findings)
}

func TestEmptyListsOfPartsAreNotBelieved(t *testing.T) {
	onBoth(t, func(t *testing.T, name string) {
		b := newBench(t, name)
		b.Spec.Spec.Addons = []spec.Addon{{Name: "npd"}}
		b.Converge()
		b.Sim.Inject(simclient.Fault{Kind: "empty-list"})
		planned := b.Plan()
		require.Empty(t, planned.Steps)
		require.Len(t, planned.Unknown, 2)
	})
}

func TestAPoolInAnyZone(t *testing.T) {
	t.Parallel()
	b := newBench(t, "otc")
	b.pool().Zones[0].Name = "random"
	b.Converge()
	require.Equal(t, "system-random", b.live("pool").Name)
}

func TestPublicAddress(t *testing.T) {
	for endpoints, want := range map[string]string{
		`[{"url": "https://10.0.0.5:5443", "type": "Internal"}, {"url": "https://203.0.113.10:5443", "type": "External"}]`: "203.0.113.10",
		`{"internal": "https://10.0.0.5:5443", "external": "https://203.0.113.10:5443"}`:                                   "203.0.113.10",
		`[{"Internal": "https://10.0.0.5:5443"}, {"External": "https://203.0.113.10:5443"}]`:                               "203.0.113.10",
		`{"internal": "https://10.0.0.5:5443", "external_otc": "https://id.cce.example"}`:                                  "",
		`7`: "",
		``:  "",
	} {
		require.Equal(t, want, publicAddress(json.RawMessage(endpoints)), endpoints)
	}
}
