package cce

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
)

var uuidPattern = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

func checkChoice(field, value string, choices ...string) error {
	if value != "" && !slices.Contains(choices, value) {
		return invalid("%s must be among %v, not %q", field, choices, value)
	}
	return nil
}

func checkIDs(field string, ids ...string) error {
	for _, id := range ids {
		if id != "" && !uuidPattern.MatchString(id) {
			return invalid("%s %q not found", field, id)
		}
	}
	return nil
}

func (s *service) checkBilling(mode int, params map[string]json.RawMessage) error {
	most := map[string]int{"month": 9, "year": 3}[textParam(params, "periodType")]
	periods, _ := strconv.Atoi(string(params["periodNum"]))
	switch {
	case mode != 0 && (mode != prepaid || s.name == otc):
		return invalid("billingMode %d is not supported", mode)
	case mode == prepaid && (periods < 1 || periods > most):
		return invalid("a subscription lasts 1 to 9 months, or 1 to 3 years")
	}
	return checkChoice("isAutoRenew", textParam(params, "isAutoRenew"), "true", "false")
}

func checkOptions(spec clusterSpec) error {
	param := func(key string) string { return textParam(spec.ExtendParam, key) }
	switch {
	case spec.Encryption.Key != "" && spec.Encryption.Mode != "KMS":
		return invalid("encryptionConfig.kmsKeyID needs the mode KMS")
	case spec.Distributed && spec.ContainerNetwork.Mode != "eni":
		return invalid("enableDistMgt needs a Turbo cluster")
	case param("alpha.cce/fixPoolMask") != "" && spec.ContainerNetwork.Mode != "vpc-router":
		return invalid("alpha.cce/fixPoolMask needs the container network mode vpc-router")
	}
	var allowed []cidrBlock
	for _, cidr := range spec.PublicAccess.CIDRs {
		allowed = append(allowed, cidrBlock{cidr})
	}
	return cmp.Or(
		checkCIDRs(allowed), checkIDs("key", spec.Encryption.Key), checkIDs("security group", spec.HostNetwork.SecurityGroup),
		checkChoice("encryptionConfig.mode", spec.Encryption.Mode, "Default", "KMS"),
		checkChoice("dockerUmaskMode", param("dockerUmaskMode"), "normal", "secure"),
		checkChoice("kubernetes.io/cpuManagerPolicy", param("kubernetes.io/cpuManagerPolicy"), "none", "static"),
	)
}

func checkComponents(all []component) error {
	for _, c := range all {
		if c.Name == "" || slices.ContainsFunc(c.Settings, func(s componentSetting) bool { return s.Name == "" }) {
			return invalid("a component, and each of its configurations, needs a name")
		}
	}
	return nil
}

func (s *service) checkPoolOptions(c *call, spec poolSpec) error {
	t := spec.Template
	param := func(key string) string { return textParam(t.ExtendParam, key) }
	switch {
	case len(spec.PodSecurityGroups) > 5 || len(spec.SecurityGroups) > 5:
		return invalid("a nodepool has at most 5 security groups of each kind")
	case len(t.Conditions) > 2:
		return invalid("a nodepool has at most 2 initializedConditions")
	case slices.ContainsFunc(t.NIC.Primary.Subnets, func(id string) bool { return !slices.Contains(exampleSubnets, id) }):
		return refuse("CCE.01400002", "a subnet of subnetList was not found in the vpc")
	case param("marketType") != "" && t.BillingMode == prepaid:
		return invalid("spot instances are paid by use")
	}
	for _, group := range spec.ScaleGroups {
		machine := t
		machine.Flavor, machine.Zone = group.Spec.Flavor, cmp.Or(group.Spec.Zone, t.Zone)
		if name := group.Metadata.Name; name == "default" || !poolNamePattern.MatchString(name) || t.Zone == "random" {
			return invalid("scale group %q needs another name, or a nodepool in one zone", name)
		}
		if err := s.checkMachine(c.project.region, machine); err != nil {
			return err
		}
	}
	return cmp.Or(
		checkIDs("security group", spec.SecurityGroups...), checkIDs("server group", spec.NodeManagement.ServerGroup),
		checkIDs("image", param("alpha.cce/NodeImageID")),
		checkChoice("labelPolicyOnExistingNodes", spec.LabelPolicy, "refresh", "ignore"),
		checkChoice("taintPolicyOnExistingNodes", spec.TaintPolicy, "refresh", "ignore"),
		checkChoice("userTagsPolicyOnExistingNodes", spec.TagPolicy, "refresh", "ignore"),
		checkChoice("hostnameConfig.type", t.Hostname.Type, "privateIp", "cceNodeName"),
		checkChoice("marketType", param("marketType"), "spot"),
		checkChoice("securityReinforcementType", param("securityReinforcementType"), "null", "cybersecurity"),
	)
}

