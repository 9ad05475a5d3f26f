package spec

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestIBMChecks(t *testing.T) {
	const vpc, classic = "../examples/ibm.yaml", "../examples/ibm-classic.yaml"
	hook := IBMWebhook{URL: &Secret{Name: "slack"}}
	for _, test := range []struct {
		name, example string
		edit          func(*Spec)
		// refused is the one path with a problem, if any.
		refused string
	}{
		{"the starting file", "../starter/templates/ibm.yaml", func(*Spec) {}, ""},
		{"the incident", "../examples/incidents/ibm-false-404.yaml", func(*Spec) {}, ""},
		{"high availability", vpc, func(s *Spec) { s.ControlPlane = &ControlPlane{HighAvailability: new(true)} }, ""},
		{"no high availability", vpc, func(s *Spec) { s.ControlPlane = &ControlPlane{HighAvailability: new(false)} }, "spec.controlPlane.highAvailability"},
		{"a name of 35 characters", vpc, func(s *Spec) { s.CloudName = "a2345678901234567890123456789012345" }, ""},
		{"a name of 36 characters", vpc, func(s *Spec) { s.CloudName = "a23456789012345678901234567890123456" }, "spec.cloudName"},
		{"neither VPC nor classic", vpc, func(s *Spec) { s.IBM = nil }, "spec.ibm"},
		{"both VPC and classic", classic, func(s *Spec) { s.IBM.VPC = "r006-example" }, "spec.ibm.vpc"},
		{"the smallest ranges", vpc, func(s *Spec) { s.IBM.PodSubnet, s.IBM.ServiceSubnet = "172.17.0.0/23", "172.21.0.0/24" }, ""},
		{"too few pod addresses", vpc, func(s *Spec) { s.IBM.PodSubnet = "172.17.0.0/24" }, "spec.ibm.podSubnet"},
		{"an address for a range", vpc, func(s *Spec) { s.IBM.ServiceSubnet = "172.21.0.1/16" }, "spec.ibm.serviceSubnet"},
		{"a VPC without its private endpoint", vpc, func(s *Spec) { s.IBM.PrivateEndpoint = new(false) }, "spec.ibm.privateEndpoint"},
		{"no endpoint", classic, func(s *Spec) { s.IBM.PublicEndpoint = new(false) }, "spec.ibm.publicEndpoint"},
		{"a webhook without an address", classic, func(s *Spec) { s.IBM.Webhooks = []IBMWebhook{{}} }, "spec.ibm.webhooks[0].url"},
		{"an unknown level", classic, func(s *Spec) { s.IBM.Webhooks = []IBMWebhook{{hook.URL, "Loud"}} }, "spec.ibm.webhooks[0].level"},
		{"a webhook twice", classic, func(s *Spec) { s.IBM.Webhooks = []IBMWebhook{hook, {hook.URL, "Warning"}} }, "spec.ibm.webhooks[1]"},
		{"a total size", vpc, func(s *Spec) { s.Pools[0].SizePerZone, s.Pools[0].Size = nil, new(2) }, "spec.pools[0].size"},
		{"autoscale", vpc, func(s *Spec) {
			s.Pools[0].SizePerZone, s.Pools[0].Autoscale = nil,
				&Autoscale{Min: 1, Max: 3}
			s.Addons = nil
		}, "spec.pools[0].autoscale"},
		{"the production example", "../examples/production/ibm.yaml", func(*Spec) {}, ""},
		{"a tag in capitals", vpc, func(s *Spec) { s.Tags = map[string]string{"team": "Shop"} }, "spec.tags.team"},
		{"a colon in a tag's key", vpc, func(s *Spec) { s.Tags = map[string]string{"a:b": "c"} }, "spec.tags.a:b"},
		{"a bare tag", vpc, func(s *Spec) { s.Tags = map[string]string{"audited": ""} }, ""},
		{"a pool's tags", vpc, func(s *Spec) { s.Pools[0].Tags = map[string]string{"a": "b"} }, "spec.pools[0].tags"},
		{"an instance for a key", vpc, func(s *Spec) {
			s.Encryption = &Encryption{SecretsKey: "crn:v1:bluemix:public:kms:us-south:a/1:vault::"}
		}, "spec.encryption.secretsKey"},
		{"an entitlement on Kubernetes", vpc, func(s *Spec) { s.Pools[0].IBM = &IBMPool{Entitlement: "ocp_entitled"} },
			"spec.pools[0].ibm.entitlement"},
		{"one empty pool", vpc, func(s *Spec) { s.Pools[1].SizePerZone = new(0) }, ""},
		{"no worker", vpc, func(s *Spec) { s.Pools[0].SizePerZone, s.Pools[1].SizePerZone = new(0), new(0) }, "spec.pools"},
		{"501 workers", vpc, func(s *Spec) { s.Pools[1].SizePerZone = new(250) }, "spec.pools"},
		{"a label of IBM's", vpc, func(s *Spec) { s.Pools[1].Labels["ibm-cloud.kubernetes.io/zone"] = "a" }, "spec.pools[1].labels.ibm-cloud.kubernetes.io/zone"},
		{"the node-local DNS label", vpc, func(s *Spec) { s.Pools[1].Labels["ibm-cloud.kubernetes.io/node-local-dns-enabled"] = "true" }, ""},
		{"dedicated in a VPC", vpc, func(s *Spec) { s.Pools[0].IBM = &IBMPool{Dedicated: new(true)} }, "spec.pools[0].ibm.dedicated"},
		{"a zone of another region", vpc, func(s *Spec) { s.Pools[0].Zones[0].Name = "eu-de-1" }, "spec.pools[0].zones[0].name"},
		{"a zone's cloudName", vpc, func(s *Spec) { s.Pools[0].Zones[0].CloudName = "a" }, "spec.pools[0].zones[0].cloudName"},
		{"a taint twice", vpc, func(s *Spec) { s.Pools[1].Taints = append(s.Pools[1].Taints, s.Pools[1].Taints[0]) }, "spec.pools[1].taints[1].key"},
		{"no subnet", vpc, func(s *Spec) { s.Pools[0].Zones[0].Subnet = "" }, "spec.pools[0].zones[0].subnet"},
		{"VLANs in a VPC", vpc, func(s *Spec) { s.Pools[0].Zones[0].IBM = &IBMZone{PrivateVLAN: "1"} },
			"spec.pools[0].zones[0].ibm.privateVlan"},
		{"a VPC zone on classic", classic, func(s *Spec) { s.Pools[0].Zones[0].Name = "us-south-1" }, "spec.pools[0].zones[0].name"},
		{"a subnet on classic", classic, func(s *Spec) { s.Pools[0].Zones[0].Subnet = "a" }, "spec.pools[0].zones[0].subnet"},
		{"no private VLAN", classic, func(s *Spec) { s.Pools[0].Zones[0].IBM.PrivateVLAN = "" }, "spec.pools[0].zones[0].ibm.privateVlan"},
	} {
		t.Run(test.name, func(t *testing.T) {
			assert.Equal(t, test.refused, refusedAfter(t, test.example, test.edit))
		})
	}
}
