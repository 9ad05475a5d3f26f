package oci

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"
)

// The settings here change nothing in how a cluster behaves. They are stored as they were sent, once they pass.

// checkObject decodes an optional object of a request, and checks it if it is there.
func checkObject[T any](field string, sent json.RawMessage, check func(T) error) error {
	if sent == nil || string(sent) == "null" {
		return nil
	}
	var object T
	if json.Unmarshal(sent, &object) != nil {
		return invalid("Invalid %s.", field)
	}
	return check(object)
}

// checkOCID takes any resource of a service that is not simulated, if it is of the kind. No kind takes all.
func checkOCID(field, kind string, id *string) error {
	if id != nil && *id != "" && !strings.HasPrefix(*id, "ocid1."+kind) {
		return unknownRelative(field, *id)
	}
	return nil
}

func checkChoice(field, value string, choices ...string) error {
	if value != "" && !slices.Contains(choices, value) {
		return invalid("Invalid %s: %s.", field, value)
	}
	return nil
}

func (cs *clusterSettings) checkFeatures() error {
	options := cs.Options
	for _, family := range options.IPFamilies {
		if err := checkChoice("ipFamilies", family, "IPv4", "IPv6"); err != nil {
			return err
		}
	}
	return cmp.Or(
		checkOCID("kmsKeyId", "key", cs.KmsKeyID),
		checkObject("imagePolicyConfig", cs.ImagePolicyConfig, imagePolicy.check),
		checkObject("securityAttributes", cs.EndpointConfig.SecurityAttributes, securityAttributes.check),
		checkObject("persistentVolumeConfig", options.PersistentVolumes, tags.checkTags),
		checkObject("serviceLbConfig", options.ServiceLb, loadBalancers.check),
		checkObject("openIdConnectTokenAuthenticationConfig", options.OpenIDAuth, openIDAuth.check),
		checkObject("openIdConnectDiscovery", options.OpenIDDiscovery, func(sent openIDDiscovery) error {
			if sent.IsOpenIDConnectDiscoveryEnabled && cs.Type != enhanced {
				return invalid("OpenID Connect discovery is only supported on enhanced clusters.")
			}
			return nil
		}),
	)
}

type openIDDiscovery struct{ IsOpenIDConnectDiscoveryEnabled bool }

type imagePolicy struct {
	IsPolicyEnabled bool
	KeyDetails      []struct{ KmsKeyID *string }
}

func (p imagePolicy) check() (err error) {
	if p.IsPolicyEnabled && len(p.KeyDetails) == 0 {
		return missing("imagePolicyConfig.keyDetails")
	}
	for _, key := range p.KeyDetails {
		err = cmp.Or(err, checkOCID("keyDetails.kmsKeyId", "key", key.KmsKeyID))
	}
	return err
}

// securityAttributes are keyed by namespace, and then by name.
type securityAttributes map[string]map[string]json.RawMessage

func (a securityAttributes) check() error {
	for namespace := range a {
		if !tagKey.MatchString(namespace) {
			return invalid("Invalid securityAttributes: the namespace %q is not allowed.", namespace)
		}
	}
	return nil
}

type loadBalancers struct {
	BackendNsgIDs []string
	tags
}

func (l loadBalancers) check() error {
	return cmp.Or(l.checkTags(), checkGroups("backendNsgIds", l.BackendNsgIDs))
}

type openIDAuth struct {
	IsOpenIDConnectAuthEnabled       *bool
	IssuerURL, ClientID              string
	CaCertificate, ConfigurationFile string
	RequiredClaims                   []keyValue
	SigningAlgorithms                []string
}

func (a openIDAuth) check() error {
	_, certificateErr := base64.StdEncoding.DecodeString(a.CaCertificate)
	_, fileErr := base64.StdEncoding.DecodeString(a.ConfigurationFile)
	switch {
	case a.IsOpenIDConnectAuthEnabled == nil:
		return missing("isOpenIdConnectAuthEnabled")
	case certificateErr != nil || fileErr != nil:
		return invalid("Invalid caCertificate or configurationFile: must be base64.")
	case a.ConfigurationFile != "" && a.IssuerURL+a.ClientID != "":
		return invalid("Invalid configurationFile: it excludes the other settings.")
	case !*a.IsOpenIDConnectAuthEnabled || a.ConfigurationFile != "":
		return nil
	case !strings.HasPrefix(a.IssuerURL, "https://"):
		return invalid("Invalid issuerUrl: must be an https URL.")
	case a.ClientID == "":
		return missing("clientId")
	}
	return nil
}

// withoutKey returns an object less one key, and anything else as it is.
func withoutKey(object json.RawMessage, key string) json.RawMessage {
	var members map[string]json.RawMessage
	if json.Unmarshal(object, &members) != nil || members[key] == nil {
		return object
	}
	delete(members, key)
	rest, _ := json.Marshal(members) // it came from JSON
	return rest
}

func (ps *poolSettings) checkFeatures() error {
	err := cmp.Or(
		checkOCID("kmsKeyId", "key", ps.Config.KmsKeyID),
		checkOCID("computeClusterId", "computecluster", ps.Config.ComputeClusterID),
		checkChoice("networkLaunchType", ps.NetworkLaunchType, "VFIO", "E1000", "PARAVIRTUALIZED"),
		checkObject("primaryVnic", ps.PrimaryVnic, func(sent vnic) error { return sent.SecurityAttributes.check() }),
		checkObject("secondaryVnics", ps.SecondaryVnics, func(sent []secondaryVnic) (err error) {
			for _, one := range sent {
				err = cmp.Or(err, one.check())
			}
			return err
		}),
	)
	if ps.Cycling != nil {
		for _, mode := range ps.Cycling.CycleModes {
			err = cmp.Or(err, checkChoice("cycleModes", mode, "INSTANCE_REPLACE", "BOOT_VOLUME_REPLACE"))
		}
	}
	for _, place := range ps.Config.Placements {
		err = cmp.Or(err,
			checkOCID("capacityReservationId", "capacityreservation", place.CapacityReservationID),
			checkOCID("hostGroupId", "", place.HostGroupID),
			checkObject("preemptibleNodeConfig", place.Preemptible, preemptible.check),
		)
	}
	return err
}

type vnic struct {
	SubnetID           string
	NsgIDs             []string
	IPCount            *int
	SecurityAttributes securityAttributes
	tags
}

type secondaryVnic struct {
	CreateVnicDetails *vnic
	NicIndex          int
}

func (v secondaryVnic) check() error {
	details := v.CreateVnicDetails
	switch {
	case details == nil || details.SubnetID == "":
		return missing("createVnicDetails.subnetId")
	case v.NicIndex < 0, details.IPCount != nil && *details.IPCount < 1:
		return invalid("Invalid nicIndex or ipCount.")
	}
	return cmp.Or(checkSubnets("createVnicDetails.subnetId", details.SubnetID),
		checkGroups("createVnicDetails.nsgIds", details.NsgIDs),
		details.checkTags(), details.SecurityAttributes.check())
}

type preemptible struct {
	PreemptionAction struct {
		Type                 string
		IsPreserveBootVolume bool
	}
}

func (p preemptible) check() error {
	if p.PreemptionAction.Type != "TERMINATE" {
		return invalid("Invalid preemptionAction.type.")
	}
	return nil
}
