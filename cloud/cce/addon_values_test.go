package cce

import (
	"encoding/json"
	"maps"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/spec"
)

func (b *bench) setValue(addon, key, value string) {
	b.Drift(simclient.Drift{Action: "set-addon-value", Addon: addon, Key: key, Value: json.RawMessage(value)})
}

func TestCoreDNSKeepsItsSettingsAndItsAddress(t *testing.T) {
	t.Parallel()
	b := newBench(t, "otc")
	b.Spec.Spec.CCE.ServiceCIDR = "10.96.0.0/16"
	b.Spec.Spec.Addons = []spec.Addon{{Name: coreDNS}}
	b.Converge()
	b.setValue(coreDNS, "stub_domains", `{"corp": ["10.0.0.2"]}`)
	b.setValue(coreDNS, "flavor.replicas", "5")
	addon, want := &b.Spec.Spec.Addons[0], b.installed(coreDNS)
	require.Equal(t, "10.96.3.10", want["basic.cluster_ip"])

	addon.Values = values(t, `{"custom": {"parameterSyncStrategy": "force"}}`)
	want["custom.parameterSyncStrategy"] = "force"
	for _, version := range []string{"1.29.4", "1.30.6", "1.29.4"} {
		addon.Version, want["basic.image_version"] = version, version
		b.Converge()
		require.Subset(t, b.installed(coreDNS), want, version)
	}

	addon.Values = values(t, `{"custom": {"parameterSyncStrategy": "force"}, "flavor": {"name": "Large"}}`)
	require.Equal(t, []string{"values.flavor.replicas"}, b.Plan().Steps[0].Loses)
	b.Converge()
	require.Equal(t, "4", b.installed(coreDNS)["flavor.replicas"])

	b.Drift(simclient.Drift{Action: "remove-addon", Addon: coreDNS})
	b.requireRefusal("declare values.basic.cluster_ip")
	addon.Values = values(t, `{"basic": {"cluster_ip": "10.96.3.10"}}`)
	b.Converge()
	require.Equal(t, "HA", b.installed(coreDNS)["flavor.name"], "the template's default is not its first")
}

func TestANewClusterPinsCoreDNSBelowWhatItComesWith(t *testing.T) {
	t.Parallel()
	b := newBench(t, "huawei", "huawei-newer-addons")
	b.Spec.Spec.CCE.ServiceCIDR = "10.96.0.0/16"
	b.Spec.Spec.Addons = []spec.Addon{{Name: coreDNS, Version: "1.29.4"}}
	b.Converge()
	require.Subset(t, b.installed(coreDNS), map[string]string{"basic.image_version": "1.29.4", "basic.cluster_ip": "10.96.3.10"})
}

func TestAutoscaledPoolsShrinkOrThePlanSaysWhyNot(t *testing.T) {
	t.Parallel()
	b := newBench(t, "huawei")
	b.pool().SizePerZone, b.pool().Autoscale = nil, &spec.Autoscale{Min: 1, Max: 3}
	b.Spec.Spec.Addons = []spec.Addon{{Name: autoscaler}}
	require.Contains(t, b.warnings(), "is installed with custom.scaleDownEnabled: true")
	b.Converge()
	require.Equal(t, "true", b.installed(autoscaler)["custom.scaleDownEnabled"])

	b.setValue(autoscaler, keyScaleDown, "false")
	b.Spec.Spec.Addons[0].Values = values(t, `{"custom": {"logLevel": 2}}`)
	b.pool().Name = "next"
	require.Contains(t, b.warnings(), "never removes a node")
	b.Converge()
	require.Equal(t, "false", b.installed(autoscaler)["custom.scaleDownEnabled"])
}

func TestIngressControllersGoByTheirClass(t *testing.T) {
	t.Parallel()
	b := newBench(t, "otc")
	b.Spec.Spec.Addons = []spec.Addon{{Name: ingress}, {Name: ingress + "-internal"}}
	b.Converge()
	require.Equal(t, b.Spec.Spec.Addons, b.discovered().Spec.Spec.Addons)

	b.Spec.Spec.Addons = nil
	b.Record.Ledger.Items = maps.Clone(b.Record.Ledger.Items)
	delete(b.Record.Ledger.Items, "addon/"+ingress+"-internal")
	require.Equal(t, []string{"delete addon/nginx-ingress !"}, b.Steps())
	b.Converge()
	require.Equal(t, "internal", b.installed(ingress + "-internal")["custom.ingressClass"], "another's controller stays")

	b.Spec.Spec.Addons = []spec.Addon{{Name: ingress}}
	require.Empty(t, b.Steps(), "the plain name also means the only one")
}
