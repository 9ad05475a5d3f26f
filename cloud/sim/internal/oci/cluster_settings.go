package oci

import (
	"cmp"
	"net/netip"
	"slices"
)

const (
	basic    = "BASIC_CLUSTER"
	enhanced = "ENHANCED_CLUSTER"

	maxGroups = 5
)

// complete checks a create request and fills in the API's defaults.
func (cs *clusterSettings) complete() error {
	cs.Type = cmp.Or(cs.Type, basic)
	if len(cs.PodNetworkOptions) == 0 {
		cs.PodNetworkOptions = []podNetwork{{CniType: flannel}}
	}
	cni := cs.PodNetworkOptions[0].CniType
	switch {
	case cs.CompartmentID == "":
		return missing("compartmentId")
	case cs.VcnID == "":
		return missing("vcnId")
	case cs.VcnID != vcnID:
		return unknownRelative("vcnId", cs.VcnID)
	case cs.KubernetesVersion == "":
		return missing("kubernetesVersion")
	case !slices.Contains(versions, cs.KubernetesVersion):
		return invalid("Invalid kubernetes version.")
	case cs.Type != basic && cs.Type != enhanced:
		return invalid("Invalid type.")
	case len(cs.PodNetworkOptions) > 1 || cni != flannel && cni != vcnNative:
		return invalid("Invalid clusterPodNetworkOptions.")
	case cs.EndpointConfig == nil || cs.EndpointConfig.SubnetID == "":
		return missing("endpointConfig.subnetId")
	}

	endpoint, options := cs.EndpointConfig, &cs.Options
	endpoint.IsPublicIPEnabled = cmp.Or(endpoint.IsPublicIPEnabled, new(false))
	endpoint.NsgIDs = append([]string{}, endpoint.NsgIDs...)
	options.ServiceLbSubnetIDs = append([]string{}, options.ServiceLbSubnetIDs...)
	if len(options.IPFamilies) == 0 {
		options.IPFamilies = []string{"IPv4"}
	}
	options.Network.ServicesCidr = cmp.Or(options.Network.ServicesCidr, "10.96.0.0/16")
	var podsErr error
	if cni == flannel {
		options.Network.PodsCidr = cmp.Or(options.Network.PodsCidr, "10.244.0.0/16")
		podsErr = checkOutsideVCN("podsCidr", options.Network.PodsCidr)
	}
	return cmp.Or(
		checkName(cs.Name),
		cs.checkTags(),
		checkSubnets("endpointConfig.subnetId", endpoint.SubnetID),
		checkGroups("endpointConfig.nsgIds", endpoint.NsgIDs),
		checkSubnets("serviceLbSubnetIds", options.ServiceLbSubnetIDs...),
		checkOutsideVCN("servicesCidr", options.Network.ServicesCidr),
		podsErr,
		cs.checkFeatures(),
	)
}

// updated returns the settings after an update. Fields that the API cannot
// change are not part of its request, and are ignored.
func (cs clusterSettings) updated(sent clusterSettings) (clusterSettings, error) {
	next := cs
	replace(&next.Name, sent.Name)
	replace(&next.Type, sent.Type)
	replace(&next.ImagePolicyConfig, sent.ImagePolicyConfig)
	replace(&next.Options.AdmissionController, sent.Options.AdmissionController)
	replace(&next.Options.PersistentVolumes, sent.Options.PersistentVolumes)
	replace(&next.Options.ServiceLb, sent.Options.ServiceLb)
	replace(&next.Options.OpenIDAuth, sent.Options.OpenIDAuth)
	replace(&next.Options.OpenIDDiscovery, sent.Options.OpenIDDiscovery)
	next.updateTags(sent.tags)
	if next.Type != cs.Type && next.Type != enhanced {
		return cs, invalid("Invalid type: a cluster can only change from basic to enhanced.")
	}
	if version := cmp.Or(sent.KubernetesVersion, cs.KubernetesVersion); version != cs.KubernetesVersion {
		if !slices.Contains(upgradesFrom(cs.KubernetesVersion), version) {
			return cs, invalid("Invalid kubernetes version.")
		}
		if digest(next) != digest(cs) {
			return cs, invalid("Invalid request: kubernetesVersion cannot change together with other fields.")
		}
		next.KubernetesVersion = version
	}
	return next, cmp.Or(checkName(next.Name), next.checkTags(), next.checkFeatures())
}

func (e *endpointConfig) publicInPrivate() bool {
	return *e.IsPublicIPEnabled && !subnets[e.SubnetID].public
}

func checkSubnets(field string, ids ...string) error {
	for _, id := range ids {
		if _, ok := subnets[id]; !ok {
			return unknownRelative(field, id)
		}
	}
	return nil
}

func checkGroups(field string, ids []string) error {
	if len(ids) > maxGroups {
		return invalid("Invalid %s: at most %d are allowed.", field, maxGroups)
	}
	for _, id := range ids {
		if !slices.Contains(groupIDs, id) {
			return unknownRelative(field, id)
		}
	}
	return nil
}

func checkOutsideVCN(field, cidr string) error {
	if block, err := netip.ParsePrefix(cidr); err != nil || block.Overlaps(vcnBlock) {
		return invalid("Invalid %s: must be a CIDR block outside the VCN's %s.", field, vcnBlock)
	}
	return nil
}
