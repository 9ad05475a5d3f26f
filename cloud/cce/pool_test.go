package cce

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/field"
	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/spec"
)

func TestSoldOutForAnotherReasonIsNoLackOfCapacity(t *testing.T) {
	t.Parallel()
	b := newBench(t, "huawei", "huawei-pool-error")
	b.requireFailure(cloud.Unhealthy, "UnexpectedError: the agency may not use the key")
}

func TestOtherDisksKeepTheKeyAndTheLayout(t *testing.T) {
	onBoth(t, func(t *testing.T, name string) {
		b := newBench(t, name)
		block := b.pool().CCE
		block.Storage = &spec.CCEStorage{
			Selectors: []spec.CCEStorageSelector{{Name: "main", Type: "evs", SizeGB: 100, VolumeType: "SSD"}},
			Groups: []spec.CCEStorageGroup{{
				Name: "vgpaas", Managed: true, Selectors: []string{"main"}, Spaces: []spec.CCEStorageSpace{{Name: "share", Size: "100%"}},
			}},
		}
		b.Converge()
		b.Drift(simclient.Drift{Action: "customize-pool", Pool: b.live("pool").ID})
		want := b.live("pool").Settings
		want["dataVolumes[1].metadata.__system__cmkid"] = diskKey

		block.Storage, block.DataVolumes = nil, []spec.CCEVolume{{Type: "SAS", SizeGB: 300}, {Type: "SSD", SizeGB: 200}}
		method := http.MethodPut
		if name == "otc" {
			b.pool().Name, method = "next", http.MethodPost
		}
		earlier := len(b.sent(method, "/nodepools"))
		b.Converge()
		require.Equal(t, want, b.live("pool").Settings)
		change := b.sent(method, "/nodepools")[earlier] // later ones only resize the pool
		require.Contains(t, change.body, `"matchLabels":{"size":"300","volumeType":"SAS"}`)
	})
}

func TestAnUpdateKeepsPoliciesAndScaleGroups(t *testing.T) {
	t.Parallel()
	b := newBench(t, "huawei")
	block := b.pool().CCE
	block.LabelPolicy, block.ScaleGroups = "ignore", []spec.CCEScaleGroup{{Name: "big", Flavor: "c7.2xlarge.2", Min: new(1)}}
	b.Converge()
	groups := func() []map[string]any {
		pool, err := b.Provider().Pool(t.Context(), b.live("cluster").ID, b.live("pool").ID)
		require.NoError(t, err)
		require.Equal(t, "ignore", pool.Config.CCE.LabelPolicy)
		return objectsAt(pool.Raw, "spec.extensionScaleGroups")
	}
	before := groups()[0]

	block.LabelPolicy, b.pool().Labels = "", map[string]string{"a": "b"}
	block.ScaleGroups = []spec.CCEScaleGroup{{Name: "old", Flavor: "c6.2xlarge.2"}, {Name: "big", Flavor: "c7.2xlarge.2", Max: new(4)}}
	block.KeyPair, block.Password, b.Env["SLIPWAY_SECRET_ROOT"] = "", &spec.Secret{Name: "root"}, "c2FsdGVk"
	b.Converge()
	field.MustPath("spec.autoscaling.maxNodeCount").Set(before, json.Number("4"))
	require.Equal(t, before, groups()[1])
}

func TestANodeIsResetWithOrWithoutASpec(t *testing.T) {
	t.Parallel()
	b := newBench(t, "otc", "otc-reset-refuses-spec")
	b.Sim.Inject(simclient.Fault{Name: "node-failure", Times: 1})
	b.Converge()
	require.NotContains(t, b.last(http.MethodPost, "/nodes/reset").body, "spec")
}

func TestDiscoveryNamesNodesOutsideAnyPool(t *testing.T) {
	t.Parallel()
	b := newBench(t, "otc")
	b.pool().SizePerZone = new(0)
	b.Converge()
	b.answering("/nodes", http.StatusOK, `{"kind": "List", "items": [
		{"metadata": {"uid": "n1", "annotations": {"kubernetes.io/node-pool.id": "eu-de-01#s3.large.2#EulerOS 2.9"}}}]}`)
	require.Contains(t, strings.Join(b.discovered().Warnings, "\n"), "nodes outside any pool (1)")
}
