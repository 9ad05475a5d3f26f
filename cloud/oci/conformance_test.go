package oci

import (
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/conformance"
	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/spec"
)

const (
	example         = "../../examples/oci.yaml"
	incidentExample = "../../examples/incidents/oci-register-timeout.yaml"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	conformance.Run(t, Driver(), example)
}

func TestEveryField(t *testing.T) {
	t.Parallel()
	conformance.Fields(t, Driver(), example, conformance.Groups{
		"":      func(h *conformance.Harness) { h.Sim.Inject(simclient.Fault{Name: "oci-options-replaced"}) },
		"basic": func(h *conformance.Harness) { h.Spec.Spec.Addons = nil },
		"public": func(h *conformance.Harness) {
			h.Spec.Spec.OCI.Endpoint.Subnet = "ocid1.subnet.oc1..endpoint-public"
		},
		"file":  func(h *conformance.Harness) { h.Spec.Spec.OCI.OIDC = &spec.OCIOIDC{Enabled: new(true)} },
		"image": func(h *conformance.Harness) { h.Spec.Spec.Pools[0].Flavor = h.Spec.Spec.Pools[1].Flavor },
	})
}

func TestExtra(t *testing.T) {
	t.Parallel()
	conformance.Extra(t, Driver(), example, func(s *spec.Spec, value string) {
		s.Extra = spec.Values{"freeformTags": map[string]any{"extra": value}}
		s.Pools[1].Extra = spec.Values{"laterSetting": value}
	})
}

// The variants that a life cycle does not meet have tests of their own.
func TestLifeCycleUnderVariants(t *testing.T) {
	for _, variants := range [][]string{
		{"oci-busy-conflict", "oci-cluster-wide-lock", "oci-reconcile-request", "oci-addon-needs-node", "lost-replies"},
		{"oci-placements-replace-all", "oci-work-requests-expire", "oci-deleted-404", "oci-tiny-pages", "oci-network-unreadable"},
	} {
		t.Run(strings.Join(variants, ","), func(t *testing.T) {
			t.Parallel()
			conformance.LifeCycle(t, Driver(), example, variants...)
		})
	}
}
