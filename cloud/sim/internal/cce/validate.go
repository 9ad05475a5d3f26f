package cce

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

var (
	clusterNamePattern = regexp.MustCompile(`^[a-z][a-z0-9-]{2,126}[a-z0-9]$`)
	poolNamePattern    = regexp.MustCompile(`^[a-z]([a-z0-9-]{0,48}[a-z0-9])?$`)
	tagKeyPattern      = regexp.MustCompile(`^[\pL\d_.:=+@ -]+$`) // with a length, these two would slow every start
	tagValuePattern    = regexp.MustCompile(`^[\pL\d_.:/=+@ -]*$`)
	userTagKeyPattern  = regexp.MustCompile(`^[\w@-]{1,36}$`)
	userTagPattern     = regexp.MustCompile(`^[\w@.-]{0,43}$`)
)

const maxDescription = 200

func (s *service) checkCluster(r *region, name string, spec clusterSpec) error {
	version, knownVersion := parseVersion(spec.Version)
	types, proxyModes := []string{"VirtualMachine"}, []string{"", "iptables", "ipvs"}
	if s.name == huawei {
		types = append(types, "", "ARM64")
		if version >= nftablesMinor || spec.Version == "" {
			proxyModes = append(proxyModes, "nftables")
		}
	}
	eip := textParam(spec.ExtendParam, "clusterExternalIP")
	switch {
	case !clusterNamePattern.MatchString(name):
		return invalid("cluster name %q must be 4 to 128 lower-case letters, digits and hyphens, starting with a letter", name)
	case !slices.Contains(types, spec.Type):
		return invalid("spec.type must be among %q", types)
	case !slices.Contains(s.clusterFlavors, spec.Flavor):
		return invalid("cluster flavor %q is not supported", spec.Flavor)
	case spec.Version != "" && !knownVersion:
		return refuse("CCE.01400003", "cluster version %q is not supported", spec.Version)
	case len(spec.Description) > maxDescription:
		return invalid("the description is longer than %d bytes", maxDescription)
	case !slices.Contains(proxyModes, spec.KubeProxyMode):
		return invalid("kubeProxyMode %q is not supported", spec.KubeProxyMode)
	case eip != "" && !slices.Contains(elasticIPs, eip):
		return invalid("elastic IP %s not found", eip)
	}
	return cmp.Or(checkMasters(r, spec), s.checkNetwork(spec), checkAuthentication(spec.Authentication),
		checkTags(spec.Tags),
		s.checkBilling(spec.BillingMode, spec.ExtendParam), checkOptions(spec), checkComponents(spec.Components))
}

func textParam(params map[string]json.RawMessage, key string) string {
	return strings.Trim(string(params[key]), `"`)
}

func checkMasters(r *region, spec clusterSpec) error {
	zone, masters := textParam(spec.ExtendParam, "clusterAZ"), masterCount(spec.Flavor)
	switch {
	case zone == "multi_az" && masters == 1:
		return invalid("flavor %s has one master and cannot be multi_az", spec.Flavor)
	case zone == "multi_az" && len(spec.Masters) > 0:
		return invalid("masters and clusterAZ multi_az exclude each other")
	case zone != "" && zone != "multi_az" && !slices.Contains(r.zones, zone):
		return invalid("availability zone %q not found", zone)
	case len(spec.Masters) > 0 && len(spec.Masters) != masters:
		return invalid("flavor %s needs %d masters, not %d", spec.Flavor, masters, len(spec.Masters))
	}
	for _, m := range spec.Masters {
		if !slices.Contains(r.zones, m.Zone) {
			return invalid("availability zone %q not found", m.Zone)
		}
	}
	return nil
}

func (s *service) checkNetwork(spec clusterSpec) error {
	mode, eni := spec.ContainerNetwork.Mode, spec.ENINetwork
	podSubnets := givenOr(eni.Subnets, []eniSubnet{{eni.SubnetID}})
	switch {
	case spec.HostNetwork.VPC != exampleVPC:
		return invalid("vpc %q not found", spec.HostNetwork.VPC)
	case !slices.Contains(exampleSubnets, spec.HostNetwork.Subnet):
		return refuse("CCE.01400002", "subnet %q not found in the vpc", spec.HostNetwork.Subnet)
	case !slices.Contains([]string{"overlay_l2", "vpc-router", "eni"}, mode):
		return invalid("container network mode %q is not supported", mode)
	case spec.Category != "" && spec.Category != categoryOf(mode):
		return invalid("container network mode %s does not go with category %s", mode, spec.Category)
	case mode == "eni" && (len(podSubnets) == 0 || slices.ContainsFunc(podSubnets, eniSubnet.unknown)):
		return refuse("CCE.01400002", "eniNetwork must name an IPv4 subnet of the vpc")
	case mode == "eni" && s.name == otc && eni.SubnetCIDR == "":
		return invalid("eniNetwork.eniSubnetCIDR is required")
	}
	return checkCIDRs(append([]cidrBlock{{spec.ContainerNetwork.CIDR}, {spec.ServiceCIDR}, {spec.ServiceNetwork.IPv4CIDR}, {eni.SubnetCIDR}},
		spec.ContainerNetwork.CIDRs...))
}

func (e eniSubnet) unknown() bool { return !slices.Contains(eniSubnets, e.ID) }

func categoryOf(networkMode string) string {
	if networkMode == "eni" {
		return "Turbo"
	}
	return "CCE"
}

