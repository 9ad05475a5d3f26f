package oci

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	ce "github.com/oracle/oci-go-sdk/v65/containerengine"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/conformance"
	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/internal/step"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

const customImage = "ocid1.image.oc1..custom"

func adapter(h *conformance.Harness) *provider { return h.Provider().(*provider) }

func clusterID(h *conformance.Harness) string { return h.Sim.Resources("cluster")[0].ID }

func poolID(h *conformance.Harness) string { return h.Sim.Resources("pool")[0].ID }

// putPool changes the first pool as another tool would.
func putPool(t *testing.T, h *conformance.Harness, body spec.Values) {
	t.Helper()
	request := ce.UpdateNodePoolRequest{NodePoolId: new(poolID(h))}
	require.NoError(t, adapter(h).change(t.Context(), "", http.MethodPut, poolRoute, request, body))
}

func firstPool(t *testing.T, h *conformance.Harness) livePool {
	t.Helper()
	live, err := adapter(h).getPool(t.Context(), poolID(h))
	require.NoError(t, err)
	return live
}

func addonNamed(t *testing.T, h *conformance.Harness, name string) liveAddon {
	t.Helper()
	live, err := adapter(h).getAddon(t.Context(), clusterID(h), name)
	require.NoError(t, err)
	return live
}

func warnings(h *conformance.Harness) string { return strings.Join(h.Plan().Warnings, "\n") }

func discovered(t *testing.T, h *conformance.Harness) record.Discovered {
	t.Helper()
	s := h.Spec.Spec
	found, err := step.Discover(t.Context(), h.Connector,
		record.Search{Cloud: s.Cloud, Account: s.Account, Region: s.Region})
	require.NoError(t, err)
	require.Len(t, found, 1)
	require.Nil(t, found[0].Error)
	return found[0]
}

func requireStopsBeforeAnyWrite(t *testing.T, h *conformance.Harness, cause string) {
	t.Helper()
	h.Sim.ResetCalls()
	result := h.Apply()
	require.NotNil(t, result.Plan.Error)
	require.ErrorContains(t, result.Err, cause)
	require.Zero(t, h.Sim.Totals().Writes)
}

func TestRepairKeepsAnAddonsValuesAndPin(t *testing.T) {
	h := harness(t, "oci-addon-needs-node")
	s := &h.Spec.Spec
	s.Addons = []spec.Addon{{Name: "CertManager", Version: "v1.16.3"}, {Name: "Istio"}}
	h.Converge()
	s.Addons[0].Version = ""
	for _, name := range []string{"CertManager", "Istio"} {
		h.Drift(simclient.Drift{Action: "set-addon-value", Addon: name, Key: "numOfReplicas", Value: []byte(`"3"`)})
	}

	// With no node to run on, an addon that is touched fails.
	h.Drift(simclient.Drift{Action: "resize", Pool: "workers", Size: new(0)})
	for _, name := range []string{"CertManager", "Istio"} {
		live := addonNamed(t, h, name)
		require.NoError(t, adapter(h).putAddon(t.Context(), clusterID(h), live, live.Version, live.values()))
		require.Eventually(t, func() bool { return addonNamed(t, h, name).AddonError != nil }, h.Patience,
			time.Millisecond)
	}
	h.Drift(simclient.Drift{Action: "resize", Pool: "workers", Size: new(3)})
	require.Equal(t, []string{"mend addon/CertManager", "mend addon/Istio"}, h.Steps())
	h.Converge()
	for name, pin := range map[string]*string{"CertManager": new("v1.16.3"), "Istio": nil} {
		require.Equal(t, pin, addonNamed(t, h, name).Version, name)
		require.Equal(t, "3", addonNamed(t, h, name).value("numOfReplicas"), name)
	}
}

func TestUpgradeKeepsACustomImageAndShowsAStockOne(t *testing.T) {
	h := harness(t)
	h.Converge()
	h.Spec.Spec.Version = "1.35"
	require.Regexp(t, `oci\.image.*OKE-1\.34\.2.*OKE-1\.35\.2`, fmt.Sprintf("%s", h.Plan().Steps[1].Changes))

	h.Spec.Spec.Version = "1.34"
	putPool(t, h, spec.Values{"nodeSourceDetails": spec.Values{
		"sourceType": "IMAGE", "imageId": customImage, "bootVolumeSizeInGBs": 150,
	}})
	h.Converge()
	require.Equal(t, customImage, discovered(t, h).Spec.Spec.Pools[0].OCI.Image)
	h.Spec.Spec.Version = "1.35"
	require.Contains(t, warnings(h), "keeps the image Oracle-Linux-8.10-2026.08.14-0-OKE-1.34.2-1410-hardened")
	h.Converge()
	require.Equal(t, customImage, firstPool(t, h).image().id)
}

