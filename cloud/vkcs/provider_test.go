package vkcs

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
	"github.com/slipway/slipway/internal/conformance"
	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/internal/step"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

func TestGenerationCannotChange(t *testing.T) {
	inBothGenerations(t, func(t *testing.T, example string) {
		h := small(t, example)
		h.Converge()
		block := h.Spec.Spec.VKCS
		h.Spec.Spec.VKCS = &spec.VKCSCluster{Network: block.Network, Subnet: block.Subnet, Generation: 1 + block.Generation%2}
		assert.Equal(t, record.CodeMoved, h.Plan().Error.Code)
	})
}

func TestGrownMastersAreNotDrift(t *testing.T) {
	inBothGenerations(t, func(t *testing.T, example string) {
		h := small(t, example, "vkcs-master-grows")
		h.Converge()
		seen, err := h.Provider().Cluster(t.Context(), clusterID(h))
		require.NoError(t, err)
		assert.NotEqual(t, h.Spec.Spec.VKCS.MasterFlavor, seen.Settings.VKCS.MasterFlavor)
		assert.Empty(t, events(h, "cluster", "resize"))

		h.Spec.Spec.VKCS.MasterFlavor = "STD3-2-8"
		h.Converge()
		assert.Len(t, events(h, "cluster", "resize"), 1, "an edit is still sent")
	})
}

func TestPoolFields(t *testing.T) {
	inBothGenerations(t, func(t *testing.T, example string) {
		h := small(t, example)
		pool := &h.Spec.Spec.Pools[0]
		pool.VKCS = &spec.VKCSPool{VolumeType: "high-iops", VolumeGB: new(80), MaxUnavailablePercent: new(50)}
		pool.Taints = []spec.Taint{{Key: "a", Effect: "NoExecute"}}
		h.Converge()

		// An id means what its name does.
		id, err := shared(h).flavorID(t.Context(), pool.Flavor)
		require.NoError(t, err)
		pool.Flavor = id
		assert.Empty(t, h.Steps())

		h.Spec.Spec.Upgrade = &spec.Upgrade{Drain: &spec.Drain{Mode: spec.DrainByCloud}} // so the flavor changes in place
		pool.Flavor, pool.Taints, pool.VKCS.MaxUnavailablePercent = "STD3-4-8", nil, new(10)
		assert.Equal(t, []string{"update pool/system !"}, h.Steps())
		h.Converge()
		seen, err := h.Provider().Pool(t.Context(), clusterID(h), h.Sim.Resources("pool")[0].ID)
		require.NoError(t, err)
		assert.Empty(t, seen.Config.Taints)
		assert.Equal(t, pool.VKCS, seen.Config.VKCS)

		pool.VKCS.VolumeGB = new(90)
		assert.Equal(t, []string{"replace " + record.ZoneStep(pool.Name, pool.Zones[0].Name) + " !"}, h.Steps())
	})
}

func shared(h *conformance.Harness) *provider {
	if g, ok := h.Provider().(gen1); ok {
		return g.provider
	}
	return h.Provider().(gen2).provider
}

func TestAutoscaling(t *testing.T) {
	inBothGenerations(t, func(t *testing.T, example string) {
		h := small(t, example)
		pool := &h.Spec.Spec.Pools[0]
		converge := func(size *int, bounds *spec.Autoscale, nodes int) {
			t.Helper()
			pool.SizePerZone, pool.Autoscale = size, bounds
			h.Converge()
			require.Equal(t, nodes, h.Sim.Resources("pool")[0].Size)
		}
		converge(new(1), nil, 1)
		converge(nil, &spec.Autoscale{Min: 2, Max: 5}, 2)
		h.Drift(simclient.Drift{Action: "autoscale", Pool: "system-ms1", Size: new(5)})
		assert.Empty(t, h.Steps())
		converge(nil, &spec.Autoscale{Min: 0, Max: 3}, 3)
		converge(new(4), nil, 4) // above the bounds that are left behind
	})
}

