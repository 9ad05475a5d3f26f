package ibm

import (
	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
)

// Paths into the spec.
const (
	fieldPublicEndpoint  = "ibm.publicEndpoint"
	fieldPrivateEndpoint = "ibm.privateEndpoint"
	fieldWebhooks        = "ibm.webhooks"
	fieldOperatingSystem = "ibm.operatingSystem"
)

func (p *provider) Traits() cloud.Traits {
	traits := cloud.Traits{
		Zoning:           cloud.Attached,
		Pacing:           cloud.OneRequest,
		FirstPoolBundled: true,
		BundledName:      "default",
		PoolBornMarked:   true,
		ReinstallsNodes:  p.ibm.Classic,
		MinNodes:         1,
		MaxSkew:          2,
		TextValues:       true,
		Defaults:         map[string]string{fieldPublicEndpoint: "the API is on the internet"},
		Cluster: cloud.Rules{
			fieldPublicEndpoint:  p.publicEndpointRule(),
			fieldPrivateEndpoint: p.privateEndpointRule(),
			fieldWebhooks:        {Mutability: cloud.InPlace, Once: true, AfterCreate: true, Note: "IBM can neither change nor remove a webhook"},
		},
		Pool: cloud.Rules{
			adapt.FieldTaints:    {Mutability: cloud.InPlace, AfterCreate: true},
			fieldOperatingSystem: {Mutability: cloud.InPlace, Note: "workers keep their system until they are replaced"},
		},
		Zone: cloud.Rules{
			"subnet": {Mutability: cloud.Reattach, Note: "IBM cannot move workers to another subnet"},
			"ibm":    {Mutability: cloud.InPlace, Note: "the workers that exist keep their VLANs"},
		},
	}
	if p.openShift() {
		traits.MinNodes, traits.MaxSkew = 2, 1
	}
	return traits
}

func (p *provider) openShift() bool { return releaseOf(p.spec.Version).openShift() }

const reloadNote = "the master is refreshed, and then every worker is reloaded, one at a time, which erases its disks"

func (p *provider) publicEndpointRule() cloud.Rule {
	switch {
	case p.openShift() && !onByDefault(p.ibm.PublicEndpoint):
		return cloud.Rule{Note: "OpenShift cannot turn its public endpoint off"}
	case p.ibm.Classic:
		return cloud.Rule{Mutability: cloud.Restarts, Note: reloadNote}
	}
	return cloud.Rule{Mutability: cloud.InPlace}
}

func (p *provider) privateEndpointRule() cloud.Rule {
	const oneWay = "the private endpoint cannot be turned off again"
	if !adapt.Deref(p.ibm.PrivateEndpoint) {
		return cloud.Rule{Note: oneWay}
	}
	return cloud.Rule{Mutability: cloud.Restarts, Note: reloadNote + "; " + oneWay}
}
