package ibm

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/record"
	"github.com/slipway/slipway/spec"
)

func TestAddonValuesAndVersions(t *testing.T) {
	h := harness(t, vpcExample, "lost-replies", "ibm-addon-no-repeat")
	h.Spec.Spec.Pools = h.Spec.Spec.Pools[:1]
	h.Spec.Spec.Addons = []spec.Addon{
		{Name: "cluster-autoscaler", Version: "1.2.3", Values: spec.Values{"scanInterval": "2m", "expander": "priority"}},
		{Name: "static-route", Version: "1.0.0"},
	}
	h.Converge()
	autoscaler := &h.Spec.Spec.Addons[0]

	h.Drift(simclient.Drift{Action: "set-addon-value", Addon: autoscaler.Name, Key: "scanInterval", Value: json.RawMessage(`"9m"`)})
	require.Equal(t, []record.Change{{Field: "values.scanInterval", From: []byte(`"(not shown)"`), To: []byte(`"2m"`)}},
		h.Converge().Plan.Steps[0].Changes)

	delete(autoscaler.Values, "expander")
	require.Equal(t, []string{"update addon/cluster-autoscaler"}, h.Steps())
	h.Converge()
	live, err := h.Provider().Addon(t.Context(), h.Sim.Resources("cluster")[0].ID, autoscaler.Name)
	require.NoError(t, err)
	require.NotEqual(t, "priority", live.Values["expander"])

	autoscaler.Version, h.Spec.Spec.Addons[1].Version = "1.2.4", "2.0.0"
	require.Equal(t, []string{"upgrade addon/cluster-autoscaler", "replace addon/static-route !"}, h.Steps())
	h.Converge()
	require.Len(t, h.Events("addon", "delete"), 1)
}

func TestSecretValuesAreComparedAndNeverShown(t *testing.T) {
	h := harness(t, vpcExample)
	h.Spec.Spec.Pools = h.Spec.Spec.Pools[:1]
	addon := &h.Spec.Spec.Addons[0]
	addon.Values = spec.Values{"expander": map[string]any{"$secret": "planted"}}
	require.ErrorContains(t, h.Apply().Err, `no secret "planted"`)
	require.Zero(t, h.Sim.Totals().Writes)

	for _, edit := range []func(){
		func() { h.Env["SLIPWAY_SECRET_PLANTED"] = "hunter-one" },
		func() { h.Env["SLIPWAY_SECRET_PLANTED"] = "hunter-two" },
		func() { addon.Values["expander"] = "random" },
	} {
		edit()
		h.Reconnect()
		result := h.Converge()
		require.NotEmpty(t, result.Plan.Steps)
		stored, err := json.Marshal([]any{result, h.Record})
		require.NoError(t, err)
		require.NotContains(t, string(stored), "hunter")
	}
}

func TestAddonWithoutItsDependency(t *testing.T) {
	for name, faults := range map[string][]string{"refused in a 200": nil, "refused with 400": {"ibm-addon-deps-400"}} {
		t.Run(name, func(t *testing.T) {
			h := harness(t, vpcExample, faults...)
			h.Spec.Spec.Pools, h.Spec.Spec.Addons = h.Spec.Spec.Pools[:1], []spec.Addon{{Name: "istio-extras"}}
			require.ErrorContains(t, h.Apply().Err, "needs istio")

			h.Spec.Spec.Addons = []spec.Addon{{Name: "istio-extras", DependsOn: []string{"istio"}}, {Name: "istio"}}
			h.Converge()
			h.Spec.Spec.Addons = nil
			require.Equal(t, []string{"delete addon/istio-extras !", "delete addon/istio !"}, h.Steps())
			h.Converge()
		})
	}
}

