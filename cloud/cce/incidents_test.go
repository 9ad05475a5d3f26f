package cce

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/spec"
)

func TestIncidentAddonRoute(t *testing.T) {
	t.Parallel()
	b := benchOf(t, OTC(), "incidents/otc-addon-route", "otc-addon-route")
	b.Converge()
	const regional = "cce.eu-ch2.sc.otc.t-systems.com"
	installs := b.sent(http.MethodPost, addonsPath)
	require.Len(t, installs, 6)
	require.Equal(t, []string{b.live("cluster").ID + "." + regional, regional}, []string{installs[0].host, installs[1].host})
	for path, want := range map[string]string{
		"coresTotal": "16000", "scaleDownEnabled": "true", "scaleDownUtilizationThreshold": "0.4", "expander": `"priority"`, "maxNodesTotal": "1000",
	} {
		require.Equal(t, want, installs[1].at("spec.values.custom."+path), path)
	}

	b.Sim.Inject(simclient.Fault{Name: "otc-addon-routes-down"})
	b.Reconnect()
	b.pool().Labels = map[string]string{"still": "planned"}
	planned := b.Plan()
	require.Nil(t, planned.Error)
	require.Len(t, planned.Steps, 1)
	require.Equal(t, "pool/workers", planned.Steps[0].ID)
	require.Len(t, planned.Unknown, 3)
	for _, unread := range planned.Unknown {
		require.True(t, strings.HasPrefix(unread.ID, "addon/"), unread.ID)
		require.Equal(t, cloud.RouteMissing, unread.Error.Class)
	}
	require.Nil(t, b.Destroy().Err, "a destroy needs no addon route")
}

func TestIncidentRBACAndHA(t *testing.T) {
	t.Parallel()
	b := benchOf(t, Huawei(), "incidents/huawei-rbac-ha")
	b.Converge()
	cluster := b.live("cluster")
	create := exchange{body: string(cluster.Created)}
	require.Len(t, cluster.Zones, 3)
	require.Equal(t, `"cce.s2.small"`, create.at("spec.flavor"))
	require.Equal(t, `"rbac"`, create.at("spec.authentication.mode"))
	require.Equal(t, "true", create.at("spec.enableMasterVolumeEncryption"))

	b.Sim.ResetCalls()
	b.Spec.Spec.CCE.Authentication.Mode = "x509"
	b.requireFailure(cloud.Refused, `from "rbac" to "x509": CCE sets up authentication only when it creates a cluster`)
	b.Spec.Spec.CCE.Authentication = nil
	b.Spec.Spec.ControlPlane, b.Spec.Spec.CCE.MasterZones = &spec.ControlPlane{HighAvailability: new(false)}, nil
	b.requireFailure(cloud.Refused, "masters")
	require.Zero(t, b.Sim.Totals().Writes)
}

func TestReportRepliesGainMembers(t *testing.T) {
	onBoth(t, func(t *testing.T, name string) {
		b := newBench(t, name, name+"-status-conditions")
		b.Converge()
		for _, body := range []string{`{}`, `{"items": 3}`, `<html>`, ``, `null`, `{"kind": "Status"}`, `{"kind": "List", "items": [{}]}`} {
			b.intercept(func(w http.ResponseWriter, r *http.Request) bool {
				if strings.Contains(r.URL.Path, "/clusters") {
					_, _ = w.Write([]byte(body))
					return true
				}
				return false
			})
			_, err := b.Provider().Clusters(t.Context())
			require.True(t, cloud.Is(err, cloud.Transient), "%q gave %v", body, err)
		}
	})
}