func TestGen2EmptyPool(t *testing.T) {
	t.Parallel()
	h := small(t, gen2Example, "vkcs-omit-zero")
	h.Converge()
	h.Spec.Spec.Pools[0].SizePerZone = new(0)
	h.Converge()
	assert.Zero(t, h.Sim.Resources("pool")[0].Nodes)
}

func TestGen2AddonChangesInPlace(t *testing.T) {
	t.Parallel()
	h := small(t, gen2Example)
	h.Env["SLIPWAY_SECRET_GRAFANA"] = "a-secret-password"
	grafana := map[string]any{"adminPassword": map[string]any{"$secret": "grafana"}, "enabled": false}
	h.Spec.Spec.Addons = []spec.Addon{{Name: monitoring, Version: "54.2.2", Values: spec.Values{"grafana": grafana}}}
	h.Spec.Spec.VKCS.AddonNamespaces = map[string]string{"kube-prometheus-stack": "monitoring"}
	addon := &h.Spec.Spec.Addons[0]
	installed := func() cloud.Addon {
		seen, err := h.Provider().Addon(t.Context(), clusterID(h), addon.Name)
		require.NoError(t, err)
		return seen
	}
	h.Converge()
	assert.Contains(t, installed().Values, "alertmanager", "the rest of the template")
	assert.Equal(t, "monitoring", h.Sim.Resources("addon")[0].Namespace)

	h.Drift(simclient.Drift{Action: "set-addon-value", Addon: addon.Name, Key: "grafana.adminPassword", Value: json.RawMessage(`"theirs"`)})
	assert.Equal(t, []string{`values.grafana.adminPassword: "(secret)" -> {"$secret":"grafana"}`}, changes(t, h))
	delete(grafana, "enabled")
	addon.Version = ""
	h.Converge()
	assert.Equal(t, "54.2.2", installed().Version, "a version that is left out stays")
	assert.Subset(t, installed().Values["grafana"], map[string]any{"enabled": true, "adminPassword": "a-secret-password"})
}

func TestGen2AddonVersionGoesUpInPlace(t *testing.T) {
	t.Parallel()
	h := small(t, gen2Example)
	h.Spec.Spec.Addons = []spec.Addon{{Name: "cert-manager", Version: "1.12.3"}}
	h.Converge()
	h.Spec.Spec.Addons[0].Version = "1.16.3"
	assert.Equal(t, []string{"upgrade addon/cert-manager"}, h.Steps())
	h.Converge()
	assert.Empty(t, events(h, "addon", "delete"))
	assert.Contains(t, h.Sim.Resources("addon")[0].Values, "enableCertificateOwnerRef", "a key of the new version")
	h.Spec.Spec.Addons[0].Version = "1.12.3"
	assert.Equal(t, []string{"replace addon/cert-manager !"}, h.Steps())
	h.Converge()
}

func TestGen1AddonVersionIsReinstalled(t *testing.T) {
	t.Parallel()
	h := conformance.New(t, Driver(), incidentExample, "vkcs-no-addon-update")
	h.Converge()
	h.Spec.Spec.Addons[0].Version = "4.12.1"
	assert.Equal(t, []string{"replace addon/ingress-nginx !"}, h.Steps())
	h.Converge()
	h.Spec.Spec.Addons = append(h.Spec.Spec.Addons, spec.Addon{Name: "certmanager"})
	assert.Contains(t, h.Plan().Error.Hint, "cert-manager")
}

// rewriting plays a cloud that changes a value at every install.
type rewriting struct{ cloud.Provider }

func (r rewriting) InstallAddon(ctx context.Context, clusterID string, want spec.Addon, claim cloud.Claim) error {
	want.Values = adapt.Overlay(want.Values, spec.Values{"controller": map[string]any{"replicaCount": json.Number("2")}})
	return r.Provider.InstallAddon(ctx, clusterID, want, claim)
}

