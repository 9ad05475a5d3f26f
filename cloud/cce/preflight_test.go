package cce

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/spec"
)

func TestThePlanStopsOnWhatTheProjectLacks(t *testing.T) {
	onBoth(t, func(t *testing.T, name string) {
		const unknown = "00000000-0000-4000-8000-000000000000"
		b := newBench(t, name)
		for refusal, edit := range map[string]func(*spec.Spec){
			`has no flavor "c7.huge.2"`: func(s *spec.Spec) { s.Pools[0].Flavor = "c7.huge.2" },
			`has no zone "nowhere"`:     func(s *spec.Spec) { s.Pools[0].Zones[0].Name = "nowhere" },
			`has no zone "a"`:           func(s *spec.Spec) { s.CCE.MasterZones = []string{"a", "a", "a"} },
			"has no subnet " + unknown:  func(s *spec.Spec) { s.Pools[0].Zones[0].Subnet = unknown },
			"is not in the VPC":         func(s *spec.Spec) { s.CCE.VPC = unknown },
			"use its network id, 8e7f":  func(s *spec.Spec) { s.CCE.Subnet = podSubnet },
			"has no elastic IP":         func(s *spec.Spec) { s.CCE.PublicIP = "203.0.113.99" },
			"use the id of its IPv4 subnet, " + podSubnet: func(s *spec.Spec) {
				s.CCE.NetworkMode, s.CCE.PodSubnets = "eni", []string{s.CCE.Subnet}
				if name == "otc" {
					s.CCE.PodCIDR = "192.168.64.0/20"
				}
			},
		} {
			clusters, err := spec.Load([]string{example(name)}, false, nil)
			require.NoError(t, err)
			b.Spec = clusters[0]
			edit(&b.Spec.Spec)
			b.requireRefusal(refusal)
		}
	})
}

func TestAListThatProvesNothingIsAWarning(t *testing.T) {
	t.Parallel()
	b := newBench(t, "huawei")
	b.pool().Flavor = "c7.huge.2"
	for body, status := range map[string]int{`{}`: 200, `null`: 200, `{"flavors": []}`: 200, `{"error": {"message": "no"}}`: 403} {
		b.answering("/flavors", status, body)
		b.Reconnect()
		require.Contains(t, b.warnings(), "the flavors could not be checked", body)
	}
}

func TestAnOwnEndpointKeepsCredentialsFromThePublicHosts(t *testing.T) {
	t.Parallel()
	b := newBench(t, "huawei")
	b.Account.CCE = &cloud.CCEAccount{Endpoints: cloud.CCEEndpoints{CCE: "https://cce.example"}}
	b.Reconnect()
	warnings, err := b.Provider().Preflight(t.Context(), cloud.Pending{Pools: b.Spec.Spec.Pools})
	require.NoError(t, err)
	require.Contains(t, strings.Join(warnings, "\n"), "set cce.endpoints.ecs")
	for _, request := range b.sent("", "") {
		require.Regexp(t, `^(iam\.|cce\.example$)`, request.host)
	}
}

func TestAnUpgradeReadsWhatEachAddonRunsOn(t *testing.T) {
	t.Parallel()
	b := newBench(t, "huawei", "huawei-addon-support-ends")
	b.Spec.Spec.Addons = []spec.Addon{{Name: "npd", Version: "1.19.11"}}
	b.Converge()
	b.Spec.Spec.Version = "1.35"
	b.requireRefusal("npd 1.19.11 is not offered for Kubernetes 1.35")
	b.requireRefusal("the versions that are: 1.19.20")

	b.Spec.Spec.Addons[0].Version = "1.19.20"
	require.Contains(t, b.warnings(), "coredns 1.29.4 is not offered for Kubernetes 1.35")
	b.Sim.Inject(simclient.Fault{Name: "huawei-upgrade-restricted"})
	require.Contains(t, b.warnings(), "opens its upgrade calls to an account on request")
	require.Empty(t, b.sent(http.MethodPost, "/operation"))
}

func TestADestroyWarnsOfWhatCCEWillRefuse(t *testing.T) {
	t.Parallel()
	b := newBench(t, "huawei")
	b.Spec.Spec.Pools, b.Spec.Spec.CCE.DeletionProtection = []spec.Pool{}, new(true)
	b.Spec.Spec.CCE.OnDestroy = &spec.CCEOnDestroy{Volumes: "try", LoadBalancers: "keep"}
	b.Converge()
	require.NoError(t, b.discovered().Spec.Validate(), "a cluster with no pool")
	refused := b.Destroy()
	require.Contains(t, refused.Plan.Warnings, "CCE will refuse: the cluster's deletion protection is on")
	require.Contains(t, refused.Plan.Steps[0].Note, "its volumes are deleted with their data")
	require.ErrorContains(t, refused.Err, "CCE.01400034")
	for _, option := range []string{"delete_evs=try", "delete_net=false", "delete_obs=false", "delete_eni=true"} {
		require.Contains(t, b.last(http.MethodDelete, "/clusters").uri, option)
	}
}