func checkCIDRs(blocks []cidrBlock) error {
	for _, b := range blocks {
		if _, err := netip.ParsePrefix(b.CIDR); b.CIDR != "" && err != nil {
			return invalid("%q is not a CIDR", b.CIDR)
		}
	}
	return nil
}

func checkAuthentication(a authentication) error {
	switch a.Mode {
	case "", "rbac", "x509":
		return nil
	case "authenticating_proxy":
		return cmp.Or(checkPEM("ca", a.Proxy.CA), checkPEM("cert", a.Proxy.Cert), checkPEM("privateKey", a.Proxy.PrivateKey))
	}
	return invalid("authentication mode %q is not supported", a.Mode)
}

func checkPEM(field, encoded string) error {
	data, err := base64.StdEncoding.DecodeString(encoded)
	if block, _ := pem.Decode(data); err != nil || block == nil || len(data) > 1<<20 || strings.Contains(string(data), "ENCRYPTED") {
		return invalid("authenticatingProxy.%s must be unencrypted PEM of at most 1 MB, in base64", field)
	}
	return nil
}

func checkTags(tags []tag) error {
	if len(tags) > 20 {
		return invalid("a cluster has at most 20 tags")
	}
	for _, t := range tags {
		long := utf8.RuneCountInString(t.Key) > 128 || utf8.RuneCountInString(t.Value) > 255
		if long || !tagKeyPattern.MatchString(t.Key) || !tagValuePattern.MatchString(t.Value) || strings.HasPrefix(t.Key, "_sys_") {
			return invalid("tag %q is invalid", t.Key)
		}
	}
	return nil
}

// checkPool checks a pool as it would be after a create or an update. Others is the target of the other pools.
func (s *service) checkPool(c *call, name string, spec poolSpec, others int) error {
	scaling, limit := spec.Autoscaling, nodeLimit(c.cluster.Spec.Flavor)
	switch {
	case !poolNamePattern.MatchString(name):
		return invalid("nodepool name %q must be 1 to 50 lower-case letters, digits and hyphens, starting with a letter", name)
	case !slices.Contains([]string{"", "vm", "ElasticBMS", "pm"}, spec.Type):
		return invalid("nodepool type %q is not supported", spec.Type)
	case spec.Count < 0:
		return invalid("initialNodeCount cannot be negative")
	case scaling.Min < 0 || scaling.Min > scaling.Max || scaling.Max > limit:
		return invalid("autoscaling needs 0 <= minNodeCount <= maxNodeCount <= %d", limit)
	case spec.Count > limit-others:
		return refuse("CCE.01400014", "flavor %s allows at most %d nodes", c.cluster.Spec.Flavor, limit)
	}
	return cmp.Or(s.checkMachine(c.project.region, spec.Template), checkMarks(spec.Template), s.checkPoolOptions(c, spec))
}

func (s *service) checkMachine(r *region, t nodeTemplate) error {
	subnet := t.NIC.Primary.SubnetID
	switch {
	case !slices.Contains(s.nodeFlavors(), t.Flavor):
		return refuse("CCE.01400015", "node flavor %q not found", t.Flavor)
	case t.Zone != "random" && !slices.Contains(r.zones, t.Zone):
		return invalid("availability zone %q not found", t.Zone)
	case !slices.Contains(s.systems, t.OS) && (t.OS != "" || textParam(t.ExtendParam, "alpha.cce/NodeImageID") == ""):
		return refuse("CCE.01400016", "os %q is not supported by this cluster version", t.OS)
	case subnet != "" && !slices.Contains(exampleSubnets, subnet):
		return refuse("CCE.01400002", "subnet %q not found in the vpc", subnet)
	case !slices.Contains([]string{"", "containerd", "docker"}, t.Runtime.Name):
		return invalid("runtime %q is not supported", t.Runtime.Name)
	}
	return cmp.Or(s.checkLogin(t.Login), s.checkBilling(t.BillingMode, t.ExtendParam), s.checkDisks(t), checkScripts(t))
}

func (s *service) checkLogin(l login) error {
	hasPassword := l.UserPassword.Password != ""
	switch {
	case hasPassword && s.name == otc:
		return invalid("login must be by key pair")
	case hasPassword == (l.SSHKey != ""):
		return invalid("login needs either sshKey or userPassword")
	case !hasPassword && l.SSHKey != exampleKeyPair && l.SSHKey != exampleKeyPair+"-2":
		return invalid("key pair %q not found", l.SSHKey)
	}
	return nil
}

func checkMarks(t nodeTemplate) error {
	if len(t.Labels) > 20 || len(t.Taints) > 20 || len(t.UserTags) > 8 {
		return invalid("a nodepool has at most 20 k8sTags, 20 taints and 8 userTags")
	}
	for key, value := range t.Labels {
		if !frame.IsLabel(key, value) {
			return invalid("k8sTag %q is invalid", key)
		}
	}
	for _, taint := range t.Taints {
		if !frame.IsTaint(taint.Key, taint.Value, taint.Effect) {
			return invalid("taint %q is invalid", taint.Key)
		}
	}
	for _, u := range t.UserTags {
		if !userTagKeyPattern.MatchString(u.Key) || !userTagPattern.MatchString(u.Value) || strings.HasPrefix(u.Key, "CCE-") || strings.HasPrefix(u.Key, "sys") {
			return invalid("userTag %q is invalid", u.Key)
		}
	}
	return nil
}
