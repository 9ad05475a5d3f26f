package ibm

import (
	"github.com/slipway/slipway/cloud"
	"github.com/slipway/slipway/cloud/internal/adapt"
)

// Paths into the spec.
const (
	fieldSecretsKey      = "encryption.secretsKey"
	fieldPublicEndpoint  = "ibm.publicEndpoint"
	fieldPrivateEndpoint = "ibm.privateEndpoint"
	fieldOutbound        = "ibm.outboundTrafficProtection"
	fieldSecureByDefault = "ibm.secureByDefault"
	fieldImageSecurity   = "ibm.imageSecurity"
	fieldSubnets         = "ibm.subnets"
	fieldWebhooks        = "ibm.webhooks"
	fieldOperatingSystem = "ibm.operatingSystem"
)

func (p *provider) Traits() cloud.Traits {
	traits := cloud.Traits{
		Zoning:              cloud.Attached,
		Pacing:              cloud.OneRequest,
		FirstPoolBundled:    true,
		BundledName:         "default",
		PoolBornMarked:      true,
		ReinstallsNodes:     p.ibm.Classic,
		UpdatesNodesInPlace: p.ibm.Classic,
		OwnDrain:            cloud.OwnDrain{Replace: "IBM drains each worker, and may not wait for a disruption budget"},
		MaxPoolName:         63,
		MinNodes:            1,
		MaxSkew:             2,
		TextValues:          true,
		Defaults:            map[string]string{fieldPublicEndpoint: "the API is on the internet"},
		Cluster:             p.clusterFields.Rules(p.oneWayRules()),
		Pool: p.poolFields.Rules(cloud.Rules{
			adapt.FieldTaints: {Mutability: cloud.InPlace, AfterCreate: true},
		}),
		Zone: p.zoneFields.Rules(),
	}
	if p.ibm.Classic {
		traits.OwnDrain.Replace = "IBM updates each worker in place, after a drain of at most 3 minutes; " +
			"it reloads one without a drain"
	}
	if p.openShift() {
		traits.MinNodes, traits.MaxSkew = 2, 1
		traits.Defaults["pool.ibm.entitlement"] = "IBM charges for an OpenShift licence"
	}
	if p.ibm.DeleteStorage {
		traits.VolumesNote = "its volumes and, on classic, its subnets and VLANs are deleted too, since ibm.deleteStorage is set"
	}
	return traits
}

func (p *provider) openShift() bool { return releaseOf(p.spec.Version).openShift() }

// oneWayRules refuse to turn off what IBM can only turn on.
func (p *provider) oneWayRules() cloud.Rules {
	rules := cloud.Rules{}
	if !onByDefault(p.ibm.PrivateEndpoint) {
		rules[fieldPrivateEndpoint] = cloud.Rule{Note: "the private endpoint cannot be turned off again"}
	}
	if !onByDefault(p.ibm.PublicEndpoint) && p.openShift() {
		rules[fieldPublicEndpoint] = cloud.Rule{Note: "OpenShift cannot turn its public endpoint off"}
	}
	if !onByDefault(p.ibm.SecureByDefault) {
		rules[fieldSecureByDefault] = cloud.Rule{Note: "secure by default cannot be turned off"}
	}
	return rules
}