func TestGen1KeepsAnAddonWhoseValuesDoNotStick(t *testing.T) {
	t.Parallel()
	h := conformance.New(t, cloud.Driver{Open: func(conn *cloud.Conn, cluster spec.Cluster) (cloud.Provider, error) {
		p, err := open(conn, cluster)
		return rewriting{p}, err
	}}, incidentExample)
	h.Converge()
	h.Spec.Spec.Addons[0].Values["controller"].(map[string]any)["replicaCount"] = json.Number("3")
	failure := h.Apply().Err
	require.NotNil(t, failure)
	assert.Contains(t, failure.Message, "did not keep values.controller.replicaCount")
	assert.Len(t, events(h, "addon", "delete"), 1)
	assert.Len(t, h.Sim.Resources("addon"), 1)
}

func TestPreflight(t *testing.T) {
	inBothGenerations(t, func(t *testing.T, example string) {
		for hint, edit := range map[string]func(*spec.Spec){
			"1.36":        func(s *spec.Spec) { s.Version = "1.3" },
			"STD3-2-8":    func(s *spec.Spec) { s.Pools[0].Flavor = "large" },
			"STD3-2-6":    func(s *spec.Spec) { s.VKCS.MasterFlavor = "large" },
			"ME1":         func(s *spec.Spec) { s.Pools[0].Zones = []spec.Zone{{Name: "QAZ"}} },
			"subnet list": func(s *spec.Spec) { s.VKCS.Subnet = "other" },
			"its network": func(s *spec.Spec) { s.VKCS.Network = "other" },
			"cloudName":   func(s *spec.Spec) { s.Pools[0].Zones[0].CloudName = strings.Repeat("a", 26) },
			"kz":          func(s *spec.Spec) { s.Region = "RegionTwo" },
		} {
			h := small(t, example)
			edit(&h.Spec.Spec)
			failure := h.Apply().Err
			require.NotNil(t, failure, hint)
			assert.Equal(t, cloud.Invalid, failure.Class, failure)
			assert.Contains(t, failure.Hint, hint)
			assert.Zero(t, h.Sim.Totals().Writes)
		}
		h := small(t, example)
		h.Spec.Spec.Pools[0].Flavor, h.Spec.Spec.Pools[0].Zones = "STD2-2-4", []spec.Zone{{Name: "PA2"}}
		assert.Contains(t, strings.Join(h.Plan().Warnings, "\n"), "only STD3 flavors")
	})
}

func TestHaltedClusterIsReported(t *testing.T) {
	inBothGenerations(t, func(t *testing.T, example string) {
		h := small(t, example, "vkcs-cluster-error")
		result := h.Apply()
		require.NotNil(t, result.Err)
		assert.Equal(t, cloud.Unhealthy, result.Err.Class)
		require.Nil(t, h.Destroy().Err)

		h.Sim.Heal("")
		h.Converge()
		h.Drift(simclient.Drift{Action: "stop-cluster"})
		assert.Equal(t, cloud.Unhealthy, h.Apply().Err.Class)
		refusal := cloud.AsError(h.Provider().MarkCluster(t.Context(), cloud.Cluster{ID: clusterID(h)}, ""))
		assert.Equal(t, cloud.Invalid, refusal.Class)
		assert.Contains(t, refusal.Hint, "start it")
		require.Nil(t, h.Destroy().Err)
	})
}

func TestNoQuota(t *testing.T) {
	inBothGenerations(t, func(t *testing.T, example string) {
		h := small(t, example)
		h.Sim.Inject(simclient.Fault{Name: "no-quota"})
		_, err := h.Provider().CreateCluster(t.Context(), cloud.Claim{Owner: h.Record.Owner, Token: strings.Repeat("0", 32)})
		assert.True(t, cloud.Is(err, cloud.Quota), err)
	})
}

func TestRunningIsNotBelievedRightAfterAWrite(t *testing.T) {
	inBothGenerations(t, func(t *testing.T, example string) {
		h := small(t, example)
		h.Converge()
		h.Account.Timing.Poll = spec.Duration(time.Hour)
		h.Reconnect()
		require.NoError(t, h.Provider().MarkCluster(t.Context(), cloud.Cluster{ID: clusterID(h)}, "another"))
		require.Eventually(t, func() bool { return h.Sim.Resources("cluster")[0].State == "RUNNING" }, time.Minute, time.Millisecond)
		seen, err := h.Provider().Cluster(t.Context(), clusterID(h))
		require.NoError(t, err)
		assert.Equal(t, cloud.Updating, seen.State)
	})
}

