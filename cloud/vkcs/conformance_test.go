package vkcs

import (
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/conformance"
)

const (
	gen2Example     = "../../examples/vkcs.yaml"
	gen1Example     = "../../examples/vkcs-gen1.yaml"
	incidentExample = "../../examples/incidents/vkcs-addon-rewrite.yaml"
)

func inBothGenerations(t *testing.T, test func(t *testing.T, example string)) {
	t.Parallel()
	for name, example := range map[string]string{"gen1": gen1Example, "gen2": gen2Example} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, example)
		})
	}
}

func TestConformance(t *testing.T) {
	inBothGenerations(t, func(t *testing.T, example string) { conformance.Run(t, Driver(), example) })
}

func TestFields(t *testing.T) {
	inBothGenerations(t, func(t *testing.T, example string) { conformance.Fields(t, Driver(), example, nil) })
}

func TestVariants(t *testing.T) {
	t.Parallel()
	for _, variant := range []struct{ example, faults string }{
		{gen1Example, "lost-replies vkcs-count-on-completion vkcs-busy-400 vkcs-duplicate-names"},
		{gen1Example, "vkcs-no-group-labels vkcs-drop-cluster-labels vkcs-busy-409 vkcs-no-addon-update vkcs-wrapped-template vkcs-master-grows"},
		{gen2Example, "vkcs-count-on-completion vkcs-omit-zero vkcs-plain-values vkcs-merge-labels vkcs-busy-409 vkcs-master-grows"},
	} {
		t.Run(variant.faults, func(t *testing.T) {
			t.Parallel()
			conformance.LifeCycle(t, Driver(), variant.example, strings.Fields(variant.faults)...)
		})
	}
}

func TestKubeAccess(t *testing.T) {
	inBothGenerations(t, func(t *testing.T, example string) { conformance.KubeAccess(t, Driver(), example) })
}