func TestUpgradeIsCheckedBeforeTheControlPlaneMoves(t *testing.T) {
	h := harness(t)
	s := &h.Spec.Spec
	s.Addons = []spec.Addon{{Name: "Istio", Version: "v1.25.2"}}
	h.Converge()
	s.Version, s.Addons[0].Version = "1.35", ""
	requireStopsBeforeAnyWrite(t, h, "Istio is pinned to v1.25.2")

	s.Addons[0].Version, s.Pools[0].OCI.Image = "v1.26.0", firstPool(t, h).image().id
	requireStopsBeforeAnyWrite(t, h, "is for Kubernetes v1.34.2")

	// The groups that the spec no longer declares still count.
	s.Pools[0].OCI.Image, s.Pools[0].OCI.NSGs = "", nil
	h.Sim.Inject(simclient.Fault{Name: "oci-port-6443-closed"})
	requireStopsBeforeAnyWrite(t, h, "6443")
	h.Sim.Heal("")
	h.Converge()
}

func TestWorkingNodeWithAnErrorIsLeft(t *testing.T) {
	h := harness(t)
	h.Converge()
	h.Sim.Inject(simclient.Fault{Name: "oci-active-node-error"})
	require.Empty(t, h.Steps())

	h.Drift(simclient.Drift{Action: "fail-node", Pool: "workers"})
	require.Contains(t, h.Steps(), "mend pool/workers !")
	pool, err := h.Provider().Pool(t.Context(), clusterID(h), poolID(h))
	require.NoError(t, err)
	require.True(t, slices.ContainsFunc(pool.Nodes,
		func(n cloud.Node) bool { return n.State == cloud.Ready && n.Problem != nil }))
}

func TestRebootIsTheNodesWorkAndNotTheClusters(t *testing.T) {
	h := harness(t)
	h.Converge()
	h.Sim.Takes("oci", "node-reboot", time.Hour)
	request := ce.RebootClusterNodeRequest{ClusterId: new(clusterID(h)), NodeId: firstPool(t, h).Nodes[0].Id}
	route := clusterRoute + "/nodes/{nodeId}/actions/reboot"
	require.NoError(t, adapter(h).change(t.Context(), "", http.MethodPost, route, request, nil))
	require.Equal(t, []string{"wait pool/workers"}, h.Steps())
}

func TestNetworkCheckWarnsOfPodsAndCanBeOverruled(t *testing.T) {
	h := harness(t, "oci-pods-6443-only")
	s := &h.Spec.Spec
	s.OCI.CNI = vcnNative
	s.Pools[0].OCI.PodSubnets = []string{"ocid1.subnet.oc1..pods"}
	s.Pools[0].OCI.PodNSGs = []string{"ocid1.networksecuritygroup.oc1..pods"}
	require.Contains(t, warnings(h), "TCP 12250 from the pods")
	h.Converge()

	h.Sim.Inject(simclient.Fault{Name: "oci-port-6443-closed"})
	s.Pools[0].SizePerZone = new(2)
	require.Contains(t, h.Plan().Error.Hint, "oci.networkCheck")
	s.OCI.NetworkCheck = "warn"
	require.Equal(t, []string{"update pool/workers"}, h.Steps())
	require.Contains(t, warnings(h), "does not stop the job: TCP 6443")
}

func TestUnreadableRepliesAreNoAnswer(t *testing.T) {
	h := harness(t)
	h.Converge()
	for _, fault := range []string{"oci-empty-replies", "oci-null-replies", "oci-endless-pages"} {
		h.Sim.Inject(simclient.Fault{Name: fault})
		h.Sim.ResetCalls()
		failure := h.Destroy().Err
		require.NotNil(t, failure, fault)
		require.Contains(t, failure.Message, "cannot be read", fault)
		require.Zero(t, h.Sim.Totals().Writes, fault)
		h.Sim.Heal("")
		h.Reconnect()
	}
	require.Empty(t, h.Steps())
}

func TestTwinFromAnotherStateDirectoryIsReported(t *testing.T) {
	h := harness(t)
	h.Converge()
	twin, err := h.Provider().CreateCluster(t.Context(),
		cloud.Claim{Owner: "another0another0another001", Token: "other"})
	require.NoError(t, err)
	require.Contains(t, warnings(h), twin)
}

func TestFailuresNameTheirCause(t *testing.T) {
	t.Run("nodes that never join", func(t *testing.T) {
		failure := harness(t, "nodes-always-fail").Apply().Err
		require.NotNil(t, failure)
		require.Contains(t, failure.RequestID, "clustersworkrequest")
	})
	t.Run("a drain that outlasts the deadline", func(t *testing.T) {
		h := harness(t, "oci-drain-blocked")
		h.Converge()
		h.Patience = time.Second
		require.ErrorContains(t, h.Destroy().Err, "disruption budget")
	})
}