func TestGen1DestroyKeepsVolumesUnlessTold(t *testing.T) {
	t.Parallel()
	for _, declared := range []bool{true, false} {
		h := small(t, gen1Example)
		h.Spec.Spec.VKCS.Labels = map[string]string{"clean_volumes": "true"}
		h.Converge()
		if !declared {
			h.Spec.Spec.VKCS.Labels = nil
			h.Converge()
		}
		require.Nil(t, h.Destroy().Err)
		assert.Equal(t, !declared, len(events(h, "cluster", "update")) == 1, "the setting was turned off first")
	}
}

func TestForgetAndAdoptUnderVariants(t *testing.T) {
	inBothGenerations(t, func(t *testing.T, example string) {
		h := small(t, example, "vkcs-merge-labels", "vkcs-no-group-labels", "vkcs-drop-cluster-labels")
		h.Spec.Spec.Pools[0].Labels = map[string]string{"tier": "web"}
		h.Converge()
		require.Nil(t, h.Forget().Err)
		assert.Empty(t, h.Sim.Resources("cluster")[0].Owner)
		require.Nil(t, h.Adopt().Err)
		assert.Empty(t, h.Steps())
		assert.Equal(t, "web", h.Sim.Resources("pool")[0].Labels["tier"])
	})
}

func TestDiscoveryPagesThroughBothGenerations(t *testing.T) {
	t.Parallel()
	h := small(t, gen2Example)
	var pools []simclient.DriftPool
	for i := range 4 {
		pools = append(pools, simclient.DriftPool{Name: fmt.Sprint("group", i), Size: 1})
	}
	for i := range 8 {
		h.Sim.Drift(simclient.Drift{
			Cloud: "vkcs", Cluster: fmt.Sprint("theirs-", i), Action: "create-cluster",
			Variant: []string{"", "gen1"}[i%2], Pools: pools, Addons: []string{"cert-manager"},
		})
	}
	found, err := step.Discover(t.Context(), h.Connector, record.Search{Cloud: spec.VKCS, Account: "sim", Region: "RegionOne"})
	require.NoError(t, err)
	require.Len(t, found, 8)
	for _, one := range found {
		require.Nil(t, one.Error)
		assert.NoError(t, one.Spec.Validate())
		assert.Len(t, one.Spec.Spec.Pools, 4)
		assert.Len(t, one.Spec.Spec.Addons, 1)
	}
}

func TestWaitingJobsShareOneList(t *testing.T) {
	inBothGenerations(t, func(t *testing.T, example string) {
		h := small(t, example)
		h.Converge()
		h.Sibling("second").Converge()
		ctx, clusters := cloud.Together(t.Context()), h.Sim.Resources("cluster")
		_, err := h.Provider().Cluster(ctx, clusters[0].ID)
		require.NoError(t, err)
		h.Sim.ResetCalls()
		_, err = h.Provider().Cluster(ctx, clusters[1].ID)
		require.NoError(t, err)
		assert.Zero(t, h.Sim.Totals().Count)
	})
}

func TestCatalogueFaultIsNotAbsence(t *testing.T) {
	inBothGenerations(t, func(t *testing.T, example string) {
		h := small(t, example)
		h.Converge()
		h.Reconnect()
		h.Sim.Inject(simclient.Fault{Kind: "false-404", Route: "flavors"})
		_, err := h.Provider().Cluster(t.Context(), clusterID(h))
		assert.True(t, cloud.Is(err, cloud.Transient), err)
	})
}

func TestIDsCannotShapeAPath(t *testing.T) {
	for id, want := range map[string]string{"a/b?c#d": "a%2Fb%3Fc%23d", "a:upgrade": "a%3Aupgrade", "..": "-", "": "-", "%s": "%25s"} {
		assert.Equal(t, "/clusters/"+want, managedK8s.at("/clusters/%s", id).path)
	}
}