func TestUpgradeThatRollsBackIsAskedAgain(t *testing.T) {
	h := harness(t, classicExample, "ibm-upgrade-rollback", "ibm-pending-short")
	h.Spec.Spec.Pools = h.Spec.Spec.Pools[:1]
	h.Converge()
	h.Spec.Spec.Version = "1.35"
	h.Converge()
	require.Contains(t, h.Sim.Resources("cluster")[0].Version, "1.35")
	require.Len(t, h.Events("cluster", "upgrade"), 2)
}

func TestPoolNameThatIsStillHeld(t *testing.T) {
	h := harness(t, vpcExample, "ibm-pool-name-held")
	h.Converge()
	pools := h.Spec.Spec.Pools
	h.Spec.Spec.Pools = pools[:1]
	h.Converge()
	h.Spec.Spec.Pools = pools
	h.Converge()
	h.RequireOneOfEach()
}

func TestClassicFirstPoolUnderAnotherName(t *testing.T) {
	h := harness(t, classicExample, "ibm-default-pool-name")
	h.Spec.Spec.Pools[0].Name = "system"
	h.Converge()
	require.Len(t, h.Sim.Resources("pool"), 2)
	require.Empty(t, h.Plan().Warnings)
}

func TestTaintsThatNoReadShowsAreStillSet(t *testing.T) {
	h := harness(t, classicExample, "ibm-no-classic-taints")
	pools := h.Spec.Spec.Pools
	pools[0].Taints = pools[1].Taints
	h.Converge()
	h.Sim.Heal("")
	for _, pool := range h.Sim.Resources("pool") {
		live, err := h.Provider().Pool(t.Context(), h.Sim.Resources("cluster")[0].ID, pool.ID)
		require.NoError(t, err)
		require.Equal(t, pools[1].Taints, live.Config.Taints)
	}

	pools[0].Taints = nil
	h.Sim.ResetCalls()
	h.Converge()
	require.Equal(t, 1, h.Sim.Totals().Writes)

	h.Sim.Inject(simclient.Fault{Name: "ibm-no-classic-taints"})
	pools[1].Taints = nil
	require.Equal(t, []string{"update pool/web"}, h.Steps())
	h.Converge()
}

func TestAutoscalerOwnsTheSize(t *testing.T) {
	h := harness(t, vpcExample)
	h.Converge()
	h.Drift(simclient.Drift{Action: "autoscale", Pool: "web", Size: new(5)})
	require.Empty(t, h.Steps())
}

func TestLackOfQuotaIsWaitedOut(t *testing.T) {
	h := harness(t, vpcExample)
	h.Converge()
	h.Spec.Spec.Pools[1].SizePerZone = new(3)
	h.Sim.Inject(simclient.Fault{Name: "no-quota", Times: 2})
	require.True(t, h.Converge().Retried(cloud.Quota, ""))
}

func TestEmptyListsAloneRemakeNothing(t *testing.T) {
	h := harness(t, vpcExample)
	h.Converge()
	h.Sim.Inject(simclient.Fault{Kind: "empty-list"})
	planned := h.Plan()
	require.NotEmpty(t, planned.Unknown)
	for _, step := range planned.Steps {
		require.NotEqual(t, record.Create, step.Action, step.ID)
	}
}

func TestRefusedCreatesSayWhoCanHelp(t *testing.T) {
	for fault, test := range map[string]struct {
		class cloud.Class
		hint  string
	}{
		"ibm-api-key-refused": {cloud.Auth, "administrator"},
		"ibm-classic-closed":  {cloud.Invalid, "VPC"},
		"ibm-deploy-failed":   {cloud.Unhealthy, "IBM support"},
	} {
		t.Run(fault, func(t *testing.T) {
			h := harness(t, classicExample, fault)
			failure := h.Apply().Err
			require.NotNil(t, failure)
			require.Equal(t, test.class, failure.Class, failure)
			require.Contains(t, failure.Hint, test.hint)
			require.Nil(t, h.Destroy().Err)
			require.Empty(t, h.Sim.Resources())
		})
	}
}
