package cce

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/internal/conformance"
	"github.com/slipway/slipway/spec"
)

var drivers = map[string]cloud.Driver{"huawei": Huawei(), "otc": OTC()}

func example(name string) string { return "../../examples/" + name + ".yaml" }

func TestConformance(t *testing.T) {
	t.Parallel()
	for name, driver := range drivers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			conformance.Run(t, driver, example(name))
		})
	}
}

func TestVariants(t *testing.T) {
	t.Parallel()
	for name, variants := range map[string][][]string{
		"huawei": {
			{"huawei-duplicate-names", "lost-replies", "huawei-keeps-autoscaling", "huawei-patch-first"},
			{"huawei-cidr-conflict", "huawei-busy-cluster", "huawei-delete-fails", "huawei-addon-delete-lost"},
		},
		"otc": {
			{"otc-duplicate-names", "lost-replies", "otc-keeps-autoscaling", "otc-addon-route", "otc-quotas-object", "otc-pool-type-required"},
			{"otc-busy-cluster", "otc-delete-fails", "otc-addon-delete-lost", "otc-endpoints-array", "otc-addon-writes-per-cluster"},
		},
	} {
		for _, faults := range variants {
			t.Run(faults[0], func(t *testing.T) {
				t.Parallel()
				conformance.LifeCycle(t, drivers[name], example(name), faults...)
			})
		}
	}
}

func rootVolume(kind string) func(*conformance.Harness) {
	return func(h *conformance.Harness) {
		for _, pool := range h.Spec.Spec.Pools {
			pool.CCE.RootVolume = &spec.CCEVolume{Type: kind, SizeGB: 40}
		}
	}
}

func TestFields(t *testing.T) {
	onBoth(t, func(t *testing.T, name string) {
		certificate, key := selfSigned(t)
		conformance.Fields(t, drivers[name], example(name), conformance.Groups{
			"routed": func(h *conformance.Harness) { h.Spec.Spec.CCE.NetworkMode = "vpc-router" },
			"turbo": func(h *conformance.Harness) {
				h.Spec.Spec.CCE.NetworkMode = "eni"
				if name == "otc" {
					h.Spec.Spec.CCE.PodCIDR = "192.168.64.0/20"
				}
			},
			"proxy": func(h *conformance.Harness) {
				h.Env["SLIPWAY_SECRET_CERT"], h.Env["SLIPWAY_SECRET_KEY"] = certificate, key
				cert := &spec.Secret{Name: "cert"}
				h.Spec.Spec.CCE.Authentication = &spec.CCEAuthentication{
					Mode: "authenticating_proxy", Proxy: &spec.CCEProxy{CA: cert, Cert: cert, PrivateKey: &spec.Secret{Name: "key"}},
				}
			},
			"password": func(h *conformance.Harness) {
				for _, pool := range h.Spec.Spec.Pools {
					pool.CCE.KeyPair = ""
				}
			},
			"diskType": rootVolume("SSD"),
			"disks":    rootVolume(map[string]string{"huawei": "GPSSD2", "otc": "SAS"}[name]),
			"storage": func(h *conformance.Harness) {
				for _, pool := range h.Spec.Spec.Pools {
					pool.CCE.DataVolumes = []spec.CCEVolume{{Type: "SSD", SizeGB: 50}, {Type: "SAS", SizeGB: 10, Key: diskKey}}
				}
			},
		})
	})
}

func TestExtra(t *testing.T) {
	onBoth(t, func(t *testing.T, name string) {
		minutes := map[string]int{"one": 1, "two": 2, "three": 3}
		conformance.Extra(t, drivers[name], example(name), func(s *spec.Spec, value string) {
			s.Extra = values(t, fmt.Sprintf(`{"spec": {"customSan": ["%s.example"]}}`, value))
			s.Pools[0].Extra = values(t, fmt.Sprintf(`{"spec": {"autoscaling": {"scaleDownUnneededTime": %d},
				"nodeTemplate": {"dataVolumes": [{"hw:passthrough": true}]}}}`, minutes[value]))
		})
	})
}

func TestProductionExamples(t *testing.T) {
	onBoth(t, func(t *testing.T, name string) {
		b := benchOf(t, drivers[name], "production/"+name)
		require.Empty(t, b.Converge().Plan.Warnings)
		b.Spec.Spec.Tags["cost-center"], b.Spec.Spec.CCE.Description = "4712", "The new shop"
		require.Equal(t, []string{"update cluster"}, b.Steps())
		b.Converge()

		found := b.discovered()
		require.Equal(t, b.Spec.Spec.Tags, found.Spec.Spec.Tags)
		require.Equal(t, b.pool().Encryption, found.Spec.Spec.Pools[0].Encryption)
		require.Nil(t, b.Forget().Err)
		b.Spec = found.Spec
		require.Nil(t, b.Adopt().Err)
		require.Empty(t, b.Steps())
	})
}