func TestReportRaisingTheMaximumShrankThePool(t *testing.T) {
	onBoth(t, func(t *testing.T, name string) {
		b := newBench(t, name)
		pool := b.pool()
		pool.SizePerZone, pool.Autoscale, b.Spec.Spec.Addons = nil, &spec.Autoscale{Min: 1, Max: 5}, []spec.Addon{{Name: "autoscaler"}}
		pool.Extra = values(t, `{"spec": {"autoscaling": {"priority": 7}}}`)
		b.Converge()
		cluster, id := b.live("cluster").ID, b.live("pool").ID
		stale, err := b.Provider().Pool(t.Context(), cluster, id)
		require.NoError(t, err)
		b.Drift(simclient.Drift{Action: "autoscale", Pool: id, Size: new(4)})
		require.Empty(t, b.Steps())

		pool.Autoscale.Max, pool.Labels = 9, map[string]string{"a": "b"}
		b.Converge()
		require.Equal(t, "7", b.last(http.MethodPut, id).at("spec.autoscaling.priority"))
		require.Eventually(t, func() bool { return b.Provider().MarkPool(t.Context(), cluster, stale, stale.Owner) == nil }, 10*time.Second, time.Millisecond)
		require.Equal(t, 4, b.live("pool").Size)
		require.False(t, slices.ContainsFunc(b.Sim.Events(), func(e simclient.Event) bool { return e.Disruptive }))

		pool.Autoscale.Max = 2
		require.Equal(t, []string{"update pool/system !"}, b.Steps())
		b.Converge()
		require.Equal(t, 2, b.live("pool").Size)
		pool.SizePerZone, pool.Autoscale = new(0), nil
		b.Converge()
		require.Zero(t, b.live("pool").Nodes)
	})
}

func TestReportSoldOutPoolIsKept(t *testing.T) {
	onBoth(t, func(t *testing.T, name string) {
		b := newBench(t, name)
		b.pool().SizePerZone = new(0)
		b.Converge()
		id, patience := b.live("pool").ID, b.Patience
		b.pool().SizePerZone, b.Patience = new(2), 2*time.Second
		b.Sim.Inject(simclient.Fault{Name: name + "-sold-out"})
		result := b.Apply()
		require.NotNil(t, result.Err)
		require.True(t, slices.ContainsFunc(result.Retries, func(e *cloud.Error) bool {
			return e.Class == cloud.Capacity && strings.Contains(e.Message, b.pool().Flavor+" in "+b.pool().Zones[0].Name)
		}), result.Retries)

		b.Sim.Heal("")
		b.Patience = patience
		b.Converge()
		require.Equal(t, id, b.live("pool").ID)
	})
}

func TestReportTimeoutOnACreateThatWorked(t *testing.T) {
	onBoth(t, func(t *testing.T, name string) {
		b := newBench(t, name, name+"-create-timeout", name+"-duplicate-names")
		require.True(t, b.Converge().Retried(cloud.Transient, ""))
		require.Len(t, b.sent(http.MethodPost, "/clusters"), 2, "the cluster and its pool")
	})
}

func TestReportForbiddenIsNotRetriedForEver(t *testing.T) {
	onBoth(t, func(t *testing.T, name string) {
		b := newBench(t, name, name+"-pool-forbidden")
		b.requireFailure(cloud.Auth, "CCE.01403001")

		// The same answer from a cluster that is at work means busy.
		b = newBench(t, name)
		b.Sim.Takes(name, "cluster-create", time.Hour)
		id, err := b.Provider().CreateCluster(t.Context(), cloud.Claim{Owner: "owner"})
		require.NoError(t, err)
		b.pool().CloudName = "early"
		_, err = b.Provider().CreatePool(t.Context(), id, *b.pool(), cloud.Claim{Owner: "owner"})
		require.True(t, cloud.Is(err, cloud.Busy), err)
		require.Equal(t, http.StatusForbidden, cloud.AsError(err).Status)
	})
}

func TestReportAutoscalerNeedsItsIDs(t *testing.T) {
	onBoth(t, func(t *testing.T, name string) {
		b := newBench(t, name, name+"-autoscaler-refused")
		b.Spec.Spec.Addons = []spec.Addon{{Name: "autoscaler"}}
		b.requireFailure(cloud.Invalid, "tenant_id")
		require.Len(t, b.sent(http.MethodPost, addonsPath), 1)

		b.Sim.Heal("")
		b.Converge()
		install := b.last(http.MethodPost, addonsPath)
		require.Equal(t, `"`+b.Record.Location.Tenant+`"`, install.at("spec.values.custom.tenant_id"))
		require.Equal(t, `"`+b.live("cluster").ID+`"`, install.at("spec.values.custom.cluster_id"))
	})
}
