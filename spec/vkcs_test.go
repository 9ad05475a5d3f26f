package spec

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestVKCSChecks(t *testing.T) {
	const gen2, gen1 = "../examples/vkcs.yaml", "../examples/vkcs-gen1.yaml"
	three := []string{"MS1", "ME1", "PA2"}
	for _, test := range []struct {
		name, example string
		edit          func(*Spec)
		// refused is the one path with a problem, if any.
		refused string
	}{
		{"the starting file", "../starter/templates/vkcs.yaml", func(*Spec) {}, ""},
		{"the incident", "../examples/incidents/vkcs-addon-rewrite.yaml", func(*Spec) {}, ""},
		{"no block", gen2, func(s *Spec) { s.VKCS = nil }, "spec.vkcs"},
		{"no subnet", gen2, func(s *Spec) { s.VKCS.Subnet = "" }, "spec.vkcs.subnet"},
		{"generation 3", gen2, func(s *Spec) { s.VKCS.Generation = 3 }, "spec.vkcs.generation"},
		{"a given name of any length", gen2, func(s *Spec) { s.CloudName = strings.Repeat("a", 40) }, ""},
		{"a group name of 25 characters", gen2, func(s *Spec) { s.Pools[1].Name = strings.Repeat("a", 21) }, ""},
		{"a group name of 26 characters", gen2, func(s *Spec) { s.Pools[1].Name = strings.Repeat("a", 22) }, "spec.pools[1].name"},
		{"25 characters in generation 1", gen1, func(s *Spec) { s.Pools[1].Name = strings.Repeat("a", 21) }, "spec.pools[1].name"},
		{"tags in generation 1", gen1, func(s *Spec) { s.Tags = map[string]string{"a": "b"} }, "spec.tags"},
		{"a tag that is no label", gen2, func(s *Spec) { s.Tags = map[string]string{"a": "b c"} }, "spec.tags.a"},
		{"a tag that is also a label", gen2, func(s *Spec) { s.Tags = map[string]string{"a": "b"}; s.VKCS.Labels = s.Tags }, "spec.vkcs.labels.a"},
		{"a disk key", gen2, func(s *Spec) { s.Pools[0].Encryption = &PoolEncryption{"k"} }, "spec.pools[0].encryption.diskKey"},
		{"a public address alone", gen1, func(s *Spec) { s.VKCS.PublicAddress = "203.0.113.7" }, "spec.vkcs.publicAddress"},
		{"a long pool with a short cloudName", gen2, func(s *Spec) { s.Pools[0].Name, s.Pools[0].Zones[0].CloudName = strings.Repeat("a", 40), "Old_Group" }, ""},
		{"a leading digit", gen2, func(s *Spec) { s.Pools[0].Name = "1st" }, "spec.pools[0].name"},
		{"two dashes", gen2, func(s *Spec) { s.Pools[0].Name = "a--b" }, "spec.pools[0].name"},
		{"a zone in lower case", gen2, func(s *Spec) { s.Pools[0].Zones[0].Name = "ms1" }, "spec.pools[0].zones[0].name"},
		{"a zone's subnet", gen2, func(s *Spec) { s.Pools[0].Zones[0].Subnet = "a" }, "spec.pools[0].zones[0].subnet"},
		{"a total size", gen2, func(s *Spec) { s.Pools[0].SizePerZone, s.Pools[0].Size = nil, new(2) }, "spec.pools[0].size"},
		{"an empty pool", gen2, func(s *Spec) { s.Pools[0].SizePerZone = new(0) }, ""},
		{"an empty pool in generation 1", gen1, func(s *Spec) { s.Pools[0].SizePerZone = new(0) }, "spec.pools[0].sizePerZone"},
		{"501 nodes", gen2, func(s *Spec) { s.Pools[0].SizePerZone = new(501) }, "spec.pools[0].sizePerZone"},
		{"bounds in extra", gen1, func(s *Spec) { s.Pools[0].Extra = Values{"min_nodes": "2"} }, "spec.pools[0].extra.min_nodes"},
		{"no node unavailable", gen2, func(s *Spec) { s.Pools[0].VKCS = &VKCSPool{MaxUnavailablePercent: new(0)} }, "spec.pools[0].vkcs.maxUnavailablePercent"},
		{"an upgrade block", gen2, func(s *Spec) { s.Upgrade = &Upgrade{MaxUnavailable: 2} }, "spec.upgrade"},
		{"a patch version", gen2, func(s *Spec) { s.Version = "v1.34.2" }, ""},
		{"a patch version in generation 1", gen1, func(s *Spec) { s.Version = "1.34.2" }, "spec.version"},
		{"a regional cluster", gen2, func(s *Spec) { s.VKCS.MasterZones = three }, ""},
		{"two master zones", gen2, func(s *Spec) { s.VKCS.MasterZones = three[:2] }, "spec.vkcs.masterZones"},
		{"one regional master", gen2, func(s *Spec) { s.VKCS.MasterZones, s.VKCS.MasterCount = three, 1 }, "spec.vkcs.masterCount"},
		{"two masters", gen2, func(s *Spec) { s.VKCS.MasterCount = 2 }, "spec.vkcs.masterCount"},
		{"one highly available master", gen2, func(s *Spec) { s.VKCS.MasterCount, s.ControlPlane = 1, &ControlPlane{new(true)} }, "spec.controlPlane.highAvailability"},
		{"a public endpoint alone", gen2, func(s *Spec) { s.VKCS.PublicEndpoint = new(true) }, "spec.vkcs.externalNetwork"},
		{"an address for a range", gen2, func(s *Spec) { s.VKCS.AllowedCIDRs = []string{"192.0.2.1"} }, "spec.vkcs.allowedCIDRs[0]"},
		{"a CNI in generation 1", gen1, func(s *Spec) { s.VKCS.CNI = "calico" }, "spec.vkcs.cni"},
		{"a DNS domain in generation 2", gen2, func(s *Spec) { s.VKCS.DNSDomain = "a.local" }, "spec.vkcs.dnsDomain"},
		{"a range as a setting", gen1, func(s *Spec) { s.VKCS.Labels = map[string]string{"calico_ipv4pool": "10.0.0.0/16"} }, ""},
		{"the marker as a setting", gen1, func(s *Spec) { s.VKCS.Labels = map[string]string{"slipway-owner": "a"} }, "spec.vkcs.labels.slipway-owner"},
		{"a namespace for no addon", gen2, func(s *Spec) { s.VKCS.AddonNamespaces = map[string]string{"istio": "a"} }, "spec.vkcs.addonNamespaces.istio"},
	} {
		t.Run(test.name, func(t *testing.T) {
			assert.Equal(t, test.refused, refusedAfter(t, test.example, test.edit))
		})
	}
}