func TestRetryTokenThatARestoreUsesTwice(t *testing.T) {
	for _, variants := range [][]string{nil, {"oci-token-outlives"}} {
		t.Run(strings.Join(variants, ","), func(t *testing.T) {
			h := harness(t, variants...)
			h.Converge()
			backup, one := h.Record, h.Spec.Spec.Pools
			added := one[0]
			added.Name = "added"
			both := []spec.Pool{one[0], added}
			for _, pools := range [][]spec.Pool{both, one} {
				h.Spec.Spec.Pools = pools
				h.Converge()
			}
			time.Sleep(time.Duration(h.Account.Timing.Settle))

			h.Record, h.Spec.Spec.Pools = backup, both
			result := h.Converge()
			require.True(t, result.Retried(cloud.Busy, spentTokenCode), result.Retries)
			h.RequireOneOfEach()
		})
	}
}

func TestRetryTokenWithAnotherBodyMakesNoTwin(t *testing.T) {
	h := harness(t)
	claim := cloud.Claim{Owner: h.Record.Owner, Token: "token"}
	first, err := h.Provider().CreateCluster(t.Context(), claim)
	require.NoError(t, err)
	again, err := h.Provider().CreateCluster(t.Context(), claim)
	require.NoError(t, err)
	require.Equal(t, first, again)

	h.Spec.Spec.Version = "1.35"
	for range 2 {
		_, err = h.Provider().CreateCluster(t.Context(), claim)
		require.ErrorContains(t, err, "retry token")
	}
	require.Len(t, h.Sim.Resources("cluster"), 1)
}

func TestAdoptedAutoscalerThatNamesItsPools(t *testing.T) {
	h := harness(t)
	h.Drift(simclient.Drift{Action: "create-cluster", Pools: []simclient.DriftPool{
		{Name: "fixed", Size: 1}, {Name: "web", Size: 3, Autoscale: &simclient.Bounds{Min: 1, Max: 5}},
	}})
	h.Spec = discovered(t, h).Spec
	require.Nil(t, h.Adopt().Err)
	fixed, web := &h.Spec.Spec.Pools[0], &h.Spec.Spec.Pools[1]
	requireBounds := func(want ...*simclient.Bounds) {
		t.Helper()
		h.Converge()
		for i, pool := range h.Sim.Resources("pool") {
			require.Equal(t, want[i], pool.Autoscale, pool.Name)
		}
	}

	fixed.Size, fixed.Autoscale, web.Autoscale.Max = nil, &spec.Autoscale{Min: 2, Max: 4}, 6
	requireBounds(&simclient.Bounds{Min: 2, Max: 4}, &simclient.Bounds{Min: 1, Max: 6})

	fixed.Size, fixed.Autoscale = new(2), nil
	web.Zones = append(web.Zones, spec.Zone{Name: "AD-2", Subnet: web.Zones[0].Subnet})
	requireBounds(nil, &simclient.Bounds{Min: 2, Max: 12})

	web.Name = "next"
	require.Contains(t, warnings(h), "gains an entry for pool next")
	requireBounds(nil, &simclient.Bounds{Min: 2, Max: 12})
	require.Equal(t, "2:12:"+h.Sim.Resources("pool")[1].ID, addonNamed(t, h, autoscalerAddon).value(nodesKey))

	h.Drift(simclient.Drift{
		Action: "set-addon-value", Addon: autoscalerAddon, Key: discoveryKey, Value: []byte(`"nodepoolTags:scale=yes"`),
	})
	require.ErrorContains(t, h.Apply().Err, "nothing would scale pool next")
}

func TestTaintsAreArgumentsOfTheKubelet(t *testing.T) {
	h := harness(t)
	pool := &h.Spec.Spec.Pools[0]
	requireScript := func(want string) {
		t.Helper()
		h.Converge()
		require.Regexp(t, want, scriptIn(firstPool(t, h).raw))
	}
	pool.Taints = []spec.Taint{{Key: "gpu", Value: "yes", Effect: "NoSchedule"}, {Key: "spot", Effect: "NoExecute"}}
	requireScript(`oke-init.sh --kubelet-extra-args "--register-with-taints=gpu=yes:NoSchedule,spot:NoExecute"`)
	require.Equal(t, pool.Taints, discovered(t, h).Spec.Spec.Pools[0].Taints)
	require.Empty(t, discovered(t, h).Warnings)

	taints := pool.Taints[:1]
	pool.Taints = nil
	requireScript(`^$`)

	pool.Taints, pool.OCI.UserData = taints, "get oke_init_script\nbash oke-init.sh --kubelet-extra-args \"--v=2\"\n"
	requireScript(`"--register-with-taints=gpu=yes:NoSchedule --v=2"`)
	pool.Taints, pool.OCI.UserData = nil, ""
	requireScript(`^get oke_init_script\nbash oke-init.sh --kubelet-extra-args "--v=2"\n$`)

	h.Drift(simclient.Drift{Action: "customize-pool", Pool: pool.Name})
	pool.Taints = taints
	require.ErrorContains(t, h.Apply().Err, "has no place for its taints")
}