func checkScripts(t nodeTemplate) error {
	const longest = 10240
	before, after := textParam(t.ExtendParam, "alpha.cce/preInstall"), textParam(t.ExtendParam, "alpha.cce/postInstall")
	for _, script := range []string{before, after} {
		if _, err := base64.StdEncoding.DecodeString(script); err != nil || len(before)+len(after) > longest {
			return invalid("the install scripts must be in base64, and at most %d characters together", longest)
		}
	}
	return nil
}

type storageLayout struct {
	Selectors []struct {
		Type  string `json:"storageType"`
		Match struct {
			Size string `json:"size"`
			Type string `json:"volumeType"`
		} `json:"matchLabels"`
	} `json:"storageSelectors"`
	Groups []struct {
		Managed bool `json:"cceManaged"`
	} `json:"storageGroups"`
}

// checkDisks allows small data disks, or none, only beside a layout that says what goes where.
func (s *service) checkDisks(t nodeTemplate) error {
	leastRoot, leastFirst, leastOther := 40, 100, 100
	if s.name == huawei {
		leastRoot = 20
	}
	var err error
	if t.Storage != nil {
		leastFirst, leastOther, err = 20, 10, checkStorage(t)
	} else if len(t.DataVolumes) == 0 {
		return invalid("dataVolumes needs at least one disk")
	}
	err = cmp.Or(err, checkVolume("rootVolume", t.RootVolume, leastRoot, 1024))
	least := leastFirst
	for _, v := range t.DataVolumes {
		err, least = cmp.Or(err, checkVolume("dataVolumes", v, least, 32768)), leastOther
	}
	return err
}

func checkStorage(t nodeTemplate) error {
	var layout storageLayout
	if json.Unmarshal(t.Storage, &layout) != nil || len(layout.Selectors) == 0 || len(layout.Groups) == 0 {
		return invalid("storage needs storageSelectors and storageGroups")
	}
	for _, selector := range layout.Selectors {
		matches := func(v volume) bool {
			size := strconv.Itoa(v.Size)
			return cmp.Or(selector.Match.Size, size) == size && cmp.Or(selector.Match.Type, v.Type) == v.Type
		}
		if selector.Type == "evs" && !slices.ContainsFunc(t.DataVolumes, matches) {
			return invalid("a storage selector matches no data disk")
		}
	}
	return nil
}

func checkVolume(field string, v volume, least, most int) error {
	switch {
	case !slices.Contains(diskTypes, v.Type) || v.Size < least || v.Size > most:
		return invalid("%s needs a size of %d to %d GB and a volumetype among %v", field, least, most, diskTypes)
	case (v.IOPS > 0) != (v.Type == "GPSSD2" || v.Type == "ESSD2"), (v.Throughput > 0) != (v.Type == "GPSSD2"):
		return invalid("%s: iops goes with GPSSD2 and ESSD2, and throughput with GPSSD2", field)
	case (v.Metadata.Encrypted == "1") != (v.Metadata.Key != ""):
		return invalid("%s: __system__encrypted and __system__cmkid go together", field)
	case (v.PoolType == "dss") != (v.Pool != ""):
		return invalid("%s: cluster_id goes with the cluster_type dss", field)
	}
	return checkIDs("key", v.Metadata.Key)
}