func TestOIDCMovesBetweenItsTwoForms(t *testing.T) {
	h := harness(t)
	settings := spec.OCIOIDC{Enabled: new(true), IssuerURL: "https://id.example", ClientID: "kubectl"}
	for _, oidc := range []spec.OCIOIDC{settings, {Enabled: new(true), ConfigurationFile: "jwt: []"}, settings} {
		h.Spec.Spec.OCI.OIDC = &oidc
		h.Converge()
		require.Equal(t, oidc, *discovered(t, h).Spec.Spec.OCI.OIDC)
	}
}

func TestASecretScriptInTheMetadata(t *testing.T) {
	h := harness(t)
	h.Spec.Spec.Pools[0].OCI.Metadata = spec.Values{userDataKey: map[string]any{"$secret": "script"}}
	for _, script := range []string{"bash oke_init_script # one", "bash oke_init_script # two"} {
		h.Env["SLIPWAY_SECRET_SCRIPT"] = base64.StdEncoding.EncodeToString([]byte(script))
		plan, err := json.Marshal(h.Converge().Plan)
		require.NoError(t, err)
		require.NotContains(t, string(plan), h.Env["SLIPWAY_SECRET_SCRIPT"])
		require.Equal(t, script, scriptIn(firstPool(t, h).raw))
	}
}

func TestOtherResourcesAndCyclingAreNamed(t *testing.T) {
	h := harness(t, "oci-other-resources")
	h.Drift(simclient.Drift{Action: "create-cluster"})
	putPool(t, h, spec.Values{"nodePoolCyclingDetails": spec.Values{"isNodeCyclingEnabled": true}})
	found := discovered(t, h)
	require.Subset(t, found.Warnings,
		[]string{`the virtual node pool "virtual"`, `the workload mapping of namespace "billing"`})

	h.Spec = found.Spec
	result := h.Adopt()
	require.Nil(t, result.Err)
	require.Regexp(t, `(?s)virtual node pool.*node cycling is turned off`, strings.Join(result.Plan.Warnings, "\n"))
}

func TestALookAtWhatIsBeingMadeCostsOneSharedCall(t *testing.T) {
	h := harness(t)
	h.Converge()
	for _, operation := range []string{"cluster-create", "pool-create", "addon-install"} {
		h.Sim.Takes("oci", operation, time.Hour)
	}
	ctx, p, cluster, want := t.Context(), h.Provider(), clusterID(h), h.Spec.Spec.Pools[0]
	want.Size = new(3)
	newCluster, err := p.CreateCluster(ctx, cloud.Claim{Token: "cluster"})
	require.NoError(t, err)
	newPool, err := p.CreatePool(ctx, cluster, want, cloud.Claim{Token: "pool"})
	require.NoError(t, err)
	require.NoError(t, p.InstallAddon(ctx, cluster, spec.Addon{Name: "Istio"}, cloud.Claim{Token: "addon"}))

	for route, look := range map[string]func() (cloud.State, error){
		"/clusters":     func() (cloud.State, error) { c, err := p.Cluster(ctx, newCluster); return c.State, err },
		"/workRequests": func() (cloud.State, error) { c, err := p.Pool(ctx, cluster, newPool); return c.State, err },
		"Requests":      func() (cloud.State, error) { c, err := p.Addon(ctx, cluster, "Istio"); return c.State, err },
	} {
		_, err := look()
		require.NoError(t, err)
		h.Sim.ResetCalls()
		state, err := look()
		require.NoError(t, err)
		require.Equal(t, cloud.Creating, state)
		require.Equal(t, 1, h.Sim.Totals().Count, h.Sim.Calls())
		require.True(t, strings.HasSuffix(h.Sim.Calls()[0].Route, route), h.Sim.Calls())
	}
}

func TestProductionExample(t *testing.T) {
	t.Parallel()
	h := conformance.New(t, Driver(), "../../examples/production/oci.yaml")
	require.Empty(t, h.Converge().Plan.Warnings)
	h.Spec.Spec.Tags["cost-center"] = "4712"
	h.Spec.Spec.Pools[1].Autoscale.Max++
	h.Converge()
	h.Spec = discovered(t, h).Spec
	require.Equal(t, "4712", h.Spec.Spec.Tags["cost-center"])
	h.Record = record.Record{Name: h.Record.Name, Owner: h.Record.Owner}
	require.Nil(t, h.Adopt().Err)
	require.Empty(t, h.Steps())
}
